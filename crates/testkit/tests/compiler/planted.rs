//! Faults put into a pass's result on purpose. The static checks and the simulator must each object.

use sassafras::{Compiled, Error, ErrorKind, Options, Sm, compile_tampered};
use sassafras_ir::{Function, Inst, Op, Place, Shader, Source};
use sassafras_isa::{INSTRUCTION_BYTES, Instruction, Opcode};
use sassafras_regalloc::Budget;
use sassafras_sim::{FaultKind, Order, Program, Stage};
use sassafras_sm::RegFile;
use sassafras_testkit::plant::{self, Kind};

use crate::harness::{Kernel, ORDERS, as_written, every_sm, insts, simulate_in};

/// A kernel with what `fault` does to it after `pass`.
struct Faulty<'a, F> {
    kernel: &'a Kernel,
    sm: Sm,
    pass: &'static str,
    fault: F,
}

impl<F: Fn(&mut Shader)> Faulty<'_, F> {
    fn compile(&self, check: bool) -> Result<Compiled, Error> {
        let options = as_written(Options::new(self.sm).check(check));
        compile_tampered(&self.kernel.shader, &options, |pass, shader| {
            if pass == self.pass {
                (self.fault)(shader);
            }
        })
    }

    /// What the checks after the pass find.
    fn finding(&self) -> Option<String> {
        let error = self.compile(true).err()?;
        assert!(error.kind() == ErrorKind::Fault && error.message().contains(self.pass), "{error}");
        Some(error.message().into())
    }

    #[track_caller]
    fn assert_found(&self, cause: &str) {
        let finding = self.finding().expect("the checks miss the fault");
        assert!(finding.contains(cause), "{finding}");
    }

    /// The first report of the simulator in any of `orders`.
    fn report(&self, orders: impl IntoIterator<Item = Order>) -> Option<FaultKind> {
        let compiled = self.compile(false).unwrap();
        let mut runs =
            orders.into_iter().map(|it| simulate_in(it, &compiled, &self.kernel.workload));
        runs.find_map(Result::err).map(|fault| fault.kind)
    }

    #[track_caller]
    fn assert_wrong_result(&self) {
        let compiled = self.compile(false).unwrap();
        let outcome = simulate_in(Order::default(), &compiled, &self.kernel.workload);
        assert!(
            !outcome.is_ok_and(|outcome| outcome == self.kernel.interpret()),
            "{}",
            compiled.listing()
        );
    }
}

fn after_allocation(kernel: &Kernel, fault: fn(&mut Function)) -> Faulty<'_, impl Fn(&mut Shader)> {
    kernel.run(Options::default());
    let fault = move |shader: &mut Shader| fault(&mut shader.function);
    Faulty { kernel, sm: Sm::default(), pass: "slots", fault }
}

fn last(function: &Function, opcode: Opcode) -> Inst {
    let has_it = |inst: &&Inst| matches!(inst.op, Op::Machine(own, _) if own == opcode);
    *insts(function).filter(has_it).last().expect("the kernel has the instruction")
}

