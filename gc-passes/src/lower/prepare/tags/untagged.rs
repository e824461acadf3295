//! Where every pointer has a tag, a collector takes the bare address of an object for an immediate.

use rustc_hash::FxHashSet;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, GlobalId, Inst, Opcode, Value};

use super::addressing::{Addressing, accessed_untagged};
use super::bits::{operands, operation};
use super::early::is_marked;
use super::flows::{copies, sources, uncast, used_as_values};
use super::proofs::plain_bits;
use crate::lower::analysis::liveness::{Liveness, Safepoints};
use crate::lower::analysis::provenance::Provenance;
use crate::lower::scope::Scope;

/// The allocators of `tenure_gc.h`, which a program may call whatever its strategy lists. They put no tag
/// on an object, and their collectors treat all pointer tags alike.
const READY_MADE: [&[u8]; 2] = [b"tenure_alloc", b"tenure_new"];

fn callee<'a>(scope: &Scope<'a>, body: &'a Body, inst: Inst) -> Option<&'a [u8]> {
    body.call(scope.context, inst)?.target_name()
}

pub(super) fn is_ready_made(scope: &Scope, body: &Body, inst: Inst) -> bool {
    callee(scope, body, inst).is_some_and(|it| READY_MADE.contains(&it))
}

pub(crate) fn is_allocated(scope: &Scope, body: &Body, inst: Inst) -> bool {
    is_ready_made(scope, body, inst)
        || callee(scope, body, inst).is_some_and(|it| scope.strategy.is_allocator(it))
}

fn needs_tag(scope: &Scope, body: &Body, value: Value) -> bool {
    (scope.tags(body.type_of(value))).is_some_and(|it| !it.is_pointer_tag(0))
}

/// What a prepared function puts a tag on.
fn given_tags(scope: &Scope, body: &Body) -> FxHashSet<Value> {
    let taggings = body.all_insts().filter(|&it| is_marked(scope, body, it));
    let tagged = taggings
        .filter(|&it| !scope.has_no_address(body, it))
        .filter_map(|it| uncast(scope, body, it.into()).as_inst())
        .filter(|&it| {
            let operation = operation(scope, body, it);
            matches!(operation, Some(Opcode::Add | Opcode::Or | Opcode::Xor))
        })
        .filter_map(|it| match *operands(body, it) {
            [raw, tag] | [tag, raw]
                if !plain_bits(scope, body, tag).zero & !scope.tag_bits == 0 =>
            {
                Some(raw)
            }
            _ => None,
        });
    sources(scope, body, tagged)
}

/// The listed allocators whose result a prepared function tags, and which thus put on no tag themselves.
pub(crate) fn bare_allocators(scope: &Scope, body: &Body) -> Vec<GlobalId> {
    let mut calls = scope.allocations(body);
    calls.retain(|&it| needs_tag(scope, body, it.into()) && !is_ready_made(scope, body, it));
    if calls.is_empty() {
        return Vec::new();
    }
    let tagged = given_tags(scope, body);
    let calls = calls.into_iter().filter(|&it| tagged.contains(&it.into()));
    calls
        .filter_map(|it| body.call(scope.context, it)?.target())
        .collect()
}

/// The calls that give an object without the tag that it needs. They show only until hooks are inlined.
pub(crate) fn bare_new_objects(scope: &Scope, body: &Body) -> Vec<Inst> {
    let is_candidate = |&it: &Inst| body.opcode(it).is_call() && needs_tag(scope, body, it.into());
    if scope.tag_bits == 0 || !body.all_insts().any(|it| is_candidate(&it)) {
        return Vec::new();
    }
    let (tagged, values) = (given_tags(scope, body), used_as_values(scope, body));
    let addressing = Addressing::find(scope, body);
    let is_bare = |&call: &Inst| {
        let target = body.call(scope.context, call).and_then(|it| it.target());
        // An allocator of the program's own may put the tag on itself. Its result is then used as a value.
        let is_only_filled = addressing.is_untagged(call) && !values.contains(&call.into());
        tagged.contains(&call.into())
            || is_ready_made(scope, body, call)
            || target.is_some_and(|it| scope.shared.bare_allocators.contains(&it))
            || is_only_filled && is_allocated(scope, body, call)
    };
    (body.all_insts().filter(is_candidate).filter(is_bare)).collect()
}

/// The other bases that lack such a tag: they are accessed as they are, or given one.
pub(crate) fn bare_bases(scope: &Scope, body: &Body, provenance: &Provenance) -> FxHashSet<Value> {
    // Some machines access through a tag in the top byte.
    let needed = |value: Value| {
        let tags = scope.tags(body.type_of(value))?.pointer_tags;
        Some(tags).filter(|it| !it.is_empty() && it.iter().all(|tag| tag << 8 != 0))
    };
    let given_one = body
        .all_insts()
        .filter(|&it| body.opcode(it) == Opcode::Or)
        .filter_map(|it| {
            let (value, tag) = body.sides(it);
            let (value, tag) = (uncast(scope, body, value), body.int(scope.context, tag)?);
            needed(value)?.contains(&(tag as u64)).then_some(value)
        });
    let bare = accessed_untagged(scope, body).into_iter().chain(given_one);
    bare.filter(|&it| {
        needed(it).is_some() && !provenance.is_derived(it) && !comes_from_immediate(scope, body, it)
    })
    .collect()
}

/// Code that takes an immediate for an object never runs.
fn comes_from_immediate(scope: &Scope, body: &Body, value: Value) -> bool {
    let input = |&inst: &Inst| {
        let is_step = body.opcode(inst).is_cast() || body.opcode(inst).is_binary();
        body.operands(inst)
            .iter()
            .filter(|_| is_step)
            .find_map(|it| it.as_inst())
    };
    let mut chain = std::iter::successors(value.as_inst(), input).take(8);
    chain.any(|it| scope.has_no_address(body, it))
}

/// Only bases may be live across safepoints.
pub(crate) fn check_bare_bases(
    scope: &Scope,
    body: &Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
    mut bare: FxHashSet<Value>,
    new_objects: &[Inst],
) -> Result<(), Diagnostic> {
    let new_objects = copies(scope, body, new_objects.iter().copied());
    bare.extend(
        new_objects
            .into_iter()
            .filter(|&it| needs_tag(scope, body, it)),
    );
    if bare.is_empty() {
        return Ok(());
    }
    let liveness = Liveness::new(body, cfg, safepoints, |it| bare.contains(&it))?;
    for (value, safepoint) in liveness.first_crossings() {
        let message = format!(
            "{} has no tag at this safepoint, so the collector would take it for an immediate",
            body.describe(value)
        );
        let finding = Diagnostic::error("hidden-reference", message).at_inst(body, safepoint);
        let help = "tag it first and use only that value, keep it in a space without tags, or add 0 to `pointer-tags`";
        scope.report(
            finding
                .label(scope.definition(body, value), "defined here")
                .help(help),
        );
    }
    Ok(())
}
