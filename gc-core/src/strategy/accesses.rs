//! The seam of accesses: the code that stands for a load or a store of a reference.

use super::{Elision, Scope, StrategySpec};
use crate::Context;
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Call, Inst, ModuleId, Value};

/// Writes barriers.
pub trait Accesses: Sync {
    /// Which accesses [`Accesses::emit`] is to see. Any other stays as it is.
    fn watched(&self, spec: &StrategySpec) -> Watched;

    /// Writes the code that replaces an access, and returns its result if it has one. The code may
    /// branch, and must not collect.
    fn emit(
        &self,
        scope: &Scope,
        builder: &mut Builder,
        access: &Access,
    ) -> Result<Option<Value>, Diagnostic>;

    /// Whether the code makes any use of [`Place::Object`]'s value. If not, a leaf may access the heap
    /// through an interior pointer.
    fn needs_object(&self, _context: &Context, _module: ModuleId, _spec: &StrategySpec) -> bool {
        true
    }

    /// For the pass `elide-barriers`: whether a call is a barrier of the front end's own, which can
    /// go. `fresh` is its first argument that was allocated since the last safepoint.
    fn is_needless(&self, _scope: &Scope, _call: &Call, _fresh: Option<Value>) -> bool {
        false
    }
}

/// The accesses that have barriers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Watched {
    /// Those that take a reference out of an object.
    pub reads: bool,
    /// Those that put one in.
    pub writes: bool,
    /// The barrier needs what is overwritten, so even a copy of constant data has one.
    pub overwrites: bool,
    /// Bulk copies into objects are taken whole. Otherwise those of typed stack memory become stores.
    pub copies: bool,
    /// The same holds in globals, and wherever a raw pointer may lead.
    pub globals: bool,
}

impl Watched {
    /// Whether any access has a barrier.
    #[doc(hidden)]
    pub fn any(self) -> bool {
        self.reads || self.writes || self.copies
    }
}

/// An access of one reference, or a bulk copy. One of an aggregate or a vector is split first.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Access {
    /// The instruction, with its ordering and metadata. It goes once it is replaced.
    pub inst: Inst,
    /// What it does.
    pub operation: Operation,
    /// The slot, or the destination of a copy.
    pub address: Value,
    /// Where that lies.
    pub place: Place,
    /// Whether no safepoint lies between the object's allocation and here. The slot may have been
    /// written already.
    pub is_initializing: bool,
    /// Whether every path here has stored a reference in the object since its last safepoint, and that
    /// was neither the constant null nor known to be an immediate.
    #[doc(hidden)]
    pub is_repeated: bool,
}

/// What an [`Access`] does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// It gives the reference.
    Load,
    /// It stores this.
    Store(Value),
    /// It stores this, and gives what was there.
    Exchange(Value),
    /// It gives `{ found, i1 stored }`.
    CompareExchange {
        /// What the slot must hold.
        expected: Value,
        /// What it then gets.
        new: Value,
    },
    /// `memcpy` or `memmove`.
    Copy {
        /// The first byte that it reads.
        source: Value,
        /// Where that lies.
        from: Place,
        /// The length, as an `i64`.
        bytes: Value,
    },
    /// `memset`.
    Fill {
        /// The `i8` that it writes.
        byte: Value,
        /// The length, as an `i64`.
        bytes: Value,
    },
}

/// Where an address lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// In the object that starts here. It has no tag.
    Object(Value),
    /// In a global variable.
    Global,
    /// In the function's own frame.
    Stack,
    /// In no object: in a global, a frame or memory of the runtime's. It may hold garbage.
    Elsewhere,
}

impl Access {
    #[doc(hidden)]
    pub fn new(inst: Inst, operation: Operation, address: Value, place: Place) -> Self {
        Self {
            inst,
            operation,
            address,
            place,
            is_initializing: false,
            is_repeated: false,
        }
    }

    /// Writes the access as the input has it, and returns its result if it has one.
    pub fn perform(&self, builder: &mut Builder) -> Option<Value> {
        let operands = builder.body().operands(self.inst).to_vec();
        self.write(builder, &operands)
    }

    /// The same, but with other references: the one that is stored, or the expected and the new.
    pub fn perform_with(&self, builder: &mut Builder, references: &[Value]) -> Option<Value> {
        let operands = match self.operation {
            Operation::Store(_) => [references, &[self.address]].concat(),
            _ => [&[self.address], references].concat(),
        };
        self.write(builder, &operands)
    }

    fn write(&self, builder: &mut Builder, operands: &[Value]) -> Option<Value> {
        /// What the front end says of the result holds only after the barrier.
        const OF_RESULT: [&[u8]; 6] = [
            b"align",
            b"dereferenceable",
            b"dereferenceable_or_null",
            b"nonnull",
            b"noundef",
            b"range",
        ];
        let (context, body) = (builder.context(), builder.body());
        let mut attachments = body.attachments(self.inst).to_vec();
        attachments.retain(|it| !OF_RESULT.contains(&context.symbol_text(it.kind)));
        let (opcode, ty) = (body.opcode(self.inst), body.type_of(self.inst));
        let details = body.details(self.inst);
        let copy = builder.inst(opcode, ty, details, operands);
        builder.body().set_attachments(copy, &attachments);
        (ty != crate::ir::Type::VOID).then(|| {
            builder.body().name_after(copy, self.inst);
            copy.into()
        })
    }
}

/// One barrier that an access called for, as `tenure explain` shows it.
#[doc(hidden)]
pub struct Decision {
    pub access: Inst,
    pub kind: &'static str,
    pub elided: Option<Elision>,
}
