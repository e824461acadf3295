//! The compiler of Sprout, a small language with records, arrays, closures, generators, weak references and tagged integers.
//!
//! It builds plain loads, stores and calls. Roots, polls and barriers come from the strategy that
//! the command line names.

mod expression;
mod generator;
mod heap;
mod layout;
mod program;
mod syntax;
mod tagged;
mod types;
mod weak;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use tenure::Pipeline;
use tenure::strategy::{Config, Registry};

/// Compiles a Sprout program to lowered LLVM assembly.
#[derive(Parser)]
struct Arguments {
    /// The program.
    source: PathBuf,
    /// The strategy of the collector that it will be linked with.
    #[arg(long, default_value = "stress")]
    gc: String,
    /// A tenure.toml that defines the strategy.
    #[arg(long)]
    config: Option<PathBuf>,
    /// Print the IR as the front end built it, before lowering.
    #[arg(long)]
    no_lower: bool,
    /// Where to write the IR.
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
}

/// One that knows the strategy `sprout`: that of the collector, with the language's encoding of values.
fn pipeline(arguments: &Arguments) -> Result<Pipeline, Box<dyn Error>> {
    let own = Path::new("<sprout>");
    let collector = match &arguments.config {
        Some(config) => Config::load(config, Registry::linked()?)?.registry,
        None => Registry::linked()?,
    };
    let text = format!(
        "[strategy.sprout]\nextends = {:?}\n{}",
        arguments.gc,
        tagged::ENCODING
    );
    Ok(Pipeline::with_registry(
        Config::parse(text.as_bytes(), own, collector)?.registry,
    ))
}

fn compile(arguments: &Arguments) -> Result<(), Box<dyn Error>> {
    let path = arguments.source.display();
    let text =
        std::fs::read_to_string(&arguments.source).map_err(|why| format!("{path}: {why}"))?;
    let mut pipeline = pipeline(arguments)?;
    let gc = if arguments.no_lower {
        &arguments.gc
    } else {
        "sprout"
    };
    let mut module = syntax::parse(&text)
        .and_then(|forms| program::compile(pipeline.context_mut(), &forms, gc))
        .map_err(|mistake| format!("{path}:{mistake}"))?;
    if !arguments.no_lower {
        pipeline.lower(module)?;
        module = pipeline.split_coroutines(module)?;
    }
    Ok(pipeline.write(module, &arguments.output)?)
}

fn main() -> ExitCode {
    match compile(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
