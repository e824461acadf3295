//! Garbage-collector strategies for LLVM IR.
//!
//! tenure reads LLVM assembly, checks it against each function's strategy, adds polls and barriers,
//! makes every reference findable at every safepoint, and prints assembly for stock `llc`.
//! [`Pipeline`] does that from Rust, [`strategy`] has what a plugin needs, and [`cli`] gives a
//! plugin the whole command line.

mod error;
mod findings;
mod output;
mod pending;
mod pipeline;

pub mod cli;
pub mod llvm;

pub use error::Error;
pub use findings::{Finding, Note, Position};
pub use pipeline::{Pipeline, Stats};
pub use tenure_core::{Context, StaleHandle, analysis, diagnostic, ir, register_plugin, strategy};
pub use tenure_passes as passes;
pub use tenure_strategies as strategies;
pub use tenure_text as text;
pub use tenure_verifier as verifier;
