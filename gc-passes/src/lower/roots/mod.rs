//! Finds what a function must report, and runs the shared algorithms for its strategy's back end.

pub(super) mod coroutine;
pub(super) mod debug_homes;
mod declared;
pub(super) mod derived;
mod exits;
mod heat;
pub(super) mod owners;
mod regions;
mod relocate;
mod slots;
mod spill;
pub(super) mod strip;

use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{cannot_lower, first_after_allocas};
use tenure_core::ir::{Block, Body, Inst, TypeKind, Value};
use tenure_core::strategy::{
    Cache, Declared, Exits, Live, Optimization, Reading, Reference, Region, Relocator, Unwinding,
};

use self::heat::Heat;
use self::regions::Regions;
use self::slots::Slots;
use self::spill::Spiller;
use super::plugin_passes::check_slots;
use super::scope::Scope;
use crate::lower::analysis::liveness::{Liveness, Safepoints};
use crate::lower::prepare::tail_calls::{drop_markers, settle_guaranteed};

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) safepoints: usize,
    pub(super) relocates: usize,
    pub(super) slots: usize,
    pub(super) fell_back_to_slots: bool,
    pub(super) needs_personality: bool,
    /// Whether each root is in its slot for as long as it is live, and never reloaded.
    pub(super) are_pinned: bool,
}

/// The function must be prepared, with no derived pointer live across a safepoint, and `cfg` its graph.
/// `is_root` tells whether a value must be reported wherever it is live. Instructions from
/// `first_emitted` on come from hooks.
pub(super) fn lower_roots(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
    is_root: impl Fn(&Body, Value) -> bool,
    first_emitted: usize,
    cache: &mut Cache,
) -> Result<Outcome, Diagnostic> {
    let back_end = scope.strategy.roots();
    let llc_reports_declared = matches!(
        back_end.reading(),
        Reading::ShadowChain | Reading::GcrootTable
    );
    let mut declared = declared::adopt_slots(scope, body, llc_reports_declared)?;
    let (mut regions, mut liveness) = (Regions::default(), Liveness::empty(body));
    if !back_end.is_conservative() {
        regions = Regions::prepare(
            scope,
            body,
            cfg,
            safepoints,
            &declared,
            llc_reports_declared,
        )?;
        if !safepoints.all().is_empty() {
            liveness = Liveness::new(body, cfg, safepoints, |it| is_root(body, it))?;
            check(scope, body, safepoints, &liveness)?;
        }
    }
    let has_frame = !liveness.values.is_empty() || !regions.reported.is_empty();
    if has_frame && !back_end.uses_statepoints() || !declared.is_empty() {
        drop_markers(scope, body, safepoints.all());
    }
    declared.retain(|_| llc_reports_declared);
    let Some(start) = first_after_allocas(body) else {
        return Ok(Outcome::default());
    };
    let mut function = Function {
        scope,
        cfg,
        safepoints,
        liveness,
        regions,
        declared,
        start,
        first_emitted,
        reloads: !scope.strategy.allows(
            Optimization::SkipRelocation,
            scope.context,
            scope.function,
        ),
        slots: None,
        cache,
        outcome: Outcome {
            safepoints: safepoints.all().len(),
            ..Outcome::default()
        },
    };
    back_end.emit(scope, body, &mut function)?;
    function
        .declared
        .retain(|it| body.block_of(it.call).is_some());
    if !function.declared.is_empty() {
        declared::return_declarations_to_entry(scope, body);
        declared::null_slots(scope, body, &function.declared);
    }
    settle_guaranteed(scope, body);
    Ok(function.outcome)
}

struct Function<'a> {
    scope: &'a Scope<'a>,
    cfg: &'a Cfg,
    safepoints: &'a Safepoints,
    liveness: Liveness,
    regions: Regions,
    declared: Vec<Declared>,
    start: Inst,
    first_emitted: usize,
    reloads: bool,
    slots: Option<Slots>,
    cache: &'a mut Cache,
    outcome: Outcome,
}

