//! Where the assignments of a variable meet: its iterated dominance frontier.
//!
//! A block's frontier holds the targets of the edges that leave its subtree of the dominator tree
//! for a block no deeper than itself. Edges are sorted so that those of a subtree stand together,
//! and a tree of minima over their targets' depths finds them without looking at the rest. So one
//! variable costs time for its own merges, however large the function is.

use std::ops::Range;

use rustc_hash::FxHashSet;
use tenure_core::ir::Block;

use crate::function::Function;

const TAKEN: u32 = u32::MAX;

pub(crate) struct Frontiers {
    depths: Vec<u32>,
    /// The places of each block's subtree in a preorder of the dominator tree. Its own comes first.
    subtrees: Vec<Range<u32>>,
    /// The edges that are not in that tree: the place of each one's source, and its target.
    edges: Vec<(u32, Block)>,
    /// A complete binary tree, whose leaves are the ranks of the edges.
    minima: Vec<u32>,
}

/// Orders edges by the depth of their target, and at one depth puts those that close a loop last.
fn rank(depth: u32, closes_loop: bool) -> u32 {
    2 * depth + u32::from(closes_loop)
}

impl Frontiers {
    pub(crate) fn new(function: &Function) -> Self {
        let (dominators, order) = (&function.dominators, function.cfg.order());
        let count = function.body.block_count();
        let (mut depths, mut sizes, mut subtrees) =
            (vec![0; count], vec![1; count], vec![0..0; count]);
        let with_parents = order
            .iter()
            .filter_map(|&block| Some((block.index(), dominators.parent(block)?.index())));
        for (block, parent) in with_parents.clone().rev() {
            sizes[parent] += sizes[block];
        }
        subtrees[order[0].index()] = 0..1;
        for (block, parent) in with_parents {
            let start = subtrees[parent].end;
            subtrees[parent].end += sizes[block];
            subtrees[block] = start..start + 1;
            depths[block] = depths[parent] + 1;
        }
        let mut ranked = Vec::new();
        for &to in order {
            let sources = function.cfg.predecessors(to).iter();
            for &from in sources.filter(|&&from| Some(from) != dominators.parent(to)) {
                let rank = rank(depths[to.index()], dominators.dominates(to, from));
                ranked.push((subtrees[from.index()].start, to, rank));
            }
        }
        ranked.sort_unstable();
        let width = ranked.len().next_power_of_two();
        let mut minima = vec![TAKEN; 2 * width];
        for (leaf, &(_, _, rank)) in minima[width..].iter_mut().zip(&ranked) {
            *leaf = rank;
        }
        for node in (1..width).rev() {
            minima[node] = minima[2 * node].min(minima[2 * node + 1]);
        }
        let edges = ranked.into_iter().map(|(from, to, _)| (from, to)).collect();
        Self {
            depths,
            subtrees,
            edges,
            minima,
        }
    }

    pub(crate) fn subtree(&self, block: Block) -> Range<u32> {
        self.subtrees[block.index()].clone()
    }

    /// The blocks where values that are assigned in `blocks` meet others.
    pub(crate) fn merges(&mut self, blocks: impl Iterator<Item = Block>) -> Vec<Block> {
        let mut pending: Vec<_> = blocks.map(|block| (block, false)).collect();
        let (mut merges, mut seen, mut taken) = (Vec::new(), FxHashSet::default(), Vec::new());
        while let Some((block, is_merge)) = pending.pop() {
            let subtree = self.subtree(block);
            let [start, end] = [subtree.start, subtree.end]
                .map(|place| self.edges.partition_point(|edge| edge.0 < place));
            // The loops that a merge heads could only show that it is a merge.
            let limit = rank(self.depths[block.index()], !is_merge);
            let known = taken.len();
            self.take(
                1,
                0..self.minima.len() / 2,
                &(start..end),
                limit,
                &mut taken,
            );
            for target in taken[known..].iter().map(|&(edge, _)| self.edges[edge].1) {
                if seen.insert(target) {
                    merges.push(target);
                    pending.push((target, true));
                }
            }
        }
        for (edge, rank) in taken {
            let mut node = self.minima.len() / 2 + edge;
            while node > 0 && self.minima[node] > rank {
                self.minima[node] = rank;
                node /= 2;
            }
        }
        merges
    }

    /// Takes the `wanted` edges whose rank is at most `limit` out of a node that spans `under`.
    fn take(
        &mut self,
        node: usize,
        under: Range<usize>,
        wanted: &Range<usize>,
        limit: u32,
        taken: &mut Vec<(usize, u32)>,
    ) {
        if self.minima[node] > limit || under.end <= wanted.start || wanted.end <= under.start {
            return;
        }
        if under.len() == 1 {
            return taken.push((
                under.start,
                std::mem::replace(&mut self.minima[node], TAKEN),
            ));
        }
        let middle = under.start.midpoint(under.end);
        self.take(2 * node, under.start..middle, wanted, limit, taken);
        self.take(2 * node + 1, middle..under.end, wanted, limit, taken);
        self.minima[node] = self.minima[2 * node].min(self.minima[2 * node + 1]);
    }
}
