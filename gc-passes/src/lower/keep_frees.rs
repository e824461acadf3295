//! Keeps the optimiser from removing the calls that tell lowering where a coroutine's frame ends.

use tenure_core::Context;
use tenure_core::analysis::coroutine::{Step, is_unsplit};
use tenure_core::emit::keep_alive;
use tenure_core::ir::{Builder, ModuleId};

/// Uses the result of each `llvm.coro.free`, which is dead if freeing a frame takes no code.
pub fn keep_frees(context: &mut Context, module: ModuleId) {
    let functions = context.bodies(module).map(|(function, _)| function);
    let coroutines = Vec::from_iter(functions.filter(|&it| is_unsplit(context, it)));
    context.update_bodies(&coroutines, |context, _, body| {
        let is_free = |&it: &_| Step::of(context, body, it) == Some(Step::Free);
        for free in Vec::from_iter(body.all_insts().filter(is_free)) {
            if let Some(next) = body.next(free) {
                keep_alive(&mut Builder::before(context, body, next), free.into());
            }
        }
    });
}
