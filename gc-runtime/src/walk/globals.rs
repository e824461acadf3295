//! The global roots that lowering listed in the section `tenure_globals`.

use std::ops::Range;
use std::slice;

use super::found::with_spaces;
use crate::stackmap::Space;

/// An address or an offset, a count and a stride. A narrower address is padded.
pub(super) type Group = [u64; 3];

/// Sorted, and each once: several modules may list one variable.
pub(super) type Slots = Vec<(usize, Option<Space>)>;

/// A group with its space.
pub(super) type Listed = ([usize; 3], Option<Space>);

/// # Safety
/// The table must stay loaded while the result is in use.
pub(super) unsafe fn read(table: &Range<usize>) -> impl Iterator<Item = Listed> + use<> {
    with_spaces(match table.len() / size_of::<Group>() {
        0 => &[],
        // SAFETY: the table is loaded, and holds aligned groups.
        count => unsafe { slice::from_raw_parts(table.start as *const Group, count) },
    })
}

/// Replaces `slots` with those of `groups`.
#[cold]
pub(super) fn expand(slots: &mut Slots, groups: impl Iterator<Item = Listed>) {
    slots.clear();
    for ([address, count, stride], space) in groups {
        slots.extend((0..count).map(|index| (address + index * stride, space)));
    }
    // A module that knows only one encoding may list a slot without its space.
    slots.sort_unstable_by_key(|&(slot, space)| (slot, space.is_none()));
    slots.dedup_by_key(|it| it.0);
}
