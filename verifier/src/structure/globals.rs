//! The declarations of functions, variables and aliases.

mod linkage;

use std::iter::successors;

use tenure_core::Context;
use tenure_core::ir::{
    Constant, ConstantKind, FunctionData, Global, GlobalId, GlobalKind, Linkage, Signature, Type,
    TypeKind, attr,
};

use super::attributes::{self, Owner, Place};
use super::checker::Checker;
use super::verdict::{Ruling, Verdict, require, require_type};
use super::{conventions, intrinsics, metadata};
use crate::codes::{INVALID_GLOBAL, INVALID_METADATA};

impl Checker<'_> {
    pub(super) fn global(&mut self, id: GlobalId) -> Ruling {
        let (context, global) = (self.context, self.context.global(id));
        // It is printed as a plain declaration, whatever it says of itself.
        if context.is_discarded(id) {
            return Ok(());
        }
        check_shape(context, id).map_err(|text| (INVALID_GLOBAL, text))?;
        metadata::check_global(context, global).map_err(|text| (INVALID_METADATA, text))?;
        match &global.kind {
            GlobalKind::Variable {
                initializer: Some(value),
                ..
            }
            | GlobalKind::Alias(value)
            | GlobalKind::IFunc(value) => self.value(*value)?,
            GlobalKind::Function(function) => {
                for kind in FunctionData::ALL {
                    context
                        .function_data(id, kind)
                        .map_or(Ok(()), |data| self.value(data))?;
                }
                self.function_attributes(global)?;
                conventions::check_name(&function.convention)?;
            }
            _ => {}
        }
        if global.as_function().is_none() {
            let set = global.attributes.function;
            attributes::check_set(
                context,
                &mut self.memo.attribute_sets,
                Owner::Function,
                set,
                Place::Function,
            )?;
        }
        linkage::check_keywords(global)
    }

    fn function_attributes(&mut self, function: &Global) -> Ruling {
        let Some(signature) = self.context.signature(function.value_type) else {
            return Ok(());
        };
        let owner = match function.intrinsic() {
            Some(_) => Owner::Intrinsic,
            None => Owner::Function,
        };
        let key = (owner, function.value_type, function.attributes.clone());
        if let Some(known) = self.memo.functions.get(&key) {
            return known.clone();
        }
        let ruling = attributes::check_list(
            self.context,
            &mut self.memo.attribute_sets,
            owner,
            &key.2,
            signature,
        );
        self.memo.functions.insert(key, ruling.clone());
        ruling
    }
}

fn check_shape(context: &Context, id: GlobalId) -> Verdict {
    let global = context.global(id);
    linkage::check(context, global)?;
    if global.intrinsic().is_some_and(intrinsics::is_own) {
        intrinsics::demands(context, id)?;
    }
    match &global.kind {
        GlobalKind::Function(function) => {
            let signature = context.signature(global.value_type);
            let signature = signature.ok_or("a function must have a function type")?;
            conventions::check_function(&function.convention, signature)?;
            check_function(context, id, signature)
        }
        GlobalKind::Variable { initializer, .. } => check_variable(context, global, *initializer),
        GlobalKind::Alias(target) => check_alias(context, id, *target),
        GlobalKind::IFunc(resolver) => {
            let resolver = context.as_global(context.without_casts(*resolver));
            let resolver = resolver.map(|id| context.global(context.base_object(id)));
            let result = resolver.filter(|it| it.as_function().is_some() && !it.is_declaration());
            let result = result.and_then(|it| context.signature(it.value_type));
            require(
                result.is_some_and(|it| context.address_space(it.result).is_some()),
                "a resolver must be a function that is defined here and returns a pointer",
            )
        }
        _ => Ok(()),
    }
}

fn check_variable(context: &Context, global: &Global, initializer: Option<Constant>) -> Verdict {
    let ty = global.value_type;
    require(
        !context.is_scalable(ty),
        "a variable cannot hold a scalable vector",
    )?;
    let Some(initializer) = initializer else {
        return Ok(());
    };
    require(context.is_sized(ty), "a variable's type must have a size")?;
    let initializer = context.constant(initializer);
    require_type(context, "the initializer", initializer.ty, ty)?;

    let element = match context.type_kind(ty) {
        TypeKind::Array { element, .. } => Some(context.type_shape(*element)),
        _ => None,
    };
    let is_appending = global.linkage == Linkage::Appending;
    match global.name() {
        b"llvm.used" | b"llvm.compiler.used" => {
            let is_named = |&member: &Constant| {
                let id = context.as_global(context.without_casts(member));
                let is_computed =
                    matches!(context.constant(member).kind, ConstantKind::Expression(..));
                id.map_or(is_computed, |id| !context.global(id).name().is_empty())
            };
            require(
                is_appending
                    && matches!(element, Some(TypeKind::Pointer(_)))
                    && initializer.operands.iter().all(is_named),
                "this must be an `appending` array of named globals",
            )
        }
        b"llvm.global_ctors" | b"llvm.global_dtors" => {
            let is_pointer = |ty| matches!(context.type_kind(ty), TypeKind::Pointer(_));
            let fits = matches!(element, Some(TypeKind::Struct { fields, .. })
                if matches!(**fields, [Type::I32, function, data] if is_pointer(function) && is_pointer(data)));
            require(
                is_appending && fits,
                "this must be an `appending` array of `{ i32, ptr, ptr }`",
            )
        }
        _ => Ok(()),
    }
}

fn check_alias(context: &Context, id: GlobalId, target: Constant) -> Verdict {
    require(
        context.global(id).attributes.function.is_empty(),
        "an alias cannot have attributes",
    )?;
    let data = context.constant(target);
    let is_address = matches!(
        data.kind,
        ConstantKind::Global(_) | ConstantKind::Expression(..)
    );
    require(
        is_address && context.address_space(data.ty).is_some(),
        "an alias must name an address",
    )?;
    let chain = successors(context.aliasee(id), |&alias| context.aliasee(alias));
    for next in chain.take(Context::MAX_NESTING as usize) {
        require(next != id, "an alias cannot name itself")?;
        let next = context.global(next);
        require(!next.is_declaration(), "an alias must name a definition")?;
        let is_replaceable = matches!(next.linkage, Linkage::Weak | Linkage::LinkOnce);
        require(
            !is_replaceable || !matches!(next.kind, GlobalKind::Alias(_)),
            "an alias cannot name an alias that the linker may replace",
        )?;
    }
    Ok(())
}

fn check_function(context: &Context, id: GlobalId, signature: &Signature) -> Verdict {
    let global = context.global(id);
    require(
        !global.is_declaration()
            || context
                .function_data(id, FunctionData::Personality)
                .is_none(),
        "a declaration cannot have a `personality`",
    )?;
    require(
        signature.result != Type::METADATA,
        "a function cannot return metadata",
    )?;
    require(
        global.attributes.params.len() <= signature.params.len(),
        "there are attributes for a parameter that does not exist",
    )?;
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
        signature
            .params
            .iter()
            .all(|&ty| ty != Type::VOID && context.signature(ty).is_none()),
        "a parameter cannot be `void` or a function",
    )?;
    let mut first_two = global.attributes.params.iter().take(2);
    require(
        signature.result == Type::VOID
            || !first_two.any(|&set| context.has_attribute(set, attr::SRET)),
        "a function with an `sret` parameter must return `void`",
    )?;
    let Some(body) = global.body() else {
        return Ok(());
    };
    let params = body.params().map(|param| body.type_of(param));
    require(
        params.eq(signature.params.iter().copied()),
        "the parameters of the body are not those of the function's type",
    )
}
