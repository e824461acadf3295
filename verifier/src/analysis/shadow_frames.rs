//! The frames that a function links into `llvm_gc_root_chain` by itself.
//!
//! A frame is two words, for its caller and its map, then one word for each root. It reports its
//! roots at the safepoints where it is linked on every path.

use tenure_core::analysis::Run;
use tenure_core::ir::{Inst, Opcode, TailKind, Value};

use super::reports::{Report, WHOLE, described_runs, members_behind, objects_stored_at};
use super::{Reports, Safepoints, Subject};
use crate::codes::INVALID_ROOTS;

const CHAIN: &str = "llvm_gc_root_chain";

/// What may be true of the frame at some point.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct State {
    linked: bool,
    unlinked: bool,
}

pub(super) fn add(reports: &mut Reports, subject: &Subject, safepoints: &Safepoints) {
    let stores = chain_stores(subject);
    let Some((push, frame)) = stores
        .iter()
        .find_map(|&(store, frame)| Some((store, frame?)))
    else {
        return;
    };
    let mut at = Safepoints::default();
    for (inst, state) in states(subject, &stores) {
        let position = subject.position(inst);
        if state.linked && leaves_function(subject, inst) {
            let message = "the function ends here while its shadow frame is still linked";
            let finding = subject.error(INVALID_ROOTS, inst, message);
            let finding = finding.label(subject.body.location(push), "linked here");
            reports
                .findings
                .push(finding.help(format!("store the caller's frame to `@{CHAIN}` first")));
        } else if !state.unlinked && safepoints.contains(position) {
            at.push(position);
        }
    }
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

/// The stores to the head of the chain, each with the stack object that it links, if it links one.
fn chain_stores(subject: &Subject) -> Vec<(Inst, Option<usize>)> {
    let (context, body) = (subject.context, subject.body);
    let Some(chain) = subject
        .survey
        .find_global(CHAIN)
        .map(|chain| context.address_of(chain))
    else {
        return Vec::new();
    };
    let is_chain = |address: Value| {
        // A thread's own copy is reached through `llvm.threadlocal.address`.
        let call = address
            .as_inst()
            .filter(|&inst| subject.intrinsic(inst).is_some());
        let named = call.and_then(|call| body.operands(call).get(1).copied());
        body.constant(named.unwrap_or(address)) == Some(chain)
    };
    let stores =
        subject
            .insts
            .iter()
            .filter_map(|&inst| match (body.opcode(inst), body.operands(inst)) {
                (Opcode::Store, &[head, address])
                    if is_chain(address) && !undoes_longjmp(subject, inst, head, address) =>
                {
                    let frame = subject.accesses().memory.targets(head).next();
                    Some((inst, frame.map(|(frame, _)| frame)))
                }
                _ => None,
            });
    stores.collect()
}

/// Whether a store, right after `setjmp`, puts back the head that was loaded right before it.
fn undoes_longjmp(subject: &Subject, store: Inst, head: Value, chain: Value) -> bool {
    let body = subject.body;
    let call =
        body.previous(store)
            .or_else(|| match *subject.cfg.predecessors(subject.block(store)) {
                [only] => Some(subject.terminator(only)),
                _ => None,
            });
    let returns_twice = |&inst: &Inst| {
        let call = subject.call(inst);
        call.is_some_and(|call| call.returns_twice())
    };
    let before = call.filter(returns_twice).and_then(|it| body.previous(it));
    let load = body.defined_by(head, Opcode::Load);
    load.is_some_and(|load| Some(load) == before && body.operands(load) == [chain])
}

/// The state before each instruction. A block's state only grows, and has two bits.
fn states(subject: &Subject, stores: &[(Inst, Option<usize>)]) -> Vec<(Inst, State)> {
    let body = subject.body;
    let mut effects = vec![None; body.inst_count()];
    for &(store, frame) in stores {
        effects[store.index()] = Some(State {
            linked: frame.is_some(),
            unlinked: frame.is_none(),
        });
    }
    let mut before: Vec<_> = subject
        .insts
        .iter()
        .map(|&inst| (inst, State::default()))
        .collect();
    let mut pending = vec![(
        subject.cfg.order()[0],
        State {
            linked: false,
            unlinked: true,
        },
    )];
    while let Some((block, arriving)) = pending.pop() {
        let known = before[subject.span(block).start as usize].1;
        let mut state = State {
            linked: known.linked || arriving.linked,
            unlinked: known.unlinked || arriving.unlinked,
        };
        if state != known {
            for position in subject.span(block) {
                let (inst, held) = &mut before[position as usize];
                *held = state;
                state = effects[inst.index()].unwrap_or(state);
            }
            pending.extend(body.successors(block).map(|next| (next, state)));
        }
    }
    before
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
