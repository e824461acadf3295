//! The code of one function: fixed-size records, one operand pool and a table of constants.

mod annotations;
mod layout;
mod prefetch;
mod tracked;

pub use tracked::TrackedValue;

use rustc_hash::FxHashMap;

use super::names::{NamePool, NameRef};
use super::{
    Attachment, Block, Constant, DetailsId, Inst, Opcode, ThinList, Type, Value, ValueKind,
};
use crate::Context;
use crate::diagnostic::SourceId;

/// No instruction, block or position.
const NONE: u32 = u32::MAX;

#[derive(Debug, Clone)]
struct InstRecord {
    opcode: Opcode,
    ty: Type,
    details: DetailsId,
    operands_start: u32,
    operands_len: u32,
    attachments_start: u32,
    attachments_len: u16,
    name: NameRef,
    offset: u32,
    block: u32,
    previous: u32,
    next: u32,
}

const _: () = assert!(size_of::<InstRecord>() == 44);

#[derive(Debug, Clone)]
struct BlockRecord {
    name: NameRef,
    first: u32,
    last: u32,
    previous: u32,
    next: u32,
    placed: bool,
}

type ConstantEntries = FxHashMap<Constant, Value>;

/// The code of one function.
///
/// Creating an instruction or a block and placing it are separate steps. There are no use lists:
/// record replacements, then apply them in one sweep with [`Body::replace_values`].
#[derive(Debug, Clone)]
pub struct Body {
    params: ThinList<(Type, NameRef)>,
    insts: Vec<InstRecord>,
    blocks: Vec<BlockRecord>,
    first_block: u32,
    last_block: u32,
    operands: Vec<Value>,
    attachments: ThinList<Attachment>,
    names: NamePool,
    constants: Vec<(Constant, Type)>,
    /// Finds entries of `constants`. Dropped between passes, and rebuilt on demand.
    constant_entries: Option<Box<ConstantEntries>>,
    source: Option<SourceId>,
    tracked: Option<Box<tracked::Table>>,
}

impl Body {
    /// A body with parameters of these types, and no blocks.
    pub fn new(params: &[Type]) -> Self {
        Self {
            params: params.iter().map(|&ty| (ty, NameRef::default())).collect(),
            insts: Vec::new(),
            blocks: Vec::new(),
            first_block: NONE,
            last_block: NONE,
            operands: Vec::new(),
            attachments: ThinList::new(),
            names: NamePool::default(),
            constants: Vec::new(),
            constant_entries: None,
            source: None,
            tracked: None,
        }
    }

    /// Its parameters.
    #[doc(hidden)]
    pub fn params(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        (0..self.params.len()).map(Value::param)
    }

    /// How many instructions were ever created: the length of a side table.
    #[doc(hidden)]
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// How many blocks were ever created: the length of a side table.
    #[doc(hidden)]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The length of a side table for parameters and instructions together.
    #[doc(hidden)]
    pub fn local_count(&self) -> usize {
        self.params.len() + self.insts.len()
    }

    /// The place of a parameter or an instruction in such a table.
    #[inline]
    #[doc(hidden)]
    pub fn local_index(&self, value: Value) -> Option<usize> {
        match value.kind() {
            ValueKind::Param(position) => Some(position),
            ValueKind::Inst(inst) => Some(self.params.len() + inst.index()),
            ValueKind::Block(_) | ValueKind::Constant(_) => None,
        }
    }

    /// Creates an instruction that is in no block yet.
    #[inline]
    #[doc(hidden)]
    pub fn create_inst(
        &mut self,
        opcode: Opcode,
        ty: Type,
        details: DetailsId,
        operands: &[Value],
    ) -> Inst {
        self.insts.push(InstRecord {
            opcode,
            ty,
            details,
            operands_start: self.operands.len() as u32,
            operands_len: operands.len() as u32,
            attachments_start: 0,
            attachments_len: 0,
            name: NameRef::default(),
            offset: NONE,
            block: NONE,
            previous: NONE,
            next: NONE,
        });
        // Most have so few that a call of `memcpy` would take longer.
        match *operands {
            [only] => self.operands.push(only),
            [first, second] => self.operands.extend_from_slice(&[first, second]),
            _ => self.operands.extend_from_slice(operands),
        }
        Inst::from_index(self.insts.len() - 1)
    }

