//! Builds a portable shader, one instruction at a time.

use arrayvec::ArrayVec;

use crate::{
    Access, Arith, AtomicOp, Block, Builtin, Callee, Derivative, Dim, FloatMode, Function, Hint,
    Image, ImageArgs, ImageOp, Input, Lod, Op, Operand, Param, ParamType, Pos, Scope, Shader,
    Shuffle, Source, Stage, Type, Value, Vote,
};

/// Appends instructions to a current block. It checks nothing: [`crate::verify`] does.
#[derive(Clone, Debug)]
pub struct Builder {
    /// The shader so far. Declarations with no method here go straight into it. While a callee is
    /// built, that is its `function`.
    pub shader: Shader,
    /// The position that new instructions get.
    pub pos: Option<Pos>,
    /// The mode that new float operations get. Strict at first.
    pub float: FloatMode,
    block: Block,
    args: Vec<Operand>,
    /// The functions that wait for a callee to be finished, each with its current block.
    suspended: Vec<(Function, Block)>,
}

impl Builder {
    /// Starts in the entry block of an empty shader.
    pub fn new(name: impl Into<String>, stage: Stage) -> Self {
        let mut shader = Shader::new(name, stage);
        shader.function.new_block();
        Self::resume(shader, Block::ENTRY)
    }

    /// Goes on at the end of `block`.
    pub fn resume(shader: Shader, block: Block) -> Self {
        Self {
            shader,
            pos: None,
            float: FloatMode::empty(),
            block,
            args: Vec::new(),
            suspended: Vec::new(),
        }
    }

    pub fn finish(self) -> Shader {
        self.shader
    }

    /// Sets the current function aside, and starts in the entry block of a new callee. That block's
    /// parameters are the callee's arguments.
    pub fn begin_callee(&mut self) {
        let callee = Function { is_callee: true, ..Function::default() };
        self.suspended.push((std::mem::replace(&mut self.shader.function, callee), self.block));
        self.block = self.new_block();
    }

    /// Adds the newest callee to the shader, gives its position, and goes on where it was begun.
    pub fn end_callee(&mut self, name: impl Into<String>, results: Vec<Type>) -> u16 {
        let (outer, block) = self.suspended.pop().expect("a callee has been begun");
        let function = std::mem::replace(&mut self.shader.function, outer);
        self.block = block;
        self.shader.callees.push(Callee { name: name.into(), results, function, pos: self.pos });
        (self.shader.callees.len() - 1) as u16
    }

    pub fn new_block(&mut self) -> Block {
        self.shader.function.new_block()
    }

