//! Makes plain what tags imply, so that no later stage needs to know of tests or bits.
//!
//! - An immediate waits in an integer, and becomes a reference just where it is used. So it needs no root.
//! - A number that comes from immediates is marked as holding no address.
//! - The tagging of a new object is marked as a base.

mod addressing;
mod bits;
mod hashes;
mod helpers;
mod knowledge;
mod proofs;
mod puns;
mod retagging;
mod tagging;
mod untagged;

use rustc_hash::FxHashMap;
use tenure_core::analysis::Cfg;
use tenure_core::emit::Anchors;
use tenure_core::ir::{
    Body, Builder, DetailsId, Inst, Intrinsic, Opcode, Symbol, Type, TypeKind, Value,
};

use self::addressing::{Addressing, accessed};
use self::bits::Bits;
pub(super) use self::hashes::may_be_hashed;
pub(super) use self::helpers::{open_helpers, remove_helpers};
use self::knowledge::{Knowledge, Known, Use};
use self::proofs::Tests;
pub(super) use self::puns::spell_out_puns;
pub(super) use self::retagging::{recode, untag, untagged_source};
pub(super) use self::untagged::{bare_bases, check_bare_bases};
use super::operands::needed_before;
use super::scope::Scope;
use super::ssa::Forwarding;

/// What an operand is found to be.
#[derive(Clone, Copy, PartialEq)]
enum Finding {
    Immediate,
    Number,
}

pub(super) fn mark(scope: &Scope, body: &mut Body, cfg: &Cfg) {
    fold_constants(scope, body, cfg);
    let addressing = Addressing::find(scope, body);
    let tests = Tests::find(scope, body, cfg, &addressing);
    let knowledge = Knowledge::solve(scope, body, cfg, &addressing, &tests);
    let judge = Judge {
        scope,
        body,
        addressing: &addressing,
        knowledge: &knowledge,
    };
    let uses = knowledge.uses.iter();
    let findings = uses.filter_map(|it| Some((it.user, it.position, judge.of_use(it)?)));
    let findings = Vec::from_iter(findings);
    let by_user = knowledge.uses.chunk_by(|a, b| a.user == b.user);
    let numbers = Vec::from_iter(
        by_user
            .filter(|it| judge.is_number(it))
            .map(|it| it[0].user),
    );
    let taggings = tagging::find(scope, body, &addressing, &knowledge, &tests);

    for inst in numbers {
        let mark = match scope.is_reference(body.type_of(inst)) {
            true => scope.shared.base_mark,
            false => scope.shared.immediate_mark,
        };
        scope.attach_once(body, inst, mark);
    }
    let mut copier = Copier::default();
    for (user, position, finding) in findings {
        copier.replace(scope, body, user, position, finding);
    }
    tagging::mark(scope, body, taggings);
}

/// An inlined helper computes its masks from constants, and the later stages know only those that are one.
fn fold_constants(scope: &Scope, body: &mut Body, cfg: &Cfg) {
    let mut forwarding = Forwarding::default();
    for inst in Vec::from_iter(cfg.order().iter().flat_map(|&it| body.insts(it))) {
        let ty = body.type_of(inst);
        let mut constant = |it| Bits::of_constant(scope, body, forwarding.resolve(it));
        if matches!(scope.context.type_kind(ty), TypeKind::Int(_))
            && bits::operation(scope, body, inst).is_some()
            && let Some(number) = Bits::of_inst(scope, body, inst, &mut constant).value()
        {
            forwarding.set(
                inst,
                body.import(scope.context, scope.context.int(ty, number.cast_signed())),
            );
            body.remove(inst);
        }
    }
    forwarding.apply(body);
}

/// Turns a call of `tenure.immediate` into a marked cast.
pub(super) fn expand_immediate(scope: &Scope, body: &mut Body, call: Inst) {
    if body.intrinsic(scope.context, call) == Some(Intrinsic::Immediate) {
        let (ty, bits) = (body.type_of(call), body.argument(call, 0));
        body.redefine(call, Opcode::IntToPtr, ty, DetailsId::default(), &[bits]);
        body.inherit_position(call, call, Symbol::DEBUG);
        mark_immediate(scope, &mut scope.before(body, call), call.into());
    }
}

/// Whether the instructions nearest to an integer show that it is no object as a reference of type `ty`.
pub(super) fn is_plainly_immediate(scope: &Scope, body: &Body, bits: Value, ty: Type) -> bool {
    let known = || proofs::plain_bits(scope, body, bits);
    scope.tags(ty).is_some_and(|tags| known().rule_out(tags, 0))
}

fn mark_immediate(scope: &Scope, builder: &mut Builder, cast: Value) {
    if let Some(cast) = cast.as_inst() {
        builder.attach(cast, scope.shared.base_mark);
        builder.attach(cast, scope.shared.immediate_mark);
    }
}

struct Judge<'a> {
    scope: &'a Scope<'a>,
    body: &'a Body,
    addressing: &'a Addressing,
    knowledge: &'a Knowledge<'a>,
}

