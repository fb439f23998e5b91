//! Samples, fetches and queries.
//!
//! Each has a row for every place of the handle: in the vectors, in a constant bank, or in uniform
//! registers. [`crate::image`] gives the vectors' widths.

use sassafras_sm::{Pipe, RegFile};

use super::*;
use crate::Mod::*;
use crate::field::bits;
use crate::image::vectors;
use crate::row::{Choice, Row, Rule, entry, row};

// Ordered so that the shapes of each instruction are a run.
const SHAPES: &[Choice] = &[
    (&[Dim3], 2, ""), (&[Dim1], 0, ""), (&[Dim1, Array], 4, ""), (&[], 1, ""), (&[Array], 5, ""),
    (&[Cube], 3, ""), (&[Cube, Array], 7, ""),
];

const fn shapes(first: usize, end: usize) -> Suffix {
    suffix(61, SHAPES.split_at(end).0.split_at(first).1)
}

const LEVEL: [Suffix; 2] = [
    suffix(87, &[
        (&[], 0, ""), (&[Lz], 1, ".LZ"), (&[Lb], 2, ".LB"), (&[Ll], 3, ".LL"), (&[Lc], 4, ".LC"), (&[Lblc], 5, ".LB.LC"),
    ]).on(BEFORE_BLACKWELL),
    suffix(59, &[
        (&[], 0, ""), (&[Lz], 1, ".LZ"), (&[Lb], 1 << 28, ".LB"), (&[Ll], 1 | 1 << 28, ".LL"),
        (&[Lc], 2 << 28, ".LC"), (&[Lblc], 1 | 2 << 28, ".LB.LC"),
    ]).on(BLACKWELL),
];
const FETCHED_LEVEL: [Suffix; 2] = [
    suffix(87, &[(&[Lz], 1, ".LZ"), (&[Ll], 3, ".LL")]).on(BEFORE_BLACKWELL),
    suffix(87, &[(&[Lz], 0, ".LZ"), (&[Ll], 1, ".LL")]).on(BLACKWELL),
];

/// A flag that moved at SM100.
macro_rules! moved {
    ($old:expr, $new:expr, $suffix:ident, $text:expr) => {
        [flag!($old, $suffix, $text).on(BEFORE_BLACKWELL), flag!($new, $suffix, $text).on(BLACKWELL)]
    };
}

const OFFSET: [Suffix; 2] = moved!(76, 56, Aoffi, ".AOFFI");
const WHOLE_QUAD: [Suffix; 2] = moved!(77, 76, Ndv, ".NDV");
const CLAMP: [Suffix; 2] = moved!(77, 76, Cl, ".CL");
const MULTISAMPLED: [Suffix; 2] = moved!(78, 77, Ms, ".MS");
const GATHER_OFFSETS: Suffix = suffix(76, &[(&[], 0, ""), (&[Aoffi], 1, ".AOFFI"), (&[Ptp], 2, ".PTP")]);
const GATHERED: Suffix = suffix(87, &[(&[], 0, ".R"), (&[B1], 1, ".G"), (&[B2], 2, ".B"), (&[B3], 3, ".A")]);
const QUERY: Suffix = suffix(62, &[(&[], 0, ""), (&[Samples], 1, ""), (&[Position], 2, "")]);
const DEPTH: Suffix = flag!(78, Dc, ".DC");
const SPLIT: Suffix = flag!(60, Scr, ".SCR");
const NO_HELPERS: Suffix = flag!(90, Nodep, ".NODEP");
/// The usual eviction priority.
const KEEP: Suffix = fixed!(84, 1);
const BINDLESS: Suffix = fixed!(59, 1, ".B");
/// From SM100 two uniform registers, a handle and an offset, are named. Here both are `URZ`.
const NO_UNIFORMS: Suffix = fixed!(40, 0xffff | 1 << 51, ".B");
const UNIFORM_HANDLE: Suffix = fixed!(91, 1);
const NO_UNIFORM_OFFSET: Suffix = fixed!(48, 0xff).on(BLACKWELL);

const RESIDENT: Field = predicate_result(2, 81).optional();
const NOT_RESIDENT: Field = field(Slot::Result(2), Kind::Absent(File::Predicate)).unused();
const LATER_CHANNELS: Field = result(1, 64);
const FIRST: Field = register(0, 24).nonzero(Versions::ALL);
const SECOND: Field = register(1, 32).optional();
const SHAPE: Field = field(Slot::Guard, Kind::Absent(File::Data)).style(Style::Shape);
const MASK: Field = immediate(2, bits(72, 4)).usage(Usage::Optional(Idle::Value(0xf)));
const IN_VECTOR: Field = absent(3, Idle::Zero).file(RegFile::UR);
const IN_BANK: Field = field(S3, Kind::BankWord).style(Style::Handle);
const IN_UNIFORM: Field = register(3, 40).file(RegFile::UR).nonzero(HOPPER);

