//! What each stage does to one function.

use std::ops::Range;

use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, GlobalId, Inst, Value};
use tenure_core::strategy::{Cache, Decision, Moment, Stage};
use tracing::debug;

use super::plugin_passes::{self, check_form};
use super::prepare::{self, Features};
use super::scope::Scope;
use super::{compressed, plan, roots};
use crate::inline::Hooks;
use crate::lower::analysis::liveness::Safepoints;
use crate::lower::analysis::provenance::Provenance;
use crate::lower::emit::{barriers, integers, intrinsics, legal, zeros};
use crate::lower::prepare::{tags, tail_calls};
use crate::lower::roots::debug_homes;
use crate::lower::roots::owners::{self, Owners};
use crate::lower::roots::{derived, strip};

/// Sees a function once its barriers are calls, and before any hook is inlined.
pub(super) type Observer<'a> =
    &'a (dyn Fn(&Scope, &Body, &Cfg, &Work) -> Result<(), Diagnostic> + Sync);

/// What lowering did to one function.
#[derive(Default)]
pub(super) struct Lowered {
    pub(super) polls: usize,
    pub(super) allocations_merged: usize,
    pub(super) zeros_skipped: usize,
    pub(super) barriers: Vec<Decision>,
    pub(super) hooks_inlined: usize,
    pub(super) derived_again: usize,
    pub(super) collecting_callees: Vec<GlobalId>,
    pub(super) roots: roots::Outcome,
    /// Then its back end has no part in it.
    pub(super) is_coroutine: bool,
}

