//! [`tenure_runtime::stress`] as a static library: link `libtenure_stress.a` with lowered code.
//!
//! It starts before `main`. `TENURE_STRESS_EVERY=N` makes it collect at every Nth safepoint only.

#![cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

use std::ffi::c_void;
use std::num::NonZeroU64;
use std::{env, process};

use tenure_runtime::{Context, ShadowFrame, stress};

unsafe extern "C" {
    /// The program's, if its shadow chain is thread-local, and else that of `plain_chain.c`.
    fn tenure_root_chain() -> *mut *const ShadowFrame;
}

/// The priority puts it ahead of the program's own constructors, which may allocate.
#[used]
#[unsafe(link_section = ".init_array.00100")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    let every = env::var_os("TENURE_STRESS_EVERY").map_or(NonZeroU64::MIN, |text| {
        text.to_string_lossy().trim().parse().unwrap_or_else(|_| {
            eprintln!("tenure: error: TENURE_STRESS_EVERY is {text:?}, not a number above 0");
            process::exit(2)
        })
    });
    // SAFETY: it gives the address of this thread's chain.
    unsafe { stress::start(every, tenure_root_chain) };
}

macro_rules! export {
    ($abi:literal $($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        #[unsafe(export_name = concat!("tenure_", stringify!($name)))]
        unsafe extern $abi fn $name($($argument: $type),*) $(-> $result)? {
            let function: unsafe extern $abi fn($($type),*) $(-> $result)? = stress::$name;
            // SAFETY: the program makes the promises that the function asks for.
            unsafe { function($($argument),*) }
        }
    )*};
}

export! {
    "C"
    alloc(references: usize, bytes: usize) -> usize;
    poll();
    collect();
    print(number: i64);
    add_root(slot: *mut usize);
    collections() -> u64;
    live_objects() -> u64;
    use_tags(space: u32, mask: usize, immediate_bits: usize, pointer_tags: *const usize, count: usize);
    use_compression(shift: u32, base: *mut usize);
    add_roots(first: *mut usize, count: usize, stride: usize);
    remove_roots(first: *mut usize);
    own_frame(owner: usize, table: *const c_void, memory: *mut c_void);
    forget_fiber(stack: *const Context);
}

export! {
    "C-unwind"
    enter_fiber(body: unsafe extern "C-unwind" fn(*mut c_void), data: *mut c_void);
    suspend_fiber(away: unsafe extern "C-unwind" fn(*const Context, *mut c_void), data: *mut c_void);
}
