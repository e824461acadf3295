//! The built-in strategies of tenure. They use only the API that any plugin has.
//!
//! Each is registered at link time, and can be added to a registry by its type.

mod card_marking;
mod conservative;
mod library;
mod llvm;
mod load_barrier;
mod satb;

pub use card_marking::{CardMarking, CardMarkingOptions};
pub use conservative::Conservative;
pub use llvm::{CoreClr, Erlang, Ocaml, ShadowStack, StatepointExample};
pub use load_barrier::{LoadBarrier, LoadBarrierOptions};
pub use satb::{Satb, SatbOptions};
