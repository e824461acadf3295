//! Goes through the accesses of one function, and tallies the references of each object.

use rustc_hash::{FxHashMap, FxHashSet};

use super::callees::{Callees, Loan, registers};
use super::places::{Offsets, Place, Places};
use super::runs::{RunSet, TypeRuns};
use super::word::Word;
use super::{Conflict, Run, StackObject, Subject};
use crate::ir::{Call, Inst, Intrinsic, Opcode, Type, TypeKind, Value, attr};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Frame,
    /// It lies behind the parameter at this position.
    Caller(usize),
    /// It comes from `malloc` or its kin.
    Nobody,
}

/// What is known of one object so far.
pub(super) struct Tally {
    pub(super) owner: Owner,
    pub(super) object: StackObject,
    pub(super) references: RunSet,
    pub(super) first_reference: Option<Inst>,
    pub(super) is_registered: bool,
    /// Whether it gets bytes of an object by a copy, or is a local that is assigned a loaded word.
    pub(super) is_filled: bool,
    /// Outside the frame, the references that are read from it.
    pub(super) reads: RunSet,
}

impl Tally {
    fn room(&self) -> u64 {
        self.object.size.unwrap_or(i64::MAX as u64)
    }

    pub(super) fn is_irregular(&self) -> bool {
        matches!(self.object.conflict, Some(Conflict::Irregular(_)))
    }
}

/// Bytes that are read or written as something other than a reference.
pub(super) struct DataAccess {
    inst: Inst,
    pub(super) place: Place,
    pub(super) size: u64,
    /// Whether it cannot be a reference in transit, as a write of what was just loaded may be.
    pub(super) makes_data: bool,
}

/// One direction of a `memcpy` or `memmove` between two objects.
pub(super) struct Transfer {
    inst: Inst,
    pub(super) from: Place,
    pub(super) to: Place,
    pub(super) size: u64,
}

pub(super) struct Survey<'a> {
    pub(super) subject: Subject<'a>,
    /// The bytes of a whole reference.
    pub(super) width: u64,
    pub(super) tallies: Vec<Tally>,
    pub(super) places: Places,
    pub(super) data_accesses: Vec<DataAccess>,
    pub(super) copies: Vec<Transfer>,
    wide_loads: FxHashSet<Value>,
}

impl<'a> Survey<'a> {
    /// Surveys the objects of the frame and, if `beyond_frame`, those that are lent or allocated.
    pub(super) fn new(subject: Subject<'a>, callees: &Callees, beyond_frame: bool) -> Self {
        let tallies = find_objects(subject, callees, beyond_frame);
        let addresses = tallies.iter().map(|tally| tally.object.address);
        let mut survey = Self {
            subject,
            width: subject.layout.size_of(subject.context, Type::PTR),
            places: Places::trace(subject, callees, addresses),
            tallies,
            data_accesses: Vec::new(),
            copies: Vec::new(),
            wide_loads: FxHashSet::default(),
        };
        if survey.tallies.is_empty() {
            return survey;
        }
        survey.add_declared_types();
        subject.insts().for_each(|inst| survey.visit(inst));
        survey.visit_wide_loads();
        for call in subject
            .insts()
            .filter_map(|it| subject.body.call(subject.context, it))
        {
            survey.follow_callee(&call, callees);
        }
        for (call, place, loan) in survey.loans(callees) {
            survey.let_read(call, place, loan);
        }
        survey.follow_copies();
        survey.find_carried_words();
        survey.find_mixed_bytes();
        survey
    }

