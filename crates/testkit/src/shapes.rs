//! Shaders that are large in one way only.
//!
//! Each loads a window of floats, mixes them with multiply-adds and stores them, so that no instruction
//! can be folded or dropped, and the whole window is live throughout.

use sassafras_ir::{
    Access, Arith, Axis, Block, Builder, Builtin, ParamType, Shader, Source, Space, Stage, Type,
    Value,
};

/// The live values of the shapes that do not grow in them.
const WINDOW: usize = 48;
/// The multiply-adds in each arm of a branch.
const ARM_STEPS: usize = 3;
/// So many take the deepest nest that is allowed to 1,000,000 instructions.
const LOOP_INSTRUCTIONS: usize = 500;
/// How often each live value is rewritten, between its load and its store.
const REWRITES: usize = 18;

pub struct Shape {
    /// What grows.
    pub name: &'static str,
    /// The instructions that one more of it adds.
    pub instructions_each: usize,
    pub build: fn(usize) -> Shader,
}

pub const SHAPES: &[Shape] = &[
    Shape { name: "block length", instructions_each: 1, build: long_block },
    Shape { name: "branches", instructions_each: 2 * ARM_STEPS + 4, build: many_blocks },
    Shape { name: "loop depth", instructions_each: LOOP_INSTRUCTIONS, build: deep_loops },
    Shape { name: "live values", instructions_each: REWRITES + 2, build: many_values },
];

pub fn long_block(length: usize) -> Shader {
    let mut mixer = Mixer::new(WINDOW);
    mixer.mix(length);
    mixer.finish()
}

/// A row of divergent branches, each with two arms and a join.
pub fn many_blocks(branches: usize) -> Shader {
    let mut mixer = Mixer::new(WINDOW);
    for _ in 0..branches {
        let [then, otherwise, join] = [(); 3].map(|()| mixer.builder.new_block());
        let condition = mixer.builder.binary(Arith::FLt, mixer.ahead(0), mixer.ahead(1));
        mixer.builder.branch(condition, then, otherwise);
        let (window, first) = (mixer.window.clone(), mixer.next);
        let changed: Vec<usize> = (first..first + ARM_STEPS).map(|at| at % WINDOW).collect();
        for (arm, reach) in [(then, 5), (otherwise, 11)] {
            mixer.builder.switch_to(arm);
            (mixer.window, mixer.next, mixer.reach) = (window.clone(), first, reach);
            mixer.mix(ARM_STEPS);
            let args: Vec<Source> = changed.iter().map(|&at| mixer.window[at].into()).collect();
            mixer.builder.jump(join, &args);
        }
        mixer.builder.switch_to(join);
        changed
            .iter()
            .for_each(|&at| mixer.window[at] = mixer.builder.block_param(join, Type::F32));
    }
    mixer.finish()
}

fn deep_loops(depth: usize) -> Shader {
    let mut mixer = Mixer::new(WINDOW);
    let mut headers = Vec::new();
    for _ in 0..depth {
        headers.push(mixer.open_loop());
        mixer.mix(LOOP_INSTRUCTIONS - 5);
    }
    headers.into_iter().rev().for_each(|header| mixer.close_loop(header));
    mixer.finish()
}

/// One loop that carries them all.
pub fn many_values(count: usize) -> Shader {
    let mut mixer = Mixer::new(count);
    let header = mixer.open_loop();
    mixer.mix(REWRITES * count);
    mixer.close_loop(header);
    mixer.finish()
}

struct Mixer {
    builder: Builder,
    window: Vec<Value>,
    /// The position in the window that is rewritten next, modulo its length.
    next: usize,
    /// How far ahead of that the furthest operand is.
    reach: usize,
    address: Value,
    /// All loops count with this one value, so that depth adds none that is live.
    counter: Source,
    limit: Value,
}

impl Mixer {
    fn new(values: usize) -> Self {
        let mut builder = Builder::new("scaling", Stage::Compute { workgroup: [128, 1, 1] });
        let data = builder.param("data", ParamType::Ptr);
        let limit = builder.param("limit", ParamType::U32);
        let thread = builder.builtin(Builtin::GlobalId(Axis::X));
        let address = builder.ternary(Arith::Element, data, thread, 4 * values as u32);
        let window =
            (0..values).map(|at| builder.load(word(at), Type::F32, 1, address)[0]).collect();
        Self { builder, window, next: 0, reach: 7, address, counter: 0u32.into(), limit }
    }

    fn ahead(&self, distance: usize) -> Value {
        self.window[(self.next + distance) % self.window.len()]
    }

    fn mix(&mut self, steps: usize) {
        for _ in 0..steps {
            let [a, b, c] = [0, 1, self.reach].map(|distance| self.ahead(distance));
            let at = self.next % self.window.len();
            self.window[at] = self.builder.ternary(Arith::FFma, a, b, c);
            self.next += 1;
        }
    }

    fn jump_to_header(&mut self, header: Block) {
        let window = self.window.iter().map(|&value| value.into());
        self.builder.jump(header, &window.chain([self.counter]).collect::<Vec<_>>());
    }

    fn open_loop(&mut self) -> Block {
        let header = self.builder.new_block();
        self.jump_to_header(header);
        self.builder.switch_to(header);
        self.window.fill_with(|| self.builder.block_param(header, Type::F32));
        self.counter = self.builder.block_param(header, Type::U32).into();
        header
    }

    fn close_loop(&mut self, header: Block) {
        let [again, after] = [(); 2].map(|()| self.builder.new_block());
        self.counter = self.builder.binary(Arith::IAdd, self.counter, 1u32).into();
        let goes_on = self.builder.binary(Arith::ULt, self.counter, self.limit);
        self.builder.branch(goes_on, again, after);
        self.builder.switch_to(again);
        self.jump_to_header(header);
        self.builder.switch_to(after);
    }

    fn finish(mut self) -> Shader {
        for (at, &value) in self.window.iter().enumerate() {
            self.builder.store(word(at), self.address, &[value.into()]);
        }
        self.builder.ret(&[]);
        self.builder.finish()
    }
}

fn word(index: usize) -> Access {
    Access::new(Space::Global, 4 * index as i32)
}
