//! Bulk copies, and what the type of the memory on one side says of their contents.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashSet;
use tenure_core::analysis::{Cfg, StackMemory, StackObject};
use tenure_core::ir::{
    Attribute, Body, Builder, Details, GlobalKind, Inst, Intrinsic, Opcode, Type, TypeKind, Value,
    attr,
};

use crate::calls::stated_alignment;
use crate::lower::emit::barriers::is_watched_outside;
use crate::lower::scope::Scope;

/// A copy of more references than this is not spelt out.
const MOST_SPELT: usize = 64;
/// The most words of a copy that are looked at one by one.
const MOST_WORDS: u64 = 256;

/// `memcpy`, `memmove`, or their element-atomic forms.
#[derive(Clone, Copy)]
pub(crate) struct BulkCopy {
    pub(crate) inst: Inst,
    pub(crate) to: Value,
    pub(crate) from: Value,
    pub(crate) size: Option<u64>,
}

/// Whether a bulk copy or fill is marked as one of data, or has no room for a reference.
pub(crate) fn moves_only_data(scope: &Scope, body: &Body, inst: Inst, size: Value) -> bool {
    let word = scope.least_reference_size();
    body.attachment(inst, scope.shared.data_mark.kind).is_some()
        || body
            .int(scope.context, size)
            .is_some_and(|size| (size as u64) < word)
}

/// The value from which an address is computed by `getelementptr` alone.
pub(crate) fn unindexed(body: &Body, address: Value) -> Value {
    let inner = |&it: &Value| Some(body.operands(body.defined_by(it, Opcode::GetElementPtr)?)[0]);
    std::iter::successors(Some(address), inner)
        .take(32)
        .last()
        .unwrap_or(address)
}

/// The function's result or a variable, if that is what an address points to the start of.
fn outside_frame(scope: &Scope, body: &Body, address: Value) -> Option<StackObject> {
    let context = scope.context;
    let ty = match body.constant(address) {
        _ if scope.is_reference(body.type_of(address)) => return None,
        Some(constant) => {
            Some(context.global(context.as_global(constant)?))
                .filter(|it| !it.is_declaration())?
                .value_type
        }
        None => {
            let position = body
                .local_index(address)
                .filter(|&it| it < body.params().len())?;
            let attributes = &context.global(scope.function).attributes;
            context.type_attribute(attributes.param(position), attr::SRET)?
        }
    };
    // Only its accesses would tell the references of a variable whose type has none.
    StackMemory::describe(context, scope.layout, scope.strategy, address, ty)
        .filter(|it| !address.is_constant() || !it.runs.is_empty())
}

/// The offsets of the words that tell what some bytes of an object may hold: the first so many, and
/// the first in each kind of member, however far on.
pub(crate) fn telling_words(scope: &Scope, object: &StackObject, bytes: Range<u64>) -> Vec<u64> {
    let (context, layout, word) = (scope.context, scope.layout, scope.least_reference_size());
    let words = bytes.start.div_ceil(word)..bytes.end / word;
    let mut found = Vec::from_iter(words.clone().take(MOST_WORDS as usize));
    let mut pending =
        Vec::from_iter((words.end > words.start + MOST_WORDS).then_some((object.ty, 0u64)));
    let mut seen = FxHashSet::default();
    while let Some((ty, start)) = pending.pop() {
        let end = start.saturating_add(layout.size_of(context, ty));
        let is_inside = bytes.start <= start && end <= bytes.end;
        if end <= bytes.start || bytes.end <= start || is_inside && !seen.insert(ty) {
            continue;
        }
        found.extend(Some(start.div_ceil(word)).filter(|it| words.contains(it)));
        let members = match *context.type_shape(ty) {
            TypeKind::Struct { ref fields, .. } => 0..fields.len() as u64,
            // The first element may be cut, and the second stands for the rest.
            TypeKind::Array { element, .. } => {
                let first =
                    bytes.start.saturating_sub(start) / layout.size_of(context, element).max(1);
                first..first.saturating_add(2)
            }
            _ => continue,
        };
        pending.extend(members.filter_map(|index| {
            let offset = layout.offset_of(context, ty, index)?;
            Some((context.member_type(ty, index)?, start.checked_add(offset)?))
        }));
    }
    found.into_iter().map(|it| it * word).collect()
}

