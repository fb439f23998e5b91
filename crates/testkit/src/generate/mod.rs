//! Seeded random programs whose results are the same, bit for bit, on every correct implementation.
//!
//! A program is a tree of statements, written straight into SSA form. Each program draws its own
//! weights for the kinds of statement and leaves many out, so that rare combinations come up often.
//! A value that nothing else has read by the end of its scope is mixed into a checksum, which is
//! among the results.
//!
//! Ensures: the interpreter accepts the program in its exact mode.

mod calls;
mod control;
mod fragment;
mod images;
mod interface;
mod lanes;
mod memory;
mod pressure;
#[cfg(test)]
mod tests;
mod values;

use fastrand::Rng;
use sassafras_ir::{Block, Builder, Shader, Source, Stage};
use sassafras_workload::{Work, Workload};

use self::calls::Calls;
use self::control::Frame;
use self::images::Images;
use self::memory::Windows;
use self::values::Known;

/// A compute, vertex or fragment shader, with inputs to run it on. An odd seed gives a rich program.
pub fn generate(seed: u64) -> (Shader, Workload) {
    Generator::new(seed, false).program()
}

/// As [`generate`], but always a compute shader that needs nothing beyond a CUDA launch: no uniform
/// blocks and no textures. It is never rich, so that PTX can express it.
pub fn generate_kernel(seed: u64) -> (Shader, Workload) {
    Generator::new(seed, true).program()
}

type Statement = fn(&mut Generator);

/// Each kind of statement, with the chance in 100 that a program uses it and its greatest weight.
const STATEMENTS: &[(Statement, u32, u32)] = &[
    (Generator::arithmetic, 100, 24),
    (Generator::assignment, 70, 8),
    (Generator::builtin, 30, 2),
    (Generator::load, 60, 8),
    (Generator::store, 50, 6),
    (Generator::partly_undefined_vector, 20, 2),
    (Generator::own_atomic, 20, 3),
    (Generator::contended_atomic, 20, 3),
    (Generator::fence, 10, 1),
    (Generator::vote, 40, 5),
    (Generator::shuffle, 30, 4),
    (Generator::share_with_workgroup, 40, 3),
    (Generator::sample, 80, 4),
    (Generator::conditional, 60, 6),
    (Generator::partly_undefined_join, 15, 2),
    (Generator::counted_loop, 50, 5),
    (Generator::labelled_block, 20, 2),
    (Generator::early_exit, 55, 8),
    (Generator::irreducible_cycle, 12, 2),
    (Generator::pressure, 40, 3),
    (Generator::deep_nest, 6, 2),
    (Generator::call, 35, 8),
];

/// The further statements of a rich program.
const RICH_STATEMENTS: &[(Statement, u32, u32)] = &[
    (Generator::float_arithmetic, 60, 16),
    (Generator::read_image, 50, 8),
    (Generator::storage_image, 30, 5),
    (Generator::demote, 70, 3),
];

/// What is true at the point where the next instruction goes.
#[derive(Clone, Default)]
struct Scope {
    /// Values that dominate the point, oldest first.
    pool: Vec<Known>,
    /// The current values of the mutable variables. The first is the checksum.
    variables: Vec<Known>,
    /// Words that are certain to be the same in all threads of the workgroup that are here.
    agreed: Vec<Source>,
    /// All living threads of the workgroup come here together.
    converged: bool,
}

struct Generator {
    rng: Rng,
    builder: Builder,
    workload: Workload,
    is_kernel: bool,
    /// It also has halves, doubles, float modes, bit fields, narrow accesses, helpers and all images.
    is_rich: bool,
    /// Some lanes may be helpers, whose writes are lost. So nothing reads back what it has written.
    has_helpers: bool,
    /// The kinds of statement, each as often as its weight.
    statements: Vec<Statement>,
    /// How many more statements the program may have.
    fuel: u32,
    /// The chance in 100 that a statement computes only with uniform values.
    uniform_share: u32,
    scope: Scope,
    /// The constructs that a jump from here may leave, outermost first.
    frames: Vec<Frame>,
    /// How deep the point is nested.
    depth: u32,
    /// How often, at most, a thread comes to the point.
    repeats: u32,
    in_irreducible: bool,
    /// The newest loop's header, whose merge point is the loop's and not its branch's.
    loop_header: Option<Block>,
    /// Whether every warp has all its lanes, and will keep them to the end.
    warps_are_full: bool,
    /// The invocation's number in its workgroup, or among the vertices or fragments.
    thread: Source,
    windows: Windows,
    texture: Option<Source>,
    images: Images,
    calls: Calls,
}

impl Generator {
    fn new(seed: u64, is_kernel: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut statements = Vec::new();
        let is_rich = !is_kernel && seed % 2 == 1;
        for &(statement, chance, weight) in
            STATEMENTS.iter().chain(RICH_STATEMENTS.iter().filter(|_| is_rich))
        {
            if rng.u32(..100) < chance {
                statements.extend((0..rng.u32(1..=weight)).map(|_| statement));
            }
        }
        let most = [4, 4, 10, 10, 25, 25, 50, 100][rng.u32(..8) as usize];
        Self {
            builder: Builder::new(format!("random_{seed}"), Stage::Vertex),
            workload: Workload::new(Work::Grid([1; 3])),
            is_kernel,
            is_rich,
            has_helpers: false,
            images: Images::default(),
            statements,
            fuel: rng.u32(most / 2..=most),
            uniform_share: [5, 25, 60][rng.u32(..3) as usize],
            scope: Scope::default(),
            frames: Vec::new(),
            depth: 0,
            repeats: 1,
            in_irreducible: false,
            loop_header: None,
            warps_are_full: false,
            thread: 0u32.into(),
            windows: Windows::default(),
            texture: None,
            calls: Calls::default(),
            rng,
        }
    }

    fn program(mut self) -> (Shader, Workload) {
        self.declare_interface();
        self.declare_variables();
        self.implicit_sample();
        self.use_whole_quads();
        self.open_function();
        while self.fuel > 0 {
            self.statement();
        }
        self.mix_unread(0);
        self.return_results();
        (self.builder.finish(), self.workload)
    }

    fn statement(&mut self) {
        self.fuel = self.fuel.saturating_sub(1);
        self.calls.work += self.repeats;
        let at = self.below(self.statements.len());
        self.statements[at](self);
    }

    /// A few statements inside a construct. What they leave unread goes into the checksum.
    fn body(&mut self) {
        let mark = self.scope.pool.len();
        self.depth += 1;
        for _ in 0..self.rng.u32(..=6).min(self.fuel + 1) {
            self.statement();
        }
        self.depth -= 1;
        self.mix_unread(mark);
    }

    fn chance(&mut self, in_100: u32) -> bool {
        self.rng.u32(..100) < in_100
    }

    /// Drawn as 32 bits, so that a seed gives the same program on every host.
    fn below(&mut self, limit: usize) -> usize {
        self.rng.u32(..limit as u32) as usize
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn shuffled<T>(&mut self, mut items: Vec<T>) -> Vec<T> {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
        items
    }
}
