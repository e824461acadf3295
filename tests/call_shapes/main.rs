//! Lowering must not change what a call does, whatever its types, attributes and convention.
//!
//! `TENURE_SEEDS=N` tries N modules for each target, and `TENURE_LLVM` picks the version of `llc`.

mod cases;
mod layouts;
mod program;
mod shape;
#[path = "../support/mod.rs"]
mod support;

use std::collections::HashMap;

use fastrand::Rng;
use program::{Purpose, module};
use shape::{Callee, Machine, Shape, Type};
use support::Scratch;
use support::judge::{check_all, counter};

const SHAPES_IN_A_MODULE: usize = 60;
const BYVAL: &str = "byval([5 x i64]) align 8";
const SRET: &str = "sret([5 x i64])";
const SWIFT: &[&str] = &[BYVAL, SRET, "swiftself", "swifterror", "swiftasync"];
const FRAME_POINTER: &str = r#""frame-pointer"="all""#;
const RETPOLINE: &str =
    r#""target-features"="+retpoline-indirect-calls,+retpoline-indirect-branches""#;

const HOST: Machine = Machine {
    triple: "x86_64-unknown-linux-gnu",
    conventions: &[
        "fastcc",
        "coldcc",
        "tailcc",
        "swiftcc",
        "swiftcc",
        "swifttailcc",
        "preserve_mostcc",
        "preserve_allcc",
        "win64cc",
        "x86_64_sysvcc",
        "x86_regcallcc",
        "ghccc",
    ],
    attributes: &[BYVAL, SRET, "nest", "swiftself", "swifterror"],
    settings: &[
        "",
        "",
        "",
        FRAME_POINTER,
        RETPOLINE,
        r#""target-features"="+lvi-cfi""#,
    ],
};

const AARCH64: Machine = Machine {
    triple: "aarch64-unknown-linux-gnu",
    conventions: &[
        "fastcc",
        "tailcc",
        "swiftcc",
        "swifttailcc",
        "preserve_mostcc",
        "preserve_allcc",
        "aarch64_vector_pcs",
    ],
    attributes: SWIFT,
    settings: &[
        "",
        "",
        FRAME_POINTER,
        r#""target-features"="+sve""#,
        r#""target-features"="+harden-sls-blr""#,
    ],
};

