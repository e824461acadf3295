//! The bases of merges.
//!
//! A merge, such as a phi, is a base itself if all that flows into it is. Any other gets a twin that
//! merges the bases of its inputs. Twins that merge a single value collapse to it, and the rest enter
//! the function only when asked for.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tenure_core::analysis::Groups;
use tenure_core::ir::{Body, DetailsId, Inst, Opcode, Symbol, Type, Value};

use super::Provenance;
use super::source::inputs;
use crate::lower::analysis::operands::needed_before;
use crate::lower::prepare::define_shuffle;
use crate::lower::prepare::tags::recode;
use crate::lower::scope::Scope;

fn base_type(scope: &Scope, ty: Type) -> Type {
    match scope.is_reference(ty) && !scope.is_derived_type(ty) {
        true => ty,
        false => scope.context.with_lanes_of(ty, scope.reference_type()),
    }
}

impl Provenance {
    /// `choices` are merges that can have no twin.
    pub(super) fn settle_merges(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        merges: &[Inst],
        choices: &[Inst],
    ) {
        let (mut pending, mut flows) = (Vec::new(), Vec::new());
        for &merge in merges.iter().chain(choices) {
            let mut is_derived = base_type(scope, body.type_of(merge)) != body.type_of(merge);
            for input in inputs(scope, body, merge).map(|at| body.operands(merge)[at]) {
                is_derived |=
                    self.is_derived(input) || super::is_offset_constant(scope, body, input);
                let root = self.root(input).as_inst();
                flows.extend(root.map(|root| (root.index() as u32, merge)));
            }
            pending.extend(is_derived.then_some(merge));
        }
        if pending.is_empty() && self.unknown.is_empty() {
            return;
        }
        let users = Groups::new(body.inst_count(), &flows);
        if !choices.is_empty() {
            let displaced = self.displaced(scope, body, &pending, &users);
            let spoiled = choices.iter().filter(|it| displaced.contains(it));
            self.unknown.extend(spoiled.map(|&it| (it, it)));
        }
        let mut order = Vec::new();
        while let Some(merge) = pending.pop() {
            if choices.binary_search(&merge).is_err() && !self.twins.contains_key(&merge) {
                order.push((merge, self.create_twin(scope, body, merge)));
                pending.extend(&users[merge.index()]);
            }
        }
        let mut tainted: Vec<_> = self
            .unknown
            .iter()
            .map(|(&at, &cause)| (at, cause))
            .collect();
        tainted.sort_unstable();
        while let Some((root, cause)) = tainted.pop() {
            for &merge in &users[root.index()] {
                if let Entry::Vacant(entry) = self.unknown.entry(merge) {
                    entry.insert(cause);
                    tainted.push((merge, cause));
                }
            }
        }
        order.sort_unstable();
        for &(merge, twin) in &order {
            self.fill_twin(scope, body, merge, twin);
        }
        self.collapsed
            .collapse(body, order.iter().map(|&(_, twin)| twin));
    }

    /// The merges, from among `derived` and their users, that may differ from a base. What a call gives
    /// back unchanged is derived, and does not.
    fn displaced(
        &self,
        scope: &Scope,
        body: &Body,
        derived: &[Inst],
        users: &Groups<Inst>,
    ) -> FxHashSet<Inst> {
        let mut known = FxHashMap::default();
        let mut is_displaced = |mut value: Value| {
            let mut passed = Vec::new();
            let verdict = loop {
                let Some(inst) = value.as_inst().filter(|_| self.derivation(value).is_some())
                else {
                    break super::is_offset_constant(scope, body, value);
                };
                if let Some(&verdict) = known.get(&inst) {
                    break verdict;
                }
                let Some(parent) = self.unchanged_from(scope, body, inst) else {
                    break true;
                };
                passed.push(inst);
                value = parent;
            };
            known.extend(passed.into_iter().map(|it| (it, verdict)));
            verdict
        };
        let mut pending = derived.to_vec();
        pending.retain(|&merge| {
            base_type(scope, body.type_of(merge)) != body.type_of(merge)
                || inputs(scope, body, merge).any(|at| is_displaced(body.operands(merge)[at]))
        });
        let mut found = FxHashSet::default();
        while let Some(merge) = pending.pop() {
            if found.insert(merge) {
                pending.extend(&users[merge.index()]);
            }
        }
        found
    }

    fn create_twin(&mut self, scope: &Scope, body: &mut Body, merge: Inst) -> Inst {
        let (opcode, operands) = (body.opcode(merge), body.operands(merge).to_vec());
        let details = if opcode.is_call() {
            body.details(merge)
        } else {
            DetailsId::default()
        };
        let twin = body.create_inst(
            opcode,
            base_type(scope, body.type_of(merge)),
            details,
            &operands,
        );
        if opcode == Opcode::ShuffleVector {
            define_shuffle(scope, body, twin);
        }
        self.twins.insert(merge, twin);
        self.unplaced.insert(twin, merge);
        twin
    }

    fn fill_twin(&mut self, scope: &Scope, body: &mut Body, merge: Inst, twin: Inst) {
        for position in SmallVec::<[usize; 4]>::from_iter(inputs(scope, body, merge)) {
            let root = self.root_in(scope, body, body.operands(merge)[position]);
            body.operands_mut(twin)[position] = self.twin_or_itself(root);
        }
        let (first, ty) = (body.input(twin), body.type_of(twin));
        let is_copy = match body.opcode(twin) {
            Opcode::Freeze | Opcode::BitCast => true,
            // Every lane belongs to one object.
            Opcode::ExtractElement => body.type_of(first) == ty,
            _ => false,
        };
        if is_copy && first != twin.into() {
            self.collapsed.set(twin, first);
        }
    }

    pub(super) fn twin_or_itself(&self, root: Value) -> Value {
        let twin = root.as_inst().and_then(|merge| self.twins.get(&merge));
        twin.map_or(root, |&twin| twin.into())
    }

    /// Puts a base into the function, with the twins that it needs.
    pub(super) fn place(&mut self, scope: &Scope, body: &mut Body, base: Value) {
        let mut pending = vec![base];
        while let Some(needed) = pending.pop() {
            if let Some((twin, merge)) = needed
                .as_inst()
                .and_then(|it| self.unplaced.remove_entry(&it))
            {
                self.place_twin(scope, body, twin, merge, &mut pending);
            }
        }
    }

    fn place_twin(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        twin: Inst,
        merge: Inst,
        needed: &mut Vec<Value>,
    ) {
        body.insert_before(twin, merge);
        body.inherit_position(twin, merge, Symbol::DEBUG);
        scope.before(body, twin).named(twin.into(), "base");
        // A phi must have the same value for each edge from one block.
        let mut converted = FxHashMap::default();
        for position in SmallVec::<[usize; 4]>::from_iter(inputs(scope, body, merge)) {
            let base = self.collapsed.resolve(body.operands(twin)[position]);
            needed.push(base);
            let ty = base_type(scope, body.type_of(body.operands(merge)[position]));
            let anchor = needed_before(body, twin, position);
            body.operands_mut(twin)[position] = match body.type_of(base) == ty {
                true => base,
                false => *converted
                    .entry((anchor, base, ty))
                    .or_insert_with(|| recode(scope, &mut scope.before(body, anchor), base, ty)),
            };
        }
    }
}
