//! The walk that selects each block, and what it knows about portable values.
//!
//! A portable value becomes one or two *words*. A word is a machine value, a constant or a bank
//! reference; the last two are only loaded where an instruction cannot take them as they are.

use arrayvec::ArrayVec;
use sassafras_ir::analysis::{Cfg, Flow, Uniformity};
use sassafras_ir::{
    Arith, Block, Callee, Form, Function, Id, IdSet, IdVec, Inst, Op, Operand, Pos, Problem,
    Shader, Source, Type, Value,
};
use sassafras_sm::{Features, RegFile};

use crate::Target;
use crate::dead_code::remove_dead_code;
use crate::legalize::Materialized;
use crate::recompute::mark_recomputable;
use crate::reconverge::{Meeting, insert_barriers};
use crate::uniform::general_values;

/// The low and the high word. A narrow value's high word is zero.
pub(crate) type Words = [Source; 2];

pub(crate) const ZERO: Source = Source::Const(Type::U32, 0);

/// Takes expanded and normalised portable IR to [`Form::Selected`].
pub fn select(shader: &mut Shader, target: &Target) -> Result<(), Problem> {
    let limit = target.sm.max_shared_bytes();
    if let Some(variable) =
        shader.shared.variables.iter().find(|variable| variable.offset + variable.bytes > limit)
    {
        let message = format!(
            "{} has {limit} bytes of shared memory, but the shader needs {}",
            target.sm,
            shader.shared.bytes()
        );
        return Err(Problem::unsupported(variable.pos, message));
    }
    let flows = called_flows(shader);
    let mut shared = Shared {
        param_offsets: shader.param_layout().map(|(offset, _)| offset).collect(),
        callee_positions: Vec::new(),
        callees_need_descriptor: false,
    };
    let mut callees = Vec::new();
    for (callee, flow) in std::mem::take(&mut shader.callees).into_iter().zip(&flows) {
        shared.callee_positions.push(callees.len() as u16);
        if let Some(flow) = flow {
            let function = select_function(shader, &callee.function, flow, target, &mut shared);
            callees.push(Callee { function, ..callee });
        }
    }
    let flow = flows[flows.len() - 1].as_ref().expect("the main function runs");
    shader.function = select_function(shader, &shader.function, flow, target, &mut shared);
    shader.callees = callees;
    shader.form = Form::Selected;
    Ok(())
}

/// For each of [`Shader::functions`]: its flow, or `None` if no call of it can be reached.
fn called_flows(shader: &Shader) -> Vec<Option<Flow>> {
    let functions: Vec<&Function> = shader.functions().collect();
    let mut is_called: Vec<bool> = functions.iter().map(|function| !function.is_callee).collect();
    let mut flows = vec![None; functions.len()];
    for (at, function) in functions.into_iter().enumerate().rev() {
        if is_called[at] {
            let order = flows[at].insert(Flow::new(function)).loops.order();
            order
                .iter()
                .flat_map(|&block| function.calls(block))
                .for_each(|callee| is_called[callee] = true);
        }
    }
    flows
}

/// What the selection of all functions shares.
pub(crate) struct Shared {
    pub param_offsets: Vec<u32>,
    /// Where each callee is once those that nothing calls are gone.
    pub callee_positions: Vec<u16>,
    pub callees_need_descriptor: bool,
}

fn select_function(
    shader: &Shader,
    portable: &Function,
    flow: &Flow,
    target: &Target,
    shared: &mut Shared,
) -> Function {
    let uniformity = Uniformity::new(portable, flow);
    let mut function = Selector::new(shader, portable, target, flow, &uniformity, shared).run();

    let renamed = |block: Block| Block::from_index(flow.loops.position(block) as usize);
    let cfg = Cfg::new(&function);
    remove_dead_code(&mut function, &cfg);
    for &from in flow.loops.order() {
        let successors = function.successors(renamed(from));
        for &to in
            successors.iter().filter(|&&to| successors.len() > 1 && cfg.predecessors(to).len() > 1)
        {
            let edge = function.split_edge(renamed(from), to);
            function.blocks[edge].divergent =
                uniformity.is_divergent(from) || uniformity.splits(from);
        }
    }
    let meeting_at = |&block: &Block| {
        Some(Meeting { head: renamed(uniformity.meeting(block)?), block: renamed(block) })
    };
    insert_barriers(
        &mut function,
        &flow.loops.order().iter().filter_map(meeting_at).collect::<Vec<_>>(),
    );
    mark_recomputable(&mut function);
    if function.is_callee {
        function.blocks.values_mut().for_each(|block| block.divergent = true);
    }
    function
}