    fn types(&self) -> TypeRuns<'a> {
        TypeRuns {
            context: self.subject.context,
            layout: self.subject.layout,
            strategy: self.subject.strategy,
        }
    }

    fn holds_references(&self, ty: Type) -> bool {
        (self.subject.strategy).holds_references(self.subject.context, ty)
    }

    /// The bytes of the smallest of these references.
    fn least_width(&self, runs: &[Run]) -> u64 {
        let widths = runs.iter().map(|run| run.width(self.width));
        widths.min().unwrap_or(self.width)
    }

    fn has_typed_references(&self, object: usize) -> bool {
        self.holds_references(self.tallies[object].object.ty)
    }

    /// Returns whether the object has more references than before.
    fn add(&mut self, object: usize, runs: Option<Vec<Run>>, cause: Option<Inst>) -> bool {
        let (tally, width) = (&mut self.tallies[object], self.width);
        let add = |grew, run| Some(tally.references.add(run, width)? | grew);
        let grew = runs.and_then(|runs| runs.into_iter().try_fold(false, add));
        if grew.is_none() {
            let conflict = &mut tally.object.conflict;
            conflict.get_or_insert(Conflict::Irregular(cause));
        }
        if grew != Some(false) {
            tally.first_reference = tally.first_reference.or(cause);
        }
        grew == Some(true)
    }

    fn add_declared_types(&mut self) {
        for object in 0..self.tallies.len() {
            let (ty, room) = (self.tallies[object].object.ty, self.tallies[object].room());
            let element = self.subject.layout.size_of(self.subject.context, ty).max(1);
            let runs = self.types().of_array(ty, room / element);
            self.add(object, runs, None);
        }
    }

    fn visit(&mut self, inst: Inst) {
        let Subject { context, body, .. } = self.subject;
        match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Load, _) if self.has_data_lanes(body.type_of(inst)) => {
                self.wide_loads.insert(inst.into());
            }
            (Opcode::Load, &[address]) => self.access(inst, address, body.type_of(inst), false),
            (Opcode::Store, &[value, address]) => {
                if !body.constant(value).is_some_and(|it| context.is_blank(it)) {
                    self.access(inst, address, body.type_of(value), true);
                }
            }
            (Opcode::CmpXchg | Opcode::AtomicRmw, &[address, value, ..]) => {
                self.access(inst, address, body.type_of(value), true);
            }
            _ => {
                if let Some(call) = body.call(context, inst) {
                    self.visit_call(&call);
                }
            }
        }
    }

    fn has_data_lanes(&self, ty: Type) -> bool {
        let Subject {
            context, layout, ..
        } = self.subject;
        let lane = context.scalar_type(ty);
        lane != ty
            && !self.holds_references(lane)
            && (layout.size_of(context, lane) < self.width
                || matches!(context.type_kind(lane), TypeKind::Float(_)))
    }

    /// An optimiser loads more lanes than it needs, references included, and picks from them.
    fn visit_wide_loads(&mut self) {
        let body = self.subject.body;
        if self.wide_loads.is_empty() {
            return;
        }
        let picks = |it| {
            matches!(
                body.opcode(it),
                Opcode::ShuffleVector | Opcode::ExtractElement | Opcode::InsertElement
            )
        };
        for user in self.subject.insts().filter(|&it| !picks(it)) {
            for whole in body.operands(user) {
                if let Some(load) = self.wide_loads.take(whole).and_then(Value::as_inst) {
                    self.access(load, body.accessed(load), body.type_of(load), false);
                }
            }
        }
    }

    fn visit_call(&mut self, call: &Call) {
        use Intrinsic::{AtomicMemcpy, AtomicMemmove, Masked, Memcpy, Memmove};
        let (Subject { context, body, .. }, inst) = (self.subject, call.inst());
        let of_library = matches!(call.target_name(), Some(b"memcpy" | b"memmove"));
        match (
            call.intrinsic().or(of_library.then_some(Memmove)),
            call.arguments(),
        ) {
            (Some(Memcpy | Memmove | AtomicMemcpy | AtomicMemmove), &[to, from, size, ..]) => {
                let size = body.int(context, size).map_or(u64::MAX, |size| size as u64);
                let is_from_heap = self.holds_references(body.type_of(from));
                let [from, to] = [from, to].map(|it| self.places.of(it).to_vec());
                for &(object, _) in &to {
                    self.tallies[object].is_filled |= is_from_heap;
                }
                self.add_copies(inst, &from, &to, size);
                // What ends up among references was one.
                let in_frame = |it: &Place| self.tallies[it.0].owner == Owner::Frame;
                let [from, to] =
                    [from, to].map(|it| Vec::from_iter(it.into_iter().filter(in_frame)));
                self.add_copies(inst, &to, &from, size);
            }
            (Some(Masked), &[first, second, ..]) => {
                let (address, ty, writes) = match body.type_of(inst) {
                    Type::VOID => (second, body.type_of(first), true),
                    loaded => (first, loaded, false),
                };
                if self.holds_references(ty) {
                    self.access(inst, address, ty, writes);
                }
            }
            (_, arguments) => {
                for (&argument, &set) in arguments.iter().zip(&call.details().attributes.params) {
                    for (name, writes) in [(attr::SRET, true), (attr::BYVAL, false)] {
                        let ty = context.type_attribute(set, name);
                        if let Some(ty) = ty.filter(|&ty| self.holds_references(ty)) {
                            self.access(inst, argument, ty, writes);
                        }
                    }
                }
            }
        }
    }

    fn add_copies(&mut self, inst: Inst, sources: &[Place], destinations: &[Place], size: u64) {
        for &to in destinations {
            let sources = sources.iter().filter(|from| from.0 != to.0);
            self.copies.extend(sources.map(|&from| Transfer {
                inst,
                from,
                to,
                size,
            }));
        }
    }

    /// Reads of lent memory are kept apart: a callee may read as a reference what only some callers
    /// keep one in.
    fn access(&mut self, inst: Inst, address: Value, ty: Type, writes: bool) {
        let Subject {
            context,
            layout,
            body,
            ..
        } = self.subject;
        let places = self.places.of(address).len();
        for index in 0..places {
            let place @ (object, offsets) = self.places.of(address)[index];
            let size = layout.access_size(context, ty);
            if !writes && matches!(self.tallies[object].owner, Owner::Caller(_)) {
                let runs = self.types().of(ty).unwrap_or_default();
                self.note_reads(place, &runs);
                continue;
            }
            if !self.holds_references(ty) {
                let is_in_transit = writes && self.is_in_transit(body.operands(inst)[0]);
                self.tallies[object].is_filled |=
                    is_in_transit && self.tallies[object].object.ty == ty && ty != Type::I8;
                self.data_accesses.push(DataAccess {
                    inst,
                    place,
                    size,
                    makes_data: writes && !is_in_transit,
                });
            } else if offsets.exact().is_none() && self.has_typed_references(object) {
                // A variable index is taken to stay among the references that the type has.
            } else if let Some(starts) = offsets.within(self.tallies[object].room(), size) {
                let runs = self.types().of(ty);
                let runs = runs.filter(|_| places <= Places::MAX_OBJECTS);
                self.add(
                    object,
                    runs.and_then(|it| self.repeated(&it, starts)),
                    Some(inst),
                );
            }
        }
    }

    /// Whether a value is loaded, from anywhere but a local that was only assigned what was computed.
    fn is_in_transit(&self, value: Value) -> bool {
        let body = self.subject.body;
        body.defined_by(value, Opcode::Load).is_some_and(|load| {
            let local = self.places.of(body.accessed(load)).first();
            local.map(|it| &self.tallies[it.0]).is_none_or(|it| {
                it.owner != Owner::Frame || it.is_filled || it.object.ty != body.type_of(value)
            })
        })
    }

    fn note_reads(&mut self, (object, offsets): Place, runs: &[Run]) {
        let starts = offsets.within(self.tallies[object].room(), self.least_width(runs));
        for run in starts
            .and_then(|it| self.repeated(runs, it))
            .into_iter()
            .flatten()
        {
            self.tallies[object].reads.add(run, self.width);
        }
    }

    /// Each place that a call lends to a function of the module.
    fn loans<'c>(&self, callees: &'c Callees) -> Vec<(Inst, Place, &'c Loan)> {
        let Subject { context, body, .. } = self.subject;
        let mut found = Vec::new();
        for call in self.subject.insts().filter_map(|it| body.call(context, it)) {
            let loans = callees.of(&call).map_or(&[][..], |it| &it.loans);
            for (&argument, loan) in call.arguments().iter().zip(loans) {
                let places = self.places.of(argument).iter();
                found.extend(places.map(|&place| (call.inst(), place, loan)));
            }
        }
        found
    }

    /// Only its readers tell what a copy out of the heap has left in memory that has no type for it.
    fn let_read(&mut self, call: Inst, place: Place, loan: &Loan) {
        let tally = &self.tallies[place.0];
        let Subject {
            context, layout, ..
        } = self.subject;
        let start = place.1.exact().unwrap_or(0);
        let is_open = |run: &&Run| {
            tally
                .object
                .is_untyped(context, layout, start.saturating_add(run.offset))
        };
        if let Owner::Caller(_) = tally.owner {
            self.note_reads(place, &loan.reads);
        } else if tally.is_filled {
            let references = loan.reads.iter().filter(is_open).copied().collect();
            self.lend(
                call,
                place,
                &Loan {
                    references,
                    ..Loan::default()
                },
            );
        }
    }

    fn repeated(&self, runs: &[Run], starts: Run) -> Option<Vec<Run>> {
        let apart = starts.count == 1 || starts.stride >= self.least_width(runs);
        let repeated = runs.iter().map(|run| run.repeat(starts).filter(|_| apart));
        Some(repeated.collect::<Option<Vec<_>>>()?.concat())
    }

    fn follow_callee(&mut self, call: &Call, callees: &Callees) {
        let (arguments, summary) = (call.arguments(), callees.of(call));
        for (position, &argument) in arguments.iter().enumerate() {
            for index in 0..self.places.of(argument).len() {
                let place = self.places.of(argument)[index];
                match summary.and_then(|summary| summary.loans.get(position)) {
                    Some(loan) => self.lend(call.inst(), place, loan),
                    None => self.tallies[place.0].is_registered |= registers(call),
                }
            }
        }
        for &(from, to, size) in summary.iter().flat_map(|summary| &summary.copies) {
            let [from, to] =
                [from, to].map(|it| self.places.behind(arguments, it).collect::<Vec<_>>());
            self.add_copies(call.inst(), &from, &to, size);
        }
    }

    fn lend(&mut self, call: Inst, (object, offsets): Place, loan: &Loan) {
        self.tallies[object].is_registered |= loan.registers;
        self.tallies[object].is_filled |= loan.fills;
        let writes = loan.data.iter().map(|&(offset, size)| DataAccess {
            inst: call,
            place: (object, offsets.plus(Offsets::exactly(offset as i64))),
            size,
            makes_data: true,
        });
        self.data_accesses.extend(writes);
        let (room, is_typed) = (
            self.tallies[object].room(),
            self.has_typed_references(object),
        );
        if loan.is_irregular && !is_typed {
            self.add(object, None, Some(call));
        }
        let Some(starts) = offsets.within(room, self.least_width(&loan.references)) else {
            return;
        };
        for &run in &loan.references {
            // As for the function's own accesses, a variable index keeps to the type.
            if is_typed && (starts.count > 1 || run.last() >= room) {
                continue;
            }
            let clip = |runs: Vec<Run>| {
                let runs = runs.into_iter();
                Vec::from_iter(
                    runs.filter_map(|run| run.clip(0, room.checked_sub(run.width(self.width))?)),
                )
            };
            let runs = self.repeated(&[run], starts).map(clip);
            let first = runs.iter().flatten().next().map(|run| run.offset);
            let grew = self.add(object, runs, Some(call));
            // Code that is not in sight may rely on a type that says the bytes are data.
            let (
                Subject {
                    context, layout, ..
                },
                tally,
            ) = (self.subject, &mut self.tallies[object]);
            let word = first.map(|at| Word::at(context, layout, tally.object.ty, at));
            if grew && matches!(word, Some(Word::Data | Word::Union)) {
                tally.object.conflict.get_or_insert(Conflict::Mixed(call));
            }
        }
    }

    /// Returns whether the copy gave its destination more references.
    fn follow_copy(&mut self, copy: &Transfer) -> bool {
        let (from, to) = (copy.from.0, copy.to.0);
        if self.tallies[from].references.is_empty() {
            return false;
        }
        let Some((start, target)) = copy.from.1.exact().zip(copy.to.1.exact()) else {
            let known = self.has_typed_references(to).then(Vec::new);
            return self.add(to, known, Some(copy.inst));
        };
        let size = copy
            .size
            .min(self.tallies[to].room().saturating_sub(target));
        let runs = self.tallies[from].references.runs(self.width).into_iter();
        let copied = runs.filter_map(|run| {
            let reach = size.checked_sub(run.width(self.width))?;
            run.clip(start, start.saturating_add(reach))
        });
        let moved = copied.map(|run| Run {
            offset: run.offset - start + target,
            ..run
        });
        self.add(to, Some(moved.collect()), Some(copy.inst))
    }

    fn follow_copies(&mut self) {
        const MAX_ROUNDS: usize = 16;
        let mut copies = std::mem::take(&mut self.copies);
        for round in 1..=MAX_ROUNDS {
            let mut settled = true;
            for copy in &copies {
                if self.follow_copy(copy) {
                    settled = false;
                    if round == MAX_ROUNDS {
                        self.add(copy.to.0, None, Some(copy.inst));
                    }
                }
            }
            if settled {
                break;
            }
            copies.reverse();
        }
        self.copies = copies;
    }

    /// Lent bytes that wait out a safepoint in a word or in untyped memory of the frame are data to
    /// this function, so its callers may keep no reference there. Loops are not taken into account.
    fn find_carried_words(&mut self) {
        let Subject {
            context,
            layout,
            strategy,
            body,
            ..
        } = self.subject;
        let is_lent = |place: &&Place| matches!(self.tallies[place.0].owner, Owner::Caller(_));
        if !self
            .tallies
            .iter()
            .any(|it| matches!(it.owner, Owner::Caller(_)))
        {
            return;
        }
        // By the word or the object that holds them: where they come from, and after how many safepoints.
        let (mut held, mut passed) = (FxHashMap::<Value, (Place, u64, usize)>::default(), 0);
        let mut carried = Vec::new();
        for inst in self.subject.insts() {
            let call = body.call(context, inst);
            let is_copy = matches!(
                call.and_then(|it| it.intrinsic()),
                Some(Intrinsic::Memcpy | Intrinsic::Memmove)
            );
            let holder = match (body.opcode(inst), body.operands(inst)) {
                (Opcode::Load, &[address]) if !self.holds_references(body.type_of(inst)) => {
                    let size = layout.access_size(context, body.type_of(inst));
                    let source = self.places.of(address).iter().find(is_lent);
                    held.extend(source.map(|&it| (inst.into(), (it, size, passed))));
                    None
                }
                (Opcode::Store, &[value, _]) => Some(value),
                (_, &[_, to, from, size, ..]) if is_copy => {
                    let size = body.int(context, size).map_or(self.width, |it| it as u64);
                    let object = |pointer| Some(&self.tallies[self.places.of(pointer).first()?.0]);
                    let buffer = object(to).filter(|it| {
                        it.owner == Owner::Frame
                            && it.references.is_empty()
                            && it.object.is_untyped(context, layout, 0)
                    });
                    let fill = buffer.zip(self.places.of(from).iter().find(is_lent));
                    held.extend(
                        fill.map(|(buffer, &it)| (buffer.object.address, (it, size, passed))),
                    );
                    object(from).map(|it| it.object.address)
                }
                _ => None,
            };
            let stale = holder.and_then(|it| held.get(&it));
            let stale = stale.filter(|&&(_, size, then)| size >= self.width && then < passed);
            carried.extend(stale.map(|&(place, size, _)| DataAccess {
                inst,
                place,
                size,
                makes_data: true,
            }));
            passed += usize::from(call.is_some_and(|it| strategy.may_collect(&it)));
        }
        self.data_accesses.extend(carried);
    }

    fn find_mixed_bytes(&mut self) {
        for access in &self.data_accesses {
            let (object, offsets) = access.place;
            // As above, a variable index into a typed object is taken to stay among its data.
            let trusted = offsets.exact().is_none() && self.has_typed_references(object);
            let tally = &mut self.tallies[object];
            let starts = offsets
                .within(tally.room(), access.size)
                .filter(|_| !trusted);
            if starts.is_some_and(|at| tally.references.may_overlap(self.width, at, access.size)) {
                let conflict = &mut tally.object.conflict;
                conflict.get_or_insert(Conflict::Mixed(access.inst));
            }
        }
    }
}

