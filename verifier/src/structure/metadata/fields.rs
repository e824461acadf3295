//! The fields of a node, and what they hold.

use tenure_core::Context;
use tenure_core::ir::{Metadata, NodeId, Type};

pub(super) fn operands(context: &Context, node: NodeId) -> Vec<&Metadata> {
    let fields = context.node(node).fields.iter();
    fields.map(|field| &field.value).collect()
}

pub(super) fn type_of(context: &Context, operand: &Metadata) -> Option<Type> {
    match operand {
        Metadata::Constant(constant) => Some(context.constant(*constant).ty),
        _ => None,
    }
}

pub(super) fn int(context: &Context, operand: &Metadata) -> Option<i64> {
    match operand {
        Metadata::Constant(constant) => context.as_int(*constant),
        _ => None,
    }
}
