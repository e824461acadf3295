//! Real programs on the static libraries: on the host, and on the other architecture under qemu.

#![cfg(target_os = "linux")]

mod build;

use std::fs;

use build::{Build, program};

macro_rules! on_both_architectures {
    ($($test:ident),* $(,)?) => {
        on_both_architectures!(@ x86_64, X86_64, $($test)*);
        on_both_architectures!(@ aarch64, AARCH64, $($test)*);
    };
    (@ $module:ident, $target:ident, $($test:ident)*) => {
        mod $module {$(
            #[test]
            #[ignore = "needs LLVM, and qemu-user with cross compilers for another architecture"]
            fn $test() {
                super::$test(&super::Build::new(&super::build::$target));
            }
        )*}
    };
}

on_both_architectures!(
    walks_every_kind_of_frame,
    finds_references_in_stack_memory,
    finds_maps_however_the_program_is_linked,
    finds_the_maps_of_several_objects_and_libraries,
    registers_and_removes_maps,
    visits_globals_and_passes_metadata,
    visits_the_listed_globals_of_what_is_loaded,
    scans_threads_that_are_blocked,
    walks_suspended_fibers,
    visits_added_runs_and_traces_frames,
    allocates_nothing_once_warm,
    refuses_a_malformed_map,
    names_each_mistake,
);

#[test]
#[ignore = "needs LLVM, and qemu-user with cross compilers for another architecture"]
fn crosses_frames_with_scalable_vectors() {
    let build = Build::new(&build::AARCH64);
    let source = program("scalable.ll");
    for flags in ["-O0", "-O2"] {
        build.lower_and_compile("scalable", &source, flags);
        build.cc("scalable.o -ltenure_stress");
        for bits in [128, 512] {
            let output = build.run_with_vectors(bits);
            assert_eq!(
                output.stdout,
                lines_up_to(3).as_bytes(),
                "{flags} {bits}: {output:?}"
            );
        }
    }
    build.lower_and_compile("scalable", &source.replace("\"all\"", "\"none\""), "-O2");
    build.cc("scalable.o -ltenure_stress");
    let message = String::from_utf8(build.run_with_vectors(128).stderr).unwrap();
    assert_mentions(&message, "`outer`: it has roots and scalable vectors");
}

fn lines_up_to(last: u32) -> String {
    (1..=last).map(|number| format!("{number}\n")).collect()
}

#[track_caller]
fn assert_mentions(message: &str, part: &str) {
    assert!(message.contains(part), "{part:?} is not in {message:?}");
}

fn walks_every_kind_of_frame(build: &Build) {
    let in_registers = "-O2 -max-registers-for-gc-values=4 -fixup-allow-gcptr-in-csr";
    let keep_derived = "-O2 -disable-cgp-gc-opts";
    for flags in [
        "-O0",
        "-O2",
        "-O2 -frame-pointer=all",
        in_registers,
        keep_derived,
    ] {
        build.lower_and_compile("frames", &program("frames.ll"), flags);
        build.cc("frames.o -ltenure_stress");
        assert_eq!(build.output(&[]), lines_up_to(9), "{flags}");
    }
}

fn finds_references_in_stack_memory(build: &Build) {
    const THREAD_CHAIN: &str = "@llvm_gc_root_chain = linkonce thread_local global ptr null
        define weak ptr @tenure_root_chain() { ret ptr @llvm_gc_root_chain }\n";
    for (flags, chain) in [("-O0", ""), ("-O2", ""), ("-O2", THREAD_CHAIN)] {
        build.compile("memory", &(program("memory.ll") + chain), flags);
        build.cc("memory.o -ltenure_stress");
        assert_eq!(build.output(&[]), lines_up_to(6), "{flags}");
    }
}

fn finds_maps_however_the_program_is_linked(build: &Build) {
    build.lower_and_compile("frames", &program("frames.ll"), "-O2 -function-sections");
    build.tool(
        "llvm-objcopy-22",
        "--set-section-flags .llvm_stackmaps=alloc,load,data frames.o for_lld.o",
    );
    for inputs in [
        "frames.o -no-pie",
        "frames.o -pie -s",
        "frames.o -pie -fuse-ld=gold",
        "for_lld.o -pie -fuse-ld=lld -B/usr/lib/llvm-22/bin",
        "frames.o -static -Wl,--no-fatal-warnings",
    ] {
        build.cc(&format!("{inputs} -Wl,--gc-sections -ltenure_stress"));
        assert_eq!(build.output(&[]), lines_up_to(9), "{inputs}");
    }
}

