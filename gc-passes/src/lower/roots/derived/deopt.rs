//! `llc` takes a reference in `"deopt"` for a base, unless a relocate says otherwise.

use tenure_core::emit::{PAIRS, convert};
use tenure_core::ir::{Body, Bundle, Inst, Opcode, Value};

use crate::lower::analysis::liveness::Safepoints;
use crate::lower::analysis::provenance::Provenance;
use crate::lower::scope::Scope;

/// Gives each safepoint a bundle with the base of each derived pointer in its state.
pub(super) fn pair_with_bases(
    scope: &Scope,
    body: &mut Body,
    safepoints: &Safepoints,
    provenance: &mut Provenance,
) {
    for &inst in safepoints.all() {
        let call = body.call(scope.context, inst);
        let state = call.and_then(|it| it.bundle("deopt")).unwrap_or_default();
        let is_derived = |&value: &Value| {
            scope.is_reference(body.type_of(value))
                && provenance.is_derived(value)
                && !provenance.is_foreign(value)
        };
        let mut pairs = Vec::new();
        for derived in Vec::from_iter(state.iter().copied().filter(is_derived)) {
            let ty = body.type_of(derived);
            let base = provenance.base_of(scope, body, derived);
            pairs.extend([
                convert(scope, &mut scope.before(body, inst), base, ty),
                derived,
            ]);
        }
        if !pairs.is_empty() {
            add_bundle(scope, body, inst, pairs);
        }
    }
}

fn add_bundle(scope: &Scope, body: &mut Body, call: Inst, pairs: Vec<Value>) {
    let bundle = Bundle {
        tag: PAIRS.as_bytes().into(),
        len: pairs.len() as u32,
    };
    let details = scope
        .context
        .edit_details(body.details(call), |it| it.call.bundles.push(bundle));
    let (opcode, mut operands) = (body.opcode(call), body.operands(call).to_vec());
    let targets = if opcode == Opcode::Invoke { 2 } else { 0 };
    let end = operands.len() - targets;
    operands.splice(end..end, pairs);
    body.redefine(call, opcode, body.type_of(call), details, &operands);
}
