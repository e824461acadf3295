//! The barriers and polls of a strategy that writes none of its own.

use super::{Access, Accesses, Polls, Safepoints, Scope, StrategySpec, Watched};
use crate::Context;
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, GlobalId, Value};

/// Turns the keys into calls of hooks. The crate of the built-ins registers it.
#[doc(hidden)]
pub struct Hooked {
    pub accesses: &'static dyn Accesses,
    pub safepoints: &'static dyn Safepoints,
}

inventory::collect!(Hooked);

impl Hooked {
    pub(super) fn linked() -> &'static Self {
        const ABSENT: &Hooked = &Hooked {
            accesses: &Absent,
            safepoints: &Absent,
        };
        inventory::iter::<Self>().next().unwrap_or(ABSENT)
    }
}

/// Stands for the built-ins in a program that lacks them, and refuses all their work.
pub(super) struct Absent;

impl Absent {
    pub(super) fn refusal() -> Diagnostic {
        let message = "this strategy needs the built-ins, which are not linked into the program";
        Diagnostic::error("invalid-strategy", message).help("add `use tenure_strategies as _;`")
    }
}

impl Accesses for Absent {
    fn watched(&self, spec: &StrategySpec) -> Watched {
        let has_hooks = spec.barriers.hooks().next().is_some();
        Watched {
            reads: has_hooks,
            writes: has_hooks,
            ..Watched::default()
        }
    }

    fn emit(&self, _: &Scope, _: &mut Builder, _: &Access) -> Result<Option<Value>, Diagnostic> {
        Err(Self::refusal())
    }
}

impl Safepoints for Absent {
    fn polls(&self, _: &Context, _: GlobalId, spec: &StrategySpec) -> Polls {
        Polls {
            at_entry: spec.poll.hook.is_some(),
            ..Polls::default()
        }
    }

    fn emit_poll(&self, _: &Scope, _: &mut Builder) -> Result<(), Diagnostic> {
        Err(Self::refusal())
    }
}
