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

/// Makes `NAME.o`.
fn compile(folder: &Path, name: &str, text: &str) {
    let file = format!("{name}.ll");
    std::fs::write(folder.join(&file), text).unwrap();
    run(folder, TENURE, &["lower", "--check", &file, "-o", &file]);
    let options = [
        "-no-x86-call-frame-opt",
        "-relocation-model=pic",
        "-filetype=obj",
        &file,
    ];
    run(folder, find_tool("llc").unwrap(), &options);
}

fn program() -> String {
    std::fs::read_to_string(PROGRAM).unwrap()
}

#[test]
#[ignore = "needs LLVM"]
fn the_linked_tables_of_two_objects_give_every_root() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    compile(
        folder,
        "a",
        &program().replace("@main", "@\"odd; name, #1\""),
    );
    compile(folder, "b", &program().replace("internal", "linkonce_odr"));
    for name in ["a", "b"] {
        let table = run(
            folder,
            TENURE,
            &["stackmap", &format!("{name}.o"), "--table", "frametable"],
        );
        std::fs::write(folder.join(format!("{name}.s")), table).unwrap();
    }
    run(
        folder,
        "cc",
        &[
            "-Wall",
            "-Werror",
            "-Wl,--gc-sections",
            "a.o",
            "b.o",
            "a.s",
            "b.s",
            RUNTIME,
        ],
    );
    assert_eq!(run(folder, folder.join("a.out"), &[]), "155\n");
    run(
        folder,
        find_tool("llvm-mc").unwrap(),
        &["-filetype=obj", "a.s", "-o", "table.o"],
    );
}

#[test]
#[ignore = "needs LLVM"]
fn what_cannot_have_a_table_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    for (from, to, strategy, complaint) in [
        (
            "i32 @main",
            "weak i32 @main",
            "frametable",
            "cannot name `sum`",
        ),
        (
            "@main",
            "@\"a\\22\\0A.byte 1\"",
            "frametable",
            "cannot name `sum`",
        ),
        (
            "%local = alloca ptr addrspace(1)",
            "%local = alloca ptr addrspace(1), align 64",
            "frametable",
            "`main` has no frame",
        ),
        ("@main", "@main", "satb", "writes no table"),
        ("@main", "@main", "absent", "unknown"),
    ] {
        compile(scratch.path(), "in", &program().replace(from, to));
        let mut tenure = Command::new(TENURE);
        tenure.current_dir(scratch.path());
        let output = tenure
            .args(["stackmap", "in.o", "--table", strategy])
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(errors.contains(complaint), "{to}: {errors}");
        assert!(!output.status.success() && output.stdout.is_empty());
    }
}
