use sassafras_isa::{Instruction, Mod, Opcode, Reg};
use sassafras_sim::FaultKind::{Scoreboard, StaleReuse, Stall};
use sassafras_sim::Order;

use crate::assemble::*;

fn popc(to: Reg, from: Reg) -> Instruction {
    op(Opcode::Popc, &[], &[to], &[from.into()])
}

fn waits_if(is_right: bool, instruction: Instruction) -> Instruction {
    if is_right { instruction.waits(0) } else { instruction }
}

#[test]
fn a_stall_cut_by_one_cycle_names_both_instructions() {
    let body = |stall| [add(r(4), THREAD, imm(1)).stall(stall), add(RESULT, r(4), imm(1))];
    assert_eq!(results(&body(4)), [2, 3, 4, 5]);
    assert_eq!(
        fault(&body(3)).to_string(),
        "R4 is read 3 cycles, not the 4 needed, after its write at 0x0030 `IADD3 R4, R0, 0x1, RZ`
  at 0x0040 `IADD3 R1, R4, 0x1, RZ`
  in workgroup (0, 0, 0), warp 0, lane 0"
    );
}

#[test]
fn a_guard_needs_longer_than_an_operand() {
    let compare = |stall| [mov(RESULT, imm(0)), below(p(0), THREAD, 2).stall(stall)];
    let select = op(Opcode::Sel, &[], &[RESULT], &[THREAD.into(), imm(9), p(0).into()]);
    assert_eq!(results(&[&compare(4)[..], &[select]].concat()), [0, 1, 9, 9]);
    let guarded = |is_right| {
        [&compare(12 + u8::from(is_right))[..], &[mov(RESULT, imm(9)).when(p(0))]].concat()
    };
    only_when_right(guarded, [9, 9, 0, 0], Stall);
}

#[test]
fn a_hazard_is_seen_over_a_branch_that_only_some_lanes_take() {
    let body = |is_right| {
        vec![
            mov(RESULT, imm(0)),
            below(p(0), THREAD, 2),
            below(p(1), THREAD, 1).stall(7 + u8::from(is_right)),
            bra(5).when(p(0)).stall(5),
            mov(RESULT, imm(3)),
            mov(RESULT, imm(7)).when(p(1)),
        ]
    };
    only_when_right(body, [7, 0, 3, 3], Stall);
}

#[test]
fn a_branch_needs_its_own_stall() {
    let body = |is_right| vec![mov(RESULT, THREAD), bra(2).stall(4 + u8::from(is_right))];
    only_when_right(body, [0, 1, 2, 3], Stall);
}

#[test]
fn a_late_write_keeps_its_distance_from_an_earlier_read() {
    let body = |is_right| {
        vec![
            mov(r(4), imm(5)),
            add(RESULT, r(4), THREAD).stall(1 + u8::from(is_right)),
            popc(r(4), THREAD),
        ]
    };
    only_when_right(body, [5, 6, 7, 8], Stall);
}

#[test]
fn a_late_result_is_waited_for() {
    let body =
        |is_right| vec![popc(r(4), THREAD).signals_write(0), waits_if(is_right, mov(RESULT, r(4)))];
    only_when_right(body, [0, 1, 1, 2], Scoreboard);
}

#[test]
fn a_wait_one_cycle_on_misses_the_scoreboard() {
    let body = |is_right| {
        vec![
            popc(r(4), THREAD).signals_write(0).stall(1 + u8::from(is_right)),
            mov(RESULT, r(4)).waits(0),
        ]
    };
    only_when_right(body, [0, 1, 1, 2], Scoreboard);
}

#[test]
fn the_unused_result_of_a_load_is_waited_for_before_it_is_overwritten() {
    let body = |is_right| {
        let unused = load(Opcode::Ldg, RESULT, ADDRESS, 0).signals_write(0);
        vec![unused, waits_if(is_right, mov(RESULT, imm(7)))]
    };
    only_when_right(body, [7; 4], Scoreboard);
}

#[test]
fn the_data_of_a_store_is_read_late() {
    let body = |is_right| {
        vec![
            mov(RESULT, imm(1)),
            store(Opcode::Stg, ADDRESS, 0, RESULT).signals_read(0),
            waits_if(is_right, mov(RESULT, imm(7))),
        ]
    };
    only_when_right(body, [7; 4], Scoreboard);
}

#[test]
fn shared_loads_finish_in_order_and_global_ones_do_not() {
    let body = |is_shared| {
        let (opcode, address) = if is_shared { (Opcode::Lds, RZ) } else { (Opcode::Ldg, ADDRESS) };
        vec![
            store(Opcode::Sts, RZ, 0, RZ),
            load(opcode, r(4), address, 0),
            load(opcode, r(5), address, 0).signals_write(0),
            add(RESULT, r(4), r(5)).waits(0),
        ]
    };
    only_when_right(body, [0; 4], Scoreboard);
}

#[test]
fn a_wait_on_one_arm_does_not_cover_the_other() {
    let body = |is_right| {
        vec![
            below(p(0), THREAD, 2),
            popc(r(4), THREAD).signals_write(0),
            waits_if(is_right, bra(4).when(p(0))),
            op(Opcode::Nop, &[], &[], &[]).waits(0),
            mov(RESULT, r(4)),
        ]
    };
    assert_eq!(results(&body(true)), [0, 1, 1, 2]);
    for order in ORDERS {
        assert_eq!(launch(&body(false), 4, order).unwrap_err().kind, Scoreboard);
    }
}

#[test]
fn a_register_that_is_rewritten_cannot_be_reused() {
    let body = |is_right| {
        let keeps = add(if is_right { r(5) } else { r(4) }, r(4), imm(1)).stall(4).edit(|it| {
            (it.sources[0].reuse, it.control.keep_warp) = (true, true);
        });
        vec![mov(r(4), THREAD), keeps, add(RESULT, r(4), imm(1))]
    };
    only_when_right(body, [1, 2, 3, 4], StaleReuse);
}

#[test]
fn counts_cover_instructions_local_bytes_and_cycles() {
    let stack = sassafras_isa::Operand::Bank { bank: 0, offset: SM.cuda().stack_pointer.into() };
    let body = [
        mov(r(4), stack),
        store(Opcode::Stl, r(4), -8, ADDRESS).edit(|it| it.mods = Mod::B64.into()),
        load(Opcode::Ldl, RESULT, r(4), -8).signals_write(0),
        op(Opcode::Nop, &[], &[], &[]).waits(0),
    ];
    let counts = launch(&body, 40, Order::default()).unwrap().counts;
    assert_eq!((counts.local_bytes_stored, counts.local_bytes_loaded), (320, 160));
    assert_eq!(counts.instructions(), 2 * 9);
    assert!(counts.by_opcode().any(|count| count == (Opcode::Mov, 4)));
    assert!(counts.cycles > 9 * 15, "the wait for the load takes time");
}
