//! `sassafras run`.

use std::path::{Path, PathBuf};

use sassafras::Shader;
use sassafras_device::{Device, Launch};
use sassafras_interp as interp;
use sassafras_ir::Problem;
use sassafras_sim::{self as sim, FaultKind, Order};
use sassafras_workload::{Outcome, Workload};

use crate::failure::{Failure, Status};
use crate::inputs::{self, Bound, InputError, Inputs};
use crate::results::Results;
use crate::settings::OneTarget;
use crate::source::Source;
use crate::{files, simulate};

#[derive(clap::Args)]
pub struct Args {
    /// A shader; `-` is standard input
    file: PathBuf,
    /// What runs the shader
    #[arg(long, value_enum, default_value_t = Runner::Simulator)]
    device: Runner,
    /// The inputs file [default: FILE with the extension `inputs`, if there is one]
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// The number of workgroups of a compute shader
    #[arg(long, value_name = "X[,Y[,Z]]")]
    grid: Option<String>,
    /// The number of vertices of a vertex shader
    #[arg(long, value_name = "N")]
    vertices: Option<String>,
    /// The image that a fragment shader fills
    #[arg(long, value_name = "WIDTH,HEIGHT", value_parser = image_size)]
    fragments: Option<String>,
    /// Sets a parameter, uniform block or input, as in `n=3` or `x=F32([1,2,3])`
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = assignment)]
    args: Vec<(String, String)>,
    /// Prints all of this buffer, image or output, in place of the summary
    #[arg(long, value_name = "NAME")]
    print: Vec<String>,
    /// Writes the bytes of a buffer, image or output to a file, in place of the summary
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment)]
    save: Vec<(String, String)>,
    /// Makes the simulator run warps and diverged lanes in a random order
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The instructions after which the simulator or the interpreter calls a workgroup hung
    #[arg(long, value_name = "N", default_value_t = 1 << 24)]
    step_limit: u64,
    #[command(flatten)]
    flags: OneTarget,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Runner {
    /// Runs the machine code, and checks its timing
    Simulator,
    /// Runs the portable IR, without compiling it
    Interpreter,
    /// Runs a compute shader through the CUDA driver
    Gpu,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("there is no `=` after the name")?;
    Ok((name.into(), value.into()))
}

fn image_size(text: &str) -> Result<String, Box<dyn std::error::Error + Send + Sync>> {
    let (width, height) = text.split_once(',').ok_or("there is no `,` after the width")?;
    let (width, height): (u32, u32) = (width.trim().parse()?, height.trim().parse()?);
    Ok(format!("(width: {width}, height: {height})"))
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let source = Source::read_shader(&args.file)?;
    let shader = args.flags.reading.reader()?.shader(&source)?;
    let beside = Some(args.file.with_extension("inputs")).filter(|path| path.exists());
    let inputs_path = args.inputs.clone().or(beside);
    let bound = args.bind(&shader, inputs_path.as_deref())?;

    let results = Results::new(shader.ir(), &bound);
    let saved = args.save.iter().map(|(name, _)| name);
    args.print.iter().chain(saved).try_for_each(|name| results.check_name(name))?;
    for (_, path) in &args.save {
        let sources = [&*args.file]
            .into_iter()
            .chain(inputs_path.as_deref())
            .chain(args.flags.reading.layout.as_deref());
        files::Inputs::new(sources).check_output(Path::new(path), true)?;
    }

    let job = Job { args, source: &source, shader: &shader, workload: &bound.workload };
    let outcome = match args.device {
        Runner::Simulator => job.on_simulator(),
        Runner::Interpreter => job.interpret().map_err(|problem| source.problem(problem)),
        Runner::Gpu => job.on_gpu(),
    }?;
    for (name, path) in &args.save {
        files::write(Path::new(path), &results.bytes(&outcome, name))?;
    }
    if args.print.is_empty() && args.save.is_empty() {
        return results.print_summary(&outcome);
    }
    args.print.iter().try_for_each(|name| results.print_whole(&outcome, name))
}