impl Judge<'_> {
    /// Whether the instruction with these operands gives no address, wherever it is used.
    fn is_number(&self, uses: &[Use]) -> bool {
        let (inst, inputs) = (uses[0].user, Vec::from_iter(uses.iter().map(|it| it.known)));
        match bits::operation(self.scope, self.body, inst) {
            Some(Opcode::PtrToInt) => {
                let is_reference = self
                    .scope
                    .is_reference(self.body.type_of(self.body.input(inst)));
                (is_reference || inputs[0].origin.is_derived) && !inputs[0].origin.is_exposed
            }
            Some(Opcode::Add) => {
                inputs.iter().any(|it| it.origin.is_exposed)
                    && self.knowledge.is_arithmetic(inst, &inputs)
            }
            _ => self.knowledge.is_signed_payload(inst),
        }
    }

    fn of_use(
        &self,
        &Use {
            user,
            position,
            known,
        }: &Use,
    ) -> Option<Finding> {
        let (scope, body) = (self.scope, self.body);
        let (value, opcode) = (body.operands(user)[position], body.opcode(user));
        let ty = body.type_of(value);
        if opcode.is_pad() || scope.has_no_address(body, user) {
            return None;
        }
        if let Some(space) = scope.context.address_space(ty) {
            let is_address = accessed(scope, body, user).contains(&value)
                || opcode == Opcode::GetElementPtr && self.addressing.is_direct(user);
            let is_immediate = scope.is_reference(ty) && known.is_immediate(scope, space);
            return (is_immediate && !is_address).then_some(Finding::Immediate);
        }
        let is_newly_proved =
            !known.origin.is_exposed && self.knowledge.at_definition(value).origin.is_exposed;
        let is_float = matches!(scope.context.type_kind(ty), TypeKind::Float(_));
        let is_number = match opcode {
            _ if is_newly_proved => true,
            Opcode::IntToPtr => self.makes_value(user, known),
            Opcode::Phi | Opcode::Select => self.joins_object(user, value, known, is_float),
            Opcode::BitCast | Opcode::Freeze => false,
            // Only a front end that has looked at the tag can know that it has a float.
            _ if is_float && known.origin.object.is_some() => {
                let is_arithmetic =
                    opcode.is_pure() || body.intrinsic(scope.context, user).is_some();
                is_arithmetic && opcode != Opcode::InsertValue || !known.origin.is_untested
            }
            _ => false,
        };
        is_number.then_some(Finding::Number)
    }

    /// Whether a cast makes a value of a payload, and cannot be putting an address together again.
    fn makes_value(&self, cast: Inst, known: Known) -> bool {
        let tags = self.scope.tags(self.body.type_of(cast));
        known.origin.is_exposed
            && known.origin.object.is_none()
            && !self.addressing.is_direct(cast)
            && tags.is_some_and(|it| !known.bits.prove_pointer(it))
    }

    /// Whether a number meets the bits of what may be an object.
    fn joins_object(&self, merge: Inst, value: Value, known: Known, is_float: bool) -> bool {
        let (scope, body) = (self.scope, self.body);
        let Some(space) = self.knowledge.at_definition(merge.into()).origin.object else {
            return false;
        };
        let source = body.type_of(bits::original(scope, body, value));
        let was_float = is_float || matches!(scope.context.type_kind(source), TypeKind::Float(_));
        let is_payload = known.origin.is_derived && !self.addressing.is_untagged(merge);
        body.type_of(value) == body.type_of(merge)
            && scope.strategy.tags(space).is_some()
            && known.origin.object.is_none()
            && (known.is_immediate(scope, space) || was_float || is_payload)
    }
}

/// Gives uses marked copies of their operands.
#[derive(Default)]
struct Copier {
    anchors: Anchors,
    /// The integer in which each immediate waits.
    integers: FxHashMap<Value, Value>,
    /// A phi must have the same value for each edge from one block.
    on_edges: FxHashMap<(Inst, Inst), Value>,
}

impl Copier {
    fn replace(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        user: Inst,
        position: usize,
        finding: Finding,
    ) {
        let (value, is_phi) = (
            body.operands(user)[position],
            body.opcode(user) == Opcode::Phi,
        );
        let anchor = needed_before(body, user, position);
        if body.opcode(anchor).is_pad() || value == anchor.into() {
            return;
        }
        let known = self.on_edges.get(&(user, anchor)).copied();
        let copy = known.or_else(|| match finding {
            Finding::Number => {
                let (ty, mut builder) = (body.type_of(value), scope.before(body, anchor));
                let copy = builder.inst(Opcode::Freeze, ty, DetailsId::default(), &[value]);
                builder.attach(copy, scope.shared.immediate_mark);
                Some(copy.into())
            }
            Finding::Immediate => self.immediate(scope, body, value, anchor),
        });
        if let Some(copy) = copy {
            self.on_edges
                .extend(is_phi.then_some(((user, anchor), copy)));
            body.operands_mut(user)[position] = copy;
        }
    }

    fn immediate(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        value: Value,
        anchor: Inst,
    ) -> Option<Value> {
        let (ty, bits) = (body.type_of(value), self.integer(scope, body, value)?);
        let mut builder = scope.before(body, anchor);
        let copy = builder.cast(Opcode::IntToPtr, bits, ty);
        mark_immediate(scope, &mut builder, copy);
        body.name_after(copy, value);
        Some(copy)
    }

    fn integer(&mut self, scope: &Scope, body: &mut Body, value: Value) -> Option<Value> {
        let integer: Type = scope.address_type(body.type_of(value));
        let given = body
            .defined_by(value, Opcode::IntToPtr)
            .map(|it| body.input(it));
        let known = self.integers.get(&value).copied();
        given
            .filter(|&it| body.type_of(it) == integer)
            .or(known)
            .or_else(|| {
                let anchor = self.anchors.after(body, value)?;
                let bits = scope
                    .before(body, anchor)
                    .cast(Opcode::PtrToInt, value, integer);
                self.integers.insert(value, bits);
                Some(bits)
            })
    }
}
