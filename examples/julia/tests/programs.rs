//! Programs in Julia's style, on a runtime that reads its frames and spoils whatever is not rooted.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tenure::Pipeline;
use tenure_julia as _;

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{command:?}: {}\n{errors}",
        output.status
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Lowers a program with the prelude, and checks the result.
fn lower(program: &Path, folder: &Path) -> String {
    let parts = [program, Path::new("tests/prelude.ll")].map(|it| fs::read_to_string(it).unwrap());
    let input = folder.join("in.ll");
    fs::write(&input, parts.concat()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tenure-julia"));
    run(command
        .arg("lower")
        .arg(input)
        .args(["--adopt", "--gc", "julia", "--check"]))
}

/// What the lowered code prints, or `None` if it crashes.
fn output(lowered: &str, level: &str, folder: &Path) -> Option<String> {
    let [code, program] = ["out.ll", "program"].map(|name| folder.join(name));
    fs::write(&code, lowered).unwrap();
    let mut clang = Command::new("clang-22");
    run(clang
        .args([level, "-Wno-override-module", "tests/runtime.c", "-o"])
        .arg(&program)
        .arg(code));
    let outcome = Command::new(program).output().unwrap();
    let printed = String::from_utf8(outcome.stdout).unwrap();
    (outcome.status.success()).then(|| Vec::from_iter(printed.lines()).join(" "))
}

/// Each program, with what it says that it prints.
fn programs() -> impl Iterator<Item = (PathBuf, String)> {
    fs::read_dir("tests/programs").unwrap().map(|entry| {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let prints = text
            .lines()
            .find_map(|line| line.strip_prefix("; prints: "));
        (path, prints.unwrap().to_owned())
    })
}

#[test]
fn the_strategy_is_consistent() {
    Pipeline::new().unwrap().check_strategy("julia").unwrap();
}

#[test]
fn parameters_need_no_frame() {
    let folder = tempfile::tempdir().unwrap();
    let lowered = lower(Path::new("tests/programs/arguments.ll"), folder.path());
    let with_frames = lowered
        .split("\ndefine ")
        .filter(|it| it.contains("%gcframe"));
    let headers = Vec::from_iter(with_frames.map(|it| it.split('(').next().unwrap()));
    assert_eq!(headers, ["i32 @main"]);
}

#[test]
#[ignore = "needs LLVM"]
fn programs_print_what_they_say() {
    let folder = tempfile::tempdir().unwrap();
    for (path, expected) in programs() {
        let lowered = lower(&path, folder.path());
        for level in ["-O0", "-O2"] {
            assert_eq!(
                output(&lowered, level, folder.path()),
                Some(expected.clone()),
                "{path:?} {level}"
            );
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn none_does_if_its_frames_are_not_linked() {
    let folder = tempfile::tempdir().unwrap();
    for (path, expected) in programs() {
        let lowered = lower(&path, folder.path());
        let unlinked = lowered
            .lines()
            .filter(|it| !it.starts_with("  store ptr %gcframe"));
        let unlinked = Vec::from_iter(unlinked).join("\n");
        assert_ne!(
            output(&unlinked, "-O0", folder.path()),
            Some(expected),
            "{path:?}"
        );
    }
}
