//! Conversions, and rounding to whole numbers.
//!
//! A conversion stores the logarithm of its result's bytes at 75, and of its source's at 84. It has a
//! second opcode for when either has 64 bits.

use sassafras_sm::Pipe;

use super::float::{FROM_DOUBLE, FROM_F16, FTZ, NO_IMMEDIATE, ROUND, UNARY, UPPER_HALF, single};
use super::*;
use crate::Mod::*;
use crate::field::Form;
use crate::row::{entry, row};

const NTZ: Suffix = flag!(77, Ntz, ".NTZ");
const TO_WHOLE: Suffix =
    suffix(78, &[(&[], 0, ""), (&[Floor], 1, ".FLOOR"), (&[Ceil], 2, ".CEIL"), (&[Trunc], 3, ".TRUNC")]);

const TO_32: Suffix = fixed!(75, 2);
const FROM_32: Suffix = fixed!(84, 2);
const TO_NARROW_FLOAT: Suffix = suffix(75, &[(&[], 2, ""), (&[F16], 1, ".F16")]);
const TO_F64: Suffix = suffix(75, &[(&[F64], 3, ".F64")]);
const TO_FLOAT: Suffix = suffix(75, &[(&[], 2, ""), (&[F16], 1, ".F16"), (&[F64], 3, ".F64")]);
const OF_F16: Suffix = suffix(84, &[(&[F16], 1, ".F16")]);
const OF_F64: Suffix = suffix(84, &[(&[F64], 3, ".F64")]);
const TO_INTEGER: Suffix = suffix(72, &[
    (&[], 0x11, ""), (&[U32], 0x10, ".U32"), (&[S16], 9, ".S16"), (&[U16], 8, ".U16"), (&[S8], 1, ".S8"), (&[U8], 0, ".U8"),
]);
const TO_INTEGER_64: Suffix = suffix(72, &[(&[S64], 0x19, ".S64"), (&[U64], 0x18, ".U64")]);
const FROM_INTEGER_32: Suffix = suffix(74, &[(&[], 0x801, ""), (&[U32], 0x800, ".U32")]);
const FROM_INTEGER_64: Suffix = suffix(74, &[(&[S64], 0xc01, ".S64"), (&[U64], 0xc00, ".U64")]);
const FROM_BYTE: Suffix = suffix(74, &[(&[S8], 1, ".S8"), (&[U8], 0, ".U8")]);
const FROM_SHORT: Suffix = suffix(74, &[(&[S16], 0x401, ".S16"), (&[U16], 0x400, ".U16")]);
const BYTE: Suffix = suffix(60, &[(&[], 0, ""), (&[B1], 1, ""), (&[B2], 2, ""), (&[B3], 3, "")]);

const FROM_INTEGER: &[Field] = &[DST, ONLY.style(Style::Typed)];
const FROM_PART: &[Field] = &[DST, ONLY.style(Style::Part)];
const IN_REGISTER: &[Form] = &[Form::Registers, Form::UniformB];

fn pair_if_f64(convert: &Instruction) -> u8 {
    pair_if(convert.mods.has(F64))
}

