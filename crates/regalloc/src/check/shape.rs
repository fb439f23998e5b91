//! The rules for where an instruction's operands may be, whatever they hold.

use sassafras_ir::{Constraint, Function, Operand, Place, vectors};
use sassafras_sm::RegFile;

/// The first place of a vector, which must be in one piece and aligned.
pub(super) fn first_place(vector: &[Operand]) -> Result<Place, String> {
    let first = vector[0].source.place().ok_or("an operand has no place")?;
    let in_a_row = (first.index..)
        .zip(vector)
        .all(|(index, operand)| operand.source == Place { index, ..first }.into());
    if !in_a_row || !first.index.is_multiple_of(vector.len().next_power_of_two() as u32) {
        return Err(format!(
            "the vector of {} at {first} is scattered or misaligned",
            vector.len()
        ));
    }
    Ok(first)
}

/// Checks files, modifiers, alignment and constraints of `operands` against those that `original` wants.
pub(super) fn check_shape(
    original: &Function,
    wanted: &[Operand],
    operands: &[Operand],
    results: &[Operand],
) -> Result<(), String> {
    if wanted.len() != operands.len()
        || wanted.iter().zip(operands).any(|(a, b)| (a.sign, a.width) != (b.sign, b.width))
    {
        return Err("the operands' shape has changed".into());
    }
    for (at, vector) in vectors(wanted) {
        let (leader, placed) = (vector[0], &operands[at..at + vector.len()]);
        if vector.len() == 1
            && leader.value().is_none()
            && !matches!(leader.constraint, Constraint::Fixed(_) | Constraint::Tied(_))
        {
            if placed[0].source != leader.source {
                return Err("a constant operand has changed".into());
            }
            continue;
        }
        let first = first_place(placed)?;
        let file =
            vector.iter().find_map(Operand::value).map_or(RegFile::R, |value| original.file(value));
        let general = if file.is_predicate() { RegFile::P } else { RegFile::R };
        let holds = match leader.constraint {
            Constraint::Tied(result) => results[usize::from(result)].source == first.into(),
            Constraint::AnyOrGeneral if first.file == general => true,
            _ if first.file != file => false,
            Constraint::Fixed(index) => first.index == u32::from(index),
            Constraint::Apart => !placed
                .iter()
                .any(|source| results.iter().any(|result| result.source == source.source)),
            _ => true,
        };
        if !holds {
            return Err(format!(
                "{first} is not a {} register that is {:?}",
                file.prefix(),
                leader.constraint
            ));
        }
    }
    Ok(())
}
