//! What each register of a texture instruction's two source vectors holds.
//!
//! An image has two dimensions unless a suffix says `Dim1`, `Dim3`, `Cube` or, for a storage image,
//! `Buffer`. `Array` adds layers to a 1D, 2D or cube image. A texel buffer is fetched as `Dim1`.
//!
//! The `handle` slot is `URZ` where the handle is a word of the vectors. It may instead be a
//! constant-bank word up to SM89, or a uniform pair from SM90. A handle has the texture's number in
//! its low 20 bits, and the sampler's above them.

use arrayvec::ArrayVec;

use crate::{Mod, Mods, Opcode};

/// One register of a source vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Handle,
    /// The layer, an integer, in the lower half. The upper half holds the least level, in 1/256,
    /// under `Lc` and `Lblc`, and what [`Self::Offset`] would under `TXD.AOFFI`.
    Layer,
    /// An f32, or for `TLD` an integer. A cube's three are divided by the largest of their sizes.
    Coordinate(u8),
    /// The level or the bias: an f32, or for `TLD` and `TXQ` an integer.
    Level,
    /// Signed texel offsets, x lowest: 4 bits each, or for `TLD4` 6 bits in each byte.
    Offset,
    /// Under `Ptp`, the offsets of the third and fourth texels. [`Self::Offset`] has the first two.
    LaterOffsets,
    /// The number of a sample.
    Sample,
    /// The f32 that depths are compared with.
    Reference,
    /// How a coordinate changes with the screen's x.
    Ddx(u8),
    /// How a coordinate changes with the screen's y.
    Ddy(u8),
    /// Fills a vector that would be empty.
    Unused,
}

/// The words of one vector. An empty second vector is `RZ`.
pub type Vector = ArrayVec<Word, 4>;

/// How many coordinates the shape has, apart from a layer.
pub fn dimensions(mods: Mods) -> u8 {
    let dimensions = |suffix| match suffix {
        Mod::Dim1 | Mod::Buffer => Some(1),
        Mod::Dim3 | Mod::Cube => Some(3),
        _ => None,
    };
    mods.iter().find_map(dimensions).unwrap_or(2)
}

/// The two source vectors of a texture instruction, or `None` if its suffixes need more words than
/// fit. `with_handle` says that the `handle` slot is `URZ`.
pub fn vectors(opcode: Opcode, mods: Mods, with_handle: bool) -> Option<[Vector; 2]> {
    let has = |suffix| mods.has(suffix);
    let axes = 0..dimensions(mods);
    let coordinates = axes.clone().map(Word::Coordinate);
    let handle = with_handle.then_some(Word::Handle).into_iter();
    let vectors = match opcode {
        Opcode::Txq => {
            let asked = match has(Mod::Samples) {
                true => (!with_handle).then_some(Word::Unused),
                false => Some(if has(Mod::Position) { Word::Sample } else { Word::Level }),
            };
            [vector(handle.chain(asked))?, Vector::new()]
        }
        Opcode::Txd => {
            let layer = (has(Mod::Array) || has(Mod::Aoffi)).then_some(Word::Layer);
            let gradients = axes.flat_map(|axis| [Word::Ddx(axis), Word::Ddy(axis)]);
            [vector(handle.chain(coordinates).chain(layer))?, vector(gradients)?]
        }
        _ => {
            let layer = (has(Mod::Array) || has(Mod::Lc) || has(Mod::Lblc)).then_some(Word::Layer);
            let others = [
                (has(Mod::Ll) || has(Mod::Lb) || has(Mod::Lblc)).then_some(Word::Level),
                (has(Mod::Aoffi) || has(Mod::Ptp)).then_some(Word::Offset),
                has(Mod::Ptp).then_some(Word::LaterOffsets),
                has(Mod::Ms).then_some(Word::Sample),
                has(Mod::Dc).then_some(Word::Reference),
            ];
            let second = handle.chain(others.into_iter().flatten());
            [vector(layer.into_iter().chain(coordinates))?, vector(second)?]
        }
    };
    if !has(Mod::Scr) {
        return Some(vectors);
    }
    let all = vector(vectors.into_iter().flatten())?;
    let (first, second) = all.split_at(all.len().div_ceil(2));
    Some([first, second].map(|words| words.iter().copied().collect()))
}

fn vector(mut words: impl Iterator<Item = Word>) -> Option<Vector> {
    let vector = words.by_ref().take(4).collect();
    words.next().is_none().then_some(vector)
}
