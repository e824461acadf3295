//! Gives each live reference a new copy at each safepoint, which later uses see.

use smallvec::SmallVec;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::after_definition;
use tenure_core::ir::{Block, Body, Inst, Opcode, Value};
use tenure_core::strategy::Relocator;

use crate::lower::analysis::liveness::{Event, LiveSet, Liveness, Safepoints};
use crate::lower::analysis::ssa::{Forwarding, Renamer, Variable};

/// Every unwind edge on which a reference is live must lead to a token pad of its own.
pub(super) fn relocate(
    body: &mut Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
    liveness: &Liveness,
    back_end: &mut dyn Relocator,
) -> Result<(), Diagnostic> {
    let mut walk = Walk {
        renamer: Renamer::new(body, cfg, &liveness.live_in, &liveness.values),
        body,
        liveness,
        back_end,
    };
    let mut set = LiveSet::new(liveness.values.len());
    // The live variables of a block's safepoints, the first on top, and where each list begins.
    let (mut lists, mut starts) = (Vec::new(), Vec::new());
    for &block in cfg.order() {
        if safepoints.any_in(block) {
            liveness.live_out(walk.body, block, &mut set);
            liveness.walk_back(walk.body, block, safepoints, &mut set, |event, live| {
                if let Event::Safepoint(_) = event {
                    starts.push(lists.len());
                    lists.extend_from_slice(live.members());
                }
            });
        }
        walk.renamer.enter(walk.body, block);
        let mut next = walk.body.first(block);
        while let Some(inst) = next {
            next = walk.body.next(inst);
            if walk.body.opcode(inst) != Opcode::Phi {
                liveness.replace_uses(walk.body, inst, |_, it| walk.renamer[it]);
            }
            if let Some(variable) = liveness.variable(inst) {
                walk.renamer[variable] = inst.into();
            }
            if safepoints.contains(inst) {
                let start = starts.pop().unwrap_or_default();
                lists[start..].sort_unstable();
                walk.safepoint(block, inst, next, &lists[start..])?;
                lists.truncate(start);
                safepoints.forget(inst);
            } else if next.is_none() {
                liveness.replace_edge_uses(walk.body, block, |_, it| walk.renamer[it]);
                walk.renamer.leave(walk.body, block);
            }
        }
    }
    walk.renamer.finish(walk.body, Forwarding::default());
    Ok(())
}

struct Walk<'a> {
    body: &'a mut Body,
    liveness: &'a Liveness,
    renamer: Renamer<'a>,
    back_end: &'a mut dyn Relocator,
}

impl Walk<'_> {
    fn safepoint(
        &mut self,
        block: Block,
        call: Inst,
        next: Option<Inst>,
        live: &[Variable],
    ) -> Result<(), Diagnostic> {
        let before: SmallVec<[Value; 16]> = live
            .iter()
            .map(|&variable| self.renamer[variable])
            .collect();
        if let Some(next) = next {
            let token = self.back_end.wrap(self.body, call, &before)?;
            for (index, &variable) in live.iter().enumerate() {
                self.renamer[variable] =
                    self.back_end
                        .copy(self.body, token, index, before[index], next);
            }
            return Ok(());
        }
        let targets: Vec<Block> = self.body.successors(block).collect();
        let pad = targets
            .last()
            .and_then(|&unwind| self.body.first_after_phis(unwind));
        let anchors = [Some(call), pad].map(|it| after_definition(self.body, it?.into()));
        let token = self.back_end.wrap(self.body, call, &before)?;
        for ((target, token), anchor) in targets.into_iter().zip([Some(token), pad]).zip(anchors) {
            for &variable in &self.liveness.live_in[target.index()] {
                // The result of the invoke is live on its normal edge, but not during the call.
                if let (Ok(index), Some(token), Some(anchor)) =
                    (live.binary_search(&variable), token, anchor)
                {
                    self.renamer[variable] =
                        self.back_end
                            .copy(self.body, token, index, before[index], anchor);
                }
            }
            self.renamer.follow(block, target);
        }
        Ok(())
    }
}
