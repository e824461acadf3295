//! Unwind tables that describe each frame of a JIT's module, and rely on no other module.

use tenure_core::Context;
use tenure_core::emit::{CLEANUP_PERSONALITY, require_unwind_tables};
use tenure_core::ir::{Body, Builder, FunctionData, GlobalId, ModuleId, Opcode, Type};

/// The entries tell the runtime which module a frame belongs to, also if it has no statepoint.
pub(super) fn describe_every_function(context: &mut Context, module: ModuleId) {
    let functions = Vec::from_iter(context.bodies(module).map(|(id, _)| id));
    require_unwind_tables(context, &functions);
    // The entry of a function without instructions hides its neighbour's from libgcc's search.
    context.update_bodies(&functions, |context, _, body| {
        let ends = || body.blocks().filter_map(|it| body.last(it));
        if ends().all(|it| body.opcode(it) != Opcode::Ret) {
            let dead_ends = ends().filter(|&it| body.opcode(it) == Opcode::Unreachable);
            for end in Vec::from_iter(dead_ends) {
                let ty = context.function_type(Type::VOID, &[]);
                let trap = context.declare_function(module, "llvm.trap", ty);
                Builder::before(context, body, end).call(trap, &[]);
            }
        }
    });
    context.admit_required_globals(module);
}

/// `llc` reaches a personality through a weak variable that is named after it. ORC keeps the first
/// module's copy for all, and frees it with that module. So this one is named after the `tables`.
pub(super) fn make_own_personality(context: &mut Context, module: ModuleId, tables: &str) {
    let Some(shared) = context.find_global(module, CLEANUP_PERSONALITY) else {
        return;
    };
    let wanted = Some(context.address_of(shared));
    let functions = context.bodies(module).map(|(function, _)| function);
    let users =
        functions.filter(|&it| context.function_data(it, FunctionData::Personality) == wanted);
    let users = Vec::from_iter(users);
    if users.is_empty() {
        return;
    }
    let own = add_forwarder(
        context,
        module,
        &format!("tenure.personality.{tables}"),
        shared,
    );
    let own = context.address_of(own);
    for function in users {
        context.set_function_data(function, FunctionData::Personality, Some(own));
    }
}

fn add_forwarder(
    context: &mut Context,
    module: ModuleId,
    name: &str,
    personality: GlobalId,
) -> GlobalId {
    let params = [Type::I32, Type::I32, Type::I64, Type::PTR, Type::PTR];
    let ty = context.function_type(Type::I32, &params);
    let mut body = Body::new(&params);
    let arguments = Vec::from_iter(body.params());
    let mut builder = Builder::new(context, &mut body);
    let (entry, callee) = (builder.block("entry"), builder.address_of(personality));
    let verdict = builder.at_end(entry).call_indirect(ty, callee, &arguments);
    builder.ret(Some(verdict));
    super::add_internal_function(context, module, name, ty, body)
}
