//! Small pieces of code and of knowledge that the passes, the linker and the built-in back ends share.

mod assembly;
mod assumptions;
pub mod global_table;
mod intrinsics;
mod places;
mod values;

pub use assembly::{OWN_ASSEMBLY, announce_stack_map, withdraw_stack_map};
pub use assumptions::{
    assumes_no_collection, assumes_no_move, marked_as_leaf, require_unwind_tables,
};
pub use intrinsics::{declare_intrinsic, declare_overload, intrinsic_name, zero_memory};
pub use places::{
    Anchors, after_definition, belongs_in_entry, entry_alloca, first_after_allocas, hoist,
    is_static_alloca,
};
pub use values::{call_assembly, convert, keep_alive, opaque_copy, resize};

use crate::diagnostic::Diagnostic;
use crate::ir::{Body, Value};

/// A bundle of our own, which pairs each derived pointer of `"deopt"` with its base until the
/// statepoint is made. As operands, both are kept current like any others.
pub const PAIRS: &str = "tenure.pairs";

/// How the name of a function begins that makes a native call between its transitions. The native
/// function is its last argument.
pub const NATIVE_WRAPPER: &str = "tenure.native.";

/// Valid IR for which there is no correct lowering.
pub fn cannot_lower(
    body: &Body,
    value: impl Into<Value>,
    message: impl Into<String>,
) -> Diagnostic {
    let error = Diagnostic::error("cannot-lower", message);
    match value.into().as_inst() {
        Some(inst) => error.at_inst(body, inst),
        None => error,
    }
}
