//! What is known about each return address: its roots, and the way to its caller.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::WalkError;
use super::objects::Objects;
use super::unwind::{Step, Unwinder};
use crate::stackmap::{self, Function, Location, Pair, Record, Statepoint, is_default_id};

/// Names a stack map that was given to [`Roots::register`](super::Roots::register).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MapId(pub(crate) u64);

/// All that a walk needs at one return address.
pub(super) struct Site {
    pub(super) step: Step,
    /// Absent in foreign code.
    pub(super) statepoint: Option<Arc<Statepoint>>,
}

#[derive(Default)]
pub(super) struct Code {
    objects: Objects,
    /// From the objects that have been seen on a stack.
    loaded: Index,
    registered: Index,
    /// The functions of each registered map.
    maps: FxHashMap<MapId, Vec<usize>>,
    last_id: u64,
    unwinder: Unwinder,
    sites: FxHashMap<usize, Site>,
}

impl Code {
    pub(super) fn refresh(&mut self) {
        if self.objects.refresh() {
            self.loaded = Index::default();
            self.sites.clear();
        }
    }

    pub(super) fn objects(&self) -> &Objects {
        &self.objects
    }

    pub(super) fn may_have_maps(&self) -> bool {
        !self.maps.is_empty() || self.objects.may_have_maps()
    }

    pub(super) fn register(&mut self, section: &[u8]) -> Result<MapId, WalkError> {
        let added = self
            .registered
            .add(stackmap::parse_at(section, section.as_ptr() as u64)?)?;
        self.sites.clear();
        self.last_id += 1;
        self.maps.insert(MapId(self.last_id), added);
        Ok(MapId(self.last_id))
    }

    pub(super) fn unregister(&mut self, id: MapId) -> bool {
        self.sites.clear();
        self.maps
            .remove(&id)
            .map(|functions| self.registered.remove(&functions))
            .is_some()
    }

    /// Calls `visit` with the site of `pc`: one hash lookup, after the first time.
    ///
    /// # Safety
    /// `pc` must be a return address on the stack of a stopped thread.
    pub(super) unsafe fn with_site<R>(
        &mut self,
        pc: usize,
        visit: impl FnOnce(&Site) -> R,
    ) -> Result<R, WalkError> {
        if let Some(site) = self.sites.get(&pc) {
            return Ok(visit(site));
        }
        // SAFETY: the caller's promise.
        let site = unsafe { self.find_site(pc) }?;
        let result = visit(&site);
        // Generated code without a map can be replaced without notice.
        if site.statepoint.is_some() || self.objects.contains(pc) {
            self.sites.insert(pc, site);
        }
        Ok(result)
    }

    /// # Safety
    /// As for `with_site`.
    #[cold]
    unsafe fn find_site(&mut self, pc: usize) -> Result<Site, WalkError> {
        let step = self
            .unwinder
            .step(pc)
            .map_err(|reason| WalkError::Frame { pc, reason })?;
        if let Some(object) = self.objects.at(pc - 1) {
            // SAFETY: the object's code is on a stack.
            unsafe {
                if !object.is_indexed() {
                    let added = self.loaded.add(object.llvm_functions()?)?;
                    object.index().inspect_err(|_| self.loaded.remove(&added))?;
                }
                if !self.loaded.functions.contains_key(&step.function) {
                    self.loaded
                        .add(Vec::from_iter(object.compact_function(step.function)?))?;
                }
            }
        }
        let indexes = [&self.registered, &self.loaded];
        let statepoint = indexes
            .iter()
            .find_map(|index| index.statepoints.get(&pc))
            .cloned();
        let managed = indexes
            .iter()
            .any(|index| index.managed.contains(&step.function));
        if managed && statepoint.is_none() {
            return Err(WalkError::NotASafepoint { pc });
        }
        // `llc` leaves the vectors out of a slot's distance from the stack pointer.
        let has_slots = |it: &Statepoint| it.pairs.len() + it.runs.len() + it.allocas.len() > 0;
        if step.is_scalable() && statepoint.as_deref().is_some_and(has_slots) {
            let reason = "it has roots and scalable vectors, but no frame pointer";
            return Err(WalkError::Frame { pc, reason });
        }
        Ok(Site { step, statepoint })
    }
}

#[derive(Default)]
struct Index {
    /// By return address.
    statepoints: FxHashMap<usize, Arc<Statepoint>>,
    /// The return addresses in each function that has statepoints.
    functions: FxHashMap<usize, Vec<usize>>,
    /// Those of them in which every call that may collect must be a statepoint.
    managed: FxHashSet<usize>,
}

impl Index {
    /// Adds all of `functions` or none, and returns their addresses.
    fn add(&mut self, functions: Vec<Function>) -> Result<Vec<usize>, WalkError> {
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

    fn remove(&mut self, functions: &[usize]) {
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
