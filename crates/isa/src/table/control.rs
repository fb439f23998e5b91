//! Branches, barriers and waits.

use sassafras_sm::{Pipe, RegFile, SCOREBOARDS};

use super::*;
use crate::Mod::*;
use crate::field::bits;
use crate::row::{Row, entry, row};

const fn whole_target(source: u8) -> Field {
    field(Slot::Source(source), Kind::Target(bits(34, 48))).on(without(Features::SPLIT_BRANCH_OFFSET))
}

const fn split_target(source: u8) -> Field {
    field(Slot::Source(source), Kind::Target(bits(16, 8).then(34, 48))).on(with(Features::SPLIT_BRANCH_OFFSET))
}

const fn condition(source: u8) -> Field {
    predicate(source, 87).optional()
}

const fn barrier(slot: Slot, at: u8) -> Field {
    field(slot, Kind::Reg { file: File::Only(RegFile::B), at, negate: None })
}

/// An instruction after which the warp may be somewhere else.
const fn transfer(opcode: Opcode, rows: &'static [Row]) -> Entry {
    entry(opcode, Pipe::Control, rows).least_stall(&[(Versions::ALL, 5)])
}

const JUMP: &[Field] = &[condition(1), whole_target(0), split_target(0)];
const LANES: Field =
    field(S2, Kind::Reg { file: File::Only(RegFile::UR), at: 24, negate: Some(30) }).style(Style::Bitwise);
const BARRIER_KIND: Suffix =
    suffix(72, &[(&[], 0, ""), (&[Reliable], 1, ".RELIABLE"), (&[Reconvergent], 2, ".RECONVERGENT")]).on(BLACKWELL);
const ON_BARRIER: &[Field] = &[condition(1), barrier(S0, 16)];

pub const ENTRIES: &[Entry] = &[
    transfer(Opcode::Bra, &[
        row("BRA", 0x947, &[suffix(32, &[(&[], 0, ""), (&[U], 1, ".U"), (&[Div], 2, ".DIV"), (&[Conv], 3, ".CONV")])], JUMP),
        row("BRA", 0x947, &[suffix(32, &[(&[U, Any], 1 | 1 << 52, ".U.ANY")])], JUMP).on(HOPPER),
        row("BRA.U", 0x547, &[fixed!(32, 1), fixed!(87, 7), fixed!(91, 1)],
            &[predicate(1, 24).file(RegFile::UP), whole_target(0), split_target(0)]).on(AMPERE),
    ]),
    transfer(Opcode::BraMask, &[
        row("BRA", 0x947, &[suffix(32, &[(&[Div], 2, ".DIV"), (&[Conv], 3, ".CONV")]), fixed!(91, 1)], &[
            condition(1),
            LANES.on(BEFORE_BLACKWELL),
            register(2, 24).file(RegFile::UR).on(BLACKWELL),
            whole_target(0),
            split_target(0),
        ]).on(AMPERE),
    ]),
    // ptxas also leaves long loops by a guarded call, which has a stall of 1.
    entry(Opcode::Call, Pipe::Control, &[row("CALL.REL.NOINC", 0x944, &[fixed!(86, 1)], JUMP)]),
    transfer(Opcode::Ret, &[
        row("RET.REL.NODEC", 0x950, &[fixed!(86, 1)], &[
            condition(2), register(0, 24), whole_target(1).style(Style::Joined), split_target(1).style(Style::Joined),
        ]),
    ]).widths(&[(S0, pair)]),
    transfer(Opcode::Exit, &[row("EXIT", 0x94d, &[], &[condition(0)])]),
    transfer(Opcode::Trap, &[row("BPT.TRAP", 0x95c, &[fixed!(34, 1), fixed!(84, 3)], &[text("0x1")])]),

    entry(Opcode::Bssy, Pipe::Control, &[
        row("BSSY", 0x945, &[BARRIER_KIND], &[condition(1), barrier(D, 16), field(S0, Kind::Target(bits(34, 30)))]),
    ]),
    transfer(Opcode::Bsync, &[row("BSYNC", 0x941, &[BARRIER_KIND], ON_BARRIER)]),
    entry(Opcode::Break, Pipe::Control, &[
        row("BREAK", 0x942, &[flag!(72, Reliable, ".RELIABLE").on(BLACKWELL)], ON_BARRIER),
    ]).least_stall(&[(HOPPER, 5)]),
    entry(Opcode::Bmov, Pipe::BarrierMove, &[
        row("BMOV.32", 0x355, &[flag!(84, Clear, ".CLEAR")], &[DST, barrier(S0, 24)]),
        row("BMOV.32", 0x356, &[], &[barrier(D, 24), register(0, 32)]),
        row("BMOV.32", 0x956, &[], &[barrier(D, 24), immediate(0, bits(32, 32))]),
        row("BMOV.32", 0xf55, &[suffix(84, &[(&[Clear], 1, ".CLEAR")])], &[barrier(D, 16), barrier(S0, 24)]),
    ]),
    entry(Opcode::Bar, Pipe::Control, &[
        row("BAR", 0xb1d, &[suffix(0, &[(&[Sync], 0, ".SYNC")]), fixed!(80, 1, ".DEFER_BLOCKING").on(AMPERE)],
            &[immediate(0, bits(54, 4))]),
    ]).least_stall(&[(BEFORE_AMPERE, 5), (AMPERE, 6)]),
    entry(Opcode::Warpsync, Pipe::Control, &[
        row("WARPSYNC", 0x348, &[], &[condition(1), register(0, 32).on(BEFORE_HOPPER), register(0, 24).on(HOPPER)]),
        row("WARPSYNC", 0x948, &[], &[condition(1), immediate(0, bits(32, 32))]).on(BEFORE_HOPPER),
        row("WARPSYNC.ALL", 0x948, &[], &[condition(1), absent(0, Idle::Value(u32::MAX))]).on(HOPPER),
    ]).least_stall(&[(BEFORE_AMPERE, 4), (HOPPER, 5)]),
    transfer(Opcode::Collective, &[
        row("WARPSYNC.COLLECTIVE", 0x348, &[fixed!(86, 1)], &[condition(2), register(0, 24), split_target(1)])
            .on(HOPPER),
    ]),
    transfer(Opcode::Endcollective, &[row("ENDCOLLECTIVE", 0x91b, &[], &[condition(0)]).on(HOPPER)]),
    entry(Opcode::Yield, Pipe::Control, &[row("YIELD", 0x946, &[], &[condition(0)])])
        .least_stall(&[(HOPPER, 5)]),
    entry(Opcode::Depbar, Pipe::Control, &[
        row("DEPBAR.LE", 0x91a, &[fixed!(47, 1)], &[
            immediate(0, bits(44, 3)).style(Style::Scoreboard),
            immediate(1, bits(38, 6)),
            immediate(2, bits(32, 6)).style(Style::ScoreboardSet).usage(Usage::Optional(Idle::Value(0))),
        ]),
    ]).rule((
        |wait| matches!(wait.sources[0].operand, Operand::Imm(number) if (number as usize) < SCOREBOARDS),
        "there are six scoreboards",
    )),
    entry(Opcode::Nop, Pipe::Alu, &[row("NOP", 0x918, &[], &[])]),
];
