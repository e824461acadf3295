//! Lowers programs and runs them under `tests/judge`, a collector that moves everything.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};
use std::thread;

use super::{Outcome, Scratch, project_file, run};

static JUDGE: LazyLock<PathBuf> = LazyLock::new(|| compile("judge"));
static PLAIN_CHAIN: LazyLock<PathBuf> = LazyLock::new(|| compile("plain_chain"));

fn compile(stem: &str) -> PathBuf {
    let name = format!("{}-{stem}.o", env!("CARGO_CRATE_NAME"));
    let object = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let source = project_file(&format!("tests/judge/{stem}.c"));
    let mut compiler = Command::new("cc");
    run(compiler.args(["-O1", "-c", "-o"]).arg(&object).arg(source)).success();
    object
}

/// The settings under which the judge can run code that was lowered for a strategy of its own.
pub(crate) fn settings(strategy: &str) -> &'static [(&'static str, &'static str)] {
    match strategy {
        "barriers" => &[("JUDGE_AUDIT", "1")],
        "elided" | "busy" | "busy-shadow" => &[("JUDGE_AUDIT", "1"), ("JUDGE_ELISION", "1")],
        "merged" => &[("JUDGE_AUDIT", "post"), ("JUDGE_ELISION", "1")],
        "pinned" | "lent" | "lent-derived" => &[("JUDGE_STAY", "1")],
        // The judge scans no stack, so this can only show that the code is otherwise right.
        "conservative-roots" => &[("JUDGE_EVERY", "0")],
        _ => &[],
    }
}

/// One of the judge's counters, such as `collections`.
pub(crate) fn counter(outcome: &Outcome, name: &str) -> u64 {
    let mut words = outcome.stderr.split_whitespace();
    let found = words.find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
    found.unwrap().parse().unwrap()
}

impl Scratch {
    /// Runs `tenure` with the judge's strategies.
    pub(crate) fn tenure_for_judge(&self, arguments: &[&str]) -> Outcome {
        let config = project_file("tests/judge/tenure.toml");
        run(self
            .tenure_command()
            .args(arguments)
            .arg("--config")
            .arg(config))
    }

    /// Compiles `file` at a level such as `-O2`, links the judge, and runs the program.
    pub(crate) fn judge(&self, file: &str, level: &str, settings: &[(&str, &str)]) -> Outcome {
        // The judge reads no Erlang tables, but LLVM can build shadow frames of the same slots.
        let text = self
            .read(file)
            .replace("gc \"erlang\"", "gc \"shadow-stack\"");
        let chain = (!text.contains("@tenure_root_chain(")).then(|| &*PLAIN_CHAIN);
        self.write("judged.ll", text);
        let options = [
            "-no-x86-call-frame-opt",
            "-relocation-model=pic",
            "-filetype=obj",
        ];
        self.llvm(
            "llc",
            &[&options[..], &[level, "judged.ll", "-o", "judged.o"]].concat(),
        )
        .success();
        let options = ["-no-pie", "-Wl,--wrap=main", "judged.o", "-o", "judged"];
        run(self.command("c++").arg(&*JUDGE).args(chain).args(options)).success();
        let mut program = self.command("timeout");
        program.args(["60", "./judged"]).env("JUDGE_STATS", "1");
        run(program.envs(settings.iter().copied()))
    }
}

/// Runs every case, on all cores, and names those that panic.
pub(crate) fn check_all<T: Sync + std::fmt::Debug>(cases: &[T], check: impl Fn(&T) + Sync) {
    let (waiting, failed) = (Mutex::new(cases.iter()), Mutex::new(Vec::new()));
    let next = || waiting.lock().unwrap().next();
    let work = || {
        while let Some(case) = next() {
            if catch_unwind(AssertUnwindSafe(|| check(case))).is_err() {
                failed.lock().unwrap().push(case);
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "failed: {failed:?}");
}
