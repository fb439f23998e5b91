//! Twice the shader costs about twice as much. Time would depend on the machine, so the work that is
//! counted is the operands that the passes make, beside the peak of the heap and the size of the code.
//!
//! The heap is counted for the whole process, so this program has only one test.

use std::alloc::System;

use peakmem_alloc::{PeakMemAlloc, PeakMemAllocTrait};
use sassafras::{Options, Shader, Sm, compile_observed};
use sassafras_testkit::shapes::{long_block, many_blocks, many_values};

#[global_allocator]
static HEAP: PeakMemAlloc<System> = PeakMemAlloc::system();

/// Tables grow in steps, so a little more than twice is no sign of a square.
const MOST_GROWTH: f64 = 2.4;

fn costs(shader: sassafras_ir::Shader, options: &Options) -> [(&'static str, usize); 3] {
    let (shader, mut operands) = (Shader::from_ir(shader).unwrap(), 0);
    HEAP.reset_peak_memory();
    let compiled = compile_observed(&shader, options, |after| {
        operands += after.ir().function.operands.len();
    });
    let code = compiled.unwrap().code().len();
    [("memory", HEAP.get_peak_memory()), ("operands", operands), ("code", code)]
}

#[test]
fn twice_the_instructions_diamonds_or_parameters_cost_about_twice_as_much() {
    let optimised = Options::new(Sm::Sm86).max_regs(32);
    // The optimiser flattens the diamonds, which the allocator must also get as they are.
    for options in [optimised.clone(), optimised.skip_pass("optimise")] {
        for (shape, build, size) in [
            ("instructions in a block", long_block as fn(_) -> _, 100_000),
            ("diamonds", many_blocks, 10_000),
            ("parameters of a loop", many_values, 1_000),
        ] {
            let [half, whole] = [size / 2, size].map(|size| costs(build(size), &options));
            for ((cost, half), (_, whole)) in half.into_iter().zip(whole) {
                let growth = whole as f64 / half as f64;
                assert!(
                    (1.5..MOST_GROWTH).contains(&growth),
                    "{size} {shape} take {growth:.2} times the {cost} of half as many; {options:?}"
                );
            }
        }
    }
}
