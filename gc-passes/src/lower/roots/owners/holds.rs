//! Keeps objects alive through calls that rely on that.

use rustc_hash::FxHashSet;
use tenure_core::analysis::{Cfg, Dominators};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{after_definition, cannot_lower, keep_alive};
use tenure_core::ir::{Body, Call, Inst, Opcode, TailKind, Value};
use tenure_core::strategy::Role;

use super::Owners;
use crate::lower::analysis::liveness::Safepoints;
use crate::lower::analysis::provenance::{Provenance, known_base};
use crate::lower::scope::Scope;

/// The references in an operand. Each is put into its aggregate just before that is needed whole.
fn references_in(scope: &Scope, body: &Body, mut operand: Value, found: &mut Vec<Value>) {
    while let Some(&[outer, member]) = body
        .defined_by(operand, Opcode::InsertValue)
        .map(|it| body.operands(it))
    {
        found.extend(scope.is_reference(body.type_of(member)).then_some(member));
        operand = outer;
    }
    found.extend(scope.is_reference(body.type_of(operand)).then_some(operand));
}

fn bases(
    scope: &Scope,
    body: &mut Body,
    provenance: &mut Provenance,
    references: &[Value],
) -> Result<Vec<Value>, Diagnostic> {
    let (mut bases, mut seen) = (Vec::new(), FxHashSet::default());
    for &reference in references {
        let base = known_base(scope, body, provenance, reference)?;
        bases.extend((!base.is_constant() && seen.insert(base)).then_some(base));
    }
    Ok(bases)
}

/// The operands of a call that its callee does not report: by agreement, as they are variadic, or as they
/// are addresses but no references.
fn unreported(scope: &Scope, call: &Call, provenance: &mut Provenance) -> Vec<Value> {
    let (context, body) = (scope.context, call.body());
    let fixed = context
        .signature(call.function_type())
        .map_or(0, |it| it.params.len());
    let callee = call.target().and_then(|it| context.strategy_of(it).ok()?);
    let mut found = Vec::new();
    for (position, &operand) in body.operands(call.inst())[1..].iter().enumerate() {
        let mut references = Vec::new();
        references_in(scope, body, operand, &mut references);
        let is_variadic = (fixed..call.arguments().len()).contains(&position);
        found.extend(references.into_iter().filter(|&it| {
            let space = context.address_space(body.type_of(it)).unwrap_or_default();
            is_variadic
                || scope.strategy.caller_keeps(space)
                || callee.is_some_and(|it| it.caller_keeps(space))
        }));
    }
    found.extend(body.operands(call.inst()).iter().filter(|&&it| {
        !scope.is_reference(body.type_of(it)) && provenance.has_base(scope, body, it)
    }));
    found
}

pub(crate) fn hold_arguments(
    scope: &Scope,
    body: &mut Body,
    owners: &Owners,
    provenance: &mut Provenance,
) -> Result<(), Diagnostic> {
    let calls = body
        .all_insts()
        .filter_map(|it| body.call(scope.context, it));
    let calls = calls.filter(|call| scope.strategy.may_collect(call));
    let calls = calls.map(|call| {
        (
            call.inst(),
            call.details().tail,
            unreported(scope, &call, provenance),
        )
    });
    for (call, tail, references) in Vec::from_iter(calls) {
        for base in bases(scope, body, provenance, &references)? {
            let next =
                after_definition(body, call.into()).filter(|_| tail != Some(TailKind::MustTail));
            match next {
                _ if owners.outside.contains(&base) => {}
                Some(next) => keep_alive(&mut scope.before(body, next), base),
                None => {
                    let name = body.describe(base);
                    let message = format!(
                        "the caller must keep {name} alive, and has no frame left during this call"
                    );
                    return Err(cannot_lower(body, call, message).help("make a plain call"));
                }
            }
        }
    }
    Ok(())
}

/// Holds the arguments of each call that preserves them, after the last safepoint that it covers in
/// each block. A path need not reach an end, as when it throws.
pub(crate) fn hold_preserved(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
    provenance: &mut Provenance,
) -> Result<(), Diagnostic> {
    let calls = body
        .all_insts()
        .filter_map(|it| body.call(scope.context, it));
    let calls = calls.filter(|call| scope.strategy.role(call) == Role::Preserves);
    let calls = Vec::from_iter(calls.map(|call| (call.inst(), call.arguments().to_vec())));
    if calls.is_empty() {
        return Ok(());
    }
    let dominators = Dominators::new(cfg);
    for (begin, arguments) in calls {
        let mut references = Vec::new();
        arguments
            .into_iter()
            .for_each(|it| references_in(scope, body, it, &mut references));
        let bases = bases(scope, body, provenance, &references)?;
        for safepoint in last_covered(body, &dominators, safepoints, begin) {
            if let Some(next) = after_definition(body, safepoint.into()) {
                bases
                    .iter()
                    .for_each(|&base| keep_alive(&mut scope.before(body, next), base));
            }
        }
    }
    Ok(())
}

fn last_covered(
    body: &Body,
    dominators: &Dominators,
    safepoints: &Safepoints,
    begin: Inst,
) -> Vec<Inst> {
    let Some(home) = body.block_of(begin) else {
        return Vec::new();
    };
    let ends = |inst| body.opcode(inst).is_call() && body.operands(inst).contains(&begin.into());
    let (mut found, mut seen) = (Vec::new(), FxHashSet::from_iter([home]));
    let mut pending = vec![(home, body.next(begin))];
    while let Some((block, first)) = pending.pop() {
        let rest = std::iter::successors(first, |&it| body.next(it));
        let covered = Vec::from_iter(rest.take_while(|&it| !ends(it)));
        found.extend(covered.iter().rfind(|&&it| safepoints.contains(it)));
        if covered.last().copied() == body.last(block) {
            let onward = body
                .successors(block)
                .filter(|&it| dominators.dominates(home, it) && seen.insert(it));
            pending.extend(onward.map(|it| (it, body.first(it))));
        }
    }
    found
}
