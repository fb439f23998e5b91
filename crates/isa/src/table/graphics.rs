//! Attributes, interpolation and facts of a pixel.

use sassafras_sm::Pipe;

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

pub const ENTRIES: &[Entry] = &[
    entry(Opcode::Ald, Pipe::Shared, &[row("ALD", 0x321, COMPONENTS, &[DST, ATTRIBUTE, register(1, 32).optional()])])
        .widths(&[(D, sized)]).rule(ALIGNED),
    entry(Opcode::Ast, Pipe::Shared, &[
        row("AST", 0x322, COMPONENTS, &[ATTRIBUTE, register(2, 32), register(1, 64).optional()]),
    ]).widths(&[(S2, sized)]).rule(ALIGNED),
    entry(Opcode::Ipa, Pipe::Shared, &[
        row("IPA", 0x326, &[
            suffix(78, &[(&[Pass], 0, ".PASS"), (&[Constant], 1, ".CONSTANT")]),
            suffix(76, &[(&[], 0, ""), (&[Centroid], 1, ".CENTROID"), (&[Offset], 2, ".OFFSET")]),
        ], &[
            DST,
            predicate_result(1, 81).optional(),
            field(S0, Kind::Imm { bits: bits(64, 8), signed: false, unit: 4 }).style(Style::Attribute),
            register(1, 32).usage(Usage::With(Offset, Idle::Zero)),
        ]),
    ]),
    entry(Opcode::Pixld, Pipe::Shared, &[
        row("PIXLD", 0x925, &[
            suffix(78, &[(&[Covmask], 1, ".COVMASK"), (&[MyIndex], 3, ".MY_INDEX")]), fixed!(81, 7),
        ], &[DST]),
    ]),
    entry(Opcode::Kill, Pipe::Control, &[row("KILL", 0x95b, &[fixed!(87, 7)], &[])]).least_stall(&[(Versions::ALL, 5)]),
];
