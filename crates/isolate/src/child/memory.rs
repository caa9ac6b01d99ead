//! The script's memory budget. Passing it ends the process, so no `catch` can hide that it happened.

use std::cell::Cell;

use rquickjs::allocator::Allocator;
use wadi_error::Error;

use super::wire;
use crate::limits::{MEMORY, MIB};

thread_local! {
    /// Negative once a script has freed some of the prelude.
    static USED: Cell<isize> = const { Cell::new(0) };
    static IS_LARGE: Cell<bool> = const { Cell::new(false) };
}

/// A script that uses more than this gets huge pages.
const LARGE: usize = 4 * MIB;

/// Called once the prelude is loaded, which costs scripts nothing.
pub fn settle() {
    USED.set(0);
    // SAFETY: both only tune the allocator.
    #[cfg(target_env = "gnu")]
    unsafe {
        // Every page that the zygote holds makes each fork slower.
        libc::malloc_trim(0);
        libc::mallopt(libc::M_TOP_PAD, MIB as i32);
    }
}

pub fn charge(bytes: usize) {
    let used = USED.get().saturating_add_unsigned(bytes);
    if used > MEMORY as isize {
        exhausted();
    }
    if used > LARGE as isize && !IS_LARGE.replace(true) {
        grow_in_huge_pages();
    }
    USED.set(used);
}

/// Work on a lot of data otherwise spends much of its time on page faults and address translation.
#[cold]
fn grow_in_huge_pages() {
    // SAFETY: the block is only advised on, within its bounds, and is never touched.
    #[cfg(target_env = "gnu")]
    unsafe {
        // The freed block stays as the top of the heap, which is where later ones are cut from.
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        libc::mallopt(libc::M_MMAP_MAX, 0);
        let block = libc::malloc(MEMORY);
        if !block.is_null() {
            let aligned = block.map_addr(|address| address.next_multiple_of(MIB));
            libc::madvise(aligned, MEMORY - MIB, libc::MADV_HUGEPAGE);
        }
        libc::free(block);
        libc::mallopt(libc::M_MMAP_MAX, i32::from(u16::MAX));
    }
}

pub fn refund(bytes: usize) {
    USED.set(USED.get() - bytes as isize);
}

#[cold]
pub fn exhausted() -> ! {
    wire::fail(&Error::limit(format!(
        "the script ran out of memory: the limit is {} MiB. Work on smaller pieces, and keep less of each",
        MEMORY / MIB
    )))
}

pub struct Budgeted;

impl Budgeted {
    /// Charges before allocating, so that a huge request is refused untouched.
    fn allocate(size: usize, allocate: impl FnOnce() -> *mut libc::c_void) -> *mut u8 {
        charge(size);
        let block = allocate();
        if block.is_null() {
            exhausted();
        }
        // SAFETY: the block has just come from the C allocator.
        charge(unsafe { libc::malloc_usable_size(block) } - size);
        block.cast()
    }
}

// SAFETY: every block comes from the C allocator, which meets the trait's demands on size and alignment.
unsafe impl Allocator for Budgeted {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        // SAFETY: any size may be asked for.
        Self::allocate(size, || unsafe { libc::malloc(size) })
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        // SAFETY: any size may be asked for.
        Self::allocate(count.saturating_mul(size), || unsafe { libc::calloc(count, size) })
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: the caller passes a block of ours.
        unsafe {
            refund(Self::usable_size(block));
            libc::free(block.cast());
        }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        // SAFETY: the caller passes a block of ours, or null.
        unsafe {
            refund(Self::usable_size(block));
            Self::allocate(size, || libc::realloc(block.cast(), size.max(1)))
        }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller passes a block of ours, or null.
        unsafe { libc::malloc_usable_size(block.cast()) }
    }
}
