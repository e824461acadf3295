//! Text in, text and findings out: what the C API and the Python package both call.

mod threads;

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::ModuleId;

use crate::explanation::Explanation;
use crate::findings::{Format, Sources};
use crate::{Error, Finding, Pipeline};

/// A pipeline is dropped once it has read this much. That frees all that its modules left behind,
/// types and names too, and costs less than collecting them.
const BYTES_PER_PIPELINE: u64 = 1 << 18;

/// What holds for every module of a [`Session`]. Each is the option of the command with that name.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// The text of a `tenure.toml`.
    pub config: Option<String>,
    /// The file to read, or with `config` the name of that text. Hook libraries are relative to it.
    pub config_path: Option<PathBuf>,
    /// `--gc`.
    pub gc: Option<String>,
    /// `--adopt`.
    pub adopt: bool,
    /// `--optimize`.
    pub optimize: u8,
    /// `--check`.
    pub check: bool,
}

/// What to do with a module.
#[derive(Debug, Clone)]
pub enum Job {
    /// `tenure lower`.
    Lower {
        /// `--jit`: the symbol of the module's tables.
        jit: Option<String>,
    },
    /// `tenure verify`.
    Verify,
    /// `tenure explain`.
    Explain {
        /// `--function`.
        function: Option<String>,
        /// `--format`.
        format: Option<String>,
    },
}

/// How a job ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// It succeeded, perhaps with warnings.
    Done,
    /// The IR has errors.
    InvalidIr,
    /// The request, the configuration, a file or a tool is at fault.
    CannotWork,
    /// tenure or a plugin panicked.
    Panicked,
}

/// All that a job gives.
#[derive(Debug)]
pub struct Outcome {
    /// Unless it is [`Status::Done`], there is no text, and an error among the findings.
    pub status: Status,
    /// The lowered module, or the explanation.
    pub text: Vec<u8>,
    /// Errors and warnings.
    pub findings: Vec<Finding>,
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self {
            status: match error {
                Error::Invalid(_) => Status::InvalidIr,
                _ => Status::CannotWork,
            },
            text: Vec::new(),
            findings: error.into_findings(),
        }
    }
}

impl Outcome {
    fn of_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied());
        let message = format!("tenure or a plugin panicked: {}", text.unwrap_or("?"));
        let found = vec![Diagnostic::error("panic", message)];
        Self {
            status: Status::Panicked,
            text: Vec::new(),
            findings: Sources::default().resolve(None, found),
        }
    }
}

/// Runs `work`, and turns a panic into an outcome.
pub fn without_panic<R>(work: impl FnOnce() -> Result<R, Outcome>) -> Result<R, Outcome> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|it| Err(Outcome::of_panic(&*it)))
}

/// A configuration that is read once, and serves any number of modules in flat memory. Threads may
/// share it, and do not wait for one another. It never panics.
pub struct Session {
    settings: Settings,
    /// It only makes the others.
    model: Pipeline,
    idle: Mutex<Vec<Pipeline>>,
}

impl Session {
    /// With every linked plugin. Unlike the command, it reads no `tenure.toml` unless it is told to.
    pub fn new(settings: Settings) -> Result<Self, Outcome> {
        without_panic(|| {
            Ok(Self {
                model: configure(&settings)?,
                settings,
                idle: Mutex::default(),
            })
        })
    }

    /// `input` is assembly or bitcode, and findings call it `name`.
    pub fn run(&self, job: &Job, name: &str, input: &[u8]) -> Outcome {
        let work = || without_panic(|| Ok(self.run_here(job, name, input)));
        let outcome = threads::run(input.len(), work).map_err(Outcome::from);
        outcome.flatten().unwrap_or_else(|failure| failure)
    }

    /// A pipeline that panics never comes back.
    fn run_here(&self, job: &Job, name: &str, input: &[u8]) -> Outcome {
        let idle = self.idle().pop();
        let mut pipeline = idle.unwrap_or_else(|| self.model.twin());
        let text = self
            .read(&mut pipeline, name, input)
            .and_then(|module| self.perform(&mut pipeline, job, module));
        let mut outcome = text.map_or_else(Outcome::from, |text| Outcome {
            status: Status::Done,
            text,
            findings: Vec::new(),
        });
        outcome.findings.splice(..0, pipeline.take_warnings());
        if pipeline.clear() < BYTES_PER_PIPELINE {
            self.idle().push(pipeline);
        }
        outcome
    }

    fn read(&self, pipeline: &mut Pipeline, name: &str, input: &[u8]) -> Result<ModuleId, Error> {
        let module = pipeline.parse_either(name, input)?;
        if let Some(name) = self.settings.gc.as_ref().filter(|_| self.settings.adopt) {
            pipeline.adopt(module, name)?;
        }
        pipeline.optimize(module, self.settings.optimize)
    }

    fn perform(
        &self,
        pipeline: &mut Pipeline,
        job: &Job,
        module: ModuleId,
    ) -> Result<Vec<u8>, Error> {
        let mut text = Vec::new();
        match job {
            Job::Lower { jit } => {
                pipeline.lower_as_asked(module, jit.as_deref(), self.settings.check)?;
                pipeline.print(module, &mut text)?;
            }
            Job::Verify => pipeline.verify(module)?,
            Job::Explain { function, format } => {
                let format = format.as_deref().map(parse_format).transpose()?;
                Explanation::new(pipeline, module, function.as_deref())?
                    .write(pipeline.context(), format.unwrap_or_default(), &mut text)
                    .map_err(Error::io("print", "the explanation"))?;
            }
        }
        Ok(text)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Pipeline>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn configure(settings: &Settings) -> Result<Pipeline, Error> {
    crate::llvm::check_level(settings.optimize)?;
    let path = settings.config_path.as_deref();
    let mut pipeline = match (&settings.config, path) {
        (Some(text), _) => {
            Pipeline::with_config_text(text.as_bytes(), path.unwrap_or("<config>".as_ref()))?
        }
        (None, Some(path)) => Pipeline::with_config(path)?,
        (None, None) => Pipeline::new()?,
    };
    match &settings.gc {
        Some(name) => pipeline.override_strategy(name)?,
        None if settings.adopt => return Err(Error::Usage("`adopt` needs `gc`".into())),
        None => {}
    }
    Ok(pipeline)
}

fn parse_format(name: &str) -> Result<Format, Error> {
    clap::ValueEnum::from_str(name, false)
        .map_err(|_| Error::Usage("the format is `human`, `short`, `json` or `html`".into()))
}
