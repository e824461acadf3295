//! Applying a set of replacements to constants, metadata and globals.
//!
//! Constants are interned, so one that mentions a replaced constant is built anew. Nodes are changed
//! in place. Each is visited once, without recursion.

use std::hash::BuildHasher;
use std::mem;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::holds::Hold;
use crate::Context;
use crate::arena::lock;
use crate::ir::{
    Body, Constant, ConstantKind, Definition, FunctionData, GlobalId, GlobalKind, Metadata,
    ModuleId, NodeId,
};

/// The nodes that linking has brought in so far, by their contents, so that equal ones merge.
/// It keeps none of them alive.
#[derive(Debug, Default)]
pub struct NodeTable(FxHashMap<u64, NodeId>);

impl NodeTable {
    fn representative(&mut self, context: &Context, id: NodeId) -> NodeId {
        let node = context.node(id);
        let known = self.0.entry(FxBuildHasher.hash_one(node)).or_insert(id);
        if context.try_node(*known) != Ok(node) {
            *known = id;
        }
        *known
    }
}

#[derive(Clone, Copy)]
enum Visit {
    /// Its operands are being visited. If one of them leads back to it, it must keep its identity.
    Open {
        in_cycle: bool,
    },
    Done(NodeId),
}

#[derive(Default)]
pub(super) struct Rewrite<'a> {
    /// `None` for a constant that has died, with whatever mentions it.
    constants: FxHashMap<Constant, Option<Constant>>,
    nodes: FxHashMap<NodeId, Visit>,
    equal_nodes: Option<&'a mut NodeTable>,
}

impl<'a> Rewrite<'a> {
    pub(super) fn merging_nodes(table: &'a mut NodeTable) -> Self {
        Self {
            equal_nodes: Some(table),
            ..Self::default()
        }
    }

    pub(super) fn replace(&mut self, old: Constant, new: Option<Constant>) {
        self.constants.insert(old, new);
    }

    /// The outcome for a constant, if no work remains to find it.
    fn settled(&self, context: &Context, constant: Constant) -> Option<Option<Constant>> {
        let known = self.constants.get(&constant).copied();
        known.or_else(|| (context.constant(constant).operands.is_empty()).then_some(Some(constant)))
    }

    pub(super) fn constant(&mut self, context: &Context, root: Constant) -> Option<Constant> {
        if let Some(outcome) = self.settled(context, root) {
            return outcome;
        }
        let mut stack = SmallVec::<[Constant; 8]>::from_slice(&[root]);
        while let Some(&top) = stack.last() {
            if self.constants.contains_key(&top) {
                stack.pop();
                continue;
            }
            let (data, depth) = (context.constant(top), stack.len());
            let mut operands = SmallVec::<[Constant; 8]>::new();
            for &operand in &data.operands {
                match self.settled(context, operand) {
                    Some(outcome) => operands.extend(outcome),
                    None => stack.push(operand),
                }
            }
            if stack.len() == depth {
                let rebuild = || match *operands == *data.operands {
                    true => top,
                    false => context.intern_constant(data.ty, data.kind.clone(), &operands),
                };
                let survives = operands.len() == data.operands.len();
                self.constants.insert(top, survives.then(rebuild));
            }
        }
        self.constants[&root]
    }

    /// For places that need some constant.
    fn constant_or_poison(&mut self, context: &Context, constant: Constant) -> Constant {
        let outcome = self.constant(context, constant);
        outcome.unwrap_or_else(|| context.poison(context.constant(constant).ty))
    }

    /// An entry of a body's table, which alone can wrap metadata.
    fn operand(&mut self, context: &mut Context, constant: Constant) -> Constant {
        let data = context.constant(constant);
        let ConstantKind::Metadata(metadata) = &data.kind else {
            return self.constant_or_poison(context, constant);
        };
        let (ty, mut metadata) = (data.ty, metadata.clone());
        metadata.clone().for_each_leaf(&mut |leaf| {
            if let Metadata::Node(node) = *leaf {
                self.node(context, node);
            }
        });
        self.metadata(context, &mut metadata, true);
        context.intern_constant(ty, ConstantKind::Metadata(metadata), &[])
    }

