//! Which write barriers the strategy lets us drop.
//!
//! A forward analysis finds the allocation, if any, that was the last safepoint on every path. A block
//! goes from unseen to one allocation to none, so it is visited at most twice.

use rustc_hash::FxHashMap;
use tenure_core::ir::{Body, Inst, Value};
use tenure_core::strategy::{Elision, Optimization};

use crate::lower::scope::Scope;

pub(crate) struct Elider {
    /// For instructions that follow an allocation with no safepoint between, that allocation.
    newest: FxHashMap<Inst, Inst>,
    drops_nulls: bool,
}

fn allows(scope: &Scope, reason: Elision) -> bool {
    scope.strategy.allows(
        Optimization::ElideBarrier(reason),
        scope.context,
        scope.function,
    )
}

fn allocates(scope: &Scope, body: &Body, inst: Inst) -> bool {
    let name = body
        .call(scope.context, inst)
        .and_then(|call| call.target_name());
    let mut allocators = scope.strategy.spec().allocators.iter();
    name.is_some_and(|name| allocators.any(|listed| listed.as_bytes() == name))
}

impl Elider {
    /// If `polls_to_come`, a poll may yet be placed between any two blocks.
    pub(crate) fn new(scope: &Scope, body: &Body, polls_to_come: bool) -> Self {
        let mut newest = FxHashMap::default();
        let mut on_entry: Vec<Option<Option<Inst>>> = vec![None; body.block_count()];
        let start = body.entry().filter(|_| allows(scope, Elision::FreshObject));
        let mut pending: Vec<_> = start.map(|entry| (entry, None)).into_iter().collect();
        while let Some((block, arriving)) = pending.pop() {
            let mut state = match on_entry[block.index()] {
                None => arriving,
                Some(known) if known.is_none() || known == arriving => continue,
                Some(_) => None,
            };
            on_entry[block.index()] = Some(state);
            for inst in body.insts(block) {
                match state {
                    Some(allocation) => newest.insert(inst, allocation),
                    None => newest.remove(&inst),
                };
                if allocates(scope, body, inst) {
                    state = Some(inst);
                } else if scope.is_safepoint(body, inst) {
                    state = None;
                }
            }
            let leaving = state.filter(|_| !polls_to_come);
            pending.extend(body.successors(block).map(|next| (next, leaving)));
        }
        Self {
            newest,
            drops_nulls: allows(scope, Elision::NullValue),
        }
    }

    /// Why a write to `object` at `inst` needs no barrier before it.
    pub(crate) fn before_write(&self, inst: Inst, object: Value) -> Option<Elision> {
        let is_fresh = self
            .newest
            .get(&inst)
            .is_some_and(|&it| object == it.into());
        is_fresh.then_some(Elision::FreshObject)
    }

    /// Why it needs none after it.
    pub(crate) fn after_write(
        &self,
        inst: Inst,
        object: Value,
        stores_null: bool,
    ) -> Option<Elision> {
        let null = (stores_null && self.drops_nulls).then_some(Elision::NullValue);
        self.before_write(inst, object).or(null)
    }
}
