//! The stack maps of the executable and libraries of this process.

use std::ops::{ControlFlow, Range};
use std::path::PathBuf;
use std::{mem, slice};

use libc::dl_phdr_info;

use super::loader::{describe, display, each_object, image, path};
use super::tables::Tables;
use super::{WORD, WalkError, load};
use crate::stackmap::{Function, ParseError, compact, llvm, parse};

/// The objects that were loaded at the last refresh.
#[derive(Default)]
pub(super) struct Objects {
    all: Vec<Object>,
    /// The loader's counts of loads and unloads.
    changes: (u64, u64),
}

impl Objects {
    /// Catches up with `dlopen` and `dlclose`. Returns whether anything was unloaded.
    pub(super) fn refresh(&mut self) -> bool {
        let before = self.changes;
        each_object(|info| {
            self.changes = (info.dlpi_adds, info.dlpi_subs);
            ControlFlow::Break(())
        });
        let unloaded = self.changes.1 != before.1;
        // After an unload, another object may have taken the address, so all are read again.
        let earlier = if unloaded {
            mem::take(&mut self.all)
        } else {
            Vec::new()
        };
        if self.changes != before {
            each_object(|info| {
                if !self.contains(image(info).start) {
                    self.all.push(Object::new(info, &earlier));
                }
                ControlFlow::Continue(())
            });
        }
        unloaded
    }

    pub(super) fn contains(&self, address: usize) -> bool {
        self.all
            .iter()
            .any(|object| object.image.contains(&address))
    }

    pub(super) fn at(&mut self, address: usize) -> Option<&mut Object> {
        self.all
            .iter_mut()
            .find(|object| object.image.contains(&address))
    }

    pub(super) fn may_have_maps(&self) -> bool {
        self.all
            .iter()
            .any(|object| object.tables.as_ref().map_or(true, Tables::has_frames))
    }

    /// Differs after each load and unload that a refresh has seen.
    pub(super) fn generation(&self) -> (u64, u64) {
        self.changes
    }

    /// The sections `tenure_globals`.
    pub(super) fn global_tables(&self) -> impl Iterator<Item = &Range<usize>> {
        let tables = self.all.iter().filter_map(|it| it.tables.as_ref().ok());
        tables.flat_map(|tables| &tables.globals)
    }
}

pub(super) struct Object {
    path: PathBuf,
    image: Range<usize>,
    /// Not finding them is an error only once the object is on a stack.
    tables: Result<Tables, String>,
    /// Once it has been on a stack: for each entry of format 2, the distance of its function from the
    /// section and its own, sorted.
    entries: Option<Vec<(i32, u32)>>,
}

impl Object {
    fn new(info: &dl_phdr_info, earlier: &[Self]) -> Self {
        let (path, image) = (path(info).to_owned(), image(info));
        let tables = Tables::find(info).or_else(|error| {
            // An upgrade may have replaced the file of a library that stayed loaded.
            let same = earlier
                .iter()
                .find(|old| old.path == path && old.image == image);
            same.map_or(Err(error.to_string()), |old| old.tables.clone())
        });
        Self {
            path,
            image,
            tables,
            entries: None,
        }
    }

    pub(super) fn is_indexed(&self) -> bool {
        self.entries.is_some()
    }

    /// Notes where the entries of format 2 are, without decoding any, and gives `add` the other
    /// functions.
    ///
    /// # Safety
    /// Its code must be on a stack, which shows that it is still loaded and already relocated.
    pub(super) unsafe fn index(
        &mut self,
        add: impl FnOnce(Vec<Function>) -> Result<(), WalkError>,
    ) -> Result<(), WalkError> {
        let compact = &self.tables()?.compact;
        // SAFETY: the caller's promise.
        let (section, mut functions) = unsafe { (bytes(compact), self.llvm_functions()?) };
        let place = |entry: compact::Entry| (entry.address as i32, entry.position as u32);
        let entries = compact::entries(section, 0).map(|entry| entry.map(place));
        let mut entries: Vec<_> = self.check(entries.collect())?;
        entries.sort_unstable();
        // A converted object may keep its map for other readers.
        functions.retain(|it| position(&entries, compact, it.address as usize).is_none());
        add(functions)?;
        self.entries = Some(entries);
        Ok(())
    }

