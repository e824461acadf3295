//! Lets a debugger follow the reference variables of a function that is not optimised.
//!
//! Promotion leaves each variable as a series of values, which a collection outdates. Here it gets
//! memory again, which is reported like any other and which only the debugger reads. This comes
//! after the rules are checked, so they are the same with debug info and without.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::emit::{convert, entry_alloca, first_after_allocas};
use tenure_core::ir::{
    Body, Builder, Constant, ConstantKind, Inst, Metadata, MetadataNode, NodeId, Symbol, Type,
    TypeKind, Value, attr,
};
use tenure_core::strategy::Reading;

use crate::lower::analysis::provenance::{Provenance, distance};
use crate::lower::debug_records::{Kind, Record};
use crate::lower::scope::Scope;

/// Whether the front end gave the function debug info, and does not mean it to be optimised.
pub(in crate::lower) fn is_wanted(scope: &Scope) -> bool {
    let (context, function) = (scope.context, scope.context.global(scope.function));
    let mut attachments = function.attachments.iter();
    let Some(subprogram) = attachments.find(|it| it.kind == Symbol::DEBUG) else {
        return false;
    };
    let says = |label, word| {
        let field = context.node(subprogram.node).field(context.symbol(label));
        matches!(field, Some(Metadata::Word(text)) if text.contains(word))
    };
    let is_optimized = says("spFlags", "DISPFlagOptimized") || says("isOptimized", "true");
    !is_optimized || context.has_attribute(function.attributes.function, attr::OPTNONE)
}

/// Gives a home to each variable whose records come after `first_added`, and all lie where a store
/// `is_allowed`. Returns whether it changed the function.
pub(in crate::lower) fn add(
    scope: &Scope,
    body: &mut Body,
    provenance: &mut Provenance,
    first_added: usize,
    is_allowed: impl Fn(Inst, Type) -> bool,
) -> bool {
    let (mut variables, mut places) = (Vec::<Vec<Record>>::new(), FxHashMap::default());
    let added = body.all_insts().filter(|it| it.index() >= first_added);
    for record in added.filter_map(|it| Record::of(scope.context, body, it, Kind::Value)) {
        let place = *places
            .entry(record.variable(body))
            .or_insert(variables.len());
        variables.resize_with(variables.len().max(place + 1), Vec::new);
        variables[place].push(record);
    }
    variables.retain(|records| {
        let ty = body.type_of(records[0].value(body));
        let is_known = |record: &Record| {
            let value = record.value(body);
            body.type_of(value) == ty
                && value.as_inst().is_none_or(|it| body.block_of(it).is_some())
                && provenance.unknown_behind(value).is_none()
                && is_allowed(record.inst, ty)
        };
        // An integer is promoted too if it comes from a distance between references.
        let is_data = |record: &Record| !provenance.class(body, record.value(body)).is_exposed();
        let can_be_kept = match scope.context.type_kind(ty) {
            TypeKind::Pointer(_) => scope.is_reference(ty),
            TypeKind::Int(_) => records.iter().all(is_data),
            _ => false,
        };
        can_be_kept && records.iter().all(is_known)
    });
    for records in &variables {
        let is_inside = |record: &Record| {
            let value = record.value(body);
            provenance.is_derived(value) || scope.is_derived_type(body.type_of(value))
        };
        match records.iter().any(is_inside) {
            true => house_with_offset(scope, body, provenance, records),
            false => house(scope, body, records),
        }
    }
    !variables.is_empty()
}

fn house(scope: &Scope, body: &mut Body, records: &[Record]) {
    let ty = body.type_of(records[0].value(body));
    let Some((home, _)) = declare(scope, body, records[0], ty) else {
        return;
    };
    for &record in records {
        let value = record.value(body);
        record.at_assignment(scope, body).store(value, home);
        body.remove(record.inst);
    }
}

/// Only a base can be a root, so the debugger adds an offset that lies beside it.
fn house_with_offset(
    scope: &Scope,
    body: &mut Body,
    provenance: &mut Provenance,
    records: &[Record],
) {
    let (context, ty) = (scope.context, body.type_of(records[0].value(body)));
    let is_plain = node_of(context, body, records[0].expression(body))
        .is_some_and(|it| context.node(it).fields.is_empty());
    if !is_plain || scope.strategy.roots().reading() == Reading::GcrootTable {
        return;
    }
    let base_of = |record: &Record| provenance.base_of(scope, body, record.value(body));
    let bases = Vec::from_iter(records.iter().map(base_of));
    let objects = bases.iter().filter(|it| !it.is_constant());
    let mut types = objects.map(|&it| body.type_of(it));
    let base_type = types.next().unwrap_or(scope.reference_type());
    let size_of = |ty| scope.layout.size_of(context, ty);
    let word = size_of(Type::PTR);
    let is_root = context.lane_count(base_type).is_none()
        && scope.is_reference(base_type)
        && !scope.is_derived_type(base_type);
    if !is_root || types.any(|it| it != base_type) || [ty, base_type].map(size_of) != [word; 2] {
        return;
    }
    let pair = context.struct_type(&[base_type, scope.address_type(ty)]);
    let Some((home, declaration)) = declare(scope, body, records[0], pair) else {
        return;
    };
    let sum = body.import(context, sum_of_two_words(context, word));
    declaration.set_expression(body, sum);
    for (&record, base) in records.iter().zip(bases) {
        let value = record.value(body);
        let mut builder = record.at_assignment(scope, body);
        let offset = distance(scope, &mut builder, base, value);
        let base = convert(scope, &mut builder, base, base_type);
        for (field, part) in [(0, base), (1, offset)] {
            let address = builder.member_address(pair, home, &[field]);
            builder.store(part, address);
        }
        body.remove(record.inst);
    }
}

/// Makes memory of type `ty`, and says that the variable of `model` is there.
fn declare(scope: &Scope, body: &mut Body, model: Record, ty: Type) -> Option<(Value, Record)> {
    let start = first_after_allocas(body)?;
    // Without a position, it counts as the prologue.
    let home = entry_alloca(Builder::new(scope.context, body).at(start), ty, "home");
    Some((home, model.restate(scope, body, Kind::Declare, home, start)))
}

fn node_of(context: &Context, body: &Body, value: Value) -> Option<NodeId> {
    match &context.constant(body.constant(value)?).kind {
        ConstantKind::Metadata(metadata) => match **metadata {
            Metadata::Node(node) => Some(node),
            _ => None,
        },
        _ => None,
    }
}

/// A `DIExpression` that adds up the two words at an address.
fn sum_of_two_words(context: &Context, word: u64) -> Constant {
    let steps = format!(
        "DW_OP_dup DW_OP_deref DW_OP_swap DW_OP_plus_uconst {word} DW_OP_deref DW_OP_plus DW_OP_stack_value"
    );
    let mut node = MetadataNode::tuple(steps.split(' ').map(|it| Metadata::Word(it.into())));
    (node.kind, node.inline) = (Some(context.symbol("DIExpression")), true);
    let metadata = Metadata::Node(context.add_node(node));
    context.intern_constant(Type::METADATA, ConstantKind::Metadata(metadata.into()), &[])
}
