//! Small shaders whose results, or faults, are worked out from the IR's rules.

mod written;

use sassafras_interp::{Cause, Fault, Options, run, run_with};
use sassafras_ir::Arith::*;
use sassafras_ir::*;
use sassafras_workload::{Arg, Filter, Fragment, Sampler, Texture, Work, Workload, Wrap};

const UNDEFINED: Source = Source::Undef(Type::U32);

/// A kernel with one word of output for each thread.
struct Kernel {
    b: Builder,
    thread: Value,
    output: Value,
    options: Options,
}

impl Kernel {
    fn new(threads: u32) -> Self {
        let mut b = Builder::new("test", Stage::Compute { workgroup: [threads, 1, 1] });
        let thread = b.builtin(Builtin::LocalId(Axis::X));
        let buffer = b.param("output", ParamType::Ptr);
        let output = b.ternary(Element, buffer, thread, 4u32);
        Self { b, thread, output, options: Options::default() }
    }

    fn exact(self) -> Self {
        Self { options: Options { exact: true, ..self.options }, ..self }
    }

    /// Runs `then` in the threads below `limit`, and goes on in all.
    fn when_below(&mut self, limit: u32, then: impl FnOnce(&mut Self)) {
        let [inside, after] = [(); 2].map(|()| self.b.new_block());
        let condition = self.b.binary(ULt, self.thread, limit);
        self.b.branch(condition, inside, after);
        self.b.switch_to(inside);
        then(self);
        self.b.jump(after, &[]);
        self.b.switch_to(after);
    }

    fn run(mut self, result: impl Into<Source>) -> Result<Vec<u32>, Fault> {
        self.b.store(Space::Global, self.output, &[result.into()]);
        self.b.ret(&[]);
        let shader = self.b.finish();
        let mut workload = Workload::new(Work::Grid([1; 3]));
        workload.buffers.push(vec![0; 4 * shader.stage.threads().unwrap() as usize]);
        workload.args.push(Arg::Buffer(0));
        let outcome = run_with(&shader, &workload, self.options)?;
        Ok(outcome.buffers[0]
            .chunks(4)
            .map(|word| u32::from_le_bytes(word.try_into().unwrap()))
            .collect())
    }

    /// The cause of the fault, and the thread that has it.
    fn fault(self, result: impl Into<Source>) -> (Cause, usize) {
        match self.run(result) {
            Err(Fault::Run { site, cause }) => (cause, site.invocation),
            other => panic!("{other:?}"),
        }
    }
}

/// Lanes leave a loop in pairs, and vote on the way out.
fn vote_before_break(declares_merge: bool) -> Vec<u32> {
    let mut k = Kernel::new(4);
    let [header, leaving, latch, merge] = [(); 4].map(|()| k.b.new_block());
    let (count, result) = (k.b.block_param(header, Type::U32), k.b.block_param(merge, Type::U32));
    k.b.jump(header, &[0u32.into()]);
    k.b.switch_to(header);
    let pair = k.b.binary(UShr, k.thread, 1u32);
    let is_done = k.b.binary(IEq, count, pair);
    k.b.branch(is_done, leaving, latch);
    k.b.switch_to(leaving);
    let ballot = k.b.vote(Vote::Ballot, true);
    k.b.jump(merge, &[ballot.into()]);
    k.b.switch_to(latch);
    let next = k.b.binary(IAdd, count, 1u32);
    k.b.jump(header, &[next.into()]);
    k.b.switch_to(merge);
    if declares_merge {
        k.b.set_merge(header, merge, Some(latch));
    }
    let after = k.b.vote(Vote::Ballot, true);
    let after = k.b.binary(Shl, after, 4u32);
    let both = k.b.binary(Or, result, after);
    k.run(both).unwrap()
}

#[test]
fn a_merge_point_keeps_a_vote_in_its_iteration() {
    assert_eq!(vote_before_break(true), [0xf3, 0xf3, 0xfc, 0xfc]);
    assert_eq!(vote_before_break(false), [0xff; 4]);
}

