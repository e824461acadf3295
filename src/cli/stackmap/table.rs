//! A strategy's own table, as assembly.

use std::fmt::Write;

use tenure_core::strategy::{MappedFunction, MappedSafepoint, Piece, Storage, Tables};
use tenure_runtime::stackmap::{Function, Location, Record};

use super::binary::{StackMap, is_quotable};

pub(super) fn assembly(map: &StackMap, tables: &dyn Tables) -> Result<String, String> {
    let anchors = map.anchors.as_ref().ok_or("it is not an ELF object file")?;
    let section = tables.section();
    if !is_quotable(section) {
        return Err(format!("{section:?} cannot be the name of a section"));
    }
    let functions = map.functions.iter().map(|(name, it)| describe(name, it));
    let functions = functions.collect::<Result<Vec<_>, _>>()?;
    let pieces = tables.write(&functions)?;
    let place = |function: usize, offset: u32| match anchors.get(function) {
        Some(Some((symbol, distance))) => Ok(format!(
            "\"{symbol}\"{:+}",
            distance.wrapping_add(offset.into())
        )),
        Some(None) => Err(format!(
            "another file cannot name `{}`, since its section has no global symbol that is plain \
             text and not weak; give a function there external linkage",
            functions[function].name.escape_debug()
        )),
        None => Err(format!(
            "the strategy names function {function} of {}",
            functions.len()
        )),
    };
    let has_pointers = pieces.iter().any(|it| matches!(it, Piece::Pointer { .. }));
    // `R` keeps it under `--gc-sections`.
    let flags = if has_pointers { "awR" } else { "aR" };
    let mut text = format!("\t.section \"{section}\",\"{flags}\",%progbits\n\t.balign 8\n");
    for piece in pieces {
        _ = match piece {
            Piece::Bytes(bytes) => bytes.chunks(16).try_for_each(|line| {
                let line = Vec::from_iter(line.iter().map(u8::to_string));
                writeln!(text, "\t.byte {}", line.join(","))
            }),
            Piece::Pointer { function, offset } => {
                let size = map.pointer_size;
                writeln!(text, "\t.{size}byte {}", place(function, offset)?)
            }
            Piece::Distance { function, offset } => {
                writeln!(text, "\t.4byte {}-.", place(function, offset)?)
            }
        };
    }
    Ok(text + "\t.section .note.GNU-stack,\"\",%progbits\n")
}

fn describe(name: &Option<String>, function: &Function) -> Result<MappedFunction, String> {
    let mut mapped = MappedFunction::default();
    mapped.name = (name.clone()).unwrap_or_else(|| format!("{:#x}", function.address));
    mapped.frame_size = function.frame_size;
    for record in &function.records {
        mapped.safepoints.extend(safepoint(record)?);
    }
    Ok(mapped)
}

fn safepoint(record: &Record) -> Result<Option<MappedSafepoint>, String> {
    let Some(roots) = &record.statepoint else {
        return Ok(None);
    };
    let mut mapped = MappedSafepoint::default();
    mapped.offset = record.offset;
    for pair in &roots.pairs {
        mapped.pairs.push([at(pair.base)?, at(pair.derived)?]);
    }
    for run in &roots.runs {
        let (address, offset) = (at(run.address)?, at(run.offset)?);
        (mapped.runs).push([address, offset, at(run.count)?, at(run.stride)?]);
    }
    for &alloca in &roots.allocas {
        let [zero, one] = [0, 1].map(Storage::Constant);
        mapped.runs.push([at(alloca)?, zero, one, zero]);
    }
    for &operand in &roots.deopt {
        mapped.deopt.push(at(operand)?);
    }
    Ok(Some(mapped))
}

fn at(location: Location) -> Result<Storage, String> {
    Ok(match location {
        Location::Register { register, size } => Storage::Register { register, size },
        Location::Address { register, offset } => Storage::Address { register, offset },
        Location::Memory {
            register,
            offset,
            size,
        } => Storage::Memory {
            register,
            offset,
            size,
        },
        Location::Constant(value) => Storage::Constant(value),
        other => return Err(format!("no table can describe {other:?}")),
    })
}
