//! How words that are loaded from objects travel unchanged: through merges, casts, lanes and locals.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Inst, Opcode, Value};

use super::Planned;
use crate::lower::analysis::liveness::Liveness;

#[derive(Default)]
pub(super) struct Flow {
    /// What takes each word over. A local stands between its stores and its loads.
    next: FxHashMap<Value, SmallVec<[Value; 2]>>,
    loads: Vec<Inst>,
    /// Each load of a local.
    reloads: Vec<Inst>,
}

impl Flow {
    /// All that leads to `words`.
    pub(super) fn behind(
        planned: &Planned,
        words: impl Iterator<Item = Value>,
        is_in_heap: impl Fn(Value) -> bool,
    ) -> Self {
        use Opcode::*;
        let Planned { scope, body, .. } = *planned;
        let (mut flow, mut seen, mut assigned) = (Self::default(), FxHashSet::default(), None);
        let mut pending = Vec::from_iter(words.filter_map(Value::as_inst));
        while let Some(inst) = pending.pop() {
            if !seen.insert(inst) {
                continue;
            }
            let inputs = match (body.opcode(inst), body.operands(inst)) {
                (Load | AtomicRmw, &[address, ..]) if is_in_heap(address) => {
                    flow.loads.push(inst);
                    continue;
                }
                (Load, local) if body.defined_by(local[0], Alloca).is_some() => {
                    flow.reloads.push(inst);
                    local
                }
                (Alloca, _) => {
                    let assigned = assigned.get_or_insert_with(|| assignments(planned));
                    assigned.get(&inst.into()).map_or(&[][..], Vec::as_slice)
                }
                (Select, [_, arms @ ..]) => arms,
                (InsertElement | ShuffleVector, operands) => &operands[..2],
                (ExtractElement, operands) => &operands[..1],
                (Phi | Freeze | BitCast | IntToPtr | PtrToInt, operands) => operands,
                (And, operands)
                    if matches!(body.int(scope.context, body.sides(inst).1), Some(-16..0)) =>
                {
                    &operands[..1]
                }
                _ => continue,
            };
            let is_word = |&it: &Inst| {
                !scope.holds_references(body.type_of(it))
                    && (body.opcode(it) != Alloca || body.opcode(inst) == Load)
            };
            for input in inputs.iter().filter_map(|it| it.as_inst()).filter(is_word) {
                flow.next.entry(input.into()).or_default().push(inst.into());
                pending.push(input);
            }
        }
        flow
    }

    /// Where the words leave their objects.
    pub(super) fn loads(&self) -> &[Inst] {
        &self.loads
    }

    /// Hands each mark on to all that takes its word over.
    pub(super) fn spread<T: Copy>(
        &self,
        marks: impl IntoIterator<Item = (Value, T)>,
    ) -> FxHashMap<Value, T> {
        let (mut pending, mut marked) = (Vec::from_iter(marks), FxHashMap::default());
        while let Some((word, mark)) = pending.pop() {
            if let Entry::Vacant(entry) = marked.entry(word) {
                entry.insert(mark);
                let next = self.next.get(&word).into_iter().flatten();
                pending.extend(next.map(|&it| (it, mark)));
            }
        }
        marked
    }

    /// Those of `uses` whose word may have left its object before a safepoint.
    pub(super) fn stale(
        &self,
        planned: &Planned,
        uses: impl Iterator<Item = (Inst, Value)>,
    ) -> Result<FxHashSet<Inst>, Diagnostic> {
        let Planned {
            body,
            cfg,
            safepoints,
            ..
        } = *planned;
        let loaded = self.spread(self.loads.iter().map(|&it| (it.into(), ())));
        let is_word =
            |it| loaded.contains_key(&it) && body.defined_by(it, Opcode::Alloca).is_none();
        let liveness = Liveness::new(body, cfg, safepoints, is_word)?;
        let ages = ages(planned);
        let age = |value: Value| value.as_inst().map(|it| ages[it.index()]);
        let is_late = |word, user| liveness.variable(word).is_some() && age(word) != age(user);
        let steps = self
            .next
            .iter()
            .flat_map(|(&word, next)| next.iter().map(move |&it| (word, it)));
        // For a local, it is the order of the code that counts.
        let is_kept = |it| body.defined_by(it, Opcode::Alloca).is_some();
        let late = steps.filter(|&(word, user)| !is_kept(user) && is_late(word, user));
        let mut late = Vec::from_iter(late.map(|(_, user)| (user, ())));
        let (reloads, mut assigned) = (FxHashSet::from_iter(&self.reloads), FxHashMap::default());
        for inst in cfg.order().iter().flat_map(|&block| body.insts(block)) {
            match (body.opcode(inst), body.operands(inst)) {
                (Opcode::Store, &[word, local]) => _ = assigned.insert(local, word),
                (Opcode::Load, [local]) if reloads.contains(&inst) => {
                    let passed = |value| age(value).map(|it| it.safepoints);
                    let is_old = |&word: &_| {
                        loaded.contains_key(&word) && passed(word) < passed(inst.into())
                    };
                    late.extend(
                        assigned
                            .get(local)
                            .is_some_and(is_old)
                            .then_some((inst.into(), ())),
                    );
                }
                _ => {}
            }
        }
        let stale = self.spread(late);
        let uses =
            uses.filter(|&(user, word)| stale.contains_key(&word) || is_late(word, user.into()));
        Ok(uses.map(|(user, _)| user).collect())
    }
}

/// What comes before an instruction in the order of the blocks. No safepoint falls between two of one age.
#[derive(Clone, Copy, Default, PartialEq)]
struct Age {
    safepoints: u32,
    loops: u32,
}

fn ages(planned: &Planned) -> Vec<Age> {
    let Planned {
        body,
        cfg,
        safepoints,
        ..
    } = *planned;
    let (mut ages, mut now) = (vec![Age::default(); body.inst_count()], Age::default());
    let mut seen = FxHashSet::default();
    for &block in cfg.order() {
        now.loops += u32::from(cfg.predecessors(block).iter().any(|it| !seen.contains(it)));
        seen.insert(block);
        for inst in body.insts(block) {
            ages[inst.index()] = now;
            now.safepoints += u32::from(safepoints.contains(inst));
        }
    }
    ages
}

/// What is stored in each local.
fn assignments(planned: &Planned) -> FxHashMap<Value, Vec<Value>> {
    let (body, mut found) = (planned.body, FxHashMap::<_, Vec<_>>::default());
    for inst in body.all_insts() {
        if let (Opcode::Store, &[value, local]) = (body.opcode(inst), body.operands(inst))
            && body.defined_by(local, Opcode::Alloca).is_some()
        {
            found.entry(local).or_default().push(value);
        }
    }
    found
}
