//! Editing an ELF object file.
//!
//! No section or symbol changes its number, so contents that are not understood here stay true. The
//! builder of the crate `object` renumbers both, and so refuses groups and most of LLVM's sections.

use std::borrow::Cow;
use std::collections::BTreeSet;

use object::elf::{
    self, FileHeader64, Rela64, RelocationType, SectionFlags, SectionHeader64, SectionType, Sym64,
};
use object::read::elf::{FileHeader, SectionHeader};
use object::{
    I64, LittleEndian, Pod, U16, U32, U64, bytes_of, bytes_of_slice, slice_from_all_bytes,
};

pub(super) const LE: LittleEndian = LittleEndian;

pub(super) type Relocation = Rela64<LittleEndian>;
pub(super) type Symbol = Sym64<LittleEndian>;
type Header = SectionHeader64<LittleEndian>;
type Word = U32<LittleEndian>;

/// How a relocation is computed.
#[derive(Clone, Copy)]
pub(super) enum Fixup {
    /// It changes no byte, but a linker takes it for a use.
    Mention,
    Pointer,
    Distance,
}

pub(super) struct Section<'a> {
    pub(super) header: Header,
    pub(super) data: Cow<'a, [u8]>,
}

impl Section<'_> {
    pub(super) fn new(
        kind: SectionType,
        flags: SectionFlags,
        alignment: u32,
        data: Vec<u8>,
    ) -> Self {
        let mut header: Header = zeroed();
        header.sh_type.set(LE, kind);
        header.sh_flags.set(LE, flags);
        header.sh_addralign.set(LE, alignment.into());
        Self {
            header,
            data: data.into(),
        }
    }

    pub(super) fn kind(&self) -> SectionType {
        self.header.sh_type.get(LE)
    }

    pub(super) fn add_flags(&mut self, flags: SectionFlags) {
        self.header
            .sh_flags
            .set(LE, self.header.sh_flags.get(LE) | flags);
    }

    /// Has a linker keep it exactly as long as another section.
    pub(super) fn following(mut self, other: usize) -> Self {
        self.add_flags(elf::SHF_LINK_ORDER);
        self.header.sh_link.set(LE, other as u32);
        self
    }

    /// Nothing, if its size is no multiple of an entry's.
    fn entries<T: Pod>(&self) -> &[T] {
        slice_from_all_bytes(&self.data).unwrap_or_default()
    }
}

fn zeroed<T: Pod>() -> T {
    let zeros = [0; 64];
    *object::from_bytes(&zeros)
        .expect("no record of ELF is larger, or needs alignment")
        .0
}

/// What lies beside a section.
#[derive(Clone, Copy, Default)]
struct Neighbours {
    relocations: Option<usize>,
    group: Option<usize>,
}

pub(super) struct Object<'a> {
    header: FileHeader64<LittleEndian>,
    pub(super) sections: Vec<Section<'a>>,
    neighbours: Vec<Neighbours>,
    /// The numbers of removed sections, for new ones.
    vacant: BTreeSet<usize>,
    /// Each with the number of its section, or 0.
    pub(super) symbols: Vec<(Symbol, usize)>,
    symbol_table: usize,
    symbol_names: usize,
    section_names: usize,
}

impl<'a> Object<'a> {
    pub(super) fn read(bytes: &'a [u8]) -> Result<Self, String> {
        let header = FileHeader64::<LittleEndian>::parse(bytes)
            .ok()
            .filter(|it| {
                it.is_little_endian()
                    && it.e_type(LE) == elf::ET_REL
                    && [elf::EM_X86_64, elf::EM_AARCH64].contains(&it.e_machine(LE))
            });
        let header = header.ok_or("this is not an ELF object file for x86-64 or AArch64")?;
        Self::read_tables(header, bytes)
            .map_err(|error| format!("the object file is malformed: {error}"))
    }

