//! `tenure._native`, on which the Python files of the package stand. `tenure/_native.pyi` has its types.

#![cfg(feature = "extension")]

#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod stress;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use tenure::session::{self, Job, Outcome, Settings, Status};

pyo3::create_exception!(
    tenure._native,
    Failure,
    PyException,
    "Its arguments are a status and the findings."
);

/// Each as JSON, on one line, and rendered.
type Findings = Vec<(String, String, String)>;

fn findings(outcome: &Outcome) -> Findings {
    let forms = |it: &tenure::Finding| {
        let json = serde_json::json!(it).to_string();
        (json, it.to_string(), it.render(false))
    };
    outcome.findings.iter().map(forms).collect()
}

fn failure(outcome: Outcome) -> PyErr {
    Failure::new_err((format!("{:?}", outcome.status), findings(&outcome)))
}

#[pyclass(frozen, module = "tenure._native")]
struct Session(session::Session);

#[pymethods]
impl Session {
    #[new]
    fn new(
        config: Option<String>,
        config_path: Option<PathBuf>,
        gc: Option<String>,
        adopt: bool,
        optimize: u8,
        check: bool,
    ) -> PyResult<Self> {
        let settings = Settings {
            config,
            config_path,
            gc,
            adopt,
            optimize,
            check,
        };
        session::Session::new(settings).map(Self).map_err(failure)
    }

    fn lower(&self, py: Python, name: &str, input: &[u8], jit: Option<String>) -> Answer {
        self.run(py, &Job::Lower { jit }, name, input)
    }

    fn verify(&self, py: Python, name: &str, input: &[u8]) -> Answer {
        self.run(py, &Job::Verify, name, input)
    }

    fn explain(
        &self,
        py: Python,
        name: &str,
        input: &[u8],
        function: Option<String>,
        format: Option<String>,
    ) -> Answer {
        self.run(py, &Job::Explain { function, format }, name, input)
    }
}

/// The text and the warnings.
type Answer = PyResult<(String, Findings)>;

impl Session {
    fn run(&self, py: Python, job: &Job, name: &str, input: &[u8]) -> Answer {
        let outcome = py.detach(|| self.0.run(job, name, input));
        match outcome.status {
            Status::Done => Ok((
                String::from_utf8_lossy(&outcome.text).into(),
                findings(&outcome),
            )),
            _ => Err(failure(outcome)),
        }
    }
}

#[pyfunction]
#[pyo3(name = "main")]
fn run_command(launcher: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    tenure::cli::main_in_host(launcher, arguments)
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("Failure", module.py().get_type::<Failure>())?;
    module.add_class::<Session>()?;
    #[cfg(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ))]
    stress::add_to(module)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)
}
