//! Well-formedness: what LLVM demands of any module, and what the passes rely on.

mod arguments;
mod assembly;
mod attributes;
mod bundles;
mod calls;
mod casts;
mod checker;
mod constants;
mod conventions;
mod details;
mod gc_intrinsics;
mod globals;
mod intrinsics;
mod layout;
mod metadata;
mod operands;
mod pads;
mod sorts;
mod ssa;
mod tail_calls;
mod verdict;

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, GlobalId, Inst, ModuleId, Opcode};
use tenure_core::parallel;

use self::checker::{Checker, Memo};
use self::verdict::{Ruling, Verdict, finding, require};
use crate::codes::{
    INVALID_BLOCK, INVALID_LAYOUT, INVALID_METADATA, INVALID_OPERAND, INVALID_PAD, INVALID_PHI,
    INVALID_RELOCATE, INVALID_RESULT, UNKNOWN_KEYWORD,
};
use crate::function::Function;

/// Checks the parts of one module, on any number of threads.
pub(crate) struct Structure<'a> {
    context: &'a Context,
    module: ModuleId,
    /// One for each thread, so no lock is ever contended.
    memos: Vec<Mutex<Memo>>,
}

impl<'a> Structure<'a> {
    pub(crate) fn new(context: &'a Context, module: ModuleId) -> Self {
        let memos = (0..parallel::threads()).map(|_| Mutex::default());
        Self {
            context,
            module,
            memos: memos.collect(),
        }
    }

    /// Checks what belongs to no global.
    pub(crate) fn check_module(&self) -> impl Iterator<Item = Diagnostic> {
        let module = self.context.module(self.module);
        let layout = module.data_layout.as_deref().unwrap_or_default();
        let verdicts = [
            (INVALID_LAYOUT, layout::check(layout)),
            (
                INVALID_METADATA,
                metadata::check_named(self.context, module),
            ),
        ];
        let errors = verdicts.into_iter();
        errors.filter_map(|(code, verdict)| Some(code.error(verdict.err()?).at(module.location)))
    }

    /// Checks a global. Returns it if it is a function with a body that the other rules can read.
    pub(crate) fn check(&self, id: GlobalId, found: &mut Vec<Diagnostic>) -> Option<Function<'a>> {
        self.check_with(id, self.context.global(id).body(), false, found)
    }

    /// Checks a body that is out of its place while it is lowered, and so may still get a personality.
    pub(crate) fn check_draft(&self, id: GlobalId, body: &'a Body, found: &mut Vec<Diagnostic>) {
        self.check_with(id, Some(body), true, found);
    }

    fn check_with(
        &self,
        id: GlobalId,
        body: Option<&'a Body>,
        is_draft: bool,
        found: &mut Vec<Diagnostic>,
    ) -> Option<Function<'a>> {
        let memo = &self.memos[parallel::thread_index() % self.memos.len()];
        let mut checker = Checker {
            context: self.context,
            module: self.module,
            memo: &mut memo.lock().unwrap_or_else(PoisonError::into_inner),
            sound_relocate: None,
        };
        // An unknown keyword may be allowed, so it must not hide what the later rules would find.
        let before = found.len();
        let is_readable = |found: &[Diagnostic]| {
            found[before..]
                .iter()
                .all(|it| it.code == UNKNOWN_KEYWORD.name)
        };
        if body.is_some() == self.context.global(id).body().is_some() {
            found.extend(checker.global(id).err().map(finding));
        }
        let body = body?;
        body.prefetch();
        let has_pads = check_blocks(body, found);
        if !is_readable(found) {
            return None;
        }
        let function = Function::new(self.context, id, body);
        checker.insts(&function, found);
        checker.uses_of_constants(body, found);
        ssa::check(&function, found);
        if has_pads {
            pads::check(&function, is_draft, found);
        }
        is_readable(found).then_some(function)
    }
}

impl Checker<'_> {
    fn insts(&mut self, function: &Function, found: &mut Vec<Diagnostic>) {
        let mut malformed = FxHashSet::default();
        for inst in function.body.all_insts() {
            let Err(broken @ (code, _)) = &self.inst(function, inst) else {
                continue;
            };
            // What takes the token of a malformed statepoint is not blamed as well.
            let takes_token = *code == INVALID_RELOCATE || *code == INVALID_RESULT;
            let token = function.body.operands(inst).get(1).filter(|_| takes_token);
            let statepoint = token.and_then(|&token| function.statepoint_of(token));
            if !statepoint.is_some_and(|statepoint| malformed.contains(&statepoint.inst())) {
                found.push(finding(broken.clone()).at_inst(function.body, inst));
                if *code != UNKNOWN_KEYWORD {
                    malformed.insert(inst);
                }
            }
        }
    }

    #[inline]
    fn inst(&mut self, function: &Function, inst: Inst) -> Ruling {
        let (context, body) = (self.context, function.body);
        let opcode = body.opcode(inst);
        let call = function.call(inst);
        // Most of lowered code is runs of relocates that differ only in their indices.
        let form = match *body.operands(inst) {
            [callee, token, _, _] if function.relocation(inst).is_some() => Some((
                callee,
                body.details(inst),
                body.type_of(token),
                body.type_of(inst),
            )),
            _ => None,
        };
        if let Some(call) = call.filter(|_| form.is_some() && form == self.sound_relocate) {
            gc_intrinsics::check(function, &call)?;
            return metadata::check_inst(context, &mut self.memo.attachments, body, inst)
                .map_err(|text| (INVALID_METADATA, text));
        }
        match call {
            Some(call) => self.call(function, &call)?,
            None => operands::check(context, Some(function.id), body, inst)
                .map_err(|text| (INVALID_OPERAND, text))?,
        }
        match opcode {
            Opcode::DebugRecord => metadata::check_record(context, body, inst),
            _ => metadata::check_inst(context, &mut self.memo.attachments, body, inst),
        }
        .map_err(|text| (INVALID_METADATA, text))?;

        let details = body.details(inst);
        let ty = match opcode {
            Opcode::Store | Opcode::CmpXchg => body.type_of(body.stored(inst)),
            _ => body.type_of(inst),
        };
        if !self.memo.sound_details.contains(&(opcode, details, ty)) {
            details::check(context, opcode, context.details(details), ty)?;
            self.memo.sound_details.insert((opcode, details, ty));
        }
        self.sound_relocate = form.or(self.sound_relocate);
        Ok(())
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
