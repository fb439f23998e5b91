//! The timing model, on code whose cycles can be worked out by hand.

use sassafras_isa::{Arg, Instruction, Opcode, encode_all, special};
use sassafras_sim::{Program, Stage, estimate};
use sassafras_workload::{self as workload, Work, Workload};

use crate::assemble::*;

const REPEATS: usize = 200;
/// With workgroups of four warps, this leaves one warp for each scheduler.
const ALL_SHARED_BYTES: u32 = 96 << 10;

/// The cycles that each scheduler takes for one warp's `body`, when that is repeated.
fn cycles(body: &[Instruction], shared_bytes: u32) -> f64 {
    let total = |repeats: usize| {
        let setup = [op(Opcode::S2r, &[], &[THREAD], &[imm(special::TID_X)]).signals_write(5)];
        let setup = setup.into_iter().chain((1..8).map(|index| mov(r(index), imm(0)).waits(5)));
        let body = body.iter().cycle().take(repeats * body.len()).cloned();
        let code = encode_all(SM, &setup.chain(body).chain([exit()]).collect::<Vec<_>>()).unwrap();
        let stage = Stage::Compute { workgroup: [128, 1, 1] };
        let program =
            Program { shared_bytes, local_bytes: 4, ..Program::new(SM, &code, 16, stage) };
        let workload =
            Workload { args: vec![workload::Arg::Bits32(0)], ..Workload::new(Work::Grid([1; 3])) };
        estimate(&program, &workload).unwrap().1.cycles
    };
    (total(2 * REPEATS) - total(REPEATS)) / REPEATS as f64
}

#[track_caller]
fn takes(body: &[Instruction], shared_bytes: u32, expected: f64) {
    let found = cycles(body, shared_bytes);
    assert!((found / expected - 1.0).abs() < 0.06, "{found} cycles, not {expected}");
}

fn quick(instruction: Instruction, stall: u8) -> Instruction {
    instruction.stall(stall).edit(|it| it.control.keep_warp = true)
}

#[test]
fn other_warps_fill_a_stall_until_a_pipe_is_full() {
    let sum = quick(add(r(8), r(1), r(2)), 6);
    takes(std::slice::from_ref(&sum), ALL_SHARED_BYTES, 6.0);
    takes(&[sum.clone(), sum.clone()], 0, 4.0);
    let product =
        op(Opcode::Imad, &[], &[r(9), PT], &[r(3).into(), r(4).into(), RZ.into(), not(PT)]);
    takes(&[sum, quick(product, 6)], 0, 2.0);
}

#[test]
fn operands_in_one_bank_take_turns_unless_they_are_reused() {
    let fma = |[a, b, c]: [u8; 3], reuse| {
        let sources = [a, b].map(|index| Arg { reuse, ..r(index).into() });
        [quick(op(Opcode::Ffma, &[], &[r(8)], &[sources[0], sources[1], r(c).into()]), 1)]
    };
    takes(&fma([2, 4, 6], false), ALL_SHARED_BYTES, 3.0);
    takes(&fma([2, 3, 6], false), ALL_SHARED_BYTES, 2.0);
    takes(&fma([2, 4, 6], true), ALL_SHARED_BYTES, 1.0);
}

#[test]
fn a_wait_lasts_for_the_latency_and_shared_banks_take_turns() {
    let read = |address| quick(load(Opcode::Lds, r(8), address, 0), 2).signals_write(0);
    takes(&[read(r(1)).waits(0)], ALL_SHARED_BYTES, 25.0);
    // Each lane is 32 words from the last, so each of four schedulers needs 32 passes.
    let stride = op(Opcode::Imad, &[], &[r(9), PT], &[THREAD.into(), imm(128), RZ.into(), not(PT)]);
    takes(&[quick(stride, 6).waits(0), read(r(9))], 16 << 10, 4.0 * 32.0);
}
