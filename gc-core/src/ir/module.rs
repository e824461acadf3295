//! Modules: ordered globals, a symbol table, and what a file holds besides.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Mutex;

use hashbrown::HashTable;

use super::{Body, Bytes, Definition, Global, GlobalId, NodeId, Type, Word};
use crate::arena::{Handle, lock};
use crate::diagnostic::{Location, excerpt};
use crate::parallel::{self, FUNCTIONS_AT_ONCE};
use crate::{Context, StaleHandle};

/// A module. Once it is removed, the handle is stale.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModuleId(pub(crate) Handle);

/// A module has a global of this name already.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`@{name}` is already defined or declared")]
#[non_exhaustive]
pub struct NameTaken {
    name: String,
    /// The global that has the name.
    pub holder: GlobalId,
}

/// One unit of IR.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Module {
    pub(crate) globals: Vec<GlobalId>,
    /// The slots of those that have a name.
    pub(crate) by_name: HashTable<u32>,
    /// Globals that threads have required. They join in order of name, whichever thread won.
    required: Mutex<BTreeMap<Bytes, GlobalId>>,
    /// The last number that was appended to a name to make it unique.
    pub(crate) last_suffix: u64,
    /// `source_filename`.
    pub source_filename: Option<Bytes>,
    /// `target datalayout`.
    pub data_layout: Option<Bytes>,
    /// `target triple`.
    pub triple: Option<Bytes>,
    /// Where the input gives the data layout, or else where it begins.
    pub location: Option<Location>,
    /// The lines of `module asm`.
    #[doc(hidden)]
    pub assembly: Vec<Bytes>,
    /// Every named struct that it uses, each once. The printer renames those that share a name.
    #[doc(hidden)]
    pub types: Vec<Type>,
    /// The selection kind of each comdat, such as `any`.
    #[doc(hidden)]
    pub comdats: BTreeMap<Bytes, Word>,
    /// Named metadata, such as `llvm.module.flags`.
    #[doc(hidden)]
    pub named_metadata: BTreeMap<Bytes, Vec<NodeId>>,
    /// The entries of a summary index (`^0 = ...`), as written.
    #[doc(hidden)]
    pub summary: Vec<Bytes>,
    /// Whether it is lowered for a JIT.
    #[doc(hidden)]
    pub is_for_jit: bool,
}

impl Module {
    /// Its functions, variables and aliases, in order.
    #[doc(hidden)]
    pub fn globals(&self) -> &[GlobalId] {
        &self.globals
    }
}

impl Context {
    /// Adds an empty module.
    pub fn add_module(&mut self) -> ModuleId {
        ModuleId(self.modules.insert(Module::default()))
    }

    /// A module, or an error if the handle is stale.
    #[doc(hidden)]
    pub fn try_module(&self, id: ModuleId) -> Result<&Module, StaleHandle> {
        self.modules.get(id.0).ok_or(StaleHandle("module"))
    }

    /// A module.
    ///
    /// # Panics
    /// If the handle is stale.
    #[track_caller]
    #[doc(hidden)]
    pub fn module(&self, id: ModuleId) -> &Module {
        StaleHandle::unwrap(self.try_module(id))
    }

    /// A module, to change it.
    ///
    /// # Panics
    /// If the handle is stale.
    #[track_caller]
    pub fn module_mut(&mut self, id: ModuleId) -> &mut Module {
        StaleHandle::unwrap(self.modules.get_mut(id.0).ok_or(StaleHandle("module")))
    }

    /// Every module of the context.
    #[doc(hidden)]
    pub fn modules(&self) -> impl Iterator<Item = ModuleId> {
        self.modules.iter().map(|(handle, _)| ModuleId(handle))
    }

    /// Appends a global to a module.
    pub fn add_global(&mut self, module: ModuleId, global: Global) -> Result<GlobalId, NameTaken> {
        if let Some(holder) = self.find_global(module, &global.name) {
            let name = excerpt(&global.name);
            return Err(NameTaken { name, holder });
        }
        let id = self.allocate_global(module, global);
        self.enlist(module, id);
        Ok(id)
    }

