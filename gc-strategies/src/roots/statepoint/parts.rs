//! Takes a call apart, and refuses the bundles that no statepoint can carry.

use smallvec::SmallVec;
use tenure_core::analysis::known_shapes::{has_transitions, is_known_state};
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::emit::{PAIRS, cannot_lower};
use tenure_core::ir::{Call, Value};
use tenure_core::strategy::Scope;

/// The operands of a call, by their part in the statepoint.
pub(super) struct Parts {
    pub(super) callee: Value,
    pub(super) arguments: SmallVec<[Value; 8]>,
    pub(super) deopt: Option<Vec<Value>>,
    pub(super) transition: Option<Vec<Value>>,
    pub(super) pairs: Vec<Value>,
    pub(super) targets: SmallVec<[Value; 2]>,
}

impl Parts {
    pub(super) fn of(scope: &Scope, call: &Call) -> Result<Self, Diagnostic> {
        let refuse =
            |message: String, help| Err(cannot_lower(call.body(), call.inst(), message).help(help));
        let mut parts = Self {
            callee: call.callee(),
            arguments: SmallVec::from_slice(call.arguments()),
            deopt: None,
            transition: None,
            pairs: Vec::new(),
            targets: match call.invoke_targets() {
                Some((normal, unwind)) => [normal.into(), unwind.into()].into(),
                None => SmallVec::new(),
            },
        };
        for (tag, operands) in call.bundles() {
            let is_opaque = |&it: &Value| scope.is_aggregate_of_references(call.body().type_of(it));
            let is_describable =
                |&it: &Value| is_known_state(scope.context, call.body().type_of(it));
            match tag {
                _ if operands.iter().any(is_opaque) => {
                    return refuse(
                        "a bundle cannot report the references inside an aggregate".into(),
                        "list its members one by one",
                    );
                }
                b"deopt" if !operands.iter().all(is_describable) => {
                    return refuse(
                        "a stack map cannot describe an operand of this \"deopt\" bundle".into(),
                        "list the members of an aggregate, or the lanes of a vector, one by one",
                    );
                }
                b"gc-transition" if !has_transitions(scope.target) => {
                    return refuse(
                        "`llc` compiles a \"gc-transition\" bundle only for x86".into(),
                        "drop the bundle",
                    );
                }
                b"deopt" => parts.deopt = Some(operands.to_vec()),
                b"gc-transition" => parts.transition = Some(operands.to_vec()),
                _ if tag == PAIRS.as_bytes() => parts.pairs = operands.to_vec(),
                b"funclet" => {
                    let message =
                        "`llc` records a safepoint inside a funclet against the wrong frame";
                    return refuse(
                        message.into(),
                        "leave the funclet first, or mark the callee \"gc-leaf-function\" if it never collects",
                    );
                }
                _ => {
                    let message =
                        format!("a statepoint cannot carry the bundle \"{}\"", excerpt(tag));
                    return refuse(
                        message,
                        "drop the bundle, or make the call from a function without `gc`",
                    );
                }
            }
        }
        Ok(parts)
    }
}
