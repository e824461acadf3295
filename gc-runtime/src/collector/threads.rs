//! Threads and fibers that start, block and end.

use std::cell::RefCell;
use std::ffi::c_void;
use std::hint::black_box;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;
use std::sync::LazyLock;
use std::{io, mem, ptr};

use super::world::{self, OnDrop, Stack, fibers, while_running, with_roots};
use super::{attached_heap, fail, heap, turns};
use crate::Context;
use crate::walk::thread_variables;

/// `TenureThread` in C.
pub struct Thread {
    id: libc::pthread_t,
    body: extern "C-unwind" fn(i64) -> i64,
    argument: i64,
}

thread_local! {
    /// The roots that this thread has registered. `end_thread` runs after Rust's destructors.
    static REGISTERED: ManuallyDrop<RefCell<Vec<usize>>> =
        const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

/// Unlike the destructor of a Rust variable, that of a key does not run at `exit`, whose handlers may be managed code.
static AT_THREAD_END: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
    let mut key = 0;
    // SAFETY: the destructor is a plain function.
    if unsafe { libc::pthread_key_create(&mut key, Some(end_thread)) } != 0 {
        fail("cannot create a thread-specific key");
    }
    key
});

/// Lets this thread run managed frames below `end`.
fn enter(end: usize) {
    turns::enter(0);
    heap().follow(Stack::Entered(end));
    // SAFETY: the key exists. Any value but null has its destructor called.
    unsafe { libc::pthread_setspecific(*AT_THREAD_END, ptr::dangling()) };
}

extern "C" fn end_thread(_: *mut c_void) {
    if !turns::is_running() {
        turns::enter(0);
    }
    let (mut own, registered) = (thread_variables(), REGISTERED.with(|it| it.take()));
    own.push(stack());
    let ends_now = |slot: &usize| own.iter().any(|it| it.contains(slot));
    with_roots(|roots| {
        for slot in registered.into_iter().filter(ends_now) {
            roots.remove_global(slot as *mut usize);
        }
    });
    heap().end_thread();
    turns::leave();
}

fn stack() -> Range<usize> {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once they are filled in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    start.addr()..start.addr() + size
}

/// `tenure_attach_thread` in C.
pub fn attach_thread() -> bool {
    let is_new = !turns::is_running();
    if is_new {
        enter(stack().end);
    }
    is_new
}

/// `tenure_detach_thread` in C.
pub fn detach_thread() {
    attached_heap();
    turns::leave();
}

/// `tenure_add_root` in C.
///
/// # Safety
/// The slot must stay readable, unless it ends with this thread.
pub unsafe fn add_root(slot: *mut usize) {
    attached_heap();
    // SAFETY: the caller's promise, and `end_thread` removes the others.
    with_roots(|roots| unsafe { roots.add_global(slot) });
    REGISTERED.with(|it| it.borrow_mut().push(slot as usize));
}

/// `tenure_spawn` in C.
pub fn spawn(body: extern "C-unwind" fn(i64) -> i64, argument: i64) -> Box<Thread> {
    // Rust's own threads would abort at `pthread_exit`.
    extern "C-unwind" fn run(thread: *mut Thread) -> i64 {
        // SAFETY: it lasts until it is joined, and these two fields never change.
        let (body, argument) = unsafe { ((*thread).body, (*thread).argument) };
        as_fiber(|| body(argument))
    }

    let id = 0;
    let thread = Box::into_raw(Box::new(Thread { id, body, argument }));
    // SAFETY: `run` takes and returns one word, as C expects, and the box is not freed meanwhile.
    unsafe {
        let run = mem::transmute::<*const (), extern "C" fn(*mut c_void) -> *mut c_void>(run as _);
        match libc::pthread_create(&raw mut (*thread).id, ptr::null(), run, thread.cast()) {
            0 => Box::from_raw(thread),
            code => fail(format_args!(
                "cannot start a thread: {}",
                io::Error::from_raw_os_error(code)
            )),
        }
    }
}

/// `tenure_join` in C.
#[expect(clippy::boxed_local, reason = "C holds the thread by this pointer")]
pub fn join(thread: Box<Thread>) -> i64 {
    let mut result = ptr::null_mut();
    // SAFETY: `spawn` started it, and the box is joined once.
    world::suspend(0, |_| unsafe { libc::pthread_join(thread.id, &mut result) });
    result as i64
}

/// `tenure_blocking` in C.
pub fn blocking(
    body: extern "C-unwind" fn(*mut c_void) -> *mut c_void,
    data: *mut c_void,
) -> *mut c_void {
    world::suspend(0, |_| body(data))
}

fn as_fiber<R>(body: impl FnOnce() -> R) -> R {
    let end = 0_u8;
    enter(ptr::from_ref(black_box(&end)) as usize);
    let _ends = OnDrop(|| _ = turns::is_running().then(turns::leave));
    fibers().enter(body)
}

/// `tenure_enter_fiber` in C.
pub fn enter_fiber(body: extern "C-unwind" fn(*mut c_void), data: *mut c_void) {
    as_fiber(|| body(data));
}

/// `tenure_suspend_fiber` in C.
pub fn suspend_fiber(away: extern "C-unwind" fn(*const Context, *mut c_void), data: *mut c_void) {
    world::suspend(0, |stack| away(stack, data));
}

/// `tenure_forget_fiber` in C.
pub fn forget_fiber(stack: *const Context) {
    while_running(|| {
        heap().follow(Stack::Forgotten(stack as usize));
        if !fibers().forget(stack) {
            fail("tenure_forget_fiber: this stack is not suspended");
        }
    });
}
