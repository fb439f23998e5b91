//! The lines of a statistics file.

use std::path::Path;
use std::time::Instant;

use sassafras::{Sm, Stats};
use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::reader::Reader;
use crate::settings::Settings;
use crate::source::Source;

/// Room for half a million of today's lines.
const MAX_FILE_BYTES: usize = 128 << 20;
const MAX_LINES: usize = 1 << 20;

/// One shader for one SM, as it is written.
#[derive(Serialize)]
pub struct Line {
    shader: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    sm: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(flatten)]
    stats: Option<Stats>,
    #[serde(skip_serializing_if = "Option::is_none")]
    compile_us: Option<f64>,
}

impl Line {
    /// Compiles a file's bytes, and times that.
    pub fn measure(
        source: &Source,
        reader: &Reader,
        settings: &Settings,
        sm: Sm,
    ) -> Result<Self, Failure> {
        let start = Instant::now();
        let compiled = settings.compile(source, &reader.shader(source)?, sm)?;
        let compile_us = Some(start.elapsed().as_nanos() as f64 / 1e3);
        let (shader, stats) = (source.path.to_string_lossy().into(), Some(*compiled.stats()));
        Ok(Self { shader, sm: Some(sm.number()), error: None, stats, compile_us })
    }

    pub fn failed(shader: &Path, sm: Option<Sm>, failure: &Failure) -> Self {
        let (shader, error) = (shader.to_string_lossy().into(), Some(failure.summary()));
        Self { shader, sm: sm.map(Sm::number), error, stats: None, compile_us: None }
    }
}

macro_rules! figures {
    ($($key:ident),*) => {
        /// A line as it is read. Keys may be missing or unknown, so that any release's files open.
        #[derive(Deserialize)]
        #[serde(expecting = "an object with the key `shader`")]
        pub struct Stored {
            pub shader: String,
            pub sm: Option<u32>,
            pub error: Option<String>,
            $($key: Option<f64>,)*
        }

        /// A key, and how to get its value.
        pub type Figure = (&'static str, fn(&Stored) -> Option<f64>);
        pub const FIGURES: &[Figure] = &[$((stringify!($key), |line| line.$key)),*];
    };
}

figures! {
    instructions, cycles, gprs, warps_per_sm, spill_stores, spill_loads, copies, local_bytes,
    shared_bytes, compile_us
}

impl Stored {
    pub fn read_all(path: &Path) -> Result<Vec<Self>, Failure> {
        let source = Source::read(path, MAX_FILE_BYTES)?;
        let text = source.text()?.trim_start_matches('\u{feff}');
        let lines = serde_json::Deserializer::from_str(text).into_iter().take(MAX_LINES + 1);
        let lines = lines.collect::<Result<Vec<_>, _>>().map_err(|error| {
            let position = (error.line().max(1) as u32, error.column() as u32);
            Failure::input(format!("this is no statistics file: {error}"))
                .with_help(Some("each line is one JSON object, as `--emit stats` writes them"))
                .at(path, Some(text), Some(position))
        })?;
        match lines.len() {
            0 => Err(Failure::input("the statistics file is empty").in_file(path)),
            1..=MAX_LINES => Ok(lines),
            _ => {
                Err(Failure::input(format!("there are more than {MAX_LINES} lines")).in_file(path))
            }
        }
    }
}

impl From<Line> for Stored {
    fn from(line: Line) -> Self {
        serde_json::from_slice(&json_line(&line)).expect("a line reads back")
    }
}

pub fn json_line(object: &impl Serialize) -> Vec<u8> {
    (serde_json::to_string(object).expect("the keys are strings") + "\n").into()
}
