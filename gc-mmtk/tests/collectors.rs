//! The same programs on every plan of MMTk, on Boehm's collector and on the stress collector.

mod support;

use std::process::Command;
use std::{env, fs};

use support::Collector::{self, Boehm, Mmtk, Stress};
use support::{Program, project_file, succeed};
use tenure_runtime::stackmap::JIT_TAG;

const PLANS: [Collector; 4] = [
    Mmtk("SemiSpace"),
    Mmtk("Immix"),
    Mmtk("GenCopy"),
    Mmtk("GenImmix"),
];
const PINNING_PLANS: [Collector; 2] = [Mmtk("Immix"), Mmtk("GenImmix")];

fn and_the_others(plans: &[Collector]) -> impl Iterator<Item = Collector> {
    plans.iter().copied().chain([Boehm, Stress])
}

/// For a program in IR, which prints numbers, and then how many collections there were.
#[track_caller]
fn expect(file: &str, collector: Collector, keys: &str, arguments: &[&str], expected: &[i64]) {
    let program = Program::build(file, collector, keys, &[]);
    let mut command = program.command();
    command.env("MMTK_GC_TRIGGER", "FixedHeapSize:16m");
    command.env("TENURE_STRESS_EVERY", "400000");
    let printed = succeed(command.args(arguments));
    let mut numbers = Vec::from_iter(printed.lines().map(|it| it.parse::<i64>().unwrap()));
    assert!(numbers.pop() > Some(0), "{collector:?} never collected");
    assert_eq!(numbers, expected, "{collector:?} {keys}");
}

/// For a program in C, which checks itself.
#[track_caller]
fn expect_done(command: &mut Command) {
    assert_eq!(succeed(command), "done\n", "{command:?}");
}

fn build(file: &str, collector: Collector) -> Program {
    Program::build(file, collector, "", &[])
}

