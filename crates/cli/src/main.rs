//! The `sassafras` command.

use std::process::ExitCode;

use clap::Parser;

/// A shader compiler for NVIDIA GPUs.
#[derive(Parser)]
#[command(name = "sassafras", version)]
struct Arguments {
    #[command(subcommand)]
    command: sassafras_cli::Command,
}

fn main() -> ExitCode {
    Arguments::parse().command.run().into()
}
