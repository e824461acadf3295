//! Pins, and the operands of users outside the IR.

use std::sync::{Arc, Mutex, Weak};

use rustc_hash::FxHashMap;

use super::Reachability;
use crate::Context;
use crate::arena::lock;
use crate::ir::{AttributeSet, Constant, DetailsId, GlobalId, ModuleId, NodeId, Type};

macro_rules! entities {
    ($($variant:ident($handle:ident)),*) => {
        /// Anything that a context can free.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Entity {
            $(#[doc = concat!("A [`", stringify!($handle), "`].")] $variant($handle)),*
        }

        $(impl From<$handle> for Entity {
            fn from(handle: $handle) -> Self {
                Self::$variant(handle)
            }
        })*
    };
}

entities! {
    Constant(Constant), Global(GlobalId), Node(NodeId),
    Type(Type), Details(DetailsId), Attributes(AttributeSet)
}

#[derive(Debug)]
pub(super) struct Hold {
    pinned: Option<Entity>,
    strong: bool,
    /// Follows replacement, and is `None` once the target has died.
    pub(super) target: Mutex<Option<Constant>>,
}

impl Hold {
    pub(super) fn target(&self) -> Option<Constant> {
        *lock(&self.target)
    }

    /// What it keeps alive.
    pub(super) fn roots(&self) -> impl Iterator<Item = Entity> + use<> {
        let target = self.target().filter(|_| self.strong);
        self.pinned.into_iter().chain(target.map(Entity::from))
    }
}

/// Keeps a handle valid until this value and its clones are dropped. See [`Context::pin`].
#[derive(Debug, Clone)]
#[must_use = "dropping it unpins the handle"]
pub struct Pinned {
    _hold: Arc<Hold>,
}

/// A use of a constant or a global by code outside the IR. It ends when it is dropped.
#[derive(Debug, Clone)]
#[must_use = "dropping it ends the use"]
pub struct Operand(Arc<Hold>);

impl Operand {
    /// The target, after all replacements so far; `None` once it or its context has died.
    pub fn get(&self) -> Option<Constant> {
        self.0.target()
    }
}

/// Filed under the module whose globals they mention, so that linking a module visits only its own.
#[derive(Default)]
pub(crate) struct Holds(Mutex<FxHashMap<Option<ModuleId>, Vec<Weak<Hold>>>>);

impl Holds {
    pub(super) fn file(&self, module: Option<ModuleId>, hold: &Arc<Hold>) {
        let mut holds = lock(&self.0);
        let list = holds.entry(module).or_default();
        if list.len() == list.capacity() {
            list.retain(|hold| hold.strong_count() > 0);
            list.reserve(list.len());
        }
        list.push(Arc::downgrade(hold));
    }

    pub(super) fn of(&self, module: ModuleId) -> Vec<Arc<Hold>> {
        let holds = lock(&self.0);
        let list = holds.get(&Some(module)).into_iter().flatten();
        list.filter_map(Weak::upgrade).collect()
    }

    pub(super) fn all(&self) -> Vec<Arc<Hold>> {
        let holds = lock(&self.0);
        holds.values().flatten().filter_map(Weak::upgrade).collect()
    }

    /// Files the holds of a module that is ending under its successor.
    pub(super) fn transfer(&self, from: ModuleId, to: Option<ModuleId>) {
        let list = lock(&self.0).remove(&Some(from)).unwrap_or_default();
        for hold in list.iter().filter_map(Weak::upgrade) {
            self.file(to, &hold);
        }
    }
}

impl Drop for Holds {
    fn drop(&mut self) {
        for hold in self.all() {
            *lock(&hold.target) = None;
        }
    }
}

impl Context {
    /// Protects something, and all that it refers to, from [`Context::reclaim`] and
    /// [`Context::remove_unreachable`].
    ///
    /// Linking may still merge a pinned global into its namesake, which the pin then protects. For
    /// a handle that follows the merge, use [`Context::keep`].
    ///
    /// # Panics
    /// If the handle is stale.
    #[track_caller]
    pub fn pin(&self, entity: impl Into<Entity>) -> Pinned {
        let mut entity = entity.into();
        match entity {
            Entity::Global(global) => entity = self.address_of(global).into(),
            Entity::Constant(constant) => _ = self.constant(constant),
            Entity::Node(node) => _ = self.node(node),
            Entity::Type(ty) => _ = self.type_kind(ty),
            Entity::Details(details) => _ = self.details(details),
            Entity::Attributes(set) => _ = self.attributes(set),
        }
        let target = match entity {
            Entity::Constant(constant) => Some(constant),
            _ => None,
        };
        let _hold = self.hold(Some(entity), true, target);
        Pinned { _hold }
    }

    /// An operand that follows replacement and linking, and keeps its target alive.
    ///
    /// # Panics
    /// If the handle is stale.
    #[track_caller]
    pub fn keep(&self, constant: Constant) -> Operand {
        self.constant(constant);
        Operand(self.hold(None, true, Some(constant)))
    }

    /// An operand that follows replacement and linking, and becomes `None` when its target is freed
    /// or a global that the target mentions is removed.
    ///
    /// # Panics
    /// If the handle is stale.
    #[track_caller]
    pub fn watch(&self, constant: Constant) -> Operand {
        self.constant(constant);
        Operand(self.hold(None, false, Some(constant)))
    }

    fn hold(&self, pinned: Option<Entity>, strong: bool, target: Option<Constant>) -> Arc<Hold> {
        let target = Mutex::new(target);
        let hold = Arc::new(Hold {
            pinned,
            strong,
            target,
        });
        self.holds.file(self.module_held_by(&hold), &hold);
        hold
    }

    fn module_held_by(&self, hold: &Hold) -> Option<ModuleId> {
        let mut reached = Reachability::default();
        if let Some(Entity::Constant(pinned)) = hold.pinned {
            reached.add_constant(self, pinned);
        }
        if let Some(target) = hold.target() {
            reached.add_constant(self, target);
        }
        reached.next_global().map(|global| self.module_of(global))
    }

    /// Files every hold anew, after targets have changed.
    pub(super) fn refile_holds(&mut self) {
        let holds = self.holds.all();
        lock(&self.holds.0).clear();
        for hold in holds {
            self.holds.file(self.module_held_by(&hold), &hold);
        }
    }
}
