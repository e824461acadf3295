//! Compiles the one part that must be an archive member of its own.

fn main() {
    println!("cargo::rerun-if-changed=src/plain_chain.c");
    cc::Build::new()
        .file("src/plain_chain.c")
        .compile("plain_chain");
}
