//! Loads, stores and atomics on storage images.

use sassafras_sm::{Pipe, RegFile};

use super::memory::{ATOMIC, OPERATION, REDUCTION, SIZE, STORE, TYPED_OPERATION, orders};
use super::*;
use crate::Mod::*;
use crate::image::dimensions;
use crate::row::{entry, row};

const SHAPE: Suffix = suffix(61, &[
    (&[Dim1], 0, ".1D"), (&[Buffer], 1, ".1D_BUFFER"), (&[Dim1, Array], 2, ".1D_ARRAY"),
    (&[], 3, ".2D"), (&[Array], 4, ".2D_ARRAY"), (&[Dim3], 5, ".3D"),
]);
const CHANNELS: Suffix = suffix(72, &[(&[], 1, ".R"), (&[B64], 3, ".RG"), (&[B128], 0xf, "")]);
const RAW: Suffix = suffix(0, &[(&[Raw], 0, "")]);
const IN_BYTES: Suffix = flag!(72, Ba, ".BA");
const OUTSIDE: Suffix = suffix(59, &[(&[], 0, ".IGN"), (&[Trap], 2, ".TRAP")]);
/// The usual eviction priority.
const KEEP: Suffix = fixed!(84, 1);
const TYPE: Suffix = suffix(73, &[
    (&[], 0, ""), (&[S32], 1, ".S32"), (&[U64], 2, ".U64"), (&[F32], 3, ".F32.FTZ.RN"), (&[S64], 5, ".S64"),
]);
const SWAP: Suffix = fixed!(0, 0, ".CAS");
const SWAP_TYPE: [Suffix; 3] = [
    flag!(74, U64, ".64").on(BEFORE_AMPERE),
    flag!(74, U64, ".U64").on(AMPERE.without(Features::HOPPER_ENCODING)),
    flag!(74, U64, ".64").on(HOPPER),
];

const DONE: Field = predicate_result(1, 81).optional();
const PLACE: Field = register(0, 24).style(Style::Coordinates).nonzero(Versions::ALL);
const DATA: Field = register(2, 32).nonzero(Versions::ALL);
const HANDLE: Field = register(1, 64).nonzero(Versions::ALL);

/// The rows with the handle in a general register, at `$code`, in a constant bank, and in uniform registers.
macro_rules! accesses {
    ($(($name:expr, $code:expr, [$($suffix:expr),*], [$($field:expr),*])),*) => {
        &[$(
            row($name, $code, &[$($suffix,)* OUTSIDE, KEEP, fixed!(48, 0xff).on(WIDE_INTEGERS)], &[$($field,)* HANDLE]),
            row($name, $code + 0x1ff, &[$($suffix,)* OUTSIDE, KEEP],
                &[$($field,)* field(S1, Kind::BankWord).style(Style::Handle)]).on(BEFORE_HOPPER),
            row($name, 0xf00 | ($code & 0xff) - 1,
                &[$($suffix,)* OUTSIDE, KEEP, fixed!(48, 0xff).on(BLACKWELL), fixed!(91, 1)],
                &[$($field,)* register(1, 40).file(RegFile::UR).nonzero(HOPPER), text("0x0").on(BEFORE_BLACKWELL)],
            ).on(HOPPER),
        )*]
    };
}

const ORDER: [Suffix; 2] = orders(STORE);
const STRONG: [Suffix; 2] = orders(ATOMIC);

fn coordinates(access: &Instruction) -> u8 {
    dimensions(access.mods) + u8::from(access.mods.has(Array))
}

fn handle(access: &Instruction) -> u8 {
    pair_if(matches!(access.sources[1].operand, Operand::Reg(reg) if reg.file.is_uniform()))
}

pub const ENTRIES: &[Entry] = &[
    entry(Opcode::Suld, Pipe::Surface, accesses![
        ("SULD.P", 0x998, [SHAPE, ORDER[0], ORDER[1], CHANNELS], [DONE, DST, PLACE]),
        ("SULD.D", 0x99a, [RAW, IN_BYTES, SHAPE, SIZE, ORDER[0], ORDER[1]], [DONE, DST, PLACE])
    ]).widths(&[(D, sized), (S0, coordinates), (S1, handle)]),
    entry(Opcode::Sust, Pipe::Surface, accesses![
        ("SUST.P", 0x99c, [SHAPE, ORDER[0], ORDER[1], CHANNELS], [PLACE, DATA]),
        ("SUST.D", 0x99e, [RAW, IN_BYTES, SHAPE, SIZE, ORDER[0], ORDER[1]], [PLACE, DATA])
    ]).widths(&[(S0, coordinates), (S1, handle), (S2, sized)]),
    entry(Opcode::Suatom, Pipe::Surface, accesses![
        ("SUATOM.D", 0x394, [IN_BYTES, SHAPE, OPERATION, TYPE, STRONG[0], STRONG[1]], [DONE, DST, PLACE, DATA])
    ]).widths(&[(D, sized), (S0, coordinates), (S1, handle), (S2, sized)]).rule(TYPED_OPERATION),
    entry(Opcode::SuatomCas, Pipe::Surface, accesses![
        ("SUATOM.D", 0x396, [IN_BYTES, SHAPE, SWAP, SWAP_TYPE[0], SWAP_TYPE[1], SWAP_TYPE[2], STRONG[0], STRONG[1]],
            [DONE, DST, PLACE, DATA])
    ]).widths(&[(D, sized), (S0, coordinates), (S1, handle), (S2, |swap| 2 * sized(swap))]),
    entry(Opcode::Sured, Pipe::Surface, accesses![
        ("SURED.D", 0x3a0, [IN_BYTES, SHAPE, REDUCTION, TYPE, STRONG[0], STRONG[1]], [PLACE, DATA])
    ]).widths(&[(S0, coordinates), (S1, handle), (S2, sized)]).rule(TYPED_OPERATION),
];
