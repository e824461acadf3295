//! The threads that run a full collection.
//!
//! After `pthread_exit` in `main`, the process ends with its last thread. So from then on the workers
//! exist only while a thread of the program has allocated and not ended.

use std::mem::{self, MaybeUninit};
use std::ptr;
use std::sync::Mutex;
use std::thread::{self, JoinHandle};

use mmtk::memory_manager;
use mmtk::scheduler::GCWorker;
use mmtk::util::VMThread;

use crate::setup::instance;
use crate::{Tenure, lock, tracing};

struct Demand {
    /// The threads that may ask for a collection.
    users: usize,
    /// Before the first, the workers may not have started.
    has_had_user: bool,
    has_main_ended: bool,
    are_dismissed: bool,
}

static DEMAND: Mutex<Demand> = Mutex::new(Demand {
    users: 0,
    has_had_user: false,
    has_main_ended: false,
    are_dismissed: false,
});
static THREADS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

pub(crate) fn spawn(worker: Box<GCWorker<Tenure>>) {
    let name = tracing::worker_name(worker.ordinal);
    without_signals(|| {
        let thread = thread::spawn(move || memory_manager::start_worker(instance(), name, worker));
        lock(&THREADS).push(thread);
    });
}

/// Call it before this thread can ask for a collection.
pub(crate) fn add_user() {
    let mut demand = lock(&DEMAND);
    demand.users += 1;
    demand.has_had_user = true;
    if mem::take(&mut demand.are_dismissed) {
        for thread in lock(&THREADS).drain(..) {
            thread.join().expect("a panic ends the process");
        }
        instance().after_fork(VMThread::UNINITIALIZED);
    }
}

/// Call it as any attached thread ends.
pub(crate) fn note_end_of_thread(was_user: bool) {
    let mut demand = lock(&DEMAND);
    demand.users -= usize::from(was_user);
    // SAFETY: neither has preconditions.
    demand.has_main_ended |= unsafe { libc::gettid() == libc::getpid() };
    if demand.has_main_ended
        && demand.users == 0
        && demand.has_had_user
        && !mem::replace(&mut demand.are_dismissed, true)
    {
        // This is MMTk's way to end its workers so that they can start again.
        instance().prepare_to_fork();
    }
}

/// A thread that starts meanwhile takes none of the signals that are sent to the program.
fn without_signals(action: impl FnOnce()) {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled in before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        action();
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
    }
}
