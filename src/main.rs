//! The `sil-opt-rs` command.

// It maps memory in huge pages, where the system allocator spends a third of a run on page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    sil_opt_rs::cli::main()
}
