//! The parts of a coroutine that LLVM has yet to split.
//!
//! Its *ramp* is the code that the first call runs. The rest runs when it is resumed or destroyed.

use crate::Context;
use crate::ir::{Block, Body, Call, GlobalId, Inst, Intrinsic, Opcode, Value, attr};

/// Metadata that keeps an `alloca` on the stack when its coroutine is split.
pub const OUTSIDE_FRAME: &str = "coro.outside.frame";
/// Metadata on the `alloca` whose address `tenure.frame_roots` gives: an `i64`, and then so many
/// groups `{ptr first, i64 count, i64 stride}`.
pub const ROOT_TABLE: &str = "tenure.frame_roots";

/// An intrinsic of the switched-resume ABI.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// `llvm.coro.id`.
    Id,
    /// `llvm.coro.begin`, which makes the frame.
    Begin,
    /// `llvm.coro.promise`.
    Promise,
    /// `llvm.coro.suspend`.
    Suspend,
    /// `llvm.coro.free`, which gives up the frame.
    Free,
    /// `llvm.coro.end`, past which only the ramp goes on.
    End,
    /// `llvm.coro.end` while an exception unwinds. Before LLVM 22, its result is false in the ramp.
    UnwindingEnd,
    /// `llvm.coro.is_in_ramp`.
    IsInRamp,
}

impl Step {
    /// The step that an instruction is.
    pub fn of(context: &Context, body: &Body, inst: Inst) -> Option<Self> {
        let call = body.call(context, inst)?;
        Some(match (name_of(&call)?, call.arguments()) {
            (b"id", [_, _, _, _]) => Self::Id,
            (b"begin", [_, _]) => Self::Begin,
            (b"promise", [_, _, _]) => Self::Promise,
            (b"suspend", [_, _]) => Self::Suspend,
            (b"free", [_, _]) => Self::Free,
            (b"end", &[_, unwinds, ..]) if body.int(context, unwinds) == Some(0) => Self::End,
            (b"end", _) => Self::UnwindingEnd,
            (b"is_in_ramp", []) => Self::IsInRamp,
            _ => return None,
        })
    }
}

/// What follows `llvm.coro.` in the name of its callee.
pub fn name_of<'a>(call: &Call<'a>) -> Option<&'a [u8]> {
    call.intrinsic()?;
    call.target_name()?.strip_prefix(b"llvm.coro.")
}

/// Whether LLVM is to split this function.
pub fn is_unsplit(context: &Context, function: GlobalId) -> bool {
    let attributes = context.global(function).attributes.function;
    context.has_attribute(attributes, attr::PRESPLITCOROUTINE)
}

/// Whether a call belongs to one of LLVM's other ABIs for coroutines.
pub fn is_of_other_abi(call: &Call) -> bool {
    let is_other_suspension = call.intrinsic() == Some(Intrinsic::CoroutineSuspend)
        && Step::of(call.context(), call.body(), call.inst()).is_none();
    is_other_suspension
        || name_of(call).is_some_and(|it| it.starts_with(b"id.") || it.starts_with(b"begin."))
}

/// Where control goes from a suspension.
#[derive(Debug, Clone, Copy)]
pub struct Ways {
    /// At once, back to whoever ran the coroutine.
    pub leave: Block,
    /// When it is resumed.
    pub resume: Block,
    /// When it is destroyed.
    pub destroy: Block,
}

impl Ways {
    /// `None` unless the block of `suspend` ends by branching on its result.
    pub fn of(context: &Context, body: &Body, suspend: Inst) -> Option<Self> {
        let end = body.last(body.block_of(suspend)?)?;
        let is = |case: Value, how: i8| body.int(context, case).map(|it| it as i8 == how);
        let target = |how: i8| match (body.opcode(end), body.operands(end)) {
            (Opcode::Switch, &[tested, default, ref cases @ ..]) if tested == suspend.into() => {
                let mut cases = cases.chunks_exact(2);
                let case = cases.find(|case| is(case[0], how) == Some(true));
                case.map_or(default, |case| case[1]).as_block()
            }
            (Opcode::Br, &[condition, then, otherwise]) => {
                let test = body.defined_by(condition, Opcode::ICmp)?;
                let (tested, with) = body.sides(test);
                let with = body
                    .int(context, with)
                    .filter(|_| tested == suspend.into())? as i8;
                let holds = match context.details(body.details(test)).operation.as_str() {
                    "eq" => how == with,
                    "ne" => how != with,
                    "slt" => how < with,
                    "sgt" => how > with,
                    "ult" => how.cast_unsigned() < with.cast_unsigned(),
                    "ugt" => how.cast_unsigned() > with.cast_unsigned(),
                    _ => return None,
                };
                (if holds { then } else { otherwise }).as_block()
            }
            _ => None,
        };
        let (leave, destroy) = (target(-1)?, target(1)?);
        let is_final = body.int(context, body.argument(suspend, 1)) != Some(0);
        // Nothing may resume a coroutine from its final suspension.
        let resume = target(0).filter(|&it| !is_final || it != leave);
        Some(Self {
            leave,
            resume: resume.unwrap_or(destroy),
            destroy,
        })
    }
}
