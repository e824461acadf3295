//! The interface for collectors.

#[cfg(not(target_arch = "wasm32"))]
mod generated;
#[cfg(not(target_arch = "wasm32"))]
mod suspended;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use super::found::{Derived, Found};
use super::{Code, Context, Root, WalkError, off_heap, shadow};

/// Finds the roots of threads, and keeps a list of global ones.
///
/// It notices by itself which executable and libraries are loaded. Keep one for the life of the
/// process: once it has seen a stack, walking the same code again allocates nothing.
pub struct Roots {
    /// `visit_globals` updates it through a shared borrow.
    loaded: Mutex<Code>,
    registered: BTreeSet<usize>,
    /// The count and the stride of each added run, by its first slot.
    runs: BTreeMap<usize, [usize; 2]>,
    found: Found,
    /// From every scan since the last `update_derived`.
    derived: Vec<Derived>,
}

fn code(code: &mut Mutex<Code>) -> &mut Code {
    code.get_mut().unwrap_or_else(PoisonError::into_inner)
}

/// What a walk found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Statepoint and shadow frames.
    pub frames: usize,
    /// Calls of the visitor.
    pub roots: usize,
    /// Derived pointers.
    pub derived: usize,
}

impl Default for Roots {
    fn default() -> Self {
        Self::new()
    }
}

impl Roots {
    /// Locates the tables of the objects that are loaded now, while their files are in place.
    pub fn new() -> Self {
        let mut loaded = Mutex::default();
        code(&mut loaded).refresh();
        Self {
            loaded,
            registered: BTreeSet::new(),
            runs: BTreeMap::new(),
            found: Found::default(),
            derived: Vec::new(),
        }
    }

    /// Calls `visitor` once for each root of a thread, then moves derived pointers with their
    /// bases. Null references are left out. After an error, nothing has been visited.
    ///
    /// # Safety
    /// The stack maps, unwind tables and shadow stack of the thread must be truthful, and nothing
    /// else may use its frames meanwhile.
    pub unsafe fn visit(
        &mut self,
        thread: &Context,
        visitor: impl FnMut(Root),
    ) -> Result<Counts, WalkError> {
        let earlier = self.derived.len();
        // SAFETY: the caller's promise; the borrow keeps the thread inside `capture`.
        unsafe {
            let counts = self.scan(thread, visitor)?;
            self.update_derived_since(earlier);
            Ok(counts)
        }
    }

    /// Like [`visit`](Self::visit), for a collector that queues slots and updates them later.
    /// It must then call [`update_derived`](Self::update_derived).
    ///
    /// # Safety
    /// As for `visit`.
    pub unsafe fn scan(
        &mut self,
        thread: &Context,
        visitor: impl FnMut(Root),
    ) -> Result<Counts, WalkError> {
        code(&mut self.loaded).refresh();
        // SAFETY: the caller's promise.
        unsafe { self.scan_stack(thread, visitor) }
    }

    /// # Safety
    /// As for `visit`, and the code must have been refreshed.
    unsafe fn scan_stack(
        &mut self,
        thread: &Context,
        visitor: impl FnMut(Root),
    ) -> Result<Counts, WalkError> {
        self.found.clear();
        let sp = thread.stack_pointer();
        // SAFETY: the caller's promise.
        let frames = unsafe {
            code(&mut self.loaded).walk(thread, &mut self.found)?
                + shadow::walk(thread.shadow_stack, sp, &mut self.found)?
        };
        let derived = self.found.derived.len();
        self.derived.append(&mut self.found.derived);
        let roots = self.found.roots();
        let counts = Counts {
            frames,
            roots: roots.len(),
            derived,
        };
        roots.for_each(visitor);
        Ok(counts)
    }

    /// Moves the derived pointers of all scanned threads with their bases.
    ///
    /// # Safety
    /// Those threads must still be inside the same calls of [`capture`](super::capture).
    pub unsafe fn update_derived(&mut self) {
        // SAFETY: the caller's promise.
        unsafe { self.update_derived_since(0) }
    }

    /// # Safety
    /// As for `update_derived`.
    unsafe fn update_derived_since(&mut self, earlier: usize) {
        // SAFETY: the caller's promise.
        self.derived
            .drain(earlier..)
            .for_each(|derived| unsafe { derived.update() });
    }

    /// Makes `slot` a root for [`visit_globals`](Self::visit_globals). Adding it again does nothing.
    ///
    /// # Safety
    /// It must stay readable until it is removed.
    pub unsafe fn add_global(&mut self, slot: *mut usize) {
        self.registered.insert(slot as usize);
    }

    /// Undoes `add_global`, and returns whether that had been called.
    pub fn remove_global(&mut self, slot: *mut usize) -> bool {
        self.registered.remove(&(slot as usize))
    }

    /// Makes `count` slots, `stride` bytes apart, roots for [`visit_globals`](Self::visit_globals),
    /// as the hook `off-heap.add` asks. Returns false if this replaces a run with the same `first`.
    ///
    /// # Safety
    /// They must stay readable until they are removed, and no other run may have one of them.
    pub unsafe fn add_run(&mut self, first: *mut usize, count: usize, stride: usize) -> bool {
        self.runs.insert(first as usize, [count, stride]).is_none()
    }

    /// Undoes `add_run`, and returns whether that had been called.
    pub fn remove_run(&mut self, first: *mut usize) -> bool {
        self.runs.remove(&(first as usize)).is_some()
    }

    /// Calls `visitor` once for each global root that is not null: those that lowering listed in
    /// the executable, its loaded libraries and registered code, and those that were added.
    pub fn visit_globals(&self, visitor: impl FnMut(Root)) {
        let mut code = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        code.refresh();
        let listed = code.listed_globals();
        let runs = self.runs.iter();
        let in_runs =
            runs.flat_map(|(&first, &[count, stride])| off_heap::slots([first, count, stride]));
        let in_runs = in_runs.filter(|slot| !self.registered.contains(slot));
        let added = self.registered.iter().copied().chain(in_runs);
        let added = added.filter(|slot| listed.binary_search_by_key(slot, |it| it.0).is_err());
        let slots = listed.iter().copied().chain(added.map(|slot| (slot, None)));
        let roots = slots.map(|(slot, space)| Root::new(slot, space));
        // SAFETY: listed slots are in loaded objects, and added ones must be readable.
        roots
            .filter(|root| !unsafe { root.is_null() })
            .for_each(visitor);
    }
}
