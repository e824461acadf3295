//! Any bytes are refused with a located error, or lowered to text that passes the verifier.

#![no_main]

mod edits;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use tenure::strategy::{Config, Registry};
use tenure::{Error, Pipeline};

type Strategies = LazyLock<Registry>;

static JUDGE: Strategies = LazyLock::new(|| load("../tests/judge/tenure.toml"));
static OWN: Strategies = LazyLock::new(|| load("tenure.toml"));

/// Each with the file that defines it. `None` leaves each function the strategy that it names.
static STRATEGIES: [(&Strategies, Option<&str>); 14] = [
    (&JUDGE, None),
    (&JUDGE, Some("statepoint-example")),
    (&JUDGE, Some("slots")),
    (&JUDGE, Some("shadow")),
    (&JUDGE, Some("gcroot")),
    (&JUDGE, Some("busy")),
    (&JUDGE, Some("busy-shadow")),
    (&OWN, Some("owned")),
    (&OWN, Some("replaced")),
    (&OWN, Some("native")),
    (&OWN, Some("tagged")),
    (&OWN, Some("boxed")),
    (&OWN, Some("narrow")),
    (&JUDGE, Some("conservative-roots")),
];

fn load(config: &str) -> Registry {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(config);
    let config = Config::load(path, Registry::linked().unwrap());
    config.unwrap().registry
}

fn lower(known: &Registry, strategy: Option<&str>, text: &[u8]) -> Result<Vec<u8>, Error> {
    let mut pipeline = Pipeline::with_registry(known.clone());
    if let Some(strategy) = strategy {
        pipeline.override_strategy(strategy)?;
    }
    let module = pipeline.parse("input.ll", text)?;
    pipeline.lower(module)?;
    let mut lowered = Vec::new();
    pipeline.print(module, &mut lowered)?;
    Ok(lowered)
}

fn verify(known: &Registry, lowered: &[u8]) -> Result<(), Error> {
    let mut pipeline = Pipeline::with_registry(known.clone());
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

fn check(text: &[u8]) {
    // The length picks the strategy, so that any `.ll` file is a seed as it stands.
    let (known, strategy) = STRATEGIES[text.len() % STRATEGIES.len()];
    match lower(known, strategy, text) {
        Ok(lowered) => {
            keep(text, &lowered);
            verify(known, &lowered).unwrap_or_else(|error| panic!("{strategy:?}: {error}"));
        }
        Err(Error::Invalid(findings)) => {
            for finding in findings {
                assert!(finding.position.is_some(), "{strategy:?}: {finding}");
            }
        }
        Err(error) => panic!("{strategy:?}: {error}"),
    }
}

fuzz_target!(
    init: {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
        pool.use_current_thread().build_global().unwrap();
    },
    |text: &[u8]| check(text)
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
