//! What an instruction reads and writes.

use pretty_assertions::assert_eq;
use sassafras_isa::{Guard, Instruction, Opcode, listing};
use sassafras_sm::{Pipe, Sm};

use crate::{PT, RZ, URZ, imm, neg, op, p, r, ur};

fn touched(instruction: &Instruction) -> String {
    let writes = instruction.writes().map(|write| format!("{}x{}", write.reg, write.count));
    let reads = instruction.reads().map(|read| format!("{}x{}", read.reg, read.count));
    writes.chain(["<-".into()]).chain(reads).collect::<Vec<_>>().join(" ")
}

#[test]
fn hidden_widths_are_reported() {
    let cases = [
        (op!(Imad [Wide] r(0), PT; r(2), r(3), r(4), neg(PT)), "R0x2 <- R2x1 R3x1 R4x2"),
        (op!(Imad [Hi] r(0), p(1); r(2), imm(3), r(4), neg(PT)), "R0x1 P1x1 <- R2x1 R4x2"),
        (op!(Shf [L U64] r(0); r(1), r(2), r(3)), "R0x1 <- R1x1 R2x1 R3x1"),
        (op!(Stg [B128] ; r(2), imm(0), ur(4), r(8)), "<- R2x2 UR4x2 R8x4"),
        (op!(Lds [B64] r(2); RZ, imm(0), URZ), "R2x2 <-"),
        (op!(F2i [U64] r(2); r(1)), "R2x2 <- R1x1"),
        (op!(I2f [S64] r(1); r(2)), "R1x1 <- R2x2"),
        (op!(AtomsCas [U64] r(0); r(2), imm(0), r(4), r(6)), "R0x2 <- R2x1 R4x2 R6x2"),
        (op!(Tex [Ll] r(0), r(7), PT; r(2), r(4), imm(0b1101), URZ), "R0x2 R7x1 <- R2x2 R4x2"),
        (op!(Tex [Lz] r(1), RZ, PT; r(2), r(5), imm(0b0100), URZ), "R1x1 <- R2x2 R5x1"),
        (op!(P2r [] r(0); RZ, imm(0b101)), "R0x1 <- P0x1 P2x1"),
        (op!(R2p [] ; r(3), imm(0xc0)), "P6x1 <- R3x1"),
    ];
    for (instruction, expected) in cases {
        assert_eq!(touched(&instruction), expected, "{}", instruction.display(Sm::Sm86));
    }
}

#[test]
fn a_guard_is_read_and_listed() {
    let guard = Guard { reg: p(2), negated: true };
    let exit = Instruction { guard, ..op!(Exit [] ; PT) };
    assert_eq!(touched(&exit), "<- P2x1");
    assert_eq!(
        listing(Sm::Sm86, &[op!(Nop [] ;), exit]),
        "/*0000*/       NOP ;\n/*0010*/  @!P2 EXIT ;\n"
    );
}

#[test]
fn only_general_registers_of_arithmetic_are_reused() {
    let slots = |instruction: Instruction| [0, 1, 2].map(|source| instruction.reuse_slot(source));
    assert_eq!(slots(op!(Ffma [] r(0); r(1), r(2), ur(3))), [Some(0), Some(1), None]);
    assert_eq!(slots(op!(Fadd [] r(0); r(1), r(2))), [Some(0), Some(2), None]);
    assert_eq!(slots(op!(Mov [] r(0); r(1))), [Some(1), None, None]);
    assert_eq!(slots(op!(Mufu [Rcp] r(0); r(1))), [None; 3]);
}

#[test]
fn the_datapath_and_the_suffixes_choose_the_pipe() {
    let pipe = |instruction: Instruction| instruction.pipe();
    assert_eq!(pipe(op!(Imad [] r(0), PT; r(2), r(3), r(4), neg(PT))), Pipe::Fma);
    assert_eq!(pipe(op!(Imad [Wide] r(0), PT; r(2), r(3), r(4), neg(PT))), Pipe::WideMultiply);
    assert_eq!(pipe(op!(Popc [] ur(0); ur(1))), Pipe::Uniform);
    let uniform =
        |opcode: Opcode| [Sm::Sm70, Sm::Sm75, Sm::Sm120].map(|sm| opcode.has_uniform_form(sm));
    assert_eq!(uniform(Opcode::Iadd3), [false, true, true]);
    assert_eq!(uniform(Opcode::Fadd), [false, false, true]);
    assert_eq!(uniform(Opcode::Mufu), [false; 3]);
}
