//! What a small program may not demand.

use sassafras_isa::{Instruction, Opcode, encode_all};
use sassafras_sim::FaultKind::{Hang, Launch, Scoreboard};
use sassafras_sim::{Fault, Options, Program, Stage};
use sassafras_workload::{Work, Workload};

use crate::assemble::*;

fn run(
    code: &[Instruction],
    grid: [u32; 3],
    step_limit: u64,
    edit: impl FnOnce(&mut Program),
) -> Result<(), Fault> {
    let code = encode_all(SM, &[code, &[exit()]].concat()).unwrap();
    let mut program = Program::new(SM, &code, 10, Stage::Compute { workgroup: [32, 1, 1] });
    edit(&mut program);
    let options = Options { step_limit, ..Options::default() };
    sassafras_sim::run(&program, &Workload::new(Work::Grid(grid)), &options).map(drop)
}

#[test]
fn a_run_of_too_many_workgroups_ends_early() {
    let kind =
        |code: &[Instruction], grid, limit| run(code, grid, limit, |_| {}).err().map(|it| it.kind);
    assert_eq!(kind(&[], [u32::MAX; 3], Options::default().step_limit), Some(Hang));
    let busy = vec![mov(r(0), imm(0)); 999];
    assert_eq!([50, 70].map(|count| kind(&busy, [count, 1, 1], 1000)), [None, Some(Hang)]);
}

#[test]
fn memory_that_each_workgroup_resets_counts_as_work() {
    let with = |bytes| run(&[], [100, 1, 1], 1000, |program| program.local_bytes = bytes);
    assert_eq!([16, 64 << 10].map(|bytes| with(bytes).err().map(|it| it.kind)), [None, Some(Hang)]);
}

#[test]
fn memory_is_limited_to_what_the_sm_has() {
    let shared =
        |bytes| run(&[], [1; 3], 9, |program| program.shared_bytes = bytes).err().map(|it| it.kind);
    assert_eq!([99 << 10, 100 << 10].map(shared), [None, Some(Launch)]);
    let local = run(&[], [1; 3], 9, |program| program.local_bytes = u32::MAX);
    assert_eq!(local.unwrap_err().kind, Launch);
}

#[test]
fn each_warp_has_room_for_only_so_many_constants() {
    let code: Vec<_> = (0..220_000).map(|bits| mov(r(0), imm(bits))).collect();
    let fault = run(&code, [1; 3], 9, |program| {
        (program.stage, program.local_bytes) =
            (Stage::Compute { workgroup: [1024, 1, 1] }, 512 << 10);
    });
    assert!(fault.unwrap_err().message.ends_with("MiB; the limit is 2048"));
}

/// If each store were kept until a wait, this would take minutes.
#[test]
fn a_long_run_of_stores_takes_linear_time_and_is_still_checked() {
    let stores = vec![store(Opcode::Sts, RZ, 0, r(0)); 200_000];
    let code = [&[mov(r(0), imm(1))], &stores[..], &[mov(r(0), imm(2))]].concat();
    let fault = run(&code, [1; 3], 1 << 20, |program| program.shared_bytes = 4).unwrap_err();
    assert_eq!((fault.kind, fault.site.unwrap().address), (Scoreboard, 16 * (code.len() - 1)));
}
