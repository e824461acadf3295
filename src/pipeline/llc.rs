//! Running `llc` on a lowered module, and finding the function on which it fails.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::ir::ModuleId;

use super::{CompileOptions, Pipeline};
use crate::{Error, llvm};

/// Options of `llc` that would make its output something else than the module was lowered for.
const OWN_OPTIONS: [&str; 4] = ["filetype", "march", "mtriple", "o"];

pub(super) fn check_options(options: &CompileOptions) -> Result<(), Error> {
    llvm::check_level(options.level)?;
    for argument in options.llc_arguments.iter().map(|it| it.to_string_lossy()) {
        let name = argument
            .strip_prefix('-')
            .and_then(|it| it.trim_start_matches('-').split('=').next());
        if name.is_some_and(|it| OWN_OPTIONS.contains(&it)) {
            return Err(Error::Usage(format!(
                "tenure sets `{argument}` of `llc` itself; `--target` picks the machine"
            )));
        }
    }
    Ok(())
}

impl Pipeline {
    pub(super) fn run_llc(
        &mut self,
        module: ModuleId,
        options: &CompileOptions,
    ) -> Result<Vec<u8>, Error> {
        let tool = llvm::find_tool("llc")?;
        let text = self.phase("print", |this| {
            llvm::spool(|out| tenure_text::print(&this.context, module, out))
        });
        let llc = Llc {
            tool: &tool,
            options,
            triple: self
                .context
                .module(module)
                .triple
                .as_deref()
                .filter(|it| !it.is_empty())
                .map(|it| format!("-mtriple={}", String::from_utf8_lossy(it))),
            text: text.map_err(Error::io("write", "a temporary file"))?,
        };
        let output = self.phase("llc", |_| llc.command()?.output());
        let Output {
            status,
            stdout,
            stderr,
        } = output.map_err(Error::io("run", tool.display()))?;
        let messages = String::from_utf8_lossy(&stderr);
        if status.success() {
            let warning = Diagnostic::warning("tool", format!("llc says: {}", messages.trim_end()));
            self.report(Vec::from_iter((!messages.is_empty()).then_some(warning)))?;
            return Ok(stdout);
        }
        let complaint = messages
            .lines()
            .find(|it| is_complaint(it))
            .or(messages.lines().next());
        let failure = format!("({status}): {}", complaint.unwrap_or_default());
        let name = self.phase("llc", |_| llc.failing_function()).ok().flatten();
        let function = name.and_then(|it| Some((self.context.find_global(module, &it)?, it)));
        Err(match function {
            Some((function, name)) => {
                let message = format!(
                    "{} failed on `@{}` {failure}",
                    tool.display(),
                    excerpt(name.as_bytes())
                );
                self.refuse(Diagnostic::error("tool", message).in_global(&self.context, function))
            }
            None => Error::Tool(format!("{} failed {failure}", tool.display())),
        })
    }
}

fn is_complaint(line: &str) -> bool {
    line.contains("error:") || line.starts_with("LLVM ERROR")
}

struct Llc<'a> {
    tool: &'a Path,
    options: &'a CompileOptions,
    /// Only as an option does `llc` complete a short triple. In the module, `x86_64-windows-msvc` means ELF.
    triple: Option<String>,
    text: File,
}

impl Llc<'_> {
    fn command(&self) -> io::Result<Command> {
        let mut text = self.text.try_clone()?;
        text.rewind()?;
        let mut command = Command::new(self.tool);
        command
            .arg(format!("-O{}", self.options.level))
            .args([
                "-relocation-model=pic",
                "-function-sections",
                "-data-sections",
            ])
            .args(&self.triple)
            .args(&self.options.llc_arguments)
            .args(["-filetype=obj", "-", "-o", "-"])
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .stdin(text);
        Ok(command)
    }

    /// Few of its messages name a function. So this runs it again, and has it announce each pass.
    fn failing_function(&self) -> io::Result<Option<String>> {
        let mut command = self.command()?;
        command.arg("-debug-pass=Executions").stdout(Stdio::null());
        let mut child = command.stderr(Stdio::piped()).spawn()?;
        let (mut current, mut has_failed) = (None, false);
        for line in child
            .stderr
            .take()
            .into_iter()
            .flat_map(|it| BufReader::new(it).split(b'\n'))
        {
            let Ok(line) = line else { break };
            let line = String::from_utf8_lossy(&line);
            if line.starts_with('[') && !has_failed {
                let name = line
                    .split_once("' on Function '")
                    .and_then(|it| it.1.strip_suffix("'..."));
                current = name.map(str::to_owned);
            } else {
                has_failed |= is_complaint(&line);
            }
        }
        child.wait().map(|_| current)
    }
}
