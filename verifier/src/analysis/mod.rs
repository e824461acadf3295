//! What the rules need to know. Each analysis follows SSA edges or one live range at a time, so none
//! keeps a set of values for each block.

mod accesses;
mod chain;
mod coroutine_frames;
mod dead_code;
mod derivation;
mod epochs;
mod frontiers;
mod memory_flow;
mod node;
mod offsets;
mod own_frames;
mod reach;
mod reports;
mod safepoints;
mod shadow_frames;
mod slot_states;
mod staleness;
mod subject;
mod survey;
mod versions;
mod worklist;

pub(crate) use accesses::{Access, Accesses, Kind, references_in};
pub(crate) use dead_code::without_dead_code;
pub(crate) use epochs::Epochs;
pub(crate) use memory_flow::{Loss, MemoryFlow};
pub(crate) use node::Node;
pub(crate) use offsets::{Offset, Offsets};
pub(crate) use reach::{Bounds, Reach};
pub(crate) use reports::{Report, Reports};
pub(crate) use safepoints::{SafepointSet, Safepoints};
pub(crate) use slot_states::SlotStates;
pub(crate) use staleness::{Fault, StaleUse, Staleness};
pub(crate) use subject::Subject;
pub(crate) use survey::{Judge, Survey};
pub(crate) use worklist::Worklist;

/// Objects are aligned to this, so the bits below it can hold a tag, and a move keeps them.
pub(crate) const ALIGNMENT: i64 = 8;

/// What the safepoints of a lowered function report, by any means.
pub(crate) fn find_reports(subject: &Subject, safepoints: &Safepoints) -> Reports {
    let mut reports = Reports::of_intrinsics(subject, safepoints);
    shadow_frames::add(&mut reports, subject, safepoints);
    own_frames::add(&mut reports, subject, safepoints);
    coroutine_frames::add(&mut reports, subject, safepoints);
    reports
}
