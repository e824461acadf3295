//! Any bytes, as a section of format 2 or as the body of one entry, get an error inside them, or
//! functions that account for just those bytes.

#![no_main]

use std::collections::HashSet;
use std::sync::Arc;

use libfuzzer_sys::fuzz_target;
use tenure_runtime::stackmap::{self, Function};

const TAG: u8 = 0xF2;

fn check(section: &[u8]) {
    match stackmap::parse_at(section, u64::MAX - 7) {
        Ok(functions) => {
            let sizes = functions.iter().map(|function| function.encoded_size);
            assert_eq!(sizes.sum::<usize>(), section.len());
            functions.iter().for_each(check_function);
        }
        Err(error) => assert!(error.position() <= section.len(), "{error}"),
    }
}

fn check_function(function: &Function) {
    assert!(function.records.is_sorted_by_key(|record| record.offset));
    let mut seen = HashSet::new();
    let sets = function
        .records
        .iter()
        .map(|it| it.statepoint.as_ref().unwrap());
    let distinct = sets.filter(|set| seen.insert(Arc::as_ptr(set)));
    let roots = distinct.map(|set| set.pairs.len() + set.runs.len() + set.deopt.len());
    assert!(roots.sum::<usize>() <= 8 * function.encoded_size);
}

fuzz_target!(|bytes: &[u8]| {
    if bytes.first() == Some(&TAG) {
        check(bytes);
    }
    // A wrong length would stop most inputs before their body is read.
    let length = bytes.len();
    let [low, middle, high] = [0, 7, 14].map(|shift| (length >> shift) as u8 & 0x7F);
    check(&[&[TAG, 0, 0, 0, 0, low | 0x80, middle | 0x80, high], bytes].concat());
});
