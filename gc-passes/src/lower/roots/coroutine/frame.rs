//! The references that a coroutine holds while it has its frame.

use rustc_hash::FxHashSet;
use tenure_core::analysis::coroutine::{Step, Ways};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{cannot_lower, declare_intrinsic};
use tenure_core::ir::{Block, Body, Inst, Intrinsic, Opcode, Type, Value};

use super::Coroutine;
use super::phases::Outlook;
use super::registered::Registered;
use crate::lower::analysis::liveness::Liveness;
use crate::lower::roots::heat::Heat;
use crate::lower::roots::slots::Slots;
use crate::lower::roots::spill::Spiller;
use crate::lower::scope::Scope;

pub(super) fn asks_for_table(scope: &Scope, body: &Body, inst: Inst) -> bool {
    body.intrinsic(scope.context, inst) == Some(Intrinsic::FrameRoots)
}

/// A conservative collector gets every word, since LLVM puts references wherever it likes.
pub(super) fn add_whole(coroutine: &Coroutine, body: &mut Body, in_frame: &mut Registered) {
    let (scope, context) = (coroutine.scope, coroutine.scope.context);
    let holds = |value: Value| {
        let allocated = value
            .as_inst()
            .and_then(|it| body.allocated_type(context, it));
        scope.holds_references(allocated.unwrap_or(body.type_of(value)))
    };
    if body
        .params()
        .chain(body.all_insts().map(Value::from))
        .any(holds)
    {
        let word = scope.layout.size_of(context, Type::PTR);
        let size = declare_intrinsic(
            scope,
            "coro.size",
            &[Type::I64],
            context.function_type(Type::I64, &[]),
        );
        let mut builder = scope.before(body, coroutine.after_begin);
        let (size, width) = (builder.call(size, &[]), builder.int(Type::I64, word as i64));
        in_frame.push_words(
            coroutine.begin.into(),
            builder.binary(Opcode::UDiv, size, width),
            word,
        );
    }
}

/// Keeps in slots of the frame each value that is still live across a safepoint. Returns how many.
pub(super) fn spill(
    coroutine: &Coroutine,
    body: &mut Body,
    is_root: impl Fn(&Body, Value) -> bool,
    in_frame: &mut Registered,
) -> Result<usize, Diagnostic> {
    let &Coroutine {
        scope,
        cfg,
        safepoints,
        ..
    } = coroutine;
    let liveness = Liveness::new(body, cfg, safepoints, |it| is_root(body, it))?;
    if liveness.values.is_empty() {
        return Ok(0);
    }
    let slots = Slots::assign(scope, body, cfg, safepoints, &liveness, true);
    let mut builder = scope.before(body, coroutine.after_begin);
    let array = in_frame.push_slots(scope, &mut builder, slots.kinds.len(), "held");
    let address = |index| {
        let index = builder.int(Type::I32, index as i64);
        let slot = builder.gep(scope.reference_type(), array, &[index]);
        builder.named(slot, "slot")
    };
    let addresses = Vec::from_iter((0..slots.kinds.len()).map(address));
    let spiller = Spiller {
        scope,
        cfg,
        safepoints,
        liveness: &liveness,
        heat: &Heat::new(scope.context, body, cfg, safepoints, usize::MAX),
        slots: &slots,
        addresses: &addresses,
        start: coroutine.after_begin,
        reloads: true,
        // A store that waited for its suspension could find the frame gone.
        is_eager: true,
        reports_all: true,
    };
    spiller.spill(body)?;
    leave_alone_when_gone(coroutine, body, &addresses.iter().copied().collect())?;
    Ok(addresses.len())
}

