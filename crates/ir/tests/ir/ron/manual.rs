//! `docs/ron.md` is complete, and its examples are right.

use sassafras_ir::ron::words::{FLOAT_MODES, IMAGE_SHAPES, MODES};
use sassafras_ir::ron::{PLACES, SPECIAL_OUTPUTS, operations, read, write};
use sassafras_ir::{
    AtomicOp, Axis, Convention, Derivative, Hint, Interpolation, Narrow, ParamType, Sampling,
    Scope, Sharing, Shuffle, Vote,
};
use strum::VariantArray;

use super::{assert_is_ron, repository, with_body};

fn manual() -> String {
    std::fs::read_to_string(repository().join("docs/ron.md")).unwrap()
}

fn mentions(text: &str, word: &str) -> bool {
    text.contains(&format!("`{word}`")) || text.contains(&format!("`{word}("))
}

fn names<T: VariantArray + Copy + Into<&'static str>>() -> Vec<&'static str> {
    T::VARIANTS.iter().map(|&variant| variant.into()).collect()
}

fn words<T>(table: &[(&'static str, T)]) -> Vec<&'static str> {
    table.iter().map(|&(word, _)| word).collect()
}

#[test]
fn every_operation_has_a_row() {
    let manual = manual();
    let rows = manual.lines().filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
    let first_cells: String = rows.collect();
    let missing: Vec<_> =
        operations().chain(PLACES).filter(|word| !mentions(&first_cells, word)).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn every_listed_operation_is_known_to_the_reader() {
    for word in operations() {
        let refusal = read(&with_body(&format!(r#"("x", {word})"#))).err();
        assert!(refusal.is_none_or(|it| !it.message.contains("unknown operation")), "{word}");
    }
}

#[test]
fn every_mode_is_mentioned() {
    let manual = manual();
    let modes = [
        names::<AtomicOp>(),
        names::<Axis>(),
        names::<Interpolation>(),
        names::<ParamType>(),
        names::<Scope>(),
        names::<Shuffle>(),
        names::<Vote>(),
        names::<Convention>(),
        names::<Derivative>(),
        names::<Hint>(),
        names::<Narrow>(),
        names::<Sampling>(),
        names::<Sharing>(),
        words(FLOAT_MODES),
        words(IMAGE_SHAPES),
        words(MODES),
        SPECIAL_OUTPUTS.into(),
    ];
    let missing: Vec<_> = modes.concat().into_iter().filter(|it| !mentions(&manual, it)).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn every_example_reads() {
    let manual = manual();
    let examples: Vec<_> =
        manual.split("```").filter_map(|part| part.strip_prefix("ron")).collect();
    assert!(examples.len() >= 4);
    for example in examples {
        assert_is_ron(example);
        let written =
            write(&read(example).unwrap_or_else(|problem| panic!("{problem} in{example}")));
        assert_eq!(write(&read(&written).unwrap()), written);
    }
}
