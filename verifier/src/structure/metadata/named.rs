//! Module flags, and other named metadata that LLVM reads.

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::diagnostic::excerpt;
use tenure_core::ir::{Metadata, Module};

use super::fields::{int, operands};
use crate::structure::verdict::{Verdict, require};

pub(in crate::structure) fn check_named(context: &Context, module: &Module) -> Verdict {
    let entries = |name: &str| {
        let nodes = module
            .named_metadata
            .get(name.as_bytes())
            .into_iter()
            .flatten();
        nodes.map(|&node| operands(context, node))
    };
    for name in ["llvm.ident", "llvm.commandline"] {
        if !entries(name).all(|entry| matches!(entry[..], [Metadata::String(_)])) {
            return Err(format!("each entry of `!{name}` must be one string"));
        }
    }
    let mut keys = FxHashSet::default();
    for flag in entries("llvm.module.flags") {
        let [behavior, Metadata::String(key), value] = flag[..] else {
            return Err("a module flag is a behaviour, a key and a value".into());
        };
        let behavior = int(context, behavior);
        let is_new = behavior == Some(REQUIRE) || keys.insert(key);
        let verdict = require(is_new, "is given twice");
        let verdict = verdict.and_then(|()| check_flag(context, behavior, key, value));
        verdict.map_err(|text| format!("the module flag \"{}\" {text}", excerpt(key)))?;
    }
    Ok(())
}

const REQUIRE: i64 = 3;

fn check_flag(context: &Context, behavior: Option<i64>, key: &[u8], value: &Metadata) -> Verdict {
    let number = int(context, value);
    match behavior {
        Some(1 | 2 | 4) => require(
            number.is_some() || !matches!(key, b"wchar_size" | b"SemanticInterposition"),
            "needs an integer",
        ),
        Some(REQUIRE) => require(
            matches!(value, Metadata::Node(pair) if matches!(operands(context, *pair)[..], [Metadata::String(_), _])),
            "needs the key and the value that it requires",
        ),
        Some(5 | 6) => require(matches!(value, Metadata::Node(_)), "needs a list to append"),
        Some(7) => require(number.is_some(), "needs an integer"),
        Some(8) => require(
            number.is_some_and(|it| it >= 0),
            "needs an integer that is not negative",
        ),
        _ => Err("needs a behaviour from 1 to 8".into()),
    }
}
