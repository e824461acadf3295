//! The global roots that lowering listed in the section `tenure_globals`.

use std::slice;

use super::Objects;
use super::found::with_spaces;
use crate::stackmap::Space;

/// An address, a count and a stride.
type Group = [usize; 3];

#[derive(Default)]
pub(super) struct ListedGlobals {
    /// Sorted, and each once: several modules may list one variable.
    slots: Vec<(usize, Option<Space>)>,
    /// The generation of objects for which the slots are complete.
    complete_for: Option<(u64, u64)>,
}

impl ListedGlobals {
    /// The slots of `objects`, which must have been refreshed.
    pub(super) fn slots(&mut self, objects: &Objects) -> &[(usize, Option<Space>)] {
        if self.complete_for != Some(objects.generation()) {
            self.read(objects);
        }
        &self.slots
    }

    #[cold]
    fn read(&mut self, objects: &Objects) {
        self.slots.clear();
        self.complete_for = Some(objects.generation());
        for table in objects.global_tables() {
            let count = table.len() / size_of::<Group>();
            // SAFETY: the section is loaded, and holds aligned groups.
            let groups = unsafe { slice::from_raw_parts(table.start as *const Group, count) };
            for ([address, count, stride], space) in with_spaces(groups) {
                if objects.contains(address) {
                    let slot = |index| (address + index * stride, space);
                    self.slots.extend((0..count).map(slot));
                } else {
                    // Another thread's `dlopen` has not relocated the library yet, so none of its
                    // code has run.
                    self.complete_for = None;
                }
            }
        }
        // A module that knows only one encoding may list a slot without its space.
        self.slots
            .sort_unstable_by_key(|&(slot, space)| (slot, space.is_none()));
        self.slots.dedup_by_key(|it| it.0);
    }
}