#[test]
fn parameters_are_read_before_any_is_written() {
    let mut k = Kernel::new(4);
    let [header, body, exit] = [(); 3].map(|()| k.b.new_block());
    let [count, a, b] = [(); 3].map(|()| k.b.block_param(header, Type::U32));
    k.b.jump(header, &[0u32.into(), 10u32.into(), 20u32.into()]);
    k.b.switch_to(header);
    let goes_on = k.b.binary(ULt, count, k.thread);
    k.b.branch(goes_on, body, exit);
    k.b.switch_to(body);
    let next = k.b.binary(IAdd, count, 1u32);
    k.b.jump(header, &[next.into(), b.into(), a.into()]);
    k.b.switch_to(exit);
    assert_eq!(k.run(a).unwrap(), [10, 20, 10, 20]);
}

#[test]
fn shuffles_stop_at_the_ends_of_the_warp() {
    let ends = |mode| {
        let mut k = Kernel::new(32);
        let read = k.b.shuffle(mode, k.thread, 34u32);
        let lanes = k.run(read).unwrap();
        [lanes[1], lanes[2], lanes[29], lanes[30]]
    };
    assert_eq!(ends(Shuffle::Index), [2; 4]);
    assert_eq!(ends(Shuffle::Up), [1, 0, 27, 28]);
    assert_eq!(ends(Shuffle::Down), [3, 4, 31, 30]);
    assert_eq!(ends(Shuffle::Xor), [3, 0, 31, 28]);
}

/// Thread 0 reads the shared word that thread 32, in the next warp, writes.
fn pass_between_warps(mut k: Kernel, has_barrier: bool) -> (Kernel, Value) {
    k.b.shader.shared.add("words", 33 * 4, None);
    let own = k.b.binary(IMul, k.thread, 4u32);
    k.b.store(Space::Shared, own, &[k.thread.into()]);
    if has_barrier {
        k.b.barrier();
    }
    let opposite = k.b.binary(ISub, 128u32, own);
    let read = k.b.load(Space::Shared, Type::U32, 1, opposite)[0];
    (k, read)
}

#[test]
fn a_barrier_orders_warps() {
    let (k, read) = pass_between_warps(Kernel::new(33).exact(), true);
    assert_eq!(k.run(read).unwrap(), Vec::from_iter((0..33).rev()));
    let (k, read) = pass_between_warps(Kernel::new(33), false);
    assert_eq!(k.fault(read), (Cause::Undefined("stored value"), 0));
    let (k, read) = pass_between_warps(Kernel::new(33).exact(), false);
    assert_eq!(k.fault(read), (Cause::Race(124), 1));
}

#[test]
fn all_living_threads_must_reach_a_barrier() {
    let mut k = Kernel::new(8);
    k.when_below(5, |k| k.b.barrier());
    assert_eq!(k.fault(0u32), (Cause::MissedBarrier, 5));
    let mut k = Kernel::new(64);
    k.when_below(32, |k| k.b.barrier());
    k.b.barrier();
    assert_eq!(k.fault(0u32), (Cause::OtherBarrier, 32));
}

#[test]
fn undefined_values_spread_but_for_the_unselected_side() {
    let select = |limit: u32| {
        let mut k = Kernel::new(3);
        let spread = k.b.binary(And, UNDEFINED, 0u32);
        let is_low = k.b.binary(ULt, k.thread, limit);
        let chosen = k.b.ternary(Select, is_low, 7u32, spread);
        (k, chosen)
    };
    let (k, chosen) = select(3);
    assert_eq!(k.run(chosen).unwrap(), [7; 3]);
    let (k, chosen) = select(2);
    assert_eq!(k.fault(chosen), (Cause::Undefined("stored value"), 2));
}

