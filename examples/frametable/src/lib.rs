//! The strategy `frametable`: statepoints on x86-64, with a table that a few lines of C can search.

use tenure::strategy::{
    GcStrategy, MappedFunction, MappedSafepoint, NoOptions, Piece, Plugin, Storage, StrategySpec,
    Tables,
};

/// The DWARF number of `rsp`.
const SP: u16 = 7;

/// Each entry is a list of `i32`: the distance to a return address, the size of the frame, the number
/// of roots, and the offset of each from the stack pointer.
pub struct Frametable(StrategySpec);

tenure::register_plugin!(Frametable);

impl Plugin for Frametable {
    const NAME: &str = "frametable";
    const SUMMARY: &str = "Statepoints, with a table of stack offsets";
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
        let mut pieces = Vec::new();
        for (function, mapped) in functions.iter().enumerate() {
            for safepoint in &mapped.safepoints {
                let (Some(size), Some(roots)) = (mapped.frame_size, offsets(safepoint)) else {
                    return Err(format!("`{}` has no frame of fixed slots", mapped.name));
                };
                let words = [size as i32, roots.len() as i32].into_iter().chain(roots);
                let offset = safepoint.offset;
                pieces.push(Piece::Distance { function, offset });
                pieces.push(Piece::Bytes(words.flat_map(i32::to_le_bytes).collect()));
            }
        }
        Ok(pieces)
    }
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
