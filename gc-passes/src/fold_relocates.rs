//! The pass `fold-relocates`: drops relocates that are unused, duplicate or null, and lets code
//! under a collector that does not move objects go on using the original reference.
//!
//! A stack map lists the pairs that relocates name, not the `"gc-live"` bundle. So where code uses
//! an original after its statepoint, the relocate stays to keep the object alive. LLVM would delete
//! it if it had no use, so it gets one that leaves no code: a bundle on `llvm.sideeffect`.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::ir::{
    Body, Builder, Bundle, Call, Details, Inst, Intrinsic, ModuleId, Opcode, Type, Value,
};
use tenure_core::strategy::{GcStrategy, Optimization};

use crate::edit::remove_unreachable_blocks;
use crate::{Pass, Report};

/// The tag of the bundle that uses relocates which nothing else does.
const ANCHOR: &str = "tenure-keep";

/// The pass `fold-relocates`.
pub(crate) struct FoldRelocates;

impl Pass for FoldRelocates {
    fn name(&self) -> &'static str {
        "fold-relocates"
    }

    fn run(&self, context: &mut Context, module: ModuleId, report: &mut Report) {
        let functions = context.module(module).globals().to_vec();
        let results = context.update_bodies(&functions, |context, function, body| {
            let strategy = context.strategy_of(function).ok().flatten()?;
            let skip = strategy.allows(Optimization::SkipRelocation, context, function);
            Some(fold(context, module, body, strategy, skip))
        });
        for (removed, bypassed) in results.into_iter().filter_map(|(_, counts)| counts) {
            report.count("relocates removed", removed);
            report.count("relocates bypassed", bypassed);
        }
    }
}

#[derive(Clone, Copy)]
struct Relocate {
    inst: Inst,
    statepoint: Inst,
    /// Where its base and its derived pointer are among the statepoint's operands.
    places: [usize; 2],
}

impl Relocate {
    fn pair(&self, body: &Body) -> [Value; 2] {
        (self.places).map(|place| body.operands(self.statepoint)[place])
    }
}

/// Returns how many relocates it removed, and how many of the rest lost their uses.
fn fold(
    context: &Context,
    module: ModuleId,
    body: &mut Body,
    strategy: &dyn GcStrategy,
    skip: bool,
) -> (usize, usize) {
    let is_relocate = |inst| body.intrinsic(context, inst) == Some(Intrinsic::Relocate);
    if !body.all_insts().any(is_relocate) {
        return (0, 0);
    }
    let cfg = Cfg::new(body);
    remove_unreachable_blocks(context, body, &cfg);
    let Some(mut relocates) = all_relocates(context, body, &cfg) else {
        return (0, 0);
    };
    let found = relocates.len();
    let is_anchor = |&it: &Inst| {
        body.call(context, it)
            .is_some_and(|it| it.bundle(ANCHOR).is_some())
    };
    for anchor in Vec::from_iter(body.all_insts().filter(is_anchor)) {
        body.remove(anchor);
    }
    let before = used_values(context, body, &relocates);
    forward(context, body, &relocates, skip);
    relocates.retain(|relocate| body.block_of(relocate.inst).is_some());

    let after = used_values(context, body, &relocates);
    let is_in = |set: &[bool], value| body.local_index(value).is_some_and(|local| set[local]);
    let moves = strategy.moves() && !skip;
    let (kept, dead): (Vec<_>, Vec<_>) = relocates.into_iter().partition(|relocate| {
        let keeps_alive = || relocate.pair(body).iter().any(|&it| is_in(&after, it));
        is_in(&after, relocate.inst.into()) || (!moves && (!skip || keeps_alive()))
    });
    let results = kept.iter().map(|relocate| relocate.inst.into());
    let bypassed = results.filter(|&it| is_in(&before, it) && !is_in(&after, it));
    let bypassed = bypassed.count();
    let unused = kept.iter().map(|relocate| relocate.inst);
    let unused: Vec<_> = unused.filter(|&it| !is_in(&after, it.into())).collect();
    let phis = body.blocks().flat_map(|block| body.phis(block));
    let dead_phis = phis.filter(|&phi| moves && !is_in(&after, phi.into()));
    let dead = dead.iter().map(|relocate| relocate.inst).chain(dead_phis);
    for inst in dead.collect::<Vec<_>>() {
        body.remove(inst);
    }
    prune_bundles(context, body, strategy, &kept);
    anchor(context, module, body, &unused);
    (found - kept.len(), bypassed)
}

/// Gives a use to relocates, which come in the order of the code.
fn anchor(context: &Context, module: ModuleId, body: &mut Body, relocates: &[Inst]) {
    let place = |inst| (body.block_of(inst), body.token(inst));
    let groups = relocates.chunk_by(|&one, &other| place(one) == place(other));
    for group in Vec::from_iter(groups) {
        let Some(next) = group.last().and_then(|&last| body.next(last)) else {
            continue;
        };
        let ty = context.function_type(Type::VOID, &[]);
        let mut details = Details::of_type(ty);
        details.call.bundles.push(Bundle {
            tag: ANCHOR.as_bytes().into(),
            len: group.len() as u32,
        });
        let mut builder = Builder::before(context, body, next);
        let callee = builder.address_of(context.declare_function(module, "llvm.sideeffect", ty));
        let operands = Vec::from_iter(
            [callee]
                .into_iter()
                .chain(group.iter().map(|&it| it.into())),
        );
        builder.inst(
            Opcode::Call,
            Type::VOID,
            context.intern_details(&details),
            &operands,
        );
    }
}

