//! Polls: the strategy's code at the entry of a function and on each of its cycles.
//!
//! A cycle is polled at its header, after the phis. The fewest values are live there, one poll
//! serves every latch, and no `musttail` call can come before it.

mod cycles;
mod funclets;
mod trips;

use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Block, Body, Bundle, GlobalId, Inst, Intrinsic, Opcode, Symbol};
use tenure_core::strategy::{GcStrategy, Polls};

use self::funclets::Funclets;
use crate::calls::may_have_cycle;
use crate::lower::scope::Scope;

/// `None` unless the function gets polls.
fn polls_of(context: &Context, function: GlobalId, strategy: &dyn GcStrategy) -> Option<Polls> {
    let polls = strategy
        .safepoints()
        .polls(context, function, strategy.spec());
    let exempt = !polls.any()
        || context.is_lowered(function)
        || strategy.is_hook(context.global(function).name())
        || context.is_naked(function)
        || strategy.takes_for_leaf(context, function);
    (!exempt).then_some(polls)
}

/// Whether `function` is one that gets polls.
pub(crate) fn is_polled(context: &Context, function: GlobalId, strategy: &dyn GcStrategy) -> bool {
    polls_of(context, function, strategy).is_some()
}

/// The instructions that a poll must come before.
fn anchors(
    context: &Context,
    function: GlobalId,
    body: &Body,
    strategy: &dyn GcStrategy,
) -> Vec<Inst> {
    let Some(polls) = polls_of(context, function, strategy) else {
        return Vec::new();
    };
    let hook = strategy
        .poll_hook()
        .and_then(|name| context.find_global(context.module_of(function), name));
    Planner {
        context,
        function,
        body,
        strategy,
        hook,
    }
    .anchors(polls)
}

/// Whether lowering will add at least one poll to `function`.
pub(crate) fn are_needed(
    context: &Context,
    function: GlobalId,
    body: &Body,
    strategy: &dyn GcStrategy,
) -> bool {
    !anchors(context, function, body, strategy).is_empty()
}

/// Has the strategy write its polls, and returns how many.
pub(in crate::lower) fn place(scope: &Scope, body: &mut Body) -> Result<usize, Diagnostic> {
    let anchors = anchors(scope.context, scope.function, body, scope.strategy);
    if anchors.is_empty() {
        return Ok(0);
    }
    let funclets = Funclets::new(body);
    let pads = Vec::from_iter(anchors.iter().map(|&it| funclets.enclosing(body, it)));
    let has_position = |body: &Body, inst: Inst| body.attachment(inst, Symbol::DEBUG).is_some();
    let first_with_position = body.all_insts().find(|&inst| has_position(body, inst));
    for (&anchor, pad) in anchors.iter().zip(pads) {
        let origin = first_with_position.map_or(anchor, |fallback| {
            let mut rest = std::iter::successors(Some(anchor), |&inst| body.next(inst));
            rest.find(|&inst| has_position(body, inst))
                .unwrap_or(fallback)
        });
        let first_new = body.inst_count();
        let safepoints = scope.strategy.safepoints();
        safepoints.emit_poll(scope, scope.before(body, anchor).on_behalf_of(origin))?;
        let added = (first_new..body.inst_count()).map(Inst::from_index);
        if let Some(pad) = pad {
            added
                .clone()
                .for_each(|inst| name_funclet(scope, body, inst, pad));
        }
        let is_call = |inst| {
            body.call(scope.context, inst)
                .is_some_and(|it| it.intrinsic().is_none() && !it.is_inline_asm())
        };
        if !added.clone().any(is_call) && !scope.strategy.roots().is_conservative() {
            let message =
                "the strategy's poll makes no call, so no roots are known where it stops a thread";
            let help =
                "write a call, and turn it into a load that faults in a pass after `Stage::Roots`";
            return Err(Diagnostic::error("invalid-strategy", message)
                .at_inst(body, anchor)
                .help(help));
        }
    }
    Ok(anchors.len())
}

