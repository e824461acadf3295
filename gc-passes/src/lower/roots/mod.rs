//! Makes every reference findable at every safepoint, in the way that the strategy's `roots` says.

mod call_shape;
mod declared;
mod derived;
mod exits;
mod folding;
mod regions;
mod relocate;
mod shadow;
mod slots;
mod spill;
mod statepoint;
mod wrapper;

use std::cell::LazyCell;

pub(super) use statepoint::Memo;
use tenure_core::analysis::{Cfg, Run};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, Bundle, Inst, Opcode, Type, TypeKind, Value};
use tenure_core::strategy::{InteriorPointers, Optimization, Roots};

use self::folding::Foldable;
use self::regions::{Region, RunList, find_regions};
use self::shadow::Frame;
use self::slots::Slots;
use self::spill::Spiller;
use self::statepoint::Statepoints;
use super::bases::Bases;
use super::intrinsics::{self, zero_memory};
use super::liveness::{Liveness, Safepoints};
use super::prepare::{is_funclet_pad, remove_dead_references};
use super::scope::{Scope, cannot_lower, entry_alloca, first_after_allocas};
use super::tail_calls::drop_markers;

/// More relocates at one safepoint than this take `llc` too long, whatever the average.
const MOST_RELOCATES: usize = 4096;

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) safepoints: usize,
    pub(super) relocates: usize,
    pub(super) slots: usize,
    pub(super) derived_again: usize,
    pub(super) fell_back_to_slots: bool,
    pub(super) needs_personality: bool,
}

/// The function must be prepared, and `cfg` its graph. Instructions from `first_added` on are the
/// lowering's own. `function_number` sets the names of new globals apart.
pub(super) struct Job<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) cfg: &'a Cfg,
    pub(super) first_added: usize,
    pub(super) function_number: usize,
    /// Whether the module declares any intrinsic that may need expanding.
    pub(super) has_intrinsics: bool,
}

impl Job<'_> {
    pub(super) fn lower_roots(
        &self,
        body: &mut Body,
        memo: &mut Memo,
    ) -> Result<Outcome, Diagnostic> {
        let (scope, cfg) = (self.scope, self.cfg);
        let roots = scope.strategy.spec().roots;
        let llc_reports_declared = matches!(roots, Roots::ShadowStack | Roots::Gcroot);
        let declared = declared::adopt_slots(scope, body, llc_reports_declared)?;
        if self.has_intrinsics {
            self.expand_intrinsics(body)?;
        }
        let safepoints = Safepoints::find(body, |inst| scope.is_safepoint(body, inst));
        let mut outcome = Outcome {
            safepoints: safepoints.all().len(),
            ..Outcome::default()
        };
        let mut frame = None;
        if outcome.safepoints > 0 {
            self.check_funclet_phis(body)?;
            let mut bases = Bases::infer(scope, body, cfg);
            outcome.derived_again =
                derived::derive_again(scope, body, cfg, &safepoints, &mut bases)?;
            remove_dead_references(scope, body, self.first_added);
            if roots != Roots::None {
                let regions = find_regions(scope, body, cfg, &declared, llc_reports_declared)?;
                let is_base =
                    |value| scope.is_reference(body.type_of(value)) && !bases.is_derived(value);
                let liveness = Liveness::new(body, cfg, &safepoints, is_base)?;
                let reporter = Reporter {
                    job: self,
                    safepoints: &safepoints,
                    liveness: &liveness,
                    regions: &regions,
                };
                frame = reporter.report(body, memo, &mut outcome)?;
            }
            if !declared.is_empty() {
                drop_markers(scope, body, safepoints.all());
            }
        }
        if roots == Roots::ShadowStack {
            shadow::restore_chain_after_setjmp(scope, body);
            if frame.is_some() || !declared.is_empty() {
                outcome.needs_personality = exits::guard_exits(scope, body, frame.as_ref())?;
            }
        }
        if !declared.is_empty() {
            declared::return_declarations_to_entry(scope, body);
            declared::null_slots(scope, body, &declared);
        }
        Ok(outcome)
    }

    fn expand_intrinsics(&self, body: &mut Body) -> Result<(), Diagnostic> {
        let needed = |&inst: &Inst| intrinsics::needs_expansion(self.scope, body, inst);
        let calls: Vec<Inst> = body.all_insts().filter(needed).collect();
        if calls.is_empty() {
            return Ok(());
        }
        let mut bases = Bases::infer(self.scope, body, self.cfg);
        intrinsics::expand(self.scope, body, &mut bases, &calls)
    }

    /// No code can go on the edge into a funclet pad. Such functions also keep their stack slots, so
    /// an interior pointer in one would be taken for a base.
    fn check_funclet_phis(&self, body: &mut Body) -> Result<(), Diagnostic> {
        let scope = self.scope;
        let is_pad = |&block: &_| {
            body.first_after_phis(block)
                .is_some_and(|it| is_funclet_pad(body.opcode(it)))
        };
        let mut pads = self.cfg.order().iter().copied().filter(is_pad).peekable();
        if pads.peek().is_none() || scope.strategy.spec().roots == Roots::None {
            return Ok(());
        }
        if let Some(phi) = pads
            .flat_map(|pad| body.phis(pad))
            .find(|&it| scope.holds_references(body.type_of(it)))
        {
            let error = cannot_lower(
                body,
                phi,
                "a reference cannot be reloaded on the edge into a funclet pad",
            );
            return Err(error.help("pass the reference through an `alloca` instead"));
        }
        if scope.strategy.spec().interior_pointers == InteriorPointers::Allow {
            return Ok(());
        }
        let mut bases = Bases::infer(scope, body, self.cfg);
        let mut parks_derived = |&inst: &Inst| match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Store, &[value, slot]) => {
                body.defined_by(slot, Opcode::Alloca).is_some()
                    && bases.is_derived(value)
                    && !bases.peek(value).is_constant()
            }
            _ => false,
        };
        match body.all_insts().find(|inst| parks_derived(inst)) {
            Some(store) => Err(cannot_lower(
                body,
                store,
                "in a function with funclets, a stack slot cannot hold an interior pointer",
            )
            .help("keep the object in the slot, and compute the address where it is used")),
            None => Ok(()),
        }
    }
}

