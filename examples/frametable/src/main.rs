//! The whole `tenure` command line, with the strategy `frametable` in it.

use tenure_frametable as _;

fn main() -> std::process::ExitCode {
    tenure::cli::main()
}
