//! Variables that only ever point to memory from `malloc` or its kin.

use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::{Owner, Survey};
use crate::Context;
use crate::ir::{Body, GlobalId, Inst, Opcode, Type, Value};

#[derive(Debug, Default)]
pub(super) struct Tables {
    /// The stores of new memory into each variable, each with its function.
    stores: FxHashMap<GlobalId, FxHashSet<(GlobalId, Inst)>>,
    /// Those variables that get nothing else, and whose own address goes nowhere.
    proven: FxHashSet<GlobalId>,
    registered: FxHashSet<GlobalId>,
}

fn variable(context: &Context, body: &Body, address: Value) -> Option<GlobalId> {
    context.as_global(body.constant(address)?)
}

impl Tables {
    /// The variable from which an instruction loads such a pointer, if it does.
    pub(super) fn behind(
        &self,
        context: &Context,
        body: &Body,
        pointer: Value,
    ) -> Option<GlobalId> {
        let load = body
            .defined_by(pointer, Opcode::Load)
            .filter(|_| !self.proven.is_empty())?;
        variable(context, body, body.accessed(load)).filter(|it| self.proven.contains(it))
    }

    pub(super) fn is_registered(&self, table: GlobalId) -> bool {
        self.registered.contains(&table)
    }

    pub(super) fn learn(&mut self, survey: &Survey) {
        let (context, body) = (survey.subject.context, survey.subject.body);
        let mut allocations = survey
            .tallies
            .iter()
            .filter(|it| it.owner == Owner::Nobody)
            .peekable();
        if allocations.peek().is_none() {
            return;
        }
        for tally in allocations.filter(|it| it.is_registered) {
            self.registered
                .extend(self.behind(context, body, tally.object.address));
        }
        for inst in survey.subject.insts() {
            if let (Opcode::Store, &[value, address]) = (body.opcode(inst), body.operands(inst))
                && let &[(object, _)] = survey.places.of(value)
                && let tally = &survey.tallies[object]
                && tally.owner == Owner::Nobody
                && let Some(table) = variable(context, body, address)
                && context.global(table).value_type == Type::PTR
            {
                self.stores
                    .entry(table)
                    .or_default()
                    .insert((survey.subject.function, inst));
                self.registered.extend(tally.is_registered.then_some(table));
            }
        }
    }

    /// Settles which variables count, and returns the functions that use those.
    pub(super) fn prove(&mut self, context: &Context) -> Vec<GlobalId> {
        let Some(&any) = self.stores.keys().next() else {
            return Vec::new();
        };
        self.proven = self.stores.keys().copied().collect();
        let mut users = Vec::new();
        for (function, body) in context.bodies(context.module_of(any)) {
            let mut named = body.constants().filter_map(|it| context.as_global(it));
            if !named.any(|it| self.stores.contains_key(&it)) {
                continue;
            }
            users.push(function);
            for inst in body
                .all_insts()
                .filter(|&it| body.opcode(it) != Opcode::Load)
            {
                let operands = body.operands(inst);
                for table in operands
                    .iter()
                    .filter_map(|&it| variable(context, body, it))
                {
                    let is_cleared = || {
                        body.opcode(inst) == Opcode::Store
                            && body
                                .constant(body.stored(inst))
                                .is_some_and(|it| context.is_zero(it))
                    };
                    let stores = self.stores.get(&table);
                    if stores.is_some_and(|it| !it.contains(&(function, inst)) && !is_cleared()) {
                        self.proven.remove(&table);
                    }
                }
            }
        }
        users.retain(|_| !self.proven.is_empty());
        users
    }
}
