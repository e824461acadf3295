//! Finding the handles that a caller left in a module and that this context cannot look up.

use rustc_hash::FxHashSet;

use super::Entity;
use crate::diagnostic::excerpt;
use crate::ir::{
    Attribute, AttributeList, Body, ConstantKind, FunctionData, GlobalId, GlobalKind, Metadata,
    ModuleId, Opcode,
};
use crate::{Context, StaleHandle};

/// A module holds a handle that was freed, or that belongs to another context.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{holder} holds a {stale}")]
pub struct StaleHandleHeld {
    holder: String,
    stale: StaleHandle,
}

impl Context {
    /// Checks that every handle in a module can be looked up. Only a module that was built or
    /// changed by hand can fail, and any other use of it may then panic.
    ///
    /// # Panics
    /// If the module's own handle is stale.
    pub fn audit(&self, module: ModuleId) -> Result<(), StaleHandleHeld> {
        let mut audit = Audit {
            context: self,
            seen: FxHashSet::default(),
            pending: Vec::new(),
        };
        let module = self.module(module);
        for &id in module.globals() {
            audit.global(id).map_err(|stale| StaleHandleHeld {
                holder: format!("`@{}`", excerpt(self.global(id).name())),
                stale,
            })?;
        }
        audit.add_all(module.types.iter().copied());
        audit.add_all(module.named_metadata.values().flatten().copied());
        audit.drain().map_err(|stale| StaleHandleHeld {
            holder: "the module".to_owned(),
            stale,
        })
    }
}

struct Audit<'a> {
    context: &'a Context,
    seen: FxHashSet<Entity>,
    pending: Vec<Entity>,
}

impl Audit<'_> {
    fn add(&mut self, entity: impl Into<Entity>) {
        let entity = entity.into();
        if self.seen.insert(entity) {
            self.pending.push(entity);
        }
    }

    fn add_all<E: Into<Entity>>(&mut self, entities: impl IntoIterator<Item = E>) {
        entities.into_iter().for_each(|entity| self.add(entity));
    }

    fn add_attributes(&mut self, list: &AttributeList) {
        self.add_all([list.function, list.result]);
        self.add_all(list.params.iter().copied());
    }

    fn add_metadata(&mut self, metadata: &Metadata) {
        metadata.for_each_leaf(&mut |leaf| match *leaf {
            Metadata::Node(node) => self.add(node),
            Metadata::Constant(constant) => self.add(constant),
            _ => {}
        });
    }

    fn global(&mut self, id: GlobalId) -> Result<(), StaleHandle> {
        let (context, global) = (self.context, self.context.global(id));
        self.add(global.value_type);
        self.add_attributes(&global.attributes);
        for attachment in &global.attachments {
            context.symbols.try_at(attachment.kind.0)?;
            self.add(attachment.node);
        }
        match &global.kind {
            GlobalKind::Variable { initializer, .. } => self.add_all(*initializer),
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => self.add(*target),
            GlobalKind::Function(function) => {
                if let Some(name) = function.gc {
                    context.strategies.try_at(name.0)?;
                }
                let data = FunctionData::ALL.map(|kind| context.function_data(id, kind));
                self.add_all(data.into_iter().flatten());
            }
        }
        if let Some(body) = global.body() {
            self.body(body)?;
        }
        self.drain()
    }

    fn body(&mut self, body: &Body) -> Result<(), StaleHandle> {
        self.add_all(body.params().map(|param| body.type_of(param)));
        for inst in body.all_insts() {
            self.add(body.type_of(inst));
            self.add(body.details(inst));
            for operand in body.operands(inst) {
                let wrapper = body.defined_by(*operand, Opcode::MetadataValue);
                let values = wrapper.map_or(std::slice::from_ref(operand), |it| body.operands(it));
                self.add_all(values.iter().filter_map(|&value| body.constant(value)));
            }
            for attachment in body.attachments(inst) {
                self.context.symbols.try_at(attachment.kind.0)?;
                self.add(attachment.node);
            }
        }
        Ok(())
    }

    fn drain(&mut self) -> Result<(), StaleHandle> {
        while let Some(entity) = self.pending.pop() {
            self.look_into(entity)?;
        }
        Ok(())
    }

    fn look_into(&mut self, entity: Entity) -> Result<(), StaleHandle> {
        let context = self.context;
        match entity {
            // The members of a type were looked up when it was made.
            Entity::Type(ty) => _ = context.types.try_at(ty.0)?,
            Entity::Global(global) => _ = context.try_global(global)?,
            Entity::Constant(constant) => {
                let data = context.try_constant(constant)?;
                self.add(data.ty);
                self.add_all(data.operands.iter().copied());
                match &data.kind {
                    ConstantKind::Global(global) => self.add(*global),
                    ConstantKind::Expression(_, details) => self.add(*details),
                    ConstantKind::Metadata(metadata) => self.add_metadata(metadata),
                    _ => {}
                }
            }
            Entity::Node(node) => {
                let node = context.try_node(node)?;
                let labels = node.fields.iter().filter_map(|field| field.label);
                for symbol in labels.chain(node.kind) {
                    context.symbols.try_at(symbol.0)?;
                }
                for field in &node.fields {
                    self.add_metadata(&field.value);
                }
            }
            Entity::Details(id) => {
                let (details, ()) = context.details.try_at(id.0)?;
                self.add_all(details.ty);
                self.add_attributes(&details.call.attributes);
            }
            Entity::Attributes(set) => {
                for attribute in &context.attribute_sets.try_at(set.0)?.0 {
                    if let Attribute::Typed(_, ty) = *attribute {
                        self.add(ty);
                    }
                }
            }
        }
        Ok(())
    }
}
