//! Arithmetic on pairs of f16 values.

use sassafras_sm::Pipe;

use super::float::{COMPARE, FTZ, KEEP_NAN, NO_IMMEDIATE, SAT};
use super::*;
use crate::Mod::*;
use crate::field::Form;
use crate::row::{entry, row};

const fn halves(source: Field) -> Field {
    source.signs(Sign::all()).style(Style::F16Pair)
}

/// The tensor cores take no swizzles.
const fn unswizzled(source: Field) -> Field {
    halves(source).signs(Sign::NEG.union(Sign::ABS))
}

const HA: Field = halves(A);
const HB: Field = halves(B);
const ADDEND: Field = halves(alu(1, Role::Addend));
const WIDENED: Suffix = suffix(78, &[(&[F32], 1, ".F32")]);
const COMBINED: Suffix = suffix(69, COMBINE.choices);

pub const ENTRIES: &[Entry] = &[
    entry(Opcode::Hadd2, Pipe::Half, &[
        row("HADD2", 0x030, &[FTZ, SAT], &[DST, HA, ADDEND]),
        row("HADD2", 0x030, &[WIDENED, FTZ, SAT], &[
            DST, HA.on(BEFORE_AMPERE), HA.usage(Usage::Fixed(Idle::False)).on(AMPERE), ADDEND,
        ]).forms(&[Form::Registers, Form::BankC, Form::UniformC]),
    ]),
    entry(Opcode::Hmul2, Pipe::Half, &[
        row("HMUL2", 0x032, &[FTZ, SAT], &[DST, HA, HB]),
        row("HMUL2", 0x032, &[WIDENED, FTZ, SAT], &[DST, HA, HB]).forms(NO_IMMEDIATE).on(BEFORE_HOPPER),
    ]),
    entry(Opcode::Hfma2, Pipe::Half, &[
        row("HFMA2", 0x031, &[FTZ, SAT], &[DST, HA, HB, halves(C)]),
        row("HFMA2", 0x035, &[suffix(0, &[(&[Mma], 0, ".MMA")]), FTZ, SAT], &[DST, unswizzled(A), unswizzled(B), unswizzled(C)])
            .on(AMPERE.without(Features::BLACKWELL_ENCODING)),
    ]),
    entry(Opcode::Hmnmx2, Pipe::HalfSelect, &[
        row("HMNMX2", 0x040, &[FTZ, KEEP_NAN], &[DST, HA, HB, predicate(2, 87)]).on(AMPERE),
    ]),
    entry(Opcode::Hset2, Pipe::HalfSelect, &[
        row("HSET2", 0x033, &[flag!(71, Bf, ".BF"), COMPARE, FTZ, COMBINED], &[DST, HA, ADDEND, predicate(2, 87)]),
    ]),
    entry(Opcode::Hsetp2, Pipe::HalfSelect, &[
        row("HSETP2", 0x034, &[COMPARE, FTZ, COMBINED], &[P, Q, HA, ADDEND, predicate(2, 87)]),
    ]),
];
