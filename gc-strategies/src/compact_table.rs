//! Format 2, the section `tenure_roots`. `docs/runtime.md` has its layout.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use tenure_core::strategy::{MappedFunction, MappedSafepoint, Piece, Storage, Tables};

use crate::roots::DEFAULT_ID;

const TAG: u8 = 0xF2;
const SLOT_BYTES: i64 = 8;

/// A bitmap stands for at most this many words. Slots beyond them are spelled out.
const MOST_SLOTS: i64 = 1024;

// The parts that a shared set has besides its slots.
const HAS_ID: u8 = 1;
const HAS_PAIRS: u8 = 2;
const HAS_RUNS: u8 = 4;
const HAS_DEOPT: u8 = 8;

/// The table that `tenure compile` writes by default, and `tenure-runtime` reads.
#[derive(Debug, Clone, Copy)]
pub struct CompactTable;

impl Tables for CompactTable {
    fn section(&self) -> &str {
        "tenure_roots"
    }

    fn alignment(&self) -> u32 {
        1
    }

    fn write(&self, functions: &[MappedFunction]) -> Result<Vec<Piece>, String> {
        let entry = |(function, mapped)| {
            let mut rest = Writer::default();
            rest.bytes(&body(mapped));
            let start = Piece::Distance {
                function,
                offset: 0,
            };
            [Piece::Bytes(vec![TAG]), start, Piece::Bytes(rest.0)]
        };
        Ok(functions.iter().enumerate().flat_map(entry).collect())
    }
}

fn body(function: &MappedFunction) -> Vec<u8> {
    let mut safepoints = Vec::from_iter(&function.safepoints);
    safepoints.sort_by_key(|it| it.offset);
    let window = Window::of(function);
    let sets = Vec::from_iter(safepoints.iter().map(|it| Set::of(it, window)));
    let shared = choose_shared(&sets);
    let places: FxHashMap<_, u64> = shared.iter().copied().zip(0..).collect();

    let mut out = Writer::default();
    out.unsigned(function.frame_size.map_or(0, |size| size.saturating_add(1)));
    out.unsigned(window.register.into());
    out.signed(window.first);
    out.list(&shared, |out, set| {
        out.0.push(set.parts);
        out.bytes(&set.bitmap);
        out.0.extend(&set.rest);
    });
    let mut last = 0;
    for (safepoint, set) in safepoints.iter().zip(&sets) {
        out.unsigned((safepoint.offset - last).into());
        let place = places.get(set).map(|place| place << 1 | 1);
        out.unsigned(place.or(set.inline_code()).unwrap_or_default());
        last = safepoint.offset;
    }
    out.0
}

/// The sets that cannot stand inline, or are smaller when shared. The most used come first, where
/// their numbers are short.
fn choose_shared(sets: &[Set]) -> Vec<&Set> {
    let mut uses = BTreeMap::<&Set, usize>::new();
    sets.iter()
        .for_each(|set| *uses.entry(set).or_default() += 1);
    let mut shared = Vec::from_iter(uses);
    shared.retain(|&(set, count)| {
        let length = |code: u64| (u64::BITS - code.leading_zeros()).div_ceil(7) as usize;
        let shared_size = 2 + set.bitmap.len() + count;
        set.inline_code()
            .is_none_or(|code| shared_size < count * length(code))
    });
    shared.sort_by_key(|&(_, count)| usize::MAX - count);
    shared.into_iter().map(|(set, _)| set).collect()
}

/// Plain references in a frame: their register, and the offset of each.
type Slots = (u16, Vec<i64>);

fn slots_of_pair(&[base, derived]: &[Storage; 2]) -> Option<Slots> {
    let Storage::Memory {
        register,
        offset,
        size,
    } = base
    else {
        return None;
    };
    let (first, size) = (i64::from(offset), i64::from(size));
    let offsets = (first..first + size).step_by(SLOT_BYTES as usize);
    (base == derived && size % SLOT_BYTES == 0).then(|| (register, offsets.collect()))
}

fn slots_of_run(run: &[Storage; 4]) -> Option<Slots> {
    use Storage::{Address, Constant};
    /// A longer run is smaller as it is.
    const LONGEST: i64 = 64;
    let &[
        Address { register, offset },
        Constant(first),
        Constant(count @ 0..=LONGEST),
        Constant(stride),
    ] = run
    else {
        return None;
    };
    let [first, stride] = [first, stride].map(|it| i32::try_from(it).ok().map(i64::from));
    let (first, stride) = (i64::from(offset) + first?, stride?);
    Some((register, (0..count).map(|it| first + it * stride).collect()))
}

/// The words of a frame that bitmaps stand for.
#[derive(Clone, Copy)]
struct Window {
    register: u16,
    first: i64,
}

