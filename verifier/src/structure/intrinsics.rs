//! The types of the intrinsics that lowering touches and that front ends often call, and the rules
//! that all intrinsics obey.

mod forms;

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::ir::{
    Call, ConstantKind, GlobalId, Intrinsic, Opcode, Signature, Type, TypeKind, attr,
};

use self::forms::{Form, Sort};
use super::sorts::shape;
use super::verdict::{Verdict, require};

/// What has been said already.
pub(super) type Memo = FxHashMap<GlobalId, Verdict<Demands>>;

/// What the declaration of an intrinsic asks of each call.
#[derive(Clone)]
pub(super) struct Demands {
    /// The positions of the arguments that must be numbers.
    immediates: Vec<usize>,
    may_be_invoked: bool,
}

pub(super) fn check_call(memo: &mut Memo, call: &Call, id: GlobalId) -> Verdict {
    let (context, body) = (call.context(), call.body());
    if call.function_type() != context.global(id).value_type {
        return require(
            forms::may_be_replaced(context.global(id).name()),
            "a call of an intrinsic must have the type that it is declared with",
        );
    }
    let demands = memo.entry(id).or_insert_with(|| demands(context, id));
    let demands = demands.as_ref().map_err(String::clone)?;
    require(
        demands.may_be_invoked || body.opcode(call.inst()) == Opcode::Call,
        "this intrinsic needs a plain `call`",
    )?;
    let arguments = call.arguments();
    for &position in &demands.immediates {
        let argument = body.constant(arguments[position]);
        let kind = argument.map(|it| &context.constant(it).kind);
        if !matches!(
            kind,
            Some(ConstantKind::Int(_) | ConstantKind::Literal(_) | ConstantKind::Expression(..))
        ) {
            return Err(format!(
                "argument {} must be a constant number",
                position + 1
            ));
        }
    }
    Ok(())
}

/// Whether it is one of tenure's own with a listed form, which holds even if nothing calls it.
pub(super) fn is_own(intrinsic: Intrinsic) -> bool {
    matches!(
        intrinsic,
        Intrinsic::Address | Intrinsic::Base | Intrinsic::Immediate | Intrinsic::KeepAlive
    )
}

pub(super) fn demands(context: &Context, id: GlobalId) -> Verdict<Demands> {
    let global = context.global(id);
    let signature = global
        .as_function()
        .and(context.signature(global.value_type));
    let signature = signature.ok_or("an intrinsic must be a function")?;
    let name = String::from_utf8_lossy(global.name());
    let is_marked = |&at: &usize| context.has_attribute(global.attributes.param(at), attr::IMMARG);
    let mut immediates: Vec<_> = (0..signature.params.len()).filter(is_marked).collect();
    if let Some((stem, forms)) = forms::of(&name) {
        let Some(form) = forms.iter().find(|form| fits(context, form, signature)) else {
            return Err(format!(
                "`{stem}` has the type `{}`",
                forms::describe(forms[0])
            ));
        };
        let params = form[1..].iter().enumerate();
        immediates.extend(
            params.filter_map(|(at, sort)| matches!(sort, Sort::Immediate(_)).then_some(at)),
        );
    }
    Ok(Demands {
        immediates,
        may_be_invoked: forms::may_be_invoked(&name),
    })
}

fn fits(context: &Context, form: Form, signature: &Signature) -> bool {
    let (form, variadic) = match form {
        [fixed @ .., Sort::More] => (fixed, true),
        _ => (form, false),
    };
    let types = [&[signature.result], &*signature.params].concat();
    variadic == signature.variadic
        && form.len() == types.len()
        && form
            .iter()
            .zip(&types)
            .all(|(sort, &ty)| is_of(context, *sort, ty, &types))
}

fn is_of(context: &Context, sort: Sort, ty: Type, all: &[Type]) -> bool {
    let (kind, scalar) = (
        context.type_kind(ty),
        context.type_kind(context.scalar_type(ty)),
    );
    match sort {
        Sort::Exactly(wanted) | Sort::Immediate(wanted) => ty == wanted,
        Sort::Any | Sort::More => true,
        Sort::Pointer => matches!(kind, TypeKind::Pointer(_)),
        Sort::Pointers => matches!(scalar, TypeKind::Pointer(_)),
        Sort::Integer => matches!(kind, TypeKind::Int(_)),
        Sort::Integers => matches!(scalar, TypeKind::Int(_)),
        Sort::Floats => matches!(scalar, TypeKind::Float(_)),
        Sort::Vector => matches!(kind, TypeKind::Vector { .. }),
        Sort::Like(other) => ty == all[other],
        Sort::LaneOf(other) => ty == context.scalar_type(all[other]),
        Sort::MaskOf(other) => ty == context.with_lanes_of(all[other], Type::I1),
        Sort::PointersOf(other) => {
            matches!(scalar, TypeKind::Pointer(_))
                && shape(context, ty) == shape(context, all[other])
        }
        Sort::WithOverflow => all.get(1).is_some_and(|&operand| {
            let wanted = [operand, context.with_lanes_of(operand, Type::I1)];
            matches!(context.type_shape(ty), TypeKind::Struct { fields, .. } if **fields == wanted)
        }),
    }
}
