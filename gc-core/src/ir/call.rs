//! A view of a call that knows where its operands are.

use super::{
    Attribute, AttributeSet, Block, Body, CallDetails, ConstantKind, Details, Global, GlobalId,
    Inst, Intrinsic, Opcode, Type, Value, attr,
};
use crate::Context;

/// A `call`, `invoke` or `callbr`.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    context: &'a Context,
    body: &'a Body,
    inst: Inst,
    details: &'a Details,
    target: Option<(GlobalId, &'a Global)>,
}

impl Body {
    /// The instruction as a call, if it is one.
    #[inline(always)]
    pub fn call<'a>(&'a self, context: &'a Context, inst: Inst) -> Option<Call<'a>> {
        match self.opcode(inst).is_call() {
            true => self.view_call(context, inst),
            false => None,
        }
    }

    #[inline]
    fn view_call<'a>(&'a self, context: &'a Context, inst: Inst) -> Option<Call<'a>> {
        let callee = self.constant(*self.operands(inst).first()?);
        let target = callee.and_then(|callee| context.as_global(callee));
        Some(Call {
            context,
            body: self,
            inst,
            details: context.details(self.details(inst)),
            target: target.map(|id| (id, context.global(id))),
        })
    }

    /// Takes the bundles with this tag off a call.
    pub fn remove_bundle(&mut self, context: &Context, inst: Inst, tag: &str) {
        let Some(call) = self
            .call(context, inst)
            .filter(|it| it.bundle(tag).is_some())
        else {
            return;
        };
        let (all, (arguments, bundled)) = (self.operands(inst), call.inputs());
        let kept = call
            .bundles()
            .filter(|it| it.0 != tag.as_bytes())
            .flat_map(|it| it.1);
        let (head, targets) = (
            &all[..=arguments.len()],
            &all[1 + arguments.len() + bundled.len()..],
        );
        let operands = Vec::from_iter(head.iter().chain(kept).chain(targets).copied());
        let details = context.edit_details(self.details(inst), |details| {
            details.call.bundles.retain(|it| *it.tag != *tag.as_bytes());
        });
        self.set_operands(inst, &operands);
        self.set_details(inst, details);
    }

    /// The intrinsic that an instruction calls.
    #[inline]
    #[doc(hidden)]
    pub fn intrinsic(&self, context: &Context, inst: Inst) -> Option<Intrinsic> {
        self.call(context, inst)?.intrinsic()
    }
}