    fn read_tables(
        header: &FileHeader64<LittleEndian>,
        bytes: &'a [u8],
    ) -> Result<Self, Box<dyn std::error::Error>> {
        let table = header.sections(LE, bytes)?;
        let symbols = table.symbols(LE, bytes, elf::SHT_SYMTAB)?;
        let mut object = Self {
            header: *header,
            sections: Vec::new(),
            neighbours: vec![Neighbours::default(); table.len()],
            vacant: BTreeSet::new(),
            symbols: Vec::new(),
            symbol_table: symbols.section().0,
            symbol_names: symbols.string_section().0,
            section_names: header.section_strings_index(LE, bytes)?.0,
        };
        let mut total = 0;
        for (index, header) in table.iter().enumerate() {
            let data = if index == 0 {
                &[]
            } else {
                header.data(LE, bytes)?
            };
            total += data.len();
            if total > bytes.len() {
                return Err("its sections overlap".into());
            }
            let section = Section {
                header: *header,
                data: data.into(),
            };
            const NO_SECTION: &str = "it names a section that does not exist";
            match section.kind() {
                elf::SHT_RELA => {
                    let target = object.neighbours.get_mut(header.sh_info(LE) as usize);
                    target.ok_or(NO_SECTION)?.relocations = Some(index);
                }
                elf::SHT_GROUP => {
                    for member in section.entries::<Word>().iter().skip(1) {
                        let member = object.neighbours.get_mut(member.get(LE) as usize);
                        member.ok_or(NO_SECTION)?.group = Some(index);
                    }
                }
                elf::SHT_CREL => return Err("compact relocations are not supported".into()),
                _ => {}
            }
            object.sections.push(section);
        }
        for (index, symbol) in symbols.enumerate() {
            let section = symbols.symbol_section(LE, symbol, index)?;
            section.map(|it| table.section(it)).transpose()?;
            object.symbols.push((*symbol, section.map_or(0, |it| it.0)));
        }
        table.section(object::SectionIndex(object.section_names))?;
        Ok(object)
    }

    fn text(&self, table: usize, start: u32) -> &[u8] {
        let rest = self.sections[table].data.get(start as usize..);
        rest.unwrap_or_default()
            .split(|&it| it == 0)
            .next()
            .unwrap_or_default()
    }

    fn add_text(&mut self, table: usize, text: &str) -> u32 {
        let table = self.sections[table].data.to_mut();
        let start = table.len() as u32;
        table.extend(text.bytes().chain([0]));
        start
    }

    pub(super) fn symbol_name(&self, symbol: &Symbol) -> &[u8] {
        self.text(self.symbol_names, symbol.st_name.get(LE))
    }

    pub(super) fn sections_named(&self, name: &str) -> Vec<usize> {
        let is_named = |&index: &usize| {
            self.text(
                self.section_names,
                self.sections[index].header.sh_name.get(LE),
            ) == name.as_bytes()
        };
        (1..self.sections.len()).filter(is_named).collect()
    }

    pub(super) fn group_of(&self, section: usize) -> Option<usize> {
        self.neighbours[section].group
    }

    pub(super) fn relocations(&self, section: usize) -> &[Relocation] {
        let list = self.neighbours[section].relocations;
        list.map_or(&[], |it| self.sections[it].entries())
    }

    pub(super) fn relocation(
        &self,
        offset: usize,
        fixup: Fixup,
        symbol: usize,
        addend: i64,
    ) -> Relocation {
        let [x86, arm]: [RelocationType; 2] = match fixup {
            Fixup::Mention => [elf::R_X86_64_NONE, elf::R_AARCH64_NONE],
            Fixup::Pointer => [elf::R_X86_64_64, elf::R_AARCH64_ABS64],
            Fixup::Distance => [elf::R_X86_64_PC32, elf::R_AARCH64_PREL32],
        };
        let is_x86 = self.header.e_machine(LE) == elf::EM_X86_64;
        Relocation {
            r_offset: U64::new(LE, offset as u64),
            r_info: Relocation::r_info(LE, false, symbol as u32, if is_x86 { x86 } else { arm }),
            r_addend: I64::new(LE, addend),
        }
    }

    /// Puts relocations before those that a section has.
    pub(super) fn add_relocations(&mut self, section: usize, added: &[Relocation]) {
        let list = self.neighbours[section].relocations.unwrap_or_else(|| {
            let mut list = Section::new(elf::SHT_RELA, elf::SHF_INFO_LINK, 8, Vec::new());
            list.header.sh_link.set(LE, self.symbol_table as u32);
            list.header.sh_info.set(LE, section as u32);
            list.header
                .sh_entsize
                .set(LE, size_of::<Relocation>() as u64);
            let name = self.text(
                self.section_names,
                self.sections[section].header.sh_name.get(LE),
            );
            let name = format!(".rela{}", String::from_utf8_lossy(name));
            self.add_section(&name, list, self.group_of(section))
        });
        self.neighbours[section].relocations = Some(list);
        let data = &mut self.sections[list].data;
        *data = [bytes_of_slice(added), data].concat().into();
    }

    pub(super) fn add_section(
        &mut self,
        name: &str,
        mut section: Section<'a>,
        group: Option<usize>,
    ) -> usize {
        let name = self.add_text(self.section_names, name);
        section.header.sh_name.set(LE, name);
        // A group must come before its members.
        let vacant = self.vacant.range(group.unwrap_or(0)..).next().copied();
        let index = vacant.unwrap_or(self.sections.len());
        if let Some(group) = group {
            section.add_flags(elf::SHF_GROUP);
            self.sections[group]
                .data
                .to_mut()
                .extend((index as u32).to_le_bytes());
        }
        let neighbours = Neighbours {
            relocations: None,
            group,
        };
        if self.vacant.remove(&index) {
            (self.sections[index], self.neighbours[index]) = (section, neighbours);
        } else {
            self.sections.push(section);
            self.neighbours.push(neighbours);
        }
        index
    }

