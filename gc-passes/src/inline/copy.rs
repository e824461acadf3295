//! Writes a copy of a callee in the place of one call.

use smallvec::SmallVec;
use tenure_core::Context;
use tenure_core::analysis::DataLayout;
use tenure_core::emit::{declare_overload, marked_as_leaf};
use tenure_core::ir::{
    Attachment, Attribute, Block, Body, Bundle, Call, Details, DetailsId, Inst, LocalName, Opcode,
    Symbol, Type, Value, ValueKind, attr,
};

use super::positions::Positions;
use super::{Inliner, Site};
use crate::calls::stated_alignment;

type Values = SmallVec<[Value; 6]>;

/// What stands in the caller for each part of the callee.
struct Mapping {
    arguments: Values,
    /// By the callee's instruction.
    insts: SmallVec<[Option<Inst>; 32]>,
    /// By the callee's block: where its copy begins, and where it ends after calls became invokes.
    blocks: SmallVec<[(Block, Block); 8]>,
}

/// What the calls in a copy take over from the call that it replaces.
struct Inherited {
    leaf: bool,
    deopt: Option<Values>,
    funclet: Option<Values>,
    statepoint_id: Option<Attribute>,
    targets: Option<(Block, Block)>,
}

impl Inherited {
    fn of(call: &Call, leaf: bool) -> Self {
        let id = call.text_attribute(attr::STATEPOINT_ID);
        Self {
            leaf,
            deopt: call.bundle("deopt").map(Values::from_slice),
            funclet: call.bundle("funclet").map(Values::from_slice),
            statepoint_id: id.map(|id| Attribute::text(attr::STATEPOINT_ID, id)),
            targets: call.invoke_targets(),
        }
    }

    /// The details for a copy of `call`, with `operands` adjusted to them.
    fn pass_on(&self, call: &Call, operands: &mut Values) -> DetailsId {
        let (context, mut id) = (call.context(), call.body().details(call.inst()));
        if call.could_collect() && self.leaf {
            id = marked_as_leaf(context, id);
        } else if call.could_collect() {
            if let Some(state) = &self.deopt {
                id = prepend_to_bundle(context, id, operands, "deopt", state);
            }
            if let (Some(own), None) = (
                &self.statepoint_id,
                call.text_attribute(attr::STATEPOINT_ID),
            ) {
                id = context.edit_details(id, |details| {
                    let set = &mut details.call.attributes.function;
                    *set = context.with_attribute(*set, own.clone());
                });
            }
        }
        match &self.funclet {
            Some(pad) if call.intrinsic().is_none() && !call.is_inline_asm() => {
                prepend_to_bundle(context, id, operands, "funclet", pad)
            }
            _ => id,
        }
    }

    /// The pad that `call` must unwind to, if it may throw.
    fn pad_for(&self, call: &Call) -> Option<Block> {
        let (_, pad) = self.targets?;
        let is_quiet = call.intrinsic().is_some() || call.is_inline_asm() || call.never_unwinds();
        (!is_quiet).then_some(pad)
    }
}

fn prepend_to_bundle(
    context: &Context,
    call: DetailsId,
    operands: &mut Values,
    tag: &str,
    values: &[Value],
) -> DetailsId {
    context.edit_details(call, |details| {
        let bundles = &mut details.call.bundles;
        let found = bundles.iter().position(|held| *held.tag == *tag.as_bytes());
        let place = found.unwrap_or_else(|| {
            let tag = tag.as_bytes().into();
            bundles.push(Bundle { tag, len: 0 });
            bundles.len() - 1
        });
        let after: usize = bundles[place..].iter().map(|held| held.len as usize).sum();
        operands.insert_from_slice(operands.len() - after, values);
        bundles[place].len += values.len() as u32;
    })
}

