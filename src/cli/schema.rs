//! `tenure schema`.

use std::path::Path;

use tenure_core::strategy::Config;

use crate::{Error, output};

/// Print the JSON Schema of tenure.toml, for an editor
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenure schema > tenure.schema.json")]
pub(super) struct Schema {}

impl Schema {
    pub(super) fn run(self) -> Result<(), Error> {
        output::write(Path::new("-"), |out| {
            out.write_all(Config::json_schema().as_bytes())
        })
    }
}
