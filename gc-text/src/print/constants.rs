//! Constants and constant expressions.

use tenure_core::ir::{
    Constant, ConstantData, ConstantKind, DetailsId, GlobalId, Opcode, Type, TypeKind,
};

use super::printer::Printer;
use super::stream::Drain;
use super::types::struct_brackets;

impl Printer<'_> {
    pub(super) fn typed_constant(&mut self, constant: Constant) {
        if let Ok(data) = self.context.try_constant(constant) {
            self.ty(data.ty);
            self.text(" ");
        }
        self.constant(constant);
    }

    pub(super) fn constant(&mut self, constant: Constant) {
        let Ok(data) = self.context.try_constant(constant) else {
            return self.fail("the module uses a constant that was freed");
        };
        match &data.kind {
            ConstantKind::Int(value) => self.integer(data.ty, *value),
            ConstantKind::Global(global) => self.global_name(*global),
            ConstantKind::Literal(text) => self.text(text.as_str()),
            ConstantKind::Zero => self.text(match self.context.type_kind(data.ty) {
                TypeKind::Pointer(_) => "null",
                TypeKind::Token => "none",
                TypeKind::Int(1) => "false",
                TypeKind::Int(_) => "0",
                _ => "zeroinitializer",
            }),
            ConstantKind::Undef => self.text("undef"),
            ConstantKind::Poison => self.text("poison"),
            ConstantKind::Bytes(bytes) => {
                self.text("c");
                self.string(bytes);
            }
            ConstantKind::Aggregate => self.aggregate(data, &mut |_| ()),
            ConstantKind::Expression(opcode, details) => self.expression(*opcode, *details, data),
            ConstantKind::Keyword(word) => {
                self.word(word);
                if let "no_cfi" | "dso_local_equivalent" = &**word {
                    return self.list(data.operands.iter().copied(), Self::constant);
                }
                self.text("(");
                self.list(data.operands.iter().copied(), Self::typed_constant);
                self.text(")");
            }
            ConstantKind::BlockAddress(label) => self.block_address(label, data),
            ConstantKind::InlineAsm(text) => {
                self.text("asm ");
                self.text(text);
            }
            ConstantKind::Metadata(metadata) => self.metadata_operand(metadata),
            _ => self.fail("a constant is of an unknown kind"),
        }
    }

    #[inline]
    fn integer(&mut self, ty: Type, value: i64) {
        match ty {
            Type::I1 => self.text(if value == 0 { "false" } else { "true" }),
            Type::I8 | Type::I32 | Type::I64 => self.number(value),
            _ if self.context.lane_count(ty).is_some() => self.fail("an integer has a vector type"),
            _ => self.number(value),
        }
    }

    #[inline]
    pub(super) fn global_name(&mut self, id: GlobalId) {
        match self.context.try_global(id).map(|global| global.name()) {
            Ok([]) if let Some(&number) = self.survey.global_numbers.get(&id) => {
                self.text("@");
                self.number(number);
            }
            Ok([]) | Err(_) => self.fail("the module uses a global that is not in it"),
            Ok(name) => self.name(b'@', name),
        }
    }

    pub(super) fn initializer(&mut self, constant: Constant, drain: Drain) {
        match self.context.try_constant(constant) {
            Ok(data) if data.kind == ConstantKind::Aggregate => self.aggregate(data, drain),
            _ => self.constant(constant),
        }
    }

    fn aggregate(&mut self, data: &ConstantData, drain: Drain) {
        let (open, close) = match self.context.type_shape(data.ty) {
            TypeKind::Struct { fields, packed } => struct_brackets(*packed, fields.is_empty()),
            TypeKind::Vector { .. } => ("<", ">"),
            _ => ("[", "]"),
        };
        // Doubling its way up to a long line would leave as much again behind. Spare room is free.
        const LONGEST_GUESS: usize = 1 << 24;
        self.out
            .reserve((64 * data.operands.len()).min(LONGEST_GUESS));
        self.text(open);
        self.list(&data.operands, |printer, &member| {
            printer.typed_constant(member);
            printer.drain_if_full(drain);
        });
        self.text(close);
    }

    fn expression(&mut self, opcode: Opcode, details: DetailsId, data: &ConstantData) {
        let details = self.context.details(details);
        self.word(opcode.keyword());
        self.word(&details.operation);
        self.word(&details.flags);
        self.text("(");
        if let Some(ty) = details.ty {
            self.ty(ty);
            self.text(", ");
        }
        let (in_range, path) = match opcode {
            Opcode::GetElementPtr => (details.indices.first(), &[][..]),
            _ => (None, &*details.indices),
        };
        self.list(
            (0..).zip(&data.operands),
            |printer, (position, &operand)| {
                if in_range == Some(&position) {
                    printer.text("inrange ");
                }
                printer.typed_constant(operand);
            },
        );
        self.path(path);
        if opcode.is_cast() {
            self.text(" to ");
            self.ty(data.ty);
        }
        self.text(")");
    }

    /// The indices of `extractvalue` or `insertvalue`.
    pub(super) fn path(&mut self, indices: &[u32]) {
        for &index in indices {
            self.text(", ");
            self.number(index);
        }
    }

    fn block_address(&mut self, label: &[u8], data: &ConstantData) {
        let function = data
            .operands
            .first()
            .and_then(|&f| self.context.as_global(f));
        let printed = function.and_then(|function| self.survey.labels.get(&function)?.get(label));
        if let Some((function, printed)) = function.zip(printed) {
            self.text("blockaddress(");
            self.global_name(function);
            self.text(", ");
            self.text(printed);
        } else {
            // Nothing can jump to a block that was removed. LLVM, too, leaves an address that is
            // not null.
            self.text("inttoptr (i32 1 to ");
            self.ty(data.ty);
        }
        self.text(")");
    }
}
