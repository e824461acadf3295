//! Which stack memory each safepoint of a lowered function reports to the collector.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::analysis::Run;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Bundle, Call, Constant, GlobalKind, Inst, Intrinsic, Opcode, Type, Value};

use super::{Kind, SafepointSet, Safepoints, Subject, references_in};
use crate::codes::INVALID_ROOTS;
use crate::statepoint::live_values;

/// Every offset of an object.
pub(super) const WHOLE: Run = Run {
    offset: 0,
    count: u64::MAX,
    stride: 1,
    space: None,
};

/// The safepoints that report the same references of one object.
#[derive(Debug)]
pub(crate) struct Report {
    pub(crate) runs: Vec<Run>,
    /// `None` for all of them.
    pub(crate) at: Option<SafepointSet>,
    /// Whether they do so whatever the path to them.
    pub(crate) is_certain: bool,
    /// Whether the collector reads the memory from the first of them on, whatever it holds.
    pub(crate) needs_initialization: bool,
}

#[derive(Debug)]
pub(crate) struct Reports {
    of_objects: Vec<Vec<Report>>,
    /// Faults in the way that they are made.
    pub(crate) findings: Vec<Diagnostic>,
}

impl Reports {
    /// What statepoints and `llvm.gcroot` report.
    pub(super) fn of_intrinsics(subject: &Subject, safepoints: &Safepoints) -> Self {
        let mut reports = Self {
            of_objects: subject
                .accesses()
                .objects()
                .iter()
                .map(|_| Vec::new())
                .collect(),
            findings: Vec::new(),
        };
        let mut known = FxHashMap::default();
        for call in &subject.calls {
            match call.intrinsic() {
                Some(Intrinsic::Statepoint)
                    if safepoints.contains(subject.position(call.inst())) =>
                {
                    let place = safepoints.place(subject.position(call.inst()));
                    reports.add_statepoint(subject, call, place, &mut known);
                }
                Some(Intrinsic::GcRoot) => reports.add_gcroot(subject, call),
                _ => {}
            }
        }
        reports
    }

    pub(crate) fn of(&self, object: usize) -> &[Report] {
        &self.of_objects[object]
    }

    /// The stores to memory that is ever reported, each with its value.
    pub(crate) fn stores(&self, subject: &Subject) -> impl Iterator<Item = (Inst, Value)> {
        let reported = (0..self.of_objects.len()).filter(|&object| !self.of(object).is_empty());
        let writes = reported.flat_map(|object| subject.accesses().writes(object, 0..u64::MAX));
        writes.filter_map(|write| match write.kind {
            Kind::Store(value) => Some((write.inst, value)),
            _ => None,
        })
    }

    pub(super) fn add(&mut self, object: usize, report: Report) {
        self.of_objects[object].push(report);
    }

    /// The reports that take in every reference in some bytes of an object.
    pub(crate) fn covering(
        &self,
        subject: &Subject,
        object: usize,
        bytes: &Range<u64>,
    ) -> Vec<&Report> {
        /// Enough to meet every run of a type that repeats.
        const SAMPLE: usize = 1024;
        let held = &subject.accesses().objects()[object].runs;
        let covers = |report: &&Report| {
            held.chunks(1).all(|run| {
                let mut offsets = references_in(run, bytes.clone()).take(SAMPLE);
                offsets.all(|offset| report.runs.iter().any(|run| run.contains(offset)))
            })
        };
        self.of(object).iter().filter(covers).collect()
    }

    /// `known` finds an object's report by its runs.
    fn add_statepoint(
        &mut self,
        subject: &Subject,
        call: &Call,
        place: usize,
        known: &mut FxHashMap<(usize, bool, Vec<[u64; 3]>), usize>,
    ) {
        let mut listed = Vec::new();
        if !self.of_objects.is_empty() {
            let slots = live_values(call)
                .iter()
                .filter(|&&value| !subject.holds(value));
            for &slot in slots {
                let objects = || subject.accesses().memory.targets(slot);
                let is_certain = objects().count() == 1;
                listed.extend(objects().map(|(object, _)| (object, WHOLE, is_certain)));
            }
        }
        if add_runs(
            subject,
            call.bundle("deopt").unwrap_or_default(),
            &mut listed,
        )
        .is_none()
        {
            let message = "the \"deopt\" bundle ends with the tag of runs, but not with such runs";
            let finding = subject.error(INVALID_ROOTS, call.inst(), message);
            self.findings.push(
                finding.help("each run is four `i64`: address, offset, count and a stride above 0"),
            );
        }
        listed.sort_by_key(|&(object, ..)| object);
        for of_object in listed.chunk_by(|a, b| a.0 == b.0) {
            let runs = of_object.iter().map(|&(_, run, _)| run);
            let (object, is_certain) = (of_object[0].0, of_object.iter().all(|it| it.2));
            let key = runs
                .clone()
                .map(|run| [run.offset, run.count, run.stride])
                .collect();
            let reports = &mut self.of_objects[object];
            let index = *known.entry((object, is_certain, key)).or_insert_with(|| {
                reports.push(Report {
                    runs: runs.collect(),
                    at: None,
                    is_certain,
                    needs_initialization: true,
                });
                reports.len() - 1
            });
            reports[index]
                .at
                .get_or_insert_default()
                .add(place..place + 1);
        }
    }

