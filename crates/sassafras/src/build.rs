//! Builds a compute shader by calls, in SSA form.
//!
//! Instructions go to the end of the current block. Blocks take parameters in place of phis. A mistake
//! is no panic: [`Kernel::finish`] reports it, with the place of the call in the caller's source.
//! Images, functions and the graphics stages need RON or SPIR-V.
//!
//! ```
//! use sassafras::build::{Arith, Kernel, Memory, Type};
//!
//! // Stores 0 + 1 + ... + (n - 1).
//! let mut kernel = Kernel::new("sum", [1, 1, 1]);
//! let (n, out) = (kernel.param("n", Type::U32), kernel.pointer("out"));
//! let [head, body, done] = [(); 3].map(|()| kernel.block());
//! let [i, sum] = [(); 2].map(|()| kernel.block_param(head, Type::U32));
//! kernel.jump(head, &[0.into(), 0.into()]);
//!
//! kernel.switch_to(head);
//! let goes_on = kernel.binary(Arith::ULt, i, n);
//! kernel.branch(goes_on, body, done);
//!
//! kernel.switch_to(body);
//! let next = [kernel.binary(Arith::IAdd, i, 1), kernel.binary(Arith::IAdd, sum, i)];
//! kernel.jump(head, &next);
//!
//! kernel.switch_to(done);
//! kernel.store(Memory::Global, out, sum);
//! let shader = kernel.finish()?;
//! # assert_eq!(shader.name(), "sum");
//! # Ok::<(), sassafras::Error>(())
//! ```

use std::panic::Location;

use sassafras_ir::{self as ir, Bits, Builtin, Id, ParamType, Pos, Problem, Source, Space, Stage};
pub use sassafras_ir::{Arith, AtomicOp, Axis, Scope, Shuffle, Type, Vote};

use crate::{Error, Shader};

/// A compute shader that is being built. Its float arithmetic is strict IEEE 754.
#[derive(Clone, Debug)]
pub struct Kernel {
    builder: ir::Builder,
    /// The first mistake that the verifier could not see.
    problem: Option<Problem>,
}

/// A scalar of one [`Kernel`], or a constant. An `i32` or an `i64` gives its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(Source);

/// A basic block of one [`Kernel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block(ir::Block);

/// What an address is in. An access must be aligned to its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Memory {
    /// Buffers. An address is a `U64`.
    Global,
    /// What [`Kernel::shared`] declares. An address is a `U32`.
    Shared,
    /// What [`Kernel::local`] declares. An address is a `U32`.
    Local,
}

impl Memory {
    fn space(self) -> Space {
        match self {
            Self::Global => Space::Global,
            Self::Shared => Space::Shared,
            Self::Local => Space::Local,
        }
    }
}

macro_rules! constants {
    ($($rust:ty: $ty:ident, $bits:expr;)*) => {$(
        impl From<$rust> for Value {
            fn from(constant: $rust) -> Self {
                Self(Source::Const(Type::$ty, Bits($bits(constant).into())))
            }
        }
    )*};
}

constants! {
    bool: Bool, u8::from;
    u32: U32, u32::from;
    i32: U32, i32::cast_unsigned;
    u64: U64, u64::from;
    i64: U64, i64::cast_unsigned;
    f32: F32, f32::to_bits;
    f64: F64, f64::to_bits;
}

/// Declarations.
impl Kernel {
    /// Starts in the first block of a kernel whose workgroups have so many threads along x, y and z.
    #[track_caller]
    pub fn new(name: impl Into<String>, workgroup: [u32; 3]) -> Self {
        let builder = ir::Builder::new(name, Stage::Compute { workgroup });
        let mut kernel = Self { builder, problem: None };
        kernel.builder.shader.pos = kernel.at_caller().pos;
        kernel
    }

    /// Declares the next parameter, a `U32`, `U64`, `F32` or `F64`, and reads it.
    #[track_caller]
    pub fn param(&mut self, name: &str, ty: Type) -> Value {
        let ty = match ty {
            Type::U32 => ParamType::U32,
            Type::U64 => ParamType::U64,
            Type::F32 => ParamType::F32,
            Type::F64 => ParamType::F64,
            other => {
                self.refuse(format!("a parameter cannot be {other}"));
                ParamType::U32
            }
        };
        Value(self.at_caller().param(name, ty).into())
    }

