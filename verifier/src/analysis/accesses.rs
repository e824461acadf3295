//! The instructions that read and write each stack object.

use std::ops::Range;

use tenure_core::analysis::{DataLayout, Run, StackMemory, StackObject};
use tenure_core::ir::{Call, Inst, Intrinsic, Opcode, Type, Value, attr};
use tenure_core::strategy::GcStrategy;

use crate::function::Function;

/// Writes that are longer than this are not looked up by their offset.
const SHORT: u64 = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Load,
    Store(Value),
    /// A copy to this address.
    CopyOut(Value),
    /// A copy from this address.
    CopyIn(Value),
    /// `memset`, or a lifetime marker.
    Fill,
    /// A callee may read the memory.
    CalleeRead,
    /// A callee may write it.
    CalleeWrite,
}

#[derive(Debug, Clone)]
pub(crate) struct Access {
    pub(crate) inst: Inst,
    pub(crate) kind: Kind,
    /// The bytes that it may touch.
    pub(crate) bytes: Range<u64>,
    /// Whether it surely touches them all.
    pub(crate) is_exact: bool,
}

/// The positions of an object's lifetime markers, in order.
#[derive(Debug, Default)]
pub(crate) struct Markers {
    pub(crate) starts: Vec<u32>,
    pub(crate) ends: Vec<u32>,
    /// Whether one names only a part of the object, or may name another.
    is_vague: bool,
}

#[derive(Debug, Default)]
struct ObjectAccesses {
    markers: Markers,
    reads: Vec<Access>,
    /// In order of their offset.
    short_writes: Vec<Access>,
    long_writes: Vec<Access>,
}

#[derive(Debug, Default)]
pub(crate) struct Accesses {
    pub(crate) memory: StackMemory,
    of_objects: Vec<ObjectAccesses>,
}

impl Accesses {
    pub(super) fn new(function: &Function, layout: &DataLayout, strategy: &dyn GcStrategy) -> Self {
        let (context, body) = (function.context, function.body);
        let memory = StackMemory::new(context, layout, strategy, function.id, body, &function.cfg);
        let of_objects = memory
            .objects()
            .iter()
            .map(|_| Default::default())
            .collect();
        let mut accesses = Self { memory, of_objects };
        // These only name the memory.
        let hooks = strategy.off_heap_hooks().map(<[_; 2]>::from);
        let is_hook = |&inst: &Inst| {
            let name = || function.call(inst)?.target_name();
            hooks
                .iter()
                .flatten()
                .any(|hook| name() == Some(hook.as_bytes()))
        };
        if !accesses.of_objects.is_empty() {
            function
                .insts
                .iter()
                .filter(|it| !is_hook(it))
                .for_each(|&inst| accesses.visit(function, layout, inst));
        }
        for object in &mut accesses.of_objects {
            object.short_writes.sort_by_key(|write| write.bytes.start);
        }
        accesses
    }

    pub(crate) fn objects(&self) -> &[StackObject] {
        self.memory.objects()
    }

    /// `None` if it has none, or their meaning is not plain.
    pub(crate) fn markers(&self, object: usize) -> Option<&Markers> {
        let markers = &self.of_objects[object].markers;
        (!markers.is_vague && markers.starts.len() + markers.ends.len() > 0).then_some(markers)
    }

    /// In the order of their positions.
    pub(crate) fn reads(&self, object: usize) -> &[Access] {
        &self.of_objects[object].reads
    }

    /// The writes that may touch some of `bytes`.
    pub(crate) fn writes(&self, object: usize, bytes: Range<u64>) -> impl Iterator<Item = &Access> {
        let ObjectAccesses {
            short_writes,
            long_writes,
            ..
        } = &self.of_objects[object];
        let earliest = bytes.start.saturating_sub(SHORT);
        let near =
            &short_writes[short_writes.partition_point(|write| write.bytes.start < earliest)..];
        let near = near
            .iter()
            .take_while(move |write| write.bytes.start < bytes.end);
        let overlaps =
            move |write: &&Access| write.bytes.start < bytes.end && bytes.start < write.bytes.end;
        near.chain(long_writes).filter(overlaps)
    }

    /// The values that are stored at an offset of an object.
    pub(crate) fn stored_at(&self, object: usize, offset: u64) -> impl Iterator<Item = Value> {
        let writes = self.writes(object, offset..offset.saturating_add(1));
        writes.filter_map(|write| match write.kind {
            Kind::Store(value) => Some(value),
            _ => None,
        })
    }

