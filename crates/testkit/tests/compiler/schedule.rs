//! What the schedulers move, and what they leave in its order.

use sassafras::{Options, Sm};
use sassafras_isa::Opcode;
use sassafras_regalloc::Event;

use crate::harness::{Kernel, Ran, budget, every_sm, load};

/// The loads and stores among the instructions, as `L` and `S`, and barriers as `B`.
fn accesses(ran: &Ran) -> String {
    let letter = |opcode| match opcode {
        Opcode::Ldg | Opcode::Lds => Some('L'),
        Opcode::Stg | Opcode::Sts => Some('S'),
        Opcode::Bar => Some('B'),
        _ => None,
    };
    ran.code().iter().filter_map(|it| letter(it.opcode)).collect()
}

fn shared(body: &str) -> Kernel {
    let declarations = r#"shared: [("a", U32, 64), ("b", U32, 64)],"#;
    let filled = r#"Store(At("a", "t"), "t"), Store(At("b", "t"), "t"), Barrier"#;
    Kernel::declaring(32, declarations, &format!("(body: [{filled}, {body}])"))
}

/// Each load stands just before its use.
fn product_of_loads(count: u32) -> Kernel {
    Kernel::straight(&format!(
        r#"("sum", IAdd("t", 1)),
        Repeat("k", {count}, [Set("sum", IMul("sum", Load(U32, At("data", "k"))))]),
        Store(At("out", 0), "sum")"#
    ))
}

#[test]
fn loads_are_issued_before_the_first_is_waited_for() {
    let kernel = product_of_loads(8);
    for sm in every_sm() {
        let [scheduled, plain] =
            [kernel.run_scheduled(Options::new(sm)), kernel.run(Options::new(sm))];
        let cycles = |ran: &Ran| ran.compiled.stats().cycles;
        assert!(3 * cycles(&scheduled) < cycles(&plain), "{}", scheduled.listing());
    }
}

#[test]
fn early_loads_cost_no_warps_and_no_spills() {
    let kernel = product_of_loads(120);
    for options in every_sm().flat_map(|sm| [Options::new(sm), budget(sm, 20)]) {
        let [scheduled, plain] = [kernel.run_scheduled(options.clone()), kernel.run(options)];
        let (stats, before) = (scheduled.compiled.stats(), plain.compiled.stats());
        assert_eq!((stats.warps_per_sm, stats.spill_stores), (before.warps_per_sm, 0));
        assert!(stats.gprs > before.gprs && stats.cycles < before.cycles);
    }
}

#[test]
fn an_order_that_needs_fewer_registers_avoids_spills() {
    let kernel = Kernel::straight(&format!(
        r#"{}, ("sum", IAdd("t", 1)), Repeat("k", 40, [Set("sum", IMul("sum", "v[k]"))]),
        Store(At("out", 0), "sum")"#,
        load("v", 40)
    ));
    let spills = |ran: Ran| ran.compiled.tally()[Event::SpillToMemory];
    assert!(spills(kernel.run(budget(Sm::Sm86, 20))) > 0);
    assert_eq!(spills(kernel.run_scheduled(budget(Sm::Sm86, 20))), 0);
}

/// Longer than two of the parts that are scheduled at a time.
const LONG_BLOCK: u32 = 17_000;

#[test]
fn values_and_stores_keep_their_order_where_a_long_block_is_cut() {
    // A round has five instructions, so the cuts fall at different places in it.
    let kernel = Kernel::straight(&format!(
        r#"{}, ("sum", IAdd("t", 1)), Repeat("i", {}, [Repeat("k", 24, [
            Store(At("out", 1), "sum"),
            Set("sum", IAdd(IMul("sum", 3), "v[k]")),
            Set("sum", Xor(UShr("sum", 3), Load(U32, At("out", 1)))),
        ])]), Store(At("out", 0), "sum")"#,
        load("v", 24),
        LONG_BLOCK / (5 * 24) + 1
    ));
    for sm in [Sm::Sm70, Sm::Sm120] {
        let ran = kernel.run_scheduled(budget(sm, 20));
        ran.assert_arose(ran.code().len() > LONG_BLOCK as usize && ran.fired(Event::SpillToMemory));
    }
}

#[test]
fn loads_sink_to_their_uses_past_any_number_of_instructions() {
    let kernel = Kernel::straight(&format!(
        r#"{}, ("sum", IAdd("t", 1)), Repeat("k", {LONG_BLOCK}, [Set("sum", IMul("sum", "t"))]),
        Repeat("k", 40, [Set("sum", Xor("sum", "v[k]"))]), Store(At("out", 0), "sum")"#,
        load("v", 40)
    ));
    assert!(!kernel.run_scheduled(budget(Sm::Sm86, 20)).fired(Event::SpillToMemory));
}

#[test]
fn sums_go_to_the_multiplier_only_where_the_alu_is_full() {
    let multiplies = |step: &str| {
        let kernel = Kernel::straight(&format!(
            r#"("a", Load(U32, At("data", 0))), ("b", IMul("t", "t")),
            Repeat("k", 20, [Set("a", IAdd("a", "b")), Set("b", {step})]),
            Store(At("out", 0), "b")"#
        ));
        kernel.run_scheduled(Options::default()).listing().matches("IMAD.IADD").count()
    };
    assert_eq!(multiplies(r#"RotateLeft(Xor("a", "b"), 7)"#), 20);
    assert_eq!(multiplies(r#"UMulHigh("a", "b")"#), 0);
}

#[test]
fn a_load_passes_only_the_stores_that_it_cannot_overlap() {
    let slow = r#"IMul(IMul(IMul("t", "t"), "t"), "t")"#;
    for (between, place, expected) in [
        ("", r#"At("b", "t")"#, "SSBLSS"),
        ("", r#"At("a", "t", 32)"#, "SSBLSS"),
        ("", r#"At("a", IAdd("t", "n"))"#, "SSBSLS"),
        ("Fence(Subgroup),", r#"At("a", "t", 32)"#, "SSBSLS"),
        ("Barrier,", r#"At("b", "t")"#, "SSBSBLS"),
    ] {
        let kernel = shared(&format!(
            r#"Store({place}, {slow}), {between}
            Store(At("out", 0), Load(U32, At("a", "t")))"#
        ));
        let ran = kernel.run_scheduled(Options::new(Sm::Sm86));
        assert_eq!(accesses(&ran), expected, "{}", ran.listing());
    }
}
