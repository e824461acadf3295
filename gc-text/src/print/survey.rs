//! One walk over a module, in the order of the output, that finds and numbers what its parts share:
//! named types, unnamed globals, attribute groups and metadata nodes.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::ir::{
    Attachment, Attribute, AttributeList, AttributeSet, Body, Bytes, Constant, ConstantKind,
    DetailsId, FunctionData, GlobalId, GlobalKind, Inst, LocalName, Metadata, Module, NodeId,
    Opcode, Type, TypeKind,
};

use super::locals::LocalNames;
use super::types::TypeTexts;
use crate::spelling::default_address_space;

/// Numbers by the index of a handle.
#[derive(Default)]
pub(super) struct Numbers(Vec<u32>);

impl Numbers {
    const NONE: u32 = u32::MAX;

    #[inline]
    pub(super) fn get(&self, index: usize) -> Option<u32> {
        self.0
            .get(index)
            .copied()
            .filter(|&held| held != Self::NONE)
    }

    /// Returns false, and changes nothing, if the index has a number already.
    #[inline]
    fn insert(&mut self, index: usize, number: usize) -> bool {
        let is_new = self.get(index).is_none();
        if is_new {
            self.0.resize(self.0.len().max(index + 1), Self::NONE);
            self.0[index] = number as u32;
        }
        is_new
    }
}

/// A set of indices of handles.
#[derive(Default)]
struct Seen(Vec<bool>);

impl Seen {
    #[inline]
    fn contains(&self, index: usize) -> bool {
        self.0.get(index) == Some(&true)
    }

    #[inline]
    fn insert(&mut self, index: usize) -> bool {
        let is_new = !self.contains(index);
        if is_new {
            self.0.resize(self.0.len().max(index + 1), false);
            self.0[index] = true;
        }
        is_new
    }
}

#[derive(Default)]
pub(super) struct Survey {
    /// With aliases and ifuncs.
    pub(super) variables: Vec<GlobalId>,
    pub(super) functions: Vec<GlobalId>,
    pub(super) global_numbers: FxHashMap<GlobalId, usize>,
    pub(super) structs: Vec<Type>,
    pub(super) type_texts: TypeTexts,
    pub(super) groups: Vec<AttributeSet>,
    pub(super) group_numbers: Numbers,
    pub(super) nodes: Vec<NodeId>,
    pub(super) node_numbers: Numbers,
    /// For each function that a `blockaddress` names, how its blocks are printed, by their names.
    pub(super) labels: FxHashMap<GlobalId, FxHashMap<Bytes, Bytes>>,
    /// The address space of functions that name none.
    pub(super) code_space: u32,
}

/// Metadata forms long chains, so it and the constants inside it are visited from a stack.
enum Pending {
    Constant(Constant),
    Node(NodeId),
}

struct Walk<'a> {
    context: &'a Context,
    survey: Survey,
    /// Each type after those inside it.
    types: Vec<Type>,
    pending: Vec<Pending>,
    seen_types: Seen,
    seen_details: Seen,
    seen_constants: Seen,
    seen_inline_nodes: Seen,
}

impl Survey {
    pub(super) fn new(context: &Context, module: &Module) -> Self {
        let mut walk = Walk {
            context,
            survey: Self::default(),
            types: Vec::new(),
            pending: Vec::new(),
            seen_types: Seen::default(),
            seen_details: Seen::default(),
            seen_constants: Seen::default(),
            seen_inline_nodes: Seen::default(),
        };
        let is_function = |&id: &GlobalId| context.global(id).as_function().is_some();
        let (functions, variables): (Vec<_>, _) =
            module.globals().iter().copied().partition(is_function);
        // No instruction has this type, but every branch prints it.
        walk.ty(Type::LABEL);
        module.types.iter().for_each(|&ty| walk.ty(ty));
        variables
            .iter()
            .chain(&functions)
            .for_each(|&id| walk.global(id));
        for &node in module.named_metadata.values().flatten() {
            walk.visit(Pending::Node(node));
        }

        let Walk {
            mut survey, types, ..
        } = walk;
        (survey.variables, survey.functions) = (variables, functions);
        survey.code_space = default_address_space(module.data_layout.as_deref(), b'P');
        let mut listed = Seen::default();
        let is_struct = |ty: &Type| matches!(context.type_kind(*ty), TypeKind::Named { .. });
        let structs = module.types.iter().chain(&types).copied().filter(is_struct);
        survey.structs = structs.filter(|ty| listed.insert(ty.index())).collect();
        survey.type_texts = TypeTexts::new(context, &survey.structs, &types);
        survey
    }
}

