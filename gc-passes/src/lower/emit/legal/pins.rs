//! The raw address that a pin gives is not used after its unpin, and bypasses no barrier.
//!
//! To every other rule it is a pointer to foreign memory, which may go anywhere.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Block, Body, Inst, Intrinsic, Opcode, Value};

use super::escapes::{self, Way};
use crate::calls::is_debug;
use crate::lower::emit::barriers::Access;
use crate::lower::prepare::{self, BulkCopy, unindexed};
use crate::lower::scope::Scope;

pub(super) fn check(scope: &Scope, body: &Body) -> Result<(), Diagnostic> {
    let Some((pin, unpin)) = scope.strategy.pin_hooks() else {
        return Ok(());
    };
    if !body.all_insts().any(|it| calls(scope, body, it, pin)) {
        return Ok(());
    }
    // A front end may keep the address in a local, which lowering has no reason to promote.
    let mut body = body.clone();
    let cfg = prepare::prepare_for_summary(scope, &mut body)?;
    let origins = trace(scope, &body, &cfg, pin);
    let mut uses = FxHashMap::<Inst, Uses>::default();
    for &block in cfg.order() {
        for inst in body.insts(block) {
            check_barriers(scope, &body, inst, &origins);
            let used = body.operands(inst).iter().filter(|&&it| {
                scope.context.address_space(body.type_of(it)).is_some()
                    && relies_on_operands(scope, &body, inst)
            });
            for origin in used.filter_map(|it| origins.get(it)) {
                let in_block = uses.entry(*origin).or_default().entry(block).or_default();
                in_block.push((inst, calls(scope, &body, inst, unpin)));
            }
        }
    }
    let late = uses
        .iter()
        .flat_map(|(&origin, uses)| late_uses(&body, &cfg, origin, uses));
    let mut late = Vec::from_iter(late);
    late.sort_unstable();
    late.dedup_by_key(|it| it.0);
    for (inst, unpin) in late {
        let message = "this uses the address of an object that is no longer pinned";
        scope.report(
            (Diagnostic::error("use-after-unpin", message).at_inst(&body, inst))
                .label(body.location(unpin), "unpinned here")
                .help("unpin the object after the last use of its address, or pin it again"),
        );
    }
    Ok(())
}

/// For each pinned address, its pin, or the merge that chooses between a pin and something else.
type Origins = FxHashMap<Value, Inst>;
/// The instructions of each block that use the addresses of one origin, and whether each is an unpin.
type Uses = FxHashMap<Block, Vec<(Inst, bool)>>;

fn calls(scope: &Scope, body: &Body, inst: Inst, name: &str) -> bool {
    let call = body.call(scope.context, inst);
    call.is_some_and(|it| it.target_name() == Some(name.as_bytes()))
}

/// An address that is only compared or computed with may be out of date.
fn relies_on_operands(scope: &Scope, body: &Body, inst: Inst) -> bool {
    !body.opcode(inst).is_pure() && !is_debug(scope.context, body, inst)
}

fn trace(scope: &Scope, body: &Body, cfg: &Cfg, pin: &str) -> Origins {
    use Opcode::*;
    const LAST_ROUND: u32 = 8;
    let insts = || cfg.order().iter().flat_map(|&it| body.insts(it));
    let inputs = |merge: Inst| match body.opcode(merge) {
        Phi => body.operands(merge).iter().step_by(2),
        _ => body.arms(merge).iter().step_by(1),
    };
    let mut origins = Origins::default();
    // The first round takes each merge for its first pinned input, and later ones know what comes round
    // a loop. The last makes each merge an origin, which blames less but never wrongly.
    for round in 0..=LAST_ROUND {
        let mut has_changed = false;
        for inst in insts() {
            let of = |value: &Value| origins.get(value).copied();
            let origin = match (body.opcode(inst), body.operands(inst)) {
                (Call | Invoke, _) if calls(scope, body, inst, pin) => Some(inst),
                (GetElementPtr | BitCast | PtrToInt | IntToPtr | Freeze, [from, ..]) => of(from),
                (Sub, [from, step]) => of(from).filter(|_| of(step).is_none()),
                (Add | And | Or, [left, right]) => of(left).xor(of(right)),
                (Phi | Select, _) => inputs(inst).find_map(of).map(|first| {
                    let agree = || inputs(inst).all(|it| of(it) == Some(first));
                    match round == 0 || round < LAST_ROUND && agree() {
                        true => first,
                        false => inst,
                    }
                }),
                _ => None,
            };
            let origin = origin.filter(|_| !scope.is_reference(body.type_of(inst)));
            let known = match origin {
                Some(origin) => origins.insert(inst.into(), origin),
                None => origins.remove(&inst.into()),
            };
            has_changed |= known != origin;
        }
        if !has_changed {
            break;
        }
    }
    origins
}

