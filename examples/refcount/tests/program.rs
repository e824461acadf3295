//! The strategy is consistent, and each count is exact after each kind of access.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use tenure::llvm::find_tool;
use tenure::{Error, Pipeline};
use tenure_refcount as _;

const TENURE: &str = env!("CARGO_BIN_EXE_tenure-refcount");
const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/program.ll");
const RUNTIME: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/runtime.c");

/// Runs a command in `folder`, and returns what it prints.
fn run(folder: &Path, program: impl AsRef<OsStr>, arguments: &[&str]) -> String {
    let mut command = Command::new(program);
    let output = command.current_dir(folder).args(arguments).output();
    let output = output.unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{command:?}: {}\n{errors}",
        output.status
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_strategy_is_consistent() -> Result<(), Error> {
    Pipeline::new()?.check_strategy("refcount")
}

#[test]
#[ignore = "needs LLVM"]
fn counts_agree_with_a_recount_of_the_heap() {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, llc) = (scratch.path(), find_tool("llc").unwrap());
    for (optimize, level) in [("--optimize=0", "-O0"), ("--optimize=2", "-O2")] {
        run(
            folder,
            TENURE,
            &["lower", "--check", optimize, PROGRAM, "-o", "out.ll"],
        );
        run(
            folder,
            &llc,
            &[level, "-relocation-model=pic", "-filetype=obj", "out.ll"],
        );
        run(
            folder,
            "cc",
            &["-Wall", "-Werror", "out.o", RUNTIME, "-o", "program"],
        );
        let printed = run(folder, folder.join("program"), &[]);
        let audits = include_str!("../program.ll").lines();
        let expected = audits.filter_map(|line| Some(line.split_once("@rc_audit() ; ")?.1));
        assert_eq!(Vec::from_iter(printed.lines()), Vec::from_iter(expected));
    }
}
