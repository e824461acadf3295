//! Checks LLVM IR for well-formedness and lost references.

#![allow(dead_code)]

mod codes;
mod function;
mod statepoint;
mod structure;

use rayon::prelude::*;
use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{GlobalId, ModuleId};

pub use codes::{CODES, Code};

/// Checks a module against every rule. Findings are in the order of the input.
pub fn verify(context: &Context, module: ModuleId) -> Vec<Diagnostic> {
    check_globals(context, module, |id, found| {
        if structure::check(context, id, found).is_some()
            && let Err(error) = context.strategy_of(id)
        {
            found.push(error.to_diagnostic());
        }
    })
}

/// Checks only that a module is well formed, which needs no strategy.
pub fn verify_structure(context: &Context, module: ModuleId) -> Vec<Diagnostic> {
    check_globals(context, module, |id, found| {
        structure::check(context, id, found);
    })
}

fn check_globals(
    context: &Context,
    module: ModuleId,
    check: impl Fn(GlobalId, &mut Vec<Diagnostic>) + Sync,
) -> Vec<Diagnostic> {
    let globals = context.module(module).globals().par_iter();
    let findings = globals.flat_map_iter(|&id| {
        let mut found = Vec::new();
        check(id, &mut found);
        let found = found.into_iter();
        found.map(move |finding| match finding.global {
            Some(_) => finding,
            None => finding.in_global(context, id),
        })
    });
    let mut findings: Vec<_> = findings.collect();
    findings.sort_by_key(|finding| finding.location);
    findings
}
