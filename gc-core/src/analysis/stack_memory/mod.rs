//! Which bytes of a function's stack memory hold references.
//!
//! An object's type says so first. Typed accesses add to that, since an optimiser may have reduced
//! the type to bytes, and copies between stack objects carry references from one to the other.

mod places;
mod runs;

pub use runs::Run;

use self::places::{Offsets, Places};
use self::runs::{RunSet, TypeRuns};
use super::{Cfg, DataLayout};
use crate::Context;
use crate::ir::{Body, GlobalId, Inst, Intrinsic, Opcode, Type, Value};
use crate::strategy::GcStrategy;

/// An `alloca` or a `byval` parameter.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StackObject {
    /// Its address.
    pub address: Value,
    /// Its type; for an `alloca` with a count, that of one element.
    pub ty: Type,
    /// Its size in bytes, if that is constant.
    pub size: Option<u64>,
    /// Its references, none of them twice.
    pub runs: Vec<Run>,
    /// Why the runs cannot be trusted, if they cannot.
    pub conflict: Option<Conflict>,
}

/// Why the references of a stack object cannot be told from its other bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Conflict {
    /// This access treats the bytes of a reference as something else.
    Mixed(Inst),
    /// They are too scattered to list, or this instruction puts them at offsets that are not known.
    Irregular(Option<Inst>),
}

/// The stack objects of one function.
#[derive(Debug, Default)]
pub struct StackMemory {
    objects: Vec<StackObject>,
    places: Places,
}

impl StackMemory {
    /// Analyses the reachable code of a well-formed function.
    pub fn new(
        context: &Context,
        layout: &DataLayout,
        strategy: &dyn GcStrategy,
        function: GlobalId,
        body: &Body,
        cfg: &Cfg,
    ) -> Self {
        let objects = find_objects(context, layout, function, body, cfg);
        if objects.is_empty() {
            return Self::default();
        }
        let addresses = objects.iter().map(|object| object.address);
        let places = Places::trace(context, layout, body, cfg, addresses);
        let space = strategy.spec().address_spaces.first().copied();
        let mut survey = Survey {
            types: TypeRuns {
                context,
                layout,
                strategy,
            },
            width: u64::from(layout.pointer_bits(space.unwrap_or(0)) / 8),
            sets: objects.iter().map(|_| RunSet::default()).collect(),
            objects,
            places: &places,
            data_accesses: Vec::new(),
            copies: Vec::new(),
        };
        survey.add_declared_types();
        for inst in cfg.order().iter().flat_map(|&block| body.insts(block)) {
            survey.visit(body, inst);
        }
        let objects = survey.finish();
        Self { objects, places }
    }

    /// Every object, whether it holds references or not: parameters, then allocas.
    pub fn objects(&self) -> &[StackObject] {
        &self.objects
    }

    /// The objects that a pointer may point into, by their place in [`StackMemory::objects`], each
    /// with the offset if that is constant.
    pub fn targets(&self, pointer: Value) -> impl Iterator<Item = (usize, Option<u64>)> {
        let places = self.places.of(pointer).iter();
        places.map(|&(object, offsets)| (object, offsets.exact()))
    }
}

fn find_objects(
    context: &Context,
    layout: &DataLayout,
    function: GlobalId,
    body: &Body,
    cfg: &Cfg,
) -> Vec<StackObject> {
    let object = |address: Value, ty: Type, count: Option<i64>| StackObject {
        address,
        ty,
        size: count.map(|count| layout.size_of(context, ty).saturating_mul(count as u64)),
        runs: Vec::new(),
        conflict: None,
    };
    let attributes = context.global(function).attributes.params.iter();
    let params = body.params().zip(attributes).filter_map(|(param, &set)| {
        Some(object(
            param,
            context.type_attribute(set, "byval")?,
            Some(1),
        ))
    });
    let insts = cfg.order().iter().flat_map(|&block| body.insts(block));
    let allocas = insts.filter(|&inst| body.opcode(inst) == Opcode::Alloca);
    let allocas = allocas.filter_map(|alloca| {
        let count = body.operands(alloca).first();
        let count = count.map_or(Some(1), |&count| body.int(context, count));
        let ty = context.details(body.details(alloca)).ty?;
        Some(object(alloca.into(), ty, count))
    });
    params.chain(allocas).collect()
}

/// Bytes that are read or written as something other than a reference.
struct DataAccess {
    inst: Inst,
    object: usize,
    offsets: Offsets,
    size: u64,
}

/// One direction of a `memcpy` or `memmove` between two objects.
struct Transfer {
    inst: Inst,
    from: places::Place,
    to: places::Place,
    size: u64,
}

struct Survey<'a> {
    types: TypeRuns<'a>,
    /// The bytes of a reference.
    width: u64,
    objects: Vec<StackObject>,
    sets: Vec<RunSet>,
    places: &'a Places,
    data_accesses: Vec<DataAccess>,
    copies: Vec<Transfer>,
}

