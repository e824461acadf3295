//! `tenure strategies`.

use std::path::Path;

use tenure_core::strategy::Registry;

use super::driver::Driver;
use crate::{Error, output};

const EXAMPLES: &str = "\
Examples:
  tenure strategies
  tenure strategies card-marking > tenure.toml";

/// List the strategies, or print one as TOML
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Strategies {
    /// The strategy to print, with every key spelled out
    name: Option<String>,
}

impl Strategies {
    pub(super) fn run(self, driver: &mut Driver) -> Result<(), Error> {
        let registry = driver.pipeline.context().registry();
        let text = match &self.name {
            Some(name) => registry.to_toml(name)?,
            None => listing(registry)?,
        };
        output::write(Path::new("-"), |out| out.write_all(text.as_bytes()))
    }
}

fn listing(registry: &Registry) -> Result<String, Error> {
    let width = registry.names().map(|name| name.chars().count()).max();
    let width = width.unwrap_or(0).min(40);
    let lines = registry.names().map(|name| {
        Ok(format!(
            "{name:width$}  {}\n",
            registry.recipe(name)?.summary()
        ))
    });
    lines.collect()
}
