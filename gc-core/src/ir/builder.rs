//! Writes instructions into a body, for front ends and for passes.

use smallvec::SmallVec;

use super::{
    Attachment, Attribute, Block, Body, Constant, Details, DetailsId, GlobalId, Inst, LocalName,
    Opcode, Symbol, Type, Value,
};
use crate::Context;
use crate::emit::belongs_in_entry;

#[derive(Clone, Copy)]
enum Position {
    Nowhere,
    Before(Inst),
    End(Block),
}

/// Writes instructions one after another at a position in a body.
///
/// It checks nothing: a mistake gives IR that the verifier refuses.
///
/// ```
/// use tenure_core::Context;
/// use tenure_core::ir::{Body, Builder, Opcode, Type, Value};
///
/// let context = Context::default();
/// let mut body = Body::new(&[Type::I64]);
/// let mut builder = Builder::new(&context, &mut body);
/// let entry = builder.block("entry");
/// builder.at_end(entry);
/// let two = builder.int(Type::I64, 2);
/// let doubled = builder.binary(Opcode::Mul, Value::param(0), two);
/// builder.ret(Some(doubled));
/// assert_eq!(body.insts(entry).count(), 2);
/// ```
pub struct Builder<'a> {
    context: &'a Context,
    body: &'a mut Body,
    position: Position,
    origin: Option<Inst>,
}

impl<'a> Builder<'a> {
    /// A builder that has no position yet, so what it writes is in no block.
    pub fn new(context: &'a Context, body: &'a mut Body) -> Self {
        Self {
            context,
            body,
            position: Position::Nowhere,
            origin: None,
        }
    }

    /// A builder that writes before `inst`, with its source position and debug location.
    pub fn before(context: &'a Context, body: &'a mut Body, inst: Inst) -> Self {
        Self {
            context,
            body,
            position: Position::Before(inst),
            origin: Some(inst),
        }
    }