    pub(crate) fn allocate_global(&self, module: ModuleId, mut global: Global) -> GlobalId {
        let id = GlobalId(self.globals.reserve());
        let ty = self.pointer_type(global.address_space);
        global.home = Some((module, self.allocate_address(ty, id)));
        self.globals.fill(id.0, global);
        id
    }

    pub(crate) fn enlist(&mut self, module: ModuleId, id: GlobalId) {
        self.module_mut(module).globals.push(id);
        self.enter_name(module, id);
    }

    /// Moves a global to the front of its module.
    #[doc(hidden)]
    pub fn put_first(&mut self, id: GlobalId) {
        let globals = &mut self.module_mut(self.module_of(id)).globals;
        if let Some(place) = globals.iter().position(|&it| it == id) {
            globals[..=place].rotate_right(1);
        }
    }

    /// The global called `name`, made by `create` if there is none. Threads may call this at once; a
    /// new global appears in the module at the next [`Context::admit_required_globals`].
    #[doc(hidden)]
    pub fn require_global(
        &self,
        module: ModuleId,
        name: &[u8],
        create: impl FnOnce() -> Global,
    ) -> GlobalId {
        self.find_global(module, name).unwrap_or_else(|| {
            let mut required = lock(&self.module(module).required);
            required.get(name).copied().unwrap_or_else(|| {
                let id = self.allocate_global(module, create());
                required.insert(name.into(), id);
                id
            })
        })
    }

    /// The global called `name`, declared as a function of type `ty` if there is none. Like
    /// [`Context::require_global`], it can be called while a [`Builder`](super::Builder) is at work.
    pub fn declare_function(&self, module: ModuleId, name: &str, ty: Type) -> GlobalId {
        self.require_global(module, name.as_bytes(), || Global::function(name, ty))
    }

    /// Gives a function its body and the name of its strategy, admits the globals that were declared
    /// meanwhile, and returns the function for further settings.
    ///
    /// # Panics
    /// If the handle is stale, or not that of a function.
    #[track_caller]
    pub fn define_function(&mut self, id: GlobalId, body: Body, gc: Option<&str>) -> &mut Global {
        self.admit_required_globals(self.module_of(id));
        let gc = gc.map(|name| self.gc_name(name));
        let global = self.global_mut(id);
        let function = global.as_function_mut().expect("the global is a function");
        (function.gc, function.definition) = (gc, Definition::Body(Box::new(body)));
        global
    }

    /// Appends the globals that [`Context::require_global`] made, in order of name.
    #[doc(hidden)]
    pub fn admit_required_globals(&mut self, module: ModuleId) {
        let required = mem::take(&mut *lock(&self.module(module).required));
        for id in required.into_values() {
            self.enlist(module, id);
        }
    }

    /// The functions of a module that have a body at hand, in order.
    pub fn bodies(&self, module: ModuleId) -> impl Iterator<Item = (GlobalId, &Body)> {
        let globals = self.module(module).globals.iter();
        globals.filter_map(|&id| Some((id, self.global(id).body()?)))
    }

    /// Runs `update` on the bodies of `functions` in parallel, and returns the results in order.
    ///
    /// Meanwhile those functions have no body; others keep their bodies. A function
    /// without a body is left out.
    pub fn update_bodies<R: Send>(
        &mut self,
        functions: &[GlobalId],
        update: impl Fn(&Context, GlobalId, &mut Body) -> R + Sync,
    ) -> Vec<(GlobalId, R)> {
        let mut lent = Vec::with_capacity(functions.len());
        for &id in functions {
            if let Some(function) = self.global_mut(id).as_function_mut() {
                match mem::replace(&mut function.definition, Definition::Lent) {
                    Definition::Body(body) => lent.push((id, body)),
                    other => function.definition = other,
                }
            }
        }
        let context = &*self;
        let results = parallel::map(&mut lent, FUNCTIONS_AT_ONCE, |(id, body)| {
            body.prefetch();
            (*id, update(context, *id, body))
        });
        for (id, body) in lent {
            if let Some(function) = self.global_mut(id).as_function_mut() {
                function.definition = Definition::Body(body);
            }
            self.admit_required_globals(self.module_of(id));
        }
        results
    }
}
