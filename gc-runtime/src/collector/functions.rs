//! The list of the functions that programs call. `include/tenure_gc.h` documents each.

#![doc(hidden)]

pub use std::ffi::c_void;
pub use std::mem::MaybeUninit;

pub use super::allocation::{OutOfMemoryCallback, alloc, new, on_out_of_memory};
pub use super::generated::*;
pub use super::handles::*;
pub use super::layout::{ForeignShape, SizeCallback, TraceCallback};
pub use super::model::{use_compression, use_layout, use_shapes, use_tags};
pub use super::statistics::{Statistics, live_objects, statistics};
pub use super::threads::*;
pub use super::ties::{
    FinalizerCallback, add_finalizer, get_weak, hash, own_frame, pin, run_finalizers,
    set_ephemeron, set_weak, unpin,
};
pub use super::turns::collections;
use super::{attached_heap, heap};
pub use crate::Context;

/// Hands the name and the signature of each function to the macro at the given path.
#[doc(hidden)]
#[macro_export]
macro_rules! with_collector_functions {
    ($($then:tt)*) => {
        $($then)*! {
            use_tags(space: u32, mask: usize, immediate_bits: usize, tags: *const usize, count: usize);
            use_compression(shift: u32, base: *mut usize);
            use_layout(prefix: usize, size: Option<SizeCallback>, trace: Option<TraceCallback>);
            use_shapes(prefix: usize, index_mask: usize, shapes: *const ForeignShape, count: usize);
            use_barrier(is_present: i32);
            alloc(references: usize, bytes: usize) -> usize;
            new(header: usize, bytes: usize) -> usize;
            write(object: usize, slot: usize, value: usize);
            copy(object: usize, destination: usize, bytes: usize);
            poll();
            collect();
            limit_heap(bytes: usize);
            on_out_of_memory(handler: Option<OutOfMemoryCallback>);
            set_weak(owner: usize, offset: isize, target: usize);
            set_ephemeron(owner: usize, offset: isize, key: usize, value: usize);
            get_weak(owner: usize, offset: isize) -> usize;
            add_finalizer(object: usize, run: FinalizerCallback, data: *mut c_void);
            run_finalizers() -> u64;
            hash(object: usize) -> u64;
            pin(object: usize) -> usize;
            unpin(address: usize);
            handle_new(reference: usize) -> Box<Handle>;
            handle_get(handle: &Handle) -> usize;
            handle_set(handle: &Handle, reference: usize);
            handle_free(handle: Option<Box<Handle>>);
            add_root(slot: *mut usize);
            add_roots(first: *mut usize, count: usize, stride: usize);
            remove_roots(first: *mut usize);
            own_frame(owner: usize, table: *const c_void, memory: *mut c_void);
            add_code(tables: *const c_void);
            add_unmanaged_code(start: *const c_void, size: usize);
            remove_code(address: *const c_void);
            attach_thread() -> bool;
            detach_thread();
            spawn(body: extern "C-unwind" fn(i64) -> i64, argument: i64) -> Box<Thread>;
            join(thread: Box<Thread>) -> i64;
            blocking(body: extern "C-unwind" fn(*mut c_void) -> *mut c_void, data: *mut c_void) -> *mut c_void;
            enter_fiber(body: extern "C-unwind" fn(*mut c_void), data: *mut c_void);
            suspend_fiber(away: extern "C-unwind" fn(*const Context, *mut c_void), data: *mut c_void);
            forget_fiber(stack: *const Context);
            statistics(out: &mut MaybeUninit<Statistics>);
            collections() -> u64;
            live_objects() -> u64;
            print(number: i64);
        }
    };
}

/// Defines a function with C's convention that passes its arguments on.
#[doc(hidden)]
#[macro_export]
macro_rules! collector_function {
    ($(#[$attribute:meta])? $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?) => {
        $(#[$attribute])?
        unsafe extern "C-unwind" fn $name($($argument: $type),*) $(-> $result)? {
            let function: unsafe fn($($type),*) $(-> $result)? = $crate::collector::functions::$name;
            // SAFETY: the program makes the promises that the header asks for.
            unsafe { function($($argument),*) }
        }
    };
}

/// Makes a static library a collector: it exports the functions of `tenure_gc.h`, and calls the given
/// `extern "C" fn()` before the program's own constructors, which may allocate.
#[macro_export]
macro_rules! export_collector {
    ($start:ident) => {
        // No module, so that all this is one member of the archive, which a linker takes whole.
        const _: () = {
            use $crate::collector::functions::*;

            #[used]
            #[unsafe(link_section = ".init_array.00100")]
            static START: extern "C" fn() = $start;

            $crate::with_collector_functions!($crate::export_collector);
        };
    };
    ($($name:ident $arguments:tt $(-> $result:ty)?;)+) => {$(
        $crate::collector_function! {
            #[unsafe(export_name = concat!("tenure_", stringify!($name)))]
            $name $arguments $(-> $result)?
        }
    )+};
}

/// The name and the address of each function of `tenure_gc.h`, for a program that is loaded and not linked.
pub fn symbols() -> Vec<(&'static str, usize)> {
    macro_rules! list {
        ($($name:ident $arguments:tt $(-> $result:ty)?;)*) => {
            vec![$({
                collector_function!($name $arguments $(-> $result)?);
                (concat!("tenure_", stringify!($name)), $name as *const () as usize)
            }),*]
        };
    }
    with_collector_functions!(list)
}

/// `tenure_use_barrier` in C.
pub fn use_barrier(is_present: i32) {
    heap().use_barrier(is_present != 0);
}

/// `tenure_write` in C.
pub fn write(object: usize, slot: usize, _value: usize) {
    attached_heap().write(object, slot);
}

/// `tenure_copy` in C.
pub fn copy(object: usize, destination: usize, _bytes: usize) {
    attached_heap().write(object, destination);
}

/// `tenure_poll` in C.
///
/// # Safety
/// As for [`Heap::poll`](super::Heap::poll).
pub unsafe fn poll() {
    // SAFETY: the caller's promise.
    unsafe { attached_heap().poll() }
}

/// `tenure_collect` in C.
///
/// # Safety
/// As for [`Heap::collect`](super::Heap::collect).
pub unsafe fn collect() {
    // SAFETY: the caller's promise.
    unsafe { attached_heap().collect() }
}

/// `tenure_limit_heap` in C.
pub fn limit_heap(bytes: usize) {
    heap().limit(bytes);
}

/// `tenure_print` in C.
pub fn print(number: i64) {
    // SAFETY: the format matches the argument.
    unsafe { libc::printf(c"%lld\n".as_ptr(), number) };
}
