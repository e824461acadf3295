//! What one version of LLVM wrote, tenure lowers to something that the same version compiles.

mod support;

use support::{Scratch, project_file, project_files, run};

fn compiles_the_lowering_of_its_own_output(version: u32) {
    let scratch = Scratch::new();
    let tool = |name: &str| scratch.command(format!("{name}-{version}"));
    let compile = |file: &str| {
        let outcome = run(tool("llc").args(["-O0", "-filetype=null", file])).with_status(0);
        // Invalid debug info is only a warning.
        assert_eq!(outcome.stderr, "", "{}", outcome.command);
    };
    for program in project_files("tests/programs", "ll") {
        let name = program.file_name().unwrap().to_str().unwrap();
        // The optimiser brings in its version's attributes, flags and form of debug info.
        let optimize = ["-passes=debugify,default<O2>", "-S", "-o", "in.ll"];
        run(tool("opt").args(optimize).arg(&program)).success();
        for strategy in ["busy", "slots", "busy-shadow"] {
            let lower = ["lower", "in.ll", "--gc", strategy, "--check", "-o", name];
            let lenient = ["--allow", "copy-without-barrier"];
            scratch
                .tenure_for_judge(&[&lower[..], &lenient].concat())
                .success();
            compile(name);
        }
    }
    for source in ["sample.c", "sample.cpp"] {
        let flags = ["-O2", "-g", "-S", "-emit-llvm", "-w", "-o", "in.ll"];
        let source = project_file("tests/compilers").join(source);
        run(tool("clang").args(flags).arg(source)).success();
        scratch
            .tenure(&["lower", "in.ll", "-o", "out.ll"])
            .success();
        compile("out.ll");
    }
}

#[test]
#[ignore = "needs LLVM 16"]
fn llvm_16() {
    compiles_the_lowering_of_its_own_output(16);
}

#[test]
#[ignore = "needs LLVM 19"]
fn llvm_19() {
    compiles_the_lowering_of_its_own_output(19);
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_22() {
    compiles_the_lowering_of_its_own_output(22);
}
