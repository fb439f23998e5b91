//! `sassafras compile`.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use sassafras::{Stats, spirv};
use serde::Serialize;

use crate::failure::{Failure, Status, catch, printable};
use crate::files::{self, STANDARD_STREAM};
use crate::settings::Settings;
use crate::source::Source;
use crate::{batch, module};

#[derive(clap::Args)]
pub struct Args {
    /// Shaders in SPIR-V or RON; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The file to write, or a folder that gets a file for each shader; `-` is standard output
    #[arg(short, long, value_name = "OUT", default_value = STANDARD_STREAM)]
    output: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::Sass)]
    emit: Emit,
    /// How many shaders to compile at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    module: module::Flags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// A listing in nvdisasm's syntax
    Sass,
    /// Raw machine code
    Bin,
    /// A file that the CUDA driver loads; compute shaders only
    Cubin,
    /// The portable IR, with no shorthands
    Ron,
    /// One JSON object for each shader
    Stats,
    /// What a driver needs to launch the code, as a JSON object
    Interface,
}

impl Emit {
    fn extension(self) -> &'static str {
        match self {
            Self::Sass => "sass",
            Self::Bin => "bin",
            Self::Cubin => "cubin",
            Self::Ron => "ron",
            Self::Stats | Self::Interface => "json",
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum StatsLine<'a> {
    Compiled {
        shader: &'a str,
        sm: u32,
        #[serde(flatten)]
        stats: &'a Stats,
        compile_us: f64,
    },
    Failed {
        shader: &'a str,
        error: String,
    },
}

fn json_line(object: &impl Serialize) -> Vec<u8> {
    (serde_json::to_string(object).expect("the keys are strings") + "\n").into()
}

/// Goes on past a file that fails. A file that several shaders share is written after the last.
pub fn run(args: &Args) -> Result<Status, Failure> {
    let options = args.module.options()?;
    let targets = args.targets()?;
    let takes_turns = args.settings.prints() || args.files.iter().any(|it| files::is_standard(it));
    let jobs = if takes_turns { Some(NonZeroUsize::MIN) } else { args.jobs };
    let emit = |path: &PathBuf| catch(|| args.emit(path, &options));
    batch::in_order(&args.files, jobs, emit, |outputs| write(args, &targets, outputs))?
}

fn write(
    args: &Args,
    targets: &[PathBuf],
    outputs: impl Iterator<Item = Result<Vec<u8>, Failure>>,
) -> Result<Status, Failure> {
    let is_shared = !args.writes_to_folder() && !files::is_standard(&args.output);
    let (mut status, mut shared) = (Status::Done, Vec::new());
    for ((path, target), output) in args.files.iter().zip(targets).zip(outputs) {
        let bytes = match output {
            Ok(bytes) => bytes,
            Err(failure) if failure.ends_command() => return Err(failure),
            Err(failure) => {
                let line =
                    StatsLine::Failed { shader: &path.to_string_lossy(), error: failure.summary() };
                status = status.max(failure.in_file(path).report());
                if args.emit == Emit::Stats { json_line(&line) } else { continue }
            }
        };
        if is_shared {
            shared.extend(bytes);
        } else if let Err(failure) = files::write(target, &bytes) {
            return Ok(status.max(failure.report()));
        }
    }
    if is_shared && (status == Status::Done || args.emit == Emit::Stats) {
        files::write(&args.output, &shared)?;
    }
    Ok(status)
}

impl Args {
    fn writes_to_folder(&self) -> bool {
        self.output.to_string_lossy().ends_with(std::path::is_separator)
            || (self.output.is_dir() && !files::is_standard(&self.output))
    }

    /// Where each shader's output goes.
    fn targets(&self) -> Result<Vec<PathBuf>, Failure> {
        let is_binary = matches!(self.emit, Emit::Bin | Emit::Cubin);
        let check = |target: &Path| {
            files::check_output(
                target,
                is_binary,
                self.files.iter().chain(&self.module.layout).map(PathBuf::as_path),
            )
        };
        if !self.writes_to_folder() {
            if self.files.len() > 1 && !matches!(self.emit, Emit::Sass | Emit::Stats) {
                let failure = Failure::arguments("this kind of output holds only one shader");
                return Err(failure.with_help(Some("give a folder, as in `-o out/`")));
            }
            return check(&self.output).map(|()| vec![self.output.clone(); self.files.len()]);
        }
        let mut taken = HashSet::new();
        let targets = self.files.iter().map(|path| {
            let name = path.file_name().unwrap_or_default();
            let target = self.output.join(Path::new(name).with_extension(self.emit.extension()));
            if !taken.insert(target.clone()) {
                return Err(Failure::arguments(format!(
                    "two shaders would be {}",
                    target.display()
                )));
            }
            // Checking every output against every input would take quadratic time.
            let may_be_input = self.emit == Emit::Ron || path.extension() == target.extension();
            if may_be_input { check(&target).map(|()| target) } else { Ok(target) }
        });
        let targets = targets.collect::<Result<_, _>>()?;
        std::fs::create_dir_all(&self.output).map_err(|error| {
            Failure::input(format!("cannot make the folder {}: {error}", self.output.display()))
        })?;
        Ok(targets)
    }

    fn emit(&self, path: &Path, options: &spirv::Options) -> Result<Vec<u8>, Failure> {
        let (source, name) = (Source::read_shader(path)?, path.to_string_lossy());
        let start = Instant::now();
        let (shader, sm) =
            (module::shader(&source, options)?, self.settings.sm.unwrap_or_default());
        let compiled = self.settings.compile(&source, &shader, sm)?;
        let compile_us = start.elapsed().as_nanos() as f64 / 1e3;
        Ok(match self.emit {
            Emit::Sass if self.files.len() > 1 && !self.writes_to_folder() => {
                format!("// {}\n{}\n", printable(&name), compiled.listing()).into()
            }
            Emit::Sass => compiled.listing().into(),
            Emit::Bin => compiled.code().to_vec(),
            Emit::Cubin => compiled.cubin().map_err(|error| source.error(error))?,
            Emit::Ron => shader.to_ron().into(),
            Emit::Interface => json_line(&compiled.interface()),
            Emit::Stats => {
                let (sm, stats) = (sm.number(), compiled.stats());
                json_line(&StatsLine::Compiled { shader: &name, sm, stats, compile_us })
            }
        })
    }
}