/// Reports the bases and the regions of a function that has safepoints.
struct Reporter<'a> {
    job: &'a Job<'a>,
    safepoints: &'a Safepoints,
    liveness: &'a Liveness,
    regions: &'a [Region],
}

impl Reporter<'_> {
    fn moves(&self) -> bool {
        let scope = self.job.scope;
        !scope
            .strategy
            .allows(Optimization::SkipRelocation, scope.context, scope.function)
    }

    fn report(
        &self,
        body: &mut Body,
        memo: &mut Memo,
        outcome: &mut Outcome,
    ) -> Result<Option<Frame>, Diagnostic> {
        let Job {
            scope,
            cfg,
            function_number,
            ..
        } = *self.job;
        let roots = scope.strategy.spec().roots;
        self.check(body)?;
        let start = first_after_allocas(body).unwrap_or(self.safepoints.all()[0]);
        if roots == Roots::Statepoint && self.can_relocate(body) {
            let runs = RunList::new(scope, body, self.regions, start);
            let mut statepoints = Statepoints::new(scope, memo, runs, function_number);
            relocate::relocate(body, cfg, self.safepoints, self.liveness, &mut statepoints)?;
            outcome.relocates = self.liveness.total_live;
            return Ok(None);
        }
        let slots = Slots::assign(scope.context, body, cfg, self.safepoints, self.liveness);
        (outcome.slots, outcome.fell_back_to_slots) = (slots.count, roots == Roots::Statepoint);
        if roots.uses_statepoints() {
            let mut runs = RunList::new(scope, body, self.regions, start);
            let addresses = slot_array(scope, body, slots.count, start, &mut runs);
            self.spill(body, &slots, &addresses, start)?;
            let mut statepoints = Statepoints::new(scope, memo, runs, function_number);
            for &call in self.safepoints.all() {
                statepoints.wrap(body, call, &[])?;
            }
            return Ok(None);
        }
        if slots.count == 0 && self.regions.is_empty() {
            return Ok(None);
        }
        drop_markers(scope, body, self.safepoints.all());
        if roots == Roots::Gcroot {
            let addresses = declared::declare_slots(scope, body, self.regions, slots.count, start)?;
            return self.spill(body, &slots, &addresses, start).map(|()| None);
        }
        let frame = Frame::push(
            scope,
            body,
            self.regions,
            slots.count,
            start,
            function_number,
        );
        self.spill(body, &slots, &frame.slots, start)?;
        Ok(Some(frame))
    }

    fn spill(
        &self,
        body: &mut Body,
        slots: &Slots,
        addresses: &[Value],
        start: Inst,
    ) -> Result<(), Diagnostic> {
        let Self {
            job,
            safepoints,
            liveness,
            ..
        } = *self;
        let spiller = Spiller {
            scope: job.scope,
            cfg: job.cfg,
            safepoints,
            liveness,
            slots,
            addresses,
            start,
            reloads: self.moves(),
        };
        spiller.spill(body)
    }

    fn check(&self, body: &Body) -> Result<(), Diagnostic> {
        const MOST_LANES: u32 = 1024;
        let (scope, context) = (self.job.scope, self.job.scope.context);
        for &value in &self.liveness.values {
            if let TypeKind::Vector { len, scalable, .. } = *context.type_kind(body.type_of(value))
                && (scalable || len > MOST_LANES)
            {
                let message = format!(
                    "{} is live across a safepoint, and has no fixed length of at most {MOST_LANES}",
                    body.describe(value)
                );
                return Err(cannot_lower(body, value, message)
                    .help("load the vector again after the safepoint"));
            }
        }
        if self
            .regions
            .iter()
            .map(|it| it.object.runs.len())
            .sum::<usize>()
            >= Bundle::MAX_RUNS as usize
        {
            let message =
                "the references in this function's stack memory are too scattered to list";
            return Err(
                Diagnostic::error("limit-exceeded", message).help("keep them together, in arrays")
            );
        }
        let holds_state = |&&call: &&Inst| {
            let state = body
                .call(context, call)
                .and_then(|call| call.bundle("deopt"));
            state
                .unwrap_or_default()
                .iter()
                .any(|&it| !it.is_constant() && scope.holds_references(body.type_of(it)))
        };
        let is_plain = !scope.strategy.spec().roots.uses_statepoints();
        match self
            .safepoints
            .all()
            .iter()
            .filter(|_| is_plain)
            .find(holds_state)
        {
            Some(&call) => Err(cannot_lower(
                body,
                call,
                "only a statepoint can report the references in a \"deopt\" bundle",
            )
            .help("use `roots = \"statepoint\"` or `\"stack-slots\"`")),
            None => Ok(()),
        }
    }

    fn can_relocate(&self, body: &Body) -> bool {
        let (scope, liveness) = (self.job.scope, self.liveness);
        let limit = scope.strategy.spec().relocate_limit as usize;
        let is_few = liveness.total_live <= limit.saturating_mul(self.safepoints.all().len())
            && liveness.most_live <= MOST_RELOCATES;
        let foldable = LazyCell::new(|| Foldable::find(scope.context, body, self.job.cfg));
        let may_fold = |&variable: &u32| {
            let value = liveness.values[variable as usize];
            scope.context.lane_count(body.type_of(value)).is_none() && foldable.contains(value)
        };
        let can_unwind = |&call: &Inst| {
            let unwind = body
                .call(scope.context, call)
                .and_then(|it| it.invoke_targets())
                .map(|it| it.1);
            unwind.is_none_or(|unwind| {
                let live = &liveness.live_in[unwind.index()];
                let is_token = |pad| {
                    body.opcode(pad) == Opcode::LandingPad && body.type_of(pad) == Type::TOKEN
                };
                live.is_empty()
                    || body.first(unwind).is_some_and(is_token) && !live.iter().any(may_fold)
            })
        };
        // `llc` spills a vector whole, which it cannot do at every length.
        let is_spillable = |&value: &Value| {
            scope
                .context
                .lane_count(body.type_of(value))
                .is_none_or(|it| it > 1 && it.is_power_of_two())
        };
        let invokes = self
            .safepoints
            .all()
            .iter()
            .filter(|&&it| body.opcode(it) == Opcode::Invoke);
        liveness.values.is_empty()
            || self.moves()
                && is_few
                && invokes.into_iter().all(can_unwind)
                && liveness.values.iter().all(is_spillable)
    }
}

/// Adds a nulled array of slots to the frame and to `runs`. Returns the address of each.
fn slot_array(
    scope: &Scope,
    body: &mut Body,
    count: usize,
    start: Inst,
    runs: &mut RunList,
) -> Vec<Value> {
    if count == 0 {
        return Vec::new();
    }
    let (context, count) = (scope.context, count as u64);
    let (ty, stride) = (
        context.array_type(scope.reference_type(), count),
        scope.layout.size_of(context, scope.reference_type()),
    );
    let mut builder = scope.before(body, start);
    let (array, size) = (
        entry_alloca(&mut builder, ty, "slots"),
        builder.int(Type::I64, (count * stride) as i64),
    );
    zero_memory(scope, &mut builder, array, size);
    runs.add(
        &mut builder,
        array,
        &[Run {
            offset: 0,
            count,
            stride,
        }],
    );
    let slot = |index| {
        let slot = builder.member_address(ty, array, &[index]);
        builder.named(slot, "slot")
    };
    (0..count as u32).map(slot).collect()
}
