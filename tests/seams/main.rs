//! What a strategy can decide, by keys and in Rust: each choice gives code that runs, or an error.

#[path = "../support/mod.rs"]
mod support;

mod back_ends;
mod keys;
mod plugins;

use std::fs;

use support::{Scratch, project_file, run};
use tenure::strategy::{Config, Registry};
use tenure::{Error, Pipeline};

/// A file of this folder, and then the functions that all of them use.
fn program(name: &str) -> String {
    let read = |name| fs::read_to_string(project_file(&format!("tests/seams/{name}.ll"))).unwrap();
    (read(name) + &read("common")).replace("REF", "ptr addrspace(1)")
}

/// One that has the strategy `s`, with these keys.
fn pipeline(keys: &str) -> Result<Pipeline, Error> {
    let text = format!("[strategy.s]\naddress-spaces = [1]\n{keys}");
    let config = Config::parse(&text, "tenure.toml", Registry::linked()?)?;
    Ok(Pipeline::with_registry(config.registry))
}

fn lower(keys: &str, text: &str) -> Result<String, Error> {
    let (mut pipeline, mut lowered) = (pipeline(keys)?, Vec::new());
    let module = pipeline.parse("in.ll", text)?;
    pipeline.lower(module)?;
    pipeline.check_lowered(module)?;
    pipeline.print(module, &mut lowered)?;
    Ok(String::from_utf8(lowered).unwrap())
}

fn lowered_in_scratch(keys: &str, text: &str) -> Scratch {
    let scratch = Scratch::new();
    let lowered = lower(keys, text).unwrap_or_else(|error| panic!("{keys}\n{error}"));
    scratch.write("out.ll", lowered);
    scratch
}

/// What a program prints under the judge, on one line.
fn judged(keys: &str, text: &str) -> String {
    let outcome = lowered_in_scratch(keys, text).judge("out.ll", "-O2", &[]);
    outcome.success().trim_end().replace('\n', " ")
}

/// The same under `mover.c`.
fn moved(keys: &str, text: &str) -> String {
    let scratch = lowered_in_scratch(keys, text);
    let options = ["-O2", "-relocation-model=pic", "-filetype=obj", "out.ll"];
    scratch.llvm("llc", &options).success();
    let runtime = project_file("tests/seams/mover.c");
    run(scratch.command("cc").arg("out.o").arg(runtime)).success();
    let printed = run(&mut scratch.command(scratch.path("a.out"))).success();
    printed.trim_end().replace('\n', " ")
}

/// Asserts that lowering fails with `complaint`, on a line that has `culprit`.
#[track_caller]
fn assert_refused(keys: &str, text: &str, complaint: &str, culprit: &str) {
    let Err(error) = lower(keys, text) else {
        panic!("accepted under {keys}");
    };
    let shown = error.to_string();
    let is_expected = |finding: tenure::Finding| {
        let line = finding
            .position
            .as_ref()
            .and_then(|it| text.lines().nth(it.line.checked_sub(1)?));
        finding.to_string().contains(complaint) && line.is_some_and(|it| it.contains(culprit))
    };
    assert!(
        error.into_findings().into_iter().any(is_expected),
        "expected `{complaint}` at `{culprit}` under {keys}:\n{shown}"
    );
}
