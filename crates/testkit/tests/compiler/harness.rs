//! Runs a kernel, and answers questions about what the compiler made of it.
//!
//! A kernel starts with these names: `t` is the thread's number, `out` points at its own results,
//! which start as zero, `data` at its own inputs, and `n` is a parameter.

use sassafras::{Compiled, Error, Options, Progress, Shader, Sm, compile_observed};
use sassafras_ir::{self as ir, Op};
use sassafras_isa::{Instruction, Opcode};
use sassafras_regalloc::Event;
use sassafras_sim::{Fault, Mode, Order};
use sassafras_sm::RegFile;
use sassafras_testkit::{exact_outcome, simulate};
use sassafras_workload::{Arg, Outcome, Work, Workload};

/// Words of results, and of inputs, that each thread has.
pub const WORDS: u32 = 128;
pub const ORDERS: [Order; 4] =
    [Order::TakenFirst, Order::FallthroughFirst, Order::Seeded(1), Order::Seeded(2)];

/// Input `index` of thread `t`.
pub fn datum(t: u32, index: u32) -> u32 {
    (t * WORDS + index + 1).wrapping_mul(0x9e37_79b1).rotate_left(13)
}

/// Items of a RON list.
pub fn list(count: u32, item: impl Fn(u32) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

/// A statement that names the thread's first `count` inputs.
pub fn load(name: &str, count: u32) -> String {
    format!(r#"("{name}", [{}])"#, list(count, |i| format!(r#"Load(U32, At("data", {i}))"#)))
}

/// A statement that stores a vector's `count` components as the results from `first` on.
pub fn store(name: &str, count: u32, first: u32) -> String {
    format!(r#"Repeat("k", {count}, [Store(At("out", "k", {first}), "{name}[k]")])"#)
}

/// Blocks that nest `depth` divergent branches, each with work after its join. Uses result 127.
pub fn nest(depth: u32) -> String {
    let bump = r#"Store(At("out", 127), IAdd(Load(U32, At("out", 127)), Vote(Ballot, true)))"#;
    let opening = list(depth, |i| {
        format!(r#"(name: "in{i}", end: If(UGt("t", {i}), "in{}", "join{i}"))"#, i + 1)
    });
    let closing = list(depth, |i| format!(r#"(name: "join{}", body: [{bump}])"#, depth - 1 - i));
    format!(r#"{opening}, (name: "in{depth}", body: [{bump}]), {closing}"#)
}

/// Leaves instructions in their order, so that a test can bring a situation about.
pub fn as_written(options: Options) -> Options {
    ["optimise", "compact", "schedule", "balance", "reschedule"]
        .into_iter()
        .fold(options, Options::skip_pass)
}

pub fn budget(sm: Sm, max_regs: u32) -> Options {
    Options::new(sm).max_regs(max_regs)
}

pub fn every_sm() -> impl Iterator<Item = Sm> {
    Sm::ALL.iter().copied()
}

/// Every SM that has uniform registers.
pub fn uniform_sms() -> impl Iterator<Item = Sm> {
    every_sm().filter(|&sm| sm != Sm::Sm70)
}

/// The header of a shader that takes [`workload`].
pub fn header(threads: u32) -> String {
    let params = r#"[("results", Ptr), ("inputs", Ptr), ("n", U32)]"#;
    format!("version: 1, stage: Compute(workgroup: {threads}), params: {params}")
}

pub fn workload(threads: u32, n: u32) -> Workload {
    let inputs = (0..threads * WORDS).flat_map(|at| datum(0, at).to_le_bytes());
    Workload {
        args: vec![Arg::Buffer(0), Arg::Buffer(1), Arg::Bits32(n)],
        buffers: vec![vec![0; (threads * WORDS * 4) as usize], inputs.collect()],
        ..Workload::new(Work::Grid([1; 3]))
    }
}

pub struct Kernel {
    pub shader: Shader,
    pub workload: Workload,
}

impl Kernel {
    /// One warp.
    pub fn new(blocks: &str) -> Self {
        Self::declaring(32, "", blocks)
    }

    /// One warp, and one block.
    pub fn straight(body: &str) -> Self {
        Self::new(&format!("(body: [{body}])"))
    }

    /// Each of the `declarations` ends in a comma.
    pub fn declaring(threads: u32, declarations: &str, blocks: &str) -> Self {
        let text = format!(
            r#"Shader({}, {declarations} blocks: [
                (body: [
                    ("t", LocalId(X)),
                    ("out", Element("results", "t", {bytes})),
                    ("data", Element("inputs", "t", {bytes})),
                ]),
                {blocks}
            ])"#,
            header(threads),
            bytes = WORDS * 4,
        );
        let shader = Shader::from_ron(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        Self { shader, workload: workload(threads, 0) }
    }

    pub fn with_n(&mut self, n: u32) -> &Self {
        self.workload.args[2] = Arg::Bits32(n);
        self
    }

    pub fn interpret(&self) -> Outcome {
        exact_outcome(self.shader.ir(), &self.workload).unwrap_or_else(|fault| panic!("{fault}"))
    }

    /// Asserts that the code gives what the interpreter does, whether it is scheduled or not. Gives the
    /// code that is [`as_written`].
    pub fn run(&self, options: Options) -> Ran {
        self.run_scheduled(options.clone());
        self.run_scheduled(as_written(options))
    }

    /// The optimiser is off, so that the back end gets the kernel as it is written.
    pub fn run_scheduled(&self, options: Options) -> Ran {
        let options = options.check(true).skip_pass("optimise");
        let ran =
            Ran::new(&self.workload, |observe| compile_observed(&self.shader, &options, observe));
        assert!(ran.outcome == self.interpret(), "{options:?} differs:\n{}", ran.listing());
        ran
    }
}

/// What strict mode accepts must also give the same in fast mode.
pub fn simulate_in(order: Order, code: &Compiled, workload: &Workload) -> Result<Outcome, Fault> {
    let run = |mode| {
        let options = sassafras_sim::Options { mode, order, ..Default::default() };
        simulate(code, workload, &options).map(|run| run.outcome)
    };
    let outcome = run(Mode::Strict)?;
    assert!(run(Mode::Fast).as_ref() == Ok(&outcome), "fast mode differs:\n{}", code.listing());
    Ok(outcome)
}

/// Code that gave one outcome in all of [`ORDERS`].
pub struct Ran {
    pub compiled: Compiled,
    outcome: Outcome,
    stages: Vec<(&'static str, ir::Shader)>,
}

impl Ran {
    pub fn new(
        workload: &Workload,
        compile: impl FnOnce(&mut dyn FnMut(&Progress)) -> Result<Compiled, Error>,
    ) -> Self {
        let mut stages = Vec::new();
        let compiled = compile(&mut |after| stages.push((after.pass(), after.ir().clone())));
        let compiled = compiled.unwrap_or_else(|error| panic!("{error}"));
        let [outcome, others @ ..] = ORDERS.map(|order| {
            simulate_in(order, &compiled, workload).unwrap_or_else(|fault| {
                panic!("{}, {order:?}: {fault}\n{}", compiled.sm(), compiled.listing())
            })
        });
        assert!(others.iter().all(|other| *other == outcome), "the order of lanes shows");
        Self { compiled, outcome, stages }
    }

    /// Asserts the first results of each thread.
    #[track_caller]
    pub fn assert_results<I: IntoIterator<Item = u32>>(&self, expected: impl Fn(u32) -> I) {
        for (t, bytes) in (0..).zip(self.outcome.buffers[0].chunks(WORDS as usize * 4)) {
            let expected: Vec<u32> = expected(t).into_iter().collect();
            let words = bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap()));
            let found: Vec<u32> = words.take(expected.len()).collect();
            assert_eq!(found, expected, "thread {t} of\n{}", self.listing());
        }
    }

    /// Asserts that the code is what the test is about.
    #[track_caller]
    pub fn assert_arose(&self, situation: bool) {
        assert!(situation, "the situation did not arise in\n{}", self.listing());
    }

    pub fn listing(&self) -> String {
        format!("{}\n{}", self.compiled.sm(), self.compiled.listing())
    }

    pub fn code(&self) -> &[Instruction] {
        &self.compiled.launch().shader.code
    }

    pub fn all(&self, opcode: Opcode) -> impl Iterator<Item = &Instruction> {
        self.code().iter().filter(move |instruction| instruction.opcode == opcode)
    }

    pub fn has(&self, opcode: Opcode) -> bool {
        self.all(opcode).next().is_some()
    }

    pub fn fired(&self, event: Event) -> bool {
        self.compiled.tally()[event] > 0
    }

    /// One more than the highest register of `file` that is written.
    pub fn registers(&self, file: RegFile) -> u32 {
        let writes = self.code().iter().flat_map(Instruction::writes);
        let in_file = writes.filter(|write| write.reg.file == file);
        in_file.map(|write| u32::from(write.reg.index) + u32::from(write.count)).max().unwrap_or(0)
    }

    /// The main function as `pass` left it.
    pub fn after(&self, pass: &str) -> &ir::Function {
        &self.stages.iter().find(|(name, _)| *name == pass).expect("the pass has run").1.function
    }

    /// Whether spilling moved values of `file` to a later one.
    pub fn spilled(&self, file: RegFile) -> bool {
        let count = |pass| {
            let function = self.after(pass);
            let is_spill = |inst: &&ir::Inst| {
                matches!(inst.op, Op::Copy | Op::PackBit(_))
                    && function.uses(inst).any(|from| function.file(from) == file)
                    && function.defs(inst).any(|to| function.file(to) > file)
            };
            insts(function).filter(is_spill).count()
        };
        count("spill") > count("constrain")
    }
}

pub fn insts(function: &ir::Function) -> impl Iterator<Item = &ir::Inst> {
    function.blocks.values().flat_map(|block| &block.insts)
}

/// The places that an allocated instruction writes.
pub fn written(function: &ir::Function, inst: &ir::Inst) -> impl Iterator<Item = ir::Place> {
    function.results(inst).iter().filter_map(|result| result.source.place())
}
