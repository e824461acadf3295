//! The files of `programs/`, lowered or compiled apart and put together by a native linker or by `tenure link`.

#![cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

use std::fs;

use crate::support::{Scratch, assert_contains, llvm_tool, project_file, run};

const DECLARATIONS: &str = r#"
declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()
declare void @tenure_print(i64) "gc-leaf-function"
"#;

/// Copies each file to `N.ll`, and returns those names.
fn copy(scratch: &Scratch, names: &[&str]) -> Vec<String> {
    let copy = |(name, number): (&&str, u32)| {
        let source = fs::read_to_string(project_file(&format!("tests/linking/programs/{name}.ll")));
        let file = format!("{number}.ll");
        scratch.write(&file, source.unwrap() + DECLARATIONS);
        file
    };
    names.iter().zip(0..).map(copy).collect()
}

fn lower(scratch: &Scratch, file: &str) {
    scratch
        .tenure(&["lower", "--check", file, "-o", file])
        .success();
}

/// A way from a module to an object file.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Route {
    Clang,
    ClangThenConvert,
    Compile,
}

fn compile(scratch: &Scratch, file: &str, level: &str, route: Route) -> String {
    let object = format!("{file}.o");
    let common = [level, file, "-o", &object];
    if route == Route::Compile {
        scratch
            .tenure(&[&["compile"], &common[..]].concat())
            .success();
        return object;
    }
    lower(scratch, file);
    let options = ["-fPIC", "-ffunction-sections", "-c"];
    scratch
        .llvm("clang", &[&options[..], &common].concat())
        .success();
    if route == Route::ClangThenConvert {
        scratch.tenure(&["convert", &object]).success();
    }
    object
}

