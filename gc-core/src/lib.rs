//! The IR, its [`Context`] and the strategy plugin framework of tenure.
//!
//! This crate has no strategy of its own, and neither reads nor prints LLVM assembly.

pub mod analysis;
mod arena;
mod context;
pub mod diagnostic;
#[doc(hidden)]
pub mod emit;
mod interner;
pub mod ir;
pub mod lifetime;
#[doc(hidden)]
pub mod parallel;
pub mod pass;
pub mod strategy;

pub use arena::StaleHandle;
pub use context::Context;
