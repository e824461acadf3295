//! Property tests: random programs, lowered under each strategy of `tests/judge`.
//!
//! `TENURE_SEEDS=1000..3000` picks other seeds. A failing program is saved in Cargo's `target/tmp`.

mod control;
mod locals;
mod mutation;
mod program;
#[path = "../support/mod.rs"]
mod support;
mod tangles;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mutation::Break;
use support::judge::{check_all, counter, settings};
use support::{Scratch, project_file};
use tenure::ir::ModuleId;
use tenure::{Error, Pipeline};

const STRATEGIES: &[&str] = &[
    "statepoint-example",
    "relocating",
    "slots",
    "shadow",
    "gcroot",
    "conservative-roots",
    "pinned",
    "lent",
    "barriers",
    "busy",
    "busy-shadow",
    "merged",
];

/// What a strategy's roots cannot express, so that lowering rightly refuses it.
fn banned(strategy: &str) -> &'static [&'static str] {
    match strategy {
        "shadow" | "lent" | "busy-shadow" => &["deopt"],
        "gcroot" => &[
            // Lowering takes token pads, but the judge's way to run these slots does not.
            "token",
            "deopt",
            "byval",
            "%frame.record",
            "%frame.shared",
            "%frame.array",
            "%frame.dynamic",
        ],
        _ => &[],
    }
}

