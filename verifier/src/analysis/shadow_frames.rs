//! The frames that a function links into `llvm_gc_root_chain` by itself.
//!
//! A frame is two words, for its caller and its map, then one word for each root. It reports its
//! roots at the safepoints where it is linked on every path.

use std::collections::BTreeMap;
use std::ops::Range;

use tenure_core::analysis::Run;

use super::chain::{CHAIN, Chain};
use super::reports::{Report, WHOLE, described_runs, is_plain_address, members_behind, objects_at};
use super::{Bounds, Kind, Reach, Reports, SafepointSet, Safepoints, Subject};
use crate::codes::INVALID_ROOTS;

pub(super) fn add(reports: &mut Reports, subject: &Subject, safepoints: &Safepoints) {
    let Some(chain) = Chain::new(subject) else {
        return;
    };
    for &inst in subject.insts.iter().filter(|&&it| subject.is_exit(it)) {
        if let Some(push) = chain.left_linked(inst) {
            let message = "the function ends here while its shadow frame is still linked";
            let finding = subject.error(INVALID_ROOTS, inst, message);
            let finding = finding.label(subject.body.location(push), "linked here");
            reports
                .findings
                .push(finding.help(format!("store the caller's frame to `@{CHAIN}` first")));
        }
    }
    let mut linked_at = BTreeMap::<usize, SafepointSet>::new();
    for (place, &position) in safepoints.all().iter().enumerate() {
        for frame in chain.linked_before(subject.insts[position as usize]) {
            linked_at.entry(frame).or_default().add(place..place + 1);
        }
    }
    for (object, linked) in linked_at {
        let frame = Frame {
            subject,
            safepoints,
            object,
            linked,
        };
        frame.check_header(&chain, reports);
        frame.report(reports);
    }
}

struct Frame<'a> {
    subject: &'a Subject<'a>,
    safepoints: &'a Safepoints,
    object: usize,
    linked: SafepointSet,
}

impl Frame<'_> {
    /// A frame may be linked in several places, or on only some paths to where it is unlinked.
    fn check_header(&self, chain: &Chain, reports: &mut Reports) {
        let subject = self.subject;
        let word = u64::from(subject.survey.layout.pointer_bits(0) / 8);
        let collections = self
            .linked
            .ranges()
            .flatten()
            .map(|it| self.safepoints.all()[it]);
        let collections = Vec::from_iter(collections);
        let unlinks = chain.unlinks(self.object).map(|it| subject.position(it));
        let both = Vec::from_iter(unlinks.chain(collections.iter().copied()));
        for (offset, field, mut positions) in [(0, "caller", both), (word, "map", collections)] {
            positions.sort_unstable();
            positions.dedup();
            let (mut readers, mut all) = (Safepoints::default(), SafepointSet::default());
            positions.iter().for_each(|&it| readers.push(it));
            all.add(0..positions.len());
            let writes = subject
                .accesses()
                .writes(self.object, offset..offset + word);
            let writes = writes.filter(|it| !matches!(it.kind, Kind::Fill));
            let mut begins = Vec::from_iter(writes.map(|it| subject.position(it.inst)));
            begins.sort_unstable();
            begins.dedup();
            let bounds = Bounds {
                holds_on_entry: false,
                begins: &begins,
                ends: &[],
            };
            let written = Reach::new(subject, &readers, &bounds).on_every_path;
            if let Some(place) = all.first_outside(&written) {
                let message =
                    format!("on some path to here, the shadow frame's {field} is not set");
                let finding = subject.error(
                    INVALID_ROOTS,
                    subject.insts[positions[place] as usize],
                    message,
                );
                let help = "set both words wherever the frame is linked, and unlink it only where it is linked";
                return reports.findings.push(finding.help(help));
            }
        }
    }

    /// Adds the frame's own roots, and the references of the stack memory that they point to.
    fn report(&self, reports: &mut Reports) {
        let (subject, context) = (self.subject, self.subject.context);
        let word = u64::from(subject.survey.layout.pointer_bits(0) / 8);
        let root = |index: u64| (2 + index) * word;
        let size = subject.accesses().objects()[self.object].size;
        let room = size.unwrap_or(0).saturating_sub(root(0)) / word;
        let maps = subject
            .accesses()
            .stored_at(self.object, word)
            .filter_map(|map| {
                let map = subject
                    .body
                    .constant(map)
                    .filter(|&map| !context.is_zero(map))?;
                Some(members_behind(subject, map).unwrap_or_default())
            });
        // Each place that links the frame stores one, and only the least can be relied on.
        let map = maps.min_by_key(|map| map.first().and_then(|&it| context.as_int(it)));
        let count = |place: usize| Some(context.as_int(*map?.get(place)?)? as u64);
        // A map on the stack is built at run time, so it is taken to describe everything.
        let roots = map.map_or(room, |_| count(0).unwrap_or(0));
        let metadata = map
            .and_then(|map| map.get(2))
            .map_or(&[][..], |&all| &context.constant(all).operands);
        if roots > 0 {
            let run = Run {
                offset: root(0),
                count: roots,
                stride: word,
                space: None,
            };
            reports.add(self.object, self.while_linked(vec![run], true));
        }
        for index in 0..map.map_or(room, |_| count(1).unwrap_or(0).min(roots).min(room)) {
            let runs = match map {
                Some(_) => metadata
                    .get(index as usize)
                    .and_then(|&held| described_runs(subject, held)),
                None => Some(vec![WHOLE]),
            };
            if let Some(runs) = runs {
                self.report_cell(root(index)..root(index + 1), &runs, reports);
            }
        }
    }

    fn while_linked(&self, runs: Vec<Run>, needs_initialization: bool) -> Report {
        Report {
            runs,
            at: Some(self.linked.clone()),
            is_certain: true,
            needs_initialization,
        }
    }

    /// Adds the objects whose addresses are stored in some bytes of the frame. One with lifetime
    /// markers is reported until the cell is written again.
    fn report_cell(&self, cell: Range<u64>, runs: &[Run], reports: &mut Reports) {
        let (subject, accesses) = (self.subject, self.subject.accesses());
        // For each object, the stores, and whether all are sure to put it there.
        let mut shown = BTreeMap::<usize, (Vec<u32>, bool)>::new();
        let mut overwrites = Vec::new();
        for write in accesses.writes(self.object, cell) {
            let position = subject.position(write.inst);
            overwrites.extend(write.is_exact.then_some(position));
            if let Kind::Store(address) = write.kind {
                for (object, _) in objects_at(subject, address, 0) {
                    let (stores, is_plain) = shown.entry(object).or_insert((Vec::new(), true));
                    stores.push(position);
                    *is_plain &= write.is_exact && is_plain_address(subject, address);
                }
            }
        }
        overwrites.sort_unstable();
        for (object, (mut stores, is_plain)) in shown {
            if accesses.markers(object).is_none() {
                reports.add(object, self.while_linked(runs.to_vec(), false));
                continue;
            }
            stores.sort_unstable();
            stores.dedup();
            let bounds = Bounds {
                holds_on_entry: false,
                begins: &stores,
                ends: &overwrites,
            };
            let held = Reach::new(subject, self.safepoints, &bounds);
            let surely = is_plain.then_some((held.on_every_path, true));
            for (at, is_certain) in surely.into_iter().chain([(held.on_some_path, false)]) {
                let report = Report {
                    runs: runs.to_vec(),
                    at: Some(at.intersection(&self.linked)),
                    is_certain,
                    needs_initialization: true,
                };
                reports.add(object, report);
            }
        }
    }
}
