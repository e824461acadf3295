//! tenure's own intrinsics, which nothing defines.

use rustc_hash::FxHashSet;
use tenure_core::emit::{call_assembly, keep_alive, resize};
use tenure_core::ir::{Body, Builder, DetailsId, Intrinsic, Opcode, Symbol, Type, Value};

use crate::lower::prepare::tags::expand_immediate;
use crate::lower::scope::Scope;

/// They cannot throw, so an `invoke` of one becomes a call.
pub(crate) fn uninvoke_own(scope: &Scope, body: &mut Body) {
    use Intrinsic::{Address, Base, Immediate, KeepAlive};
    let mut gone = FxHashSet::default();
    for block in Vec::from_iter(body.blocks()) {
        if let Some(call) = body
            .last(block)
            .and_then(|last| body.call(scope.context, last))
            && matches!(
                call.intrinsic(),
                Some(Address | Base | Immediate | KeepAlive)
            )
            && let Some((normal, pad)) = call.invoke_targets()
        {
            let (inst, operands) = (call.inst(), body.operands(call.inst()));
            let operands = operands[..operands.len() - 2].to_vec();
            body.redefine(
                inst,
                Opcode::Call,
                body.type_of(inst),
                body.details(inst),
                &operands,
            );
            scope.before(body, inst).at_end(block).jump(normal);
            gone.insert((block, pad));
        }
    }
    for pad in FxHashSet::from_iter(gone.iter().map(|edge| edge.1)) {
        for phi in Vec::from_iter(body.phis(pad)) {
            let edges = body
                .incoming(phi)
                .filter(|&(_, from)| !gone.contains(&(from, pad)));
            let operands = Vec::from_iter(edges.flat_map(|(value, from)| [value, from.into()]));
            body.set_operands(phi, &operands);
        }
    }
}

pub(crate) fn expand_own(scope: &Scope, body: &mut Body) {
    if !scope.shared.has_own_intrinsics {
        return;
    }
    for inst in Vec::from_iter(body.all_insts()) {
        let (ty, plain) = (body.type_of(inst), DetailsId::default());
        match (body.intrinsic(scope.context, inst), body.operands(inst)) {
            (Some(Intrinsic::KeepAlive), &[_, reference, ..]) => {
                keep_alive(&mut scope.before(body, inst), reference);
                body.remove(inst);
            }
            (Some(Intrinsic::Immediate), _) => expand_immediate(scope, body, inst),
            (Some(Intrinsic::Base), &[_, bits, ..]) => {
                body.redefine(inst, Opcode::IntToPtr, ty, plain, &[bits]);
                body.inherit_position(inst, inst, Symbol::DEBUG);
                scope
                    .before(body, inst)
                    .attach(inst, scope.shared.base_mark);
            }
            (Some(Intrinsic::Address), &[_, reference, ..]) => {
                let bits = address_now(scope, &mut scope.before(body, inst), reference);
                body.redefine(inst, Opcode::Freeze, ty, plain, &[bits]);
                body.inherit_position(inst, inst, Symbol::DEBUG);
            }
            _ => {}
        }
    }
}

/// Assembly that emits nothing takes the address, so that no optimiser moves or merges it.
fn address_now(scope: &Scope, builder: &mut Builder, reference: Value) -> Value {
    let ty = scope.address_type(builder.body().type_of(reference));
    let bits = call_assembly(builder, r#"sideeffect "", "=r,0""#, ty, reference);
    resize(builder, Opcode::ZExt, bits, Type::I64)
}