#[track_caller]
fn expect_refusal(command: &mut Command, reason: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(70), "{command:?}: {output:?}");
    assert!(message.contains(reason), "{command:?}: {message}");
    assert_eq!(message.lines().count(), 1, "{command:?}: {message}");
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn the_benchmarks_agree_on_every_collector() {
    for (file, size) in [("trees.ll", "13"), ("map.c", "300000")] {
        let run = |collector| {
            let program = build(file, collector);
            succeed(
                program
                    .command()
                    .arg(size)
                    .env("TENURE_STRESS_EVERY", "400000"),
            )
        };
        let expected = run(Boehm);
        for collector in PINNING_PLANS.into_iter().chain([Stress]) {
            assert_eq!(run(collector), expected, "{file} on {collector:?}");
        }
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn old_objects_keep_young_ones_alive() {
    for collector in and_the_others(&PLANS) {
        expect(
            "mutation.ll",
            collector,
            "",
            &["1000000"],
            &[2_147_450_880 + 1_000_000],
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn unusual_objects_and_bulk_copies_survive() {
    for collector in PLANS {
        expect("objects.ll", collector, "", &[], &[1, 2, 4]);
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn roots_outside_the_heap_and_the_frames_are_found() {
    for collector in [Mmtk("SemiSpace"), Mmtk("GenImmix"), Boehm] {
        expect(
            "outside_roots.ll",
            collector,
            "",
            &[],
            &[1, 2, 3, 4, 5, 6, 7],
        );
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn a_thread_that_is_stopped_anywhere_shows_the_base_of_an_outside_pointer() {
    expect("outside_pointer.ll", Boehm, "", &[], &[0]);
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn threads_stop_at_polls_and_in_native_code() {
    let results = [1_000_000, 2_000_000, 3_000_000, 11, 22];
    for collector in PLANS.into_iter().chain([Boehm]) {
        expect("threads.ll", collector, "", &[], &results);
    }
    for roots in ["roots = 'stack-slots'", "roots = 'shadow-stack'"] {
        expect("threads.ll", Mmtk("SemiSpace"), roots, &[], &results);
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn weak_fields_ephemerons_and_finalizers() {
    for collector in and_the_others(&PLANS) {
        expect_done(
            build("weak.c", collector)
                .command()
                .env("MMTK_THREADS", "3"),
        );
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn hashes_pins_handles_and_statistics() {
    for collector in and_the_others(&PLANS) {
        expect_done(&mut build("identity.c", collector).command());
    }
    // Defragmenting moves old objects too.
    for collector in PINNING_PLANS {
        let always = ["MMTK_IMMIX_ALWAYS_DEFRAG", "MMTK_IMMIX_DEFRAG_EVERY_BLOCK"];
        for file in ["identity.c", "weak.c"] {
            expect_done(
                build(file, collector)
                    .command()
                    .envs(always.map(|it| (it, "true"))),
            );
        }
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn a_layout_of_the_programs_own_in_each_encoding() {
    let compressed = |how| format!("address-spaces = [1, 271]\nspace.271.compressed = {how}");
    let nan =
        "space.1 = { tag-mask = '0xffff000000000000', pointer-tags = ['0xfffc000000000000'] }";
    let low = "space.1 = { tag-mask = 15, pointer-tags = [3] }";
    let encodings = [
        ("-DPLAIN", String::new(), None),
        ("-DLOW_TAGS", low.to_owned(), None),
        (
            "-DNAN_BOXED",
            nan.to_owned(),
            Some("cannot have NaN-boxing"),
        ),
        (
            "-DCOMPRESSED",
            compressed("{ from = 1, shift = 3, base = 'base' }"),
            Some("compressed"),
        ),
        (
            "-DCOMPRESSED",
            compressed("{ from = 1, shift = 4 }"),
            Some("compressed"),
        ),
    ];
    for (flag, keys, boehm_lacks) in encodings {
        for collector in and_the_others(&[Mmtk("GenImmix"), Mmtk("Immix")]) {
            // A tag takes an address out of its object.
            let flags = [flag, "-fwrapv-pointer"];
            let program = Program::build("layouts.c", collector, &keys, &flags);
            for arguments in [["table", "0"], ["callbacks", "16"]] {
                let mut command = program.command();
                command.args(arguments).env("TENURE_STRESS_EVERY", "100");
                match boehm_lacks.filter(|_| collector == Boehm) {
                    Some(reason) => expect_refusal(&mut command, reason),
                    None => expect_done(&mut command),
                }
            }
        }
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn threads_of_the_programs_own_attach_and_block() {
    for collector in and_the_others(&PINNING_PLANS) {
        expect_done(&mut build("native_threads.c", collector).command());
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn the_process_outlives_main_and_ends_with_its_last_thread() {
    for collector in and_the_others(&PINNING_PLANS) {
        let program = build("main_leaves.c", collector);
        for helpers in ["1", "3"] {
            let counts = [("MMTK_THREADS", helpers), ("GC_MARKERS", helpers)];
            expect_done(program.command().envs(counts));
            expect_done(program.command().envs(counts).arg("late"));
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn atomic_operations_of_c_work_on_references() {
    for keys in ["", "space.1.immediate-bits = 1"] {
        let program = Program::build("atomics.c", Stress, keys, &[]);
        expect_done(&mut program.command());
        expect_done(&mut program.run_unoptimised());
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn fibers_keep_their_roots() {
    for collector in [Mmtk("SemiSpace"), Mmtk("GenImmix"), Stress] {
        for keys in ["", "roots = 'shadow-stack'"] {
            expect_done(&mut Program::build("fibers.c", collector, keys, &[]).command());
        }
    }
    let program = Program::empty(Boehm);
    program.compile("fibers.c", "", &[]);
    let mut linker = program.linker();
    let output = linker
        .args(["program.o", "-UCONSERVATIVE", "-fuse-ld=bfd"])
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        !output.status.success() && message.contains("cannot have fibers"),
        "{message}"
    );
}

#[test]
#[ignore = "needs LLVM"]
fn the_stress_library_ahead_of_shadow_frames_does_not_link() {
    let program = Program::empty(Stress);
    program.compile("fibers.c", "roots = 'shadow-stack'", &[]);
    let output = program.linker().arg("program.o").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success(), "{message}");
    assert!(message.contains("TLS attribute mismatch"), "{message}");
}

/// `TENURE_SECONDS=60` makes it a long run.
#[test]
#[ignore = "needs LLVM and libgc"]
fn eight_threads_lose_nothing() {
    let seconds = env::var("TENURE_SECONDS").unwrap_or("2".into());
    for collector in and_the_others(&PINNING_PLANS) {
        let program = build("eight_threads.c", collector);
        expect_done(program.command().arg(&seconds).env("MMTK_THREADS", "2"));
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn a_full_heap_calls_the_handler_or_ends_with_a_line() {
    for collector in and_the_others(&PLANS) {
        let program = build("full_heap.c", collector);
        let seldom = [("TENURE_STRESS_EVERY", "1000")];
        expect_done(program.command().envs(seldom));
        for way in ["unhandled", "greedy"] {
            expect_refusal(program.command().envs(seldom).arg(way), "the heap is full");
        }
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn the_limit_holds_and_can_be_raised_and_a_growing_buffer_frees_its_pages() {
    for collector in PINNING_PLANS {
        let program = build("limits.c", collector);
        for way in ["caught", "lowered", "thinned", "raised", "growing"] {
            expect_done(program.command().arg(way));
        }
    }
    expect_done(build("limits.c", Boehm).command().arg("raised"));
}

#[test]
#[ignore = "needs LLVM"]
fn workers_that_meet_on_long_lists_lose_nothing() {
    for collector in PLANS {
        let program = build("braids.c", collector);
        let always = ["MMTK_IMMIX_ALWAYS_DEFRAG", "MMTK_IMMIX_DEFRAG_EVERY_BLOCK"];
        let mut command = program.command();
        expect_done(
            command
                .env("MMTK_THREADS", "3")
                .envs(always.map(|it| (it, "true"))),
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn scattered_survivors_do_not_swell_the_heap() {
    for collector in PINNING_PLANS {
        expect_done(&mut build("sparse.c", collector).command());
    }
}

#[test]
#[ignore = "needs LLVM"]
fn scattered_pins_neither_swell_the_heap_nor_keep_it_collecting() {
    for collector in PINNING_PLANS {
        expect_done(&mut build("scattered_pins.c", collector).command());
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_thread_local_root_of_loaded_code_ends_with_its_thread() {
    let program = build("native_threads.c", Stress);
    expect_done(&mut program.run_unoptimised());
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn collections_are_logged_on_request() {
    for collector in and_the_others(&[Mmtk("GenImmix")]) {
        let program = build("native_threads.c", collector);
        let log = |value| {
            let output = program.command().env("TENURE_GC_LOG", value).output();
            String::from_utf8(output.unwrap().stderr).unwrap()
        };
        assert!(log("1").contains("tenure: collection 2, "), "{collector:?}");
        assert!(
            !log("0").contains("tenure: collection 2, "),
            "{collector:?}"
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn the_stress_collector_names_each_mistake() {
    let program = Program::empty(Stress);
    succeed(program.linker().arg(Program::source("mistakes.c")));
    succeed(program.command().arg("none"));
    for (mistake, reason) in [
        ("size", "has 24 bytes, and its layout says 16"),
        ("field", "names a field at offset 24"),
        ("callback", "a callback of the layout"),
        ("alloc", "must call tenure_new"),
        ("shape", "shape 0 has a field outside its fixed part"),
        ("index", "names shape 1 of 1"),
        ("barrier", "without the write barrier, at offset 8"),
        ("slot", "outside its object"),
        ("unpin", "nothing is pinned"),
        ("pin", "stale reference used in `main`"),
        ("stale", "is stale"),
        ("weak", "no aligned field at offset 24"),
        ("late", "before the first allocation"),
        ("new", "before tenure_new"),
        ("blocking", "is blocking"),
    ] {
        expect_refusal(program.command().arg(mistake), reason);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_jits_module_may_have_static_objects() {
    let module = Program::empty(Stress);
    module.compile("jit_statics.ll", "", &[]);
    succeed(
        module
            .tenure("lower")
            .args(["--jit=tables", "-o", "jit.ll"]),
    );
    // Tables of version 1 end before the list of variables.
    let lowered = fs::read_to_string(module.path("jit.ll")).unwrap();
    let first = lowered.replace(&JIT_TAG.to_string(), &(JIT_TAG - 1).to_string());
    fs::write(module.path("first.ll"), first).unwrap();
    let llvm = succeed(
        module
            .tool("llvm-config-22")
            .args(["--cflags", "--ldflags", "--libs"]),
    );
    for collector in [Stress, Mmtk("GenImmix")] {
        let host = Program::empty(collector);
        let source = Program::source("jit_host.c");
        succeed(
            host.linker()
                .arg(source)
                .arg("-rdynamic")
                .args(llvm.split_whitespace()),
        );
        let call = |arguments: &[&str]| {
            let mut command = host.command();
            command.arg(module.path("jit.ll")).args(arguments);
            command
        };
        assert_eq!(succeed(&mut call(&["statics"])), "42\n");
        let mut stored = host.command();
        stored.arg(module.path("first.ll")).arg("statics");
        if collector != Stress {
            assert_eq!(succeed(&mut stored), "42\n");
        } else {
            expect_refusal(&mut stored, "is not an object");
            expect_refusal(&mut call(&["stray"]), "is not an object");
            expect_refusal(
                &mut call(&["statics", "outlives its module"]),
                "is not an object",
            );
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn fast_paths_are_inlined() {
    let program = build("mutation.ll", Mmtk("GenImmix"));
    let lowered = succeed(program.tenure("lower").arg("--optimize"));
    let mut functions = lowered.split("\ndefine ");
    let mutate = functions.find(|it| it.lines().next().unwrap().contains("@mutate("));
    let body = mutate.unwrap().split("\n}").next().unwrap();
    for inlined in ["@tenure_mmtk_young_buffer", "@tenure_mmtk_log_bits"] {
        assert!(body.contains(inlined), "{inlined} is not in {body}");
    }
    for hook in ["@tenure_alloc", "@tenure_poll", "@tenure_write"] {
        assert!(!body.contains(hook), "{hook} is in {body}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn the_plan_must_suit_the_program() {
    for (lowered_for, other, reason) in [
        ("Immix", "GenImmix", "has no write barrier"),
        ("GenImmix", "Immix", "has a write barrier"),
        ("Immix", "SemiSpace", "moves every small object"),
    ] {
        let program = build("native_threads.c", Mmtk(lowered_for));
        expect_refusal(program.command().env("MMTK_PLAN", other), reason);
        expect_done(program.command().env_remove("MMTK_PLAN"));
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_module_without_the_barrier_is_refused_beside_one_with_it() {
    let (with, without) = (
        Program::empty(Mmtk("GenImmix")),
        Program::empty(Mmtk("Immix")),
    );
    with.compile("weak.c", "", &[]);
    without.compile("identity.c", "", &["-Dmain=other", "-w"]);
    succeed(
        with.linker()
            .arg("program.o")
            .arg(without.path("program.o")),
    );
    expect_refusal(
        &mut with.command(),
        "only a part of this program has the write barrier",
    );
}

#[test]
#[ignore = "needs LLVM"]
fn code_that_calls_its_hooks_runs_on_mmtk_too() {
    let (tested, shipped) = (Program::empty(Stress), Program::empty(Mmtk("StickyImmix")));
    tested.compile("atomics.c", "", &[]);
    succeed(shipped.linker().arg(tested.path("program.o")));
    expect_done(&mut shipped.command());
}

/// The file is `mutation.ll`, lowered in format 1 with hooks that fix the heap's bounds and call no constructor.
#[test]
#[ignore = "needs LLVM"]
fn code_that_was_lowered_with_the_first_hooks_still_runs() {
    let program = Program::empty(Mmtk("GenImmix"));
    let stored = Program::source("stored_mutation.ll");
    succeed(program.linker().args(["-w", "-no-pie"]).arg(stored));
    let printed = succeed(
        program
            .command()
            .arg("1000000")
            .env("MMTK_GC_TRIGGER", "FixedHeapSize:16m"),
    );
    assert!(
        printed.starts_with("2148450880\n") && !printed.ends_with("\n0\n"),
        "{printed}"
    );
}

#[test]
fn the_header_and_boehms_wrapper_have_each_function() {
    let read = |path: &str| fs::read_to_string(project_file(path)).unwrap();
    let header = read("gc-runtime/include/tenure_gc.h");
    let boehm = ["boehm.c", "roots.h", "threads.h", "ties.h"];
    let boehm = boehm.map(|it| read(&format!("examples/boehm/{it}")));
    let declarations = header.lines().filter(|it| !it.starts_with(['/', ' ']));
    let declared = declarations.filter_map(|it| it[it.find("tenure_")?..].split('(').next());
    let mut declared = Vec::from_iter(declared);
    let mut defined = Vec::from_iter(
        tenure_runtime::collector::symbols()
            .into_iter()
            .map(|it| it.0),
    );
    declared.sort_unstable();
    defined.sort_unstable();
    assert_eq!(declared, defined);
    for name in declared {
        let is_there = |text: &String| {
            text.contains(&format!("{name}(")) || text.contains(&format!("ABSENT({name})"))
        };
        assert!(boehm.iter().any(is_there), "{name}");
    }
}
