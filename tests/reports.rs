//! The files of `reports/`, each modelled on a public report of trouble with LLVM's GC support.
//!
//! `; expect:` says whether a file lowers. What its `; check:` line demands is tested by a program
//! of the same name in `reports/drivers/`, or else by a test of the same name here.

mod support;

use std::fmt::Write;
use std::fs;

use support::judge::check_all;
use support::{Scratch, assert_contains, project_file, project_files, run};

fn report(name: &str) -> String {
    fs::read_to_string(project_file(&format!("tests/reports/{name}.ll"))).unwrap()
}

/// A folder with `out.ll`, the lowered form of some IR.
struct Lowered(Scratch);

impl Lowered {
    fn new(text: &str, options: &[&str]) -> Self {
        let scratch = Scratch::new();
        scratch.write("in.ll", text);
        let command = ["lower", "in.ll", "-o", "out.ll", "--check"];
        scratch
            .tenure_for_judge(&[&command, options].concat())
            .success();
        Self(scratch)
    }

    fn of(name: &str) -> Self {
        Self::new(&report(name), &[])
    }

    /// The body of one function.
    fn code(&self, function: &str) -> String {
        let (text, name) = (self.0.read("out.ll"), format!("@{function}("));
        let lines = text.lines();
        let lines = lines.skip_while(|line| !(line.starts_with("define") && line.contains(&name)));
        Vec::from_iter(lines.skip(1).take_while(|&line| line != "}")).join("\n")
    }

    fn optimize(self) -> Self {
        self.0
            .llvm("opt", &["-O2", "-S", "out.ll", "-o", "out.ll"])
            .success();
        self
    }

    fn assembly(&self, level: &str) -> String {
        self.0.llvm("llc", &[level, "out.ll", "-o", "-"]).success()
    }
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let rest = (parts.iter()).try_fold(text, |rest, part| Some(rest.split_once(part)?.1));
    assert!(rest.is_some(), "expected {parts:?} in:\n{text}");
}

#[test]
fn each_is_lowered_or_refused_as_it_expects() {
    check_all(&project_files("tests/reports", "ll"), |path| {
        let (text, scratch) = (fs::read_to_string(path).unwrap(), Scratch::new());
        scratch.write("in.ll", &text);
        let outcome = scratch.tenure(&["lower", "in.ll", "--check", "--format", "short"]);
        match text.contains("; expect: error") && !text.contains("or lowers") {
            true => assert_in_order(&outcome.failure(1), &["in.ll:", ": error["]),
            false => assert_contains(&outcome.success(), "\"tenure-format\""),
        }
    });
}

