//! Programs that are easy to lower wrongly. Each of `faults/` says, in comments at its top, in which
//! modes it `runs` under the judge, and in which it is refused with some code.

mod support;

use std::fs;
use std::path::Path;

use support::judge::{check_all, settings};
use support::{Outcome, Scratch, assert_contains, project_file, project_files, run};

fn lower(scratch: &Scratch, program: &Path, mode: &str, strategy: Option<&str>) -> Outcome {
    fs::copy(program, scratch.path("in.ll")).unwrap();
    let own = Some(program.with_extension("toml")).filter(|it| it.exists());
    let mut tenure = scratch.tenure_command();
    tenure.args([
        "lower",
        "in.ll",
        "-o",
        "out.ll",
        "--check",
        "--format=short",
        "--config",
    ]);
    tenure.arg(own.unwrap_or_else(|| project_file("tests/judge/tenure.toml")));
    match (mode, strategy) {
        ("optimized", _) => {
            _ = scratch
                .llvm("opt", &["-O2", "-S", "in.ll", "-o", "in.ll"])
                .success()
        }
        ("protected", _) => _ = tenure.arg("--optimize"),
        ("statepoint", None) => {}
        (name, None) | (_, Some(name)) => _ = tenure.args(["--gc", name]),
    }
    run(&mut tenure)
}

#[test]
#[ignore = "needs LLVM"]
fn each_runs_right_or_is_refused() {
    check_all(&project_files("tests/faults", "ll"), |program| {
        let text = fs::read_to_string(program).unwrap();
        let header = text
            .lines()
            .skip(1)
            .map_while(|line| line.strip_prefix("; ")?.split_once(": "));
        let (named, verdicts): (Vec<_>, Vec<_>) = header.partition(|&(key, _)| key == "gc");
        assert!(!verdicts.is_empty());
        for (verdict, modes) in verdicts {
            for mode in modes.split(' ') {
                let scratch = Scratch::new();
                let lowered = lower(&scratch, program, mode, named.first().map(|it| it.1));
                if verdict != "runs" {
                    assert_contains(&lowered.failure(1), &format!(": error[{verdict}]"));
                    continue;
                }
                lowered.success();
                let printed = scratch.judge("out.ll", "-O2", settings(mode)).success();
                assert_eq!(
                    printed,
                    fs::read_to_string(program.with_extension("out")).unwrap(),
                    "{mode}"
                );
            }
        }
    });
}
