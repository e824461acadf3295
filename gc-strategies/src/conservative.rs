//! A collector that scans stacks and registers for anything that looks like a reference.

use tenure_core::register_plugin;
use tenure_core::strategy::{GcStrategy, InteriorPointers, NoOptions, Plugin, Roots, StrategySpec};

/// `gc "conservative"`: no stack maps and no moving, but the base of each live pointer stays visible.
#[derive(Debug)]
pub struct Conservative;

impl Plugin for Conservative {
    const NAME: &str = "conservative";
    const SUMMARY: &str = "Boehm style: no stack maps; bases stay visible on the stack";
    type Options = NoOptions;

    fn defaults(_: &NoOptions) -> Result<StrategySpec, String> {
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![1];
        spec.roots = Roots::named("none")?;
        spec.moving = false;
        spec.interior_pointers = InteriorPointers::Allow;
        Ok(spec)
    }

    fn instantiate(spec: StrategySpec, _: NoOptions) -> impl GcStrategy {
        spec
    }
}

register_plugin!(Conservative);
