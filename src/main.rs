//! The `sil-opt-rs` command.

fn main() -> std::process::ExitCode {
    sil_opt_rs::cli::main()
}
