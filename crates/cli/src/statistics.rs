//! The lines of a statistics file.

use std::time::Instant;

use sassafras::{Sm, Stats, spirv};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::failure::Failure;
use crate::module;
use crate::settings::Settings;
use crate::source::Source;

/// One shader for one SM. It holds any key, so that the files of every release can be read.
#[derive(Serialize, Deserialize)]
pub struct Line<Figures = Map<String, Value>> {
    pub shader: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sm: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Serialize)]
pub struct Measured {
    #[serde(flatten)]
    stats: Stats,
    compile_us: f64,
}

/// Compiles a file's bytes, and times that.
pub fn measure(
    source: &Source,
    options: &spirv::Options,
    settings: &Settings,
    sm: Sm,
) -> Result<Line<Measured>, Failure> {
    let start = Instant::now();
    let compiled = settings.compile(source, &module::shader(source, options)?, sm)?;
    let compile_us = start.elapsed().as_nanos() as f64 / 1e3;
    let (shader, figures) =
        (source.path.to_string_lossy().into(), Measured { stats: *compiled.stats(), compile_us });
    Ok(Line { shader, sm: Some(sm.number()), error: None, figures })
}

impl Line {
    pub fn failed(shader: &std::path::Path, sm: Option<Sm>, failure: &Failure) -> Self {
        let (shader, error) = (shader.to_string_lossy().into(), Some(failure.summary()));
        Self { shader, sm: sm.map(Sm::number), error, figures: Map::new() }
    }

    /// Reads the lines of a file.
    pub fn read_all(source: &Source) -> Result<Vec<Self>, Failure> {
        let text = source.text()?.trim_start_matches('\u{feff}');
        let lines = serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>();
        lines.map_err(|error: serde_json::Error| {
            let position = (error.line().max(1) as u32, error.column() as u32);
            Failure::input(format!("this is no statistics file: {error}"))
                .with_help(Some("`sassafras compile --emit stats` writes one"))
                .at(source.path, Some(text), Some(position))
        })
    }
}

impl From<Line<Measured>> for Line {
    fn from(line: Line<Measured>) -> Self {
        serde_json::to_value(line).and_then(serde_json::from_value).expect("a line reads back")
    }
}

pub fn json_line(object: &impl Serialize) -> Vec<u8> {
    (serde_json::to_string(object).expect("the keys are strings") + "\n").into()
}
