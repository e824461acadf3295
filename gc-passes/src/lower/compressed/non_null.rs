//! Finds the casts that need no check for null. It must be done before roots hide which values are one.

use rustc_hash::FxHashMap;
use tenure_core::analysis::{Cfg, Dominators};
use tenure_core::ir::{Block, Body, Opcode, Value};

use crate::lower::scope::Scope;

/// The metadata of such a cast.
pub(super) const MARK: &str = "tenure.nonnull";
/// A cast is compared with this many tests of its reference.
const MOST_TESTS: usize = 8;

pub(super) fn mark(scope: &Scope, body: &mut Body, cfg: &Cfg) {
    let tree = Dominators::new(cfg);
    let mut tested = FxHashMap::<Value, Vec<Block>>::default();
    for (value, block) in cfg
        .order()
        .iter()
        .filter_map(|&it| proved_at(scope, body, cfg, it))
    {
        tested
            .entry(uncast(scope, body, value))
            .or_default()
            .push(block);
    }
    for cast in Vec::from_iter(body.all_insts().filter(|&it| scope.recompresses(body, it))) {
        let value = uncast(scope, body, cast.into());
        let mut tests = tested.get(&value).into_iter().flatten().take(MOST_TESTS);
        let is_tested = body
            .block_of(cast)
            .is_some_and(|here| tests.any(|&it| tree.dominates(it, here)));
        if is_tested || is_declared_non_null(scope, body, value) {
            scope.before(body, cast).mark(cast, MARK);
        }
    }
}

/// The reference that a value is, in whichever form it came first.
fn uncast(scope: &Scope, body: &Body, value: Value) -> Value {
    let inner =
        |it: &Value| Some(body.input(it.as_inst().filter(|&it| scope.recompresses(body, it))?));
    std::iter::successors(Some(value), inner)
        .take(4)
        .last()
        .unwrap_or(value)
}

/// The value that is not null in a block, since the one way there says so.
fn proved_at(scope: &Scope, body: &Body, cfg: &Cfg, block: Block) -> Option<(Value, Block)> {
    let &[from] = cfg.predecessors(block) else {
        return None;
    };
    let branch = body
        .last(from)
        .filter(|&it| body.opcode(it) == Opcode::Br)?;
    let &[condition, then, otherwise] = body.operands(branch) else {
        return None;
    };
    let test = body.defined_by(condition, Opcode::ICmp)?;
    let taken = match &*scope.context.details(body.details(test)).operation {
        "ne" => then,
        "eq" => otherwise,
        _ => return None,
    };
    let is_null = |it| {
        body.constant(it)
            .is_some_and(|it| scope.context.is_zero(it))
    };
    let (left, right) = body.sides(test);
    let value = [(left, right), (right, left)]
        .into_iter()
        .find(|it| is_null(it.1))?
        .0;
    (taken == block.into() && then != otherwise).then_some((value, block))
}

fn is_declared_non_null(scope: &Scope, body: &Body, value: Value) -> bool {
    let context = scope.context;
    let says_so = |set| context.has_attribute(set, "nonnull");
    match (value.as_inst(), body.local_index(value)) {
        (Some(inst), _) => {
            body.has_metadata(context, inst, "nonnull")
                || body.call(context, inst).is_some_and(|call| {
                    let declared = call.target().map(|it| context.global(it).attributes.result);
                    says_so(call.details().attributes.result) || declared.is_some_and(says_so)
                })
        }
        (None, position) => {
            position.is_some_and(|it| says_so(context.global(scope.function).attributes.param(it)))
        }
    }
}
