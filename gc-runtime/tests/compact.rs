//! The parser of format 2, on entries that are written here from the manual's layout.

use std::sync::Arc;

use tenure_runtime::stackmap::{Location, parse, parse_at};

/// Its function starts 16 bytes before the distance.
fn entry(body: &[u8]) -> Vec<u8> {
    [&[0xF2, 0xF0, 0xFF, 0xFF, 0xFF, body.len() as u8], body].concat()
}

#[rustfmt::skip]
const BODY: &[u8] = &[
    41, 7, 16,                              // A frame of 40 bytes, with slots from rsp+16.
    1, 15, 1, 0b10,                         // One shared set, with every part and the second slot.
    5,                                      // Its ID.
    1, 7 << 2 | 3, 0, 8, 3 << 2 | 1, 8,     // rbx is derived from [rsp+0].
    1, 7 << 2 | 2, 32, 0, 0, 0, 3, 0, 8,    // A run of three at rsp+32.
    1, 0, 9,                                // The deopt operand 9.
    12, 0b101 << 1,                         // Three safepoints.
    5, 1,
    0x80, 1, 1,
];

fn slot(offset: i32) -> Location {
    Location::Memory {
        register: 7,
        offset,
        size: 8,
    }
}

#[test]
fn reads_each_part_of_an_entry() {
    let bytes = [entry(BODY), entry(BODY)].concat();
    let [function, next] = &parse_at(&bytes, 0x1000).unwrap()[..] else {
        panic!("not two functions")
    };
    assert_eq!(
        (function.address, function.frame_size),
        (0x1001 - 16, Some(40))
    );
    assert_eq!(
        next.address - function.address,
        function.encoded_size as u64
    );
    let heads = Vec::from_iter(function.records.iter().map(|it| (it.offset, it.id)));
    assert_eq!(heads, [(12, 0xABCD_EF00), (17, 5), (145, 5)]);

    let roots = |index: usize| function.records[index].statepoint.as_ref().unwrap();
    let pairs = |index| Vec::from_iter(roots(index).pairs.iter().map(|it| [it.base, it.derived]));
    assert_eq!(pairs(0), [[slot(16); 2], [slot(32); 2]]);
    let rbx = Location::Register {
        register: 3,
        size: 8,
    };
    assert_eq!(pairs(1), [[slot(24); 2], [slot(0), rbx]]);
    assert_eq!(roots(1).runs[0].count, Location::Constant(3));
    assert_eq!(roots(1).deopt, [Location::Constant(9)]);
    assert!(Arc::ptr_eq(roots(1), roots(2)));
}

#[test]
fn says_what_is_malformed() {
    const HUGE: [u8; 5] = [0xFF, 0xFF, 0xFF, 0xFF, 0x0F];
    for (bytes, problem) in [
        ([entry(BODY), vec![3; 8]].concat(), "no known format"),
        (entry(&[0, 7, 0, 0, 1, 3]), "root set 1 does not exist"),
        (entry(&[0, 7, 0, 1, 16, 0]), "out of range"),
        (
            entry(&[&[0, 7, 0, 0][..], &HUGE, &[0, 1, 0]].concat()),
            "out of range",
        ),
        (entry(&[&[0, 7, 0][..], &HUGE].concat()), "ends too early"),
    ] {
        let message = parse(&bytes).unwrap_err().to_string();
        assert!(
            message.contains(problem),
            "{problem:?} is not in {message:?}"
        );
    }
}

#[test]
fn survives_every_truncation_and_change_of_one_byte() {
    let sample = entry(BODY);
    for position in 0..sample.len() {
        assert!(
            position == 0 || parse(&sample[..position]).is_err(),
            "{position}"
        );
        for value in 0..=255 {
            let mut bytes = sample.clone();
            bytes[position] = value;
            match parse(&bytes) {
                Ok(functions) => assert!(functions.iter().all(|it| it.encoded_size <= bytes.len())),
                Err(error) => assert!(error.position() <= bytes.len()),
            }
        }
    }
}
