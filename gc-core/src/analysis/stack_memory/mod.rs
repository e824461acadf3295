//! Which bytes of a function's stack memory hold references.
//!
//! An object's type says so first. Typed accesses add to that, since an optimiser may have reduced
//! the type to bytes, and copies between stack objects carry references from one to the other.
//! So do the functions of the module to which an object is lent.

mod callees;
mod places;
mod runs;
mod survey;
mod tables;
pub(super) mod variables;
mod word;

pub use callees::{Callees, Stray};
pub use runs::Run;

use self::places::Places;
use self::survey::Survey;
use self::word::Word;
use super::{Cfg, DataLayout};
use crate::Context;
use crate::emit::resize;
use crate::ir::{Attachment, Body, Builder, GlobalId, Inst, Opcode, Type, TypeKind, Value};
use crate::strategy::GcStrategy;

/// An `alloca` or a `byval` parameter.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StackObject {
    /// Its address.
    pub address: Value,
    /// Its type; for an `alloca` with a count, that of one element.
    pub ty: Type,
    /// Its size in bytes, if that is constant.
    pub size: Option<u64>,
    /// Its references, none of them twice.
    pub runs: Vec<Run>,
    /// Why the runs cannot be trusted, if they cannot.
    #[doc(hidden)]
    pub conflict: Option<Conflict>,
    align: Option<u64>,
}

impl StackObject {
    /// Writes code that computes its bytes, as an `i64`.
    #[doc(hidden)]
    pub fn compute_size(&self, layout: &DataLayout, builder: &mut Builder) -> Value {
        let alloca = self.address.as_inst();
        let elements = alloca.and_then(|it| builder.body().operands(it).first().copied());
        let elements = elements.unwrap_or_else(|| builder.int(Type::I64, 1));
        let elements = resize(builder, Opcode::ZExt, elements, Type::I64);
        let element_size = layout.size_of(builder.context(), self.ty);
        let element_size = builder.int(Type::I64, element_size as i64);
        builder.binary(Opcode::Mul, elements, element_size)
    }

    /// Whether its type leaves open if the word at `offset` is a reference.
    #[doc(hidden)]
    pub fn is_untyped(&self, context: &Context, layout: &DataLayout, offset: u64) -> bool {
        // A struct of C that could hold a reference would be aligned for one.
        let is_loose = matches!(context.type_kind(self.ty), TypeKind::Named { .. })
            && self
                .align
                .is_some_and(|it| it < layout.size_of(context, Type::PTR));
        !is_loose
            && matches!(
                Word::at(context, layout, self.ty, offset),
                Word::Bytes | Word::Union
            )
    }
}

/// Why the references of a stack object cannot be told from its other bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Conflict {
    /// This access treats the bytes of a reference as something else.
    Mixed(Inst),
    /// They are too scattered to list, or this instruction puts them at offsets that are not known.
    Irregular(Option<Inst>),
}

/// The stack objects of one function.
#[derive(Debug, Default)]
pub struct StackMemory {
    objects: Vec<StackObject>,
    places: Places,
}

impl StackMemory {
    /// Analyses the reachable code of a well-formed function.
    pub fn new(
        context: &Context,
        layout: &DataLayout,
        strategy: &dyn GcStrategy,
        function: GlobalId,
        body: &Body,
        cfg: &Cfg,
    ) -> Self {
        Self::with_callees(
            context,
            layout,
            strategy,
            function,
            body,
            cfg,
            &Callees::default(),
        )
    }

    /// The same, with what its callees do to the objects that it lends them.
    pub fn with_callees(
        context: &Context,
        layout: &DataLayout,
        strategy: &dyn GcStrategy,
        function: GlobalId,
        body: &Body,
        cfg: &Cfg,
        callees: &Callees,
    ) -> Self {
        let subject = Subject {
            context,
            layout,
            strategy,
            function,
            body,
            cfg,
        };
        let Survey {
            tallies,
            places,
            width,
            ..
        } = Survey::new(subject, callees, false);
        let is_data = |it: Inst| body.has_metadata(context, it, Attachment::DATA);
        let objects = tallies.into_iter().map(|tally| {
            match tally.object.address.as_inst().is_some_and(is_data) {
                true => StackObject {
                    runs: Vec::new(),
                    conflict: None,
                    align: None,
                    ..tally.object
                },
                false => StackObject {
                    runs: tally.references.runs(width),
                    ..tally.object
                },
            }
        });
        Self {
            objects: objects.collect(),
            places,
        }
    }

    /// Memory of a known type that is no part of the frame, such as a variable or a result.
    pub fn describe(
        context: &Context,
        layout: &DataLayout,
        strategy: &dyn GcStrategy,
        address: Value,
        ty: Type,
    ) -> Option<StackObject> {
        let types = runs::TypeRuns {
            context,
            layout,
            strategy,
        };
        Some(StackObject {
            address,
            ty,
            size: Some(layout.size_of(context, ty)),
            runs: types.of(ty)?,
            align: None,
            conflict: None,
        })
    }

    /// Every object, whether it holds references or not: parameters, then allocas.
    pub fn objects(&self) -> &[StackObject] {
        &self.objects
    }

    /// The objects that a pointer may point into, by their place in [`StackMemory::objects`], each
    /// with the offset if that is constant.
    pub fn targets(&self, pointer: Value) -> impl Iterator<Item = (usize, Option<u64>)> {
        let places = self.places.of(pointer).iter();
        places.map(|&(object, offsets)| (object, offsets.exact()))
    }
}

/// The function at hand.
#[derive(Clone, Copy)]
struct Subject<'a> {
    context: &'a Context,
    layout: &'a DataLayout,
    strategy: &'a dyn GcStrategy,
    function: GlobalId,
    body: &'a Body,
    cfg: &'a Cfg,
}

impl<'a> Subject<'a> {
    fn insts(self) -> impl Iterator<Item = Inst> + 'a {
        (self.cfg.order().iter()).flat_map(move |&block| self.body.insts(block))
    }
}
