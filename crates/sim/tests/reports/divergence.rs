use sassafras_isa::{Instruction, Mod, Opcode, Reg};
use sassafras_sim::FaultKind::{Deadlock, Divergence, Hang};
use sassafras_sim::Order;
use sassafras_sm::RegFile;

use crate::assemble::*;

const B0: Reg = Reg::new(RegFile::B, 0);
const UR4: Reg = Reg::new(RegFile::UR, 4);

fn bssy(after_meeting: u32) -> Instruction {
    op(Opcode::Bssy, &[], &[B0], &[target(after_meeting), PT.into()])
}

fn on_barrier(opcode: Opcode) -> Instruction {
    op(opcode, &[], &[], &[B0.into(), PT.into()])
}

fn ballot() -> Instruction {
    op(Opcode::Vote, &[Mod::Any], &[RESULT, PT], &[PT.into()])
}

fn bar() -> Instruction {
    op(Opcode::Bar, &[Mod::Sync], &[], &[imm(0)])
}

#[track_caller]
fn in_every_order(body: &[Instruction], expected: &[u32]) {
    for order in ORDERS {
        let run = launch(body, expected.len() as u32, order).unwrap_or_else(|it| panic!("{it}"));
        assert_eq!(words(&run), expected, "{order:?}");
    }
}

#[test]
fn lanes_join_only_at_a_barrier() {
    let nop = || op(Opcode::Nop, &[], &[], &[]);
    let body =
        |meeting| [below(p(0), THREAD, 1), bssy(5), bra(4).when(p(0)), nop(), meeting, ballot()];
    in_every_order(&body(on_barrier(Opcode::Bsync)), &[0b1111; 4]);
    in_every_order(&body(nop()), &[0b0001, 0b1110, 0b1110, 0b1110]);
}

#[test]
fn lanes_that_exit_or_break_are_not_waited_for() {
    let body = |leave| {
        let (pass, meet) = (bra(6), on_barrier(Opcode::Bsync));
        [below(p(0), THREAD, 3), bssy(6), bra(5).when(p(0)), leave, pass, meet, ballot()]
    };
    in_every_order(&body(exit()), &[0b111, 0b111, 0b111, 0]);
    in_every_order(&body(on_barrier(Opcode::Break)), &[0b111, 0b111, 0b111, 0b1000]);
}

#[test]
fn a_barrier_is_saved_and_reused_while_lanes_wait_on_it() {
    let body = [
        below(p(0), THREAD, 1),
        below(p(1), THREAD, 2),
        bssy(11),
        bra(10).when(p(0)),
        op(Opcode::Bmov, &[Mod::Clear], &[r(4)], &[B0.into()]).signals_write(0),
        bssy(9),
        bra(8).when(p(1)),
        mov(r(5), THREAD),
        on_barrier(Opcode::Bsync),
        op(Opcode::Bmov, &[], &[B0], &[r(4).into()]).waits(0),
        on_barrier(Opcode::Bsync),
        ballot(),
    ];
    in_every_order(&body, &[0b1111; 4]);
}

#[test]
fn a_lane_that_lags_finds_a_uniform_register_changed() {
    let body = [
        mov(UR4, imm(1)),
        below(p(0), THREAD, 2),
        bra(4).when(p(0)),
        mov(UR4, imm(2)),
        mov(RESULT, UR4),
    ];
    assert_eq!(words(&launch(&body, 4, Order::TakenFirst).unwrap()), [1, 1, 2, 2]);
    assert_eq!(launch(&body, 4, Order::FallthroughFirst).unwrap_err().kind, Divergence);
}

#[test]
fn a_workgroup_barrier_orders_the_warps() {
    let body = [
        below(p(0), THREAD, 1),
        store(Opcode::Sts, RZ, 0, THREAD).when(p(0)),
        bar(),
        load(Opcode::Lds, r(4), RZ, 0).signals_write(0),
        add(RESULT, r(4), imm(5)).waits(0),
    ];
    in_every_order(&body, &[5; 33]);
}

#[test]
fn a_warp_reaches_a_workgroup_barrier_together() {
    let body = [below(p(0), THREAD, 2), bra(3).when(p(0)), mov(RESULT, THREAD), bar()];
    assert_eq!(fault(&body).kind, Divergence);
}

#[test]
fn lanes_that_wait_for_each_other_in_two_places_deadlock() {
    let body =
        [below(p(0), THREAD, 2), bssy(5), bra(4).when(p(0)), bar(), on_barrier(Opcode::Bsync)];
    let fault = fault(&body);
    assert_eq!(fault.kind, Deadlock);
    assert_eq!(fault.message, "lanes 0x0000000c never come to this meeting point");
}

#[test]
fn a_hang_names_the_instruction_and_lane() {
    // A loop of two instructions runs to the step limit. One that is a single branch does not.
    for (first, address) in [(1, 0x40), (2, 0x50)] {
        let fault = fault(&[below(p(0), THREAD, 2), exit().when(p(0)), bra(first)]);
        let site = fault.site.unwrap();
        assert_eq!((fault.kind, site.address, site.lane), (Hang, address, 2));
    }
}
