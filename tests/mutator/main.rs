//! Runs code from which lowering has left out polls, checks, zeros, barriers or frames.

mod base_cases;
mod frames;
mod polls;
#[path = "../support/mod.rs"]
mod support;

use support::{Scratch, project_file};

/// Lowers and checks a program under a strategy of `tenure.toml`, as `lowered.ll`.
fn lower(program: &str, strategy: &str) -> Scratch {
    let (scratch, config) = (Scratch::new(), project_file("tests/mutator/tenure.toml"));
    scratch.write("in.ll", program);
    let arguments = [
        "lower",
        "in.ll",
        "-o",
        "lowered.ll",
        "--check",
        "--gc",
        strategy,
    ];
    let config = ["--config", config.to_str().unwrap()];
    scratch
        .tenure(&[&arguments[..], &config].concat())
        .success();
    scratch
}

/// What `lowered.ll` prints under the judge.
fn numbers(scratch: &Scratch, settings: &[(&str, &str)]) -> Vec<i64> {
    let outcome = scratch.judge("lowered.ll", "-O2", settings).with_status(0);
    outcome
        .stdout
        .lines()
        .map(|it| it.parse().unwrap())
        .collect()
}

fn optimize(scratch: &Scratch) {
    let arguments = ["-O2", "-S", "lowered.ll", "-o", "lowered.ll"];
    scratch.llvm("opt", &arguments).success();
}
