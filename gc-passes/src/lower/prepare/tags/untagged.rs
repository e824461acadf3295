//! Where every pointer has a tag, a collector takes the bare address of an object for an immediate.

use rustc_hash::FxHashSet;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, Inst, Opcode, Value};

use super::addressing::accessed_untagged;
use super::tagging::uncast;
use crate::lower::analysis::liveness::{Liveness, Safepoints};
use crate::lower::analysis::provenance::Provenance;
use crate::lower::scope::Scope;

/// The bases that lack such a tag: they are accessed as they are, or given one.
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
    bare: &FxHashSet<Value>,
) -> Result<(), Diagnostic> {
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
