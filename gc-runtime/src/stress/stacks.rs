//! Where the frames of the program lie, which may hold objects too.

use std::collections::BTreeMap;

use crate::collector::Stack;

#[derive(Default)]
pub(super) struct Stacks {
    /// Of the one that runs.
    end: usize,
    /// The end of each, by the address of its context.
    suspended: BTreeMap<usize, usize>,
}

impl Stacks {
    pub(super) fn follow(&mut self, stack: Stack) {
        match stack {
            Stack::Entered(end) => self.end = end,
            Stack::Suspended(context) => _ = self.suspended.insert(context, self.end),
            Stack::Resumed(context) => self.end = self.suspended.remove(&context).unwrap_or(0),
            Stack::Forgotten(context) => _ = self.suspended.remove(&context),
        }
    }

    /// Asks about the caller's stack too.
    pub(super) fn contains(&self, address: usize) -> bool {
        let running = (&raw const address as usize)..self.end;
        let below = self.suspended.range(..=address).next_back();
        running.contains(&address) || below.is_some_and(|(_, &end)| address < end)
    }
}
