//! Finds the roots of a running program that tenure lowered.
//!
//! [`stackmap`] decodes LLVM's stack maps, on any host. The rest needs x86-64 or AArch64 Linux:
//! [`capture`] freezes a thread's frames, [`Roots`] hands their references to a collector,
//! [`Fibers`] keeps the stacks that are suspended, and [`stress`] is a collector that exposes lost
//! references. C has the same calls in `include/tenure_runtime.h`. [`collector`] has what the stress
//! collector shares with the one that a program ships with. On wasm32 there are only `capture` and
//! `Roots`, for shadow frames and globals.
//!
//! ```
//! # #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))] {
//! # fn forward(object: usize) -> usize { object }
//! let mut roots = tenure_runtime::Roots::new();
//! tenure_runtime::capture(std::ptr::null(), |context| {
//!     // SAFETY: the thread stays inside `capture`, and each slot holds a reference.
//!     unsafe { roots.visit(context, |root| *root.slot = forward(*root.slot)) }
//! })?;
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod stackmap;

#[cfg(any(
    target_arch = "wasm32",
    all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )
))]
mod capi;
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
pub mod collector;
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
pub mod stress;
#[cfg(any(
    target_arch = "wasm32",
    all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )
))]
mod walk;

#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
pub use walk::{
    ChainFinder, Context, Counts, Fibers, MapId, Root, Roots, ShadowFrame, WalkError, capture,
    trace_frame,
};
#[cfg(target_arch = "wasm32")]
pub use walk::{Context, Counts, Root, Roots, ShadowFrame, WalkError, capture, trace_frame};
