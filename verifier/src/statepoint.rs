//! Views of statepoints and of the calls that take their tokens.

use tenure_core::ir::{Call, Inst, Intrinsic, Opcode, Signature, Value};

use crate::function::Function;

/// The ID, patch bytes, callee, argument count and flags that come before the callee's arguments.
pub(crate) const HEADER: usize = 5;
/// The position of the callee among those.
pub(crate) const CALLEE: usize = 2;

/// The type of the function that a statepoint calls.
pub(crate) fn wrapped_signature<'a>(statepoint: &Call<'a>) -> Option<&'a Signature> {
    let (context, attributes) = (statepoint.context(), &statepoint.details().attributes);
    context.signature(context.type_attribute(attributes.param(CALLEE), "elementtype")?)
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

impl<'a> Function<'a> {
    /// The statepoint that a token stands for: itself, or the one invoke that unwinds to its pad.
    pub(crate) fn statepoint_of(&self, token: Value) -> Option<Call<'a>> {
        let mut inst = token.as_inst()?;
        if self.body.opcode(inst) == Opcode::LandingPad {
            let &[from] = self.cfg.predecessors(self.body.block_of(inst)?) else {
                return None;
            };
            inst = self.body.last(from)?;
        }
        let call = self.call(inst)?;
        (call.intrinsic() == Some(Intrinsic::Statepoint)).then_some(call)
    }

    /// What each call relocates. The relocates of one token mostly stand together.
    pub(crate) fn find_relocations(&self) -> Vec<Option<Relocation>> {
        let is_relocate = |call: &Call| call.intrinsic() == Some(Intrinsic::Relocate);
        if !self.calls.iter().any(is_relocate) {
            return Vec::new();
        }
        let mut latest = None;
        let relocations = self.calls.iter().map(|call| {
            let &[_, token, base, derived] = self.body.operands(call.inst()) else {
                return None;
            };
            if !is_relocate(call) {
                return None;
            }
            if latest.is_none_or(|(known, _, _)| known != token) {
                let statepoint = self.statepoint_of(token)?;
                latest = Some((token, statepoint.inst(), live_values(&statepoint)));
            }
            let (_, statepoint, live) = latest?;
            let listed = |index| live.get(usize::try_from(self.int(index)?).ok()?).copied();
            Some(Relocation {
                statepoint,
                base: listed(base)?,
                derived: listed(derived)?,
            })
        });
        relocations.collect()
    }
}
