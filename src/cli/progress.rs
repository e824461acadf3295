//! A line on the terminal that says what a long run is doing.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const QUIET_TIME: Duration = Duration::from_secs(1);
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Progress(Arc<Mutex<Line>>);

#[derive(Default)]
struct Line {
    phase: &'static str,
    /// How many characters are on the screen.
    width: usize,
    ended: bool,
}

impl Line {
    fn draw(&mut self, text: &str) {
        let width = self.width;
        _ = write!(io::stderr(), "\r{text:width$}\r");
        self.width = text.len();
    }

    fn erase(&mut self) {
        if self.width > 0 {
            self.draw("");
        }
    }
}

fn lock(line: &Mutex<Line>) -> MutexGuard<'_, Line> {
    line.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Progress {
    /// Starts to draw, and returns the function that names the current phase.
    pub(super) fn start(&self) -> impl Fn(&'static str) + use<> {
        let (start, shared) = (Instant::now(), Arc::clone(&self.0));
        let draw = move || {
            thread::sleep(QUIET_TIME);
            loop {
                let mut line = lock(&shared);
                if line.ended {
                    return;
                }
                let text = format!(
                    "tenure: {} ({:.1} s)",
                    line.phase,
                    start.elapsed().as_secs_f32()
                );
                line.draw(&text);
                drop(line);
                thread::sleep(REDRAW_INTERVAL);
            }
        };
        // Without the thread there is no progress line, which is no reason to stop.
        _ = thread::Builder::new().spawn(draw);
        let shared = Arc::clone(&self.0);
        move |phase| lock(&shared).phase = phase
    }

    /// Keeps the line off the screen while `print` runs.
    pub(super) fn suspend(&self, print: impl FnOnce()) {
        let mut line = lock(&self.0);
        line.erase();
        print();
    }

    pub(super) fn end(&self) {
        let mut line = lock(&self.0);
        line.erase();
        line.ended = true;
    }
}