    pub fn current_block(&self) -> Block {
        self.block
    }

    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
    }

    pub fn block_param(&mut self, block: Block, ty: Type) -> Value {
        let value = self.shader.function.values.push(ty);
        self.shader.function.blocks[block].params.push(value);
        value
    }

    /// Declares where the lanes that part at `header` meet again.
    pub fn set_merge(&mut self, header: Block, merge: Block, continue_at: Option<Block>) {
        let header = &mut self.shader.function.blocks[header];
        (header.merge, header.continue_at) = (Some(merge), continue_at);
    }

    /// Says how often, in proportion, a lane takes each way of the current block's branch.
    pub fn set_weights(&mut self, then: u32, otherwise: u32) {
        self.shader.function.blocks[self.block].weights = Some([then, otherwise]);
    }

    /// Notes a wish for the loop that `header` heads, or for its branch.
    pub fn set_hint(&mut self, header: Block, hint: Hint) {
        self.shader.function.blocks[header].hint = Some(hint);
    }

    pub fn type_of(&self, source: impl Into<Source>) -> Type {
        self.shader.function.type_of(source.into())
    }

    /// Appends any instruction, with `count` results, at most four, of type `ty`.
    pub fn emit(&mut self, op: Op, ty: Type, count: usize, args: &[Source]) -> ArrayVec<Value, 4> {
        self.emit_joined(op, ty, count, &[args])
    }

    /// As [`Self::emit`], with the arguments in several parts.
    fn emit_joined(
        &mut self,
        op: Op,
        ty: Type,
        count: usize,
        args: &[&[Source]],
    ) -> ArrayVec<Value, 4> {
        let function = &mut self.shader.function;
        let values: ArrayVec<Value, 4> = (0..count).map(|_| function.values.push(ty)).collect();
        let results: ArrayVec<Operand, 4> = values.iter().map(|&value| value.into()).collect();
        self.append(op, &results, args);
        values
    }

    fn append(&mut self, op: Op, results: &[Operand], args: &[&[Source]]) {
        let function = &mut self.shader.function;
        self.args.clear();
        args.iter().for_each(|part| self.args.extend(part.iter().map(|&arg| Operand::from(arg))));
        let mut inst = function.inst(op, results, &self.args, self.pos);
        if matches!(op, Op::Arith(op) if op.is_float()) {
            inst.float = self.float;
        }
        function.blocks[self.block].insts.push(inst);
    }

    fn emit_value(&mut self, op: Op, ty: Type, args: &[Source]) -> Value {
        self.emit(op, ty, 1, args)[0]
    }

    fn emit_effect(&mut self, op: Op, args: &[Source]) {
        self.emit(op, Type::U32, 0, args);
    }

    /// Makes the newest load, store or demotion run only where `guard` holds. Elsewhere a load gives `kept`.
    pub fn guard_last(&mut self, guard: impl Into<Source>, kept: &[Source]) {
        let function = &mut self.shader.function;
        let mut inst = function.blocks[self.block].insts.pop().expect("an instruction to guard");
        let kept: ArrayVec<Operand, 4> = kept.iter().map(|&source| source.into()).collect();
        function.add_guard(&mut inst, &kept, guard.into().into());
        function.blocks[self.block].insts.push(inst);
    }

    pub fn arith(&mut self, op: Arith, args: &[Source]) -> Value {
        let ty = op.signature().result_type(args.iter().map(|&arg| self.type_of(arg)));
        self.emit_value(Op::Arith(op), ty, args)
    }

    pub fn unary(&mut self, op: Arith, a: impl Into<Source>) -> Value {
        self.arith(op, &[a.into()])
    }

    pub fn binary(&mut self, op: Arith, a: impl Into<Source>, b: impl Into<Source>) -> Value {
        self.arith(op, &[a.into(), b.into()])
    }

    pub fn ternary(
        &mut self,
        op: Arith,
        a: impl Into<Source>,
        b: impl Into<Source>,
        c: impl Into<Source>,
    ) -> Value {
        self.arith(op, &[a.into(), b.into(), c.into()])
    }

    /// Declares the next parameter, and reads it.
    pub fn param(&mut self, name: &str, ty: ParamType) -> Value {
        let index = self.shader.params.len() as u16;
        self.shader.params.push(Param::new(name, ty));
        let value = self.emit_value(Op::Param(index), ty.value_type(), &[]);
        self.shader.function.value_names.set(value, name);
        value
    }

    /// Declares the next input, and reads it.
    pub fn input(&mut self, input: Input) -> ArrayVec<Value, 4> {
        let op = Op::Input(self.shader.inputs.len() as u8);
        let values = self.emit(op, input.ty, input.components.into(), &[]);
        self.shader.inputs.push(input);
        values
    }

    pub fn builtin(&mut self, builtin: Builtin) -> Value {
        self.emit_value(Op::Builtin(builtin), builtin.ty(), &[])
    }

    pub fn load(
        &mut self,
        access: impl Into<Access>,
        ty: Type,
        count: usize,
        address: impl Into<Source>,
    ) -> ArrayVec<Value, 4> {
        self.emit(Op::Load(access.into()), ty, count, &[address.into()])
    }

    pub fn store(
        &mut self,
        access: impl Into<Access>,
        address: impl Into<Source>,
        data: &[Source],
    ) {
        self.emit_joined(Op::Store(access.into()), Type::U32, 0, &[&[address.into()], data]);
    }

    pub fn atomic(
        &mut self,
        op: AtomicOp,
        access: impl Into<Access>,
        address: impl Into<Source>,
        operands: &[Source],
    ) -> Value {
        let ty = operands.first().map_or(Type::U32, |&operand| self.type_of(operand));
        self.emit_joined(Op::Atomic(op, access.into()), ty, 1, &[&[address.into()], operands])[0]
    }

    pub fn barrier(&mut self) {
        self.emit_effect(Op::Barrier, &[]);
    }

    pub fn fence(&mut self, scope: Scope) {
        self.emit_effect(Op::Fence(scope), &[]);
    }

    pub fn shuffle(
        &mut self,
        mode: Shuffle,
        value: impl Into<Source>,
        lane: impl Into<Source>,
    ) -> Value {
        let value = value.into();
        self.emit_value(Op::Shuffle(mode), self.type_of(value), &[value, lane.into()])
    }

    pub fn vote(&mut self, mode: Vote, condition: impl Into<Source>) -> Value {
        let ty = if mode == Vote::Ballot { Type::U32 } else { Type::Bool };
        self.emit_value(Op::Vote(mode), ty, &[condition.into()])
    }

    /// Samples a 2D image at `level`, or else at the level that the quad implies.
    pub fn sample(
        &mut self,
        texture: impl Into<Source>,
        [u, v]: [Source; 2],
        level: Option<Source>,
    ) -> ArrayVec<Value, 4> {
        let lod = if level.is_some() { Lod::Explicit } else { Lod::Implicit };
        let args = ImageArgs {
            handle: &[texture.into()],
            coordinates: &[u, v],
            lod: level.as_slice(),
            ..ImageArgs::default()
        };
        self.image(Image::new(ImageOp::Sample, Dim::D2, false).with_lod(lod), Type::F32, args)
    }

    /// Any operation on an image, with results of type `ty`. Gradients that the hardware cannot take
    /// become an explicit level.
    pub fn image(&mut self, image: Image, ty: Type, args: ImageArgs<Source>) -> ArrayVec<Value, 4> {
        if image.lod == Lod::Gradients && !image.has_native_gradients() {
            let level = self.level_from_gradients(image, args);
            let image = Image { lod: Lod::Explicit, min_lod: false, ..image };
            return self.image(image, ty, ImageArgs { lod: &[level], min_lod: &[], ..args });
        }
        self.emit_joined(Op::Image(image), ty, image.result_count(), &args.roles())
    }

    pub fn derivative(&mut self, kind: Derivative, value: impl Into<Source>) -> Value {
        self.emit_value(Op::Derivative(kind), Type::F32, &[value.into()])
    }

    pub fn demote(&mut self) {
        self.emit_effect(Op::Demote, &[]);
    }

    pub fn is_helper(&mut self) -> Value {
        self.emit_value(Op::IsHelper, Type::Bool, &[])
    }

    /// Calls the callee at this position, and gives what it returns.
    pub fn call(&mut self, callee: u16, args: &[Source]) -> Vec<Value> {
        let Shader { callees, function, .. } = &mut self.shader;
        let types = callees.get(usize::from(callee)).map_or(&[][..], |callee| &callee.results);
        let values: Vec<Value> = types.iter().map(|&ty| function.values.push(ty)).collect();
        let results: Vec<Operand> = values.iter().map(|&value| value.into()).collect();
        self.append(Op::Call(callee), &results, &[args]);
        values
    }

    pub fn jump(&mut self, target: Block, args: &[Source]) {
        self.emit_effect(Op::Jump(target), args);
    }

    pub fn branch(&mut self, condition: impl Into<Source>, then: Block, otherwise: Block) {
        self.emit_effect(Op::Branch { then, otherwise }, &[condition.into()]);
    }

    pub fn ret(&mut self, outputs: &[Source]) {
        self.emit_effect(Op::Return, outputs);
    }

    pub fn discard(&mut self) {
        self.emit_effect(Op::Discard, &[]);
    }
}
