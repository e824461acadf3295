//! In lowered code, stack memory that keeps a reference across a safepoint is reported there, and
//! reported memory is initialised.

use std::collections::BTreeMap;
use std::ops::Range;

use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Inst, Intrinsic, Opcode};

use crate::analysis::{
    Access, Epochs, Kind, Loss, MemoryFlow, Reports, Safepoints, Subject, references_in,
};
use crate::codes::{UNINITIALIZED_ROOT, UNREPORTED_SLOT};

/// A read of more references than this is followed as one.
const FOLLOWED_APART: usize = 32;

pub(super) fn check(
    subject: &Subject,
    safepoints: &Safepoints,
    reports: &Reports,
    found: &mut Vec<Diagnostic>,
) {
    let mut watch = Watch::new(subject, safepoints, Some(reports));
    for (object, memory) in subject.accesses().objects().iter().enumerate() {
        found.extend(check_initialized(subject, object, reports));
        let mut losses = watch.losses(object);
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
    /// The latest safepoints that were asked about, as the reports that left them out, and their
    /// epochs. Most memory of one function is reported alike.
    latest: Option<(Vec<&'a Safepoints>, Epochs)>,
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
        if memory.runs.is_empty() || self.partial_reports(object, &whole).is_none() {
            return Vec::new();
        }
        let mut losses = BTreeMap::new();
        for ((start, end), reads) in reads_by_reference(subject, object) {
            let Some(reporting) = self.partial_reports(object, &(start..end)) else {
                continue;
            };
            let mut flow = MemoryFlow::new(subject, Some(self.epochs_without(reporting)));
            flow.add(object, start..end, reads.into_iter());
            let matters =
                |write: Option<Inst>| write.is_none_or(|write| may_write_reference(subject, write));
            for (read, loss) in flow.losses(matters, |_| false) {
                losses.entry(read).or_insert(loss);
            }
        }
        losses.into_iter().collect()
    }

    /// The safepoints that report some bytes, each in one list; `None` if all of them do.
    fn partial_reports(&self, object: usize, bytes: &Range<u64>) -> Option<Vec<&'a Safepoints>> {
        let covering = self
            .reports
            .map(|reports| reports.covering(self.subject, object, bytes));
        let lists = covering
            .into_iter()
            .flatten()
            .map(|report| report.at.as_ref());
        let lists: Vec<_> = lists.collect::<Option<_>>()?;
        let reporting: usize = lists.iter().map(|list| list.all().len()).sum();
        (reporting < self.safepoints.all().len()).then_some(lists)
    }

    fn epochs_without(&mut self, reporting: Vec<&'a Safepoints>) -> &Epochs {
        let is_same = |(a, b): (&&Safepoints, &&Safepoints)| std::ptr::eq(*a, *b) || a == b;
        self.latest.take_if(|(known, _)| {
            known.len() != reporting.len() || !known.iter().zip(&reporting).all(is_same)
        });
        let (_, epochs) = self.latest.get_or_insert_with(|| {
            let mut silent = Safepoints::default();
            for &position in self.safepoints.all() {
                if !reporting.iter().any(|list| list.contains(position)) {
                    silent.push(position);
                }
            }
            (reporting, Epochs::new(self.subject, &silent, &[]))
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
        (Some(Intrinsic::Memset | Intrinsic::LifetimeStart), ..) => false,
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

/// Every write that comes earlier in the order of positions counts, so this errs on the quiet side.
fn check_initialized(subject: &Subject, object: usize, reports: &Reports) -> Option<Diagnostic> {
    let memory = &subject.accesses().objects()[object];
    let (birth, size) = (subject.position(memory.address.as_inst()?), memory.size?);
    let direct = reports
        .of(object)
        .iter()
        .filter(|report| report.needs_initialization);
    let firsts = direct.filter_map(|report| {
        Some((
            *report.at.as_ref()?.within(birth..u32::MAX).first()?,
            report,
        ))
    });
    let (first, report) = firsts.min_by_key(|&(first, _)| first)?;
    let writes = subject.accesses().writes(object, 0..size).filter(|write| {
        subject.position(write.inst) < first
            && subject.intrinsic(write.inst) != Some(Intrinsic::LifetimeStart)
    });
    let mut written: Vec<_> = writes.map(|write| write.bytes.clone()).collect();
    written.sort_by_key(|bytes| bytes.start);
    let mut end = 0;
    let mut gaps = written
        .into_iter()
        .chain(std::iter::once(size..size))
        .map(|bytes| {
            let gap = end..bytes.start.min(size);
            end = end.max(bytes.end);
            gap
        });
    let is_reported = |&offset: &u64| report.runs.iter().any(|run| run.contains(offset));
    let offset = gaps.find_map(|gap| {
        references_in(&memory.runs, gap)
            .take(FOLLOWED_APART)
            .find(is_reported)
    })?;
    let name = subject.body.describe(memory.address);
    let message = format!("this reports {name} before anything is stored at offset {offset}");
    let finding = subject.error(UNINITIALIZED_ROOT, subject.insts[first as usize], message);
    let finding = finding.label(subject.definition(memory.address), "allocated here");
    Some(finding.help("store null there first, since the collector reads whatever it is told of"))
}