fn for_each_seed(default_count: u64, check: impl Fn(u64) + Sync) {
    let seeds = std::env::var("TENURE_SEEDS").map_or(0..default_count, |range| {
        let (first, end) = range.split_once("..").expect("TENURE_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    check_all(&Vec::from_iter(seeds), |&seed| check(seed));
}

/// Runs `check` on the program of a seed, and saves the program if that fails.
fn with_program(seed: u64, strategy: &str, check: impl FnOnce(&str)) {
    let text = program::generate(seed, banned(strategy));
    save_on_failure(&format!("seed-{seed}-{strategy}.ll"), &text, check);
}

fn save_on_failure(name: &str, text: &str, check: impl FnOnce(&str)) {
    if let Err(panic) = catch_unwind(AssertUnwindSafe(|| check(text))) {
        save(name, text);
        resume_unwind(panic);
    }
}

fn save(name: &str, text: &str) {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, text).unwrap();
    println!("saved {}", path.display());
}

/// A module with the pipeline that owns it.
struct Unit {
    pipeline: Pipeline,
    module: ModuleId,
}

impl Unit {
    fn read(text: &str) -> Self {
        let mut pipeline = Pipeline::with_config(project_file("tests/judge/tenure.toml")).unwrap();
        let module = pipeline.parse("generated.ll", text).unwrap();
        Self { pipeline, module }
    }

    /// With `optimize`, tenure's own passes run before and after lowering.
    fn lower(text: &str, strategy: &str, optimize: bool) -> Self {
        let mut unit = Self::read(&text.replace("statepoint-example", strategy));
        let mut steps = || -> Result<(), Error> {
            let Self { pipeline, module } = &mut unit;
            let passes = tenure::passes::builtin_passes();
            let run = |pipeline: &mut Pipeline, name: &str| {
                let mut chosen = passes.iter().filter(|pass| optimize && pass.name() == name);
                chosen.try_for_each(|pass| pipeline.run_pass(*module, &**pass))
            };
            run(pipeline, "inline")?;
            pipeline.lower(*module)?;
            run(pipeline, "fold-relocates")
        };
        steps().unwrap_or_else(|error| panic!("under {strategy}: {error}"));
        unit
    }

    fn text(&mut self) -> String {
        let mut text = Vec::new();
        tenure::text::print(self.pipeline.context(), self.module, &mut text).unwrap();
        String::from_utf8(text).unwrap()
    }

    fn verify(&mut self) -> Result<(), Error> {
        self.pipeline.verify(self.module)
    }
}

/// What a program prints when it is not lowered and nothing collects.
fn expected_output(scratch: &Scratch, text: &str) -> String {
    scratch.write("plain.ll", text);
    scratch
        .judge("plain.ll", "-O0", &[("JUDGE_EVERY", "0")])
        .success()
}

#[test]
fn the_verifier_accepts_what_lowering_prints() {
    for_each_seed(8, |seed| {
        for strategy in STRATEGIES {
            with_program(seed, strategy, |text| {
                let lowered = Unit::lower(text, strategy, seed % 4 == 3).text();
                let verdict = Unit::read(&lowered).verify();
                verdict.unwrap_or_else(|error| panic!("lowered under {strategy}: {error}"));
            });
        }
    });
}

#[test]
#[ignore = "needs LLVM"]
fn lowered_programs_print_the_same_while_objects_move() {
    let collections = AtomicUsize::new(0);
    for_each_seed(2 * STRATEGIES.len() as u64, |seed| {
        let strategy = STRATEGIES[seed as usize % STRATEGIES.len()];
        let mut rng = fastrand::Rng::with_seed(seed);
        let (optimize, level) = (rng.u8(..3) == 0, ["-O0", "-O2"][rng.usize(..2)]);
        with_program(seed, strategy, |text| {
            let scratch = Scratch::new();
            scratch.write("lowered.ll", Unit::lower(text, strategy, optimize).text());
            let outcome = scratch.judge("lowered.ll", level, settings(strategy));
            let is_right =
                outcome.status == Some(0) && outcome.stdout == expected_output(&scratch, text);
            assert!(
                is_right,
                "at {level}, with passes: {optimize}: {}",
                outcome.stderr
            );
            collections.fetch_add(counter(&outcome, "collections") as usize, Relaxed);
        });
    });
    assert!(collections.into_inner() > 0);
}

#[test]
#[ignore = "needs LLVM"]
fn references_survive_any_graph() {
    for_each_seed(3, |seed| {
        save_on_failure(
            &format!("tangle-{seed}.ll"),
            &tangles::generate(seed),
            |text| {
                let scratch = Scratch::new();
                let expected = expected_output(&scratch, text);
                for strategy in ["statepoint-example", "slots", "shadow", "pinned", "polled"] {
                    let lowered = Unit::lower(text, strategy, false).text();
                    let verdict = Unit::read(&lowered).verify();
                    verdict.unwrap_or_else(|error| panic!("lowered under {strategy}: {error}"));
                    scratch.write("lowered.ll", lowered);
                    let level = ["-O2", "-O0"][seed as usize % 2];
                    let outcome = scratch.judge("lowered.ll", level, settings(strategy));
                    assert!(counter(&outcome, "collections") > 0, "{}", outcome.stderr);
                    assert_eq!(outcome.success(), expected, "{strategy}");
                }
            },
        );
    });
}

/// Inlining puts several frames in one function, and a plain chain is optimised like any variable.
#[test]
#[ignore = "needs LLVM"]
fn lowered_programs_stay_right_when_they_are_optimised() {
    const PLAIN_CHAIN: &str = "@llvm_gc_root_chain = external global ptr\n";
    for_each_seed(8, |seed| {
        let (strategy, chain) = [
            ("shadow", PLAIN_CHAIN),
            ("shadow", ""),
            ("slots", ""),
            ("statepoint-example", ""),
        ][seed as usize % 4];
        with_program(seed, strategy, |text| {
            let scratch = Scratch::new();
            scratch.write(
                "lowered.ll",
                Unit::lower(&(text.to_owned() + chain), strategy, false).text(),
            );
            scratch
                .llvm("opt", &["-O3", "-S", "lowered.ll", "-o", "optimised.ll"])
                .success();
            let optimised = scratch.read("optimised.ll");
            if let Err(error) = Unit::read(&optimised).verify() {
                save(&format!("seed-{seed}-optimised.ll"), &optimised);
                panic!("optimised under {strategy}: {error}");
            }
            let printed = scratch.judge("optimised.ll", "-O2", &[]).success();
            assert_eq!(printed, expected_output(&scratch, text));
        });
    });
}

/// The verifier, like LLVM's, lets a constant cross a safepoint without a relocate. `llc` does not
/// always cope if that constant was relocated before.
fn program_to_break(seed: u64, strategy: &str) -> String {
    program::generate(seed, &[banned(strategy), &["constant"]].concat())
}

/// The lowered program with one fault, if it has a place for one, and whether the verifier objects.
fn broken(seed: u64, fault: Break, strategy: &str) -> Option<(String, bool)> {
    let mut unit = Unit::lower(&program_to_break(seed, strategy), strategy, false);
    fault.apply(unit.pipeline.context_mut(), unit.module, seed)?;
    let text = unit.text();
    let mut unit = Unit::read(&text);
    // An objection to the structure would say nothing of the rules for references.
    unit.pipeline.verify_structure(unit.module).unwrap();
    Some((text, unit.verify().is_err()))
}

/// Many breaks are harmless: the value is dead, or null. The next test tells those from the rest.
#[test]
fn the_verifier_objects_to_each_kind_of_break() {
    for &(fault, strategy) in Break::ALL {
        let [tried, found] = [0, 0].map(AtomicUsize::new);
        for_each_seed(10, |seed| {
            if let Some((_, objects)) = broken(seed, fault, strategy) {
                tried.fetch_add(1, Relaxed);
                found.fetch_add(objects.into(), Relaxed);
            }
        });
        let [tried, found] = [tried, found].map(AtomicUsize::into_inner);
        println!("{fault:?} under {strategy}: {found} of {tried}");
        assert!(
            4 * found > tried,
            "{fault:?} under {strategy}: {found} of {tried}"
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_break_that_the_verifier_accepts_changes_nothing() {
    for_each_seed(10, |seed| {
        let scratch = Scratch::new();
        for &(fault, strategy) in Break::ALL {
            if let Some((mutant, false)) = broken(seed, fault, strategy) {
                scratch.write("mutant.ll", &mutant);
                let outcome = scratch.judge("mutant.ll", "-O0", &[]);
                let expected = expected_output(&scratch, &program_to_break(seed, strategy));
                if outcome.status != Some(0) || outcome.stdout != expected {
                    save(&format!("seed-{seed}-{fault:?}-{strategy}.ll"), &mutant);
                    panic!("the verifier accepts {fault:?}: {}", outcome.stderr);
                }
            }
        }
    });
}
