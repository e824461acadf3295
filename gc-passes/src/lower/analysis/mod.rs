//! What the stages ask of a function.

pub(super) mod liveness;
pub(super) mod operands;
pub(super) mod provenance;
pub(super) mod ssa;
