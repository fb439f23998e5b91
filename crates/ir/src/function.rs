//! Blocks, instructions and values, in flat arrays.

use std::fmt;
use std::num::NonZeroU32;
use std::ops::Range;

use arrayvec::ArrayVec;
use sassafras_sm::{PerFile, RegFile};
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{Block, FloatMode, IdVec, Names, Op, Operand, Source, Type, Value};

/// A place in the source text. Both numbers start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pos {
    pub line: NonZeroU32,
    /// 0 where a source file's column is not known.
    pub column: u32,
    /// 0 for the text that was read. Else a position, from 1, in [`crate::Shader::sources`].
    pub file: u16,
}

impl Pos {
    /// `None` for line 0.
    pub fn new(line: u32, column: u32) -> Option<Self> {
        Some(Self { line: NonZeroU32::new(line)?, column, file: 0 })
    }

    /// The place that follows `before`, the start of a text.
    pub fn after(before: &str) -> Self {
        let line = NonZeroU32::MIN.saturating_add(before.matches('\n').count() as u32);
        let column = before.chars().rev().take_while(|&c| c != '\n').count() as u32 + 1;
        Self { line, column, file: 0 }
    }

    /// A place in the file that [`crate::Shader::add_source`] numbered.
    pub fn in_file(file: u16, line: u32, column: u32) -> Option<Self> {
        Some(Self { file, ..Self::new(line, column)? })
    }
}

impl fmt::Display for Pos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.column {
            0 => write!(f, "{}", self.line),
            column => write!(f, "{}:{column}", self.line),
        }
    }
}

/// An instruction. Its operands lie in its [`Function`], in this order: the results, the arguments,
/// and under a guard the values that the results keep where it is false, then the guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub pos: Option<Pos>,
    /// Portable IR only, and empty unless the operation [is a float one](crate::Arith::is_float).
    pub float: FloatMode,
    /// Machine IR only: cheap, and with the same one result wherever in the invocation it runs. It
    /// reads at most one value, which is recomputable too. Running it again can replace a reload.
    pub recomputable: bool,
    /// Machine IR only: the [`crate::Access::alias_set`] of an access to memory.
    pub alias_set: u16,
    first: u32,
    sources: u32,
    results: u16,
    /// Sources after the arguments: none, or the kept values and the guard.
    guard_sources: u8,
}

impl Inst {
    /// Where the results lie in [`Function::operands`].
    pub fn result_range(&self) -> Range<usize> {
        self.first as usize..self.first as usize + usize::from(self.results)
    }

    /// Where everything that is read lies in [`Function::operands`].
    pub fn source_range(&self) -> Range<usize> {
        let start = self.result_range().end;
        start..start + self.sources as usize
    }

    pub fn is_guarded(&self) -> bool {
        self.guard_sources > 0
    }
}

/// A basic block.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    /// The last one is the terminator.
    pub insts: Vec<Inst>,
    /// Where the lanes that part in this block's branch, or in the loop that it heads, meet again.
    pub merge: Option<Block>,
    /// Where the lanes of the loop that this block heads meet before each further iteration.
    pub continue_at: Option<Block>,
    /// Machine IR only: other lanes of the warp may be elsewhere, so no uniform register is written.
    pub divergent: bool,
    /// How often a lane takes each way of the block's branch, in proportion. Only a hint.
    pub weights: Option<[u32; 2]>,
    /// Machine IR only: the block's branch may send lanes both ways, and the warp then runs both.
    pub splits: bool,
    /// What the author wishes for the loop that the block heads, or for its branch.
    pub hint: Option<Hint>,
}

/// A wish to the optimiser. It never changes what a shader means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum Hint {
    Unroll,
    DontUnroll,
    /// Run both arms, and select.
    Flatten,
    DontFlatten,
}

/// A control-flow graph in SSA form with block parameters. It starts at [`Block::ENTRY`].
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub blocks: IdVec<Block, BlockData>,
    pub values: IdVec<Value, Type>,
    /// The operands of all instructions. No two instructions share any.
    pub operands: Vec<Operand>,
    pub value_names: Names<Value>,
    pub block_names: Names<Block>,
    /// It returns to a caller. In portable IR its arguments are the entry block's parameters.
    pub is_callee: bool,
    /// From spilling on: how many places of each file, from the first, it and its callees may write.
    pub footprint: PerFile<u32>,
}

impl Function {
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Makes an instruction that is in no block yet.
    #[inline]
    pub fn inst(
        &mut self,
        op: Op,
        results: &[Operand],
        args: &[Operand],
        pos: Option<Pos>,
    ) -> Inst {
        let first = self.operands.len() as u32;
        self.operands.extend_from_slice(results);
        self.operands.extend_from_slice(args);
        let results = u16::try_from(results.len()).expect("an instruction has few results");
        Inst {
            op,
            pos,
            float: FloatMode::empty(),
            recomputable: false,
            alias_set: 0,
            first,
            sources: args.len() as u32,
            results,
            guard_sources: 0,
        }
    }

