//! Debug locations for inlined instructions.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::ir::{
    Attachment, Body, GlobalId, Inst, Metadata, MetadataField, MetadataNode, NodeId, Symbol,
};

/// The longest chain of `inlinedAt` that is copied. A longer one gives way to the call's location.
const LONGEST_CHAIN: usize = 64;

/// Translates the `!dbg` of a callee's instructions for one call.
pub(super) struct Positions<'a> {
    context: &'a Context,
    call: Option<NodeId>,
    keeps_lines: bool,
    translated: FxHashMap<Option<NodeId>, NodeId>,
}

impl<'a> Positions<'a> {
    pub(super) fn new(
        context: &'a Context,
        (caller, body): (GlobalId, &Body),
        call: Inst,
        keeps_lines: bool,
    ) -> Self {
        let call = body.attachment(call, Symbol::DEBUG);
        Self {
            context,
            call: call.or_else(|| unknown_line(context, caller)),
            keeps_lines,
            translated: FxHashMap::default(),
        }
    }

    /// The `!dbg` for a copy of an instruction that had `own`.
    pub(super) fn of(&mut self, own: Option<NodeId>) -> Option<Attachment> {
        let call = self.call?;
        let inlined = own.filter(|_| self.keeps_lines);
        let node = inlined.and_then(|own| self.inlined_at(own, call));
        Some(Attachment {
            kind: Symbol::DEBUG,
            node: node.unwrap_or(call),
        })
    }

    /// A copy of `location` whose chain of `inlinedAt` goes on to `call`.
    fn inlined_at(&mut self, location: NodeId, call: NodeId) -> Option<NodeId> {
        let (context, label) = (self.context, self.context.symbol("inlinedAt"));
        let (mut chain, mut next) = (Vec::new(), Some(location));
        while let Some(link) = next.filter(|_| !self.translated.contains_key(&next)) {
            if chain.len() == LONGEST_CHAIN {
                return None;
            }
            chain.push(link);
            next = match context.node(link).field(label) {
                Some(&Metadata::Node(outer)) => Some(outer),
                _ => None,
            };
        }
        // A distinct node tells two inlined calls on one line apart.
        let mut outer = *self.translated.entry(next).or_insert_with(|| {
            let mut node = context.node(call).clone();
            (node.distinct, node.inline) = (true, false);
            context.add_node(node)
        });
        for link in chain.into_iter().rev() {
            let mut node = context.node(link).clone();
            let fields = node.fields.iter().filter(|held| held.label != Some(label));
            let link_field = field(label, Metadata::Node(outer));
            node.fields = fields.cloned().chain([link_field]).collect();
            outer = context.add_node(node);
            self.translated.insert(Some(link), outer);
        }
        Some(outer)
    }
}

/// Line 0 of `function`, if it has debug info: LLVM then demands a location on most calls.
fn unknown_line(context: &Context, function: GlobalId) -> Option<NodeId> {
    let mut attachments = context.global(function).attachments.iter();
    let subprogram = attachments.find(|held| held.kind == Symbol::DEBUG)?.node;
    let mut node = MetadataNode::default();
    node.kind = Some(context.symbol("DILocation"));
    node.fields = Box::new([
        field(context.symbol("line"), Metadata::Word("0".into())),
        field(context.symbol("scope"), Metadata::Node(subprogram)),
    ]);
    Some(context.add_node(node))
}

fn field(label: Symbol, value: Metadata) -> MetadataField {
    MetadataField {
        label: Some(label),
        value,
    }
}
