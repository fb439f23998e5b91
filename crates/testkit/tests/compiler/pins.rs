//! Operands that must be in given registers.

use sassafras::ErrorKind;
use sassafras_isa::{Opcode, Reg};
use sassafras_regalloc::Event;
use sassafras_sm::RegFile;

use crate::harness::Ran;
use crate::selected::{OUT, add, compile, put, r, run, straight};

fn general(index: u8) -> Reg {
    Reg::new(RegFile::R, index)
}

/// Fills `R2` to `R17` beside the address, lets the values in `holes` die, and loads a vector of `width`.
fn load_into_holes(holes: &[u32], width: u32) -> Ran {
    let value = |register| r(10 + register);
    let mut body = vec![r#"([], "STG", [[Fixed("r1", 0), "r2"], 0, "URZ", "RZ"])"#.to_owned()];
    body.push(add(r#"Fixed("r12", 2)"#, &r(0), 2));
    body.extend((3..18).map(|i| add(&format!("Fixed({}, {i})", value(i)), &value(i - 1), 1)));
    body.extend((0..).zip(holes).map(|(at, &hole)| put(at, &value(hole))));
    let vector = (40..40 + width).map(r).collect::<Vec<_>>().join(", ");
    body.push(format!(r#"([[{vector}]], "LDG.B{}", [{OUT}, 0, "URZ"])"#, 32 * width));
    let survivors = || (2..18).filter(|register| !holes.contains(register));
    let live = survivors().map(value).chain((40..40 + width).map(r));
    body.extend((holes.len() as u32..).zip(live).map(|(at, value)| put(at, &value)));

    let ran = run(&straight(&body), 0);
    let loaded = holes[..width as usize].iter().copied();
    let registers = holes.iter().copied().chain(survivors()).chain(loaded);
    ran.assert_results(|t| registers.clone().map(move |register| t + register));
    ran
}

#[test]
fn live_values_move_aside_for_a_vector_when_only_odd_registers_are_free() {
    let all_odd = [3, 5, 7, 9, 11, 13, 15, 17];
    for (holes, width) in [(&all_odd[..], 4), (&all_odd, 2), (&[5, 9, 13, 17], 4), (&[7, 11], 2)] {
        let ran = load_into_holes(holes, width);
        ran.assert_arose(ran.fired(Event::PinnedMove) && !ran.spilled(RegFile::R));
        let first = ran.all(Opcode::Ldg).next().unwrap().results[0];
        assert_eq!(u32::from(first.index) % width, 0);
    }
}

#[test]
fn a_source_that_lives_on_leaves_the_register_that_the_result_is_pinned_to() {
    let body = [
        add(r#"Fixed("r4", 6)"#, &r(0), 10),
        add(r#"Fixed("r5", 6)"#, r#"Fixed("r4", 6)"#, 100),
        put(0, &r(4)),
        put(1, &r(5)),
    ];
    let ran = run(&straight(&body), 0);
    ran.assert_results(|t| [t + 10, t + 110]);
    let last = ran.all(Opcode::Iadd3).last().unwrap();
    ran.assert_arose(last.results[0] == general(6) && last.sources[0] == general(6).into());
}

fn sum(result: &str, a: &str, b: &str) -> String {
    format!(r#"([{result}, "PT", "PT"], "IADD3", [{a}, {b}, "RZ", "!PT", "!PT"])"#)
}

#[test]
fn one_value_can_be_pinned_to_two_registers() {
    let body = [sum(&r(4), r#"Fixed("r0", 0)"#, r#"Fixed("r0", 9)"#), put(0, &r(4)), put(1, &r(0))];
    let ran = run(&straight(&body), 0);
    ran.assert_results(|t| [2 * t, t]);
    let sources = &ran.all(Opcode::Iadd3).next().unwrap().sources;
    assert_eq!(sources[..2], [general(0).into(), general(9).into()]);
}

#[test]
fn pins_that_cannot_hold_are_refused() {
    let load = |result: &str| format!(r#"([{result}], "LDG.B128", [{OUT}, 0, "URZ"])"#);
    for instruction in [
        sum(&r(5), r#"Fixed("r0", 6)"#, r#"Fixed("r4", 6)"#),
        r#"([], "STG", [[Fixed("r1", 6), "r2"], 0, "URZ", Fixed("r4", 7)])"#.into(),
        add(r#"Fixed("r5", 18)"#, &r(4), 1),
        add(&r(5), r#"Fixed("r4", 200)"#, 1),
        load(r#"[Fixed("r5", 16), "r6", "r7", "r8"]"#),
    ] {
        let body = [add(&r(4), &r(0), 1), instruction.clone(), put(0, &r(4))];
        let error = compile(&straight(&body), |_| {}).expect_err(&instruction);
        assert_ne!(error.kind(), ErrorKind::Fault, "{instruction}: {error}");
        assert!(error.position().is_some(), "{instruction}: {error}");
    }
}

#[test]
fn vectors_move_onto_registers_that_they_overlap_and_back() {
    let store = |index: u32, first: u32| {
        let (address, data) = (first, first + 2);
        format!(
            r#"([], "STG.B64", [[Fixed("r1", {address}), "r2"], {}, "URZ", [Fixed("r4", {data}), "r5"]])"#,
            4 * index
        )
    };
    let body = [add(&r(4), &r(0), 1), add(&r(5), &r(0), 2), store(0, 2), store(2, 4), store(4, 2)];
    let ran = run(&straight(&body), 0);
    ran.assert_results(|t| [t + 1, t + 2].repeat(3));
    let places: Vec<_> = ran.all(Opcode::Stg).map(|it| [it.sources[0], it.sources[3]]).collect();
    assert_eq!(places, [[2, 4], [4, 6], [2, 4]].map(|pair| pair.map(|it| general(it).into())));
}
