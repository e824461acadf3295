//! Barriers, polls and transitions that call the hooks which the keys name.

mod barriers;
mod native;
mod polls;

use tenure_core::strategy::{GcStrategy, Hooked, inventory};

use self::barriers::HookBarriers;
use self::polls::HookSafepoints;

/// A field gives each an address of its own.
static BOTH: (HookBarriers, HookSafepoints) = (HookBarriers(0), HookSafepoints(0));

inventory::submit! {
    Hooked {
        accesses: &BOTH.0,
        safepoints: &BOTH.1,
    }
}

pub(crate) fn are_used_by(strategy: &dyn GcStrategy) -> bool {
    use std::ptr::addr_eq;
    addr_eq(strategy.accesses(), &BOTH.0) && addr_eq(strategy.safepoints(), &BOTH.1)
}
