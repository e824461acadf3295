//! The metadata that LLVM's verifier reads. What is wrong with debug info only makes LLVM drop it.

mod aliasing;
mod fields;
mod named;

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::diagnostic::excerpt;
use tenure_core::ir::{
    Attachment, Body, ConstantKind, Global, Inst, Metadata, Opcode, Symbol, Type, TypeKind,
};

use self::fields::{int, operands, type_of};
pub(super) use self::named::check_named;
use super::verdict::{Verdict, require};

/// What has been said already.
pub(super) type Memo = FxHashMap<(Attachment, Bearer), Verdict>;

/// An instruction, as far as it decides what metadata it can have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Bearer {
    opcode: Opcode,
    ty: Type,
    targets: usize,
}

fn blame(context: &Context, kind: Symbol, verdict: Verdict) -> Verdict {
    verdict.map_err(|text| format!("`!{}` {text}", excerpt(context.symbol_text(kind))))
}

#[inline(always)]
pub(super) fn check_inst(context: &Context, memo: &mut Memo, body: &Body, inst: Inst) -> Verdict {
    let attachments = body.attachments(inst).iter();
    for &attachment in attachments.filter(|it| it.kind != Symbol::DEBUG) {
        let bearer = Bearer {
            opcode: body.opcode(inst),
            ty: body.type_of(inst),
            targets: body
                .operands(inst)
                .iter()
                .filter_map(|it| it.as_block())
                .count(),
        };
        let check = || {
            blame(
                context,
                attachment.kind,
                check_attachment(context, attachment, bearer),
            )
        };
        memo.entry((attachment, bearer))
            .or_insert_with(check)
            .clone()?;
    }
    Ok(())
}

fn check_attachment(context: &Context, attachment: Attachment, bearer: Bearer) -> Verdict {
    use Opcode::{AtomicRmw, Call, CmpXchg, IntToPtr, Invoke, Load, Store, VaArg};
    let (Bearer { opcode, ty, .. }, held) = (bearer, operands(context, attachment.node));
    let is_pointer = matches!(context.type_kind(ty), TypeKind::Pointer(_));
    let scalar = context.scalar_type(ty);
    let one_i64 = match held[..] {
        [only] if type_of(context, only) == Some(Type::I64) => int(context, only),
        _ => None,
    };
    let (is_in_place, contents) = match context.symbol_text(attachment.kind) {
        b"range" => (
            matches!(opcode, Load | Call | Invoke),
            check_ranges(context, &held, scalar),
        ),
        b"nonnull" => (
            opcode == Load && is_pointer,
            require(held.is_empty(), "must be empty"),
        ),
        b"align" => {
            let is_alignment =
                |bytes: i64| (1..=1 << 32).contains(&bytes) && bytes.count_ones() == 1;
            let contents = require(
                one_i64.is_some_and(is_alignment),
                "needs one `i64` that is a power of two",
            );
            (opcode == Load && is_pointer, contents)
        }
        b"dereferenceable" | b"dereferenceable_or_null" => (
            matches!(opcode, Load | IntToPtr) && is_pointer,
            require(one_i64.is_some(), "needs one `i64`"),
        ),
        b"fpmath" => (
            super::sorts::holds_only_floats(context, ty),
            require(
                matches!(held[..], [only] if type_of(context, only).is_some_and(|it| matches!(context.type_kind(it), TypeKind::Float(_)))),
                "needs one `float`",
            ),
        ),
        b"invariant.group" => (matches!(opcode, Load | Store), Ok(())),
        b"tbaa" => (
            matches!(opcode, Load | Store | Call | VaArg | AtomicRmw | CmpXchg),
            aliasing::check_access_tag(context, &held),
        ),
        b"alias.scope" | b"noalias" => (true, aliasing::check_scopes(context, &held)),
        b"llvm.access.group" => (true, aliasing::check_groups(context, attachment.node)),
        b"prof" => (true, check_profile(context, &held, bearer)),
        b"annotation" => {
            let is_note = |it: &&Metadata| matches!(it, Metadata::String(_) | Metadata::Node(_));
            (
                true,
                require(
                    !held.is_empty() && held.iter().all(is_note),
                    "needs strings",
                ),
            )
        }
        _ => return Ok(()),
    };
    if !is_in_place {
        let (keyword, ty) = (opcode.keyword(), context.describe_type(ty));
        return Err(format!(
            "cannot be on `{keyword}` with a result of type `{ty}`"
        ));
    }
    contents
}

