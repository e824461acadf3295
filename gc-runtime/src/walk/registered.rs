//! Code that no loader knows of, as its JIT has registered it.
//!
//! A module is known by its unwind tables. They come from the same object file as its stack map, and
//! have an entry for each of its functions, with or without statepoints.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::Range;
use std::slice;

use rustc_hash::FxHashMap;

use super::globals::{self, Group, Listed};
use super::unwind::{common_entry, section_from};
use super::{WORD, WalkError, load};
use crate::stackmap::{Function, JIT_OWNED, JIT_TAG, llvm};

/// That of tables which end before the list of variables.
const FIRST_JIT_TAG: u64 = u64::from_le_bytes(*b"\x01tenure\0");

/// Names a stack map that was given to [`Roots::register`](super::Roots::register).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MapId(pub(crate) u64);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Map(MapId),
    /// Of a module's tables, or of unmanaged code.
    Address(usize),
}

/// What one call has registered.
#[derive(Default)]
pub(super) struct Module {
    /// Its unwind tables, or the code itself if that is unmanaged.
    pub(super) extents: Vec<Range<usize>>,
    /// The groups of its table of globals.
    pub(super) globals: Vec<Listed>,
    /// The address and the size of each variable, which may hold static objects.
    pub(super) variables: Vec<[usize; 2]>,
    /// Those of them whose memory is sure to go with the module.
    pub(super) owned: Vec<[usize; 2]>,
    /// The functions with statepoints.
    pub(super) functions: Vec<usize>,
    /// The return addresses into it that walks have cached.
    pub(super) sites: Vec<usize>,
}

impl Module {
    /// Reads what `tenure lower --jit` exports, and returns the stack map too.
    ///
    /// # Safety
    /// `tables` must be null or have a readable word. If that is the tag, the module must be loaded.
    pub(super) unsafe fn read(tables: usize) -> Result<(Self, Vec<Function>), WalkError> {
        let refuse = |reason| WalkError::Tables { tables, reason };
        // SAFETY: the caller's promise; the layout is the one that lowering writes after the tag.
        unsafe {
            let tag = if tables == 0 { 0 } else { load(tables) as u64 };
            if ![FIRST_JIT_TAG, JIT_TAG].contains(&tag) {
                return Err(refuse("they are not what `tenure lower --jit` exports"));
            }
            let [_, anchor, map] = *(tables as *const [usize; 3]);
            let unwind_tables = section_from(anchor).ok_or(refuse(
                "their code has no unwind tables; finalize it, and give `.eh_frame` to __register_frame",
            ))?;
            let pairs = |at| slice::from_raw_parts((at + WORD) as *const [usize; 2], load(at));
            let entries = pairs(tables + 3 * WORD);
            let variables = (tag == JIT_TAG).then(|| pairs(entries.as_ptr_range().end as usize));
            let range = |&[first, count]: &[usize; 2]| first..first + count * size_of::<Group>();
            let (variables, bit) = (variables.unwrap_or_default().iter(), JIT_OWNED as usize);
            let unmarked = |&[start, size]: &[usize; 2]| [start, size & !bit];
            let owned = variables.clone().filter(|it| it[1] & bit != 0);
            let module = Self {
                extents: vec![unwind_tables],
                globals: Vec::from_iter(entries.iter().flat_map(|it| globals::read(&range(it)))),
                variables: variables.map(unmarked).collect(),
                owned: owned.map(unmarked).collect(),
                ..Self::default()
            };
            let map = slice::from_raw_parts(map as *const u8, llvm::size_at(map as *const u8));
            Ok((module, llvm::parse_first(map)?))
        }
    }

    /// Its groups, as `Modules::globals` has them.
    fn keyed_globals(&self, key: Key) -> impl Iterator<Item = ([usize; 3], Listed)> {
        let groups = self.globals.iter().enumerate();
        groups.filter_map(move |(index, &group @ ([address, ..], _))| match key {
            Key::Address(tables) => Some(([address, tables, index], group)),
            Key::Map(_) => None,
        })
    }

