//! The dominator tree, by Lengauer and Tarjan's method, which is near-linear on every shape.

use super::Cfg;
use crate::ir::Block;

const NONE: u32 = u32::MAX;

/// Which blocks lie on every path from the entry to another.
#[derive(Debug, Clone)]
pub struct Dominators {
    parents: Vec<Option<Block>>,
    /// Each block's first and last place in a preorder of the tree, which its subtree fills.
    spans: Vec<(u32, u32)>,
}

impl Dominators {
    /// Analyses a graph.
    pub fn new(cfg: &Cfg) -> Self {
        let tree = &cfg.search_tree;
        let immediate = immediate_dominators(cfg);
        let mut sizes = vec![1; tree.len()];
        for node in (1..tree.len()).rev() {
            sizes[immediate[node] as usize] += sizes[node];
        }
        let mut parents = vec![None; cfg.block_count()];
        let mut spans = vec![(NONE, 0); cfg.block_count()];
        let mut next_free = vec![0; tree.len()];
        for (node, &(block, _)) in tree.iter().enumerate() {
            let parent = immediate[node] as usize;
            let first = next_free[parent];
            next_free[parent] += sizes[node];
            next_free[node] = first + 1;
            spans[block.index()] = (first, first + sizes[node] - 1);
            parents[block.index()] = (node > 0).then_some(tree[parent].0);
        }
        Self { parents, spans }
    }

    /// The nearest other block that dominates a block.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parents[block.index()]
    }

    /// Whether every path to the reachable block `later` passes `earlier`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, earlier: Block, later: Block) -> bool {
        let (first, last) = self.spans[earlier.index()];
        (first..=last).contains(&self.spans[later.index()].0)
    }
}

/// Blocks are numbered by their place in the search tree.
fn immediate_dominators(cfg: &Cfg) -> Vec<u32> {
    let tree = &cfg.search_tree;
    let mut numbers = vec![NONE; cfg.block_count()];
    for (number, (block, _)) in tree.iter().enumerate() {
        numbers[block.index()] = number as u32;
    }
    let mut forest = Forest::new(tree.len());
    let mut immediate = vec![0; tree.len()];
    // Linked lists of the nodes that wait at their semidominator.
    let (mut first_waiting, mut next_waiting) = (vec![NONE; tree.len()], vec![NONE; tree.len()]);
    for node in (1..tree.len()).rev() {
        let (block, parent) = tree[node];
        for predecessor in cfg.predecessors(block) {
            let best = forest.least_on_path(numbers[predecessor.index()]);
            forest.semi[node] = forest.semi[node].min(forest.semi[best as usize]);
        }
        next_waiting[node] =
            std::mem::replace(&mut first_waiting[forest.semi[node] as usize], node as u32);
        forest.ancestor[node] = parent;
        let mut waiting = std::mem::replace(&mut first_waiting[parent as usize], NONE);
        while waiting != NONE {
            let best = forest.least_on_path(waiting);
            let lower = forest.semi[best as usize] < forest.semi[waiting as usize];
            immediate[waiting as usize] = if lower { best } else { parent };
            waiting = next_waiting[waiting as usize];
        }
    }
    for node in 1..tree.len() {
        if immediate[node] != forest.semi[node] {
            immediate[node] = immediate[immediate[node] as usize];
        }
    }
    immediate
}

/// The part of the search tree that has been processed, with compressed paths.
struct Forest {
    semi: Vec<u32>,
    ancestor: Vec<u32>,
    best: Vec<u32>,
    path: Vec<usize>,
}

impl Forest {
    fn new(len: usize) -> Self {
        let identity: Vec<u32> = (0..len as u32).collect();
        Self {
            semi: identity.clone(),
            ancestor: vec![NONE; len],
            best: identity,
            path: Vec::new(),
        }
    }

    /// The node with the least semidominator from `node` up to, but without, its root.
    fn least_on_path(&mut self, node: u32) -> u32 {
        let mut at = node as usize;
        while self.ancestor[at] != NONE && self.ancestor[self.ancestor[at] as usize] != NONE {
            self.path.push(at);
            at = self.ancestor[at] as usize;
        }
        while let Some(at) = self.path.pop() {
            let above = self.ancestor[at] as usize;
            if self.semi[self.best[above] as usize] < self.semi[self.best[at] as usize] {
                self.best[at] = self.best[above];
            }
            self.ancestor[at] = self.ancestor[above];
        }
        self.best[node as usize]
    }
}