/// The rows of an instruction that reads texels. `$code` is that of the form with a bank.
macro_rules! reading {
    ($name:expr, $code:expr, [$($before:expr),*], [$($after:expr),*] $(, $bindless:expr)?) => {
        &[
            row($name, 0x301 + $code, &[$($before,)* BINDLESS, $($after,)* NO_HELPERS, KEEP], PLAIN).on(BEFORE_BLACKWELL),
            row($name, 0xd01 + $code, &[$($before,)* NO_UNIFORMS, $($after,)* NO_HELPERS, KEEP $(, $bindless)?], PLAIN)
                .on(BLACKWELL),
            row($name, 0xb00 + $code, &[$($before,)* $($after,)* NO_HELPERS, KEEP],
                &[RESIDENT, LATER_CHANNELS, DST, FIRST, SECOND, IN_BANK, SHAPE, MASK]).on(BEFORE_HOPPER),
            row($name, 0xf00 + $code, &[$($before,)* $($after,)* NO_HELPERS, KEEP, UNIFORM_HANDLE, NO_UNIFORM_OFFSET], &[
                RESIDENT, LATER_CHANNELS, DST, FIRST, SECOND, IN_UNIFORM, text("0x0").on(BEFORE_BLACKWELL), SHAPE, MASK,
            ]).on(HOPPER),
        ]
    };
}
const PLAIN: &[Field] = &[RESIDENT, LATER_CHANNELS, DST, FIRST, SECOND, IN_VECTOR, SHAPE, MASK];

const NO_UNIFORM_HANDLE: Suffix = fixed!(40, 0xff).on(BLACKWELL);
const LOD: Suffix = fixed!(0, 0, ".LOD");
const NO_SECOND: Field = absent(1, Idle::Zero);
const QUERY_MASK: Field = MASK.usage(Usage::Always);

const WELL_FORMED: Rule = (
    |access| {
        let fits = |[_, second]: [u8; 2]| is_zero(access.sources[1]) == (second == 0);
        channels(access) > 0 && lengths(access).is_some_and(fits)
    },
    "a texture instruction has a channel, and the vectors that its suffixes need",
);

fn lengths(access: &Instruction) -> Option<[u8; 2]> {
    let vectors = vectors(access.opcode, access.mods, is_zero(access.sources[3]))?;
    Some(vectors.map(|vector| vector.len() as u8))
}

fn channels(access: &Instruction) -> u8 {
    match access.sources[2].operand {
        Operand::Imm(mask) => mask.count_ones() as u8,
        _ => 0,
    }
}

const fn texture(opcode: Opcode, rows: &'static [Row]) -> Entry {
    entry(opcode, Pipe::Texture, rows).rule(WELL_FORMED).widths(&[
        (D, |access| channels(access).min(2)),
        (Slot::Result(1), |access| channels(access).saturating_sub(2)),
        (S0, |access| lengths(access).unwrap_or_default()[0]),
        (S1, |access| lengths(access).unwrap_or_default()[1]),
        (S3, pair),
    ])
}

pub const ENTRIES: &[Entry] = &[
    texture(Opcode::Tex, reading!("TEX", 0x60, [SPLIT], [
        shapes(0, 7), LEVEL[0], LEVEL[1], OFFSET[0], OFFSET[1], DEPTH, WHOLE_QUAD[0], WHOLE_QUAD[1]
    ])),
    // NAK sets bit 59 from SM100, where nvdisasm ignores it.
    texture(Opcode::Tld, reading!("TLD", 0x66, [SPLIT], [
        shapes(0, 5), FETCHED_LEVEL[0], FETCHED_LEVEL[1], OFFSET[0], OFFSET[1],
        MULTISAMPLED[0], MULTISAMPLED[1], CLAMP[0], CLAMP[1]
    ], fixed!(59, 1))),
    texture(Opcode::Tld4, reading!("TLD4", 0x63, [SPLIT, GATHERED], [shapes(3, 7), GATHER_OFFSETS, DEPTH])),
    texture(Opcode::Txd, reading!("TXD", 0x6c, [], [shapes(1, 5), OFFSET[0], OFFSET[1]])),
    texture(Opcode::Tmml, &[
        row("TMML", 0x36a, &[BINDLESS, LOD, shapes(0, 7), WHOLE_QUAD[0], WHOLE_QUAD[1], NO_HELPERS, NO_UNIFORM_HANDLE],
            &[NOT_RESIDENT, LATER_CHANNELS, DST, FIRST, SECOND, IN_VECTOR, SHAPE, MASK]),
        row("TMML", 0xb69, &[LOD, shapes(0, 7), WHOLE_QUAD[0], NO_HELPERS],
            &[NOT_RESIDENT, LATER_CHANNELS, DST, FIRST, SECOND, IN_BANK, SHAPE, MASK]).on(BEFORE_HOPPER),
    ]),
    texture(Opcode::Txq, &[
        row("TXQ", 0x370, &[BINDLESS, QUERY, NO_HELPERS, NO_UNIFORM_HANDLE],
            &[NOT_RESIDENT, LATER_CHANNELS, DST, FIRST, NO_SECOND, SHAPE, IN_VECTOR, QUERY_MASK]),
        row("TXQ", 0xb6f, &[QUERY, NO_HELPERS],
            &[NOT_RESIDENT, LATER_CHANNELS, DST, FIRST, NO_SECOND, SHAPE, IN_BANK, QUERY_MASK]).on(BEFORE_HOPPER),
        row("TXQ", 0xf6f, &[QUERY, NO_HELPERS, UNIFORM_HANDLE],
            &[NOT_RESIDENT, LATER_CHANNELS, DST, FIRST, NO_SECOND, SHAPE, IN_UNIFORM, text("0x0"), QUERY_MASK]).on(HOPPER),
    ]),
];
