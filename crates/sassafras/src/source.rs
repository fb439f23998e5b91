//! WGSL and GLSL, which [naga](https://crates.io/crates/naga) turns into SPIR-V.
//!
//! ```
//! use sassafras::source::Source;
//! use sassafras::{Shader, spirv};
//!
//! let text = "
//!     override scale = 1.0;
//!     @group(0) @binding(0) var<storage, read_write> x: array<f32>;
//!     @compute @workgroup_size(64)
//!     fn main(@builtin(global_invocation_id) id: vec3u) { x[id.x] *= scale; }";
//! let module = Source::wgsl(text).path("scale.wgsl").constant("scale", 2.5).to_spirv()?;
//! let shader = Shader::from_spirv(&module, &spirv::Options::new())?;
//! # assert!(shader.to_ron().contains("2.5"));
//! # Ok::<(), sassafras::Error>(())
//! ```
//!
//! naga does not bound its own work: hostile text can overflow the stack, or take any time and memory.
//! Translate such text in a process of its own, as the `sassafras` command does.

use std::collections::BTreeMap;

use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::back::spv::{self, WriterFlags, ZeroInitializeWorkgroupMemoryMode as Zeroing};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationError, ValidationFlags, Validator};
use naga::{Module, ShaderStage, Span, WithSpan};
use sassafras_ir::ron::{quote, unknown_name};
use sassafras_ir::{Pos, Problem};

use crate::Error;
use crate::spirv::Stage;

const MAX_TEXT_BYTES: usize = 1 << 20;
/// naga counts lines from the start of the text for each instruction, which takes quadratic time.
const MAX_BYTES_WITH_LINES: usize = 128 << 10;

/// The text of a shader, of at most 1 MiB, and how to translate it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Source<'a> {
    text: &'a str,
    language: Language,
    path: String,
    entry: Option<String>,
    stage: Option<Stage>,
    constants: BTreeMap<String, f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Language {
    Wgsl,
    Glsl(Stage),
}

impl<'a> Source<'a> {
    /// WGSL. As that language demands, workgroup memory starts as zeros, an index into an array of
    /// known length is clamped, and integer division is defined for all operands.
    pub fn wgsl(text: &'a str) -> Self {
        Self::new(text, Language::Wgsl)
    }

    /// Vulkan's GLSL for one stage, as far as naga knows it.
    pub fn glsl(text: &'a str, stage: Stage) -> Self {
        Self::new(text, Language::Glsl(stage))
    }

    fn new(text: &'a str, language: Language) -> Self {
        let (text, path) = (text.trim_start_matches('\u{feff}'), "shader".into());
        Self { text, language, path, entry: None, stage: None, constants: BTreeMap::new() }
    }

    /// Names the file in the module's line information, which a text of more than 128 KiB lacks.
    pub fn path(self, path: impl Into<String>) -> Self {
        Self { path: path.into(), ..self }
    }

    /// Picks the entry point by its name. A text with only one needs none.
    pub fn entry(self, name: impl Into<String>) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    /// Picks the entry point by its stage.
    pub fn stage(self, stage: Stage) -> Self {
        Self { stage: Some(stage), ..self }
    }

    /// Sets an `override` or a specialization constant, by its name or by its id in decimal. A boolean
    /// is true unless the value is 0. A key that the text lacks is an error.
    pub fn constant(mut self, key: impl Into<String>, value: f64) -> Self {
        self.constants.insert(key.into(), value);
        self
    }

    /// A SPIR-V module with the one entry point, for [`Shader::from_spirv`](crate::Shader::from_spirv).
    pub fn to_spirv(&self) -> Result<Vec<u8>, Error> {
        if self.text.len() > MAX_TEXT_BYTES {
            let message = format!("the text is longer than {} MiB", MAX_TEXT_BYTES >> 20);
            return Err(Problem::limit(None, message).into());
        }
        let module = self.parse()?;
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
        let info = validator.validate(&module).map_err(|error| self.invalid(&error))?;
        let entry = self.entry_point(&module)?;
        let chosen = Some((entry.shader_stage, &*entry.entry_point));
        let constants = self.keyed_constants(&module)?;
        let (module, info) = process_overrides(&module, &info, chosen, &constants)
            .map_err(|error| self.unsettled(&error))?;
        Ok(self.write(&module, &info, &entry)?)
    }

    fn parse(&self) -> Result<Module, Problem> {
        match self.language {
            Language::Wgsl => naga::front::wgsl::parse_str(self.text).map_err(|error| {
                let pos = error.labels().find_map(|(span, _)| self.position(span));
                let help = error.notes().next().map(String::from);
                Problem { help, ..Problem::invalid(pos, error.message()) }
            }),
            Language::Glsl(stage) => {
                let options = naga::front::glsl::Options::from(naga_stage(stage));
                let parsed = naga::front::glsl::Frontend::default().parse(&options, self.text);
                parsed.map_err(|all| {
                    let pos = all.errors.first().and_then(|first| self.position(first.meta));
                    let message = all.errors.first().map(|first| first.kind.to_string());
                    Problem::invalid(pos, message.unwrap_or_default()).with_help(
                        "naga reads only a part of GLSL; `glslang -V` makes SPIR-V of all of it",
                    )
                })
            }
        }
    }

