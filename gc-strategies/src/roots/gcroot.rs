//! The roots `gcroot`: slots of `llvm.gcroot`, whose tables `llc` prints.

use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{cannot_lower, entry_alloca};
use tenure_core::ir::{Body, Builder, Type, Value};
use tenure_core::strategy::{
    BackEnd, Extent, Live, Reading, Region, Scope, StrategySpec, TableFormat,
};

pub(super) struct Gcroot;

impl BackEnd for Gcroot {
    fn reading(&self) -> Reading {
        Reading::GcrootTable
    }

    fn emit(&self, scope: &Scope, body: &mut Body, live: &mut dyn Live) -> Result<(), Diagnostic> {
        let (count, start) = (live.assign_slots(body).len(), live.start());
        for region in live.regions() {
            check_single(scope, body, region)?;
            declare(scope, &mut scope.before(body, start), region.object.address);
        }
        let mut builder = scope.before(body, start);
        let slot = |_| entry_alloca(&mut builder, scope.reference_type(), "root");
        let slots = Vec::from_iter((0..count).map(slot));
        for &slot in &slots {
            declare(scope, &mut builder, slot);
        }
        live.spill(body, &slots)
    }

    fn gc_clause(&self, spec: &StrategySpec, _: &[u8]) -> Option<&'static str> {
        Some(match spec.table_format {
            TableFormat::Ocaml => "ocaml",
            _ => "erlang",
        })
    }
}

fn declare(scope: &Scope, builder: &mut Builder, slot: Value) {
    let ty = scope.context.function_type(Type::VOID, &[Type::PTR; 2]);
    let (metadata, null) = (
        builder.zero(Type::PTR),
        builder.zero(scope.reference_type()),
    );
    builder.call(scope.declare("llvm.gcroot", ty), &[slot, metadata]);
    builder.store(null, slot);
}

fn check_single(scope: &Scope, body: &Body, region: &Region) -> Result<(), Diagnostic> {
    let (context, object) = (scope.context, &region.object);
    let is_pointer =
        context.address_space(object.ty).is_some() && context.lane_count(object.ty).is_none();
    let is_single = object.size == Some(scope.layout.size_of(context, object.ty));
    if region.extent != Extent::Dynamic
        && is_pointer
        && is_single
        && object.address.as_inst().is_some()
    {
        return Ok(());
    }
    let name = body.describe(object.address);
    let message =
        format!("a `gcroot` table lists only slots of one reference, and {name} is not one");
    let help = "give each reference an `alloca` of its own, or choose other `roots`";
    Err(cannot_lower(body, object.address, message).help(help))
}
