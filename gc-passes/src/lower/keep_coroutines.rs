//! Keeps the optimiser from blurring where a coroutine goes on, and where its frame ends.

use tenure_core::Context;
use tenure_core::analysis::coroutine::{Step, is_unsplit};
use tenure_core::emit::keep_alive;
use tenure_core::ir::{Attribute, Builder, ModuleId};

/// Uses the result of each `llvm.coro.free`, which is dead if freeing a frame takes no code. Keeps
/// suspensions apart: one that is hoisted out of two arms would leave its branches behind.
pub fn keep_coroutines(context: &mut Context, module: ModuleId) {
    let functions = context.bodies(module).map(|(function, _)| function);
    let coroutines = Vec::from_iter(functions.filter(|&it| is_unsplit(context, it)));
    context.update_bodies(&coroutines, |context, _, body| {
        for inst in Vec::from_iter(body.all_insts()) {
            match (Step::of(context, body, inst), body.next(inst)) {
                (Some(Step::Free), Some(next)) => {
                    keep_alive(&mut Builder::before(context, body, next), inst.into());
                }
                (Some(Step::Suspend), _) => {
                    let details = context.edit_details(body.details(inst), |it| {
                        let set = &mut it.call.attributes.function;
                        *set = context.with_attribute(*set, Attribute::keyword("nomerge"));
                    });
                    body.set_details(inst, details);
                }
                _ => {}
            }
        }
    });
}
