//! Builds the files of `tests/programs` for each collector. The benchmark shares this.

#![allow(dead_code, reason = "the tests and the benchmark each use a part")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use tempfile::TempDir;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Collector {
    /// With the name of a plan.
    Mmtk(&'static str),
    Boehm,
    Stress,
}

pub(crate) fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The folder of the `tenure` command and the libraries. Tests keep MMTk's assertions.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let this = env::current_exe().unwrap();
    let folder = this.ancestors().nth(2).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(project_file("."));
    cargo.args(["build", "-ptenure", "-ptenure-stress", "-ptenure-mmtk"]);
    succeed(cargo.args((!cfg!(debug_assertions)).then_some("--release")));
    folder.to_owned()
});

impl Collector {
    fn strategy(self) -> &'static str {
        match self {
            Self::Mmtk("SemiSpace" | "Immix") => "mmtk",
            Self::Mmtk(_) => "mmtk-generational",
            Self::Boehm => "boehm",
            Self::Stress => "stress",
        }
    }

    /// The macros of `common.h`.
    fn traits(self) -> &'static [&'static str] {
        match self {
            Self::Mmtk("SemiSpace" | "GenCopy") => &["-DMOVES_ALL"],
            Self::Boehm => &["-DCONSERVATIVE"],
            _ => &[],
        }
    }
}

pub(crate) struct Program {
    folder: TempDir,
    collector: Collector,
}

impl Program {
    pub(crate) fn empty(collector: Collector) -> Self {
        let folder = TempDir::new().unwrap();
        Self { folder, collector }
    }

    /// Compiles and links one file. `keys` change the collector's strategy, and `flags` go to the C compiler.
    pub(crate) fn build(file: &str, collector: Collector, keys: &str, flags: &[&str]) -> Self {
        let program = Self::empty(collector);
        program.compile(file, keys, flags);
        succeed(&mut program.linker_after(&["program.o"]));
        program
    }

    /// Makes `program.ll` of the file, and `program.o` of that.
    pub(crate) fn compile(&self, file: &str, keys: &str, flags: &[&str]) {
        let source = Self::source(file);
        if file.ends_with(".c") {
            let mut clang = self.c_compiler();
            clang.args(["-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"]);
            succeed(clang.args(flags).arg(source).args(["-o", "program.ll"]));
        } else {
            fs::copy(source, self.path("program.ll")).unwrap();
        }
        let parent = self.collector.strategy();
        let strategy = format!("[strategy.chosen]\nextends = '{parent}'\n{keys}\n");
        fs::write(self.path("tenure.toml"), strategy).unwrap();
        let adopt = file.ends_with(".c").then_some("--adopt");
        succeed(
            self.tenure("compile")
                .args(adopt)
                .args(["--optimize", "-o", "program.o"]),
        );
    }

    pub(crate) fn source(file: &str) -> PathBuf {
        project_file("gc-mmtk/tests/programs").join(file)
    }

    /// A command of `tenure` on `program.ll`.
    pub(crate) fn tenure(&self, verb: &str) -> Command {
        let mut tenure = self.tool(BUILT.join("tenure"));
        tenure.args([verb, "program.ll", "--gc=chosen"]);
        tenure
    }

    /// `tenure run`, for a program in C.
    pub(crate) fn run_unoptimised(&self) -> Command {
        let mut run = self.tenure("run");
        run.args(["--adopt", "--link"])
            .arg(Self::source("native.c"));
        run.env("CPATH", project_file("gc-runtime/include"));
        run
    }

    /// It lacks only the program.
    pub(crate) fn linker(&self) -> Command {
        self.linker_after(&[])
    }

    fn linker_after(&self, objects: &[&str]) -> Command {
        let mut clang = self.c_compiler();
        clang.args(objects);
        clang.args(["-fuse-ld=lld", "-Wl,--gc-sections", "-lm"]);
        clang.arg(Self::source("native.c"));
        match self.collector {
            Collector::Mmtk(_) => clang.arg(BUILT.join("libtenure_mmtk.a")),
            Collector::Stress => clang.arg(BUILT.join("libtenure_stress.a")),
            Collector::Boehm => clang
                .arg(project_file("examples/boehm/boehm.c"))
                .arg("-lgc"),
        };
        clang
    }

    fn c_compiler(&self) -> Command {
        let mut clang = self.tool("clang-22");
        clang.args(["-O2", "-fPIE", "-Wall", "-Werror", "-Wno-unused-function"]);
        clang.args(self.collector.traits());
        clang.arg("-I").arg(project_file("gc-runtime/include"));
        clang
    }

    /// A command that runs it, and ends it if it hangs.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new("timeout");
        command.arg("300").arg(self.path("a.out"));
        if let Collector::Mmtk(plan) = self.collector {
            command.env("MMTK_PLAN", plan);
        }
        command
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn tool(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.folder);
        command
    }
}

/// Returns what it prints.
#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> String {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [printed, message] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let status = output.status;
    assert!(
        status.success(),
        "{command:?}: {status}\n{printed}{message}"
    );
    printed.into_owned()
}
