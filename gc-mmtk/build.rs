//! Compiles the symbols that Rust cannot declare.

fn main() {
    println!("cargo::rerun-if-changed=src/symbols.c");
    cc::Build::new().file("src/symbols.c").compile("symbols");
}
