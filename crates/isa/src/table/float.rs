//! Floating-point arithmetic and conversions.

use sassafras_sm::Pipe;

use super::*;
use crate::Mod::*;
use crate::field::Form;
use crate::row::{entry, row};

const FTZ: Suffix = flag!(80, Ftz, ".FTZ");
const SAT: Suffix = flag!(77, Sat, ".SAT");
const NTZ: Suffix = flag!(77, Ntz, ".NTZ");
const KEEP_NAN: Suffix = flag!(81, Nan, ".NAN").on(AMPERE);
const ROUND: Suffix = suffix(78, &[(&[], 0, ""), (&[Rm], 1, ".RM"), (&[Rp], 2, ".RP"), (&[Rz], 3, ".RZ")]);
const ROUND_TO_INTEGER: Suffix =
    suffix(78, &[(&[], 0, ""), (&[Floor], 1, ".FLOOR"), (&[Ceil], 2, ".CEIL"), (&[Trunc], 3, ".TRUNC")]);
const SCALE: Suffix = suffix(84, &[
    (&[], 4, ""), (&[D8], 1, ".D8"), (&[D4], 2, ".D4"), (&[D2], 3, ".D2"),
    (&[M2], 5, ".M2"), (&[M4], 6, ".M4"), (&[M8], 7, ".M8"),
]);
const COMPARE: Suffix = suffix(76, &[
    (&[Lt], 1, ".LT"), (&[Eq], 2, ".EQ"), (&[Le], 3, ".LE"), (&[Gt], 4, ".GT"), (&[Ne], 5, ".NE"),
    (&[Ge], 6, ".GE"), (&[Num], 7, ".NUM"), (&[Nan], 8, ".NAN"), (&[Ltu], 9, ".LTU"),
    (&[Equ], 10, ".EQU"), (&[Leu], 11, ".LEU"), (&[Gtu], 12, ".GTU"), (&[Neu], 13, ".NEU"),
    (&[Geu], 14, ".GEU"),
]);

// A conversion stores the logarithm of its result's bytes at 75, and of its source's at 84.
const TO_32: Suffix = fixed!(75, 2);
const FROM_32: Suffix = fixed!(84, 2);
const TO_INTEGER_32: Suffix = suffix(72, &[(&[], 0x11, ""), (&[U32], 0x10, ".U32")]);
const TO_INTEGER_64: Suffix = suffix(72, &[(&[S64], 0x19, ".S64"), (&[U64], 0x18, ".U64")]);
const FROM_INTEGER_32: Suffix = suffix(74, &[(&[], 0x801, ""), (&[U32], 0x800, ".U32")]);
const FROM_INTEGER_64: Suffix = suffix(74, &[(&[S64], 0xc01, ".S64"), (&[U64], 0xc00, ".U64")]);
const FROM_BYTE: Suffix = suffix(74, &[(&[S8], 1, ".S8"), (&[U8], 0, ".U8")]);
const FROM_HALF: Suffix = suffix(74, &[(&[S16], 0x401, ".S16"), (&[U16], 0x400, ".U16")]);
const BYTE: Suffix = suffix(60, &[(&[], 0, ""), (&[B1], 1, ""), (&[B2], 2, ""), (&[B3], 3, "")]);

const fn single(source: Field) -> Field {
    source.signs(Sign::all()).style(Style::F32)
}

const fn double(source: Field) -> Field {
    source.signs(Sign::all()).style(Style::F64)
}

const FA: Field = single(A);
const FB: Field = single(B);
const CHOOSE: &[Field] = &[DST, FA, FB, predicate(2, 87)];
const UNARY: &[Field] = &[DST, single(ONLY)];
const FROM_DOUBLE: &[Field] = &[DST, double(ONLY)];
const FROM_INTEGER: &[Field] = &[DST, ONLY.style(Style::Typed)];
const FROM_PART: &[Field] = &[DST, ONLY.style(Style::Part)];
const HALVES: &[Field] = &[DST, A.signs(Sign::all()), B, C.style(Style::F16Pair)];
const IN_REGISTER: &[Form] = &[Form::Registers, Form::UniformB];
const NO_IMMEDIATE: &[Form] = &[Form::Registers, Form::BankB, Form::UniformB];
const HALF_FORMS: &[Form] = &[Form::Registers, Form::ImmediateC];