    fn entry_point(&self, module: &Module) -> Result<spv::PipelineOptions, Problem> {
        let stage = self.stage.map(naga_stage);
        let of_stage = module.entry_points.iter().filter(|it| stage.is_none_or(|s| s == it.stage));
        let names: Vec<&str> = of_stage.clone().map(|it| &*it.name).collect();
        let mut named =
            of_stage.filter(|it| self.entry.as_ref().is_none_or(|name| *name == it.name));
        match (named.next(), named.next(), &self.entry) {
            (Some(only), None, _) => Ok(spv::PipelineOptions {
                shader_stage: only.stage,
                entry_point: only.name.clone(),
            }),
            (None, _, Some(name)) => Err(unknown_name(None, "entry point", name, names)),
            (None, _, None) => {
                let of_stage = self.stage.map(|stage| format!(" of the stage {stage:?}"));
                let message = format!("there is no entry point{}", of_stage.unwrap_or_default());
                Err(Problem::invalid(None, message))
            }
            (Some(_), Some(_), _) => {
                let names: Vec<_> = names.into_iter().map(quote).collect();
                Err(Problem::invalid(None, "there are several entry points")
                    .with_help(format!("choose one of {}", names.join(", "))))
            }
        }
    }

    /// naga knows a constant that has an id by nothing else.
    fn keyed_constants(&self, module: &Module) -> Result<naga::back::PipelineConstants, Problem> {
        let keys: Vec<[Option<String>; 2]> = (module.overrides.iter())
            .map(|(_, it)| [it.id.map(|id| id.to_string()), it.name.clone()])
            .collect();
        let keyed = |(given, &value): (&String, &f64)| {
            let own = keys.iter().find(|own| own.iter().flatten().any(|key| key == given));
            let known = keys.iter().flatten().flatten().map(String::as_str);
            let key = own.and_then(|own| own.iter().flatten().next());
            Ok((key.ok_or_else(|| unknown_name(None, "constant", given, known))?.clone(), value))
        };
        self.constants.iter().map(keyed).collect()
    }

    fn write(
        &self,
        module: &Module,
        info: &ModuleInfo,
        entry: &spv::PipelineOptions,
    ) -> Result<Vec<u8>, Problem> {
        let is_wgsl = self.language == Language::Wgsl;
        let debug_info = spv::DebugInfo {
            source_code: self.text,
            file_name: &self.path,
            language: if is_wgsl { spv::SourceLanguage::WGSL } else { spv::SourceLanguage::GLSL },
        };
        let index =
            if is_wgsl { BoundsCheckPolicy::Restrict } else { BoundsCheckPolicy::Unchecked };
        let options = spv::Options {
            lang_version: (1, 3),
            flags: WriterFlags::DEBUG | WriterFlags::LABEL_VARYINGS,
            bounds_check_policies: BoundsCheckPolicies { index, ..Default::default() },
            zero_initialize_workgroup_memory: if is_wgsl {
                Zeroing::Polyfill
            } else {
                Zeroing::None
            },
            emit_int_div_checks: is_wgsl,
            // That guards against compilers which take every loop to end. This one does not.
            force_loop_bounding: false,
            debug_info: (self.text.len() <= MAX_BYTES_WITH_LINES).then_some(debug_info),
            ..Default::default()
        };
        let words = spv::write_vec(module, info, &options, Some(entry))
            .map_err(|error| Problem::unsupported(None, with_causes(&error)))?;
        Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }

    /// The last span is the innermost.
    fn invalid(&self, error: &WithSpan<ValidationError>) -> Problem {
        let pos = error.spans().filter_map(|&(span, _)| self.position(span)).last();
        Problem::invalid(pos, with_causes(error.as_inner()))
    }

    fn unsettled(&self, error: &PipelineConstantError) -> Problem {
        match error {
            PipelineConstantError::ValidationError(error) => self.invalid(error),
            PipelineConstantError::MissingValue(key) => {
                Problem::invalid(None, format!("the constant {} needs a value", quote(key)))
            }
            other => Problem::invalid(None, format!("a constant has a bad value: {other}")),
        }
    }

    fn position(&self, span: Span) -> Option<Pos> {
        self.text.get(..span.to_range()?.start).map(Pos::after)
    }
}

fn naga_stage(stage: Stage) -> ShaderStage {
    match stage {
        Stage::Compute => ShaderStage::Compute,
        Stage::Vertex => ShaderStage::Vertex,
        Stage::Fragment => ShaderStage::Fragment,
        other => unreachable!("naga has no {other:?} stage"),
    }
}

fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
