//! In lowered code, stack memory is reported only while it lives, and once it is initialised.

use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::Intrinsic;

use crate::analysis::{Bounds, Kind, Reach, Report, Reports, Safepoints, Subject, references_in};
use crate::codes::{EXPIRED_ROOT, UNINITIALIZED_ROOT};

/// How many references in a row are looked at.
const SAMPLE: usize = 32;

pub(super) fn check(
    subject: &Subject,
    safepoints: &Safepoints,
    reports: &Reports,
    found: &mut Vec<Diagnostic>,
) {
    for object in 0..subject.accesses().objects().len() {
        let memory = Memory {
            subject,
            safepoints,
            object,
            reports: reports.of(object),
        };
        if !memory.reports.is_empty() {
            found.extend(memory.check_alive().or_else(|| memory.check_initialized()));
        }
    }
}

/// One object that is reported somewhere.
struct Memory<'a> {
    subject: &'a Subject<'a>,
    safepoints: &'a Safepoints,
    object: usize,
    reports: &'a [Report],
}

impl Memory<'_> {
    /// `llc` lets other locals use the memory meanwhile, so the collector would take their data for
    /// references.
    fn check_alive(&self) -> Option<Diagnostic> {
        let subject = self.subject;
        let markers = subject.accesses().markers(self.object)?;
        let bounds = Bounds {
            holds_on_entry: markers.starts.is_empty(),
            begins: &markers.starts,
            ends: &markers.ends,
        };
        let life = Reach::new(subject, self.safepoints, &bounds);
        let outside = self.reports.iter().filter_map(|report| {
            report.at.as_ref()?.first_outside(match report.is_certain {
                true => &life.on_every_path,
                false => &life.on_some_path,
            })
        });
        let safepoint = self.safepoints.all()[outside.min()?];
        let address = subject.accesses().objects()[self.object].address;
        let name = subject.body.describe(address);
        let message = format!("this reports {name}, whose lifetime may have ended or not begun");
        let finding = subject.error(EXPIRED_ROOT, subject.insts[safepoint as usize], message);
        let finding = finding.label(subject.definition(address), "allocated here");
        Some(finding.help("report the memory only between its lifetime markers, or remove them"))
    }

    fn check_initialized(&self) -> Option<Diagnostic> {
        let subject = self.subject;
        let memory = &subject.accesses().objects()[self.object];
        let markers = subject.accesses().markers(self.object);
        let (place, offset) = match markers.filter(|it| !it.starts.is_empty()) {
            Some(markers) => self.unwritten_since_start(&markers.starts, &markers.ends)?,
            None => self.never_written()?,
        };
        let name = subject.body.describe(memory.address);
        let message = format!("this reports {name} before anything is stored at offset {offset}");
        let safepoint = subject.insts[self.safepoints.all()[place] as usize];
        let finding = subject.error(UNINITIALIZED_ROOT, safepoint, message);
        let finding = finding.label(subject.definition(memory.address), "allocated here");
        Some(
            finding
                .help("store null there first, since the collector reads whatever it is told of"),
        )
    }

    fn direct_reports(&self) -> impl Iterator<Item = &Report> {
        self.reports.iter().filter(|it| it.needs_initialization)
    }

    /// A safepoint, and the offset of a reference that it reports although a start left garbage there.
    fn unwritten_since_start(&self, starts: &[u32], ends: &[u32]) -> Option<(usize, u64)> {
        let (subject, accesses) = (self.subject, self.subject.accesses());
        let memory = &accesses.objects()[self.object];
        let size = memory.size?;
        let lasts = memory.runs.iter().map(|run| run.last());
        let mut offsets: Vec<_> = references_in(&memory.runs, 0..size).take(SAMPLE).collect();
        offsets.extend(lasts.filter(|&last| last < size).take(SAMPLE));
        offsets.sort_unstable();
        offsets.dedup();
        offsets.into_iter().find_map(|offset| {
            let writes = || accesses.writes(self.object, offset..offset + 1);
            let mut ends = ends.to_vec();
            ends.extend(writes().map(|write| subject.position(write.inst)));
            ends.sort_unstable();
            let bounds = Bounds {
                holds_on_entry: false,
                begins: starts,
                ends: &ends,
            };
            let garbage = Reach::new(subject, self.safepoints, &bounds);
            // A loop that fills an array seems to have a path around it.
            let garbage = match writes().any(|it| !it.is_exact && matches!(it.kind, Kind::Store(_)))
            {
                true => garbage.on_every_path,
                false => garbage.on_some_path,
            };
            let covers =
                |it: &&Report| it.is_certain && it.runs.iter().any(|run| run.contains(offset));
            let reports = self.direct_reports().filter(covers);
            let places =
                reports.filter_map(|it| it.at.as_ref()?.intersection(&garbage).first_from(0));
            Some((places.min()?, offset))
        })
    }

    /// The same for memory without markers. Every write that comes earlier in the order of positions
    /// counts, so this errs on the quiet side.
    fn never_written(&self) -> Option<(usize, u64)> {
        let subject = self.subject;
        let memory = &subject.accesses().objects()[self.object];
        let (birth, size) = (subject.position(memory.address.as_inst()?), memory.size?);
        let birth = self.safepoints.place(birth);
        let firsts = self.direct_reports();
        let firsts =
            firsts.filter_map(|report| Some((report.at.as_ref()?.first_from(birth)?, report)));
        let (first, report) = firsts.min_by_key(|&(first, _)| first)?;
        let writes = subject
            .accesses()
            .writes(self.object, 0..size)
            .filter(|write| {
                subject.position(write.inst) < self.safepoints.all()[first]
                    && !matches!(
                        subject.intrinsic(write.inst),
                        Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)
                    )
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
                .take(SAMPLE)
                .find(is_reported)
        })?;
        Some((first, offset))
    }
}