impl Args {
    /// Reads the inputs file, and lets the flags replace what it says.
    fn bind(&self, shader: &Shader, path: Option<&Path>) -> Result<Bound, Failure> {
        let file = path.map(|path| Source::read(path, inputs::MAX_FILE_BYTES)).transpose()?;
        let refuse = |InputError { problem, in_flag }| match &file {
            Some(file) if !in_flag => file.problem(problem),
            _ => Failure::arguments(problem.message).with_help(problem.help),
        };
        let mut inputs = match &file {
            Some(file) => Inputs::parse(file.text()?, file.path.parent().unwrap_or(file.path)),
            None => Ok(Inputs::default()),
        }
        .map_err(refuse)?;
        let grid = self.grid.as_ref().map(|sizes| format!("({sizes})"));
        grid.iter().for_each(|grid| inputs.set_grid(grid));
        self.vertices.iter().for_each(|count| inputs.set_vertices(count));
        self.fragments.iter().for_each(|size| inputs.set_fragments(size));
        self.args.iter().for_each(|(name, value)| inputs.set_arg(name, value));
        inputs.bind(shader.ir()).map_err(refuse)
    }
}

struct Job<'a> {
    args: &'a Args,
    source: &'a Source<'a>,
    shader: &'a Shader,
    workload: &'a Workload,
}

impl Job<'_> {
    fn interpret(&self) -> Result<Outcome, Problem> {
        let options = interp::Options { step_limit: self.args.step_limit, exact: false };
        interp::run_with(self.shader.ir(), self.workload, options).map_err(|fault| match fault {
            interp::Fault::Run { site, cause } => {
                let pos = site.pos;
                Problem::invalid(
                    pos,
                    format!("{cause}\nat {}", interp::Site { pos: None, ..*site }),
                )
                .in_sources(self.shader.ir())
            }
            other => Problem::invalid(None, other.to_string()),
        })
    }

    fn on_simulator(&self) -> Result<Outcome, Failure> {
        let Args { flags, seed, step_limit, .. } = self.args;
        let compiled =
            flags.settings.compile(self.source, self.shader, flags.sm.unwrap_or_default())?;
        let order = seed.map_or_else(Order::default, Order::Seeded);
        let options = sim::Options { order, step_limit: *step_limit, ..Default::default() };
        let run = simulate(&compiled, self.workload, &options);
        run.map(|run| run.outcome).map_err(|fault| self.blame(fault).in_file(self.source.path))
    }

    /// No shader can cause a timing fault. For the others, the interpreter may know the source line.
    fn blame(&self, fault: sim::Fault) -> Failure {
        use FaultKind::{Hang, Illegal, Launch, Scoreboard, StaleReuse, Stall};
        match fault.kind {
            Illegal | Stall | Scoreboard | StaleReuse => Failure::new(Status::Fault, fault),
            Launch => Failure::input(fault),
            Hang => Failure::input(fault).with_help(Some("`--step-limit` allows a longer run")),
            _ => match self.interpret() {
                Err(problem) => {
                    self.source.problem(Problem { message: fault.to_string(), ..problem })
                }
                Ok(_) => Failure::input(fault).with_help(Some(
                    "the interpreter finds no fault, so threads race or the compiler is wrong",
                )),
            },
        }
    }

    fn on_gpu(&self) -> Result<Outcome, Failure> {
        let gpu = Device::gpu().map_err(Failure::input)?;
        let (settings, sm) = (&self.args.flags.settings, gpu.sm());
        if let Some(asked) = self.args.flags.sm.filter(|&asked| asked != sm) {
            return Err(Failure::arguments(format!("the GPU is {sm}, not {asked}")));
        }
        let compiled = settings.compile(self.source, self.shader, sm)?;
        let cubin = compiled.cubin().map_err(|error| {
            self.source.error(error).with_help(Some("the simulator runs any shader"))
        })?;
        let buffers = gpu.launch(&cubin, &Launch::from(self.workload.clone()));
        Ok(Outcome { buffers: buffers.map_err(Failure::input)?, ..Outcome::default() })
    }
}