pub(crate) struct Selector<'a> {
    pub shader: &'a Shader,
    pub portable: &'a Function,
    pub target: &'a Target,
    pub shared: &'a mut Shared,
    flow: &'a Flow,
    uniformity: &'a Uniformity,
    definitions: IdVec<Value, Option<(Block, &'a Inst)>>,
    use_counts: IdVec<Value, u32>,
    words: IdVec<Value, Words>,

    pub out: Function,
    /// The current block's instructions so far.
    pub insts: Vec<Inst>,
    /// What runs before the first block's instructions.
    pub prologue: Vec<Inst>,
    pub materialized: Materialized,
    pub pos: Option<Pos>,
    block: Block,
    /// In a callee: the offset of the instruction to return to.
    pub return_offset: Source,
    /// Whether the function uses uniform registers. The allocator keeps them safe only where loops have
    /// one entry, and only part of the warp may be in a callee.
    pub has_uniforms: bool,
    /// Whether the current block may write them.
    pub converged: bool,
}

impl<'a> Selector<'a> {
    fn new(
        shader: &'a Shader,
        portable: &'a Function,
        target: &'a Target,
        flow: &'a Flow,
        uniformity: &'a Uniformity,
        shared: &'a mut Shared,
    ) -> Self {
        let count = portable.values.len();
        let mut definitions = IdVec::filled(count, None);
        let mut use_counts = IdVec::filled(count, 0);
        for &block in flow.loops.order() {
            for inst in &portable.blocks[block].insts {
                portable.defs(inst).for_each(|value| definitions[value] = Some((block, inst)));
                portable.uses(inst).for_each(|value| use_counts[value] += 1);
            }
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
            definitions,
            use_counts,
            words: IdVec::filled(count, [ZERO; 2]),
            out,
            insts: Vec::new(),
            prologue: Vec::new(),
            materialized: Materialized::default(),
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
    fn run(mut self) -> Function {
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
            self.materialized.forget_block();
            for inst in &self.portable.blocks[block].insts {
                self.pos = inst.pos;
                self.select_inst(inst);
            }
            let renamed = self.renamed(block);
            self.out.blocks[renamed].insts = std::mem::take(&mut self.insts);
        }
        self.out.blocks[Block::ENTRY].insts.splice(..0, self.prologue);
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
            Op::Arith(op) => {
                let args: ArrayVec<Source, 3> = args.iter().map(|arg| arg.source).collect();
                let words = self.arith(op, &args);
                self.portable.defs(inst).for_each(|result| self.define(result, words));
            }
            Op::Param(_) | Op::Builtin(_) | Op::Input(_) => self.read_input(inst),
            Op::Load(access) => self.load(inst, access),
            Op::Store(access) => self.store(inst, access),
            Op::Atomic(op, access) => self.atomic(inst, op, access),
            Op::Barrier => self.barrier(),
            Op::Fence(scope) => self.fence(scope),
            Op::Shuffle(mode) => self.shuffle(inst, mode),
            Op::Vote(mode) => self.vote(inst, mode),
            Op::Image(_) => self.sample(inst),
            Op::InputAtCentroid(_)
            | Op::InputAtOffset(_)
            | Op::Derivative(_)
            | Op::Demote
            | Op::IsHelper => unreachable!("no rule selects {:?}", inst.op),
            Op::Call(callee) => self.call(inst, callee),
            Op::Jump(target) => self.jump(target, args),
            Op::Branch { then, otherwise } => {
                let condition = self.condition(args[0].source);
                let condition = self.predicate(condition, RegFile::P);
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

    fn jump(&mut self, target: Block, args: &[Operand]) {
        let renamed = self.renamed(target);
        let mut words: Vec<Operand> = Vec::new();
        for (&param, arg) in self.portable.blocks[target].params.iter().zip(args) {
            if self.has_one_predecessor(target) {
                self.words[param] = self.words(arg.source);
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

    pub fn words(&self, source: Source) -> Words {
        match source {
            Source::Value(value) => self.words[value],
            Source::Const(Type::Bool, _) | Source::Undef(Type::Bool) => [source, ZERO],
            Source::Const(_, bits) => [(bits as u32).into(), ((bits >> 32) as u32).into()],
            _ => [Source::Undef(Type::U32); 2],
        }
    }

    /// The low word.
    pub fn word(&self, source: Source) -> Source {
        self.words(source)[0]
    }

    /// As many words as the source's type has.
    pub fn split(&self, source: Source) -> impl Iterator<Item = Source> + use<> {
        self.words(source).into_iter().take(self.portable.type_of(source).words())
    }

    /// The source's bits, if they are known by now.
    pub fn constant(&self, source: Source) -> Option<u64> {
        let [low, high] = self.words(source);
        Some(low.constant()? | high.constant()? << 32)
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.use_counts[value] > 0
    }

    /// The operation and operands that make a source which is no constant.
    pub fn definition(&self, source: Source) -> Option<(Arith, ArrayVec<Source, 3>)> {
        let (_, inst) = self.definitions[source.value()?]?;
        let Op::Arith(op) = inst.op else { return None };
        self.constant(source)
            .is_none()
            .then(|| (op, self.portable.args(inst).iter().map(|arg| arg.source).collect()))
    }

    /// As [`Self::definition`], if doing the work again here removes it there.
    pub fn foldable(&self, source: Source) -> Option<(Arith, ArrayVec<Source, 3>)> {
        let value = source.value()?;
        let (block, _) = self.definitions[value]?;
        (block == self.block && self.use_counts[value] == 1).then(|| self.definition(source))?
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
