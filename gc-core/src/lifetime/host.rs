//! Objects of the embedding program that live as long as a global.

use std::any::Any;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::Context;
use crate::ir::GlobalId;

pub(crate) type HostObject = Arc<dyn Any + Send + Sync>;

/// Why a global cannot own an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HostObjectError {
    /// This other global owns the object.
    #[error("another global owns this host object")]
    Owned(GlobalId),
    /// The global owns another object.
    #[error("this global owns another host object")]
    Occupied,
}

#[derive(Default)]
pub(crate) struct HostObjects {
    by_global: FxHashMap<GlobalId, HostObject>,
    by_address: FxHashMap<usize, GlobalId>,
}

fn address<T: ?Sized>(object: &Arc<T>) -> usize {
    Arc::as_ptr(object).addr()
}

impl HostObjects {
    pub(crate) fn insert(&mut self, global: GlobalId, object: HostObject) {
        self.by_address.insert(address(&object), global);
        self.by_global.insert(global, object);
    }

    pub(crate) fn take(&mut self, global: GlobalId) -> Option<HostObject> {
        let object = self.by_global.remove(&global)?;
        self.by_address.remove(&address(&object));
        Some(object)
    }
}

impl Context {
    /// Makes a global own an object. The context drops its reference exactly once: after the global
    /// is removed, or when the context ends. Attaching the same pair again does nothing.
    #[track_caller]
    pub fn attach_host_object(
        &mut self,
        global: GlobalId,
        object: Arc<dyn Any + Send + Sync>,
    ) -> Result<(), HostObjectError> {
        let occupied = self.host_object(global).is_some();
        match self.owner_of(&object) {
            Some(owner) if owner == global => {}
            Some(owner) => return Err(HostObjectError::Owned(owner)),
            None if occupied => return Err(HostObjectError::Occupied),
            None => self.host_objects.insert(global, object),
        }
        Ok(())
    }

    /// The object that a global owns.
    #[track_caller]
    #[doc(hidden)]
    pub fn host_object(&self, global: GlobalId) -> Option<&Arc<dyn Any + Send + Sync>> {
        self.global(global);
        self.host_objects.by_global.get(&global)
    }

    /// The global that owns an object.
    pub fn owner_of<T: ?Sized>(&self, object: &Arc<T>) -> Option<GlobalId> {
        self.host_objects.by_address.get(&address(object)).copied()
    }
}
