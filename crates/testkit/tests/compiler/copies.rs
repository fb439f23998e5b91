//! Parallel copies on the edges of loops.

use fastrand::Rng;
use sassafras::{Options, Sm};
use sassafras_ir::Op;
use sassafras_regalloc::Event;
use sassafras_sm::RegFile;

use crate::harness::{Kernel, Ran, budget, datum, insts, list, load, store, written};
use crate::selected::{self, N, add, put, r};

const CONSTANT: u32 = 77;

/// A loop whose back edge gives parameter `i` the parameter `sources[i]`, or else [`CONSTANT`]. The back
/// edge is critical, and is taken `t & 3` times.
fn run_shuffling_loop(sources: &[Option<u32>], options: Options) -> Ran {
    let count = sources.len() as u32;
    let args = list(count, |i| match sources[i as usize] {
        Some(source) => format!(r#""x[{source}]""#),
        None => CONSTANT.to_string(),
    });
    let kernel = Kernel::new(&format!(
        r#"(body: [{}], end: Jump("loop", 0, "v")),
        (name: "loop", params: [("i", U32), ("x", U32, {count})],
            end: If(ULt("i", And("t", 3)), Jump("loop", IAdd("i", 1), [{args}]), "done")),
        (name: "done", body: [{}])"#,
        load("v", count),
        store("x", count, 0)
    ));
    let ran = kernel.run(options);
    ran.assert_results(|t| {
        let origin = move |i| (0..t & 3).try_fold(i, |i, _| sources[i as usize]);
        (0..count).map(move |i| origin(i).map_or(CONSTANT, |i| datum(t, i)))
    });
    ran
}

/// Whether a cycle of copies had to be broken.
fn broke_a_cycle(ran: &Ran) -> bool {
    ran.fired(Event::Temporary) || insts(ran.after("slots")).any(|inst| inst.op == Op::Swap)
}

#[test]
fn loop_phis_swap_and_rotate() {
    for sources in [&[Some(1), Some(0)][..], &[Some(1), Some(2), Some(0)]] {
        let ran = run_shuffling_loop(sources, Options::default());
        ran.assert_arose(broke_a_cycle(&ran));
    }
}

#[test]
fn the_old_value_of_a_phi_is_read_after_the_loop() {
    let mut kernel = Kernel::new(
        r#"(end: Jump("loop", "t")),
        (name: "loop", params: [("old", U32)], body: [("new", IAdd("old", 1))],
            end: If(ULt("old", IAdd("t", "n")), Jump("loop", "new"), "done")),
        (name: "done", body: [Store(At("out", 0), "old"), Store(At("out", 1), "new")])"#,
    );
    for trips in 0..=3 {
        let ran = kernel.with_n(trips).run(Options::default());
        ran.assert_arose(ran.compiled.stats().copies > 0);
        ran.assert_results(|t| [t + trips, t + trips + 1]);
    }
}

#[test]
fn cycles_run_through_registers_and_slots_with_fan_out_and_constants() {
    let mut cycles = 0;
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let mut sources: Vec<_> = (0..rng.u32(20..32)).map(Some).collect();
        rng.shuffle(&mut sources);
        for _ in 0..seed % 4 {
            let [to, from] = [(); 2].map(|()| rng.usize(..sources.len()));
            sources[to] = sources[from].filter(|_| rng.bool());
        }
        let options = budget(Sm::Sm86, 20);
        let options = if seed % 3 == 0 { options } else { options.skip_pass("shared-spills") };
        let ran = run_shuffling_loop(&sources, options);
        ran.assert_arose(ran.fired(Event::SpilledParam));
        cycles += u32::from(broke_a_cycle(&ran));
    }
    assert!(cycles >= 20, "only {cycles} of the shuffles needed a temporary or a swap");
}

#[test]
fn one_edge_hands_slots_from_predicates_to_words_and_back() {
    let kernel = Kernel::new(&format!(
        r#"(body: [{}], end: Jump("loop", 0, "v", SLt("v", 0))),
        (name: "loop", params: [("i", U32), ("x", U32, 20), ("p", Bool, 20)],
            end: If(ULt("i", And("t", 3)), "again", "done")),
        (name: "again", end: Jump("loop", IAdd("i", 1),
            Select("p", "i", Not("t")), [SLt("x[1..20]", 0), "p[0]"])),
        (name: "done", body: [("all", ["x", Select("p", 1, 2)]), {}])"#,
        load("v", 20),
        store("all", 40, 0)
    ));
    let ran = kernel.run(budget(Sm::Sm86, 20));
    ran.assert_arose(ran.spilled(RegFile::P) && ran.spilled(RegFile::R));
    ran.assert_arose(ran.fired(Event::SpilledParam) && ran.fired(Event::SlotShared));
}

