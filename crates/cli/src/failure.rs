//! What goes wrong, how it is shown, and the exit status that it leads to.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use sassafras::ErrorKind;
use sassafras_ir::Pos;

/// How much of a line is kept after the place of an error.
const CHARS_AFTER: usize = 200;
const MAX_MESSAGE_CHARS: usize = 1000;
const FAULT: &str = "compiler fault: ";

/// How the command ends. Of several, the highest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done = 0,
    BadInput = 1,
    BadArguments = 2,
    Fault = 3,
}

/// Why the work on one file, or the whole command, stops.
#[derive(Debug)]
pub struct Failure {
    status: Status,
    message: String,
    help: Option<String>,
    place: Option<Box<Place>>,
}

#[derive(Debug)]
struct Place {
    path: String,
    position: Option<Pos>,
    /// The text of that line, if it is known.
    line: Option<String>,
    /// The SPIR-V module that was made from the file.
    module: Option<String>,
}

impl Failure {
    pub fn new(status: Status, message: impl Display) -> Self {
        let failure = Self { status, message: message.to_string(), help: None, place: None };
        if status != Status::Fault {
            return failure;
        }
        Self { message: format!("{FAULT}{message}"), ..failure }
            .with_help(Some("this is a bug in sassafras, not in your shader; please report it"))
    }

    pub fn input(message: impl Display) -> Self {
        Self::new(Status::BadInput, message)
    }

    pub fn arguments(message: impl Display) -> Self {
        Self::new(Status::BadArguments, message)
    }

    /// Nobody reads the output any more, so the command ends with nothing to say.
    pub fn closed_pipe() -> Self {
        Self::new(Status::Done, "")
    }

    pub fn with_help(self, help: Option<impl Into<String>>) -> Self {
        Self { help: help.map(Into::into).or(self.help), ..self }
    }

    /// Puts the failure at a line and a column of `text`, or else in the file as a whole.
    pub fn at(self, path: &Path, text: Option<&str>, position: Option<(u32, u32)>) -> Self {
        let line = text.zip(position).map(|(text, (line, column))| {
            let whole = text.trim_start_matches('\u{feff}').lines().nth(line as usize - 1);
            whole.unwrap_or_default().chars().take(column as usize + CHARS_AFTER).collect()
        });
        let position = position.and_then(|(line, column)| Pos::new(line, column));
        let place = Place { path: path.display().to_string(), position, line, module: None };
        Self { place: Some(Box::new(place)), ..self }
    }

    /// Says that the failure's file is a source of this module.
    pub fn by_way_of(mut self, module: &Path) -> Self {
        self.place.iter_mut().for_each(|place| place.module = Some(module.display().to_string()));
        self
    }

    /// Names the file, unless the failure has a place already or the arguments are to blame.
    pub fn in_file(self, path: &Path) -> Self {
        if self.place.is_some() || self.ends_command() { self } else { self.at(path, None, None) }
    }

    /// Says which of several SM versions failed.
    pub fn for_sm(self, sm: Option<sassafras::Sm>) -> Self {
        let note = sm.map(|sm| format!("\nwhen compiling for {sm}"));
        Self { message: self.message + &note.unwrap_or_default(), ..self }
    }

    /// Whether there is no point in going on to the next file.
    pub fn ends_command(&self) -> bool {
        matches!(self.status, Status::Done | Status::BadArguments)
    }

    /// Without the place and the help.
    pub fn message(&self) -> &str {
        self.message.trim_start_matches(FAULT)
    }

    /// The position, the message and the help, on one line.
    pub fn summary(&self) -> String {
        let position = self.place.as_ref().and_then(|place| match place.module {
            Some(_) => Some(format!("{}:{}: ", place.path, place.position?)),
            None => Some(format!("{}: ", place.position?)),
        });
        let help = self.help.as_ref().map(|help| format!("; {help}"));
        [position, Some(self.message.clone()), help].into_iter().flatten().collect()
    }

