//! Regions that come and go while the function runs, and whose size may be known only then.

use tenure_core::analysis::{Cfg, Dominators};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::cannot_lower;
use tenure_core::ir::{Body, Inst, Intrinsic};

use crate::lower::scope::Scope;

/// Only the newest instance of a dynamic `alloca` is reported, so the last must be freed by then.
pub(super) fn check_single_instance(
    scope: &Scope,
    body: &Body,
    cfg: &Cfg,
    alloca: Inst,
) -> Result<(), Diagnostic> {
    let dominators = Dominators::new(cfg);
    let precedes = |save: Inst| match (body.block_of(save), body.block_of(alloca)) {
        (Some(a), Some(b)) if a == b => {
            std::iter::successors(Some(save), |&it| body.next(it)).any(|it| it == alloca)
        }
        (Some(a), Some(b)) => dominators.dominates(a, b),
        _ => false,
    };
    let frees = |inst: Inst| {
        let is = |inst, intrinsic| body.intrinsic(scope.context, inst) == Some(intrinsic);
        let saved = body.operands(inst).get(1).and_then(|it| it.as_inst());
        is(inst, Intrinsic::StackRestore)
            && saved.is_some_and(|save| is(save, Intrinsic::StackSave) && precedes(save))
    };
    let mut seen = vec![false; body.block_count()];
    let mut pending = Vec::from_iter(body.next(alloca));
    while let Some(inst) = pending.pop() {
        if inst == alloca {
            let message = format!(
                "each trip of a loop allocates more stack memory for references, in {}",
                body.describe(alloca)
            );
            let help = "move the `alloca` to the entry block, or free it with \
                        `llvm.stackrestore` on each trip";
            return Err(cannot_lower(body, alloca, message).help(help));
        }
        match (body.next(inst), body.block_of(inst)) {
            _ if frees(inst) => {}
            (None, Some(block)) => {
                let unseen = body
                    .successors(block)
                    .filter(|it| !std::mem::replace(&mut seen[it.index()], true));
                pending.extend(unseen.filter_map(|block| body.first(block)));
            }
            (next, _) => pending.extend(next),
        }
    }
    Ok(())
}