impl Window {
    /// It starts at the lowest aligned slot of the register that has the most.
    fn of(function: &MappedFunction) -> Self {
        let mut by_register = BTreeMap::<u16, (usize, i64)>::new();
        for safepoint in &function.safepoints {
            let pairs = safepoint.pairs.iter().filter_map(slots_of_pair);
            for (register, offsets) in pairs.chain(safepoint.runs.iter().filter_map(slots_of_run)) {
                let fits = |&it: &i64| it % SLOT_BYTES == 0 && i32::try_from(it).is_ok();
                for offset in offsets.into_iter().filter(fits) {
                    let (count, first) = by_register.entry(register).or_insert((0, offset));
                    (*count, *first) = (*count + 1, offset.min(*first));
                }
            }
        }
        let best = by_register.into_iter().max_by_key(|&(_, (count, _))| count);
        let (register, (_, first)) = best.unwrap_or_default();
        Self { register, first }
    }

    /// The bit of each slot, if all have one.
    fn bits(self, (register, offsets): Slots) -> Option<Vec<usize>> {
        let bit = |offset: i64| {
            let (bit, rest) = ((offset - self.first) / SLOT_BYTES, offset % SLOT_BYTES);
            let fits = register == self.register && rest == 0 && (0..MOST_SLOTS).contains(&bit);
            fits.then_some(bit as usize)
        };
        offsets.into_iter().map(bit).collect()
    }
}

/// All that one safepoint says, encoded.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Set {
    bitmap: Vec<u8>,
    parts: u8,
    rest: Vec<u8>,
}

impl Set {
    fn of(safepoint: &MappedSafepoint, window: Window) -> Self {
        let mut bits = BTreeSet::new();
        let mut mark = |slots: Option<Slots>| {
            let found = slots.and_then(|it| window.bits(it));
            found.map(|found| bits.extend(found)).is_some()
        };
        let (mut pairs, mut runs) = (safepoint.pairs.clone(), safepoint.runs.clone());
        // What has a constant for its base never moves.
        pairs.retain(|pair| !matches!(pair[0], Storage::Constant(_)) && !mark(slots_of_pair(pair)));
        // A bitmap has no room for a space.
        let mut has_space = false;
        runs.retain(|run| {
            let announces = matches!(run, [.., Storage::Constant(0), Storage::Constant(..0)]);
            std::mem::replace(&mut has_space, announces) || announces || !mark(slots_of_run(run))
        });
        let mut bitmap = vec![0; bits.last().map_or(0, |last| last / 8 + 1)];
        bits.iter()
            .for_each(|bit| bitmap[bit / 8] |= 1 << (bit % 8));

        let (mut parts, mut rest) = (0, Writer::default());
        if safepoint.id != DEFAULT_ID {
            parts |= HAS_ID;
            rest.unsigned(safepoint.id);
        }
        if !pairs.is_empty() {
            parts |= HAS_PAIRS;
            rest.list(&pairs, |out, pair| {
                pair.iter().for_each(|it| out.location(it))
            });
        }
        if !runs.is_empty() {
            parts |= HAS_RUNS;
            rest.list(&runs, |out, run| run.iter().for_each(|it| out.location(it)));
        }
        if !safepoint.deopt.is_empty() {
            parts |= HAS_DEOPT;
            rest.list(&safepoint.deopt, Writer::location);
        }
        Self {
            bitmap,
            parts,
            rest: rest.0,
        }
    }

    /// The number that stands for it at its safepoint, if it is only a short bitmap.
    fn inline_code(&self) -> Option<u64> {
        let bitmap = || {
            self.bitmap
                .iter()
                .rfold(0, |all, &byte| all << 8 | u64::from(byte))
        };
        (self.parts == 0 && self.bitmap.len() < 8).then(|| bitmap() << 1)
    }
}

/// Writing to a vector cannot fail.
#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn unsigned(&mut self, number: u64) {
        _ = leb128::write::unsigned(&mut self.0, number);
    }

    fn signed(&mut self, number: i64) {
        _ = leb128::write::signed(&mut self.0, number);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.unsigned(bytes.len() as u64);
        self.0.extend(bytes);
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.unsigned(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
    }

    fn location(&mut self, location: &Storage) {
        let (kind, register, number, size) = match *location {
            Storage::Constant(value) => (0, 0, Some(value), None),
            Storage::Register { register, size } => (1, register, None, Some(size)),
            Storage::Address { register, offset } => (2, register, Some(offset.into()), None),
            Storage::Memory {
                register,
                offset,
                size,
            } => (3, register, Some(offset.into()), Some(size)),
        };
        self.unsigned(u64::from(register) << 2 | kind);
        number.into_iter().for_each(|it| self.signed(it));
        size.into_iter().for_each(|it| self.unsigned(it.into()));
    }
}
