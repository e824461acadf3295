//! What one version of LLVM wrote, tenure lowers to something that the same version compiles.

mod support;

use std::env;
use std::path::PathBuf;

use support::{Scratch, llvm_tool, project_files, run};

/// Lists the versions to test, such as `16,19,22`; each must be installed, as `llc-16` and so on.
/// Without it, the test uses the one LLVM that tenure finds.
const VERSIONS: &str = "TENURE_TEST_DIALECTS";

/// `opt` and `llc` of each version.
fn toolchains() -> Vec<[PathBuf; 2]> {
    let tools = ["opt", "llc"];
    let of_version = |version: &str| tools.map(|tool| format!("{tool}-{version}").into());
    match env::var(VERSIONS) {
        Ok(versions) => versions.split(',').map(of_version).collect(),
        Err(_) => vec![tools.map(llvm_tool)],
    }
}

#[test]
#[ignore = "needs LLVM"]
fn each_version_compiles_the_lowering_of_its_own_output() {
    let scratch = Scratch::new();
    for [opt, llc] in toolchains() {
        for program in project_files("tests/programs", "ll") {
            // The optimiser brings in its version's attributes, flags and form of debug info.
            let mut optimize = scratch.command(&opt);
            optimize.args(["-passes=debugify,default<O2>", "-S", "-o", "in.ll"]);
            run(optimize.arg(&program)).success();
            for strategy in ["statepoint-example", "shadow-stack"] {
                let name = program.file_name().unwrap().to_str().unwrap();
                scratch.write(name, scratch.read("in.ll"));
                let lower = ["lower", name, "--gc", strategy, "--check", "-o", name];
                scratch.tenure(&lower).success();
                let mut compile = scratch.command(&llc);
                let outcome = run(compile.args(["-O0", "-filetype=null", name])).with_status(0);
                assert_eq!(outcome.stderr, "", "{}", outcome.command);
            }
        }
    }
}
