//! New objects, and what happens when there is no room for one.

use std::cell::Cell;
use std::hint::black_box;
use std::ptr;
use std::sync::Mutex;

use super::model::fixed_model;
use super::world::OnDrop;
use super::{WORD, attached_heap, fail, lock};

/// `TenureOutOfMemory` in C.
pub type OutOfMemoryCallback = extern "C-unwind" fn(bytes: usize) -> bool;

static ON_OUT_OF_MEMORY: Mutex<Option<OutOfMemoryCallback>> = Mutex::new(None);

/// `tenure_alloc` in C.
///
/// # Safety
/// As for [`Heap::collect`](super::Heap::collect).
pub unsafe fn alloc(references: usize, bytes: usize) -> usize {
    let model = fixed_model();
    if model.has_own_layout() {
        fail("this program has its own layout, so it must call tenure_new, not tenure_alloc");
    }
    let Some((header, size)) = model.counted(references, bytes) else {
        fail(format_args!(
            "tenure_alloc({references}, {bytes}) asks for 4 GiB or more"
        ));
    };
    // SAFETY: the caller's promise.
    unsafe { allocate(header, size) }
}

/// `tenure_new` in C.
///
/// # Safety
/// As for `alloc`.
pub unsafe fn new(header: usize, bytes: usize) -> usize {
    let model = fixed_model();
    if !model.has_own_layout() {
        fail("call tenure_use_layout or tenure_use_shapes before tenure_new");
    }
    if bytes < WORD.max(model.prefix()) {
        fail(format_args!(
            "tenure_new: {bytes} bytes leave no room for the header"
        ));
    }
    // SAFETY: the caller's promise.
    unsafe { allocate(header, model.padded(bytes).unwrap_or(bytes)) }
}

/// An object of this many bytes, which are a multiple of the alignment. It asks the program's handler
/// when the heap is full.
///
/// # Safety
/// As for [`Heap::collect`](super::Heap::collect).
pub unsafe fn allocate(header: usize, bytes: usize) -> usize {
    const LARGEST: usize = 1 << 40;
    fixed_model();
    loop {
        let heap = attached_heap();
        // SAFETY: the caller's promise.
        let allocate = || unsafe { heap.allocate(header, bytes) };
        if let Some(object) = (bytes <= LARGEST).then(allocate).flatten() {
            return object;
        }
        let handler = *lock(&ON_OUT_OF_MEMORY);
        if !handler.is_some_and(|tries_again| ask(tries_again, bytes)) {
            fail(format_args!(
                "the heap is full: there is no room for {bytes} bytes"
            ));
        }
    }
}

/// A handler that allocates may be asked again, but not without end.
fn ask(handler: OutOfMemoryCallback, bytes: usize) -> bool {
    const DEEPEST: usize = 16;
    thread_local! {
        /// Where the last call that has not returned ran, and how many in a row deeper. A handler may jump.
        static NESTING: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    }
    let (before @ (outer, depth), here) =
        (NESTING.get(), ptr::from_ref(black_box(&bytes)) as usize);
    let depth = if here < outer { depth + 1 } else { 0 };
    NESTING.set((here, depth));
    let _returns_or_throws = OnDrop(|| NESTING.set(before));
    depth < DEEPEST && handler(bytes)
}

/// `tenure_on_out_of_memory` in C.
pub fn on_out_of_memory(handler: Option<OutOfMemoryCallback>) {
    *lock(&ON_OUT_OF_MEMORY) = handler;
}