#[test]
fn each_source_of_undefined_values_is_caught() {
    let sources: [fn(&mut Kernel) -> Value; 4] = [
        |k| k.b.binary(UDiv, 1u32, k.thread),
        |k| k.b.shuffle(Shuffle::Index, 1u32, 2u32),
        |k| k.b.unary(Rcp, 2.0f32),
        |k| {
            k.b.shader.local.add("word", 4, None);
            k.b.load(Space::Local, Type::U32, 1, 0u32)[0]
        },
    ];
    for source in sources {
        let mut k = Kernel::new(2).exact();
        let value = source(&mut k);
        assert_eq!(k.fault(value), (Cause::Undefined("stored value"), 0));
    }
}

#[test]
fn addresses_and_branches_must_be_defined() {
    let mut k = Kernel::new(1);
    k.b.load(Space::Global, Type::U32, 1, Source::Undef(Type::U64));
    assert_eq!(k.fault(0u32), (Cause::Undefined("address"), 0));
    let mut k = Kernel::new(1);
    k.thread = k.b.unary(Not, UNDEFINED);
    k.when_below(1, |_| {});
    assert_eq!(k.fault(0u32), (Cause::Undefined("condition"), 0));
}

#[test]
fn accesses_stay_aligned_and_inside_their_variable() {
    let load = |address: u32, count| {
        let mut k = Kernel::new(1);
        k.b.shader.local.add("first", 20, None);
        k.b.shader.local.add("second", 16, None);
        k.b.load(Space::Local, Type::U32, count, address);
        k.fault(0u32).0
    };
    assert_eq!(load(16, 2), Cause::OutOfBounds { space: Space::Local, address: 16, bytes: 8 });
    assert_eq!(load(8, 3), Cause::Misaligned { address: 8, alignment: 16 });
}

#[test]
fn a_guard_keeps_the_old_value_and_skips_the_access() {
    let mut k = Kernel::new(3);
    let is_inside = k.b.binary(ULt, k.thread, 2u32);
    let read = k.b.load(Access::new(Space::Global, 4), Type::U32, 1, k.output)[0];
    k.b.guard_last(is_inside, &[9u32.into()]);
    assert_eq!(k.run(read).unwrap(), [0, 0, 9]);
}

#[test]
fn a_fault_names_its_place() {
    let mut k = Kernel::new(40);
    k.b.pos = Pos::new(12, 5);
    k.b.load(Access::new(Space::Global, 8), Type::U32, 1, k.output);
    let expected = "12:5: Load in block #0, workgroup (0, 0, 0), thread 38, lane 6: \
        the 4 bytes at 0x100ffffffa0 are outside every buffer";
    assert_eq!(k.run(0u32).unwrap_err().to_string(), expected);
}

#[test]
fn an_endless_loop_is_a_hang() {
    let mut k = Kernel::new(1);
    k.options.step_limit = 100;
    let [endless, after] = [(); 2].map(|()| k.b.new_block());
    k.b.jump(endless, &[]);
    k.b.switch_to(endless);
    k.b.branch(true, endless, after);
    k.b.switch_to(after);
    assert_eq!(k.fault(0u32), (Cause::Hang(100), 0));
}

