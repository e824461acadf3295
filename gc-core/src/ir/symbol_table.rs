//! Finding and changing the names of a module's globals. The table holds only their slots.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{Bytes, Global, GlobalId, Intrinsic, ModuleId};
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

    /// Gives a global another name, with a suffix if its module has that name already.
    #[track_caller]
    #[doc(hidden)]
    pub fn rename_global(&mut self, id: GlobalId, name: &[u8]) {
        let module = self.module_of(id);
        let name = match self.find_global(module, name) {
            Some(holder) if holder != id => self.fresh_name(module, name),
            _ => name.into(),
        };
        self.global_mut(id).intrinsic = Intrinsic::from_name(&name);
        self.change_name(id, name);
    }

    /// `name` with a numeric suffix that no global of the module has.
    pub(crate) fn fresh_name(&mut self, module: ModuleId, name: &[u8]) -> Bytes {
        loop {
            let suffix = &mut self.module_mut(module).last_suffix;
            *suffix += 1;
            let fresh = [name, format!(".{suffix}").as_bytes()].concat();
            if self.find_global(module, &fresh).is_none() {
                return fresh.into();
            }
        }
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
