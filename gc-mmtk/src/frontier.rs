//! The order in which a minor collection follows fields.
//!
//! It goes depth first, so that objects which were made together stay together. But a field whose object
//! lies far from the last one waits in a short queue while that is fetched.

use std::arch::asm;
use std::mem;

const QUEUE: usize = 8;
/// The processor fetches this many bytes around an object by itself.
const NEAR: usize = 256;

/// Fields that hold plain addresses.
#[derive(Default)]
pub(crate) struct Frontier {
    stack: Vec<*mut usize>,
    queue: [*mut usize; QUEUE],
    /// How many fields have entered the queue, and how many have left it.
    entered: usize,
    left: usize,
    last_object: usize,
}

impl Frontier {
    #[inline(always)]
    pub(crate) fn push(&mut self, field: *mut usize) {
        self.stack.push(field);
    }

    /// Unless it `drains`, fields stay in the queue until others push them out.
    ///
    /// # Safety
    /// The fields must be readable.
    #[inline(always)]
    pub(crate) unsafe fn pop(&mut self, prefix: usize, drains: bool) -> Option<*mut usize> {
        // SAFETY: the caller's promise.
        let object_in = |field: *mut usize| unsafe { field.read_unaligned() };
        let field = loop {
            let Some(field) = self.stack.pop() else {
                if !drains || self.left == self.entered {
                    return None;
                }
                self.left += 1;
                break self.queue[(self.left - 1) % QUEUE];
            };
            if object_in(field).abs_diff(self.last_object) <= NEAR {
                break field;
            }
            prefetch(object_in(field) - prefix);
            let oldest = mem::replace(&mut self.queue[self.entered % QUEUE], field);
            self.entered += 1;
            if self.entered - self.left > QUEUE {
                self.left += 1;
                break oldest;
            }
        };
        self.last_object = object_in(field);
        Some(field)
    }
}

#[inline(always)]
fn prefetch(address: usize) {
    // SAFETY: a prefetch changes nothing, and never faults.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("prefetcht0 [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