const RISCV64: Machine = Machine {
    triple: "riscv64-unknown-linux-gnu",
    conventions: &["fastcc"],
    attributes: &[BYVAL, SRET],
    settings: &["", r#""target-features"="+m,+f,+d""#],
};

const OTHERS: &[Machine] = &[
    Machine {
        settings: &[
            r#""target-features"="+avx2""#,
            r#""target-features"="+avx512f,+avx512bw""#,
            r#""target-features"="+soft-float""#,
        ],
        ..HOST
    },
    Machine {
        triple: "x86_64-pc-windows-gnu",
        conventions: &[
            "fastcc",
            "tailcc",
            "swiftcc",
            "x86_64_sysvcc",
            "x86_vectorcallcc",
        ],
        attributes: &[BYVAL, SRET],
        settings: &["", FRAME_POINTER],
    },
    Machine {
        triple: "i686-unknown-linux-gnu",
        conventions: &[
            "fastcc",
            "coldcc",
            "tailcc",
            "x86_stdcallcc",
            "x86_fastcallcc",
            "x86_thiscallcc",
        ],
        attributes: &[BYVAL, SRET],
        settings: &[r#""target-features"="+sse2""#],
    },
    AARCH64,
    Machine {
        triple: "arm64-apple-macosx",
        settings: &[FRAME_POINTER],
        ..AARCH64
    },
    RISCV64,
    Machine {
        triple: "loongarch64-unknown-linux-gnu",
        settings: &[
            r#""target-features"="+d""#,
            r#""target-features"="+d,+lsx""#,
        ],
        ..RISCV64
    },
];

fn llc_version() -> u32 {
    tenure::llvm::major_version(&support::llvm_tool("llc")).unwrap()
}

/// There are none for `llc` 16, which fails on many of these calls even if they are not lowered.
fn seeds() -> Vec<u64> {
    let count = std::env::var("TENURE_SEEDS").map_or(1, |it| it.parse().unwrap());
    (0..if llc_version() < 19 { 0 } else { count }).collect()
}

/// Writes `plain.ll` and `lowered.ll`.
fn prepare(
    machine: &Machine,
    seed: u64,
    purpose: Purpose,
    strategy: &str,
) -> (Scratch, Vec<Shape>) {
    let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(seed));
    let shapes = Vec::from_iter((0..SHAPES_IN_A_MODULE).map(|_| Shape::random(&mut rng, machine)));
    scratch.write("plain.ll", module(machine.triple, &shapes, purpose));
    let command = [
        "lower",
        "plain.ll",
        "-o",
        "lowered.ll",
        "--check",
        "--gc",
        strategy,
    ];
    scratch.tenure_for_judge(&command).success();
    (scratch, shapes)
}

#[test]
#[ignore = "needs LLVM"]
fn lowered_calls_pass_the_same_values() {
    let cases = seeds().into_iter();
    let cases = cases.flat_map(|it| [(2 * it, "statepoint-example"), (2 * it + 1, "slots")]);
    check_all(&Vec::from_iter(cases), |&(seed, strategy)| {
        let (scratch, _) = prepare(&HOST, seed, Purpose::Run, strategy);
        for level in ["-O0", "-O2"] {
            let expected = scratch.judge("plain.ll", level, &[("JUDGE_EVERY", "0")]);
            let outcome = scratch.judge("lowered.ll", level, &[]).with_status(0);
            assert!(counter(&outcome, "collections") > SHAPES_IN_A_MODULE as u64);
            assert!(outcome.stdout == expected.success(), "at {level}");
        }
    });
}

#[test]
fn ordinary_calls_need_no_wrapper() {
    let (word, double) = (Type::Int(64), Type::Float("double", 64));
    let results = [
        Type::Reference,
        Type::Int(1),
        Type::Struct(Vec::new()),
        Type::Struct(vec![word.clone(), Type::Reference]),
        Type::Array(2, double.clone().into()),
        Type::Array(9, word.into()),
        double,
    ];
    let shapes = results.map(|result| Shape {
        arguments: vec![(Type::Int(8), "signext"), (Type::Pointer, BYVAL)],
        result: Some(result),
        result_attribute: "noundef",
        convention: "fastcc",
        setting: FRAME_POINTER,
        callee: Callee::Loaded,
        is_invoke: true,
        is_variadic: false,
    });
    for machine in [HOST, AARCH64, RISCV64] {
        let scratch = Scratch::new();
        scratch.write("in.ll", module(machine.triple, &shapes, Purpose::Compile));
        let lowered = scratch.tenure(&["lower", "in.ll"]).success();
        assert!(!lowered.contains("tenure.call"), "{lowered}");
    }
}

/// The calls of each function, apart from those that `llc` adds to copy and convert values.
fn calls_by_function(assembly: &str) -> HashMap<&str, Vec<&str>> {
    const CALLS: &[&str] = &["call", "calll", "callq", "bl", "blr", "jal", "jalr", "jirl"];
    let (mut found, mut function) = (HashMap::<_, Vec<_>>::new(), "");
    let mut far_target = None;
    for line in assembly.lines() {
        let (first, rest) = line.trim().split_once([' ', '\t']).unwrap_or((line, ""));
        let label = first.trim_start_matches('_').strip_suffix(':');
        if let Some(label) = label.filter(|it| !it.starts_with(['.', 'L'])) {
            function = label;
        } else if first == "pcaddu18i" {
            far_target = Some(rest);
        } else if CALLS.contains(&first) {
            let target = far_target.take().unwrap_or(rest);
            let is_support = target.contains("memcpy") || target.contains("__");
            if !is_support || target.contains("__llvm") {
                found.entry(function).or_default().push(target);
            }
        }
    }
    found
}

#[test]
#[ignore = "needs LLVM"]
fn lowered_calls_are_the_same_calls_on_other_targets() {
    let has_stack_maps = |it: &&Machine| !it.triple.starts_with("loong") || llc_version() >= 22;
    let machines = OTHERS.iter().filter(has_stack_maps);
    let cases = machines.flat_map(|machine| seeds().into_iter().map(move |it| (machine, it)));
    check_all(&Vec::from_iter(cases), |&(machine, seed)| {
        let (scratch, shapes) = prepare(machine, seed, Purpose::Compile, "statepoint-example");
        for level in ["-O0", "-O2"] {
            let [plain, lowered] = ["plain.ll", "lowered.ll"]
                .map(|file| scratch.llvm("llc", &[level, file, "-o", "-"]).success());
            let [plain, lowered] = [&plain, &lowered].map(|it| calls_by_function(it));
            for (number, shape) in shapes.iter().enumerate() {
                let caller = format!("caller.{number}");
                let ([before], [after]) = (&plain[&*caller][..], &lowered[&*caller][..]) else {
                    panic!("{level}: {:?} for {shape:?}", lowered[&*caller]);
                };
                let wrapper = format!("tenure.call.{number}.0");
                if after.contains(&wrapper) {
                    assert_eq!(lowered[&*wrapper].len(), 1, "{level}: {shape:?}");
                } else {
                    let is_named = shape.callee == Callee::Named;
                    let names = |call: &str| call.contains(&format!("callee.{number}"));
                    assert!(
                        !is_named || names(after) == names(before),
                        "{level}: {shape:?}"
                    );
                    assert!(after.parse::<i64>().is_err(), "{level}: {shape:?}");
                }
            }
        }
    });
}
