//! Where the tables of a loaded executable or library are.
//!
//! Code in format 2 brings a note, which the program headers lead to. Nothing in memory points to
//! the stack map of code that LLVM's own pass lowered, so its place comes from the section headers in
//! the object's file.

use std::error::Error;
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::slice;

use libc::dl_phdr_info;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, NoteIterator, SectionHeader};
use object::{NativeEndian, ReadCache};

use super::loader::{image, path, program_headers, segments};

const NOTE_NAME: &[u8] = b"tenure";
const NOTE_TYPE: u32 = 2;

/// Every process has some of these, and none has managed code.
const SYSTEM_LIBRARIES: [&str; 9] = [
    "ld-linux-",
    "libc.so.",
    "libc++.so.",
    "libdl.so.",
    "libgcc_s.so.",
    "libm.so.",
    "libpthread.so.",
    "librt.so.",
    "libstdc++.so.",
];

/// Where an object's sections are in memory.
#[derive(Clone, Default)]
pub(super) struct Tables {
    /// `tenure_roots`.
    pub(super) compact: Range<usize>,
    /// `.llvm_stackmaps`.
    pub(super) maps: Vec<Range<usize>>,
    /// `gc_stackmaps`, if `maps` are not known.
    pub(super) map_pointers: Range<usize>,
    /// The data that may hold further maps, if `maps` are not known.
    pub(super) unsearched: Vec<Range<usize>>,
    /// `tenure_globals`.
    pub(super) globals: Vec<Range<usize>>,
    /// The loaded segments, which bound a table that has only a pointer.
    pub(super) segments: Vec<Range<usize>>,
}

impl Tables {
    pub(super) fn find(info: &dl_phdr_info) -> Result<Self, Box<dyn Error>> {
        let tables = match note(info) {
            Some([compact, map_pointers, globals]) => Self {
                compact,
                globals: vec![globals],
                ..from_file(info).unwrap_or_else(|_| Self {
                    map_pointers,
                    unsearched: initialised(info).collect(),
                    ..Self::default()
                })
            },
            None if belongs_to_system(info) => Self::default(),
            None => from_file(info)?,
        };
        let segments = Vec::from_iter(segments(info));
        let is_loaded = |table: &Range<usize>| {
            let holds = |it: &Range<usize>| it.start <= table.start && table.end <= it.end;
            table.is_empty() || segments.iter().any(holds)
        };
        let lists = tables.maps.iter().chain(&tables.globals);
        if !lists
            .chain([&tables.compact, &tables.map_pointers])
            .all(is_loaded)
        {
            return Err("one of its tables is not loaded into memory".into());
        }
        Ok(Self { segments, ..tables })
    }

    pub(super) fn has_frames(&self) -> bool {
        !(self.compact.is_empty() && self.maps.is_empty() && self.unsearched.is_empty())
    }
}

/// The readable memory that came from the file.
fn initialised(info: &dl_phdr_info) -> impl Iterator<Item = Range<usize>> {
    let headers = program_headers(info).iter();
    let readable = headers.filter(|it| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_R != 0);
    readable.map(|header| {
        let start = info.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
        start..start + header.p_filesz as usize
    })
}

fn belongs_to_system(info: &dl_phdr_info) -> bool {
    // SAFETY: `getauxval` has no preconditions.
    let kernel_library = unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as usize;
    let name = path(info).file_name().unwrap_or_default().as_bytes();
    image(info).contains(&kernel_library)
        || SYSTEM_LIBRARIES
            .iter()
            .any(|it| name.starts_with(it.as_bytes()))
}

/// The note has six `i32`, each the distance from itself to one end of a section.
fn note(info: &dl_phdr_info) -> Option<[Range<usize>; 3]> {
    let headers = program_headers(info).iter();
    headers
        .filter(|it| it.p_type == libc::PT_NOTE)
        .find_map(|header| {
            let start = info.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
            let size = header.p_memsz as usize;
            segments(info).find(|it| it.contains(&start) && size <= it.end - start)?;
            // SAFETY: the bytes are in a loaded segment.
            let bytes = unsafe { slice::from_raw_parts(start as *const u8, size) };
            let notes = NoteIterator::<FileHeader64<NativeEndian>>::new(
                NativeEndian,
                header.p_align,
                bytes,
            );
            let note = (notes.ok()?.map_while(Result::ok))
                .find(|it| it.name() == NOTE_NAME && it.n_type(NativeEndian).0 == NOTE_TYPE)?;
            let distances: &[[u8; 4]; 6] = note.desc().as_chunks().0.first_chunk()?;
            let end = |index: usize| {
                let distance = &distances[index];
                (distance.as_ptr() as usize)
                    .wrapping_add_signed(i32::from_ne_bytes(*distance) as isize)
            };
            Some([0, 2, 4].map(|first| end(first)..end(first + 1)))
        })
}

fn from_file(info: &dl_phdr_info) -> Result<Tables, Box<dyn Error>> {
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
    for section in sections.iter().filter(|it| it.sh_size(NativeEndian) > 0) {
        let start = info.dlpi_addr.wrapping_add(section.sh_addr(NativeEndian)) as usize;
        let range = start..start.saturating_add(section.sh_size(NativeEndian) as usize);
        match sections.section_name(NativeEndian, section)? {
            b".llvm_stackmaps" => tables.maps.push(range),
            b"tenure_globals" => tables.globals.push(range),
            // A linker script may have dropped the note.
            b"tenure_roots" => tables.compact = range,
            _ => {}
        }
    }
    Ok(tables)
}
