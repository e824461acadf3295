//! Takes out of an inlined allocator the zeros that the program overwrites before anything can see them.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::analysis::Cfg;
use tenure_core::ir::{Body, Inst, Intrinsic, Opcode, Type, Value};

use super::integers::fold;
use crate::calls::is_debug;
use crate::lower::analysis::provenance::constant_offset;
use crate::lower::scope::Scope;

/// The most instructions that are looked at on each side of an allocation.
const REACH: usize = 256;
/// A fill is not cut into more pieces than this.
const MOST_PIECES: usize = 3;

type Bytes = Range<i64>;

/// `allocations` were calls, before the instructions from `first_inlined` on replaced them. Returns how
/// many bytes are no longer zeroed.
pub(in crate::lower) fn skip(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
    allocations: &[Inst],
    first_inlined: usize,
) -> usize {
    let mut skipped = 0;
    for &object in allocations {
        if body.opcode(object) != Opcode::Freeze || body.block_of(object).is_none() {
            continue;
        }
        let written = overwritten(scope, body, cfg, object);
        if written.is_empty() {
            continue;
        }
        for (inst, zeroed) in zeroings(scope, body, cfg, object, first_inlined) {
            let pieces = without(&zeroed, &written);
            let is_fill = body.opcode(inst) == Opcode::Call;
            if pieces == [zeroed.clone()] || pieces.len() > if is_fill { MOST_PIECES } else { 0 } {
                continue;
            }
            skipped += (zeroed.end - zeroed.start) as usize;
            for piece in pieces {
                let (start, bytes) = (body.argument(inst, 0), piece.end - piece.start);
                let mut builder = scope.before(body, inst);
                let address = builder.offset(start, piece.start - zeroed.start);
                scope.clear(&mut builder, address, bytes as u64);
                skipped -= bytes as usize;
            }
            body.remove(inst);
        }
    }
    skipped
}

/// The parts of `whole` outside the sorted ranges `holes`.
fn without(whole: &Bytes, holes: &[Bytes]) -> Vec<Bytes> {
    let (mut pieces, mut start) = (Vec::new(), whole.start);
    for hole in holes {
        pieces.push(start..hole.start.min(whole.end));
        start = start.max(hole.end);
    }
    pieces.push(start..whole.end);
    pieces.retain(|it| !it.is_empty());
    pieces
}

/// A write that sets each of a known number of bytes.
struct Write {
    address: Value,
    bytes: i64,
    /// What it stores, or the source of a copy.
    contents: Value,
    is_plain: bool,
}

impl Write {
    fn of(scope: &Scope, body: &Body, inst: Inst) -> Option<Self> {
        use Intrinsic::{Memcpy, Memset};
        let context = scope.context;
        let (address, bytes, contents, is_plain) =
            match (body.intrinsic(context, inst), body.operands(inst)) {
                (Some(Memcpy | Memset), &[_, address, contents, bytes, volatile]) => {
                    let is_plain = body.int(context, volatile) == Some(0);
                    (address, fold(context, body, bytes)?, contents, is_plain)
                }
                (None, &[value, address]) if body.opcode(inst) == Opcode::Store => {
                    let ty = body.type_of(value);
                    // An aggregate leaves its padding as it was.
                    let bytes = Some(scope.layout.access_size(context, ty))
                        .filter(|_| !context.is_aggregate(ty))?;
                    let is_plain = context.details(body.details(inst)).flags.is_empty();
                    (address, bytes as i64, value, is_plain)
                }
                _ => return None,
            };
        (bytes > 0).then_some(Self {
            address,
            bytes,
            contents,
            is_plain,
        })
    }

    fn range_at(&self, offset: i64) -> Option<Bytes> {
        Some(offset..offset.checked_add(self.bytes)?)
    }
}

fn is_hint(scope: &Scope, body: &Body, inst: Inst) -> bool {
    use Intrinsic::{LifetimeEnd, LifetimeStart};
    is_debug(scope.context, body, inst)
        || matches!(
            body.intrinsic(scope.context, inst),
            Some(LifetimeStart | LifetimeEnd)
        )
}

