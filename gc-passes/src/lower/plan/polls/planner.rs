//! Decides where one function polls, and what its callers may rely on.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::analysis::{Cfg, Dominators, coroutine};
use tenure_core::emit::after_definition;
use tenure_core::ir::{Block, Body, Call, GlobalId, Inst, Intrinsic, Opcode};
use tenure_core::strategy::{GcStrategy, Polls};

use super::{Placement, Polled, cycles, recursion, strips, trips};
use crate::calls::{is_debug, may_have_cycle};

/// What some code does about polls, if it runs to its end.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Effect {
    /// It polls.
    Polls,
    /// It polls, or takes no more than about this many instructions.
    Brief(u64),
    /// It may recurse, or take long.
    Open,
}

impl Effect {
    /// The effect of both, in either order.
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Polls, _) | (_, Self::Polls) => Self::Polls,
            (Self::Brief(one), Self::Brief(other)) => Self::Brief(one.saturating_add(other)),
            _ => Self::Open,
        }
    }
}

pub(super) struct Planner<'a> {
    pub(super) context: &'a Context,
    pub(super) function: GlobalId,
    pub(super) body: &'a Body,
    pub(super) strategy: &'a dyn GcStrategy,
    pub(super) polls: Polls,
    pub(super) polled: &'a FxHashMap<GlobalId, Polled<'a>>,
    /// Of the functions that are planned already.
    pub(super) effects: &'a FxHashMap<GlobalId, Effect>,
}

