//! The process that scripts are forked from. It is this binary, run again with an empty environment.
//!
//! Its standard input is a packet socket to the server. Each packet that arrives orders one process. Each packet
//! that goes back carries [`FORKED`] and that process's id, with its socket and pidfd, or else the text of an error.

use std::convert::Infallible;
use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
use rustix::process::{self, Pid, PidfdFlags, Signal};
use rustix::stdio::stdin;
use wadi_error::{Context, Error, Result};

use super::confine::{self, Filter};
use super::engine::Engine;
use super::{memory, wire};

/// The zygote's `argv[0]`.
pub const NAME: &str = "wadi-isolate";
pub const FORKED: u8 = 0;

/// Becomes the zygote, never to return, if this process was started as one. Call it first in `main`.
pub fn run_if_child() {
    if std::env::args_os().next().is_some_and(|program| program == NAME) {
        let Err(error) = serve();
        // The server hears why, unless its going away is the reason.
        let _ = rustix::net::send(stdin(), error.message.as_bytes(), SendFlags::NOSIGNAL);
        wire::exit();
    }
}

fn serve() -> Result<Infallible> {
    // SAFETY: `main` has only begun, so there is no other thread and nothing owns a descriptor above 2.
    unsafe {
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
        libc::signal(libc::SIGCHLD, libc::SIG_IGN);
        // A service manager sends this to every process. Scripts must last while the server drains, and end with it.
        libc::signal(libc::SIGTERM, libc::SIG_IGN);
        // Without this the C library reads the machine's time zone.
        std::env::set_var("TZ", "UTC0");
    }
    rustix::thread::set_name(c"wadi-isolate").map_err(io::Error::from)?;
    let engine = Engine::new().context("loading the prelude")?;
    let filter = confine::prepare().context("confining scripts")?;
    wire::report_crashes()?;
    memory::settle();
    let zygote = process::getpid();
    loop {
        if rustix::io::retry_on_intr(|| rustix::io::read(stdin(), &mut [0])).map_err(io::Error::from)? == 0 {
            wire::exit();
        }
        if let Err(error) = fork(&engine, &filter, zygote) {
            let message = format!("forking: {error}");
            rustix::net::send(stdin(), message.as_bytes(), SendFlags::NOSIGNAL).map_err(io::Error::from)?;
        }
    }
}

fn fork(engine: &Engine, filter: &Filter, zygote: Pid) -> io::Result<()> {
    let (for_server, for_script) = UnixStream::pair()?;
    // SAFETY: the zygote has one thread, so the child's copy of every lock and allocator is consistent.
    let pid = unsafe { libc::fork() };
    if pid < 0 {
        return Err(io::Error::last_os_error());
    }
    let Some(pid) = Pid::from_raw(pid) else {
        drop(for_server);
        run_script(engine, filter, zygote, for_script.into());
    };
    let pidfd = process::pidfd_open(pid, PidfdFlags::empty())?;
    let id = pid.as_raw_pid().to_le_bytes();
    let descriptors = [for_server.as_fd(), pidfd.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut rights = SendAncillaryBuffer::new(&mut space);
    rights.push(SendAncillaryMessage::ScmRights(&descriptors));
    let packet = [IoSlice::new(&[FORKED]), IoSlice::new(&id)];
    rustix::net::sendmsg(stdin(), &packet, &mut rights, SendFlags::NOSIGNAL)?;
    Ok(())
}

fn run_script(engine: &Engine, filter: &Filter, zygote: Pid, socket: OwnedFd) -> ! {
    // The script's socket takes the place of the zygote's, and is the only one left.
    if rustix::stdio::dup2_stdin(&socket).is_err() {
        wire::exit();
    }
    drop(socket);
    let tied = process::set_parent_process_death_signal(Some(Signal::KILL));
    if process::getppid() != Some(zygote) {
        wire::exit();
    }
    match tied.map_err(io::Error::from).and_then(|()| filter.apply()) {
        Ok(()) => engine.serve(),
        Err(error) => {
            wire::Reader::new().next();
            wire::fail(&Error::unavailable(format!("the script was not run, because it can't be confined: {error}")))
        }
    }
}
