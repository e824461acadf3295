//! The roots `shadow-stack`: frames that a function links into a chain.

mod chain;
mod descriptor;
mod frame;
pub mod jit_chain;
mod nulling;
mod placement;

use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, GlobalId, Inst, ModuleId, Opcode, Type, Value};
use tenure_core::strategy::{
    BackEnd, Declared, Live, Reading, Reference, Scope, StrategySpec, Unwinding,
};

use self::chain::Chain;
use self::frame::{Frame, Unlinked};
use self::placement::{Needs, Placement};
use super::SHADOW_STACK;
use super::frame_anchors::anchor_around_tail_calls;

pub(super) struct Shadow;

impl BackEnd for Shadow {
    fn reading(&self) -> Reading {
        Reading::ShadowChain
    }

    fn begin(
        &self,
        context: &mut Context,
        module: ModuleId,
        functions: &[GlobalId],
    ) -> Result<(), Diagnostic> {
        chain::declare_chain(context, module, functions)
    }

    fn emit(&self, scope: &Scope, body: &mut Body, live: &mut dyn Live) -> Result<(), Diagnostic> {
        let (chain, slots, mut frame) = (Chain::of(scope), live.assign_slots(body), None);
        if !slots.is_empty()
            && slots.len() <= nulling::MOST_SLOTS
            && can_link_late(scope, body, live)
        {
            return link_where_needed(scope, body, live, chain, &slots);
        } else if !slots.is_empty() || !live.regions().is_empty() {
            let pushed = Frame::push(scope, body, chain, live.regions(), &slots, live.start());
            live.spill(body, &pushed.slots)?;
            frame = Some(pushed);
        }
        let declared = live.declared();
        // `llc` would unlink its frame from the thread that linked it.
        if !matches!(chain, Chain::Variable(_))
            && !declared.is_empty()
            && let Some(slots) = take_pointer_slots(scope, body, declared)
        {
            frame = Frame::push_declared(scope, body, chain, slots, frame);
        }
        frame::restore_chain_after_setjmp(scope, body, chain);
        if let Some(frame) = frame {
            guard_exits(scope, body, live, &frame, &|_| true)?;
        } else if !declared.is_empty() {
            live.exits(body, Unwinding::Llc)?;
        }
        Ok(())
    }

    fn gc_clause(&self, _: &StrategySpec, _: &[u8]) -> Option<&'static str> {
        Some(SHADOW_STACK)
    }

    /// A walk crosses these frames too, to reach statepoints or a JIT's code beneath them.
    fn finish(&self, context: &mut Context, module: ModuleId, _: &[GlobalId]) {
        anchor_around_tail_calls(context, module, &[]);
    }

    /// Nothing names the chain until lowering, but a library may say whether it is thread-local.
    fn globals(&self) -> &[&str] {
        &[chain::CHAIN]
    }
}

/// Stack memory is reported at every safepoint, and the graph does not show where `longjmp` comes from.
fn can_link_late(scope: &Scope, body: &Body, live: &dyn Live) -> bool {
    let is_obstacle = |inst| match body.call(scope.context, inst) {
        Some(call) => call.returns_twice() || body.opcode(inst) == Opcode::CallBr,
        None => body.opcode(inst).is_pad() && body.opcode(inst) != Opcode::LandingPad,
    };
    live.regions().is_empty() && live.declared().is_empty() && !body.all_insts().any(is_obstacle)
}

fn link_where_needed(
    scope: &Scope,
    body: &mut Body,
    live: &mut dyn Live,
    chain: Chain,
    kinds: &[Reference],
) -> Result<(), Diagnostic> {
    let (mut needs, start) = (Needs::find(body, live), live.start());
    // Just before a call, the accessor would have each of its arguments saved in a register.
    if matches!(chain, Chain::Accessor(_)) {
        needs.begin_with_blocks(body, start);
    }
    let unlinked = Unlinked::new(scope, body, chain, kinds, start);
    let frame = &unlinked.frame;
    live.spill(body, &frame.slots)?;
    let placement = Placement::find(scope, body, needs).unwrap_or_else(|| Placement::whole(start));
    let unwritten = nulling::unwritten(body, &frame.slots, &placement.links);
    let past = live
        .safepoints()
        .iter()
        .copied()
        .filter(|&it| placement.is_past(it));
    let needless = nulling::needless(scope, body, &frame.slots, past);
    for &anchor in &placement.unlinks {
        frame.pop(&mut scope.before(body, anchor));
    }
    for &anchor in &placement.links {
        unlinked.link(scope, &mut scope.before(body, anchor), unwritten[&anchor]);
    }
    needless.into_iter().for_each(|it| body.remove(it));
    guard_exits(scope, body, live, frame, &|it| placement.is_linked(it))
}

fn guard_exits(
    scope: &Scope,
    body: &mut Body,
    live: &mut dyn Live,
    frame: &Frame,
    is_linked: &dyn Fn(Inst) -> bool,
) -> Result<(), Diagnostic> {
    let exits = live.exits_where(body, Unwinding::Function, is_linked)?;
    for caught in exits.caught {
        frame.relink(&mut scope.before(body, caught));
    }
    for exit in exits.leaving {
        frame.pop(&mut scope.before(body, exit));
    }
    Ok(())
}

/// Removes the declarations, and returns each slot with its metadata. Changes nothing unless all the
/// slots are single pointers, the only roots whose layout a frame's map gives.
fn take_pointer_slots(
    scope: &Scope,
    body: &mut Body,
    declared: &[Declared],
) -> Option<Vec<(Inst, Value)>> {
    let context = scope.context;
    let root = |&Declared { slot, metadata, .. }: &Declared| {
        let ty = context.details(body.details(slot)).ty?;
        let is_pointer = context.address_space(ty).is_some()
            && scope.layout.size_of(context, ty) == scope.layout.size_of(context, Type::PTR);
        let mut counts = body.operands(slot).iter();
        let is_single = counts.all(|&count| body.int(context, count) == Some(1));
        (is_pointer && is_single && body.type_of(slot) == Type::PTR).then_some((slot, metadata))
    };
    let roots = declared.iter().map(root).collect::<Option<_>>()?;
    declared.iter().for_each(|it| body.remove(it.call));
    Some(roots)
}
