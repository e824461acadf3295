//! What the compiler writes in format 2, the runtime reads back.

use std::collections::BTreeSet;

use fastrand::Rng;
use tenure::strategy::{MappedFunction, MappedSafepoint, Piece, Storage, Tables};
use tenure::table::CompactTable;
use tenure_runtime::stackmap::{Function, Location, Statepoint, parse};

const DEFAULT_ID: u64 = 0xABCD_EF00;

/// The register and the offset of a word that holds a reference.
type Slots = BTreeSet<(u16, i64)>;

fn encode(function: MappedFunction) -> Vec<u8> {
    let bytes = |piece| match piece {
        Piece::Bytes(bytes) => bytes,
        _ => vec![0; 4],
    };
    let pieces = CompactTable.write(&[function]).unwrap();
    pieces.into_iter().flat_map(bytes).collect()
}

/// Its slots are mostly near each other and aligned, but not all.
fn random_safepoint(rng: &mut Rng) -> (MappedSafepoint, Slots) {
    let (mut safepoint, mut slots) = (MappedSafepoint::default(), Slots::new());
    safepoint.id = [DEFAULT_ID, rng.u64(..)][usize::from(rng.u8(..8) == 0)];
    for _ in 0..rng.u8(..5) {
        let register = [7, 7, 7, 6][rng.usize(..4)];
        let offset = match rng.u8(..10) {
            0 => rng.i32(..),
            1 => 8 * rng.i32(-1200..1200),
            _ => 8 * rng.i32(-4..60),
        };
        let (count, stride) = if rng.bool() {
            let size = 8 << rng.u8(..3);
            let slot = Storage::Memory {
                register,
                offset,
                size,
            };
            safepoint.pairs.push([slot; 2]);
            (i64::from(size / 8), 8)
        } else {
            let (count, stride) = (rng.i64(0..70), [8, 16, 12][rng.usize(..3)]);
            let [zero, length, step] = [0, count, stride].map(Storage::Constant);
            let address = Storage::Address { register, offset };
            safepoint.runs.push([address, zero, length, step]);
            (count, stride)
        };
        slots.extend((0..count).map(|it| (register, i64::from(offset) + it * stride)));
    }
    (safepoint, slots)
}

fn slots_of(roots: &Statepoint) -> Slots {
    use Location::{Address, Constant, Memory};
    let pairs = roots.pairs.iter().map(|pair| match pair.base {
        Memory {
            register,
            offset,
            size,
        } if pair.derived == pair.base => (register, offset, size as i64 / 8, 8),
        _ => panic!("{pair:?}"),
    });
    let runs =
        roots.runs.iter().map(
            |run| match (run.address, run.offset, run.count, run.stride) {
                (Address { register, offset }, Constant(0), Constant(count), Constant(stride)) => {
                    (register, offset, count, stride)
                }
                _ => panic!("{run:?}"),
            },
        );
    let each = |(register, offset, count, stride): (u16, i32, i64, i64)| {
        (0..count).map(move |it| (register, i64::from(offset) + it * stride))
    };
    pairs.chain(runs).flat_map(each).collect()
}

fn decode(bytes: &[u8]) -> Function {
    let [function] = parse(bytes).unwrap().try_into().unwrap();
    function
}

#[test]
fn random_functions_read_back_with_the_same_slots() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let kinds = Vec::from_iter((0..6).map(|_| random_safepoint(&mut rng)));
        let (mut function, mut expected, mut offset) = (MappedFunction::default(), Vec::new(), 0);
        let frame_size = rng.bool().then(|| rng.u64(..1 << 20));
        function.frame_size = frame_size;
        for _ in 0..rng.u8(1..20) {
            let (mut safepoint, slots) = rng.choice(&kinds).unwrap().clone();
            offset += rng.u32(1..1000);
            safepoint.offset = offset;
            expected.push((offset, safepoint.id, slots));
            function.safepoints.push(safepoint);
        }
        rng.shuffle(&mut function.safepoints);
        let decoded = decode(&encode(function));
        let records = decoded.records.iter();
        let found = records.map(|it| (it.offset, it.id, slots_of(it.statepoint.as_ref().unwrap())));
        assert_eq!(
            (decoded.frame_size, found.collect()),
            (frame_size, expected),
            "seed {seed}"
        );
    }
}

#[test]
fn a_safepoint_with_a_set_that_repeats_takes_two_bytes() {
    let size = |count: u32| {
        let mut function = MappedFunction::default();
        for number in 0..count {
            let mut safepoint = MappedSafepoint::default();
            (safepoint.id, safepoint.offset) = (DEFAULT_ID, 5 * number);
            let slot = |offset| {
                [Storage::Memory {
                    register: 7,
                    offset,
                    size: 8,
                }; 2]
            };
            safepoint.pairs = [0, 80, 320].map(slot).into();
            function.safepoints.push(safepoint);
        }
        encode(function).len()
    };
    assert_eq!(size(50) - size(10), 2 * 40);
}
