//! Which values lead to a memory access. Their low bits are those of an address, and no tag.

use rustc_hash::FxHashSet;
use tenure_core::analysis::Groups;
use tenure_core::ir::{Body, Inst, Opcode, Type, Value};

use crate::calls::stated_alignment;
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
pub(super) fn closure(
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
pub(super) fn step(scope: &Scope, body: &Body, inst: Inst) -> Option<Option<i64>> {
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
    let by_whole_words = |gep: Inst| match constant_offset(scope, body, gep) {
        Some(bytes) => bytes.unsigned_abs().is_multiple_of(word) && bytes.unsigned_abs() >> 32 == 0,
        None => {
            let unit = scope.context.details(body.details(gep)).ty;
            let is_words = |it| scope.layout.size_of(scope.context, it).is_multiple_of(word);
            body.gep_indices(gep).len() == 1 && unit.is_some_and(is_words)
        }
    };
    let pointer = |access: Inst, position: usize| {
        let address = body.operands(access)[position];
        let Some(gep) = body.defined_by(address, Opcode::GetElementPtr) else {
            return Some(address);
        };
        let details = scope.context.details(body.details(access));
        let align = match body.opcode(access) {
            Opcode::Call => {
                stated_alignment(scope.context, details.call.attributes.param(position - 1))
                    .unwrap_or(1)
            }
            _ => details.align.unwrap_or(word),
        };
        // Bytes at an odd place in an object may lie whole words past its tagged value.
        let may_keep = |tag: &u64| !tag.is_multiple_of(word) && tag.is_multiple_of(align);
        let tags = scope.tags(body.type_of(gep)).unwrap_or_default();
        (by_whole_words(gep) && !tags.pointer_tags.iter().any(may_keep)).then(|| body.input(gep))
    };
    let accesses = accesses(scope, body).filter(moves_words);
    let places = accesses.flat_map(|access| {
        accessed_positions(scope.context, body, access).map(move |position| (access, position))
    });
    places
        .filter_map(|(access, position)| pointer(access, position))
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