#[test]
fn each_check_has_a_test() {
    for path in project_files("tests/reports", "ll") {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let is_tested = project_file(&format!("tests/reports/drivers/{name}.ll")).exists()
            || include_str!("reports.rs").contains(&format!("fn {}()", name.replace('-', "_")));
        assert!(is_tested || !report(name).contains("; check:"), "{name}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn drivers_print_what_they_say() {
    let mut drivers = project_files("tests/reports/drivers", "ll");
    drivers.retain(|path| !path.ends_with("common.ll"));
    check_all(&drivers, |path| {
        let (driver, scratch) = (fs::read_to_string(path).unwrap(), Scratch::new());
        let setting = |key| driver.lines().find_map(|line| line.strip_prefix(key));
        scratch.write(
            "report.ll",
            report(path.file_stem().unwrap().to_str().unwrap()),
        );
        let mut link = scratch.tenure_command();
        link.args(["link", "report.ll"])
            .arg(path)
            .arg(path.with_file_name("common.ll"));
        let strategy = setting("; strategy: ").unwrap_or("statepoint-example");
        let lowered = Lowered::new(&run(&mut link).success(), &["--gc", strategy]);
        let check = |lowered: &Lowered, level| {
            let printed = lowered.0.judge("out.ll", level, &[]).success();
            assert_eq!(
                Some(printed.replace('\n', " ").trim_end()),
                setting("; prints: ")
            );
        };
        check(&lowered, "-O0");
        check(&lowered, "-O2");
        check(&lowered.optimize(), "-O2");
    });
}

#[test]
fn barrier_after_second_allocation() {
    let text = report("barrier-after-second-allocation").replace("@make", "@rt_alloc");
    let text = text.replace(
        "call ptr addrspace(1) @rt_alloc()",
        "call ptr addrspace(1) @rt_alloc(i64 2, i64 0)",
    );
    let text = text.replace("@rt_alloc()", "@rt_alloc(i64, i64)");
    let kept = Lowered::new(&text, &["--gc", "elided"]).code("wrap");
    assert_in_order(&kept, &["@rt_pre_write", "store", "@rt_post_write"]);
    let into_newest = text.replace("i8, ptr addrspace(1) %outer", "i8, ptr addrspace(1) %inner");
    let elided = Lowered::new(&into_newest, &["--gc", "elided"]).code("wrap");
    assert!(!elided.contains("_write"), "{elided}");
}

#[test]
fn card_address_across_call() {
    let code = Lowered::of("card-address-across-call").code("two_writes");
    assert_in_order(
        &code,
        &["gc.relocate", "ptrtoint", "lshr", "@cards", "store i8 1"],
    );
}

#[test]
fn funclet_handler() {
    let code = Lowered::of("funclet-handler").code("guarded");
    let reported = [
        "alloca",
        "store ptr addrspace(1) %p",
        "invoke token",
        "\"deopt\"(i64 %",
    ];
    assert_in_order(&code, &reported);
    assert_in_order(&code, &["catchpad", "load ptr addrspace(1)", "store i64 0"]);
    assert!(
        !code.contains("store i64 0, ptr addrspace(1) %p\n"),
        "{code}"
    );
}

#[test]
fn gcroot_on_struct() {
    let code = Lowered::of("gcroot-on-struct").code("scratch");
    assert_in_order(
        &code,
        &["store { i32, ptr, ptr } zeroinitializer", "@collect"],
    );
}

#[test]
fn gcwrite_under_statepoints() {
    let text = report("gcwrite-under-statepoints");
    let code = Lowered::new(&text, &[]).code("link");
    assert_contains(&code, "store ptr %value, ptr %field");
    assert!(!code.contains("call"), "{code}");

    let scratch = Scratch::new();
    scratch.write("in.ll", text);
    let strategy = "[strategy.s]\nextends = 'statepoint-example'\nbarriers.post-write = 'after'";
    scratch.write("tenure.toml", strategy);
    let output = scratch.tenure(&["lower", "in.ll", "--gc", "s"]).success();
    assert_in_order(
        &output,
        &["store ptr %value, ptr %field", "call void @after("],
    );
}

#[test]
#[ignore = "needs LLVM"]
fn guaranteed_tail_call() {
    let text = "target triple = \"x86_64-unknown-linux-gnu\"\n".to_owned();
    let lowered = Lowered::new(&(text + &report("guaranteed-tail-call")), &[]);
    assert_in_order(
        &lowered.code("start"),
        &["relocate", "musttail call tailcc"],
    );
    assert_contains(&lowered.assembly("-O0"), "jmp\tstep");
}

#[test]
#[ignore = "needs LLVM"]
fn header_store_before_collection() {
    let code = Lowered::of("header-store-before-collection")
        .optimize()
        .code("temporary");
    assert_in_order(&code, &["@allocate", "store ptr @descriptor", "@collect"]);
}

#[test]
fn inline_asm() {
    let code = Lowered::of("inline-asm").code("fenced");
    assert_contains(&code, "call void asm sideeffect");
    assert_eq!(code.matches("gc.statepoint").count(), 1);
}

#[test]
fn many_live_references() {
    let size = |count: usize| {
        let (mut calls, mut uses) = (String::new(), String::new());
        for n in 0..count {
            writeln!(calls, "%o{n} = call ptr addrspace(1) @make()").unwrap();
            writeln!(uses, "store volatile ptr addrspace(1) %o{n}, ptr %out").unwrap();
        }
        let text = format!(
            "declare ptr addrspace(1) @make()\n\
             define void @table(ptr %out) gc \"statepoint-example\" {{\n{calls}{uses}ret void\n}}"
        );
        Lowered::new(&text, &[]).code("table").len()
    };
    assert!(size(2000) < 12 * size(200));
}

#[test]
fn self_loop_poll() {
    let code = Lowered::of("self-loop-poll").code("spin");
    let parts = [
        "again:",
        "phi ptr addrspace(1)",
        "@collect",
        "relocate",
        "br label %again",
    ];
    assert_in_order(&code, &parts);
}

#[test]
#[ignore = "needs LLVM"]
fn stack_map_in_shared_object() {
    let scratch = Lowered::of("stack-map-in-shared-object").0;
    let options = [
        "-relocation-model=pic",
        "-filetype=obj",
        "out.ll",
        "-o",
        "out.o",
    ];
    scratch.llvm("llc", &options).success();
    run(scratch
        .command("cc")
        .args(["-shared", "-Wl,-z,text", "out.o", "-o", "out.so"]))
    .success();
    let sections = scratch.llvm("llvm-readelf", &["-S", "out.so"]).success();
    assert_contains(&sections, ".llvm_stackmaps");
}

#[test]
fn switch_back_edges_poll() {
    let lowered = Lowered::of("switch-back-edges-poll");
    assert_in_order(&lowered.code("dispatch"), &["top:", "@collect", "switch"]);
    // Both blocks of the cycle lie between these two.
    assert_in_order(&lowered.code("machine"), &["even:", "@collect", "stop:"]);
}

#[test]
fn tail_marker_with_shadow_frame() {
    let code = Lowered::of("tail-marker-with-shadow-frame").code("hand_over");
    assert_contains(&code, "@finish");
    assert!(!code.contains(" tail "), "{code}");
}

#[test]
#[ignore = "needs LLVM"]
fn thread_local_root_chain() {
    let header = "target triple = \"x86_64-unknown-linux-gnu\"\n";
    let by_hand = header.to_owned() + &report("thread-local-root-chain");
    let automatic = format!(
        "{header}@llvm_gc_root_chain = external thread_local global ptr\n{}",
        report("local-in-alloca")
    );
    for lowered in [
        Lowered::new(&by_hand, &[]),
        Lowered::new(&automatic, &["--gc", "shadow"]),
    ] {
        let assembly = lowered.assembly("-O2");
        let uses: Vec<_> = assembly
            .lines()
            .filter(|line| line.contains("mov") || line.contains("lea") || line.contains("add"))
            .filter(|line| line.contains("llvm_gc_root_chain"))
            .collect();
        assert!(!uses.is_empty(), "{assembly}");
        let is_threads_own = |line: &&str| line.contains("TPOFF") || line.contains("@tlsdesc");
        assert!(uses.iter().all(is_threads_own), "{assembly}");
    }
}
