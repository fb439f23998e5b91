//! Moves, integer arithmetic and logic.

use sassafras_sm::{Pipe, RegFile};

use super::*;
use crate::Mod::*;
use crate::field::{Form, bits};
use crate::row::{Rule, entry, row};

const SIGNED: Suffix = suffix(73, &[(&[], 1, ""), (&[U32], 0, ".U32")]);
const SIGNED_AT_72: Suffix = suffix(72, &[(&[], 1, ""), (&[U32], 0, ".U32")]);
const SIGNED_64: Suffix = suffix(73, &[(&[S64], 3, ".S64"), (&[U64], 2, ".U64")]);
const EXTENDED: Suffix = flag!(74, X, ".X");
const HIGH: Suffix = suffix(80, &[(&[Hi], 1, ".HI")]);
const WRAP: Suffix = flag!(75, W, ".W");
const ONLY_64: Suffix = suffix(0, &[(&[B64], 0, ".64")]);
const MOVE_64: Suffix = suffix(80, &[(&[B64], 1, ".64")]);
const LUT: Suffix = fixed!(0, 0, ".LUT");
const COMPARE: Suffix = suffix(76, &[
    (&[F], 0, ".F"), (&[Lt], 1, ".LT"), (&[Eq], 2, ".EQ"), (&[Le], 3, ".LE"),
    (&[Gt], 4, ".GT"), (&[Ne], 5, ".NE"), (&[Ge], 6, ".GE"), (&[T], 7, ".T"),
]);

const NEG_A: Field = A.signs(Sign::NEG);
const NEG_B: Field = B.signs(Sign::NEG);
const SIGNED_B: Field = B.style(Style::SignedHex);
const SIGNED_C: Field = C.style(Style::SignedHex);
const TERM_B: Field = SIGNED_B.signs(Sign::NEG);
const TERM_C: Field = SIGNED_C.signs(Sign::NEG);
const INVERTIBLE: Field = ONLY.signs(Sign::NEG).style(Style::Bitwise);
const CARRY_OUT: Field = predicate_result(1, 81).optional();
const SHIFT: Field = immediate(3, bits(75, 5));

const fn carry_in(source: u8, at: u8) -> Field {
    predicate(source, at).usage(Usage::With(X, Idle::False))
}

/// The forms in which C is a general register.
const PLAIN_C: &[Form] = &[Form::Registers, Form::ImmediateB, Form::BankB, Form::UniformB];
/// An immediate cannot be a pair.
const PAIR_C: &[Form] =
    &[Form::Registers, Form::BankC, Form::ImmediateB, Form::BankB, Form::UniformB, Form::UniformC];

const ONE_NEGATED: Rule = (
    |add| add.sources[0].sign.is_empty() || add.sources[1].sign.is_empty(),
    "the first two sources cannot both be negated",
);

const SELECT: &[Field] = &[DST, A, B, predicate(2, 87)];
const MIN_MAX: &[Field] = &[DST, A, SIGNED_B, predicate(2, 87)];
const ADD3: &[Field] = &[
    DST,
    CARRY_OUT.on(BEFORE_BLACKWELL), predicate_result(2, 84).optional().on(BEFORE_BLACKWELL),
    predicate_result(1, 81).on(BLACKWELL), predicate_result(2, 84).on(BLACKWELL),
    NEG_A, TERM_B, TERM_C, carry_in(3, 87), carry_in(4, 77),
];
const WIDE_MAD: &[Field] = &[DST, CARRY_OUT, A, SIGNED_B, TERM_C, carry_in(3, 87)];
const SHORT_LEA: &[Field] =
    &[DST, CARRY_OUT, NEG_A, NEG_B, register(2, 64).unused(), SHIFT, carry_in(4, 87)];
const COMPARISON: &[Suffix] = &[
    COMPARE,
    SIGNED.on(NO_WIDE_INTEGERS),
    suffix(73, &[(&[], 1, ""), (&[U32], 0, ".U32"), (&[S64], 0x81, ".S64"), (&[U64], 0x80, ".U64")])
        .on(WIDE_INTEGERS),
    COMBINE,
    flag!(72, Ex, ".EX"),
];
const LOW_WORDS: Field = predicate(3, 68).usage(Usage::With(Ex, Idle::Zero));
const IMMEDIATE_PAIR: &[Field] =
    &[DST, immediate(0, bits(24, 32)).hidden(), immediate(1, bits(56, 32)).style(Style::UpperHalf)];

const SPLIT_TABLE: Field = immediate(3, bits(64, 3).then(72, 5));
const WHOLE_TABLE: Field = immediate(3, bits(72, 8));
const Q_TABLE: Field = immediate(4, bits(16, 8));

const fn sign_of(source: Field) -> Field {
    source.style(Style::SignBit)
}

