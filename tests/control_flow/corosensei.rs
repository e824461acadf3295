//! The Rust interface for fibers, with a library whose unwind tables lead from a fiber into its parent.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;
use std::{mem, ptr, thread};

use corosensei::{Coroutine, Yielder};
use tenure_runtime::{ChainFinder, Fibers, Root, Roots, capture};

use crate::support::run;
use crate::{ROOTS, file, folder_with};

type Object = [i64; 2];
type Pause<'a> = &'a mut dyn FnMut();
type Task = unsafe extern "C-unwind" fn(
    allocate: extern "C" fn(i64) -> *mut Object,
    n: i64,
    pause: extern "C-unwind" fn(&mut Pause),
    data: &mut Pause,
) -> i64;

/// A library with the function of `task.ll`, and the smallest moving collector.
struct Program {
    task: Task,
    chain: Option<ChainFinder>,
    fibers: Fibers,
    roots: Mutex<Roots>,
}

struct Fiber(Coroutine<(), (), i64>);

// SAFETY: these fibers keep nothing of their thread across a switch.
unsafe impl Send for Fiber {}

impl Program {
    fn load(strategy: &str) -> &'static Self {
        let scratch = folder_with(&file("fibers/support/task.ll"), &[]);
        let compile = ["compile", "in.ll", "-o", "task.o", "--gc", strategy];
        scratch.tenure(&compile).success();
        run(scratch
            .command("cc")
            .args(["-shared", "task.o", "-o", "task.so"]))
        .success();
        let path = CString::new(scratch.path("task.so").as_os_str().as_bytes()).unwrap();
        // SAFETY: the library is the one just built, and its symbols have these types.
        unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
            assert!(!library.is_null());
            let find = |name: &CStr| libc::dlsym(library, name.as_ptr());
            let chain: Option<ChainFinder> = mem::transmute(find(c"tenure_root_chain"));
            Box::leak(Box::new(Self {
                task: mem::transmute::<*mut c_void, Option<Task>>(find(c"task")).unwrap(),
                chain,
                fibers: chain.map_or(Fibers::new(), |it| Fibers::with_chain(it)),
                roots: Mutex::default(),
            }))
        }
    }

    /// Returns `2 * n`, unless it missed a move.
    fn run_task(&self, n: i64, mut pause: Pause) -> i64 {
        extern "C" fn allocate(n: i64) -> *mut Object {
            Box::leak(Box::new([n; 2]))
        }
        extern "C-unwind" fn call(pause: &mut Pause) {
            pause();
        }
        // SAFETY: the arguments are those that it expects.
        unsafe { (self.task)(allocate, n, call, &mut pause) }
    }

    /// Moves every object that a stack holds, and returns how many there were.
    fn collect(&self) -> usize {
        let mut roots = self.roots.lock().unwrap();
        // SAFETY: each root is an object of `allocate`, and no other stack runs.
        unsafe {
            let forward = |root: Root| {
                let copy = Box::new((*root.slot as *mut Object).replace([-1; 2]));
                *root.slot = Box::into_raw(copy) as usize;
            };
            let newest = self.chain.map_or(ptr::null(), |find| *find());
            let running = capture(newest, |stack| roots.visit(stack, forward)).unwrap();
            running.roots + roots.visit_fibers(&self.fibers, forward).unwrap().roots
        }
    }

    /// A task that pauses by collecting, and then yielding.
    fn spawn(&'static self, n: i64, held_by_all: &'static [usize]) -> Fiber {
        Fiber(Coroutine::new(move |yielder: &Yielder<(), ()>, ()| {
            let mut expected = held_by_all.iter();
            let mut pause = || {
                assert_eq!(Some(&self.collect()), expected.next());
                self.fibers.suspend(|_| yielder.suspend(()));
            };
            self.fibers.enter(|| self.run_task(n, &mut pause))
        }))
    }

    fn resume(&self, fiber: &mut Fiber) -> Option<i64> {
        self.fibers.suspend(|_| fiber.0.resume(())).as_return()
    }
}

#[test]
#[ignore = "needs LLVM"]
fn fibers_are_walked_once_change_thread_and_are_unwound() {
    for strategy in ROOTS {
        let program = Program::load(strategy);
        let (mut moved, mut dropped) = (program.spawn(10, &[2, 3]), program.spawn(20, &[3]));
        let mut steps = 0;
        let own = program.run_task(1, &mut || {
            steps += 1;
            if steps == 1 {
                assert_eq!(program.resume(&mut moved), None);
                assert_eq!(program.resume(&mut dropped), None);
                let elsewhere = || assert_eq!(program.resume(&mut moved), None);
                program
                    .fibers
                    .suspend(|_| thread::scope(|it| _ = it.spawn(elsewhere)));
                assert_eq!(program.collect(), 3, "{strategy}");
            } else {
                program.fibers.suspend(|_| dropped.0.force_unwind());
                assert_eq!(program.collect(), 2, "{strategy}");
                assert_eq!(program.resume(&mut moved), Some(20));
                assert_eq!(program.collect(), 1, "{strategy}");
            }
        });
        assert_eq!((own, program.collect()), (2, 0), "{strategy}");
    }
}
