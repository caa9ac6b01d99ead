//! One script's process, as frames to send and to receive. Sending never waits, so neither side can block the other.

use std::collections::VecDeque;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use rustix::buffer::spare_capacity;
use rustix::io::Errno;
use rustix::net::{self, RecvFlags, SendFlags};
use rustix::process::{Signal, pidfd_send_signal};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use wadi_error::{Error, Result};

use crate::limits::{MIB, VALUE};
use crate::protocol;

const READ_SIZE: usize = 4096;
/// A script in a loop of calls sends the next one sooner than this thread could fall asleep and be woken. So after an
/// answer, the thread looks for it for this long first.
const SPIN: Duration = Duration::from_micros(30);
/// After looking in vain, it doesn't for this many answers.
const SPIN_PAUSE: u8 = 16;

/// Dropping it kills the process.
pub struct Process {
    pid: i32,
    socket: Arc<OwnedFd>,
    pidfd: OwnedFd,
    /// The runtime watches the socket only once there has been something to wait for.
    watched: Option<AsyncFd<Arc<OwnedFd>>>,
    unsent: VecDeque<Bytes>,
    received: Vec<u8>,
    consumed: usize,
    spin_until: Option<Instant>,
    spin_pause: u8,
}

impl Process {
    pub fn new(pid: i32, socket: OwnedFd, pidfd: OwnedFd) -> Self {
        Self {
            pid,
            socket: socket.into(),
            pidfd,
            watched: None,
            unsent: VecDeque::new(),
            received: Vec::new(),
            consumed: 0,
            spin_until: None,
            spin_pause: 0,
        }
    }

    pub fn unsent(&self) -> usize {
        self.unsent.len()
    }

    pub fn is_unsent(&self, frame: &[u8]) -> bool {
        self.unsent.iter().any(|unsent| unsent == frame)
    }

    /// Sends what fits now. [`Self::receive`] sends the rest while it waits.
    pub fn send(&mut self, frame: Bytes) -> Result<()> {
        self.unsent.push_back(frame);
        self.flush()
    }

    pub fn expect_quick_reply(&mut self) {
        self.spin_pause = self.spin_pause.saturating_sub(1);
        self.spin_until = (self.spin_pause == 0).then(|| Instant::now() + SPIN);
    }

    fn flush(&mut self) -> Result<()> {
        while let Some(frame) = self.unsent.front_mut() {
            match net::send(&self.socket, frame, SendFlags::DONTWAIT | SendFlags::NOSIGNAL) {
                Ok(sent) if sent == frame.len() => drop(self.unsent.pop_front()),
                Ok(sent) => frame.advance(sent),
                Err(Errno::AGAIN) => break,
                Err(_) => return Err(died()),
            }
        }
        Ok(())
    }

    /// Waits until [`Self::frame`] has one to give. Safe to cancel.
    pub async fn receive(&mut self) -> Result<()> {
        loop {
            let unread = &self.received[self.consumed..];
            let wanted = protocol::frame_length(unread).unwrap_or(protocol::HEADER);
            if wanted <= unread.len() {
                return Ok(());
            }
            if wanted > VALUE + MIB {
                return Err(protocol::malformed());
            }
            self.received.drain(..std::mem::take(&mut self.consumed));
            self.received.reserve(wanted.max(READ_SIZE) - self.received.len());
            self.flush()?;
            match net::recv(&self.socket, spare_capacity(&mut self.received), RecvFlags::DONTWAIT) {
                Ok((1.., _)) => self.spin_until = None,
                Err(Errno::AGAIN) if self.spin_until.is_some_and(|until| Instant::now() < until) => {}
                Err(Errno::AGAIN) => {
                    if self.spin_until.take().is_some() {
                        self.spin_pause = SPIN_PAUSE;
                    }
                    self.ready().await?;
                }
                _ => return Err(died()),
            }
        }
    }

    pub fn frame(&mut self) -> Option<&[u8]> {
        let unread = &self.received[self.consumed..];
        let frame = unread.get(..protocol::frame_length(unread)?)?;
        self.consumed += frame.len();
        Some(frame)
    }

    async fn ready(&mut self) -> io::Result<()> {
        if !self.unsent.is_empty() {
            // Watching for room all the time would wake the server whenever the script reads.
            let both = Interest::READABLE | Interest::WRITABLE;
            return watch(self.socket.try_clone()?.into(), both)?.ready(both).await.map(drop);
        }
        let watched = match &self.watched {
            Some(watched) => watched,
            None => self.watched.insert(watch(self.socket.clone(), Interest::READABLE)?),
        };
        watched.readable().await?.clear_ready();
        Ok(())
    }

    /// Nothing, if the process has died.
    pub fn cpu_time(&self) -> Option<Duration> {
        let (mut clock, mut time) = (0, libc::timespec::default());
        // SAFETY: each call only fills in its last argument.
        let found = unsafe {
            libc::clock_getcpuclockid(self.pid, &mut clock) == 0 && libc::clock_gettime(clock, &mut time) == 0
        };
        found.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = pidfd_send_signal(&self.pidfd, Signal::KILL);
    }
}

pub fn watch(socket: Arc<OwnedFd>, interest: Interest) -> io::Result<AsyncFd<Arc<OwnedFd>>> {
    // SAFETY: the `Arc` keeps the descriptor open, and the same, for as long as it is watched.
    Ok(unsafe { AsyncFd::register_with_interest(socket, interest) }?)
}

fn died() -> Error {
    Error::unavailable("the script's process was killed. The machine may be short of memory")
}
