//! The strategy `frametable`: statepoints on x86-64, described in the layout of OCaml 5's frame tables.

use tenure::strategy::{
    GcStrategy, MappedFunction, MappedSafepoint, NoOptions, Piece, Plugin, Storage, StrategySpec,
    Tables,
};

/// The DWARF number of `rsp`.
const SP: u16 = 7;

/// A table is a count, as an `i64`, and that many descriptors. Each has the `i32` distance to a return
/// address and then `u16`s: the size of the frame, the number of roots, and the offset of each from
/// the stack pointer. Descriptors start at multiples of 8 bytes.
pub struct Frametable(StrategySpec);

tenure::register_plugin!(Frametable);

impl Plugin for Frametable {
    const NAME: &str = "frametable";
    const SUMMARY: &str = "Statepoints, with OCaml's frame table";
    type Options = NoOptions;

    fn defaults(_: &NoOptions) -> Result<StrategySpec, String> {
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![1];
        Ok(spec)
    }

    fn instantiate(spec: StrategySpec, _: NoOptions) -> impl GcStrategy {
        Self(spec)
    }
}

impl GcStrategy for Frametable {
    fn spec(&self) -> &StrategySpec {
        &self.0
    }

    fn tables(&self) -> Option<&dyn Tables> {
        Some(self)
    }
}

impl Tables for Frametable {
    fn section(&self) -> &str {
        "frametable"
    }

    fn write(&self, functions: &[MappedFunction]) -> Result<Vec<Piece>, String> {
        let count: usize = functions.iter().map(|it| it.safepoints.len()).sum();
        let mut pieces = vec![Piece::Bytes((count as u64).to_le_bytes().into())];
        for (function, mapped) in functions.iter().enumerate() {
            for safepoint in &mapped.safepoints {
                let rest = descriptor(mapped, safepoint).ok_or_else(|| {
                    format!("`{}` has no small frame of fixed slots", mapped.name)
                })?;
                let offset = safepoint.offset;
                pieces.extend([Piece::Distance { function, offset }, Piece::Bytes(rest)]);
            }
        }
        Ok(pieces)
    }
}

/// What follows the distance.
fn descriptor(function: &MappedFunction, safepoint: &MappedSafepoint) -> Option<Vec<u8>> {
    // OCaml counts the return address, and takes an odd offset for a register.
    let size = i32::try_from(function.frame_size? + 8).ok()?;
    let roots = offsets(safepoint).filter(|all| all.iter().all(|it| it % 2 == 0))?;
    let mut bytes = Vec::new();
    for number in [size, roots.len() as i32].into_iter().chain(roots) {
        bytes.extend(u16::try_from(number).ok()?.to_le_bytes());
    }
    bytes.resize((4 + bytes.len()).next_multiple_of(8) - 4, 0);
    Some(bytes)
}

fn offsets(safepoint: &MappedSafepoint) -> Option<Vec<i32>> {
    use Storage::{Address, Constant, Memory};
    let mut found = Vec::new();
    for &[base, derived] in &safepoint.pairs {
        match base {
            Constant(_) => {}
            Memory {
                register: SP,
                offset,
                size,
            } if base == derived => {
                found.extend((offset..offset + i32::from(size)).step_by(8));
            }
            _ => return None,
        }
    }
    for &run in &safepoint.runs {
        let [
            Address {
                register: SP,
                offset,
            },
            Constant(first),
            Constant(count),
            Constant(stride),
        ] = run
        else {
            return None;
        };
        found.extend((0..count).map(|it| offset + (first + it * stride) as i32));
    }
    found.sort_unstable();
    found.dedup();
    Some(found)
}
