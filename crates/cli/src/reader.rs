//! The flags that say how to read a shader, and the reading of one in any language.

use std::path::PathBuf;

use sassafras::{Shader, spirv};

use crate::failure::Failure;
use crate::language::{self, Language, Stage};
use crate::source::Source;
use crate::{layout, naga};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct Flags {
    /// The shader's language [default: by the file's first bytes and its name, or else RON]
    #[arg(long, value_enum)]
    language: Option<Language>,
    /// The entry point, if there are several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The entry point's stage, if several have its name, or a GLSL file's name does not tell it
    #[arg(long, value_enum)]
    stage: Option<Stage>,
    /// Sets a specialization constant or an override, as in `0=64`, `1=true` or `scale=0.5`
    #[arg(long, value_name = "ID=VALUE", value_parser = specialization)]
    spec: Vec<(String, String)>,
    /// Checks each access to a buffer against the buffer's size
    #[arg(long)]
    robust: bool,
    /// A RON file that says where descriptors and push constants are [default: in parameters]
    #[arg(long, value_name = "FILE")]
    pub layout: Option<PathBuf>,
}

fn specialization(text: &str) -> Result<(String, String), &'static str> {
    let (id, value) = text.split_once('=').ok_or("there is no `=` after the id")?;
    Ok((id.trim().into(), value.trim().into()))
}

/// The flags, with the layout file read.
pub struct Reader<'a> {
    flags: &'a Flags,
    /// Those that hold for a module from naga too.
    options: spirv::Options,
}

impl Flags {
    pub fn reader(&self) -> Result<Reader<'_>, Failure> {
        let layout = self.layout.as_deref().map(layout::read).transpose()?;
        let options = spirv::Options::new().robust_buffer_access(self.robust);
        Ok(Reader {
            flags: self,
            options: layout.into_iter().fold(options, spirv::Options::layout),
        })
    }
}

impl Reader<'_> {
    pub fn shader(&self, source: &Source) -> Result<Shader, Failure> {
        let shader = match self.flags.language.unwrap_or_else(|| Language::of(source)) {
            Language::Spirv => self.spirv(source),
            Language::Ron => self.ron(source),
            language @ (Language::Wgsl | Language::Glsl) => self.through_naga(source, language),
        };
        let is_guess = self.flags.language.is_none();
        shader.map_err(|failure| failure.with_help(language::advice(source).filter(|_| is_guess)))
    }

    fn spirv(&self, source: &Source) -> Result<Shader, Failure> {
        let Flags { entry, stage, spec, .. } = self.flags;
        let mut options = entry.iter().fold(self.options.clone(), spirv::Options::entry);
        options = stage.map(Into::into).into_iter().fold(options, spirv::Options::stage);
        for (id, value) in spec {
            let id = id.parse().map_err(|_| {
                Failure::input(format!("in `--spec {id}=`: SPIR-V's constants go by their numbers"))
                    .in_file(source.path)
            })?;
            options = options.specialize_text(id, value);
        }
        Shader::from_spirv(&source.bytes, &options).map_err(|error| source.error(error))
    }

    fn ron(&self, source: &Source) -> Result<Shader, Failure> {
        let shader = Shader::from_ron(source.text()?).map_err(|error| source.error(error))?;
        let Flags { entry, stage, spec, robust, layout, language: _ } = self.flags;
        if entry.is_some() || stage.is_some() || !spec.is_empty() || *robust || layout.is_some() {
            let flags = "`--entry`, `--stage`, `--spec`, `--robust` and `--layout`";
            let message = format!("{flags} are for SPIR-V, WGSL and GLSL, and this is RON");
            return Err(Failure::input(message).in_file(source.path));
        }
        Ok(shader)
    }

    fn through_naga(&self, source: &Source, language: Language) -> Result<Shader, Failure> {
        let Flags { entry, stage, spec, .. } = self.flags;
        let stage =
            stage.or(language::stage_of(source.path).filter(|_| language == Language::Glsl));
        let constants = spec.iter().map(|(key, value)| Ok((key.clone(), number(key, value)?)));
        let request = naga::Request {
            language,
            path: source.path.to_string_lossy().into(),
            entry: entry.clone(),
            stage,
            constants: constants.collect::<Result<_, Failure>>()?,
        };
        let module = naga::translate(source, &request)?;
        Shader::from_spirv(&module, &self.options).map_err(|error| source.error(error))
    }
}

/// The value of `--spec`, as naga takes it.
fn number(key: &str, text: &str) -> Result<f64, Failure> {
    let truth = text.parse::<bool>().ok().map(f64::from);
    let hexadecimal =
        text.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let decimal = text.parse().ok().filter(|number: &f64| number.is_finite());
    truth.or(hexadecimal.map(f64::from)).or(decimal).ok_or_else(|| {
        Failure::arguments(format!(
            "in `--spec {key}={text}`: this is no number, `true` or `false`"
        ))
    })
}
