//! `tenure.toml`: what its keys mean, and what each mistake is told.

use std::fs;

use serde::{Deserialize, Serialize};
use tenure_core::Context;
use tenure_core::ir::{Global, Type};
use tenure_core::strategy::{
    Config, GcStrategy, Optimization, Plugin, Registry, Roots, StrategySpec,
};
use tenure_strategies as _;

/// A plugin with options, a derived library and one rule in Rust.
struct Base(StrategySpec);

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct BaseOptions {
    low: u32,
    high: u32,
}

impl GcStrategy for Base {
    fn spec(&self) -> &StrategySpec {
        &self.0
    }

    fn allows(&self, _: Optimization, _: &Context, _: tenure_core::ir::GlobalId) -> bool {
        false
    }
}

impl Plugin for Base {
    const NAME: &str = "base";
    const SUMMARY: &str = "Something to extend";
    type Options = BaseOptions;

    fn defaults(options: &BaseOptions) -> Result<StrategySpec, String> {
        if options.high > 99 {
            return Err("too high".to_owned());
        }
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![1, 2];
        spec.relocate_limit = options.low + options.high;
        spec.poll.hook = Some("poll".to_owned());
        spec.poll.only_if_defined = true;
        spec.barriers.read = Some("read".to_owned());
        spec.barriers.post_write = Some("write".to_owned());
        Ok(spec)
    }

    fn library(spec: &StrategySpec, _: &BaseOptions) -> Option<String> {
        Some(format!("; for {:?}", spec.address_spaces))
    }

    fn instantiate(spec: StrategySpec, _: BaseOptions) -> impl GcStrategy {
        Self(spec)
    }
}

fn plugins() -> Registry {
    let mut registry = Registry::default();
    registry.add_plugin::<Base>().unwrap();
    registry
}

fn load(text: &str) -> Registry {
    let config = Config::parse(text, "t.toml", plugins());
    config.unwrap_or_else(|error| panic!("{error}")).registry
}

fn spec(registry: &Registry, name: &str) -> StrategySpec {
    let context = Context::new(registry.clone());
    context
        .strategy(context.gc_name(name))
        .unwrap()
        .spec()
        .clone()
}

fn complaints(text: impl AsRef<[u8]>) -> String {
    Config::parse(text, "t.toml", plugins())
        .unwrap_err()
        .to_string()
}

const FAMILY: &str = r#"
[strategy.child]
extends = "parent"
address-spaces = [7]
barriers.read = false
options.high = 20

[strategy.parent]
extends = "base"
roots = "stack-slots"
barriers.pre-write = "before"
options.low = 3
"#;

#[test]
fn tables_merge_key_by_key_arrays_replace_and_false_removes() {
    let child = spec(&load(FAMILY), "child");
    assert_eq!(child.roots, Roots::named("stack-slots").unwrap());
    assert_eq!(child.address_spaces, [7]);
    assert_eq!(Vec::from_iter(child.barriers.hooks()), ["before", "write"]);
    assert_eq!(child.relocate_limit, 23);
    assert_eq!(child.library_text.unwrap(), "; for [7]");
}

#[test]
fn rust_rules_are_inherited() {
    let mut context = Context::new(load(&format!(
        "{FAMILY}[strategy.plain]\naddress-spaces = [1]"
    )));
    let module = context.add_module();
    let function = Global::function("f", context.function_type(Type::VOID, &[]));
    let function = context.add_global(module, function).unwrap();
    let inlines = |name| {
        let strategy = context.strategy(context.gc_name(name)).unwrap();
        strategy.allows(Optimization::Inline, &context, function)
    };
    assert_eq!(["plain", "child"].map(inlines), [true, false]);
}

#[test]
fn a_table_can_take_the_name_of_the_plugin_that_it_extends() {
    let registry =
        load("[strategy.base]\nextends = 'base'\nmoving = false\n[strategy.a]\nextends = 'base'");
    for name in ["base", "a"] {
        let spec = spec(&registry, name);
        assert_eq!((spec.moving, spec.address_spaces), (false, vec![1, 2]));
    }
    let replaced = spec(&load("[strategy.base]\naddress-spaces = [5]"), "base");
    assert_eq!(replaced.poll.hook, None);
}

#[test]
fn a_new_poll_hook_does_not_inherit_the_old_one_s_condition() {
    let conditional = |poll| {
        let registry = load(&format!(
            "[strategy.a]\nextends = 'base'\npoll = {{ {poll} }}"
        ));
        spec(&registry, "a").poll.only_if_defined
    };
    let polls = [
        "at = ['loops']",
        "hook = 'mine'",
        "hook = 'mine', only-if-defined = true",
    ];
    assert_eq!(polls.map(conditional), [true, false, true]);
}

#[test]
fn a_table_may_be_incomplete_if_another_completes_it() {
    let registry = load(
        "[strategy.part]\nmoving = false\n[strategy.a]\nextends = 'part'\naddress-spaces = [1]",
    );
    assert!(!spec(&registry, "a").moving);
}

#[test]
fn a_library_is_relative_to_the_file_and_need_not_be_utf8() {
    let folder = tempfile::tempdir().unwrap();
    let (config, library) = (folder.path().join("t.toml"), folder.path().join("h é.ll"));
    let tables = "[strategy.a]\nextends = 'base'\nlibrary = 'h é.ll'\n[strategy.b]\nextends = 'a'\nlibrary = false";
    fs::write(&config, tables).unwrap();
    fs::write(&library, b"; caf\xE9").unwrap();
    let registry = Config::load(config, plugins()).unwrap().registry;
    assert_eq!(spec(&registry, "a").library_text.unwrap(), "; caf\\E9");
    assert_eq!(
        registry.recipe("a").unwrap().library_file(),
        Some(&*library)
    );
    assert_eq!(spec(&registry, "b").library_text, None);
}