impl Walk<'_> {
    fn global(&mut self, id: GlobalId) {
        let global = self.context.global(id);
        if global.name().is_empty() {
            let numbers = &mut self.survey.global_numbers;
            numbers.insert(id, numbers.len());
        }
        self.ty(global.value_type);
        self.attributes(&global.attributes);
        match global.kind {
            GlobalKind::Variable {
                initializer: Some(value),
                ..
            }
            | GlobalKind::Alias(value)
            | GlobalKind::IFunc(value) => self.constant(value),
            GlobalKind::Function(_) => {
                let context = self.context;
                let data = FunctionData::ALL.map(|kind| context.function_data(id, kind));
                data.into_iter()
                    .flatten()
                    .for_each(|data| self.constant(data));
            }
            _ => {}
        }
        self.attachments(&global.attachments);
        if let Some(body) = global.body() {
            body.prefetch();
            let needs_operands = body.may_have(Opcode::MetadataValue)
                || !body.constants().all(|it| self.has_nothing_new(it));
            for inst in body.all_insts() {
                self.ty(body.type_of(inst));
                self.details(body.details(inst));
                if needs_operands {
                    self.operands(body, inst);
                }
                self.attachments(body.attachments(inst));
            }
        }
    }

    /// Whether a visit would number nothing, so that its place in the order does not matter.
    fn has_nothing_new(&mut self, constant: Constant) -> bool {
        use ConstantKind::{Global, Int, Zero};
        if self.seen_constants.contains(constant.index()) {
            return true;
        }
        self.context.try_constant(constant).is_ok_and(|data| {
            matches!(data.kind, Int(_) | Zero | Global(_))
                && data.operands.is_empty()
                && self.seen_types.contains(data.ty.index())
                && self.seen_constants.insert(constant.index())
        })
    }

    fn operands(&mut self, body: &Body, inst: Inst) {
        let may_wrap = !body.opcode(inst).is_pure();
        for &operand in body.operands(inst) {
            if let Some(constant) = body.constant(operand) {
                self.constant(constant);
            } else if may_wrap
                && let Some(wrapper) = body.defined_by(operand, Opcode::MetadataValue)
            {
                for &value in body.operands(wrapper) {
                    self.ty(body.type_of(value));
                    body.constant(value)
                        .into_iter()
                        .for_each(|held| self.constant(held));
                }
            }
        }
    }

    #[inline(always)]
    fn ty(&mut self, ty: Type) {
        if self.seen_types.insert(ty.index()) {
            self.new_type(ty);
        }
    }

    fn new_type(&mut self, ty: Type) {
        let (first, others): (Option<Type>, &[Type]) = match self.context.type_kind(ty) {
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => {
                (Some(*element), &[])
            }
            TypeKind::Struct { fields: types, .. } | TypeKind::Target { types, .. } => {
                (None, types)
            }
            TypeKind::Named { body, .. } => (*body, &[]),
            TypeKind::Function(signature) => (Some(signature.result), &signature.params),
            _ => (None, &[]),
        };
        first.iter().chain(others).for_each(|&inner| self.ty(inner));
        self.types.push(ty);
    }

    #[inline(always)]
    fn details(&mut self, id: DetailsId) {
        if self.seen_details.insert(id.index()) {
            self.new_details(id);
        }
    }

    fn new_details(&mut self, id: DetailsId) {
        let details = self.context.details(id);
        details.ty.into_iter().for_each(|ty| self.ty(ty));
        self.attributes(&details.call.attributes);
    }

    fn attributes(&mut self, list: &AttributeList) {
        let Survey {
            groups,
            group_numbers,
            ..
        } = &mut self.survey;
        let group = list.function;
        let is_new = !group.is_empty() && group_numbers.insert(group.index(), groups.len());
        let new_group = is_new.then_some(group);
        groups.extend(new_group);
        for &set in list.params.iter().chain([&list.result]).chain(&new_group) {
            for attribute in self.context.attributes(set) {
                if let Attribute::Typed(_, ty) = attribute {
                    self.ty(*ty);
                }
            }
        }
    }

    #[inline]
    fn attachments(&mut self, attachments: &[Attachment]) {
        for attachment in attachments {
            if self
                .survey
                .node_numbers
                .get(attachment.node.index())
                .is_none()
            {
                self.visit(Pending::Node(attachment.node));
            }
        }
    }

    #[inline]
    fn constant(&mut self, constant: Constant) {
        if !self.seen_constants.contains(constant.index()) {
            self.visit(Pending::Constant(constant));
        }
    }

    fn visit(&mut self, first: Pending) {
        self.pending.push(first);
        while let Some(next) = self.pending.pop() {
            let before = self.pending.len();
            match next {
                Pending::Constant(constant) => self.open_constant(constant),
                Pending::Node(node) => self.open_node(node),
            }
            self.pending[before..].reverse();
        }
    }

    fn open_constant(&mut self, constant: Constant) {
        let Ok(data) = self.context.try_constant(constant) else {
            return;
        };
        if !self.seen_constants.insert(constant.index()) {
            return;
        }
        self.ty(data.ty);
        self.pending
            .extend(data.operands.iter().copied().map(Pending::Constant));
        match &data.kind {
            ConstantKind::Expression(_, details) => self.details(*details),
            ConstantKind::Metadata(metadata) => self.push_metadata(metadata),
            ConstantKind::BlockAddress(_) => {
                data.operands.iter().for_each(|&f| self.label_blocks(f))
            }
            _ => {}
        }
    }

    fn label_blocks(&mut self, function: Constant) {
        if let Some(id) = self.context.as_global(function)
            && let Some(body) = self
                .context
                .try_global(id)
                .ok()
                .and_then(|held| held.body())
        {
            self.survey.labels.entry(id).or_insert_with(|| {
                let mut names = LocalNames::default();
                names.assign(body, &TypeTexts::default());
                let entry = |block| (body.name(block).text().into(), names.of_block(block).into());
                let is_exact = |&block: &_| matches!(body.name(block), LocalName::Exact(_));
                body.blocks().filter(is_exact).map(entry).collect()
            });
        }
    }

    fn open_node(&mut self, id: NodeId) {
        let Ok(node) = self.context.try_node(id) else {
            return;
        };
        let Survey {
            nodes,
            node_numbers,
            ..
        } = &mut self.survey;
        if node.inline && !node.distinct {
            if !self.seen_inline_nodes.insert(id.index()) {
                return;
            }
        } else if node_numbers.insert(id.index(), nodes.len()) {
            nodes.push(id);
        } else {
            return;
        }
        node.fields
            .iter()
            .for_each(|field| self.push_metadata(&field.value));
    }

    fn push_metadata(&mut self, metadata: &Metadata) {
        match metadata {
            Metadata::Node(node) if self.survey.node_numbers.get(node.index()).is_none() => {
                self.pending.push(Pending::Node(*node));
            }
            Metadata::Constant(constant) => self.pending.push(Pending::Constant(*constant)),
            Metadata::List(items) => items.iter().for_each(|item| self.push_metadata(item)),
            _ => {}
        }
    }
}
