//! `sassafras compile`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use sassafras::{Shader, Sm, UnknownSm};

use crate::failure::{Failure, Status, catch, printable};
use crate::files::{self, Inputs, STANDARD_STREAM};
use crate::reader::{self, Reader};
use crate::settings::Settings;
use crate::shaders::{self, Listed};
use crate::source::Source;
use crate::statistics::{Line, json_line};
use crate::{batch, explain};

#[derive(clap::Args)]
pub struct Args {
    /// Shaders, or folders of them; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The file to write, or a folder that gets a file for each shader; `-` is standard output
    #[arg(short, long, value_name = "OUT", default_value = STANDARD_STREAM)]
    output: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::Sass)]
    emit: Emit,
    /// SM versions, as 86, sm_86 or SM86, with commas between them; or `all`
    #[arg(long, value_name = "N", default_value = "86", value_delimiter = ',', value_parser = versions)]
    sm: Vec<Vec<Sm>>,
    /// How many shaders to compile at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    reading: reader::Flags,
}

fn versions(text: &str) -> Result<Vec<Sm>, UnknownSm> {
    if text.eq_ignore_ascii_case("all") {
        Ok(Sm::ALL.into())
    } else {
        Ok(vec![text.trim().parse()?])
    }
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
    /// A page that explains the allocation
    Html,
}

impl Emit {
    fn extension(self) -> &'static str {
        match self {
            Self::Sass => "sass",
            Self::Bin => "bin",
            Self::Cubin => "cubin",
            Self::Ron => "ron",
            Self::Stats | Self::Interface => "json",
            Self::Html => "html",
        }
    }
}

/// The command with its lists spelled out.
struct Batch<'a> {
    args: &'a Args,
    reader: Reader<'a>,
    shaders: Vec<Listed>,
    sms: Vec<Sm>,
}

/// One shader's output for each SM, unless it cannot be read at all.
type Outputs = Result<Vec<Result<Vec<u8>, Failure>>, Failure>;

/// Goes on past a file that fails. A file that several shaders share is written after the last.
pub fn run(args: &Args) -> Result<Status, Failure> {
    let asked = args.sm.concat();
    let sms = Sm::ALL.iter().copied().filter(|sm| asked.contains(sm)).collect();
    let batch =
        Batch { args, reader: args.reading.reader()?, shaders: shaders::list(&args.files)?, sms };
    let targets = batch.targets()?;
    let takes_turns = args.settings.prints() || args.files.iter().any(|it| files::is_standard(it));
    let jobs = if takes_turns { Some(NonZeroUsize::MIN) } else { args.jobs };
    let emit = |shader: &Listed| catch(|| batch.outputs(&shader.path));
    batch::in_order(&batch.shaders, jobs, emit, |outputs| batch.write(&targets, outputs))?
}