impl Function<'_> {
    fn heat(&self, body: &Body) -> Heat {
        let context = self.scope.context;
        Heat::new(context, body, self.cfg, self.safepoints, self.first_emitted)
    }

    fn keep_in_slots(
        &mut self,
        body: &mut Body,
        addresses: &[Value],
        reports_all: bool,
    ) -> Result<(), Diagnostic> {
        let (scope, kinds) = (self.scope, self.assign_slots(body));
        check_slots(scope, body, &kinds, addresses)?;
        self.outcome.are_pinned = !self.reloads;
        let Some(slots) = &self.slots else {
            return Ok(());
        };
        let spiller = Spiller {
            scope,
            cfg: self.cfg,
            safepoints: self.safepoints,
            liveness: &self.liveness,
            heat: &self.heat(body),
            slots,
            addresses,
            start: self.start,
            reloads: self.reloads,
            // Stores and reloads on each cold path would grow with the square of a wide function's size.
            is_eager: !self.reloads || slots.is_wide(),
            reports_all,
        };
        spiller.spill(body)
    }
}

impl Live for Function<'_> {
    fn safepoints(&self) -> &[Inst] {
        self.safepoints.all()
    }

    fn values(&self) -> &[Value] {
        &self.liveness.values
    }

    fn each_set(&self, body: &Body, visit: &mut dyn FnMut(Inst, &[Value])) {
        self.liveness
            .each_set(body, self.cfg, self.safepoints, visit);
    }

    fn regions(&self) -> &[Region] {
        &self.regions.reported
    }

    fn safepoints_of(&self, region: usize) -> Vec<Inst> {
        let listed = self.regions.safepoints_of(region);
        listed.unwrap_or_else(|| self.safepoints.all().to_vec())
    }

    fn start(&self) -> Inst {
        self.start
    }

    fn assign_slots(&mut self, body: &Body) -> Vec<Reference> {
        if self.liveness.values.is_empty() {
            return Vec::new();
        }
        let assign = || {
            Slots::assign(
                self.scope,
                body,
                self.cfg,
                self.safepoints,
                &self.liveness,
                self.reloads,
            )
        };
        let kinds = self.slots.get_or_insert_with(assign).kinds.clone();
        self.outcome.slots = kinds.len();
        kinds
    }

    fn spill(&mut self, body: &mut Body, addresses: &[Value]) -> Result<(), Diagnostic> {
        self.keep_in_slots(body, addresses, true)
    }

    fn spill_sparsely(
        &mut self,
        body: &mut Body,
        addresses: &[Value],
    ) -> Result<Option<Vec<(Inst, u64)>>, Diagnostic> {
        self.assign_slots(body);
        let slots = self.slots.as_ref().filter(|it| !it.is_wide());
        let in_use = slots.map(|it| it.in_use.clone());
        self.keep_in_slots(body, addresses, in_use.is_none())?;
        Ok(in_use)
    }

    fn relocate(
        &mut self,
        body: &mut Body,
        relocator: &mut dyn Relocator,
    ) -> Result<(), Diagnostic> {
        self.outcome.relocates = self.liveness.total_live;
        relocate::relocate(body, self.cfg, self.safepoints, &self.liveness, relocator)
    }

    fn exits_where(
        &mut self,
        body: &mut Body,
        unwinding: Unwinding,
        is_linked: &dyn Fn(Inst) -> bool,
    ) -> Result<Exits, Diagnostic> {
        let (exits, has_new_pad) = exits::make_explicit(self.scope, body, unwinding, is_linked)?;
        self.outcome.needs_personality |= has_new_pad;
        Ok(exits)
    }

    fn cold_blocks(&self, body: &Body) -> Vec<bool> {
        let (heat, blocks) = (self.heat(body), 0..body.block_count());
        blocks
            .map(|it| heat.is_cold(Block::from_index(it)))
            .collect()
    }

    fn set_sizes(&self) -> (usize, usize) {
        (self.liveness.total_live, self.liveness.most_live)
    }

    fn live_in(&self, block: Block) -> Vec<Value> {
        let variables = self.liveness.live_in[block.index()].iter();
        variables
            .map(|&it| self.liveness.values[it as usize])
            .collect()
    }

    fn note_fallback(&mut self) {
        self.outcome.fell_back_to_slots = true;
    }

    fn cfg(&self) -> &Cfg {
        self.cfg
    }

    fn declared(&self) -> &[Declared] {
        &self.declared
    }

    fn swap_cache(&mut self, new: Cache) -> Cache {
        std::mem::replace(self.cache, new)
    }
}

fn check(
    scope: &Scope,
    body: &Body,
    safepoints: &Safepoints,
    liveness: &Liveness,
) -> Result<(), Diagnostic> {
    const MOST_LANES: u32 = 1024;
    let context = scope.context;
    for &value in &liveness.values {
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
    let is_plain = !scope.strategy.roots().uses_statepoints();
    match safepoints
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
