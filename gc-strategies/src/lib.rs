//! tenure's built-in strategies, kinds of roots and hooks. They stand on the seams that any plugin has.
//!
//! Each strategy is registered at link time, and can be added to a registry by its type.

mod card_marking;
mod collectors;
mod compact_table;
mod conservative;
mod hooks;
mod library;
mod llvm;
mod load_barrier;
mod plugin;
mod roots;
mod satb;

pub use card_marking::{CardMarking, CardMarkingOptions};
#[doc(hidden)]
pub use collectors::describe_encodings;
pub use collectors::{Boehm, Mmtk, MmtkGenerational, Stress};
pub use compact_table::CompactTable;
pub use conservative::Conservative;
pub use llvm::{CoreClr, Erlang, Ocaml, ShadowStack, StatepointExample};
pub use load_barrier::{LoadBarrier, LoadBarrierOptions};
#[doc(hidden)]
pub use roots::jit_chain;
pub use satb::{Satb, SatbOptions};

/// Whether all the code that lowering adds under a strategy is written in this crate.
#[doc(hidden)]
pub fn writes_all_code(strategy: &dyn tenure_core::strategy::GcStrategy) -> bool {
    roots::is_built_in(strategy.roots())
        && hooks::are_used_by(strategy)
        && strategy.passes().is_empty()
}
