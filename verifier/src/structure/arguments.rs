//! Whether arguments fit a signature.

use tenure_core::ir::{Signature, Type, Value};

use super::verdict::{Verdict, require, require_type};
use crate::function::Function;

pub(super) fn check_arguments(
    function: &Function,
    signature: &Signature,
    arguments: &[Value],
) -> Verdict {
    let (given, wanted) = (arguments.len(), signature.params.len());
    if given < wanted || (given > wanted && !signature.variadic) {
        return Err(format!(
            "the callee has {wanted} parameters, but is given {given} arguments"
        ));
    }
    for (position, &argument) in arguments.iter().enumerate() {
        let ty = function.body.type_of(argument);
        require(
            !matches!(ty, Type::VOID | Type::LABEL),
            "an argument is not a value",
        )?;
        if let Some(&param) = signature.params.get(position).filter(|&&param| param != ty) {
            return require_type(
                function.context,
                &format!("argument {}", position + 1),
                ty,
                param,
            );
        }
    }
    Ok(())
}
