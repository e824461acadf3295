//! What a body says besides its meaning: names, metadata and source positions.

use super::{Body, NONE};
use crate::diagnostic::{Location, excerpt};
use crate::ir::names::NameRef;
use crate::ir::{Attachment, Inst, LocalName, NodeId, Symbol, Value, ValueKind};

impl Body {
    #[inline]
    fn name_ref(&self, value: Value) -> NameRef {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst.index()].name,
            ValueKind::Param(position) => self.params[position].1,
            ValueKind::Block(block) => self.blocks[block.index()].name,
            ValueKind::Constant(_) => NameRef::default(),
        }
    }

    #[inline]
    fn set_name_ref(&mut self, value: Value, name: NameRef) {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst.index()].name = name,
            ValueKind::Param(position) => self.params[position].1 = name,
            ValueKind::Block(block) => self.blocks[block.index()].name = name,
            ValueKind::Constant(_) => {}
        }
    }

    /// What an instruction, a parameter or a block is called.
    #[inline]
    pub fn name(&self, value: impl Into<Value>) -> LocalName<'_> {
        self.names.get(self.name_ref(value.into()))
    }

    /// Names an instruction, a parameter or a block. The name must not contain a NUL.
    #[inline]
    #[doc(hidden)]
    pub fn set_name(&mut self, value: impl Into<Value>, name: LocalName) {
        let name = self.names.add(name);
        self.set_name_ref(value.into(), name);
    }

    /// Gives `value` the name of `model` as a hint.
    #[doc(hidden)]
    pub fn name_after(&mut self, value: impl Into<Value>, model: impl Into<Value>) {
        self.set_name_ref(value.into(), self.name_ref(model.into()).as_hint());
    }

    /// A value as a message names it: its name in backquotes, or "this value".
    #[doc(hidden)]
    pub fn describe(&self, value: impl Into<Value>) -> String {
        match self.name(value) {
            LocalName::Unnamed => "this value".to_owned(),
            name => format!("`%{}`", excerpt(name.text())),
        }
    }

    /// The metadata of an instruction.
    #[inline]
    #[doc(hidden)]
    pub fn attachments(&self, inst: Inst) -> &[Attachment] {
        let record = &self.insts[inst.index()];
        &self.attachments[record.attachments_start as usize..][..record.attachments_len.into()]
    }

    /// An instruction's metadata of one kind.
    #[doc(hidden)]
    pub fn attachment(&self, inst: Inst, kind: Symbol) -> Option<NodeId> {
        let found = self.attachments(inst).iter().find(|held| held.kind == kind);
        found.map(|attachment| attachment.node)
    }

    /// Replaces the metadata of an instruction, which can have 65,535 attachments at most.
    #[doc(hidden)]
    pub fn set_attachments(&mut self, inst: Inst, attachments: &[Attachment]) {
        let record = &mut self.insts[inst.index()];
        record.attachments_start = self.attachments.len() as u32;
        record.attachments_len = attachments.len().try_into().unwrap_or(u16::MAX);
        self.attachments.extend_from_slice(attachments);
    }

    /// Every attachment that an instruction has or once had.
    pub(crate) fn attachment_pool(&self) -> &[Attachment] {
        &self.attachments
    }

    /// Passes the node of every attachment through `replacement`.
    pub(crate) fn replace_nodes(&mut self, mut replacement: impl FnMut(NodeId) -> NodeId) {
        for attachment in &mut self.attachments {
            attachment.node = replacement(attachment.node);
        }
    }

    /// Where the input has an instruction.
    #[inline]
    pub fn location(&self, inst: Inst) -> Option<Location> {
        let offset = self.insts[inst.index()].offset;
        let source = self.source.filter(|_| offset != NONE)?;
        Some(Location { source, offset })
    }

    /// Records where the input has an instruction. All of one body come from one source.
    #[inline]
    #[doc(hidden)]
    pub fn set_location(&mut self, inst: Inst, location: Location) {
        self.source = Some(location.source);
        self.insts[inst.index()].offset = location.offset;
    }

    /// Gives `inst` the source position of `origin`, and as its only metadata that of kind `debug`.
    #[inline]
    #[doc(hidden)]
    pub fn inherit_position(&mut self, inst: Inst, origin: Inst, debug: Symbol) {
        let place = self
            .attachments(origin)
            .iter()
            .position(|held| held.kind == debug);
        let from = &self.insts[origin.index()];
        let (offset, start) = (from.offset, from.attachments_start);
        let record = &mut self.insts[inst.index()];
        record.offset = offset;
        record.attachments_start = start + place.unwrap_or(0) as u32;
        record.attachments_len = place.is_some().into();
    }
}
