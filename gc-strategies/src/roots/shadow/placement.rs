//! Where a frame is linked and unlinked, so that a path with nothing to report pays nothing for it.
//!
//! The frame is linked at each point that lies between two hot safepoints with live references, or at one.
//! So it is linked once on any path, and outside loops. A cold safepoint elsewhere links it for itself alone.

use rustc_hash::FxHashSet;
use tenure_core::analysis::Cfg;
use tenure_core::ir::{Block, Body, Builder, Inst, Opcode};
use tenure_core::strategy::{Live, Scope};

/// Past these, the code of the links and unlinks would outweigh what they save.
const MOST_EDGES: usize = 12;
const MOST_COLD: usize = 12;

/// The safepoints at which some reference is live.
pub(super) struct Needs {
    hot: FxHashSet<Inst>,
    cold: Vec<Inst>,
}

impl Needs {
    /// Ask before the references are spilled.
    pub(super) fn find(body: &Body, live: &dyn Live) -> Self {
        let (is_cold, mut hot, mut cold) =
            (live.cold_blocks(body), FxHashSet::default(), Vec::new());
        live.each_set(body, &mut |call, set| match body.block_of(call) {
            _ if set.is_empty() => {}
            Some(block) if is_cold[block.index()] && body.opcode(call) == Opcode::Call => {
                cold.push(call)
            }
            _ => _ = hot.insert(call),
        });
        // No code can go on the edge between these.
        let ends = body
            .blocks()
            .flat_map(|it| [body.first_after_phis(it), body.last(it)]);
        let unwinds = |&it: &Inst| matches!(body.opcode(it), Opcode::Invoke | Opcode::LandingPad);
        hot.extend(ends.flatten().filter(unwinds));
        cold.sort_unstable();
        Self { hot, cold }
    }

    /// Links the frame at the start of a block that needs it, which for the entry is `start`.
    pub(super) fn begin_with_blocks(&mut self, body: &Body, start: Inst) {
        let blocks = FxHashSet::from_iter(self.hot.iter().filter_map(|&it| body.block_of(it)));
        self.hot.extend(
            blocks
                .into_iter()
                .filter_map(|block| match Some(block) == body.entry() {
                    true => Some(start),
                    false => body.first_after_phis(block),
                }),
        );
    }
}

pub(super) struct Placement {
    /// The frame is linked before each of these.
    pub(super) links: Vec<Inst>,
    /// It is unlinked before each of these, which comes first if it is both.
    pub(super) unlinks: Vec<Inst>,
    /// By instruction, whether it runs while the frame is not linked.
    is_outside: Vec<bool>,
    is_past: Vec<bool>,
}

impl Placement {
    /// From `start` until the function ends.
    pub(super) fn whole(start: Inst) -> Self {
        Self {
            links: vec![start],
            unlinks: Vec::new(),
            is_outside: Vec::new(),
            is_past: Vec::new(),
        }
    }

    /// Of the instructions that came later, only those that resume from a pad are asked about.
    pub(super) fn is_linked(&self, inst: Inst) -> bool {
        self.is_outside.get(inst.index()) != Some(&true)
    }

    /// Whether the frame is linked neither at an instruction nor after it.
    pub(super) fn is_past(&self, inst: Inst) -> bool {
        self.is_past.get(inst.index()) == Some(&true)
    }

    /// It may split edges. `None` if the frame is better linked for the whole function.
    pub(super) fn find(scope: &Scope, body: &mut Body, needs: Needs) -> Option<Self> {
        let (cfg, Needs { mut hot, mut cold }) = (Cfg::new(body), needs);
        let mut span = Span::of(body, &cfg, &hot);
        let mut is_outside = span.outside(body, &cfg, &hot);
        cold.retain(|it| is_outside[it.index()]);
        if cold.len() > MOST_COLD {
            hot.extend(cold.drain(..));
            span = Span::of(body, &cfg, &hot);
            is_outside = span.outside(body, &cfg, &hot);
        }
        let edges = span.edges(body, &cfg)?;
        let all = FxHashSet::from_iter(hot.iter().chain(&cold).copied());
        let mut placement = Self {
            links: Vec::new(),
            unlinks: Vec::new(),
            is_outside,
            is_past: Span::of(body, &cfg, &all).past(body, &cfg, &all),
        };
        for call in cold {
            placement.links.push(call);
            placement.unlinks.extend(body.next(call));
            placement.is_outside[call.index()] = false;
        }
        for &block in cfg.order() {
            let mut own = body.insts(block).filter(|it| hot.contains(it));
            let Some(first) = own.next() else {
                continue;
            };
            let last = own.last().unwrap_or(first);
            placement
                .links
                .extend((!span.follows[block.index()]).then_some(first));
            placement
                .unlinks
                .extend(body.next(last).filter(|_| !span.precedes[block.index()]));
        }
        for (from, to) in edges {
            let anchor = place_on_edge(scope, body, &cfg, from, to);
            match span.is_linked_at_start(to) {
                true => placement.links.extend(anchor),
                false => placement.unlinks.extend(anchor),
            }
        }
        Some(placement)
    }
}