pub const ENTRIES: &[Entry] = &[
    entry(Opcode::Frnd, Pipe::Special, &[
        row("FRND", 0x107, &[FTZ, TO_32, FROM_32, TO_WHOLE], UNARY).twin("UFRND", 0x05d, UNIFORM_FLOATS),
        row("FRND", 0x107, &[fixed!(75, 1), OF_F16, UPPER_HALF, TO_WHOLE], FROM_F16)
            .forms(NO_IMMEDIATE).twin("UFRND", 0x05d, UNIFORM_FLOATS),
        row("FRND", 0x113, &[fixed!(75, 3), OF_F64, TO_WHOLE], FROM_DOUBLE),
    ]).widths(&[(D, pair_if_f64), (S0, pair_if_f64)]),
    entry(Opcode::F2i, Pipe::Special, &[
        row("F2I", 0x105, &[FTZ, TO_INTEGER, FROM_32, TO_WHOLE, NTZ], UNARY).twin("UF2I", 0x05c, UNIFORM_FLOATS),
        row("F2I", 0x111, &[FTZ, TO_INTEGER_64, FROM_32, TO_WHOLE, NTZ], UNARY),
        row("F2I", 0x105, &[TO_INTEGER, OF_F16, UPPER_HALF, TO_WHOLE, NTZ], FROM_F16)
            .forms(NO_IMMEDIATE).twin("UF2I", 0x05c, UNIFORM_FLOATS),
        row("F2I", 0x111, &[TO_INTEGER_64, OF_F16, UPPER_HALF, TO_WHOLE, NTZ], FROM_F16).forms(NO_IMMEDIATE),
        row("F2I", 0x111, &[TO_INTEGER, OF_F64, TO_WHOLE, NTZ], FROM_DOUBLE),
        row("F2I", 0x111, &[TO_INTEGER_64, OF_F64, TO_WHOLE, NTZ], FROM_DOUBLE),
    ]).widths(&[(D, sized), (S0, pair_if_f64)]),
    entry(Opcode::I2f, Pipe::Special, &[
        row("I2F", 0x106, &[TO_NARROW_FLOAT, FROM_INTEGER_32, ROUND], FROM_INTEGER).twin("UI2F", 0x05a, UNIFORM_FLOATS),
        row("I2F", 0x112, &[TO_FLOAT, FROM_INTEGER_64, ROUND], FROM_INTEGER).forms(NO_IMMEDIATE),
        row("I2F", 0x112, &[TO_F64, FROM_INTEGER_32, ROUND], FROM_INTEGER),
        row("I2F", 0x106, &[TO_NARROW_FLOAT, FROM_BYTE, BYTE, ROUND], FROM_PART)
            .forms(IN_REGISTER).twin("UI2F", 0x05a, UNIFORM_FLOATS),
        row("I2F", 0x106, &[TO_NARROW_FLOAT, FROM_SHORT, UPPER_HALF, ROUND], FROM_PART)
            .forms(IN_REGISTER).twin("UI2F", 0x05a, UNIFORM_FLOATS),
        row("I2F", 0x112, &[TO_F64, FROM_BYTE, BYTE, ROUND], FROM_PART).forms(IN_REGISTER),
        row("I2F", 0x112, &[TO_F64, FROM_SHORT, UPPER_HALF, ROUND], FROM_PART).forms(IN_REGISTER),
    ]).widths(&[(D, pair_if_f64), (S0, sized)]),
    entry(Opcode::I2fp, Pipe::Alu, &[
        row("I2FP.F32", 0x045, &[
            TO_32,
            suffix(74, &[(&[], 0x801, ".S32"), (&[U32], 0x800, ".U32")]),
            suffix(78, &[(&[], 0, ""), (&[Rz], 3, ".RZ")]),
        ], FROM_INTEGER).on(with(Features::FAST_INT_TO_FLOAT)).twin("UI2FP.F32", 0x05e, UNIFORM_FLOATS),
    ]),
    entry(Opcode::F2f, Pipe::Special, &[
        row("F2F", 0x104, &[FTZ, suffix(75, &[(&[F16, FromF32], 0x401, ".F16.F32")]), ROUND], UNARY)
            .twin("UF2F", 0x05b, UNIFORM_FLOATS),
        row("F2F", 0x104, &[FTZ, suffix(75, &[(&[F32, FromF16], 0x202, ".F32.F16")]), UPPER_HALF], FROM_F16)
            .forms(NO_IMMEDIATE).twin("UF2F", 0x05b, UNIFORM_FLOATS),
        row("F2F", 0x110, &[FTZ, suffix(75, &[(&[F64, FromF32], 0x403, ".F64.F32")])], UNARY),
        row("F2F", 0x110, &[suffix(75, &[(&[F64, FromF16], 0x203, ".F64.F16")]), UPPER_HALF], FROM_F16).forms(NO_IMMEDIATE),
        row("F2F", 0x110, &[
            FTZ, suffix(75, &[(&[F32, FromF64], 0x602, ".F32.F64"), (&[F16, FromF64], 0x601, ".F16.F64")]), ROUND,
        ], FROM_DOUBLE),
    ]).widths(&[(D, pair_if_f64), (S0, |convert| pair_if(convert.mods.has(FromF64)))]),
    entry(Opcode::F2fp, Pipe::Alu, &[
        row("F2FP", 0x03e, &[
            fixed!(0, 0, ".F16.F32").on(with(Features::EIGHT_BIT_FLOATS)), fixed!(64, 0xff, ".PACK_AB"),
            suffix(79, &[(&[], 0, ""), (&[Rz], 3, ".RZ")]),
        ], &[DST, A, single(B).signs(Sign::empty())]).on(AMPERE),
    ]),
];