fn check_ranges(context: &Context, bounds: &[&Metadata], ty: Type) -> Verdict {
    let is_bound = |it: &&Metadata| type_of(context, it) == Some(ty);
    let is_int = matches!(context.type_kind(ty), TypeKind::Int(_));
    require(
        is_int
            && !bounds.is_empty()
            && bounds.len().is_multiple_of(2)
            && bounds.iter().all(is_bound),
        "needs pairs of integers of the result's type",
    )?;
    let Some(bounds) = bounds
        .iter()
        .map(|it| int(context, it))
        .collect::<Option<Vec<_>>>()
    else {
        return Ok(());
    };
    // Only the last range may wrap around, and then it must stop short of the first.
    let (first, [.., low, high]) = (bounds[0], &bounds[..]) else {
        return Ok(());
    };
    let ends_well = low < high || *high < first;
    require(
        bounds[..bounds.len() - 1].is_sorted_by(|a, b| a < b) && ends_well,
        "needs ranges that rise, and are neither empty nor touching",
    )
}

fn check_profile(context: &Context, held: &[&Metadata], bearer: Bearer) -> Verdict {
    let [Metadata::String(kind), rest @ ..] = held else {
        return Err("must begin with a string".into());
    };
    match &**kind {
        b"branch_weights" => {}
        b"VP" => return require(bearer.opcode.is_call(), "can have `VP` only on a call"),
        b"unknown" => return Ok(()),
        _ => return Err("must be `branch_weights` or `VP`".into()),
    }
    let weights = match rest {
        [Metadata::String(origin), weights @ ..] if **origin == *b"expected" => weights,
        weights => weights,
    };
    let fits = match bearer.opcode {
        Opcode::Br | Opcode::Switch | Opcode::IndirectBr | Opcode::CallBr => {
            weights.len() == bearer.targets
        }
        Opcode::Invoke => matches!(weights.len(), 1 | 2),
        Opcode::Call => weights.len() == 1,
        Opcode::Select => weights.len() == 2,
        _ => false,
    };
    require(
        fits && weights.iter().all(|it| int(context, it).is_some()),
        "needs one integer weight for each way on",
    )
}

pub(super) fn check_global(context: &Context, global: &Global) -> Verdict {
    for attachment in global
        .attachments
        .iter()
        .filter(|it| it.kind != Symbol::DEBUG)
    {
        let held = &context.node(attachment.node).fields;
        let held: Vec<_> = held.iter().take(3).map(|field| &field.value).collect();
        let verdict = match context.symbol_text(attachment.kind) {
            b"prof" if global.as_function().is_some() => require(
                !global.is_declaration() && matches!(held[..], [Metadata::String(_), _, ..]),
                "of a function needs a body, a name and a count",
            ),
            b"associated" => require(
                matches!(held[..], [only] if type_of(context, only).and_then(|ty| context.address_space(ty)).is_some()),
                "needs one pointer",
            ),
            b"kcfi_type" => require(
                matches!(held[..], [only] if type_of(context, only) == Some(Type::I32)),
                "needs one `i32`",
            ),
            _ => Ok(()),
        };
        blame(context, attachment.kind, verdict)?;
    }
    Ok(())
}

/// The number of a debug record's operands, and which of them are nodes.
pub(super) fn check_record(context: &Context, body: &Body, record: Inst) -> Verdict {
    let are_nodes: &[bool] = match &*context.details(body.details(record)).operation {
        "dbg_value" | "dbg_declare" | "dbg_declare_value" => &[false, true, true, true],
        "dbg_assign" => &[false, true, true, true, false, true, true],
        "dbg_label" => &[true, true],
        _ => return Ok(()),
    };
    let is_node = |&operand| {
        let kind = body.constant(operand).map(|it| &context.constant(it).kind);
        matches!(kind, Some(ConstantKind::Metadata(held)) if matches!(**held, Metadata::Node(_)))
    };
    let operands = body.operands(record);
    require(
        operands.len() == are_nodes.len()
            && operands
                .iter()
                .zip(are_nodes)
                .all(|(operand, must)| !must || is_node(operand)),
        "this kind of debug record has other operands",
    )?;
    require(
        body.attachments(record).is_empty(),
        "a debug record cannot have attachments",
    )
}
