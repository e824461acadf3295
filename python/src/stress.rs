//! The stress collector, for code that a JIT loads into this process.

use std::cell::Cell;
use std::collections::HashMap;
use std::num::NonZeroU64;
use std::ptr;
use std::sync::Once;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use tenure_runtime::{Roots, ShadowFrame, collector, stress};

static STARTED: Once = Once::new();

// They unlink a frame under an exception, and Python does not load them for all to see.
unsafe extern "C" {
    fn __gcc_personality_v0();
    fn _Unwind_Resume();
}

extern "C" fn root_chain() -> *mut *const ShadowFrame {
    thread_local! {
        static CHAIN: Cell<*const ShadowFrame> = const { Cell::new(ptr::null()) };
    }
    CHAIN.with(Cell::as_ptr)
}

#[pyfunction]
fn start(every: NonZeroU64) -> PyResult<HashMap<&'static str, usize>> {
    if STARTED.is_completed() {
        return Err(PyRuntimeError::new_err(
            "the stress collector has already been started",
        ));
    }
    // SAFETY: the function gives the calling thread's chain.
    STARTED.call_once(|| unsafe { stress::start(every, root_chain) });
    let for_shadow_frames = [
        ("tenure_root_chain", root_chain as *const () as usize),
        (
            "__gcc_personality_v0",
            __gcc_personality_v0 as *const () as usize,
        ),
        ("_Unwind_Resume", _Unwind_Resume as *const () as usize),
    ];
    Ok(collector::symbols()
        .into_iter()
        .chain(for_shadow_frames)
        .collect())
}

#[pyfunction]
fn add_code(py: Python, tables: usize) -> PyResult<()> {
    // SAFETY: Python's caller passes the address that its JIT gave.
    let added = with_roots(py, |roots| unsafe { roots.add_code(tables as _) })?;
    added.map_err(|error| PyValueError::new_err(error.to_string()))
}

#[pyfunction]
fn remove_code(py: Python, tables: usize) -> PyResult<bool> {
    with_roots(py, |roots| roots.remove_code(tables as _))
}

/// The thread whose turn it is may need the interpreter to reach its next safepoint.
fn with_roots<R: Send>(py: Python, action: impl FnOnce(&mut Roots) -> R + Send) -> PyResult<R> {
    if !STARTED.is_completed() {
        return Err(PyRuntimeError::new_err("call tenure.stress.start first"));
    }
    Ok(py.detach(|| collector::while_running(|| collector::with_roots(action))))
}

pub(crate) fn add_to(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(start, module)?)?;
    module.add_function(wrap_pyfunction!(add_code, module)?)?;
    module.add_function(wrap_pyfunction!(remove_code, module)?)
}
