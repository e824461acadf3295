//! Hints for the processor's cache.

use super::Body;

impl Body {
    /// Starts to load it into the cache. A pass over a large module would else wait for each line in turn.
    #[doc(hidden)]
    pub fn prefetch(&self) {
        prefetch(&self.blocks);
        prefetch(&self.insts);
        prefetch(&self.operands);
        prefetch(&self.constants);
    }
}

fn prefetch<T>(items: &[T]) {
    const LINE: usize = 64;
    /// More would push the first lines out again.
    const MOST_BYTES: usize = 32 << 10;
    for offset in (0..size_of_val(items).min(MOST_BYTES)).step_by(LINE) {
        prefetch_line(items.as_ptr().cast::<i8>().wrapping_add(offset));
    }
}

#[cfg(target_arch = "x86_64")]
#[inline]
fn prefetch_line(address: *const i8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every such processor has SSE, and a hint accesses no memory.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address) }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch_line(_: *const i8) {}
