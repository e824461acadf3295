//! Unwind tables that describe each frame of a JIT's module, and rely on no other module.

use std::collections::HashMap;

use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::emit::require_unwind_tables;
use tenure_core::ir::{Body, Builder, FunctionData, GlobalId, ModuleId, Opcode, Type};

/// The entries tell the runtime which module a frame belongs to, also if it has no statepoint.
pub(super) fn describe_every_function(context: &mut Context, module: ModuleId) {
    let functions = Vec::from_iter(context.bodies(module).map(|(id, _)| id));
    require_unwind_tables(context, &functions);
    // The entry of a function without instructions hides its neighbour's from libgcc's search.
    context.update_bodies(&functions, |context, _, body| {
        let cfg = Cfg::new(body);
        let ends = || cfg.order().iter().filter_map(|&it| body.last(it));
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
/// module's copy for all, and frees it with that module. So these are named after the `tables` too.
pub(super) fn make_own_personalities(context: &mut Context, module: ModuleId, tables: &str) {
    let users = context.bodies(module).filter_map(|(function, body)| {
        let personality = context.function_data(function, FunctionData::Personality)?;
        // `llc` tells by a personality's name how to compile funclets.
        let is_funclet = |it: Opcode| it.is_pad() && it != Opcode::LandingPad;
        let has_funclets = body.all_insts().any(|it| is_funclet(body.opcode(it)));
        Some((function, context.as_global(personality)?)).filter(|_| !has_funclets)
    });
    let mut forwarders = HashMap::new();
    for (function, shared) in Vec::from_iter(users) {
        let own = *forwarders.entry(shared).or_insert_with(|| {
            let name = String::from_utf8_lossy(context.global(shared).name());
            add_forwarder(context, module, &format!("{name}.for.{tables}"), shared)
        });
        let own = context.address_of(own);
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
