//! Where a job runs. No thread outlives it, so the host may fork, or unload the library.

use std::io;

use rayon::{ThreadBuilder, ThreadPoolBuilder};
use tenure_core::parallel;

use crate::Error;
use crate::pipeline::WORKER_STACK_BYTES;

/// An input of this size takes far longer than starting threads.
const SMALLEST_SHARED: usize = 1 << 16;

/// Runs `work`, which must not panic, on as many threads as suit an input of this size.
pub(super) fn run<R: Send>(size: usize, work: impl FnOnce() -> R + Send) -> Result<R, Error> {
    if size < SMALLEST_SHARED {
        Ok(parallel::alone(work))
    } else if rayon::current_thread_index().is_some() {
        Ok(work())
    } else {
        let threads = ThreadPoolBuilder::new().stack_size(WORKER_STACK_BYTES);
        let result = threads.build_scoped(ThreadBuilder::run, |pool| pool.install(work));
        result.map_err(|error| Error::io("start", "threads")(io::Error::other(error)))
    }
}
