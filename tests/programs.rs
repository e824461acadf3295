//! Each program of `programs/` must print its `.out` under a collector that moves everything,
//! however it is lowered.

mod support;

use std::fs;
use std::path::Path;

use support::judge::{check_all, counter, settings};
use support::{Outcome, Scratch, assert_contains, project_file, project_files};

/// A step before or after lowering.
#[derive(Clone, Copy, PartialEq)]
enum Extra {
    Nothing,
    OptimizeBefore,
    OptimizeAfter,
    /// tenure's own passes, on both sides.
    Passes,
}

fn lower(scratch: &Scratch, program: &Path, strategy: &str, extra: Extra) {
    let mut text = fs::read_to_string(program).unwrap();
    if strategy == "space10" {
        for (one, ten) in [
            ("addrspace(1)", "addrspace(10)"),
            ("ni:1", "ni:10"),
            (".p1", ".p10"),
        ] {
            text = text.replace(one, ten);
        }
    }
    scratch.write("program.ll", text);
    let tenure = |command: &[&str]| {
        let files = ["program.ll", "-o", "program.ll", "--gc", strategy];
        scratch
            .tenure_for_judge(&[command, &files].concat())
            .success();
    };
    let optimize = || scratch.llvm("opt", &["-O2", "-S", "program.ll", "-o", "program.ll"]);
    match extra {
        Extra::OptimizeBefore => drop(optimize().success()),
        Extra::Passes => tenure(&["opt", "--passes", "infer-leaves,inline"]),
        _ => {}
    }
    tenure(&["lower"]);
    if extra == Extra::Passes {
        tenure(&["opt", "--passes", "fold-relocates,inline"]);
    }
    scratch
        .tenure_for_judge(&["verify", "program.ll"])
        .success();
    if extra == Extra::OptimizeAfter {
        optimize().success();
    }
}

fn run_program(program: &Path, strategy: &str, extra: Extra, level: &str) -> Outcome {
    let scratch = Scratch::new();
    lower(&scratch, program, strategy, extra);
    let outcome = scratch.judge("program.ll", level, settings(strategy));
    let outcome = outcome.with_status(0);
    assert_eq!(
        outcome.stdout,
        fs::read_to_string(program.with_extension("out")).unwrap()
    );
    outcome
}

/// Leaves out the programs whose names begin with one of `skipped`.
fn run_all(strategy: &str, extra: Extra, levels: &[&str], skipped: &[&str]) {
    let mut programs = project_files("tests/programs", "ll");
    programs.retain(|path| {
        let name = path.file_name().unwrap().to_string_lossy();
        !skipped.iter().any(|stem| name.starts_with(stem))
    });
    check_all(&programs, |program| {
        for level in levels {
            run_program(program, strategy, extra, level);
        }
    });
}

const BOTH: &[&str] = &["-O0", "-O2"];
/// It fails unless it is polled.
const POLLED: &str = "poll_loop";
/// The judge cannot audit bulk copies.
const COPIES: &str = "memcpy_";

macro_rules! modes {
    ($($name:ident: $strategy:literal, $extra:ident, $levels:expr, $skipped:expr;)*) => {$(
        #[test]
        #[ignore = "needs LLVM"]
        fn $name() {
            run_all($strategy, Extra::$extra, $levels, &$skipped);
        }
    )*};
}

modes! {
    statepoints: "statepoint-example", Nothing, BOTH, [POLLED];
    optimized_before_lowering: "statepoint-example", OptimizeBefore, &["-O2"], [POLLED];
    optimized_after_lowering: "statepoint-example", OptimizeAfter, &["-O2"], [POLLED];
    with_own_passes: "polled", Passes, &["-O2"], [];
    another_address_space: "space10", Nothing, &["-O2"], [POLLED];
    stack_slots: "slots", Nothing, BOTH, [POLLED];
    shadow_stack: "shadow", Nothing, BOTH, [POLLED];
    no_roots: "conservative-roots", Nothing, &["-O2"], [];
    barriers: "barriers", Nothing, &["-O0"], [POLLED, COPIES];
    merged_allocations: "merged", Nothing, &["-O2"], [];
    polls_and_elided_barriers: "busy", Nothing, &["-O2"], [COPIES];
}

#[test]
#[ignore = "needs LLVM"]
fn barriers_run_unless_they_are_elided() {
    let trees = project_file("tests/programs/binary_trees.ll");
    let kept = run_program(&trees, "barriers", Extra::Nothing, "-O2");
    for name in ["collections", "reads", "pre_writes", "post_writes"] {
        assert!(counter(&kept, name) > 0, "{name}");
    }
    let elided = run_program(&trees, "elided", Extra::Nothing, "-O2");
    assert_eq!(counter(&elided, "post_writes"), 0);
}

#[test]
#[ignore = "needs LLVM"]
fn the_judge_rejects_code_that_is_not_lowered_or_lacks_barriers() {
    let (scratch, program) = (
        Scratch::new(),
        project_file("tests/programs/list_reverse.ll"),
    );
    fs::copy(&program, scratch.path("plain.ll")).unwrap();
    assert_contains(&scratch.judge("plain.ll", "-O2", &[]).failure(70), "stale");
    lower(&scratch, &program, "slots", Extra::Nothing);
    let audited = scratch.judge("program.ll", "-O2", settings("barriers"));
    assert_contains(&audited.failure(70), "changed without");
}

#[test]
#[ignore = "needs LLVM"]
fn the_shadow_stack_compiles_for_32_bit_targets() {
    let targets = [
        ("wasm32-unknown-unknown", "e-m:e-p:32:32-i64:64-n32:64-S128"),
        (
            "armv7-unknown-linux-gnueabihf",
            "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
        ),
    ];
    for (triple, layout) in targets {
        for name in [
            "binary_trees",
            "alloca_escaping",
            "derived_loop",
            "stack_array_dynamic",
        ] {
            let text = fs::read_to_string(project_file(&format!("tests/programs/{name}.ll")));
            let text = text.unwrap().replace("addrspace(1)", "addrspace(3)");
            let code: Vec<_> = text
                .lines()
                .filter(|line| !line.starts_with("target"))
                .collect();
            let header = format!("target datalayout = \"{layout}\"\ntarget triple = \"{triple}\"");
            let scratch = Scratch::new();
            scratch.write("in.ll", format!("{header}\n{}", code.join("\n")));
            // On wasm32, address space 1 is that of the machine's own variables.
            scratch.write(
                "tenure.toml",
                "[strategy.s]\naddress-spaces = [3]\nroots = 'shadow-stack'",
            );
            scratch
                .tenure(&["lower", "in.ll", "-o", "out.ll", "--gc", "s", "--check"])
                .success();
            let assembly = scratch.llvm("llc", &["-O2", "out.ll", "-o", "-"]).success();
            assert_contains(&assembly, "llvm_gc_root_chain");
        }
    }
}
