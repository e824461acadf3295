//! Seeded inputs. References are `ptr addrspace(1)`, functions have `gc "statepoint-example"`, and
//! safepoints are plain calls. The modules are valid, but not meant to run.

mod app;
mod body;
mod shapes;

use std::path::{Path, PathBuf};
use std::{fs, io};

use fastrand::Rng;

const REF: &str = "ptr addrspace(1)";
const GC: &str = r#"gc "statepoint-example""#;
const PERSONALITY: &str = " personality ptr @rt_personality";
const TARGET: &str = r#"target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"
"#;
const RUNTIME: &str = r#"declare ptr addrspace(1) @rt_alloc(ptr, i64)
declare void @rt_poll()
declare void @rt_throw(ptr addrspace(1)) cold noreturn
declare i32 @rt_personality(...)
declare void @rt_barrier(ptr addrspace(1), ptr addrspace(1)) nounwind "gc-leaf-function"
declare i64 @rt_hash(ptr addrspace(1)) nounwind "gc-leaf-function"
"#;

/// A family of inputs with one parameter, their size.
pub(crate) struct Shape {
    pub(crate) name: &'static str,
    /// What an input of size N is.
    pub(crate) meaning: &'static str,
    /// The smaller of the two sizes at which growth is measured.
    pub(crate) size: usize,
    modules: fn(usize, &mut Rng) -> Vec<String>,
}

macro_rules! shape {
    ($module:ident::$name:ident, $size:literal, $meaning:literal) => {
        Shape {
            name: stringify!($name),
            meaning: $meaning,
            size: $size,
            modules: $module::$name,
        }
    };
}

pub(crate) const APP: Shape = shape!(app::app, 600, "N methods of a managed language");
pub(crate) const LINK: Shape = shape!(
    shapes::link,
    1000,
    "N modules with appending globals and comdats"
);
pub(crate) const SHAPES: [Shape; 10] = [
    APP,
    shape!(shapes::wide, 1000, "N references live across N calls"),
    shape!(shapes::long, 15000, "one block of N calls"),
    shape!(
        shapes::diamonds,
        5000,
        "N merges of pointers with different bases"
    ),
    shape!(shapes::loops, 10000, "loop nests with N blocks in all"),
    shape!(shapes::nest, 3000, "one loop nest N deep"),
    shape!(shapes::switch, 2000, "an interpreter with N cases"),
    shape!(shapes::invokes, 3000, "N invokes that share a landing pad"),
    shape!(
        shapes::chain,
        10000,
        "a pointer advanced N times, across calls"
    ),
    LINK,
];

impl Shape {
    /// Writes an input into `folder`, and returns the paths of its modules relative to that.
    pub(crate) fn write(&self, size: usize, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let subfolder = PathBuf::from(format!("{}-{size}", self.name));
        fs::create_dir_all(folder.join(&subfolder))?;
        let write = |(number, text)| {
            let path = subfolder.join(format!("{number:05}.ll"));
            fs::write(folder.join(&path), text).map(|()| path)
        };
        let modules = (self.modules)(size, &mut Rng::with_seed(1));
        modules.into_iter().enumerate().map(write).collect()
    }
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}
