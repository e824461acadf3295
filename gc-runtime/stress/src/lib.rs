//! [`tenure_runtime::stress`] as a static library: link `libtenure_stress.a` with lowered code.
//!
//! It starts before `main`. `TENURE_STRESS_EVERY=N` makes it collect at every Nth safepoint only.

#![cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

use std::num::NonZeroU64;
use std::{env, process};

use tenure_runtime::{ShadowFrame, stress};

unsafe extern "C" {
    /// The program's, if its shadow chain is thread-local, and else that of `plain_chain.c`.
    fn tenure_root_chain() -> *mut *const ShadowFrame;
}

tenure_runtime::export_collector!(start);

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
