//! Decides at which safepoints each region is reported, and what it shares with others.

use std::ops::Range;

use tenure_core::analysis::{Cfg, Run};
use tenure_core::ir::{Body, DetailsId, Inst, Type, Value};
use tenure_core::strategy::Reading;

use super::Region;
use super::lifetimes::{Stretch, Timeline};
use super::sharing::{Candidate, choose_leaders};
use crate::lower::analysis::liveness::Safepoints;
use crate::lower::scope::Scope;

/// When a region is known to the collector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// At every safepoint. It has no markers left.
    Function,
    /// Between its markers, which stay, so that `llc` lets other locals use the memory meanwhile.
    Scoped,
    /// Wherever it may live. As that depends on the path, the memory must hold nulls when it does not,
    /// so it loses its markers. It can still share with its like.
    Blurred,
}

/// What must be alike in regions that share: the `alloca` if they share that, and the runs.
type Class = (Option<(DetailsId, Type, Vec<Value>)>, Vec<[u64; 3]>);

/// Narrows the extent of each region that `accesses` has a list for. Returns the safepoints in the
/// order to which `Region::safepoints` refers.
pub(super) fn narrow(
    scope: &Scope,
    body: &Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
    regions: &mut [Region],
    accesses: &[(usize, Vec<Inst>)],
) -> Vec<Inst> {
    let reading = scope.strategy.roots().reading();
    let mut timeline = Timeline::new(body, cfg);
    let mut ordered = safepoints.all().to_vec();
    ordered.sort_unstable_by_key(|&it| timeline.position(it));
    let (mut candidates, mut members) = (Vec::new(), Vec::new());
    for (index, accesses) in accesses {
        let region = &mut regions[*index];
        let stretches = timeline.trace(&region.markers);
        let among = |it: &Stretch, insts: &[Inst]| it.among(insts, |&it| timeline.position(it));
        let accessed = stretches.iter().map(|it| among(it, accesses).len());
        if accessed.sum::<usize>() < accesses.len() {
            continue;
        }
        let matters =
            |it: &Stretch| !among(it, &ordered).is_empty() || !among(it, accesses).is_empty();
        let is_clear = stretches.iter().all(|it| it.is_certain || !matters(it));
        region.safepoints = joined(stretches.iter().map(|it| among(it, &ordered)));
        let is_reported = !region.safepoints.is_empty();
        region.extent = match is_clear && !(is_reported && reports_throughout(scope)) {
            true => Extent::Scoped,
            false => Extent::Blurred,
        };
        if is_reported && (region.extent == Extent::Blurred || reading == Reading::ShadowChain) {
            members.push(*index);
            let markers = region.markers.iter().map(|it| timeline.position(it.inst));
            candidates.push(Candidate {
                class: class_of(body, region),
                markers: markers.collect(),
                stretches,
            });
        }
    }
    for (&member, leader) in members.iter().zip(choose_leaders(&candidates)) {
        regions[member].leader = Some(members[leader]).filter(|&it| it != member);
    }
    ordered
}

/// Whether the back end reports each region at every safepoint, and so nulls it itself.
pub(super) fn reports_throughout(scope: &Scope) -> bool {
    matches!(
        scope.strategy.roots().reading(),
        Reading::Frames | Reading::GcrootTable
    )
}

fn class_of(body: &Body, region: &Region) -> Class {
    let alloca = region.object.address.as_inst();
    let alloca = alloca.filter(|_| region.extent == Extent::Blurred);
    let runs = region.object.runs.iter();
    (
        alloca.map(|it| {
            (
                body.details(it),
                body.type_of(it),
                body.operands(it).to_vec(),
            )
        }),
        runs.flat_map(Run::groups)
            .map(|run| [run.offset, run.count, run.stride])
            .collect(),
    )
}

/// The same places in the fewest ranges. They come in order.
fn joined(ranges: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut joined = Vec::<Range<usize>>::new();
    for range in ranges.filter(|it| !it.is_empty()) {
        match joined.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => joined.push(range),
        }
    }
    joined
}
