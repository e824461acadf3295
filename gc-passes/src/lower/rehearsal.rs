//! Lowering for the sake of its findings alone.

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::ir::{Body, GlobalId, ModuleId};
use tenure_core::parallel::{self, FUNCTIONS_AT_ONCE};

use super::Lowering;

/// What it takes to undo the stages of a [`Lowering`] that is not finished.
pub struct Rehearsal {
    module: ModuleId,
    bodies: Vec<(GlobalId, Body)>,
    globals: usize,
}

impl Rehearsal {
    /// Call it before the first stage.
    pub fn begin(context: &Context, lowering: &Lowering) -> Self {
        let copy = |&function| Some((function, context.global(function).body()?.clone()));
        let copies = parallel::map(&lowering.functions, FUNCTIONS_AT_ONCE, copy);
        Self {
            module: lowering.module,
            bodies: copies.into_iter().flatten().collect(),
            globals: context.module(lowering.module).globals().len(),
        }
    }

    /// Puts the bodies back, and removes what the stages have declared.
    pub fn undo(self, context: &mut Context) {
        for (function, original) in self.bodies {
            if let Some(body) = context.global_mut(function).body_mut() {
                *body = original;
            }
        }
        context.admit_required_globals(self.module);
        let added = context.module(self.module).globals()[self.globals..].iter();
        let added: FxHashSet<_> = added.copied().collect();
        if !added.is_empty() {
            context.remove_unreachable(self.module, |_, global| !added.contains(&global));
        }
    }
}
