//! Programs with compact tables, under linkers and the stress collector.

#![cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

use object::{Object, ObjectSection};

use crate::support::{assert_contains, llvm_tool, run};
use crate::{KEEP, samples};

const REMOVES_ITS_FILE: &str = "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stdlib.h>\n#include <unistd.h>\n\
        __attribute__((constructor)) static void vanish(void) {\n  Dl_info info;\n  \
        if (!dladdr(vanish, &info) || unlink(info.dli_fname)) abort();\n}\n";

#[test]
#[ignore = "needs LLVM"]
fn run_takes_several_files() {
    assert_eq!(samples().words("run main.ll keep.ll").success(), "42\n42\n");
}

#[test]
#[ignore = "needs LLVM"]
fn one_program_has_both_formats() {
    let scratch = samples();
    scratch.words("compile keep.ll --table llvm").success();
    assert_contains(&scratch.sections("keep.o"), ".llvm_stackmaps");
    assert_eq!(
        scratch.words("run main.ll --link=keep.o").success(),
        "42\n42\n"
    );
}

#[test]
#[ignore = "needs LLVM"]
fn a_table_is_found_without_its_file() {
    let scratch = samples();
    scratch.write("vanish.c", REMOVES_ITS_FILE);
    let printed = scratch.words("run main.ll keep.ll --link=vanish.c --link=-s");
    assert_eq!(printed.success(), "42\n42\n");
}

#[test]
#[ignore = "needs LLVM"]
fn a_map_from_llvm_s_own_pass_is_found_beside_a_compact_table() {
    let scratch = samples();
    scratch.write("vanish.c", REMOVES_ITS_FILE);
    let rewrite = [
        "-passes=rewrite-statepoints-for-gc",
        "keep.ll",
        "-o",
        "keep.bc",
    ];
    scratch.llvm("opt", &rewrite).success();
    let compile = ["-filetype=obj", "-relocation-model=pic", "keep.bc"];
    scratch.llvm("llc", &compile).success();
    for without_file in ["", " --link=vanish.c"] {
        let printed = scratch.words(&format!("run main.ll --link=keep.o{without_file}"));
        assert_eq!(printed.success(), "42\n42\n");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn only_the_functions_that_a_walk_meets_are_decoded() {
    let scratch = samples();
    scratch.module("unmet.ll", &KEEP.replace("@keep", "@unmet"));
    for name in ["keep", "unmet"] {
        scratch.words(&format!("compile {name}.ll")).success();
        let mut bytes = scratch.bytes(&format!("{name}.o"));
        let file = object::File::parse(&*bytes).unwrap();
        let mut tables = file.sections().filter(|it| it.name() == Ok("tenure_roots"));
        let (start, size) = tables
            .find(|it| it.size() > 0)
            .unwrap()
            .file_range()
            .unwrap();
        // The last number of the entry now has no end.
        bytes[(start + size - 1) as usize] = 0x80;
        scratch.write(&format!("bad-{name}.o"), bytes);
    }
    let unmet = scratch.words("run main.ll keep.ll --link=bad-unmet.o");
    assert_eq!(unmet.success(), "42\n42\n");
    let met = scratch.words("run main.ll --link=bad-keep.o");
    assert_contains(&met.failure(70), "malformed stack map");
}

#[test]
#[ignore = "needs LLVM"]
fn a_linker_drops_a_dead_function_with_its_part_and_relocates_no_text() {
    let scratch = samples();
    scratch.module(
        "keep.ll",
        &format!("{KEEP}{}", KEEP.replace("@keep", "@dead")),
    );
    let stubs =
        "void *tenure_alloc() { return 0; }\nvoid tenure_collect() {}\nvoid tenure_print() {}\n";
    scratch.write("stubs.c", stubs);
    for file in ["main.ll", "keep.ll"] {
        scratch.tenure(&["compile", file]).success();
    }
    for linker in ["-fuse-ld=bfd", "-fuse-ld=lld"] {
        let mut link = scratch.command(llvm_tool("clang"));
        // The last is lld's default.
        link.args([linker, "-pie", "-Wl,--gc-sections,-z,text,-z,start-stop-gc"]);
        run(link.args(["main.o", "keep.o", "stubs.c"])).success();
        let mut names = Vec::from_iter(
            scratch
                .functions("a.out")
                .iter()
                .map(|it| it["name"].as_str().unwrap().to_owned()),
        );
        names.sort();
        assert_eq!(names, ["keep", "main"], "{linker}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn references_move_in_callee_saved_registers() {
    let scratch = samples();
    let flags = "--llc=-max-registers-for-gc-values=4 --llc=-fixup-allow-gcptr-in-csr";
    scratch.words(&format!("compile keep.ll {flags}")).success();
    let pair = &scratch.functions("keep.o")[0]["safepoints"][0]["statepoint"]["pairs"][0];
    assert_eq!(pair["base"]["kind"], "register");
    let printed = scratch.words(&format!("run main.ll keep.ll {flags}"));
    assert_eq!(printed.success(), "42\n42\n");
}
