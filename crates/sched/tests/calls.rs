//! Timing across calls and returns.

use sassafras_ir::ron;
use sassafras_isa::Instruction;
use sassafras_sched::{Context, add_timing, check_hazards};
use sassafras_sm::Sm;

/// The callee reads a load that only its second caller has started, and starts one for its callers.
const CODE: &str = r#"Shader(version: 1, unstable: (form: Code), stage: Vertex, blocks: [
    /* 0 */ (["R0"], "MOV", [0x20]),
    /* 1 */ ([], "CALL", [Target(8), "PT"]),
    /* 2 */ (["R2"], "LDL", ["RZ", 0, "URZ"]),
    /* 3 */ (["R0"], "MOV", [0x50]),
    /* 4 */ ([], "CALL", [Target(8), "PT"]),
    /* 5 */ (["R5"], "MOV", ["R4"]),
    /* 6 */ (["R6"], "SEL", ["RZ", 1, "P0"]),
    /* 7 */ ([], "EXIT", ["PT"]),
    /* 8 */ (["R1"], "MOV", [0]),
    /* 9 */ (["R4"], "LDL", ["R2", 0, "URZ"]),
    /* 10 */ (["P0", "PT"], "ISETP.NE.U32.AND", ["R0", "RZ", "PT", "PT"]),
    /* 11 */ ([], "RET", ["R0", Target(0), "PT"]),
])"#;

fn timed(text: &str, sm: Sm) -> (Vec<Instruction>, Context) {
    let (mut code, context) = (ron::read(text).unwrap().code, Context { sm, output_registers: 0 });
    add_timing(&mut code, context);
    assert_eq!(check_hazards(&code, context), Ok(()));
    (code, context)
}

#[test]
fn a_load_is_awaited_on_the_other_side_of_a_call_or_a_return() {
    for &sm in Sm::ALL {
        let (code, context) = timed(CODE, sm);
        for (load, reader) in [(2, 9), (9, 5)] {
            let scoreboard = code[load].control.write_scoreboard.unwrap();
            assert_eq!(code[reader].control.wait_mask >> scoreboard & 1, 1);
            let mut broken = code.clone();
            broken[reader].control.wait_mask = 0;
            assert_eq!(check_hazards(&broken, context).unwrap_err().at, reader);
        }
    }
}

#[test]
fn a_return_stalls_for_what_its_callers_read() {
    let guard_follows = CODE.replace(r#""MOV", ["R4"])"#, r#""MOV", [1], (guard: "P0"))"#);
    for &sm in Sm::ALL {
        let (mut code, context) = timed(&guard_follows, sm);
        let least = code[11].least_stall(sm);
        assert!(code[11].control.stall > least);
        code[11].control.stall = least;
        assert_eq!(check_hazards(&code, context).unwrap_err().at, 5);
    }
}

#[test]
fn the_cache_is_emptied_only_after_a_callers_load() {
    let empties_cache = CODE.replace(r#"(["R4"], "LDL", ["R2", 0, "URZ"])"#, r#"([], "CCTL", [])"#);
    for &sm in Sm::ALL {
        let (mut code, context) = timed(&empties_cache, sm);
        assert_eq!(code[9].control.wait_mask, 1 << code[2].control.write_scoreboard.unwrap());
        code[9].control.wait_mask = 0;
        assert_eq!(check_hazards(&code, context).unwrap_err().at, 9);
    }
}
