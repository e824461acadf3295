//! What the tests of the reader and the printer share.

#![allow(dead_code, reason = "each test program uses a part")]

use std::fs;
use std::path::{Path, PathBuf};

use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, SourceId};
use tenure_core::ir::ModuleId;

pub(crate) fn read(text: impl AsRef<[u8]>) -> Result<(Context, ModuleId), Diagnostic> {
    let mut context = Context::default();
    let module = tenure_text::parse(&mut context, SourceId(0), text.as_ref())?;
    Ok((context, module))
}

pub(crate) fn print(context: &Context, module: ModuleId) -> String {
    let mut text = Vec::new();
    tenure_text::print(context, module, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

pub(crate) fn reprint(text: impl AsRef<[u8]>) -> Result<String, Diagnostic> {
    read(text).map(|(context, module)| print(&context, module))
}

/// The `.ll` files in a folder beside the tests, with their text. There is at least one.
pub(crate) fn files(folder: &str) -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests")
        .join(folder);
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "ll"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    files.sort();
    assert!(!files.is_empty());
    files
}

/// Asserts that `marked` is refused just where it has a `‸`.
#[track_caller]
pub(crate) fn assert_refused(marked: &str, code: &str, words: &str) {
    let shown: String = marked.chars().take(300).collect();
    let Err(error) = read(marked.replace('‸', "")) else {
        panic!("accepted: {shown}");
    };
    let offset = error.location.map(|location| location.offset as usize);
    assert_eq!(
        (&*error.code, offset),
        (code, marked.find('‸')),
        "{error}: {shown}"
    );
    assert!(error.message.contains(words), "{error}: {shown}");
    assert!(error.message.len() < 500, "the message is long: {shown}");
}