    /// Declares the next parameter, the address of a buffer, and reads it.
    #[track_caller]
    pub fn pointer(&mut self, name: &str) -> Value {
        Value(self.at_caller().param(name, ParamType::Ptr).into())
    }

    /// Declares memory that a workgroup shares, and gives its address, a multiple of 16.
    #[track_caller]
    pub fn shared(&mut self, name: &str, bytes: u32) -> Value {
        let builder = self.at_caller();
        builder.shader.shared.add(name, bytes, builder.pos).into()
    }

    /// Declares memory of which each thread has its own, and gives its address, a multiple of 16.
    #[track_caller]
    pub fn local(&mut self, name: &str, bytes: u32) -> Value {
        let builder = self.at_caller();
        builder.shader.local.add(name, bytes, builder.pos).into()
    }

    /// Checks the kernel. If the current block has no end yet, threads exit there.
    pub fn finish(mut self) -> Result<Shader, Error> {
        if let Some(problem) = self.problem {
            return Err(problem.in_sources(&self.builder.shader).into());
        }
        let current = &self.builder.shader.function.blocks[self.builder.current_block()];
        if !current.insts.last().is_some_and(|last| last.op.is_terminator()) {
            self.builder.ret(&[]);
        }
        Shader::from_ir(self.builder.finish())
    }
}

/// Instructions.
impl Kernel {
    /// The thread's position in the grid.
    #[track_caller]
    pub fn global_id(&mut self, axis: Axis) -> Value {
        self.builtin(Builtin::GlobalId(axis))
    }

    /// The thread's position in its workgroup.
    #[track_caller]
    pub fn local_id(&mut self, axis: Axis) -> Value {
        self.builtin(Builtin::LocalId(axis))
    }

    /// The workgroup's position in the grid.
    #[track_caller]
    pub fn workgroup_id(&mut self, axis: Axis) -> Value {
        self.builtin(Builtin::WorkgroupId(axis))
    }

    /// The size of the grid, in workgroups.
    #[track_caller]
    pub fn workgroup_count(&mut self, axis: Axis) -> Value {
        self.builtin(Builtin::WorkgroupCount(axis))
    }

    /// The thread's number in its warp, 0 to 31.
    #[track_caller]
    pub fn lane_id(&mut self) -> Value {
        self.builtin(Builtin::LaneId)
    }

    /// Applies an operation with one operand.
    #[track_caller]
    pub fn unary(&mut self, op: Arith, a: impl Into<Value>) -> Value {
        self.arith(op, &[a.into()])
    }

    /// Applies an operation with two operands.
    #[track_caller]
    pub fn binary(&mut self, op: Arith, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.arith(op, &[a.into(), b.into()])
    }

    /// Applies an operation with three operands.
    #[track_caller]
    pub fn ternary(
        &mut self,
        op: Arith,
        a: impl Into<Value>,
        b: impl Into<Value>,
        c: impl Into<Value>,
    ) -> Value {
        self.arith(op, &[a.into(), b.into(), c.into()])
    }

    /// Reads one value.
    #[track_caller]
    pub fn load(&mut self, memory: Memory, ty: Type, address: impl Into<Value>) -> Value {
        let address = self.own(address.into());
        Value(self.at_caller().load(memory.space(), ty, 1, address)[0].into())
    }

    /// Writes one value.
    #[track_caller]
    pub fn store(&mut self, memory: Memory, address: impl Into<Value>, value: impl Into<Value>) {
        let (address, value) = (self.own(address.into()), self.own(value.into()));
        self.at_caller().store(memory.space(), address, &[value]);
    }

    /// Changes global or shared memory in one step, and gives what it held. There is one operand, or
    /// for `CompareExchange` the expected value and the new one.
    #[track_caller]
    pub fn atomic(
        &mut self,
        op: AtomicOp,
        memory: Memory,
        address: impl Into<Value>,
        operands: &[Value],
    ) -> Value {
        let (address, operands) = (self.own(address.into()), self.all_own(operands));
        Value(self.at_caller().atomic(op, memory.space(), address, &operands).into())
    }

    /// The workgroup's threads wait for each other, and then see each other's earlier writes.
    #[track_caller]
    pub fn barrier(&mut self) {
        self.at_caller().barrier();
    }

