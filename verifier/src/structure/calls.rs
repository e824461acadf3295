//! What every call must satisfy.

use tenure_core::ir::{Call, ConstantKind, Opcode, Signature, TailKind, Type, TypeKind, attr};

use super::arguments::check_arguments;
use super::attributes::{self, Owner, Place};
use super::checker::Checker;
use super::verdict::{Ruling, Verdict, require, require_type};
use super::{assembly, bundles, conventions, gc_intrinsics, intrinsics, tail_calls};
use crate::codes::INVALID_CALL;
use crate::function::Function;

impl Checker<'_> {
    pub(super) fn call(&mut self, function: &Function, call: &Call) -> Ruling {
        let invalid = |text| (INVALID_CALL, text);
        let signature = check_any(function, call).map_err(invalid)?;
        let owner = match call.target() {
            Some(id) if call.intrinsic().is_some() => {
                // Their own rules have the better messages.
                gc_intrinsics::check(function, call)?;
                intrinsics::check_call(&mut self.memo.intrinsics, call, id).map_err(invalid)?;
                Owner::IntrinsicCall
            }
            _ if call.is_inline_asm() => Owner::AssemblyCall,
            _ => Owner::Call,
        };
        self.call_details(call, owner, signature)?;
        if call.details().attributes.params.len() <= signature.params.len() {
            return Ok(());
        }
        let arguments = call
            .arguments()
            .iter()
            .zip(&call.details().attributes.params);
        for (&argument, &set) in arguments.skip(signature.params.len()) {
            let place = Place::Param(function.body.type_of(argument));
            attributes::check_set(
                self.context,
                &mut self.memo.attribute_sets,
                owner,
                set,
                place,
            )?;
            let is_for_fixed = |name| self.context.has_attribute(set, name);
            if owner == Owner::Call && [attr::SRET, attr::RETURNED].into_iter().any(is_for_fixed) {
                return Err(invalid(
                    "a variadic argument cannot be `sret` or `returned`".into(),
                ));
            }
        }
        Ok(())
    }

    fn call_details(&mut self, call: &Call, owner: Owner, signature: &Signature) -> Ruling {
        let key = (owner, call.body().details(call.inst()));
        if let Some(known) = self.memo.calls.get(&key) {
            return known.clone();
        }
        let details = call.details();
        let is_plain = |ty: &Type| !matches!(*ty, Type::TOKEN | Type::METADATA);
        let mut types = signature.params.iter().chain([&signature.result]);
        let ruling = require(
            owner == Owner::IntrinsicCall || types.all(is_plain),
            "only intrinsics take or return tokens and metadata",
        )
        .and_then(|()| conventions::check_call(&details.convention))
        .map_err(|text| (INVALID_CALL, text))
        .and_then(|()| {
            attributes::check_list(
                self.context,
                &mut self.memo.attribute_sets,
                owner,
                &details.attributes,
                signature,
            )
        })
        .and_then(|()| conventions::check_name(&details.convention));
        self.memo.calls.insert(key, ruling.clone());
        ruling
    }
}

fn check_any<'a>(function: &Function<'a>, call: &Call) -> Verdict<&'a Signature> {
    let (context, body, inst) = (function.context, function.body, call.inst());
    let callee = context.type_kind(body.type_of(call.callee()));
    require(
        matches!(callee, TypeKind::Pointer(_)),
        "the callee is not a pointer",
    )?;
    let signature = context.signature(call.function_type());
    let signature = signature.ok_or("this call has no function type")?;
    check_arguments(function, signature, call.arguments())?;
    require_type(context, "the result", body.type_of(inst), signature.result)?;
    match body.opcode(inst) {
        Opcode::Invoke => require(
            call.invoke_targets().is_some(),
            "an `invoke` needs a normal and an unwind block",
        ),
        Opcode::CallBr => require(
            call.is_inline_asm() || call.intrinsic().is_some(),
            "`callbr` is only for inline assembly",
        ),
        _ => Ok(()),
    }?;
    if call.target().is_none()
        && let Some(callee) = body.constant(call.callee())
        && let ConstantKind::InlineAsm(text) = &context.constant(callee).kind
    {
        assembly::check(call, signature, text)?;
    }
    if !call.details().bundles.is_empty() {
        bundles::check(call)?;
    }
    if call.details().tail == Some(TailKind::MustTail) {
        tail_calls::check(function, call, signature)?;
    }
    Ok(signature)
}
