//! Single operands by name, for code that knows the opcode. [`Body::view`] is for code that does not.

use super::{Body, Inst, Opcode, Value};

/// Each panics if the instruction lacks the operand, which a well-formed one never does.
#[doc(hidden)]
impl Body {
    /// What a cast, a unary operation or a `resume` takes; the base of a `getelementptr`; or the
    /// aggregate or vector that is read, changed or shuffled.
    #[inline]
    pub fn input(&self, inst: Inst) -> Value {
        self.operands(inst)[0]
    }

    /// The two sides of arithmetic, logic or a comparison.
    #[inline]
    pub fn sides(&self, inst: Inst) -> (Value, Value) {
        let operands = self.operands(inst);
        (operands[0], operands[1])
    }

    /// The address that a `load`, `store`, `cmpxchg` or `atomicrmw` accesses.
    #[inline]
    pub fn accessed(&self, access: Inst) -> Value {
        self.operands(access)[usize::from(self.opcode(access) == Opcode::Store)]
    }

    /// The value that a `store`, `cmpxchg` or `atomicrmw` is given to write.
    #[inline]
    pub fn stored(&self, write: Inst) -> Value {
        self.operands(write)[match self.opcode(write) {
            Opcode::CmpXchg => 2,
            Opcode::AtomicRmw => 1,
            _ => 0,
        }]
    }

    /// The indices of a `getelementptr`.
    #[inline]
    pub fn gep_indices(&self, gep: Inst) -> &[Value] {
        &self.operands(gep)[1..]
    }

    /// The condition of a `select`.
    #[inline]
    pub fn condition(&self, select: Inst) -> Value {
        self.operands(select)[0]
    }

    /// The two values that a `select` picks from.
    #[inline]
    pub fn arms(&self, select: Inst) -> &[Value] {
        &self.operands(select)[1..]
    }

    /// What an `insertvalue` or an `insertelement` puts in.
    #[inline]
    pub fn inserted(&self, insert: Inst) -> Value {
        self.operands(insert)[1]
    }

    /// The lane that an `extractelement` or an `insertelement` names.
    #[inline]
    pub fn lane(&self, inst: Inst) -> Value {
        self.operands(inst)[1 + usize::from(self.opcode(inst) == Opcode::InsertElement)]
    }

    /// The mask of a `shufflevector`.
    #[inline]
    pub fn shuffle_mask(&self, shuffle: Inst) -> Value {
        self.operands(shuffle)[2]
    }

    /// The token that a `gc.relocate` or a `gc.result` takes.
    #[inline]
    pub fn token(&self, call: Inst) -> Value {
        self.argument(call, 0)
    }

    /// An argument of a call, without the look-ups that [`Body::call`] makes.
    #[inline]
    pub fn argument(&self, call: Inst, position: usize) -> Value {
        self.operands(call)[1 + position]
    }
}
