//! From a decoded stack map to what the seam of tables is given.

use tenure_core::strategy::{MappedFunction, MappedSafepoint, Storage};
use tenure_runtime::stackmap::{Function, Location, Record};

pub(super) fn describe(name: String, function: &Function) -> Result<MappedFunction, String> {
    let mut mapped = MappedFunction::default();
    mapped.name = name;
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
    (mapped.offset, mapped.id) = (record.offset, record.id);
    for pair in &roots.pairs {
        mapped.pairs.push([at(pair.base)?, at(pair.derived)?]);
    }
    for run in &roots.runs {
        let announcement = run
            .space
            .map(|it| [0, 0, 0, it.stride()].map(Storage::Constant));
        mapped.runs.extend(announcement);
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
