//! Which values lead to a memory access. Their low bits are those of an address, and no tag.

use rustc_hash::FxHashSet;
use tenure_core::analysis::Groups;
use tenure_core::ir::{Body, Inst, Opcode, Type, Value};

use crate::lower::analysis::operands::accessed_positions;
use crate::lower::analysis::provenance::constant_offset;
use crate::lower::scope::Scope;

pub(super) struct Addressing {
    /// Addresses, and what they are computed from without losing a tag.
    untagged: FxHashSet<Value>,
    /// Those of them that pass no phi or `select` either.
    direct: FxHashSet<Value>,
    /// Places in objects, and the merges that they flow into.
    inner: FxHashSet<Value>,
    /// Integers that become pointers as they are.
    converted: FxHashSet<Value>,
}

/// The addresses that an instruction goes through.
pub(super) fn accessed<'a>(scope: &Scope, body: &'a Body, inst: Inst) -> &'a [Value] {
    &body.operands(inst)[accessed_positions(scope.context, body, inst)]
}

fn accesses(scope: &Scope, body: &Body) -> impl Iterator<Item = Inst> {
    body.all_insts()
        .filter(|&it| !accessed(scope, body, it).is_empty())
}

/// The size of what an access stores or gives.
fn moved_bytes(scope: &Scope, body: &Body, access: Inst) -> u64 {
    let moved = match body.opcode(access) {
        Opcode::Store => body.stored(access),
        _ => access.into(),
    };
    scope.layout.size_of(scope.context, body.type_of(moved))
}

fn is_merge(body: &Body, inst: Inst) -> bool {
    matches!(body.opcode(inst), Opcode::Phi | Opcode::Select)
}

/// The operands that may hand an address on to the result. An index does not.
fn carriers(body: &Body, inst: Inst) -> &[Value] {
    let operands = body.operands(inst);
    match body.opcode(inst) {
        Opcode::GetElementPtr if operands[0].is_constant() => operands,
        Opcode::GetElementPtr | Opcode::Sub => &operands[..1],
        _ => operands,
    }
}

/// The values that `start` is computed from, through the instructions that `passes` picks.
fn closure(
    body: &Body,
    start: impl Iterator<Item = Value>,
    passes: impl Fn(Inst) -> bool,
) -> FxHashSet<Value> {
    let (mut pending, mut found) = (Vec::from_iter(start), FxHashSet::default());
    while let Some(value) = pending.pop() {
        if found.insert(value)
            && let Some(inst) = value.as_inst().filter(|&it| passes(it))
        {
            pending.extend(carriers(body, inst));
        }
    }
    found
}

/// What a sum adds, if that is constant. `None` for any other instruction.
fn step(scope: &Scope, body: &Body, inst: Inst) -> Option<Option<i64>> {
    match body.opcode(inst) {
        Opcode::GetElementPtr => Some(constant_offset(scope, body, inst)),
        Opcode::Add => Some(body.int(scope.context, body.sides(inst).1)),
        Opcode::Sub => Some(
            body.int(scope.context, body.sides(inst).1)
                .map(i64::wrapping_neg),
        ),
        _ => None,
    }
}

/// The addresses that are accessed, and those that differ from one by an offset alone.
fn untagged(scope: &Scope, body: &Body, passes_merges: bool) -> FxHashSet<Value> {
    let word = scope.layout.size_of(scope.context, Type::PTR);
    let for_accesses = |of_words: bool| {
        let accesses =
            accesses(scope, body).filter(|&it| (moved_bytes(scope, body, it) >= word) == of_words);
        // The low bits of an offset may be those of a small field.
        let telling = if of_words { u64::MAX } else { u64::MAX << 32 };
        let untags = |bytes: i64| bytes.unsigned_abs() & scope.tag_bits & telling != 0;
        let passes = |inst: Inst| match step(scope, body, inst) {
            Some(bytes) => !bytes.is_some_and(untags),
            None if is_merge(body, inst) => passes_merges,
            None => body.opcode(inst).is_cast() || body.opcode(inst) == Opcode::Freeze,
        };
        closure(
            body,
            accesses.flat_map(|it| accessed(scope, body, it)).copied(),
            passes,
        )
    };
    &for_accesses(true) | &for_accesses(false)
}

/// The pointers through which a word is accessed at an offset that leaves no room for a tag.
pub(super) fn accessed_untagged(scope: &Scope, body: &Body) -> FxHashSet<Value> {
    let word = scope.layout.size_of(scope.context, scope.reference_type());
    let moves_words =
        |&it: &Inst| body.opcode(it) == Opcode::Call || moved_bytes(scope, body, it) >= word;
    let pointer = |&address: &Value| {
        let (pointer, offset) = match body.defined_by(address, Opcode::GetElementPtr) {
            Some(gep) => (
                body.input(gep),
                constant_offset(scope, body, gep)?.unsigned_abs(),
            ),
            None => (address, 0),
        };
        (offset.is_multiple_of(word) && offset >> 32 == 0).then_some(pointer)
    };
    accesses(scope, body)
        .filter(moves_words)
        .flat_map(|it| accessed(scope, body, it))
        .filter_map(pointer)
        .collect()
}

impl Addressing {
    pub(super) fn find(scope: &Scope, body: &Body) -> Self {
        let (direct, untagged) = (untagged(scope, body, false), untagged(scope, body, true));
        let is_step = |&inst: &Inst| {
            // An immediate may share a phi with what is dereferenced.
            let users = if scope.is_reference(body.type_of(inst)) {
                &untagged
            } else {
                &direct
            };
            users.contains(&inst.into())
                && step(scope, body, inst)
                    .is_some_and(|bytes| bytes.is_none_or(|it| !scope.strategy.retags(it, None)))
        };
        let merges = body
            .all_insts()
            .filter(|&it| is_merge(body, it) || body.opcode(it).is_cast());
        let flows = merges.flat_map(|merge| {
            let inputs = body.operands(merge).iter().filter_map(|it| it.as_inst());
            inputs.map(move |it| (it.index() as u32, merge))
        });
        let users = Groups::new(body.inst_count(), &Vec::from_iter(flows));
        let (mut pending, mut inner) = (
            Vec::from_iter(body.all_insts().filter(is_step)),
            FxHashSet::default(),
        );
        while let Some(inst) = pending.pop() {
            if inner.insert(inst.into()) {
                pending.extend(&users[inst.index()]);
            }
        }
        let casts = body
            .all_insts()
            .filter(|&it| body.opcode(it) == Opcode::IntToPtr);
        let converted = closure(body, casts.map(|it| body.input(it)), |it| {
            is_merge(body, it)
        });
        Self {
            untagged,
            direct,
            inner,
            converted,
        }
    }

    pub(super) fn is_direct(&self, value: impl Into<Value>) -> bool {
        self.direct.contains(&value.into())
    }

    pub(super) fn is_untagged(&self, inst: Inst) -> bool {
        self.untagged.contains(&inst.into())
    }

    pub(super) fn is_converted(&self, inst: Inst) -> bool {
        self.converted.contains(&inst.into())
    }

    pub(super) fn is_inner(&self, value: Value) -> bool {
        self.inner.contains(&value)
    }
}
