//! References of 32 bits.
//!
//! To the stages they are references like any other, which only casts can take apart. None is a root in
//! a value: it crosses a safepoint expanded. At the very end they become `i32`, which any `llc` knows.

mod arithmetic;
mod casts;
mod legal;
mod non_null;
mod retype;

use std::collections::BTreeMap;

use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::Anchors;
use tenure_core::ir::{Body, Inst, ModuleId, Opcode, Type, Value};
use tenure_core::strategy::Compressed;

pub(super) use self::legal::check_module;
use self::retype::Retyper;
use super::scope::{Scope, no_place_after};
use crate::lower::analysis::liveness::{Liveness, Safepoints};
use crate::lower::analysis::operands::needed_before;

/// How each narrow space is compressed.
struct Spaces(BTreeMap<u32, Compressed>);

impl Spaces {
    fn of_module(context: &Context, module: ModuleId) -> Option<Self> {
        let spaces = context.compressed_spaces(module).into_iter();
        Some(Self(
            spaces.map(|(number, how)| (number, how.clone())).collect(),
        ))
        .filter(|it| !it.0.is_empty())
    }

    fn of_function(scope: &Scope) -> Self {
        let spaces = scope.strategy.spec().space.iter();
        Self(
            spaces
                .filter_map(|(&number, it)| Some((number, it.compressed.clone()?)))
                .collect(),
        )
    }

    /// For a narrow reference, or a vector of them.
    fn of(&self, context: &Context, ty: Type) -> Option<&Compressed> {
        self.0.get(&context.address_space(ty)?)
    }

    /// What such a type expands to.
    fn wide(&self, context: &Context, ty: Type) -> Option<Type> {
        let from = self.of(context, ty)?.from;
        Some(context.with_lanes_of(ty, context.pointer_type(from)))
    }
}

/// Leaves no narrow reference that is used as an address, and no cast that another undoes.
pub(super) fn prepare(scope: &Scope, body: &mut Body, cfg: &Cfg) {
    let spaces = Spaces::of_function(scope);
    casts::widen_addresses(scope.context, &spaces, body);
    casts::cancel_pairs(scope.context, &spaces, body);
    non_null::mark(scope, body, cfg);
}

/// Expands each narrow value that is live across a safepoint, and compresses it again where it is used.
pub(super) fn widen_across_safepoints(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
    is_base: impl Fn(&Body, Value) -> bool,
) -> Result<(), Diagnostic> {
    let (context, spaces) = (scope.context, Spaces::of_function(scope));
    let is_narrow = |value: Value| scope.is_compressed(body.type_of(value));
    let liveness = Liveness::new(body, cfg, safepoints, is_narrow)?;
    let users = Vec::from_iter(body.all_insts().filter(|_| !liveness.values.is_empty()));
    let (mut anchors, mut expanded) = (Anchors::default(), Vec::new());
    for &value in &liveness.values {
        let anchor = anchors
            .after(body, value)
            .ok_or_else(|| no_place_after(body, value))?;
        let wide = spaces
            .wide(context, body.type_of(value))
            .unwrap_or(Type::PTR);
        expanded.push(
            scope
                .before(body, anchor)
                .cast(Opcode::AddrSpaceCast, value, wide),
        );
    }
    // A phi must have the same value for each edge from one block.
    let mut copies = rustc_hash::FxHashMap::<(Inst, Value), Value>::default();
    for user in users {
        for position in 0..body.operands(user).len() {
            let value = body.operands(user)[position];
            let Some(wide) = liveness.variable(value).map(|it| expanded[it as usize]) else {
                continue;
            };
            let (anchor, ty) = (needed_before(body, user, position), body.type_of(value));
            let compress = || {
                scope
                    .before(body, anchor)
                    .cast(Opcode::AddrSpaceCast, wide, ty)
            };
            body.operands_mut(user)[position] =
                *copies.entry((anchor, value)).or_insert_with(compress);
        }
    }
    // Only a base may cross a safepoint in the place of its expansion.
    casts::cancel_expansions(context, &spaces, body, is_base);
    Ok(())
}

/// Makes integers of the narrow references of a module, and arithmetic of their casts.
pub(super) fn lower_module(context: &mut Context, module: ModuleId) {
    let Some(spaces) = Spaces::of_module(context, module) else {
        return;
    };
    let functions = Vec::from_iter(context.bodies(module).map(|(function, _)| function));
    context.update_bodies(&functions, |context, _, body| {
        casts::widen_addresses(context, &spaces, body);
        casts::cancel_pairs(context, &spaces, body);
        arithmetic::expand_casts(context, module, &spaces, body);
        Retyper::new(&spaces).body(context, body);
    });
    Retyper::new(&spaces).globals(context, module);
}