/// How each block lies to some instructions.
struct Span {
    has_one: Vec<bool>,
    /// Whether a path leads from one of them to its start.
    follows: Vec<bool>,
    /// Whether a path leads from its end to one of them.
    precedes: Vec<bool>,
}

impl Span {
    fn of(body: &Body, cfg: &Cfg, insts: &FxHashSet<Inst>) -> Self {
        let blocks = insts.iter().filter_map(|&it| body.block_of(it));
        let blocks = Vec::from_iter(blocks.filter(|&it| cfg.is_reachable(it)));
        let mut has_one = vec![false; body.block_count()];
        blocks.iter().for_each(|it| has_one[it.index()] = true);
        Self {
            has_one,
            follows: reach(body, &blocks, |it| body.successors(it)),
            precedes: reach(body, &blocks, |it| cfg.predecessors(it).iter().copied()),
        }
    }

    fn is_linked_at_start(&self, block: Block) -> bool {
        self.follows[block.index()] && (self.has_one[block.index()] || self.precedes[block.index()])
    }

    fn is_linked_at_end(&self, block: Block) -> bool {
        self.precedes[block.index()] && (self.has_one[block.index()] || self.follows[block.index()])
    }

    /// Marks the instructions from which no path leads to one of `insts`.
    fn past(&self, body: &Body, cfg: &Cfg, insts: &FxHashSet<Inst>) -> Vec<bool> {
        let mut is_past = vec![false; body.inst_count()];
        for &block in cfg.order().iter().filter(|it| !self.precedes[it.index()]) {
            let rest = body
                .insts_backwards(block)
                .take_while(|it| !insts.contains(it));
            rest.for_each(|it| is_past[it.index()] = true);
        }
        is_past
    }

    /// Marks those too to which no path leads from one.
    fn outside(&self, body: &Body, cfg: &Cfg, insts: &FxHashSet<Inst>) -> Vec<bool> {
        let mut is_outside = self.past(body, cfg, insts);
        for &block in cfg.order().iter().filter(|it| !self.follows[it.index()]) {
            let first = body.insts(block).take_while(|it| !insts.contains(it));
            first.for_each(|it| is_outside[it.index()] = true);
        }
        is_outside
    }

    /// The edges on which the frame is linked or unlinked. `None` if there are too many, or one has no room.
    fn edges(&self, body: &Body, cfg: &Cfg) -> Option<Vec<(Block, Block)>> {
        let mut edges = Vec::new();
        for &from in cfg.order() {
            for to in body.successors(from) {
                if self.is_linked_at_end(from) != self.is_linked_at_start(to)
                    && !edges.contains(&(from, to))
                {
                    let branch = body.opcode(body.last(from)?);
                    if edges.len() == MOST_EDGES
                        || !matches!(branch, Opcode::Br | Opcode::Switch | Opcode::Invoke)
                    {
                        return None;
                    }
                    edges.push((from, to));
                }
            }
        }
        Some(edges)
    }
}

/// Marks the blocks that lie one step or more from `starts`.
fn reach<Next: Iterator<Item = Block>>(
    body: &Body,
    starts: &[Block],
    next: impl Fn(Block) -> Next,
) -> Vec<bool> {
    let (mut found, mut is_expanded) = (
        vec![false; body.block_count()],
        vec![false; body.block_count()],
    );
    let mut pending = starts.to_vec();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_expanded[block.index()], true) {
            pending.extend(next(block).inspect(|it| found[it.index()] = true));
        }
    }
    found
}

/// An instruction that runs just if an edge is taken, in a new block if need be.
fn place_on_edge(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
    from: Block,
    to: Block,
) -> Option<Inst> {
    let branch = body.last(from)?;
    if body.operands(branch) == [to.into()] {
        return Some(branch);
    } else if cfg.predecessors(to) == [from] {
        return body.first_after_phis(to);
    }
    let mut builder = Builder::before(scope.context, body, branch);
    let between = builder.block("edge");
    let jump = builder.at_end(between).jump(to);
    body.insert_block_after(between, from);
    let targets = body.operands_mut(branch).iter_mut();
    targets
        .filter(|it| **it == to.into())
        .for_each(|it| *it = between.into());
    for phi in Vec::from_iter(body.phis(to)) {
        let (moved, kept): (Vec<_>, Vec<_>) = body.incoming(phi).partition(|it| it.1 == from);
        let incoming = kept
            .into_iter()
            .chain(moved.first().map(|it| (it.0, between)));
        let operands = Vec::from_iter(incoming.flat_map(|(value, block)| [value, block.into()]));
        body.set_operands(phi, &operands);
    }
    Some(jump)
}
