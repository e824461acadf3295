//! The roots of stacks that are suspended.

use super::{Counts, Roots, code};
use crate::walk::{Context, Fibers, Root, WalkError};

impl Roots {
    /// [`visit`](Self::visit) for each suspended stack, in no order. After an error, some may have
    /// been visited. The visitor must not use `fibers`.
    ///
    /// # Safety
    /// As for `visit`. No stack may have been freed while it was suspended, unless it was
    /// [forgotten](Fibers::forget).
    pub unsafe fn visit_fibers(
        &mut self,
        fibers: &Fibers,
        visitor: impl FnMut(Root),
    ) -> Result<Counts, WalkError> {
        // SAFETY: the caller's promise.
        unsafe { self.walk_fibers(fibers, visitor, true) }
    }

    /// [`scan`](Self::scan) for each suspended stack.
    ///
    /// # Safety
    /// As for [`visit_fibers`](Self::visit_fibers).
    pub unsafe fn scan_fibers(
        &mut self,
        fibers: &Fibers,
        visitor: impl FnMut(Root),
    ) -> Result<Counts, WalkError> {
        // SAFETY: the caller's promise.
        unsafe { self.walk_fibers(fibers, visitor, false) }
    }

    /// # Safety
    /// As for `visit_fibers`.
    unsafe fn walk_fibers(
        &mut self,
        fibers: &Fibers,
        mut visitor: impl FnMut(Root),
        updates_derived: bool,
    ) -> Result<Counts, WalkError> {
        code(&mut self.loaded).refresh();
        let (mut total, earlier) = (Counts::default(), self.derived.len());
        for &stack in fibers.lock().iter() {
            // SAFETY: the caller's promise; the lock keeps the stack inside `capture`.
            unsafe {
                let counts = self.scan_stack(&*(stack as *const Context), &mut visitor)?;
                total.frames += counts.frames;
                total.roots += counts.roots;
                total.derived += counts.derived;
                if updates_derived {
                    self.update_derived_since(earlier);
                }
            }
        }
        Ok(total)
    }
}
