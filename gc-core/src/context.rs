//! The owner of everything that IR refers to.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use once_cell::sync::OnceCell;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::arena::{Arena, Brand};
use crate::interner::Interner;
use crate::ir::{
    Attribute, AttributeFacts, Bytes, ConstantData, Details, FunctionDataTable, Global, GlobalId,
    MetadataNode, Module, TypeFacts, TypeKind,
};
use crate::lifetime::{Holds, HostObjects, Remains};
use crate::strategy::{Registry, StrategySlot};

/// Owns types, constants, names, metadata, modules and strategies.
///
/// Work on one function takes `&Context` and `&mut` of its body, so functions are processed in
/// parallel. Linking, replacing a global and reclamation take `&mut Context`.
pub struct Context {
    pub(crate) types: Interner<TypeKind, TypeFacts>,
    pub(crate) constants: Interner<ConstantData>,
    pub(crate) symbols: Interner<Box<[u8]>>,
    pub(crate) attribute_sets: Interner<Box<[Attribute]>, AttributeFacts>,
    pub(crate) details: Interner<Details>,
    pub(crate) nodes: Arena<MetadataNode>,
    pub(crate) globals: Arena<Global>,
    pub(crate) modules: Arena<Module>,
    pub(crate) function_data: FunctionDataTable,
    pub(crate) discarded: FxHashMap<GlobalId, Remains>,
    pub(crate) host_objects: HostObjects,
    pub(crate) holds: Holds,
    pub(crate) has_block_addresses: AtomicBool,
    pub(crate) has_tail_conventions: AtomicBool,
    pub(crate) hook_names: OnceCell<FxHashSet<Bytes>>,
    pub(crate) registry: Arc<Registry>,
    pub(crate) strategies: Interner<Box<[u8]>, StrategySlot>,
    brand: Brand,
}

impl Context {
    /// A context that can instantiate the strategies of `registry`.
    pub fn new(registry: impl Into<Arc<Registry>>) -> Self {
        let mut context = Self {
            types: Interner::default(),
            constants: Interner::default(),
            symbols: Interner::default(),
            attribute_sets: Interner::default(),
            details: Interner::default(),
            nodes: Arena::default(),
            globals: Arena::default(),
            modules: Arena::default(),
            function_data: FunctionDataTable::default(),
            discarded: FxHashMap::default(),
            host_objects: HostObjects::default(),
            holds: Holds::default(),
            has_block_addresses: AtomicBool::new(false),
            has_tail_conventions: AtomicBool::new(false),
            hook_names: OnceCell::new(),
            registry: registry.into(),
            strategies: Interner::default(),
            brand: Brand::take(),
        };
        // These come first, so that their handles are the same in every context.
        context.intern_common_types();
        context.symbol("dbg");
        context.attribute_set(&[]);
        context.intern_details(&Details::default());
        context.types.set_brand(&context.brand);
        context.symbols.set_brand(&context.brand);
        context.attribute_sets.set_brand(&context.brand);
        context.details.set_brand(&context.brand);
        context.strategies.set_brand(&context.brand);
        context
    }
}

impl Default for Context {
    /// A context that knows no strategy.
    fn default() -> Self {
        Self::new(Registry::default())
    }
}
