//! The functions that programs call, and the slow paths of `hooks.ll`.

use std::ffi::c_void;
use std::thread::{self, JoinHandle};

use mmtk::util::ObjectReference;
use mmtk::{AllocationSemantics, memory_manager};

use crate::object::{self, Field, Header, WORD};
use crate::{fail, instance, world};

const STACK_SIZE: usize = 8 << 20;

/// Returns a zeroed object: `references` references, then `bytes` of raw data. May collect.
#[unsafe(no_mangle)]
extern "C" fn tenure_alloc(references: usize, bytes: usize) -> usize {
    tenure_mmtk_alloc_slow(references, bytes)
}

#[unsafe(no_mangle)]
extern "C" fn tenure_mmtk_alloc_slow(references: usize, bytes: usize) -> usize {
    let Some(header) = Header::new(references, bytes) else {
        fail(format_args!(
            "tenure_alloc({references}, {bytes}) asks for 4 GiB or more"
        ));
    };
    let size = header.size();
    let semantics = if size
        < instance()
            .get_plan()
            .constraints()
            .max_non_los_default_alloc_bytes
    {
        AllocationSemantics::Default
    } else {
        AllocationSemantics::Los
    };
    // SAFETY: the mutator is this thread's, and the header goes in the memory just allocated.
    unsafe {
        let mutator = &mut *world::mutator();
        let start = memory_manager::alloc(mutator, size, WORD, 0, semantics);
        let object =
            ObjectReference::from_raw_address(start).expect("a full heap ends the process");
        start.store(header);
        memory_manager::post_alloc(mutator, object, size, semantics);
        object::to_program(object)
    }
}

/// Stops here if a collection is waiting for this thread.
#[unsafe(no_mangle)]
extern "C" fn tenure_poll() {
    if world::is_stopping() {
        tenure_mmtk_poll_slow();
    }
}

#[unsafe(no_mangle)]
extern "C" fn tenure_mmtk_poll_slow() {
    world::park(|| ());
}

/// Adds an old object to the remembered set.
#[unsafe(no_mangle)]
extern "C" fn tenure_mmtk_remember(reference: usize) {
    if let Some(object) = object::from_program(reference) {
        // SAFETY: the mutator is this thread's.
        let barrier = unsafe { &mut (*world::mutator()).barrier };
        // An object barrier ignores which field changed.
        barrier.object_reference_write_slow(object, Field(reference), None);
    }
}

/// Collects the whole heap.
#[unsafe(no_mangle)]
extern "C" fn tenure_collect() {
    instance().handle_user_collection_request(world::name(world::mutator()), true, true);
}

/// Prints a line, through C's standard output.
#[unsafe(no_mangle)]
extern "C" fn tenure_print(number: i64) {
    // SAFETY: the format matches the argument.
    unsafe { libc::printf(c"%lld\n".as_ptr(), number) };
}

/// Registers a slot that holds a reference. A thread-local one is forgotten when its thread ends.
#[unsafe(no_mangle)]
unsafe extern "C" fn tenure_add_root(slot: *mut usize) {
    // SAFETY: any other slot lasts as long as the process.
    unsafe { world::add_root(slot) };
}

/// The number of collections so far.
#[unsafe(no_mangle)]
extern "C" fn tenure_collections() -> u64 {
    world::lock().collections
}

/// The number of objects that the last collection scanned: all live ones, unless it was a minor one.
#[unsafe(no_mangle)]
extern "C" fn tenure_live_objects() -> u64 {
    world::lock().survivors
}

/// Runs `body(argument)` on a new thread. Threads share objects through global roots.
#[unsafe(no_mangle)]
extern "C" fn tenure_spawn(body: extern "C" fn(i64) -> i64, argument: i64) -> Box<JoinHandle<i64>> {
    let spawned = thread::Builder::new()
        .stack_size(STACK_SIZE)
        .spawn(move || {
            world::attach();
            let result = body(argument);
            world::detach();
            result
        });
    Box::new(spawned.unwrap_or_else(|error| fail(format_args!("cannot start a thread: {error}"))))
}

/// Waits for a thread, and returns its result. May collect.
#[unsafe(no_mangle)]
extern "C" fn tenure_join(thread: Box<JoinHandle<i64>>) -> i64 {
    world::park(|| thread.join().expect("a panic aborts"))
}

/// Lets other threads collect during `body(data)`, which must be native code that uses no object.
#[unsafe(no_mangle)]
extern "C" fn tenure_blocking(
    body: extern "C" fn(*mut c_void) -> *mut c_void,
    data: *mut c_void,
) -> *mut c_void {
    world::park(|| body(data))
}
