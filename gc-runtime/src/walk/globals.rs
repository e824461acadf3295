//! The global roots that lowering listed in the section `tenure_globals`.

use std::slice;

use super::Objects;

/// `count` references that lie `stride` bytes apart.
#[repr(C)]
struct Group {
    address: usize,
    count: usize,
    stride: usize,
}

#[derive(Default)]
pub(super) struct ListedGlobals {
    /// Sorted, and each once: several modules may list one variable.
    slots: Vec<usize>,
    /// The generation of objects for which the slots are complete.
    complete_for: Option<(u64, u64)>,
}

impl ListedGlobals {
    /// The slots of `objects`, which must have been refreshed.
    pub(super) fn slots(&mut self, objects: &Objects) -> &[usize] {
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
            for group in unsafe { slice::from_raw_parts(table.start as *const Group, count) } {
                if objects.contains(group.address) {
                    let slot = |index| group.address + index * group.stride;
                    self.slots.extend((0..group.count).map(slot));
                } else {
                    // Another thread's `dlopen` has not relocated the library yet, so none of its
                    // code has run.
                    self.complete_for = None;
                }
            }
        }
        self.slots.sort_unstable();
        self.slots.dedup();
    }
}