    fn visit(&mut self, function: &Function, layout: &DataLayout, inst: Inst) {
        let body = function.body;
        let size = |value| Some(layout.access_size(function.context, body.type_of(value)));
        match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Load, &[address]) => self.add(inst, Kind::Load, address, || size(inst.into())),
            (Opcode::Store, &[value, address]) => {
                self.add(inst, Kind::Store(value), address, || size(value))
            }
            (Opcode::AtomicRmw | Opcode::CmpXchg, &[address, .., value]) => {
                self.add(inst, Kind::Load, address, || size(value));
                self.add(inst, Kind::Store(value), address, || size(value));
            }
            _ => {
                if let Some(call) = function.call(inst) {
                    self.visit_call(function, layout, &call);
                }
            }
        }
    }

    fn visit_call(&mut self, function: &Function, layout: &DataLayout, call: &Call) {
        use Intrinsic::*;
        let (context, inst) = (function.context, call.inst());
        let bytes = |size| move || function.int(size).map(|size| size as u64);
        match (call.intrinsic(), call.arguments()) {
            (Some(Memcpy | Memmove | AtomicMemcpy | AtomicMemmove), &[to, from, size, ..]) => {
                self.add(inst, Kind::CopyOut(to), from, bytes(size));
                self.add(inst, Kind::CopyIn(from), to, bytes(size));
            }
            (Some(Memset), &[to, _, size, ..]) => self.add(inst, Kind::Fill, to, bytes(size)),
            (Some(which @ (LifetimeStart | LifetimeEnd)), &[.., slot]) => {
                self.add(inst, Kind::Fill, slot, || Some(u64::MAX));
                let is_certain = self.memory.targets(slot).count() == 1;
                for (object, offset) in self.memory.targets(slot) {
                    let markers = &mut self.of_objects[object].markers;
                    markers.is_vague |= !is_certain || offset != Some(0);
                    match which {
                        LifetimeStart => markers.starts.push(function.position(inst)),
                        _ => markers.ends.push(function.position(inst)),
                    }
                }
            }
            (None | Some(Statepoint | Masked), arguments) => {
                for (position, &argument) in arguments.iter().enumerate() {
                    let set = call.details().attributes.param(position);
                    let size = |ty: Type| layout.size_of(context, ty);
                    if let Some(result) = context.type_attribute(set, attr::SRET) {
                        self.add(inst, Kind::CalleeWrite, argument, || Some(size(result)));
                    } else if let Some(copied) = context.type_attribute(set, attr::BYVAL) {
                        self.add(inst, Kind::CalleeRead, argument, || Some(size(copied)));
                    } else {
                        if !context.has_attribute(set, attr::WRITEONLY) {
                            self.add(inst, Kind::CalleeRead, argument, || None);
                        }
                        self.add(inst, Kind::CalleeWrite, argument, || None);
                    }
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, inst: Inst, kind: Kind, address: Value, size: impl Fn() -> Option<u64>) {
        let is_certain = self.memory.targets(address).count() == 1;
        for (object, offset) in self.memory.targets(address) {
            let (start, size) = (offset.unwrap_or(0), offset.and(size()));
            let bytes = start..start.saturating_add(size.unwrap_or(u64::MAX));
            let lists = &mut self.of_objects[object];
            let list = match kind {
                Kind::Load | Kind::CopyOut(_) | Kind::CalleeRead => &mut lists.reads,
                _ if bytes.end - bytes.start <= SHORT => &mut lists.short_writes,
                _ => &mut lists.long_writes,
            };
            list.push(Access {
                inst,
                kind,
                bytes,
                is_exact: is_certain && size.is_some(),
            });
        }
    }
}

/// The offsets in `bytes` at which the members of `runs` begin.
pub(crate) fn references_in(runs: &[Run], bytes: Range<u64>) -> impl Iterator<Item = u64> {
    runs.iter().flat_map(move |run| {
        let skipped = bytes
            .start
            .saturating_sub(run.offset)
            .div_ceil(run.stride.max(1));
        let offset = |member: u64| run.offset.checked_add(member.checked_mul(run.stride)?);
        (skipped..run.count)
            .map_while(offset)
            .take_while(move |&offset| offset < bytes.end)
    })
}
