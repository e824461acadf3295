//! Random programs in C must be accepted, and must print what they print without a collector.
//!
//! `TENURE_SEEDS=N` tries N programs at each level of `--optimize`, from `TENURE_FIRST_SEED` on.
//! `TENURE_CFLAGS` gives clang more flags. A program that fails is kept in `target/tmp`.

mod program;
mod structs;
#[path = "../support/mod.rs"]
mod support;
mod values;

use std::path::Path;
use std::{env, fs};

use support::judge::{check_all, settings};
use support::{Scratch, project_file};

const STRATEGIES: [&str; 4] = ["statepoints", "polled", "shadow", "slots"];

#[derive(Debug)]
struct Case {
    seed: u64,
    level: u64,
}

fn cases(levels: &[u64]) -> Vec<Case> {
    let setting = |name, default| env::var(name).map_or(default, |it| it.parse().unwrap());
    let first = setting("TENURE_FIRST_SEED", 0);
    let rounds = first..first + setting("TENURE_SEEDS", 1);
    let case = |round: u64, level: u64| Case {
        seed: 4 * round + level,
        level,
    };
    Vec::from_iter(rounds.flat_map(|round| levels.iter().map(move |&level| case(round, level))))
}

/// Lets `run` run `program.ll`, which is what clang emits before it optimises.
fn compare(
    case: &Case,
    name: &str,
    source: &str,
    flags: &[&str],
    run: impl Fn(&Scratch) -> String,
) {
    let scratch = Scratch::new();
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}.c", case.seed));
    fs::write(&kept, source).unwrap();
    let clang = |options: &[&str]| {
        let common = ["-w", kept.to_str().unwrap()];
        scratch
            .llvm("clang", &[&common, options].concat())
            .success()
    };
    clang(&["-DPLAIN", "-o", "plain"]);
    let expected = support::run(&mut scratch.command("./plain")).success();

    let (level, more) = (format!("-O{}", case.level), env::var("TENURE_CFLAGS"));
    let mut options = vec![&level, "-fPIC", "-S", "-emit-llvm", "-o", "program.ll"];
    options.extend(["-Xclang", "-disable-llvm-passes"].iter().chain(flags));
    options.extend(more.iter().flat_map(|it| it.split_whitespace()));
    clang(&options);
    assert_eq!(run(&scratch), expected, "{}", kept.display());
    fs::remove_file(kept).unwrap();
}

#[test]
#[ignore = "needs LLVM"]
fn programs_run_under_the_stress_collector() {
    let config = project_file("tests/c_programs/tenure.toml");
    check_all(&cases(&[0, 1, 2, 3]), |case| {
        let strategy = STRATEGIES[(case.seed + case.seed / 4) as usize % STRATEGIES.len()];
        let source = program::program(case.seed, true);
        compare(case, strategy, &source, &[], |scratch| {
            let optimize = format!("--optimize={}", case.level);
            let code_level = format!("-O{}", case.level);
            let mut command = vec!["run", "program.ll", "--adopt", &optimize, &code_level];
            command.extend(["--gc", strategy, "--config", config.to_str().unwrap()]);
            scratch.tenure(&command).success()
        });
    });
}

#[test]
#[ignore = "needs LLVM"]
fn every_write_of_a_reference_has_its_barriers() {
    let names = ["alloc", "collect", "print"].map(|it| format!("-Dtenure_{it}=rt_{it}"));
    let names = names.each_ref().map(String::as_str);
    check_all(&cases(&[0, 2]), |case| {
        let source = program::program(case.seed + 1000, false);
        compare(case, "barriers", &source, &names, |scratch| {
            let optimize = format!("--optimize={}", case.level);
            let mut command = vec!["lower", "program.ll", "-o", "lowered.ll", "--check"];
            command.extend(["--adopt", &optimize, "--gc", "barriers"]);
            scratch.tenure_for_judge(&command).success();
            let outcome = scratch.judge("lowered.ll", "-O0", settings("barriers"));
            outcome.success()
        });
    });
}

#[test]
#[ignore = "needs LLVM"]
fn encoded_values_survive_the_stress_collector() {
    let described = fs::read_to_string(project_file("tests/c_programs/tenure.toml")).unwrap();
    let encodings = [
        "ODD_NUMBERS",
        "SHIFTED_NUMBERS",
        "NAN_BOXED",
        "TOP_BYTE",
        "NARROW",
    ];
    let cases = cases(&[0, 2]);
    let crossed = encodings
        .iter()
        .zip(0..)
        .flat_map(|it| cases.iter().map(move |case| (it, case)));
    check_all(&Vec::from_iter(crossed), |&((encoding, place), case)| {
        let roots = ["statepoint", "stack-slots", "shadow-stack"][(case.seed + place) as usize % 3];
        let source = values::program(8 * case.seed + place, encoding);
        compare(case, encoding, &source, &[], |scratch| {
            let variant =
                format!("[strategy.variant]\nextends = \"{encoding}\"\nroots = \"{roots}\"\n");
            scratch.write("tenure.toml", described.clone() + &variant);
            let (optimize, code_level) = (
                format!("--optimize={}", case.level),
                format!("-O{}", case.level),
            );
            let command = [
                "run",
                "program.ll",
                "--adopt",
                "--gc=variant",
                "--deny=warnings",
            ];
            scratch
                .tenure(&[&command[..], &[&optimize, &code_level]].concat())
                .success()
        });
    });
}
