//! System registers, and values that cross lanes.

use sassafras_sm::{Pipe, RegFile};

use super::*;
use crate::Mod::*;
use crate::field::{Form, bits};
use crate::row::{entry, row};

const UNIFORM_DST: Field = DST.file(RegFile::UR);
const SELECTOR: Field = immediate(0, bits(72, 8)).style(Style::System);
const CLOCK_SIZE: Suffix = suffix(80, &[(&[], 0, ".32"), (&[B64], 1, "")]);
const VOTE: Suffix = suffix(72, &[(&[All], 0, ".ALL"), (&[Any], 1, ".ANY"), (&[Eq], 2, ".EQ")]);
const SIGNED: Suffix = flag!(73, S32, ".S32");

const SHUFFLE: &[Suffix] =
    &[suffix(58, &[(&[Idx], 0, ".IDX"), (&[Up], 1, ".UP"), (&[Down], 2, ".DOWN"), (&[Bfly], 3, ".BFLY")])];
const IN_RANGE: Field = predicate_result(1, 81);
const VALUE: Field = register(0, 24);
const LANE: Field = immediate(1, bits(53, 5));
const CLAMP: Field = immediate(2, bits(40, 13));

pub const ENTRIES: &[Entry] = &[
    entry(Opcode::S2r, Pipe::System, &[
        row("S2R", 0x919, &[], &[DST, SELECTOR]),
        row("S2UR", 0x9c3, &[], &[UNIFORM_DST, SELECTOR]).uniform_guard().on(UNIFORM),
    ]).uniform_pipe(Pipe::UniformLoad),
    entry(Opcode::Cs2r, Pipe::Select, &[
        row("CS2R", 0x805, &[CLOCK_SIZE], &[DST, SELECTOR]),
        row("CS2UR", 0x8cb, &[CLOCK_SIZE], &[UNIFORM_DST, SELECTOR]).uniform_guard().on(WIDE_INTEGERS),
    ]).widths(&[(D, sized)]),
    entry(Opcode::R2ur, Pipe::ToUniform, &[
        row("R2UR", 0x3c2, &[fixed!(81, 7)], &[UNIFORM_DST, VALUE]).on(UNIFORM.without(Features::HOPPER_ENCODING)),
        row("R2UR", 0x2ca, &[fixed!(81, 7)], &[UNIFORM_DST, A]).forms(&[Form::Registers]).on(HOPPER),
    ]).uniform_pipe(Pipe::ToUniform).reuses(HOPPER),
    entry(Opcode::Vote, Pipe::Vote, &[
        row("VOTE", 0x806, &[VOTE], &[DST.optional(), IN_RANGE, predicate(0, 87)]),
        row("VOTEU", 0x886, &[VOTE], &[UNIFORM_DST.optional(), IN_RANGE.file(RegFile::UP), predicate(0, 87)])
            .on(UNIFORM),
    ]).uniform_pipe(Pipe::UniformVote),
    entry(Opcode::Shfl, Pipe::Shared, &[
        row("SHFL", 0xf89, SHUFFLE, &[IN_RANGE, DST, VALUE, LANE, CLAMP]),
        row("SHFL", 0x589, SHUFFLE, &[IN_RANGE, DST, VALUE, register(1, 32), CLAMP]),
        row("SHFL", 0x989, SHUFFLE, &[IN_RANGE, DST, VALUE, LANE, register(2, 64)]),
        row("SHFL", 0x389, SHUFFLE, &[IN_RANGE, DST, VALUE, register(1, 32), register(2, 64)]),
    ]),
    entry(Opcode::Match, Pipe::Shared, &[
        row("MATCH", 0x3a1, &[suffix(79, &[(&[Any], 1, ".ANY")]), fixed!(81, 7)], &[DST, VALUE]),
    ]),
    entry(Opcode::Redux, Pipe::UniformLoad, &[
        row("REDUX", 0x3c4, &[suffix(78, &[
            (&[And], 0, ""), (&[Or], 1, ".OR"), (&[Xor], 2, ".XOR"),
            (&[Add], 3, ".SUM"), (&[Min], 4, ".MIN"), (&[Max], 5, ".MAX"),
        ]), SIGNED], &[UNIFORM_DST, VALUE]).on(AMPERE),
    ]).uniform_pipe(Pipe::UniformLoad),
    entry(Opcode::Credux, Pipe::ToUniform, &[
        row("CREDUX", 0x0cc, &[suffix(79, &[(&[Max], 0, ".MAX"), (&[Min], 1, ".MIN")]), SIGNED],
            &[UNIFORM_DST, A]).forms(&[Form::Registers]).on(BLACKWELL.without(Features::WIDE_INTEGERS)),
    ]).uniform_pipe(Pipe::ToUniform),
];
