//! From a frame to its caller, by the unwind tables.
//!
//! A stack map's frame size would be simpler, but it is wrong wherever x86 code pushes arguments,
//! and absent for dynamic, realigned and foreign frames. The system's unwinder walks only its own
//! thread and interprets the tables anew each time. So it just finds a table, and `gimli` turns
//! that into a [`Step`] that can be kept.

use std::ops::Range;
use std::slice;

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameOffset, EndianSlice, NativeEndian, RegisterRule,
    UnwindContext, UnwindExpression, UnwindSection,
};
use smallvec::SmallVec;

use super::base::is_base;
use super::formula::Formula;
use super::load;

#[cfg(target_arch = "x86_64")]
const STACK_POINTER: u16 = 7;
#[cfg(target_arch = "x86_64")]
const RETURN_ADDRESS: u16 = 16;
#[cfg(target_arch = "aarch64")]
const STACK_POINTER: u16 = 31;
#[cfg(target_arch = "aarch64")]
const RETURN_ADDRESS: u16 = 30;
/// Vector registers come later, and hold no reference across a call.
const REGISTERS: usize = 1 + if STACK_POINTER > RETURN_ADDRESS {
    STACK_POINTER
} else {
    RETURN_ADDRESS
} as usize;

pub(super) type Reason = &'static str;
const NO_TABLE: Reason = "it has no unwind table (mark it uwtable, or compile with -funwind-tables; \
     if it starts a fiber, enter that through the runtime)";
pub(super) const BAD_TABLE: Reason = "its unwind table is malformed";
pub(super) const UNSUPPORTED: Reason = "its unwind table has a rule that is not supported";
const LOST_REGISTER: Reason = "it needs a register that no callee saved";

type Section = EhFrame<EndianSlice<'static, NativeEndian>>;

/// One frame of a stopped thread.
pub(crate) struct Frame {
    /// The return address into it.
    pub(crate) pc: usize,
    sp: usize,
    /// The length of its thread's scalable vectors, in words.
    pub(super) vector_words: usize,
    /// Where each register's value is stored, or 0.
    homes: [usize; REGISTERS],
}

impl Frame {
    pub(crate) fn new(pc: usize, sp: usize, known: impl Iterator<Item = (u16, usize)>) -> Self {
        let mut homes = [0; REGISTERS];
        known.for_each(|(register, home)| homes[usize::from(register)] = home);
        Self {
            pc,
            sp,
            vector_words: vector_words(),
            homes,
        }
    }

    pub(crate) fn sp(&self) -> usize {
        self.sp
    }

    /// The address of the word that this frame will find in `register`.
    pub(super) fn home(&self, register: u16) -> Result<usize, Reason> {
        let home = self.homes.get(usize::from(register));
        home.copied().filter(|&home| home != 0).ok_or(LOST_REGISTER)
    }

    /// The value of `register`, plus `offset`.
    ///
    /// # Safety
    /// The frame must be live and its thread stopped.
    pub(super) unsafe fn relative(&self, register: u16, offset: i64) -> Result<usize, Reason> {
        let value = match register {
            STACK_POINTER => self.sp,
            // SAFETY: homes are slots of newer frames, which are live too.
            _ => unsafe { load(self.home(register)?) },
        };
        Ok(value.wrapping_add(offset as usize))
    }

    /// Becomes the caller's frame, or returns false at the end of the stack.
    ///
    /// # Safety
    /// As for `relative`, and `step` must be the one for `self.pc`.
    pub(crate) unsafe fn pop(&mut self, step: &Step) -> Result<bool, Reason> {
        let Some(cfa) = step.cfa else {
            return Ok(false);
        };
        // SAFETY: the table describes this frame, so the addresses that it gives are in it.
        unsafe {
            let cfa = cfa.evaluate(self)?;
            let callee = Self { ..*self };
            for &(register, saved) in &step.saved {
                self.homes[usize::from(register)] = match saved {
                    Saved::Nowhere => 0,
                    Saved::InFrame(offset) => cfa.wrapping_add(offset as usize),
                    Saved::InRegister(other) => callee.home(other).unwrap_or(0),
                    Saved::At(formula) => formula.evaluate(&callee)?,
                };
            }
            self.pc = strip_signature(load(self.home(RETURN_ADDRESS)?));
            self.sp = cfa;
            if (self.pc, self.sp) == (callee.pc, callee.sp) {
                return Err(BAD_TABLE);
            }
        }
        Ok(self.pc != 0)
    }
}

#[cfg(target_arch = "x86_64")]
fn strip_signature(pc: usize) -> usize {
    pc
}

/// Removes a pointer authentication code.
#[cfg(target_arch = "aarch64")]
fn strip_signature(mut pc: usize) -> usize {
    // SAFETY: `xpaclri` changes only x30, and does nothing on processors that lack it.
    unsafe { std::arch::asm!("hint #7", inout("x30") pc, options(nomem, nostack, pure)) };
    pc
}

/// The length of this thread's scalable vectors in words, which DWARF calls `VG`; 0 without them.
pub(super) fn vector_words() -> usize {
    #[cfg(target_arch = "aarch64")]
    if std::arch::is_aarch64_feature_detected!("sve") {
        let words;
        // SAFETY: this is `cntd x0`, which the processor has.
        unsafe { std::arch::asm!(".inst 0x04e0e3e0", out("x0") words, options(nomem, nostack)) };
        return words;
    }
    0
}

/// How to leave the frame at one return address.
pub(crate) struct Step {
    /// The start of the function.
    pub(super) function: usize,
    /// The end of its entry in the unwind tables, less one.
    pub(super) table: usize,
    /// The caller's stack pointer; the oldest frame has none.
    cfa: Option<Formula>,
    saved: SmallVec<[(u16, Saved); 12]>,
}

