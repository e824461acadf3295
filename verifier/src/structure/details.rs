//! The flags, predicates and orderings of instructions and constant expressions.

use tenure_core::Context;
use tenure_core::ir::{Details, Opcode, Type, TypeKind};

use super::attributes::is_among;
use super::sorts::holds_only_floats;
use super::verdict::{Ruling, Verdict, require, unknown};
use crate::codes::INVALID_OPERAND;

const FAST_MATH: &str = "fast nnan ninf nsz arcp contract afn reassoc";

/// `ty` is that of the result, or of the value that a `store` or a `cmpxchg` writes.
pub(super) fn check(context: &Context, opcode: Opcode, details: &Details, ty: Type) -> Ruling {
    check_flags(context, opcode, &details.flags, ty)?;
    check_operation(context, opcode, &details.operation, ty)?;
    check_memory(context, opcode, details, ty).map_err(|text| (INVALID_OPERAND, text))
}

fn check_flags(context: &Context, opcode: Opcode, flags: &str, ty: Type) -> Ruling {
    use Opcode::*;
    if flags.is_empty() {
        return Ok(());
    }
    let known = match opcode {
        Add | Sub | Mul | Shl | Trunc => "nuw nsw",
        UDiv | SDiv | LShr | AShr => "exact",
        Or => "disjoint",
        ZExt | UiToFp => "nneg",
        ICmp => "samesign",
        GetElementPtr => "inbounds nusw nuw",
        FNeg | FAdd | FSub | FMul | FDiv | FRem | FCmp | FpTrunc | FpExt => FAST_MATH,
        Select | Phi | Call => FAST_MATH,
        Load | Store => "atomic volatile",
        CmpXchg => "weak volatile",
        AtomicRmw => "volatile",
        Alloca => "inalloca swifterror",
        LandingPad => "cleanup",
        CatchSwitch => "unwind",
        _ => "",
    };
    let keyword = opcode.keyword();
    if let Some(flag) = flags.split(' ').find(|flag| !is_among(flag, known)) {
        return unknown(flag, &format!("a flag of `{keyword}`"));
    }
    let is_in_order = match opcode {
        _ if known == FAST_MATH => true,
        GetElementPtr => true,
        _ => known.contains(flags) || flags == "nsw nuw",
    };
    let verdict = match opcode {
        _ if !is_in_order => Err(format!(
            "the flags of `{keyword}` go once each, as in `{known}`"
        )),
        Select | Phi | Call => require(
            holds_only_floats(context, ty),
            "fast-math flags need a floating-point result",
        ),
        _ => Ok(()),
    };
    verdict.map_err(|text| (INVALID_OPERAND, text))
}

fn check_operation(context: &Context, opcode: Opcode, operation: &str, ty: Type) -> Ruling {
    const ON_INTEGERS: &str =
        "add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat";
    let known = match opcode {
        Opcode::ICmp => "eq ne ugt uge ult ule sgt sge slt sle",
        Opcode::FCmp => "false true ord uno oeq one ogt oge olt ole ueq une ugt uge ult ule",
        Opcode::DebugRecord => "dbg_value dbg_declare dbg_declare_value dbg_assign dbg_label",
        Opcode::AtomicRmw => {
            let kind = context.type_kind(ty);
            let fits = match operation {
                "xchg" => matches!(
                    kind,
                    TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Pointer(_)
                ),
                "fadd" | "fsub" | "fmax" | "fmin" | "fmaximum" | "fminimum" => {
                    holds_only_floats(context, ty) && !context.is_scalable(ty)
                }
                _ if is_among(operation, ON_INTEGERS) => matches!(kind, TypeKind::Int(_)),
                _ => return unknown(operation, "an operation of `atomicrmw`"),
            };
            let complaint = || {
                format!(
                    "`{operation}` cannot work on `{}`",
                    context.describe_type(ty)
                )
            };
            return fits
                .then_some(())
                .ok_or_else(|| (INVALID_OPERAND, complaint()));
        }
        _ => return Ok(()),
    };
    match opcode {
        _ if is_among(operation, known) => Ok(()),
        Opcode::DebugRecord => unknown(operation, "a debug record"),
        _ => unknown(operation, &format!("a predicate of `{}`", opcode.keyword())),
    }
}

fn check_memory(context: &Context, opcode: Opcode, details: &Details, ty: Type) -> Verdict {
    let is_alignment = |bytes: u64| bytes.is_power_of_two() && bytes <= 1 << 32;
    require(
        details.align.is_none_or(is_alignment),
        "an alignment must be a power of two, up to 2^32",
    )?;
    let allowed: &[&str] = match opcode {
        Opcode::Alloca if details.has_flag("swifterror") => {
            let is_pointer = |ty| matches!(context.type_kind(ty), TypeKind::Pointer(_));
            return require(
                details.ty.is_some_and(is_pointer),
                "`swifterror` needs a pointer",
            );
        }
        Opcode::Load | Opcode::Store if !details.has_flag("atomic") => {
            return require(details.ordering.is_empty(), "an ordering needs `atomic`");
        }
        Opcode::Load => &["unordered monotonic acquire seq_cst"],
        Opcode::Store => &["unordered monotonic release seq_cst"],
        Opcode::AtomicRmw => &["monotonic acquire release acq_rel seq_cst"],
        Opcode::CmpXchg => &[
            "monotonic acquire release acq_rel seq_cst",
            "monotonic acquire seq_cst",
        ],
        Opcode::Fence => &["acquire release acq_rel seq_cst"],
        _ => return Ok(()),
    };
    let orderings = match details.ordering.strip_prefix("syncscope") {
        Some(rest) => {
            let scope = rest
                .strip_prefix('(')
                .and_then(|rest| rest.rsplit_once(')'));
            let is_string =
                |text: &str| matches!(text.split('"').collect::<Vec<_>>()[..], ["", _, ""]);
            let scope = scope.filter(|(name, _)| is_string(name.trim()));
            scope.ok_or("a scope is written `syncscope(\"name\")`")?.1
        }
        None => &details.ordering,
    };
    let mut orderings = orderings.split_whitespace();
    for choices in allowed {
        if !orderings.next().is_some_and(|it| is_among(it, choices)) {
            let (keyword, choices) = (opcode.keyword(), choices.replace(' ', ", "));
            return Err(format!(
                "this ordering of `{keyword}` must be one of {choices}"
            ));
        }
    }
    if matches!(opcode, Opcode::Load | Opcode::Store) {
        require(details.align.is_some(), "an atomic access needs `align`")?;
    }
    let lanes = u64::from(context.lane_count(ty).unwrap_or(1));
    let bits = match context.type_kind(context.scalar_type(ty)) {
        _ if opcode == Opcode::Fence => return Ok(()),
        _ if context.is_scalable(ty) => 0,
        TypeKind::Int(bits) => *bits,
        TypeKind::Float(kind) => kind.bits(),
        TypeKind::Pointer(_) => 64,
        _ => 0,
    };
    let bits = lanes * u64::from(bits);
    match bits >= 8 && bits.is_power_of_two() {
        true => Ok(()),
        false => Err(format!(
            "`{}` cannot be accessed atomically",
            context.describe_type(ty)
        )),
    }
}
