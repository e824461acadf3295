//! How far the body of a function can be relied on.

use crate::Context;
use crate::ir::{GlobalId, Metadata, ModuleId, Visibility, attr};

impl Context {
    /// Whether a function has no frame, and a body of assembly that may do anything.
    #[doc(hidden)]
    pub fn is_naked(&self, function: GlobalId) -> bool {
        self.has_attribute(self.global(function).attributes.function, attr::NAKED)
    }

    /// Whether the body at hand is the one that runs: neither linker nor loader may pick another.
    #[doc(hidden)]
    pub fn is_exact_definition(&self, function: GlobalId) -> bool {
        let global = self.global(function);
        global.as_function().is_some()
            && !global.is_declaration()
            && !self.is_discarded(function)
            && global.linkage.is_exact()
            && !self.may_be_interposed(function)
    }

    /// Whether any definition that a linker picks does what the one at hand does.
    #[doc(hidden)]
    pub fn means_the_same_everywhere(&self, function: GlobalId) -> bool {
        use crate::ir::Linkage::{AvailableExternally, LinkOnceOdr, WeakOdr};
        let linkage = self.global(function).linkage;
        matches!(linkage, AvailableExternally | LinkOnceOdr | WeakOdr)
            || self.is_exact_definition(function)
    }

    /// As in LLVM, the loader replaces an external definition only in a module that allows for it.
    fn may_be_interposed(&self, function: GlobalId) -> bool {
        let global = self.global(function);
        let is_local = global.linkage.is_local()
            || global.visibility != Visibility::Default
            || global.qualifiers.iter().any(|word| word == "dso_local");
        !is_local && self.allows_interposition(self.module_of(function))
    }

    fn allows_interposition(&self, module: ModuleId) -> bool {
        let named = &self.module(module).named_metadata;
        let flags = named.get(&b"llvm.module.flags"[..]).into_iter().flatten();
        flags.map(|&flag| self.node(flag)).any(|flag| {
            let [_, key, value] = &*flag.fields else {
                return false;
            };
            matches!(&key.value, Metadata::String(key) if **key == *b"SemanticInterposition")
                && !matches!(value.value, Metadata::Constant(value) if self.is_zero(value))
        })
    }
}
