//! Sizes, alignments and offsets.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::Target;
use crate::Context;
use crate::ir::{
    Constant, ConstantKind, GlobalId, GlobalKind, Module, ModuleId, Opcode, Type, TypeKind,
};
use crate::strategy::Compressed;

/// How a module's types lie in memory. Sizes are in bytes, and saturate.
///
/// `llc` replaces a module's `target datalayout` with that of its target, so this does too. The
/// module's own counts only where stock `llc` does not know the triple.
#[derive(Debug)]
pub struct DataLayout {
    scalars: Arc<Scalars>,
    /// Structs share parts, so without this a walk could be exponential.
    structs: RwLock<FxHashMap<Type, Arc<StructLayout>>>,
}

#[derive(Debug, Clone)]
struct Scalars {
    /// Bits and alignment, by address space.
    pointers: BTreeMap<u32, (u32, u64)>,
    /// Alignments by width in bits.
    integers: BTreeMap<u32, u64>,
    floats: BTreeMap<u32, u64>,
    vectors: BTreeMap<u32, u64>,
}

impl Scalars {
    fn read(target: Target, layout: &str) -> Arc<Self> {
        let bits = target.pointer_bits();
        let mut scalars = Self {
            pointers: [(0, (bits, u64::from(bits / 8)))].into(),
            integers: [(8, 1), (16, 2), (32, 4), (64, 8)].into(),
            floats: BTreeMap::new(),
            vectors: BTreeMap::new(),
        };
        for specification in layout.split('-') {
            scalars.apply(specification);
        }
        Arc::new(scalars)
    }

    /// Specifications that do not bear on sizes are passed over.
    fn apply(&mut self, specification: &str) -> Option<()> {
        let mut fields = specification.split(':');
        let (kind, subject) = fields.next()?.split_at_checked(1)?;
        let mut number = || fields.next()?.parse::<u32>().ok();
        let bytes = |bits: u32| u64::from(bits / 8).max(1);
        let table = match kind {
            "p" => {
                let space = subject.trim_start_matches(char::is_alphabetic);
                let pointer = (number()?.max(8), bytes(number()?));
                self.pointers.insert(space.parse().unwrap_or(0), pointer);
                return Some(());
            }
            "i" => &mut self.integers,
            "f" => &mut self.floats,
            "v" => &mut self.vectors,
            _ => return None,
        };
        table.insert(subject.parse().ok()?, bytes(number()?));
        Some(())
    }
}

#[derive(Debug)]
struct StructLayout {
    size: u64,
    align: u64,
    offsets: Vec<u64>,
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}

impl DataLayout {
    /// The layout of a module.
    #[doc(hidden)]
    pub fn of(module: &Module) -> Self {
        // Many steps ask, and for a small module reading the layout each time would show.
        thread_local!(static LAST: Cell<Option<(Target, Arc<Scalars>)>> = const { Cell::new(None) });
        let target = Target::of(module);
        let scalars = match target.layout {
            Some(text) => {
                let last = LAST.take().filter(|(known, _)| *known == target);
                let scalars = last.map_or_else(|| Scalars::read(target, text), |it| it.1);
                LAST.set(Some((target, scalars.clone())));
                scalars
            }
            None => {
                let own = module.data_layout.as_deref().unwrap_or_default();
                Scalars::read(target, &String::from_utf8_lossy(own))
            }
        };
        let structs = RwLock::default();
        Self { scalars, structs }
    }

    /// The same, with 32 bits for each reference that the module's strategies compress.
    #[doc(hidden)]
    pub fn with_references(context: &Context, module: ModuleId) -> Self {
        let mut layout = Self::of(context.module(module));
        let narrow = (8 * Compressed::BYTES as u32, Compressed::BYTES);
        for space in context.compressed_spaces(module).into_keys() {
            (Arc::make_mut(&mut layout.scalars).pointers).insert(space, narrow);
        }
        layout
    }

    fn pointer(&self, address_space: u32) -> (u32, u64) {
        let listed = self.scalars.pointers.get(&address_space);
        *listed.unwrap_or_else(|| &self.scalars.pointers[&0])
    }

