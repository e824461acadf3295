//! Bulk copies and fills, which one hook announces, or else are refused.

use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::Value;
use tenure_core::strategy::{Operation, Place};

use super::{Site, object_in};

impl Site<'_, '_> {
    /// A fill has no source.
    pub(super) fn copy(&mut self, source: Option<(Value, Place)>, bytes: Value) -> Option<Value> {
        let (hooks, watched) = (self.hooks, self.scope.strategy.watched());
        let has_barriers = |place| match place {
            Place::Object(_) => true,
            Place::Stack => false,
            _ => hooks.globals,
        };
        let is_watched = has_barriers(self.access.place);
        let is_alike = source.is_none_or(|(_, from)| has_barriers(from) == is_watched);
        // A raw pointer may lead into a frame, whose loads have no barrier.
        let may_unload = self.access.place == Place::Elsewhere
            && source.is_some_and(|(_, from)| has_barriers(from))
            && hooks.copy_from.is_none();
        if !is_watched || may_unload && watched.reads {
            let help = "load the references one by one";
            self.refuse("this copy out of managed memory has no read barrier", help);
        } else if !is_alike && hooks.store.is_some() && hooks.copy_from.is_none() {
            let help =
                "store the references one by one, or give the strategy a `barriers.copy-from` hook";
            self.refuse(
                "this copy into managed memory goes round the `store` hook",
                help,
            );
        } else if watched.copies {
            self.announce_copy(source, bytes);
        } else if watched.writes && !self.needs_no_barrier() {
            let verb = source.map_or("fill of", |_| "copy into");
            let help =
                "store the references one by one, or give the strategy a `barriers.copy` hook";
            self.refuse(
                &format!("this {verb} managed memory has no write barrier"),
                help,
            );
        }
        self.access.perform(self.builder)
    }

    fn announce_copy(&mut self, source: Option<(Value, Place)>, bytes: Value) {
        if let Some(hook) = &self.hooks.copy
            && self.decide("copy", self.freshness())
        {
            self.call(hook, &[bytes], None);
        }
        if let Some(hook) = &self.hooks.copy_from {
            self.decide("copy-from", None);
            let null = self.builder.zero(self.scope.reference_type());
            let (source, from) = source.unwrap_or((null, Place::Stack));
            let object = object_in(self.scope, self.builder, from);
            self.call(hook, &[object, source, bytes], None);
        }
    }

    /// Whether the strategy waives what a copy or a fill would need.
    fn needs_no_barrier(&mut self) -> bool {
        let fills_nulls = match self.access.operation {
            Operation::Fill { byte, .. } => self.nullness(byte).is_some(),
            _ => false,
        };
        self.hooks.store.is_none()
            && (self.freshness().is_some() || fills_nulls && self.hooks.pre_write.is_none())
    }

    fn refuse(&mut self, message: &str, help: &str) {
        let finding = Diagnostic::error("copy-without-barrier", message);
        let finding = finding.at_inst(self.builder.body(), self.access.inst);
        let help = format!("{help}; if the bytes hold none, mark the call `!tenure.data`");
        self.scope.report(finding.help(help));
    }
}
