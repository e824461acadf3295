//! Gives a coroutine room for code where it is resumed, and its promise back.

use tenure_core::analysis::coroutine::{Step, Ways};
use tenure_core::ir::{Block, Body, Inst, Value};

use crate::edit::replace_operand;
use crate::lower::scope::Scope;
use crate::lower::ssa::Forwarding;

pub(super) fn prepare(scope: &Scope, body: &mut Body) {
    let step = |inst| Some((inst, Step::of(scope.context, body, inst)?));
    let steps = Vec::from_iter(body.all_insts().filter_map(step));
    reveal_promise(scope, body, &steps);
    for &(inst, _) in steps.iter().filter(|it| it.1 == Step::Suspend) {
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
