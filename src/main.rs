//! The `tenure` command.

use std::alloc::{GlobalAlloc, Layout, System};

/// glibc's cache for each thread serves blocks up to this size, but only through `malloc`.
const CACHED: usize = 1024;

/// The system's allocator, asked in the way that it answers fastest. The passes make many small tables.
struct Cached;

#[global_allocator]
static ALLOCATOR: Cached = Cached;

// SAFETY: every block is the system's, with the layout that the caller names.
unsafe impl GlobalAlloc for Cached {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise, and the bytes are those of the new block.
        unsafe {
            if layout.size() > CACHED {
                return System.alloc_zeroed(layout);
            }
            // The optimiser would make `calloc` of the two again.
            let block = std::hint::black_box(System.alloc(layout));
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise, and both blocks have the bytes that are copied.
        unsafe {
            if size > CACHED {
                return System.realloc(old, layout, size);
            }
            let new = System.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !new.is_null() {
                new.copy_from_nonoverlapping(old, size.min(layout.size()));
                System.dealloc(old, layout);
            }
            new
        }
    }
}

fn main() -> std::process::ExitCode {
    tenure::cli::main()
}
