//! The mark phase of a sweep: one flag for each slot of each arena.

use std::mem;

use super::Entity;
use crate::Context;
use crate::ir::{
    Attribute, AttributeList, Body, Constant, ConstantKind, Global, GlobalKind, Inst, Metadata,
    TypeKind,
};

pub(super) struct Marks<'a> {
    context: &'a Context,
    /// Whether to mark types, details and attributes, which takes a scan of every instruction.
    thorough: bool,
    pub(super) constants: Vec<bool>,
    pub(super) nodes: Vec<bool>,
    pub(super) types: Vec<bool>,
    pub(super) details: Vec<bool>,
    pub(super) attributes: Vec<bool>,
    /// Marked, but not yet looked into.
    pending: Vec<Entity>,
}

impl<'a> Marks<'a> {
    pub(super) fn new(context: &'a Context, thorough: bool) -> Self {
        Self {
            context,
            thorough,
            constants: vec![false; context.constants.entries().slot_count()],
            nodes: vec![false; context.nodes.slot_count()],
            types: vec![false; context.types.entries().slot_count()],
            details: vec![false; context.details.entries().slot_count()],
            attributes: vec![false; context.attribute_sets.entries().slot_count()],
            pending: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn mark(&mut self, entity: impl Into<Entity>) {
        let entity = entity.into();
        let flag = match entity {
            Entity::Constant(constant) => &mut self.constants[constant.index()],
            Entity::Node(node) => &mut self.nodes[node.index()],
            Entity::Type(ty) if self.thorough => &mut self.types[ty.index()],
            Entity::Details(id) if self.thorough => &mut self.details[id.index()],
            Entity::Attributes(set) if self.thorough => &mut self.attributes[set.index()],
            _ => return,
        };
        if !mem::replace(flag, true) {
            self.pending.push(entity);
        }
    }

    pub(super) fn mark_all<E: Into<Entity>>(&mut self, entities: impl IntoIterator<Item = E>) {
        entities.into_iter().for_each(|entity| self.mark(entity));
    }

    pub(super) fn mark_global(&mut self, global: &Global) {
        match global.home {
            Some((_, address)) if self.thorough => self.mark(address),
            // An address has nothing in it but a type.
            Some((_, address)) => self.constants[address.index()] = true,
            None => {}
        }
        self.mark(global.value_type);
        self.mark_attribute_list(&global.attributes);
        self.mark_all(global.attachments.iter().map(|held| held.node));
        match global.kind {
            GlobalKind::Variable { initializer, .. } => self.mark_all(initializer),
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => self.mark(target),
            GlobalKind::Function(_) => global.body().into_iter().for_each(|b| self.mark_body(b)),
        }
    }

    fn mark_body(&mut self, body: &Body) {
        self.mark_all(body.constants());
        self.mark_all(body.attachment_pool().iter().map(|held| held.node));
        if self.thorough {
            self.mark_all(body.params().map(|param| body.type_of(param)));
            for inst in (0..body.inst_count()).map(Inst::from_index) {
                self.mark(body.type_of(inst));
                self.mark(body.details(inst));
            }
        }
    }

    fn mark_attribute_list(&mut self, list: &AttributeList) {
        if self.thorough {
            self.mark_all([list.function, list.result]);
            self.mark_all(list.params.iter().copied());
        }
    }

    /// Marks all that the marked entities refer to.
    pub(super) fn close(&mut self) {
        let context = self.context;
        while let Some(entity) = self.pending.pop() {
            match entity {
                Entity::Constant(constant) => self.look_into_constant(constant),
                Entity::Node(node) => {
                    // A reserved node has no contents yet.
                    for field in context.try_node(node).iter().flat_map(|node| &node.fields) {
                        self.mark_metadata(&field.value);
                    }
                }
                Entity::Type(ty) => self.look_into_type(context.type_kind(ty)),
                Entity::Details(id) => {
                    let details = context.details(id);
                    self.mark_all(details.ty);
                    self.mark_attribute_list(&details.call.attributes);
                }
                Entity::Attributes(set) => {
                    for attribute in context.attributes(set) {
                        if let Attribute::Typed(_, ty) = *attribute {
                            self.mark(ty);
                        }
                    }
                }
                Entity::Global(_) => {}
            }
        }
    }

    fn look_into_constant(&mut self, constant: Constant) {
        // A dead constant may name an address that `reclaim_addresses` freed. The flag then stands
        // for whatever has the slot now.
        let entries = self.context.constants.entries();
        let Some((_, (data, ()))) = entries.at(constant.0.index) else {
            return;
        };
        self.mark(data.ty);
        self.mark_all(data.operands.iter().copied());
        match &data.kind {
            ConstantKind::Expression(_, details) => self.mark(*details),
            ConstantKind::Metadata(metadata) => self.mark_metadata(metadata),
            _ => {}
        }
    }

    fn mark_metadata(&mut self, metadata: &Metadata) {
        metadata.for_each_leaf(&mut |leaf| match *leaf {
            Metadata::Node(node) => self.mark(node),
            Metadata::Constant(constant) => self.mark(constant),
            _ => {}
        });
    }

    fn look_into_type(&mut self, kind: &TypeKind) {
        match kind {
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => {
                self.mark(*element);
            }
            TypeKind::Struct { fields: types, .. } | TypeKind::Target { types, .. } => {
                self.mark_all(types.iter().copied());
            }
            TypeKind::Named { body, .. } => self.mark_all(*body),
            TypeKind::Function(signature) => {
                self.mark(signature.result);
                self.mark_all(signature.params.iter().copied());
            }
            _ => {}
        }
    }
}
