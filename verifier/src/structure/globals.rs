//! The declarations of functions, variables and aliases.

use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Global, GlobalId, GlobalKind, Linkage, Type, TypeKind};

use super::{Verdict, is_sized, require, require_type};
use crate::codes::INVALID_GLOBAL;

pub(super) fn check(context: &Context, id: GlobalId) -> Option<Diagnostic> {
    let global = context.global(id);
    let verdict = check_linkage(context, global).and_then(|()| match global.kind {
        GlobalKind::Function(_) => check_function(context, global),
        GlobalKind::Variable {
            initializer: Some(initializer),
            ..
        } => {
            let sized = is_sized(context, global.value_type);
            require(sized, "a variable's type must have a size")?;
            let ty = context.constant(initializer).ty;
            require_type(context, "the initializer", ty, global.value_type)
        }
        GlobalKind::Alias(target) => {
            require(
                context.as_global(target) != Some(id),
                "an alias cannot name itself",
            )?;
            let is_pointer = context.address_space(context.constant(target).ty).is_some();
            require(is_pointer, "an alias must name an address")
        }
        _ => Ok(()),
    });
    verdict.err().map(|message| INVALID_GLOBAL.error(message))
}

fn check_linkage(context: &Context, global: &Global) -> Verdict {
    let is_variable = matches!(global.kind, GlobalKind::Variable { .. });
    let is_array = matches!(context.type_kind(global.value_type), TypeKind::Array { .. });
    let fits = match global.linkage {
        Linkage::External => true,
        Linkage::ExternWeak => global.is_declaration(),
        _ if global.is_declaration() => false,
        Linkage::Common => is_variable,
        Linkage::Appending => is_variable && is_array,
        _ => true,
    };
    match fits {
        true => Ok(()),
        false => Err(format!(
            "this global cannot be `{}`",
            global.linkage.keyword()
        )),
    }
}

fn check_function(context: &Context, global: &Global) -> Verdict {
    let signature = context.signature(global.value_type);
    let signature = signature.ok_or("a function must have a function type")?;
    if global.intrinsic().is_some() {
        return require(global.is_declaration(), "an intrinsic cannot have a body");
    }
    let is_plain = |ty: &Type| !matches!(*ty, Type::TOKEN | Type::METADATA | Type::LABEL);
    require(
        signature
            .params
            .iter()
            .chain([&signature.result])
            .all(is_plain),
        "only intrinsics take or return tokens, labels and metadata",
    )?;
    require(
        !signature.params.contains(&Type::VOID),
        "a parameter cannot be `void`",
    )?;
    for (&ty, &set) in signature.params.iter().zip(&global.attributes.params) {
        super::calls::check_attributes(context, ty, set)?;
    }
    let Some(body) = global.body() else {
        return Ok(());
    };
    let params = body.params().map(|param| body.type_of(param));
    require(
        params.eq(signature.params.iter().copied()),
        "the parameters of the body are not those of the function's type",
    )
}
