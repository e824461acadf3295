//! Which globals something uses.

use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::Entity;
use crate::Context;
use crate::ir::{
    Body, Constant, ConstantKind, FunctionData, GlobalId, GlobalKind, Metadata, ModuleId, NodeId,
    ValueKind,
};

/// A search for the globals that some roots use, in time proportional to what it visits.
///
/// The caller drives it: add roots, then take each [`Reachability::next_global`] and decide whether
/// to add its uses. By default metadata keeps nothing alive, as in LLVM's `globaldce`.
#[derive(Debug, Default)]
pub struct Reachability {
    follows_metadata: bool,
    globals: FxHashSet<GlobalId>,
    unvisited: Vec<GlobalId>,
    seen: FxHashSet<Entity>,
    pending: Vec<Entity>,
    block_addresses: Vec<Constant>,
}

impl Reachability {
    /// A search in which the metadata of globals and instructions counts as a use.
    pub fn following_metadata() -> Self {
        Self {
            follows_metadata: true,
            ..Self::default()
        }
    }

    /// Whether a global has been reached.
    pub fn contains(&self, global: GlobalId) -> bool {
        self.globals.contains(&global)
    }

    /// A global that has been reached and was not returned before.
    pub fn next_global(&mut self) -> Option<GlobalId> {
        self.unvisited.pop()
    }

    /// The `blockaddress` constants that have been reached.
    pub fn block_addresses(&self) -> &[Constant] {
        &self.block_addresses
    }

    /// Reaches a global.
    pub fn add_global(&mut self, global: GlobalId) {
        if self.globals.insert(global) {
            self.unvisited.push(global);
        }
    }

    /// Reaches the globals that a constant mentions.
    pub fn add_constant(&mut self, context: &Context, constant: Constant) {
        self.visit_constant(context, constant);
        self.drain(context);
    }

    /// Reaches the globals of a module that are pinned, or kept by an outside operand.
    pub fn add_held(&mut self, context: &Context, module: ModuleId) {
        for hold in context.holds.of(module) {
            for root in hold.roots() {
                if let Entity::Constant(constant) = root {
                    self.add_constant(context, constant);
                }
            }
        }
    }

    /// Reaches what a global's definition uses: its value, its function data and its code, whether
    /// that is at hand or discarded.
    pub fn add_uses_of(&mut self, context: &Context, id: GlobalId) {
        let global = context.global(id);
        match global.kind {
            GlobalKind::Variable { initializer, .. } => {
                self.pending.extend(initializer.map(Entity::from));
            }
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                self.visit_constant(context, target);
            }
            GlobalKind::Function(_) => {
                let data = FunctionData::ALL.map(|kind| context.function_data(id, kind));
                let data = data.into_iter().flatten();
                self.pending.extend(data.map(Entity::from));
            }
        }
        if let Some(body) = global.body() {
            self.visit_body(context, body);
        }
        if let Some(remains) = context.discarded.get(&id) {
            let constants = remains.constants.iter().copied();
            self.pending.extend(constants.map(Entity::from));
        }
        if self.follows_metadata {
            let in_body = global.body().map_or(&[][..], Body::attachment_pool);
            let attachments = global.attachments.iter().chain(in_body);
            self.pending
                .extend(attachments.map(|held| Entity::from(held.node)));
        }
        self.drain(context);
    }

    fn visit_body(&mut self, context: &Context, body: &Body) {
        // The table also lists what only metadata and deleted instructions use.
        let mut used: SmallVec<[bool; 64]> =
            smallvec![self.follows_metadata; body.constants().len()];
        if !self.follows_metadata {
            for operand in body.all_insts().flat_map(|inst| body.operands(inst)) {
                if let ValueKind::Constant(entry) = operand.kind() {
                    used[entry] = true;
                }
            }
        }
        for (constant, _) in body.constants().zip(used).filter(|&(_, used)| used) {
            self.visit_constant(context, constant);
        }
    }

    fn drain(&mut self, context: &Context) {
        while let Some(entity) = self.pending.pop() {
            match entity {
                Entity::Constant(constant) => self.visit_constant(context, constant),
                Entity::Node(node) => self.visit_node(context, node),
                _ => {}
            }
        }
    }

    fn visit_constant(&mut self, context: &Context, constant: Constant) {
        let data = context.constant(constant);
        match &data.kind {
            // A pinned constant can outlive a global that was merged away or removed with its module.
            ConstantKind::Global(global) if context.try_global(*global).is_ok() => {
                self.add_global(*global);
            }
            ConstantKind::Metadata(metadata) if self.follows_metadata => {
                self.visit_metadata(metadata);
            }
            kind if !data.operands.is_empty() && self.seen.insert(constant.into()) => {
                if matches!(kind, ConstantKind::BlockAddress(_)) {
                    self.block_addresses.push(constant);
                }
                let operands = data.operands.iter().copied();
                self.pending.extend(operands.map(Entity::from));
            }
            _ => {}
        }
    }

    fn visit_node(&mut self, context: &Context, node: NodeId) {
        if self.seen.insert(node.into()) {
            for field in &context.node(node).fields {
                self.visit_metadata(&field.value);
            }
        }
    }

    fn visit_metadata(&mut self, metadata: &Metadata) {
        metadata.for_each_leaf(&mut |leaf| match *leaf {
            Metadata::Node(node) => self.pending.push(node.into()),
            Metadata::Constant(constant) => self.pending.push(constant.into()),
            _ => {}
        });
    }
}

impl Context {
    /// False if no `blockaddress` was ever made here, which spares a search for them.
    #[doc(hidden)]
    pub fn may_have_block_addresses(&self) -> bool {
        self.has_block_addresses.load(Relaxed)
    }
}
