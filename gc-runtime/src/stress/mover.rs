//! One collection: it moves each live object, and checks each reference that it meets.

use super::audit::Audit;
use super::heap::{Heap, Stray};
use super::stacks::Stacks;
use crate::collector::{
    Outcome, Slot, Sweep, Tracer, collections, fail, fibers, model, visit_held, with_roots,
};

/// References below this are the program's own markers.
const FIRST_PAGE: usize = 4096;

#[derive(Default)]
pub(super) struct Mover {
    pub(super) heap: Heap,
    pub(super) stacks: Stacks,
    /// Present once a module has said that it has the write barrier.
    pub(super) audit: Option<Audit>,
    /// The addresses that this collection has met which are wrong unless they are static, with what holds
    /// each. They wait because the root finder, which knows static memory, is busy during a walk.
    suspects: Vec<(usize, &'static str)>,
    /// How many of the objects that this collection has reached were scanned, and told to its sweep.
    scanned: usize,
    told: usize,
    pub(super) frames: usize,
    pub(super) moved_roots: u64,
    pub(super) moved_objects: u64,
}

impl Mover {
    /// # Safety
    /// The program's tables and layout must be truthful, and each of its stacks suspended.
    pub(super) unsafe fn collect(&mut self) -> Outcome {
        let bytes_before = self.heap.bytes();
        (self.scanned, self.told) = (0, 0);
        // SAFETY: the caller's promise.
        unsafe {
            self.check_sizes();
            if let Some(audit) = &self.audit {
                audit.check(&self.heap);
            }
            self.move_roots();
            self.scan();
            let mut sweep = Sweep::begin(true);
            while sweep.step(self) {
                self.scan();
            }
            if let Some(problem) = self.first_problem(&self.suspects) {
                fail(format_args!(
                    "collection {} found that {problem}",
                    collections() + 1
                ));
            }
            self.suspects.clear();
            self.heap.flip(collections() + 1);
            if let Some(audit) = &mut self.audit {
                *audit = Audit::of(&self.heap);
            }
        }
        let objects = self.heap.objects().len() as u64;
        self.moved_objects += objects;
        Outcome {
            is_full: true,
            objects,
            bytes_before,
            bytes_after: self.heap.bytes(),
        }
    }

    /// Another collector would trust the layout, and copy too much or too little.
    unsafe fn check_sizes(&self) {
        for &object in self.heap.objects() {
            let given = self.heap.extent_of(object).map_or(0, |it| it.len());
            // SAFETY: it is an object.
            let claimed = unsafe { model().size(object) };
            if claimed != given {
                fail(format_args!(
                    "collection {} found that the object at {object:#x} has {given} bytes, and its \
                     layout says {claimed}",
                    collections() + 1
                ));
            }
        }
    }

    unsafe fn move_roots(&mut self) {
        let encodings = &model().encodings;
        let mut moved = 0;
        // SAFETY: the promise of `collect`; roots are valid slots.
        let mut update = |slot, holder| moved += u64::from(unsafe { self.update(slot, holder) });
        let walk = with_roots(|roots| {
            // SAFETY: the promise of `collect`.
            let walk = unsafe {
                roots.visit_fibers(fibers(), |it| update(encodings.root(it), "a stack root"))
            };
            let walk = walk.unwrap_or_else(|error| fail(error));
            roots.visit_globals(|it| update(encodings.root(it), "a global root"));
            walk
        });
        visit_held(true, |slot| update(slot, "a pinned or finalized reference"));
        self.frames += walk.frames;
        self.moved_roots += moved;
    }

    /// Updates the fields of each copy, until that makes no more.
    unsafe fn scan(&mut self) {
        let mut fields = Vec::new();
        while let Some(&old) = self.heap.reached.get(self.scanned) {
            self.scanned += 1;
            let (Some(copy), Some(extent)) = (self.heap.copy_of(old), self.heap.extent_of(old))
            else {
                unreachable!("what was reached is an object with a copy");
            };
            // SAFETY: the promise of `collect`.
            unsafe { model().visit_fields(copy, |slot| fields.push(slot)) };
            for slot in fields.drain(..) {
                let offset = slot.address().wrapping_sub(copy) as isize;
                let place = old.wrapping_add_signed(offset);
                if !(extent.start + size_of::<usize>()..extent.end).contains(&place) {
                    fail(format_args!(
                        "the layout names a field at offset {offset} of the object at {old:#x}, \
                         which is its header or lies outside it"
                    ));
                }
                // SAFETY: it lies in the copy.
                unsafe { self.update(slot, "a field of an object") };
            }
        }
    }

    /// Returns whether the slot leads to an object.
    ///
    /// # Safety
    /// The slot must be valid.
    unsafe fn update(&mut self, slot: Slot, holder: &'static str) -> bool {
        let encodings = &model().encodings;
        // SAFETY: the caller's promise.
        let reference = unsafe { encodings.load(slot) };
        for address in encodings.addresses(reference, Some(slot)) {
            if let Some(copy) = self.heap.forward(address) {
                // SAFETY: the caller's promise.
                unsafe { encodings.store(slot, copy | (reference ^ address)) };
                return true;
            }
        }
        let suspect = self.suspect(reference, Some(slot));
        self.suspects.extend(suspect.map(|it| (it, holder)));
        false
    }

    /// As [`Tracer::object`], for a reference that the program hands to a function.
    pub(super) fn checked_object(&self, reference: usize) -> Option<usize> {
        let object = self.object(reference);
        if object.is_none()
            && let Some(address) = self.suspect(reference, None)
            && let Some(problem) = self.first_problem(&[(address, "an argument of the collector")])
        {
            fail(problem);
        }
        object
    }

    /// The address in a reference that leads to no object, unless it is an immediate or leads to a live
    /// frame. Without tags, any odd value outside the heap passes too.
    fn suspect(&self, reference: usize, slot: Option<Slot>) -> Option<usize> {
        let encodings = &model().encodings;
        let address = encodings.addresses(reference, slot).min()?;
        let is_odd = !encodings.has_tags() && address % 2 == 1 && !self.heap.is_current(address);
        (address >= FIRST_PAGE && !is_odd && !self.stacks.contains(address)).then_some(address)
    }

    /// What is wrong with the first of them that is not in static memory.
    fn first_problem(&self, suspects: &[(usize, &str)]) -> Option<String> {
        let &(address, holder) = with_roots(|roots| {
            let is_static = roots.static_memory();
            suspects.iter().find(|it| !is_static(it.0))
        })?;
        let problem = match self.heap.classify(address) {
            Stray::Revoked(collection) => {
                format!("is stale: collection {collection} moved or freed its object")
            }
            Stray::Interior(offset) => format!("points {offset} bytes into an object"),
            Stray::Gap | Stray::Outside => "is not an object".to_owned(),
        };
        Some(format!("{holder}, {address:#x}, {problem}"))
    }
}

impl Tracer for Mover {
    fn object(&self, reference: usize) -> Option<usize> {
        let mut addresses = model().encodings.addresses(reference, None);
        addresses.find(|&it| self.heap.extent_of(it).is_some())
    }

    fn survivor(&self, object: usize) -> Option<usize> {
        self.heap.copy_of(object)
    }

    unsafe fn retain(&mut self, slot: Slot) {
        let holder = "a reference in an owned frame or an ephemeron";
        // SAFETY: the caller's promise.
        self.moved_roots += u64::from(unsafe { self.update(slot, holder) });
    }

    fn newly_reached(&mut self) -> Vec<usize> {
        let reached = &self.heap.reached;
        reached[std::mem::replace(&mut self.told, reached.len())..].to_vec()
    }
}
