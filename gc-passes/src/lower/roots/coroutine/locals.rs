//! Decides where each local that holds references lives: in the frame, or on the ramp's stack.

use tenure_core::analysis::coroutine::{OUTSIDE_FRAME, Step};
use tenure_core::analysis::{StackMemory, StackObject};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{cannot_lower, hoist};
use tenure_core::ir::{Body, Inst, Intrinsic, Opcode, Value};

use super::Coroutine;
use super::phases::{Phases, When};
use super::ramp::Ramp;
use super::registered::Registered;
use crate::lower::roots::regions::stands_for_register;

/// What the function does with one local.
#[derive(Default, Clone)]
struct Uses {
    when: When,
    /// The same for the accesses that surely have the frame.
    with_frame: When,
    is_promise: bool,
    /// Its lifetime markers, each with whether it names this local alone.
    markers: Vec<(Inst, bool)>,
}

fn survey(coroutine: &Coroutine, body: &Body, memory: &StackMemory, phases: &Phases) -> Vec<Uses> {
    let context = coroutine.scope.context;
    let mut all = vec![Uses::default(); memory.objects().len()];
    for inst in body.all_insts() {
        let opcode = body.opcode(inst);
        if opcode.is_pure() && opcode != Opcode::Load {
            continue;
        }
        let (intrinsic, when) = (body.intrinsic(context, inst), phases.of(inst));
        for &operand in body.operands(inst) {
            for (object, offset) in memory.targets(operand) {
                let uses = &mut all[object];
                if matches!(
                    intrinsic,
                    Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)
                ) {
                    let is_plain = offset == Some(0) && memory.targets(operand).count() == 1;
                    let size = body
                        .int(context, body.argument(inst, 0))
                        .map(|it| it as u64);
                    let is_whole = size.is_none() || size >= memory.objects()[object].size;
                    uses.markers.push((inst, is_plain && is_whole));
                } else if Step::of(context, body, inst) == Some(Step::Id) {
                    uses.is_promise = true;
                } else {
                    uses.when = uses.when.or(when);
                    if when.has_frame() {
                        uses.with_frame = uses.with_frame.or(when);
                    }
                }
            }
        }
    }
    all
}

pub(super) fn sort(
    coroutine: &Coroutine,
    body: &mut Body,
    in_frame: &mut Registered,
    ramp: &mut Ramp,
) -> Result<(), Diagnostic> {
    let scope = coroutine.scope;
    let (memory, phases) = (
        scope.stack_memory(body, coroutine.cfg),
        coroutine.phases(body),
    );
    let all = survey(coroutine, body, &memory, &phases);
    let mut spent = Vec::new();
    for (object, uses) in memory.objects().iter().zip(all) {
        if object.runs.is_empty() {
            continue;
        }
        let (address, size) = (object.address, check(coroutine, body, object)?);
        let is_in_frame = belongs_in_frame(coroutine, body, address, &uses)?;
        // LLVM copies such a local into the frame.
        let moves_in = is_in_frame && uses.when.may_be(When::PROLOGUE);
        if let Some(alloca) = address.as_inst() {
            hoist(body, alloca);
            let birth = if is_in_frame && !moves_in {
                coroutine.after_begin
            } else {
                coroutine.start
            };
            scope.clear(&mut scope.before(body, birth), address, size);
            let mark = scope.context.symbol(OUTSIDE_FRAME);
            let others = body.attachments(alloca).iter().filter(|it| it.kind != mark);
            body.set_attachments(alloca, &Vec::from_iter(others.copied()));
        }
        // It is a root throughout, so nothing else may use its memory.
        let is_plain = uses.markers.iter().all(|it| it.1);
        for (marker, _) in uses.markers {
            if is_plain && (!is_in_frame || phases.of(marker).has_frame()) {
                scope.clear(&mut scope.before(body, marker), address, size);
            }
            spent.push(marker);
        }
        let mut builder = scope.before(body, coroutine.start);
        if is_in_frame {
            in_frame.push_runs(&mut builder, address, &object.runs);
        } else {
            builder.mark(address, OUTSIDE_FRAME);
            ramp.lasting.push_runs(&mut builder, address, &object.runs);
        }
        if moves_in {
            ramp.early.push_runs(&mut builder, address, &object.runs);
        }
    }
    spent.sort_unstable_by_key(|it| it.index());
    spent.dedup();
    spent.into_iter().for_each(|marker| body.remove(marker));
    Ok(())
}

/// Returns its size.
fn check(coroutine: &Coroutine, body: &Body, object: &StackObject) -> Result<u64, Diagnostic> {
    for run in &object.runs {
        coroutine.check_encoding(body, object.address, run.space)?;
    }
    let is_register = stands_for_register(coroutine.scope, body, object.address);
    object.size.filter(|_| !is_register).ok_or_else(|| {
        let name = body.describe(object.address);
        let message =
            format!("{name} holds references, and can have no fixed place in a coroutine");
        cannot_lower(body, object.address, message).help("use a plain `alloca` of a constant size")
    })
}

fn belongs_in_frame(
    coroutine: &Coroutine,
    body: &Body,
    address: Value,
    uses: &Uses,
) -> Result<bool, Diagnostic> {
    let is_marked = |it| body.has_metadata(coroutine.scope.context, it, OUTSIDE_FRAME);
    let (alloca, outlives_frame) = (address.as_inst(), uses.when.may_be(When::EPILOGUE));
    let is_resumed = uses.with_frame.may_be(When::RESUMED);
    if is_resumed && alloca.is_none_or(|it| is_marked(it) && outlives_frame) {
        let name = body.describe(address);
        let message =
            format!("{name} holds references and is on the stack, but is used after a suspension");
        return Err(
            cannot_lower(body, alloca.unwrap_or(coroutine.begin), message)
                .help("copy it to an `alloca` of its own after `llvm.coro.begin`"),
        );
    }
    let may_escape = uses.with_frame.has_frame() && !outlives_frame;
    Ok(uses.is_promise || is_resumed || may_escape && alloca.is_some_and(|it| !is_marked(it)))
}
