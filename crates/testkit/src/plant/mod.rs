//! Tests the allocation checker with faults that are planted in the allocated IR of random programs.
//!
//! The simulator is the judge of whether a fault matters: the faulty program is emitted, timed, encoded
//! and run against the interpreter. The checker may object to a fault that happens to change nothing on
//! these inputs, but must object to every one that does.

mod faults;

use fastrand::Rng;
use sassafras::{Compiled, Error, Options, Shader, compile, compile_tampered};
use sassafras_ir as ir;
use sassafras_sim::Order;
use sassafras_workload::Workload;

pub use self::faults::Kind;
use crate::fuzz::{Case, TIGHTEST_BUDGET};
use crate::{exact_outcome, generate, simulate};

/// The pass that ends allocation, and that the checker follows.
const LAST_PASS: &str = "slots";
/// A faulty program that runs this many times as long as the right one has hung.
const HANG_FACTOR: u64 = 4;

/// One fault in one program.
#[derive(Clone, Debug)]
pub struct Trial {
    pub case: Case,
    pub kind: Kind,
    /// Where it is, in words.
    pub site: String,
    /// The outcome differs from the interpreter's, or the simulator reports a fault.
    pub changes_result: bool,
    /// The allocation checker objects.
    pub is_caught: bool,
}

impl Trial {
    pub fn is_missed(&self) -> bool {
        self.changes_result && !self.is_caught
    }
}

/// Plants a fault in the program with this seed. Gives nothing if the verifier or the encoder refuses
/// the faulty program, since it then says nothing about the checker.
///
/// Panics if the program fails with no fault planted, which is the fuzzer's to explain.
pub fn trial(seed: u64) -> Option<Trial> {
    let mut rng = Rng::with_seed(seed).fork();
    let case = Case { max_regs: Some(TIGHTEST_BUDGET + rng.u32(..4)), ..Case::new(seed) };
    let (program, workload) = generate(seed);
    let shader = Shader::from_ir(program).expect("a random program is valid");
    let options = Options::new(case.sm).max_regs(case.max_regs).skip_pass("optimise");

    let mut planted = None;
    let faulty = tampered(&shader, &options, |allocated| {
        planted = faults::plant(allocated, &mut rng).map(|fault| (fault, allocated.clone()));
    });
    let ((kind, site), allocated) = planted?;
    let faulty = faulty.ok().filter(|_| ir::verify(&allocated).is_ok())?;
    let right = compile(&shader, &options).expect("a random program compiles");
    let checked = tampered(&shader, &options.check(true), |own| own.clone_from(&allocated));
    Some(Trial {
        case,
        kind,
        site,
        changes_result: changes_result(&shader, &workload, [&right, &faulty], seed),
        is_caught: checked.is_err_and(|error| error.message().contains(&format!("`{LAST_PASS}`"))),
    })
}

fn tampered(
    shader: &Shader,
    options: &Options,
    mut tamper: impl FnMut(&mut ir::Shader),
) -> Result<Compiled, Error> {
    compile_tampered(shader, options, |pass, shader| {
        if pass == LAST_PASS {
            tamper(shader);
        }
    })
}

fn changes_result(
    shader: &Shader,
    workload: &Workload,
    [right, faulty]: [&Compiled; 2],
    seed: u64,
) -> bool {
    let expected = exact_outcome(shader.ir(), workload).expect("a random program runs");
    [Order::TakenFirst, Order::FallthroughFirst, Order::Seeded(seed)].into_iter().any(|order| {
        let mut options = sassafras_sim::Options { order, ..Default::default() };
        let baseline = simulate(right, workload, &options).ok().filter(|it| it.outcome == expected);
        let baseline =
            baseline.unwrap_or_else(|| panic!("seed {seed} fails with no fault planted"));
        options.step_limit = HANG_FACTOR * baseline.counts.instructions();
        !simulate(faulty, workload, &options).is_ok_and(|run| run.outcome == expected)
    })
}
