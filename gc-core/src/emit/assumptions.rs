//! What attributes say about collections.

use crate::Context;
use crate::ir::{Attribute, DetailsId, GlobalId, attr};

const OF_POINTERS: &[&str] = &[
    "dead_on_return",
    "dead_on_unwind",
    "dereferenceable",
    "dereferenceable_or_null",
    "initializes",
    "noalias",
    "nofree",
    "readnone",
    "readonly",
    "writable",
    attr::WRITEONLY,
];

const OF_FUNCTIONS: &[&str] = &[
    "argmemonly",
    "inaccessiblemem_or_argmemonly",
    "inaccessiblememonly",
    "memory",
    "nocallback",
    "nofree",
    "nosync",
    "readnone",
    "readonly",
    "speculatable",
    attr::WRITEONLY,
];

/// Whether an attribute of a parameter or a result promises what a collection may break.
pub fn assumes_no_move(attribute: &Attribute) -> bool {
    attribute
        .name()
        .is_some_and(|name| OF_POINTERS.contains(&name))
}

/// The same, for an attribute of a function or a call.
pub fn assumes_no_collection(attribute: &Attribute) -> bool {
    attribute
        .name()
        .is_some_and(|name| OF_FUNCTIONS.contains(&name))
}

/// The details of a call, with `"gc-leaf-function"` added.
pub fn marked_as_leaf(context: &Context, call: DetailsId) -> DetailsId {
    context.edit_details(call, |details| {
        let attributes = &mut details.call.attributes.function;
        *attributes = context.with_attribute(*attributes, Attribute::text(Attribute::LEAF, ""));
    })
}

/// Makes each function `uwtable`, so that a runtime can walk across its frames.
pub fn require_unwind_tables(context: &mut Context, functions: &[GlobalId]) {
    context.edit_function_attributes(functions, |context, set| {
        match context.has_attribute(set, attr::UWTABLE) {
            true => set,
            false => context.with_attribute(set, Attribute::keyword(attr::UWTABLE)),
        }
    });
}
