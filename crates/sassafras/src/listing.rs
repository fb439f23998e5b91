//! A listing with comments on where its instructions come from.

use sassafras_ir::{Pos, Shader};
use sassafras_select::Origin;

/// The column at which a name starts, if the instruction ends before it.
const NAME_COLUMN: usize = 72;

/// `listing` has one line for each of `origins`.
pub(crate) fn annotated(listing: &str, origins: &[Origin], shader: &Shader) -> String {
    let texts: Vec<Vec<&str>> = (shader.sources.iter())
        .map(|source| source.text.as_deref().unwrap_or_default().lines().collect())
        .collect();
    let (mut annotated, mut last) = (String::new(), None);
    for (line, origin) in listing.lines().zip(origins) {
        if let Some(pos) = origin.pos
            && last.replace((pos.file, pos.line)) != Some((pos.file, pos.line))
        {
            annotated += &format!("// {}\n", on_one_line(&place(pos, shader, &texts)));
        }
        annotated += &match &origin.name {
            Some(name) => format!("{line:NAME_COLUMN$} // {}\n", on_one_line(name)),
            None => format!("{line}\n"),
        };
    }
    annotated
}

fn place(pos: Pos, shader: &Shader, texts: &[Vec<&str>]) -> String {
    let Some(source) = shader.source(pos) else { return format!("line {}", pos.line) };
    match texts[usize::from(pos.file) - 1].get(pos.line.get() as usize - 1) {
        Some(text) => format!("{}:{}: {}", source.path, pos.line, text.trim()),
        None => format!("{}:{}", source.path, pos.line),
    }
}

/// Names and paths come from the shader, and must not break the line or drive a terminal.
fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
