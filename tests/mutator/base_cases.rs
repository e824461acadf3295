//! `--optimize` inlines the base cases of recursion where that is safe, and nowhere else.

use crate::support::{Scratch, project_file};

fn from_c(flags: &[&str]) -> Scratch {
    let (scratch, source) = (Scratch::new(), project_file("tests/mutator/base_cases.c"));
    let usual = ["-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"];
    let files = [source.to_str().unwrap(), "-o", "in.ll"];
    let arguments = [&usual, flags, &files].concat();
    scratch.llvm("clang", &arguments).success();
    scratch
}

fn tenure(scratch: &Scratch, verb: &str, strategy: &str, level: &str) -> String {
    let arguments = [verb, "in.ll", "--adopt", "--gc", strategy, level];
    scratch.tenure(&arguments).success()
}

#[test]
#[ignore = "needs LLVM"]
fn results_stay_the_same() {
    let scratch = from_c(&["-DDEPTH=9", "-g"]);
    let [plain, optimised] =
        ["--optimize=0", "--optimize"].map(|it| tenure(&scratch, "run", "stress", it));
    assert_eq!(plain.lines().count(), 7);
    assert_eq!(plain, optimised);
}

#[test]
#[ignore = "needs LLVM"]
fn a_last_call_still_becomes_a_loop() {
    let scratch = from_c(&["-DDEPTH=5000000"]);
    let printed = tenure(&scratch, "run", "statepoint-example", "--optimize");
    assert_eq!(printed.lines().last(), Some("5000001"));
}

#[test]
#[ignore = "needs LLVM"]
fn only_harmless_tests_are_repeated() {
    let scratch = from_c(&["-DDEPTH=9"]);
    let lowered = tenure(&scratch, "lower", "statepoint-example", "--optimize");
    let mut seen = 0;
    for function in lowered.split("\ndefine ").skip(1) {
        let (head, body) = function.split_once('\n').unwrap();
        let copies = body.split("\n}").next().unwrap().matches("@base").count();
        if head.contains("@copied_") || head.contains("@kept_") {
            assert_eq!(copies > 1, head.contains("@copied_"), "{function}");
            seen += 1;
        }
    }
    assert_eq!(seen, 13);
}
