//! The seam of roots: how a collector comes to find a function's references.

mod live;
mod names;

pub use live::{Cache, Declared, Exits, Extent, Live, Region, Relocator, Unwinding};
pub use names::{BackEndEntry, Roots};

use super::{Scope, StrategySpec};
use crate::Context;
use crate::analysis::Run;
use crate::diagnostic::Diagnostic;
use crate::ir::{Body, GlobalId, Inst, ModuleId, Value};

/// A kind of roots. [`register_roots!`](crate::register_roots) gives it a name for the key `roots`.
pub trait BackEnd: Sync {
    /// How its frames are read, which is how the verifier checks them.
    fn reading(&self) -> Reading;

    /// Makes the roots of one function known. It is called for those without any, too.
    fn emit(&self, scope: &Scope, body: &mut Body, live: &mut dyn Live) -> Result<(), Diagnostic>;

    /// Under [`Reading::Frames`]: the frames that a collector would find in a lowered function. Read
    /// them from the code, as a runtime would, so that a mistake in writing them shows.
    fn frames(&self, _context: &Context, _body: &Body) -> Vec<Frame> {
        Vec::new()
    }

    /// Whether the front end may declare roots with `llvm.gcroot`.
    fn takes_declared_roots(&self) -> bool {
        true
    }

    /// The `gc` clause of a lowered function, which had the clause `given`. `llc` knows only its own.
    fn gc_clause(&self, _spec: &StrategySpec, _given: &[u8]) -> Option<&'static str> {
        None
    }

    /// The globals that it takes from a hook library, if that has them.
    fn globals(&self) -> &[&str] {
        &[]
    }

    /// Changes the module before any of these functions gets its roots.
    fn begin(
        &self,
        _context: &mut Context,
        _module: ModuleId,
        _functions: &[GlobalId],
    ) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// Changes the module last of all. Each of the `functions` has a safepoint.
    fn finish(&self, _context: &mut Context, _module: ModuleId, _functions: &[GlobalId]) {}

    /// Follows [`BackEnd::finish`] if LLVM's own tables will reach the linker, as after `tenure lower`.
    fn prepare_for_linker(
        &self,
        _context: &mut Context,
        _module: ModuleId,
        _functions: &[GlobalId],
    ) {
    }
}

/// How a collector reads the frames of a [`BackEnd`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reading {
    /// By [`BackEnd::frames`]. Stack memory is reported throughout its function, so the back end
    /// nulls it.
    Frames,
    /// By LLVM's stack map: each safepoint is a statepoint.
    StackMap,
    /// From `llvm_gc_root_chain`.
    ShadowChain,
    /// By the tables that `llc` prints for `llvm.gcroot`, which list each slot at every call.
    GcrootTable,
    /// It scans everything, so there is nothing to report.
    Conservative,
}

/// Stack memory that a function shows to the collector by code of its own.
#[derive(Debug, Clone)]
pub struct Frame {
    /// Its `alloca`.
    pub address: Value,
    /// The references in it that a collector visits.
    pub slots: Run,
    /// The instructions after which it is known.
    pub links: Vec<Inst>,
    /// Those after which it no longer is.
    pub unlinks: Vec<Inst>,
}
