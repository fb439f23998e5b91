//! The compiler's flags, which the commands share.

use std::fmt::Write;
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use sassafras::{Compiled, Options, Shader, Sm, compile_observed, passes};

use crate::failure::{Failure, note};
use crate::reader;
use crate::source::Source;

/// Stands for every pass.
const ALL: &str = "all";

/// The flags of the commands that compile for one SM version.
#[derive(clap::Args)]
pub struct OneTarget {
    /// The SM version, as 86, sm_86 or SM86 [default: 86]
    #[arg(long, value_name = "N")]
    pub sm: Option<Sm>,
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    pub reading: reader::Flags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Compiler")]
pub struct Settings {
    /// Bounds the declared register count, the reserved registers included
    #[arg(long, value_name = "N")]
    max_regs: Option<u32>,
    /// Bounds the register count so that at least this many warps fit on an SM
    #[arg(long, value_name = "N")]
    min_warps: Option<u32>,
    /// Refuses a shader that would spill to memory, and says where its pressure is highest
    #[arg(long)]
    deny_spills: bool,
    /// Runs the verifier, the allocation checker and the static hazard check
    #[arg(long)]
    check: bool,
    /// Puts source lines and names into the listing, as comments
    #[arg(long)]
    annotate: bool,
    /// Prints the IR after a pass to standard error, in an unstable format
    #[arg(long, value_name = "PASS", value_parser = pass_names(true))]
    print_after: Vec<String>,
    /// Switches an optional pass off
    #[arg(long, value_name = "PASS", value_parser = pass_names(false))]
    skip_pass: Vec<String>,
    /// Prints the time of each pass to standard error
    #[arg(long)]
    time_passes: bool,
}

fn pass_names(every: bool) -> PossibleValuesParser {
    let names = passes().filter(|pass| every || pass.optional).map(|pass| pass.name);
    PossibleValuesParser::new(names.chain(every.then_some(ALL)))
}

impl Settings {
    /// Whether compiling writes to standard error.
    pub fn prints(&self) -> bool {
        self.time_passes || !self.print_after.is_empty()
    }

    pub fn options(&self, sm: Sm) -> Options {
        let options = Options::new(sm).max_regs(self.max_regs).min_warps(self.min_warps);
        let options =
            options.deny_spills(self.deny_spills).check(self.check).annotate(self.annotate);
        self.skip_pass.iter().fold(options, Options::skip_pass)
    }

    /// Compiles `shader`, which was read from `source`.
    pub fn compile(&self, source: &Source, shader: &Shader, sm: Sm) -> Result<Compiled, Failure> {
        let mut times = Vec::new();
        let compiled = compile_observed(shader, &self.options(sm), |progress| {
            times.push((progress.pass(), progress.elapsed()));
            if self.print_after.iter().any(|name| name == progress.pass() || name == ALL) {
                note(format_args!("// After {}\n{}", progress.pass(), progress.to_ron()));
            }
        });
        if self.time_passes {
            note(time_table(shader.name(), &times));
        }
        compiled.map_err(|error| source.error(error))
    }
}

fn time_table(shader: &str, times: &[(&str, Duration)]) -> String {
    let total = times.iter().map(|&(_, time)| time).sum();
    let mut table = format!("passes of {shader}:");
    for &(name, time) in times.iter().chain([&("total", total)]) {
        _ = write!(table, "\n  {name:<12} {:>10.1} us", time.as_secs_f64() * 1e6);
    }
    table
}
