//! Hooks have the types that lowering calls them with, and barriers and leaves never collect.

use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Global, Type, TypeKind};
use tenure_core::strategy::{GcStrategy, HookRole, Managed};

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
    spelling: &'static str,
    result: Part,
    /// `None` if any will do.
    params: Option<&'static [Part]>,
}

impl Role {
    fn of(role: HookRole) -> Self {
        const VOID: Part = Part::Exactly(Type::VOID);
        const I64: Part = Part::Exactly(Type::I64);
        const PTR: Part = Part::Exactly(Type::PTR);
        const REF: Part = Part::Reference;
        let (spelling, result, params): (_, _, Option<&[Part]>) = match role {
            HookRole::Plain => ("void ()", VOID, Some(&[])),
            HookRole::WithArguments => ("void (...)", VOID, None),
            HookRole::Write => (
                "void (ref object, ref slot, ref value)",
                VOID,
                Some(&[REF; 3]),
            ),
            HookRole::Read => (
                "ref (ref object, ref slot, ref value)",
                REF,
                Some(&[REF; 3]),
            ),
            HookRole::Load => ("ref (ref object, ref slot)", REF, Some(&[REF; 2])),
            HookRole::CompareExchange => (
                "ref (ref object, ref slot, ref expected, ref new)",
                REF,
                Some(&[REF; 4]),
            ),
            HookRole::Copy => (
                "void (ref object, ref destination, i64 bytes)",
                VOID,
                Some(&[REF, REF, I64]),
            ),
            HookRole::CopyFrom => (
                "void (ref object, ref destination, ref source_object, ref source, i64 bytes)",
                VOID,
                Some(&[REF, REF, REF, REF, I64]),
            ),
            HookRole::AddRoots => (
                "void (ptr first, i64 count, i64 stride)",
                VOID,
                Some(&[PTR, I64, I64]),
            ),
            HookRole::RemoveRoots => ("void (ptr first)", VOID, Some(&[PTR])),
            HookRole::Pin => ("ptr (ref object)", PTR, Some(&[REF])),
            HookRole::Unpin => ("void (ptr address)", VOID, Some(&[PTR])),
            HookRole::Reserve => ("ptr (i64 bytes)", PTR, Some(&[I64])),
            HookRole::Size => ("i64 (...)", I64, None),
            HookRole::Place => ("ref (ptr at, ...)", REF, None),
            HookRole::Allocator => ("ref (...)", REF, None),
        };
        Self {
            spelling,
            result,
            params,
        }
    }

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
        for (key, role, name) in strategy.spec().roles() {
            let (Some(id), role) = (survey.find_global(name), Role::of(role)) else {
                continue;
            };
            let hook = context.global(id);
            if !role.fits(context, strategy, hook) {
                let (name, ty) = (
                    describe_global(context, id),
                    context.describe_type(hook.value_type),
                );
                let finding = HOOK_SIGNATURE
                    .error(format!("{name} is named by `{key}`, but has type `{ty}`"));
                let help = format!(
                    "its type must be `{}`, where `ref` is a managed pointer",
                    role.spelling
                );
                found.push(finding.help(help).in_global(context, id));
            }
        }
        check_parts_of_allocators(survey, strategy, &mut found);
    }
    found
}

/// `size` and `place` are given what their allocator was.
fn check_parts_of_allocators(
    survey: &Survey,
    strategy: &dyn GcStrategy,
    found: &mut Vec<Diagnostic>,
) {
    let context = survey.context;
    let function = |name: &str| {
        let id = survey.find_global(name)?;
        Some((id, context.signature(context.global(id).value_type)?))
    };
    for name in (strategy.spec().allocators.iter()).filter(|_| strategy.reserve_hook().is_some()) {
        let parts = strategy.parts_of_allocator(name.as_bytes());
        let Some(((size, place), (allocator, whole))) = parts.zip(function(name)) else {
            continue;
        };
        for (part, result, first) in [
            (size, Type::I64, &[][..]),
            (place, whole.result, &[Type::PTR]),
        ] {
            let wanted = context.function_type(result, &[first, &whole.params].concat());
            if let Some((id, _)) =
                function(part).filter(|it| context.global(it.0).value_type != wanted)
            {
                let [part, allocator] = [id, allocator].map(|it| describe_global(context, it));
                let finding =
                    HOOK_SIGNATURE.error(format!("{part} does not fit the allocator {allocator}"));
                let help = format!("its type must be `{}`", context.describe_type(wanted));
                found.push(finding.help(help).in_global(context, id));
            }
        }
    }
}

pub(super) fn check_leaf(
    survey: &Survey,
    function: &Function,
    judge: Judge,
    found: &mut Vec<Diagnostic>,
) {
    let (context, global) = (function.context, function.context.global(function.id));
    let (code, promise, help) = if judge
        .strategy
        .is_some_and(|it| it.is_barrier(global.name()))
    {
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
