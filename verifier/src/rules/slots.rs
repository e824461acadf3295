//! In lowered code, stack memory that keeps a reference across a safepoint is reported there.

use std::collections::BTreeMap;
use std::ops::Range;

use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Inst, Intrinsic, Opcode};

use crate::analysis::{
    Access, Bounds, Epochs, Kind, Loss, MemoryFlow, Reach, Reports, SafepointSet, Safepoints,
    SlotStates, Subject, references_in,
};
use crate::codes::{UNINITIALIZED_ROOT, UNREPORTED_SLOT};

/// A read of more references than this is followed as one.
const FOLLOWED_APART: usize = 32;

/// Following all the slots of an object takes time for the whole function, so it is done for this many.
const MOST_ARRAYS: usize = 4;

pub(super) fn check(
    subject: &Subject,
    safepoints: &Safepoints,
    reports: &Reports,
    found: &mut Vec<Diagnostic>,
) {
    let mut watch = Watch::new(subject, safepoints, Some(reports));
    let mut arrays = 0;
    for (object, memory) in subject.accesses().objects().iter().enumerate() {
        let states = || SlotStates::of(subject, safepoints, object, reports.of(object));
        let states = (arrays < MOST_ARRAYS).then(states).flatten();
        arrays += usize::from(states.is_some());
        let mut losses = match states {
            Some(ref states) if states.are_reads_safe => Vec::new(),
            _ => watch.losses(object),
        };
        if let Some((safepoint, offset)) = states.and_then(|it| it.reported_spoiled)
            && losses.is_empty()
            && found.iter().all(|it| it.code != UNINITIALIZED_ROOT.name)
        {
            let name = subject.body.describe(memory.address);
            let message = format!(
                "this reports offset {offset} of {name}, which may hold garbage, or a reference that an earlier safepoint left out"
            );
            let finding = subject.error(UNINITIALIZED_ROOT, safepoint, message);
            found.push(
                finding.help("report a slot at every safepoint from its store to its last use"),
            );
        }
        // A callee may not read what it is given, so it is blamed only for want of anything better.
        let is_certain = |&(read, _): &(Inst, Loss)| {
            subject
                .call(read)
                .is_none_or(|call| !matches!(call.intrinsic(), None | Some(Intrinsic::Statepoint)))
        };
        if losses.iter().any(is_certain) {
            losses.retain(is_certain);
        }
        for (read, loss) in losses {
            let name = subject.body.describe(memory.address);
            let message =
                format!("this reads a reference from {name}, which a safepoint did not report");
            let written = subject.definition(loss.write.map_or(memory.address, Into::into));
            let finding = subject
                .error(UNREPORTED_SLOT, read, message)
                .label(written, "stored here");
            let finding = finding.label(subject.body.location(loss.safepoint), "not reported here");
            found.push(finding.help(
                "report the memory at the safepoint, or store the relocated reference again",
            ));
        }
    }
}

/// Finds the references that wait out a safepoint in stack memory which it does not report.
pub(super) struct Watch<'a> {
    subject: &'a Subject<'a>,
    safepoints: &'a Safepoints,
    reports: Option<&'a Reports>,
    /// The reporting safepoints that were last asked about, and the epochs of all the others. Most
    /// memory of one function is reported alike.
    latest: Option<(SafepointSet, Epochs)>,
}

impl<'a> Watch<'a> {
    pub(super) fn new(
        subject: &'a Subject<'a>,
        safepoints: &'a Safepoints,
        reports: Option<&'a Reports>,
    ) -> Self {
        Self {
            subject,
            safepoints,
            reports,
            latest: None,
        }
    }

    /// The reads of an object that may see such a reference.
    pub(super) fn losses(&mut self, object: usize) -> Vec<(Inst, Loss)> {
        let subject = self.subject;
        let memory = &subject.accesses().objects()[object];
        let whole = 0..memory.size.unwrap_or(u64::MAX);
        let is_safe =
            |reporting| self.reports.is_some() && self.is_empty_unless(object, &reporting);
        if memory.runs.is_empty() || self.partial_reports(object, &whole).is_none_or(is_safe) {
            return Vec::new();
        }
        let mut losses = BTreeMap::new();
        for ((start, end), reads) in reads_by_reference(subject, object) {
            let Some(reporting) = self.partial_reports(object, &(start..end)) else {
                continue;
            };
            let mut flow = MemoryFlow::new(subject, self.epochs_without(reporting));
            flow.add(object, start..end, reads.into_iter());
            let matters =
                |write: Option<Inst>| write.is_none_or(|write| may_write_reference(subject, write));
            for (read, loss) in flow.losses(matters) {
                losses.entry(read).or_insert(loss);
            }
        }
        losses.into_iter().collect()
    }

