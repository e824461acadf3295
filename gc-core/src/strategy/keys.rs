//! The answers that follow from a strategy's keys and queries.

use super::{Encoding, GcStrategy, HookRole, InteriorPointers, Keeper, Managed, Roots, Watched};
use crate::Context;
use crate::ir::Type;

impl dyn GcStrategy {
    /// Whether `ty` is a reference or a vector of them.
    #[inline]
    pub fn is_reference(&self, context: &Context, ty: Type) -> bool {
        context
            .address_space(ty)
            .is_some_and(|space| self.is_managed_pointer(space) == Managed::Yes)
    }

    /// Whether a value of type `ty` is or contains a reference.
    #[inline]
    pub fn holds_references(&self, context: &Context, ty: Type) -> bool {
        let mut spaces = context.address_spaces_in(ty).iter();
        spaces.any(|&space| self.is_managed_pointer(space) == Managed::Yes)
    }
}

#[doc(hidden)]
impl dyn GcStrategy {
    #[doc(hidden)]
    pub fn roots(&self) -> Roots {
        self.spec().roots
    }

    #[doc(hidden)]
    pub fn moves(&self) -> bool {
        self.spec().moving
    }

    #[doc(hidden)]
    pub fn interior_pointers(&self) -> InteriorPointers {
        self.spec().interior_pointers
    }

    #[doc(hidden)]
    pub fn watched(&self) -> Watched {
        self.accesses().watched(self.spec())
    }

    /// The functions that lowering may call, and inlines.
    #[doc(hidden)]
    pub fn hooks(&self) -> impl Iterator<Item = &str> {
        self.spec().hooks()
    }

    #[doc(hidden)]
    pub fn is_hook(&self, name: &[u8]) -> bool {
        self.hooks().any(|hook| hook.as_bytes() == name)
    }

    #[doc(hidden)]
    pub fn is_barrier(&self, name: &[u8]) -> bool {
        let mut hooks = self.spec().barriers.hooks();
        hooks.any(|hook| hook.as_bytes() == name)
    }

    #[doc(hidden)]
    pub fn is_allocator(&self, name: &[u8]) -> bool {
        let mut allocators = self.spec().allocators.iter();
        let mut places = self
            .spec()
            .merge
            .roles()
            .filter(|it| it.1 == HookRole::Place);
        allocators.any(|listed| listed.as_bytes() == name)
            || places.any(|it| it.2.as_bytes() == name)
    }

    #[doc(hidden)]
    pub fn has_allocators(&self) -> bool {
        !self.spec().allocators.is_empty()
    }

    /// The hook that reserves room for adjacent allocations, and the most bytes that it is asked for.
    #[doc(hidden)]
    pub fn reserve_hook(&self) -> Option<(&str, u64)> {
        let merge = &self.spec().merge;
        Some((merge.reserve.as_deref()?, merge.limit.into()))
    }

    /// The hooks `size` and `place` of an allocator that can be merged.
    #[doc(hidden)]
    pub fn parts_of_allocator(&self, name: &[u8]) -> Option<(&str, &str)> {
        let parts = self
            .spec()
            .merge
            .allocators
            .get(str::from_utf8(name).ok()?)?;
        parts.size.as_deref().zip(parts.place.as_deref())
    }

    #[doc(hidden)]
    pub fn poll_hook(&self) -> Option<&str> {
        self.safepoints().poll_hook(self.spec())
    }

    /// The hooks that add and remove roots outside the heap and the stack.
    #[doc(hidden)]
    pub fn off_heap_hooks(&self) -> Option<(&str, &str)> {
        let hooks = &self.spec().off_heap;
        hooks.add.as_deref().zip(hooks.remove.as_deref())
    }

    /// The functions that pin and unpin an object.
    #[doc(hidden)]
    pub fn pin_hooks(&self) -> Option<(&str, &str)> {
        let hooks = &self.spec().pins;
        hooks.pin.as_deref().zip(hooks.unpin.as_deref())
    }

    /// Whether code that has statepoints already may go without its polls.
    #[doc(hidden)]
    pub fn has_optional_polls(&self) -> bool {
        self.spec().poll.only_if_defined
    }

    /// `None` unless pointers in this space are references.
    #[doc(hidden)]
    pub fn encoding(&self, space: u32) -> Option<Encoding> {
        (self.is_managed_pointer(space) == Managed::Yes).then(|| {
            match self.spec().space.get(&space) {
                Some(it) if it.derived => Encoding::Derived,
                Some(it) if it.compressed.is_some() => Encoding::Compressed,
                Some(it) if it.tags().is_some() => Encoding::Tagged { mask: it.tag_mask },
                _ => Encoding::Address,
            }
        })
    }

    /// The spaces of references that the keys name.
    #[doc(hidden)]
    pub fn spaces(&self) -> impl Iterator<Item = u32> {
        let spec = self.spec();
        let described = spec
            .space
            .keys()
            .filter(|it| !spec.address_spaces.contains(it));
        spec.address_spaces.iter().chain(described).copied()
    }

    /// The first space whose references can be roots.
    #[doc(hidden)]
    pub fn plain_space(&self) -> u32 {
        let mut spaces = self.spec().address_spaces.iter().copied();
        let plain = spaces.find(|&space| self.spec().is_whole_space(space));
        plain.unwrap_or_default()
    }

    /// Whether it says of a space neither that it is managed nor that it is not.
    pub(crate) fn is_unlisted(&self, space: u32) -> bool {
        self.is_managed_pointer(space) == Managed::No
            && !self.spec().unmanaged_spaces.contains(&space)
    }

    /// Whether an argument in this space stays alive, during a call, by the caller's doing.
    #[doc(hidden)]
    pub fn caller_keeps(&self, space: u32) -> bool {
        let spec = self.spec();
        let own = spec.space.get(&space).and_then(|it| it.arguments_kept_by);
        own.unwrap_or(spec.arguments_kept_by) == Keeper::Caller
    }
}