    /// Appends an instruction with plain operands to a block.
    #[inline]
    pub fn append(
        &mut self,
        block: Block,
        op: Op,
        results: &[Value],
        args: &[Source],
        pos: Option<Pos>,
    ) -> &mut Inst {
        let empty = self.inst(op, &[], &[], pos);
        self.operands.extend(results.iter().map(|&result| Operand::from(result)));
        self.operands.extend(args.iter().map(|&arg| Operand::from(arg)));
        let results = u16::try_from(results.len()).expect("an instruction has few results");
        let insts = &mut self.blocks[block].insts;
        insts.push(Inst { results, sources: args.len() as u32, ..empty });
        insts.last_mut().expect("it was pushed")
    }

    /// Puts the newest instruction under `guard`. Where that is false, its results are `kept`.
    pub fn add_guard(&mut self, inst: &mut Inst, kept: &[Operand], guard: Operand) {
        assert!(inst.source_range().end == self.operands.len() && !inst.is_guarded());
        self.operands.extend_from_slice(kept);
        self.operands.push(guard);
        inst.guard_sources = u8::try_from(kept.len() + 1).expect("an instruction has few results");
        inst.sources += u32::from(inst.guard_sources);
    }

    /// Makes `to <- from`.
    pub fn copy(
        &mut self,
        to: impl Into<Source>,
        from: impl Into<Source>,
        pos: Option<Pos>,
    ) -> Inst {
        self.inst(Op::Copy, &[to.into().into()], &[from.into().into()], pos)
    }

    pub fn results(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.result_range()]
    }

    /// Everything that the instruction reads.
    pub fn sources(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.source_range()]
    }

    /// The sources without the guard and the kept values.
    pub fn args(&self, inst: &Inst) -> &[Operand] {
        let sources = self.sources(inst);
        &sources[..sources.len() - usize::from(inst.guard_sources)]
    }

    /// The guard, and the values that the results keep where it is false.
    pub fn guard(&self, inst: &Inst) -> Option<(&Operand, &[Operand])> {
        self.sources(inst)[self.args(inst).len()..].split_last()
    }

    /// The values that the instruction defines.
    pub fn defs<'a>(&'a self, inst: &Inst) -> impl Iterator<Item = Value> + use<'a> {
        self.results(inst).iter().filter_map(Operand::value)
    }

    /// The values that the instruction reads, once for each operand.
    pub fn uses<'a>(&'a self, inst: &Inst) -> impl Iterator<Item = Value> + use<'a> {
        self.sources(inst).iter().filter_map(Operand::value)
    }

    pub fn terminator(&self, block: Block) -> &Inst {
        self.blocks[block].insts.last().expect("every block ends in a terminator")
    }

    pub fn terminator_mut(&mut self, block: Block) -> &mut Inst {
        self.blocks[block].insts.last_mut().expect("every block ends in a terminator")
    }

    pub fn successors(&self, block: Block) -> ArrayVec<Block, 2> {
        self.terminator(block).op.successors()
    }

    /// The position of each callee that the block calls, once for each call.
    pub fn calls(&self, block: Block) -> impl Iterator<Item = usize> {
        self.blocks[block].insts.iter().filter_map(|inst| match inst.op {
            Op::Call(index) => Some(index.into()),
            _ => None,
        })
    }

    /// Whether the block does nothing but end the lanes that enter it.
    pub fn is_bare_exit(&self, block: Block) -> bool {
        !self.is_callee
            && matches!(&self.blocks[block].insts[..], [end] if end.sources == 0 && end.op.successors().is_empty())
    }

    pub fn type_of(&self, source: Source) -> Type {
        match source {
            Source::Value(value) => self.values[value],
            Source::Const(ty, _) | Source::Undef(ty) => ty,
            Source::Zero(file) => Type::Reg(file),
            Source::Place(place) => Type::Reg(place.file),
            Source::Bank { .. } | Source::Meeting(_) => Type::U32,
        }
    }

    /// The file of a machine value.
    pub fn file(&self, value: Value) -> RegFile {
        match self.values[value] {
            Type::Reg(file) => file,
            portable => panic!("a {portable} value has no register file"),
        }
    }

    /// Puts a new block, which only jumps on, into the edge that `from` branches along to `to`.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let middle = self.new_block();
        let jump = self.inst(Op::Jump(to), &[], &[], self.terminator(from).pos);
        self.blocks[middle].insts.push(jump);
        self.terminator_mut(from).op.redirect(to, middle);
        middle
    }
}
