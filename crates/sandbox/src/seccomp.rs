//! The system calls that no job may make. They fail as on a kernel that lacks them, so programs fall back.

use std::{collections::BTreeMap, env::consts::ARCH, sync::LazyLock};

use libc::*;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

#[rustfmt::skip]
const REFUSED: &[c_long] = &[
    // Namespaces and mounts. A filter can't read clone3's flags.
    SYS_unshare, SYS_setns, SYS_clone3, SYS_mount, SYS_umount2, SYS_pivot_root, SYS_chroot, SYS_open_tree,
    SYS_move_mount, SYS_fsopen, SYS_fsconfig, SYS_fsmount, SYS_fspick, SYS_mount_setattr, SYS_open_by_handle_at,
    // Other processes, the sandbox's init among them.
    SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_pidfd_getfd,
    // Large parts of the kernel that no job needs, and parts that namespaces don't divide.
    SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register,
    SYS_keyctl, SYS_add_key, SYS_request_key, SYS_syslog, SYS_personality, SYS_fanotify_init, SYS_quotactl,
    // Ways to take memory unseen, or disk faster than it is watched.
    SYS_memfd_create, SYS_memfd_secret, SYS_shmget, SYS_msgget, SYS_semget, SYS_fallocate,
];

/// The filter, in the form that bubblewrap reads.
pub(crate) static PROGRAM: LazyLock<Result<Vec<u8>, String>> =
    LazyLock::new(|| compile().map_err(|error| format!("no seccomp filter: {error}")));

fn compile() -> Result<Vec<u8>, seccompiler::BackendError> {
    let first_argument = |op, value: c_int| SeccompCondition::new(0, SeccompCmpArgLen::Dword, op, value as u64);
    let mut rules: BTreeMap<_, _> = REFUSED.iter().map(|&call| (call, Vec::new())).collect();

    let new_user_namespace = first_argument(SeccompCmpOp::MaskedEq(CLONE_NEWUSER as u64), CLONE_NEWUSER)?;
    rules.insert(SYS_clone, vec![SeccompRule::new(vec![new_user_namespace])?]);

    // Some other families, such as vsock, reach past the network namespace.
    let other_family = [AF_UNIX, AF_INET, AF_INET6, AF_NETLINK].map(|family| first_argument(SeccompCmpOp::Ne, family));
    let other_family = SeccompRule::new(other_family.into_iter().collect::<Result<_, _>>()?)?;
    rules.insert(SYS_socket, vec![other_family.clone()]);
    rules.insert(SYS_socketpair, vec![other_family]);

    let filter =
        SeccompFilter::new(rules, SeccompAction::Allow, SeccompAction::Errno(ENOSYS as u32), ARCH.try_into()?)?;
    let filter = BpfProgram::try_from(filter)?;
    let instructions = REFUSE_X32.into_iter().chain(filter.iter().map(|op| (op.code.into(), op.jt, op.jf, op.k)));
    let encode =
        |(code, jt, jf, k): Instruction| [&(code as u16).to_ne_bytes()[..], &[jt, jf], &k.to_ne_bytes()].concat();
    Ok(instructions.flat_map(encode).collect())
}

type Instruction = (u32, u8, u8, u32);

/// The x32 ABI offers every call again, under its number with bit 30 set.
const REFUSE_X32: [Instruction; 3] = [
    (BPF_LD | BPF_W | BPF_ABS, 0, 0, 0),
    (BPF_JMP | BPF_JGE | BPF_K, 0, 1, 1 << 30),
    (BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | ENOSYS as u32),
];
