//! Finds stores that went round the write barrier.

use rustc_hash::{FxHashMap, FxHashSet};

use super::heap::Heap;
use crate::collector::{collections, fail, model};

/// The state that the last collection left. A newer object needs no barrier yet.
#[derive(Default)]
pub(super) struct Audit {
    old: Vec<usize>,
    /// The reference in each of their fields, by its address.
    fields: FxHashMap<usize, usize>,
    /// The objects that a barrier has named since.
    written: FxHashSet<usize>,
}

impl Audit {
    /// # Safety
    /// The layout must be truthful.
    pub(super) unsafe fn of(heap: &Heap) -> Self {
        let (model, mut fields) = (model(), FxHashMap::default());
        for &object in heap.objects() {
            // SAFETY: the caller's promise.
            unsafe {
                model.visit_fields(object, |slot| {
                    fields.insert(slot.address(), model.encodings.load(slot));
                });
            }
        }
        Self {
            old: heap.objects().to_vec(),
            fields,
            written: FxHashSet::default(),
        }
    }

    pub(super) fn note_barrier(&mut self, object: usize) {
        self.written.insert(object);
    }

    /// # Safety
    /// As for `of`, and nothing may have moved since.
    pub(super) unsafe fn check(&self, heap: &Heap) {
        let model = model();
        for &object in self.old.iter().filter(|it| !self.written.contains(it)) {
            let check_field = |slot| {
                // SAFETY: the caller's promise.
                let reference = unsafe { model.encodings.load(slot) };
                let mut addresses = model.encodings.addresses(reference, Some(slot));
                if self.fields.get(&slot.address()) != Some(&reference)
                    && addresses.any(|it| heap.extent_of(it).is_some())
                {
                    fail(format_args!(
                        "collection {} found that a reference was stored without the write barrier, \
                         at offset {} of the object at {object:#x}",
                        collections() + 1,
                        slot.address().wrapping_sub(object) as isize
                    ));
                }
            };
            // SAFETY: the caller's promise.
            unsafe { model.visit_fields(object, check_field) };
        }
    }
}