impl Batch<'_> {
    fn writes_to_folder(&self) -> bool {
        let output = &self.args.output;
        output.to_string_lossy().ends_with(std::path::is_separator)
            || (output.is_dir() && !files::is_standard(output))
    }

    fn is_single(&self) -> bool {
        self.shaders.len() * self.sms.len() == 1
    }

    /// Where the output of each shader, and within that of each SM, goes.
    fn targets(&self) -> Result<Vec<PathBuf>, Failure> {
        let Args { output, emit, reading, .. } = self.args;
        let mut targets = Vec::new();
        if self.writes_to_folder() {
            for (stem, sm) in shaders::output_stems(&self.shaders)
                .iter()
                .flat_map(|stem| self.sms.iter().map(move |sm| (stem, sm)))
            {
                let mut name = stem.clone();
                name.push(if self.sms.len() > 1 {
                    format!(".sm{}.", sm.number())
                } else {
                    ".".into()
                });
                name.push(emit.extension());
                targets.push(output.join(name));
            }
        } else if self.is_single() || matches!(emit, Emit::Sass | Emit::Stats) {
            targets.resize(self.shaders.len() * self.sms.len(), output.clone());
        } else {
            let failure =
                Failure::arguments("this kind of output holds only one shader, for one SM");
            return Err(failure.with_help(Some("give a folder, as in `-o out/`")));
        }
        let inputs =
            Inputs::new(self.shaders.iter().map(|it| &*it.path).chain(reading.layout.as_deref()));
        let is_binary = matches!(emit, Emit::Bin | Emit::Cubin);
        targets.iter().try_for_each(|target| inputs.check_output(target, is_binary))?;
        Ok(targets)
    }

    fn write(
        &self,
        targets: &[PathBuf],
        all: impl Iterator<Item = Outputs>,
    ) -> Result<Status, Failure> {
        let (args, in_folder) = (self.args, self.writes_to_folder());
        let is_shared = !in_folder && !files::is_standard(&args.output);
        let (mut status, mut shared) = (Status::Done, Vec::new());
        for ((shader, targets), outputs) in
            self.shaders.iter().zip(targets.chunks(self.sms.len())).zip(all)
        {
            let names_sm = self.sms.len() > 1 && outputs.is_ok();
            let outputs = outputs.unwrap_or_else(|failure| vec![Err(failure)]);
            for ((&sm, target), output) in self.sms.iter().zip(targets).zip(outputs) {
                let bytes = match output {
                    Ok(bytes) => bytes,
                    Err(failure) if failure.ends_command() => return Err(failure),
                    Err(failure) => {
                        let sm = names_sm.then_some(sm);
                        let line = Line::failed(&shader.path, sm, &failure);
                        status = status.max(failure.in_file(&shader.path).for_sm(sm).report());
                        if args.emit == Emit::Stats { json_line(&line) } else { continue }
                    }
                };
                if is_shared {
                    shared.extend(bytes);
                } else if let Err(failure) = if in_folder {
                    files::write_below(target, &bytes)
                } else {
                    files::write(target, &bytes)
                } {
                    return Ok(status.max(failure.report()));
                }
            }
        }
        if is_shared && (status == Status::Done || args.emit == Emit::Stats) {
            files::write(&args.output, &shared)?;
        }
        Ok(status)
    }

    fn outputs(&self, path: &Path) -> Outputs {
        let source = Source::read_shader(path)?;
        let (settings, reader) = (&self.args.settings, &self.reader);
        if self.args.emit == Emit::Stats {
            // Each line times its own reading, but a mistake in the file is reported only once.
            if self.sms.len() > 1 {
                reader.shader(&source)?;
            }
            let line = |sm| Ok(json_line(&Line::measure(&source, reader, settings, sm)?));
            return Ok(self.sms.iter().map(|&sm| catch(|| line(sm))).collect());
        }
        let shader = reader.shader(&source)?;
        Ok(self.sms.iter().map(|&sm| catch(|| self.emit(&source, &shader, sm))).collect())
    }

    fn emit(&self, source: &Source, shader: &Shader, sm: Sm) -> Result<Vec<u8>, Failure> {
        let settings = &self.args.settings;
        let compiled = || settings.compile(source, shader, sm);
        Ok(match self.args.emit {
            Emit::Sass if !self.is_single() && !self.writes_to_folder() => {
                let version = if self.sms.len() > 1 { format!(", {sm}") } else { String::new() };
                let name = printable(&source.path.to_string_lossy());
                format!("// {name}{version}\n{}\n", compiled()?.listing()).into()
            }
            Emit::Sass => compiled()?.listing().into(),
            Emit::Bin => compiled()?.code().to_vec(),
            Emit::Cubin => compiled()?.cubin().map_err(|error| source.error(error))?,
            Emit::Ron => compiled().map(|_| shader.to_ron())?.into(),
            Emit::Interface => json_line(&compiled()?.interface()),
            Emit::Html => explain::report(source, shader, settings, sm, |it| it.html())?.into(),
            Emit::Stats => unreachable!("statistics read the shader themselves"),
        })
    }
}