#[test]
fn a_printed_strategy_loads_back_the_same() {
    let odd = "[strategy.'a \"b\".c']\naddress-spaces = [1]\nleaf = ['x**?']\nlibrary-text = \"\\r\\n'''\\\\\"";
    let registry = load(&format!("{FAMILY}{odd}"));
    for name in registry.names() {
        let again = load(&registry.to_toml(name).unwrap());
        assert_eq!(spec(&again, name), spec(&registry, name), "{name}");
    }
}

#[test]
fn a_file_saved_on_windows_means_the_same() {
    let text = format!("{FAMILY}library-text = '''\n; one\n; two\n'''");
    let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    assert_eq!(spec(&load(&windows), "child"), spec(&load(&text), "child"));
}

#[test]
fn bytes_that_are_not_utf8_are_named_as_the_cause() {
    assert!(complaints(b"\n# caf\xE9").starts_with("t.toml:2: the file is not UTF-8"));
    assert!(complaints(b"\xFF\xFE[\0").starts_with("t.toml:1: the file is not UTF-8"));
}

#[test]
fn each_mistake_gets_its_line_and_what_is_allowed() {
    for (mistake, told) in [
        (
            "adress-spaces = [1]",
            "unknown key `adress-spaces`, expected one of `address-spaces`",
        ),
        ("extend = 'base'", "`extends`, `library`, `options`"),
        ("roots = 'registers'", "`shadow-stack`, `stack-slots`"),
        ("moving = 'yes'", "expected a boolean"),
        ("address-spaces = [-1]", "expected u32"),
        ("address-spaces = [16777216]", "past LLVM's last"),
        ("address-spaces = []", "nothing would be a reference"),
        ("roots = 'none'", "`moving = false`"),
        ("poll = 'hook'", "expected a table"),
        ("poll.at = ['exit']", "`entry`, `every-entry`, `loops`"),
        ("poll.hook = true", "a string, or `false`"),
        ("poll.hook = '@poll'", "without the `@`"),
        ("poll.hook = 'llvm.trap'", "cannot be the name of a hook"),
        ("moving =\u{A0}true", "U+00A0"),
        ("roots = “none”", "U+201C"),
        ("```", "Markdown fence"),
        ("leaf = ['@f']", "without the `@`"),
        ("leaf = 'f'", "expected an array"),
        ("leaf = ['p*']", "the poll hook `poll` may collect"),
        ("barriers.write = 'w'", "`pre-write`, `post-write`"),
        (
            "barriers.elide = ['all']",
            "`fresh-object`, `null-value`, `repeated-object`",
        ),
        (
            "barriers.copy = 'read'",
            "both `barriers.read` and `barriers.copy`",
        ),
        ("library = 'absent.ll'", "cannot read absent.ll"),
        (
            "library = 'a.ll'\nlibrary-text = ''",
            "either `library` or `library-text`",
        ),
        ("options.lo = 1", "expected `low` or `high`"),
        ("options.low = 'x'", "option `low`: invalid type"),
        ("options.high = 100", "option `high`: too high"),
        ("[stratgy.b]", "one of `strategy`, `diagnostics`"),
        ("[diagnostics.warn]", "expected `allow` or `deny`"),
        ("moving = ", "string values must be quoted"),
    ] {
        let said = complaints(format!("[strategy.a]\nextends = 'base'\n{mistake}\n"));
        assert!(
            said.starts_with("t.toml:3: ") && said.contains(told),
            "{mistake}: {said}"
        );
        assert_eq!(said.lines().count(), 1, "{said}");
    }
}

#[test]
fn all_bad_keys_are_reported_at_once() {
    let said = complaints("[strategy.a]\nroots = 1\nmove = true\n[strategy.b]\nleaf = 'f'");
    let lines: Vec<_> = said.lines().map(|line| &line[..8]).collect();
    assert_eq!(lines, ["t.toml:2", "t.toml:3", "t.toml:5"]);
}

#[test]
fn what_cannot_be_extended_is_explained_once() {
    assert_eq!(
        complaints("[strategy.a]\nextends = 'bsae'\n[strategy.c]\nextends = 'a'"),
        "t.toml:2: unknown strategy `bsae`; did you mean `base`?"
    );
    assert_eq!(
        complaints("[strategy]\nb.extends = 'a'\na.extends = 'b'\nc.extends = 'a'"),
        "t.toml:2: `extends` goes in a circle: b -> a -> b"
    );
    // A table's own name means the plugin that it replaces, which this program lacks.
    assert_eq!(
        complaints("strategy.mine.extends = 'mine'"),
        "t.toml:1: unknown strategy `mine`"
    );
    assert!(
        complaints("[strategy.a]\naddress-spaces = [1]\noptions.x = 1")
            .contains("extends no plugin")
    );

    let links = (0..65).map(|n| format!("strategy.s{n}.extends = 's{}'\n", n + 1));
    let chain = links.collect::<String>() + "strategy.s65.extends = 'base'";
    assert!(complaints(chain).contains("more than 64 tables"));
}
