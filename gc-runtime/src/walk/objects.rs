//! The executable and libraries of this process, and where their tables are.
//!
//! A table has no global symbol, and no program header points to it. So its place comes from
//! the section headers in the object's file, and its relocated content from memory.

use std::error::Error;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::{self, File};
use std::ops::{ControlFlow, Range};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{mem, ptr, slice};

use libc::{Elf64_Phdr, dl_phdr_info};
use object::elf::FileHeader64;
use object::read::elf::{ElfFile64, FileHeader, SectionHeader};
use object::{NativeEndian, Object as _, ObjectSymbol, ReadCache};

use super::WalkError;
use crate::stackmap::{self, Function};

/// The objects that were loaded at the last refresh.
#[derive(Default)]
pub(crate) struct Objects {
    all: Vec<Object>,
    /// The loader's counts of loads and unloads.
    changes: (u64, u64),
}

impl Objects {
    /// Catches up with `dlopen` and `dlclose`. Returns whether anything was unloaded.
    pub(crate) fn refresh(&mut self) -> bool {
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

    pub(crate) fn contains(&self, address: usize) -> bool {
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
            .any(|object| !object.tables.as_ref().is_ok_and(|it| it.maps.is_empty()))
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
    pub(super) indexed: bool,
}

/// Where an object's sections are in memory.
#[derive(Clone, Default)]
struct Tables {
    maps: Vec<Range<usize>>,
    globals: Vec<Range<usize>>,
}

impl Object {
    fn new(info: &dl_phdr_info, earlier: &[Self]) -> Self {
        let (path, image) = (path(info).to_owned(), image(info));
        // SAFETY: `getauxval` has no preconditions.
        let kernel_library = unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as usize;
        let tables = if image.contains(&kernel_library) {
            Ok(Tables::default())
        } else {
            find_tables(info)
        };
        let tables = tables.or_else(|error| {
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
            indexed: false,
        }
    }

    /// Decodes the object's stack maps.
    ///
    /// # Safety
    /// Its code must be on a stack, which shows that it is still loaded and already relocated.
    pub(super) unsafe fn functions(&self) -> Result<Vec<Function>, WalkError> {
        let mut functions = Vec::new();
        for map in &self
            .tables
            .as_ref()
            .map_err(|reason| self.error(reason))?
            .maps
        {
            // SAFETY: `find_tables` checked that the range is in a loaded segment.
            let bytes = unsafe { slice::from_raw_parts(map.start as *const u8, map.len()) };
            functions.extend(stackmap::parse(bytes).map_err(|error| self.error(error))?);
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

    fn error(&self, reason: impl ToString) -> WalkError {
        WalkError::Object {
            path: display(&self.path),
            reason: reason.to_string(),
        }
    }
}

fn find_tables(info: &dl_phdr_info) -> Result<Tables, Box<dyn Error>> {
    let file = &ReadCache::new(File::open(path(info))?);
    let header = FileHeader64::<NativeEndian>::parse(file)?;
    let loaded = program_headers(info);
    // SAFETY: a program header is plain integers without padding.
    let loaded = unsafe { slice::from_raw_parts(loaded.as_ptr().cast(), size_of_val(loaded)) };
    if object::bytes_of_slice(header.program_headers(NativeEndian, file)?) != loaded {
        return Err("the file is not the one that was loaded".into());
    }
    let sections = header.sections(NativeEndian, file)?;
    if sections.is_empty() {
        return Err("the file has no section headers".into());
    }
    let mut tables = Tables::default();
    for section in sections.iter() {
        let size = section.sh_size(NativeEndian) as usize;
        let name = sections.section_name(NativeEndian, section)?;
        let list = match name {
            b".llvm_stackmaps" if size > 0 => &mut tables.maps,
            b"tenure_globals" if size > 0 => &mut tables.globals,
            _ => continue,
        };
        let start = info.dlpi_addr.wrapping_add(section.sh_addr(NativeEndian)) as usize;
        if !segments(info).any(|segment| segment.contains(&start) && size <= segment.end - start) {
            return Err(format!("{} is not loaded into memory", name.escape_ascii()).into());
        }
        list.push(start..start + size);
    }
    Ok(tables)
}

/// Names the function at `address`, for a message.
pub(crate) fn describe(address: usize) -> String {
    let mut description = format!("the code at {address:#x}");
    each_object(|info| {
        if image(info).contains(&address) {
            let offset = (address as u64).wrapping_sub(info.dlpi_addr);
            description = match symbol_at(path(info), offset) {
                Some(name) => format!("`{name}`"),
                None => format!("{}+{offset:#x}", display(path(info))),
            };
        }
        ControlFlow::Continue(())
    });
    description
}

fn symbol_at(path: &Path, address: u64) -> Option<String> {
    let bytes = fs::read(path).ok()?;
    let file = ElfFile64::<NativeEndian>::parse(&*bytes).ok()?;
    let mut symbols = file.symbols().chain(file.dynamic_symbols());
    let symbol = symbols.find(|symbol| address.wrapping_sub(symbol.address()) < symbol.size())?;
    Some(String::from_utf8_lossy(symbol.name_bytes().ok()?).into_owned())
}

fn display(path: &Path) -> String {
    fs::canonicalize(path)
        .as_deref()
        .unwrap_or(path)
        .display()
        .to_string()
}

fn each_object<F: FnMut(&dl_phdr_info) -> ControlFlow<()>>(mut visit: F) {
    unsafe extern "C" fn call<F: FnMut(&dl_phdr_info) -> ControlFlow<()>>(
        info: *mut dl_phdr_info,
        _size: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid record, and the closure given below.
        unsafe { (*visit.cast::<F>())(&*info) }.is_break().into()
    }
    // SAFETY: the callback matches its argument, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(call::<F>), ptr::from_mut(&mut visit).cast()) };
}

fn path(info: &dl_phdr_info) -> &Path {
    // SAFETY: the loader's records have a name, which is empty for the executable.
    match unsafe { CStr::from_ptr(info.dlpi_name) }.to_bytes() {
        b"" => Path::new("/proc/self/exe"),
        name => Path::new(OsStr::from_bytes(name)),
    }
}

fn program_headers(info: &dl_phdr_info) -> &[Elf64_Phdr] {
    // SAFETY: the loader's records point to that many headers.
    unsafe { slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) }
}

fn segments(info: &dl_phdr_info) -> impl Iterator<Item = Range<usize>> {
    let loaded = program_headers(info)
        .iter()
        .filter(|header| header.p_type == libc::PT_LOAD);
    loaded.map(|header| {
        let start = info.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
        start..start + header.p_memsz as usize
    })
}

/// ELF lists segments in the order of their addresses.
fn image(info: &dl_phdr_info) -> Range<usize> {
    segments(info)
        .reduce(|first, last| first.start..last.end)
        .unwrap_or_default()
}
