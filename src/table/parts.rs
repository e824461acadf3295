//! One part of a table for each section of code.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use object::{bytes_of, elf};
use tenure_core::strategy::{MappedFunction, Piece, Tables};

use super::elf::{Fixup, LE, Object, Section};
use super::stack_map::Placed;

/// Code that has a part mentions the symbol `note`, which keeps that in the link.
pub(super) fn add(
    object: &mut Object,
    functions: Vec<Placed>,
    tables: &dyn Tables,
    note: Option<usize>,
) -> Result<(), String> {
    let name = tables.section();
    if name.is_empty() || name.contains('\0') || !tables.alignment().is_power_of_two() {
        return Err(format!(
            "there can be no section {name:?} with alignment {}",
            tables.alignment()
        ));
    }
    let mut by_section = BTreeMap::<usize, (Vec<u64>, Vec<MappedFunction>)>::new();
    for function in functions {
        let (offsets, mapped) = by_section.entry(function.section).or_default();
        offsets.push(function.offset);
        mapped.push(function.mapped);
    }
    let locals = local_symbols(object);
    for (code, (offsets, mapped)) in by_section {
        let &symbol = locals.get(&code).ok_or_else(|| {
            format!(
                "`{}` has no unwind table; mark it `uwtable`",
                mapped[0].name
            )
        })?;
        let pieces = tables.write(&mapped)?;

        // Linkers fold sections whose bytes and relocations are equal. This one tells equal code
        // with other roots apart.
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((&pieces, &offsets));
        let mention = object.relocation(
            0,
            Fixup::Mention,
            note.unwrap_or(symbol),
            hash.cast_signed(),
        );
        // It also shows that the code has this very part, where an earlier run kept the stack map.
        let mut present = object.relocations(code).iter();
        if !present.any(|it| bytes_of(it) == bytes_of(&mention)) {
            add_part(object, tables, symbol, &offsets, &pieces)?;
            object.add_relocations(code, &[mention]);
        }
    }
    Ok(())
}

/// For each section, a symbol in it that no other object can replace.
fn local_symbols(object: &Object) -> HashMap<usize, usize> {
    let mut found = HashMap::new();
    for (index, (symbol, home)) in object.symbols.iter().enumerate() {
        match symbol.st_type() {
            _ if symbol.st_bind() != elf::STB_LOCAL => {}
            elf::STT_SECTION => _ = found.insert(*home, index),
            elf::STT_FUNC | elf::STT_NOTYPE => _ = found.entry(*home).or_insert(index),
            _ => {}
        }
    }
    found
}

/// The functions lie at `offsets` in the section of `symbol`.
fn add_part(
    object: &mut Object,
    tables: &dyn Tables,
    symbol: usize,
    offsets: &[u64],
    pieces: &[Piece],
) -> Result<(), String> {
    let (origin, code) = object.symbols[symbol];
    let (mut data, mut relocations) = (Vec::new(), Vec::new());
    for piece in pieces {
        let (fixup, size, function, offset) = match *piece {
            Piece::Bytes(ref bytes) => {
                data.extend(bytes);
                continue;
            }
            Piece::Pointer { .. } if !tables.has_pointers() => {
                return Err("the table has a pointer, but `has_pointers` is false".into());
            }
            Piece::Pointer { function, offset } => (Fixup::Pointer, 8, function, offset),
            Piece::Distance { function, offset } => (Fixup::Distance, 4, function, offset),
        };
        let start = offsets.get(function);
        let start = start
            .ok_or_else(|| format!("the table names function {function} of {}", offsets.len()))?;
        let addend = start
            .wrapping_add(offset.into())
            .wrapping_sub(origin.st_value.get(LE));
        relocations.push(object.relocation(data.len(), fixup, symbol, addend.cast_signed()));
        data.resize(data.len() + size, 0);
    }
    let mut part = Section::new(elf::SHT_PROGBITS, elf::SHF_ALLOC, tables.alignment(), data);
    if tables.has_pointers() {
        part.add_flags(elf::SHF_WRITE);
    }
    let part = object.add_section(
        tables.section(),
        part.following(code),
        object.group_of(code),
    );
    object.add_relocations(part, &relocations);
    Ok(())
}
