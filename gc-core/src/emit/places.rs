//! Where new code can go.

use rustc_hash::FxHashMap;

use crate::Context;
use crate::ir::{Block, Body, Builder, Inst, Opcode, Type, Value};

const ENTRY_INTRINSICS: &[&[u8]] = &[
    b"llvm.experimental.convergence.entry",
    b"llvm.gcroot",
    b"llvm.localescape",
];

/// The first instruction that can use `value`, so that code can go before it. There is none for a
/// phi beside a `catchswitch`, or for a `callbr`. An `invoke` must have its normal edge to itself.
pub fn after_definition(body: &Body, value: Value) -> Option<Inst> {
    let Some(inst) = value.as_inst() else {
        return first_after_allocas(body);
    };
    let first = match body.opcode(inst) {
        Opcode::Phi => body.next(last_phi(body, inst))?,
        Opcode::Invoke => body.first_after_phis(body.successors(body.block_of(inst)?).next()?)?,
        _ => return body.next(inst),
    };
    match body.opcode(first).is_pad() {
        true => body.next(first),
        false => Some(first),
    }
}

fn last_phi(body: &Body, from: Inst) -> Inst {
    let next = |&phi: &Inst| body.next(phi).filter(|&it| body.opcode(it) == Opcode::Phi);
    std::iter::successors(Some(from), next)
        .last()
        .unwrap_or(from)
}

/// [`after_definition`] for many values, passing the phis of each block only once. No phi may be removed
/// while it is in use.
#[derive(Debug, Default)]
pub struct Anchors {
    last_phis: FxHashMap<Block, Inst>,
}

impl Anchors {
    /// The first instruction that can use `value`.
    pub fn after(&mut self, body: &Body, value: Value) -> Option<Inst> {
        let Some(phi) = body.defined_by(value, Opcode::Phi) else {
            return after_definition(body, value);
        };
        let last = self.last_phis.entry(body.block_of(phi)?).or_insert(phi);
        *last = last_phi(body, *last);
        after_definition(body, (*last).into())
    }
}

/// Where code goes that is to run first in a function.
pub fn first_after_allocas(body: &Body) -> Option<Inst> {
    body.insts(body.entry()?)
        .find(|&inst| !is_static_alloca(body, inst))
}

/// Whether it is a fixed part of the frame.
pub fn is_static_alloca(body: &Body, inst: Inst) -> bool {
    body.opcode(inst) == Opcode::Alloca
        && body.block_of(inst) == body.entry()
        && body.operands(inst).iter().all(|count| count.is_constant())
}

/// Adds stack memory to the frame.
pub fn entry_alloca(builder: &mut Builder, ty: Type, name: &str) -> Value {
    let alloca = builder.alloca(ty);
    if let Some(alloca) = alloca.as_inst() {
        hoist(builder.body(), alloca);
    }
    builder.named(alloca, name)
}

/// Makes an `alloca` the first instruction of its function.
pub fn hoist(body: &mut Body, alloca: Inst) {
    let first = body.entry().and_then(|entry| body.first(entry));
    if let Some(first) = first.filter(|&first| first != alloca) {
        body.insert_before(alloca, first);
    }
}

/// Whether an instruction must stay in the entry block when that is split, and can, since it uses
/// nothing from further down. Elsewhere an `alloca` would not be a fixed part of the frame.
pub fn belongs_in_entry(context: &Context, body: &Body, inst: Inst) -> bool {
    let mut operands = body.operands(inst).iter();
    if body.opcode(inst) == Opcode::Alloca {
        let is_argument_area = context.details(body.details(inst)).has_flag("inalloca");
        return !is_argument_area && operands.all(|count| count.is_constant());
    }
    let callee = body.call(context, inst).and_then(|call| call.target_name());
    callee.is_some_and(|name| ENTRY_INTRINSICS.contains(&name))
        && operands
            .filter_map(|operand| operand.as_inst())
            .all(|operand| body.block_of(operand) == body.entry())
}
