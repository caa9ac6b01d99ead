//! Takes away everything but memory, the clock and one socket.

use std::collections::BTreeMap;
use std::{fs, io};

use landlock::{ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, Scope};
use rustix::process::{Resource, Rlimit, setrlimit};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};
use wadi_error::{Context, Error, Result};

use crate::limits;

/// The seccomp allow-list, compiled once and applied by each script's process.
pub struct Filter(BpfProgram);

/// Confines the zygote as far as forking allows. Scripts inherit that.
pub fn prepare() -> Result<Filter> {
    // When the machine runs out of memory, a script should go before the server. Some containers forbid saying so.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    // The engine counts its own memory. This bounds the rest, such as the parser's.
    limit(Resource::As, address_space()? + 3 * limits::MEMORY as u64)?;
    limit(Resource::Core, 0)?;
    landlock().map_err(Error::unavailable).context("Landlock")?;
    allow_list().map(Filter).map_err(Error::unavailable).context("seccomp")
}

impl Filter {
    pub fn apply(&self) -> io::Result<()> {
        seccompiler::apply_filter(&self.0).map_err(io::Error::other)
    }
}

fn address_space() -> Result<u64> {
    let sizes = fs::read_to_string("/proc/self/statm").context("reading /proc/self/statm")?;
    let pages: u64 = sizes.split(' ').next().unwrap_or_default().parse().map_err(Error::internal)?;
    Ok(pages * rustix::param::page_size() as u64)
}

fn limit(resource: Resource, most: u64) -> io::Result<()> {
    let most = Some(rustix::process::getrlimit(resource).maximum.map_or(most, |allowed| allowed.min(most)));
    Ok(setrlimit(resource, Rlimit { current: most, maximum: most })?)
}

/// A second wall, as high as the kernel can build it: no rule grants anything.
fn landlock() -> Result<(), landlock::RulesetError> {
    let abi = ABI::V6;
    Ruleset::default()
        .handle_access(AccessFs::from_all(abi))?
        .handle_access(AccessNet::from_all(abi))?
        .scope(Scope::from_all(abi))?
        .create()?
        .restrict_self()
        .map(drop)
}

fn allow_list() -> Result<BpfProgram, seccompiler::BackendError> {
    let always = [
        libc::SYS_read,
        libc::SYS_write,
        libc::SYS_recvfrom,
        libc::SYS_brk,
        libc::SYS_munmap,
        libc::SYS_mremap,
        libc::SYS_clock_gettime,
        libc::SYS_gettimeofday,
        libc::SYS_getrandom,
        libc::SYS_sched_yield,
        libc::SYS_restart_syscall,
        libc::SYS_exit_group,
    ];
    let mut rules: BTreeMap<_, _> = always.into_iter().map(|call| (call, vec![])).collect();
    let third_argument = |test, value: i32| {
        SeccompRule::new(vec![SeccompCondition::new(2, SeccompCmpArgLen::Dword, test, value as u64)?])
    };
    rules.insert(libc::SYS_mmap, vec![third_argument(SeccompCmpOp::MaskedEq(libc::PROT_EXEC as u64), 0)?]);
    rules.insert(libc::SYS_madvise, vec![third_argument(SeccompCmpOp::Eq, libc::MADV_HUGEPAGE)?]);
    // An error rather than death, because C libraries differ in what they try and can do without.
    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    SeccompFilter::new(rules, refuse, SeccompAction::Allow, std::env::consts::ARCH.try_into()?)?.try_into()
}

#[cfg(test)]
mod tests {
    use rustix::fs::{Mode, OFlags};
    use rustix::io::Errno;
    use rustix::net::{AddressFamily, SocketType};
    use rustix::process::{Pid, WaitOptions, getpid, test_kill_process, waitpid};

    use super::*;

    #[test]
    fn the_filter_leaves_no_way_to_files_sockets_or_signals() {
        let filter = Filter(allow_list().unwrap());
        // SAFETY: the child makes only system calls, which need no lock that another thread might hold.
        let Some(child) = Pid::from_raw(unsafe { libc::fork() }) else {
            let itself = getpid();
            let confined = filter.apply().is_ok()
                && rustix::fs::open(c"Cargo.toml", OFlags::RDONLY, Mode::empty()).err() == Some(Errno::PERM)
                && rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None).err() == Some(Errno::PERM)
                && test_kill_process(itself) == Err(Errno::PERM);
            // SAFETY: ends the child without running the test harness's exit handlers.
            unsafe { libc::_exit(i32::from(!confined)) }
        };
        let (_, status) = waitpid(Some(child), WaitOptions::empty()).unwrap().unwrap();
        assert_eq!(status.exit_status(), Some(0));
    }
}
