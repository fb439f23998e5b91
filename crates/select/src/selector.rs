//! The walk that selects each block, and what it knows about portable values.
//!
//! A portable value becomes one or two *words*. A word is a machine value, a constant or a bank
//! reference; the last two are only loaded where an instruction cannot take them as they are.

use sassafras_ir::analysis::{Cfg, Flow, Uniformity};
use sassafras_ir::{
    Arith, Bits, Block, FloatMode, Function, Id, IdSet, IdVec, Inst, Op, Operand, Pos, Shader,
    Source, Type, Value,
};
use sassafras_sm::{Features, RegFile};
use std::ops::Deref;

use crate::Target;
use crate::dead_code::remove_dead_code;
use crate::functions::Shared;
use crate::materialize::Materialized;
use crate::rules::bytes::Provenance;
use crate::uniform::general_values;

/// The low and the high word. A narrow value's high word is zero, and an `F16` is the lower half of
/// its word.
pub(crate) type Words = [Source; 2];

/// The operands of a portable operation that only computes.
#[derive(Clone, Copy)]
pub(crate) struct Args {
    all: [Source; 3],
    count: usize,
}

impl Args {
    fn new(operands: &[Operand]) -> Self {
        let source = |at: usize| operands.get(at).map_or(ZERO, |operand| operand.source);
        Self { all: [source(0), source(1), source(2)], count: operands.len() }
    }
}

impl Deref for Args {
    type Target = [Source];

    fn deref(&self) -> &[Source] {
        &self.all[..self.count]
    }
}

pub(crate) const ZERO: Source = Source::Const(Type::U32, Bits(0));

pub(crate) struct Selector<'a> {
    pub shader: &'a Shader,
    pub portable: &'a Function,
    pub target: &'a Target,
    pub shared: &'a mut Shared,
    pub flow: &'a Flow,
    uniformity: &'a Uniformity,
    /// For the values that arithmetic makes, unless they turned out to be constant.
    definitions: IdVec<Value, Option<(Block, &'a Inst)>>,
    use_counts: IdVec<Value, u32>,
    words: IdVec<Value, Words>,
    pub provenance: Provenance,

    pub out: Function,
    /// The current block's instructions so far.
    pub insts: Vec<Inst>,
    /// What runs before the first block's instructions.
    pub prologue: Vec<Inst>,
    pub materialized: Materialized,
    /// The results of loads that must happen even if nothing uses them.
    pub kept: Vec<Value>,
    pub pos: Option<Pos>,
    /// The mode of the operation that is being selected.
    pub mode: FloatMode,
    pub block: Block,
    /// In a callee: the offset of the instruction to return to.
    pub return_offset: Source,
    /// Whether the function uses uniform registers. The allocator keeps them safe only where loops have
    /// one entry, and only part of the warp may be in a callee.
    pub has_uniforms: bool,
    /// Whether the current block may write them.
    pub converged: bool,
}

impl<'a> Selector<'a> {
    pub fn new(
        shader: &'a Shader,
        portable: &'a Function,
        target: &'a Target,
        flow: &'a Flow,
        uniformity: &'a Uniformity,
        shared: &'a mut Shared,
    ) -> Self {
        let count = portable.values.len();
        let mut use_counts = IdVec::filled(count, 0);
        for inst in flow.loops.order().iter().flat_map(|&block| &portable.blocks[block].insts) {
            portable.uses(inst).for_each(|value| use_counts[value] += 1);
        }
        let mut out = Function { is_callee: portable.is_callee, ..Function::default() };
        out.operands.reserve(2 * portable.operands.len());
        Self {
            shader,
            portable,
            target,
            shared,
            flow,
            uniformity,
            definitions: IdVec::filled(count, None),
            use_counts,
            words: IdVec::filled(count, [ZERO; 2]),
            out,
            insts: Vec::new(),
            prologue: Vec::new(),
            materialized: Materialized::default(),
            provenance: Provenance::new(count),
            kept: Vec::new(),
            mode: FloatMode::empty(),
            pos: None,
            block: Block::ENTRY,
            return_offset: ZERO,
            has_uniforms: target.sm.has(Features::UNIFORM_DATAPATH)
                && flow.loops.is_reducible()
                && !portable.is_callee,
            converged: false,
        }
    }

