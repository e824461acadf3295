//! What tenure takes for well formed, LLVM does too. Valid files are given one small change each.
//!
//! `MUTANTS=5000 cargo test --test differential -- --ignored` makes a longer run.

mod support;
#[path = "support/typos.rs"]
mod typos;

use std::{env, fs};

use support::{Scratch, project_file, run};
use tenure::Pipeline;
use typos::Typist;

const SEEDS: [&str; 4] = [
    "gc-text/tests/forms/instructions.ll",
    "gc-text/tests/forms/globals.ll",
    "gc-text/tests/forms/exceptions.ll",
    "tests/compilers/keywords.ll",
];

fn is_well_formed(text: &str) -> bool {
    let mut pipeline = Pipeline::new().unwrap();
    let module = pipeline.parse("mutant.ll", text);
    module
        .and_then(|module| pipeline.verify_structure(module))
        .is_ok()
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_accepts_the_mutants_that_tenure_accepts() {
    let seeds = SEEDS.map(|seed| fs::read_to_string(project_file(seed)).unwrap());
    let count = env::var("MUTANTS").map_or(600, |count| count.parse().unwrap());
    let (scratch, mut typist) = (Scratch::new(), Typist::new(&seeds, 1));
    let (mut accepted, mut gaps) = (0, Vec::new());
    for seed in seeds.iter().cycle().take(count) {
        let (mutant, line) = typist.mistype(seed);
        if is_well_formed(&mutant) {
            accepted += 1;
            scratch.write("mutant.ll", mutant);
            let arguments = ["-passes=verify", "-disable-output", "mutant.ll"];
            let outcome = run(scratch.command("opt-22").args(arguments));
            // tenure does not judge the triple, which only a build of LLVM can.
            if outcome.status != Some(0) && !line.starts_with("target triple") {
                gaps.push(format!("{line}\n{}", outcome.stderr));
            }
        }
    }
    assert!(seeds.iter().all(|seed| is_well_formed(seed)) && accepted > count / 20);
    assert!(gaps.is_empty(), "{}", gaps.join("\n"));
}
