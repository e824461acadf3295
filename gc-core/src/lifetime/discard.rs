//! Bodies that were freed after code generation.

use rustc_hash::FxHashSet;

use crate::Context;
use crate::ir::{Constant, Definition, FunctionData, GlobalId, NodeId};

/// What a discarded body referred to. It is kept out of the function's public fields, so that no
/// pass can shorten the life of something that machine code still uses.
#[derive(Debug, Clone, Default)]
pub(crate) struct Remains {
    pub(crate) constants: Vec<Constant>,
    pub(crate) nodes: Vec<NodeId>,
}

impl Context {
    /// Frees a function's body. All that the function refers to now stays alive until the function
    /// itself dies, even if it is replaced elsewhere. Returns false if there is no body at hand.
    ///
    /// The function still counts as defined. Passes skip it, and it is printed as a declaration.
    #[track_caller]
    pub fn discard_body(&mut self, function: GlobalId) -> bool {
        let Some(body) = self.global(function).body() else {
            return false;
        };
        let kinds = FunctionData::ALL.into_iter();
        let data = kinds.filter_map(|kind| self.function_data(function, kind));
        let constants: Vec<_> = body.constants().chain(data).collect();
        let nodes = body.attachment_pool().iter().map(|held| held.node);
        let nodes: FxHashSet<_> = nodes.collect();

        let remains = self.discarded.entry(function).or_default();
        remains.constants.reserve_exact(constants.len());
        remains.constants.extend(constants);
        remains.nodes.reserve_exact(nodes.len());
        remains.nodes.extend(nodes);
        if let Some(function) = self.global_mut(function).as_function_mut() {
            function.definition = Definition::Discarded;
        }
        true
    }

    /// Whether [`Context::discard_body`] has freed a body of this function.
    #[track_caller]
    pub fn is_discarded(&self, function: GlobalId) -> bool {
        self.global(function);
        self.discarded.contains_key(&function)
    }
}
