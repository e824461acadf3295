//! Operands of users outside the body, such as the accesses of a memory SSA.

use super::Body;
use crate::arena::next_generation;
use crate::ir::{Value, ValueKind};

/// A use of a body's value by code outside the IR. See [`Body::track`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TrackedValue {
    index: u32,
    generation: u32,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Table {
    entries: Vec<Option<(TrackedValue, Value)>>,
    free: Vec<u32>,
}

impl Table {
    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.entries.iter_mut().flatten().map(|(_, value)| value)
    }

    fn get(&self, tracked: TrackedValue) -> Option<Value> {
        let (held, value) = (*self.entries.get(tracked.index as usize)?)?;
        (held == tracked).then_some(value)
    }
}

impl Body {
    /// Makes the caller a user of an instruction, a parameter or a block. The use follows
    /// [`Body::replace_values`], and does not stop a pass from deleting its target.
    ///
    /// For a constant or a global, use [`Context::keep`](crate::Context::keep) or
    /// [`Context::watch`](crate::Context::watch).
    pub fn track(&mut self, value: impl Into<Value>) -> TrackedValue {
        let table = self.tracked.get_or_insert_default();
        let index = table.free.pop().unwrap_or_else(|| {
            table.entries.push(None);
            table.entries.len() as u32 - 1
        });
        let generation = next_generation();
        let tracked = TrackedValue { index, generation };
        table.entries[index as usize] = Some((tracked, value.into()));
        tracked
    }

    /// What a use refers to now: `None` if that was deleted, or if the use is another body's.
    pub fn tracked(&self, tracked: TrackedValue) -> Option<Value> {
        let value = self.tracked.as_ref()?.get(tracked)?;
        let block = match value.kind() {
            ValueKind::Inst(inst) => self.block_of(inst)?,
            ValueKind::Block(block) => block,
            ValueKind::Param(_) | ValueKind::Constant(_) => return Some(value),
        };
        self.contains_block(block).then_some(value)
    }

    /// Ends a use before the body itself ends.
    pub fn untrack(&mut self, tracked: TrackedValue) {
        if let Some(table) = &mut self.tracked
            && table.get(tracked).is_some()
        {
            table.entries[tracked.index as usize] = None;
            table.free.push(tracked.index);
        }
    }
}