    /// The objects that have these functions.
    pub(super) fn around(functions: impl Iterator<Item = usize>) -> Self {
        let mut extents = Vec::<Range<usize>>::new();
        for function in functions {
            let is_known = |table: usize| extents.iter().any(|it| it.contains(&table));
            if common_entry(function).is_some_and(|it| !is_known(it)) {
                extents.extend(section_from(function));
            }
        }
        extents.sort_unstable_by_key(|it| it.start);
        extents.dedup_by_key(|it| it.end);
        Self {
            extents,
            ..Self::default()
        }
    }
}

#[derive(Default)]
pub(super) struct Modules {
    all: FxHashMap<Key, Module>,
    /// The end and the owner of each extent, by its start.
    extents: BTreeMap<usize, (usize, Key)>,
    /// How many modules list each variable, by its address and size. They share the weak ones.
    variables: BTreeMap<[usize; 2], usize>,
    /// The groups of all modules, by their address, then that of the module's tables and their place there.
    globals: BTreeMap<[usize; 3], Listed>,
}

impl Modules {
    /// Fails if the place of `module` is taken, as it is by code that was freed and not removed.
    pub(super) fn check_vacant(&self, key: Key, module: &Module) -> Result<(), WalkError> {
        let is_taken = |extent: &&Range<usize>| {
            let last = self.extents.range(..extent.end).next_back();
            last.is_some_and(|(_, &(end, _))| end > extent.start)
        };
        let address = match (key, module.extents.iter().find(is_taken)) {
            (Key::Address(address), Some(_)) => address,
            (Key::Address(address), None) if self.all.contains_key(&key) => address,
            (_, Some(extent)) => extent.start,
            (_, None) => return Ok(()),
        };
        Err(WalkError::Tables {
            tables: address,
            reason: "code is registered in their place; remove code before you free it",
        })
    }

    pub(super) fn insert(&mut self, key: Key, mut module: Module) {
        module.extents.retain(|it| !it.is_empty());
        let extents = module.extents.iter();
        (self.extents).extend(extents.map(|it| (it.start, (it.end, key))));
        for &variable in &module.variables {
            *self.variables.entry(variable).or_default() += 1;
        }
        self.globals.extend(module.keyed_globals(key));
        self.all.insert(key, module);
    }

    pub(super) fn remove(&mut self, key: Key) -> Option<Module> {
        let module = self.all.remove(&key)?;
        for extent in &module.extents {
            self.extents.remove(&extent.start);
        }
        for (place, _) in module.keyed_globals(key) {
            self.globals.remove(&place);
        }
        // Each module that writes to one lists it too, and may stay for longer.
        for &[start, size] in &module.owned {
            let inside = [start, 0, 0]..[start + size, 0, 0];
            self.globals.extract_if(inside, |_, _| true).for_each(drop);
        }
        for &variable in &module.variables {
            if let Entry::Occupied(mut count) = self.variables.entry(variable) {
                *count.get_mut() -= 1;
                if *count.get() == 0 {
                    count.remove();
                }
            }
        }
        Some(module)
    }

    /// The end counts too: a reference to an object that is only a header points there.
    pub(super) fn has_variable_at(&self, address: usize) -> bool {
        let last = self.variables.range(..=[address, usize::MAX]).next_back();
        last.is_some_and(|(&[start, size], _)| address - start <= size)
    }

    /// The owner of an unwind table, or of unmanaged code.
    pub(super) fn at(&self, address: usize) -> Option<Key> {
        let (_, &(end, key)) = self.extents.range(..=address).next_back()?;
        (address < end).then_some(key)
    }

    pub(super) fn note_site(&mut self, key: Key, pc: usize) {
        if let Some(module) = self.all.get_mut(&key) {
            module.sites.push(pc);
        }
    }

    pub(super) fn globals(&self) -> impl ExactSizeIterator<Item = Listed> {
        self.globals.values().copied()
    }
}
