//! Inlines the base case of a function that recurses as a tree into its own calls.
//!
//! Most such calls end at once, yet each sets up a frame and has its caller spill every live reference.
//! LLVM inlines no function into itself. The copy makes the function's first tests, and calls it if those
//! lead to recursion. So the tests then run twice, and must have no effect.

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::ir::{
    Block, Body, Builder, GlobalId, Inst, Intrinsic, ModuleId, Opcode, Type, Value, attr,
};
use tenure_core::strategy::{GcStrategy, Optimization};

use super::{Callee, Site, inline_calls};
use crate::calls::{allocations, is_debug};

/// The most instructions that a function gains, as a front end wrote them.
const BUDGET: usize = 120;
/// The most calls that it may have of itself. What the base case calls may yet be inlined in each copy.
const MOST_CALLS: usize = 8;
/// A function or a call with one of these stays as it is.
const REFUSALS: &[&str] = &[attr::NOINLINE, attr::OPTNONE, "optsize", "minsize", "cold"];
/// The optimiser adds these hooks later, and the copies would lack them.
const INSTRUMENTATION: [&str; 2] = ["instrument-function-entry", "instrument-function-exit"];

/// It leaves the tidying to the optimiser. What must not be inlined has to be `noinline` by now.
pub fn inline_base_cases(context: &mut Context, module: ModuleId) {
    let functions = Vec::from_iter(context.bodies(module).map(|(function, _)| function));
    context.update_bodies(&functions, |context, function, body| {
        let strategy = context.strategy_of(function).ok()??;
        if !is_allowed(context, function, strategy) {
            return None;
        }
        let (calls, callee) = Recursion::of(context, function, body)?.plan(strategy)?;
        let sites = Vec::from_iter(calls.into_iter().map(|call| Site::new(call, &callee)));
        inline_calls(context, function, body, &sites);
        Some(())
    });
}

fn is_allowed(context: &Context, function: GlobalId, strategy: &dyn GcStrategy) -> bool {
    let mut params = context.global(function).attributes.params.iter();
    // The optimiser would split the test of a tag over the copies, where it proves nothing.
    strategy.tag_bits() == 0
        && context.means_the_same_everywhere(function)
        && strategy.allows(Optimization::Inline, context, function)
        // Each copy would need room for such an argument.
        && params.all(|&set| context.type_attribute(set, attr::BYVAL).is_none())
}

struct Recursion<'a> {
    context: &'a Context,
    function: GlobalId,
    body: &'a Body,
    cfg: Cfg,
    /// The function's calls of itself, in the order of the layout.
    calls: Vec<Inst>,
}

impl<'a> Recursion<'a> {
    fn of(context: &'a Context, function: GlobalId, body: &'a Body) -> Option<Self> {
        let is_own =
            |&inst: &Inst| body.call(context, inst).and_then(|it| it.target()) == Some(function);
        let calls = Vec::from_iter(body.all_insts().filter(is_own));
        (1..=MOST_CALLS).contains(&calls.len()).then(|| Self {
            context,
            function,
            body,
            cfg: Cfg::new(body),
            calls,
        })
    }

    /// The calls to replace, and the code for them.
    fn plan(&self, strategy: &dyn GcStrategy) -> Option<(Vec<Inst>, Callee)> {
        let (context, body) = (self.context, self.body);
        let recursing = self.leading_to(self.calls.iter().copied());
        // A call that nothing costly follows may become a loop, if it is left alone.
        let allocating = self.leading_to(allocations(context, body, strategy));
        let is_tree = self.calls.iter().any(|&it| recursing.follows(body, it));
        let mut calls = self.calls.clone();
        calls.retain(|&it| {
            (recursing.follows(body, it) || allocating.follows(body, it)) && self.is_ordinary(it)
        });
        let &model = calls.first().filter(|_| is_tree)?;
        calls.retain(|&it| body.details(it) == body.details(model));

        let shortened = self.shortened(&recursing.blocks, model)?;
        let callee = Callee::with_lines(context, self.function, &shortened)?;
        calls.retain(|&it| body.call(context, it).is_some_and(|it| callee.fits(&it)));
        let insts = callee.blocks.iter().flat_map(|&it| callee.body.insts(it));
        // A `switch` or a call counts for more as it has more operands.
        let size: usize = insts.map(|it| 1 + callee.body.operands(it).len() / 4).sum();
        (size * calls.len() <= BUDGET && is_worth_copying(context, &callee))
            .then_some((calls, callee))
    }

    fn is_ordinary(&self, inst: Inst) -> bool {
        self.body.call(self.context, inst).is_some_and(|call| {
            call.invoke_targets().is_none()
                && call.bundles().next().is_none()
                && call.text_attribute(attr::STATEPOINT_ID).is_none()
                && INSTRUMENTATION
                    .iter()
                    .all(|key| call.text_attribute(key).is_none())
                && !REFUSALS.iter().any(|name| call.has_attribute(name))
        })
    }

