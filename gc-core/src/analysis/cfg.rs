//! The control-flow graph of the blocks that the entry reaches.

use super::Groups;
use crate::ir::{Block, Body};

const UNREACHABLE: u32 = u32::MAX;

/// Predecessors and block orders. It describes a body as it was when computed.
#[derive(Debug, Clone)]
pub struct Cfg {
    order: Vec<Block>,
    positions: Vec<u32>,
    predecessors: Groups<Block>,
    /// Blocks in depth-first preorder, each with the place there of its parent in the search.
    pub(super) search_tree: Vec<(Block, u32)>,
}

impl Cfg {
    /// Analyses a body in linear time.
    pub fn new(body: &Body) -> Self {
        let blocks = body.block_count();
        let mut seen = vec![false; blocks];
        let (mut order, mut search_tree) = (Vec::with_capacity(blocks), Vec::with_capacity(blocks));
        let (mut edges, mut stack) = (Vec::with_capacity(2 * blocks), Vec::with_capacity(blocks));
        if let Some(entry) = body.entry() {
            seen[entry.index()] = true;
            search_tree.push((entry, 0));
            stack.push((entry, 0, body.successors(entry)));
        }
        while let Some((block, place, successors)) = stack.last_mut() {
            let Some(successor) = successors.next() else {
                order.push(*block);
                stack.pop();
                continue;
            };
            edges.push((successor.index() as u32, *block));
            if !std::mem::replace(&mut seen[successor.index()], true) {
                search_tree.push((successor, *place));
                stack.push((
                    successor,
                    search_tree.len() as u32 - 1,
                    body.successors(successor),
                ));
            }
        }
        order.reverse();
        let mut positions = vec![UNREACHABLE; blocks];
        for (position, block) in order.iter().enumerate() {
            positions[block.index()] = position as u32;
        }
        let predecessors = Groups::new(blocks, &edges);
        Self {
            order,
            positions,
            predecessors,
            search_tree,
        }
    }

    /// The reachable blocks in reverse postorder: each comes after all that dominate it.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The place of a block in [`Cfg::order`]. An edge that does not go to a later place closes a cycle.
    #[inline]
    pub fn position(&self, block: Block) -> Option<usize> {
        let position = *self.positions.get(block.index())?;
        (position != UNREACHABLE).then_some(position as usize)
    }

    /// Whether the entry reaches a block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.position(block).is_some()
    }

    /// The reachable blocks that branch to a block, once for each edge.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    pub(super) fn block_count(&self) -> usize {
        self.positions.len()
    }
}