/// Drops the nulling of dead slots where the frame may be gone. It may be from `llvm.coro.save` on,
/// since the awaiter can destroy it or hand it to another thread.
fn leave_alone_when_gone(
    coroutine: &Coroutine,
    body: &mut Body,
    slots: &FxHashSet<Value>,
) -> Result<(), Diagnostic> {
    let is_access = |it| {
        matches!(body.opcode(it), Opcode::Load | Opcode::Store)
            && slots.contains(&body.accessed(it))
    };
    let is_nulling =
        |it| is_access(it) && body.opcode(it) == Opcode::Store && body.stored(it).is_constant();
    let phases = coroutine.phases(body);
    let mut dropped = Vec::from_iter(
        body.all_insts()
            .filter(|&it| is_access(it) && phases.of(it).may_lack_frame()),
    );
    if let Some(&access) = dropped.iter().find(|&&it| !is_nulling(it)) {
        let message = "this needs a reference from the coroutine's frame, which may be gone";
        return Err(cannot_lower(body, access, message)
            .help("keep the code that has the frame apart from the code that lacks it"));
    }
    for suspend in coroutine.steps(body, Step::Suspend) {
        let is_saved = !body.argument(suspend, 0).is_constant();
        let earlier = std::iter::successors(body.previous(suspend), |&it| body.previous(it));
        dropped.extend(
            earlier.take_while(|&it| is_saved && is_nulling(it) && phases.of(it).has_frame()),
        );
    }
    dropped.into_iter().for_each(|it| body.remove(it));
    Ok(())
}

/// Shows the collector the frame's references: through its owner, or else until it is freed.
pub(super) fn publish(
    coroutine: &Coroutine,
    body: &mut Body,
    in_frame: &Registered,
) -> Result<(), Diagnostic> {
    let scope = coroutine.scope;
    let requests = Vec::from_iter(
        body.all_insts()
            .filter(|&it| asks_for_table(scope, body, it)),
    );
    if !requests.is_empty() {
        return hand_to_owner(coroutine, body, in_frame, &requests);
    }
    if in_frame.is_empty() {
        return Ok(());
    }
    let (add, remove) = coroutine.hooks(body)?;
    check_frees(coroutine, body)?;
    in_frame.add(scope, &mut scope.before(body, coroutine.after_begin), add);
    for free in coroutine.steps(body, Step::Free) {
        in_frame.remove(scope, &mut scope.before(body, free), remove);
    }
    Ok(())
}

/// Lowering sees the frame go only at `llvm.coro.free`.
fn check_frees(coroutine: &Coroutine, body: &Body) -> Result<(), Diagnostic> {
    let (scope, phases) = (coroutine.scope, coroutine.phases(body));
    let outlooks = Outlook::of_all(scope, body, coroutine.cfg);
    let skips_free = |it: Block| outlooks[it.index()].ends && !outlooks[it.index()].needs_frame;
    for inst in body.all_insts() {
        let (step, when) = (Step::of(scope.context, body, inst), phases.of(inst));
        let ends_with_frame = match step {
            Some(Step::Suspend) => Ways::of(scope.context, body, inst)
                .is_some_and(|it| skips_free(it.resume) || skips_free(it.destroy)),
            _ => when.has_frame() && body.block_of(inst).is_some_and(skips_free),
        };
        let message = match step {
            Some(Step::Free | Step::Suspend) if when.may_lack_frame() => {
                "the coroutine may have no frame here"
            }
            _ if ends_with_frame => {
                "the coroutine may end after this, with its references still roots"
            }
            _ => continue,
        };
        let help = "call `llvm.coro.free` once on each way from `llvm.coro.begin` to the end, even if you need no result";
        return Err(cannot_lower(body, inst, message).help(help));
    }
    Ok(())
}

fn hand_to_owner(
    coroutine: &Coroutine,
    body: &mut Body,
    in_frame: &Registered,
    requests: &[Inst],
) -> Result<(), Diagnostic> {
    let later = std::iter::successors(Some(coroutine.after_begin), |&it| body.next(it));
    let mut in_time = later.take_while(|&it| !coroutine.safepoints.contains(it));
    let first = in_time.find(|it| requests.contains(it));
    let is_right = |&it: &Inst| {
        Some(it) == first && body.opcode(it) == Opcode::Call && body.type_of(it) == Type::PTR
    };
    if let Some(&wrong) = requests.iter().find(|it| !is_right(it)) {
        let message = "the frame must get its owner before anything can collect";
        let help = "call `ptr @tenure.frame_roots()` once, right after `llvm.coro.begin`";
        return Err(cannot_lower(body, wrong, message).help(help));
    }
    let table = in_frame.tabulate(&mut coroutine.scope.before(body, coroutine.after_begin));
    body.remove(requests[0]);
    body.replace_values(|it| if it == requests[0].into() { table } else { it });
    Ok(())
}
