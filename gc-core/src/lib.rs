//! The IR, its [`Context`] and the strategy plugin framework of tenure.
//!
//! This crate never names a concrete strategy, and knows nothing of LLVM's text format.

pub mod analysis;
mod arena;
mod context;
pub mod diagnostic;
#[doc(hidden)]
pub mod emit;
mod interner;
pub mod ir;
pub mod lifetime;
pub mod pass;
pub mod strategy;

pub use arena::StaleHandle;
pub use context::Context;