    /// The width of a pointer into this address space.
    #[doc(hidden)]
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).0
    }

    /// The width of a scalar or a vector, without padding.
    fn bits(&self, context: &Context, ty: Type) -> u64 {
        match *context.type_kind(ty) {
            TypeKind::Int(bits) => bits.into(),
            TypeKind::Float(kind) => kind.bits().into(),
            TypeKind::Pointer(space) => self.pointer_bits(space).into(),
            TypeKind::Vector { len, element, .. } => {
                self.bits(context, element).saturating_mul(len.into())
            }
            _ => 0,
        }
    }

    /// How many bytes a load or a store touches; for a scalable vector, the least number.
    #[doc(hidden)]
    pub fn access_size(&self, context: &Context, ty: Type) -> u64 {
        match context.is_aggregate(ty) {
            true => self.size_of(context, ty),
            false => self.bits(context, ty).div_ceil(8),
        }
    }

    /// The distance between the elements of an array of this type.
    pub fn size_of(&self, context: &Context, ty: Type) -> u64 {
        match *context.type_shape(ty) {
            TypeKind::Array { len, element } => self.size_of(context, element).saturating_mul(len),
            TypeKind::Struct { .. } => self.struct_layout(context, ty).size,
            _ => round_up(self.access_size(context, ty), self.align_of(context, ty)),
        }
    }

    /// The alignment that the ABI requires.
    #[doc(hidden)]
    pub fn align_of(&self, context: &Context, ty: Type) -> u64 {
        let listed_or_natural = |table: &BTreeMap<u32, u64>| {
            let bits = u32::try_from(self.bits(context, ty)).unwrap_or(u32::MAX);
            let natural = u64::from(bits).div_ceil(8).next_power_of_two();
            table.get(&bits).copied().unwrap_or(natural)
        };
        match *context.type_shape(ty) {
            TypeKind::Int(bits) => {
                let wider = self.scalars.integers.range(bits..).next();
                let nearest = wider.or(self.scalars.integers.last_key_value());
                nearest.map_or(1, |(_, &align)| align)
            }
            TypeKind::Float(_) => listed_or_natural(&self.scalars.floats),
            TypeKind::Vector { .. } => listed_or_natural(&self.scalars.vectors),
            TypeKind::Pointer(space) => self.pointer(space).1,
            TypeKind::Array { element, .. } => self.align_of(context, element),
            TypeKind::Struct { .. } => self.struct_layout(context, ty).align,
            _ => 1,
        }
    }

    /// Where a member of a struct or an array begins.
    pub fn offset_of(&self, context: &Context, aggregate: Type, index: u64) -> Option<u64> {
        match *context.type_shape(aggregate) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => {
                self.size_of(context, element).checked_mul(index)
            }
            TypeKind::Struct { .. } => {
                let layout = self.struct_layout(context, aggregate);
                layout.offsets.get(usize::try_from(index).ok()?).copied()
            }
            _ => None,
        }
    }

    /// What a `getelementptr` over `ty` adds to its address, if every index is known.
    #[doc(hidden)]
    pub fn offset_by(
        &self,
        context: &Context,
        mut ty: Type,
        indices: impl Iterator<Item = Option<i64>>,
    ) -> Option<i64> {
        let mut total = 0_i64;
        for (depth, index) in indices.enumerate() {
            let index = index?;
            match *context.type_shape(ty) {
                _ if depth == 0 => {}
                TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => ty = element,
                _ => {
                    total = total.wrapping_add(self.offset_of(context, ty, index as u64)? as i64);
                    ty = context.member_type(ty, index as u64)?;
                    continue;
                }
            }
            let stride = match context.type_shape(ty) {
                _ if index == 0 => continue,
                TypeKind::Vector { scalable: true, .. } => return None,
                _ => self.size_of(context, ty),
            };
            total = total.wrapping_add(index.wrapping_mul(stride as i64));
        }
        Some(total)
    }

    /// The variable that a constant points into, and where.
    #[doc(hidden)]
    pub fn place_of(&self, context: &Context, mut address: Constant) -> Option<(GlobalId, i64)> {
        let mut offset = 0_i64;
        for _ in 0..Context::MAX_NESTING {
            let data = context.constant(context.without_casts(address));
            match data.kind {
                ConstantKind::Global(global) => match context.global(global).kind {
                    GlobalKind::Alias(target) => address = target,
                    _ => return Some((global, offset)),
                },
                ConstantKind::Expression(Opcode::GetElementPtr, details) => {
                    let indices = data.operands.get(1..)?.iter().map(|&it| context.as_int(it));
                    let step = self.offset_by(context, context.details(details).ty?, indices)?;
                    offset = offset.wrapping_add(step);
                    address = *data.operands.first()?;
                }
                _ => return None,
            }
        }
        None
    }

    /// The type of the member, at any depth, that begins at an offset and has no members itself.
    #[doc(hidden)]
    pub fn scalar_at(&self, context: &Context, mut ty: Type, mut offset: u64) -> Option<Type> {
        loop {
            (ty, offset) = match context.type_shape(ty) {
                &TypeKind::Array { element, .. } => {
                    (element, offset.checked_rem(self.size_of(context, element))?)
                }
                TypeKind::Struct { fields, .. } => {
                    let starts = &self.struct_layout(context, ty).offsets;
                    let index = starts.partition_point(|&it| it <= offset).checked_sub(1)?;
                    (fields[index], offset - starts[index])
                }
                _ => return (offset == 0).then_some(ty),
            };
        }
    }

    fn struct_layout(&self, context: &Context, ty: Type) -> Arc<StructLayout> {
        let known = self.structs.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(layout) = known.get(&ty) {
            return layout.clone();
        }
        drop(known);
        let mut layout = StructLayout {
            size: 0,
            align: 1,
            offsets: Vec::new(),
        };
        if let TypeKind::Struct { fields, packed } = context.type_shape(ty) {
            for &field in fields {
                let align = match packed {
                    true => 1,
                    false => self.align_of(context, field),
                };
                let offset = round_up(layout.size, align);
                layout.offsets.push(offset);
                layout.size = offset.saturating_add(self.size_of(context, field));
                layout.align = layout.align.max(align);
            }
        }
        layout.size = round_up(layout.size, layout.align);
        let mut known = self.structs.write().unwrap_or_else(PoisonError::into_inner);
        known.entry(ty).or_insert(Arc::new(layout)).clone()
    }
}
