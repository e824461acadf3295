//! The whole `tenure` command line, with this crate's strategy in it.

// Without this line the linker would drop the library, and its registration with it.
use tenure_tracked as _;

fn main() -> std::process::ExitCode {
    tenure::cli::main()
}