/// What one stage leaves for the next.
#[derive(Default)]
pub(super) struct Work {
    pub(super) features: Features,
    /// Instructions from here on are not the front end's.
    pub(super) first_added: usize,
    /// Those from here on come after the plan.
    pub(super) first_emitted: usize,
    /// The new objects that a collector would take for immediates.
    bare_objects: Vec<Inst>,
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
        plugin_passes::run(scope, body, Moment::Before(Stage::Prepare))?;
        self.first_added = body.inst_count();
        tail_calls::secure_guaranteed(scope, body);
        self.features = prepare::prepare(scope, body)?;
        debug!(target: "tenure::prepare", features = ?self.features);
        self.run_pass(scope, body, Moment::After(Stage::Prepare))
    }

    /// A plugin's pass may undo what was prepared, and outdates the analyses.
    pub(super) fn run_pass(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        moment: Moment,
    ) -> Result<(), Diagnostic> {
        if plugin_passes::run(scope, body, moment)? {
            self.features = prepare::prepare(scope, body)?;
            if self.analyses.is_some() {
                self.analyses = Some(Box::new(Analyses::of(scope, body, Cfg::new(body))));
            }
        }
        Ok(())
    }

    pub(super) fn add_transitions(
        &mut self,
        scope: &Scope,
        body: &mut Body,
    ) -> Result<(), Diagnostic> {
        self.run_pass(scope, body, Moment::Before(Stage::Plan))?;
        scope.strategy.safepoints().add_transitions(scope, body)?;
        check_form(scope, body, || "polls or transitions".into())
    }

    pub(super) fn add_polls(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        placement: &plan::polls::Placement,
    ) -> Result<(), Diagnostic> {
        self.done.polls = plan::polls::place(scope, body, placement)?;
        debug!(target: "tenure::plan", polls = self.done.polls);
        check_form(scope, body, || "polls or transitions".into())
    }

    pub(super) fn emit(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        hooks: &Hooks,
        observer: Observer,
    ) -> Result<(), Diagnostic> {
        self.bare_objects = tags::bare_new_objects(scope, body);
        // The last step of the plan. It waits until no plugin can put a safepoint between two allocations.
        self.done.allocations_merged = plan::merge::merge_allocations(scope, body, hooks);
        self.first_emitted = body.inst_count();
        let mut now = Analyses::of(scope, body, Cfg::new(body));
        let (cfg, provenance) = (&now.cfg, &mut now.provenance);
        legal::check(scope, body, cfg, &now.safepoints, provenance, self.features)?;

        if intrinsics::expand_early(scope, body, provenance)? {
            now = Analyses::of(scope, body, now.cfg);
        }
        let blocks = body.block_count();
        let has_barriers = barriers::insert_barriers(scope, body, &now.cfg, &mut now.provenance)?;
        if has_barriers {
            check_form(scope, body, || "barriers".into())?;
        }
        if body.block_count() > blocks {
            now.cfg = prepare::mend_after_inlining(scope, body);
        }
        self.done.barriers = scope.take_decisions();
        observer(scope, body, &now.cfg, self)?;

        let (allocations, first_inlined) = (scope.allocations(body), body.inst_count());
        self.done.hooks_inlined =
            hooks.expand(scope.context, scope.function, body, scope.strategy)?;
        if self.done.hooks_inlined > 0 {
            integers::simplify(scope.context, body, first_inlined);
            let cfg = prepare::mend_after_inlining(scope, body);
            self.done.zeros_skipped = zeros::skip(scope, body, &cfg, &allocations, first_inlined);
            now = Analyses::of(scope, body, cfg);
            if intrinsics::expand_early(scope, body, &mut now.provenance)? {
                now = Analyses::of(scope, body, now.cfg);
            }
        } else if has_barriers {
            now = Analyses::of(scope, body, now.cfg);
        }
        debug!(
            target: "tenure::emit",
            safepoints = now.safepoints.all().len(),
            barriers = self.done.barriers.len(),
            hooks_inlined = self.done.hooks_inlined,
        );
        self.analyses = Some(Box::new(now));
        self.run_pass(scope, body, Moment::After(Stage::Emit))
    }

    pub(super) fn add_roots(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        cache: &mut Cache,
    ) -> Result<(), Diagnostic> {
        self.run_pass(scope, body, Moment::Before(Stage::Roots))?;
        let Some(mut now) = self.analyses.take() else {
            return Ok(());
        };
        if debug_homes::is_wanted(scope) {
            let is_allowed =
                roots::coroutine::may_add_local(scope, body, &now.cfg, &now.safepoints);
            if debug_homes::add(
                scope,
                body,
                &mut now.provenance,
                self.first_added,
                is_allowed,
            ) {
                *now = Analyses::of(scope, body, now.cfg);
            }
        }
        let (owners, holds) = self.leave_only_bases(scope, body, &mut now)?;
        let is_root =
            |body: &Body, it| is_base(scope, body, &now.provenance, it) && !owners.keep(it);
        self.done.roots = match roots::coroutine::begin_of(scope, body)? {
            Some(begin) => {
                self.done.is_coroutine = true;
                roots::coroutine::lower(scope, body, begin, &now.cfg, &now.safepoints, is_root)?
            }
            None => roots::lower_roots(
                scope,
                body,
                &now.cfg,
                &now.safepoints,
                is_root,
                self.first_emitted,
                cache,
            )?,
        };
        for inst in holds
            .filter(|_| self.done.roots.are_pinned)
            .map(Inst::from_index)
        {
            if body.block_of(inst).is_some()
                && body
                    .call(scope.context, inst)
                    .is_some_and(|it| it.is_inline_asm())
            {
                body.remove(inst);
            }
        }
        let (roots, derived_again) = (&self.done.roots, self.done.derived_again);
        debug!(target: "tenure::roots", derived_again, relocates = roots.relocates, slots = roots.slots);
        check_form(scope, body, || "roots".into())?;
        plugin_passes::run(scope, body, Moment::After(Stage::Roots))?;
        body.shrink_to_fit();
        Ok(())
    }

    /// Returns the bases that need no root, and the instructions among which the holds are.
    fn leave_only_bases(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        now: &mut Analyses,
    ) -> Result<(Owners, Range<usize>), Diagnostic> {
        let Analyses {
            cfg,
            safepoints,
            provenance,
        } = now;
        let (is_precise, moves) = (
            !scope.strategy.roots().is_conservative(),
            scope.strategy.moves(),
        );
        let first_hold = body.inst_count();
        let mut owners = Owners::default();
        if is_precise && !moves {
            if !scope.is_coroutine() {
                owners = Owners::ask(scope, body, provenance);
            }
            owners::hold_arguments(scope, body, &owners, provenance)?;
        }
        owners::hold_preserved(scope, body, cfg, safepoints, provenance)?;
        self.done.collecting_callees = strip::strip_body(scope, body, safepoints);
        let bare =
            (scope.tag_bits != 0 && is_precise).then(|| tags::bare_bases(scope, body, provenance));
        self.done.derived_again = derived::derive_again(scope, body, cfg, safepoints, provenance)?;
        if !safepoints.all().is_empty() {
            if scope.strategy.compresses() {
                compressed::widen_across_safepoints(scope, body, cfg, safepoints, |body, it| {
                    is_base(scope, body, provenance, it)
                })?;
            }
            prepare::remove_dead_references(scope, body, self.first_added);
            if let Some(bare) = bare {
                tags::check_bare_bases(scope, body, cfg, safepoints, bare, &self.bare_objects)?;
            }
            owners.settle(scope, body, cfg);
            if self.features.returns_twice && is_precise && !moves {
                owners.pin_across_setjmp(scope, body, cfg, |body, it| {
                    is_base(scope, body, provenance, it)
                })?;
            }
        }
        let holds = first_hold..body.inst_count();
        intrinsics::expand_own(scope, body);
        Ok((owners, holds))
    }
}

#[inline]
fn is_base(scope: &Scope, body: &Body, provenance: &Provenance, value: Value) -> bool {
    let ty = body.type_of(value);
    scope.is_reference(ty) && !scope.is_derived_type(ty) && !provenance.is_derived(value)
}
