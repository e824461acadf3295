//! When each instruction of a coroutine may run: in the ramp or later, with the frame or without.
//!
//! A block's set of phases only grows, so it is visited at most once for each.

use tenure_core::analysis::Cfg;
use tenure_core::analysis::coroutine::{Step, Ways};
use tenure_core::ir::{Block, Body, Inst, Opcode};

use crate::lower::analysis::liveness::Safepoints;
use crate::lower::scope::Scope;

/// A set of phases. It is empty for code that cannot run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct When(u8);

impl When {
    /// In the ramp, before the frame exists.
    pub(super) const PROLOGUE: Self = Self(1);
    /// In the ramp, with the frame.
    const STARTED: Self = Self(2);
    /// In the ramp, past a suspension. The frame is someone else's to resume and destroy.
    const RETURNING: Self = Self(4);
    /// In the ramp, once the frame is freed or the coroutine has ended.
    const FINISHED: Self = Self(8);
    /// After a suspension, with the frame.
    pub(super) const RESUMED: Self = Self(16);
    /// After that, on the way out of another suspension.
    const LEAVING: Self = Self(32);
    /// Or once the frame is freed, and before any safepoint.
    pub(super) const FREED: Self = Self(64);
    /// After such a safepoint.
    const EXPOSED: Self = Self(128);

    pub(super) const EPILOGUE: Self = Self::RETURNING.or(Self::FINISHED);
    pub(super) const IN_RAMP: Self = Self::PROLOGUE.or(Self::STARTED).or(Self::EPILOGUE);
    const WITH_FRAME: Self = Self::STARTED.or(Self::RESUMED);
    /// Where the stack cannot be relied on to hold a reference.
    pub(super) const UNSHELTERED: Self = Self::RESUMED.or(Self::LEAVING).or(Self::EXPOSED);

    pub(super) const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(super) fn may_be(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(super) fn may_lack_frame(self) -> bool {
        self.without(Self::WITH_FRAME) != Self::default()
    }

    pub(super) fn has_frame(self) -> bool {
        self.may_be(Self::WITH_FRAME) && !self.may_lack_frame()
    }

    fn turn(self, from: Self, into: Self) -> Self {
        match self.may_be(from) {
            true => self.without(from).or(into),
            false => self,
        }
    }

    fn after(self, step: Option<Step>, is_safepoint: bool) -> Self {
        let finished = self.turn(Self::STARTED.or(Self::RETURNING), Self::FINISHED);
        match step {
            Some(Step::Begin) => self.turn(Self::PROLOGUE, Self::STARTED),
            Some(Step::Free) => finished.turn(Self::RESUMED, Self::FREED),
            Some(Step::Suspend) => {
                let left = self.turn(Self::STARTED, Self::RETURNING);
                left.turn(Self::RESUMED, Self::LEAVING).or(Self::RESUMED)
            }
            Some(Step::End) => Self(finished.0 & Self::IN_RAMP.0),
            _ if is_safepoint => self.turn(Self::FREED, Self::EXPOSED),
            _ => self,
        }
    }

    /// Clang lets the way out of a suspension join other paths, and parts them again by a flag. Code
    /// that is bound to free the frame has it, however it was reached.
    fn with_frame_again(self) -> Self {
        self.turn(Self::RETURNING, Self::STARTED)
            .turn(Self::LEAVING, Self::RESUMED)
    }
}

/// What may come first after the start of a block.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Outlook {
    /// A suspension, or `llvm.coro.free`.
    pub(super) needs_frame: bool,
    /// `llvm.coro.end`, or a return.
    pub(super) ends: bool,
    unwinds: bool,
}

