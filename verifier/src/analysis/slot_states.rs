//! What each slot of a small object may hold, where safepoints report only some of them.
//!
//! A slot spoils when a safepoint leaves out the reference in it, and stays so until it is written.
//! All slots are followed at once, as bits. Those only get set, so each block is visited a few times.

use std::collections::BTreeSet;

use tenure_core::ir::{Inst, Opcode};

use super::{Kind, Report, Safepoints, Subject, references_in};

/// Where spoiled slots are put to use.
#[derive(Debug)]
pub(crate) struct SlotStates {
    /// Whether it is certain that nothing reads one.
    pub(crate) are_reads_safe: bool,
    /// The first safepoint that reports one, and its offset.
    pub(crate) reported_spoiled: Option<(Inst, u64)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct State {
    /// Never written, or left out by a safepoint.
    spoiled: u64,
    movable: u64,
}

#[derive(Clone, Copy)]
enum Event {
    Read(u64),
    Write {
        slots: u64,
        is_movable: bool,
    },
    /// Any other access, which is trusted to mend the slots that it may write.
    Vague(u64),
    Safepoint(u64),
}

impl SlotStates {
    /// `None` unless the object is such a one, and it is plain what reports it.
    pub(crate) fn of(
        subject: &Subject,
        safepoints: &Safepoints,
        object: usize,
        reports: &[Report],
    ) -> Option<Self> {
        let memory = &subject.accesses().objects()[object];
        let alloca = subject.body.defined_by(memory.address, Opcode::Alloca)?;
        let is_alike = |it: &Report| {
            it.at
                .as_ref()
                .is_none_or(|at| at.len() == safepoints.all().len())
        };
        if reports.iter().all(is_alike) || subject.block(alloca) != subject.cfg.order()[0] {
            return None;
        }
        let offsets = Vec::from_iter(references_in(&memory.runs, 0..memory.size?).take(65));
        if offsets.len() > 64 || subject.accesses().markers(object).is_some() {
            return None;
        }
        let events = events(subject, safepoints, object, reports, &offsets)?;
        let is_plain = !events.iter().any(|it| matches!(it.1, Event::Vague(_)));

        let order = subject.cfg.order();
        let mut entries = vec![None; order.len()];
        entries[0] = Some(State {
            spoiled: u64::MAX,
            movable: 0,
        });
        let mut found = Self {
            are_reads_safe: is_plain,
            reported_spoiled: None,
        };
        let (mut waiting, mut place, mut first_fault) = (BTreeSet::from([0]), 0, u32::MAX);
        while let Some(&next) = waiting.range(place..).next().or(waiting.first()) {
            waiting.remove(&next);
            place = next;
            let (span, mut state) = (subject.span(order[place]), entries[place]?);
            let own = &events[events.partition_point(|it| it.0 < span.start)..];
            for &(position, event) in own.iter().take_while(|it| it.0 < span.end) {
                match event {
                    Event::Read(slots) => found.are_reads_safe &= state.spoiled & slots == 0,
                    Event::Write { slots, is_movable } => {
                        state.spoiled &= !slots;
                        state.movable = state.movable & !slots | if is_movable { slots } else { 0 };
                    }
                    Event::Vague(slots) => state.spoiled &= !slots,
                    Event::Safepoint(slots) => {
                        if state.spoiled & slots != 0 && position < first_fault {
                            let offset = offsets[(state.spoiled & slots).trailing_zeros() as usize];
                            found.reported_spoiled =
                                Some((subject.insts[position as usize], offset));
                            first_fault = position;
                        }
                        state.spoiled |= state.movable & !slots;
                    }
                }
            }
            for next in subject
                .body
                .successors(order[place])
                .filter_map(|it| subject.cfg.position(it))
            {
                let known = entries[next].unwrap_or_default();
                let joined = Some(State {
                    spoiled: known.spoiled | state.spoiled,
                    movable: known.movable | state.movable,
                });
                waiting.extend(
                    (std::mem::replace(&mut entries[next], joined) != joined).then_some(next),
                );
            }
        }
        Some(found)
    }
}

/// By position. Each of the `offsets` has a bit.
fn events(
    subject: &Subject,
    safepoints: &Safepoints,
    object: usize,
    reports: &[Report],
    offsets: &[u64],
) -> Option<Vec<(u32, Event)>> {
    let bits = |has: &dyn Fn(u64) -> bool| {
        offsets
            .iter()
            .rfold(0, |bits, &it| bits << 1 | u64::from(has(it)))
    };
    let mut reported = vec![0; safepoints.all().len()];
    for report in reports {
        let slots = bits(&|offset| report.runs.iter().any(|run| run.contains(offset)));
        let places = report.at.as_ref().filter(|_| report.is_certain)?.ranges();
        places.flatten().for_each(|place| reported[place] |= slots);
    }
    let positions = safepoints.all().iter().copied();
    let mut events = Vec::from_iter(positions.zip(reported.into_iter().map(Event::Safepoint)));
    let accesses = subject.accesses();
    for access in accesses
        .reads(object)
        .iter()
        .chain(accesses.writes(object, 0..u64::MAX))
    {
        let slots = bits(&|offset| access.bytes.contains(&offset));
        let is_exact = access.is_exact && slots != 0 && access.bytes.end < u64::MAX;
        let event = match (subject.body.opcode(access.inst), access.kind) {
            (Opcode::Load, _) if is_exact => Event::Read(slots),
            (Opcode::Store, Kind::Store(value)) if is_exact => Event::Write {
                slots,
                is_movable: subject.holds(value) && !subject.is_static(value),
            },
            (_, Kind::Fill) if is_exact => Event::Write {
                slots,
                is_movable: false,
            },
            (_, Kind::Load | Kind::CopyOut(_) | Kind::CalleeRead) => Event::Vague(0),
            _ => Event::Vague(slots),
        };
        events.push((subject.position(access.inst), event));
    }
    events.sort_by_key(|&(position, _)| position);
    Some(events)
}
