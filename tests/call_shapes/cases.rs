//! Each program of `cases/` meets a quirk of `llc`, and must print its `.out` all the same.

use std::fs;

use crate::support::judge::check_all;
use crate::support::{Scratch, project_files};

#[test]
#[ignore = "needs LLVM"]
fn each_case_runs_under_each_kind_of_roots() {
    check_all(&project_files("tests/call_shapes/cases", "ll"), |path| {
        let (scratch, text) = (Scratch::new(), fs::read_to_string(path).unwrap());
        let expected = fs::read_to_string(path.with_extension("out")).unwrap();
        scratch.write("in.ll", &text);
        for strategy in ["statepoint-example", "slots", "shadow"] {
            let command = [
                "lower", "in.ll", "-o", "out.ll", "--check", "--gc", strategy,
            ];
            scratch.tenure_for_judge(&command).success();
            if text.contains("@llvm.coro.") {
                let expand = ["-O0", "-S", "out.ll", "-o", "out.ll"];
                scratch.llvm("opt", &expand).success();
            }
            for level in ["-O0", "-O2"] {
                let printed = scratch.judge("out.ll", level, &[]).success();
                assert_eq!(printed, expected, "{strategy} at {level}");
            }
        }
    });
}

#[test]
fn a_token_pad_relocates_what_cannot_fold() {
    let program = r#"
        declare ptr addrspace(1) @make()
        define void @f(ptr addrspace(1) %given, i1 %c) gc "statepoint-example" personality ptr @make {
        entry:
          %made = call ptr addrspace(1) @make()
          br label %loop
        loop:
          %cell = phi ptr addrspace(1) [ %made, %entry ], [ %next, %again ]
          %either = select i1 %c, ptr addrspace(1) %cell, ptr addrspace(1) OTHER
          invoke ptr addrspace(1) @make() to label %again unwind label %pad
        again:
          %next = load ptr addrspace(1), ptr addrspace(1) %cell
          br label %loop
        pad:
          landingpad token cleanup
          store i64 1, ptr addrspace(1) %either
          ret void
        }"#;
    for (other, relocates) in [("%given", true), ("null", false)] {
        let scratch = Scratch::new();
        scratch.write("in.ll", program.replace("OTHER", other));
        let lowered = scratch.tenure(&["lower", "in.ll", "--check"]).success();
        assert_eq!(lowered.contains("gc.relocate"), relocates, "{lowered}");
    }
}
