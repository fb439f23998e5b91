//! The operands of texture and surface instructions, against ptxas.
//!
//! Each case is one image operation, written once in the IR and once in PTX, with every operand read
//! from a buffer. ptxas's code and ours both run on the simulator, and must give the interpreter's
//! results. The simulator reads operands in the order that selection writes them, so a wrong order
//! would fail ptxas's code.

mod cases;
mod statement;

use anyhow::{Context, Result, ensure};
use sassafras::{Options, Shader, compile};
use sassafras_sim::Run;
use sassafras_sm::Sm;
use sassafras_testkit::simulate;

use self::cases::{Case, THREADS, cases};
use super::ptx;
use crate::nvdisasm::check_listing;
use crate::tools::ptxas;

pub fn judge(sm: Sm) -> Result<String> {
    let cases = cases();
    let name = |index: usize| format!("k{index}");
    let kernels = cases.iter().enumerate().map(|(at, case)| statement::kernel(&name(at), case));
    let cubin = ptxas(sm, &ptx::module(sm, &kernels.collect::<String>()), &[])?;
    let kernels = sassafras_cubin::read(&cubin)?;
    let mut code = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        let kernel =
            kernels.iter().find(|it| it.name == name(index)).context("a kernel is missing")?;
        compare(sm, case, kernel).with_context(|| statement::statement(case))?;
        code.extend_from_slice(&kernel.code);
    }
    check_listing(sm, &code)?;
    Ok(format!("{} image operations give the same results in ptxas's code and ours", cases.len()))
}

fn compare(sm: Sm, case: &Case, kernel: &sassafras_cubin::Kernel) -> Result<()> {
    let (shader, workload, options) = (case.shader(), case.workload(), Default::default());
    let expected = sassafras_interp::run(&shader, &workload)?;
    let check = |run: Result<Run, _>| {
        ensure!(run?.outcome == expected, "the results are not the interpreter's");
        Ok(())
    };
    let program = sassafras_sim::Program::of_cubin(kernel, [THREADS, 1, 1]);
    check(sassafras_sim::run(&program, &workload, &options)).context("in ptxas's code")?;
    let compiled = compile(&Shader::from_ir(shader)?, &Options::new(sm).skip_pass("optimise"))?;
    check(simulate(&compiled, &workload, &options)).context("in our code")
}
