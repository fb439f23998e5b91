//! The `sassafras` command, as a library so that `cargo xtask` has the same one.
//!
//! Internal to sassafras: only the command's flags, output formats and exit statuses are stable.

mod batch;
mod compile;
mod disasm;
mod failure;
mod files;
pub mod inputs;
mod layout;
mod module;
mod results;
mod run;
mod settings;
mod simulate;
mod source;

pub use simulate::simulate;

/// A subcommand with its arguments.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Compiles shaders to machine code.
    Compile(compile::Args),
    /// Runs a shader, and prints or saves its results.
    Run(run::Args),
    /// Lists raw machine code or a cubin.
    Disasm(disasm::Args),
}

impl Command {
    /// Does the work, reports what fails on standard error, and gives the exit status.
    pub fn run(&self) -> u8 {
        failure::take_over_panics();
        let outcome = failure::catch(|| match self {
            Self::Compile(args) => compile::run(args),
            Self::Run(args) => run::run(args).map(|()| failure::Status::Done),
            Self::Disasm(args) => disasm::run(args).map(|()| failure::Status::Done),
        });
        outcome.unwrap_or_else(|failure| failure.report()) as u8
    }
}
