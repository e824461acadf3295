//! The stage that checks the plan, and writes the strategy's code into a function.

pub(super) mod barriers;
pub(super) mod integers;
pub(super) mod intrinsics;
pub(super) mod legal;
pub(super) mod zeros;
