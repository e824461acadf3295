//! The statepoints of decoded stack maps, by their addresses.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::WalkError;
use crate::stackmap::{Function, Location, Pair, Record, Statepoint, is_default_id};

#[derive(Default)]
pub(super) struct Index {
    /// By return address.
    pub(super) statepoints: FxHashMap<usize, Arc<Statepoint>>,
    /// The return addresses in each function that has statepoints.
    pub(super) functions: FxHashMap<usize, Vec<usize>>,
    /// Those of them in which every call that may collect must be a statepoint.
    pub(super) managed: FxHashSet<usize>,
}

impl Index {
    /// Adds all of `functions` or none, and returns their addresses.
    pub(super) fn add(&mut self, functions: Vec<Function>) -> Result<Vec<usize>, WalkError> {
        let mut added = Vec::new();
        for function in distinct(functions)? {
            let address = function.address as usize;
            let is_managed = function.records.iter().any(is_surely_statepoint);
            // A plain record may share the return address of a statepoint, which comes first.
            let sites: Vec<_> = function
                .records
                .into_iter()
                .rev()
                .filter_map(|r| Some((address.wrapping_add(r.offset as usize), r.statepoint?)))
                .collect();
            let taken = sites
                .iter()
                .any(|(pc, _)| self.statepoints.contains_key(pc));
            if taken || self.functions.contains_key(&address) {
                self.remove(&added);
                return Err(WalkError::Conflict { address });
            }
            if !sites.is_empty() {
                added.push(address);
                self.managed.extend(is_managed.then_some(address));
                self.functions
                    .insert(address, sites.iter().map(|&(pc, _)| pc).collect());
                self.statepoints.extend(sites);
            }
        }
        Ok(added)
    }

    pub(super) fn remove(&mut self, functions: &[usize]) {
        for address in functions {
            self.managed.remove(address);
        }
        for pc in functions
            .iter()
            .filter_map(|address| self.functions.remove(address))
            .flatten()
        {
            self.statepoints.remove(&pc);
        }
    }
}

/// Whether a record is more than a plain one that happens to start with three small constants.
fn is_surely_statepoint(record: &Record) -> bool {
    record.statepoint.as_ref().is_some_and(|roots| {
        let is_spilled = |pair: &Pair| matches!(pair.base, Location::Memory { .. });
        is_default_id(record.id) || !roots.runs.is_empty() || roots.pairs.iter().any(is_spilled)
    })
}

/// Unless lowering has bound a `linkonce` function to its map, a linker keeps one copy of the code
/// but the records of all. That is harmless only if they agree.
fn distinct(functions: Vec<Function>) -> Result<impl Iterator<Item = Function>, WalkError> {
    let mut by_address = FxHashMap::<u64, Function>::default();
    for function in functions {
        match by_address.entry(function.address) {
            Entry::Vacant(entry) => _ = entry.insert(function),
            Entry::Occupied(first) if first.get().records == function.records => {}
            Entry::Occupied(_) => {
                return Err(WalkError::Conflict {
                    address: function.address as usize,
                });
            }
        }
    }
    Ok(by_address.into_values())
}
