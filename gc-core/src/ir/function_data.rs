//! The constants that only some functions have.

use rustc_hash::FxHashMap;

use super::{Constant, GlobalId};
use crate::Context;

keywords! {
    /// A kind of optional function data.
    FunctionData { Prefix "prefix", Prologue "prologue", Personality "personality" }
}

#[derive(Default)]
pub(crate) struct FunctionDataTable(FxHashMap<(GlobalId, FunctionData), Constant>);

impl Context {
    /// A function's data of one kind.
    pub fn function_data(&self, function: GlobalId, kind: FunctionData) -> Option<Constant> {
        self.function_data.0.get(&(function, kind)).copied()
    }

    /// Sets or removes a function's data of one kind.
    pub fn set_function_data(
        &mut self,
        function: GlobalId,
        kind: FunctionData,
        data: Option<Constant>,
    ) {
        match data {
            Some(data) => self.function_data.0.insert((function, kind), data),
            None => self.function_data.0.remove(&(function, kind)),
        };
    }
}