impl Step {
    /// Whether the distance from the stack pointer to the caller depends on the length of vectors.
    pub(super) fn is_scalable(&self) -> bool {
        self.cfa.is_some_and(Formula::is_scalable)
    }
}

/// Where a function keeps its caller's value of a register.
#[derive(Clone, Copy)]
enum Saved {
    Nowhere,
    InFrame(i64),
    InRegister(u16),
    At(Formula),
}

/// Scratch space for reading unwind tables.
#[derive(Default)]
pub(crate) struct Unwinder(UnwindContext<usize>);

impl Unwinder {
    /// The step for the return address `pc`.
    pub(crate) fn step(&mut self, pc: usize) -> Result<Step, Reason> {
        // A call that never returns may be the last instruction of its function.
        let call = pc.wrapping_sub(1);
        let (section, bases, offset) = match find_table(call) {
            Err(reason) => return entry_point_step(pc).ok_or(reason),
            Ok(table) => table,
        };
        let entry = section.fde_from_offset(&bases, offset, Section::cie_from_offset);
        let entry = entry.or(Err(BAD_TABLE))?;
        let row = entry.unwind_info_for_address(&section, &bases, &mut self.0, call as u64);
        let row = row.or(Err(BAD_TABLE))?;
        let compile = |expression: UnwindExpression<usize>| {
            let expression = expression.get(&section).or(Err(BAD_TABLE))?;
            Formula::compile(expression.operations(entry.cie().encoding()))
        };

        let mut cfa = Some(match *row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                Formula::relative(register.0, offset)
            }
            CfaRule::Expression(expression) => compile(expression)?,
        });
        let mut saved = SmallVec::new();
        for (register, rule) in row
            .registers()
            .filter(|(r, _)| usize::from(r.0) < REGISTERS)
        {
            let place = match *rule {
                RegisterRule::SameValue => continue,
                RegisterRule::Undefined if register.0 == RETURN_ADDRESS => {
                    cfa = None;
                    break;
                }
                RegisterRule::Offset(offset) => Saved::InFrame(offset),
                RegisterRule::Register(other) => Saved::InRegister(other.0),
                RegisterRule::Expression(expression) => Saved::At(compile(expression)?),
                _ => Saved::Nowhere,
            };
            saved.push((register.0, place));
        }
        let function = entry.initial_address() as usize;
        Ok(Step {
            function,
            table: bounds(&section).end - 1,
            cfa: cfa.filter(|_| !is_base(function)),
            saved,
        })
    }
}

/// A static executable does not register the table of `_start`, the oldest frame.
fn entry_point_step(pc: usize) -> Option<Step> {
    const ENTRY_POINT_SIZE: usize = 64;
    // SAFETY: `getauxval` has no preconditions.
    let function = unsafe { libc::getauxval(libc::AT_ENTRY) } as usize;
    (pc.wrapping_sub(function) < ENTRY_POINT_SIZE).then(|| Step {
        function,
        table: 0,
        cfa: None,
        saved: SmallVec::new(),
    })
}

unsafe extern "C" {
    /// Searches the loaded objects, and the tables that a JIT gave to `__register_frame`.
    fn _Unwind_Find_FDE(pc: usize, bases: &mut [usize; 3]) -> *const u32;
}

/// The part of `.eh_frame` from a common entry to the end of the entry for `pc`, and that one's
/// offset in it.
fn find_table(pc: usize) -> Result<(Section, BaseAddresses, EhFrameOffset), Reason> {
    let mut bases = [0; 3];
    // SAFETY: any address may be looked up.
    let entry = unsafe { _Unwind_Find_FDE(pc, &mut bases) };
    if entry.is_null() {
        return Err(NO_TABLE);
    }
    // SAFETY: an entry starts with its length, then the distance back to its common entry.
    let [length, distance] = unsafe { entry.cast::<[u32; 2]>().read_unaligned() };
    if length == u32::MAX {
        return Err(UNSUPPORTED);
    }
    let start = (entry as usize + 4).wrapping_add_signed(-(distance.cast_signed() as isize));
    let offset = (entry as usize).checked_sub(start).ok_or(UNSUPPORTED)?;
    // SAFETY: both entries are in one section, which stays mapped while its code is on a stack.
    let bytes = unsafe { slice::from_raw_parts(start as *const u8, offset + 4 + length as usize) };
    let mut section = EhFrame::new(bytes, NativeEndian);
    if cfg!(target_arch = "aarch64") {
        section.set_vendor(gimli::Vendor::AArch64);
    }
    let [text, data, _] = bases.map(|base| base as u64);
    let bases = BaseAddresses::default()
        .set_eh_frame(start as u64)
        .set_text(text)
        .set_got(data);
    Ok((section, bases, EhFrameOffset(offset)))
}

fn bounds(section: &Section) -> Range<usize> {
    let bytes = gimli::Section::reader(section).slice().as_ptr_range();
    bytes.start as usize..bytes.end as usize
}

/// The `.eh_frame` of a generated function, from its common entry on.
pub(super) fn section_from(function: usize) -> Option<Range<usize>> {
    let mut section = bounds(&find_table(function).ok()?.0);
    loop {
        // SAFETY: `__register_frame` takes a list that ends with an entry of length 0.
        match unsafe { (section.end as *const u32).read_unaligned() } {
            0 | u32::MAX => return Some(section),
            length => section.end += size_of::<u32>() + length as usize,
        }
    }
}

/// Where [`section_from`] would start.
pub(super) fn common_entry(function: usize) -> Option<usize> {
    Some(bounds(&find_table(function).ok()?.0).start)
}
