//! Freezing a thread's frames, so that any thread can walk them.

use std::arch::naked_asm;
use std::ffi::c_void;
use std::ptr;

use super::unwind::vector_words;
use super::{Frame, ShadowFrame, WORD};

/// The frames of a thread that is inside [`capture`].
#[derive(Debug)]
pub struct Context {
    /// The block that `save_registers` filled.
    saved: usize,
    pub(super) shadow_stack: usize,
    /// Each thread may choose its own.
    vector_words: usize,
}

/// Calls `body` with the frames of this thread's callers.
///
/// They do not change until `body` returns, so it can walk them itself, or lend the context to
/// another thread and then wait or block in native code. `shadow_stack` is this thread's value of
/// `llvm_gc_root_chain`, or null if the program has no shadow frames.
pub fn capture<R>(shadow_stack: *const ShadowFrame, body: impl FnOnce(&Context) -> R) -> R {
    extern "C-unwind" fn enter(saved: usize, closure: *mut c_void) {
        // SAFETY: `capture` passes this type, and outlives the call.
        let closure = unsafe { &mut *closure.cast::<&mut dyn FnMut(usize)>() };
        closure(saved);
    }

    let shadow_stack = shadow_stack as usize;
    let (mut body, mut result) = (Some(body), None);
    let mut closure: &mut dyn FnMut(usize) = &mut |saved| {
        result = body.take().map(|body| {
            body(&Context {
                saved,
                shadow_stack,
                vector_words: vector_words(),
            })
        })
    };
    // SAFETY: `enter` gets the argument that it expects.
    unsafe { save_registers(enter, ptr::from_mut(&mut closure).cast()) };
    result.expect("save_registers calls its argument")
}

/// As far as can be told: front ends also pass small integers as metadata.
pub(super) fn is_readable(address: usize) -> bool {
    address >= 4096
}

impl Context {
    pub(super) fn stack_pointer(&self) -> usize {
        self.newest_frame().sp()
    }

    /// The frame that called `save_registers`.
    pub(super) fn newest_frame(&self) -> Frame {
        let slot = |index| self.saved + index * WORD;
        let registers = SAVED
            .iter()
            .enumerate()
            .map(|(index, &number)| (number, slot(index)));
        // SAFETY: the block lives as long as the context, and ends with the return address.
        let pc = unsafe { super::load(slot(SAVED.len() - 1)) };
        let mut frame = Frame::new(pc, slot(SAVED.len()), registers);
        frame.vector_words = self.vector_words;
        frame
    }
}

/// The DWARF numbers of the registers in the block, in order.
#[cfg(target_arch = "x86_64")]
const SAVED: [u16; 7] = [15, 14, 13, 12, 6, 3, 16];
#[cfg(target_arch = "aarch64")]
const SAVED: [u16; 12] = [19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30];

type Enter = extern "C-unwind" fn(saved: usize, argument: *mut c_void);

/// Stores the callee-saved registers in a block on the stack, calls `enter(block, argument)`, and
/// loads them again, so that a collector can update a reference that is in one of them.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C-unwind" fn save_registers(enter: Enter, argument: *mut c_void) {
    naked_asm!(
        ".cfi_startproc",
        ".irp register, rbx, rbp, r12, r13, r14, r15",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_rel_offset \\register, 0",
        ".endr",
        "mov rax, rdi",
        "mov rdi, rsp",
        "sub rsp, 8",
        ".cfi_adjust_cfa_offset 8",
        "call rax",
        "add rsp, 8",
        ".cfi_adjust_cfa_offset -8",
        ".irp register, r15, r14, r13, r12, rbp, rbx",
        "pop \\register",
        ".cfi_adjust_cfa_offset -8",
        ".cfi_restore \\register",
        ".endr",
        "ret",
        ".cfi_endproc",
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C-unwind" fn save_registers(enter: Enter, argument: *mut c_void) {
    naked_asm!(
        ".cfi_startproc",
        "sub sp, sp, #96",
        ".cfi_def_cfa_offset 96",
        ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30",
        "str x\\n, [sp, #(\\n - 19) * 8]",
        ".cfi_rel_offset \\n, (\\n - 19) * 8",
        ".endr",
        "mov x9, x0",
        "mov x0, sp",
        "blr x9",
        ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30",
        "ldr x\\n, [sp, #(\\n - 19) * 8]",
        ".cfi_restore \\n",
        ".endr",
        "add sp, sp, #96",
        ".cfi_def_cfa_offset 0",
        "ret",
        ".cfi_endproc",
    )
}
