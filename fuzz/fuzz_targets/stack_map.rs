//! Any bytes get an error inside them, or functions that account for no more than those bytes.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tenure_runtime::stackmap;

fuzz_target!(|section: &[u8]| match stackmap::parse(section) {
    Ok(functions) => {
        let sizes = functions.iter().map(|function| function.encoded_size);
        assert!(sizes.sum::<usize>() <= section.len());
        assert!(
            functions
                .iter()
                .all(|function| function.position < section.len())
        );
    }
    Err(error) => assert!(error.position() <= section.len(), "{error}"),
});
