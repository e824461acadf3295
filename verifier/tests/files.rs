//! Verifies each file in `files/`. A line that draws a finding ends with `; error: CODE` or
//! `; warning: CODE`, and no other line may draw one.
//!
//! `UPDATE_EXPECT=1 cargo test -p tenure-verifier` rewrites those marks.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, Location, SourceId};
use tenure_core::ir::{Body, GlobalId, ModuleId, Opcode};
use tenure_core::strategy::{Config, GcStrategy, NoOptions, Plugin, Registry, StrategySpec};
use tenure_strategies as _;
use tenure_verifier::{CODES, verify, verify_structure};

const MARKS: [&str; 2] = [" ; error: ", " ; warning: "];

/// A strategy with a rule of its own.
struct NoFences(StrategySpec);

impl Plugin for NoFences {
    const NAME: &str = "no-fences";
    const SUMMARY: &str = "forbids fences";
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

impl GcStrategy for NoFences {
    fn spec(&self) -> &StrategySpec {
        &self.0
    }

    fn check(&self, _: &Context, _: GlobalId, body: &Body) -> Vec<Diagnostic> {
        let fences = body
            .all_insts()
            .filter(|&inst| body.opcode(inst) == Opcode::Fence);
        fences
            .map(|fence| Diagnostic::error("fence", "no fences").at_inst(body, fence))
            .collect()
    }
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files")
}

fn files() -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(folder())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths: BTreeSet<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == "ll"))
        .collect();
    paths
        .into_iter()
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn findings(text: &str, check: fn(&Context, ModuleId) -> Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut registry = Registry::linked().unwrap();
    registry.add_plugin::<NoFences>().unwrap();
    let config = Config::load(folder().join("tenure.toml"), registry).unwrap();
    let mut context = Context::new(config.registry);
    match tenure_text::parse(&mut context, SourceId(0), text.as_bytes()) {
        Ok(module) => check(&context, module),
        Err(finding) => vec![finding],
    }
}

fn line_at(text: &str, location: Location) -> usize {
    text[..location.offset as usize].matches('\n').count()
}

/// The text with the marks that its findings call for.
fn marked(text: &str) -> String {
    let unmarked = |line: &str| {
        let end = MARKS.iter().filter_map(|mark| line.find(mark)).min();
        line[..end.unwrap_or(line.len())].to_owned()
    };
    let mut lines: Vec<_> = text.lines().map(unmarked).collect();
    for finding in findings(text, verify) {
        let line = &mut lines[line_at(text, finding.location.unwrap())];
        line.extend([MARKS[usize::from(!finding.is_error())], &finding.code]);
    }
    lines.join("\n") + "\n"
}

#[test]
fn findings_are_on_the_marked_lines() {
    let mut differences = Vec::new();
    for (path, text) in files() {
        let actual = marked(&text);
        if std::env::var_os("UPDATE_EXPECT").is_some() {
            fs::write(&path, actual).unwrap();
            continue;
        }
        for (number, (expected, actual)) in (1..).zip(text.lines().zip(actual.lines())) {
            if expected != actual {
                differences.push(format!(
                    "{}:{number}\n- {expected}\n+ {actual}",
                    path.display()
                ));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn every_code_has_a_case() {
    let all: String = files().into_iter().map(|(_, text)| text).collect();
    for code in CODES {
        assert!(
            MARKS
                .iter()
                .any(|mark| all.contains(&format!("{mark}{}\n", code.name))),
            "{}",
            code.name
        );
    }
}

#[test]
fn a_stale_use_shows_its_definition_and_the_safepoint_between() {
    let text = fs::read_to_string(folder().join("stale.ll")).unwrap();
    let line = |location| text.lines().nth(line_at(&text, location)).unwrap();
    let found = findings(&text, verify);
    let finding = found
        .iter()
        .find(|finding| finding.message.contains("`%merged`"))
        .unwrap();
    let labelled: Vec<_> = finding
        .labels
        .iter()
        .map(|label| line(label.location))
        .collect();
    assert!(labelled[0].contains("%loaded = load"), "{labelled:?}");
    assert!(
        labelled[1].contains("%between = call token"),
        "{labelled:?}"
    );
    assert!(finding.help.as_ref().unwrap().contains("`%loaded`"));
}

#[test]
fn structure_alone_needs_no_strategy() {
    let text = "define void @f() gc \"unheard-of\" {\n  ret void\n}\n";
    assert_eq!(findings(text, verify_structure), []);
    assert_eq!(findings(text, verify)[0].code, "unknown-strategy");
}