fn pair_if_f64(convert: &Instruction) -> u8 {
    pair_if(convert.mods.has(F64))
}

pub const ENTRIES: &[Entry] = &[
    entry(Opcode::Fadd, Pipe::Fma, &[
        row("FADD", 0x021, &[FTZ, ROUND, SAT], &[DST, FA, single(alu(1, Role::Addend))]),
        row("UFADD", 0x054, &[FTZ, ROUND, SAT], &[DST, FA, single(alu(1, Role::C))])
            .on(UNIFORM_FLOATS).only_uniform(),
    ]),
    entry(Opcode::Fmul, Pipe::Fma, &[
        row("FMUL", 0x020, &[FTZ, SCALE, ROUND, SAT], &[DST, FA, FB]).twin("UFMUL", 0x056, UNIFORM_FLOATS),
    ]),
    entry(Opcode::Ffma, Pipe::Fma, &[
        row("FFMA", 0x023, &[FTZ, ROUND, SAT], &[DST, FA, FB, single(C)]).twin("UFFMA", 0x055, UNIFORM_FLOATS),
    ]),
    entry(Opcode::Fsel, Pipe::Select, &[row("FSEL", 0x008, &[FTZ], CHOOSE).twin("UFSEL", 0x051, UNIFORM_FLOATS)]),
    entry(Opcode::Fmnmx, Pipe::Select, &[
        row("FMNMX", 0x009, &[FTZ, KEEP_NAN], CHOOSE).twin("UFMNMX", 0x050, UNIFORM_FLOATS),
    ]),
    entry(Opcode::Fmnmx3, Pipe::Select, &[
        row("FMNMX3", 0x076, &[FTZ, KEEP_NAN], &[DST, FA, FB, single(C), predicate(3, 87)])
            .forms(&[Form::Registers, Form::ImmediateB, Form::UniformB])
            .on(BLACKWELL.without(Features::WIDE_INTEGERS)),
    ]),
    entry(Opcode::Fset, Pipe::Select, &[
        row("FSET.BF", 0x00a, &[COMPARE, FTZ, COMBINE], CHOOSE).twin("UFSET.BF", 0x052, UNIFORM_FLOATS),
    ]),
    entry(Opcode::Fsetp, Pipe::Select, &[
        row("FSETP", 0x00b, &[COMPARE, FTZ, COMBINE], &[P, Q, FA, FB, predicate(2, 87)])
            .twin("UFSETP", 0x053, UNIFORM_FLOATS),
    ]),
    entry(Opcode::Fchk, Pipe::Special, &[row("FCHK", 0x102, &[], &[P, FA, FB])]),
    entry(Opcode::Mufu, Pipe::Special, &[
        row("MUFU", 0x108, &[suffix(74, &[
            (&[Cos], 0, ".COS"), (&[Sin], 1, ".SIN"), (&[Ex2], 2, ".EX2"), (&[Lg2], 3, ".LG2"),
            (&[Rcp], 4, ".RCP"), (&[Rsq], 5, ".RSQ"), (&[Sqrt], 8, ".SQRT"),
        ])], UNARY),
    ]),

    entry(Opcode::Frnd, Pipe::Special, &[
        row("FRND", 0x107, &[FTZ, TO_32, FROM_32, ROUND_TO_INTEGER], UNARY).twin("UFRND", 0x05d, UNIFORM_FLOATS),
    ]),
    entry(Opcode::F2i, Pipe::Special, &[
        row("F2I", 0x105, &[FTZ, TO_INTEGER_32, FROM_32, ROUND_TO_INTEGER, NTZ], UNARY)
            .twin("UF2I", 0x05c, UNIFORM_FLOATS),
        row("F2I", 0x111, &[FTZ, TO_INTEGER_64, FROM_32, ROUND_TO_INTEGER, NTZ], UNARY),
        row("F2I", 0x111, &[TO_INTEGER_32, suffix(84, &[(&[F64], 3, ".F64")]), ROUND_TO_INTEGER], FROM_DOUBLE),
    ]).widths(&[(D, sized), (S0, pair_if_f64)]),
    entry(Opcode::I2f, Pipe::Special, &[
        row("I2F", 0x106, &[TO_32, FROM_INTEGER_32, ROUND], FROM_INTEGER).twin("UI2F", 0x05a, UNIFORM_FLOATS),
        row("I2F", 0x112, &[TO_32, FROM_INTEGER_64, ROUND], FROM_INTEGER).forms(NO_IMMEDIATE),
        row("I2F", 0x112, &[suffix(75, &[(&[F64], 3, ".F64")]), FROM_INTEGER_32, ROUND], FROM_INTEGER),
        row("I2F", 0x106, &[TO_32, FROM_BYTE, BYTE, ROUND], FROM_PART)
            .forms(IN_REGISTER).twin("UI2F", 0x05a, UNIFORM_FLOATS),
        row("I2F", 0x106, &[TO_32, FROM_HALF, flag!(60, B2, ""), ROUND], FROM_PART)
            .forms(IN_REGISTER).twin("UI2F", 0x05a, UNIFORM_FLOATS),
    ]).widths(&[(D, pair_if_f64), (S0, sized)]),
    entry(Opcode::I2fp, Pipe::Alu, &[
        row("I2FP.F32", 0x045, &[
            TO_32,
            suffix(74, &[(&[], 0x801, ".S32"), (&[U32], 0x800, ".U32")]),
            suffix(78, &[(&[], 0, ""), (&[Rz], 3, ".RZ")]),
        ], FROM_INTEGER).on(with(Features::FAST_INT_TO_FLOAT)).twin("UI2FP.F32", 0x05e, UNIFORM_FLOATS),
    ]),
    entry(Opcode::F2f, Pipe::Special, &[
        row("F2F", 0x110, &[suffix(75, &[(&[F64], 0x403, ".F64.F32")])], UNARY),
        row("F2F", 0x110, &[suffix(75, &[(&[F32], 0x602, ".F32.F64")]), ROUND], FROM_DOUBLE),
    ]).widths(&[(D, pair_if_f64), (S0, |convert| pair_if(convert.mods.has(F32)))]),

    entry(Opcode::Hfma2, Pipe::Half, &[
        row("HFMA2", 0x031, &[], HALVES).forms(HALF_FORMS),
        row("HFMA2", 0x035, &[suffix(0, &[(&[Mma], 0, ".MMA")])], HALVES)
            .forms(HALF_FORMS).on(AMPERE.without(Features::BLACKWELL_ENCODING)),
    ]),
    entry(Opcode::Dadd, Pipe::Special, &[row("DADD", 0x029, &[ROUND], &[DST, double(A), double(alu(1, Role::C))])])
        .widths(&[(D, pair), (S0, pair), (S1, pair)]).reuses(NO_WIDE_INTEGERS),
    entry(Opcode::Dmul, Pipe::Special, &[row("DMUL", 0x028, &[ROUND], &[DST, double(A), double(B)])])
        .widths(&[(D, pair), (S0, pair), (S1, pair)]).reuses(NO_WIDE_INTEGERS),
    entry(Opcode::Dfma, Pipe::Special, &[row("DFMA", 0x02b, &[ROUND], &[DST, double(A), double(B), double(C)])])
        .widths(&[(D, pair), (S0, pair), (S1, pair), (S2, pair)]).reuses(NO_WIDE_INTEGERS),
    entry(Opcode::Dsetp, Pipe::Special, &[
        row("DSETP", 0x02a, &[COMPARE, COMBINE], &[P, Q, double(A), double(alu(1, Role::Addend)), predicate(2, 87)]),
    ]).widths(&[(S0, pair), (S1, pair)]).reuses(NO_WIDE_INTEGERS),
];
