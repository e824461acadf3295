//! The order in which a dataflow analysis visits what may have changed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Node;

/// Hands out nodes in sweeps from the first position to the last. A node that is added behind the
/// sweep waits for the next one, so a phi with many inputs is visited once for them all.
#[derive(Default)]
pub(crate) struct Worklist {
    waiting: BinaryHeap<Reverse<(u32, u32, Node)>>,
    is_waiting: Vec<bool>,
    sweep: u32,
    position: u32,
}

impl Worklist {
    pub(crate) fn push(&mut self, node: impl Into<Node>, position: u32) {
        let node = node.into();
        if node.index() >= self.is_waiting.len() {
            self.is_waiting.resize(node.index() + 1, false);
        }
        if !std::mem::replace(&mut self.is_waiting[node.index()], true) {
            let sweep = self.sweep + u32::from(position < self.position);
            self.waiting.push(Reverse((sweep, position, node)));
        }
    }

    pub(crate) fn pop(&mut self) -> Option<Node> {
        let Reverse((sweep, position, node)) = self.waiting.pop()?;
        (self.sweep, self.position) = (sweep, position);
        self.is_waiting[node.index()] = false;
        Some(node)
    }
}
