//! Rewrites the portable operations that the SM has no short sequence for into those that it has.
//!
//! Ensures: no integer division is left; no 64-bit integer operation but addition, multiplication,
//! logic, shifts, comparisons, selects and conversions; no `F16` operation that the SM lacks; and every
//! shared atomic is one that the hardware has. [`image`] lists what holds of images.

mod image;
mod integer;

use arrayvec::ArrayVec;
use sassafras_ir::Arith::*;
use sassafras_ir::limits::MAX_INSTRUCTIONS;
use sassafras_ir::{
    Access, Arith, AtomicOp, Block, Builder, FloatMode, Function, IdSet, Inst, Op, Problem, Shader,
    Source, Space, Stage, Type, Value,
};
use sassafras_isa::Opcode;
use sassafras_sm::{Features, Sm};

/// The instructions that any shader may come to, and how many more for each that it has.
const GROWTH: (usize, usize) = (500_000, 4);

/// What stands for an instruction's results.
type Outcome = ArrayVec<Source, 4>;

/// Runs on portable IR.
pub fn expand(shader: &mut Shader, sm: Sm) -> Result<(), Problem> {
    check_growth(shader)?;
    for function in shader.functions_mut() {
        let varying_handles = image::varying_handles(function, sm)?;
        expand_function(function, sm, varying_handles, |_| true);
    }
    Ok(())
}

/// Expands only integer division, so that the optimiser can share and hoist the work on a divisor.
/// Gives whether there was any.
pub fn expand_divisions(shader: &mut Shader, sm: Sm) -> bool {
    if check_growth(shader).is_err() {
        return false;
    }
    let is_division = |op| matches!(op, Op::Arith(UDiv | URem | SDiv | SRem));
    let expand = |function| expand_function(function, sm, IdSet::default(), is_division);
    shader.functions_mut().map(expand).fold(false, |any, changed| any | changed)
}

/// Refuses a shader whose long operations would make it too large to compile.
fn check_growth(shader: &Shader) -> Result<(), Problem> {
    let (mut before, mut after) = (0, 0);
    for function in shader.functions() {
        for inst in function.blocks.values().flat_map(|block| &block.insts) {
            before += 1;
            after += match inst.op {
                Op::Arith(op) => {
                    op.expanded_length(function.type_of(function.args(inst)[0].source))
                }
                _ => 1,
            };
        }
    }
    let limit = (GROWTH.0 + GROWTH.1 * before).min(MAX_INSTRUCTIONS);
    if after > limit {
        let message = format!(
            "with its divisions expanded the shader has about {after} instructions; the limit is {limit}"
        );
        return Err(Problem::limit(shader.pos, message));
    }
    Ok(())
}

fn expand_function(
    function: &mut Function,
    sm: Sm,
    varying_handles: IdSet<Value>,
    is_due: fn(Op) -> bool,
) -> bool {
    // The builder works on a shader's main function, and nothing here needs the declarations.
    let holder = Shader { function: std::mem::take(function), ..Shader::new("", Stage::Vertex) };
    let builder = Builder::resume(holder, Block::ENTRY);
    let (mut expander, mut changed) = (Expander { builder, sm, varying_handles, is_due }, false);
    for block in expander.function().blocks.ids() {
        let insts = &expander.builder.shader.function.blocks[block].insts;
        if insts.iter().any(|inst| expander.needs_expansion(inst)) {
            expander.expand_block(block);
            changed = true;
        }
    }
    *function = expander.builder.finish().function;
    changed
}

struct Expander {
    builder: Builder,
    sm: Sm,
    /// The handles that the SM must be given one at a time.
    varying_handles: IdSet<Value>,
    is_due: fn(Op) -> bool,
}

impl Expander {
    fn function(&mut self) -> &mut Function {
        &mut self.builder.shader.function
    }

    /// `ty` is that of the first operand.
    fn is_native(&self, op: Arith, ty: Type, mode: FloatMode) -> bool {
        match op {
            UDiv | URem | SDiv | SRem => false,
            UMin | UMax | SMin | SMax => {
                ty == Type::U32
                    && (self.sm.has(Features::INTEGER_MIN_MAX) || self.sm.has(Features::VIMNMX))
            }
            UMulHigh | SMulHigh | IAbs | RotateLeft | RotateRight | BitCount | BitReverse
            | HighestBit => ty == Type::U32,
            Saturate => ty != Type::F64,
            _ if ty != Type::F16 => true,
            FAdd | FSub | FMul | FFma => !mode.contains(FloatMode::TOWARD_ZERO),
            FMin | FMax => Opcode::Hmnmx2.exists(self.sm),
            _ => !op.is_approximate(),
        }
    }

