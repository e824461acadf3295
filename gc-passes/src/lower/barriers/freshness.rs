//! Which accesses initialise an object.
//!
//! A forward analysis finds the allocation, if any, that was the last safepoint on every path. A block
//! goes from unseen to one allocation to none, so it is visited at most twice.

use rustc_hash::FxHashMap;
use tenure_core::ir::{Body, Inst, Value};

use crate::lower::scope::Scope;

pub(crate) struct Freshness {
    /// For instructions that follow an allocation with no safepoint between, that allocation.
    newest: FxHashMap<Inst, Inst>,
}

fn allocates(scope: &Scope, body: &Body, inst: Inst) -> bool {
    let name = body
        .call(scope.context, inst)
        .and_then(|call| call.target_name());
    name.is_some_and(|name| scope.strategy.is_allocator(name))
}

impl Freshness {
    /// If `polls_to_come`, a poll may yet be placed between any two blocks.
    pub(crate) fn new(scope: &Scope, body: &Body, polls_to_come: bool) -> Self {
        let mut newest = FxHashMap::default();
        let mut on_entry: Vec<Option<Option<Inst>>> = vec![None; body.block_count()];
        let start = body
            .entry()
            .filter(|_| body.all_insts().any(|it| allocates(scope, body, it)));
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
        Self { newest }
    }

    /// The object whose allocation was the last safepoint before an instruction.
    pub(crate) fn newest_at(&self, inst: Inst) -> Option<Value> {
        self.newest.get(&inst).map(|&it| it.into())
    }
}
