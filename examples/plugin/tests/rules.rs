//! The strategy is consistent, its rules fire, and its program has the whole command line.

use std::process::Command;

use tenure::strategy::{Config, Registry};
use tenure::{Error, Pipeline};
use tenure_tracked as _;

const MISTAKES: &str = r#"define void @f(ptr addrspace(10) %object, ptr %out) gc "tracked" {
  %inside = addrspacecast ptr addrspace(10) %object to ptr addrspace(11)
  store ptr addrspace(10) %object, ptr addrspace(11) %inside
  store ptr addrspace(11) %inside, ptr %out
  %back = addrspacecast ptr addrspace(11) %inside to ptr addrspace(10)
  ret void
}"#;

/// The line and code of each finding of this plugin.
fn findings(mut pipeline: Pipeline, text: &str) -> Vec<String> {
    let module = pipeline.parse("in.ll", text).unwrap();
    let found = pipeline
        .verify(module)
        .map_or_else(Error::into_findings, |()| Vec::new());
    let own = found
        .into_iter()
        .filter(|found| found.code.starts_with("tracked/"));
    own.map(|found| format!("{} {}", found.position.unwrap().line, found.code))
        .collect()
}

#[test]
fn the_strategy_is_consistent() -> Result<(), Error> {
    Pipeline::new()?.check_strategy("tracked")
}

#[test]
fn a_derived_pointer_may_not_be_stored_or_cast_back() {
    let found = findings(Pipeline::new().unwrap(), MISTAKES);
    assert_eq!(found, ["4 tracked/derived-store", "5 tracked/derived-cast"]);
}

#[test]
fn options_swap_the_spaces() {
    let table = "[strategy.tracked]\nextends = 'tracked'\noptions = { tracked = 11, derived = 10 }";
    let config = Config::parse(table, "tenure.toml", Registry::linked().unwrap()).unwrap();
    let found = findings(Pipeline::with_registry(config.registry), MISTAKES);
    assert_eq!(found, ["2 tracked/derived-cast", "3 tracked/derived-store"]);
}

#[test]
fn the_program_lowers_under_the_strategy() {
    let mut program = Command::new(env!("CARGO_BIN_EXE_tenure-tracked"));
    let output = program
        .args(["lower", "--check", "field.ll"])
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let lowered = String::from_utf8(output.stdout).unwrap();
    assert!(
        lowered.contains(r#""gc-live"(ptr addrspace(10) %object"#),
        "{lowered}"
    );
}