    /// Its context.
    pub fn context(&self) -> &'a Context {
        self.context
    }

    /// The body that it writes.
    pub fn body(&mut self) -> &mut Body {
        self.body
    }

    /// Goes on writing at the end of a block.
    pub fn at_end(&mut self, block: Block) -> &mut Self {
        self.position = Position::End(block);
        self
    }

    /// Goes on writing before an instruction.
    #[doc(hidden)]
    pub fn at(&mut self, inst: Inst) -> &mut Self {
        self.position = Position::Before(inst);
        self
    }

    /// Gives all that follows the source position and debug location of `origin`.
    #[doc(hidden)]
    pub fn on_behalf_of(&mut self, origin: Inst) -> &mut Self {
        self.origin = Some(origin);
        self
    }

    /// The block that it writes in.
    pub(crate) fn current_block(&self) -> Option<Block> {
        match self.position {
            Position::Nowhere => None,
            Position::Before(inst) => self.body.block_of(inst),
            Position::End(block) => Some(block),
        }
    }

    /// Adds an empty block at the end of the function, and stays where it is.
    pub fn block(&mut self, name: &str) -> Block {
        let block = self.body.create_block();
        self.body.append_block(block);
        self.named(block.into(), name);
        block
    }

    /// Moves all that follows the builder to a new block, and returns that. The builder stays at the
    /// end of the old one, which it must give a terminator.
    pub(crate) fn split(&mut self, name: &str) -> Block {
        let rest = self.body.create_block();
        self.named(rest.into(), name);
        let Some(block) = self.current_block() else {
            self.body.append_block(rest);
            return rest;
        };
        self.body.insert_block_after(rest, block);
        let mut next = match self.position {
            Position::Before(inst) => Some(inst),
            _ => None,
        };
        while let Some(inst) = next {
            next = self.body.next(inst);
            if Some(block) != self.body.entry() || !belongs_in_entry(self.context, self.body, inst)
            {
                self.body.append(rest, inst);
            }
        }
        let successors = self.body.successors(rest);
        for phi in Vec::from_iter(successors.flat_map(|it| self.body.phis(it))) {
            let edges = self.body.operands_mut(phi).iter_mut();
            edges
                .filter(|it| **it == block.into())
                .for_each(|it| *it = rest.into());
        }
        self.position = Position::End(block);
        rest
    }

    /// Writes code that runs only if `condition` holds, and goes on after it.
    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        self.when_else(condition, None, |builder| {
            then(builder);
            None
        });
    }

    /// The same for code that gives a value. Returns that, or `otherwise` where the code does not run.
    pub fn choose(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: Value,
    ) -> Value {
        let chosen = self.when_else(condition, Some(otherwise), |builder| Some(then(builder)));
        chosen.unwrap_or(otherwise)
    }

    fn when_else(
        &mut self,
        condition: Value,
        otherwise: Option<Value>,
        then: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let (start, rest, taken) = (self.current_block(), self.split("done"), self.block("then"));
        self.branch(condition, taken, rest);
        let given = then(self.at_end(taken));
        let end = self.current_block();
        self.jump(rest);
        self.position = (self.body.first(rest)).map_or(Position::End(rest), Position::Before);
        let incoming = [otherwise.zip(start)?, given.zip(end)?];
        Some(self.phi(self.body.type_of(incoming[0].0), &incoming).into())
    }

    /// Suggests a name for a value, and returns the value.
    pub fn named(&mut self, value: Value, name: &str) -> Value {
        let name = name.split('\0').next().unwrap_or_default();
        self.body.set_name(value, LocalName::Hint(name.as_bytes()));
        value
    }

    /// Adds metadata to an instruction.
    #[doc(hidden)]
    pub fn attach(&mut self, inst: Inst, attachment: Attachment) {
        let attachments = [self.body.attachments(inst), &[attachment]].concat();
        self.body.set_attachments(inst, &attachments);
    }

    /// An integer, or a vector with it in each lane.
    #[doc(hidden)]
    pub fn splat(&mut self, ty: Type, value: i64) -> Value {
        let lane = self.context.int(self.context.scalar_type(ty), value);
        let lanes = self
            .context
            .lane_count(ty)
            .map(|it| vec![lane; it as usize]);
        self.constant(lanes.map_or(lane, |it| self.context.aggregate(ty, &it)))
    }

    /// Gives an instruction empty metadata of a kind, such as `tenure.data`.
    pub fn mark(&mut self, inst: impl Into<Value>, kind: &str) {
        let (kind, node) = (
            self.context.symbol(kind),
            self.context.add_node(Default::default()),
        );
        if let Some(inst) = inst.into().as_inst()
            && self.body.attachment(inst, kind).is_none()
        {
            self.attach(inst, Attachment { kind, node });
        }
    }

    /// A constant as an operand.
    #[doc(hidden)]
    pub fn constant(&mut self, constant: Constant) -> Value {
        self.body.import(self.context, constant)
    }

    /// An integer as an operand.
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.constant(self.context.int(ty, value))
    }

    /// Null, zero or `zeroinitializer` as an operand.
    pub fn zero(&mut self, ty: Type) -> Value {
        self.constant(self.context.zero(ty))
    }

    /// The address of a global as an operand.
    pub fn address_of(&mut self, global: GlobalId) -> Value {
        self.constant(self.context.address_of(global))
    }

    /// Writes any instruction, with operands laid out as its [`Opcode`] says.
    #[doc(hidden)]
    pub fn inst(&mut self, opcode: Opcode, ty: Type, details: DetailsId, of: &[Value]) -> Inst {
        let inst = self.body.create_inst(opcode, ty, details, of);
        match self.position {
            Position::Nowhere => {}
            Position::Before(anchor) => self.body.insert_before(inst, anchor),
            Position::End(block) => self.body.append(block, inst),
        }
        if let Some(origin) = self.origin {
            self.body.inherit_position(inst, origin, Symbol::DEBUG);
        }
        inst
    }

    fn plain(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Inst {
        self.inst(opcode, ty, DetailsId::default(), operands)
    }

    fn detailed(&mut self, opcode: Opcode, ty: Type, details: &Details, of: &[Value]) -> Value {
        let details = self.context.intern_details(details);
        self.inst(opcode, ty, details, of).into()
    }

    /// Arithmetic or logic, such as [`Opcode::Add`].
    pub fn binary(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        let ty = self.body.type_of(left);
        self.plain(opcode, ty, &[left, right]).into()
    }

    /// A conversion, such as [`Opcode::ZExt`].
    pub fn cast(&mut self, opcode: Opcode, value: Value, to: Type) -> Value {
        self.plain(opcode, to, &[value]).into()
    }

    /// `icmp`, with a predicate such as `eq` or `slt`.
    pub fn icmp(&mut self, predicate: &str, left: Value, right: Value) -> Value {
        let details = Details {
            operation: predicate.into(),
            ..Details::default()
        };
        let compared = self.body.type_of(left);
        let ty = self.context.with_lanes_of(compared, Type::I1);
        self.detailed(Opcode::ICmp, ty, &details, &[left, right])
    }

    /// `select`.
    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        let (ty, operands) = (self.body.type_of(then), [condition, then, otherwise]);
        self.plain(Opcode::Select, ty, &operands).into()
    }

    /// `phi`. For values that come later, see [`Builder::add_incoming`].
    pub fn phi(&mut self, ty: Type, incoming: &[(Value, Block)]) -> Inst {
        let pairs = incoming.iter().map(|&(value, from)| [value, from.into()]);
        self.plain(Opcode::Phi, ty, &pairs.flatten().collect::<Vec<_>>())
    }

    /// Gives a phi its value for one more edge.
    pub fn add_incoming(&mut self, phi: Inst, value: Value, from: Block) {
        let operands = [self.body.operands(phi), &[value, from.into()]].concat();
        self.body.set_operands(phi, &operands);
    }

    /// Stack memory for one value, in address space 0.
    pub fn alloca(&mut self, ty: Type) -> Value {
        self.detailed(Opcode::Alloca, Type::PTR, &Details::of_type(ty), &[])
    }

    /// Like [`Builder::alloca`], but at the top of the entry block wherever the builder is. That is
    /// where a variable must be for lowering to keep it in a register.
    pub fn local(&mut self, ty: Type) -> Value {
        let position = self.position;
        if let Some(entry) = self.body.entry() {
            let first = self.body.first(entry);
            self.position = first.map_or(Position::End(entry), Position::Before);
        }
        let slot = self.alloca(ty);
        self.position = position;
        slot
    }

    /// `load`, with the type's own alignment.
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.plain(Opcode::Load, ty, &[address]).into()
    }

    /// `store`, with the type's own alignment.
    pub fn store(&mut self, value: Value, address: Value) -> Inst {
        self.plain(Opcode::Store, Type::VOID, &[value, address])
    }

    /// Makes a load or a store volatile.
    pub fn make_volatile(&mut self, access: impl Into<Value>) {
        if let Some(inst) = access.into().as_inst() {
            let details = self.context.edit_details(self.body.details(inst), |it| {
                if !it.has_flag("volatile") {
                    it.flags = format!("{} volatile", it.flags).trim_start().into();
                }
            });
            self.body.set_details(inst, details);
        }
    }

    /// Makes a load or a store atomic, with an ordering such as `monotonic`. It must access one word.
    pub fn make_atomic(&mut self, access: impl Into<Value>, ordering: &str, align: u64) {
        if let Some(inst) = access.into().as_inst() {
            let details = self.context.edit_details(self.body.details(inst), |it| {
                it.flags = match it.has_flag("volatile") {
                    true => "atomic volatile".into(),
                    false => "atomic".into(),
                };
                (it.ordering, it.align) = (ordering.into(), Some(align));
            });
            self.body.set_details(inst, details);
        }
    }

    /// Says that a call never throws, so that lowering leaves it a `call`.
    #[doc(hidden)]
    pub fn make_nounwind(&mut self, call: Value) {
        if let Some(inst) = call.as_inst() {
            let details = self.context.edit_details(self.body.details(inst), |it| {
                let set = &mut it.call.attributes.function;
                *set =
                    (self.context).with_attribute(*set, Attribute::keyword(super::attr::NOUNWIND));
            });
            self.body.set_details(inst, details);
        }
    }

    /// `fence`, with an ordering such as `seq_cst`, which a `syncscope` may precede.
    pub fn fence(&mut self, ordering: &str) {
        let details = Details {
            ordering: ordering.into(),
            ..Details::default()
        };
        self.detailed(Opcode::Fence, Type::VOID, &details, &[]);
    }

    /// `getelementptr`.
    pub fn gep(&mut self, indexed: Type, address: Value, indices: &[Value]) -> Value {
        let mut operands = SmallVec::<[Value; 4]>::from_slice(&[address]);
        operands.extend_from_slice(indices);
        let scalar = self.context.scalar_type(self.body.type_of(address));
        let mut types = operands.iter().map(|&operand| self.body.type_of(operand));
        let vector = types.find(|&ty| self.context.lane_count(ty).is_some());
        let ty = vector.map_or(scalar, |shape| self.context.with_lanes_of(shape, scalar));
        let details = Details::of_type(indexed);
        self.detailed(Opcode::GetElementPtr, ty, &details, &operands)
    }

    /// The address so many bytes further on.
    pub fn offset(&mut self, address: Value, bytes: i64) -> Value {
        let bytes = self.int(Type::I64, bytes);
        self.gep(Type::I8, address, &[bytes])
    }

    /// The address of a member of the struct or array at `address`.
    #[doc(hidden)]
    pub fn member_address(&mut self, aggregate: Type, address: Value, path: &[u32]) -> Value {
        let steps = [0].iter().chain(path);
        let indices: SmallVec<[Value; 4]> = steps
            .map(|&index| self.int(Type::I32, index.into()))
            .collect();
        self.gep(aggregate, address, &indices)
    }

    fn path_details(path: &[u32]) -> Details {
        Details {
            indices: path.into(),
            ..Details::default()
        }
    }

    /// `extractvalue`.
    pub fn extract_value(&mut self, aggregate: Value, path: &[u32]) -> Value {
        let whole = self.body.type_of(aggregate);
        let ty = self.context.type_at_path(whole, path).unwrap_or(Type::VOID);
        let details = Self::path_details(path);
        self.detailed(Opcode::ExtractValue, ty, &details, &[aggregate])
    }

    /// `insertvalue`.
    pub fn insert_value(&mut self, aggregate: Value, member: Value, path: &[u32]) -> Value {
        let (ty, details) = (self.body.type_of(aggregate), Self::path_details(path));
        self.detailed(Opcode::InsertValue, ty, &details, &[aggregate, member])
    }

    /// `extractelement`.
    #[doc(hidden)]
    pub fn extract_lane(&mut self, vector: Value, lane: u32) -> Value {
        let ty = self.context.scalar_type(self.body.type_of(vector));
        let operands = [vector, self.int(Type::I32, lane.into())];
        self.plain(Opcode::ExtractElement, ty, &operands).into()
    }

    /// `insertelement`.
    #[doc(hidden)]
    pub fn insert_lane(&mut self, vector: Value, element: Value, lane: u32) -> Value {
        let ty = self.body.type_of(vector);
        let operands = [vector, element, self.int(Type::I32, lane.into())];
        self.plain(Opcode::InsertElement, ty, &operands).into()
    }

    /// Calls a function directly, with its calling convention and the attributes of its parameters.
    pub fn call(&mut self, function: GlobalId, arguments: &[Value]) -> Value {
        let global = self.context.global(function);
        let mut details = Details::of_type(global.value_type);
        if let Some(function) = global.as_function() {
            details.call.convention = function.convention.clone();
        }
        details.call.attributes.result = global.attributes.result;
        let attributed = global.attributes.params.iter().take(arguments.len());
        details.call.attributes.params = attributed.copied().collect();
        let callee = self.address_of(function);
        self.call_with(&details, callee, arguments)
    }

    /// Calls through a pointer to a function of type `ty`.
    pub fn call_indirect(&mut self, ty: Type, callee: Value, arguments: &[Value]) -> Value {
        self.call_with(&Details::of_type(ty), callee, arguments)
    }

    fn call_with(&mut self, details: &Details, callee: Value, arguments: &[Value]) -> Value {
        let signature = details.ty.and_then(|ty| self.context.signature(ty));
        let result = signature.map_or(Type::VOID, |signature| signature.result);
        let operands = [&[callee], arguments].concat();
        self.detailed(Opcode::Call, result, details, &operands)
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, target: Block) -> Inst {
        self.plain(Opcode::Br, Type::VOID, &[target.into()])
    }

    /// Ends the block with a conditional branch.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) -> Inst {
        let operands = [condition, then.into(), otherwise.into()];
        self.plain(Opcode::Br, Type::VOID, &operands)
    }

    /// Ends the block with a return.
    pub fn ret(&mut self, value: Option<Value>) -> Inst {
        self.plain(Opcode::Ret, Type::VOID, value.as_slice())
    }

    /// Ends a block that control never leaves.
    pub fn unreachable(&mut self) -> Inst {
        self.plain(Opcode::Unreachable, Type::VOID, &[])
    }
}
