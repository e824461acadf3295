//! Control that leaves a function and comes back: coroutines, fibers, and a debugger's stops.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod corosensei;
mod coroutines;
mod debugger;
mod fibers;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};

use support::{Outcome, Scratch, project_file, run};

const ROOTS: [&str; 3] = ["statepoint", "stack-slots", "shadow"];

fn file(name: &str) -> PathBuf {
    project_file("tests/control_flow").join(name)
}

/// The lines that a program's first line promises. A `|` only groups them.
fn expected(program: &Path) -> String {
    let text = fs::read_to_string(program).unwrap();
    let (_, words) = text.lines().next().unwrap().split_once("prints:").unwrap();
    let words = words.split_whitespace().filter(|&it| it != "|");
    words.map(|word| format!("{word}\n")).collect()
}

/// A folder with the strategies, and the program as `in.ll`. C and C++ are compiled with `flags`.
fn folder_with(program: &Path, flags: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    fs::copy(file("tenure.toml"), scratch.path("tenure.toml")).unwrap();
    let standard = match program.extension().unwrap().to_str() {
        Some("cpp") => "-std=c++20",
        Some("c") => "-std=gnu17",
        _ => {
            fs::copy(program, scratch.path("in.ll")).unwrap();
            return scratch;
        }
    };
    let mut clang = scratch.command(support::llvm_tool("clang"));
    clang.args("-fPIC -S -emit-llvm -Xclang -disable-llvm-passes -o in.ll".split(' '));
    clang.arg("-I").arg(project_file("gc-runtime/include"));
    run(clang.arg(standard).args(flags).arg(program)).success();
    scratch
}

/// Lowers `in.ll` to `out.ll`, and checks that.
fn lower(scratch: &Scratch, strategy: &str, level: u8) -> Outcome {
    let command =
        format!("lower in.ll -o out.ll --check --adopt --gc={strategy} --optimize={level}");
    scratch.tenure(&Vec::from_iter(
        command.split(' ').chain(["--deny=warnings"]),
    ))
}

/// Runs `in.ll` with `tenure run`.
fn run_under_stress(scratch: &Scratch, strategy: &str, options: &[&str]) -> Outcome {
    let mut command = scratch.tenure_command();
    command.args([
        "run",
        "in.ll",
        "--adopt",
        "--deny=warnings",
        "--gc",
        strategy,
    ]);
    run(command.arg("--link").arg(file("stress.c")).args(options))
}
