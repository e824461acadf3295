//! The frames that a function links into `llvm_gc_root_chain` by itself.
//!
//! A frame is two words, for its caller and its map, then one word for each root. It reports its
//! roots at the safepoints where it is linked on every path.

use std::collections::BTreeMap;

use tenure_core::analysis::Run;
use tenure_core::ir::{Inst, Opcode, TailKind};

use super::chain::{CHAIN, Chain};
use super::reports::{Report, WHOLE, described_runs, members_behind, objects_stored_at};
use super::{Reports, Safepoints, Subject};
use crate::codes::INVALID_ROOTS;

pub(super) fn add(reports: &mut Reports, subject: &Subject, safepoints: &Safepoints) {
    let Some(chain) = Chain::new(subject) else {
        return;
    };
    for &inst in subject
        .insts
        .iter()
        .filter(|&&it| leaves_function(subject, it))
    {
        if let Some(push) = chain.left_linked(inst) {
            let message = "the function ends here while its shadow frame is still linked";
            let finding = subject.error(INVALID_ROOTS, inst, message);
            let finding = finding.label(subject.body.location(push), "linked here");
            reports
                .findings
                .push(finding.help(format!("store the caller's frame to `@{CHAIN}` first")));
        }
    }
    let mut linked_at = BTreeMap::<usize, Safepoints>::new();
    for &position in safepoints.all() {
        for frame in chain.linked_before(subject.insts[position as usize]) {
            let at = linked_at.entry(frame).or_default();
            if at.all().last() != Some(&position) {
                at.push(position);
            }
        }
    }
    for (frame, at) in linked_at {
        for (object, runs) in reported_runs(subject, frame) {
            let needs_initialization = object == frame;
            reports.add(
                object,
                Report {
                    runs,
                    at: Some(at.clone()),
                    needs_initialization,
                },
            );
        }
    }
}

fn leaves_function(subject: &Subject, inst: Inst) -> bool {
    let is_tail_call = |inst| {
        subject
            .call(inst)
            .is_some_and(|call| call.details().tail == Some(TailKind::MustTail))
    };
    match subject.body.opcode(inst) {
        Opcode::Ret => !subject.body.previous(inst).is_some_and(is_tail_call),
        Opcode::Resume => true,
        _ => is_tail_call(inst),
    }
}

/// The frame's own roots, and the references of the stack memory that they point to.
fn reported_runs(subject: &Subject, frame: usize) -> Vec<(usize, Vec<Run>)> {
    let (context, layout) = (subject.context, &subject.survey.layout);
    let word = u64::from(layout.pointer_bits(0) / 8);
    let root = |index: u64| (2 + index) * word;
    let room = subject.accesses().objects()[frame]
        .size
        .unwrap_or(0)
        .saturating_sub(root(0))
        / word;
    let map = subject.accesses().stored_at(frame, word).find_map(|map| {
        let map = subject
            .body
            .constant(map)
            .filter(|&map| !context.is_zero(map))?;
        Some(members_behind(subject, map).unwrap_or_default())
    });
    let count = |place: usize| Some(context.as_int(*map?.get(place)?)? as u64);
    // A map on the stack is built at run time, so it is taken to describe everything.
    let roots = map.map_or(room, |_| count(0).unwrap_or(0));
    let metadata = map
        .and_then(|map| map.get(2))
        .map_or(&[][..], |&all| &context.constant(all).operands);
    let mut reported = Vec::new();
    if roots > 0 {
        reported.push((
            frame,
            vec![Run {
                offset: root(0),
                count: roots,
                stride: word,
            }],
        ));
    }
    for index in 0..map.map_or(room, |_| count(1).unwrap_or(0).min(roots).min(room)) {
        let runs = match map {
            Some(_) => metadata
                .get(index as usize)
                .and_then(|&held| described_runs(subject, held)),
            None => Some(vec![WHOLE]),
        };
        for object in objects_stored_at(subject, frame, root(index)) {
            reported.extend(runs.clone().map(|runs| (object, runs)));
        }
    }
    reported
}
