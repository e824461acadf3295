//! What each stage does to one function.

use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, GlobalId};
use tracing::debug;

use super::liveness::Safepoints;
use super::prepare::{self, Features};
use super::provenance::Provenance;
use super::scope::Scope;
use super::{barriers, derived, intrinsics, legal, plan, roots, strip, tail_calls};
use crate::inline::Hooks;

/// Sees a function once its barriers are calls, and before any hook is inlined.
pub(super) type Observer<'a> =
    &'a (dyn Fn(&Scope, &Body, &Cfg, &Work) -> Result<(), Diagnostic> + Sync);

/// What lowering did to one function.
#[derive(Default)]
pub(super) struct Lowered {
    pub(super) polls: usize,
    pub(super) barriers: Vec<barriers::Decision>,
    pub(super) hooks_inlined: usize,
    pub(super) derived_again: usize,
    pub(super) collecting_callees: Vec<GlobalId>,
    pub(super) roots: roots::Outcome,
}

/// What one stage leaves for the next.
#[derive(Default)]
pub(super) struct Work {
    pub(super) features: Features,
    /// Instructions from here on are not the front end's.
    pub(super) first_added: usize,
    /// Those from here on come after the plan.
    pub(super) first_emitted: usize,
    analyses: Option<Box<Analyses>>,
    pub(super) done: Lowered,
}

struct Analyses {
    cfg: Cfg,
    safepoints: Safepoints,
    provenance: Provenance,
}

impl Analyses {
    fn of(scope: &Scope, body: &mut Body, cfg: Cfg) -> Self {
        Self {
            safepoints: Safepoints::find(body, |inst| scope.is_safepoint(body, inst)),
            provenance: Provenance::new(scope, body, &cfg),
            cfg,
        }
    }
}

impl Work {
    pub(super) fn prepare(&mut self, scope: &Scope, body: &mut Body) -> Result<(), Diagnostic> {
        self.first_added = body.inst_count();
        tail_calls::secure_guaranteed(scope, body);
        self.features = prepare::prepare(scope, body)?;
        debug!(target: "tenure::prepare", features = ?self.features);
        Ok(())
    }

    pub(super) fn place_polls(&mut self, scope: &Scope, body: &mut Body) {
        self.done.polls = plan::polls::place(scope.context, scope.function, body, scope.strategy);
        debug!(target: "tenure::plan", polls = self.done.polls);
    }

    pub(super) fn emit(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        hooks: &Hooks,
        observer: Observer,
    ) -> Result<(), Diagnostic> {
        self.first_emitted = body.inst_count();
        let mut now = Analyses::of(scope, body, Cfg::new(body));
        let (cfg, provenance) = (&now.cfg, &mut now.provenance);
        legal::check(scope, body, cfg, &now.safepoints, provenance, self.features)?;

        let expanded = intrinsics::expand_early(scope, body, provenance)?;
        if expanded {
            now = Analyses::of(scope, body, now.cfg);
        }
        let barriers = barriers::insert_barriers(scope, body, &mut now.provenance)?;
        let has_barriers = barriers.is_some();
        self.done.barriers = barriers.unwrap_or_default();
        observer(scope, body, &now.cfg, self)?;

        self.done.hooks_inlined =
            hooks.expand(scope.context, scope.function, body, scope.strategy)?;
        if self.done.hooks_inlined > 0 {
            let cfg = prepare::mend_after_inlining(scope, body);
            now = Analyses::of(scope, body, cfg);
            if intrinsics::expand_early(scope, body, &mut now.provenance)? {
                now = Analyses::of(scope, body, now.cfg);
            }
        } else if has_barriers {
            now = Analyses::of(scope, body, now.cfg);
        }
        self.done.collecting_callees = strip::strip_body(scope, body);
        self.done.derived_again =
            derived::derive_again(scope, body, &now.cfg, &now.safepoints, &mut now.provenance)?;
        intrinsics::expand_own(scope, body);
        if !now.safepoints.all().is_empty() {
            prepare::remove_dead_references(scope, body, self.first_added);
        }
        debug!(
            target: "tenure::emit",
            safepoints = now.safepoints.all().len(),
            barriers = self.done.barriers.len(),
            hooks_inlined = self.done.hooks_inlined,
            derived_again = self.done.derived_again,
        );
        self.analyses = Some(Box::new(now));
        Ok(())
    }

    /// `function_number` sets the names of new globals apart.
    pub(super) fn add_roots(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        memo: &mut roots::Memo,
        function_number: usize,
    ) -> Result<(), Diagnostic> {
        let Some(now) = self.analyses.take() else {
            return Ok(());
        };
        let job = roots::Job {
            scope,
            cfg: &now.cfg,
            safepoints: &now.safepoints,
            is_root: &|body, it| {
                scope.is_reference(body.type_of(it)) && !now.provenance.is_derived(it)
            },
            function_number,
        };
        self.done.roots = job.lower_roots(body, memo)?;
        let roots = &self.done.roots;
        debug!(target: "tenure::roots", relocates = roots.relocates, slots = roots.slots);
        body.shrink_to_fit();
        Ok(())
    }
}
