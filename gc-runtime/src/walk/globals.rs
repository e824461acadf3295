//! The global roots that lowering listed in the section `tenure_globals`.

use std::ops::Range;
use std::slice;

use super::found::with_spaces;
use crate::stackmap::Space;

/// An address or an offset, a count and a stride. A narrower address is padded.
pub(super) type Group = [u64; 3];

/// Sorted, and each once: several modules may list one variable.
pub(super) type Slots = Vec<(usize, Option<Space>)>;

/// Replaces `slots` with those of `tables`. Leaves out each group whose address `accepts` rejects.
///
/// # Safety
/// The tables must be loaded.
#[cold]
pub(super) unsafe fn read<'a>(
    slots: &mut Slots,
    tables: impl Iterator<Item = &'a Range<usize>>,
    mut accepts: impl FnMut(&Range<usize>, usize) -> bool,
) {
    slots.clear();
    for table in tables.filter(|it| !it.is_empty()) {
        let count = table.len() / size_of::<Group>();
        // SAFETY: the table is loaded, and holds aligned groups.
        let groups = unsafe { slice::from_raw_parts(table.start as *const Group, count) };
        for ([address, count, stride], space) in with_spaces(groups) {
            if accepts(table, address) {
                slots.extend((0..count).map(|index| (address + index * stride, space)));
            }
        }
    }
    // A module that knows only one encoding may list a slot without its space.
    slots.sort_unstable_by_key(|&(slot, space)| (slot, space.is_none()));
    slots.dedup_by_key(|it| it.0);
}