    /// A comdat that has no members yet, and whose name is that of a symbol.
    pub(super) fn add_group(&mut self, symbol: usize) -> usize {
        let kind = elf::GRP_COMDAT.0.to_le_bytes().to_vec();
        let mut group = Section::new(elf::SHT_GROUP, SectionFlags(0), 4, kind);
        group.header.sh_link.set(LE, self.symbol_table as u32);
        group.header.sh_info.set(LE, symbol as u32);
        group.header.sh_entsize.set(LE, 4);
        self.add_section(".group", group, None)
    }

    /// An undefined symbol that stays inside its executable or library.
    pub(super) fn add_hidden_symbol(&mut self, name: &str, binding: elf::SymbolBind) -> usize {
        let mut symbol: Symbol = zeroed();
        symbol
            .st_name
            .set(LE, self.add_text(self.symbol_names, name));
        symbol.st_info = binding | elf::STT_NOTYPE;
        symbol.st_other = elf::SymbolOther(elf::STV_HIDDEN.0);
        self.symbols.push((symbol, 0));
        self.symbols.len() - 1
    }

    /// Removes a section that is in no group, with its relocations. Nothing may use its symbols.
    pub(super) fn remove_section(&mut self, section: usize) {
        let relocations = self.neighbours[section].relocations.take();
        for index in relocations.into_iter().chain([section]) {
            self.sections[index] = Section::new(elf::SHT_NULL, SectionFlags(0), 0, Vec::new());
            self.vacant.insert(index);
        }
        for (symbol, home) in self.symbols.iter_mut().filter(|it| it.1 == section) {
            (*symbol, *home) = (zeroed(), 0);
            symbol.st_shndx.set(LE, elf::SHN_ABS);
        }
    }

    fn write_symbols(&mut self) {
        let (mut table, mut homes) = (Vec::new(), Vec::new());
        for &(mut symbol, home) in &self.symbols {
            if home != 0 {
                symbol
                    .st_shndx
                    .set(LE, elf::SymbolSection::new(home as u32));
            }
            let is_far = symbol.st_shndx.get(LE) == elf::SHN_XINDEX;
            homes.extend(if is_far { home as u32 } else { 0 }.to_le_bytes());
            table.extend(bytes_of(&symbol));
        }
        self.sections[self.symbol_table].data = table.into();
        let mut sections = self.sections.iter_mut();
        if let Some(section) = sections.find(|it| it.kind() == elf::SHT_SYMTAB_SHNDX) {
            section.data = homes.into();
        } else if homes.iter().any(|&it| it != 0) {
            let mut section = Section::new(elf::SHT_SYMTAB_SHNDX, SectionFlags(0), 4, homes);
            section.header.sh_link.set(LE, self.symbol_table as u32);
            section.header.sh_entsize.set(LE, 4);
            self.add_section(".symtab_shndx", section, None);
        }
    }

    pub(super) fn write(mut self) -> Vec<u8> {
        /// Linkers read contents in place, but need no more than this of them.
        const MOST_ALIGNED: u64 = 64;
        self.write_symbols();
        let mut out = bytes_of(&self.header).to_vec();
        for section in self
            .sections
            .iter_mut()
            .filter(|it| it.kind() != elf::SHT_NULL)
        {
            let alignment = section.header.sh_addralign.get(LE).clamp(1, MOST_ALIGNED);
            out.resize(out.len().next_multiple_of(alignment as usize), 0);
            section.header.sh_offset.set(LE, out.len() as u64);
            if section.kind() != elf::SHT_NOBITS {
                section.header.sh_size.set(LE, section.data.len() as u64);
                out.extend_from_slice(&section.data);
            }
        }
        out.resize(out.len().next_multiple_of(8), 0);
        // A count that the header cannot hold is the size of section 0.
        let count = self.sections.len();
        let short = u16::try_from(count)
            .ok()
            .filter(|&it| it < elf::SHN_LORESERVE);
        self.sections[0]
            .header
            .sh_size
            .set(LE, short.map_or(count as u64, |_| 0));
        self.header.e_shnum = U16::new(LE, short.unwrap_or(0));
        self.header.e_shoff.set(LE, out.len() as u64);
        out[..size_of_val(&self.header)].copy_from_slice(bytes_of(&self.header));
        out.extend(self.sections.iter().flat_map(|it| bytes_of(&it.header)));
        out
    }
}
