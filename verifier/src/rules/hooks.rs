//! Hooks have the types that lowering calls them with, and barriers and leaves never collect.

use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Global, Type, TypeKind};
use tenure_core::strategy::{GcStrategy, Managed};

use crate::analysis::{Judge, Survey};
use crate::codes::{BARRIER_MAY_COLLECT, HOOK_SIGNATURE, LEAF_MAY_COLLECT};
use crate::function::{Function, describe_call, describe_global};

/// One type in a hook's signature.
#[derive(Clone, Copy)]
enum Part {
    Reference,
    Exactly(Type),
}

struct Role {
    name: &'static str,
    spelling: &'static str,
    result: Part,
    /// `None` if any will do.
    params: Option<&'static [Part]>,
}

const ACCESS: Option<&[Part]> = Some(&[Part::Reference; 3]);
const NOTHING: Part = Part::Exactly(Type::VOID);

const WRITE: Role = Role {
    name: "a write barrier",
    spelling: "void (ref object, ref slot, ref value)",
    result: NOTHING,
    params: ACCESS,
};
const READ: Role = Role {
    name: "a read barrier",
    spelling: "ref (ref object, ref slot, ref value)",
    result: Part::Reference,
    params: ACCESS,
};
const COPY: Role = Role {
    name: "a copy barrier",
    spelling: "void (ref object, ref destination, i64 bytes)",
    result: NOTHING,
    params: Some(&[Part::Reference, Part::Reference, Part::Exactly(Type::I64)]),
};
const POLL: Role = Role {
    name: "a poll",
    spelling: "void ()",
    result: NOTHING,
    params: Some(&[]),
};
const ALLOCATOR: Role = Role {
    name: "an allocator",
    spelling: "ref (...)",
    result: Part::Reference,
    params: None,
};

impl Role {
    fn fits(&self, context: &Context, strategy: &dyn GcStrategy, hook: &Global) -> bool {
        let Some(signature) = context.signature(hook.value_type) else {
            return false;
        };
        let fits = |(part, ty): (&Part, &Type)| match (part, context.type_kind(*ty)) {
            (Part::Exactly(wanted), _) => wanted == ty,
            (_, TypeKind::Pointer(space)) => strategy.is_managed_pointer(*space) != Managed::No,
            _ => false,
        };
        fits((&self.result, &signature.result))
            && self.params.is_none_or(|params| {
                !signature.variadic
                    && params.len() == signature.params.len()
                    && params.iter().zip(&signature.params).all(fits)
            })
    }
}

pub(crate) fn check_hooks(survey: &Survey) -> Vec<Diagnostic> {
    let context = survey.context;
    let mut found = Vec::new();
    let names = context.strategies_used(survey.id).into_iter();
    for strategy in names.filter_map(|name| context.strategy(name).ok()) {
        let (spec, barriers) = (strategy.spec(), &strategy.spec().barriers);
        let named = [
            (&barriers.pre_write, &WRITE),
            (&barriers.post_write, &WRITE),
            (&barriers.read, &READ),
            (&barriers.copy, &COPY),
            (&spec.poll.hook, &POLL),
        ];
        let named = named
            .into_iter()
            .filter_map(|(name, role)| Some((name.as_ref()?, role)));
        let hooks = named.chain(spec.allocators.iter().map(|name| (name, &ALLOCATOR)));
        for (id, role) in hooks.filter_map(|(name, role)| Some((survey.find_global(name)?, role))) {
            let hook = context.global(id);
            if !role.fits(context, strategy, hook) {
                let (name, ty) = (
                    describe_global(context, id),
                    context.describe_type(hook.value_type),
                );
                let finding =
                    HOOK_SIGNATURE.error(format!("{name} is {}, but has type `{ty}`", role.name));
                let help = format!(
                    "its type must be `{}`, where `ref` is a managed pointer",
                    role.spelling
                );
                found.push(finding.help(help).in_global(context, id));
            }
        }
    }
    found
}

pub(super) fn check_leaf(
    survey: &Survey,
    function: &Function,
    judge: Judge,
    found: &mut Vec<Diagnostic>,
) {
    let (context, global) = (function.context, function.context.global(function.id));
    let mut barriers = judge
        .strategy
        .iter()
        .flat_map(|it| it.spec().barriers.hooks());
    let (code, promise, help) = if barriers.any(|hook| hook.as_bytes() == global.name()) {
        (
            BARRIER_MAY_COLLECT,
            "is a barrier",
            "a barrier's slow path must be a leaf: if it is one, list it under `leaf`",
        )
    } else if judge.is_promised_leaf {
        (
            LEAF_MAY_COLLECT,
            "is declared as a leaf",
            "declare the callee as a leaf too if it is one; otherwise this function is not",
        )
    } else {
        return;
    };
    for call in function
        .calls
        .iter()
        .filter(|call| survey.graph.may_collect(function.id, judge.name, call))
    {
        let name = describe_global(context, function.id);
        let message = format!("{name} {promise}, but {} may collect", describe_call(call));
        let finding = function.error(code, call.inst(), message);
        found.push(
            finding
                .label(global.location, "its callers expect no collection")
                .help(help),
        );
    }
}