fn check_barriers(scope: &Scope, body: &Body, inst: Inst, origins: &Origins) {
    let is_pinned = |value: Value| origins.contains_key(&value);
    let mut is_bypass = match BulkCopy::of(scope, body, inst) {
        // Buffers are what is pinned, so a copy is of data unless the other side says otherwise.
        Some(copy) => {
            let has_references = |other: Value| {
                let local = unindexed(body, other).as_inst();
                let ty = local.and_then(|it| body.allocated_type(scope.context, it));
                scope.holds_references(ty.unwrap_or(body.type_of(other)))
            };
            let writes = scope.watched.writes || scope.watched.copies;
            !copy.is_data(scope, body)
                && (writes && is_pinned(copy.to) && has_references(copy.from)
                    || scope.watched.reads && is_pinned(copy.from) && has_references(copy.to))
        }
        None if body.intrinsic(scope.context, inst) == Some(Intrinsic::Memset) => false,
        None => {
            Access::through(scope, body, inst, is_pinned).is_some_and(|it| it.is_watched(scope))
        }
    };
    escapes::for_each(scope, body, inst, is_pinned, |_, way| {
        is_bypass |= way == Way::Accessed;
    });
    if is_bypass {
        let message = "this moves a reference through a pinned address, and so has no barrier";
        let help = "access the field through the reference, or mark a copy of data `!tenure.data`";
        let finding = Diagnostic::error("pinned-without-barrier", message).at_inst(body, inst);
        scope.report(finding.help(help));
    }
}

/// Each use that is sure to be late, with an unpin before it: every path to the use passes one, or every
/// path to some jump that can lead nowhere else. An unpin under a flag that also guards the use is neither.
fn late_uses(body: &Body, cfg: &Cfg, origin: Inst, uses: &Uses) -> Vec<(Inst, Inst)> {
    let uses_in = |block| uses.get(&block).map_or(&[][..], |it| it);
    let unpin_in = |block| uses_in(block).iter().find(|it| it.1).map(|it| it.0);
    let home = body.block_of(origin);
    let mut pending = Vec::from_iter(uses.keys().copied());
    if !pending.iter().any(|&it| unpin_in(it).is_some()) {
        return Vec::new();
    }
    // Staying where the address is live bounds the time.
    let mut live = FxHashSet::default();
    while let Some(block) = pending.pop() {
        if Some(block) != home && live.insert(block) {
            pending.extend(cfg.predecessors(block));
        }
    }
    let mut maybe_pinned = FxHashSet::default();
    pending.extend(home);
    while let Some(block) = pending.pop() {
        if maybe_pinned.insert(block) && unpin_in(block).is_none() {
            pending.extend(body.successors(block).filter(|it| live.contains(it)));
        }
    }
    let (mut late, mut ends) = (Vec::new(), Vec::new());
    for &block in uses.keys() {
        if let Some(unpin) = unpin_in(block) {
            let after = uses_in(block).iter().skip_while(|it| it.0 != unpin);
            late.extend(after.filter(|it| it.0 != unpin).map(|it| (it.0, unpin)));
            ends.push((block, unpin));
        }
    }
    ends.sort_unstable();
    let mut seen = FxHashSet::default();
    while let Some((block, unpin)) = ends.pop() {
        let onward = body.successors(block);
        for next in onward.filter(|it| live.contains(it) && seen.insert(*it)) {
            late.extend(uses_in(next).iter().map(|it| (it.0, unpin)));
            if !maybe_pinned.contains(&next) || body.successors(next).nth(1).is_none() {
                ends.push((next, unpin));
            }
        }
    }
    late
}
