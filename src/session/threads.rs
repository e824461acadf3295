//! Where a job runs. No thread outlives it, so the host may fork, or unload the library.

use std::{io, mem};

use rayon::{ThreadBuilder, ThreadPoolBuilder};

use crate::Error;
use crate::pipeline::WORKER_STACK_BYTES;

/// An input of this size takes far longer than starting threads.
const SMALLEST_SHARED: usize = 1 << 16;

/// Runs `work`, which must not panic, in a pool that suits an input of this size.
pub(super) fn run<R: Send>(size: usize, work: impl FnOnce() -> R + Send) -> Result<R, Error> {
    let result = if rayon::current_thread_index().is_some() {
        Ok(work())
    } else if size < SMALLEST_SHARED {
        on_this_thread(work)
    } else {
        let threads = ThreadPoolBuilder::new().stack_size(WORKER_STACK_BYTES);
        threads.build_scoped(ThreadBuilder::run, |pool| pool.install(work))
    };
    result.map_err(|error| Error::io("start", "threads")(io::Error::other(error)))
}

/// Outside a pool, each parallel step would wake another thread and wait for it. Rayon's own
/// `use_current_thread` binds the thread for good, and leaks the pool.
fn on_this_thread<R: Send>(
    work: impl FnOnce() -> R + Send,
) -> Result<R, rayon::ThreadPoolBuildError> {
    let (mut worker, mut result) = (None, None);
    let keep = |thread| {
        worker = Some(thread);
        Ok(())
    };
    let pool = ThreadPoolBuilder::new().num_threads(1);
    let pool = pool.spawn_handler(keep).build()?;
    type Task<'a> = Box<dyn FnOnce() + Send + 'a>;
    let task: Task = Box::new(|| result = Some(work()));
    // SAFETY: only the worker can run the task, and it does so below, before the borrows end.
    pool.spawn(unsafe { mem::transmute::<Task, Task<'static>>(task) });
    // A worker returns once its pool is dropped and has no task left.
    drop(pool);
    worker.into_iter().for_each(ThreadBuilder::run);
    Ok(result.expect("the worker runs its one task"))
}