#[test]
fn a_wrong_register() {
    let kernel = Kernel::straight(r#"Store(At("out", 0), Xor("t", Load(U32, At("data", 0))))"#);
    let faulty = after_allocation(&kernel, |function| {
        let first = last(function, Opcode::Lop3).source_range().start;
        function.operands[first].source = function.operands[first + 1].source;
    });
    faulty.assert_found("should hold");
    faulty.assert_wrong_result();
}

#[test]
fn a_dropped_copy() {
    let kernel = Kernel::new(
        r#"(end: Jump("loop", 0, "t", 1)),
        (name: "loop", params: [("i", U32), ("a", U32), ("b", U32)],
            end: If(ULt("i", 5), Jump("loop", IAdd("i", 1), "b", IAdd("a", "b")), "done")),
        (name: "done", body: [Store(At("out", 0), "a")])"#,
    );
    let faulty = after_allocation(&kernel, |function| {
        let is_copy = |inst: &Inst| inst.op == Op::Copy;
        let latch =
            function.blocks.ids().rfind(|&it| function.blocks[it].insts.iter().any(is_copy));
        let insts = &mut function.blocks[latch.unwrap()].insts;
        insts.remove(insts.iter().rposition(is_copy).unwrap());
    });
    faulty.assert_found("should hold");
    faulty.assert_wrong_result();
}

#[test]
fn a_misaligned_vector() {
    let kernel = Kernel::straight(r#"Store(At("out", 0), Load(U32x2, At("data", 0)))"#);
    // The load and the store agree on the odd pair, so nothing is wrong but its alignment.
    let faulty = after_allocation(&kernel, |function| {
        let data = last(function, Opcode::Stg).source_range().end - 2;
        for first in [last(function, Opcode::Ldg).result_range().start, data] {
            for (index, operand) in (11..).zip(&mut function.operands[first..first + 2]) {
                operand.source = Place { file: RegFile::R, index }.into();
            }
        }
    });
    faulty.assert_found("misaligned");
    let refusal = faulty.compile(false).unwrap_err();
    assert!(refusal.kind() == ErrorKind::Fault && refusal.message().contains("align"), "{refusal}");

    // The encoder will not make it, so the simulator gets the low bit of the result's field set by hand.
    let ran = kernel.run(Options::default());
    let run = |code: &[u8]| {
        let program =
            Program::new(Sm::default(), code, 32, Stage::Compute { workgroup: [32, 1, 1] });
        sassafras_sim::run(&program, &kernel.workload, &Default::default()).map(drop)
    };
    let mut code = ran.compiled.code().to_vec();
    assert_eq!(run(&code), Ok(()));
    let load = ran.code().iter().position(|it| it.opcode == Opcode::Ldg).unwrap();
    code[load * INSTRUCTION_BYTES + 2] |= 1;
    assert_eq!(run(&code).unwrap_err().kind, FaultKind::Launch);
}

/// Takes each constant that divergent code loads through one uniform register.
fn load_constants_through_a_uniform_register(function: &mut Function) {
    let uniform = Source::from(Place { file: RegFile::UR, index: 20 });
    for block in function.blocks.ids() {
        let data = &function.blocks[block];
        let loads_constant = |inst: &Inst| {
            inst.op == Op::Copy && function.sources(inst)[0].source.constant().is_some()
        };
        if let Some(at) = data.insts.iter().position(loads_constant).filter(|_| data.divergent) {
            let source = data.insts[at].source_range().start;
            let constant = std::mem::replace(&mut function.operands[source].source, uniform);
            let write = function.copy(uniform, constant, None);
            function.blocks[block].insts.insert(at, write);
        }
    }
}

#[test]
fn a_uniform_write_under_divergence() {
    let kernel = Kernel::new(
        r#"(end: If(ULt("t", 9), Jump("join", 3), Jump("join", 4))),
        (name: "join", params: [("x", U32)], body: [Store(At("out", 0), "x")])"#,
    );
    let faulty = after_allocation(&kernel, load_constants_through_a_uniform_register);
    faulty.assert_found("under divergence");
    assert_eq!(faulty.report((0..64).map(Order::Seeded)), Some(FaultKind::Divergence));

    // That finding was the verifier's, which runs first. The allocation checker does not rely on it.
    let (mut selected, mut finding) = (Vec::new(), Ok(()));
    let budget = Budget { sm: faulty.sm, gprs: 32, stack_pointer: None, reserved_uniforms: 6 };
    compile_tampered(&kernel.shader, &as_written(Options::default()), |pass, shader| match pass {
        "select" => selected.push(shader.function.clone()),
        "slots" => {
            (faulty.fault)(shader);
            finding = sassafras_regalloc::check(&selected, shader, &budget);
        }
        _ => {}
    })
    .unwrap();
    assert!(finding.unwrap_err().message.contains("under divergence"));
}

/// Does `fault` to each instruction of a kernel in turn, on every SM. It returns whether it applies.
/// Asserts that the hazard check and the simulator agree on each, and gives how many they object to, and
/// how many they accept.
fn judge_each_instruction(kinds: &[FaultKind], fault: fn(&mut Instruction) -> bool) -> [u32; 2] {
    let kernel = Kernel::declaring(
        32,
        r#"shared: [("tile", U32, 32)],"#,
        r#"(body: [
            ("w", IMul(IAdd(WorkgroupId(X), "n"), 3)),
            ("x", IAdd(IMul(Load(U32, At("data", 0)), "t"), "w")),
            ("y", Shuffle(Xor, FToU(FMul(UToF("x"), 0.5)), 1)),
            Store(At("tile", "t"), "x"),
            When(ULt("y", "x"), Store(At("out", 0), Select(SLt("y", 0), "x", "t"))),
            Store(At("out", 1), Xor("t", 5)),
            Store(At("out", 2), IMul("t", 5)),
        ])"#,
    );
    let mut verdicts = [0; 2];
    for sm in every_sm() {
        let ran = kernel.run(Options::new(sm));
        for at in (0..ran.code().len()).filter(|&at| fault(&mut ran.code()[at].clone())) {
            let fault = |shader: &mut Shader| _ = fault(&mut shader.code[at]);
            let faulty = Faulty { kernel: &kernel, sm, pass: "timing", fault };
            let (finding, report) = (faulty.finding(), faulty.report(ORDERS));
            let agrees =
                report.map_or(finding.is_none(), |kind| finding.is_some() && kinds.contains(&kind));
            assert!(agrees, "{finding:?} but {report:?} at {:#x} in {}", 16 * at, ran.listing());
            verdicts[usize::from(finding.is_none())] += 1;
        }
    }
    verdicts
}

#[test]
fn a_stall_cut_by_one_cycle() {
    // A wait that comes too soon after its scoreboard is set sees nothing to wait for.
    let kinds = [FaultKind::Stall, FaultKind::Scoreboard];
    let [caught, harmless] = judge_each_instruction(&kinds, |instruction| {
        instruction.control.stall -= 1;
        instruction.control.stall > 0
    });
    // The harmless ones are the margin that SM120 gets.
    assert!(caught > 4 * harmless, "{caught} were caught, and {harmless} harmless");
}

#[test]
fn a_dropped_scoreboard_wait() {
    let [caught, harmless] = judge_each_instruction(&[FaultKind::Scoreboard], |instruction| {
        let mask = instruction.control.wait_mask;
        instruction.control.wait_mask &= mask.wrapping_sub(1);
        mask != 0
    });
    assert!(caught >= 40 && harmless == 0, "{caught} were caught, and {harmless} harmless");
}

#[test]
fn the_checker_misses_no_random_fault_that_changes_a_result() {
    let trials: Vec<_> = (0..600).filter_map(plant::trial).collect();
    let missed: Vec<_> = trials.iter().filter(|trial| trial.is_missed()).collect();
    assert!(missed.is_empty(), "{missed:#?}");
    for &kind in Kind::ALL {
        let counts = |trial: &plant::Trial| trial.kind == kind && trial.changes_result;
        assert!(trials.iter().any(counts), "no {kind} changed a result");
    }
}
