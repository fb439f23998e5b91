//! Kernels in which every operation needs the one before it.
//!
//! ptxas has nothing to put between such operations, so the stalls that it writes are its own idea of
//! their latencies.

use fastrand::Rng;
use sassafras_ir::{
    Arith, Axis, Builder, Builtin, ParamType, Shader, Shuffle, Slot, Source, Space, Stage, Type,
    Value, Vote,
};
use sassafras_workload::{Arg, Work, Workload};
use strum::VariantArray;

const THREADS: u32 = 32;
const LINKS: usize = 40;

struct Chain {
    random: Rng,
    builder: Builder,
    /// A buffer with a word for each thread, which is only read.
    table: Value,
    /// Where the thread stores.
    output: Value,
    thread: Value,
    /// A uniform value of each type but `Bool`.
    others: [Value; 5],
}

/// A chain that starts from the workgroup's number, so that its first links can be uniform.
pub fn chain(seed: u64) -> (Shader, Workload) {
    let mut random = Rng::with_seed(seed);
    let words: Vec<u32> = (0..THREADS).map(|_| random.u32(..)).collect();
    let mut builder = Builder::new("chain", Stage::Compute { workgroup: [THREADS, 1, 1] });
    let [table, results] = ["table", "results"].map(|name| builder.param(name, ParamType::Ptr));
    let others = [("a", ParamType::U32), ("b", ParamType::U64), ("c", ParamType::F32)];
    let [word, wide, single] = others.map(|(name, ty)| builder.param(name, ty));
    let [half, double] = [Arith::ToF16, Arith::ToF64].map(|op| builder.unary(op, single));
    let others = [word, wide, single, half, double];
    let thread = builder.builtin(Builtin::LocalId(Axis::X));
    let output = builder.ternary(Arith::Element, results, thread, 8_u32);
    let mut value = builder.builtin(Builtin::WorkgroupId(Axis::X));

    let uniform_links = random.usize(..LINKS / 2);
    let mut chain = Chain { random, builder, table, output, thread, others };
    for link in 0..LINKS {
        let is_arithmetic = link < uniform_links || chain.random.usize(..3) > 0;
        value = if is_arithmetic { chain.arithmetic(value) } else { chain.transfer(value) };
    }
    chain.store(value);
    chain.builder.ret(&[]);

    let mut shader = chain.builder.finish();
    shader.add_constants("words", &words, None);
    shader.shared.add("slots", 4 * THREADS, None);
    let scalars = [Arg::Bits32(words[0]), Arg::Bits64(!seed), Arg::Bits32(1.5_f32.to_bits())];
    let workload = Workload {
        args: [&[Arg::Buffer(0), Arg::Buffer(1)], &scalars[..]].concat(),
        buffers: vec![
            words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            vec![0; 8 * THREADS as usize],
        ],
        ..Workload::new(Work::Grid([1, 1, 1]))
    };
    (shader, workload)
}

impl Chain {
    fn other(&mut self, ty: Type) -> Source {
        match self.others.into_iter().find(|&other| self.builder.type_of(other) == ty) {
            Some(other) => other.into(),
            None => self.builder.binary(Arith::ULt, self.others[0], self.random.u32(..)).into(),
        }
    }

    /// An exact operation with `value` as one of its operands.
    fn arithmetic(&mut self, value: Value) -> Value {
        use Arith::*;
        let ty = self.builder.type_of(value);
        loop {
            let op = Arith::VARIANTS[self.random.usize(..Arith::VARIANTS.len())];
            let signature = op.signature();
            let generic =
                signature.generic.iter().find(|&&it| it == ty).or(signature.generic.last());
            let type_of = |slot: &Slot| match *slot {
                Slot::Exactly(ty) => ty,
                Slot::Generic => *generic.expect("a generic slot has types"),
            };
            let place = self.random.usize(..signature.operands.len());
            let divides = matches!(op, UDiv | URem | SDiv | SRem);
            // The bits of a NaN that is only moved are not defined.
            let moves_nan = matches!(op, FNeg | FAbs | BitsToFloat | LowHalf | HighHalf)
                || matches!(op, BitsToDouble | DoubleBits | PackHalves);
            if op.is_approximate()
                || divides
                || moves_nan
                || type_of(&signature.operands[place]) != ty
            {
                continue;
            }
            let mut operands: Vec<_> =
                signature.operands.iter().map(|it| self.other(type_of(it))).collect();
            operands[place] = value.into();
            return self.builder.arith(op, &operands);
        }
    }

    /// Passes `value` to memory, to other lanes or to a branch.
    fn transfer(&mut self, value: Value) -> Value {
        match (self.builder.type_of(value), self.random.usize(..6)) {
            (Type::Bool, 0..2) => self.builder.vote(Vote::Ballot, value),
            (Type::Bool, 2) => self.builder.vote(Vote::Any, value),
            (Type::Bool, _) => self.branch(value),
            (Type::U32, 0) => self.load(Space::Global, value),
            (Type::U32, 1) => self.load(Space::Constant, value),
            (Type::U32, 2) => self.builder.binary(Arith::IAdd, value, self.thread),
            (Type::U32 | Type::F32, 3) => {
                let slot = self.builder.binary(Arith::Shl, self.thread, 2_u32);
                self.builder.store(Space::Shared, slot, &[value.into()]);
                self.builder.barrier();
                self.builder.load(Space::Shared, self.builder.type_of(value), 1, slot)[0]
            }
            (Type::F16, _) | (_, 4) => self.store(value),
            _ => self.builder.shuffle(Shuffle::Xor, value, 1_u32),
        }
    }

    fn load(&mut self, space: Space, value: Value) -> Value {
        let address = if space == Space::Global {
            let index = self.builder.binary(Arith::And, value, THREADS - 1);
            self.builder.ternary(Arith::Element, self.table, index, 4_u32)
        } else {
            self.builder.binary(Arith::And, value, 4 * (THREADS - 1))
        };
        self.builder.load(space, Type::U32, 1, address)[0]
    }

    fn store(&mut self, mut value: Value) -> Value {
        if self.builder.type_of(value) == Type::Bool {
            value = self.builder.ternary(Arith::Select, value, self.others[0], 1_u32);
        }
        self.builder.store(Space::Global, self.output, &[value.into()]);
        value
    }

    fn branch(&mut self, condition: Value) -> Value {
        let [then, otherwise, join] = [(); 3].map(|()| self.builder.new_block());
        let result = self.builder.block_param(join, Type::U32);
        self.builder.branch(condition, then, otherwise);
        self.builder.switch_to(then);
        let loaded = self.load(Space::Global, self.others[0]);
        self.store(loaded);
        self.builder.jump(join, &[loaded.into()]);
        self.builder.switch_to(otherwise);
        self.builder.jump(join, &[self.others[0].into()]);
        self.builder.switch_to(join);
        result
    }
}