impl Inliner<'_> {
    /// Writes the callee at the end of the current block. `home` is where the call was at first.
    pub(super) fn inline(&mut self, site: &Site, home: Block) {
        let Some(call) = self.body.call(self.context, site.call) else {
            return;
        };
        let inherited = Inherited::of(&call, site.leaf);
        let mut arguments = Values::from_slice(call.arguments());
        for (position, argument) in arguments.iter_mut().enumerate() {
            *argument = self.receive(site, position, *argument);
        }
        let mut mapping = self.create_parts(site, arguments);
        let (mut returns, mut throwers) = (SmallVec::<[_; 2]>::new(), Vec::new());
        for &block in &site.callee.blocks {
            self.current = mapping.blocks[block.index()].0;
            let returned = self.copy_block(site, block, &mapping, &inherited, &mut throwers);
            returns.extend(returned.map(|value| (value, self.current)));
            mapping.blocks[block.index()].1 = self.current;
        }
        self.name_predecessors(site, &mapping);
        self.join(site, &returns);
        if let Some((normal, pad)) = inherited.targets {
            self.builder(site.call).jump(normal);
            self.may_strand_blocks |= throwers.is_empty();
            self.throwers.insert((home, pad), throwers);
        }
    }

    /// What the callee sees of an argument: for `byval`, a copy of the memory.
    fn receive(&mut self, site: &Site, position: usize, argument: Value) -> Value {
        let context = self.context;
        let callee = context.global(site.callee.function);
        let attributes = callee.attributes.param(position);
        let Some(ty) = context.type_attribute(attributes, attr::BYVAL) else {
            return argument;
        };
        let module = context.module_of(self.caller);
        let layout = DataLayout::with_references(context, module);
        let asked = stated_alignment(context, attributes);
        let mut details = Details::of_type(ty);
        details.align = asked.max(Some(layout.align_of(context, ty)));
        let (pointer, details) = (
            self.body.type_of(argument),
            context.intern_details(&details),
        );
        let copy = self.body.create_inst(Opcode::Alloca, pointer, details, &[]);
        self.allocas.push(copy);

        let signature = context.function_type(Type::VOID, &[pointer, pointer, Type::I64, Type::I1]);
        let overloads = [pointer, pointer, Type::I64];
        let memcpy = declare_overload(context, module, "memcpy", &overloads, signature);
        let mut builder = self.builder(site.call);
        let size = builder.int(Type::I64, layout.size_of(context, ty) as i64);
        let volatile = builder.int(Type::I1, 0);
        builder.call(memcpy, &[copy.into(), argument, size, volatile]);
        copy.into()
    }

    /// Creates every block and instruction of the copy, since phis refer ahead.
    fn create_parts(&mut self, site: &Site, arguments: Values) -> Mapping {
        let (from, start) = (&site.callee.body, self.current);
        let mut mapping = Mapping {
            arguments,
            insts: SmallVec::from_elem(None, from.inst_count()),
            blocks: SmallVec::from_elem((start, start), from.block_count()),
        };
        let keeps_lines = site.callee.keeps_lines;
        let caller = (self.caller, &*self.body);
        let mut positions = Positions::new(self.context, caller, site.call, keeps_lines);
        let mut previous = start;
        for &block in &site.callee.blocks {
            if Some(block) != from.entry() {
                previous = self.block_after(previous);
                copy_name(self.body, previous.into(), from, block.into());
                mapping.blocks[block.index()].0 = previous;
            }
            for inst in from.insts(block) {
                let (opcode, ty) = (from.opcode(inst), from.type_of(inst));
                let copy = self.body.create_inst(opcode, ty, from.details(inst), &[]);
                copy_name(self.body, copy.into(), from, inst.into());
                self.body.inherit_position(copy, site.call, Symbol::DEBUG);
                let others = from.attachments(inst).iter().copied();
                let position = positions.of(from.attachment(inst, Symbol::DEBUG));
                let attachments = others.filter(|held| held.kind != Symbol::DEBUG);
                let attachments: SmallVec<[_; 4]> =
                    position.into_iter().chain(attachments).collect();
                self.body.set_attachments(copy, &attachments);
                mapping.insts[inst.index()] = Some(copy);
            }
        }
        mapping
    }

    fn block_after(&mut self, anchor: Block) -> Block {
        let block = self.body.create_block();
        self.body.insert_block_after(block, anchor);
        block
    }

    fn translate(&mut self, from: &Body, mapping: &Mapping, value: Value) -> Value {
        let known = match value.kind() {
            ValueKind::Inst(inst) => mapping.insts[inst.index()].map(Value::from),
            ValueKind::Param(position) => Some(mapping.arguments[position]),
            ValueKind::Block(block) => Some(mapping.blocks[block.index()].0.into()),
            ValueKind::Constant(_) => None,
        };
        known.unwrap_or_else(|| {
            let poison = || self.context.poison(from.type_of(value));
            let constant = from.constant(value).unwrap_or_else(poison);
            self.body.import(self.context, constant)
        })
    }

    /// Fills the current block. If `block` returns, leaves it open and gives what it returns.
    fn copy_block(
        &mut self,
        site: &Site,
        block: Block,
        mapping: &Mapping,
        inherited: &Inherited,
        throwers: &mut Vec<Block>,
    ) -> Option<Option<Value>> {
        let from = &site.callee.body;
        for inst in from.insts(block) {
            let copy = mapping.insts[inst.index()]?;
            let operands = from.operands(inst).iter();
            let mut operands: Values = operands
                .map(|&operand| self.translate(from, mapping, operand))
                .collect();
            let (mut opcode, mut details) = (from.opcode(inst), from.details(inst));
            let home = self.current;
            if let Some(call) = from.call(self.context, inst) {
                details = inherited.pass_on(&call, &mut operands);
                if let Some(pad) = inherited.pad_for(&call) {
                    self.current = self.block_after(home);
                    operands.extend([self.current, pad].map(Value::from));
                    details = self.context.edit_details(details, |it| it.call.tail = None);
                    opcode = Opcode::Invoke;
                    throwers.push(home);
                }
            }
            let ty = from.type_of(inst);
            self.body.redefine(copy, opcode, ty, details, &operands);
            match opcode {
                Opcode::Ret => return Some(operands.first().copied()),
                Opcode::Alloca => self.allocas.push(copy),
                _ => self.body.append(home, copy),
            }
        }
        None
    }

    /// Makes the phis of the copy name the ends of their predecessors, which may have been split.
    fn name_predecessors(&mut self, site: &Site, mapping: &Mapping) {
        let from = &site.callee.body;
        for phi in site.callee.blocks.iter().flat_map(|&at| from.phis(at)) {
            if let Some(copy) = mapping.insts[phi.index()] {
                let pairs = self.body.operands_mut(copy).chunks_exact_mut(2);
                for (pair, (_, block)) in pairs.zip(from.incoming(phi)) {
                    pair[1] = mapping.blocks[block.index()].1.into();
                }
            }
        }
    }

    /// Leads every return to one block, which becomes the current one, and provides the result.
    fn join(&mut self, site: &Site, returns: &[(Option<Value>, Block)]) {
        let ty = self.body.type_of(site.call);
        let result = if let [(value, block)] = *returns {
            self.current = block;
            value
        } else {
            let after = self.block_after(self.current);
            for &(_, block) in returns {
                self.builder(site.call).at_end(block).jump(after);
            }
            self.current = after;
            self.may_strand_blocks |= returns.is_empty();
            let incoming = returns.iter().filter_map(|&(value, at)| Some((value?, at)));
            let incoming: Vec<_> = incoming.collect();
            (ty != Type::VOID).then(|| self.builder(site.call).phi(ty, &incoming).into())
        };
        match (result, site.base_mark) {
            (Some(value), Some(mark)) => self.become_base(site.call, value, mark),
            (Some(value), None) => self.replace_result(site.call, value),
            (None, _) => {}
        }
    }

    /// Turns the call into `freeze value`, marked so that nothing looks behind it for a base.
    fn become_base(&mut self, call: Inst, value: Value, mark: Attachment) {
        let (ty, plain) = (self.body.type_of(call), DetailsId::default());
        self.body
            .redefine(call, Opcode::Freeze, ty, plain, &[value]);
        self.body.inherit_position(call, call, Symbol::DEBUG);
        self.body.append(self.current, call);
        self.builder(call).attach(call, mark);
    }
}

fn copy_name(to: &mut Body, copy: Value, from: &Body, original: Value) {
    let name = from.name(original).text();
    // A number is no name: it only gave the value's place in the callee.
    if !name.first().is_none_or(u8::is_ascii_digit) {
        to.set_name(copy, LocalName::Hint(name));
    }
}