/// Whether the type of an object without references accounts for these bytes of it.
fn is_all_data(scope: &Scope, object: &StackObject, start: u64, size: Option<u64>) -> bool {
    let word = scope.least_reference_size();
    let end = start.saturating_add(size.or(object.size).unwrap_or(0).max(word));
    let mut offsets = telling_words(scope, object, start..end)
        .into_iter()
        .chain([start]);
    !offsets.any(|it| object.is_untyped(scope.context, scope.layout, it))
}

/// The references in some bytes of an object, by their offsets from `start`. `None` if its type does not tell.
fn references_within(
    scope: &Scope,
    object: &StackObject,
    start: u64,
    size: u64,
) -> Option<Vec<(u64, Type)>> {
    let (context, word) = (scope.context, scope.least_reference_size());
    let mut runs = object.runs.iter();
    if size / word > MOST_WORDS || runs.any(|it| it.offset % word != 0 || it.stride % word != 0) {
        return None;
    }
    let (first, last) = (
        start.next_multiple_of(word) - start,
        size.checked_sub(word)?,
    );
    let mut found = Vec::new();
    for offset in (first..=last).step_by(word as usize) {
        if let Some(run) = object.runs.iter().find(|run| run.contains(start + offset)) {
            let ty =
                (run.space).map_or(scope.reference_type(), |it| context.pointer_type(it.number));
            if offset + scope.layout.size_of(context, ty) <= size {
                found.push((offset, ty));
            }
        } else if object.is_untyped(context, scope.layout, start + offset) {
            return None;
        }
    }
    (found.len() <= MOST_SPELT).then_some(found)
}

/// A copy between the heap and typed memory gets the barriers of its references.
pub(super) fn type_copies(scope: &Scope, body: &mut Body, cfg: &Cfg) {
    let (memory, watched) = (scope.stack_memory(body, cfg), scope.watched);
    let in_heap = |address| {
        scope.is_reference(body.type_of(address)) || is_watched_outside(scope, body, address)
    };
    let lacks_barrier = |copy: &BulkCopy| match in_heap(copy.to) {
        _ if copy.is_data(scope, body) => false,
        true => !watched.copies && watched.writes,
        false => watched.reads && in_heap(copy.from),
    };
    let copies = body
        .all_insts()
        .filter_map(|inst| BulkCopy::of(scope, body, inst));
    for copy in Vec::from_iter(copies.filter(lacks_barrier)) {
        copy.spell_out(scope, body, &memory);
    }
}

impl BulkCopy {
    pub(crate) fn of(scope: &Scope, body: &Body, inst: Inst) -> Option<Self> {
        use Intrinsic::{AtomicMemcpy, AtomicMemmove, Memcpy, Memmove};
        match (body.intrinsic(scope.context, inst)?, body.operands(inst)) {
            (Memcpy | Memmove | AtomicMemcpy | AtomicMemmove, &[_, to, from, size, ..]) => {
                Some(Self {
                    inst,
                    to,
                    from,
                    size: body.int(scope.context, size).map(|size| size as u64),
                })
            }
            _ => None,
        }
    }

    /// Whether it is plain from the copy itself that it moves no reference.
    pub(crate) fn is_data(&self, scope: &Scope, body: &Body) -> bool {
        let context = scope.context;
        let source = body
            .constant(unindexed(body, self.from))
            .and_then(|it| context.as_global(it));
        let is_literal = source.map(|it| context.global(it)).is_some_and(|global| {
            matches!(global.kind, GlobalKind::Variable { constant: true, .. })
                && !scope.holds_references(global.value_type)
        });
        is_literal || moves_only_data(scope, body, self.inst, body.argument(self.inst, 2))
    }

