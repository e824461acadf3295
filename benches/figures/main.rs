//! Measures tenure beside LLVM, and writes the figures into `docs/performance.md`.
//!
//! `cargo bench --bench figures [-- SECTION...]` needs Linux, GNU time and LLVM's tools.

mod chart;
mod embedding;
mod heap;
mod inputs;
mod measure;
mod objects;
mod sections;
mod values;
mod walk;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Section = (&'static str, fn() -> Result<String>);

const PAGE: &str = "docs/performance.md";
const SECTIONS: [Section; 10] = [
    ("machine", sections::machine),
    ("build", objects::build),
    ("walk", walk::walk),
    ("values", values::values),
    ("speed", sections::speed),
    ("growth", sections::growth),
    ("embedding", embedding::embedding),
    ("jit", sections::jit),
    ("reclamation", sections::reclamation),
    ("footprint", sections::footprint),
];

fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Replaces what stands between a section's two comments.
fn publish(name: &str, figures: &str) -> Result<()> {
    let page = fs::read_to_string(project_file(PAGE))?;
    let (open, close) = (format!("<!-- figures: {name} -->"), "<!-- end -->");
    let missing = || format!("{PAGE} lacks `{open}` or the `{close}` after it");
    let (before, rest) = page.split_once(&open).ok_or_else(missing)?;
    let (_, after) = rest.split_once(close).ok_or_else(missing)?;
    let page = format!("{before}{open}\n\n{figures}\n{close}{after}");
    Ok(fs::write(project_file(PAGE), page)?)
}

fn main() -> ExitCode {
    let mut wanted: Vec<_> = env::args().skip(1).collect();
    // `cargo test --all-targets` also starts this program, but without the flag.
    if wanted.extract_if(.., |word| word == "--bench").count() == 0 {
        return ExitCode::SUCCESS;
    }
    let names = SECTIONS.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|word| !names.contains(&word.as_str())) {
        eprintln!("no section `{unknown}`; there are {}", names.join(", "));
        return ExitCode::from(2);
    }
    let mut status = ExitCode::SUCCESS;
    for (name, measure) in SECTIONS {
        if !wanted.is_empty() && !wanted.iter().any(|word| word == name) {
            continue;
        }
        println!("## {name}\n");
        let outcome = (|| {
            fs::create_dir_all(measure::folder())?;
            let figures = measure()?;
            println!("{figures}");
            publish(name, &figures)
        })();
        if let Err(error) = outcome {
            eprintln!("error: {error}\nThe page keeps its old figures for `{name}`.\n");
            status = ExitCode::FAILURE;
        }
    }
    status
}
