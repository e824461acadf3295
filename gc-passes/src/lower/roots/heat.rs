//! Which safepoints lie on hot paths, and which loops have any. A wrong guess costs only speed.

use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::ir::{Block, Body, Inst, Metadata, Opcode};

use crate::lower::analysis::liveness::Safepoints;

/// A branch is cold if the other is taken this many times as often.
const COLD_ODDS: i64 = 64;

/// The hottest safepoint in some code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Collects {
    Never,
    Rarely,
    Often,
}

pub(super) struct Heat {
    cold: Vec<bool>,
    /// For each block, the header of the innermost loop that has it.
    headers: Vec<Option<Block>>,
    in_block: Vec<Collects>,
    /// By header.
    in_loop: Vec<Collects>,
}

impl Heat {
    /// Instructions from `first_emitted` on come from hooks.
    pub(super) fn new(
        context: &Context,
        body: &Body,
        cfg: &Cfg,
        safepoints: &Safepoints,
        first_emitted: usize,
    ) -> Self {
        let blocks = body.block_count();
        let (headers, parents) = find_loops(cfg, blocks);
        let mut heat = Self {
            cold: vec![false; blocks],
            headers,
            in_block: vec![Collects::Never; blocks],
            in_loop: vec![Collects::Never; blocks],
        };
        for &block in cfg.order() {
            let is_slow_path = |branch: Inst| {
                let is_slow = |inst: Inst| {
                    let is_hook = inst.index().min(branch.index()) >= first_emitted;
                    is_hook && safepoints.contains(inst)
                        || body
                            .call(context, inst)
                            .is_some_and(|it| it.has_attribute("cold"))
                };
                body.insts(block).any(is_slow)
            };
            let is_pad = || {
                body.first_after_phis(block)
                    .is_some_and(|it| body.opcode(it).is_pad())
            };
            heat.cold[block.index()] = match *cfg.predecessors(block) {
                [] => false,
                _ if heat.is_header(block) => false,
                ref all if all.iter().all(|&it| heat.is_cold(it)) || is_pad() => true,
                [from] => body.last(from).is_some_and(|branch| {
                    // A loop is left rarely, but it is left.
                    let stays = heat.headers[from.index()] == heat.headers[block.index()];
                    body.opcode(branch) != Opcode::Invoke
                        && body.successors(from).nth(1).is_some()
                        && (is_slow_path(branch)
                            || stays && is_unlikely(context, body, from, block))
                }),
                _ => false,
            };
            if safepoints.any_in(block) {
                let collects = if heat.is_cold(block) {
                    Collects::Rarely
                } else {
                    Collects::Often
                };
                heat.in_block[block.index()] = collects;
            }
        }
        for &block in cfg.order().iter().rev() {
            let own = heat.in_block[block.index()];
            heat.raise(heat.headers[block.index()], own);
            heat.raise(parents[block.index()], heat.in_loop[block.index()]);
        }
        heat
    }

    fn raise(&mut self, header: Option<Block>, to: Collects) {
        if let Some(known) = header.map(|it| &mut self.in_loop[it.index()]) {
            *known = to.max(*known);
        }
    }

    pub(super) fn is_cold(&self, block: Block) -> bool {
        self.cold[block.index()]
    }

    /// Whether an edge leads back to it.
    pub(super) fn is_header(&self, block: Block) -> bool {
        self.headers[block.index()] == Some(block)
    }

    pub(super) fn has_hot_safepoint(&self, block: Block) -> bool {
        self.in_block[block.index()] == Collects::Often
    }

    /// How often the innermost loop around a block collects, if there is one.
    pub(super) fn of_loop(&self, block: Block) -> Option<Collects> {
        self.headers[block.index()].map(|header| self.in_loop[header.index()])
    }
}

fn is_unlikely(context: &Context, body: &Body, from: Block, to: Block) -> bool {
    let weights = || {
        let branch = body
            .last(from)
            .filter(|&it| body.opcode(it) == Opcode::Br)?;
        let mut attachments = body.attachments(branch).iter();
        let profile = attachments.find(|it| context.symbol_text(it.kind) == b"prof")?;
        let mut numbers =
            context
                .node(profile.node)
                .fields
                .iter()
                .filter_map(|it| match it.value {
                    Metadata::Constant(weight) => {
                        context.as_int(weight).map(|it| i64::from(it as u32))
                    }
                    _ => None,
                });
        let (first, second) = (numbers.next()?, numbers.next()?);
        Some(if body.successors(from).next() == Some(to) {
            (first, second)
        } else {
            (second, first)
        })
    };
    weights().is_some_and(|(own, other)| own * COLD_ODDS < other)
}

/// For each block, the header of its innermost loop; and for each header, that of the next loop out.
///
/// Inner loops come first. A search back from the latches of a loop passes each inner one in a step.
fn find_loops(cfg: &Cfg, blocks: usize) -> (Vec<Option<Block>>, Vec<Option<Block>>) {
    let (mut headers, mut parents) = (vec![None; blocks], vec![None; blocks]);
    let mut outermost: Vec<Option<Block>> = vec![None; blocks];
    let (mut pending, mut path) = (Vec::new(), Vec::new());
    for &header in cfg.order().iter().rev() {
        let is_later = |block: &&Block| cfg.position(**block) >= cfg.position(header);
        pending.extend(cfg.predecessors(header).iter().filter(is_later).copied());
        if !pending.is_empty() {
            headers[header.index()] = Some(header);
        }
        while let Some(mut block) = pending.pop() {
            while let Some(outer) = outermost[block.index()] {
                path.push(std::mem::replace(&mut block, outer));
            }
            if block != header {
                match headers[block.index()] {
                    Some(_) => parents[block.index()] = Some(header),
                    None => headers[block.index()] = Some(header),
                }
                path.push(block);
                pending.extend(cfg.predecessors(block).iter().filter(is_later));
            }
            path.drain(..)
                .for_each(|it: Block| outermost[it.index()] = Some(header));
        }
    }
    (headers, parents)
}