    /// The safepoints that report some bytes; `None` if all of them do.
    fn partial_reports(&self, object: usize, bytes: &Range<u64>) -> Option<SafepointSet> {
        let covering = self
            .reports
            .map(|reports| reports.covering(self.subject, object, bytes));
        let sets = covering.into_iter().flatten().map(|it| it.at.as_ref());
        let sets: Vec<_> = sets.collect::<Option<_>>()?;
        let reporting = SafepointSet::union(sets.into_iter().flat_map(SafepointSet::ranges));
        (reporting.len() < self.safepoints.all().len()).then_some(reporting)
    }

    /// Whether an object holds no reference at any safepoint but these. That takes time only for the
    /// code in which it holds one, unlike following its reads.
    fn is_empty_unless(&self, object: usize, reporting: &SafepointSet) -> bool {
        let subject = self.subject;
        let memory = &subject.accesses().objects()[object];
        let first = memory.runs.iter().map(|run| run.offset).min();
        let last = memory.runs.iter().map(|run| run.last()).max();
        let end = last.unwrap_or(0).saturating_add(subject.reference_size());
        let bytes = first.unwrap_or(0)..end;
        let (mut fills, mut clears) = (Vec::new(), Vec::new());
        for write in subject.accesses().writes(object, bytes.clone()) {
            if may_write_reference(subject, write.inst) {
                fills.push(subject.position(write.inst));
            } else if write.is_exact && write.bytes.start <= bytes.start && end <= write.bytes.end {
                clears.push(subject.position(write.inst));
            }
        }
        fills.sort_unstable();
        fills.dedup();
        clears.sort_unstable();
        let bounds = Bounds {
            holds_on_entry: memory.address.as_inst().is_none(),
            begins: &fills,
            ends: &clears,
        };
        let filled = Reach::new(subject, self.safepoints, &bounds).on_some_path;
        filled.first_outside(reporting).is_none()
    }

    fn epochs_without(&mut self, reporting: SafepointSet) -> &Epochs {
        self.latest.take_if(|(known, _)| *known != reporting);
        let (_, epochs) = self.latest.get_or_insert_with(|| {
            let mut silent = Safepoints::default();
            for (place, &position) in self.safepoints.all().iter().enumerate() {
                if reporting.first_from(place) != Some(place) {
                    silent.push(position);
                }
            }
            (reporting, Epochs::new(self.subject, &silent))
        });
        epochs
    }
}

fn may_write_reference(subject: &Subject, write: Inst) -> bool {
    match (
        subject.intrinsic(write),
        subject.body.opcode(write),
        subject.body.operands(write),
    ) {
        (Some(Intrinsic::Memset | Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd), ..) => false,
        (_, Opcode::Store, &[value, _]) => subject.holds(value) && !subject.is_static(value),
        _ => true,
    }
}

/// The bytes of each reference of an object that is read, with the accesses that read it.
fn reads_by_reference<'a>(
    subject: &'a Subject,
    object: usize,
) -> BTreeMap<(u64, u64), Vec<&'a Access>> {
    let memory = &subject.accesses().objects()[object];
    let mut reads = BTreeMap::<_, Vec<_>>::new();
    for read in subject
        .accesses()
        .reads(object)
        .iter()
        .filter(|read| may_read_reference(subject, read))
    {
        let bytes = read.bytes.start..read.bytes.end.min(memory.size.unwrap_or(u64::MAX));
        let offsets: Vec<_> = references_in(&memory.runs, bytes.clone())
            .take(FOLLOWED_APART + 1)
            .collect();
        if offsets.len() > FOLLOWED_APART {
            reads
                .entry((bytes.start, bytes.end))
                .or_default()
                .push(read);
            continue;
        }
        for offset in offsets {
            let end = offset.saturating_add(subject.reference_size());
            reads.entry((offset, end)).or_default().push(read);
        }
    }
    reads
}

/// A load counts unless it is only tested for null, or taken apart for its data.
fn may_read_reference(subject: &Subject, read: &Access) -> bool {
    let body = subject.body;
    let is_null = |&value| {
        body.constant(value)
            .is_some_and(|held| subject.context.is_zero(held))
    };
    let needs_address = |&user: &Inst| match body.opcode(user) {
        Opcode::ICmp => !body.operands(user).iter().any(is_null),
        Opcode::ExtractValue => subject.holds(user) || !subject.holds(read.inst),
        _ => true,
    };
    let may_hold_one = read.is_exact || subject.holds(read.inst);
    read.kind != Kind::Load || (may_hold_one && subject.users(read.inst).iter().any(needs_address))
}
