//! The roots of code that a JIT has generated.

use std::ffi::c_void;

use super::{Roots, code};
use crate::walk::registered::Key;
use crate::walk::{MapId, WalkError};

impl Roots {
    /// Adds the frames and the globals of a module that a JIT has loaded. `tables` is the address of
    /// the symbol that `tenure lower --jit` exports. Call it before any of the module's code runs.
    ///
    /// # Safety
    /// `tables` must be null or have a readable word, and the module must stay loaded until
    /// [`remove_code`](Self::remove_code).
    pub unsafe fn add_code(&mut self, tables: *const c_void) -> Result<(), WalkError> {
        // SAFETY: the caller's promise.
        unsafe { code(&mut self.loaded).add_module(tables as usize) }
    }

    /// Lets walks cross generated code that holds no references, such as that of another compiler.
    pub fn add_unmanaged_code(
        &mut self,
        start: *const c_void,
        size: usize,
    ) -> Result<(), WalkError> {
        let start = start as usize;
        code(&mut self.loaded).add_unmanaged(start..start.saturating_add(size))
    }

    /// Undoes `add_code` or `add_unmanaged_code`, and returns whether that had been called. Call it
    /// before the code is freed, when none of it is on a stack.
    pub fn remove_code(&mut self, address: *const c_void) -> bool {
        code(&mut self.loaded).remove(Key::Address(address as usize))
    }

    /// Gives a test of whether an address lies in a loaded object, or in a variable of a module that was added.
    pub(crate) fn static_memory(&mut self) -> impl Fn(usize) -> bool {
        let code = code(&mut self.loaded);
        code.refresh();
        |address| code.is_static(address)
    }

    /// Adds only the relocated stack map section of generated code, in either format; the bytes are
    /// not needed afterwards. Its unwind tables must have gone to the system's `__register_frame`.
    pub fn register(&mut self, section: &[u8]) -> Result<MapId, WalkError> {
        code(&mut self.loaded).add_map(section)
    }

    /// Forgets a map before its code is freed, and returns whether it was registered.
    pub fn unregister(&mut self, map: MapId) -> bool {
        code(&mut self.loaded).remove(Key::Map(map))
    }
}