    fn leading_to(&self, goals: impl IntoIterator<Item = Inst>) -> Goals {
        let insts = FxHashSet::from_iter(goals);
        let mut pending = Vec::from_iter(insts.iter().filter_map(|&it| self.body.block_of(it)));
        let mut blocks = FxHashSet::default();
        while let Some(block) = pending.pop() {
            if blocks.insert(block) {
                pending.extend(self.cfg.predecessors(block));
            }
        }
        Goals { insts, blocks }
    }

    /// The body, with a call like `model` in place of each block that has an effect and may yet recurse.
    fn shortened(&self, recursing: &FxHashSet<Block>, model: Inst) -> Option<Body> {
        let (context, body) = (self.context, self.body);
        let is_test = |block| body.insts(block).all(|it| is_repeatable(context, body, it));
        let cut = recursing.iter().filter(|&&it| !is_test(it));
        let cut = FxHashSet::from_iter(cut.map(|&it| Value::from(it)));
        if cut.contains(&body.entry()?.into()) {
            return None;
        }

        let mut copy = body.clone();
        let again = copy.create_block();
        copy.append_block(again);
        let callee = body.operands(model)[0];
        let operands = Vec::from_iter([callee].into_iter().chain(body.params()));
        let (ty, mut builder) = (body.type_of(model), Builder::new(context, &mut copy));
        let result = builder
            .at_end(again)
            .inst(Opcode::Call, ty, body.details(model), &operands);
        builder.ret((ty != Type::VOID).then_some(result.into()));

        for end in body.blocks().filter_map(|it| body.last(it)) {
            let targets = copy.operands_mut(end).iter_mut();
            targets
                .filter(|it| cut.contains(it))
                .for_each(|it| *it = again.into());
        }
        Some(copy)
    }
}

/// Some instructions, and the blocks from whose start one of them can be reached.
struct Goals {
    insts: FxHashSet<Inst>,
    blocks: FxHashSet<Block>,
}

impl Goals {
    /// Whether one of them may run after `inst`.
    fn follows(&self, body: &Body, inst: Inst) -> bool {
        let mut later = std::iter::successors(body.next(inst), |&it| body.next(it));
        let mut next_blocks = body
            .block_of(inst)
            .into_iter()
            .flat_map(|it| body.successors(it));
        later.any(|it| self.insts.contains(&it)) || next_blocks.any(|it| self.blocks.contains(&it))
    }
}

/// Whether it changes nothing but locals.
fn is_repeatable(context: &Context, body: &Body, inst: Inst) -> bool {
    let is_plain = is_plain(context, body, inst);
    match (body.opcode(inst), body.operands(inst)) {
        (Opcode::Load, _) => is_plain,
        (Opcode::Store, &[_, to]) => is_plain && body.defined_by(to, Opcode::Alloca).is_some(),
        (Opcode::Alloca | Opcode::Phi | Opcode::Br | Opcode::Switch, _) => true,
        (opcode, _) => {
            opcode.is_pure() || is_debug(context, body, inst) || is_lifetime(context, body, inst)
        }
    }
}

/// Whether an access is neither volatile nor atomic.
fn is_plain(context: &Context, body: &Body, access: Inst) -> bool {
    context.details(body.details(access)).flags.is_empty()
}

fn is_lifetime(context: &Context, body: &Body, inst: Inst) -> bool {
    matches!(
        body.intrinsic(context, inst),
        Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)
    )
}

/// It must return without the call too, not loop, and have no local that would make each frame larger.
fn is_worth_copying(context: &Context, callee: &Callee) -> bool {
    let (body, cfg) = (&callee.body, Cfg::new(&callee.body));
    let goes_back = |&block: &Block| {
        body.successors(block)
            .any(|it| cfg.position(it) <= cfg.position(block))
    };
    let can_be_copied = |inst| {
        let operands = match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Load, _) if is_plain(context, body, inst) => &[],
            (Opcode::Store, operands) if is_plain(context, body, inst) => &operands[..1],
            _ if is_lifetime(context, body, inst) => &[],
            (_, operands) => operands,
        };
        // Assembly may define a label.
        let is_single = body
            .call(context, inst)
            .is_some_and(|it| it.is_inline_asm() || it.has_attribute("noduplicate"));
        !is_single
            && operands
                .iter()
                .all(|&it| body.defined_by(it, Opcode::Alloca).is_none())
    };
    let returns = body
        .all_insts()
        .filter(|&it| body.opcode(it) == Opcode::Ret);
    returns.count() > 1
        && !callee.blocks.iter().any(goes_back)
        && body.all_insts().all(can_be_copied)
}
