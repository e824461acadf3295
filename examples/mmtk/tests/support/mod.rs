//! Builds the files of `programs/` for each collector. The benchmark shares this.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use tempfile::TempDir;

const HERE: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collector {
    /// With the name of a plan.
    Mmtk(&'static str),
    Boehm,
    Stress,
}

/// The `tenure` command and the collectors' libraries, built once.
struct Artifacts {
    tenure: PathBuf,
    stress: PathBuf,
    mmtk: PathBuf,
}

static ARTIFACTS: LazyLock<Artifacts> = LazyLock::new(|| {
    let build = |workspace: &Path, arguments: &[&str], file: &str| {
        let target = workspace.join("target");
        let mut cargo = Command::new(env!("CARGO"));
        succeed(
            cargo
                .current_dir(workspace)
                .arg("build")
                .args(arguments)
                .arg("--target-dir")
                .arg(&target),
        );
        target.join(file)
    };
    let (here, root) = (Path::new(HERE), &Path::new(HERE).join("../.."));
    // Tests keep MMTk's assertions.
    let (profile, folder) = if cfg!(debug_assertions) {
        ("dev", "debug")
    } else {
        ("release", "release")
    };
    let stress = ["-p", "tenure-stress", "--profile", profile];
    Artifacts {
        tenure: build(root, &["-p", "tenure"], "debug/tenure"),
        stress: build(root, &stress, &format!("{folder}/libtenure_stress.a")),
        mmtk: build(
            here,
            &["--profile", profile],
            &format!("{folder}/libtenure_mmtk.a"),
        ),
    }
});

impl Collector {
    /// Its `tenure.toml`, with the strategy `chosen` added, which overrides the keys in `settings`.
    fn configuration(self, settings: &str) -> String {
        let (folder, parent) = match self {
            Self::Mmtk("SemiSpace" | "Immix") => (".", "mmtk"),
            Self::Mmtk(_) => (".", "mmtk-generational"),
            Self::Boehm => ("../boehm", "boehm"),
            Self::Stress => (".", "statepoint-example"),
        };
        let shipped = fs::read_to_string(Path::new(HERE).join(folder).join("tenure.toml")).unwrap();
        format!("{shipped}\n[strategy.chosen]\nextends = \"{parent}\"\n{settings}\n")
    }
}

pub struct Program {
    folder: TempDir,
    collector: Collector,
}

impl Program {
    /// Optimises, lowers, optimises again and links. Without `settings`, it skips lowering and
    /// drops the `gc` clauses instead.
    pub fn build(name: &str, collector: Collector, settings: Option<&str>) -> Self {
        let program = Self {
            folder: TempDir::new().unwrap(),
            collector,
        };
        let here = Path::new(HERE);
        let source = fs::read_to_string(here.join(format!("programs/{name}.ll"))).unwrap();
        let source = source.replace(" gc \"mmtk\"", settings.map_or("", |_| " gc \"chosen\""));
        fs::write(program.path("source.ll"), source).unwrap();
        succeed(
            program
                .tool("opt-22")
                .args(["-O2", "source.ll", "-S", "-o", "program.ll"]),
        );
        if let Some(settings) = settings {
            fs::copy(here.join("hooks.ll"), program.path("hooks.ll")).unwrap();
            fs::write(
                program.path("tenure.toml"),
                collector.configuration(settings),
            )
            .unwrap();
            succeed(program.tool(&ARTIFACTS.tenure).args([
                "lower",
                "program.ll",
                "-o",
                "program.ll",
            ]));
        }
        let mut clang = program.tool("clang-22");
        clang.args(["-O2", "-ffunction-sections", "-c", "program.ll"]);
        if collector == Collector::Boehm {
            clang.arg(here.join("../boehm/boehm.c"));
        }
        succeed(&mut clang);
        program.link(&[]);
        program
    }

    pub fn link(&self, flags: &[&str]) {
        let mut clang = self.tool("clang-22");
        clang.args(["program.o", "-Wl,--gc-sections"]).args(flags);
        match self.collector {
            Collector::Mmtk(_) => clang.arg(&ARTIFACTS.mmtk).arg("-lm"),
            Collector::Boehm => clang.args(["boehm.o", "-lgc"]),
            Collector::Stress => clang.arg(&ARTIFACTS.stress),
        };
        succeed(&mut clang);
    }

    /// A command that runs it in a heap of exactly this many MiB. The stress collector has no limit.
    pub fn command(&self, heap: u32) -> Command {
        let mut command = Command::new(self.path("a.out"));
        match self.collector {
            Collector::Mmtk(plan) => command
                .env("MMTK_PLAN", plan)
                .env("MMTK_GC_TRIGGER", format!("FixedHeapSize:{heap}m")),
            Collector::Boehm => command
                .env("GC_INITIAL_HEAP_SIZE", format!("{heap}M"))
                .env("GC_MAXIMUM_HEAP_SIZE", format!("{heap}M")),
            Collector::Stress => command.env("TENURE_STRESS_EVERY", "1000000"),
        };
        command
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn tool(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.folder);
        command
    }
}

/// Runs a program, and returns its results and its number of collections, which it prints last.
pub fn run(command: &mut Command) -> (Vec<i64>, i64) {
    let mut numbers: Vec<_> = succeed(command)
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    let collections = numbers.pop().unwrap();
    (numbers, collections)
}

fn succeed(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{command:?}: {}: {message}",
        output.status
    );
    String::from_utf8(output.stdout).unwrap()
}
