//! Gives an `invoke` blocks of its own on its edges, where relocates and reloads can go.

use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::ir::{Block, Body, Builder, DetailsId, Inst, Opcode, Type, Value};

use crate::edit::{MovedEdges, replace_operand};
use crate::lower::scope::Scope;

/// Returns whether the graph changed. Works by destination, since many invokes may share one.
pub(super) fn isolate_invoke_edges(scope: &Scope, body: &mut Body, cfg: &Cfg) -> bool {
    let needs_room = |body: &Body, &from: &Block| {
        body.last(from).is_some_and(|last| {
            body.opcode(last) == Opcode::Invoke
                && (scope.may_become_safepoint(body, last)
                    || scope.holds_references(body.type_of(last))
                    || scope.returns_twice(body, last))
        })
    };
    let resumes_token =
        |inst| body.opcode(inst) == Opcode::Resume && body.type_of(body.input(inst)) == Type::TOKEN;
    if cfg
        .order()
        .iter()
        .filter_map(|&block| body.last(block))
        .any(resumes_token)
    {
        retype_token_pads(scope.context, body);
    }
    let blocks = body.block_count();
    for &block in cfg.order() {
        let sources = cfg.predecessors(block);
        let Some(first) = body.first_after_phis(block) else {
            continue;
        };
        let is_shared = sources.len() > 1 || body.first(block) != Some(first);
        if !is_shared || !sources.iter().any(|from| needs_room(body, from)) {
            continue;
        }
        let merges_references = body
            .phis(block)
            .any(|phi| scope.holds_references(body.type_of(phi)));
        match body.opcode(first) {
            // Only a token pad can relocate. With others, a phi is the one use that lies on the edge.
            Opcode::LandingPad if body.type_of(first) == Type::TOKEN || merges_references => {
                split_pad(scope.context, body, block, first, sources);
            }
            opcode if opcode.is_pad() => {}
            _ => {
                let invokes = sources.iter().filter(|from| needs_room(body, from));
                reroute(
                    scope.context,
                    body,
                    block,
                    &invokes.copied().collect::<Vec<_>>(),
                );
            }
        }
    }
    body.block_count() > blocks
}

/// Puts a block on the edge from each of `sources`, and returns those blocks.
fn reroute(context: &Context, body: &mut Body, block: Block, sources: &[Block]) -> Vec<Block> {
    let mut moved = MovedEdges::default();
    let mut added = Vec::with_capacity(sources.len());
    for &from in sources {
        let Some(invoke) = body.last(from) else {
            continue;
        };
        let between = body.create_block();
        body.insert_block_after(between, from);
        body.name_after(between, block);
        replace_operand(body, invoke, block.into(), between.into());
        Builder::before(context, body, invoke)
            .at_end(between)
            .jump(block);
        moved.record(from, between);
        added.push(between);
    }
    moved.update_phis(body, block);
    added
}

fn split_pad(context: &Context, body: &mut Body, block: Block, pad: Inst, sources: &[Block]) {
    let (ty, details, clauses) = (
        body.type_of(pad),
        body.details(pad),
        body.operands(pad).to_vec(),
    );
    let mut incoming = Vec::new();
    for between in reroute(context, body, block, sources) {
        let Some(jump) = body.first(between) else {
            continue;
        };
        let copy = Builder::before(context, body, pad).at(jump).inst(
            Opcode::LandingPad,
            ty,
            details,
            &clauses,
        );
        incoming.extend([Value::from(copy), between.into()]);
    }
    match ty {
        Type::TOKEN => body.remove(pad),
        _ => body.redefine(pad, Opcode::Phi, ty, DetailsId::default(), &incoming),
    }
}

/// `llc` cannot resume a token. Gives every pad the usual type instead, as they must all have one.
pub(crate) fn retype_token_pads(context: &Context, body: &mut Body) {
    let exception = context.struct_type(&[Type::PTR, Type::I32]);
    let is_token_pad =
        |&inst: &Inst| body.opcode(inst) == Opcode::LandingPad && body.type_of(inst) == Type::TOKEN;
    for pad in body.all_insts().filter(is_token_pad).collect::<Vec<_>>() {
        let clauses = body.operands(pad).to_vec();
        body.redefine(
            pad,
            Opcode::LandingPad,
            exception,
            body.details(pad),
            &clauses,
        );
    }
    let is_resume = |&inst: &Inst| body.opcode(inst) == Opcode::Resume;
    for resume in body.all_insts().filter(is_resume).collect::<Vec<_>>() {
        let resumed = body.input(resume);
        if resumed.is_constant() && body.type_of(resumed) == Type::TOKEN {
            body.operands_mut(resume)[0] = body.import(context, context.zero(exception));
        }
    }
}
