//! What has happened to an object since the last safepoint.
//!
//! Code is divided into stretches. One begins after each safepoint, and in each block where different
//! ones meet. If an instruction dominates another of its stretch, no safepoint lies between the two.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::analysis::{Cfg, Dominators};
use tenure_core::ir::{Block, Body, Inst, Opcode, Value};
use tenure_core::strategy::{Access, Elision, Optimization, Place};

use crate::lower::prepare::tags;
use crate::lower::scope::Scope;

pub(super) struct History {
    /// For each instruction that can run, the stretch that goes on after it.
    stretches: Vec<Option<u32>>,
    allocations: FxHashSet<Inst>,
}

impl History {
    /// If `polls_to_come`, a poll may yet be placed between any two blocks.
    pub(super) fn new(scope: &Scope, body: &Body, cfg: &Cfg, polls_to_come: bool) -> Self {
        /// Each round finds the loops around those of the last. After so many, every loop is taken to collect.
        const ROUNDS: usize = 4;
        let mut stretches = vec![None; body.inst_count()];
        let mut begins = vec![polls_to_come; body.block_count()];
        let is_break = |&it: &Inst| scope.is_safepoint(body, it) || scope.returns_twice(body, it);
        let mut breaks = vec![false; body.inst_count()];
        (body.all_insts().filter(is_break)).for_each(|it| breaks[it.index()] = true);
        for round in 1.. {
            let is_ahead = |from: Block, to: Block| cfg.position(from) < cfg.position(to);
            let (mut arrived, mut count) = (vec![None; body.block_count()], 0);
            let leaving = |stretches: &[Option<u32>], block| stretches[body.last(block)?.index()];
            for &block in cfg.order() {
                let sources = cfg.predecessors(block).iter().copied();
                let is_given_up = round > ROUNDS && !sources.clone().all(|it| is_ahead(it, block));
                let mut known = sources
                    .filter(|&it| is_ahead(it, block))
                    .map(|it| leaving(&stretches, it));
                let first = known.next().flatten();
                let mut next_stretch = || {
                    count += 1;
                    Some(count)
                };
                let mut stretch = first
                    .filter(|_| {
                        !begins[block.index()] && !is_given_up && known.all(|it| it == first)
                    })
                    .inspect(|&it| arrived[block.index()] = Some(it))
                    .or_else(&mut next_stretch);
                for inst in body.insts(block) {
                    if breaks[inst.index()] {
                        stretch = next_stretch();
                    }
                    stretches[inst.index()] = stretch;
                }
            }
            // Each loop was taken to bring back the stretch that entered it.
            let mut is_right = true;
            for &block in cfg
                .order()
                .iter()
                .filter(|it| arrived[it.index()].is_some())
            {
                let mut sources = cfg.predecessors(block).iter();
                if sources.any(|&it| leaving(&stretches, it) != arrived[block.index()]) {
                    (begins[block.index()], is_right) = (true, false);
                }
            }
            if is_right {
                break;
            }
        }
        Self {
            stretches,
            allocations: scope.allocations(body).into_iter().collect(),
        }
    }

    /// Whether no safepoint lies between the allocation of an object and a use of it.
    pub(super) fn is_fresh(&self, object: Value, user: Inst) -> bool {
        let allocation = object.as_inst().filter(|it| self.allocations.contains(it));
        allocation.is_some_and(|it| self.stretches[it.index()] == self.stretches[user.index()])
    }
}

/// Whether an instruction is a store of one reference that no value exempts from its barriers.
pub(super) fn stores_object(scope: &Scope, body: &Body, inst: Inst) -> bool {
    let (Opcode::Store, &[value, _]) = (body.opcode(inst), body.operands(inst)) else {
        return false;
    };
    let (context, ty) = (scope.context, body.type_of(value));
    scope.is_reference(ty)
        && context.lane_count(ty).is_none()
        && !body.constant(value).is_some_and(|it| context.is_zero(it))
        && !scope.is_immediate(body, value)
}

/// Tells each access whether its object is fresh, and whether it has had its barriers.
pub(super) fn annotate(scope: &Scope, body: &Body, cfg: &Cfg, accesses: &mut [Access]) {
    let repeated = Optimization::ElideBarrier(Elision::RepeatedObject);
    let finds_repeats = scope
        .strategy
        .allows(repeated, scope.context, scope.function);
    if !finds_repeats && scope.allocations(body).is_empty() {
        return;
    }
    let history = History::new(scope, body, cfg, false);
    let dominators = finds_repeats.then(|| Dominators::new(cfg));
    let mut in_order = Vec::from_iter(accesses);
    in_order.sort_by_key(|it| body.block_of(it.inst).map(|block| cfg.position(block)));
    // The block of the last store into each object that kept its barriers, with its stretch.
    let mut stores = FxHashMap::default();
    for access in in_order {
        let (Place::Object(base), Some(block)) = (access.place, body.block_of(access.inst)) else {
            continue;
        };
        let object = tags::untagged_source(scope, body, base);
        access.is_initializing = history.is_fresh(object, access.inst);
        // A copy that may collect is a safepoint itself, which comes after its barrier.
        if let Some(dominators) = dominators
            .as_ref()
            .filter(|_| !body.opcode(access.inst).is_call())
        {
            let key = (base, history.stretches[access.inst.index()]);
            access.is_repeated =
                (stores.get(&key)).is_some_and(|&it| dominators.dominates(it, block));
            if !access.is_repeated && stores_object(scope, body, access.inst) {
                stores.insert(key, block);
            }
        }
    }
}
