//! The built-in kinds of roots.

mod dynamic;
mod frame_anchors;
mod gcroot;
mod shadow;
mod statepoint;

use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::Body;
use tenure_core::register_roots;
use tenure_core::strategy::{BackEnd, Live, Reading, Roots, Scope};

use self::gcroot::Gcroot;
use self::shadow::Shadow;
pub use self::shadow::jit_chain;
use self::statepoint::Statepoint;
pub(crate) use self::statepoint::{DEFAULT_ID, add_wrapper};

/// LLVM's own strategy with shadow frames. Under this name `llc` adds nothing to a function without
/// `llvm.gcroot`, and has no opinion on any pointer.
const SHADOW_STACK: &str = "shadow-stack";

const NAMES: [&str; 5] = ["statepoint", "stack-slots", SHADOW_STACK, "gcroot", "none"];

register_roots!(
    NAMES[0],
    "In SSA values with `gc.relocate`.",
    Statepoint::Relocating
);
register_roots!(
    NAMES[1],
    "In one frame array, which each statepoint reports as a run.",
    Statepoint::InSlots
);
register_roots!(
    NAMES[2],
    "In frames linked from `llvm_gc_root_chain`.",
    Shadow
);
register_roots!(
    NAMES[3],
    "In `llvm.gcroot` slots, whose tables `llc` prints.",
    Gcroot
);
register_roots!(
    NAMES[4],
    "Wherever they are: the collector is conservative.",
    Unreported
);

pub(crate) fn is_built_in(roots: Roots) -> bool {
    NAMES.contains(&roots.name())
}

struct Unreported;

impl BackEnd for Unreported {
    fn reading(&self) -> Reading {
        Reading::Conservative
    }

    fn emit(&self, _: &Scope, _: &mut Body, _: &mut dyn Live) -> Result<(), Diagnostic> {
        Ok(())
    }
}
