//! The script's end of its socket, which is standard input. When the server is gone, the process just ends.

use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{io, mem, ptr};

use rustix::buffer::spare_capacity;
use rustix::io::{Errno, retry_on_intr};
use rustix::net::RecvFlags;
use rustix::stdio::stdin;
use wadi_error::Error;

use super::memory;
use crate::limits;
use crate::protocol::{self, Input, Output};

const READ_SIZE: usize = 64 * 1024;
/// Falling asleep and being woken takes longer than a quick method does. So while answers come quickly, the script
/// looks for the next one for this long first.
const SPIN: Duration = Duration::from_micros(60);

pub fn send(mut frame: &[u8]) {
    while !frame.is_empty() {
        match retry_on_intr(|| rustix::io::write(stdin(), frame)) {
            Ok(written) => frame = &frame[written..],
            Err(_) => exit(),
        }
    }
}

pub fn log(text: &str) {
    send(&Output::Log { text: text.as_bytes() }.encode());
}

pub fn fail(error: &Error) -> ! {
    finish(&protocol::failure(error))
}

/// Sends the last frame, then waits to be let go: tearing a process down would hold up the reply.
pub fn finish(frame: &[u8]) -> ! {
    send(frame);
    while rustix::io::read(stdin(), &mut [0; 64]).is_ok_and(|read| read > 0) {}
    exit()
}

pub fn exit() -> ! {
    // SAFETY: nothing here has anything to flush.
    unsafe { libc::_exit(0) }
}

pub struct Reader {
    buffer: Vec<u8>,
    consumed: usize,
    was_quick: bool,
}

impl Reader {
    pub fn new() -> Self {
        Self { buffer: Vec::with_capacity(READ_SIZE), consumed: 0, was_quick: false }
    }

    pub fn next(&mut self) -> Input<'_> {
        let length = loop {
            let unread = &self.buffer[self.consumed..];
            let wanted = protocol::frame_length(unread).unwrap_or(protocol::HEADER);
            if wanted <= unread.len() {
                break wanted;
            }
            if wanted > limits::MEMORY {
                memory::exhausted();
            }
            self.buffer.drain(..mem::take(&mut self.consumed));
            self.buffer.shrink_to(wanted.max(READ_SIZE));
            self.buffer.reserve_exact(wanted - self.buffer.len());
            self.fill();
        };
        self.consumed += length;
        Input::decode(&self.buffer[self.consumed - length..self.consumed]).unwrap_or_else(|error| fail(&error))
    }

    fn fill(&mut self) {
        let started = Instant::now();
        loop {
            let spins = self.was_quick && started.elapsed() < SPIN;
            let flags = if spins { RecvFlags::DONTWAIT } else { RecvFlags::empty() };
            match rustix::net::recv(stdin(), spare_capacity(&mut self.buffer), flags) {
                Ok((1.., _)) => break,
                Err(Errno::AGAIN | Errno::INTR) => std::thread::yield_now(),
                _ => exit(),
            }
        }
        self.was_quick = started.elapsed() < 2 * SPIN;
    }
}

/// What to say after a crash, made beforehand because a signal handler can't allocate.
struct LastWords {
    stack_top: usize,
    stack_overflow: Vec<u8>,
    other: Vec<u8>,
}

static LAST_WORDS: OnceLock<LastWords> = OnceLock::new();

/// Makes a panic or a crash reach the server as an error.
pub fn report_crashes() -> io::Result<()> {
    const HANDLER_STACK: usize = 64 * 1024;
    std::panic::set_hook(Box::new(|panic| fail(&Error::internal(format!("the script's process {panic}")))));
    let stack = Vec::<u8>::with_capacity(HANDLER_STACK).leak().as_mut_ptr();
    let stack = libc::stack_t { ss_sp: stack.cast(), ss_flags: 0, ss_size: HANDLER_STACK };
    LAST_WORDS.get_or_init(|| LastWords {
        stack_top: ptr::from_ref(&stack).addr(),
        stack_overflow: protocol::failure(&Error::limit("the script's code or data is nested too deeply")),
        other: protocol::failure(&Error::limit("the script's process crashed, most likely for lack of memory")),
    });
    // SAFETY: zeroes are a valid `sigaction`, the stack is never freed, and the handler only makes system calls.
    let failed = unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_crash as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaltstack(&stack, ptr::null_mut()) != 0 || libc::sigaction(libc::SIGSEGV, &action, ptr::null_mut()) != 0
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// A failed allocation ends here too: `abort` may not send signals, so it falls back on a fault.
extern "C" fn on_crash(_: i32, info: &libc::siginfo_t, _: *mut libc::c_void) {
    let Some(words) = LAST_WORDS.get() else { exit() };
    // SAFETY: the kernel fills in the address for SIGSEGV.
    let address = unsafe { info.si_addr() }.addr();
    let below_stack = words.stack_top.wrapping_sub(address) < 128 * limits::MIB;
    finish(if below_stack { &words.stack_overflow } else { &words.other })
}
