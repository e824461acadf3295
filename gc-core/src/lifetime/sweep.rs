//! Freeing the constants, metadata, attributes and types that nothing reaches.

use std::mem;

use super::marks::Marks;
use super::{Kind, Kinds};
use crate::Context;
use crate::arena::lock;
use crate::ir::{AttributeSet, Constant, DetailsId, FunctionData, ModuleId, NodeId, Type};

/// Numbers of things: those that a context holds, or those that a sweep freed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    /// Functions, variables and aliases.
    pub globals: usize,
    /// Constants, the addresses of globals included.
    pub constants: usize,
    /// Metadata nodes.
    pub nodes: usize,
    /// Attribute sets and details of instructions.
    pub attributes: usize,
    /// Types.
    pub types: usize,
}

impl Census {
    /// All of them together.
    #[doc(hidden)]
    pub fn total(&self) -> usize {
        self.globals + self.constants + self.nodes + self.attributes + self.types
    }
}

impl Context {
    /// How much the context holds. It takes constant time.
    pub fn census(&self) -> Census {
        Census {
            globals: self.globals.len(),
            constants: self.constants.entries().len(),
            nodes: self.nodes.len(),
            attributes: self.attribute_sets.entries().len() + self.details.entries().len(),
            types: self.types.entries().len(),
        }
    }

    /// Frees everything of the given kinds that nothing reaches, and says how much that was.
    ///
    /// The roots are the globals and named metadata of all modules, pins, operands from
    /// [`Context::keep`], and all that is of another kind. A body that no function has yet is not a
    /// root. Afterwards the handles of what was freed are stale.
    pub fn reclaim(&mut self, kinds: Kinds) -> Census {
        let thorough = kinds.contains(Kind::Attributes) || kinds.contains(Kind::Types);
        let mut marks = Marks::new(self, thorough);
        self.mark_roots(&mut marks);
        self.mark_other_kinds(kinds, &mut marks);
        marks.close();
        let Marks {
            constants,
            nodes,
            types,
            details,
            attributes,
            ..
        } = marks;

        for hold in self.holds.all() {
            lock(&hold.target).take_if(|target| !constants[target.index()]);
        }
        let mut freed = Census {
            constants: self.constants.sweep(&constants),
            nodes: self.nodes.sweep(&nodes),
            ..Census::default()
        };
        if kinds.contains(Kind::Attributes) {
            freed.attributes =
                self.details.sweep(&details) + self.attribute_sets.sweep(&attributes);
        }
        if kinds.contains(Kind::Types) {
            freed.types = self.types.sweep(&types);
            for module in self.modules().collect::<Vec<_>>() {
                self.module_mut(module).types.retain(|ty| types[ty.index()]);
            }
        }
        freed
    }

    /// Frees those of `addresses` whose globals are gone, without a sweep and whatever holds them.
    ///
    /// It suits a module that was read and then linked, so that no caller has seen its handles.
    #[doc(hidden)]
    pub fn reclaim_addresses(&mut self, addresses: &[Constant]) {
        for &address in addresses {
            let global = self.as_global(address);
            if global.is_some_and(|global| self.try_global(global).is_err()) {
                self.constants.remove_unlisted(address.0);
            }
        }
    }

    fn mark_roots(&self, marks: &mut Marks) {
        for (_, global) in self.globals.iter() {
            marks.mark_global(global);
        }
        for (_, module) in self.modules.iter() {
            marks.mark_all(module.named_metadata.values().flatten().copied());
        }
        marks.mark_all(self.function_data.constants());
        for remains in self.discarded.values() {
            marks.mark_all(remains.constants.iter().copied());
            marks.mark_all(remains.nodes.iter().copied());
        }
        for hold in self.holds.all() {
            marks.mark_all(hold.roots());
        }
        marks.mark_all(Type::COMMON.iter().copied());
        marks.mark(AttributeSet::default());
        marks.mark(DetailsId::default());
    }

    /// What may not be released must keep its parts.
    fn mark_other_kinds(&self, kinds: Kinds, marks: &mut Marks) {
        if !kinds.contains_all(Kinds::CONSTANTS) {
            for (handle, (data, ())) in self.constants.entries().iter() {
                if !kinds.contains(Kind::of(self, data)) {
                    marks.mark(Constant(handle));
                }
            }
        }
        if !kinds.contains(Kind::Metadata) {
            marks.mark_all(self.nodes.iter().map(|(handle, _)| NodeId(handle)));
        }
        if kinds.contains(Kind::Types) && !kinds.contains(Kind::Attributes) {
            let (details, sets) = (self.details.entries(), self.attribute_sets.entries());
            marks.mark_all(details.iter().map(|(at, _)| DetailsId(details.compact(at))));
            marks.mark_all(sets.iter().map(|(at, _)| AttributeSet(sets.compact(at))));
        }
    }

    /// Takes the named types that a module does not use off its list.
    #[doc(hidden)]
    pub fn prune_types(&mut self, module: ModuleId) {
        let mut types = mem::take(&mut self.module_mut(module).types);
        let mut marks = Marks::new(self, true);
        let contents = self.module(module);
        marks.mark_all(contents.named_metadata.values().flatten().copied());
        for &global in contents.globals() {
            marks.mark_global(self.global(global));
            let data = FunctionData::ALL.map(|kind| self.function_data(global, kind));
            marks.mark_all(data.into_iter().flatten());
        }
        marks.close();
        types.retain(|ty| marks.types[ty.index()]);
        self.module_mut(module).types = types;
    }
}
