//! The same programs on every plan of MMTk, on Boehm's collector and on the stress collector.

mod support;

use std::fs;
use std::process::Command;

use support::Collector::{self, Boehm, Mmtk, Stress};
use support::{Program, run};

const HEAP: u32 = 16;
const PLANS: [Collector; 5] = [
    Mmtk("SemiSpace"),
    Mmtk("Immix"),
    Mmtk("GenCopy"),
    Mmtk("GenImmix"),
    Mmtk("StickyImmix"),
];

#[track_caller]
fn expect(
    name: &str,
    collector: Collector,
    settings: &str,
    argument: Option<&str>,
    expected: &[i64],
) {
    let program = Program::build(name, collector, Some(settings));
    let (results, collections) = run(program.command(HEAP).args(argument));
    assert_eq!(results, expected, "{collector:?} {settings}");
    assert!(collections > 0, "{collector:?} {settings} never collected");
}

#[track_caller]
fn expect_refusal(command: &mut Command, reason: &str) {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(70), "{output:?}");
    assert!(
        String::from_utf8_lossy(&output.stderr).contains(reason),
        "{output:?}"
    );
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn binary_trees_run_on_every_collector() {
    let nodes = [32_767, 253_952, 260_096, 261_632, 262_016, 262_112, 16_383];
    for collector in PLANS.into_iter().chain([Boehm, Stress]) {
        expect("binary_trees", collector, "", Some("13"), &nodes);
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn old_objects_keep_young_ones_alive() {
    for collector in PLANS.into_iter().chain([Boehm, Stress]) {
        expect(
            "mutation",
            collector,
            "",
            Some("2000000"),
            &[2_147_450_880 + 2_000_000],
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn unusual_objects_and_bulk_copies_survive() {
    for collector in PLANS {
        expect("objects", collector, "", None, &[1, 2, 4]);
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn roots_outside_the_heap_and_the_frames_are_found() {
    for collector in [Mmtk("SemiSpace"), Mmtk("GenImmix"), Boehm] {
        expect("outside_roots", collector, "", None, &[1, 2, 3, 4, 5, 6, 7]);
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn a_thread_that_is_stopped_anywhere_shows_the_base_of_an_outside_pointer() {
    expect("outside_pointer", Boehm, "", None, &[0]);
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn threads_stop_at_polls_and_in_native_code() {
    let results = [1_000_000, 2_000_000, 3_000_000, 11, 22];
    for collector in PLANS.into_iter().chain([Boehm]) {
        expect("threads", collector, "", None, &results);
    }
    for roots in ["roots = 'stack-slots'", "roots = 'shadow-stack'"] {
        expect("threads", Mmtk("SemiSpace"), roots, None, &results);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn fast_paths_are_inlined() {
    let program = Program::build("mutation", Mmtk("GenImmix"), Some(""));
    let lowered = fs::read_to_string(program.path("program.ll")).unwrap();
    let mutate = lowered
        .split("\ndefine ")
        .find(|f| f.starts_with("internal fastcc void @mutate("));
    let body = mutate.unwrap().split("\n}").next().unwrap();
    for inlined in [
        "@tenure_mmtk_buffer",
        "@tenure_mmtk_stopping",
        "@tenure_mmtk_log_bits",
    ] {
        assert!(body.contains(inlined), "{inlined} is not in {body}");
    }
    for hook in ["@tenure_alloc", "@tenure_poll", "@tenure_mmtk_write"] {
        assert!(!body.contains(hook), "{hook} is in {body}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn the_plan_must_suit_the_barrier() {
    for (lowered_for, other, reason) in [
        ("Immix", "GenImmix", "has no write barrier"),
        ("GenImmix", "Immix", "has a write barrier"),
    ] {
        let program = Program::build("mutation", Mmtk(lowered_for), Some(""));
        expect_refusal(
            program.command(HEAP).arg("1").env("MMTK_PLAN", other),
            reason,
        );
        let by_default = run(Command::new(program.path("a.out")).arg("1"));
        assert_eq!(by_default.0, [2_147_450_881]);
    }
}

#[test]
#[ignore = "needs LLVM and libgc"]
fn a_full_heap_is_reported() {
    for collector in [Mmtk("SemiSpace"), Mmtk("GenImmix"), Boehm] {
        let program = Program::build("binary_trees", collector, Some(""));
        expect_refusal(program.command(HEAP).arg("21"), "the heap is full");
    }
}
