//! Lets objects that never live together take turns in one place.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use tenure_core::analysis::Groups;

use super::lifetimes::Stretch;

/// An object that lives through more markers than this keeps its place to itself, which bounds the work.
const MOST_OVERLAPS: usize = 256;

/// An object that may share with others of its class.
pub(super) struct Candidate<Class> {
    pub(super) class: Class,
    /// The positions of its markers, which are where it takes and leaves the place.
    pub(super) markers: Vec<u32>,
    pub(super) stretches: Vec<Stretch>,
}

/// For each candidate, the first one that has the same place.
pub(super) fn choose_leaders<Class: Eq + Hash>(candidates: &[Candidate<Class>]) -> Vec<usize> {
    let of = |(index, it): (u32, &Candidate<Class>)| -> Vec<_> {
        it.markers.iter().map(|&at| (at, index)).collect()
    };
    let mut markers: Vec<_> = (0..).zip(candidates).flat_map(of).collect();
    markers.sort_unstable();
    let (mut clashes, mut is_crowded) = (Vec::new(), Vec::new());
    for (index, candidate) in (0..).zip(candidates) {
        let stretches = candidate.stretches.iter();
        let met = stretches.flat_map(|stretch| &markers[stretch.among(&markers, |it| it.0)]);
        let known = clashes.len();
        let later_and_earlier = |&(_, other): &(u32, u32)| (other.max(index), other.min(index));
        clashes.extend(met.take(MOST_OVERLAPS + 1).map(later_and_earlier));
        is_crowded.push(clashes.len() - known > MOST_OVERLAPS);
        if is_crowded[index as usize] {
            clashes.truncate(known);
        }
    }
    let clashes = Groups::new(candidates.len(), &clashes);
    let mut places = FxHashMap::<&Class, Vec<usize>>::default();
    let (mut leaders, mut closed_to) = (Vec::new(), vec![usize::MAX; candidates.len()]);
    for (index, candidate) in candidates.iter().enumerate() {
        leaders.push(index);
        if is_crowded[index] {
            continue;
        }
        for &earlier in &clashes[index] {
            closed_to[leaders[earlier as usize]] = index;
        }
        let places = places.entry(&candidate.class).or_default();
        match places.iter().find(|&&leader| closed_to[leader] != index) {
            Some(&leader) => leaders[index] = leader,
            None => places.push(index),
        }
    }
    leaders
}