    fn needs_expansion(&self, inst: &Inst) -> bool {
        let function = &self.builder.shader.function;
        let type_of = |at: usize| function.type_of(function.args(inst)[at].source);
        match inst.op {
            op if !(self.is_due)(op) => false,
            Op::Arith(op) => !self.is_native(op, type_of(0), inst.float),
            Op::Atomic(op, Access { space: Space::Shared, .. }) => {
                op.arith().is_some() && type_of(1) != Type::U32
            }
            Op::Image(image) => self.needs_preparing(image, function.args(inst)[0].source),
            _ => false,
        }
    }

    fn push(&mut self, inst: Inst) {
        let current = self.builder.current_block();
        self.function().blocks[current].insts.push(inst);
    }

    fn expand_block(&mut self, block: Block) {
        self.builder.switch_to(block);
        let weights = self.function().blocks[block].weights.take();
        let mut args = Vec::new();
        for inst in std::mem::take(&mut self.function().blocks[block].insts) {
            if !self.needs_expansion(&inst) {
                self.push(inst);
                continue;
            }
            (self.builder.pos, self.builder.float) = (inst.pos, inst.float);
            args.clear();
            args.extend(self.function().args(&inst).iter().map(|arg| arg.source));
            let results: ArrayVec<Value, 4> = self.function().defs(&inst).collect();
            let outcome: Outcome = match inst.op {
                Op::Arith(op) => [self.op(op, &args)].into_iter().collect(),
                Op::Atomic(op, access) => {
                    [self.swap_loop(op, access, args[0], args[1])].into_iter().collect()
                }
                Op::Image(image) => self.image(image, &results, &mut args),
                _ => unreachable!("{:?} is never expanded", inst.op),
            };
            // A select on a constant is only a new name, and gives the outcome the original's.
            for (result, outcome) in results.into_iter().zip(outcome) {
                let args = [true.into(), outcome.into(), outcome.into()];
                let renamed =
                    self.function().inst(Op::Arith(Select), &[result.into()], &args, inst.pos);
                self.push(renamed);
            }
        }
        let last = self.builder.current_block();
        self.function().blocks[last].weights = weights;
    }

    /// Emits `op`, expanded if it has to be.
    fn op(&mut self, op: Arith, args: &[Source]) -> Source {
        match self.builder.type_of(args[0]) {
            ty if self.is_native(op, ty, self.builder.float) => self.builder.arith(op, args).into(),
            // An `F32` holds every product of two `F16`, and to round toward zero twice is to do it once.
            Type::F16 => {
                let wider: ArrayVec<Source, 3> =
                    args.iter().map(|&arg| self.op(ToF32, &[arg])).collect();
                let result = self.op(op, &wider);
                self.op(ToF16, &[result])
            }
            Type::F64 => {
                let is_positive = self.op(FGt, &[args[0], 0.0.into()]);
                let at_most_one = self.op(FMin, &[args[0], 1.0.into()]);
                self.op(Select, &[is_positive, at_most_one, 0.0.into()])
            }
            _ => self.integer(op, args),
        }
    }

    /// An atomic as a loop that tries to swap the new value in until nobody came between.
    fn swap_loop(
        &mut self,
        op: AtomicOp,
        access: Access,
        address: Source,
        operand: Source,
    ) -> Source {
        let ty = self.builder.type_of(operand);
        let bits = if ty.words() == 1 { Type::U32 } else { Type::U64 };
        let [attempt, retry, done] = [(); 3].map(|()| self.builder.new_block());
        let first = self.builder.load(access, bits, 1, address)[0];
        self.builder.jump(attempt, &[first.into()]);

        self.builder.switch_to(attempt);
        let expected: Source = self.builder.block_param(attempt, bits).into();
        let old = self.builder.with_bits(ty, expected);
        let new = self.op(op.arith().expect("exchanges are native"), &[old, operand]);
        let new = self.builder.to_bits(new);
        let found: Value =
            self.builder.atomic(AtomicOp::CompareExchange, access, address, &[expected, new]);
        let was_disturbed = self.op(INe, &[found.into(), expected]);
        self.builder.branch(was_disturbed, retry, done);

        self.builder.switch_to(retry);
        self.builder.jump(attempt, &[found.into()]);
        self.builder.switch_to(done);
        old
    }
}
