//! Removing globals and modules.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Reachability;
use super::host::HostObject;
use super::rewrite::Rewrite;
use crate::Context;
use crate::ir::{FunctionData, GlobalId, Metadata, ModuleId};

/// The outcome of removing globals. Dropping it drops the host objects that they owned, so their
/// destructors never run while the context is half changed.
#[derive(Debug, Default)]
pub struct Removed {
    globals: usize,
    host_objects: Vec<HostObject>,
}

impl Removed {
    /// How many globals were removed.
    pub fn globals(&self) -> usize {
        self.globals
    }
}

impl Context {
    /// Removes a module with its globals, whether or not they are pinned.
    pub fn remove_module(&mut self, id: ModuleId) {
        if self.try_module(id).is_err() {
            return;
        }
        self.admit_required_globals(id);
        let globals = mem::take(&mut self.module_mut(id).globals);
        let holds = self.holds.of(id);
        if !holds.is_empty() {
            self.forgetting(&globals).holds(self, &holds);
        }
        self.holds.transfer(id, None);
        let mut removed = Removed::default();
        for global in globals {
            self.free_global(global, &mut removed);
        }
        self.modules.remove(id.0);
    }

    /// Removes the globals of a module that no root reaches, cycles included.
    ///
    /// The roots are those that `is_root` picks, and those that are pinned or kept by an outside
    /// operand. The members of a comdat live or die together. Where metadata mentions a removed
    /// global, it gets `null`.
    #[doc(hidden)]
    pub fn remove_unreachable(
        &mut self,
        module: ModuleId,
        is_root: impl Fn(&Context, GlobalId) -> bool,
    ) -> Removed {
        self.admit_required_globals(module);
        let reached = self.reach_from(module, is_root);
        let globals = self.module(module).globals().iter();
        let (live, dead): (Vec<_>, Vec<_>) = globals.partition(|&&id| reached.contains(id));
        let mut removed = Removed::default();
        if dead.is_empty() {
            return removed;
        }

        let mut rewrite = self.forgetting(&dead);
        for &global in &live {
            rewrite.global(self, global);
            rewrite.remains(self, global);
            self.drop_void_association(global);
        }
        rewrite.named_metadata(self, module);
        rewrite.holds(self, &self.holds.of(module));
        for global in dead {
            self.free_global(global, &mut removed);
        }
        self.forget_freed_names(module);

        let mut comdats = mem::take(&mut self.module_mut(module).comdats);
        let in_use = live
            .iter()
            .filter_map(|&id| self.global(id).comdat.as_ref());
        let in_use: FxHashSet<_> = in_use.collect();
        comdats.retain(|name, _| in_use.contains(name));
        let module = self.module_mut(module);
        (module.globals, module.comdats) = (live, comdats);
        removed
    }

    /// The globals that [`Context::remove_unreachable`] would remove.
    #[doc(hidden)]
    pub fn unreachable(
        &self,
        module: ModuleId,
        is_root: impl Fn(&Context, GlobalId) -> bool,
    ) -> Vec<GlobalId> {
        let reached = self.reach_from(module, is_root);
        let globals = self.module(module).globals().iter().copied();
        globals.filter(|&id| !reached.contains(id)).collect()
    }

    fn reach_from(
        &self,
        module: ModuleId,
        is_root: impl Fn(&Context, GlobalId) -> bool,
    ) -> Reachability {
        let mut reached = Reachability::default();
        let mut comdats: FxHashMap<&[u8], Vec<GlobalId>> = FxHashMap::default();
        for &global in self.module(module).globals() {
            if let Some(comdat) = self.comdat_of(global) {
                comdats.entry(comdat).or_default().push(global);
            }
            if is_root(self, global) {
                reached.add_global(global);
            }
        }
        reached.add_held(self, module);
        while let Some(global) = reached.next_global() {
            reached.add_uses_of(self, global);
            let members = self.comdat_of(global).and_then(|name| comdats.remove(name));
            for member in members.into_iter().flatten() {
                reached.add_global(member);
            }
        }
        reached
    }

    /// A rewrite that takes out every mention of these globals.
    fn forgetting(&self, globals: &[GlobalId]) -> Rewrite<'static> {
        let mut rewrite = Rewrite::default();
        for &global in globals {
            rewrite.replace(self.address_of(global), None);
        }
        rewrite
    }

    /// LLVM rejects `!associated !{null}`.
    fn drop_void_association(&mut self, id: GlobalId) {
        let mut attachments = mem::take(&mut self.global_mut(id).attachments);
        attachments.retain(|held| {
            let names_nothing = |node| {
                let first = self.node(node).fields.first();
                first.is_some_and(|field| matches!(field.value, Metadata::Word(_)))
            };
            self.symbol_text(held.kind) != b"associated" || !names_nothing(held.node)
        });
        self.global_mut(id).attachments = attachments;
    }

    /// Frees a global that its module no longer lists.
    pub(super) fn free_global(&mut self, id: GlobalId, removed: &mut Removed) {
        for kind in FunctionData::ALL {
            self.take_function_data(id, kind);
        }
        self.discarded.remove(&id);
        removed.host_objects.extend(self.host_objects.take(id));
        removed.globals += usize::from(self.globals.remove(id.0).is_some());
    }
}
