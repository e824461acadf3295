//! Replacements that are recorded one by one and applied in one sweep.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::ir::{Body, Inst, Opcode, Value};

/// For each instruction, the value that stands in for it.
#[derive(Debug, Default)]
pub(crate) struct Forwarding(Vec<Option<Value>>);

impl Forwarding {
    pub(crate) fn set(&mut self, from: Inst, to: Value) {
        if self.0.len() <= from.index() {
            self.0.resize(from.index() + 1, None);
        }
        self.0[from.index()] = Some(to);
    }

    #[inline]
    fn step(&self, value: Value) -> Option<Value> {
        *self.0.get(value.as_inst()?.index())?
    }

    pub(crate) fn is_forwarded(&self, inst: Inst) -> bool {
        self.step(inst.into()).is_some()
    }

    /// Follows replacements to their end, and shortens the way for the next time.
    #[inline]
    pub(crate) fn resolve(&mut self, mut value: Value) -> Value {
        let mut end = value;
        while let Some(next) = self.step(end) {
            end = next;
        }
        while let Some((inst, next)) = value.as_inst().zip(self.step(value)) {
            self.0[inst.index()] = Some(end);
            value = next;
        }
        end
    }

    pub(crate) fn apply(&mut self, body: &mut Body) {
        if !self.0.is_empty() {
            body.replace_values(|value| self.resolve(value));
        }
    }

    /// Forwards each phi or select of `merges` whose inputs, apart from itself, are all one value.
    ///
    /// A merge with two different inputs is looked at again only when one of those is forwarded,
    /// which happens to each merge at most once.
    pub(crate) fn collapse(&mut self, body: &Body, merges: impl IntoIterator<Item = Inst>) {
        let mut queue: VecDeque<Inst> = merges.into_iter().collect();
        let mut waiting = FxHashMap::<Value, SmallVec<[Inst; 4]>>::default();
        waiting.reserve(queue.len());
        while let Some(merge) = queue.pop_front() {
            let inputs = match body.opcode(merge) {
                _ if self.is_forwarded(merge) => continue,
                Opcode::Phi => body.operands(merge).iter().step_by(2),
                Opcode::Select => body.arms(merge).iter().step_by(1),
                _ => continue,
            };
            let resolved = inputs.map(|&input| self.resolve(input));
            let mut others = resolved.filter(|&input| input != merge.into());
            let Some(first) = others.next() else {
                continue;
            };
            if let Some(second) = others.find(|&input| input != first) {
                for witness in [first, second] {
                    waiting.entry(witness).or_default().push(merge);
                }
            } else {
                self.set(merge, first);
                queue.extend(waiting.remove(&merge.into()).unwrap_or_default());
            }
        }
    }
}
