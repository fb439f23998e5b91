//! The `sassafras` command, as a library so that `cargo xtask` has the same one.
//!
//! Internal to sassafras: only the command's flags, output formats and exit statuses are stable.

mod batch;
mod compile;
mod diff;
mod disasm;
mod explain;
mod failure;
mod files;
pub mod inputs;
mod language;
mod layout;
mod naga;
mod progress;
mod reader;
mod results;
mod run;
mod settings;
mod shaders;
mod simulate;
mod source;
mod statistics;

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
    /// Says where a shader needs the most registers, and what other budgets would give.
    Explain(explain::Args),
    /// Compares two statistics files, or two sets of flags.
    Diff(diff::Args),
    /// Prints a script that completes this command's arguments in a shell.
    Completions { shell: clap_complete::Shell },
    #[command(name = naga::SUBCOMMAND, hide = true)]
    Naga,
}

impl Command {
    /// Does the work, reports what fails on standard error, and gives the exit status.
    pub fn run(&self) -> u8 {
        failure::take_over_panics();
        let done = |()| failure::Status::Done;
        let outcome = failure::catch(|| match self {
            Self::Compile(args) => compile::run(args),
            Self::Run(args) => run::run(args).map(done),
            Self::Disasm(args) => disasm::run(args).map(done),
            Self::Explain(args) => explain::run(args).map(done),
            Self::Diff(args) => diff::run(args).map(done),
            Self::Completions { shell } => completions(*shell).map(done),
            Self::Naga => naga::serve().map(done),
        });
        outcome.unwrap_or_else(|failure| failure.report()) as u8
    }
}

fn completions(shell: clap_complete::Shell) -> Result<(), failure::Failure> {
    let all = <Command as clap::Subcommand>::augment_subcommands(clap::Command::new("sassafras"));
    let shown = all.get_subcommands().filter(|it| !it.is_hide_set()).cloned();
    let mut command = clap::Command::new("sassafras").subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "sassafras", &mut script);
    files::write(files::STANDARD_STREAM.as_ref(), &script)
}
