//! Finds the stack map in a binary, and the names of its functions.

use std::collections::HashMap;
use std::io;

use object::{
    Architecture, File, Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable,
    Relocation, RelocationTarget, Section, SectionIndex, Symbol, SymbolKind,
};
use tenure_runtime::stackmap::{self, Function};

/// Format 2. Then format 1: in ELF and COFF; in Mach-O; and cut short, in a linked Windows image.
const SECTION_NAMES: [&str; 4] = [
    "tenure_roots",
    ".llvm_stackmaps",
    "__llvm_stackmaps",
    ".llvm_st",
];

pub(super) struct StackMap {
    pub(super) architecture: Architecture,
    /// With their symbols, and with relocations applied to their addresses.
    pub(super) functions: Vec<(Option<String>, Function)>,
    /// In bytes, with headers and constants.
    pub(super) size: usize,
}

impl StackMap {
    pub(super) fn of(bytes: &[u8]) -> io::Result<Self> {
        let file = File::parse(bytes).map_err(|error| {
            io::Error::other(format!(
                "it is not an object file, shared library or executable ({error})"
            ))
        })?;
        if !file.is_little_endian() {
            return Err(io::Error::other("big-endian files are not supported"));
        }
        let symbols = Symbols::of(&file);
        let mut map = Self {
            architecture: file.architecture(),
            functions: Vec::new(),
            size: 0,
        };
        let is_map = |section: &Section| {
            section
                .name()
                .is_ok_and(|name| SECTION_NAMES.contains(&name))
        };
        for section in file.sections().filter(is_map) {
            let bytes = section.data().map_err(io::Error::other)?;
            let relocations = relocations(&file, &section);
            map.size += bytes.len();
            for mut function in
                stackmap::parse_at(bytes, section.address()).map_err(io::Error::other)?
            {
                let relocation = relocations.get(&(function.position as u64));
                let place = symbols.relocate(function.address, relocation);
                function.address = place.map_or(function.address, |(_, address)| address);
                let name = place.and_then(|it| symbols.by_place.get(&it));
                let name = name.map(|it| String::from_utf8_lossy(it).into_owned());
                map.functions.push((name, function));
            }
        }
        if map.size == 0 {
            return Err(io::Error::other(
                "it has no stack map; only code that was lowered to statepoints has one",
            ));
        }
        Ok(map)
    }
}

/// By their position in the section: the linker's in an object file, otherwise the loader's.
fn relocations(file: &File, section: &Section) -> HashMap<u64, Relocation> {
    if file.kind() == ObjectKind::Relocatable {
        return section.relocations().collect();
    }
    let all = file.dynamic_relocations().into_iter().flatten();
    all.map(|(address, relocation)| (address.wrapping_sub(section.address()), relocation))
        .collect()
}

type Place = (Option<SectionIndex>, u64);

struct Symbols<'a> {
    file: &'a File<'a>,
    by_place: HashMap<Place, &'a [u8]>,
}

impl<'a> Symbols<'a> {
    fn of(file: &'a File<'a>) -> Self {
        let mut symbols = Self {
            file,
            by_place: HashMap::new(),
        };
        for symbol in file.dynamic_symbols().chain(file.symbols()) {
            if symbol.kind() == SymbolKind::Text
                && symbol.is_definition()
                && let Ok(name) = symbol.name_bytes()
            {
                symbols
                    .by_place
                    .insert((symbols.section(&symbol), symbol.address()), name);
            }
        }
        symbols
    }

    /// Only in an object file do the addresses of different sections overlap.
    fn section(&self, symbol: &Symbol) -> Option<SectionIndex> {
        symbol
            .section_index()
            .filter(|_| self.file.kind() == ObjectKind::Relocatable)
    }

    fn relocate(&self, mut address: u64, relocation: Option<&Relocation>) -> Option<Place> {
        let mut section = None;
        if let Some(relocation) = relocation {
            let stored = if relocation.has_implicit_addend() {
                address
            } else {
                0
            };
            address = stored.wrapping_add_signed(relocation.addend());
            match relocation.target() {
                RelocationTarget::Section(index) => section = Some(index),
                RelocationTarget::Symbol(index) => {
                    let symbol = match self.file.kind() {
                        ObjectKind::Relocatable => self.file.symbol_by_index(index).ok()?,
                        _ => self
                            .file
                            .dynamic_symbol_table()?
                            .symbol_by_index(index)
                            .ok()?,
                    };
                    section = self.section(&symbol);
                    address = address.wrapping_add(symbol.address());
                }
                _ => {}
            }
        }
        Some((section, address))
    }
}
