//! A stack map as text or JSON.

use std::io::{self, Write};

use object::Architecture;
use serde_json::{Value, json};
use tenure_runtime::stackmap::{Function, Location, Record, Statepoint};

use super::binary::StackMap;

/// Each function's safepoints, one on a line.
pub(super) fn safepoints(map: &StackMap, out: &mut dyn Write) -> io::Result<()> {
    for (name, function) in &map.functions {
        writeln!(out, "{}:", label(name, function))?;
        for record in &function.records {
            let roots = record
                .statepoint
                .as_ref()
                .map(|roots| describe_roots(map.architecture, roots));
            let roots = roots.as_deref().unwrap_or("not a statepoint");
            writeln!(out, "  {:<8} {roots}", format!("+{:#x}", record.offset))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// What each function costs.
pub(super) fn table(map: &StackMap, out: &mut dyn Write) -> io::Result<()> {
    let mut row = |safepoints: &str, frame: &str, bytes: &str, name: &str| {
        writeln!(out, "{safepoints:>10}  {frame:>8}  {bytes:>9}  {name}")
    };
    row("SAFEPOINTS", "FRAME", "MAP BYTES", "FUNCTION")?;
    let mut total = 0;
    for (name, function) in &map.functions {
        let frame = function
            .frame_size
            .map_or("dynamic".to_owned(), |size| size.to_string());
        let (count, bytes) = (function.records.len(), function.encoded_size);
        row(
            &count.to_string(),
            &frame,
            &bytes.to_string(),
            &label(name, function),
        )?;
        total += count;
    }
    row(
        &total.to_string(),
        "",
        &map.size.to_string(),
        "(all, with headers and constants)",
    )
}

/// One object for each function.
pub(super) fn json(map: &StackMap, out: &mut dyn Write) -> io::Result<()> {
    for (name, function) in &map.functions {
        let records = function
            .records
            .iter()
            .map(|record| record_json(map.architecture, record));
        let function = json!({
            "name": name,
            "address": function.address,
            "frame_size": function.frame_size,
            "map_bytes": function.encoded_size,
            "safepoints": Value::from_iter(records),
        });
        writeln!(out, "{function}")?;
    }
    Ok(())
}

fn label(name: &Option<String>, function: &Function) -> String {
    match name {
        Some(name) => name.escape_debug().to_string(),
        None => format!("{:#x}", function.address),
    }
}

fn describe_roots(architecture: Architecture, roots: &Statepoint) -> String {
    let at = |location| describe(architecture, location);
    let pairs = roots
        .pairs
        .iter()
        .map(|pair| match pair.base == pair.derived {
            true => at(pair.base),
            false => format!("{} derived from {}", at(pair.derived), at(pair.base)),
        });
    let runs = roots.runs.iter().map(|run| {
        let [address, offset, count, stride] =
            [run.address, run.offset, run.count, run.stride].map(at);
        let space = run.space.map_or(String::new(), |it| {
            let form = if it.is_compressed { ", compressed" } else { "" };
            format!(" (space {}{form})", it.number)
        });
        format!("run of {count} at {address} + {offset} by {stride}{space}")
    });
    let allocas = roots
        .allocas
        .iter()
        .map(|&address| format!("alloca at {}", at(address)));
    let deopt = roots
        .deopt
        .iter()
        .map(|&operand| format!("deopt {}", at(operand)));
    let all: Vec<_> = pairs.chain(runs).chain(allocas).chain(deopt).collect();
    if all.is_empty() {
        "no roots".to_owned()
    } else {
        all.join(", ")
    }
}

fn describe(architecture: Architecture, location: Location) -> String {
    let name = |register| register_name(architecture, register);
    match location {
        Location::Register { register, .. } => name(register),
        Location::Address { register, offset } => format!("{}{offset:+}", name(register)),
        Location::Memory {
            register,
            offset,
            size: 4 | 8,
        } => format!("[{}{offset:+}]", name(register)),
        Location::Memory {
            register,
            offset,
            size,
        } => format!("[{}{offset:+}; {size} bytes]", name(register)),
        Location::Constant(value) => value.to_string(),
        other => format!("{other:?}"),
    }
}

fn record_json(architecture: Architecture, record: &Record) -> Value {
    let at = |location| location_json(architecture, location);
    let list = |locations: &[Location]| Value::from_iter(locations.iter().copied().map(at));
    let roots = record.statepoint.as_ref().map(|roots| {
        let pairs = roots
            .pairs
            .iter()
            .map(|pair| json!({ "base": at(pair.base), "derived": at(pair.derived) }));
        let runs = roots.runs.iter().map(|run| {
            let [address, offset, count, stride] =
                [run.address, run.offset, run.count, run.stride].map(at);
            let mut json =
                json!({ "address": address, "offset": offset, "count": count, "stride": stride });
            if let Some(space) = run.space {
                json["space"] = space.number.into();
                json["compressed"] = space.is_compressed.into();
            }
            json
        });
        json!({
            "pairs": Value::from_iter(pairs),
            "runs": Value::from_iter(runs),
            "allocas": list(&roots.allocas),
            "deopt": list(&roots.deopt),
        })
    });
    json!({ "id": record.id, "offset": record.offset, "statepoint": roots })
}

fn location_json(architecture: Architecture, location: Location) -> Value {
    let name = |register| register_name(architecture, register);
    match location {
        Location::Register { register, size } => {
            json!({ "kind": "register", "register": name(register), "size": size })
        }
        Location::Address { register, offset } => {
            json!({ "kind": "address", "register": name(register), "offset": offset })
        }
        Location::Memory {
            register,
            offset,
            size,
        } => {
            json!({ "kind": "memory", "register": name(register), "offset": offset, "size": size })
        }
        Location::Constant(value) => json!({ "kind": "constant", "value": value }),
        _ => json!({ "kind": "unknown" }),
    }
}

/// From its DWARF number.
fn register_name(architecture: Architecture, number: u16) -> String {
    const X86_64: [&str; 8] = ["rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"];
    const I386: [&str; 8] = ["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"];
    match (architecture, usize::from(number)) {
        (Architecture::X86_64, index @ ..8) => X86_64[index].to_owned(),
        (Architecture::X86_64, ..16) => format!("r{number}"),
        (Architecture::I386, index @ ..8) => I386[index].to_owned(),
        (Architecture::Aarch64, 31) | (Architecture::Riscv64, 2) => "sp".to_owned(),
        (Architecture::Aarch64 | Architecture::Riscv64, ..32) => format!("x{number}"),
        _ => format!("dwarf{number}"),
    }
}