/// Every relocate, in dominance order; `None` if one of them names nothing.
fn all_relocates(context: &Context, body: &Body, cfg: &Cfg) -> Option<Vec<Relocate>> {
    let insts = cfg.order().iter().flat_map(|&block| body.insts(block));
    let insts = insts.filter(|&inst| body.intrinsic(context, inst) == Some(Intrinsic::Relocate));
    insts
        .map(|inst| relocate(context, body, cfg, inst))
        .collect()
}

/// Where the `"gc-live"` bundle lies among the operands of a statepoint.
fn live_operands(call: &Call) -> Option<std::ops::Range<usize>> {
    let mut start = 1 + call.arguments().len();
    for (tag, operands) in call.bundles() {
        if tag == b"gc-live" {
            return Some(start..start + operands.len());
        }
        start += operands.len();
    }
    None
}

fn relocate(context: &Context, body: &Body, cfg: &Cfg, inst: Inst) -> Option<Relocate> {
    let call = body.call(context, inst)?;
    let &[token, base, derived] = call.arguments() else {
        return None;
    };
    let statepoint = match body.defined_by(token, Opcode::LandingPad) {
        Some(pad) => body.last(*cfg.predecessors(body.block_of(pad)?).first()?)?,
        None => token.as_inst()?,
    };
    let live = live_operands(&body.call(context, statepoint)?)?;
    let place = |index| live.clone().nth(body.int(context, index)?.try_into().ok()?);
    let relocate = Relocate {
        inst,
        statepoint,
        places: [place(base)?, place(derived)?],
    };
    (body.type_of(relocate.pair(body)[1]) == body.type_of(inst)).then_some(relocate)
}

/// Redirects the uses of relocates, which come in dominance order, and removes the duplicate and
/// the null.
fn forward(context: &Context, body: &mut Body, relocates: &[Relocate], skip: bool) {
    let mut replacements = FxHashMap::<Value, Value>::default();
    let mut first_copies = FxHashMap::default();
    for relocate in relocates {
        let (inst, pair) = (relocate.inst, relocate.pair(body));
        let [base, derived] = pair.map(|value| *replacements.get(&value).unwrap_or(&value));
        let is_null = body.constant(derived).is_some_and(|it| context.is_zero(it));
        let key = (body.block_of(inst), body.token(inst), base, derived);
        let first = *first_copies.entry(key).or_insert(inst);
        if is_null || skip {
            replacements.insert(inst.into(), derived);
        } else if first != inst {
            replacements.insert(inst.into(), first.into());
        }
        if is_null || first != inst {
            body.remove(inst);
        }
    }
    body.replace_values(|value| *replacements.get(&value).unwrap_or(&value));
}

/// Marks the values that something needs. A phi or a relocate needs its inputs only if it is needed
/// itself, and a `"gc-live"` bundle needs nothing.
fn used_values(context: &Context, body: &Body, relocates: &[Relocate]) -> Vec<bool> {
    let pairs = relocates.iter().map(|it| (it.inst, it.pair(body)));
    let pairs: FxHashMap<_, _> = pairs.collect();
    let mut pending = Vec::new();
    for inst in body.all_insts() {
        if body.opcode(inst) != Opcode::Phi {
            let call = body.call(context, inst);
            let live = call.and_then(|call| live_operands(&call)).unwrap_or(0..0);
            let operands = body.operands(inst);
            pending.extend(operands[..live.start].iter().chain(&operands[live.end..]));
        }
    }
    let mut used = vec![false; body.local_count()];
    while let Some(value) = pending.pop() {
        let local = body.local_index(value);
        if local.is_some_and(|local| !std::mem::replace(&mut used[local], true)) {
            let phi = body.defined_by(value, Opcode::Phi);
            pending.extend(phi.iter().flat_map(|&phi| body.operands(phi)));
            let pair = value.as_inst().and_then(|inst| pairs.get(&inst));
            pending.extend(pair.into_iter().flatten());
        }
    }
    used
}

/// Leaves in each `"gc-live"` bundle the stack memory, and once each the values that are relocated.
fn prune_bundles(
    context: &Context,
    body: &mut Body,
    strategy: &dyn GcStrategy,
    relocates: &[Relocate],
) {
    let mut by_statepoint = FxHashMap::<Inst, Vec<&Relocate>>::default();
    for relocate in relocates {
        let list = by_statepoint.entry(relocate.statepoint).or_default();
        list.push(relocate);
    }
    let bundles = body.all_insts().filter_map(|inst| {
        let live = live_operands(&body.call(context, inst)?)?;
        Some((inst, live))
    });
    for (statepoint, live) in bundles.collect::<Vec<_>>() {
        let mut operands = body.operands(statepoint).to_vec();
        let mut kept = operands[live.clone()].to_vec();
        kept.retain(|&value| {
            let is_gone = value
                .as_inst()
                .is_some_and(|it| body.block_of(it).is_none());
            !is_gone && !strategy.is_reference(context, body.type_of(value))
        });
        let mut indices = FxHashMap::default();
        for relocate in by_statepoint.get(&statepoint).into_iter().flatten() {
            for (argument, value) in (2..).zip(relocate.pair(body)) {
                let index = *indices.entry(value).or_insert_with(|| {
                    kept.push(value);
                    kept.len() as i64 - 1
                });
                let index = body.import(context, context.int(Type::I32, index));
                body.operands_mut(relocate.inst)[argument] = index;
            }
        }
        let details = context.edit_details(body.details(statepoint), |details| {
            let bundles = details.call.bundles.iter_mut();
            for bundle in bundles.filter(|bundle| *bundle.tag == *b"gc-live") {
                bundle.len = kept.len() as u32;
            }
        });
        operands.splice(live, kept);
        body.set_details(statepoint, details);
        body.set_operands(statepoint, &operands);
    }
}
