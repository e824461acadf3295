//! The state that the stages of reading a file share.

use tenure_core::Context;
use tenure_core::ir::{GlobalId, ModuleId};

use super::cursor::Cursor;
use super::error::FirstError;
use super::globals::Resume;
use super::outline::{Entity, Outline};
use super::parser::Parser;
use super::scope::Scope;

pub(super) struct Reader<'r, 't> {
    pub(super) context: &'r mut Context,
    pub(super) module: ModuleId,
    pub(super) input: Cursor<'t>,
    pub(super) outline: &'r Outline,
    pub(super) scope: Scope<'t>,
    pub(super) errors: FirstError,
}

/// A global whose header is read.
pub(super) struct Declared {
    pub(super) id: GlobalId,
    pub(super) resume: Resume,
    /// Where its entity ends.
    pub(super) end: usize,
}

impl<'t> Reader<'_, 't> {
    pub(super) fn parser(&self, input: Cursor<'t>) -> Parser<'_> {
        let module = self.context.module(self.module);
        Parser::new(input, self.context, module, &self.scope)
    }

    pub(super) fn cursor(&self, entity: &Entity) -> Cursor<'t> {
        self.input.within(entity.span())
    }
}
