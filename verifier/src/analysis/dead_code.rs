//! Code behind a branch on a constant, or after a call that never returns.

use rustc_hash::FxHashSet;
use tenure_core::ir::{Block, Body, DetailsId, Inst, Opcode, Type, Value, attr};

use crate::function::Function;

/// A copy of the body in which such code is unreachable; `None` if there is no such code.
pub(crate) fn without_dead_code(function: &Function) -> Option<Body> {
    let cut = |&block: &Block| Some((block, find_cut(function, block)?));
    let cuts: Vec<_> = function.cfg.order().iter().filter_map(cut).collect();
    if cuts.is_empty() {
        return None;
    }
    let mut body = function.body.clone();
    let mut gone = FxHashSet::default();
    for (block, (first_dead, taken)) in cuts {
        let untaken = body
            .successors(block)
            .filter(|&next| Some(next.into()) != taken);
        gone.extend(untaken.map(|next| (block, next)));
        while let Some(later) = body.next(first_dead) {
            body.remove(later);
        }
        let opcode = taken.map_or(Opcode::Unreachable, |_| Opcode::Br);
        body.redefine(
            first_dead,
            opcode,
            Type::VOID,
            DetailsId::default(),
            taken.as_slice(),
        );
    }
    for &block in function.cfg.order() {
        for phi in function.body.phis(block) {
            let edges = function.body.incoming(phi);
            let edges = edges.filter(|&(_, from)| !gone.contains(&(from, block)));
            let operands: Vec<_> = edges
                .flat_map(|(value, from)| [value, from.into()])
                .collect();
            body.set_operands(phi, &operands);
        }
    }
    Some(body)
}

/// The instruction that becomes the block's terminator, and the only block that it goes to.
fn find_cut(function: &Function, block: Block) -> Option<(Inst, Option<Value>)> {
    let body = function.body;
    let never_returns = |&inst: &Inst| {
        function
            .call(inst)
            .is_some_and(|call| call.has_attribute(attr::NORETURN))
    };
    if let Some(next) = body
        .insts(block)
        .find(never_returns)
        .and_then(|call| body.next(call))
    {
        return (body.opcode(next) != Opcode::Unreachable).then_some((next, None));
    }
    let last = function.terminator(block);
    let taken = match (body.opcode(last), body.operands(last)) {
        (Opcode::Br, &[condition, then, otherwise]) => match function.int(condition)? {
            0 => otherwise,
            _ => then,
        },
        (Opcode::Switch, [value, default, cases @ ..]) => {
            let value = function.int(*value)?;
            let case = cases
                .chunks_exact(2)
                .find(|case| function.int(case[0]) == Some(value));
            case.map_or(*default, |case| case[1])
        }
        _ => return None,
    };
    Some((last, Some(taken)))
}