impl Planner<'_> {
    pub(super) fn plan(&self) -> (Placement, Effect) {
        let (context, body, polls) = (self.context, self.body, self.polls);
        let (cfg, mut placement) = (Cfg::new(body), Placement::default());
        let mut effects = vec![Effect::Brief(0); body.block_count()];
        for &block in cfg.order() {
            let each = body.insts(block).map(|it| self.effect(it));
            effects[block.index()] = each.fold(Effect::Brief(0), Effect::and);
        }
        // A coroutine is entered in its middle too, so its paths say nothing of what has polled.
        let at_entry = polls.at_entry
            || polls.before_recursion && coroutine::is_unsplit(context, self.function);
        if at_entry {
            let anchor = body.entry().and_then(|it| self.entry_anchor(it));
            placement.anchors.extend(anchor);
        }
        let mut trips = 1;
        if polls.in_loops && may_have_cycle(body) {
            trips = self.poll_cycles(&cfg, &mut effects, &mut placement);
        }
        if polls.in_loops {
            // A `longjmp` closes a cycle that the graph does not show.
            let calls = body.all_insts().filter_map(|it| body.call(context, it));
            let landings = calls.filter(Call::returns_twice);
            (placement.anchors)
                .extend(landings.filter_map(|it| after_definition(body, it.inst().into())));
        }
        if at_entry {
            return (placement, Effect::Polls);
        } else if !polls.before_recursion {
            return (placement, Effect::Open);
        }
        if let Some(block) = recursion::block_to_poll(context, body, &cfg, &effects) {
            effects[block.index()] = Effect::Polls;
            placement.anchors.extend(self.anchor(block));
        }
        let effect = recursion::effect(context, body, &cfg, &effects, trips);
        (placement, effect)
    }

    /// Returns how often a block may then run between two polls.
    fn poll_cycles(&self, cfg: &Cfg, effects: &mut [Effect], placement: &mut Placement) -> u64 {
        let (context, body, polls) = (self.context, self.body, self.polls);
        let mut exempt = trips::short_loops(context, body, cfg, polls.max_unpolled_trips);
        let mut trips = match exempt.contains(&true) {
            true => u64::from(polls.max_unpolled_trips),
            false => 1,
        };
        placement.strips = strips::find(context, body, cfg, &exempt, polls.strip_trips);
        if !placement.strips.is_empty() {
            trips *= u64::from(polls.strip_trips);
        }
        for strip in &placement.strips {
            exempt[strip.header.index()] = true;
        }
        let to_poll = |effects: &[Effect]| {
            cycles::blocks_to_poll(body, cfg, &exempt, |it| {
                effects[it.index()] == Effect::Polls
            })
        };
        let (mut headers, mut dominators) = (to_poll(effects), None);
        let later = headers
            .iter()
            .filter_map(|&it| self.first_open_block(cfg, effects, it, &mut dominators));
        let later = Vec::from_iter(later);
        if !later.is_empty() {
            later
                .iter()
                .for_each(|it| effects[it.index()] = Effect::Polls);
            headers = to_poll(effects);
        }
        for block in later.into_iter().chain(headers) {
            effects[block.index()] = Effect::Polls;
            placement.anchors.extend(self.anchor(block));
        }
        trips
    }

    /// A block with an open call that every trip reaches after the tests that begin a loop. The optimiser
    /// makes such a loop of tree recursion, and with the poll there, the leaves of the tree have none.
    fn first_open_block(
        &self,
        cfg: &Cfg,
        effects: &[Effect],
        header: Block,
        dominators: &mut Option<Dominators>,
    ) -> Option<Block> {
        const MOST_TESTS: usize = 4;
        let latch = cycles::sole_latch(cfg, header)?;
        let onward = |&block: &Block| {
            let mut next = self.body.successors(block);
            let dominators = dominators.get_or_insert_with(|| Dominators::new(cfg));
            next.find(|&it| cfg.predecessors(it) == [block] && dominators.dominates(it, latch))
        };
        let mut chain = std::iter::successors(Some(header), onward).take(MOST_TESTS + 1);
        chain
            .find(|it| effects[it.index()] == Effect::Open)
            .filter(|&it| it != header)
    }

    /// The first place in a block where a poll can go.
    fn anchor(&self, block: Block) -> Option<Inst> {
        let body = self.body;
        if Some(block) == body.entry() {
            return self.entry_anchor(block);
        }
        let first = body.first_after_phis(block);
        let mut rest = std::iter::successors(first, |&inst| body.next(inst));
        rest.find(|&inst| !body.opcode(inst).is_pad() && !self.takes_apart(inst))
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
                    let call = body.call(context, inst);
                    let polls = |it: Call| self.calls_hook(&it) && self.strategy.may_collect(&it);
                    return anchor.filter(|_| !call.is_some_and(polls));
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

    fn calls_hook(&self, call: &Call) -> bool {
        let hook = self.strategy.poll_hook();
        hook.is_some_and(|it| call.target_name() == Some(it.as_bytes()))
    }

    fn effect(&self, inst: Inst) -> Effect {
        let (context, body, strategy) = (self.context, self.body, self.strategy);
        // Debug info must not change the code.
        let is_debug = is_debug(context, body, inst);
        let Some(call) = body.call(context, inst).filter(|_| !is_debug) else {
            return Effect::Brief(u64::from(!is_debug));
        };
        let collects = strategy.may_collect(&call);
        let name = call.target_name().unwrap_or_default();
        // The plan overrules a mark on the call of a function that polls.
        match call
            .target()
            .and_then(|it| self.effect_of_callee(it, &call))
        {
            Some(Effect::Polls) if !collects => Effect::Open,
            Some(effect) => effect,
            None if !collects => Effect::Brief(1),
            None if self.calls_hook(&call) => Effect::Polls,
            None if strategy.is_allocator(name) && self.polls.by_allocating => Effect::Polls,
            None if strategy.is_allocator(name) => Effect::Brief(1),
            None => Effect::Open,
        }
    }

    /// `None` for a function that gets no polls.
    fn effect_of_callee(&self, callee: GlobalId, call: &Call) -> Option<Effect> {
        let context = self.context;
        let &Polled {
            strategy, polls, ..
        } = self.polled.get(&callee)?;
        let is_alike = match strategy.poll_hook() {
            None => context.strategy_name_of(callee) == context.strategy_name_of(self.function),
            hook => hook == self.strategy.poll_hook(),
        };
        // An effect says nothing of a call that throws, and a handler can call again.
        let is_caught = call.invoke_targets().is_some() && !call.never_unwinds() && !polls.at_entry;
        let is_known = is_alike && context.is_exact_definition(callee) && !is_caught;
        let effect = self.effects.get(&callee).filter(|_| is_known);
        Some(effect.copied().unwrap_or(Effect::Open))
    }
}
