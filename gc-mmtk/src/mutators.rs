//! What each thread allocates from, and the old objects that it has written to.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{LazyLock, Mutex};
use std::{mem, ptr};

use mmtk::util::alloc::AllocatorInfo;
use mmtk::util::heap::vm_layout::BYTES_IN_CHUNK;
use mmtk::util::{Address, ObjectReference, OpaquePointer, VMMutatorThread, VMThread};
use mmtk::vm::ActivePlan;
use mmtk::{AllocationSemantics, Mutator, memory_manager};

use crate::hooks::tenure_mmtk_set_buffers;
use crate::setup::instance;
use crate::{Tenure, WORD, lock, nursery, pages, workers};

/// MMTk names it by its address.
pub(crate) struct Thread {
    mutator: Box<Mutator<Tenure>>,
    /// The `{ cursor, limit }` inside that.
    old_buffer: *mut [usize; 2],
    /// The same for its part of the nursery.
    pub(crate) young_buffer: [usize; 2],
    pub(crate) remembered: Vec<usize>,
    /// The bytes from which MMTk takes an object for large.
    large: usize,
}

/// Their addresses. It changes only while a thread runs or before MMTk's workers look, so they see it fixed.
static ALL: Mutex<Vec<usize>> = Mutex::new(Vec::new());
/// What threads that have ended remembered.
static INHERITED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

thread_local! {
    static CURRENT: Cell<*mut Thread> = const { Cell::new(ptr::null_mut()) };
}

/// This thread's, which is made when first needed.
pub(crate) fn current() -> *mut Thread {
    if CURRENT.get().is_null() {
        let thread = bind();
        workers::add_user();
        CURRENT.set(thread);
        // SAFETY: it was just made.
        let (old, young) = unsafe { ((*thread).old_buffer, &raw mut (*thread).young_buffer) };
        match nursery::exists() {
            true => tenure_mmtk_set_buffers(ptr::null_mut(), young),
            false => tenure_mmtk_set_buffers(old, ptr::null_mut()),
        }
    }
    CURRENT.get()
}

/// The one that allocates for survivors of the nursery. It is no thread's, so MMTk never makes it wait for a collection.
pub(crate) fn promoter() -> *mut Thread {
    static PROMOTER: LazyLock<usize> = LazyLock::new(|| bind() as usize);
    *PROMOTER as *mut Thread
}

pub(crate) fn name(thread: *mut Thread) -> VMMutatorThread {
    let address = Address::from_mut_ptr(thread);
    VMMutatorThread(VMThread(OpaquePointer::from_address(address)))
}

#[cold]
fn bind() -> *mut Thread {
    let mmtk = instance();
    let allocator = memory_manager::get_allocator_mapping(mmtk, AllocationSemantics::Default);
    let AllocatorInfo::BumpPointer {
        bump_pointer_offset,
    } = AllocatorInfo::new::<Tenure>(allocator)
    else {
        unreachable!("each supported plan allocates by bumping a pointer");
    };
    // The name is an address, so the memory has to come first.
    let thread = Box::into_raw(Box::<Thread>::new_uninit()).cast::<Thread>();
    let mut mutator = memory_manager::bind_mutator(mmtk, name(thread));
    let contents = Thread {
        old_buffer: (&raw mut *mutator)
            .wrapping_byte_add(bump_pointer_offset)
            .cast(),
        mutator,
        young_buffer: [0; 2],
        remembered: Vec::new(),
        large: mmtk
            .get_plan()
            .constraints()
            .max_non_los_default_alloc_bytes,
    };
    // SAFETY: it was just allocated.
    unsafe { thread.write(contents) };
    lock(&ALL).push(thread as usize);
    thread
}

pub(crate) fn end_current() {
    let thread = CURRENT.replace(ptr::null_mut());
    workers::note_end_of_thread(!thread.is_null());
    if thread.is_null() {
        return;
    }
    tenure_mmtk_set_buffers(ptr::null_mut(), ptr::null_mut());
    lock(&ALL).retain(|&it| it != thread as usize);
    // SAFETY: `bind` made this box, and no collection starts while this thread runs.
    let mut thread = unsafe { Box::from_raw(thread) };
    lock(&INHERITED).append(&mut thread.remembered);
    memory_manager::destroy_mutator(&mut thread.mutator);
}

/// The old objects that may refer to young ones. It also takes away each thread's part of the nursery.
///
/// # Safety
/// No thread may run.
pub(crate) unsafe fn take_remembered() -> Vec<usize> {
    let mut remembered = mem::take(&mut *lock(&INHERITED));
    for &address in lock(&ALL).iter() {
        let thread = address as *mut Thread;
        // SAFETY: the caller's promise.
        unsafe {
            (*thread).young_buffer = [0; 2];
            remembered.append(&mut (*thread).remembered);
        }
    }
    remembered
}

impl Thread {
    /// Zeroed room in MMTk's heap. Unless this is the promoter, it may wait for a collection.
    pub(crate) fn allocate_old(&mut self, bytes: usize) -> Option<ObjectReference> {
        let semantics = match bytes < self.large {
            true => AllocationSemantics::Default,
            false => AllocationSemantics::Los,
        };
        let start = memory_manager::alloc(&mut self.mutator, bytes, WORD, 0, semantics);
        let object = ObjectReference::from_raw_address(start)?;
        // MMTk maps a chunk at a time, and hands out its first block first.
        if bytes < self.large && start.is_aligned_to(BYTES_IN_CHUNK) {
            pages::fetch(start.as_usize()..start.as_usize() + BYTES_IN_CHUNK);
        }
        memory_manager::post_alloc(&mut self.mutator, object, bytes, semantics);
        Some(object)
    }

    /// Where `bump` will allocate.
    pub(crate) fn free_part(&self) -> Range<usize> {
        // SAFETY: it lies in this thread's mutator.
        let [cursor, limit] = unsafe { *self.old_buffer };
        cursor..limit
    }

    /// The fast path of `allocate_old`.
    #[inline]
    pub(crate) fn bump(&mut self, bytes: usize) -> Option<usize> {
        // SAFETY: it lies in this thread's mutator.
        let [cursor, limit] = unsafe { &mut *self.old_buffer };
        (bytes < self.large && *cursor + bytes <= *limit)
            .then(|| mem::replace(cursor, *cursor + bytes))
    }
}

impl ActivePlan<Tenure> for Tenure {
    fn is_mutator(thread: VMThread) -> bool {
        !CURRENT.get().is_null() && name(CURRENT.get()).0 == thread
    }

    fn mutator(thread: VMMutatorThread) -> &'static mut Mutator<Tenure> {
        // SAFETY: `name` made the name from this address.
        unsafe { &mut thread.0.0.to_address().as_mut_ref::<Thread>().mutator }
    }

    fn mutators<'a>() -> Box<dyn Iterator<Item = &'a mut Mutator<Tenure>> + 'a> {
        let all = lock(&ALL).clone().into_iter();
        Box::new(all.map(|address| &mut *Self::mutator(name(address as *mut Thread))))
    }

    fn number_of_mutators() -> usize {
        lock(&ALL).len()
    }
}
