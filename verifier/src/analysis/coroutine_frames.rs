//! What a lowered coroutine reports: by the hooks under `off-heap`, or in a table for its owner.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use tenure_core::analysis::Run;
use tenure_core::analysis::coroutine::{OUTSIDE_FRAME, ROOT_TABLE, Step, Ways, is_unsplit};
use tenure_core::ir::{Call, Value};

use super::reports::{Report, WHOLE};
use super::{Bounds, Reach, Reports, SafepointSet, Safepoints, Subject};
use crate::codes::INVALID_ROOTS;

/// The positions of the calls of both hooks for one run.
#[derive(Default)]
struct Calls {
    adds: Vec<u32>,
    removes: Vec<u32>,
    run: Option<Run>,
}

pub(super) fn add(reports: &mut Reports, subject: &Subject, safepoints: &Safepoints) {
    if !is_unsplit(subject.context, subject.id) {
        return;
    }
    let outside_ramp = outside_ramp(subject, safepoints);
    for object in 0..subject.accesses().objects().len() {
        // Only the ramp has these, and it is not on the stack at the other safepoints.
        if is_on_stack(subject, object) {
            reports.add(object, assumed(WHOLE, Some(outside_ramp.clone())));
        }
        if is_marked(subject, object, ROOT_TABLE) {
            for (holder, run) in listed_in(subject, object) {
                reports.add(holder, assumed(run, None));
            }
        }
    }
    let is_free = |call: &Call| step(subject, call) == Some(Step::Free);
    let frees = Safepoints::among_calls(subject, is_free);
    for ((object, _), calls) in hook_calls(subject) {
        let bounds = Bounds {
            holds_on_entry: false,
            begins: &calls.adds,
            ends: &calls.removes,
        };
        let report = Report {
            runs: Vec::from_iter(calls.run),
            at: Some(Reach::new(subject, safepoints, &bounds).on_every_path),
            is_certain: true,
            needs_initialization: true,
        };
        reports.add(object, report);
        let dangling = Reach::new(subject, &frees, &bounds).on_some_path;
        if let Some(place) = dangling
            .first_from(0)
            .filter(|_| !is_on_stack(subject, object))
        {
            let free = subject.insts[frees.all()[place] as usize];
            let message = "this frees a frame whose references are still roots";
            let finding = subject.error(INVALID_ROOTS, free, message);
            reports
                .findings
                .push(finding.help("call `off-heap.remove` first"));
        }
    }
}

fn step(subject: &Subject, call: &Call) -> Option<Step> {
    Step::of(subject.context, subject.body, call.inst())
}

fn assumed(run: Run, at: Option<SafepointSet>) -> Report {
    Report {
        runs: vec![run],
        at,
        is_certain: false,
        needs_initialization: false,
    }
}

fn is_marked(subject: &Subject, object: usize, kind: &str) -> bool {
    let alloca = subject.accesses().objects()[object].address.as_inst();
    alloca.is_some_and(|it| subject.body.has_metadata(subject.context, it, kind))
}

fn is_on_stack(subject: &Subject, object: usize) -> bool {
    let is_parameter = subject.accesses().objects()[object]
        .address
        .as_inst()
        .is_none();
    is_parameter || is_marked(subject, object, OUTSIDE_FRAME)
}

/// The suspensions, and the safepoints that only a resumed coroutine reaches.
fn outside_ramp(subject: &Subject, safepoints: &Safepoints) -> SafepointSet {
    let (context, body) = (subject.context, subject.body);
    let is_suspension = |inst| Step::of(context, body, inst) == Some(Step::Suspend);
    let (mut ramp, mut pending) = (FxHashSet::default(), vec![subject.cfg.order()[0]]);
    while let Some(block) = pending.pop() {
        if ramp.insert(block) {
            let suspension = body.insts(block).find(|&it| is_suspension(it));
            match suspension.and_then(|it| Ways::of(context, body, it)) {
                Some(ways) => pending.push(ways.leave),
                None => pending.extend(body.successors(block)),
            }
        }
    }
    let mut outside = SafepointSet::default();
    for (place, &position) in safepoints.all().iter().enumerate() {
        let inst = subject.insts[position as usize];
        if is_suspension(inst) || !ramp.contains(&subject.block(inst)) {
            outside.add(place..place + 1);
        }
    }
    outside
}

/// The one object that an address is in, and the offset there.
fn place_of(subject: &Subject, address: Value) -> Option<(usize, u64)> {
    let mut targets = subject.accesses().memory.targets(address);
    let (object, offset) = targets.next().filter(|_| targets.next().is_none())?;
    Some((object, offset?))
}

fn run_of(subject: &Subject, [first, count, stride]: [Value; 3]) -> Option<(usize, Run)> {
    let (object, offset) = place_of(subject, first)?;
    let positive = |value| Some(subject.int(value).filter(|&it| it > 0)? as u64);
    let run = Run {
        offset,
        count: positive(count)?,
        stride: positive(stride)?,
        space: None,
    };
    Some((object, run))
}

/// By object and offset.
fn hook_calls(subject: &Subject) -> BTreeMap<(usize, u64), Calls> {
    let mut all = BTreeMap::<_, Calls>::new();
    let Some((add, remove)) = subject.strategy.off_heap_hooks() else {
        return all;
    };
    for call in &subject.calls {
        let position = subject.position(call.inst());
        let calls = |hook: &str| call.target_name() == Some(hook.as_bytes());
        match *call.arguments() {
            [first, count, stride] if calls(add) => {
                if let Some((object, run)) = run_of(subject, [first, count, stride]) {
                    let known = all.entry((object, run.offset)).or_default();
                    known.adds.push(position);
                    known.run = Some(run);
                }
            }
            [first] if calls(remove) => {
                if let Some(place) = place_of(subject, first) {
                    all.entry(place).or_default().removes.push(position);
                }
            }
            _ => {}
        }
    }
    all
}

/// The runs that are stored in a table for `tenure.frame_roots`.
fn listed_in<'a>(subject: &'a Subject, table: usize) -> impl Iterator<Item = (usize, Run)> + 'a {
    const WORD: u64 = 8;
    let word = move |index: u64| subject.accesses().stored_at(table, index * WORD).next();
    let groups = word(0).and_then(|it| subject.int(it)).unwrap_or(0) as u64;
    (0..groups).map_while(move |group| {
        let [first, count, stride] = [1, 2, 3].map(|it| word(3 * group + it));
        run_of(subject, [first?, count?, stride?])
    })
}
