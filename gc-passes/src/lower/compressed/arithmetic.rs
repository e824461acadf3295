//! What the casts of narrow references compute.

use tenure_core::Context;
use tenure_core::ir::{
    Attachment, Body, Builder, DetailsId, Global, Inst, ModuleId, Opcode, Symbol, Type, TypeKind,
    Value,
};
use tenure_core::strategy::Compressed;

use super::{Spaces, non_null};

/// Takes each narrow value for the `i32` that it is about to be.
pub(super) fn expand_casts(context: &Context, module: ModuleId, spaces: &Spaces, body: &mut Body) {
    let casts = body.all_insts().filter(|&it| body.opcode(it).is_cast());
    let casts = Vec::from_iter(casts.map(|it| (it, body.type_of(body.input(it)))));
    for (cast, from) in casts {
        let (to, input) = (body.type_of(cast), body.input(cast));
        let (opcode, value) = match (
            body.opcode(cast),
            spaces.of(context, from),
            spaces.of(context, to),
        ) {
            (Opcode::AddrSpaceCast, Some(how), _) => (
                Opcode::IntToPtr,
                Site::new(context, module, body, cast, how).expand(input),
            ),
            (Opcode::AddrSpaceCast, _, Some(how)) => (
                Opcode::Trunc,
                Site::new(context, module, body, cast, how).compress(input),
            ),
            (Opcode::PtrToInt | Opcode::PtrToAddr, Some(_), _) | (Opcode::IntToPtr, _, Some(_)) => {
                (resizing(context, from, to), input)
            }
            _ => continue,
        };
        body.redefine(cast, opcode, to, DetailsId::default(), &[value]);
        body.inherit_position(cast, cast, Symbol::DEBUG);
        if opcode == Opcode::IntToPtr {
            Builder::before(context, body, cast).mark(cast, Attachment::BASE);
        }
    }
}

fn resizing(context: &Context, from: Type, to: Type) -> Opcode {
    let [from, to] = [from, to].map(|ty| match context.type_kind(context.scalar_type(ty)) {
        TypeKind::Int(bits) => *bits,
        _ => 32,
    });
    match from.cmp(&to) {
        std::cmp::Ordering::Less => Opcode::ZExt,
        std::cmp::Ordering::Equal => Opcode::BitCast,
        std::cmp::Ordering::Greater => Opcode::Trunc,
    }
}

struct Site<'a> {
    builder: Builder<'a>,
    /// `i64`, in as many lanes as the cast has.
    word: Type,
    shift: Value,
    base: Option<Value>,
    may_be_null: bool,
}

impl<'a> Site<'a> {
    fn new(
        context: &'a Context,
        module: ModuleId,
        body: &'a mut Body,
        cast: Inst,
        how: &Compressed,
    ) -> Self {
        let word = context.with_lanes_of(body.type_of(cast), Type::I64);
        let may_be_null = !body.has_metadata(context, cast, non_null::MARK);
        let mut builder = Builder::before(context, body, cast);
        let base = how.base.as_ref().map(|name| {
            let declare = || Global::variable(name, Type::I64, None);
            let variable =
                builder.address_of(context.require_global(module, name.as_bytes(), declare));
            let base = builder.load(Type::I64, variable);
            context.lane_count(word).map_or(base, |lanes| {
                let empty = builder.zero(word);
                (0..lanes).fold(empty, |all, lane| builder.insert_lane(all, base, lane))
            })
        });
        Self {
            shift: builder.splat(word, how.shift.into()),
            builder,
            word,
            base,
            may_be_null,
        }
    }

    fn expand(mut self, narrow: Value) -> Value {
        let bits = self.builder.cast(Opcode::ZExt, narrow, self.word);
        let offset = self.builder.binary(Opcode::Shl, bits, self.shift);
        self.rebase(Opcode::Add, offset)
    }

    fn compress(mut self, wide: Value) -> Value {
        let address = self.builder.cast(Opcode::PtrToInt, wide, self.word);
        let offset = self.rebase(Opcode::Sub, address);
        self.builder.binary(Opcode::LShr, offset, self.shift)
    }

    /// Zero stays zero.
    fn rebase(&mut self, opcode: Opcode, bits: Value) -> Value {
        let Some(base) = self.base else {
            return bits;
        };
        let moved = self.builder.binary(opcode, bits, base);
        if !self.may_be_null {
            return moved;
        }
        let zero = self.builder.zero(self.word);
        let is_null = self.builder.icmp("eq", bits, zero);
        self.builder.select(is_null, zero, moved)
    }
}