    /// Orders this thread's accesses, as the threads of the scope see them.
    #[track_caller]
    pub fn fence(&mut self, scope: Scope) {
        self.at_caller().fence(scope);
    }

    /// Reads another lane's `value`.
    #[track_caller]
    pub fn shuffle(&mut self, mode: Shuffle, value: Value, lane: impl Into<Value>) -> Value {
        let (value, lane) = (self.own(value), self.own(lane.into()));
        Value(self.at_caller().shuffle(mode, value, lane).into())
    }

    /// Combines a condition over the lanes that run together.
    #[track_caller]
    pub fn vote(&mut self, mode: Vote, condition: impl Into<Value>) -> Value {
        let condition = self.own(condition.into());
        Value(self.at_caller().vote(mode, condition).into())
    }
}

/// Control flow. Lanes that part meet again at every join.
impl Kernel {
    /// Makes an empty block.
    pub fn block(&mut self) -> Block {
        Block(self.builder.new_block())
    }

    /// Gives a block one more parameter, which each jump to it must pass.
    #[track_caller]
    pub fn block_param(&mut self, block: Block, ty: Type) -> Value {
        let block = self.own_block(block);
        Value(self.builder.block_param(block, ty).into())
    }

    /// Makes `block` the current one.
    #[track_caller]
    pub fn switch_to(&mut self, block: Block) {
        let block = self.own_block(block);
        self.builder.switch_to(block);
    }

    /// Ends the current block, and passes `target` its parameters.
    #[track_caller]
    pub fn jump(&mut self, target: Block, arguments: &[Value]) {
        let (target, arguments) = (self.own_block(target), self.all_own(arguments));
        self.at_caller().jump(target, &arguments);
    }

    /// Ends the current block. Neither target may have parameters.
    #[track_caller]
    pub fn branch(&mut self, condition: impl Into<Value>, then: Block, otherwise: Block) {
        let condition = self.own(condition.into());
        let (then, otherwise) = (self.own_block(then), self.own_block(otherwise));
        self.at_caller().branch(condition, then, otherwise);
    }

    /// Ends the current block, and the thread.
    #[track_caller]
    pub fn exit(&mut self) {
        self.at_caller().ret(&[]);
    }
}

impl Kernel {
    /// The builder, set to give instructions the position of the user's call.
    #[track_caller]
    fn at_caller(&mut self) -> &mut ir::Builder {
        let (call, shader) = (Location::caller(), &mut self.builder.shader);
        let known = (1..).zip(&shader.sources).find(|(_, file)| file.path == call.file());
        let file = known.map(|(file, _)| file).or_else(|| shader.add_source(call.file(), None));
        self.builder.pos = file.and_then(|file| Pos::in_file(file, call.line(), call.column()));
        &mut self.builder
    }

    #[track_caller]
    fn refuse(&mut self, message: impl Into<String>) {
        let pos = self.at_caller().pos;
        self.problem.get_or_insert_with(|| Problem::invalid(pos, message));
    }

    #[track_caller]
    fn builtin(&mut self, builtin: Builtin) -> Value {
        Value(self.at_caller().builtin(builtin).into())
    }

    #[track_caller]
    fn arith(&mut self, op: Arith, operands: &[Value]) -> Value {
        let operands = self.all_own(operands);
        Value(self.at_caller().arith(op, &operands).into())
    }

    #[track_caller]
    fn own(&mut self, Value(source): Value) -> Source {
        let count = self.builder.shader.function.values.len();
        if source.value().is_some_and(|value| value.index() >= count) {
            self.refuse("this value is another kernel's");
            return Source::Undef(Type::U32);
        }
        source
    }

    #[track_caller]
    fn all_own(&mut self, values: &[Value]) -> Vec<Source> {
        let mut sources = Vec::with_capacity(values.len());
        // A closure would hide the caller.
        for &value in values {
            sources.push(self.own(value));
        }
        sources
    }

    #[track_caller]
    fn own_block(&mut self, Block(block): Block) -> ir::Block {
        if block.index() >= self.builder.shader.function.blocks.len() {
            self.refuse("this block is another kernel's");
            return ir::Block::ENTRY;
        }
        block
    }
}