    fn add_gcroot(&mut self, subject: &Subject, call: &Call) {
        let &[slot, metadata] = call.arguments() else {
            return;
        };
        let always = |runs| Report {
            runs,
            at: None,
            is_certain: true,
            needs_initialization: false,
        };
        for (root, _) in subject.accesses().memory.targets(slot) {
            self.add(root, always(vec![WHOLE]));
            let runs = match subject
                .body
                .constant(metadata)
                .and_then(|held| described_runs(subject, held))
            {
                Some(runs) => runs,
                None => continue,
            };
            for object in objects_stored_at(subject, root, 0) {
                self.add(object, always(runs.clone()));
            }
        }
    }
}

/// Appends the runs that end a `"deopt"` bundle, each with its object and whether it is sure to be
/// reported. `None` if they are malformed.
fn add_runs(
    subject: &Subject,
    deopt: &[Value],
    listed: &mut Vec<(usize, Run, bool)>,
) -> Option<()> {
    let Some((&tag, rest)) = deopt
        .split_last()
        .filter(|(tag, _)| subject.body.type_of(**tag) == Type::I32)
    else {
        return Some(());
    };
    let Some(count) = subject.int(tag).and_then(run_count) else {
        return Some(());
    };
    let groups = &rest[rest.len().checked_sub(4 * count)?..];
    for group in groups.chunks_exact(4) {
        let number = |place: usize| subject.int(group[place]).map(|number| number as u64);
        let are_words = group
            .iter()
            .all(|&value| subject.body.type_of(value) == Type::I64);
        if !are_words || number(3) == Some(0) {
            return None;
        }
        let is_certain = number(2).is_some() && is_plain_address(subject, group[0]);
        for (object, start) in objects_at(subject, group[0], 0) {
            let run = start
                .zip(number(1))
                .zip(number(3))
                .map(|((start, offset), stride)| Run {
                    offset: start.saturating_add(offset),
                    count: number(2).unwrap_or(u64::MAX),
                    stride,
                    space: None,
                });
            let run = run.unwrap_or(WHOLE);
            listed.extend((run.count > 0).then_some((object, run, is_certain)));
        }
    }
    Some(())
}

/// How many runs a tag announces, if the number is a tag.
fn run_count(tag: i64) -> Option<usize> {
    let count = tag.checked_sub(Bundle::RUN_TAG)?;
    (0..=Bundle::MAX_RUNS)
        .contains(&count)
        .then_some(count as usize)
}

/// The members of the constant variable that `address` names.
pub(super) fn members_behind<'a>(
    subject: &Subject<'a>,
    address: Constant,
) -> Option<&'a [Constant]> {
    let context = subject.context;
    match context.global(context.as_global(address)?).kind {
        GlobalKind::Variable { initializer, .. } => Some(&context.constant(initializer?).operands),
        _ => None,
    }
}

/// The runs that a root's metadata gives, if the root holds the address of stack memory.
pub(super) fn described_runs(subject: &Subject, metadata: Constant) -> Option<Vec<Run>> {
    let words = members_behind(subject, metadata)?
        .iter()
        .map(|&word| subject.context.as_int(word));
    let words: Vec<_> = words.collect::<Option<_>>()?;
    let (&tag, groups) = words.split_first()?;
    let runs = groups
        .chunks_exact(3)
        .take(run_count(tag)?)
        .map(|group| Run {
            offset: group[0] as u64,
            count: group[1] as u64,
            stride: group[2] as u64,
            space: None,
        });
    Some(runs.filter(|run| run.count > 0 && run.stride > 0).collect())
}

/// The stack objects whose addresses are stored at an offset of another.
fn objects_stored_at(subject: &Subject, holder: usize, offset: u64) -> Vec<usize> {
    let addresses = subject.accesses().stored_at(holder, offset);
    let objects = addresses.flat_map(|address| objects_at(subject, address, 0));
    objects.map(|(object, _)| object).collect()
}

/// Whether a pointer or a number is the address of one and the same `alloca` on every path.
pub(super) fn is_plain_address(subject: &Subject, address: Value) -> bool {
    let cast = subject.body.defined_by(address, Opcode::PtrToInt);
    let pointer = cast.map_or(address, |cast| subject.body.input(cast));
    subject.alloca_behind(pointer).is_some()
}

/// The stack objects that an address may name, be it a pointer, a number or a copy kept in a cell.
pub(super) fn objects_at(
    subject: &Subject,
    address: Value,
    depth: u32,
) -> SmallVec<[(usize, Option<u64>); 1]> {
    const MAX_DEPTH: u32 = 4;
    const MAX_SOURCES: usize = 16;
    let (body, accesses) = (subject.body, subject.accesses());
    let mut objects: SmallVec<_> = accesses.memory.targets(address).collect();
    let inst: Option<Inst> = address
        .as_inst()
        .filter(|_| objects.is_empty() && depth < MAX_DEPTH);
    let mut follow = |source| objects.extend(objects_at(subject, source, depth + 1));
    match inst.map(|inst| (body.opcode(inst), body.operands(inst))) {
        Some((Opcode::PtrToInt | Opcode::ZExt, &[source])) => follow(source),
        // An optimiser merges calls, and joins the stores to neighbouring cells.
        Some((Opcode::Phi | Opcode::Select | Opcode::InsertElement, sources))
            if sources.len() <= MAX_SOURCES =>
        {
            sources.iter().copied().for_each(follow);
        }
        Some((Opcode::Load, &[cell])) => {
            for (holder, offset) in accesses.memory.targets(cell) {
                accesses
                    .stored_at(holder, offset.unwrap_or(0))
                    .for_each(&mut follow);
            }
        }
        _ => {}
    }
    objects
}
