//! The `statepoint` roots: each live reference is relocated, and later uses see the copy.

use std::cell::LazyCell;

use smallvec::SmallVec;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Block, Body, Inst, Opcode, Type, Value};

use super::folding::Opaque;
use super::statepoint::Statepoints;
use crate::lower::liveness::{Event, LiveSet, Liveness, Safepoints};
use crate::lower::scope::{Scope, after_definition};
use crate::lower::ssa::{Forwarding, Renamer, Variable};

/// More relocates at one safepoint than this take `llc` too long, whatever the average.
const MOST_RELOCATES: usize = 4096;

/// Whether `llc` is known to relocate every live value rightly, and in reasonable time.
pub(super) fn is_possible(
    scope: &Scope,
    body: &Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
    liveness: &Liveness,
) -> bool {
    let limit = scope.strategy.spec().relocate_limit as usize;
    let is_few = liveness.total_live <= limit.saturating_mul(safepoints.all().len())
        && liveness.most_live <= MOST_RELOCATES;
    let opaque = LazyCell::new(|| Opaque::find(scope, body, cfg));
    // A vector is spilled even if it is constant.
    let may_fold = |&variable: &u32| {
        let value = liveness.values[variable as usize];
        scope.context.lane_count(body.type_of(value)).is_none() && !opaque.contains(value)
    };
    let can_unwind = |&call: &Inst| {
        let unwind = body
            .call(scope.context, call)
            .and_then(|it| it.invoke_targets())
            .map(|it| it.1);
        unwind.is_none_or(|unwind| {
            let live = &liveness.live_in[unwind.index()];
            let is_token =
                |pad| body.opcode(pad) == Opcode::LandingPad && body.type_of(pad) == Type::TOKEN;
            live.is_empty()
                || body.first(unwind).is_some_and(is_token) && !live.iter().any(may_fold)
        })
    };
    // `llc` spills a vector whole, which it cannot do at every length.
    let is_spillable = |&value: &Value| {
        scope
            .context
            .lane_count(body.type_of(value))
            .is_none_or(|it| it > 1 && it.is_power_of_two())
    };
    let invokes = safepoints
        .all()
        .iter()
        .filter(|&&it| body.opcode(it) == Opcode::Invoke);
    is_few && invokes.into_iter().all(can_unwind) && liveness.values.iter().all(is_spillable)
}

/// Every unwind edge on which a reference is live must lead to a token pad of its own.
pub(super) fn relocate(
    body: &mut Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
    liveness: &Liveness,
    statepoints: &mut Statepoints,
) -> Result<(), Diagnostic> {
    let mut relocator = Relocator {
        renamer: Renamer::new(body, cfg, &liveness.live_in, &liveness.values),
        body,
        liveness,
        statepoints,
    };
    let mut set = LiveSet::new(liveness.values.len());
    // The live variables of a block's safepoints, the first on top, and where each list begins.
    let (mut lists, mut starts) = (Vec::new(), Vec::new());
    for &block in cfg.order() {
        if safepoints.any_in(block) {
            liveness.live_out(relocator.body, block, &mut set);
            liveness.walk_back(
                relocator.body,
                block,
                safepoints,
                &mut set,
                |event, live| {
                    if let Event::Safepoint(_) = event {
                        starts.push(lists.len());
                        lists.extend_from_slice(live.members());
                    }
                },
            );
        }
        relocator.renamer.enter(relocator.body, block);
        let mut next = relocator.body.first(block);
        while let Some(inst) = next {
            next = relocator.body.next(inst);
            if relocator.body.opcode(inst) != Opcode::Phi {
                (0..relocator.body.operands(inst).len()).for_each(|it| relocator.rename(inst, it));
            }
            if let Some(variable) = liveness.variable(relocator.body, inst) {
                relocator.renamer[variable] = inst.into();
            }
            if safepoints.contains(inst) {
                let start = starts.pop().unwrap_or_default();
                lists[start..].sort_unstable();
                relocator.safepoint(block, inst, next, &lists[start..])?;
                lists.truncate(start);
                safepoints.forget(inst);
            } else if next.is_none() {
                for &(phi, position) in &liveness.edge_uses[block.index()] {
                    relocator.rename(phi, position as usize);
                }
                relocator.renamer.leave(relocator.body, block);
            }
        }
    }
    relocator
        .renamer
        .finish(relocator.body, Forwarding::default());
    Ok(())
}

struct Relocator<'a, 'b> {
    body: &'a mut Body,
    liveness: &'a Liveness,
    renamer: Renamer<'a>,
    statepoints: &'a mut Statepoints<'b>,
}

impl Relocator<'_, '_> {
    fn rename(&mut self, user: Inst, position: usize) {
        if let Some(variable) = self
            .liveness
            .variable(self.body, self.body.operands(user)[position])
        {
            self.body.operands_mut(user)[position] = self.renamer[variable];
        }
    }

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
            let token = self.statepoints.wrap(self.body, call, &before)?;
            for (index, &variable) in live.iter().enumerate() {
                self.renamer[variable] =
                    self.statepoints
                        .relocate(self.body, token, [index; 2], before[index], next);
            }
            return Ok(());
        }
        let targets: Vec<Block> = self.body.successors(block).collect();
        let pad = targets
            .last()
            .and_then(|&unwind| self.body.first_after_phis(unwind));
        let anchors = [Some(call), pad].map(|it| after_definition(self.body, it?.into()));
        let token = self.statepoints.wrap(self.body, call, &before)?;
        for ((target, token), anchor) in targets.into_iter().zip([Some(token), pad]).zip(anchors) {
            for &variable in &self.liveness.live_in[target.index()] {
                // The result of the invoke is live on its normal edge, but not during the call.
                if let (Ok(index), Some(token), Some(anchor)) =
                    (live.binary_search(&variable), token, anchor)
                {
                    self.renamer[variable] = self.statepoints.relocate(
                        self.body,
                        token,
                        [index; 2],
                        before[index],
                        anchor,
                    );
                }
            }
            self.renamer.follow(block, target);
        }
        Ok(())
    }
}