impl Outlook {
    /// By block.
    pub(super) fn of_all(scope: &Scope, body: &Body, cfg: &Cfg) -> Vec<Self> {
        let own = |block| {
            body.insts(block).find_map(|inst| {
                let step = Step::of(scope.context, body, inst);
                let outlook = Self {
                    needs_frame: matches!(step, Some(Step::Free | Step::Suspend)),
                    ends: step == Some(Step::End) || body.opcode(inst) == Opcode::Ret,
                    unwinds: body.opcode(inst) == Opcode::Resume,
                };
                Some(outlook).filter(|&it| it != Self::default())
            })
        };
        let mut all = vec![Self::default(); body.block_count()];
        let (mut is_settled, mut pending) = (vec![false; all.len()], Vec::new());
        for (block, outlook) in cfg.order().iter().filter_map(|&it| Some((it, own(it)?))) {
            (all[block.index()], is_settled[block.index()]) = (outlook, true);
            pending.push(block);
        }
        while let Some(block) = pending.pop() {
            let later = all[block.index()];
            for &from in cfg
                .predecessors(block)
                .iter()
                .filter(|it| !is_settled[it.index()])
            {
                let known = all[from.index()];
                all[from.index()] = Self {
                    needs_frame: known.needs_frame || later.needs_frame,
                    ends: known.ends || later.ends,
                    unwinds: known.unwinds || later.unwinds,
                };
                pending.extend((all[from.index()] != known).then_some(from));
            }
        }
        all
    }

    fn surely_needs_frame(self) -> bool {
        self.needs_frame && !self.ends && !self.unwinds
    }
}

/// For each instruction, the phases in which it may begin.
pub(super) struct Phases(Vec<When>);

impl Phases {
    pub(super) fn new(scope: &Scope, body: &Body, cfg: &Cfg, safepoints: &Safepoints) -> Self {
        let outlooks = Outlook::of_all(scope, body, cfg);
        let mut phases = vec![When::default(); body.inst_count()];
        let mut on_entry = vec![When::default(); body.block_count()];
        let mut pending = Vec::from_iter(body.entry());
        pending
            .iter()
            .for_each(|entry| on_entry[entry.index()] = When::PROLOGUE);
        while let Some(block) = pending.pop() {
            let (mut when, mut ways) = (on_entry[block.index()], None);
            for inst in body.insts(block) {
                let step = Step::of(scope.context, body, inst);
                phases[inst.index()] = when;
                when = when.after(step, safepoints.contains(inst));
                if step == Some(Step::Suspend) {
                    ways = Ways::of(scope.context, body, inst);
                }
            }
            let edges = match (ways, ramp_test(scope, body, block)) {
                (Some(ways), _) => vec![
                    (ways.leave, when.without(When::RESUMED)),
                    (ways.resume, When::RESUMED),
                    (ways.destroy, When::RESUMED),
                ],
                (_, Some([in_ramp, later])) => vec![
                    (in_ramp, When(when.0 & When::IN_RAMP.0)),
                    (later, when.without(When::IN_RAMP)),
                ],
                _ => body.successors(block).map(|next| (next, when)).collect(),
            };
            for (next, mut when) in edges {
                if outlooks[next.index()].surely_needs_frame() {
                    when = when.with_frame_again();
                }
                let known = &mut on_entry[next.index()];
                pending.extend((known.or(when) != *known).then_some(next));
                *known = known.or(when);
            }
        }
        Self(phases)
    }

    pub(super) fn of(&self, inst: Inst) -> When {
        self.0[inst.index()]
    }
}

/// Where a block goes in the ramp and where later, if it ends by asking which it is in.
fn ramp_test(scope: &Scope, body: &Body, block: Block) -> Option<[Block; 2]> {
    let branch = body
        .last(block)
        .filter(|&it| body.opcode(it) == Opcode::Br)?;
    let &[condition, then, otherwise] = body.operands(branch) else {
        return None;
    };
    let (then, otherwise) = (then.as_block()?, otherwise.as_block()?);
    match Step::of(scope.context, body, condition.as_inst()?)? {
        Step::IsInRamp => Some([then, otherwise]),
        Step::UnwindingEnd => Some([otherwise, then]),
        _ => None,
    }
}