#[test]
fn a_small_shader_cannot_demand_a_huge_run() {
    let run = |declarations: &str, grid| {
        let text = format!("Shader(version: 1, stage: Compute(32), {declarations} blocks: [()])");
        let options = Options { step_limit: 1000, ..Options::default() };
        match run_with(&ron::read(&text).unwrap(), &Workload::new(Work::Grid(grid)), options) {
            Err(Fault::Limit(message)) => message,
            other => other.map(|_| String::new()).unwrap(),
        }
    };
    assert_eq!(run("", [100, 1, 1]), "");
    assert!(run("", [u32::MAX; 3]).contains("more than 64000 instructions"));
    assert!(run(r#"local: [("a", U32, 16384)],"#, [100, 1, 1]).contains("more than 64000"));
}

#[test]
fn a_jump_with_many_arguments_counts_as_several_instructions() {
    let run = |count| {
        let mut k = Kernel::new(1);
        k.options.step_limit = 100;
        let next = k.b.new_block();
        let args: Vec<Source> =
            (0..count).map(|_| k.b.block_param(next, Type::U32)).map(|_| 0u32.into()).collect();
        k.b.jump(next, &args);
        k.b.switch_to(next);
        k.run(0u32).is_ok()
    };
    assert_eq!([100, 4000].map(run), [true, false]);
}

#[test]
fn the_order_of_atomics_must_not_reach_an_exact_result() {
    let count = |mut k: Kernel| {
        k.b.shader.shared.add("count", 4, None);
        k.when_below(1, |k| k.b.store(Space::Shared, 0u32, &[0u32.into()]));
        k.b.barrier();
        let old = k.b.atomic(AtomicOp::Add, Space::Shared, 0u32, &[2u32.into()]);
        k.b.barrier();
        let total = k.b.load(Space::Shared, Type::U32, 1, 0u32)[0];
        (k, old, total)
    };
    let (k, _, total) = count(Kernel::new(3).exact());
    assert_eq!(k.run(total).unwrap(), [6; 3]);
    let (k, old, _) = count(Kernel::new(3));
    assert_eq!(k.run(old).unwrap(), [0, 2, 4]);
    let (k, old, _) = count(Kernel::new(3).exact());
    assert_eq!(k.fault(old), (Cause::Race(0), 1));
}

#[test]
fn a_workload_must_fit() {
    let mut k = Kernel::new(1);
    k.b.ret(&[]);
    let shader = k.b.finish();
    let cases = [
        (Work::Quads(Vec::new()), vec![], "another stage"),
        (Work::Grid([1; 3]), vec![], "takes 1 arguments, but gets 0"),
        (Work::Grid([1; 3]), vec![Arg::Buffer(0)], "cannot be Buffer(0)"),
        (Work::Grid([1; 3]), vec![Arg::Bits32(0)], "cannot be Bits32(0)"),
    ];
    for (work, args, reason) in cases {
        let message =
            run(&shader, &Workload { args, ..Workload::new(work) }).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
}

/// The red of a quad's first fragment, whose neighbours are `step` further along u and v. Level 0 of
/// the texture is 0, 1 over 2, 3, and level 1 is 10.
fn red(linear: bool, repeat: bool, [u, v]: [f32; 2], step: f32) -> f32 {
    let mut b = Builder::new("test", Stage::Fragment);
    let kind = OutputKind::Location(0);
    b.shader.outputs.push(Output {
        component: 0,
        name: "red".into(),
        kind,
        ty: Type::F32,
        components: 1,
        pos: None,
    });
    let texture = b.param("texture", ParamType::Texture);
    let point = [Axis::X, Axis::Y].map(|axis| b.builtin(Builtin::FragCoord(axis)).into());
    let colour = b.sample(texture, point, None);
    b.ret(&[colour[0].into()]);

    let fragment = |at: usize| {
        Fragment::new(
            [u + step * (at % 2) as f32, v + step * (at / 2) as f32, 0.0, 1.0],
            Vec::new(),
        )
    };
    let mut workload = Workload::new(Work::Quads(vec![std::array::from_fn(fragment)]));
    let levels = [[0.0, 1.0, 2.0, 3.0].map(|red| [red; 4]).to_vec(), vec![[10.0; 4]]];
    let filter = if linear { Filter::Linear } else { Filter::Nearest };
    let sampler = Sampler::new(filter, if repeat { Wrap::Repeat } else { Wrap::Clamp });
    workload.textures.push(Texture::rgba([2, 2], &levels, sampler));
    workload.args.push(Arg::Texture(0));
    f32::from_bits(run(&b.finish(), &workload).unwrap().outputs[0].as_ref().unwrap()[0])
}

#[test]
fn sampling_filters_wraps_and_picks_its_level() {
    assert_eq!(red(false, false, [0.25, 0.75], 0.0), 2.0);
    assert_eq!(red(false, false, [-0.25, 0.25], 0.0), 0.0);
    assert_eq!(red(false, true, [-0.25, 0.25], 0.0), 1.0);
    assert_eq!(red(true, false, [0.5, 0.375], 0.0), 1.0);
    assert_eq!(red(true, true, [0.0, 0.25], 0.0), 0.5);
    // Two texels a pixel is level 1, and the square root of two is half way there.
    assert_eq!(red(false, false, [0.25, 0.25], 1.0), 10.0);
    assert!((red(true, false, [0.25, 0.25], 0.5f32.sqrt()) - 5.0).abs() < 1e-5);
}

/// A kernel of 64 threads in which `blocks` leave each thread's `result`.
fn run_with_functions(functions: &str, blocks: &str) -> Result<Vec<u32>, Fault> {
    let shader = ron::read(&format!(
        r#"Shader(version: 1, stage: Compute(64), params: [("out", Ptr)], functions: [{functions}],
            blocks: [{blocks}, (name: "last", body: [Store(At("out", LocalId(X)), "result")])])"#
    ))?;
    let mut workload = Workload::new(Work::Grid([1; 3]));
    workload.buffers.push(vec![0; 4 * 64]);
    workload.args.push(Arg::Buffer(0));
    let outcome = run_with(&shader, &workload, Options { step_limit: 10_000, exact: true })?;
    Ok(outcome.buffers[0]
        .chunks(4)
        .map(|word| u32::from_le_bytes(word.try_into().unwrap()))
        .collect())
}

#[test]
fn lanes_that_call_together_return_together() {
    let functions = r#"(name: "leave", params: [("after", U32)], results: [U32], blocks: [
        (end: Jump("loop", 0)),
        (name: "loop", params: [("i", U32)], merge: "never", end: If(IEq("i", "after"), "found", Jump("loop", IAdd("i", 1)))),
        (name: "found", end: Return(Vote(Ballot, true))),
        (name: "never", end: Return(0)),
    ])"#;
    let blocks = r#"(end: If(ULt(LaneId, 8), "calls", Jump("join", 0))),
        (name: "calls", body: [("inside", Call("leave", And(LaneId, 1)))],
            end: Jump("join", Or(Shl(Vote(Ballot, true), 8), "inside"))),
        (name: "join", params: [("result", U32)])"#;
    let expected = |thread: usize| if thread % 32 < 8 { [0xff55, 0xffaa][thread % 2] } else { 0 };
    assert_eq!(run_with_functions(functions, blocks), Ok((0..64).map(expected).collect()));
}

