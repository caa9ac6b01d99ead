//! The server's handle on the zygote. Forked processes wait in its socket's queue until they are taken.

use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::process::Stdio;
use std::sync::Arc;

use rustix::io::Errno;
use rustix::net::{self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendFlags};
use rustix::net::{SocketFlags, SocketType};
use tokio::io::Interest;
use tokio::process::{Child, Command};
use wadi_error::{Context, Error, Result};

use super::process::{Process, watch};
use crate::child;

/// Dropping it ends the zygote, and with that every process that was forked from it.
pub struct Zygote {
    socket: Arc<OwnedFd>,
    /// Processes that were asked for and not yet taken.
    ordered: usize,
    _process: Child,
}

impl Zygote {
    pub fn start() -> Result<Self> {
        let (socket, theirs) = net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)
            .map_err(io::Error::from)?;
        // This path works even after the binary has been replaced. In a group of its own, it is spared a Ctrl-C.
        let process = Command::new("/proc/self/exe")
            .arg0(child::NAME)
            .env_clear()
            .current_dir("/")
            .process_group(0)
            .stdin(theirs)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .map_err(Error::unavailable)
            .context("starting the zygote")?;
        Ok(Self { socket: socket.into(), ordered: 0, _process: process })
    }

    pub fn order_up_to(&mut self, count: usize) {
        while self.ordered < count && net::send(&self.socket, b"+", SendFlags::DONTWAIT | SendFlags::NOSIGNAL).is_ok() {
            self.ordered += 1;
        }
    }

    /// Gives nothing if the zygote has died.
    pub async fn take(&mut self) -> Result<Option<Process>> {
        self.order_up_to(1);
        let mut text = [0; 1024];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
        let mut rights = RecvAncillaryBuffer::new(&mut space);
        let flags = RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC;
        let length = loop {
            match net::recvmsg(&self.socket, &mut [IoSliceMut::new(&mut text)], &mut rights, flags) {
                Ok(received) => break received.bytes,
                // Watched only while it is empty, so that a spare process arrives without waking the server.
                Err(Errno::AGAIN) => {
                    drop(watch(self.socket.clone(), Interest::READABLE)?.readable().await?);
                }
                // A zygote that failed to start leaves its orders unread. Its reason comes after this.
                Err(Errno::CONNRESET) => {}
                Err(error) => return Err(io::Error::from(error).into()),
            }
        };
        self.ordered = self.ordered.saturating_sub(1);
        let mut descriptors = rights.drain().flat_map(|message| match message {
            RecvAncillaryMessage::ScmRights(descriptors) => descriptors.collect(),
            _ => Vec::new(),
        });
        match (&text[..length], descriptors.next(), descriptors.next()) {
            (&[child::FORKED, a, b, c, d], Some(socket), Some(pidfd)) => {
                Ok(Some(Process::new(i32::from_le_bytes([a, b, c, d]), socket, pidfd)))
            }
            (b"", ..) => Ok(None),
            ([child::FORKED, ..], ..) => Err(Error::unavailable("the server has too many open files")),
            (reason, ..) => Err(Error::unavailable(String::from_utf8_lossy(reason))),
        }
    }
}