fn name_funclet(scope: &Scope, body: &mut Body, inst: Inst, pad: Inst) {
    if body.opcode(inst) == Opcode::Call {
        let tag = b"funclet"[..].into();
        let bundled = scope.context.edit_details(body.details(inst), |details| {
            details.call.bundles.push(Bundle { tag, len: 1 });
        });
        let operands = [body.operands(inst), &[pad.into()]].concat();
        body.redefine(inst, Opcode::Call, body.type_of(inst), bundled, &operands);
    }
}

/// Decides where one body needs polls.
struct Planner<'a> {
    context: &'a Context,
    function: GlobalId,
    body: &'a Body,
    strategy: &'a dyn GcStrategy,
    /// Absent if the module does not declare it yet.
    hook: Option<GlobalId>,
}

impl Planner<'_> {
    fn anchors(&self, poll: Polls) -> Vec<Inst> {
        let (body, mut anchors) = (self.body, Vec::new());
        if poll.at_entry {
            anchors.extend(body.entry().and_then(|entry| self.entry_anchor(entry)));
        }
        if poll.in_loops && may_have_cycle(body) {
            let cfg = Cfg::new(body);
            let short = trips::short_loops(self.context, body, &cfg, poll.max_unpolled_trips);
            let polls = |block| body.insts(block).any(|inst| self.polls(inst));
            let blocks = cycles::blocks_to_poll(body, &cfg, &short, polls);
            anchors.extend(blocks.into_iter().filter_map(|block| {
                let first = body.first_after_phis(block)?;
                let mut rest = std::iter::successors(Some(first), |&inst| body.next(inst));
                rest.find(|&inst| !body.opcode(inst).is_pad() && !self.takes_apart(inst))
            }));
        }
        anchors
    }

    /// The end of the code that sets up the frame, unless a poll follows it already. That code
    /// includes stores, since a front end that declares roots by hand saves its arguments there.
    fn entry_anchor(&self, entry: Block) -> Option<Inst> {
        let (context, body) = (self.context, self.body);
        let mut anchor = body.first(entry);
        for inst in body.insts(entry) {
            match (body.opcode(inst), body.intrinsic(context, inst)) {
                (Opcode::Alloca, _) | (_, Some(Intrinsic::GcRoot)) => anchor = body.next(inst),
                _ if self.takes_apart(inst) => anchor = body.next(inst),
                (Opcode::Store, _) if !self.stores_into_heap(inst) => anchor = body.next(inst),
                (Opcode::DebugRecord | Opcode::GetElementPtr | Opcode::BitCast, _)
                | (_, Some(Intrinsic::Debug | Intrinsic::LifetimeStart | Intrinsic::Memset)) => {}
                _ => {
                    let target = body.call(context, inst).and_then(|call| call.target());
                    return anchor.filter(|_| {
                        !(target.is_some() && target == self.hook && self.polls(inst))
                    });
                }
            }
        }
        anchor
    }

    /// Whether an instruction is one of those that take the references out of a parameter or a pad.
    fn takes_apart(&self, inst: Inst) -> bool {
        let body = self.body;
        match (body.opcode(inst), body.operands(inst)) {
            (Opcode::ExtractValue, &[whole]) => {
                whole.as_inst().is_none_or(|it| body.opcode(it).is_pad())
            }
            (Opcode::InsertValue, &[_, member]) => member.is_constant(),
            _ => false,
        }
    }

    fn stores_into_heap(&self, store: Inst) -> bool {
        let address = self.body.type_of(self.body.accessed(store));
        self.strategy.is_reference(self.context, address)
    }

    /// Whether `inst` surely polls. A call that merely may collect does not.
    fn polls(&self, inst: Inst) -> bool {
        let context = self.context;
        let Some(call) = self.body.call(context, inst) else {
            return false;
        };
        let polls_at_entry = |callee| {
            let strategy = context.strategy_of(callee).ok().flatten();
            strategy.is_some_and(|strategy| {
                let is_alike = match strategy.poll_hook() {
                    None => {
                        context.strategy_name_of(callee) == context.strategy_name_of(self.function)
                    }
                    hook => hook == self.strategy.poll_hook(),
                };
                is_alike
                    && context.is_exact_definition(callee)
                    && polls_of(context, callee, strategy).is_some_and(|it| it.at_entry)
            })
        };
        call.target()
            .is_some_and(|callee| Some(callee) == self.hook || polls_at_entry(callee))
            && self.strategy.may_collect(&call)
    }
}
