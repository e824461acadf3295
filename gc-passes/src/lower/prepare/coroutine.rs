//! Gives a coroutine room for code where it is resumed, and its promise back.

use rustc_hash::FxHashSet;
use tenure_core::analysis::coroutine::{Step, Ways};
use tenure_core::ir::{Block, Body, DetailsId, Inst, Opcode, Type, Value};

use crate::edit::{MovedEdges, replace_operand};
use crate::lower::analysis::ssa::Forwarding;
use crate::lower::scope::Scope;

pub(super) fn prepare(scope: &Scope, body: &mut Body) {
    let step = |inst| Some((inst, Step::of(scope.context, body, inst)?));
    let steps = Vec::from_iter(body.all_insts().filter_map(step));
    reveal_promise(scope, body, &steps);
    let suspensions = steps.iter().filter(|it| it.1 == Step::Suspend);
    let suspensions = Vec::from_iter(suspensions.map(|it| it.0));
    restore_branches(scope, body, &suspensions);
    for inst in suspensions {
        let Some((ways, from)) = Ways::of(scope.context, body, inst).zip(body.block_of(inst))
        else {
            continue;
        };
        let destroy = Some(ways.destroy).filter(|&it| it != ways.resume);
        for target in [ways.resume].into_iter().chain(destroy) {
            if target != ways.leave {
                isolate_edge(scope, body, from, target);
            }
        }
    }
}

/// The optimiser drops the branch after a suspension if all its ways are one, as when a coroutine
/// has ended and nothing destroys it.
fn restore_branches(scope: &Scope, body: &mut Body, suspensions: &[Inst]) {
    let is_assumption = |it| {
        let call = body.call(scope.context, it);
        call.is_some_and(|it| it.target_name() == Some(b"llvm.assume"))
    };
    let (comparisons, others): (Vec<_>, Vec<_>) = body
        .all_insts()
        .filter(|&it| !is_assumption(it))
        .partition(|&it| {
            body.opcode(it) == Opcode::ICmp && body.type_of(body.sides(it).0) == Type::I8
        });
    let operands = |it: &Inst| body.operands(*it).iter().copied();
    let mut used = FxHashSet::from_iter(others.iter().flat_map(operands));
    let needed = comparisons.iter().filter(|&&it| used.contains(&it.into()));
    used.extend(Vec::from_iter(needed.flat_map(operands)));
    let mut moved = MovedEdges::default();
    for &suspend in suspensions.iter().rev() {
        if !used.contains(&suspend.into())
            && let Some((block, next)) = body.block_of(suspend).zip(body.next(suspend))
        {
            let ways = [suspend.into(), moved.split(body, block, next).into()];
            let mut builder = scope.before(body, suspend);
            let at_end = builder.at_end(block);
            at_end.inst(Opcode::Switch, Type::VOID, DetailsId::default(), &ways);
        }
    }
    moved.update_all_phis(body);
}

/// The optimiser reaches the promise through the handle, which hides what is stored in it.
fn reveal_promise(scope: &Scope, body: &mut Body, steps: &[(Inst, Step)]) {
    let context = scope.context;
    let find = |step| steps.iter().filter(move |it| it.1 == step).map(|it| it.0);
    let Some((id, begin)) = find(Step::Id).next().zip(find(Step::Begin).next()) else {
        return;
    };
    let (promise, mut forwarding) = (body.argument(id, 1), Forwarding::default());
    for inst in find(Step::Promise).filter(|_| !promise.is_constant()) {
        let is_from_handle = body.int(context, body.argument(inst, 2)) == Some(0);
        if is_from_handle && body.argument(inst, 0) == begin.into() {
            forwarding.set(inst, promise);
            body.remove(inst);
        }
    }
    forwarding.apply(body);
}

/// Leads all the edges between two blocks through a new one.
fn isolate_edge(scope: &Scope, body: &mut Body, from: Block, to: Block) {
    let Some(branch) = body.last(from) else {
        return;
    };
    let between = body.create_block();
    body.insert_block_after(between, from);
    body.name_after(between, to);
    replace_operand(body, branch, to.into(), between.into());
    scope.before(body, branch).at_end(between).jump(to);
    for phi in Vec::from_iter(body.phis(to)) {
        let moved = body.incoming(phi).find(|it| it.1 == from);
        let others = body.incoming(phi).filter(|it| it.1 != from);
        let edges = others.chain(moved.map(|(value, _)| (value, between)));
        let operands: Vec<Value> = edges
            .flat_map(|(value, from)| [value, from.into()])
            .collect();
        body.set_operands(phi, &operands);
    }
}
