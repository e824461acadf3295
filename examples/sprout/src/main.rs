//! The compiler of Sprout, a small language with records, arrays, closures and generators.
//!
//! It builds plain loads, stores and calls. Roots, polls and barriers come from the strategy that
//! the command line names.

mod expression;
mod generator;
mod heap;
mod program;
mod syntax;
mod types;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use tenure::Pipeline;

/// Compiles a Sprout program to lowered LLVM assembly.
#[derive(Parser)]
struct Arguments {
    /// The program.
    source: PathBuf,
    /// The strategy of the collector that it will be linked with.
    #[arg(long, default_value = "statepoint-example")]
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

fn compile(arguments: &Arguments) -> Result<(), Box<dyn Error>> {
    let path = arguments.source.display();
    let text =
        std::fs::read_to_string(&arguments.source).map_err(|why| format!("{path}: {why}"))?;
    let mut pipeline = match &arguments.config {
        Some(config) => Pipeline::with_config(config)?,
        None => Pipeline::new()?,
    };
    let mut module = syntax::parse(&text)
        .and_then(|forms| program::compile(pipeline.context_mut(), &forms, &arguments.gc))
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
