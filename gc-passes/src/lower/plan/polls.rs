//! Polls: calls of the strategy's hook at the entry of a function and on each of its cycles.
//!
//! A cycle is polled at its header, after the phis. The fewest values are live there, one poll
//! serves every latch, and no `musttail` call can come before it.

mod cycles;
mod funclets;
mod trips;

use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::ir::{
    Block, Body, Bundle, Details, Global, GlobalId, Inst, Intrinsic, Opcode, Symbol, Type,
};
use tenure_core::strategy::{GcStrategy, PollSite};

use crate::calls::may_have_cycle;
use funclets::Funclets;

fn hook_name<'a>(
    context: &Context,
    function: GlobalId,
    strategy: &'a dyn GcStrategy,
) -> Option<&'a str> {
    let spec = strategy.spec();
    let hook = spec.poll.hook.as_deref()?;
    let is_defined = || {
        let found = context.find_global(context.module_of(function), hook);
        found.is_some_and(|hook| !context.global(hook).is_declaration())
    };
    let name = context.global(function).name();
    let exempt = spec.poll.at.is_empty()
        || (spec.poll.only_if_defined && !is_defined())
        || context.is_lowered(function)
        || strategy.is_hook(name)
        || context.is_naked(function)
        || strategy.takes_for_leaf(context, function);
    (!exempt).then_some(hook)
}

/// Whether `function` is one that gets polls.
pub(crate) fn is_polled(context: &Context, function: GlobalId, strategy: &dyn GcStrategy) -> bool {
    hook_name(context, function, strategy).is_some()
}

/// Whether lowering will add at least one poll to `function`.
pub(crate) fn are_needed(
    context: &Context,
    function: GlobalId,
    body: &Body,
    strategy: &dyn GcStrategy,
) -> bool {
    hook_name(context, function, strategy).is_some_and(|name| {
        let planner = Planner {
            context,
            body,
            strategy,
            hook: context.find_global(context.module_of(function), name),
        };
        !planner.anchors().is_empty()
    })
}

/// Adds plain calls of the hook where the strategy wants polls, and returns how many.
pub(crate) fn place(
    context: &Context,
    function: GlobalId,
    body: &mut Body,
    strategy: &dyn GcStrategy,
) -> usize {
    let Some(name) = hook_name(context, function, strategy) else {
        return 0;
    };
    let declare = || Global::function(name, context.function_type(Type::VOID, &[]));
    let hook = context.require_global(context.module_of(function), name.as_bytes(), declare);
    let planner = Planner {
        context,
        body,
        strategy,
        hook: Some(hook),
    };
    let anchors = planner.anchors();
    if anchors.is_empty() {
        return 0;
    }
    let mut details = Details::of_type(context.function_type(Type::VOID, &[]));
    if let Some(function) = context.global(hook).as_function() {
        details.call.convention = function.convention.clone();
    }
    let plain = context.intern_details(&details);
    let callee = body.import(context, context.address_of(hook));
    let funclets = Funclets::new(body);
    let has_position = |body: &Body, inst: Inst| body.attachment(inst, Symbol::DEBUG).is_some();
    let first_with_position = body.all_insts().find(|&inst| has_position(body, inst));
    for &anchor in &anchors {
        let poll = match funclets.enclosing(body, anchor) {
            None => body.create_inst(Opcode::Call, Type::VOID, plain, &[callee]),
            Some(pad) => {
                let tag = b"funclet"[..].into();
                let bundled = context.edit_details(plain, |details| {
                    details.call.bundles.push(Bundle { tag, len: 1 });
                });
                body.create_inst(Opcode::Call, Type::VOID, bundled, &[callee, pad.into()])
            }
        };
        body.insert_before(poll, anchor);
        let origin = first_with_position.map_or(anchor, |fallback| {
            let mut rest = std::iter::successors(Some(anchor), |&inst| body.next(inst));
            rest.find(|&inst| has_position(body, inst))
                .unwrap_or(fallback)
        });
        body.inherit_position(poll, origin, Symbol::DEBUG);
    }
    anchors.len()
}

/// Decides where one body needs polls.
struct Planner<'a> {
    context: &'a Context,
    body: &'a Body,
    strategy: &'a dyn GcStrategy,
    /// Absent if the module does not declare it yet.
    hook: Option<GlobalId>,
}

impl Planner<'_> {
    /// The instructions that a poll must come before.
    fn anchors(&self) -> Vec<Inst> {
        let (body, poll) = (self.body, &self.strategy.spec().poll);
        let mut anchors = Vec::new();
        if poll.at.contains(&PollSite::Entry) {
            anchors.extend(body.entry().and_then(|entry| self.entry_anchor(entry)));
        }
        if poll.at.contains(&PollSite::Loops) && may_have_cycle(body) {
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
                    return anchor.filter(|_| !(target == self.hook && self.polls(inst)));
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
        let address = self.body.type_of(self.body.operands(store)[1]);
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
                strategy.spec().poll.at.contains(&PollSite::Entry)
                    && context.is_exact_definition(callee)
                    && hook_name(context, callee, strategy)
                        .is_some_and(|hook| Some(hook) == self.strategy.spec().poll.hook.as_deref())
            })
        };
        call.target()
            .is_some_and(|callee| Some(callee) == self.hook || polls_at_entry(callee))
            && self.strategy.may_collect(&call)
    }
}
