//! `tenure strategies`, and the consistency check for plugin authors.

use tenure::ir::GlobalId;
use tenure::strategy::{
    Config, GcStrategy, Managed, NoOptions, Optimization, Plugin, Registry, StrategySpec,
};
use tenure::{Context, Pipeline};

use crate::samples;
use crate::support::assert_contains;

#[test]
fn each_printed_strategy_lowers_byte_for_byte_alike() {
    let scratch = samples();
    let table = "[strategy.mine]\nextends = 'satb'\nroots = 'stack-slots'\nbarriers.copy = false\n\
                 poll.hook = 'poll'\nlibrary = 'hooks.ll'";
    scratch.write("tenure.toml", table);
    scratch.write(
        "hooks.ll",
        "define void @poll() {\r\n  fence seq_cst ; \\ '''\r\n  ret void\r\n}",
    );
    let listing = scratch.tenure(&["strategies"]).success();
    assert_contains(&listing, "From tenure.toml; extends satb");
    assert_eq!(listing.lines().count(), 14);
    for name in listing.lines().filter_map(|line| line.split(' ').next()) {
        scratch.write(
            "elsewhere/printed.toml",
            scratch.tenure(&["strategies", name]).success(),
        );
        let lower = |config| {
            scratch
                .tenure(&["lower", "good.ll", "--gc", name, "--config", config])
                .success()
        };
        assert_eq!(
            lower("elsewhere/printed.toml"),
            lower("tenure.toml"),
            "{name}"
        );
    }
}

#[test]
fn options_reach_the_barrier_and_names_stay_names() {
    let scratch = samples();
    let options = r#"{ card-shift = 12, table = "my \"table\"\n$shift" }"#;
    scratch.write(
        "tenure.toml",
        format!("[strategy.mine]\nextends = 'card-marking'\noptions = {options}"),
    );
    let lowered = scratch.tenure(&["lower", "good.ll", "--gc=mine"]).success();
    assert_contains(
        &lowered,
        r#"@"my \22table\22\0A$shift" = external global ptr"#,
    );
    assert!(
        lowered
            .lines()
            .any(|line| line.contains("lshr") && line.ends_with(", 12")),
        "{lowered}"
    );

    scratch.write(
        "tenure.toml",
        "[strategy.mine]\nextends = 'card-marking'\noptions.card-shift = 64",
    );
    let said = scratch.tenure(&["strategies", "--format=short"]).failure(2);
    assert_contains(
        &said,
        "tenure.toml:3:22: error[config]: option `card-shift`",
    );
}

#[test]
fn every_built_in_strategy_is_consistent() {
    let mut pipeline = Pipeline::new().unwrap();
    for name in Registry::linked().unwrap().names() {
        pipeline
            .check_strategy(name)
            .unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}

/// Its queries contradict its keys.
struct Careless(StrategySpec);

impl GcStrategy for Careless {
    fn spec(&self) -> &StrategySpec {
        &self.0
    }

    fn is_managed_pointer(&self, _: u32) -> Managed {
        Managed::No
    }

    fn allows(&self, _: Optimization, _: &Context, _: GlobalId) -> bool {
        true
    }
}

impl Plugin for Careless {
    const NAME: &str = "careless";
    const SUMMARY: &str = "Contradicts itself";
    type Options = NoOptions;

    fn defaults(_: &NoOptions) -> Result<StrategySpec, String> {
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![4];
        Ok(spec)
    }

    fn instantiate(spec: StrategySpec, _: NoOptions) -> impl GcStrategy {
        Self(spec)
    }
}

#[test]
fn the_consistency_check_finds_contradictions_and_bad_libraries() {
    let mut registry = Registry::linked().unwrap();
    registry.add_plugin::<Careless>().unwrap();
    let tables = "[strategy.garbled]\nextends = 'coreclr'\nlibrary-text = 'defin'\n\
                  [strategy.mistyped]\nextends = 'satb'\nlibrary-text = 'declare i8 @tenure.satb.write()'";
    let mut pipeline =
        Pipeline::with_registry(Config::parse(tables, "t.toml", registry).unwrap().registry);
    for (name, told) in [
        ("careless", "lists address space 4"),
        ("careless", "skip relocation"),
        ("garbled", "<library of garbled>:1:1: error"),
        ("mistyped", "hook-signature"),
    ] {
        assert_contains(
            &pipeline.check_strategy(name).unwrap_err().to_string(),
            told,
        );
    }
}