fn wide_result(mad: &Instruction) -> u8 {
    pair_if(mad.mods.has(Wide))
}

fn wide_addend(mad: &Instruction) -> u8 {
    pair_if(mad.mods.has(Wide) || mad.mods.has(Hi))
}

pub const ENTRIES: &[Entry] = &[
    entry(Opcode::Mov, Pipe::Select, &[
        row("MOV", 0x002, &[fixed!(72, 0xf)], &[DST, ONLY]),
        row("UMOV", 0x082, &[], &[DST.file(RegFile::UR), ONLY])
            .forms(&[Form::ImmediateB, Form::UniformB]).uniform_guard().on(UNIFORM),
        row("MOV", 0x002, &[MOVE_64, fixed!(72, 0xf)], &[DST, ONLY])
            .forms(&[Form::Registers, Form::UniformB]).on(WIDE_INTEGERS),
        row("UMOV", 0x082, &[MOVE_64], &[DST.file(RegFile::UR), ONLY])
            .forms(&[Form::UniformB]).uniform_guard().on(WIDE_INTEGERS),
    ]).widths(&[(D, sized), (S0, sized)]).uniform_pipe(Pipe::UniformMove),
    entry(Opcode::Mov64, Pipe::Select, &[
        row("MOV.64", 0x402, &[], IMMEDIATE_PAIR)
            .on(WIDE_INTEGERS).twin("UMOV.64", 0x482, WIDE_INTEGERS),
    ]).widths(&[(D, pair)]).uniform_pipe(Pipe::UniformMove),
    entry(Opcode::Sel, Pipe::Select, &[
        row("SEL", 0x007, &[], SELECT).twin("USEL", 0x087, UNIFORM),
        row("SEL", 0x607, &[ONLY_64], SELECT).forms(&[Form::Registers]).on(WIDE_INTEGERS),
        row("SEL", 0xe07, &[ONLY_64], SELECT).forms(&[Form::UniformB]).on(WIDE_INTEGERS),
        row("SEL", 0x407, &[ONLY_64, flag!(64, Negative, "")], SELECT).forms(&[Form::ImmediateB]).on(WIDE_INTEGERS)
            .twin("USEL", 0x487, WIDE_INTEGERS),
        row("USEL", 0xc87, &[ONLY_64], SELECT).forms(&[Form::Registers]).on(WIDE_INTEGERS).only_uniform(),
    ]).widths(&[(D, sized), (S0, sized), (S1, sized)]),

    entry(Opcode::Iadd3, Pipe::Alu, &[
        row("IADD3", 0x010, &[EXTENDED], ADD3).forms(PLAIN_C).twin("UIADD3", 0x090, UNIFORM),
        row("UIADD3", 0x097, &[ONLY_64, EXTENDED], ADD3).forms(PLAIN_C).on(WIDE_INTEGERS).only_uniform(),
    ]).widths(&[(D, sized), (S0, sized), (S1, sized), (S2, sized)]).rule(ONE_NEGATED),
    entry(Opcode::Iadd, Pipe::Alu, &[
        row("IADD", 0x035, &[flag!(73, B64, ".64"), EXTENDED],
            &[DST, CARRY_OUT, NEG_A, TERM_B, carry_in(2, 87)]).on(WIDE_INTEGERS),
    ]).widths(&[(D, sized), (S0, sized), (S1, sized)]).rule(ONE_NEGATED),
    entry(Opcode::Viadd, Pipe::Fma, &[
        row("VIADD", 0x036, &[fixed!(0, 0, ".32").on(WIDE_INTEGERS)], &[DST, A, NEG_B]).on(HOPPER),
    ]),
    entry(Opcode::Imad, Pipe::Fma, &[
        row("IMAD", 0x024, &[SIGNED, EXTENDED],
            &[DST, CARRY_OUT.unused(), A, SIGNED_B, TERM_C, carry_in(3, 87)])
            .twin("UIMAD", 0x0a4, UNIFORM),
        row("IMAD", 0x025, &[suffix(0, &[(&[Wide], 0, ".WIDE")]), SIGNED, EXTENDED], WIDE_MAD)
            .forms(PAIR_C).twin("UIMAD", 0x0a5, UNIFORM),
        row("IMAD", 0x027, &[suffix(0, &[(&[Hi], 0, ".HI")]), SIGNED, EXTENDED], WIDE_MAD)
            .forms(PAIR_C).on(with(Features::HIGH_MULTIPLY)).twin("UIMAD", 0x0a6, WIDE_INTEGERS),
    ]).widths(&[(D, wide_result), (S2, wide_addend)]),
    entry(Opcode::Idp, Pipe::Fma, &[
        row("IDP.4A", 0x026, &[
            suffix(73, &[(&[], 0, ".U8"), (&[SignedA], 1, ".S8")]), suffix(74, &[(&[], 0, ".U8"), (&[SignedB], 1, ".S8")]),
        ], &[DST, A, B, C]).forms(&[Form::Registers, Form::BankB, Form::UniformB]),
    ]),
    entry(Opcode::Lea, Pipe::Alu, &[
        row("LEA", 0x011, &[EXTENDED], SHORT_LEA).twin("ULEA", 0x091, UNIFORM),
        row("LEA", 0x011, &[HIGH, EXTENDED], &[DST, CARRY_OUT, NEG_A, NEG_B, C, SHIFT, carry_in(4, 87)])
            .forms(PLAIN_C).twin("ULEA", 0x091, UNIFORM),
        row("LEA", 0x011, &[HIGH, EXTENDED], &[DST, CARRY_OUT, NEG_A, B, C, SHIFT, carry_in(4, 87)])
            .forms(&[Form::ImmediateC]).twin("ULEA", 0x091, UNIFORM),
        row("LEA", 0x011, &[HIGH, EXTENDED, suffix(73, &[(&[Sx32], 1, ".SX32")])], SHORT_LEA)
            .twin("ULEA", 0x091, UNIFORM),
    ]).rule(ONE_NEGATED),
    entry(Opcode::Iabs, Pipe::Alu, &[
        row("IABS", 0x013, &[], &[DST, ONLY.style(Style::SignedHex)]).twin("UIABS", 0x04d, UNIFORM_FLOATS),
    ]),
    entry(Opcode::Vabsdiff, Pipe::Alu, &[
        row("VABSDIFF", 0x014, &[SIGNED], &[DST, CARRY_OUT, A, B, C]).on(NO_WIDE_INTEGERS),
    ]),

    entry(Opcode::Imnmx, Pipe::Select, &[
        row("IMNMX", 0x017, &[SIGNED], MIN_MAX)
            .on(with(Features::INTEGER_MIN_MAX).without(Features::WIDE_INTEGERS)),
        row("IMNMX", 0x017, &[SIGNED_64, fixed!(77, 0x3ff)],
            &[text("PT, PT"), DST, A, SIGNED_B, predicate(2, 87), text("!PT")]).on(WIDE_INTEGERS),
        row("UIMNMX", 0x085, &[SIGNED_64, fixed!(77, 0x3ff)],
            &[text("UPT, UPT"), DST, A, SIGNED_B, predicate(2, 87), text("!UPT")])
            .on(WIDE_INTEGERS).only_uniform(),
    ]).widths(&[(D, sized), (S0, sized), (S1, sized)]),
    entry(Opcode::Vimnmx, Pipe::Select, &[
        row("VIMNMX", 0x048, &[SIGNED_AT_72, fixed!(81, 0x3f)],
            &[DST, text("PT, PT").on(BLACKWELL), A, SIGNED_B, predicate(2, 87)])
            .on(with(Features::VIMNMX).without(Features::WIDE_INTEGERS)),
        row("VIMNMX", 0x048, &[suffix(72, &[(&[], 1, ".S32"), (&[U32], 0, ".U32")]), fixed!(81, 0x3f)],
            MIN_MAX).on(WIDE_INTEGERS).twin("UVIMNMX", 0x04a, WIDE_INTEGERS),
    ]),
    entry(Opcode::Vimnmx3, Pipe::Select, &[
        row("VIMNMX3", 0x00f, &[SIGNED_AT_72], &[DST, A, B, C, predicate(3, 87)])
            .forms(PLAIN_C).on(HOPPER.without(Features::WIDE_INTEGERS)),
    ]),
    entry(Opcode::Viaddmnmx, Pipe::Select, &[
        row("VIADDMNMX", 0x046, &[SIGNED_AT_72], &[DST, A, NEG_B, C, predicate(3, 87)])
            .on(HOPPER.without(Features::WIDE_INTEGERS)),
    ]),
    entry(Opcode::Isetp, Pipe::Select, &[
        row("ISETP", 0x00c, COMPARISON,
            &[P, Q, A, SIGNED_B, predicate(2, 87), LOW_WORDS.optional().on(BEFORE_AMPERE), LOW_WORDS.on(AMPERE)]),
        row("UISETP", 0x08c, COMPARISON, &[P, Q, A, SIGNED_B, predicate(2, 87), LOW_WORDS])
            .on(UNIFORM).only_uniform(),
    ]).widths(&[(S0, sized), (S1, sized)]).rule((
        |compare| compare.mods.has(Ex) || is_zero(compare.sources[3]),
        "only `.EX` takes the comparison of the low words",
    )),

    entry(Opcode::Lop3, Pipe::Alu, &[
        row("LOP3", 0x012, &[LUT], &[CARRY_OUT, DST, A, B, C, WHOLE_TABLE, predicate(4, 87)])
            .forms(PLAIN_C).twin("ULOP3", 0x092, UNIFORM),
    ]),
    entry(Opcode::Plop3, Pipe::Alu, &[
        row("PLOP3", 0x81c, &[LUT],
            &[P, Q, predicate(0, 87), predicate(1, 77), predicate(2, 68), SPLIT_TABLE, Q_TABLE]),
        row("PLOP3", 0x81c, &[LUT, fixed!(67, 1)], &[
            P, Q, predicate(0, 87), predicate(1, 77), predicate(2, 68).file(RegFile::UP),
            SPLIT_TABLE, Q_TABLE,
        ]).on(UNIFORM),
        row("UPLOP3", 0x89c, &[LUT], &[
            P.file(RegFile::UP), Q.file(RegFile::UP), predicate(0, 87).file(RegFile::UP),
            predicate(1, 77).file(RegFile::UP), predicate(2, 68).file(RegFile::UP), SPLIT_TABLE, Q_TABLE,
        ]).uniform_guard().on(UNIFORM),
        row("PLOP3", 0x21d, &[LUT],
            &[P, Q, predicate(0, 87), sign_of(B), predicate(2, 68), WHOLE_TABLE, Q_TABLE])
            .forms(&[Form::Registers]),
        row("PLOP3", 0x21e, &[LUT], &[P, Q, predicate(0, 87), sign_of(B), sign_of(C), WHOLE_TABLE, Q_TABLE])
            .forms(&[Form::Registers]),
        row("PLOP3", 0x21f, &[LUT], &[P, Q, sign_of(A), sign_of(B), sign_of(C), WHOLE_TABLE, Q_TABLE])
            .forms(&[Form::Registers]),
    ]),
    entry(Opcode::Shf, Pipe::Alu, &[
        row("SHF", 0x019, &[
            suffix(76, &[(&[L], 0, ".L"), (&[R], 1, ".R")]),
            WRAP,
            suffix(73, &[(&[S64], 0, ".S64"), (&[U64], 1, ".U64"), (&[S32], 2, ".S32"), (&[U32], 3, ".U32")]),
            flag!(80, Hi, ".HI"),
        ], &[DST, A, B, C]).twin("USHF", 0x099, UNIFORM),
    ]),
    entry(Opcode::Prmt, Pipe::Alu, &[
        row("PRMT", 0x016, &[], &[DST, A, B, C]),
        row("UPRMT", 0x096, &[], &[DST, A, B, C]).forms(PLAIN_C).on(UNIFORM).only_uniform(),
    ]),
    entry(Opcode::Popc, Pipe::Special, &[
        row("POPC", 0x109, &[], &[DST, INVERTIBLE]).twin("UPOPC", 0x0bf, UNIFORM),
    ]),
    entry(Opcode::Flo, Pipe::Special, &[
        row("FLO", 0x100, &[SIGNED, flag!(74, Sh, ".SH")], &[DST, CARRY_OUT, INVERTIBLE])
            .twin("UFLO", 0x0bd, UNIFORM),
    ]),
    entry(Opcode::Brev, Pipe::Special, &[row("BREV", 0x101, &[], &[DST, ONLY]).twin("UBREV", 0x0be, UNIFORM)]),
    entry(Opcode::Bmsk, Pipe::Alu, &[row("BMSK", 0x01b, &[WRAP], &[DST, A, B]).twin("UBMSK", 0x09b, UNIFORM)]),
    entry(Opcode::Sgxt, Pipe::Alu, &[
        row("SGXT", 0x01a, &[WRAP, SIGNED], &[DST, A, B]).twin("USGXT", 0x09a, UNIFORM),
    ]),
    entry(Opcode::P2r, Pipe::Alu, &[
        row("P2R", 0x003, &[suffix(76, &[(&[], 0, ""), (&[B1], 1, ".B1"), (&[B2], 2, ".B2"), (&[B3], 3, ".B3")])],
            &[DST, text("PR"), A, SIGNED_B.on(BEFORE_HOPPER), B.on(HOPPER)]).forms(&[Form::ImmediateB]),
        row("UP2UR", 0x083, &[], &[DST, text("UPR"), A, B]).forms(&[Form::ImmediateB])
            .on(UNIFORM).only_uniform(),
    ]),
    entry(Opcode::R2p, Pipe::Alu, &[
        row("R2P", 0x004, &[suffix(76, &[(&[], 0, ""), (&[B1], 1, ""), (&[B2], 2, ""), (&[B3], 3, "")])],
            &[text("PR"), A.style(Style::Part), B]).forms(&[Form::ImmediateB]),
    ]),
];
