//! `tenure compile`.

use std::path::{Path, PathBuf};

use super::driver::Driver;
use super::options::{InputOptions, LlcOptions, parse_table};
use crate::Error;
use crate::output::{self, is_standard_stream};
use crate::table::Table;

const EXAMPLES: &str = "\
Examples:
  tenure compile program.ll --optimize -o program.o
  tenure compile program.ll --target aarch64-linux-gnu --llc=-mcpu=neoverse-n1
  tenure compile program.ll -o program.o --depfile program.d";

/// Lower a module, and compile it to an object file with a compact table of roots
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Compile {
    /// LLVM assembly or bitcode; `-` is standard input
    file: PathBuf,

    #[command(flatten)]
    input: InputOptions,
    /// Write to this file, which a failed run leaves as it was [default: FILE's name, with .o]
    #[arg(long, short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Compile for this triple, whatever the module names
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    #[command(flatten)]
    llc: LlcOptions,
    /// The table of roots: `compact`, `llvm`, or the name of a strategy that writes its own
    #[arg(long, value_name = "TABLE", value_parser = parse_table)]
    table: Option<Table>,
    /// Write the files that the output depends on to this one, for Make or Ninja
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
}

impl Compile {
    pub(super) fn run(self, driver: &mut Driver) -> Result<(), Error> {
        let out = match (&self.output, self.file.file_name()) {
            (Some(path), _) => path.clone(),
            (None, Some(name)) if !is_standard_stream(&self.file) => {
                Path::new(name).with_extension("o")
            }
            _ => return Err(Error::Usage("name the output, with `-o OUT`".into())),
        };
        let mut sources = driver.pipeline.configuration_files().to_vec();
        sources.splice(
            ..0,
            (!is_standard_stream(&self.file)).then(|| self.file.clone()),
        );
        for written in self.depfile.iter().chain([&out]) {
            let mut inputs = sources.iter().chain([&self.file]);
            inputs.try_for_each(|input| output::refuse_to_replace(input, written))?;
        }
        self.input.spare(&self.file)?;
        if self
            .depfile
            .as_ref()
            .is_some_and(|it| output::is_same_destination(it, &out))
        {
            return Err(Error::Usage(
                "`--depfile` and `-o` name the same file".into(),
            ));
        }
        let rule = self
            .depfile
            .as_ref()
            .map(|_| rule(&out, &sources))
            .transpose()?;

        let module = driver.read(&self.file)?;
        if let Some(triple) = self.target {
            let contents = driver.pipeline.context_mut().module_mut(module);
            (contents.triple, contents.data_layout) = (Some(triple.into_bytes().into()), None);
        }
        let module = driver.prepare_for_lowering(module, &self.input)?;
        let options = self.llc.with_table(self.table.unwrap_or_default());
        let object = driver.pipeline.compile(module, &options)?;
        // First, since a newer object would hide that its rule is missing.
        if let Some((path, rule)) = self.depfile.zip(rule) {
            output::write(&path, |out| out.write_all(&rule))?;
        }
        driver.write_object(&object, &out)
    }
}

/// A rule for Make, and an empty one for each source, so that removing one stops no build.
fn rule(target: &Path, sources: &[PathBuf]) -> Result<Vec<u8>, Error> {
    let sources = sources.iter().map(|it| escape(it));
    let sources = sources.collect::<Result<Vec<_>, _>>()?;
    let mut text = [&escape(target)?[..], b": ", &sources.join(&b' '), b"\n"].concat();
    for source in sources {
        text.extend([&source[..], b":\n"].concat());
    }
    Ok(text)
}

fn escape(path: &Path) -> Result<Vec<u8>, Error> {
    let mut escaped = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b'\n' | b'\r' | b'\t' | b';' | b'|' | b'=' => {
                return Err(Error::Usage(format!(
                    "a rule for Make cannot name {path:?}"
                )));
            }
            b' ' | b'#' | b':' => {
                let backslashes = escaped.iter().rev().take_while(|&&it| it == b'\\').count();
                escaped.resize(escaped.len() + backslashes + 1, b'\\');
            }
            b'$' => escaped.push(b'$'),
            _ => {}
        }
        escaped.push(byte);
    }
    Ok(escaped)
}
