//! The built-in strategies of tenure. They use only the API that any plugin has.
//!
//! Each is registered at link time, and can be added to a registry by its type.

mod llvm;

pub use llvm::{CoreClr, Erlang, Ocaml, ShadowStack, StatepointExample};
