//! The C headers are generated, and this keeps them current.

use std::path::Path;
use std::{env, fs};

fn assert_current(folder: &str, source: &str, header: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(folder);
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config);
    let mut generated = Vec::new();
    let bindings = builder.with_src(root.join(source)).generate().unwrap();
    bindings.write(&mut generated);

    let header = root.join("include").join(header);
    if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(
        fs::read(&header).unwrap() == generated,
        "stale header: rerun with UPDATE_EXPECT=1"
    );
}

#[test]
fn each_header_matches_its_source() {
    assert_current("capi", "src/lib.rs", "tenure.h");
    assert_current("gc-runtime", "src/capi/mod.rs", "tenure_runtime.h");
}
