//! Finding a module's globals by name. The table holds only handles; the globals hold the names.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{Bytes, Global, GlobalId, ModuleId};
use crate::arena::Arena;
use crate::{Context, StaleHandle};

fn hash_name(name: &[u8]) -> u64 {
    FxBuildHasher.hash_one(name)
}

fn hash_global(globals: &Arena<Global>, id: GlobalId) -> u64 {
    globals.get(id.0).map_or(0, |it| hash_name(&it.name))
}

impl Context {
    /// The global of a module that has this name.
    #[track_caller]
    pub fn find_global(&self, module: ModuleId, name: impl AsRef<[u8]>) -> Option<GlobalId> {
        let name = name.as_ref();
        let has_name = |&id: &GlobalId| self.try_global(id).is_ok_and(|it| it.name() == name);
        let table = &self.module(module).by_name;
        table.find(hash_name(name), has_name).copied()
    }

    /// Makes room in a module for this many more globals.
    #[track_caller]
    #[doc(hidden)]
    pub fn reserve_globals(&mut self, module: ModuleId, count: usize) {
        self.module_mut(module).globals.reserve(count);
        let (table, globals) = self.symbol_table(module);
        table.reserve(count, |&id| hash_global(globals, id));
    }

    /// Enters a global under its name, which must be free, unless it has none.
    pub(crate) fn enter_name(&mut self, module: ModuleId, id: GlobalId) {
        if !self.global(id).name.is_empty() {
            let (table, globals) = self.symbol_table(module);
            table.insert_unique(hash_global(globals, id), id, |&id| hash_global(globals, id));
        }
    }

    /// Gives a listed global another name, which must be free.
    pub(crate) fn change_name(&mut self, id: GlobalId, name: Bytes) {
        let module = self.module_of(id);
        let (table, globals) = self.symbol_table(module);
        if let Ok(entry) = table.find_entry(hash_global(globals, id), |&held| held == id) {
            entry.remove();
        }
        self.global_mut(id).name = name;
        self.enter_name(module, id);
    }

    #[track_caller]
    fn symbol_table(&mut self, module: ModuleId) -> (&mut HashTable<GlobalId>, &Arena<Global>) {
        let module = self.modules.get_mut(module.0).ok_or(StaleHandle("module"));
        (&mut StaleHandle::unwrap(module).by_name, &self.globals)
    }
}
