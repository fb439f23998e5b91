//! f32 and f64 arithmetic.

use sassafras_sm::Pipe;

use super::*;
use crate::Mod::*;
use crate::field::{Form, bits};
use crate::row::{Choice, entry, row};

pub const FTZ: Suffix = flag!(80, Ftz, ".FTZ");
pub const SAT: Suffix = flag!(77, Sat, ".SAT");
pub const KEEP_NAN: Suffix = flag!(81, Nan, ".NAN").on(AMPERE);
pub const ROUND: Suffix = suffix(78, &[(&[], 0, ""), (&[Rm], 1, ".RM"), (&[Rp], 2, ".RP"), (&[Rz], 3, ".RZ")]);
const SCALE: Suffix = suffix(84, &[
    (&[], 4, ""), (&[D8], 1, ".D8"), (&[D4], 2, ".D4"), (&[D2], 3, ".D2"),
    (&[M2], 5, ".M2"), (&[M4], 6, ".M4"), (&[M8], 7, ".M8"),
]);
const COMPARISONS: &[Choice] = &[
    (&[Min], 0, ".MIN"), (&[Max], 15, ".MAX"),
    (&[Lt], 1, ".LT"), (&[Eq], 2, ".EQ"), (&[Le], 3, ".LE"), (&[Gt], 4, ".GT"), (&[Ne], 5, ".NE"),
    (&[Ge], 6, ".GE"), (&[Num], 7, ".NUM"), (&[Nan], 8, ".NAN"), (&[Ltu], 9, ".LTU"),
    (&[Equ], 10, ".EQU"), (&[Leu], 11, ".LEU"), (&[Gtu], 12, ".GTU"), (&[Neu], 13, ".NEU"),
    (&[Geu], 14, ".GEU"),
];
pub const COMPARE: Suffix = suffix(76, COMPARISONS.split_at(2).1);
const FUNCTIONS: &[Choice] = &[
    (&[Cos], 0, ".COS"), (&[Sin], 1, ".SIN"), (&[Ex2], 2, ".EX2"), (&[Lg2], 3, ".LG2"),
    (&[Rcp], 4, ".RCP"), (&[Rsq], 5, ".RSQ"), (&[Sqrt], 8, ".SQRT"), (&[Tanh], 9, ".TANH"),
];
const HALF_FUNCTIONS: Versions = with(Features::HALF_FUNCTIONS);

pub const fn single(source: Field) -> Field {
    source.signs(Sign::NEG.union(Sign::ABS)).style(Style::F32)
}

const fn double(source: Field) -> Field {
    source.signs(Sign::NEG.union(Sign::ABS)).style(Style::F64)
}

const FA: Field = single(A);
const FB: Field = single(B);
const CHOOSE: &[Field] = &[DST, FA, FB, predicate(2, 87)];
pub const UNARY: &[Field] = &[DST, single(ONLY)];
pub const FROM_DOUBLE: &[Field] = &[DST, double(ONLY)];
pub const FROM_F16: &[Field] = &[DST, single(ONLY).style(Style::Part)];
pub const UPPER_HALF: Suffix = flag!(60, B2, "");
pub const NO_IMMEDIATE: &[Form] = &[Form::Registers, Form::BankB, Form::UniformB];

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
    entry(Opcode::Fswzadd, Pipe::Fma, &[
        row("FSWZADD", 0x822, &[FTZ, ROUND, flag!(77, Ndv, ".NDV")],
            &[DST, register(0, 24), register(1, 64), immediate(2, bits(32, 8)).style(Style::QuadOperations)]),
    ]),
    entry(Opcode::Mufu, Pipe::Special, &[
        row("MUFU", 0x108, &[
            suffix(74, FUNCTIONS.split_at(7).0).on(without(Features::HALF_FUNCTIONS)), suffix(74, FUNCTIONS).on(HALF_FUNCTIONS),
        ], UNARY),
        row("MUFU", 0x108, &[suffix(74, &[(&[Rcp64h], 6, ".RCP64H"), (&[Rsq64h], 7, ".RSQ64H")])], FROM_DOUBLE),
        row("MUFU", 0x108, &[
            suffix(74, FUNCTIONS), UPPER_HALF,
            suffix(73, &[(&[F16], 1, ".F16")]).on(BEFORE_HOPPER), suffix(72, &[(&[F16], 1, ".F16")]).on(HOPPER),
        ], FROM_F16).forms(NO_IMMEDIATE).on(HALF_FUNCTIONS),
    ]),

    entry(Opcode::Dadd, Pipe::Double, &[row("DADD", 0x029, &[ROUND], &[DST, double(A), double(alu(1, Role::C))])])
        .widths(&[(D, pair), (S0, pair), (S1, pair)]).reuses(NO_WIDE_INTEGERS),
    entry(Opcode::Dmul, Pipe::Double, &[row("DMUL", 0x028, &[ROUND], &[DST, double(A), double(B)])])
        .widths(&[(D, pair), (S0, pair), (S1, pair)]).reuses(NO_WIDE_INTEGERS),
    entry(Opcode::Dfma, Pipe::Double, &[row("DFMA", 0x02b, &[ROUND], &[DST, double(A), double(B), double(C)])])
        .widths(&[(D, pair), (S0, pair), (S1, pair), (S2, pair)]).reuses(NO_WIDE_INTEGERS),
    entry(Opcode::Dsetp, Pipe::Double, &[
        row("DSETP", 0x02a, &[suffix(76, COMPARISONS), COMBINE], &[P, Q, double(A), double(alu(1, Role::Addend)), predicate(2, 87)]),
    ]).widths(&[(S0, pair), (S1, pair)]).reuses(NO_WIDE_INTEGERS),
];
