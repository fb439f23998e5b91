//! Shaders as RON text. `docs/ron.md` describes the format.
//!
//! Reading has two steps: `syntax` makes a flat tree of tokens, and a walk over that tree builds
//! the IR. The portable form is stable, and has shorthands that `portable` expands. The later
//! forms are dumps for tests and debugging, and `machine` reads them word for word.

mod declarations;
mod literal;
mod machine;
mod node;
mod portable;
mod syntax;
pub mod words;
mod write;

use declarations::Declarations;
pub use declarations::SPECIAL_OUTPUTS;
use node::Node;
pub use node::{quote, unknown_name};
pub use portable::{PLACES, operations};
use syntax::{Kind, Token};
pub use write::write;

use crate::{Problem, Shader, verify};

/// The newest version of the format, and the one that is written.
pub const VERSION: u32 = 1;
/// Bytes of text.
pub const MAX_TEXT_BYTES: usize = 256 << 20;
/// Names, numbers, strings, lists and tuples in the text.
pub const MAX_TOKENS: usize = 10_000_000;
/// Parentheses, brackets and fields inside each other.
pub const MAX_NESTING: usize = 48;
/// Operands and statements that vectors and `Repeat` may add to those in the text.
pub const MAX_EXPANSION: usize = 8_000_000;

const REQUIRED_FIELDS: [&str; 3] = ["version", "stage", "blocks"];
const OPTIONAL_FIELDS: [&str; 12] = [
    "name",
    "params",
    "inputs",
    "outputs",
    "shared",
    "local",
    "constants",
    "uniforms",
    "functions",
    "modes",
    "convention",
    "unstable",
];

type Parsed<T> = Result<T, Problem>;

/// Reads a shader in any form, and verifies it.
pub fn read(text: &str) -> Result<Shader, Problem> {
    if text.len() > MAX_TEXT_BYTES {
        let message = format!("the text is longer than {} MiB", MAX_TEXT_BYTES >> 20);
        return Err(Problem::limit(None, message));
    }
    let (tokens, syntax) = syntax::parse(text);
    check_version(&tokens)?;
    syntax?;
    let shader = read_shader(Node(&tokens), text.len())?;
    verify(&shader)?;
    Ok(shader)
}

/// Comes before all other checks, since a later version may have syntax that this one lacks.
fn check_version(tokens: &[Token]) -> Parsed<()> {
    let is_version = |pair: &&[Token]| pair[0].kind == Kind::Field && pair[0].text == "version";
    let Some(pair) = tokens.windows(2).find(is_version) else { return Ok(()) };
    let number = Node(&pair[1..]);
    match number.integer::<u32>()? {
        0 => Err(number.refuse("versions start at 1")),
        1..=VERSION => Ok(()),
        newer => {
            let message = format!("the file has version {newer} of the format");
            let help = format!("this sassafras reads up to version {VERSION}; use a newer one");
            Err(Problem::unsupported(number.pos(), message).with_help(help))
        }
    }
}

fn read_shader(root: Node, text_bytes: usize) -> Parsed<Shader> {
    let has_fields = root.items().next().is_none_or(|first| first.kind() == Kind::Field);
    if root.kind() != Kind::Call || !matches!(root.text(), "Shader" | "") || !has_fields {
        return Err(root.expected("`Shader(version: 1, ...)`"));
    }
    let ([_, stage, blocks], optional) = root.fields(REQUIRED_FIELDS, OPTIONAL_FIELDS)?;
    let [name, params, inputs, outputs, shared, local, constants, uniforms, rest @ ..] = optional;
    let [functions, modes, convention, unstable] = rest;
    let name = name.map_or(Ok("main"), Node::string)?;
    let mut shader = Shader::new(name, declarations::read_stage(stage)?);
    shader.pos = stage.pos();
    shader.modes = modes.map_or(Ok(shader.modes), |node| node.flags("mode", words::MODES))?;
    shader.convention =
        convention.map_or(Ok(shader.convention), |node| node.variant("convention"))?;
    let lists = Declarations { params, inputs, outputs, shared, local, constants, uniforms };
    let declared = lists.read(&mut shader)?;
    match unstable {
        None => portable::read(shader, &declared, functions, blocks, text_bytes),
        Some(state) => machine::read(shader, state, functions, blocks),
    }
}
