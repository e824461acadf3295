//! The frame at which a walk ends.
//!
//! It is known by its code, so a stack needs no record in its thread, and may move to another. Its
//! unwind table is an ordinary one: exceptions and debuggers go on past it.

use std::arch::naked_asm;
use std::ffi::c_void;
use std::ptr;

/// Calls `body`. A walk that starts in it sees no older frame.
pub(super) fn call_as_base<R>(body: impl FnOnce() -> R) -> R {
    extern "C-unwind" fn enter(closure: *mut c_void) {
        // SAFETY: `call_as_base` passes this type, and outlives the call.
        let closure = unsafe { &mut *closure.cast::<&mut dyn FnMut()>() };
        closure();
    }

    let (mut body, mut result) = (Some(body), None);
    let mut closure: &mut dyn FnMut() = &mut || result = body.take().map(|body| body());
    // SAFETY: `enter` gets the argument that it expects.
    unsafe { base_frame(ptr::from_mut(&mut closure).cast(), enter) };
    result.expect("base_frame calls its argument")
}

pub(super) fn is_base(function: usize) -> bool {
    function == base_frame as *const () as usize
}

type Enter = extern "C-unwind" fn(argument: *mut c_void);

/// In assembly, since a compiler may copy, merge or inline any other function.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C-unwind" fn base_frame(argument: *mut c_void, enter: Enter) {
    naked_asm!(
        ".cfi_startproc",
        "sub rsp, 8",
        ".cfi_adjust_cfa_offset 8",
        "call rsi",
        "add rsp, 8",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        ".cfi_endproc",
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C-unwind" fn base_frame(argument: *mut c_void, enter: Enter) {
    naked_asm!(
        ".cfi_startproc",
        "str x30, [sp, #-16]!",
        ".cfi_def_cfa_offset 16",
        ".cfi_rel_offset 30, 0",
        "blr x1",
        "ldr x30, [sp], #16",
        ".cfi_def_cfa_offset 0",
        ".cfi_restore 30",
        "ret",
        ".cfi_endproc",
    )
}
