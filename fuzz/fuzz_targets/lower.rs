//! Any bytes are refused with a located error, or lowered to text that passes the verifier.

#![no_main]

mod edits;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::{env, fs};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use tenure::{Error, Pipeline};

const CONFIG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/judge/tenure.toml");

/// `None` leaves each function the strategy that it names.
const STRATEGIES: [Option<&str>; 7] = [
    None,
    Some("statepoint-example"),
    Some("slots"),
    Some("shadow"),
    Some("gcroot"),
    Some("busy"),
    Some("busy-shadow"),
];

fn lower(text: &[u8]) -> Result<Vec<u8>, Error> {
    let mut pipeline = Pipeline::with_config(CONFIG)?;
    // The length picks the strategy, so that any `.ll` file is a seed as it stands.
    if let Some(strategy) = STRATEGIES[text.len() % STRATEGIES.len()] {
        pipeline.override_strategy(strategy)?;
    }
    let module = pipeline.parse("input.ll", text)?;
    pipeline.lower(module)?;
    let mut lowered = Vec::new();
    pipeline.print(module, &mut lowered)?;
    Ok(lowered)
}

fn verify(lowered: &[u8]) -> Result<(), Error> {
    let mut pipeline = Pipeline::with_config(CONFIG)?;
    let module = pipeline.parse("lowered.ll", lowered)?;
    pipeline.check_lowered(module)
}

/// Saves an input and its output in the folder that `KEEP_ACCEPTED` names, for LLVM to judge.
fn keep(text: &[u8], lowered: &[u8]) {
    if let Some(folder) = env::var_os("KEEP_ACCEPTED") {
        let name = BuildHasherDefault::<DefaultHasher>::new().hash_one(text);
        for (side, text) in [("in", text), ("out", lowered)] {
            fs::write(
                Path::new(&folder).join(format!("{name:016x}.{side}.ll")),
                text,
            )
            .unwrap();
        }
    }
}

fuzz_target!(
    init: {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
        pool.use_current_thread().build_global().unwrap();
    },
    |text: &[u8]| match lower(text) {
        Ok(lowered) => {
            keep(text, &lowered);
            verify(&lowered).unwrap_or_else(|error| panic!("{error}"));
        }
        Err(Error::Invalid(findings)) => {
            for finding in findings {
                assert!(finding.position.is_some(), "{finding}");
            }
        }
        Err(error) => panic!("{error}"),
    }
);

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size])
        .ok()
        .filter(|_| random.u8(..8) > 0);
    match text.and_then(|text| edits::edit(text, &mut random)) {
        Some(edited) if edited.len() <= most => {
            data[..edited.len()].copy_from_slice(edited.as_bytes());
            edited.len()
        }
        _ => fuzzer_mutate(data, size, most),
    }
});
