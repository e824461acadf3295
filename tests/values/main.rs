//! Programs whose references are tagged or compressed, under the stress collector. Each names its strategy
//! of `tenure.toml` after `gc:`, and prints its `.out` file.

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;

use support::judge::check_all;
use support::{Scratch, assert_contains, project_file, project_files};

/// A folder with `program.ll`, in which the strategy `variant` is the program's with more settings.
fn scratch_for(program: &Path, settings: &str) -> Scratch {
    let (scratch, text) = (Scratch::new(), fs::read_to_string(program).unwrap());
    let (_, strategy) = text.lines().find_map(|it| it.split_once(" gc: ")).unwrap();
    let strategies = fs::read_to_string(project_file("tests/values/tenure.toml")).unwrap();
    scratch.write(
        "tenure.toml",
        format!("{strategies}[strategy.variant]\nextends = '{strategy}'\n{settings}"),
    );
    if program.extension() == Some("c".as_ref()) {
        let options =
            "-O2 -Xclang -disable-llvm-passes -fPIC -S -emit-llvm -o program.ll".split(' ');
        scratch
            .llvm("clang", &Vec::from_iter(options.chain(program.to_str())))
            .success();
    } else {
        scratch.write("program.ll", text);
    }
    scratch
}

fn tenure(scratch: &Scratch, command: &str) -> String {
    let common = ["program.ll", "--adopt", "--gc=variant", "--deny=warnings"];
    scratch
        .tenure(&Vec::from_iter(command.split(' ').chain(common)))
        .success()
}

#[test]
#[ignore = "needs LLVM"]
fn programs_run_under_each_kind_of_roots() {
    let programs = [
        project_files("tests/values", "ll"),
        project_files("tests/values", "c"),
    ]
    .concat();
    let kinds = ["statepoint", "stack-slots", "shadow-stack"];
    let cases = programs
        .iter()
        .flat_map(|program| kinds.map(|roots| (program, roots)));
    check_all(&Vec::from_iter(cases), |&(program, roots)| {
        let scratch = scratch_for(program, &format!("roots = '{roots}'"));
        let expected = fs::read_to_string(program.with_extension("out")).unwrap();
        for command in ["run -O0", "run -O2 --optimize"] {
            assert_eq!(tenure(&scratch, command), expected, "{command}");
        }
    });
}

#[test]
#[ignore = "needs LLVM"]
fn narrow_references_compile_where_llc_has_none() {
    let scratch = scratch_for(&project_file("tests/values/narrow_everywhere.ll"), "");
    scratch.write(
        "program.ll",
        scratch.read("program.ll") + "target triple = \"aarch64-unknown-linux-gnu\"\n",
    );
    tenure(&scratch, "lower --check -o lowered.ll");
    assert!(!scratch.read("lowered.ll").contains("addrspace(9)"));
    let code = scratch.llvm("llc", &["lowered.ll", "-o", "-"]).success();
    assert_contains(&code, "table,12");
}

#[test]
#[ignore = "needs LLVM"]
fn a_stack_map_tells_the_spaces_apart() {
    let scratch = scratch_for(&project_file("tests/values/mixed_frame.ll"), "");
    tenure(&scratch, "compile -o program.o");
    let listing = scratch.tenure(&["stackmap", "program.o"]).success();
    assert_contains(&listing, "space 1");
    assert_contains(&listing, "space 2");
}

#[test]
fn a_bad_mask_or_tag_is_blamed_on_its_line() {
    for (key, problem) in [
        ("tag-mask = '0xfffg'", "64 bits"),
        ("tag-mask = -1", "integer from 0"),
        ("tag-mask = '0x1ffffffffffffffff'", "64 bits"),
        ("pointer-tags = [8]\ntag-mask = 7", "mask"),
        ("compressed = { from = 5 }", "5"),
        ("compressed = { from = 2, shift = 40 }", "shift"),
    ] {
        let scratch = Scratch::new();
        scratch.write(
            "tenure.toml",
            format!("[strategy.s]\naddress-spaces = [1, 2]\n[strategy.s.space.1]\n{key}\n"),
        );
        let said = scratch.tenure(&["strategies", "--format=short"]).stderr;
        assert_contains(&said, "tenure.toml:4:");
        assert_contains(&said, problem);
    }
}