/// Compiles the files at alternating levels, so that two copies of a function differ, and runs them
/// under the stress collector after each route and each linker.
#[track_caller]
fn expect(names: &[&str], levels: &[&str], expected: &str) {
    use Route::{Clang, ClangThenConvert, Compile};
    for routes in [
        &[Clang][..],
        &[ClangThenConvert],
        &[Compile],
        &[Compile, Clang],
    ] {
        if routes.len() > names.len() {
            continue;
        }
        let scratch = Scratch::new();
        scratch.write("empty.ll", "");
        let mut inputs = Vec::new();
        let ways = levels.iter().cycle().zip(routes.iter().cycle());
        for (file, (level, &route)) in copy(&scratch, names).iter().zip(ways) {
            inputs.push(format!("--link={}", compile(&scratch, file, level, route)));
        }
        for linker in [
            &["--link=-fuse-ld=bfd"][..],
            &["--link=-fuse-ld=lld", "--link=-Wl,--icf=all"],
        ] {
            let mut command = scratch.tenure_command();
            command.env("CC", llvm_tool("clang")).args([
                "run",
                "empty.ll",
                "--link=-Wl,--gc-sections",
            ]);
            let outcome = run(command.args(linker).args(&inputs));
            assert_eq!(
                (outcome.status, &*outcome.stdout),
                (Some(0), expected),
                "{names:?} {levels:?} {routes:?} {linker:?}: {}",
                outcome.stderr
            );
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_map_stays_with_its_own_copy_of_a_function() {
    expect(&["generic_a", "generic_b"], &["-O2", "-O0"], "42\n");
    expect(&["generic_b", "generic_a"], &["-O2"], "42\n");
    expect(&["weak", "strong"], &["-O2"], "1\n2\n42\n");
}

#[test]
#[ignore = "needs LLVM"]
fn a_discarded_comdat_takes_nothing_that_a_map_names() {
    expect(&["comdat", "comdat"], &["-O2", "-O0"], "1\n");
    expect(&["named_code", "named_code"], &["-O2", "-O0"], "0\n1\n2\n");
}

#[test]
#[ignore = "needs LLVM"]
fn lowered_copies_of_a_function_link_as_ir() {
    for (names, expected) in [
        (["generic_b", "generic_a"], "42\n"),
        (["comdat", "comdat"], "1\n"),
        (["named_code", "named_code"], "0\n1\n2\n"),
    ] {
        let scratch = Scratch::new();
        for file in copy(&scratch, &names) {
            lower(&scratch, &file);
        }
        scratch
            .tenure(&["link", "0.ll", "1.ll", "-o", "all.ll"])
            .success();
        assert_eq!(scratch.read("all.ll").matches(".ifndef").count(), 2);
        assert_eq!(
            scratch.tenure(&["run", "all.ll"]).success(),
            expected,
            "{names:?}"
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn equal_code_with_other_roots_is_not_folded() {
    expect(&["folded", "folded_a", "folded_b"], &["-O2"], "42\n42\n");
}

#[test]
#[ignore = "needs LLVM"]
fn statepoints_are_not_inlined_into_a_function_without_them() {
    expect(&["inlined"], &["-O2"], "1\n1\n2\n");
}

#[test]
#[ignore = "needs LLVM"]
fn the_walk_crosses_a_tail_call_that_moves_the_return_address() {
    expect(&["tail_call"], &["-O0"], "42\n4\n43\n");
    expect(&["tail_call"], &["-O2"], "42\n4\n43\n");
}

#[test]
#[ignore = "needs LLVM"]
fn plain_records_and_frame_addresses_are_no_roots() {
    for level in ["-O0", "-O2"] {
        expect(&["plain_records"], &[level], "42\n");
        expect(&["frame_address"], &[level], "123456\n");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn an_object_stays_alive_when_folded_relocates_are_optimised() {
    let scratch = Scratch::new();
    let keys = "[strategy.statepoint-example]\nextends = 'statepoint-example'\nmoving = false";
    scratch.write("tenure.toml", keys);
    let function = r#"
        define i64 @f(ptr addrspace(1) %object) gc "statepoint-example" {
          call void @tenure_collect()
          %n = load i64, ptr addrspace(1) %object
          ret i64 %n
        }"#;
    scratch.write("in.ll", format!("{function}{DECLARATIONS}"));
    let rewrite = "-passes=rewrite-statepoints-for-gc";
    scratch
        .llvm("opt", &[rewrite, "-S", "in.ll", "-o", "in.ll"])
        .success();
    let fold = ["opt", "--passes=fold-relocates", "in.ll"];
    let folded = scratch.tenure(&fold).success();
    scratch.write("in.ll", &folded);
    assert_eq!(scratch.tenure(&fold).success(), folded);
    scratch.tenure(&["verify", "in.ll"]).success();
    scratch
        .llvm("opt", &["-O2", "in.ll", "-o", "fast.bc"])
        .success();
    scratch
        .llvm("llc", &["-filetype=obj", "fast.bc", "-o", "fast.o"])
        .success();
    let map = scratch
        .tenure(&["stackmap", "--format=json", "fast.o"])
        .success();
    assert_eq!(map.matches("\"derived\"").count(), 1, "{map}");
}

#[test]
#[ignore = "needs LLVM"]
fn a_slot_beyond_scalable_vectors_is_given_from_the_frame_pointer() {
    let scratch = Scratch::new();
    let function = r#"
        target triple = "aarch64-linux-gnu"
        define void @f(ptr %from, ptr addrspace(1) %to) "target-features"="+sve" gc "statepoint-example" {
          %vector = load volatile <vscale x 2 x i64>, ptr %from
          %saved = load volatile i64, ptr %from
          call void @tenure_collect()
          store volatile <vscale x 2 x i64> %vector, ptr %from
          store i64 %saved, ptr addrspace(1) %to
          ret void
        }"#;
    scratch.write("in.ll", format!("{function}{DECLARATIONS}"));
    scratch
        .tenure(&["lower", "in.ll", "-o", "out.ll"])
        .success();
    scratch
        .llvm("llc", &["-filetype=obj", "out.ll", "-o", "out.o"])
        .success();
    assert_contains(&scratch.tenure(&["stackmap", "out.o"]).success(), "[x29+");
}
