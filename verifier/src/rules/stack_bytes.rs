//! The collector can tell the references in stack memory from its other bytes.

use std::ops::Range;

use rustc_hash::FxHashSet;
use tenure_core::analysis::Conflict;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Inst, Intrinsic, Value};

use crate::analysis::{Epochs, Kind, MemoryFlow, Subject, polled_headers};
use crate::codes::{MIXED_STACK_MEMORY, UNTYPED_COPY};

/// How many words of one copy are looked at. Types repeat, so more would tell nothing new.
const SAMPLE: usize = 1024;

pub(super) fn check_mixed_use(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let has_safepoints = || {
        !subject.collecting_calls().is_empty() || subject.survey.will_poll(subject.id, subject.body)
    };
    for memory in subject.accesses().objects() {
        let Some(conflict) = memory.conflict.filter(|_| has_safepoints()) else {
            continue;
        };
        let name = subject.body.describe(memory.address);
        let (inst, message, help) = match conflict {
            Conflict::Mixed(inst) => (
                Some(inst),
                format!("this uses bytes of {name} as data, but they also hold a reference"),
                "give references and data offsets of their own",
            ),
            other => (
                if let Conflict::Irregular(inst) = other {
                    inst
                } else {
                    None
                },
                format!("the references in {name} lie at offsets that cannot be listed"),
                "give the memory a type that says where its references are",
            ),
        };
        let finding = MIXED_STACK_MEMORY.error(message).help(help);
        found.push(match inst {
            Some(inst) => finding
                .at_inst(subject.body, inst)
                .label(subject.definition(memory.address), "allocated here"),
            None => finding.at(subject.definition(memory.address)),
        });
    }
}

pub(super) fn check_untyped_copies(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let is_in_heap = |address: Value| subject.is_reference(address) && !subject.is_static(address);
    let writes_heap = |copy| copied(subject, copy).is_some_and(|(to, _)| is_in_heap(to));
    let reads_heap = |copy| copied(subject, copy).is_some_and(|(_, from)| is_in_heap(from));
    let mut calls = subject.calls.iter().map(|call| call.inst());
    if !calls.clone().any(writes_heap) || !calls.any(reads_heap) {
        return;
    }
    let epochs = Epochs::new(
        subject,
        subject.collecting_calls(),
        &polled_headers(subject),
    );
    let mut flow = MemoryFlow::new(subject, Some(&epochs));
    for object in 0..subject.accesses().objects().len() {
        let reads = subject.accesses().reads(object).iter();
        let mut copies: Vec<_> = reads
            .filter(|read| matches!(read.kind, Kind::CopyOut(_)))
            .collect();
        copies.sort_by_key(|copy| (copy.bytes.start, copy.bytes.end));
        for alike in copies.chunk_by(|a, b| a.bytes == b.bytes) {
            if let Some(bytes) = untyped_words(subject, object, &alike[0].bytes) {
                flow.add(object, bytes, alike.iter().copied());
            }
        }
    }
    let losses = flow.losses(
        |write| write.is_some_and(reads_heap),
        |copy| !writes_heap(copy),
    );
    for (copy, loss) in losses.into_iter().filter(|&(copy, _)| writes_heap(copy)) {
        let message =
            "these bytes left an object before a safepoint, and any reference among them is stale";
        let finding = subject.error(UNTYPED_COPY, copy, message);
        let left = loss.write.and_then(|write| subject.body.location(write));
        let finding = finding.label(left, "copied to untyped stack memory here");
        let finding = finding.label(
            subject.body.location(loss.safepoint),
            "objects may move here",
        );
        found.push(finding.help(
            "copy references with typed loads and stores; if the bytes hold none, allow \
             `untyped-copy`",
        ));
    }
}

/// The destination and the source of a copy that has room for a reference.
fn copied(subject: &Subject, copy: Inst) -> Option<(Value, Value)> {
    use Intrinsic::{AtomicMemcpy, AtomicMemmove, Memcpy, Memmove};
    match (subject.intrinsic(copy)?, subject.body.operands(copy)) {
        (Memcpy | Memmove | AtomicMemcpy | AtomicMemmove, &[_, to, from, size, ..]) => {
            let has_room = |size: i64| size as u64 >= subject.reference_size();
            subject.int(size).is_none_or(has_room).then_some((to, from))
        }
        _ => None,
    }
}

/// The span of the words in `bytes` of which neither the object's type nor an access says anything.
fn untyped_words(subject: &Subject, object: usize, bytes: &Range<u64>) -> Option<Range<u64>> {
    let (accesses, width) = (subject.accesses(), subject.reference_size());
    let memory = &accesses.objects()[object];
    let loads = accesses
        .reads(object)
        .iter()
        .filter(|read| read.kind == Kind::Load);
    let stores = accesses
        .writes(object, bytes.clone())
        .filter(|write| matches!(write.kind, Kind::Store(value) if !value.is_constant()));
    let typed = loads.chain(stores).filter(|access| access.is_exact);
    let typed: FxHashSet<_> = typed
        .flat_map(|access| {
            (access.bytes.start / width..access.bytes.end.div_ceil(width)).take(SAMPLE)
        })
        .collect();
    let end = bytes.end.min(memory.size.unwrap_or(u64::MAX));
    let words = (bytes.start.div_ceil(width)..end / width).take(SAMPLE);
    let mut untyped = words
        .filter(|word| !typed.contains(word))
        .map(|word| word * width)
        .filter(|&offset| {
            !memory.runs.iter().any(|run| run.contains(offset))
                && memory.is_bytes(subject.context, &subject.survey.layout, offset)
        });
    let first = untyped.next()?;
    Some(first..untyped.last().unwrap_or(first) + width)
}