    /// Updates an operand whose nodes have been visited. One `in_code` cannot become `null`.
    fn metadata(&mut self, context: &Context, metadata: &mut Metadata, in_code: bool) {
        match metadata {
            Metadata::Node(node) => match self.nodes.get_mut(node) {
                Some(Visit::Done(representative)) => *node = *representative,
                Some(Visit::Open { in_cycle }) => *in_cycle = true,
                None => {}
            },
            Metadata::Constant(constant) if in_code => {
                *constant = self.constant_or_poison(context, *constant);
            }
            Metadata::Constant(constant) => {
                let outcome = self.constant(context, *constant);
                *metadata = outcome.map_or(Metadata::Word("null".into()), Metadata::Constant);
            }
            Metadata::List(items) => {
                for item in items {
                    self.metadata(context, item, in_code);
                }
            }
            _ => {}
        }
    }

    pub(super) fn node(&mut self, context: &mut Context, root: NodeId) -> NodeId {
        let mut stack = SmallVec::<[(NodeId, bool); 16]>::from_slice(&[(root, false)]);
        while let Some((id, operands_visited)) = stack.pop() {
            if operands_visited {
                self.close_node(context, id);
            } else if !self.nodes.contains_key(&id)
                && let Ok(node) = context.try_node(id)
            {
                self.nodes.insert(id, Visit::Open { in_cycle: false });
                stack.push((id, true));
                for field in &node.fields {
                    field.value.for_each_leaf(&mut |leaf| {
                        if let Metadata::Node(operand) = *leaf {
                            stack.push((operand, false));
                        }
                    });
                }
            }
        }
        match self.nodes.get(&root) {
            Some(&Visit::Done(representative)) => representative,
            _ => root,
        }
    }

    fn close_node(&mut self, context: &mut Context, id: NodeId) {
        let mut node = context
            .nodes
            .get_mut(id.0)
            .map(mem::take)
            .unwrap_or_default();
        for field in &mut node.fields {
            self.metadata(
                context,
                &mut field.value,
                node.inline && node.kind.is_some(),
            );
        }
        let in_cycle = matches!(self.nodes[&id], Visit::Open { in_cycle: true });
        let can_merge = !node.distinct && !in_cycle;
        if let Some(slot) = context.nodes.get_mut(id.0) {
            *slot = node;
        }
        let representative = match &mut self.equal_nodes {
            Some(table) if can_merge => table.representative(context, id),
            _ => id,
        };
        self.nodes.insert(id, Visit::Done(representative));
    }

    fn body(&mut self, context: &mut Context, body: &mut Body) {
        body.replace_constants(|constant| self.operand(context, constant));
        body.replace_nodes(|node| self.node(context, node));
    }

    /// Updates all that a global refers to, but for the remains of a discarded body.
    pub(super) fn global(&mut self, context: &mut Context, id: GlobalId) {
        let global = context.global_mut(id);
        let mut attachments = mem::take(&mut global.attachments);
        let mut kind = mem::replace(&mut global.kind, GlobalKind::Function(Default::default()));
        for attachment in &mut attachments {
            attachment.node = self.node(context, attachment.node);
        }
        match &mut kind {
            GlobalKind::Function(function) => {
                if let Definition::Body(body) = &mut function.definition {
                    self.body(context, body);
                }
                self.function_data(context, id);
            }
            GlobalKind::Variable { initializer, .. } => {
                *initializer = initializer.map(|value| self.constant_or_poison(context, value));
            }
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                *target = self.constant_or_poison(context, *target);
            }
        }
        let global = context.global_mut(id);
        (global.kind, global.attachments) = (kind, attachments);
    }

    fn function_data(&mut self, context: &mut Context, function: GlobalId) {
        for kind in FunctionData::ALL {
            if let Some(old) = context.function_data(function, kind) {
                let new = self.constant_or_poison(context, old);
                if new != old {
                    context.set_function_data(function, kind, Some(new));
                }
            }
        }
    }

    /// Updates what a discarded body referred to.
    pub(super) fn remains(&mut self, context: &mut Context, function: GlobalId) {
        if let Some(mut remains) = context.discarded.get_mut(&function).map(mem::take) {
            for constant in &mut remains.constants {
                *constant = self.operand(context, *constant);
            }
            for node in &mut remains.nodes {
                *node = self.node(context, *node);
            }
            context.discarded.insert(function, remains);
        }
    }

    pub(super) fn named_metadata(&mut self, context: &mut Context, module: ModuleId) {
        let mut named = mem::take(&mut context.module_mut(module).named_metadata);
        for node in named.values_mut().flatten() {
            *node = self.node(context, *node);
        }
        context.module_mut(module).named_metadata = named;
    }

    pub(super) fn holds(&mut self, context: &Context, holds: &[Arc<Hold>]) {
        for hold in holds {
            let mut target = lock(&hold.target);
            *target = target.and_then(|constant| self.constant(context, constant));
        }
    }
}
