//! The state that every rule of the grammar shares.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::Context;
use tenure_core::ir::{
    AttributeSet, Constant, Details, DetailsId, GlobalId, Module, NodeId, Symbol, Type,
};

use super::cursor::{Cursor, Name};
use super::error::{Error, Result};
use super::limits;
use super::scope::Scope;
use super::verbatim::spelling;

/// The [`Details`] of most instructions, as slices of the input, which are quick to look up.
///
/// An absent part is `None`: `memcmp` of an empty literal, whose address is not mapped, is very slow.
#[derive(Default, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct WrittenDetails<'a> {
    pub(super) flags: Option<&'a [u8]>,
    pub(super) operation: Option<&'a str>,
    pub(super) ordering: Option<&'a [u8]>,
    pub(super) ty: Option<Type>,
    pub(super) align: Option<u64>,
}

/// Spares most trips to the interners that all threads share.
#[derive(Default)]
pub(super) struct Caches<'a> {
    pub(super) integers: FxHashMap<(Type, i64), Constant>,
    pub(super) zeros: FxHashMap<Type, Constant>,
    /// Keyed by the parameters, and then the result. None is variadic.
    pub(super) signatures: FxHashMap<SmallVec<[Type; 8]>, Type>,
    pub(super) last_pointer: Option<(u32, Type)>,
    pub(super) attribute_sets: FxHashMap<&'a [u8], AttributeSet>,
    pub(super) expressions: FxHashMap<&'a [u8], NodeId>,
    details: FxHashMap<WrittenDetails<'a>, DetailsId>,
    symbols: FxHashMap<&'a [u8], Symbol>,
}

impl Caches<'_> {
    /// Growing from nothing would be a large part of reading a small module.
    pub(super) fn reserve_for_bodies(&mut self) {
        const ENTRIES: usize = 14;
        self.integers.reserve(ENTRIES);
        self.signatures.reserve(ENTRIES);
        self.details.reserve(ENTRIES);
    }
}

/// What the definition being read has named.
#[derive(Default)]
pub(super) struct TypeUses {
    /// Pending definitions, and where each is named.
    pub(super) pending: Vec<(usize, usize)>,
    pub(super) alias_bytes: usize,
}

impl TypeUses {
    #[inline]
    pub(super) fn mark(&self) -> usize {
        self.pending.len()
    }

    /// A pointer does not depend on its pointee.
    pub(super) fn forget_since(&mut self, mark: usize) {
        self.pending.truncate(mark);
    }
}

/// A `blockaddress`, which can be checked only once its function is read.
pub(super) struct BlockUse {
    pub(super) function: GlobalId,
    pub(super) label: Name<'static>,
    pub(super) at: usize,
}

pub(super) struct Parser<'a> {
    pub(super) input: Cursor<'a>,
    pub(super) context: &'a Context,
    pub(super) module: &'a Module,
    pub(super) scope: &'a Scope<'a>,
    pub(super) caches: Caches<'a>,
    pub(super) type_uses: TypeUses,
    pub(super) block_uses: Vec<BlockUse>,
    depth: u32,
}

impl<'a> Parser<'a> {
    pub(super) fn new(
        input: Cursor<'a>,
        context: &'a Context,
        module: &'a Module,
        scope: &'a Scope<'a>,
    ) -> Self {
        Self {
            input,
            context,
            module,
            scope,
            caches: Caches::default(),
            type_uses: TypeUses::default(),
            block_uses: Vec::new(),
            depth: 0,
        }
    }

    /// Runs a rule that may recurse.
    #[inline]
    pub(super) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::NESTING {
            return Err(self.too_deep(self.input.at));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    #[cold]
    pub(super) fn too_deep(&self, at: usize) -> Error {
        let message = format!("this is nested more than {} deep", limits::NESTING);
        self.input.limit(at, message)
    }

    /// Items parted by commas, up to and including `close`.
    pub(super) fn list<T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while self.input.next_item(items.is_empty(), close)? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Checks that what is written at `at` has the type that its place calls for.
    #[inline]
    pub(super) fn check_type(&self, at: usize, found: Type, wanted: Type) -> Result<()> {
        match found == wanted {
            true => Ok(()),
            false => Err(self.wrong_type(at, found, wanted)),
        }
    }

    #[cold]
    fn wrong_type(&self, at: usize, found: Type, wanted: Type) -> Error {
        let [found, wanted] = [found, wanted].map(|ty| self.context.describe_type(ty));
        let subject = match self.input.file.get(at) {
            Some(b'%' | b'@') => self.input.describe_token(at),
            _ => "this".into(),
        };
        let message = format!("{subject} has type `{found}`, but is used as `{wanted}`");
        self.input.mismatch(at, message)
    }

    /// The type `found` at `at` is not of the `wanted` sort.
    #[cold]
    pub(super) fn wrong_sort(&self, at: usize, found: Type, wanted: &str) -> Error {
        let found = self.context.describe_type(found);
        let message = format!("expected {wanted}, found the type `{found}`");
        self.input.mismatch(at, message)
    }

    #[inline]
    pub(super) fn symbol(&mut self, name: &'a [u8]) -> Symbol {
        let symbols = &mut self.caches.symbols;
        *symbols
            .entry(name)
            .or_insert_with(|| self.context.symbol(name))
    }

    #[inline]
    pub(super) fn details(&mut self, written: &WrittenDetails<'a>) -> DetailsId {
        let WrittenDetails {
            flags,
            operation,
            ordering,
            ty,
            align,
        } = *written;
        if let (None, None, None, None, None) = (flags, operation, ordering, ty, align) {
            return DetailsId::default();
        }
        match self.caches.details.get(written) {
            Some(&id) => id,
            None => self.new_details(written),
        }
    }

    fn new_details(&mut self, written: &WrittenDetails<'a>) -> DetailsId {
        let mut details = Details::default();
        details.flags = spelling(written.flags.unwrap_or_default());
        details.operation = written.operation.unwrap_or_default().into();
        details.ordering = spelling(written.ordering.unwrap_or_default());
        (details.ty, details.align) = (written.ty, written.align);
        let id = self.context.intern_details(&details);
        self.caches.details.insert(*written, id);
        id
    }
}