    /// The reachable blocks are numbered anew, by their position.
    pub fn run(mut self) -> Function {
        let general =
            self.has_uniforms.then(|| general_values(self.portable, self.flow, self.uniformity));
        self.flow
            .loops
            .order()
            .iter()
            .for_each(|&block| self.declare_block(block, general.as_ref()));
        if self.portable.is_callee {
            self.enter();
        } else if self.shared.callees_need_descriptor {
            self.descriptor();
        }
        for &block in self.flow.loops.order() {
            self.block = block;
            self.converged = self.has_uniforms && !self.uniformity.is_divergent(block);
            let insts = &self.portable.blocks[block].insts;
            self.insts.reserve(insts.len() + insts.len() / 2);
            for inst in insts {
                (self.pos, self.mode) = (inst.pos, inst.float);
                self.select_inst(inst);
            }
            let renamed = self.renamed(block);
            self.out.blocks[renamed].insts = std::mem::take(&mut self.insts);
        }
        self.out.blocks[Block::ENTRY].insts.splice(..0, self.prologue);
        let cfg = Cfg::new(&self.out);
        remove_dead_code(&mut self.out, &cfg, self.kept);
        self.out
    }

    fn renamed(&self, block: Block) -> Block {
        Block::from_index(self.flow.loops.position(block) as usize)
    }

    fn has_one_predecessor(&self, block: Block) -> bool {
        self.flow.cfg.predecessors(block).len() == 1
    }

    fn declare_block(&mut self, block: Block, general: Option<&IdSet<Value>>) {
        let new = self.out.new_block();
        let data = &mut self.out.blocks[new];
        data.divergent = self.uniformity.is_divergent(block);
        data.splits = self.uniformity.splits(block);
        data.weights = self.portable.blocks[block].weights;
        if let Some(name) = self.portable.block_names.get(block) {
            self.out.block_names.set(new, name);
        }
        if block == Block::ENTRY || self.has_one_predecessor(block) {
            return;
        }
        for &param in &self.portable.blocks[block].params {
            let ty = self.portable.values[param];
            let file =
                file_for(ty == Type::Bool, general.is_some_and(|general| !general.contains(param)));
            let mut words = [ZERO; 2];
            for word in &mut words[..ty.words()] {
                let value = self.out.values.push(Type::Reg(file));
                self.out.blocks[new].params.push(value);
                *word = value.into();
            }
            self.define(param, words);
        }
    }

    fn select_inst(&mut self, inst: &'a Inst) {
        let args = self.portable.args(inst);
        match inst.op {
            Op::Arith(op) => self.select_arith(inst, op),
            Op::Param(index) => self.param(inst, index),
            Op::Builtin(builtin) => {
                let word = self.builtin(builtin);
                self.define_results(inst, [word]);
            }
            Op::Input(index) | Op::InputAtCentroid(index) | Op::InputAtOffset(index) => {
                self.input(inst, &self.shader.inputs[usize::from(index)])
            }
            Op::Load(access) => self.load(inst, access),
            Op::Store(access) => self.store(inst, access),
            Op::Atomic(op, access) => self.atomic(inst, op, access),
            Op::Barrier => self.barrier(),
            Op::Fence(scope) => self.fence(scope),
            Op::Shuffle(mode) => self.shuffle(inst, mode),
            Op::Vote(mode) => self.vote(inst, mode),
            Op::Image(image) => self.image(inst, image),
            Op::Derivative(kind) => self.derivative(inst, kind),
            Op::Demote => self.demote(inst),
            Op::IsHelper => self.is_helper(inst),
            Op::Call(callee) => self.call(inst, callee),
            Op::Jump(target) => self.jump(target, args),
            Op::Branch { then, otherwise } => {
                let condition = self.condition(args[0].source);
                let is_uniform = self.converged
                    && self.target.branches_on_uniforms()
                    && self.file(condition.source) == Some(RegFile::UP);
                let condition = self.predicate(condition, file_for(true, is_uniform));
                self.end_block(
                    Op::Branch { then: self.renamed(then), otherwise: self.renamed(otherwise) },
                    &[condition],
                );
            }
            Op::Return => {
                let outputs = if self.portable.is_callee {
                    self.return_operands(args)
                } else {
                    self.write_outputs(args)
                };
                self.end_block(Op::Return, &outputs);
            }
            Op::Discard => self.end_block(Op::Discard, &[]),
            Op::Copy | Op::Swap | Op::Enter | Op::PackBit(_) | Op::TestBit(_) | Op::Machine(..) => {
                unreachable!("the verifier keeps machine instructions out of portable IR")
            }
        }
    }

    fn select_arith(&mut self, inst: &'a Inst, op: Arith) {
        let Some(result) = self.portable.results(inst)[0].value().filter(|&it| self.is_used(it))
        else {
            return;
        };
        let words = self.define_arith(result, op, &Args::new(self.portable.sources(inst)));
        self.define(result, words);
        if self.constant(result.into()).is_none() {
            self.definitions[result] = Some((self.block, inst));
        }
    }

