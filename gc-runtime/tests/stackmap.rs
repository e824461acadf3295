//! The stack map parser, on tables that are built here.

use tenure_runtime::stackmap::{Location, parse};

const SP: u16 = 7;
const DEFAULT_ID: u64 = 0xABCD_EF00;
type Encoded = (u8, u16, i32);

fn constant(value: i32) -> Encoded {
    (4, 8, value)
}

fn slot(offset: i32) -> Encoded {
    (3, 8, offset)
}

fn memory(offset: i32) -> Location {
    Location::Memory {
        register: SP,
        offset,
        size: 8,
    }
}

/// One function at 0x1000 with one statepoint, and the large constant `1 << 40`.
fn table(deopt: &[Encoded], roots: &[Encoded]) -> Vec<u8> {
    let head = [constant(0), constant(0), constant(deopt.len() as i32)];
    let locations = [&head, deopt, roots].concat();
    let mut bytes = [3_u32, 1, 1, 1].map(u32::to_le_bytes).concat();
    bytes.extend(
        [0x1000_u64, 40, 1, 1 << 40, DEFAULT_ID]
            .map(u64::to_le_bytes)
            .concat(),
    );
    bytes.extend(
        [12, (locations.len() as u32) << 16]
            .map(u32::to_le_bytes)
            .concat(),
    );
    for (kind, size, offset) in locations {
        bytes.extend([kind.into(), size, SP, 0].map(u16::to_le_bytes).concat());
        bytes.extend(offset.to_le_bytes());
    }
    bytes.resize(bytes.len().next_multiple_of(8) + 8, 0);
    bytes
}

fn sample() -> Vec<u8> {
    let run = [
        slot(0),
        constant(8),
        slot(32),
        constant(16),
        constant(0x7E4E_0001),
    ];
    table(
        &[&[(5, 8, 0)], &run[..]].concat(),
        &[slot(8), slot(16), (2, 8, 24)],
    )
}

#[test]
fn separates_deopt_operands_runs_pairs_and_allocas() {
    let bytes = sample();
    let [function] = &parse(&bytes).unwrap()[..] else {
        panic!("not one function")
    };
    assert_eq!((function.address, function.frame_size), (0x1000, Some(40)));
    assert_eq!(function.encoded_size, bytes.len() - 24);
    let record = &function.records[0];
    assert_eq!((record.id, record.offset), (DEFAULT_ID, 12));
    let roots = record.statepoint.as_ref().unwrap();
    assert_eq!(roots.deopt, [Location::Constant(1 << 40)]);
    assert_eq!(
        (roots.runs[0].address, roots.runs[0].count),
        (memory(0), memory(32))
    );
    assert_eq!(
        (roots.pairs[0].base, roots.pairs[0].derived),
        (memory(8), memory(16))
    );
    assert_eq!(
        roots.allocas,
        [Location::Address {
            register: SP,
            offset: 24
        }]
    );
}

#[test]
fn an_object_in_the_frame_is_no_slot() {
    let (object, alloca) = ((2, 8, 0), (2, 8, 24));
    for (roots, pairs) in [
        (&[object, object, object, alloca][..], 1),
        (&[slot(8), slot(8), object, object, alloca, object], 2),
        (&[object, slot(8), object, alloca], 1),
        (&[slot(8), object, alloca, object], 1),
    ] {
        let functions = parse(&table(&[], roots)).unwrap();
        let found = functions[0].records[0].statepoint.as_ref().unwrap();
        let alloca = Location::Address {
            register: SP,
            offset: 24,
        };
        assert_eq!(
            (found.pairs.len(), &found.allocas[..]),
            (pairs, &[alloca][..]),
            "{roots:?}"
        );
    }
}

#[test]
fn reads_the_tables_that_a_linker_joins() {
    let functions = parse(&[sample(), vec![0; 16], sample()].concat()).unwrap();
    let positions: Vec<_> = functions.iter().map(|function| function.position).collect();
    assert_eq!(positions, [16, sample().len() + 32]);
}

#[test]
fn says_what_is_malformed() {
    let negative = [
        slot(0),
        constant(0),
        constant(-1),
        constant(8),
        constant(0x7E4E_0001),
    ];
    for (bytes, problem) in [
        (table(&[], &[slot(0)]), "no derived pointer"),
        (table(&[], &[(3, 16, 0), (3, 32, 16)]), "differ in size"),
        (table(&[constant(0x7E4E_0001)], &[]), "fewer runs"),
        (table(&negative, &[]), "negative count"),
        (table(&[(5, 8, 1)], &[]), "constant 1 does not exist"),
        (table(&[(9, 8, 0)], &[]), "kind 9"),
        (
            [3, u32::MAX, u32::MAX, u32::MAX]
                .map(u32::to_le_bytes)
                .concat(),
            "ends too early",
        ),
    ] {
        let message = parse(&bytes).unwrap_err().to_string();
        assert!(
            message.contains(problem),
            "{problem:?} is not in {message:?}"
        );
    }
}

#[test]
fn refuses_every_truncation() {
    let bytes = sample();
    for length in 1..bytes.len() {
        assert!(parse(&bytes[..length]).is_err(), "{length}");
    }
}

#[test]
fn survives_every_change_of_one_byte() {
    let length = sample().len();
    for (position, value) in (0..length).flat_map(|at| (0..=255).map(move |value| (at, value))) {
        let mut bytes = sample();
        bytes[position] = value;
        match parse(&bytes) {
            Ok(functions) => assert!(functions.iter().all(|f| f.encoded_size < length)),
            Err(error) => assert!(error.position() <= length),
        }
    }
}
