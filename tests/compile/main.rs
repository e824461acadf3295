//! `tenure compile`, `tenure convert`, and the table of roots that they write.

#[path = "../support/mod.rs"]
mod support;

mod command;
mod convert;
mod encoding;
mod running;

use serde_json::Value;
use support::Scratch;

const DECLARATIONS: &str = r#"
declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()
declare void @tenure_print(i64) "gc-leaf-function"
"#;

/// `@keep` prints what its box holds after a collection.
const KEEP: &str = r#"
define void @keep(ptr addrspace(1) %box) gc "statepoint-example" {
  call void @tenure_collect()
  %n = load i64, ptr addrspace(1) %box
  call void @tenure_print(i64 %n)
  ret void
}"#;

/// Prints 42 twice.
const MAIN: &str = r#"
declare void @keep(ptr addrspace(1))
define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %box
  call void @keep(ptr addrspace(1) %box)
  call void @keep(ptr addrspace(1) %box)
  ret i32 0
}"#;

const ELF_TARGETS: [&str; 2] = ["x86_64-linux-gnu", "aarch64-linux-gnu"];

/// A folder with `keep.ll` and `main.ll`.
fn samples() -> Scratch {
    let scratch = Scratch::new();
    scratch.module("keep.ll", KEEP);
    scratch.module("main.ll", MAIN);
    scratch
}

impl Scratch {
    fn module(&self, name: &str, text: &str) {
        self.write(name, format!("{text}{DECLARATIONS}"));
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// Runs `tenure` with arguments that are separated by spaces.
    fn words(&self, line: &str) -> support::Outcome {
        self.tenure(&Vec::from_iter(line.split(' ')))
    }

    /// What `tenure stackmap` says of each function.
    fn functions(&self, binary: &str) -> Vec<Value> {
        let lines = self.words(&format!("stackmap {binary} --format=json"));
        let parse = |line| serde_json::from_str(line).unwrap();
        lines.success().lines().map(parse).collect()
    }

    fn sections(&self, binary: &str) -> String {
        self.llvm("llvm-readelf", &["--sections", binary]).success()
    }
}
