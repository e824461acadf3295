//! Instructions with their operands by name.

use super::{Body, Inst, Metadata, NodeId, Opcode, Type, Value};
use crate::Context;

/// The operands of an instruction that is no call; for those, see [`Body::call`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are LLVM's own")]
pub enum View<'a> {
    Load {
        address: Value,
    },
    Store {
        value: Value,
        address: Value,
    },
    AtomicRmw {
        address: Value,
        value: Value,
    },
    CmpXchg {
        address: Value,
        expected: Value,
        new: Value,
    },
    GetElementPtr {
        base: Value,
        indices: &'a [Value],
    },
    /// Any conversion.
    Cast {
        from: Value,
    },
    /// Arithmetic, logic or a comparison.
    Binary {
        left: Value,
        right: Value,
    },
    Select {
        condition: Value,
        then: Value,
        otherwise: Value,
    },
    Freeze {
        value: Value,
    },
    ExtractValue {
        aggregate: Value,
    },
    InsertValue {
        aggregate: Value,
        member: Value,
    },
    Ret {
        value: Option<Value>,
    },
    /// Any other instruction, one with the wrong operands, or a value that is no instruction.
    Other,
}

impl Body {
    /// The instruction that defines a value, with its operands by name.
    #[inline]
    pub fn view(&self, value: impl Into<Value>) -> View<'_> {
        let Some(inst) = value.into().as_inst() else {
            return View::Other;
        };
        match (self.opcode(inst), self.operands(inst)) {
            (Opcode::Load, &[address]) => View::Load { address },
            (Opcode::Store, &[value, address]) => View::Store { value, address },
            (Opcode::AtomicRmw, &[address, value]) => View::AtomicRmw { address, value },
            (Opcode::CmpXchg, &[address, expected, new]) => View::CmpXchg {
                address,
                expected,
                new,
            },
            (Opcode::GetElementPtr, &[base, ref indices @ ..]) => {
                View::GetElementPtr { base, indices }
            }
            (Opcode::Select, &[condition, then, otherwise]) => View::Select {
                condition,
                then,
                otherwise,
            },
            (Opcode::Freeze, &[value]) => View::Freeze { value },
            (Opcode::ExtractValue, &[aggregate]) => View::ExtractValue { aggregate },
            (Opcode::InsertValue, &[aggregate, member]) => View::InsertValue { aggregate, member },
            (Opcode::Ret, values) => View::Ret {
                value: values.first().copied(),
            },
            (opcode, &[from]) if opcode.is_cast() => View::Cast { from },
            (opcode, &[left, right])
                if opcode.is_binary() || matches!(opcode, Opcode::ICmp | Opcode::FCmp) =>
            {
                View::Binary { left, right }
            }
            _ => View::Other,
        }
    }

    /// What an `alloca` allocates. `None` for any other instruction.
    pub fn allocated_type(&self, context: &Context, inst: Inst) -> Option<Type> {
        context
            .details(self.details(self.defined_by(inst.into(), Opcode::Alloca)?))
            .ty
    }

    /// Whether an instruction has metadata of a kind such as `invariant.load`.
    pub fn has_metadata(&self, context: &Context, inst: Inst, kind: &str) -> bool {
        let mut attachments = self.attachments(inst).iter();
        attachments.any(|it| context.symbol_text(it.kind) == kind.as_bytes())
    }

    /// Whether the `!tbaa` tag of an access has the type of this name, or one below it.
    pub fn has_alias_type(&self, context: &Context, inst: Inst, name: &str) -> bool {
        const DEEPEST: usize = 64;
        let second = |&node: &NodeId| match context.node(node).fields.get(1)?.value {
            Metadata::Node(next) => Some(next),
            _ => None,
        };
        let is_named = |node| {
            let first = context.node(node).fields.first().map(|it| it.value.clone());
            matches!(first, Some(Metadata::String(text)) if *text == *name.as_bytes())
        };
        // A tag has its access type second, and a type its parent.
        let tag = self.attachment(inst, context.symbol("tbaa"));
        std::iter::successors(tag, second)
            .take(DEEPEST)
            .any(is_named)
    }
}
