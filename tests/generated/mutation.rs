//! Faults that a lowering might have, put into correct output one at a time.

use fastrand::Rng;
use tenure::Context;
use tenure_core::analysis::Cfg;
use tenure_core::ir::{
    Body, Bundle, Call, Global, GlobalKind, Inst, Intrinsic, ModuleId, Opcode, Type, Value,
};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Break {
    /// Code goes on using a reference in place of its relocated copy.
    DropRelocate,
    /// A derived pointer moves with some other object.
    SwapBase,
    /// One statepoint reports a slot too few.
    OmitSlot,
    /// A shadow frame's map lists a root too few.
    OmitRoot,
    /// A reference that was reloaded after a safepoint is used as it was before.
    DropReload,
    /// A local is not nulled when its lifetime starts.
    DropNulling,
    /// A local's lifetime starts only after the next call.
    StartLate,
    /// A shadow frame goes on pointing at a local that has ended.
    KeepAddress,
    /// A shadow frame is not linked, or not unlinked, in one place.
    SkipChain,
}

impl Break {
    /// Each fault, with a strategy whose output can have it.
    pub(crate) const ALL: &[(Self, &str)] = &[
        (Self::DropRelocate, "relocating"),
        (Self::SwapBase, "relocating"),
        (Self::OmitSlot, "slots"),
        (Self::OmitRoot, "shadow"),
        (Self::DropReload, "slots"),
        (Self::DropReload, "shadow"),
        (Self::DropNulling, "statepoint-example"),
        (Self::DropNulling, "shadow"),
        (Self::StartLate, "slots"),
        (Self::KeepAddress, "shadow"),
        (Self::SkipChain, "shadow"),
    ];

    /// Breaks one random place in the first generated function, which always runs.
    pub(crate) fn apply(self, context: &mut Context, module: ModuleId, seed: u64) -> Option<()> {
        let function = context.find_global(module, "f0")?;
        let mut results = context.update_bodies(&[function], |context, _, body| {
            let mut rng = Rng::with_seed(seed);
            let mut insts: Vec<_> = body.all_insts().collect();
            rng.shuffle(&mut insts);
            let cfg = Cfg::new(body);
            insts.into_iter().find_map(|inst| match self {
                Self::DropRelocate => drop_relocate(context, body, inst),
                Self::SwapBase => swap_base(context, body, inst, &mut rng),
                Self::OmitSlot => omit_slot(context, body, inst),
                Self::OmitRoot => omit_root(context, body, inst),
                Self::DropReload => drop_reload(context, body, &cfg, inst),
                Self::DropNulling => drop_nulling(context, body, inst),
                Self::StartLate => start_late(context, body, inst),
                Self::KeepAddress => keep_address(context, body, inst),
                Self::SkipChain => skip_chain(context, body, inst),
            })
        });
        results.pop()?.1
    }
}

/// The `"gc-live"` bundle of a relocate's statepoint, and the places there of its pair.
fn pair_of<'a>(
    context: &'a Context,
    body: &'a Body,
    inst: Inst,
) -> Option<(&'a [Value], [usize; 2])> {
    let is_relocate = |call: &Call| call.intrinsic() == Some(Intrinsic::Relocate);
    let &[token, base, derived] = body.call(context, inst).filter(is_relocate)?.arguments() else {
        return None;
    };
    let live = body.call(context, token.as_inst()?)?.bundle("gc-live")?;
    let place = |index| usize::try_from(body.int(context, index)?).ok();
    Some((live, [place(base)?, place(derived)?]))
}

fn replace(body: &mut Body, inst: Inst, stale: Value) {
    body.remove(inst);
    body.replace_values(|value| if value == inst.into() { stale } else { value });
}

fn drop_relocate(context: &Context, body: &mut Body, inst: Inst) -> Option<()> {
    let (live, [_, derived]) = pair_of(context, body, inst)?;
    replace(body, inst, live[derived]);
    Some(())
}

fn swap_base(context: &Context, body: &mut Body, inst: Inst, rng: &mut Rng) -> Option<()> {
    let (live, [base, _]) = pair_of(context, body, inst)?;
    let other = rng.usize(..live.len());
    if live[other] == live[base] || body.type_of(live[other]) != body.type_of(live[base]) {
        return None;
    }
    body.operands_mut(inst)[2] = body.import(context, context.int(Type::I32, other as i64));
    Some(())
}

