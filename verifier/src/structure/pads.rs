//! Exception handling: where pads stand, and which edges reach them.

use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Block, FunctionData, Inst, Opcode, Type, Value};

use super::verdict::{Verdict, require, require_type};
use crate::codes::INVALID_PAD;
use crate::function::Function;

/// Whether these rules have anything to say of a function that has this opcode.
#[inline]
pub(super) fn concerns(opcode: Opcode) -> bool {
    use Opcode::{CatchRet, CleanupRet, Invoke, Resume};
    opcode.is_pad() || matches!(opcode, Invoke | Resume | CatchRet | CleanupRet)
}

/// A draft needs no personality yet.
pub(super) fn check(function: &Function, is_draft: bool, found: &mut Vec<Diagnostic>) {
    let body = function.body;
    let pad_of = |block| body.first_after_phis(block).map(|first| body.opcode(first));
    let mut pads = vec![None; body.block_count()];
    for block in body.blocks() {
        pads[block.index()] = pad_of(block).filter(|opcode| opcode.is_pad());
    }
    let mut checker = Checker {
        function,
        is_draft,
        pads,
        exception: None,
    };
    for block in body.blocks() {
        let pad = body
            .first_after_phis(block)
            .filter(|&first| body.opcode(first).is_pad());
        let verdicts = [
            pad.map(|pad| (pad, checker.check_pad(block, pad))),
            body.last(block)
                .map(|last| (last, checker.check_exit(last))),
        ];
        for (inst, verdict) in verdicts.into_iter().flatten() {
            found.extend(
                verdict
                    .err()
                    .map(|text| function.error(INVALID_PAD, inst, text)),
            );
        }
    }
}

struct Checker<'a> {
    function: &'a Function<'a>,
    is_draft: bool,
    /// The kind of pad that each block begins with.
    pads: Vec<Option<Opcode>>,
    /// The type of the first `landingpad` or `resume`.
    exception: Option<Type>,
}

impl Checker<'_> {
    fn require_personality(&self) -> Verdict {
        let Function { context, id, .. } = *self.function;
        let personality = context.function_data(id, FunctionData::Personality);
        require(
            self.is_draft || personality.is_some(),
            "a function that handles exceptions needs a `personality`",
        )
    }

    fn require_exception_type(&mut self, ty: Type) -> Verdict {
        let first = *self.exception.get_or_insert(ty);
        require_type(self.function.context, "this exception", ty, first)
            .map_err(|text| format!("{text} as elsewhere in the function"))
    }

    fn is_made_by(&self, value: Option<&Value>, opcode: Opcode) -> bool {
        value.is_some_and(|&value| self.function.body.defined_by(value, opcode).is_some())
    }

    fn check_pad(&mut self, block: Block, pad: Inst) -> Verdict {
        let body = self.function.body;
        self.require_personality()?;
        require(
            body.entry() != Some(block),
            "the entry block cannot be a pad",
        )?;
        let parent = body.operands(pad).first();
        match body.opcode(pad) {
            Opcode::LandingPad => {
                let acts = parent.is_some() || self.function.details(pad).has_flag("cleanup");
                require(acts, "a `landingpad` needs `cleanup` or a clause")?;
                self.require_exception_type(body.type_of(pad))
            }
            Opcode::CatchPad => require(
                self.is_made_by(parent, Opcode::CatchSwitch),
                "a `catchpad` must be within a `catchswitch`",
            ),
            _ => require(
                parent.is_some_and(|parent| parent.is_constant())
                    || self.is_made_by(parent, Opcode::CatchPad)
                    || self.is_made_by(parent, Opcode::CleanupPad),
                "this pad must be within `none`, a `catchpad` or a `cleanuppad`",
            ),
        }
    }

    fn check_exit(&mut self, last: Inst) -> Verdict {
        let body = self.function.body;
        let (opcode, operands) = (body.opcode(last), body.operands(last));
        let left = match (opcode, operands) {
            (Opcode::Resume, &[exception]) => {
                self.require_personality()?;
                return self.require_exception_type(body.type_of(exception));
            }
            (Opcode::CatchRet, _) => Some(Opcode::CatchPad),
            (Opcode::CleanupRet, _) => Some(Opcode::CleanupPad),
            _ => None,
        };
        let leaves_its_pad = left.is_none_or(|pad| self.is_made_by(operands.first(), pad));
        require(
            leaves_its_pad,
            "this does not name the kind of pad that it leaves",
        )?;
        let last_unwinds = match opcode {
            Opcode::Invoke | Opcode::CleanupRet => true,
            Opcode::CatchSwitch => self.function.details(last).has_flag("unwind"),
            _ => false,
        };
        for (place, operand) in operands.iter().enumerate() {
            if let Some(target) = operand.as_block() {
                let unwinds = last_unwinds && place + 1 == operands.len();
                check_edge(opcode, unwinds, self.pads[target.index()])?;
            }
        }
        Ok(())
    }
}

fn check_edge(from: Opcode, unwinds: bool, pad: Option<Opcode>) -> Verdict {
    match (unwinds, pad) {
        (true, Some(Opcode::LandingPad)) => require(
            from == Opcode::Invoke,
            "only an `invoke` unwinds to a `landingpad`",
        ),
        (true, _) => require(
            matches!(pad, Some(Opcode::CatchSwitch | Opcode::CleanupPad)),
            "this must unwind to a `landingpad`, a `catchswitch` or a `cleanuppad`",
        ),
        (false, _) if from == Opcode::CatchSwitch => require(
            pad == Some(Opcode::CatchPad),
            "a handler must begin with a `catchpad`",
        ),
        (false, _) => require(pad.is_none(), "a pad can be reached only by unwinding"),
    }
}
