//! Finding a module's globals by name. The table holds only their slots; the globals hold the names.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{Bytes, Global, GlobalId, ModuleId};
use crate::arena::Arena;
use crate::{Context, StaleHandle};

fn hash_name(name: &[u8]) -> u64 {
    FxBuildHasher.hash_one(name)
}

fn hash_global(globals: &Arena<Global>, slot: u32) -> u64 {
    globals.at(slot).map_or(0, |(_, it)| hash_name(&it.name))
}

impl Context {
    /// The global of a module that has this name.
    #[track_caller]
    pub fn find_global(&self, module: ModuleId, name: impl AsRef<[u8]>) -> Option<GlobalId> {
        let name = name.as_ref();
        let mut candidates = self.module(module).by_name.iter_hash(hash_name(name));
        candidates.find_map(|&slot| {
            let (handle, global) = self.globals.at(slot)?;
            (global.name() == name).then_some(GlobalId(handle))
        })
    }

    /// Makes room in a module for this many more globals.
    #[track_caller]
    #[doc(hidden)]
    pub fn reserve_globals(&mut self, module: ModuleId, count: usize) {
        self.module_mut(module).globals.reserve(count);
        let (table, globals) = self.symbol_table(module);
        table.reserve(count, |&slot| hash_global(globals, slot));
    }

    /// Enters a global under its name, which must be free, unless it has none.
    pub(crate) fn enter_name(&mut self, module: ModuleId, id: GlobalId) {
        if !self.global(id).name.is_empty() {
            let (table, globals) = self.symbol_table(module);
            let hash = |&slot: &u32| hash_global(globals, slot);
            table.insert_unique(hash(&id.0.index), id.0.index, hash);
        }
    }

    /// Gives a listed global another name, which must be free.
    pub(crate) fn change_name(&mut self, id: GlobalId, name: Bytes) {
        let module = self.module_of(id);
        let (table, globals) = self.symbol_table(module);
        let slot = id.0.index;
        if let Ok(entry) = table.find_entry(hash_global(globals, slot), |&held| held == slot) {
            entry.remove();
        }
        self.global_mut(id).name = name;
        self.enter_name(module, id);
    }

    /// It must follow the freeing of a module's globals, before another can take a slot of theirs.
    pub(crate) fn forget_freed_names(&mut self, module: ModuleId) {
        let (table, globals) = self.symbol_table(module);
        table.retain(|&mut slot| globals.at(slot).is_some());
    }

    #[track_caller]
    fn symbol_table(&mut self, module: ModuleId) -> (&mut HashTable<u32>, &Arena<Global>) {
        let module = self.modules.get_mut(module.0).ok_or(StaleHandle("module"));
        (&mut StaleHandle::unwrap(module).by_name, &self.globals)
    }
}
