//! Prints the tables of "Collectors" in docs/performance.md. An argument, `peers` or `calls`, picks one.
//!
//! It needs `javac`, `ocamlopt`, GNU `time`, libgc, and LLVM 22 with Clang and lld.

#[path = "../tests/support/mod.rs"]
mod support;

use std::process::Command;
use std::{env, fs, mem};

use support::Collector::{Boehm, Mmtk};
use support::{Program, project_file, succeed};

/// Our program, the Java class, the OCaml file, and their argument.
const WORKLOADS: [[&str; 4]; 3] = [
    ["trees.ll", "Trees", "trees.ml", "18"],
    ["map.c", "Map", "map.ml", "10000000"],
    ["arrays.c", "Arrays", "arrays.ml", "10000"],
];

/// A label, and a command in the program's folder. Each takes the workload's argument last.
const CONTESTANTS: [(&str, &str); 8] = [
    ("`mmtk-generational`", "./generational"),
    ("Java", "java CLASS"),
    ("OCaml", "./ocaml"),
    (
        "`mmtk-generational`, 128 MiB",
        "MMTK_GC_TRIGGER=FixedHeapSize:128m ./generational",
    ),
    (
        "Java, serial, 128 MiB",
        "java -XX:+UseSerialGC -Xms128m -Xmx128m CLASS",
    ),
    ("OCaml, minor heap of 32 MiB", "OCAMLRUNPARAM=s=4M ./ocaml"),
    ("`mmtk`", "./plain"),
    ("`boehm`", "./boehm"),
];

/// A label, and keys that change `mmtk`. The first is the baseline.
const CALL_CASES: [(&str, &str); 7] = [
    (
        "No roots and no polls",
        "roots = 'none'\nmoving = false\npoll.hook = false",
    ),
    ("`statepoint`", ""),
    ("`statepoint`, no polls", "poll.hook = false"),
    (
        "`stack-slots`, no polls",
        "roots = 'stack-slots'\npoll.hook = false",
    ),
    ("`shadow-stack`", "roots = 'shadow-stack'"),
    (
        "`shadow-stack`, no polls",
        "roots = 'shadow-stack'\npoll.hook = false",
    ),
    (
        "The same, with the default chain",
        "roots = 'shadow-stack'\npoll.hook = false\nlibrary = false\nmerge.reserve = false",
    ),
];

/// User and system time of all finished children, on all their threads.
fn child_seconds() -> f64 {
    // SAFETY: zero is a valid `rusage`, and `getrusage` only fills it.
    let usage = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}

/// Its CPU seconds. It must print the same as the first that was given `expected`.
fn time(command: &mut Command, expected: &mut Option<String>) -> f64 {
    let before = child_seconds();
    let printed = succeed(command);
    assert_eq!(
        &printed,
        expected.get_or_insert_with(|| printed.clone()),
        "{command:?}"
    );
    child_seconds() - before
}

fn median(samples: impl Iterator<Item = f64>) -> f64 {
    let mut samples = Vec::from_iter(samples);
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// A cell for each contestant. They take turns, so that drift hits all alike.
fn race([file, class, ocaml, argument]: [&str; 4]) -> Vec<String> {
    let place = Program::empty(Boehm);
    let ours = [
        ("generational", Mmtk("GenImmix")),
        ("plain", Mmtk("Immix")),
        ("boehm", Boehm),
    ];
    for (name, collector) in ours {
        fs::copy(
            Program::build(file, collector, "", &[]).path("a.out"),
            place.path(name),
        )
        .unwrap();
    }
    let peers = project_file("gc-mmtk/benches/peers");
    succeed(
        place
            .tool("javac")
            .args(["-d", "."])
            .arg(peers.join(format!("{class}.java"))),
    );
    fs::copy(peers.join(ocaml), place.path(ocaml)).unwrap();
    succeed(place.tool("ocamlopt").args([ocaml, "-o", "ocaml"]));

    let mut expected = None;
    let mut run = |(_, words): (&str, &str)| {
        let mut command = place.tool("time");
        command.args(["-f", "%M", "-o", "peak", "env"]);
        command.args(words.replace("CLASS", class).split(' '));
        let seconds = time(command.arg(argument), &mut expected);
        let peak = fs::read_to_string(place.path("peak")).unwrap();
        [seconds, peak.trim().parse::<f64>().unwrap() / 1024.0]
    };
    let rounds = [(); 5].map(|()| CONTESTANTS.map(&mut run));
    let cell = |row: usize| {
        let [seconds, mib] = [0, 1].map(|part| median(rounds.iter().map(|it| it[row][part])));
        format!("{seconds:.2} s, {mib:.0} MiB")
    };
    (0..CONTESTANTS.len()).map(cell).collect()
}

fn peers() {
    let columns = WORKLOADS.map(race);
    println!("| | Binary trees | Hash map | Large arrays |\n|---|---|---|---|");
    for (row, (label, _)) in CONTESTANTS.iter().enumerate() {
        let cells = columns.each_ref().map(|it| it[row].as_str());
        println!("| {label} | {} |", cells.join(" | "));
    }
}

fn calls() {
    const ORDERS: usize = 40;
    // Where functions happen to lie changes their speed by more than polls do.
    let programs = CALL_CASES.map(|(_, keys)| {
        let program = Program::empty(Mmtk("Immix"));
        program.compile("calls.ll", keys, &[]);
        for order in 1..=ORDERS {
            let shuffle = format!("-Wl,--shuffle-sections=.text*={order}");
            let output = format!("-oorder{order}");
            succeed(
                program
                    .linker()
                    .args(["program.o", "-s", &shuffle, &output]),
            );
        }
        program
    });
    let (mut least, mut expected) = (
        [[[f64::INFINITY; 2]; CALL_CASES.len()]; ORDERS],
        [None, None],
    );
    for _ in 0..11 {
        for (order, least) in (1..).zip(&mut least) {
            for (program, least) in programs.iter().zip(least) {
                for (index, rounds) in ["1", "100000"].into_iter().enumerate() {
                    let mut command = program.tool(program.path(&format!("order{order}")));
                    least[index] =
                        least[index].min(time(command.arg(rounds), &mut expected[index]));
                }
            }
        }
    }
    let times = |row: usize| least.iter().map(move |it| it[row][1] - it[row][0]);
    let mean = |row| times(row).sum::<f64>() / ORDERS as f64;
    println!("| Roots | Time | Fastest order | Slowest order |\n|---|---|---|---|");
    for (row, (label, _)) in CALL_CASES.iter().enumerate() {
        let (least, most) = (
            times(row).fold(f64::INFINITY, f64::min),
            times(row).fold(0.0, f64::max),
        );
        let [all, least, most] = [mean(row), least, most].map(|it| it / mean(0));
        println!("| {label} | **{all:.2}** | {least:.2} | {most:.2} |");
    }
}

fn main() {
    let chosen = env::args().skip(1).find(|it| it != "--bench");
    for (name, print) in [("peers", peers as fn()), ("calls", calls)] {
        if chosen.as_ref().is_none_or(|it| it == name) {
            print();
            println!();
        }
    }
}