    /// Changes what an instruction computes. It keeps its place, name, metadata and users.
    #[doc(hidden)]
    pub fn redefine(
        &mut self,
        inst: Inst,
        opcode: Opcode,
        ty: Type,
        details: DetailsId,
        operands: &[Value],
    ) {
        let record = &mut self.insts[inst.index()];
        (record.opcode, record.ty, record.details) = (opcode, ty, details);
        self.set_operands(inst, operands);
    }

    /// What an instruction does.
    #[inline]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst.index()].opcode
    }

    /// False only if no instruction has this opcode. It is far quicker than a walk through the blocks.
    #[doc(hidden)]
    pub fn may_have(&self, opcode: Opcode) -> bool {
        self.insts.iter().any(|record| record.opcode == opcode)
    }

    /// The instruction that defines `value`, if it has this opcode.
    #[inline]
    pub fn defined_by(&self, value: Value, opcode: Opcode) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.opcode(inst) == opcode)
    }

    /// The flags and fixed parts of an instruction.
    #[inline]
    #[doc(hidden)]
    pub fn details(&self, inst: Inst) -> DetailsId {
        self.insts[inst.index()].details
    }

    /// Changes the flags and fixed parts of an instruction.
    #[doc(hidden)]
    pub fn set_details(&mut self, inst: Inst, details: DetailsId) {
        self.insts[inst.index()].details = details;
    }

    /// The type of a value; `void` for an instruction without a result.
    #[inline]
    pub fn type_of(&self, value: impl Into<Value>) -> Type {
        match value.into().kind() {
            ValueKind::Inst(inst) => self.insts[inst.index()].ty,
            ValueKind::Param(position) => self.params[position].0,
            ValueKind::Block(_) => Type::LABEL,
            ValueKind::Constant(entry) => self.constants[entry].1,
        }
    }

    /// The operands of an instruction, laid out as its [`Opcode`] says.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        let record = &self.insts[inst.index()];
        &self.operands[record.operands_start as usize..][..record.operands_len as usize]
    }

    /// The operands of an instruction, to change them.
    #[inline]
    #[doc(hidden)]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Value] {
        let record = &self.insts[inst.index()];
        &mut self.operands[record.operands_start as usize..][..record.operands_len as usize]
    }

    /// Gives an instruction other operands, of any number.
    #[doc(hidden)]
    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        let record = &mut self.insts[inst.index()];
        let fits = operands.len() <= record.operands_len as usize;
        record.operands_len = operands.len() as u32;
        if fits {
            self.operands_mut(inst).copy_from_slice(operands);
        } else {
            record.operands_start = self.operands.len() as u32;
            self.operands.extend_from_slice(operands);
        }
    }

    /// The values of a phi, each with the block that it comes from.
    #[doc(hidden)]
    pub fn incoming(&self, phi: Inst) -> impl Iterator<Item = (Value, Block)> {
        let pairs = self.operands(phi).chunks_exact(2);
        pairs.filter_map(|pair| Some((pair[0], pair[1].as_block()?)))
    }

    /// Passes every operand of every instruction through `replacement`, once.
    pub fn replace_values(&mut self, mut replacement: impl FnMut(Value) -> Value) {
        let tracked = self.tracked.iter_mut().flat_map(|table| table.values_mut());
        tracked.for_each(|value| *value = replacement(*value));
        for operand in &mut self.operands {
            *operand = replacement(*operand);
        }
    }

    /// The operand by which this body refers to a constant or a global.
    #[doc(hidden)]
    pub fn import(&mut self, context: &Context, constant: Constant) -> Value {
        /// Up to this many, a search is faster than an index.
        const FEW: usize = 48;
        if self.constant_entries.is_none() && self.constants.len() < FEW {
            let known = self.constants.iter().rposition(|it| it.0 == constant);
            return Value::constant(known.unwrap_or_else(|| {
                self.constants
                    .push((constant, context.constant(constant).ty));
                self.constants.len() - 1
            }));
        }
        let entries = self.constant_entries.get_or_insert_with(|| {
            let entries = self.constants.iter().enumerate();
            let entries = entries.map(|(entry, &(held, _))| (held, Value::constant(entry)));
            Box::new(entries.collect())
        });
        *entries.entry(constant).or_insert_with(|| {
            self.constants
                .push((constant, context.constant(constant).ty));
            Value::constant(self.constants.len() - 1)
        })
    }

    /// The constant that an operand refers to.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<Constant> {
        match value.kind() {
            ValueKind::Constant(entry) => Some(self.constants[entry].0),
            _ => None,
        }
    }

    /// The value of an operand that is an integer constant.
    #[inline]
    pub fn int(&self, context: &Context, value: Value) -> Option<i64> {
        context.as_int(self.constant(value)?)
    }

    /// The table of constants, in the order of [`ValueKind::Constant`]. It may have unused entries.
    #[doc(hidden)]
    pub fn constants(&self) -> impl ExactSizeIterator<Item = Constant> {
        self.constants.iter().map(|&(constant, _)| constant)
    }

    /// Passes every entry of the table through `replacement`, which must keep its type.
    #[doc(hidden)]
    pub fn replace_constants(&mut self, mut replacement: impl FnMut(Constant) -> Constant) {
        for (constant, _) in &mut self.constants {
            *constant = replacement(*constant);
        }
        self.constant_entries = None;
    }

    /// Passes every type of a parameter or an instruction, and every constant, through a replacement.
    #[doc(hidden)]
    pub fn retype(
        &mut self,
        context: &Context,
        mut new_type: impl FnMut(Type) -> Type,
        mut new_constant: impl FnMut(Constant) -> Constant,
    ) {
        let params = self.params.iter_mut().map(|it| &mut it.0);
        for ty in params.chain(self.insts.iter_mut().map(|it| &mut it.ty)) {
            *ty = new_type(*ty);
        }
        for (constant, ty) in &mut self.constants {
            *constant = new_constant(*constant);
            *ty = context.try_constant(*constant).map_or(*ty, |it| it.ty);
        }
        self.constant_entries = None;
    }

    /// Empties it as [`Body::new`] would, but keeps its memory for the next function.
    #[doc(hidden)]
    pub fn reset(&mut self, params: &[Type]) {
        self.params.clear();
        self.params
            .extend(params.iter().map(|&ty| (ty, NameRef::default())));
        self.insts.clear();
        self.blocks.clear();
        (self.first_block, self.last_block) = (NONE, NONE);
        self.operands.clear();
        self.attachments.clear();
        self.names.clear();
        if let Some(entries) = &mut self.constant_entries {
            entries.clear();
            entries.shrink_to(4 * self.constants.len().max(64));
        }
        self.constants.clear();
        self.source = None;
    }

    /// Its contents with no spare memory. It must be [`Body::reset`] before it is used again.
    #[doc(hidden)]
    pub fn take_compact(&mut self) -> Self {
        /// Above this, a copy would raise the peak by more than reuse saves.
        const LARGEST_COPY: usize = 1 << 14;
        if self.insts.len() > LARGEST_COPY {
            self.shrink_to_fit();
            return std::mem::replace(self, Self::new(&[]));
        }
        let entries = self.constant_entries.take();
        let copy = self.clone();
        self.constant_entries = entries;
        copy
    }

    /// Gives back spare memory, when no more changes are coming soon.
    #[doc(hidden)]
    pub fn shrink_to_fit(&mut self) {
        self.insts.shrink_to_fit();
        self.blocks.shrink_to_fit();
        self.operands.shrink_to_fit();
        self.attachments.shrink_to_fit();
        self.names.shrink_to_fit();
        self.constants.shrink_to_fit();
        self.constant_entries = None;
    }
}
