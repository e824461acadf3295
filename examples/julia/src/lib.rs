//! The strategy `julia`: what Julia's references are, and who keeps them alive.

mod calls;
mod frame;

use std::collections::HashSet;

use tenure::Context;
use tenure::diagnostic::Diagnostic;
use tenure::ir::{Body, Call, Inst, Type, Value, View};
use tenure::strategy::{
    Facts, GcStrategy, Keeper, Moment, NoOptions, Owner, Plugin, Role, Roots, Scope, Stage,
    StrategySpec,
};

const TRACKED: u32 = 10;
const DERIVED: u32 = 11;
const CALLEE_ROOTED: u32 = 12;
const LOADED: u32 = 13;

const LEAVES: [&str; 11] = [
    "julia.gc_loaded",
    "julia.gcroot_flush",
    "julia.get_pgcstack",
    "julia.pointer_from_objref",
    "julia.typeof",
    "julia.write_barrier",
    "ijl_gc_queue_root",
    "ijl_pop_handler_noexcept",
    "jl_egal__unboxed",
    "jl_*lock_*",
    "memcmp",
];

/// Julia's collector: precise, generational, and never moving.
pub struct Julia(StrategySpec);

tenure::register_plugin!(Julia);

impl Plugin for Julia {
    const NAME: &str = "julia";
    const SUMMARY: &str = "Julia's roots, frames and barriers";
    type Options = NoOptions;

    fn defaults(_: &NoOptions) -> Result<StrategySpec, String> {
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![TRACKED];
        for space in [DERIVED, CALLEE_ROOTED, LOADED] {
            spec.space.entry(space).or_default().derived = true;
        }
        spec.arguments_kept_by = Keeper::Caller;
        spec.space
            .entry(CALLEE_ROOTED)
            .or_default()
            .arguments_kept_by = Some(Keeper::Callee);
        spec.moving = false;
        spec.roots = Roots::named("julia")?;
        spec.leaf = Vec::from(LEAVES.map(String::from)).into();
        Ok(spec)
    }

    fn instantiate(spec: StrategySpec, _: NoOptions) -> impl GcStrategy {
        Self(spec)
    }
}

impl GcStrategy for Julia {
    fn spec(&self) -> &StrategySpec {
        &self.0
    }

    /// A collection writes to memory that is not among a call's arguments.
    fn may_collect(&self, call: &Call) -> bool {
        let is_harmless = |effect: &str| !effect.contains("write") || effect.contains("argmem:");
        let is_quiet = call
            .attribute("memory")
            .is_some_and(|it| it.split(',').all(is_harmless));
        !is_quiet && self.0.may_collect(call)
    }

    fn role(&self, call: &Call) -> Role {
        match call.target_name() {
            Some(b"julia.gc_loaded") => Role::Derives(0),
            Some(b"llvm.julia.gc_preserve_begin") => Role::Preserves,
            _ => Role::Plain,
        }
    }

    fn owner(&self, context: &Context, body: &Body, inst: Inst) -> Owner {
        let callee = body.call(context, inst).and_then(|it| it.target_name());
        match body.view(inst) {
            // The code holds on to its literals, and an object to its type.
            View::Cast { from } if body.type_of(from) == Type::PTR => Owner::Outside,
            _ if callee == Some(b"julia.typeof") => Owner::Outside,
            View::Load { address } => {
                let (origin, is_fixed) =
                    (origin(body, address), never_changes(context, body, inst));
                // A plain pointer among the parameters leads to roots of the caller's.
                let is_lent = !origin.is_constant() && body.type_of(address) == Type::PTR;
                match origin.as_inst() {
                    None if is_fixed || is_lent => Owner::Outside,
                    Some(_) if is_fixed => Owner::Object(address),
                    _ => Owner::Itself,
                }
            }
            _ => Owner::Itself,
        }
    }

    fn passes(&self) -> &[Moment] {
        &[Moment::Before(Stage::Prepare), Moment::After(Stage::Roots)]
    }

    fn run_pass(
        &self,
        moment: Moment,
        scope: &Scope,
        body: &mut Body,
        _: &dyn Facts,
    ) -> Result<(), Diagnostic> {
        match moment {
            Moment::Before(_) => mark_data(scope, body),
            Moment::After(_) => calls::lower(scope, body),
        }
        Ok(())
    }
}

/// Stack memory has references only if its type has nothing else, or a store puts one there. Julia
/// returns the references of a struct apart, and leaves -1 in their places.
fn mark_data(scope: &Scope, body: &mut Body) {
    let written =
        HashSet::<Value>::from_iter(body.all_insts().filter_map(|inst| match body.view(inst) {
            View::Store { value, address } if scope.holds_references(body.type_of(value)) => {
                Some(origin(body, address))
            }
            _ => None,
        }));
    for inst in Vec::from_iter(body.all_insts()) {
        let ty = body.allocated_type(scope.context, inst);
        if ty.is_some_and(|it| !is_roots(scope, it)) && !written.contains(&inst.into()) {
            scope.before(body, inst).mark(inst, "tenure.data");
        }
    }
}

fn is_roots(scope: &Scope, ty: Type) -> bool {
    let mut members = (0..).map_while(|index| scope.context.member_type(ty, index));
    scope.holds_references(ty) && members.all(|it| is_roots(scope, it))
}

fn never_changes(context: &Context, body: &Body, load: Inst) -> bool {
    let types = [
        "jtbaa_const",
        "jtbaa_immut",
        "jtbaa_datatype",
        "jtbaa_memoryown",
    ];
    body.has_metadata(context, load, "invariant.load")
        || types
            .iter()
            .any(|it| body.has_alias_type(context, load, it))
}

/// What an address is computed from.
fn origin(body: &Body, mut address: Value) -> Value {
    while let View::GetElementPtr { base: from, .. } | View::Cast { from } = body.view(address) {
        address = from;
    }
    address
}
