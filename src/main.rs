//! The `tenure` command.

mod allocator;

#[global_allocator]
static ALLOCATOR: allocator::Pools = allocator::Pools;

fn main() -> std::process::ExitCode {
    tenure::cli::main()
}
