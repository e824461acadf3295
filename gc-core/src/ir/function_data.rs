//! The constants that only some functions have.
//!
//! They are kept beside the functions, so one that has none spends no bytes on them. Functions that
//! have the same data share one interned constant and one entry of the reverse index.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Constant, GlobalId};
use crate::Context;

keywords! {
    /// A kind of optional function data.
    FunctionData { Prefix "prefix", Prologue "prologue", Personality "personality" }
}

impl FunctionData {
    /// Every kind, in the order of LLVM assembly.
    #[doc(hidden)]
    pub const ALL: [Self; 3] = [Self::Prefix, Self::Prologue, Self::Personality];
}

#[derive(Default)]
pub(crate) struct FunctionDataTable {
    by_function: FxHashMap<(GlobalId, FunctionData), Constant>,
    /// Keyed by the data without its casts.
    users: FxHashMap<(FunctionData, Constant), FxHashSet<GlobalId>>,
}

impl FunctionDataTable {
    pub(crate) fn constants(&self) -> impl Iterator<Item = Constant> {
        self.by_function.values().copied()
    }
}

impl Context {
    /// A function's data of one kind.
    #[doc(hidden)]
    pub fn function_data(&self, function: GlobalId, kind: FunctionData) -> Option<Constant> {
        let data = self.function_data.by_function.get(&(function, kind));
        data.copied()
    }

    /// Sets or removes a function's data of one kind.
    ///
    /// # Panics
    /// If a handle is stale.
    #[track_caller]
    #[doc(hidden)]
    pub fn set_function_data(
        &mut self,
        function: GlobalId,
        kind: FunctionData,
        data: Option<Constant>,
    ) {
        self.global(function);
        let Some(data) = data else {
            self.take_function_data(function, kind);
            return;
        };
        let key = (kind, self.without_casts(data));
        self.take_function_data(function, kind);
        let table = &mut self.function_data;
        table.by_function.insert((function, kind), data);
        table.users.entry(key).or_default().insert(function);
    }

    pub(crate) fn take_function_data(
        &mut self,
        function: GlobalId,
        kind: FunctionData,
    ) -> Option<Constant> {
        let data = self.function_data.by_function.remove(&(function, kind))?;
        let key = (kind, self.without_casts(data));
        if let Entry::Occupied(mut users) = self.function_data.users.entry(key) {
            users.get_mut().remove(&function);
            if users.get().is_empty() {
                users.remove();
            }
        }
        Some(data)
    }

    /// The functions whose personality is `personality`, in no particular order. It scans nothing.
    pub fn personality_users(&self, personality: GlobalId) -> impl Iterator<Item = GlobalId> {
        let key = (FunctionData::Personality, self.address_of(personality));
        let users = self.function_data.users.get(&key);
        users.into_iter().flatten().copied()
    }
}
