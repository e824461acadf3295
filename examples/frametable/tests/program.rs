//! A runtime finds its roots by the table, and what cannot have a table is refused.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use tenure::llvm::find_tool;
use tenure::{Error, Pipeline};
use tenure_frametable as _;

const TENURE: &str = env!("CARGO_BIN_EXE_tenure-frametable");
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
    Pipeline::new()?.check_strategy("frametable")
}

/// The arguments that make `NAME.o` of `file`.
fn compile<'a>(folder: &Path, file: &'a str, text: &str) -> [&'a str; 3] {
    std::fs::write(folder.join(file), text).unwrap();
    ["compile", file, "--llc=-no-x86-call-frame-opt"]
}

fn program() -> String {
    std::fs::read_to_string(PROGRAM).unwrap()
}

#[test]
#[ignore = "needs LLVM"]
fn the_linked_tables_of_two_objects_give_every_root() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let shared = program().replace("internal", "linkonce_odr");
    let other = shared.replace("@main", "@\"odd; name, #1\"");
    run(folder, TENURE, &compile(folder, "a.ll", &other));
    run(folder, TENURE, &["lower", PROGRAM, "-o", "b.ll"]);
    let options = [
        "-no-x86-call-frame-opt",
        "-relocation-model=pic",
        "-filetype=obj",
        "b.ll",
    ];
    run(folder, find_tool("llc").unwrap(), &options);
    run(folder, TENURE, &["convert", "b.o", "--table", "frametable"]);
    run(folder, TENURE, &compile(folder, "c.ll", &shared));
    for object in ["b.o", "c.o"] {
        let options = [
            "-Wall",
            "-Werror",
            "-Wl,--gc-sections,-z,text",
            "a.o",
            object,
            RUNTIME,
        ];
        run(folder, "cc", &options);
        assert_eq!(run(folder, folder.join("a.out"), &[]), "155\n");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn what_cannot_have_a_table_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let local = "%local = alloca ptr addrspace(1)";
    let realigned = program().replace(local, &format!("{local}, align 64"));
    for (table, complaint) in [
        ("frametable", "`main` has no small frame"),
        ("satb", "writes no table"),
        ("absent", "unknown"),
    ] {
        let mut tenure = Command::new(TENURE);
        tenure.current_dir(scratch.path());
        tenure.args(compile(scratch.path(), "in.ll", &realigned));
        let output = tenure.args(["--table", table]).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(errors.contains(complaint), "{table}: {errors}");
        assert!(!output.status.success() && !scratch.path().join("in.o").exists());
    }
}
