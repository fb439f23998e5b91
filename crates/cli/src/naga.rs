//! Runs naga in a process of its own.
//!
//! naga recurses over the text, expands macros and evaluates constants with no bound, and neither an
//! overflowed stack nor a thread that runs on can be dealt with in one process. So the command starts
//! itself again, under limits. It sends a [`Request`] as a line of JSON, and then the text. It gets
//! SPIR-V back, or a [`Refusal`] as JSON.

use std::io::{self, BufRead, Write};
use std::process::{Command, Stdio};
use std::thread;

use sassafras_ir::{Pos, Problem};
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, catch};
use crate::files;
use crate::language::{Language, Stage};
use crate::source::Source;
use crate::statistics::json_line;

/// The hidden subcommand that runs [`serve`].
pub const SUBCOMMAND: &str = "internal-naga";

const CPU_SECONDS: u64 = 3;
const MEMORY_BYTES: u64 = 1 << 30;
const STACK_BYTES: usize = 128 << 20;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub language: Language,
    pub path: String,
    pub entry: Option<String>,
    pub stage: Option<Stage>,
    pub constants: Vec<(String, f64)>,
}

#[derive(Default, Serialize, Deserialize)]
struct Refusal {
    message: String,
    help: Option<String>,
    position: Option<(u32, u32)>,
}

/// The SPIR-V of a WGSL or GLSL file.
pub fn translate(source: &Source, request: &Request) -> Result<Vec<u8>, Failure> {
    let answer = ask(request, source.text()?).map_err(|error| {
        Failure::input(format!("cannot start a process for naga: {error}")).in_file(source.path)
    })?;
    let refusal = match answer {
        Some(module) if sassafras::spirv::is_spirv(&module) => return Ok(module),
        other => other.and_then(|json| serde_json::from_slice(&json).ok()),
    };
    let Refusal { message, help, position } = refusal.unwrap_or_else(|| Refusal {
        message: format!(
            "naga is past its limits of {CPU_SECONDS} seconds, {} MiB of memory and {} MiB of stack",
            MEMORY_BYTES >> 20,
            STACK_BYTES >> 20
        ),
        help: Some("look for deep nesting, and for macros or constants that multiply".into()),
        position: None,
    });
    let pos = position.and_then(|(line, column)| Pos::new(line, column));
    Err(source.problem(Problem { help, ..Problem::invalid(pos, message) }))
}

/// `None` if the process did not end by itself.
fn ask(request: &Request, text: &str) -> io::Result<Option<Vec<u8>>> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(SUBCOMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn()?;
    let mut input = child.stdin.take().expect("it is piped");
    // It reads all before it writes, and if it stops reading, its status says so.
    _ = input.write_all(&json_line(request)).and_then(|()| input.write_all(text.as_bytes()));
    drop(input);
    let output = child.wait_with_output()?;
    Ok(output.status.success().then_some(output.stdout))
}

/// The other process's side.
pub fn serve() -> Result<(), Failure> {
    #[cfg(unix)]
    limit_this_process();
    let (mut input, mut line) = (io::stdin().lock(), String::new());
    input.read_line(&mut line).map_err(Failure::input)?;
    let request: Request = serde_json::from_str(&line).map_err(Failure::input)?;
    let text = io::read_to_string(input).map_err(Failure::input)?;
    let work = move || {
        let answer = catch(|| Ok(request.answer(&text))).unwrap_or_else(|panic| {
            let message = format!("naga fails on this text: {}", panic.message());
            Err(Refusal { message, ..Refusal::default() })
        });
        answer.unwrap_or_else(|refusal| json_line(&refusal))
    };
    let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    let answer = thread.map_err(Failure::input)?.join().expect("panics are caught");
    files::write(files::STANDARD_STREAM.as_ref(), &answer)
}

/// A limit that cannot be set is one that is lower already, or that the system lacks.
#[cfg(unix)]
fn limit_this_process() {
    use nix::sys::resource::{Resource, setrlimit};
    _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    _ = setrlimit(Resource::RLIMIT_CPU, CPU_SECONDS, CPU_SECONDS);
    _ = setrlimit(Resource::RLIMIT_AS, MEMORY_BYTES, MEMORY_BYTES);
}

impl Request {
    fn answer(&self, text: &str) -> Result<Vec<u8>, Refusal> {
        use sassafras::source::Source;
        let mut source = match (self.language, self.stage) {
            (Language::Glsl, Some(stage)) => Source::glsl(text, stage.into()),
            (Language::Glsl, None) => {
                let help = "give `--stage`, or end the name in .comp, .vert or .frag";
                let message = "the stage of this GLSL is not known".into();
                return Err(Refusal { message, help: Some(help.into()), position: None });
            }
            (_, stage) => stage.map(Into::into).into_iter().fold(Source::wgsl(text), Source::stage),
        };
        source = self.entry.iter().fold(source.path(&self.path), Source::entry);
        source = self.constants.iter().fold(source, |it, (key, value)| it.constant(key, *value));
        source.to_spirv().map_err(|error| Refusal {
            message: error.message().into(),
            help: error.help().map(String::from),
            position: error.position(),
        })
    }
}
