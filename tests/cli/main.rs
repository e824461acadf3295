//! The command line, as a user meets it.

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod explain;
mod files;
mod findings;
mod libraries;
mod signals;
mod strategies;

use support::Scratch;

/// Holds a reference across a call.
const GOOD: &str = r#"declare void @collect()

define ptr addrspace(1) @keep(ptr addrspace(1) %object) gc "statepoint-example" {
  call void @collect()
  store ptr addrspace(1) %object, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}
"#;

/// Line 3 gets an `interior-pointer` warning, under [`LAX`].
const DUBIOUS: &str = r#"define ptr addrspace(1) @field(ptr addrspace(1) %object) gc "lax" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  ret ptr addrspace(1) %field
}
"#;

const LAX: &str = "[strategy.lax]\naddress-spaces = [1]\ninterior-pointers = 'warn'\n";

/// Line 1 gets an `unknown-strategy` error.
const BAD: &str = "define void @f() gc \"coreclrr\" {\n  ret void\n}\n";

/// A folder with `good.ll`, `dubious.ll` and `bad.ll`, and the strategy of the second.
fn samples() -> Scratch {
    let scratch = Scratch::new();
    for (name, text) in [
        ("good.ll", GOOD),
        ("dubious.ll", DUBIOUS),
        ("bad.ll", BAD),
        ("tenure.toml", LAX),
    ] {
        scratch.write(name, text);
    }
    scratch
}
