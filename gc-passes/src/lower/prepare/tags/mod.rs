//! Makes plain what tags imply, so that no later stage needs to know of tests or bits.
//!
//! - An immediate waits in an integer, and becomes a reference just where it is used. So it needs no root.
//! - A number that comes from immediates is marked as holding no address.
//! - The tagging of a new object is marked as a base.

mod addressing;
mod bits;
mod early;
mod flows;
mod hashes;
mod helpers;
mod judge;
mod knowledge;
mod proofs;
mod puns;
mod retagging;
mod tagging;
mod untagged;

use rustc_hash::FxHashMap;
use tenure_core::analysis::Cfg;
use tenure_core::emit::Anchors;
use tenure_core::ir::{Body, Builder, DetailsId, Inst, Intrinsic, Opcode, Symbol, Type, Value};

use self::addressing::Addressing;
pub(in crate::lower) use self::early::tag_early;
pub(in crate::lower) use self::hashes::may_be_hashed;
pub(in crate::lower) use self::helpers::{open_helpers, remove_helpers};
use self::judge::{Finding, Judge};
use self::knowledge::Knowledge;
use self::proofs::Tests;
pub(in crate::lower) use self::puns::spell_out_puns;
pub(in crate::lower) use self::retagging::{recode, untag, untagged_source};
pub(in crate::lower) use self::untagged::{
    bare_allocators, bare_bases, bare_new_objects, check_bare_bases, is_allocated,
};
use crate::lower::analysis::operands::needed_before;
use crate::lower::emit::integers;
use crate::lower::scope::Scope;

pub(in crate::lower) fn mark(scope: &Scope, body: &mut Body, cfg: &Cfg) {
    // An inlined helper computes its masks from constants, and later stages know a mask only as a literal.
    integers::simplify(scope.context, body, 0);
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

/// Puts what `make` builds of each new object and its tag in the place of that object, in a function that
/// is not prepared.
pub(in crate::lower) fn replace_new_objects(
    scope: &Scope,
    body: &mut Body,
    make: impl Fn(&mut Builder, Inst, i64) -> Value,
) {
    let may_allocate = |it| body.opcode(it).is_call() && scope.tags(body.type_of(it)).is_some();
    if !body.all_insts().any(may_allocate) {
        return;
    }
    let (cfg, addressing) = (Cfg::new(body), Addressing::find(scope, body));
    let tests = Tests::find(scope, body, &cfg, &addressing);
    let knowledge = Knowledge::solve(scope, body, &cfg, &addressing, &tests);
    let mut early = tagging::find(scope, body, &addressing, &knowledge, &tests).early;
    // An `invoke` may have no room on its edge yet.
    let has_room = |to| cfg.predecessors(to).len() == 1 && body.phis(to).next().is_none();
    early.retain(|&it, _| {
        let call = body.call(scope.context, it).filter(|_| may_allocate(it));
        call.is_some_and(|it| it.invoke_targets().is_none_or(|(to, _)| has_room(to)))
    });
    early::interpose(scope, body, early, make);
}

/// Turns a call of `tenure.immediate` into a marked cast.
pub(in crate::lower) fn expand_immediate(scope: &Scope, body: &mut Body, call: Inst) {
    if body.intrinsic(scope.context, call) == Some(Intrinsic::Immediate) {
        let (ty, bits) = (body.type_of(call), body.argument(call, 0));
        body.redefine(call, Opcode::IntToPtr, ty, DetailsId::default(), &[bits]);
        body.inherit_position(call, call, Symbol::DEBUG);
        mark_immediate(scope, &mut scope.before(body, call), call.into());
    }
}

/// Whether the instructions nearest to an integer show that it is no object as a reference of type `ty`.
pub(in crate::lower) fn is_plainly_immediate(
    scope: &Scope,
    body: &Body,
    bits: Value,
    ty: Type,
) -> bool {
    let known = || proofs::plain_bits(scope, body, bits);
    scope.tags(ty).is_some_and(|tags| known().rule_out(tags, 0))
}

fn mark_immediate(scope: &Scope, builder: &mut Builder, cast: Value) {
    if let Some(cast) = cast.as_inst() {
        builder.attach(cast, scope.shared.base_mark);
        builder.attach(cast, scope.shared.immediate_mark);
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
        let integer = scope.address_type(body.type_of(value));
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