impl<'a> Call<'a> {
    /// The context of its function.
    #[doc(hidden)]
    pub fn context(&self) -> &'a Context {
        self.context
    }

    /// The body that it is in.
    #[doc(hidden)]
    pub fn body(&self) -> &'a Body {
        self.body
    }

    /// The instruction.
    pub fn inst(&self) -> Inst {
        self.inst
    }

    /// Its convention, attributes and bundle shapes.
    #[doc(hidden)]
    pub fn details(&self) -> &'a CallDetails {
        &self.details.call
    }

    /// The function type that it calls with.
    #[doc(hidden)]
    pub fn function_type(&self) -> Type {
        self.details.ty.unwrap_or(Type::VOID)
    }

    /// The address that it calls.
    #[doc(hidden)]
    pub fn callee(&self) -> Value {
        self.body.operands(self.inst)[0]
    }

    /// The global that it calls directly.
    #[doc(hidden)]
    pub fn target(&self) -> Option<GlobalId> {
        self.target.map(|(id, _)| id)
    }

    /// The name of the global that it calls directly.
    pub fn target_name(&self) -> Option<&'a [u8]> {
        self.target.map(|(_, global)| global.name())
    }

    /// The intrinsic that it calls.
    #[inline]
    #[doc(hidden)]
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.target?.1.intrinsic()
    }

    /// Whether it runs inline assembly.
    #[inline]
    #[doc(hidden)]
    pub fn is_inline_asm(&self) -> bool {
        let is_assembly = |it| matches!(self.context.constant(it).kind, ConstantKind::InlineAsm(_));
        self.target.is_none() && self.body.constant(self.callee()).is_some_and(is_assembly)
    }

    /// The arguments and the bundle operands.
    #[inline(always)]
    fn inputs(&self) -> (&'a [Value], &'a [Value]) {
        let mut inputs = &self.body.operands(self.inst)[1..];
        match self.body.opcode(self.inst) {
            Opcode::Call if self.details().bundles.is_empty() => return (inputs, &[]),
            Opcode::Invoke => inputs = &inputs[..inputs.len().saturating_sub(2)],
            Opcode::CallBr => {
                while let [rest @ .., last] = inputs
                    && last.as_block().is_some()
                {
                    inputs = rest;
                }
            }
            _ => {}
        }
        let bundled: usize = self
            .details()
            .bundles
            .iter()
            .map(|bundle| bundle.len as usize)
            .sum();
        inputs.split_at(inputs.len().saturating_sub(bundled))
    }

    /// Its arguments. Argument `n` is operand `n + 1`.
    pub fn arguments(&self) -> &'a [Value] {
        self.inputs().0
    }

    /// Each bundle's tag and operands.
    #[doc(hidden)]
    pub fn bundles(&self) -> impl Iterator<Item = (&'a [u8], &'a [Value])> + use<'a> {
        let mut rest = self.inputs().1;
        self.details()
            .bundles
            .iter()
            .map_while(move |bundle| Some((&*bundle.tag, rest.split_off(..bundle.len as usize)?)))
    }

    /// The operands of the bundle with this tag.
    pub fn bundle(&self, tag: &str) -> Option<&'a [Value]> {
        let found = self.bundles().find(|(held, _)| *held == tag.as_bytes());
        found.map(|(_, operands)| operands)
    }

    /// The normal and the unwind destination of an `invoke`.
    #[doc(hidden)]
    pub fn invoke_targets(&self) -> Option<(Block, Block)> {
        match (self.body.opcode(self.inst), self.body.operands(self.inst)) {
            (Opcode::Invoke, [.., normal, unwind]) => normal.as_block().zip(unwind.as_block()),
            _ => None,
        }
    }

    /// The function attributes of the call site, then those of its target.
    fn function_attributes(&self) -> [AttributeSet; 2] {
        let declared = self.target.map(|(_, global)| global.attributes.function);
        [
            self.details().attributes.function,
            declared.unwrap_or_default(),
        ]
    }

    /// Whether the call or its target has a function attribute, such as `nounwind`.
    #[doc(hidden)]
    pub fn has_attribute(&self, name: &str) -> bool {
        self.function_attributes()
            .iter()
            .any(|&set| self.context.has_attribute(set, name))
    }

    /// Whether the call gives the argument at a position an attribute, such as `sret`.
    pub fn has_argument_attribute(&self, position: usize, name: &str) -> bool {
        self.context
            .has_attribute(self.details().attributes.param(position), name)
    }

    /// Whether the call or its target is `nounwind`.
    #[doc(hidden)]
    pub fn never_unwinds(&self) -> bool {
        self.has_attribute(attr::NOUNWIND)
    }

    /// The type of the memory that a `byval` argument copies.
    #[doc(hidden)]
    pub fn copied_type(&self, position: usize) -> Option<Type> {
        self.context
            .type_attribute(self.details().attributes.param(position), attr::BYVAL)
    }

    /// A function attribute of the call or else of its target, as written: `memory(argmem: read)`.
    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        let sets = self.function_attributes().into_iter();
        let mut all = sets.flat_map(|set| self.context.attributes(set));
        match all.find(|it| it.name() == Some(name))? {
            Attribute::Keyword(text) => Some(text),
            _ => None,
        }
    }

    /// The value of a quoted function attribute of the call or else of its target.
    #[doc(hidden)]
    pub fn text_attribute(&self, key: &str) -> Option<&'a [u8]> {
        self.function_attributes()
            .iter()
            .find_map(|&set| self.context.text_attribute(set, key))
    }

    /// Whether it is a call such as `setjmp`, which front ends often declare without the attribute.
    /// For a statepoint, this is about the function that it calls.
    #[doc(hidden)]
    pub fn returns_twice(&self) -> bool {
        const NAMES: [&str; 8] = [
            "setjmp",
            "sigsetjmp",
            "setjmp3",
            "setjmpex",
            "savectx",
            "getcontext",
            "vfork",
            "llvm.eh.sjlj.setjmp",
        ];
        let wrapped = || {
            self.context
                .as_global(self.body.constant(*self.arguments().get(2)?)?)
        };
        let callee = match self.intrinsic() {
            Some(Intrinsic::Statepoint) => wrapped(),
            _ => self.target(),
        };
        let is_known = |mut name: &[u8]| {
            while let [b'_', rest @ ..] = name {
                name = rest;
            }
            NAMES.iter().any(|known| known.as_bytes() == name)
        };
        let says_so = |set| self.context.has_attribute(set, attr::RETURNS_TWICE);
        says_so(self.details().attributes.function)
            || callee
                .map(|id| self.context.global(id))
                .is_some_and(|callee| {
                    says_so(callee.attributes.function)
                        || callee.is_declaration() && is_known(callee.name())
                })
    }

    /// Whether a collection could happen during it, going by the IR alone: it is not marked
    /// `"gc-leaf-function"`, inline assembly, or an intrinsic that cannot collect.
    ///
    /// A strategy knows more: ask [`crate::strategy::GcStrategy::may_collect`].
    #[inline]
    #[doc(hidden)]
    pub fn could_collect(&self) -> bool {
        let marked = || {
            self.function_attributes()
                .iter()
                .any(|&set| !set.is_empty() && self.context.attribute_facts(set).leaf)
        };
        match self.intrinsic() {
            Some(Intrinsic::Statepoint) => true,
            Some(intrinsic) => intrinsic.may_collect() && !marked(),
            None => !marked() && !self.is_inline_asm(),
        }
    }
}