/// Shortens the last run of a statepoint.
fn omit_slot(context: &Context, body: &mut Body, inst: Inst) -> Option<()> {
    let call = body.call(context, inst)?;
    let state = call.bundle("deopt")?;
    let &[.., count, _stride, tag] = state else {
        return None;
    };
    let count = body.int(context, count).filter(|&count| count > 0)?;
    body.int(context, tag)
        .filter(|&tag| tag > Bundle::RUN_TAG)?;
    let earlier = call.bundles().take_while(|(tag, _)| *tag != b"deopt");
    let start = 1 + call.arguments().len() + earlier.map(|(_, held)| held.len()).sum::<usize>();
    let place = start + state.len() - 3;
    body.operands_mut(inst)[place] = body.import(context, context.int(Type::I64, count - 1));
    Some(())
}

/// Gives a shadow frame a copy of its map in which the number of roots is one less.
fn omit_root(context: &Context, body: &mut Body, inst: Inst) -> Option<()> {
    let stored = body.operands(body.defined_by(inst.into(), Opcode::Store)?)[0];
    let map = context.as_global(body.constant(stored)?)?;
    let GlobalKind::Variable {
        initializer: Some(contents),
        ..
    } = context.global(map).kind
    else {
        return None;
    };
    let contents = context.constant(contents);
    let mut members = contents.operands.to_vec();
    members[0] = context.int(Type::I32, context.as_int(*members.first()?)? - 1);
    let kind = GlobalKind::Variable {
        constant: true,
        initializer: Some(context.aggregate(contents.ty, &members)),
    };
    let create = || Global::new("short.map", contents.ty, kind);
    let short = context.require_global(context.module_of(map), b"short.map", create);
    body.operands_mut(inst)[0] = body.import(context, context.address_of(short));
    Some(())
}

/// Forwards a store to a load, although a call lies between them.
fn drop_reload(context: &Context, body: &mut Body, cfg: &Cfg, load: Inst) -> Option<()> {
    let address = body.operands(body.defined_by(load.into(), Opcode::Load)?)[0];
    if body.type_of(address) != Type::PTR || body.type_of(load) != context.pointer_type(1) {
        return None;
    }
    let same_place = |other: Value| {
        let [first, second] = [address, other].map(|it| body.defined_by(it, Opcode::GetElementPtr));
        let parts = |gep: Inst| (body.details(gep), body.operands(gep));
        other == address || (first.is_some() && first.map(parts) == second.map(parts))
    };
    let mut crosses_call = false;
    let before = |&inst: &Inst| {
        body.previous(inst)
            .or_else(|| match cfg.predecessors(body.block_of(inst)?) {
                &[only] => body.last(only),
                _ => None,
            })
    };
    let mut earlier = std::iter::successors(Some(load), before);
    let store = earlier.find(|&inst| {
        crosses_call |= body
            .call(context, inst)
            .is_some_and(|call| call.could_collect());
        body.opcode(inst) == Opcode::Store && same_place(body.operands(inst)[1])
    })?;
    let stale = body.operands(store)[0];
    (crosses_call && body.type_of(stale) == body.type_of(load)).then(|| replace(body, load, stale))
}

/// The `memset` that nulls the local which `start` begins.
fn nulling_after(context: &Context, body: &Body, start: Inst) -> Option<Inst> {
    let is = |inst, intrinsic| body.intrinsic(context, inst) == Some(intrinsic);
    let mut following = std::iter::successors(Some(start), |&it| body.next(it)).take(3);
    let memset = following.find(|&it| is(it, Intrinsic::Memset))?;
    let is_null = body.int(context, body.operands(memset)[2]) == Some(0);
    (is(start, Intrinsic::LifetimeStart) && is_null).then_some(memset)
}

fn drop_nulling(context: &Context, body: &mut Body, start: Inst) -> Option<()> {
    body.remove(nulling_after(context, body, start)?);
    Some(())
}

fn start_late(context: &Context, body: &mut Body, start: Inst) -> Option<()> {
    let memset = nulling_after(context, body, start)?;
    let mut following = std::iter::successors(Some(start), |&it| body.next(it));
    let call = following.find(|&it| body.intrinsic(context, it) == Some(Intrinsic::Statepoint))?;
    let next = body.next(call)?;
    body.insert_before(start, next);
    body.insert_before(memset, next);
    Some(())
}

fn keep_address(context: &Context, body: &mut Body, end: Inst) -> Option<()> {
    let store = body.defined_by(body.next(end)?.into(), Opcode::Store)?;
    let stored = body.operands(store)[0];
    let is_clearing = body.type_of(stored) == Type::PTR && stored.is_constant();
    (is_clearing && body.intrinsic(context, end) == Some(Intrinsic::LifetimeEnd))
        .then(|| body.remove(store))
}

fn skip_chain(context: &Context, body: &mut Body, store: Inst) -> Option<()> {
    let address = body.operands(body.defined_by(store.into(), Opcode::Store)?)[1];
    let finds_chain = body.call(context, address.as_inst()?)?.is_inline_asm();
    finds_chain.then(|| body.remove(store))
}
