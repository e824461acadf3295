//! Makes every reference findable at every safepoint, in the way that the strategy's `roots` says.

mod call_shape;
mod chain;
mod declared;
mod exits;
mod folding;
pub(super) mod known_shapes;
mod regions;
mod relocate;
mod shadow;
mod slots;
mod spill;
mod statepoint;
mod wrapper;

pub(super) use chain::declare_chain;
pub(super) use statepoint::Memo;
use tenure_core::analysis::{Cfg, Run};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, Inst, Type, TypeKind, Value};
use tenure_core::strategy::{Optimization, Roots};

use self::chain::Chain;
use self::regions::{Regions, RunList};
use self::shadow::Frame;
use self::slots::Slots;
use self::spill::Spiller;
use self::statepoint::Statepoints;
use super::intrinsics::zero_memory;
use super::liveness::{Liveness, Safepoints};
use super::scope::{Scope, cannot_lower, entry_alloca, first_after_allocas};
use super::tail_calls::{drop_markers, settle_guaranteed};

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) safepoints: usize,
    pub(super) relocates: usize,
    pub(super) slots: usize,
    pub(super) fell_back_to_slots: bool,
    pub(super) needs_personality: bool,
}

/// The function must be prepared, with no derived pointer live across a safepoint, and `cfg` its
/// graph. `function_number` sets the names of new globals apart.
pub(super) struct Job<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) cfg: &'a Cfg,
    pub(super) safepoints: &'a Safepoints,
    /// Whether a value must be reported wherever it is live.
    pub(super) is_root: &'a dyn Fn(&Body, Value) -> bool,
    pub(super) function_number: usize,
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
        let mut declared = declared::adopt_slots(scope, body, llc_reports_declared)?;
        let safepoints = self.safepoints;
        let mut outcome = Outcome {
            safepoints: safepoints.all().len(),
            ..Outcome::default()
        };
        let (chain, mut frame) = (Chain::of(scope), None);
        if roots != Roots::None {
            let regions = Regions::prepare(
                scope,
                body,
                cfg,
                safepoints,
                &declared,
                llc_reports_declared,
            )?;
            if outcome.safepoints > 0 {
                let liveness = Liveness::new(body, cfg, safepoints, |it| (self.is_root)(body, it))?;
                let reporter = Reporter {
                    job: self,
                    safepoints,
                    liveness: &liveness,
                    regions: &regions,
                    chain,
                };
                frame = reporter.report(body, memo, &mut outcome)?;
            }
        }
        if !declared.is_empty() {
            drop_markers(scope, body, safepoints.all());
        }
        // `llc` would unlink its frame from the thread that linked it.
        if let Some(chain @ Chain::Accessor(_)) = chain
            && !declared.is_empty()
            && let Some(slots) = declared::take_pointer_slots(scope, body)
        {
            frame = Frame::push_declared(scope, body, chain, slots, frame, self.function_number);
            declared.clear();
        }
        if let Some(chain) = chain {
            shadow::restore_chain_after_setjmp(scope, body, chain);
            if frame.is_some() || !declared.is_empty() {
                outcome.needs_personality = exits::guard_exits(scope, body, frame.as_ref())?;
            }
        }
        if !declared.is_empty() {
            declared::return_declarations_to_entry(scope, body);
            declared::null_slots(scope, body, &declared);
        }
        settle_guaranteed(scope, body);
        Ok(outcome)
    }
}

/// Reports the bases and the regions of a function that has safepoints.
struct Reporter<'a> {
    job: &'a Job<'a>,
    safepoints: &'a Safepoints,
    liveness: &'a Liveness,
    regions: &'a Regions,
    chain: Option<Chain>,
}

impl Reporter<'_> {
    fn moves(&self) -> bool {
        let scope = self.job.scope;
        !scope
            .strategy
            .allows(Optimization::SkipRelocation, scope.context, scope.function)
    }

    fn relocates(&self, body: &Body) -> bool {
        let Job { scope, cfg, .. } = *self.job;
        self.liveness.values.is_empty()
            || self.moves()
                && relocate::is_possible(scope, body, cfg, self.safepoints, self.liveness)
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
        if roots == Roots::Statepoint && self.relocates(body) {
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
        let regions = &self.regions.reported;
        if slots.count == 0 && regions.is_empty() {
            return Ok(None);
        }
        drop_markers(scope, body, self.safepoints.all());
        let Some(chain) = self.chain else {
            let addresses = declared::declare_slots(scope, body, regions, slots.count, start)?;
            return self.spill(body, &slots, &addresses, start).map(|()| None);
        };
        let frame = Frame::push(
            scope,
            body,
            chain,
            regions,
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
