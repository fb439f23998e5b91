//! Random programs. `OPT_SEEDS=FIRST..END` runs others than the usual ones.

use std::ops::Range;
use std::panic::catch_unwind;

use fastrand::Rng;
use sassafras_ir::{Hint, Shader, ron};
use sassafras_testkit::fuzz::first_difference;
use sassafras_testkit::{exact_outcome, generate, shrink};
use sassafras_workload::{Outcome, Workload};

use crate::optimised;

/// Most seeds run every pass. The others leave some out, or ask for more unrolling and flattening.
fn check(
    seed: u64,
    shader: &Shader,
    workload: &Workload,
    expected: &Outcome,
) -> Result<(), String> {
    let mut rng = Rng::with_seed(!seed);
    let mut shader = shader.clone();
    if rng.bool() {
        let blocks = shader.functions_mut().flat_map(|function| function.blocks.values_mut());
        blocks.for_each(|block| block.hint = rng.choice([Hint::Unroll, Hint::Flatten]));
    }
    let runs_all = rng.u32(..4) > 0;
    let attempt = catch_unwind(move || optimised(&shader, |_| runs_all || rng.bool()));
    let after = attempt.map_err(|_| "a panic")??;
    let difference = match exact_outcome(&after, workload) {
        Ok(found) if found == *expected => return Ok(()),
        Ok(found) => first_difference(expected, &found),
        Err(fault) => fault.to_string(),
    };
    Err(format!("{difference}\n{}", ron::write(&after)))
}

fn check_seeds(seeds: Range<u64>) {
    for seed in seeds {
        let (shader, workload) = generate(seed);
        let expected = exact_outcome(&shader, &workload).unwrap();
        if let Err(mut failure) = check(seed, &shader, &workload, &expected) {
            eprintln!("seed {seed} fails, and is being shrunk");
            let (small, _) = shrink(&shader, &workload, |shader, workload, expected| {
                check(seed, shader, workload, expected).map_err(|found| failure = found).is_err()
            });
            panic!("seed {seed}:\n{}\n{failure}", ron::write(&small));
        }
    }
}

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("OPT_SEEDS") else { return 0..600 };
    let (first, end) = text.split_once("..").expect("OPT_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn programs_keep_their_outcome() {
    check_seeds(seeds());
}
