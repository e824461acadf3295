//! Well-formedness: what LLVM demands of any module, and what the passes rely on.

mod calls;
mod casts;
mod gc_intrinsics;
mod globals;
mod operands;
mod pads;
mod ssa;

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, GlobalId, Inst, Opcode, Type, TypeKind};

use crate::codes::{
    Code, INVALID_BLOCK, INVALID_OPERAND, INVALID_PAD, INVALID_PHI, INVALID_RELOCATE,
    INVALID_RESULT,
};
use crate::function::Function;

/// Says what is wrong, if anything is.
type Verdict<T = ()> = Result<T, String>;

/// The same, with the rule that is broken.
type Ruling = Result<(), (Code, String)>;

fn require(holds: bool, complaint: &str) -> Verdict {
    match holds {
        true => Ok(()),
        false => Err(complaint.to_owned()),
    }
}

#[inline]
fn require_type(context: &Context, what: &str, found: Type, wanted: Type) -> Verdict {
    if found == wanted {
        return Ok(());
    }
    let [found, wanted] = [found, wanted].map(|ty| context.describe_type(ty));
    Err(format!("{what} has type `{found}`, not `{wanted}`"))
}

/// Whether memory can hold a value of this type.
fn is_sized(context: &Context, ty: Type) -> bool {
    match context.type_shape(ty) {
        TypeKind::Array { element, .. } => is_sized(context, *element),
        TypeKind::Void
        | TypeKind::Label
        | TypeKind::Metadata
        | TypeKind::Token
        | TypeKind::Function(_)
        | TypeKind::Named { .. } => false,
        _ => true,
    }
}

/// Checks a global. Returns it if it is a function with a well-formed body.
pub(crate) fn check<'a>(
    context: &'a Context,
    id: GlobalId,
    found: &mut Vec<Diagnostic>,
) -> Option<Function<'a>> {
    let before = found.len();
    found.extend(globals::check(context, id));
    let body = context.global(id).body()?;
    let has_pads = check_blocks(body, found);
    if found.len() > before {
        return None;
    }
    let function = Function::new(context, id, body);
    check_insts(&function, found);
    ssa::check(&function, found);
    if has_pads {
        pads::check(&function, found);
    }
    (found.len() == before).then_some(function)
}

fn check_insts(function: &Function, found: &mut Vec<Diagnostic>) {
    let mut malformed = FxHashSet::default();
    for inst in function.body.all_insts() {
        let ruling = match function.call(inst) {
            Some(call) => calls::check(function, &call),
            None => operands::check(function, inst).map_err(|text| (INVALID_OPERAND, text)),
        };
        let Err((code, message)) = ruling else {
            continue;
        };
        // What takes the token of a malformed statepoint is not blamed as well.
        let takes_token = code == INVALID_RELOCATE || code == INVALID_RESULT;
        let token = function.body.operands(inst).get(1).filter(|_| takes_token);
        let statepoint = token.and_then(|&token| function.statepoint_of(token));
        if !statepoint.is_some_and(|statepoint| malformed.contains(&statepoint.inst())) {
            found.push(function.error(code, inst, message));
            malformed.insert(inst);
        }
    }
}

/// Checks what a control-flow graph needs to exist. Returns whether exceptions play a part.
fn check_blocks(body: &Body, found: &mut Vec<Diagnostic>) -> bool {
    let mut has_pads = false;
    if body.entry().is_none() {
        found.push(INVALID_BLOCK.error("this function has no blocks"));
    }
    for block in body.blocks() {
        let mut previous = None;
        for inst in body.insts(block) {
            let opcode = body.opcode(inst);
            has_pads |= pads::concerns(opcode);
            if let Some(finding) = misplacement(previous, opcode) {
                found.push(finding.at_inst(body, inst));
            }
            previous = Some(opcode);
        }
        let Some(last) = body.last(block) else {
            found.push(INVALID_BLOCK.error("this function has an empty block"));
            continue;
        };
        if let Err(message) = check_terminator(body, last) {
            found.push(INVALID_BLOCK.error(message).at_inst(body, last));
        }
    }
    has_pads
}

#[inline]
fn misplacement(previous: Option<Opcode>, opcode: Opcode) -> Option<Diagnostic> {
    let previous = previous.filter(|&previous| previous != Opcode::Phi)?;
    if previous.is_terminator() {
        Some(INVALID_BLOCK.error("this instruction follows the terminator of its block"))
    } else if opcode == Opcode::Phi {
        Some(INVALID_PHI.error("a phi must come before the other instructions of its block"))
    } else if opcode.is_pad() {
        Some(INVALID_PAD.error("only phis may come before a pad in its block"))
    } else {
        None
    }
}

fn check_terminator(body: &Body, last: Inst) -> Verdict {
    let is_terminator = body.opcode(last).is_terminator();
    require(is_terminator, "this block does not end with a terminator")?;
    for target in body.operands(last).iter().filter_map(|op| op.as_block()) {
        let exists = body.contains_block(target);
        require(
            exists,
            "this branches to a block that is not in the function",
        )?;
        require(
            Some(target) != body.entry(),
            "nothing may branch to the entry block",
        )?;
    }
    Ok(())
}