impl Survey<'_> {
    fn room(&self, object: usize) -> u64 {
        self.objects[object].size.unwrap_or(i64::MAX as u64)
    }

    fn has_typed_references(&self, object: usize) -> bool {
        let TypeRuns {
            context, strategy, ..
        } = self.types;
        strategy.holds_references(context, self.objects[object].ty)
    }

    /// Returns whether the object has more references than before.
    fn add(&mut self, object: usize, runs: Option<Vec<Run>>, cause: Option<Inst>) -> bool {
        let (set, width) = (&mut self.sets[object], self.width);
        let add = |grew, run| Some(set.add(run, width)? | grew);
        let grew = runs.and_then(|runs| runs.into_iter().try_fold(false, add));
        if grew.is_none() {
            let conflict = &mut self.objects[object].conflict;
            conflict.get_or_insert(Conflict::Irregular(cause));
        }
        grew == Some(true)
    }

    fn add_declared_types(&mut self) {
        for object in 0..self.objects.len() {
            let ty = self.objects[object].ty;
            let element = self.types.layout.size_of(self.types.context, ty).max(1);
            let runs = self.types.of_array(ty, self.room(object) / element);
            self.add(object, runs, None);
        }
    }

    fn visit(&mut self, body: &Body, inst: Inst) {
        let context = self.types.context;
        match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Load, &[address]) => self.access(inst, address, body.type_of(inst)),
            (Opcode::Store, &[value, address]) => {
                let ty = body.type_of(value);
                // An optimiser writes a null as a zero of any type.
                let is_blank = |held| context.is_zero(held) || context.is_undefined(held);
                if !body.constant(value).is_some_and(is_blank) {
                    self.access(inst, address, ty);
                }
            }
            (Opcode::CmpXchg | Opcode::AtomicRmw, &[address, value, ..]) => {
                self.access(inst, address, body.type_of(value));
            }
            (Opcode::Call | Opcode::Invoke, _) => self.visit_call(body, inst),
            _ => {}
        }
    }

    fn visit_call(&mut self, body: &Body, inst: Inst) {
        let (context, strategy) = (self.types.context, self.types.strategy);
        let Some(call) = body.call(context, inst) else {
            return;
        };
        use Intrinsic::{AtomicMemcpy, AtomicMemmove, Masked, Memcpy, Memmove};
        match (call.intrinsic(), call.arguments()) {
            (Some(Memcpy | Memmove | AtomicMemcpy | AtomicMemmove), &[to, from, size, ..]) => {
                let size = body.int(context, size).map_or(u64::MAX, |size| size as u64);
                for &to in self.places.of(to) {
                    for &from in self.places.of(from).iter().filter(|from| from.0 != to.0) {
                        let both = [(from, to), (to, from)];
                        self.copies.extend(both.map(|(from, to)| Transfer {
                            inst,
                            from,
                            to,
                            size,
                        }));
                    }
                }
            }
            (Some(Masked), &[first, second, ..]) => {
                let (address, ty) = match body.type_of(inst) {
                    Type::VOID => (second, body.type_of(first)),
                    loaded => (first, loaded),
                };
                if strategy.holds_references(context, ty) {
                    self.access(inst, address, ty);
                }
            }
            (_, arguments) => {
                for (&argument, &set) in arguments.iter().zip(&call.details().attributes.params) {
                    let typed = |name| context.type_attribute(set, name);
                    let ty = typed("sret").or_else(|| typed("byval"));
                    if let Some(ty) = ty.filter(|&ty| strategy.holds_references(context, ty)) {
                        self.access(inst, argument, ty);
                    }
                }
            }
        }
    }

    fn access(&mut self, inst: Inst, address: Value, ty: Type) {
        let TypeRuns {
            context,
            layout,
            strategy,
        } = self.types;
        let places = self.places.of(address);
        for &(object, offsets) in places {
            let size = layout.access_size(context, ty);
            if !strategy.holds_references(context, ty) {
                self.data_accesses.push(DataAccess {
                    inst,
                    object,
                    offsets,
                    size,
                });
            } else if offsets.exact().is_none() && self.has_typed_references(object) {
                // A variable index is taken to stay among the references that the type has.
            } else if let Some(starts) = offsets.within(self.room(object), size) {
                let apart = starts.count == 1 || starts.stride >= self.width;
                let runs = self.types.of(ty);
                let runs = runs.filter(|_| apart && places.len() <= Places::MAX_OBJECTS);
                let repeat = |runs: Vec<Run>| {
                    let repeated = runs.iter().map(|run| run.repeat(starts));
                    Some(repeated.collect::<Option<Vec<_>>>()?.concat())
                };
                self.add(object, runs.and_then(repeat), Some(inst));
            }
        }
    }

    /// Returns whether the copy gave its destination more references.
    fn follow_copy(&mut self, copy: &Transfer) -> bool {
        let (from, to) = (copy.from.0, copy.to.0);
        if self.sets[from].is_empty() {
            return false;
        }
        let Some((start, target)) = copy.from.1.exact().zip(copy.to.1.exact()) else {
            let known = self.has_typed_references(to).then(Vec::new);
            return self.add(to, known, Some(copy.inst));
        };
        let size = copy.size.min(self.room(to).saturating_sub(target));
        let Some(reach) = size.checked_sub(self.width) else {
            return false;
        };
        let runs = self.sets[from].runs(self.width).into_iter();
        let copied = runs.filter_map(|run| run.clip(start, start.saturating_add(reach)));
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
    }

    fn finish(mut self) -> Vec<StackObject> {
        self.follow_copies();
        for &DataAccess {
            inst,
            object,
            offsets,
            size,
        } in &self.data_accesses
        {
            // As above, a variable index into a typed object is taken to stay among its data.
            let trusted = offsets.exact().is_none() && self.has_typed_references(object);
            let starts = offsets.within(self.room(object), size).filter(|_| !trusted);
            if starts.is_some_and(|starts| self.sets[object].may_overlap(self.width, starts, size))
            {
                let conflict = &mut self.objects[object].conflict;
                conflict.get_or_insert(Conflict::Mixed(inst));
            }
        }
        for (object, set) in self.objects.iter_mut().zip(&self.sets) {
            object.runs = set.runs(self.width);
        }
        self.objects
    }
}
