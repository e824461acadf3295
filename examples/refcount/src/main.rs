//! The whole `tenure` command line, with the strategy `refcount` in it.

use tenure_refcount as _;

fn main() -> std::process::ExitCode {
    tenure::cli::main()
}