/// Values of one file in selected code. Value `k` starts as [`Ring::word`].
#[derive(Clone, Copy)]
struct Ring {
    file: RegFile,
    count: u32,
}

impl Ring {
    fn word(self, k: u32) -> u32 {
        if self.file.is_predicate() { u32::from(k.is_multiple_of(3)) } else { 0x101 * (k + 1) }
    }

    fn name(self, first: u32, k: u32) -> String {
        format!(r#""{}{}""#, self.file.prefix().to_lowercase(), first + k)
    }

    /// Defines values from 100 on.
    fn define(self, k: u32) -> String {
        let (value, word) = (self.name(100, k), self.word(k));
        let uniform = if self.file.is_uniform() { "U" } else { "" };
        let source = format!(r#""{}r{}""#, uniform.to_lowercase(), 200 + k);
        let (zero, always) = (format!(r#""{uniform}RZ""#), format!(r#""{uniform}PT""#));
        let conversion = match self.file {
            RegFile::B => format!(r#"([{value}], "BMOV", [{source}])"#),
            RegFile::UR => format!(r#"([{value}], "MOV", [{source}])"#),
            _ => format!(
                r#"([{value}, {always}], "ISETP.NE.AND", [{source}, {zero}, {always}, {always}])"#
            ),
        };
        format!(r#"([{source}], "MOV", [{word}]), {conversion}"#)
    }

    /// Stores one of the values from 300 on as result `k`.
    fn reveal(self, k: u32) -> String {
        let (value, word, truth) = (self.name(300, k), r(400 + k), format!(r#""p{}""#, 500 + k));
        let conversion = match self.file {
            RegFile::B => format!(r#"([{word}], "BMOV", [{value}])"#),
            RegFile::UR => format!(r#"([{word}], "MOV", [{value}])"#),
            _ => format!(
                r#"([{truth}], "Copy", [{value}]), ([{word}], "SEL", ["RZ", 1, Neg({truth})])"#
            ),
        };
        format!("{conversion}, {}", put(k, &word))
    }

    /// Rotates the values by one place `trips` times, with `crowd` more general registers live.
    fn rotate(self, crowd: u32, trips: u32) -> Ran {
        let count = self.count;
        let names = |first, by| list(count, |k| self.name(first, (k + by) % count));
        let blocks = format!(
            r#"(name: "start", body: [{}, {}, (["r4"], "MOV", [{N}])], end: Jump("loop", "r4", {})),
            (name: "loop", params: ["r5", {}], body: [
                (["p7", "PT"], "ISETP.NE.AND", ["r5", "RZ", "PT", "PT"]),
            ], end: If("p7", "again", "done")),
            (name: "again", body: [{}], end: Jump("loop", "r6", {})),
            (name: "done", body: [{}, {}], end: Return)"#,
            list(count, |k| self.define(k)),
            list(crowd, |k| add(&r(10 + k), &r(0), k)),
            names(100, 0),
            names(300, 0),
            add(&r(6), &r(5), u32::MAX),
            names(300, 1),
            list(crowd, |k| put(count + k, &r(10 + k))),
            list(count, |k| self.reveal(k)),
        );
        let ran = selected::run(&blocks, trips);
        ran.assert_results(|t| {
            (0..count).map(move |k| self.word((k + trips) % count)).chain(t..t + crowd)
        });
        ran
    }
}

#[test]
fn files_with_no_plain_move_swap_and_rotate_even_when_all_registers_are_taken() {
    // With the address and the counter, 15 values fill the general registers.
    const FULL: u32 = 15;
    for (file, most) in [(RegFile::P, 6), (RegFile::UP, 7), (RegFile::UR, 57), (RegFile::B, 16)] {
        for (count, crowd) in [(2, 1), (2, FULL), (most, 1), (most, FULL), (most + 2, FULL)] {
            for trips in 0..=3 {
                let ran = Ring { file, count }.rotate(crowd, trips);
                let function = ran.after("slots");
                let back_edge = &function.blocks.values().nth(3).unwrap().insts;
                let mut places = back_edge.iter().flat_map(|inst| written(function, inst));
                ran.assert_arose(broke_a_cycle(&ran) && places.any(|place| place.file == file));
                ran.assert_arose(crowd < FULL || ran.registers(RegFile::R) == 18);
            }
        }
    }
}