    /// Decodes the function of format 2 that starts at `address`, if there is one.
    ///
    /// # Safety
    /// As for `index`.
    pub(super) unsafe fn compact_function(
        &self,
        address: usize,
    ) -> Result<Option<Function>, WalkError> {
        let (section, entries) = (
            &self.tables()?.compact,
            self.entries.as_deref().unwrap_or_default(),
        );
        let Some(position) = position(entries, section, address) else {
            return Ok(None);
        };
        // SAFETY: the caller's promise.
        let bytes = unsafe { bytes(section) };
        let entry = compact::Entry::at(bytes, section.start as u64, position);
        self.check(entry.and_then(compact::Entry::decode)).map(Some)
    }

    /// Decodes all that is in format 1.
    ///
    /// # Safety
    /// As for `index`.
    unsafe fn llvm_functions(&self) -> Result<Vec<Function>, WalkError> {
        let (tables, mut functions) = (self.tables()?, Vec::new());
        // SAFETY: the tables and the segments are loaded.
        unsafe {
            for map in &tables.maps {
                functions.extend(self.check(parse(bytes(map)))?);
            }
            let pointers = tables.map_pointers.clone().step_by(WORD);
            for map in pointers.map(|it| load(it)).filter(|&it| it != 0) {
                let segment = tables.segments.iter().find(|it| it.contains(&map));
                let end = segment.map_or(map, |it| it.end);
                functions.extend(self.check(llvm::parse_first(bytes(&(map..end))))?);
            }
            for segment in &tables.unsearched {
                functions.extend(search(bytes(segment), &self.image));
            }
        }
        // The loader binds the addresses in a library's map like any other use of the symbol.
        match functions
            .iter()
            .find(|f| !self.image.contains(&(f.address as usize)))
        {
            None => Ok(functions),
            Some(stray) => Err(self.error(format_args!(
                "one of its functions resolves to {}; link it with -Bsymbolic-functions",
                describe(stray.address as usize)
            ))),
        }
    }

    fn tables(&self) -> Result<&Tables, WalkError> {
        self.tables.as_ref().map_err(|reason| self.error(reason))
    }

    fn check<T>(&self, decoded: Result<T, ParseError>) -> Result<T, WalkError> {
        decoded.map_err(|error| self.error(error))
    }

    fn error(&self, reason: impl ToString) -> WalkError {
        WalkError::Object {
            path: display(&self.path),
            reason: reason.to_string(),
        }
    }
}

/// Where in `section` the entry of the function at `address` is.
fn position(entries: &[(i32, u32)], section: &Range<usize>, address: usize) -> Option<usize> {
    let distance = address.wrapping_sub(section.start).cast_signed();
    let index = entries.binary_search_by_key(&distance, |it| it.0 as isize);
    Some(entries[index.ok()?].1 as usize)
}

/// The functions of all that reads as a stack map in `segment`, and names code in `image`.
fn search(segment: &[u8], image: &Range<usize>) -> impl Iterator<Item = Function> {
    let starts = (segment.as_ptr().align_offset(WORD)..segment.len()).step_by(WORD);
    let is_likely = |bytes: &&[u8]| {
        let first_function = bytes.get(2 * WORD..).and_then(|it| it.first_chunk());
        bytes.starts_with(&[3, 0, 0, 0])
            && first_function.is_some_and(|&it| image.contains(&usize::from_ne_bytes(it)))
    };
    let maps = starts.map(|start| &segment[start..]).filter(is_likely);
    let functions = maps.filter_map(|it| llvm::parse_first(it).ok()).flatten();
    functions.filter(|it| !it.records.is_empty())
}

/// # Safety
/// The range must be empty, or loaded for as long as the result is used.
unsafe fn bytes<'a>(range: &Range<usize>) -> &'a [u8] {
    match range.len() {
        0 => &[],
        // SAFETY: the caller's promise.
        size => unsafe { slice::from_raw_parts(range.start as *const u8, size) },
    }
}
