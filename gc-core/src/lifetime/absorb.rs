//! The mechanics of linking: moving one module's globals into another. The policy is the linker's.

use std::mem;

use super::rewrite::Rewrite;
use super::{NodeTable, Removed};
use crate::Context;
use crate::ir::{Bytes, FunctionData, GlobalId, Module, ModuleId};

/// What becomes of a global when its module is absorbed into another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// It moves, and keeps its handle. If its name is taken, then it or the holder gets a suffix:
    /// the holder only if that is local and the newcomer is not.
    Move,
    /// It is removed. Nothing that survives may use it, except through metadata.
    Drop,
    /// It is removed, and its users get this global of the destination.
    Yield(GlobalId),
    /// Like [`Fate::Yield`], but that global takes over its contents.
    Override(GlobalId),
}

impl Context {
    /// Moves the globals of `source` into `destination`, and returns what is left of `source`.
    ///
    /// `fates` has one entry for each global of `source`, in order. Globals that merge must have the
    /// same address space, and only one of them may own a host object. The handles of `destination`
    /// stay valid and its code is not visited, so the time taken depends on `source` alone.
    ///
    /// # Panics
    /// If a handle is stale, the modules are the same, or `fates` has the wrong length.
    #[doc(hidden)]
    pub fn absorb_module(
        &mut self,
        destination: ModuleId,
        source: ModuleId,
        fates: &[Fate],
        nodes: &mut NodeTable,
    ) -> Module {
        assert_ne!(destination, source, "a module cannot absorb itself");
        assert_eq!(self.module(source).globals.len(), fates.len());
        let globals = mem::take(&mut self.module_mut(source).globals);
        let globals = || globals.iter().copied().zip(fates.iter().copied());

        let mut rewrite = Rewrite::merging_nodes(nodes);
        for (global, fate) in globals() {
            let successor = match fate {
                Fate::Move => continue,
                Fate::Drop => None,
                Fate::Yield(other) | Fate::Override(other) => Some(self.address_of(other)),
            };
            rewrite.replace(self.address_of(global), successor);
        }
        for (global, fate) in globals() {
            if matches!(fate, Fate::Move | Fate::Override(_)) {
                rewrite.global(self, global);
                rewrite.remains(self, global);
            }
        }
        rewrite.named_metadata(self, source);
        rewrite.holds(self, &self.holds.of(source));
        self.holds.transfer(source, Some(destination));

        let mut removed = Removed::default();
        for (global, fate) in globals() {
            match fate {
                Fate::Move => {
                    self.move_global(global, destination);
                    continue;
                }
                Fate::Drop => {}
                Fate::Yield(other) => self.pass_on_host_object(global, other),
                Fate::Override(other) => {
                    self.pass_on_host_object(global, other);
                    self.pass_on_contents(global, other);
                }
            }
            self.free_global(global, &mut removed);
        }
        let mut rest = self.modules.remove(source.0).unwrap_or_default();
        rest.by_name.clear();
        rest
    }

    fn move_global(&mut self, id: GlobalId, module: ModuleId) {
        let address = self.address_of(id);
        let global = self.global_mut(id);
        global.home = Some((module, address));
        let global = self.global(id);
        if let Some(holder) = self.find_global(module, &global.name) {
            let (name, is_local) = (global.name.clone(), global.linkage.is_local());
            let fresh = self.fresh_name(module, &name);
            if !is_local && self.global(holder).linkage.is_local() {
                self.change_name(holder, fresh);
            } else {
                self.global_mut(id).name = fresh;
            }
        }
        self.enlist(module, id);
    }

    fn pass_on_host_object(&mut self, from: GlobalId, to: GlobalId) {
        if self.host_object(from).is_some()
            && self.host_object(to).is_none()
            && let Some(object) = self.host_objects.take(from)
        {
            self.host_objects.insert(to, object);
        }
    }

    fn pass_on_contents(&mut self, from: GlobalId, to: GlobalId) {
        for kind in FunctionData::ALL {
            let data = self.take_function_data(from, kind);
            self.set_function_data(to, kind, data);
        }
        if let Some(remains) = self.discarded.remove(&from) {
            let held = self.discarded.entry(to).or_default();
            held.constants.extend(remains.constants);
            held.nodes.extend(remains.nodes);
        }
        // The slot is emptied here; `free_global` then finds nothing more to free.
        if let Some(mut contents) = self.globals.remove(from.0) {
            let heir = self.global_mut(to);
            (contents.name, contents.home) = (mem::take(&mut heir.name), heir.home);
            *heir = contents;
        }
    }

    /// Appends a copy of a global to its module, called `name` with a suffix, or unnamed if that is empty.
    #[doc(hidden)]
    pub fn duplicate_global(&mut self, original: GlobalId, name: &[u8]) -> GlobalId {
        let module = self.module_of(original);
        let mut copy = self.global(original).clone();
        copy.name = match name {
            b"" => Bytes::default(),
            _ => self.fresh_name(module, name),
        };
        let id = self.allocate_global(module, copy);
        self.enlist(module, id);
        for kind in FunctionData::ALL {
            self.set_function_data(id, kind, self.function_data(original, kind));
        }
        if let Some(remains) = self.discarded.get(&original).cloned() {
            self.discarded.insert(id, remains);
        }
        id
    }
}
