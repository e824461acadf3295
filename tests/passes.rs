//! The files of `passes/`, each run under several strategies of `passes/tenure.toml`.
//!
//! `; run: ARGUMENTS` gives the command. A line `; [STRATEGIES] CLAIM` is about the output for the
//! function that follows it. A claim is `N TEXT`, which occurs exactly N times, or `A .. B .. C`,
//! which occur in this order. `; [STRATEGIES] stats: TEXT` must be among the statistics.

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use support::judge::check_all;
use support::{Outcome, Scratch, assert_contains, project_file, project_files, run};
use tenure::ir::GlobalId;
use tenure::strategy::{GcStrategy, NoOptions, Optimization, Plugin, Registry, StrategySpec};
use tenure::{Context, Pipeline};

struct Claim<'a> {
    strategy: &'a str,
    function: &'a str,
    text: &'a str,
}

/// `@name(` of a `define` line.
fn defined_name(line: &str) -> Option<&str> {
    let name = &line[line.find('@').filter(|_| line.starts_with("define"))?..];
    Some(&name[..=name.find('(')?])
}

fn claims(file: &str) -> Vec<Claim<'_>> {
    let (mut claims, mut function) = (Vec::new(), "");
    for line in file.lines().rev() {
        function = defined_name(line).unwrap_or(function);
        if let Some((strategies, text)) =
            line.strip_prefix("; [").and_then(|it| it.split_once("] "))
        {
            claims.extend(strategies.split(' ').map(|strategy| Claim {
                strategy,
                function,
                text,
            }));
        }
    }
    claims
}

impl Claim<'_> {
    fn check(&self, outcome: &Outcome) {
        if let Some(expected) = self.text.strip_prefix("stats: ") {
            let words: Vec<_> = outcome.stderr.split_whitespace().collect();
            return assert_contains(&words.join(" "), expected);
        }
        let lines = outcome.stdout.lines();
        let lines = lines.skip_while(|&line| defined_name(line) != Some(self.function));
        let code = Vec::from_iter(lines.skip(1).take_while(|&line| line != "}")).join("\n");
        assert!(!code.is_empty(), "{} is gone", self.function);
        let count = self.text.split_once(' ');
        let holds = match count.and_then(|(count, text)| Some((count.parse::<usize>().ok()?, text)))
        {
            Some((count, text)) => code.matches(text).count() == count,
            None => (self.text.split(" .. "))
                .try_fold(code.as_str(), |rest, part| Some(rest.split_once(part)?.1))
                .is_some(),
        };
        assert!(
            holds,
            "[{}] {} in {}\n{code}",
            self.strategy, self.text, self.function
        );
    }
}

/// Checks the claims of a file, and passes each output and its strategy to `then`.
fn check_file(path: &Path, then: impl Fn(&Scratch, &str, &str)) {
    let file = fs::read_to_string(path).unwrap();
    let command = file.lines().find_map(|line| line.strip_prefix("; run: "));
    let claims = claims(&file);
    assert!(!claims.is_empty());
    for strategy in BTreeSet::from_iter(claims.iter().map(|claim| claim.strategy)) {
        let scratch = Scratch::new();
        let mut tenure = scratch.tenure_command();
        tenure
            .args(command.unwrap().split(' '))
            .arg(path)
            .arg("--stats");
        tenure
            .arg("--config")
            .arg(project_file("tests/passes/tenure.toml"));
        if strategy != "as-written" {
            tenure.args(["--gc", strategy]);
        }
        let outcome = run(&mut tenure).with_status(0);
        let relevant = claims.iter().filter(|claim| claim.strategy == strategy);
        relevant.for_each(|claim| claim.check(&outcome));
        then(&scratch, &outcome.stdout, strategy);
    }
}

