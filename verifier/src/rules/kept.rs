//! Under a plugin's own frames, where nothing moves: a reference is in a reported slot at each safepoint
//! that it must outlive.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Inst, Value};

use super::roots::Roots;
use super::stale::needs_own_root;
use crate::analysis::{Bounds, Kind, Reach, Reports, SafepointSet, Safepoints, Subject};
use crate::codes::STALE_REFERENCE;

pub(super) fn check(
    subject: &Subject,
    safepoints: &Safepoints,
    reports: &Reports,
    found: &mut Vec<Diagnostic>,
) {
    let roots = Roots::new(subject);
    // For each base, its users, and the position before which it must have stayed alive for each.
    let mut uses = BTreeMap::<Value, Vec<(Inst, Inst, u32)>>::new();
    for &user in subject.insts.iter().filter(|&&it| subject.is_needed(it)) {
        subject.for_each_input(user, |value, reader| {
            let space = subject.context.address_space(subject.body.type_of(value));
            let is_lent =
                reader == user && space.is_some_and(|it| subject.strategy.caller_keeps(it));
            if subject.holds(value) && needs_own_root(subject, roots.of(value)) {
                let end = subject.position(reader) + u32::from(is_lent);
                uses.entry(roots.of(value))
                    .or_default()
                    .push((user, reader, end));
            }
        });
    }
    let held = holdings(subject, safepoints, reports, &roots);
    for (base, uses) in uses {
        let is_held = |position| {
            let place = safepoints.place(position);
            held.get(&base)
                .is_some_and(|at| at.first_from(place) == Some(place))
        };
        let mut seen = FxHashSet::default();
        let lost = uses.into_iter().find_map(|(user, reader, end)| {
            let mut pending = vec![(subject.block(reader), end)];
            while let Some((block, end)) = pending.pop() {
                let definition = base.as_inst().filter(|&it| subject.block(it) == block);
                let start =
                    definition.map_or(subject.span(block).start, |it| subject.position(it) + 1);
                if let Some(&position) = safepoints
                    .within(start..end.max(start))
                    .iter()
                    .find(|&&it| !is_held(it))
                {
                    return Some((user, subject.insts[position as usize]));
                }
                let earlier = subject
                    .cfg
                    .predecessors(block)
                    .iter()
                    .filter(|&&it| definition.is_none() && seen.insert(it));
                pending.extend(earlier.map(|&it| (it, subject.span(it).end)));
            }
            None
        });
        found.extend(lost.map(|(user, safepoint)| {
            let message = format!(
                "{} must outlive a safepoint that does not report it",
                subject.body.describe(base)
            );
            let finding = subject.error(STALE_REFERENCE, user, message);
            finding
                .label(subject.definition(base), "defined here")
                .label(
                    subject.body.location(safepoint),
                    "the object may be freed here",
                )
                .help("keep it in a slot of a frame that is linked there")
        }));
    }
}

/// For each base, the safepoints at which some reported slot surely has it.
fn holdings(
    subject: &Subject,
    safepoints: &Safepoints,
    reports: &Reports,
    roots: &Roots,
) -> FxHashMap<Value, SafepointSet> {
    let accesses = subject.accesses();
    let (mut ranges, mut overwrites) =
        (FxHashMap::<Value, Vec<_>>::default(), FxHashMap::default());
    for object in (0..accesses.objects().len()).filter(|&it| !reports.of(it).is_empty()) {
        for write in accesses
            .writes(object, 0..u64::MAX)
            .filter(|it| it.is_exact)
        {
            let Kind::Store(value) = write.kind else {
                continue;
            };
            let ends: &Vec<u32> = overwrites
                .entry((object, write.bytes.clone()))
                .or_insert_with(|| {
                    let writes = accesses.writes(object, write.bytes.clone());
                    let mut positions = Vec::from_iter(writes.map(|it| subject.position(it.inst)));
                    positions.sort_unstable();
                    positions
                });
            let bounds = Bounds {
                holds_on_entry: false,
                begins: &[subject.position(write.inst)],
                ends,
            };
            let stays = Reach::new(subject, safepoints, &bounds).on_every_path;
            for report in reports
                .of(object)
                .iter()
                .filter(|it| it.runs.iter().any(|run| run.contains(write.bytes.start)))
            {
                let at = report
                    .at
                    .as_ref()
                    .map_or(stays.clone(), |at| at.intersection(&stays));
                ranges
                    .entry(roots.of(value))
                    .or_default()
                    .extend(at.ranges());
            }
        }
    }
    ranges
        .into_iter()
        .map(|(base, ranges)| (base, SafepointSet::union(ranges.into_iter())))
        .collect()
}