/// The bytes of a new object that are written before a branch, a call, a fence or any other use of it. Sorted.
fn overwritten(scope: &Scope, body: &Body, cfg: &Cfg, object: Inst) -> Vec<Bytes> {
    let following = |&inst: &Inst| match (body.opcode(inst), body.operands(inst)) {
        (Opcode::Br, &[target]) => body.first(
            target
                .as_block()
                .filter(|&it| cfg.predecessors(it).len() == 1)?,
        ),
        _ => body.next(inst),
    };
    let mut offsets = FxHashMap::<Value, i64>::from_iter([(object.into(), 0)]);
    let mut written = Vec::new();
    let insts = std::iter::successors(body.next(object), following);
    for inst in insts.filter(|&it| !is_hint(scope, body, it)).take(REACH) {
        let mut uses = body.operands(inst).iter().filter_map(|it| offsets.get(it));
        let (offset, is_only_use) = (uses.next().copied(), uses.next().is_none());
        match (offset, Write::of(scope, body, inst)) {
            (Some(offset), Some(write)) if is_only_use && offsets.contains_key(&write.address) => {
                // LLVM drops a store of `undef`, and the zeros then showed.
                let is_defined = (body.constant(write.contents))
                    .is_none_or(|it| !scope.context.is_undefined(it));
                written.extend(write.range_at(offset).filter(|_| is_defined));
            }
            (Some(offset), None) if body.opcode(inst) == Opcode::GetElementPtr => {
                match constant_offset(scope, body, inst) {
                    Some(step) => offsets.insert(inst.into(), offset.wrapping_add(step)),
                    None => break,
                };
            }
            // It orders the zeros before the object is shared, and would not order a later store.
            _ if body.opcode(inst) == Opcode::Fence => break,
            (None, write) if write.is_some() || !body.opcode(inst).is_call() => {}
            _ => break,
        }
    }
    written.sort_by_key(|it| it.start);
    written
}

/// The hook's writes of zeros that nothing reads before it returns, each with its bytes in the object.
fn zeroings(
    scope: &Scope,
    body: &Body,
    cfg: &Cfg,
    object: Inst,
    first_inlined: usize,
) -> Vec<(Inst, Bytes)> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending = vec![(object, split(scope, body, body.input(object)))];
    while let Some((inst, (root, start))) = pending.pop() {
        if seen.len() > REACH || !seen.insert(inst) {
            continue;
        }
        let Some(earlier) = body
            .previous(inst)
            .filter(|&it| body.opcode(it) != Opcode::Phi)
        else {
            let Some(block) = body.block_of(inst) else {
                continue;
            };
            let phi = body
                .defined_by(root, Opcode::Phi)
                .filter(|&it| body.block_of(it) == Some(block));
            for &from in cfg.predecessors(block) {
                let input = phi.and_then(|phi| body.incoming(phi).find(|it| it.1 == from));
                let (root, offset) = input.map_or((root, 0), |it| split(scope, body, it.0));
                let is_jump = |&last: &Inst| {
                    last.index() >= first_inlined && body.operands(last) == [block.into()]
                };
                let jump = body.last(from).filter(is_jump);
                pending.extend(jump.map(|it| (it, (root, start.wrapping_add(offset)))));
            }
            continue;
        };
        let is_copy = body.intrinsic(scope.context, earlier) == Some(Intrinsic::Memcpy);
        match Write::of(scope, body, earlier) {
            _ if earlier.index() < first_inlined => continue,
            Some(write) if write.is_plain && !is_copy => {
                let (from, offset) = split(scope, body, write.address);
                let is_zero = body
                    .constant(write.contents)
                    .is_some_and(|it| scope.context.is_zero(it));
                let bytes = write.range_at(offset.wrapping_sub(start));
                found.extend(
                    bytes
                        .filter(|_| is_zero && from == root)
                        .map(|it| (earlier, it)),
                );
            }
            _ if body.opcode(earlier).is_pure() || is_hint(scope, body, earlier) => {}
            _ => continue,
        }
        pending.push((earlier, (root, start)));
    }
    found
}

/// An address as another value plus so many bytes.
fn split(scope: &Scope, body: &Body, address: Value) -> (Value, i64) {
    use Opcode::*;
    const DEEPEST: usize = 32;
    let context = scope.context;
    let size = |value: Value| scope.layout.size_of(context, body.type_of(value));
    let inner = |&(value, offset): &(Value, i64)| {
        let inst = value.as_inst()?;
        let number = |it| fold(context, body, it);
        let (from, step) = match (body.opcode(inst), body.operands(inst)) {
            (IntToPtr | PtrToInt | AddrSpaceCast | Freeze, &[from])
                if size(from) == size(value) =>
            {
                (from, 0)
            }
            (Add, &[left, right]) => match number(right) {
                Some(step) => (left, step),
                None => (right, number(left)?),
            },
            (Sub, &[from, step]) => (from, number(step)?.wrapping_neg()),
            (GetElementPtr, &[from, index])
                if context.details(body.details(inst)).ty == Some(Type::I8) =>
            {
                (from, number(index)?)
            }
            (GetElementPtr, &[from, ..]) => (from, constant_offset(scope, body, inst)?),
            _ => return None,
        };
        Some((from, offset.wrapping_add(step)))
    };
    let steps = std::iter::successors(Some((address, 0)), inner);
    steps.take(DEEPEST).last().unwrap_or((address, 0))
}
