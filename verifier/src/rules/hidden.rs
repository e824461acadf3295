//! No address crosses a safepoint in a form that the collector cannot update, to be used as an
//! address afterwards.
//!
//! The bits of an address are followed from each cast out of a managed space. They may go anywhere
//! but into a reference or a memory access after a safepoint, so hashes and null tests pass.

mod spread;
mod taint;

use rustc_hash::FxHashSet;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Attachment, Inst, Intrinsic, Opcode, Value};

use self::spread::{Taints, is_source};
use self::taint::{Form, Taint};
use crate::analysis::{Epochs, Subject};
use crate::codes::HIDDEN_REFERENCE;

/// What an instruction does with the bits.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sink {
    Conversion,
    Access,
    /// It hands a raw pointer to code that will go through it.
    Escape,
}

pub(super) fn check(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let sources: Vec<_> = subject
        .insts
        .iter()
        .copied()
        .filter(|&inst| is_source(subject, inst) && !is_kept(subject, inst))
        .collect();
    if sources.is_empty() {
        return;
    }
    let epochs = Epochs::new(subject, subject.collecting_calls());
    let taints = Taints::solve(subject, &epochs, &sources);
    let mut blamed = FxHashSet::default();
    for &inst in &subject.insts {
        for_each_sink(subject, inst, |operand, sink| {
            let Some(taint) = taints.seen(operand, inst, inst) else {
                return;
            };
            if let Some(safepoint) = taint.crossed
                && is_harmed(subject, inst, sink, taint)
                && blamed.insert(taint.source)
            {
                found.push(finding(subject, inst, sink, taint, safepoint));
            }
        });
    }
}

/// Whether something else is said to keep the object alive, which is enough where nothing moves.
fn is_kept(subject: &Subject, cast: Inst) -> bool {
    !subject.strategy.moves()
        && subject
            .body
            .has_metadata(subject.context, cast, Attachment::KEPT)
}

fn for_each_sink(subject: &Subject, inst: Inst, mut visit: impl FnMut(Value, Sink)) {
    use Intrinsic::{
        AtomicMemcpy, AtomicMemmove, GcRead, GcWrite, Masked, Memcpy, Memmove, Memset, Statepoint,
    };
    let body = subject.body;
    let mut pointers = |values: &[Value], sink| {
        let is_pointer =
            |&&value: &&Value| subject.context.address_space(body.type_of(value)).is_some();
        values
            .iter()
            .filter(is_pointer)
            .for_each(|&value| visit(value, sink));
    };
    match (body.opcode(inst), body.operands(inst)) {
        _ if subject.is_marked_base(inst) => {}
        (Opcode::IntToPtr | Opcode::AddrSpaceCast, &[from]) if subject.holds(inst) => {
            visit(from, Sink::Conversion)
        }
        (Opcode::GetElementPtr, [_, indices @ ..]) if subject.holds(inst) => {
            indices
                .iter()
                .for_each(|&index| visit(index, Sink::Conversion));
        }
        (Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg, &[address, ..]) => {
            visit(address, Sink::Access)
        }
        (Opcode::Store, &[value, address]) => {
            pointers(&[address], Sink::Access);
            // What goes into stack memory is followed through it.
            if subject.accesses().memory.targets(address).next().is_none() {
                pointers(&[value], Sink::Escape);
            }
        }
        (Opcode::Ret, returned) => pointers(returned, Sink::Escape),
        (opcode, operands) if opcode.is_call() => {
            let sink = match subject.intrinsic(inst) {
                None | Some(Statepoint) => Sink::Escape,
                Some(
                    Memcpy | Memmove | Memset | AtomicMemcpy | AtomicMemmove | Masked | GcRead
                    | GcWrite,
                ) => Sink::Access,
                Some(_) => return,
            };
            pointers(&operands[..1], Sink::Access);
            pointers(
                subject.call(inst).map_or(&[], |call| call.arguments()),
                sink,
            );
        }
        _ => {}
    }
}

fn is_harmed(subject: &Subject, inst: Inst, sink: Sink, taint: Taint) -> bool {
    // Where nothing moves, a card's address stays right, but an object that is not reported is freed.
    let matters = taint.form == Form::Address || subject.strategy.moves();
    match sink {
        Sink::Conversion => {
            // The payload of an immediate may index an object.
            let indexes_object = subject.body.opcode(inst) == Opcode::GetElementPtr
                && !subject.body.input(inst).is_constant();
            subject.is_needed(inst)
                && match indexes_object {
                    true => taint.form == Form::Address,
                    false => matters || subject.body.opcode(inst).is_cast(),
                }
        }
        Sink::Access => matters,
        Sink::Escape => taint.form == Form::Address,
    }
}

fn finding(subject: &Subject, inst: Inst, sink: Sink, taint: Taint, safepoint: Inst) -> Diagnostic {
    let body = subject.body;
    let name = body.describe(body.input(taint.source));
    let fate = match sink {
        _ if taint.conversion.is_some() => "becomes a pointer again",
        Sink::Conversion if body.opcode(inst).is_cast() => "becomes a reference again",
        Sink::Conversion | Sink::Access => "goes into an address that is used",
        Sink::Escape => "is handed on as a pointer",
    };
    let message =
        format!("the address of {name} was taken before a safepoint, and {fate} after it");
    let finding = subject.error(HIDDEN_REFERENCE, taint.conversion.unwrap_or(inst), message);
    let finding = finding.label(
        body.location(taint.source),
        "the collector loses sight of it here",
    );
    let finding = finding.label(
        body.location(safepoint),
        "the object may move or be freed here",
    );
    finding.help(
        "keep the reference itself across the safepoint, and take its address again afterwards",
    )
}