fn finds_the_maps_of_several_objects_and_libraries(build: &Build) {
    for name in ["hold", "hold_second", "hold_linked", "hold_loaded"] {
        build.hold(name);
    }
    build.cc("-shared hold_linked.o -o liblinked.so");
    build.cc("-shared hold_loaded.o -o first.so");
    // This one may take the place of the first, with other offsets in its map.
    build.lower_and_compile(
        "other",
        &program("hold.ll").replace("@hold", "@hold_loaded"),
        "-O0",
    );
    build.cc("-shared other.o -Wl,--gc-sections -o second.so");
    build.cc("objects.c hold.o hold_second.o -L. -llinked -ltenure_runtime -Wl,--gc-sections");
    let output = build.output(&["./first.so", "./second.so", "./first.so"]);
    assert_eq!(output, "4 frames, 4 roots\n".repeat(3));
}

fn registers_and_removes_maps(build: &Build) {
    build.hold("hold");
    build.tool(
        "llvm-objcopy-22",
        "--rename-section .llvm_stackmaps=jit_map,alloc,data hold.o",
    );
    build.cc("registered.c hold.o -ltenure_runtime");
    let output = build.output(&[]);
    assert_mentions(&output, "it ends too early\ntwo stack maps describe `hold`");
}

fn visits_globals_and_passes_metadata(build: &Build) {
    build.compile("metadata", &program("metadata.ll"), "-O2");
    build.cc("globals.c metadata.o -ltenure_runtime");
    assert_eq!(build.output(&[]), "metadata 99\n");
}

fn visits_the_listed_globals_of_what_is_loaded(build: &Build) {
    build.compile("listed", &program("listed.ll"), "-O2");
    build.cc("-shared listed.o -Wl,--gc-sections -o library.so");
    build.cc("listed.c listed.o -rdynamic -ltenure_runtime -Wl,--gc-sections");
    // The library has an array of its own, and shares the single variable.
    assert_eq!(build.output(&["./library.so"]), "3\n3\n5\n3\n5\n3\n");
}

fn scans_threads_that_are_blocked(build: &Build) {
    build.hold("hold");
    build.cc("threads.c hold.o -pthread -ltenure_runtime");
    assert_eq!(build.output(&[]), "10\n11\n12\n");
}

fn walks_suspended_fibers(build: &Build) {
    build.hold("hold");
    build.cc("fibers.c hold.o -pthread -ltenure_runtime");
    assert_eq!(build.output(&[]), "12\n10\n1\n");
}

fn visits_added_runs_and_traces_frames(build: &Build) {
    build.cc("runs.c -ltenure_runtime");
    assert_eq!(build.output(&[]), lines_up_to(3));
}

fn allocates_nothing_once_warm(build: &Build) {
    build.hold("hold");
    build.cc("warm.c hold.o -ltenure_runtime -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc");
    let expected = "100 frames, allocated\n".to_owned() + &"100 frames, no allocation\n".repeat(2);
    assert_eq!(build.output(&[]), expected);
}

fn refuses_a_malformed_map(build: &Build) {
    build.lower_and_compile("frames", &program("frames.ll"), "-O2");
    build.cc("frames.o -ltenure_stress");
    build.tool(
        "llvm-objcopy-22",
        "--dump-section .llvm_stackmaps=map a.out",
    );
    let mut map = fs::read(build.path("map")).unwrap();
    map[0] = 2;
    fs::write(build.path("map"), map).unwrap();
    build.tool(
        "llvm-objcopy-22",
        "--update-section .llvm_stackmaps=map a.out",
    );
    assert_mentions(
        &build.failure(&[]),
        "a.out: malformed stack map at byte 0: the version is 2",
    );
}

fn names_each_mistake(build: &Build) {
    build.lower_and_compile("faults", &program("faults.ll"), "-O2");
    build.cc("faults.o -ltenure_stress");
    let messages = [
        "stale reference used in `reads_stale`, called from `main`: collection 2 of 3 moved",
        "`false_leaf` is in a call that is not a safepoint",
        "cannot walk the frame of `no_table`: it has no unwind table",
        "points 16 bytes into an object",
        "stack overflow in `recurses`",
    ];
    for (index, message) in messages.iter().enumerate() {
        assert_mentions(&build.failure(&vec!["next"; index]), message);
    }
}
