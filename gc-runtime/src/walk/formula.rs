//! The expressions of unwind tables, reduced to a form that is quick to evaluate.

use gimli::{Operation, OperationIter, Reader};
use smallvec::SmallVec;

use super::load;
use super::unwind::{BAD_TABLE, Frame, Reason, UNSUPPORTED};

/// The pseudo-register `VG` of AArch64: the length of a scalable vector, in words.
const VECTOR_WORDS: u16 = 46;

/// `register + offset + scale * VG`, or the word there. Frames with scalable vectors, GCC's
/// realigned frames and the signal trampoline need no more of DWARF's expressions.
#[derive(Clone, Copy, Default)]
pub(super) struct Formula {
    register: Option<u16>,
    offset: i64,
    scale: i64,
    indirect: bool,
}

impl Formula {
    pub(super) fn relative(register: u16, offset: i64) -> Self {
        match register {
            VECTOR_WORDS if cfg!(target_arch = "aarch64") => Self {
                scale: 1,
                ..Self::constant(offset)
            },
            _ => Self {
                register: Some(register),
                ..Self::constant(offset)
            },
        }
    }

    fn constant(offset: i64) -> Self {
        Self {
            offset,
            ..Self::default()
        }
    }

    pub(super) fn compile(mut operations: OperationIter<impl Reader>) -> Result<Self, Reason> {
        let mut stack = SmallVec::<[Self; 4]>::new();
        while let Some(operation) = operations.next().or(Err(BAD_TABLE))? {
            let mut pop = || stack.pop().filter(|it| !it.indirect).ok_or(UNSUPPORTED);
            let result = match operation {
                Operation::RegisterOffset {
                    register, offset, ..
                } => Self::relative(register.0, offset),
                Operation::SignedConstant { value } => Self::constant(value),
                Operation::UnsignedConstant { value } => Self::constant(value as i64),
                Operation::PlusConstant { value } => pop()?.plus(Self::constant(value as i64))?,
                Operation::Plus => pop()?.plus(pop()?)?,
                Operation::Minus => pop()?.times(Self::constant(-1))?.plus(pop()?)?,
                Operation::Mul => pop()?.times(pop()?)?,
                Operation::Deref {
                    size: 8,
                    space: false,
                    ..
                } => Self {
                    indirect: true,
                    ..pop()?
                },
                _ => return Err(UNSUPPORTED),
            };
            stack.push(result);
        }
        stack.pop().ok_or(BAD_TABLE)
    }

    pub(super) fn is_scalable(self) -> bool {
        self.scale != 0
    }

    fn plus(self, other: Self) -> Result<Self, Reason> {
        if self.register.is_some() && other.register.is_some() {
            return Err(UNSUPPORTED);
        }
        Ok(Self {
            register: self.register.or(other.register),
            offset: self.offset.wrapping_add(other.offset),
            scale: self.scale.wrapping_add(other.scale),
            indirect: false,
        })
    }

    fn times(self, other: Self) -> Result<Self, Reason> {
        let (term, factor) = if other.scale == 0 {
            (self, other)
        } else {
            (other, self)
        };
        if self.register.or(other.register).is_some() || factor.scale != 0 {
            return Err(UNSUPPORTED);
        }
        Ok(Self {
            scale: term.scale.wrapping_mul(factor.offset),
            ..Self::constant(term.offset.wrapping_mul(factor.offset))
        })
    }

    /// # Safety
    /// The formula must come from the table of `frame`, which must be live.
    pub(super) unsafe fn evaluate(self, frame: &Frame) -> Result<usize, Reason> {
        let offset = self
            .offset
            .wrapping_add(self.scale.wrapping_mul(frame.vector_words as i64));
        // SAFETY: the caller's promise.
        unsafe {
            let address = frame.relative(self.register.ok_or(UNSUPPORTED)?, offset)?;
            Ok(if self.indirect {
                load(address)
            } else {
                address
            })
        }
    }
}
