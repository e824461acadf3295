//! Explains a memory fault.

use std::ffi::{c_int, c_void};
use std::{mem, ptr};

use super::STRESS;
use super::heap::Stray;
use crate::collector::{collections, fail};
use crate::walk::{Frame, Unwinder, describe};

const SIGNAL_STACK_SIZE: usize = 1 << 20;
/// A fault this close to the stack pointer is taken for an overflow.
const STACK_REACH: usize = 4096;
const CALLERS_SHOWN: usize = 2;

/// The handler gets its own stack, so that it also reports an overflow of the program's.
pub(super) fn install() {
    let stack = vec![0_u8; SIGNAL_STACK_SIZE].leak();
    let stack = libc::stack_t {
        ss_sp: stack.as_mut_ptr().cast(),
        ss_flags: 0,
        ss_size: stack.len(),
    };
    // SAFETY: the stack is never freed, zero is a valid `sigaction`, and the handler has the
    // signature that `SA_SIGINFO` asks for.
    unsafe {
        libc::sigaltstack(&stack, ptr::null_mut());
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
        for signal in [libc::SIGSEGV, libc::SIGBUS] {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

/// Allocates and reads files, which is tolerable here: the fault is synchronous, and this never
/// returns to the interrupted code.
extern "C" fn on_fault(_signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both records.
    let (address, code, context) = unsafe {
        (
            (*info).si_addr() as usize,
            (*info).si_code,
            &*context.cast::<libc::ucontext_t>(),
        )
    };
    let frame = interrupted_frame(&context.uc_mcontext);
    let on_stack = address.abs_diff(frame.sp()) < STACK_REACH;
    let place = place(frame);
    let mover = STRESS.get().and_then(|it| it.mover.try_lock().ok());
    let total = collections();
    match mover.map(|it| it.heap.classify(address)) {
        Some(Stray::Revoked(collection)) => fail(format_args!(
            "stale reference used in {place}: collection {collection} of {total} moved or freed the object at {address:#x}"
        )),
        _ if on_stack => fail(format_args!("stack overflow in {place}")),
        // x86-64 gives no address with a general protection fault.
        _ if code == libc::SI_KERNEL => fail(format_args!(
            "invalid access in {place}: the address is misaligned, or outside the address space"
        )),
        _ => fail(format_args!("invalid access to {address:#x} in {place}")),
    }
}

/// The faulting function may be a helper such as `memcpy`, so its callers are named too.
fn place(mut frame: Frame) -> String {
    let mut unwinder = Unwinder::default();
    let mut names = vec![describe(frame.pc - 1)];
    while names.len() <= CALLERS_SHOWN && names.last().is_some_and(|name| name != "`main`") {
        let step = unwinder.step(frame.pc);
        // SAFETY: the interrupted frames are live, and the step is the one for this frame.
        match step.and_then(|step| unsafe { frame.pop(&step) }) {
            Ok(true) => names.push(describe(frame.pc - 1)),
            _ => break,
        }
    }
    names.join(", called from ")
}

/// Its `pc` is one past the faulting address, as a return address would be.
#[cfg(target_arch = "x86_64")]
fn interrupted_frame(machine: &libc::mcontext_t) -> Frame {
    let register = |name: c_int| &machine.gregs[name as usize];
    let homes = [(3, libc::REG_RBX), (6, libc::REG_RBP)];
    let homes = homes.map(|(number, name)| (number, ptr::from_ref(register(name)) as usize));
    let (pc, sp) = (
        *register(libc::REG_RIP) as usize,
        *register(libc::REG_RSP) as usize,
    );
    Frame::new(pc.saturating_add(1), sp, homes.into_iter())
}

#[cfg(target_arch = "aarch64")]
fn interrupted_frame(machine: &libc::mcontext_t) -> Frame {
    let homes = machine
        .regs
        .iter()
        .map(|register| ptr::from_ref(register) as usize);
    Frame::new(
        (machine.pc as usize).saturating_add(1),
        machine.sp as usize,
        (0..).zip(homes),
    )
}
