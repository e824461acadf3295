//! The attributes of functions and calls.

mod arguments;
mod vocabulary;

use rustc_hash::FxHashMap;
use tenure_core::Context;

use tenure_core::ir::{Attribute, AttributeList, AttributeSet, Signature, Type, TypeKind, attr};

pub(super) use self::vocabulary::{Place, is_among, is_attribute};
use self::vocabulary::{RIVALS_ON_FUNCTIONS, RIVALS_ON_VALUES, SINGULAR};
use super::verdict::{Ruling, Verdict, require, unknown};
use crate::codes::INVALID_ATTRIBUTE;

/// What has been said already.
pub(super) type Memo = FxHashMap<(Owner, AttributeSet, Place), Ruling>;

/// What a list of attributes belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    Function,
    Intrinsic,
    Call,
    IntrinsicCall,
    AssemblyCall,
}

/// Checks all of a list but the attributes of variadic arguments.
pub(super) fn check_list(
    context: &Context,
    memo: &mut Memo,
    owner: Owner,
    list: &AttributeList,
    signature: &Signature,
) -> Ruling {
    let params = list.params.iter().zip(&signature.params);
    let params = params.map(|(&set, &ty)| (set, Place::Param(ty)));
    let others = [
        (list.result, Place::Result(signature.result)),
        (list.function, Place::Function),
    ];
    for (set, place) in params.chain(others) {
        check_set(context, memo, owner, set, place)?;
    }
    check_together(context, list, signature).map_err(|text| (INVALID_ATTRIBUTE, text))
}

#[inline]
pub(super) fn check_set(
    context: &Context,
    memo: &mut Memo,
    owner: Owner,
    set: AttributeSet,
    place: Place,
) -> Ruling {
    if set.is_empty() {
        return Ok(());
    }
    let check = || {
        let attributes = context.attributes(set);
        for attribute in attributes {
            check_one(context, attribute, place)?;
        }
        check_company(attributes, owner, place).map_err(|text| (INVALID_ATTRIBUTE, text))
    };
    let known = memo.entry((owner, set, place));
    known.or_insert_with(check).clone()
}

fn check_one(context: &Context, attribute: &Attribute, place: Place) -> Ruling {
    let invalid = |text| Err((INVALID_ATTRIBUTE, text));
    let Some(name) = attribute.name() else {
        if let (Attribute::Text(key, value), Place::Function) = (attribute, place) {
            let [key, value] = [key, value].map(|text| String::from_utf8_lossy(text));
            if !arguments::is_valid_text(&key, &value) {
                return unknown(&value, &format!("a value of \"{key}\""));
            }
        }
        return Ok(());
    };
    let (values, ty, wanted) = match place {
        Place::Function if vocabulary::is_for_functions(name) => {
            (Some(vocabulary::Values::Any), Type::VOID, "")
        }
        Place::Function => (None, Type::VOID, "an attribute of a function"),
        Place::Result(ty) => (vocabulary::on_result(name), ty, "an attribute of a result"),
        Place::Param(ty) => (
            vocabulary::on_param(name),
            ty,
            "an attribute of a parameter",
        ),
    };
    let Some(values) = values else {
        return unknown(name, wanted);
    };
    let mut fits = values.include(context, ty);
    match attribute {
        Attribute::Typed(_, pointee) => {
            if !is_among(name, "byval byref sret inalloca preallocated elementtype") {
                return invalid(format!("`{name}` takes no type"));
            }
            if name != attr::ELEMENTTYPE && !context.is_sized(*pointee) {
                return invalid(format!("`{name}` needs a type that has a size"));
            }
        }
        Attribute::Keyword(text) if !arguments::are_valid(name, text) => {
            return unknown(text, &format!("a form of `{name}`"));
        }
        Attribute::Keyword(text) if name == "range" => {
            let bits = arguments::parenthesised(text).and_then(arguments::range_width);
            fits &= bits.map(TypeKind::Int).as_ref()
                == Some(context.type_kind(context.scalar_type(ty)));
        }
        _ => {}
    }
    match fits {
        true => Ok(()),
        false => invalid(format!(
            "this `{name}` cannot describe a value of type `{}`",
            context.describe_type(ty)
        )),
    }
}

/// The rules that bind the attributes of one set to each other, and to their owner.
fn check_company(attributes: &[Attribute], owner: Owner, place: Place) -> Verdict {
    let names = || attributes.iter().filter_map(Attribute::name);
    let has = |name: &str| names().any(|held| held == name);
    let rivals = match place {
        Place::Function => RIVALS_ON_FUNCTIONS,
        _ => RIVALS_ON_VALUES,
    };
    for group in rivals {
        let mut held = group.split(' ').filter(|name| has(name));
        if let (Some(one), Some(other)) = (held.next(), held.next()) {
            return Err(format!("`{one}` and `{other}` exclude each other"));
        }
    }
    let is_call = !matches!(owner, Owner::Function | Owner::Intrinsic);
    require(
        !has(attr::OPTNONE) || has(attr::NOINLINE),
        "`optnone` needs `noinline`",
    )?;
    require(is_call || !has("builtin"), "only a call can be `builtin`")?;
    require(
        matches!(owner, Owner::IntrinsicCall | Owner::AssemblyCall) || !has(attr::ELEMENTTYPE),
        "`elementtype` is only for calls of intrinsics and inline assembly",
    )?;
    require(
        !is_call || place != Place::Function || !(has("align") || has("jumptable")),
        "a call cannot have the `align` or `jumptable` of a function",
    )?;
    if has(attr::IMMARG) {
        let is_intrinsic = matches!(owner, Owner::Intrinsic | Owner::IntrinsicCall);
        require(is_intrinsic, "`immarg` is only for intrinsics")?;
        let is_alone = names().all(|name| matches!(name, attr::IMMARG | "range"));
        require(is_alone, "`immarg` can share a parameter only with `range`")?;
    }
    Ok(())
}

/// The rules that look at several sets of a list.
fn check_together(context: &Context, list: &AttributeList, signature: &Signature) -> Verdict {
    let mut seen = [false; SINGULAR.len()];
    for (position, (&set, &ty)) in list.params.iter().zip(&signature.params).enumerate() {
        for name in context.attributes(set).iter().filter_map(Attribute::name) {
            if let Some(which) = SINGULAR.iter().position(|&singular| singular == name)
                && std::mem::replace(&mut seen[which], true)
            {
                return Err(format!("only one parameter can be `{name}`"));
            }
            match name {
                attr::SRET => require(
                    position < 2,
                    "`sret` must be on one of the first two parameters",
                ),
                attr::INALLOCA => require(
                    position + 1 == signature.params.len(),
                    "`inalloca` must be on the last parameter",
                ),
                attr::RETURNED => require(
                    ty == signature.result
                        || [ty, signature.result]
                            .iter()
                            .all(|&it| context.lane_count(it).is_some()),
                    "a `returned` parameter must have the type of the result",
                ),
                _ => Ok(()),
            }?;
        }
    }
    for attribute in context.attributes(list.function) {
        if let Attribute::Keyword(text) = attribute
            && text.starts_with("allocsize(")
        {
            let positions = arguments::items(arguments::parenthesised(text).unwrap_or_default());
            let mut types = positions.map(|it| signature.params.get(it.parse::<usize>().ok()?));
            let is_int = |ty: &Type| matches!(context.type_kind(*ty), TypeKind::Int(_));
            let are_ints = types.all(|ty| ty.is_some_and(is_int));
            require(are_ints, "`allocsize` must name integer parameters")?;
        }
    }
    Ok(())
}
