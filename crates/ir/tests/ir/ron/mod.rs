//! Tests of the RON reader and writer.

mod damage;
mod errors;
mod manual;
mod shorthands;
mod writing;

use std::path::Path;

/// A compute shader with a few declarations and these blocks.
fn with_blocks(blocks: &str) -> String {
    format!(
        r#"Shader(version: 1, stage: Compute(32),
        params: [("n", U32), ("a", F32), ("p", Ptr)],
        shared: [("pad", Byte, 3), ("tile", F32, 8)], uniforms: [("camera", F32x4)],
        blocks: [{blocks}])"#
    )
}

fn with_body(body: &str) -> String {
    with_blocks(&format!("(body: [{body}])"))
}

fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

fn sample_texts() -> Vec<String> {
    let folder = std::fs::read_dir(repository().join("shaders")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "ron"));
    paths.sort();
    assert!(paths.len() >= 12);
    paths.into_iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

/// The `ron` crate is the judge of what is RON.
#[track_caller]
fn assert_is_ron(text: &str) {
    if let Err(error) = ::ron::from_str::<serde::de::IgnoredAny>(text) {
        panic!("{error} in\n{text}");
    }
}
