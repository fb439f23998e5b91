//! Attributes, interpolation and textures.

use sassafras_sm::{Pipe, RegFile};

use super::*;
use crate::Mod::*;
use crate::field::bits;
use crate::row::{Rule, entry, row};

const COMPONENTS: &[Suffix] = &[
    suffix(74, &[(&[], 0, ""), (&[B64], 1, ".64"), (&[B96], 2, ".96"), (&[B128], 3, ".128")]),
    // No register is added to the address.
    fixed!(24, 0xff),
];
const ATTRIBUTE: Field = immediate(0, bits(40, 10)).style(Style::Attribute);
const ALIGNED: Rule = (
    |access| match access.sources[0].operand {
        Operand::Imm(address) => address % (4 * u32::from(sized(access).next_power_of_two())) == 0,
        _ => true,
    },
    "an attribute's address is aligned to its size",
);

const OLD_LOD: Suffix = suffix(87, &[(&[], 0, ""), (&[Lz], 1, ".LZ"), (&[Ll], 3, ".LL")]).on(BEFORE_BLACKWELL);
const LOD: Suffix = suffix(59, &[(&[], 0, ""), (&[Lz], 1, ".LZ"), (&[Ll], 1 | 1 << 28, ".LL")]).on(BLACKWELL);
/// Two dimensions, and the usual eviction priority.
const PLANAR: Suffix = fixed!(61, 1 | 1 << 23);
const RESIDENT: Field = predicate_result(2, 81).optional();
const LATER_CHANNELS: Field = result(1, 64);
const COORDINATES: Field = register(0, 24).nonzero(Versions::ALL);
const LEVEL_OR_HANDLE: Field = register(1, 32).nonzero(Versions::ALL);
const SAMPLE: &[Field] =
    &[RESIDENT, LATER_CHANNELS, DST, COORDINATES, LEVEL_OR_HANDLE, text("2D"), mask(2)];
const SOME_CHANNEL: Rule = (|sample| channels(sample) > 0, "a sample has at least one channel");

const fn mask(source: u8) -> Field {
    immediate(source, bits(72, 4)).usage(Usage::Optional(Idle::Value(0xf)))
}

fn channels(sample: &Instruction) -> u8 {
    match sample.sources.last().map(|arg| arg.operand) {
        Some(Operand::Imm(mask)) => mask.count_ones() as u8,
        _ => 0,
    }
}

fn first_channels(sample: &Instruction) -> u8 {
    channels(sample).min(2)
}

fn later_channels(sample: &Instruction) -> u8 {
    channels(sample).saturating_sub(2)
}

pub const ENTRIES: &[Entry] = &[
    entry(Opcode::Ald, Pipe::Shared, &[row("ALD", 0x321, COMPONENTS, &[DST, ATTRIBUTE, register(1, 32).optional()])])
        .widths(&[(D, sized)]).rule(ALIGNED),
    entry(Opcode::Ast, Pipe::Shared, &[
        row("AST", 0x322, COMPONENTS, &[ATTRIBUTE, register(2, 32), register(1, 64).optional()]),
    ]).widths(&[(S2, sized)]).rule(ALIGNED),
    entry(Opcode::Ipa, Pipe::Shared, &[
        row("IPA", 0x326, &[suffix(78, &[(&[Pass], 0, ".PASS"), (&[Constant], 1, ".CONSTANT")]), fixed!(32, 0xff)], &[
            DST,
            predicate_result(1, 81).optional(),
            field(S0, Kind::Imm { bits: bits(64, 8), signed: false, unit: 4 }).style(Style::Attribute),
        ]),
    ]),
    entry(Opcode::Tex, Pipe::Texture, &[
        row("TEX", 0x361, &[fixed!(60, 1, ".SCR").on(BEFORE_HOPPER), fixed!(59, 1, ".B"), OLD_LOD, PLANAR], SAMPLE)
            .on(BEFORE_BLACKWELL),
        // Both uniform registers, a handle and an offset, are URZ.
        row("TEX.B", 0xd61, &[LOD, PLANAR, fixed!(40, 0xffff), fixed!(91, 1)], SAMPLE).on(BLACKWELL),
    ]).widths(&[
        (D, first_channels), (Slot::Result(1), later_channels), (S0, pair),
        (S1, |sample| pair_if(sample.mods.has(Ll))),
    ]).rule(SOME_CHANNEL),
    entry(Opcode::TexUniform, Pipe::Texture, &[
        row("TEX", 0xf60, &[OLD_LOD, LOD, PLANAR, fixed!(48, 0xff).on(BLACKWELL), fixed!(91, 1)], &[
            RESIDENT, LATER_CHANNELS, DST, COORDINATES, LEVEL_OR_HANDLE.usage(Usage::With(Ll, Idle::Zero)),
            register(2, 40).file(RegFile::UR).nonzero(HOPPER), text("0x0").on(BEFORE_BLACKWELL), text("2D"), mask(3),
        ]).on(HOPPER),
    ]).widths(&[(D, first_channels), (Slot::Result(1), later_channels), (S0, pair), (S2, pair)])
        .rule(SOME_CHANNEL),
    entry(Opcode::Kill, Pipe::Control, &[row("KILL", 0x95b, &[fixed!(87, 7)], &[])]).least_stall(&[(Versions::ALL, 5)]),
];
