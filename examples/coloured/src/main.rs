//! The whole `tenure` command line, with the strategy `coloured` in it.

use tenure_coloured as _;

fn main() -> std::process::ExitCode {
    tenure::cli::main()
}
