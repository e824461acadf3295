//! Coroutines are lowered, and then split by LLVM.

use std::fs;

use crate::support::judge::{check_all, settings};
use crate::support::{Scratch, assert_contains, project_files};
use crate::{ROOTS, expected, file, folder_with, lower, run_under_stress};

fn split_and_judge(scratch: &Scratch, strategy: &str, level: &str) -> String {
    scratch
        .llvm("opt", &[level, "-S", "out.ll", "-o", "split.ll"])
        .success();
    scratch
        .judge("split.ll", level, settings(strategy))
        .success()
}

fn programs() -> Vec<std::path::PathBuf> {
    ["cpp", "ll"]
        .map(|it| project_files("tests/control_flow/coroutines", it))
        .concat()
}

#[test]
#[ignore = "needs LLVM"]
fn references_survive_suspensions_and_die_with_the_frame() {
    check_all(&programs(), |program| {
        let scratch = folder_with(program, &["-O2"]);
        // That program passes an argument once it has nowhere to keep it.
        let lent = Some("lent").filter(|_| !program.ends_with("without_frame.ll"));
        for strategy in ROOTS.into_iter().chain(["polled", "pinned"]).chain(lent) {
            for (optimize, split) in [(0, "-O0"), (2, "-O2")] {
                lower(&scratch, strategy, optimize).success();
                assert_contains(&scratch.read("out.ll"), "@llvm.coro.suspend(");
                let printed = split_and_judge(&scratch, strategy, split);
                assert_eq!(printed, expected(program), "{strategy} {optimize}");
            }
        }
    });
}

#[test]
#[ignore = "needs LLVM"]
fn so_they_do_in_a_debug_build() {
    check_all(
        &project_files("tests/control_flow/coroutines", "cpp"),
        |program| {
            let scratch = folder_with(program, &["-O0", "-g"]);
            lower(&scratch, "statepoint", 0).success();
            assert_eq!(
                split_and_judge(&scratch, "statepoint", "-O0"),
                expected(program)
            );
        },
    );
}

#[test]
#[ignore = "needs LLVM"]
fn a_conservative_collector_is_given_the_whole_frame() {
    let program = file("coroutines/list_walkers.ll");
    let scratch = folder_with(&program, &[]);
    lower(&scratch, "conservative-roots", 0).success();
    assert_contains(
        &scratch.read("out.ll"),
        "call void @rt_add_roots(ptr %handle, ",
    );
    assert_eq!(
        split_and_judge(&scratch, "conservative-roots", "-O2"),
        expected(&program)
    );
}

#[test]
fn the_verifier_misses_no_hook() {
    let scratch = folder_with(&file("coroutines/without_frame.ll"), &[]);
    lower(&scratch, "statepoint", 0).success();
    let lowered = scratch.read("out.ll");
    for (call, code) in [
        ("call void @rt_add_roots(ptr %held", "unreported-slot"),
        ("call void @rt_add_roots(ptr %kept", "unreported-slot"),
        ("call void @rt_remove_roots(ptr %held", "invalid-roots"),
    ] {
        scratch.write("broken.ll", lowered.replacen(call, ";", 1));
        assert_contains(&scratch.tenure(&["verify", "broken.ll"]).failure(1), code);
    }
}

#[test]
fn what_cannot_be_lowered_is_refused_on_its_line() {
    let path = file("refused.ll");
    let command = ["verify", "in.ll", "--format=short"];
    let said = folder_with(&path, &[]).tenure(&command).failure(1);
    let text = fs::read_to_string(path).unwrap();
    let marked = (1..)
        .zip(text.lines())
        .filter_map(|(number, line)| Some((number, line.split_once("; error: ")?.1)));
    let marked = Vec::from_iter(marked);
    assert_eq!(said.lines().count(), marked.len(), "{said}");
    for (error, (number, part)) in said.lines().zip(marked) {
        assert_contains(error, &format!("in.ll:{number}:"));
        assert_contains(error, part);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn tenure_run_splits_them_and_has_the_hooks() {
    check_all(&programs(), |program| {
        let scratch = folder_with(program, &["-O2"]);
        for (strategy, level) in [("statepoint", "--optimize=2"), ("shadow", "--optimize=0")] {
            let printed = run_under_stress(&scratch, strategy, &[level, "--link=-lstdc++"]);
            assert_eq!(printed.success(), expected(program), "{strategy}");
        }
    });
}

#[test]
#[ignore = "needs LLVM"]
fn an_abandoned_frame_is_collected_with_its_owner() {
    let program = file("owned.ll");
    let scratch = folder_with(&program, &[]);
    // An owned frame needs no hooks.
    let without_hooks = "[strategy.bare]\naddress-spaces = [1]\nleaf = [\"malloc\", \"free\"]\n";
    scratch.write("tenure.toml", scratch.read("tenure.toml") + without_hooks);
    for strategy in ROOTS.into_iter().chain(["polled", "bare"]) {
        for level in ["--optimize=0", "--optimize=2"] {
            let printed = run_under_stress(&scratch, strategy, &[level]).success();
            assert_eq!(printed, expected(&program), "{strategy} {level}");
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn tenure_compile_splits_them() {
    let scratch = folder_with(&file("coroutines/list_walkers.ll"), &[]);
    let compile = [
        "compile",
        "in.ll",
        "-o",
        "in.o",
        "--gc=statepoint",
        "--optimize",
    ];
    scratch.tenure(&compile).success();
    let symbols = scratch.llvm("llvm-nm", &["in.o"]).success();
    assert_contains(&symbols, ".resume");
    assert!(!symbols.contains("llvm.coro"), "{symbols}");
}