/// Parameters, then instructions.
fn find_objects(subject: Subject, callees: &Callees, beyond_frame: bool) -> Vec<Tally> {
    let Subject { context, body, .. } = subject;
    let tally = |owner, address, ty, count: Option<i64>| Tally {
        owner,
        object: StackObject {
            address,
            ty,
            size: count.map(|it| {
                subject
                    .layout
                    .size_of(context, ty)
                    .saturating_mul(it as u64)
            }),
            runs: Vec::new(),
            conflict: None,
            align: address
                .as_inst()
                .and_then(|it| context.details(body.details(it)).align),
        },
        references: RunSet::default(),
        first_reference: None,
        is_registered: false,
        is_filled: false,
        reads: RunSet::default(),
    };
    let attributes = &context.global(subject.function).attributes;
    let params = body.params().enumerate().filter_map(|(position, param)| {
        match context.type_attribute(attributes.param(position), attr::BYVAL) {
            Some(ty) => Some(tally(Owner::Frame, param, ty, Some(1))),
            None => (beyond_frame && body.type_of(param) == Type::PTR)
                .then(|| tally(Owner::Caller(position), param, Type::I8, None)),
        }
    });
    if !beyond_frame && !body.may_have(Opcode::Alloca) {
        return params.collect();
    }
    let insts = subject.insts().filter_map(|inst| {
        if body.opcode(inst) != Opcode::Alloca {
            let is_new = beyond_frame
                && (callees.tables.behind(context, body, inst.into()).is_some()
                    || callees.allocates(&body.call(context, inst)?));
            return is_new.then(|| tally(Owner::Nobody, inst.into(), Type::I8, None));
        }
        let count = body.operands(inst).first();
        let count = count.map_or(Some(1), |&count| body.int(context, count));
        let ty = context.details(body.details(inst)).ty?;
        Some(tally(Owner::Frame, inst.into(), ty, count))
    });
    params.chain(insts).collect()
}
