//! What stands for the machine's stack and the loader on wasm32: there are only shadow frames, and
//! one table of globals.

use std::hint::black_box;
use std::ptr;

use super::found::Found;
use super::globals::{self, Slots};
use super::{ShadowFrame, WalkError};

/// The frames of a thread that is inside [`capture`].
#[derive(Debug)]
pub struct Context {
    pub(super) shadow_stack: usize,
}

impl Context {
    /// Older frames lie above it, in the stack of linear memory.
    pub(super) fn stack_pointer(&self) -> usize {
        ptr::from_ref(self) as usize
    }
}

/// Calls `body` with the frames of its callers. `shadow_stack` is the value of `llvm_gc_root_chain`.
#[inline(never)]
pub fn capture<R>(shadow_stack: *const ShadowFrame, body: impl FnOnce(&Context) -> R) -> R {
    let shadow_stack = shadow_stack as usize;
    body(black_box(&Context { shadow_stack }))
}

/// Constants start in the first page, all of which can be read.
pub(super) fn is_readable(address: usize) -> bool {
    const PAGE: usize = 1 << 16;
    address != 0 && address / PAGE < std::arch::wasm32::memory_size::<0>()
}

unsafe extern "C" {
    /// The linker defines both, since lowering gives each module an entry.
    static __start_tenure_globals: u8;
    static __stop_tenure_globals: u8;
}

pub(super) struct Code(Slots);

impl Default for Code {
    fn default() -> Self {
        let table =
            &raw const __start_tenure_globals as usize..&raw const __stop_tenure_globals as usize;
        let mut slots = Slots::new();
        // SAFETY: the linker has put the table there.
        globals::expand(&mut slots, unsafe { globals::read(&table) });
        Self(slots)
    }
}

impl Code {
    pub(super) fn refresh(&mut self) {}

    pub(super) fn listed_globals(&mut self) -> &Slots {
        &self.0
    }

    pub(super) unsafe fn walk(&mut self, _: &Context, _: &mut Found) -> Result<usize, WalkError> {
        Ok(0)
    }
}

/// Names the function at `address`, for a message.
pub(super) fn describe(address: usize) -> String {
    format!("the code at {address:#x}")
}
