//! Blocks and instructions.

use tenure_core::ir::{
    AttributeSet, Body, Call, Details, Inst, Opcode, TailKind, Type, TypeKind, Value,
};

use super::printer::Printer;
use super::stream::Drain;
use super::types::close_params;

/// Begins the second line of an instruction.
const CONTINUED: &str = "\n          ";

impl Printer<'_> {
    pub(super) fn body(&mut self, body: &Body, function_type: Type, drain: Drain) {
        let signature = self.context.signature(function_type);
        let is_variadic = signature.is_some_and(|signature| signature.variadic);
        self.text(" {");
        for block in body.blocks() {
            let label = &self.locals.of_block(block)[1..];
            if Some(block) != body.entry() || !label[0].is_ascii_digit() {
                self.out.push(b'\n');
                self.out.extend_from_slice(label);
                self.out.push(b':');
            }
            self.text("\n");
            for inst in body.insts(block) {
                self.instruction(body, inst, is_variadic);
                self.drain_if_full(drain);
            }
        }
        self.text("}\n");
    }

    #[inline]
    pub(super) fn value(&mut self, body: &Body, value: Value) {
        if !self.locals.copy(value, &mut self.out) {
            self.value_without_name(body, value);
        }
    }

    #[inline(never)]
    fn value_without_name(&mut self, body: &Body, value: Value) {
        if let Some(constant) = body.constant(value) {
            let start = self.out.len();
            self.constant(constant);
            let (types, ty) = (&self.survey.type_texts, body.type_of(value));
            return self.locals.remember(types, value, ty, &self.out[start..]);
        }
        let Some(wrapper) = body.defined_by(value, Opcode::MetadataValue) else {
            return self.fail(&format!(
                "{} is used, but was removed",
                body.describe(value)
            ));
        };
        let is_list = !self
            .context
            .details(body.details(wrapper))
            .operation
            .is_empty();
        self.text(if is_list { "!DIArgList(" } else { "" });
        self.list(body.operands(wrapper), |printer, &value| {
            if value.is_constant() || !printer.locals.of(value).is_empty() {
                return printer.operand(body, value);
            }
            printer.ty(body.type_of(value));
            printer.text(" poison");
        });
        self.text(if is_list { ")" } else { "" });
    }

    #[inline(always)]
    fn operand(&mut self, body: &Body, value: Value) {
        if !self.locals.copy_typed(value, &mut self.out) {
            self.argument(body, value, AttributeSet::default());
        }
    }

    #[inline(never)]
    fn argument(&mut self, body: &Body, value: Value, attributes: AttributeSet) {
        self.ty(body.type_of(value));
        self.text(" ");
        self.attributes(attributes);
        self.value(body, value);
    }

    #[inline]
    fn operands(&mut self, body: &Body, values: &[Value]) {
        self.list(values, |printer, &value| printer.operand(body, value));
    }

    fn bracketed(&mut self, body: &Body, values: &[Value]) {
        self.text(" [");
        self.operands(body, values);
        self.text("]");
    }

    #[inline]
    fn instruction(&mut self, body: &Body, inst: Inst, in_variadic: bool) {
        self.text("  ");
        if body.type_of(inst) != Type::VOID {
            self.value(body, inst.into());
            self.text(" = ");
        }
        let opcode = body.opcode(inst);
        let details = self.context.details(body.details(inst));
        if let Some(call) = body.call(self.context, inst) {
            self.call(call, details, in_variadic);
        } else if opcode == Opcode::DebugRecord {
            self.text("  #");
            self.text(details.operation.as_str());
            self.text("(");
            self.list(body.operands(inst), |printer, &value| {
                printer.value(body, value)
            });
            // A record has its position among its operands, and can have no attachment.
            return self.text(")\n");
        } else if opcode.is_terminator() || opcode.is_pad() {
            self.text(opcode.keyword());
            self.control(body, inst, details);
        } else {
            self.keyword(opcode);
            self.word(&details.flags);
            self.word(&details.operation);
            self.operation(body, inst, details);
        }
        self.attachments(", ", body.attachments(inst));
        self.text("\n");
    }

    /// An opcode and a space. A text of known length takes no call of `memcpy`.
    #[inline(always)]
    fn keyword(&mut self, opcode: Opcode) {
        match opcode {
            Opcode::Load => self.text("load "),
            Opcode::Store => self.text("store "),
            Opcode::Call => self.text("call "),
            Opcode::GetElementPtr => self.text("getelementptr "),
            _ => self.word(opcode.keyword()),
        }
    }

    #[inline]
    fn operation(&mut self, body: &Body, inst: Inst, details: &Details) {
        let (opcode, ty, operands) = (body.opcode(inst), body.type_of(inst), body.operands(inst));
        match (opcode, operands) {
            (Opcode::Fence, _) => return self.text(details.ordering.as_str()),
            (Opcode::Phi, _) => return self.phi(body, ty, operands),
            (Opcode::Load | Opcode::GetElementPtr | Opcode::Alloca, _) => {
                match (opcode, details.ty) {
                    (Opcode::Load, _) => self.ty(ty),
                    (_, Some(ty)) => self.ty(ty),
                    (_, None) => self.fail("an instruction lacks the type that it works on"),
                }
                for &operand in operands {
                    self.text(", ");
                    self.operand(body, operand);
                }
            }
            (_, &[left, right])
                if opcode.is_binary() || matches!(opcode, Opcode::ICmp | Opcode::FCmp) =>
            {
                self.operand(body, left);
                self.text(", ");
                self.value(body, right);
            }
            _ => self.operands(body, operands),
        }
        if opcode.is_cast() || opcode == Opcode::VaArg {
            self.text(if opcode.is_cast() { " to " } else { ", " });
            self.ty(ty);
        }
        self.path(&details.indices);
        if !details.ordering.is_empty() {
            self.text(" ");
            self.text(details.ordering.as_str());
        }
        if let Some(align) = details.align {
            self.text(", align ");
            self.number(align);
        }
        if opcode == Opcode::Alloca
            && let Some(space @ 1..) = self.context.address_space(ty)
        {
            self.text(", ");
            self.address_space(space);
        }
    }

    fn phi(&mut self, body: &Body, ty: Type, operands: &[Value]) {
        self.ty(ty);
        self.text(if operands.is_empty() { "" } else { " " });
        self.list(operands.as_chunks().0, |printer, &[value, block]| {
            printer.text("[ ");
            printer.value(body, value);
            printer.text(", ");
            printer.value(body, block);
            printer.text(" ]");
        });
    }

    /// All of a terminator or a pad after its opcode.
    fn control(&mut self, body: &Body, inst: Inst, details: &Details) {
        match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Unreachable, _) => {}
            (Opcode::Ret, []) => self.text(" void"),
            (Opcode::Switch, [value, default, cases @ ..]) => {
                self.text(" ");
                self.operands(body, &[*value, *default]);
                self.text(" [");
                for case in cases.chunks(2) {
                    self.text("\n    ");
                    self.operands(body, case);
                }
                self.text("\n  ]");
            }
            (Opcode::IndirectBr, [address, targets @ ..]) => {
                self.after(" ", body, *address);
                self.text(",");
                self.bracketed(body, targets);
            }
            (Opcode::CatchRet, &[pad, target]) => {
                self.pad(" from ", body, pad);
                self.after(" to ", body, target);
            }
            (Opcode::CleanupRet, [pad, target @ ..]) => {
                self.pad(" from ", body, *pad);
                self.unwind_target(body, target);
            }
            (Opcode::CatchSwitch, [parent, blocks @ ..]) => {
                let targets = usize::from(details.has_flag("unwind"));
                let (handlers, target) = blocks.split_at(blocks.len().saturating_sub(targets));
                self.pad(" within ", body, *parent);
                self.bracketed(body, handlers);
                self.unwind_target(body, target);
            }
            (Opcode::CatchPad | Opcode::CleanupPad, [parent, arguments @ ..]) => {
                self.pad(" within ", body, *parent);
                self.bracketed(body, arguments);
            }
            (Opcode::LandingPad, _) => self.landing_pad(body, inst, details),
            (_, operands) => {
                self.text(" ");
                self.operands(body, operands);
            }
        }
    }

    fn after(&mut self, words: &str, body: &Body, value: Value) {
        self.text(words);
        self.operand(body, value);
    }

    fn pad(&mut self, words: &str, body: &Body, pad: Value) {
        self.text(words);
        self.value(body, pad);
    }

    fn unwind_target(&mut self, body: &Body, target: &[Value]) {
        match target.first() {
            Some(&block) => self.after(" unwind ", body, block),
            None => self.text(" unwind to caller"),
        }
    }

    fn landing_pad(&mut self, body: &Body, inst: Inst, details: &Details) {
        self.text(" ");
        self.ty(body.type_of(inst));
        if details.has_flag("cleanup") {
            self.text(CONTINUED);
            self.text("cleanup");
        }
        for &clause in body.operands(inst) {
            self.text(CONTINUED);
            match self.context.type_kind(body.type_of(clause)) {
                TypeKind::Array { .. } => self.after("filter ", body, clause),
                _ => self.after("catch ", body, clause),
            }
        }
    }

    fn call(&mut self, call: Call, details: &Details, in_variadic: bool) {
        let (body, opcode) = (call.body(), call.body().opcode(call.inst()));
        let attributes = &details.call.attributes;
        let tail = details.call.tail.filter(|_| opcode == Opcode::Call);
        self.word(tail.map_or("", TailKind::keyword));
        self.keyword(opcode);
        self.word(&details.flags);
        self.word(&details.call.convention);
        self.attributes(attributes.result);
        if opcode != Opcode::CallBr {
            let space = self.context.address_space(body.type_of(call.callee()));
            self.code_space(space.unwrap_or(0));
        }
        match self.context.signature(call.function_type()) {
            Some(signature) if signature.variadic => self.ty(call.function_type()),
            Some(signature) => self.ty(signature.result),
            None => self.fail("a call has no function type"),
        }
        self.text(" ");
        self.value(body, call.callee());
        self.text("(");
        let arguments = call.arguments();
        self.list(
            arguments.iter().enumerate(),
            |printer, (position, &argument)| match attributes.param(position) {
                set if set.is_empty() => printer.operand(body, argument),
                set => printer.argument(body, argument, set),
            },
        );
        let forwards = in_variadic && tail == Some(TailKind::MustTail);
        match forwards {
            true => self.text(close_params(true, arguments.len())),
            false => self.text(")"),
        }
        self.attribute_group(attributes.function);
        if !details.call.bundles.is_empty() {
            self.bundles(call);
        }
        if opcode != Opcode::Call {
            self.call_targets(call, arguments.len());
        }
    }

    fn bundles(&mut self, call: Call) {
        self.text(" [ ");
        self.list(call.bundles(), |printer, (tag, operands)| {
            printer.string(tag);
            printer.text("(");
            printer.operands(call.body(), operands);
            printer.text(")");
        });
        self.text(" ]");
    }

    fn call_targets(&mut self, call: Call, argument_count: usize) {
        let body = call.body();
        let bundled: usize = call.bundles().map(|(_, operands)| operands.len()).sum();
        let [first, others @ ..] = &body.operands(call.inst())[1 + argument_count + bundled..]
        else {
            return self.fail("an `invoke` or a `callbr` has no target");
        };
        self.text(CONTINUED);
        self.after("to ", body, *first);
        match body.opcode(call.inst()) {
            Opcode::Invoke => self.unwind_target(body, others),
            _ => self.bracketed(body, others),
        }
    }
}