#[test]
fn a_barrier_in_a_function_needs_every_thread_in_the_same_call() {
    let cause = |condition: &str| {
        let blocks = format!(
            r#"(body: [("result", 1)], end: If({condition}, "first", "second")),
            (name: "first", body: [Call("wait")], end: Jump("last")), (name: "second", body: [Call("wait")])"#
        );
        match run_with_functions(r#"(name: "wait", blocks: [(body: [Barrier])])"#, &blocks) {
            Err(Fault::Run { site, cause }) if site.to_string().contains("of `wait`") => {
                Some(cause)
            }
            other => other.map(|_| None).unwrap(),
        }
    };
    assert_eq!(cause("true"), None);
    assert_eq!(cause("ULt(LaneId, 5)"), Some(Cause::MissedBarrier));
    assert_eq!(cause("ULt(LocalId(X), 32)"), Some(Cause::OtherBarrier));
}

#[test]
fn exponentially_many_calls_are_a_hang() {
    let link =
        |at| format!(r#"(name: "f{at}", blocks: [(body: [Call("f{0}"), Call("f{0}")])]),"#, at + 1);
    let functions = (0..60).map(link).collect::<String>() + r#"(name: "f60", blocks: [()])"#;
    let fault = run_with_functions(&functions, r#"(body: [Call("f0"), ("result", 1)])"#);
    assert!(matches!(fault, Err(Fault::Run { cause: Cause::Hang(_), .. })), "{fault:?}");
}
