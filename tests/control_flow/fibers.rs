//! Fibers in C and C++, under `tenure run`.

use crate::support::judge::check_all;
use crate::support::{Outcome, assert_contains, project_files};
use crate::{ROOTS, expected, file, folder_with, run_under_stress};

fn link(name: &str) -> String {
    format!("--link={}", file("fibers/support").join(name).display())
}

fn green_threads(strategy: &str, flag: &str) -> Outcome {
    let scratch = folder_with(&file("fibers/support/green_threads.c"), &[flag]);
    run_under_stress(&scratch, strategy, &[])
}

#[test]
#[ignore = "needs LLVM"]
fn suspended_stacks_keep_their_references() {
    let programs = ["c", "cpp"].map(|it| project_files("tests/control_flow/fibers", it));
    check_all(&programs.concat(), |program| {
        let scratch = folder_with(program, &["-O2"]);
        for strategy in ROOTS.into_iter().chain(["polled"]) {
            for levels in [["--optimize=0", "-O0"], ["--optimize=2", "-O2"]] {
                let [scheduler, refuse] = ["scheduler.c", "refuse.cpp"].map(link);
                let options = [levels[0], levels[1], &scheduler, &refuse, "--link=-lstdc++"];
                let printed = run_under_stress(&scratch, strategy, &options).success();
                assert_eq!(printed, expected(program), "{strategy} {levels:?}");
            }
        }
    });
}

#[test]
#[ignore = "needs LLVM"]
fn the_code_that_switches_may_be_lowered_too() {
    for strategy in ROOTS {
        assert_eq!(green_threads(strategy, "-O0").success(), "7\n1\n");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_switch_behind_the_collectors_back_is_named() {
    for (flag, message) in [
        ("-DSKIP_ENTER", "outside tenure_enter_fiber"),
        ("-DSKIP_YIELD", "outside tenure_suspend_fiber"),
        ("-DSKIP_RESUME", "outside tenure_suspend_fiber"),
        ("-DJOIN_RUNNING", "block only inside tenure_suspend_fiber"),
        ("-DFORGET_RUNNING", "this stack is not suspended"),
    ] {
        assert_contains(&green_threads("statepoint", flag).failure(70), message);
    }
}

#[test]
#[ignore = "needs LLVM, and 3 GB of memory"]
fn a_million_fibers_are_each_walked_once() {
    let scratch = folder_with(&file("fibers/support/many.c"), &["-O2"]);
    for (strategy, count) in ROOTS.into_iter().zip([1_000_000, 50_000, 50_000]) {
        let (packed, argument) = (link("packed.c"), count.to_string());
        let options = [&packed, "--every=1000000000", "--", &argument];
        let outcome = run_under_stress(&scratch, strategy, &options).with_status(0);
        let objects = 3 * count;
        assert_eq!(outcome.stdout, format!("{objects}\n{count}\n"));
        assert_contains(&outcome.stderr, &format!("moved {objects} roots"));
        // `main` holds no reference, so it has no shadow frame.
        let frames = objects + u32::from(strategy != "shadow");
        assert_contains(&outcome.stderr, &format!("walked {frames} frames"));
    }
}
