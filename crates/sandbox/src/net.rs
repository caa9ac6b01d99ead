//! Opens a listening socket on a sandbox's own loopback, for the server to answer.

use std::{
    fs::File,
    io,
    net::{Ipv4Addr, SocketAddrV4, TcpListener},
    os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd},
};

use rustix::{
    io::{DupFlags, dup3, retry_on_intr},
    net::{AddressFamily, SocketFlags, SocketType, socket_with},
    process::{Pid, WaitOptions, waitpid},
    thread::move_into_link_name_space,
};

/// A socket stays in the network namespace where it was made. Only a process with one thread can enter the sandbox's,
/// so a short-lived child makes it, in a table of open files that it shares with us.
pub(crate) fn listen_inside(init: Pid, port: u16) -> io::Result<TcpListener> {
    let network = File::open(format!("/proc/{init}/ns/net"))?;
    // SAFETY: this request takes no argument.
    let owner = checked(unsafe { libc::ioctl(network.as_raw_fd(), libc::NS_GET_USERNS) }.into())?;
    // SAFETY: the request returned a new descriptor.
    let owner = unsafe { OwnedFd::from_raw_fd(owner) };
    let mut socket = OwnedFd::from(network.try_clone()?);

    let mut in_child = || {
        move_into_link_name_space(owner.as_fd(), None)?;
        move_into_link_name_space(network.as_fd(), None)?;
        let made =
            socket_with(AddressFamily::INET, SocketType::STREAM, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK, None)?;
        dup3(made, &mut socket, DupFlags::CLOEXEC)
    };
    // SAFETY: like `fork`. The child has its own memory, makes system calls only, and leaves by `_exit`.
    let child = checked(unsafe { libc::syscall(libc::SYS_clone, libc::CLONE_FILES | libc::SIGCHLD, 0, 0, 0, 0) })?;
    let Some(child) = Pid::from_raw(child) else {
        let code = in_child().map_or_else(|error| error.raw_os_error(), |()| 0);
        // SAFETY: ends the child without running the parent's destructors.
        unsafe { libc::_exit(code) }
    };
    match retry_on_intr(|| waitpid(Some(child), WaitOptions::empty()))?.and_then(|(_, status)| status.exit_status()) {
        Some(0) => {}
        code => return Err(io::Error::from_raw_os_error(code.unwrap_or(libc::EINTR))),
    }
    rustix::net::bind(&socket, &SocketAddrV4::new(Ipv4Addr::LOCALHOST, port))?;
    rustix::net::listen(&socket, 256)?;
    Ok(socket.into())
}

fn checked(result: libc::c_long) -> io::Result<i32> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result as i32) }
}
