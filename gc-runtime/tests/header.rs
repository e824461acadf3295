//! The C header is generated, and this keeps it current.

use std::path::Path;
use std::{env, fs};

#[test]
fn header_matches_the_source() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config);
    let mut generated = Vec::new();
    builder
        .with_src(root.join("src/capi.rs"))
        .generate()
        .unwrap()
        .write(&mut generated);

    let header = root.join("include/tenure_runtime.h");
    if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(
        fs::read(&header).unwrap() == generated,
        "stale header: rerun with UPDATE_EXPECT=1"
    );
}
