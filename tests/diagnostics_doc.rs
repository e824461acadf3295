//! Each example in `docs/diagnostics.md` draws its code, on the line that it marks.

mod support;

use std::fs;

use support::{Scratch, project_file, run};
use tenure_core::Context;
use tenure_core::strategy::{Registry, Roots, StrategySpec};
use tenure_verifier::CODES;

/// The command line cannot draw it, so it has a test of its own.
const ONLY_FROM_RUST: &str = "invalid-strategy";

struct Section {
    code: String,
    /// All that follows the heading.
    text: String,
}

fn sections() -> Vec<Section> {
    let page = fs::read_to_string(project_file("docs/diagnostics.md")).unwrap();
    let sections = page.split("\n### `").skip(1).map(|section| {
        let (code, text) = section.split_once("`\n").unwrap();
        let text = text.split("\n## ").next().unwrap();
        Section {
            code: code.to_owned(),
            text: text.to_owned(),
        }
    });
    sections.collect()
}

impl Section {
    /// The words after each opening fence, and the text of that block.
    fn blocks(&self) -> impl Iterator<Item = (&str, &str)> {
        let fenced = self.text.split("\n```").skip(1).step_by(2);
        fenced.map(|block| block.split_once('\n').unwrap())
    }

    fn says(&self, words: &str) -> bool {
        self.text.replace('\n', " ").contains(words)
    }

    /// Runs the example, and says what is wrong with its outcome.
    fn complaint(&self) -> Option<String> {
        let scratch = Scratch::new();
        let (mut line, mut place) = ("tenure lower a.ll", String::new());
        for (info, text) in self.blocks() {
            let Some((_, name)) = info.split_once(" title=") else {
                line = text;
                continue;
            };
            scratch.write(name, text);
            if let Some(marked) = text.lines().position(|line| line.ends_with("; <-")) {
                place = format!("{name}:{}:", marked + 1);
            }
        }
        let (variables, arguments) = line.split_once("tenure ").unwrap();
        let mut command = scratch.tenure_command();
        command.envs(
            variables
                .split_whitespace()
                .filter_map(|word| word.split_once('=')),
        );
        let outcome = run(command
            .args(arguments.split(' '))
            .args(["--format", "short"]));
        let is_warning = self.says("A warning:");
        let heading = format!(
            "{}[{}]",
            if is_warning { "warning" } else { "error" },
            self.code
        );
        let first = outcome.stderr.lines().next().unwrap_or_default();
        let is_right = first.starts_with(&place)
            && first.contains(&heading)
            && (outcome.status == Some(0)) == is_warning;
        (!is_right).then(|| {
            format!(
                "wanted {place} {heading}, got {:?}: {}",
                outcome.status, outcome.stderr
            )
        })
    }
}

#[test]
fn each_example_draws_its_code() {
    let sections = sections()
        .into_iter()
        .filter(|section| section.code != ONLY_FROM_RUST);
    let complaints: Vec<_> = sections.filter_map(|section| section.complaint()).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn a_strategy_made_in_rust_can_be_invalid() {
    let mut spec = StrategySpec::default();
    spec.address_spaces = vec![1];
    spec.roots = Roots::named("none").unwrap();
    let mut registry = Registry::default();
    let added = registry.add_spec("mylang", spec);
    let context = Context::new(registry);
    let error = added
        .err()
        .or(context.strategy(context.gc_name("mylang")).err().cloned());
    assert_eq!(error.unwrap().to_diagnostic().code, ONLY_FROM_RUST);
}

#[test]
fn the_page_has_each_code_and_says_which_can_be_allowed() {
    let sections = sections();
    let of_lowering = tenure_passes::ALLOWABLE_ERRORS
        .iter()
        .map(|&name| (name, true));
    for (name, allowable) in CODES
        .iter()
        .map(|code| (code.name, code.allowable))
        .chain(of_lowering)
    {
        let section = sections.iter().find(|section| section.code == name);
        let says_so = section.map(|section| section.says("It can be allowed."));
        assert_eq!(says_so, Some(allowable), "{name}");
    }
}
