//! The interface for collectors.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use super::code::Code;
use super::found::{Derived, Found};
use super::globals::ListedGlobals;
use super::{Context, MapId, Root, WalkError, shadow};

/// Finds the roots of threads, and keeps a list of global ones.
///
/// It notices by itself which executable and libraries are loaded. Keep one for the life of the
/// process: once it has seen a stack, walking the same code again allocates nothing.
pub struct Roots {
    /// `visit_globals` updates it through a shared borrow.
    loaded: Mutex<Loaded>,
    registered: BTreeSet<usize>,
    found: Found,
    /// From every scan since the last `update_derived`.
    derived: Vec<Derived>,
}

/// What the executable and its libraries say of themselves.
#[derive(Default)]
struct Loaded {
    code: Code,
    globals: ListedGlobals,
}

fn code(loaded: &mut Mutex<Loaded>) -> &mut Code {
    &mut loaded
        .get_mut()
        .unwrap_or_else(PoisonError::into_inner)
        .code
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
            self.derived
                .drain(earlier..)
                .for_each(|derived| derived.update());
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
        self.found.clear();
        let sp = thread.newest_frame().sp();
        // SAFETY: the caller's promise.
        let frames = unsafe {
            self.walk_machine_stack(thread)?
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
        self.derived
            .drain(..)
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

    /// Calls `visitor` once for each global root that is not null: those that lowering listed in
    /// the executable and its loaded libraries, and those that were added.
    pub fn visit_globals(&self, visitor: impl FnMut(Root)) {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let Loaded { code, globals } = &mut *loaded;
        code.refresh();
        let listed = globals.slots(code.objects());
        let added = self.registered.iter();
        let added = added.filter(|&slot| listed.binary_search_by_key(slot, |it| it.0).is_err());
        let slots = listed
            .iter()
            .copied()
            .chain(added.map(|&slot| (slot, None)));
        let roots = slots.map(|(slot, space)| Root::new(slot, space));
        // SAFETY: listed slots are in loaded objects, and `add_global` requires readable ones.
        roots
            .filter(|root| !unsafe { root.is_null() })
            .for_each(visitor);
    }

    /// Adds the relocated stack map section of generated code; the bytes are not needed afterwards.
    /// The code's unwind tables go to the system's `__register_frame`, as they do for exceptions.
    pub fn register(&mut self, section: &[u8]) -> Result<MapId, WalkError> {
        code(&mut self.loaded).register(section)
    }

    /// Forgets a map before its code is freed, and returns whether it was registered.
    pub fn unregister(&mut self, map: MapId) -> bool {
        code(&mut self.loaded).unregister(map)
    }

    /// Returns the number of statepoint frames.
    ///
    /// # Safety
    /// As for `visit`.
    unsafe fn walk_machine_stack(&mut self, thread: &Context) -> Result<usize, WalkError> {
        let code = code(&mut self.loaded);
        code.refresh();
        let (mut frame, mut frames) = (thread.newest_frame(), 0);
        // A program with only a shadow stack needs no unwind tables.
        let mut more = code.may_have_maps();
        while more {
            let pc = frame.pc;
            // SAFETY: the frame is live, and the site is the one for its return address.
            let popped = unsafe {
                code.with_site(pc, |site| {
                    if let Some(statepoint) = &site.statepoint {
                        frames += 1;
                        self.found.add_frame(&frame, statepoint)?;
                    }
                    frame.pop(&site.step)
                })
            }?;
            more = popped.map_err(|reason| WalkError::Frame { pc, reason })?;
        }
        Ok(frames)
    }
}