    /// Shows the failure on standard error.
    pub fn report(&self) -> Status {
        if self.status != Status::Done {
            let no_color = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
            let in_color = io::stderr().is_terminal() && !no_color;
            note(self.render(&if in_color { Renderer::styled() } else { Renderer::plain() }));
        }
        self.status
    }

    fn render(&self, renderer: &Renderer) -> String {
        let mut lines = self.message.lines().map(|line| {
            printable(&line.trim().chars().take(MAX_MESSAGE_CHARS).collect::<String>())
        });
        let title = Level::ERROR.primary_title(lines.next().unwrap_or_default());
        let mut group = Group::with_title(title);
        group = match self.place.as_deref() {
            None => group,
            Some(Place { path, position: Some(pos), line: Some(text), .. }) => {
                let text = printable(text);
                let mark = AnnotationKind::Primary.span(token_at(&text, pos.column));
                let snippet = Snippet::source(text).line_start(pos.line.get() as usize);
                group.element(snippet.path(printable(path)).annotation(mark))
            }
            Some(Place { path, position, .. }) => {
                let place = position.map_or(path.clone(), |pos| format!("{path}:{pos}"));
                group.element(Origin::path(printable(&place)))
            }
        };
        let module = self.place.iter().flat_map(|place| &place.module);
        let module = module.map(|path| format!("in the module {}", printable(path)));
        let notes = lines.chain(module).map(|line| Level::NOTE.message(line));
        let help = self.help.iter().map(|help| Level::HELP.message(printable(help)));
        renderer.render(&[group.elements(notes.chain(help))])
    }
}

impl From<&sassafras::Error> for Failure {
    fn from(error: &sassafras::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Options => Status::BadArguments,
            ErrorKind::Fault => Status::Fault,
            _ => Status::BadInput,
        };
        Self::new(status, error.message()).with_help(error.help())
    }
}

/// The bytes of the string, word or number that starts at `column`; for column 0, of the whole line.
fn token_at(line: &str, column: u32) -> std::ops::Range<usize> {
    if column == 0 {
        return (line.len() - line.trim_start().len()).min(line.trim_end().len())
            ..line.trim_end().len();
    }
    let start = line.char_indices().nth(column as usize - 1).map_or(line.len(), |(at, _)| at);
    let rest = &line[start..];
    let length = match rest.strip_prefix('"') {
        Some(string) => string.find('"').map_or(1, |end| end + 2),
        None => {
            rest.find(|c: char| !c.is_alphanumeric() && !"_.+-".contains(c)).unwrap_or(rest.len())
        }
    };
    start..start + length
}

/// The text with a mark in place of each character that could steer a terminal or start a line.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}

/// Writes a line to standard error. If that fails there is nowhere left to say so.
pub fn note(text: impl Display) {
    _ = crate::progress::aside(|| writeln!(io::stderr(), "{text}"));
}

thread_local! {
    /// What this thread's last panic said, and where.
    static LAST_PANIC: Cell<String> = const { Cell::new(String::new()) };
}

/// Keeps panics for [`catch`] to report. With `RUST_BACKTRACE` set they are printed as usual too.
pub fn take_over_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        LAST_PANIC.set(info.to_string().replacen('\n', " ", 1));
        if std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
            usual(info);
        }
    }));
}

/// Turns a panic in `work` into a compiler fault.
pub fn catch<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Failure::new(Status::Fault, LAST_PANIC.take())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_compiler_fault() {
        take_over_panics();
        let failure = catch::<()>(|| panic!("no free register")).unwrap_err();
        let shown = failure.in_file(Path::new("k.ron")).render(&Renderer::plain());
        for part in ["error: compiler fault:", "no free register", "k.ron", "a bug in sassafras"] {
            assert!(shown.contains(part), "{shown}");
        }
        assert_eq!(catch::<()>(|| panic!()).unwrap_err().status as u8, 3);
    }
}
