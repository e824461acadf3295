//! The command's allocator. Bodies are small arrays, and the passes make many small tables.
//!
//! A small block has no header, and goes to a list for its size when it is freed. Its memory never
//! returns to the system, which suits a short run. General allocators that are as fast keep several
//! megabytes more.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The alignment of a small block, and the step between sizes.
const GRAIN: usize = 8;
/// The system serves larger blocks.
const LARGEST: usize = 1024;
const CLASSES: usize = LARGEST / GRAIN;
/// A thread that has freed this many blocks more than it took leaves them to all threads.
const BATCH: usize = 256;
/// A thread's chunks double in size, so one that does little wastes little.
const CHUNK_BYTES: (usize, usize) = (4 << 10, 256 << 10);

pub(crate) struct Pools;

/// A block in a list.
struct Free {
    next: *mut Free,
}

struct List {
    first: Cell<*mut Free>,
    /// It has at least so many blocks.
    surplus: Cell<usize>,
}

struct Pool {
    lists: [List; CLASSES],
    /// The start and the length of what was never used of the latest chunk.
    fresh: Cell<(*mut u8, usize)>,
    next_chunk_bytes: Cell<usize>,
}

thread_local! {
    static POOL: Pool = const {
        Pool {
            lists: [const { List { first: Cell::new(null_mut()), surplus: Cell::new(0) } }; CLASSES],
            fresh: Cell::new((null_mut(), 0)),
            next_chunk_bytes: Cell::new(CHUNK_BYTES.0),
        }
    };
}

/// The lists that any thread may take. Each is taken whole, so no thread reads a block of another's.
static SHARED: [AtomicPtr<Free>; CLASSES] = [const { AtomicPtr::new(null_mut()) }; CLASSES];

#[inline]
fn class_of(size: usize, align: usize) -> Option<usize> {
    ((1..=LARGEST).contains(&size) && align <= GRAIN).then(|| (size - 1) / GRAIN)
}

impl Pool {
    #[inline]
    fn take(&self, class: usize) -> *mut u8 {
        let List { first, surplus } = &self.lists[class];
        if first.get().is_null() && !SHARED[class].load(Relaxed).is_null() {
            first.set(SHARED[class].swap(null_mut(), Acquire));
        }
        let block = first.get();
        if block.is_null() {
            return self.carve((class + 1) * GRAIN);
        }
        // SAFETY: a block in a list is this thread's, and begins with its link.
        first.set(unsafe { (*block).next });
        surplus.set(surplus.get().saturating_sub(1));
        block.cast()
    }

    /// Null if the system has no more memory.
    #[inline(never)]
    fn carve(&self, size: usize) -> *mut u8 {
        let (mut start, mut len) = self.fresh.get();
        if len < size {
            len = self.next_chunk_bytes.get();
            // SAFETY: the size is small and not zero, and the alignment is a power of two.
            start = unsafe { System.alloc(Layout::from_size_align_unchecked(len, GRAIN)) };
            if start.is_null() {
                return start;
            }
            self.next_chunk_bytes.set(CHUNK_BYTES.1.min(2 * len));
        }
        self.fresh.set((start.wrapping_add(size), len - size));
        start
    }

    /// # Safety
    /// The block is of this class, and nothing uses it any more.
    #[inline]
    unsafe fn give(&self, class: usize, block: *mut Free) {
        let List { first, surplus } = &self.lists[class];
        // SAFETY: every class has the room and the alignment for a link.
        unsafe { (*block).next = first.replace(block) };
        surplus.set(surplus.get() + 1);
        if surplus.get() == BATCH {
            self.share(class);
        }
    }

    #[cold]
    fn share(&self, class: usize) {
        let List { first, surplus } = &self.lists[class];
        let (batch, mut last) = (first.get(), first.get());
        // SAFETY: the list has `surplus` blocks, which are this thread's until the update succeeds.
        unsafe {
            (1..surplus.take()).for_each(|_| last = (*last).next);
            first.set((*last).next);
            SHARED[class].update(Release, Relaxed, |others| {
                (*last).next = others;
                batch
            });
        }
    }
}

// SAFETY: a layout always leads to the same class, whose blocks are large enough and aligned, or else to
// the system. A block is in one list, or in use.
unsafe impl GlobalAlloc for Pools {
    // A copy at each caller would make the program a sixth larger.
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match class_of(layout.size(), layout.align()) {
            Some(class) => POOL.with(|pool| pool.take(class)),
            // SAFETY: the caller's promise.
            None => unsafe { System.alloc(layout) },
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe {
            match class_of(layout.size(), layout.align()) {
                Some(class) => POOL.with(|pool| pool.give(class, block.cast())),
                None => System.dealloc(block, layout),
            }
        }
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise, and the bytes are those of the new block.
        unsafe {
            if class_of(layout.size(), layout.align()).is_none() {
                return System.alloc_zeroed(layout);
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise, and both blocks have the bytes that are copied.
        unsafe {
            if [layout.size(), size].map(|it| class_of(it, layout.align())) == [None; 2] {
                return System.realloc(old, layout, size);
            }
            let new = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !new.is_null() {
                new.copy_from_nonoverlapping(old, size.min(layout.size()));
                self.dealloc(old, layout);
            }
            new
        }
    }
}

/// These run on the allocator, like all of the command.
#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::{Mutex, mpsc};
    use std::thread;

    use super::*;

    #[test]
    fn blocks_keep_their_bytes_as_threads_resize_and_swap_them() {
        let shelf = Mutex::new(vec![Vec::<u8>::new(); 4 * BATCH]);
        let churn = |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            for _ in 0..20_000 {
                let (most, mark) = (1 << random.u32(0..12), random.u8(..));
                let mut block = vec![0u8; random.usize(0..=most)];
                assert!(block.iter().all(|&byte| byte == 0));
                block.fill(mark);
                block.resize(random.usize(0..=most), mark);
                block.shrink_to_fit();
                std::mem::swap(
                    &mut block,
                    &mut shelf.lock().unwrap()[random.usize(..4 * BATCH)],
                );
                assert!(block.iter().all(|&byte| byte == block[0]));
            }
        };
        thread::scope(|scope| (0..3).for_each(|seed| _ = scope.spawn(move || churn(seed))));
    }

    #[test]
    fn what_one_thread_frees_another_uses_again() {
        let (sender, receiver) = mpsc::sync_channel(16);
        let consumer = thread::spawn(move || receiver.into_iter().for_each(drop::<Box<[u8; 200]>>));
        let mut addresses = HashSet::new();
        for _ in 0..40 * BATCH {
            let block = Box::new([1; 200]);
            addresses.insert(block.as_ptr().addr());
            sender.send(block).unwrap();
        }
        drop(sender);
        consumer.join().unwrap();
        assert!(addresses.len() < 10 * BATCH, "{}", addresses.len());
    }
}
