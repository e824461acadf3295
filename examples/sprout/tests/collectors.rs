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

/// Builds the static library of the crate in `folder`, whose workspace is in `workspace`.
fn library(workspace: &str, folder: &str, name: &str) -> PathBuf {
    let target = project_file(workspace).join("target");
    let mut cargo = Command::new(env!("CARGO"));
    succeed(
        cargo
            .current_dir(project_file(folder))
            .args(["build", "--target-dir"])
            .arg(&target),
    );
    target.join("debug").join(name)
}

/// `strategy` is a configuration file and a name in it. Without one, it is the stress collector.
fn run_programs(strategy: Option<(&str, &str)>, linked: &[&Path], settings: &[(&str, &str)]) {
    // The others have no `tenure_own_frame`.
    let generators = strategy.is_none().then_some("generators");
    for name in ["trees", "closures", "table", "structures", "numbers"]
        .into_iter()
        .chain(generators)
    {
        let scratch = TempDir::new().unwrap();
        let [ir, object, program] = ["a.ll", "a.o", "a.out"].map(|file| scratch.path().join(file));
        let source = project_file(&format!("examples/sprout/programs/{name}.sprout"));
        let mut compiler = sprout();
        if let Some((config, name)) = strategy {
            compiler
                .args(["--gc", name, "--config"])
                .arg(project_file(config));
        }
        succeed(compiler.arg(&source).arg("-o").arg(&ir));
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
    run_programs(
        None,
        &[&library(".", "gc-runtime/stress", "libtenure_stress.a")],
        &[],
    );
}

#[test]
#[ignore = "needs LLVM, and builds MMTk"]
fn on_mmtk() {
    let binding = library("examples/mmtk", "examples/mmtk", "libtenure_mmtk.a");
    let plans = [
        ("SemiSpace", "mmtk"),
        ("Immix", "mmtk"),
        ("GenImmix", "mmtk-generational"),
    ];
    for (plan, strategy) in plans {
        let settings = [("MMTK_PLAN", plan), ("MMTK_GC_TRIGGER", "FixedHeapSize:8m")];
        run_programs(
            Some(("examples/mmtk/tenure.toml", strategy)),
            &[&binding],
            &settings,
        );
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn on_boehm() {
    let linked = [&project_file("examples/boehm/boehm.c"), Path::new("-lgc")];
    run_programs(Some(("examples/boehm/tenure.toml", "boehm")), &linked, &[]);
}

#[test]
fn the_front_end_says_nothing_of_roots_or_barriers() {
    let compile = |options: &[&str]| {
        let mut compiler = sprout();
        compiler
            .arg(project_file("examples/sprout/programs/table.sprout"))
            .args(options);
        compiler
            .arg("--config")
            .arg(project_file("examples/mmtk/tenure.toml"));
        succeed(compiler.args(["--gc", "mmtk-generational"]))
    };
    let (built, lowered) = (compile(&["--no-lower"]), compile(&[]));
    for added in [
        "gc.relocate",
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
