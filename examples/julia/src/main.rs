//! The whole `tenure` command line, with the strategy `julia` in it.

use tenure_julia as _;

fn main() -> std::process::ExitCode {
    tenure::cli::main()
}
