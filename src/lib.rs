//! Garbage-collector strategies for LLVM IR.
//!
//! tenure reads LLVM assembly, checks it against each function's strategy, adds polls and barriers,
//! makes every reference findable at every safepoint, and prints assembly for stock `llc`.
//! [`Pipeline`] does that from Rust, [`strategy`] has what a plugin needs, and [`cli`] gives a
//! plugin the whole command line.
//!
//! ```
//! let mut pipeline = tenure::Pipeline::new()?;
//! let module = pipeline.read("examples/list.ll")?;
//! pipeline.lower(module)?;
//! let mut lowered = Vec::new();
//! pipeline.print(module, &mut lowered)?;
//! assert!(String::from_utf8_lossy(&lowered).contains("gc.relocate"));
//! # Ok::<(), tenure::Error>(())
//! ```

mod error;
mod findings;
mod output;
mod pipeline;

pub mod cli;
pub mod llvm;
pub mod passes;

pub use error::Error;
pub use findings::{Finding, Note, Position};
pub use pipeline::{Pipeline, Stats};
pub use tenure_core::{
    Context, StaleHandle, analysis, diagnostic, ir, lifetime, register_plugin, register_roots,
    strategy,
};
pub use tenure_strategies as strategies;
pub use tenure_text as text;
pub use tenure_verifier as verifier;

/// Compiles the manual's Rust snippets.
#[cfg(doctest)]
#[doc = include_str!("../docs/plugins.md")]
#[doc = include_str!("../docs/migrating.md")]
#[doc = include_str!("../docs/jit.md")]
#[doc = include_str!("../docs/linking.md")]
mod manual {}