    /// The offsets and types of the references that it moves, if the type of one side tells.
    fn references(
        &self,
        scope: &Scope,
        body: &Body,
        memory: &StackMemory,
    ) -> Option<Vec<(u64, Type)>> {
        let typed = |address: Value| {
            let (object, start) = match memory.targets(address).next() {
                Some((object, start)) => (Cow::Borrowed(&memory.objects()[object]), start),
                None => (Cow::Owned(outside_frame(scope, body, address)?), Some(0)),
            };
            if unindexed(body, address) != object.address || object.conflict.is_some() {
                None
            } else if object.runs.is_empty() {
                is_all_data(scope, &object, start.unwrap_or(0), self.size).then(Vec::new)
            } else {
                references_within(scope, &object, start?, self.size?)
            }
        };
        typed(self.to).or_else(|| typed(self.from))
    }

    /// Rewrites it as typed accesses of its references and marked copies of the rest. Returns whether it
    /// is known enough for that.
    pub(crate) fn spell_out(&self, scope: &Scope, body: &mut Body, memory: &StackMemory) -> bool {
        let Some(references) = self.references(scope, body, memory) else {
            return false;
        };
        let is_plain = body.opcode(self.inst) == Opcode::Call
            && body.intrinsic(scope.context, self.inst) == Some(Intrinsic::Memcpy)
            && body.int(scope.context, body.argument(self.inst, 3)) == Some(0);
        let Some(size) = self.size.filter(|_| !references.is_empty()) else {
            scope
                .before(body, self.inst)
                .attach(self.inst, scope.shared.data_mark);
            return true;
        };
        if !is_plain {
            return false;
        }
        let (mut builder, mut done) = (scope.before(body, self.inst), 0);
        for (offset, ty) in references.into_iter().chain([(size, Type::I8)]) {
            if done < offset {
                self.copy_data(scope, &mut builder, done, offset - done);
            }
            if offset < size {
                self.copy_reference(scope, &mut builder, offset, ty);
            }
            done = offset + scope.layout.size_of(scope.context, ty);
        }
        body.remove(self.inst);
        true
    }

    /// The destination and the source at an offset, each with its alignment.
    fn sides(&self, scope: &Scope, builder: &mut Builder, offset: u64) -> [(Value, u64); 2] {
        let attributes = &scope
            .context
            .details(builder.body().details(self.inst))
            .call
            .attributes;
        [(0, self.to), (1, self.from)].map(|(position, mut address)| {
            let align = stated_alignment(scope.context, attributes.param(position));
            if offset > 0 {
                let offset = builder.int(Type::I64, offset as i64);
                address = builder.gep(Type::I8, address, &[offset]);
            }
            (
                address,
                1 << (align.unwrap_or(1) | offset).trailing_zeros().min(16),
            )
        })
    }

    fn copy_reference(&self, scope: &Scope, builder: &mut Builder, offset: u64, ty: Type) {
        let aligned = |align| {
            scope
                .context
                .edit_details(Default::default(), |it: &mut Details| {
                    it.align = Some(align)
                })
        };
        let [(to, to_align), (from, from_align)] = self.sides(scope, builder, offset);
        let value = builder.inst(Opcode::Load, ty, aligned(from_align), &[from]);
        builder.inst(
            Opcode::Store,
            Type::VOID,
            aligned(to_align),
            &[value.into(), to],
        );
    }

    fn copy_data(&self, scope: &Scope, builder: &mut Builder, offset: u64, size: u64) {
        let (context, sides) = (scope.context, self.sides(scope, builder, offset));
        let mut operands = builder.body().operands(self.inst).to_vec();
        let whole = builder.body().argument(self.inst, 2);
        let size_type = builder.body().type_of(whole);
        operands[1..4].copy_from_slice(&[
            sides[0].0,
            sides[1].0,
            builder.int(size_type, size as i64),
        ]);
        let details = context.edit_details(builder.body().details(self.inst), |details| {
            let aligned = sides.map(|(_, align)| Attribute::keyword(&format!("align {align}")));
            details.call.attributes.params = aligned
                .map(|it| context.attribute_set(&[it]))
                .into_iter()
                .collect();
        });
        let copy = builder.inst(Opcode::Call, Type::VOID, details, &operands);
        builder.attach(copy, scope.shared.data_mark);
    }
}
