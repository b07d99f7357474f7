//! Turns running out of memory into a message and exit status 2, where Rust would abort.
//!
//! One step of a `jq` filter, such as repeating a string, can ask for any amount before its result is
//! seen, so only the allocator is in a position to refuse it.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;

use mimalloc::MiMalloc;

/// Nothing within the other limits needs a block this large.
const LARGEST_BLOCK: usize = 3 << 30;

const TOO_LARGE: &[u8] = b"error: past the limit of 3 GiB for one value\n  \
    help: Check that no `jq` filter or query builds a huge value.\n";
const EXHAUSTED: &[u8] = b"error: out of memory\n  help: Raise the limit on memory, or free some.\n";

pub struct Bounded;

/// zstd uses the C allocator. This asks glibc to reuse its buffers, rather than map and clear new ones.
pub fn keep_freed_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            safe fn mallopt(parameter: i32, value: i32) -> i32;
        }
        const TRIM_THRESHOLD: i32 = -1;
        const MMAP_THRESHOLD: i32 = -3;
        mallopt(TRIM_THRESHOLD, 128 << 20);
        mallopt(MMAP_THRESHOLD, 32 << 20);
    }
}

#[inline]
fn granted(size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    match (size <= LARGEST_BLOCK).then(allocate) {
        Some(block) if !block.is_null() => block,
        Some(_) => refuse(EXHAUSTED),
        None => refuse(TOO_LARGE),
    }
}

#[cold]
fn refuse(message: &[u8]) -> ! {
    // Neither of these allocates. To the output folder this is a kill, which it survives.
    let _ = std::io::stderr().write_all(message);
    std::process::exit(2)
}

// SAFETY: every call is passed to mimalloc unchanged, and nothing here unwinds.
unsafe impl GlobalAlloc for Bounded {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(layout.size(), || unsafe { MiMalloc.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(layout.size(), || unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(size, || unsafe { MiMalloc.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
