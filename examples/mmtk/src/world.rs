//! The program's threads, and stopping them.
//!
//! A thread is either running or parked. A parked thread is inside `capture`, touches no object,
//! and has published its frames. A collection starts when every thread is parked.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard};

use mmtk::util::alloc::AllocatorInfo;
use mmtk::util::{Address, OpaquePointer, VMMutatorThread, VMThread};
use mmtk::{AllocationSemantics, Mutator, memory_manager};
use tenure_runtime::{Context, Roots, ShadowFrame, capture};

use crate::{Tenure, fail, instance};

// In symbols.c.
unsafe extern "C" {
    safe fn tenure_mmtk_set_buffer(buffer: *mut c_void);
    safe fn tenure_mmtk_shadow_stack() -> *const ShadowFrame;
}

/// Polls read this. It changes only while `WORLD` is locked.
#[unsafe(export_name = "tenure_mmtk_stopping")]
static STOPPING: AtomicBool = AtomicBool::new(false);
static WORLD: LazyLock<Mutex<World>> = LazyLock::new(Mutex::default);
static CHANGED: Condvar = Condvar::new();

thread_local! {
    static CURRENT: Cell<*mut Mutator<Tenure>> = const { Cell::new(ptr::null_mut()) };
    /// The roots that this thread has registered.
    static REGISTERED: RefCell<Vec<*mut usize>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
pub struct World {
    threads: Vec<Thread>,
    pub roots: Roots,
    pub collections: u64,
    pub survivors: u64,
}

struct Thread {
    mutator: *mut Mutator<Tenure>,
    /// Null while it runs.
    frames: *const Context,
}

// SAFETY: other threads follow these pointers only while their owner is parked.
unsafe impl Send for Thread {}

impl World {
    pub fn mutators(&self) -> Vec<&'static mut Mutator<Tenure>> {
        // SAFETY: MMTk asks while every thread is parked.
        self.threads
            .iter()
            .map(|thread| unsafe { &mut *thread.mutator })
            .collect()
    }

    pub fn thread_count(&self) -> usize {
        self.threads.len()
    }

    /// Where a thread publishes its frames.
    pub fn frames(&mut self, mutator: *const Mutator<Tenure>) -> &mut *const Context {
        let thread = self
            .threads
            .iter_mut()
            .find(|thread| ptr::eq(thread.mutator, mutator));
        &mut thread.expect("every mutator is listed").frames
    }
}

pub fn lock() -> MutexGuard<'static, World> {
    WORLD.lock().expect("a panic aborts")
}

fn lock_when(mut ready: impl FnMut(&World) -> bool) -> MutexGuard<'static, World> {
    CHANGED
        .wait_while(lock(), |world| !ready(world))
        .expect("a panic aborts")
}

fn lock_between_collections() -> MutexGuard<'static, World> {
    lock_when(|_| !is_stopping())
}

pub fn is_stopping() -> bool {
    STOPPING.load(Ordering::Relaxed)
}

/// This thread's allocators and barrier buffers.
pub fn mutator() -> *mut Mutator<Tenure> {
    let mutator = CURRENT.get();
    if mutator.is_null() {
        fail("managed code ran on a thread that tenure_spawn did not start");
    }
    mutator
}

/// MMTk's name for a program thread is the address of its mutator.
pub fn name(mutator: *mut Mutator<Tenure>) -> VMMutatorThread {
    VMMutatorThread(VMThread(OpaquePointer::from_address(
        Address::from_mut_ptr(mutator),
    )))
}

/// Whether `thread` names the caller, and that is a program thread.
pub fn is_current(thread: VMThread) -> bool {
    !CURRENT.get().is_null() && name(CURRENT.get()).0 == thread
}

/// Lets this thread use the heap.
pub fn attach() {
    let mmtk = instance();
    let allocator = memory_manager::get_allocator_mapping(mmtk, AllocationSemantics::Default);
    let AllocatorInfo::BumpPointer {
        bump_pointer_offset,
    } = AllocatorInfo::new::<Tenure>(allocator)
    else {
        unreachable!("each supported plan allocates by bumping a pointer");
    };
    // The name is an address, so the memory has to come first.
    let mutator = Box::into_raw(Box::<Mutator<Tenure>>::new_uninit()).cast::<Mutator<Tenure>>();
    let mut world = lock_between_collections();
    // SAFETY: it was just allocated.
    unsafe { mutator.write(*memory_manager::bind_mutator(mmtk, name(mutator))) };
    world.threads.push(Thread {
        mutator,
        frames: ptr::null(),
    });
    CURRENT.set(mutator);
    tenure_mmtk_set_buffer(mutator.wrapping_byte_add(bump_pointer_offset).cast());
}

/// # Safety
/// The slot must stay readable, unless it ends with this thread.
pub unsafe fn add_root(slot: *mut usize) {
    // SAFETY: the caller's promise, and `detach` removes the others.
    unsafe { lock().roots.add_global(slot) };
    REGISTERED.with_borrow_mut(|slots| slots.push(slot));
}

/// The block that holds a spawned thread's stack and the executable's thread-local variables.
fn own_memory() -> Range<usize> {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once they are filled in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            fail("cannot find the stack of a thread");
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    start.addr()..start.addr() + size
}

/// Ends this thread's use of the heap.
pub fn detach() {
    let mutator = CURRENT.replace(ptr::null_mut());
    tenure_mmtk_set_buffer(ptr::null_mut());
    // SAFETY: `attach` made this box, and no collection starts while this thread runs.
    let mut owned = unsafe { Box::from_raw(mutator) };
    memory_manager::flush_mutator(&mut owned);
    memory_manager::destroy_mutator(&mut owned);
    let (mut world, own) = (lock(), own_memory());
    for slot in REGISTERED
        .take()
        .into_iter()
        .filter(|it| own.contains(&it.addr()))
    {
        world.roots.remove_global(slot);
    }
    world.threads.retain(|thread| thread.mutator != mutator);
    CHANGED.notify_all();
}

/// Lets collections run during `body`, and returns once none is under way.
pub fn park<R>(body: impl FnOnce() -> R) -> R {
    let mutator = mutator();
    capture(tenure_mmtk_shadow_stack(), |frames| {
        *lock().frames(mutator) = frames;
        CHANGED.notify_all();
        let result = body();
        *lock_between_collections().frames(mutator) = ptr::null();
        result
    })
}

/// Parks until the collection that MMTk has requested is over; it may not have begun yet.
pub fn wait_for_collection() {
    let before = lock().collections;
    park(|| drop(lock_when(|world| world.collections > before)));
}

/// Returns once every thread is parked.
pub fn stop() -> MutexGuard<'static, World> {
    lock_when(|world| {
        STOPPING.store(true, Ordering::Relaxed);
        world.threads.iter().all(|thread| !thread.frames.is_null())
    })
}

pub fn resume(survivors: u64) {
    let mut world = lock();
    // SAFETY: the scanned threads are still parked.
    unsafe { world.roots.update_derived() };
    world.collections += 1;
    world.survivors = survivors;
    STOPPING.store(false, Ordering::Relaxed);
    CHANGED.notify_all();
}
