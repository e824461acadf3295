//! The shadow stack, in LLVM's layout.

use std::slice;

use super::found::{Found, with_spaces};
use super::{WORD, WalkError, is_readable, load};
use crate::stackmap::{Space, tagged_runs};

/// The upper half of metadata that gives the space of its slot.
const SPACE_TAG: u64 = 0x7E4F;

/// The head of a frame that `llvm_gc_root_chain` points to; its roots follow.
#[repr(C)]
#[derive(Debug)]
pub struct ShadowFrame {
    caller: *const ShadowFrame,
    map: *const FrameMap,
}

/// Followed by the metadata of the first `with_metadata` roots.
#[repr(C)]
struct FrameMap {
    roots: u32,
    with_metadata: u32,
}

/// Adds the roots of all frames from `newest`, and returns the number of frames.
///
/// # Safety
/// `newest` must be 0 or the chain of a stopped thread, whose stack pointer is `sp`.
pub(super) unsafe fn walk(newest: usize, sp: usize, found: &mut Found) -> Result<usize, WalkError> {
    let (mut address, mut frames) = (newest, 0_usize);
    // Inlining leaves frames in any order, so a cycle is found by Brent's method.
    let mut landmark = 0;
    while address != 0 {
        if address < sp || address == landmark || !address.is_multiple_of(WORD) {
            return Err(WalkError::ShadowFrame { address });
        }
        frames += 1;
        if frames.is_power_of_two() {
            landmark = address;
        }
        // SAFETY: the chain links live frames.
        unsafe {
            let frame = address as *const ShadowFrame;
            add_frame(frame, found);
            address = (*frame).caller as usize;
        }
    }
    Ok(frames)
}

/// # Safety
/// The frame must be live, and aligned metadata beyond the first page readable.
unsafe fn add_frame(frame: *const ShadowFrame, found: &mut Found) {
    // SAFETY: a live frame has a map, and as many roots as that says.
    unsafe {
        let map = (*frame).map;
        let (slots, metadata) = (frame.add(1) as usize, map.add(1) as usize);
        for index in 0..(*map).roots as usize {
            let slot = slots + index * WORD;
            let has_metadata = index < (*map).with_metadata as usize;
            let metadata = if has_metadata {
                load(metadata + index * WORD)
            } else {
                0
            };
            // Front ends also pass small integers and byte strings.
            let is_word = is_readable(metadata) && metadata.is_multiple_of(size_of::<u64>());
            let words = metadata as *const u64;
            let tag = if is_word { words.read() } else { 0 };
            if metadata == 0 {
                found.add(slot, None);
            } else if let Some(count) = tagged_runs(tag as i64) {
                let groups = slice::from_raw_parts(words.add(1).cast(), count);
                with_spaces(groups).for_each(|(run, space)| found.add_run(load(slot), run, space));
            } else if tag >> 32 == SPACE_TAG {
                found.add(slot, Some(Space::from_code(tag as u32)));
            } else {
                found.add_with_metadata(slot, metadata);
            }
        }
    }
}
