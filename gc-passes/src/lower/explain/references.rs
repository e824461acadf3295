//! What is live at each safepoint, where it is live, and which use keeps it so.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::{Diagnostic, Location, excerpt};
use tenure_core::ir::{Block, Body, Inst, Opcode, Value, ValueKind};

use super::{Reference, Step};
use crate::lower::analysis::liveness::{Event, LiveSet, Liveness, Safepoints};
use crate::lower::analysis::provenance::{AddressUses, Provenance};
use crate::lower::analysis::ssa::Variable;
use crate::lower::prepare::remove_dead_references;
use crate::lower::scope::Scope;

/// Fills in what is live during each of `calls`.
pub(super) fn trace(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
    calls: &mut [(Inst, Step)],
) -> Result<Vec<Reference>, Diagnostic> {
    remove_dead_references(scope, body, body.inst_count());
    let safepoints = Safepoints::find(body, |inst| scope.is_safepoint(body, inst));
    let mut bases = Provenance::new(scope, body, cfg);
    let (addresses, is_foreign) = (
        AddressUses::find(scope, body, &bases),
        bases.foreign_values(),
    );
    let liveness = Liveness::new(body, cfg, &safepoints, |it| {
        (scope.is_reference(body.type_of(it)) || addresses.has_value(it)) && !is_foreign(it)
    })?;
    let mut references = Vec::new();
    for &value in &liveness.values {
        let base = bases
            .is_derived(value)
            .then(|| bases.base_of(scope, body, value));
        let (name, definition) = identify(scope, body, value);
        references.push(Reference {
            name,
            definition,
            base: base.map(|it| identify(scope, body, it)),
            ranges: Vec::new(),
        });
    }
    let uses = Uses::find(body, cfg, &liveness);
    let mut steps: FxHashMap<Inst, &mut Step> =
        calls.iter_mut().map(|(inst, step)| (*inst, step)).collect();
    let mut live = LiveSet::new(liveness.values.len());
    for &block in cfg.order() {
        liveness.live_out(body, block, &mut live);
        let located = || body.insts(block).filter_map(|inst| body.location(inst));
        let (first, last) = (located().min(), located().max());
        let mut ends: Vec<_> = live
            .members()
            .iter()
            .map(|&variable| (variable, last))
            .collect();
        liveness.walk_back(
            body,
            block,
            &safepoints,
            &mut live,
            |event, live| match event {
                Event::LastUse(inst, variable) => ends.push((variable, body.location(inst))),
                Event::Safepoint(inst) => {
                    if let Some(step) = steps.get_mut(&inst) {
                        let listed = live.members().iter().take(Step::MOST_LISTED);
                        step.live = listed
                            .map(|&it| (it as usize, uses.after(body, block, inst, it)))
                            .collect();
                        step.live.sort_unstable();
                        step.live_count = live.members().len();
                    }
                }
            },
        );
        for (variable, end) in ends {
            let reference = &mut references[variable as usize];
            let is_from_above = live.contains(variable) && Some(block) != body.entry();
            let start = reference.definition.filter(|_| !is_from_above).or(first);
            reference.ranges.extend(start.zip(end));
        }
    }
    Ok(references)
}

fn identify(scope: &Scope, body: &Body, value: Value) -> (String, Option<Location>) {
    let name = match (body.name(value).text(), value.kind()) {
        ([], ValueKind::Param(position)) => format!("parameter {}", position + 1),
        ([], _) => String::new(),
        (name, _) => format!("%{}", excerpt(name)),
    };
    let Some(inst) = value.as_inst() else {
        return (name, scope.context.global(scope.function).location);
    };
    // A phi that lowering made stands where its block begins.
    let mut onwards = std::iter::successors(Some(inst), |&it| body.next(it));
    (name, onwards.find_map(|it| body.location(it)))
}

/// The uses of the variables.
struct Uses {
    /// Each instruction's place in its block.
    places: Vec<u32>,
    /// In order. A use by a phi comes last in the block that the value is from.
    within: FxHashMap<(Block, Variable), Vec<(u32, Inst)>>,
    /// For a variable that is live out of a block, a use that few branches lead to.
    beyond: FxHashMap<(Block, Variable), Inst>,
}

impl Uses {
    fn find(body: &Body, cfg: &Cfg, liveness: &Liveness) -> Self {
        let mut uses = Self {
            places: vec![0; body.inst_count()],
            within: FxHashMap::default(),
            beyond: FxHashMap::default(),
        };
        let mut pending = VecDeque::new();
        for &block in cfg.order() {
            let mut add = |variable, place, user| {
                uses.within
                    .entry((block, variable))
                    .or_default()
                    .push((place, user))
            };
            for (place, inst) in (0..)
                .zip(body.insts(block))
                .filter(|&(_, it)| body.opcode(it) != Opcode::Phi)
            {
                uses.places[inst.index()] = place;
                body.operands(inst)
                    .iter()
                    .filter_map(|&it| liveness.variable(it))
                    .for_each(|it| add(it, place, inst));
            }
            for &edge_use in &liveness.edge_uses[block.index()] {
                liveness
                    .used_on_edge(body, edge_use)
                    .into_iter()
                    .for_each(|it| add(it, u32::MAX, edge_use.0));
            }
            let live_in = liveness.live_in[block.index()].iter();
            pending.extend(
                live_in.filter_map(|&it| Some((block, it, uses.within.get(&(block, it))?[0].1))),
            );
        }
        while let Some((block, variable, user)) = pending.pop_front() {
            for &from in cfg.predecessors(block) {
                if let Entry::Vacant(entry) = uses.beyond.entry((from, variable)) {
                    entry.insert(user);
                    let passes_through = liveness.live_in[from.index()]
                        .binary_search(&variable)
                        .is_ok();
                    pending.extend(passes_through.then_some((from, variable, user)));
                }
            }
        }
        uses
    }

    fn after(&self, body: &Body, block: Block, inst: Inst, variable: Variable) -> Option<Location> {
        let within = self.within.get(&(block, variable)).map_or(&[][..], |it| it);
        let later =
            within.get(within.partition_point(|&(place, _)| place <= self.places[inst.index()]));
        let user = later
            .map(|&(_, user)| user)
            .or(self.beyond.get(&(block, variable)).copied())?;
        std::iter::successors(Some(user), |&it| body.next(it)).find_map(|it| body.location(it))
    }
}
