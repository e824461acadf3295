//! The note by which a running program finds its tables. A linker keeps one copy, and lists it in
//! the program headers.

use object::elf;

use super::elf::{Fixup, Object, Section};

const NAME: &[u8; 8] = b"tenure\0\0";
const FORMAT: u32 = 2;
const SYMBOL: &str = "tenure_roots_note";

/// The note has the distance to each end of these.
const SECTIONS: [&str; 3] = ["tenure_roots", "gc_stackmaps", "tenure_globals"];

/// Returns its symbol. An object that was converted before has one already.
pub(super) fn require(object: &mut Object) -> usize {
    let mut symbols = object.symbols.iter();
    let known =
        symbols.position(|(it, home)| *home != 0 && object.symbol_name(it) == SYMBOL.as_bytes());
    known.unwrap_or_else(|| add(object))
}

fn add(object: &mut Object) -> usize {
    let symbol = object.add_hidden_symbol(SYMBOL, elf::STB_WEAK);
    let group = Some(object.add_group(symbol));
    let sizes = [NAME.len() as u32 - 1, 8 * SECTIONS.len() as u32, FORMAT];
    let mut data = [sizes.map(u32::to_le_bytes).as_flattened(), NAME].concat();
    let mut relocations = Vec::new();
    for end in SECTIONS
        .iter()
        .flat_map(|it| [format!("__start_{it}"), format!("__stop_{it}")])
    {
        let end = object.add_hidden_symbol(&end, elf::STB_GLOBAL);
        relocations.push(object.relocation(data.len(), Fixup::Distance, end, 0));
        data.extend([0; 4]);
    }
    let note = Section::new(elf::SHT_NOTE, elf::SHF_ALLOC, 4, data);
    let note = object.add_section(".note.tenure", note, group);
    object.add_relocations(note, &relocations);
    object.symbols[symbol].1 = note;

    // A linker defines the ends only of sections that exist.
    let empty = |flags, alignment| Section::new(elf::SHT_PROGBITS, flags, alignment, Vec::new());
    let [roots, lists @ ..] = SECTIONS;
    object.add_section(roots, empty(elf::SHF_ALLOC, 1).following(note), group);
    for name in lists {
        object.add_section(name, empty(elf::SHF_ALLOC | elf::SHF_WRITE, 8), group);
    }
    symbol
}