#[test]
fn claims_hold() {
    check_all(&project_files("tests/passes", "ll"), |path| {
        check_file(path, |scratch, output, _| {
            scratch.write("out.ll", output);
            scratch.tenure(&["opt", "out.ll"]).success();
        });
    });
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_accepts_the_output() {
    check_all(&project_files("tests/passes", "ll"), |path| {
        check_file(path, |scratch, output, strategy| {
            let known = output.replace(&format!("gc \"{strategy}\""), "gc \"statepoint-example\"");
            scratch.write("out.ll", known);
            let verdict = scratch.llvm("opt", &["-passes=verify", "-disable-output", "out.ll"]);
            // Bad debug info only draws a warning.
            assert_eq!(verdict.with_status(0).stderr, "");
        });
    });
}

/// Anywhere else, the time that `llc` takes grows with the square of the number of functions.
#[test]
fn the_statepoint_is_declared_before_all_other_functions() {
    let scratch = Scratch::new();
    scratch.write(
        "in.ll",
        "declare void @collect()\n\
         define void @f() gc \"statepoint-example\" {\n  call void @collect()\n  ret void\n}\n",
    );
    let lowered = scratch.tenure(&["lower", "in.ll"]).success();
    let is_function = |line: &&str| line.starts_with("declare ") || line.starts_with("define ");
    let first = lowered.lines().find(is_function).unwrap();
    assert_contains(first, "@llvm.experimental.gc.statepoint");
}

#[test]
fn only_relocates_outside_space_one_need_another_gc_name() {
    let scratch = Scratch::new();
    scratch.write("tenure.toml", "[strategy.s]\naddress-spaces = [3]");
    let text = r#"declare void @collect()
        define void @leaf() gc "s" { ret void }
        define ptr addrspace(3) @keep(ptr addrspace(3) %p) gc "s" {
          call void @collect()
          ret ptr addrspace(3) %p
        }"#;
    scratch.write("in.ll", text);
    let for_linker = scratch.tenure(&["lower", "in.ll"]).success();
    assert_eq!(for_linker.matches("gc \"shadow-stack\"").count(), 2);
    let for_jit = scratch
        .tenure(&["lower", "in.ll", "--jit=tables"])
        .success();
    assert_eq!(for_jit.matches("gc \"statepoint-example\"").count(), 2);
}

fn lower_with_hooks(hooks: &str) -> Outcome {
    let scratch = Scratch::new();
    let caller =
        "define void @f() gc \"s\" {\n  %p = call ptr addrspace(1) @new()\n  ret void\n}\n";
    scratch.write("in.ll", format!("{caller}{hooks}"));
    let strategy = "[strategy.s]\naddress-spaces = [1]\nallocators = ['new', 'retry']";
    scratch.write("tenure.toml", strategy);
    scratch.tenure(&["lower", "in.ll", "--format", "short"])
}

#[test]
fn hooks_that_call_each_other_are_refused() {
    let hook = |name, callee| {
        format!(
            "define ptr addrspace(1) @{name}() {{\n  %p = call ptr addrspace(1) @{callee}()\n  \
             ret ptr addrspace(1) %p\n}}\n"
        )
    };
    let message = lower_with_hooks(&(hook("new", "retry") + &hook("retry", "retry"))).failure(1);
    assert_contains(&message, "in.ll:9:");
    assert_contains(&message, "error[recursive-hook]: the hook `@retry`");
}

#[test]
fn a_hook_that_cannot_be_inlined_is_called_only_if_it_is_managed() {
    let hook = |clause| {
        format!(
            "declare ptr addrspace(1) @slow(ptr)\ndeclare i64 @size()\n\
             define ptr addrspace(1) @new() {clause} {{\n  %n = call i64 @size()\n  \
             %buffer = alloca i8, i64 %n\n  %p = call ptr addrspace(1) @slow(ptr %buffer)\n  \
             ret ptr addrspace(1) %p\n}}\n"
        )
    };
    let message = lower_with_hooks(&hook("")).failure(1);
    assert_contains(&message, "in.ll:2:");
    assert_contains(&message, "error[hook-not-inlinable]");
    assert_contains(
        &lower_with_hooks(&hook("gc \"s\"")).success(),
        "@new, i32 0",
    );
}

#[test]
#[ignore = "needs LLVM"]
fn a_call_that_only_has_the_name_of_a_guard_stays() {
    let scratch = Scratch::new();
    scratch.write(
        "in.ll",
        "declare i64 @tenure.bits()\n\
         define i64 @f() gc \"statepoint-example\" {\n  %n = call i64 @tenure.bits()\n  ret i64 %n\n}\n",
    );
    let lowered = scratch.tenure(&["lower", "in.ll", "--optimize"]).success();
    assert_contains(&lowered, "@tenure.bits, i32 0");
}

/// A strategy that keeps every frame, as one whose runtime inspects the stack might.
struct KeepsFrames(StrategySpec);

impl GcStrategy for KeepsFrames {
    fn spec(&self) -> &StrategySpec {
        &self.0
    }

    fn allows(&self, optimization: Optimization, _: &Context, _: GlobalId) -> bool {
        optimization != Optimization::Inline
    }
}

impl Plugin for KeepsFrames {
    const NAME: &str = "keeps-frames";
    const SUMMARY: &str = "Refuses inlining";
    type Options = NoOptions;

    fn defaults(_: &NoOptions) -> Result<StrategySpec, String> {
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![1];
        Ok(spec)
    }

    fn instantiate(spec: StrategySpec, _: NoOptions) -> impl GcStrategy {
        Self(spec)
    }
}

#[test]
fn a_plugin_can_forbid_inlining() {
    let passes = tenure::passes::builtin_passes();
    let inline = passes.iter().find(|pass| pass.name() == "inline").unwrap();
    for (strategy, inlined) in [("statepoint-example", 1), (KeepsFrames::NAME, 0)] {
        let mut registry = Registry::linked().unwrap();
        registry.add_plugin::<KeepsFrames>().unwrap();
        let mut pipeline = Pipeline::with_registry(registry);
        let text = format!(
            "define void @f() gc \"{strategy}\" {{\n  ret void\n}}\n\
             define void @g() gc \"{strategy}\" {{\n  call void @f()\n  ret void\n}}"
        );
        let module = pipeline.parse("in.ll", text).unwrap();
        pipeline.run_pass(module, &**inline).unwrap();
        assert_eq!(pipeline.stats().counts["calls inlined"], inlined);
    }
}
