//! Views of statepoints and of the calls that take their tokens.

use tenure_core::ir::{Call, Inst, Signature, Value, attr};

/// The ID, patch bytes, callee, argument count and flags that come before the callee's arguments.
pub(crate) const HEADER: usize = 5;
/// The position of the callee among those.
pub(crate) const CALLEE: usize = 2;

/// The type of the function that a statepoint calls.
pub(crate) fn wrapped_signature<'a>(statepoint: &Call<'a>) -> Option<&'a Signature> {
    let (context, attributes) = (statepoint.context(), &statepoint.details().attributes);
    context.signature(context.type_attribute(attributes.param(CALLEE), attr::ELEMENTTYPE)?)
}

/// The values that a statepoint lists for the collector.
pub(crate) fn live_values<'a>(statepoint: &Call<'a>) -> &'a [Value] {
    statepoint.bundle("gc-live").unwrap_or_default()
}

/// What a `gc.relocate` refers to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Relocation {
    pub(crate) statepoint: Inst,
    pub(crate) base: Value,
    pub(crate) derived: Value,
}