    fn jump(&mut self, target: Block, args: &[Operand]) {
        let renamed = self.renamed(target);
        let mut words: Vec<Operand> = Vec::new();
        for (&param, arg) in self.portable.blocks[target].params.iter().zip(args) {
            if self.has_one_predecessor(target) {
                self.define(param, self.words(arg.source));
                continue;
            }
            for word in self.split(arg.source) {
                let file = self.out.file(self.out.blocks[renamed].params[words.len()]);
                words.push(
                    if word.value().is_some() { self.in_file(word, file) } else { word }.into(),
                );
            }
        }
        self.end_block(Op::Jump(renamed), &words);
    }

    fn end_block(&mut self, op: Op, sources: &[Operand]) {
        self.insts.push(self.out.inst(op, &[], sources, self.pos));
    }

    pub fn define(&mut self, value: Value, words: Words) {
        self.words[value] = words;
        if let (Some(name), Some(word)) = (self.portable.value_names.get(value), words[0].value()) {
            self.out.value_names.set(word, name);
        }
    }

    /// Shares `words` out among the instruction's results.
    pub fn define_results(&mut self, inst: &Inst, words: impl IntoIterator<Item = Source>) {
        self.define_all(self.portable.defs(inst), words);
    }

    pub fn define_all(
        &mut self,
        values: impl Iterator<Item = Value>,
        words: impl IntoIterator<Item = Source>,
    ) {
        let mut words = words.into_iter();
        for value in values {
            let mut own = [ZERO; 2];
            own[..self.portable.values[value].words()]
                .fill_with(|| words.next().expect("a word for each result"));
            self.define(value, own);
        }
    }

    #[inline]
    pub fn words(&self, source: Source) -> Words {
        match source {
            Source::Value(value) => self.words[value],
            Source::Const(Type::Bool, _) | Source::Undef(Type::Bool) => [source, ZERO],
            Source::Const(_, Bits(bits)) => [(bits as u32).into(), ((bits >> 32) as u32).into()],
            _ => [Source::Undef(Type::U32); 2],
        }
    }

    /// The low word.
    #[inline]
    pub fn word(&self, source: Source) -> Source {
        self.words(source)[0]
    }

    /// As many words as the source's type has.
    pub fn split(&self, source: Source) -> impl Iterator<Item = Source> + use<> {
        self.words(source).into_iter().take(self.portable.type_of(source).words())
    }

    /// The source's bits, if they are known by now.
    #[inline]
    pub fn constant(&self, source: Source) -> Option<u64> {
        let Source::Value(value) = source else { return source.constant() };
        let [low, high] = &self.words[value];
        Some((low.constant()? | high.constant()? << 32) & self.portable.values[value].mask())
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.use_counts[value] > 0
    }

    /// The operation and operands that make a source which is no constant.
    #[inline]
    pub fn definition(&self, source: Source) -> Option<(Arith, Args)> {
        let (_, inst) = self.definitions[source.value()?]?;
        let Op::Arith(op) = inst.op else { return None };
        Some((op, Args::new(self.portable.sources(inst))))
    }

    /// The mode of the instruction that makes a source.
    pub fn mode_of(&self, source: Source) -> FloatMode {
        let definition = source.value().and_then(|value| self.definitions[value]);
        definition.map_or(FloatMode::empty(), |(_, inst)| inst.float)
    }

    /// Whether arithmetic in the current block makes the source.
    pub fn is_local(&self, source: Source) -> bool {
        let definition = source.value().and_then(|value| self.definitions[value]);
        definition.is_some_and(|(block, _)| block == self.block)
    }

    /// As [`Self::definition`], if doing the work again here removes it there.
    pub fn foldable(&self, source: Source) -> Option<(Arith, Args)> {
        (self.use_counts[source.value()?] == 1 && self.is_local(source))
            .then(|| self.definition(source))?
    }

    /// As [`Self::foldable`], or with other users too if one operand is a constant. The other operand
    /// then takes the result's place among the live values, and the work goes once all users do it.
    pub fn repeatable(&self, source: Source) -> Option<(Arith, Args)> {
        let (op, args) = self.is_local(source).then(|| self.definition(source))??;
        let has_constant = || args.iter().any(|&arg| self.rank(self.word(arg)) > 1);
        (self.use_counts[source.value()?] == 1 || has_constant()).then_some((op, args))
    }
}

pub(crate) fn file_for(predicate: bool, uniform: bool) -> RegFile {
    match (predicate, uniform) {
        (false, false) => RegFile::R,
        (false, true) => RegFile::UR,
        (true, false) => RegFile::P,
        (true, true) => RegFile::UP,
    }
}
