//! Compiles, links and runs the files of `tests/programs` for one architecture.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;
use std::{env, fs};

use tempfile::TempDir;

/// What lowering adds, so that a map survives `--gc-sections` and may be relocated at load time.
const KEEP_MAP: &str = r#"
module asm ".pushsection gc_stackmaps,\22awR\22,@progbits; .p2align 3; .quad __LLVM_StackMaps; .popsection"
@writable = private global [0 x i8] zeroinitializer, section ".llvm_stackmaps", align 8
@llvm.used = appending global [1 x ptr] [ptr @writable], section "llvm.metadata"
"#;

pub(crate) struct Target {
    architecture: &'static str,
    libraries: OnceLock<PathBuf>,
}

pub(crate) static X86_64: Target = Target::new("x86_64");
pub(crate) static AARCH64: Target = Target::new("aarch64");

impl Target {
    const fn new(architecture: &'static str) -> Self {
        Self {
            architecture,
            libraries: OnceLock::new(),
        }
    }

    fn triple(&self) -> String {
        format!("{}-unknown-linux-gnu", self.architecture)
    }

    fn is_host(&self) -> bool {
        self.architecture == env::consts::ARCH
    }

    /// `CROSS_RUSTC` may name a compiler that has the other architecture's standard library.
    fn build_libraries(&self) -> PathBuf {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(self.architecture);
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "-p", "tenure-runtime", "-p", "tenure-stress"]);
        cargo
            .args(["--target", &self.triple(), "--target-dir"])
            .arg(&folder);
        if let Some(rustc) = env::var_os("CROSS_RUSTC").filter(|_| !self.is_host()) {
            cargo.env("RUSTC", rustc).arg("--ignore-rust-version");
        }
        succeed(&mut cargo);
        folder.join(self.triple()).join("debug")
    }
}

/// A scratch folder, in which all file names are resolved.
pub(crate) struct Build {
    target: &'static Target,
    folder: TempDir,
}

impl Build {
    pub(crate) fn new(target: &'static Target) -> Self {
        Self {
            target,
            folder: TempDir::new().unwrap(),
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn tool(&self, program: &str, arguments: &str) {
        succeed(self.command(program).args(arguments.split_whitespace()));
    }

    /// Compiles lowered IR to `NAME.o`.
    pub(crate) fn compile(&self, name: &str, ir: &str, flags: &str) {
        let keep_map = if ir.contains("statepoint-example") {
            KEEP_MAP
        } else {
            ""
        };
        fs::write(self.path("input.ll"), format!("{ir}{keep_map}")).unwrap();
        let triple = self.target.triple();
        let output = format!("-relocation-model=pic -filetype=obj -o {name}.o");
        self.tool(
            "llc-22",
            &format!("input.ll -mtriple={triple} {flags} {output}"),
        );
    }

    /// Lowers with LLVM's own pass, so that these tests do not depend on tenure's.
    pub(crate) fn lower_and_compile(&self, name: &str, ir: &str, flags: &str) {
        fs::write(self.path("plain.ll"), ir).unwrap();
        self.tool(
            "opt-22",
            "-passes=rewrite-statepoints-for-gc plain.ll -S -o lowered.ll",
        );
        self.compile(
            name,
            &fs::read_to_string(self.path("lowered.ll")).unwrap(),
            flags,
        );
    }

    /// Compiles a copy of `hold.ll` whose function is called `name`.
    pub(crate) fn hold(&self, name: &str) {
        let ir = program("hold.ll").replace("@hold", &format!("@{name}"));
        self.lower_and_compile(name, &ir, "-O2");
    }

    /// Runs the C compiler. Arguments that end in `.c` name files of `tests/programs`.
    pub(crate) fn cc(&self, arguments: &str) {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut cc = self.command(&format!("{}-linux-gnu-gcc", self.target.architecture));
        cc.args([
            "-O2",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-Wl,--fatal-warnings",
            "-Wl,-rpath,$ORIGIN",
        ]);
        cc.arg("-I").arg(root.join("include"));
        cc.arg("-L").arg(
            self.target
                .libraries
                .get_or_init(|| self.target.build_libraries()),
        );
        for argument in arguments.split_whitespace() {
            if argument.ends_with(".c") {
                cc.arg(root.join("tests/programs").join(argument));
            } else {
                cc.arg(argument);
            }
        }
        succeed(&mut cc);
    }

    /// Runs `a.out`.
    pub(crate) fn run(&self, arguments: &[&str]) -> Output {
        let mut command = self.command("./a.out");
        if !self.target.is_host() {
            let architecture = self.target.architecture;
            command = self.command(&format!("qemu-{architecture}"));
            command.args(["-L", &format!("/usr/{architecture}-linux-gnu"), "./a.out"]);
        }
        command.args(arguments).output().unwrap()
    }

    /// Runs `a.out` on an emulated AArch64 whose scalable vectors have this length.
    pub(crate) fn run_with_vectors(&self, bits: u32) -> Output {
        let cpu = format!("max,sve-default-vector-length={}", bits / 8);
        let mut qemu = self.command("qemu-aarch64");
        qemu.args(["-cpu", &cpu, "-L", "/usr/aarch64-linux-gnu", "./a.out"]);
        qemu.output().unwrap()
    }

    /// What a successful run prints.
    pub(crate) fn output(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The message of a failed run.
    pub(crate) fn failure(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(!output.status.success(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        command
    }
}

pub(crate) fn program(name: &str) -> String {
    let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs");
    fs::read_to_string(programs.join(name)).unwrap()
}

fn succeed(command: &mut Command) {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {message}");
}
