//! The same programs on each collector, with only the strategy and the library changed.
//!
//! Each program waits for collections, so one that ends has survived some.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

fn sprout() -> Command {
    Command::new(env!("CARGO_BIN_EXE_sprout"))
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    assert!(
        status.success(),
        "{command:?}: {status}\n{}",
        String::from_utf8_lossy(&stderr)
    );
    String::from_utf8(stdout).unwrap()
}

fn library(name: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    succeed(cargo.args(["build", "-ptenure", "-ptenure-stress", "-ptenure-mmtk"]));
    Path::new(env!("CARGO_BIN_EXE_sprout")).with_file_name(name)
}

fn run_programs(strategy: &str, linked: &[&Path], settings: &[(&str, &str)]) {
    for name in [
        "trees",
        "closures",
        "table",
        "structures",
        "numbers",
        "generators",
        "cache",
    ] {
        let scratch = TempDir::new().unwrap();
        let [ir, object, program] = ["a.ll", "a.o", "a.out"].map(|file| scratch.path().join(file));
        let source = project_file(&format!("examples/sprout/programs/{name}.sprout"));
        succeed(
            sprout()
                .args(["--gc", strategy])
                .arg(&source)
                .arg("-o")
                .arg(&ir),
        );
        let mut llc = Command::new(tenure::llvm::find_tool("llc").unwrap());
        llc.args(["-O2", "-relocation-model=pic", "-filetype=obj", "-o"]);
        succeed(llc.args([&object, &ir]));
        succeed(
            Command::new("cc")
                .arg("-o")
                .args([&program, &object])
                .args(linked)
                .arg("-lm"),
        );
        let mut limited = Command::new("timeout");
        let printed = succeed(
            limited
                .arg("120")
                .arg(&program)
                .envs(settings.iter().copied()),
        );
        let expected = fs::read_to_string(source.with_extension("out")).unwrap();
        assert_eq!(printed, expected, "{name} with {settings:?}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn on_the_stress_collector() {
    run_programs("stress", &[&library("libtenure_stress.a")], &[]);
}

#[test]
#[ignore = "needs LLVM, and builds MMTk"]
fn on_mmtk() {
    let binding = library("libtenure_mmtk.a");
    let plans = [
        ("SemiSpace", "mmtk"),
        ("Immix", "mmtk"),
        ("GenImmix", "mmtk-generational"),
    ];
    for (plan, strategy) in plans {
        let settings = [("MMTK_PLAN", plan), ("MMTK_GC_TRIGGER", "FixedHeapSize:8m")];
        run_programs(strategy, &[&binding], &settings);
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn on_boehm() {
    let linked = [&project_file("examples/boehm/boehm.c"), Path::new("-lgc")];
    run_programs("boehm", &linked, &[]);
}

#[test]
fn the_front_end_says_nothing_of_roots_or_barriers() {
    let compile = |options: &[&str]| {
        let mut compiler = sprout();
        compiler
            .arg(project_file("examples/sprout/programs/table.sprout"))
            .args(options);
        succeed(compiler.args(["--gc", "mmtk-generational"]))
    };
    let (built, lowered) = (compile(&["--no-lower"]), compile(&[]));
    for added in [
        "gc.statepoint",
        "tenure_mmtk_remember",
        "tenure_mmtk_poll_slow",
    ] {
        assert!(lowered.contains(added) && !built.contains(added), "{added}");
    }
}

#[test]
fn mistakes_are_reported_with_their_line() {
    let nested = "(".repeat(1000);
    for (text, expected) in [
        (
            "(define (main) int\n  (array int 1))",
            ":2: error: expected int, found (array int)",
        ),
        (
            "(define (main) int\n  (+ 1 x))",
            ":2: error: `x` is not defined",
        ),
        (
            "(define (main) int\n  (main 1))",
            ":2: error: expected 0 values",
        ),
        (
            "\n(define (main) int (+ 1 2)",
            ":2: error: this `(` is never closed",
        ),
        (
            "(define (main) int (let x 1)\n(lambda () int (set x 2)) 0)",
            ":2: error: expected a variable",
        ),
        (
            "(define (main) int (generator int\n(lambda () int (yield 1))) 0)",
            ":2: error: only a generator can yield",
        ),
        (
            "(define (main) int\n(next 1))",
            ":2: error: expected a generator",
        ),
        (
            "(define (main) int\n(small? (big 1)))",
            ":2: error: expected an object, found int",
        ),
        (
            "(define (main) int\n(weak 1) 0)",
            ":2: error: expected an object, found int",
        ),
        (
            "(record R)",
            ":1: error: expected `(define (main) int ...)`",
        ),
        (&nested, ":1: error: lists nest too deeply"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        let output = sprout().arg(file.path()).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && message.contains(expected),
            "{message}"
        );
    }
}
