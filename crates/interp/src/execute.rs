//! Runs a warp's instructions, but for those on memory, images and inputs.

use sassafras_ir::{Arith, Block, Derivative, FloatMode, Inst, Op, Operand, Shuffle, Type, Vote};

use crate::fault::Stop;
use crate::warp::{LANES, Warp, lanes};
use crate::{Cause, Fault, Run};

/// A jump may pass any number of values, so each so many count as one more instruction.
const OPERANDS_PER_STEP: u64 = 32;

/// The value of an operand that must be defined. `role` names it in the fault.
pub(crate) fn need(
    warp: &Warp,
    operand: &Operand,
    lane: usize,
    role: &'static str,
) -> Result<u64, Stop> {
    warp.read(operand.source, lane).ok_or((lane, Cause::Undefined(role)))
}

/// The running lanes in which `condition` holds.
pub(crate) fn holding(warp: &Warp, condition: &Operand, role: &'static str) -> Result<u32, Stop> {
    lanes(warp.active).map(|lane| Ok((need(warp, condition, lane, role)? as u32) << lane)).sum()
}

impl Run<'_> {
    /// Runs `warp` until it ends, or, giving true, until it waits at a barrier.
    pub(crate) fn resume(&mut self, warp: &mut Warp) -> Result<bool, Fault> {
        loop {
            let inst = &self.function(warp).blocks[warp.block].insts[warp.next];
            warp.next += 1;
            self.execute(warp, inst).map_err(|(lane, cause)| self.fault(warp, lane, cause))?;
            if inst.op == Op::Barrier {
                return Ok(true);
            } else if inst.op.is_terminator() && !warp.take_turn() {
                return Ok(false);
            }
        }
    }

    fn execute(&mut self, warp: &mut Warp, inst: &Inst) -> Result<(), Stop> {
        let function = self.function(warp);
        let args = function.args(inst);
        self.group.steps += 1 + args.len() as u64 / OPERANDS_PER_STEP;
        if self.group.steps > self.options.step_limit {
            return Err((warp.first_lane(), Cause::Hang(self.options.step_limit)));
        }
        match inst.op {
            Op::Arith(op) => {
                let types = args.iter().map(|arg| function.type_of(arg.source));
                let generic = op.signature().generic_type(types);
                self.define(warp, inst, |warp, lane, _| {
                    self.arith((op, inst.float), generic, args, warp, lane)
                });
            }
            Op::Param(index) => self.define(warp, inst, |_, _, _| self.params[usize::from(index)]),
            Op::Builtin(builtin) => {
                self.define(warp, inst, |warp, lane, _| self.builtin(builtin, warp, lane));
            }
            Op::Input(index) | Op::InputAtCentroid(index) | Op::InputAtOffset(index) => {
                let input = &self.shader.inputs[usize::from(index)];
                self.define(warp, inst, |warp, lane, component| {
                    self.input(
                        input,
                        component,
                        self.input_offset(input, inst.op, args, warp, lane)?,
                        warp.first_invocation + lane,
                    )
                });
            }
            Op::Load(access) => self.load(warp, inst, access)?,
            Op::Store(access) => self.store(warp, inst, access)?,
            Op::Atomic(op, access) => self.atomic(warp, inst, op, access)?,
            Op::Barrier => {
                if let Some(lane) = lanes(warp.stragglers(&self.shader.function)).next() {
                    return Err((lane, Cause::MissedBarrier));
                }
            }
            // Every access is seen by all threads at once.
            Op::Fence(_) | Op::Discard => {}
            Op::Shuffle(mode) => {
                self.define(warp, inst, |warp, lane, _| shuffle(mode, args, warp, lane))
            }
            Op::Vote(mode) => {
                let ballot = holding(warp, &args[0], "vote").ok();
                self.define(warp, inst, |warp, _, _| Some(vote(mode, ballot?, warp.active)));
            }
            Op::Image(image) => self.image(warp, inst, image)?,
            Op::Derivative(kind) => {
                self.define(warp, inst, |warp, lane, _| derivative(kind, &args[0], warp, lane))
            }
            Op::Demote => warp.helpers |= self.enabled(warp, inst)?,
            Op::IsHelper => {
                self.define(warp, inst, |warp, lane, _| Some((warp.helpers >> lane & 1).into()))
            }
            Op::Jump(target) => self.jump(warp, target, args),
            Op::Branch { then, otherwise } => {
                let taken = holding(warp, &args[0], "condition")?;
                warp.send(&self.routines[warp.function].flow, taken, then);
                warp.send(&self.routines[warp.function].flow, warp.active & !taken, otherwise);
            }
            Op::Call(callee) => {
                let callee = usize::from(callee);
                let params = &self.routines[callee].function.blocks[Block::ENTRY].params;
                warp.hand_over(args, callee, params.iter().copied());
                warp.call(callee);
            }
            Op::Return if function.is_callee => self.return_results(warp, args),
            Op::Return => self.record_outputs(warp, args)?,
            Op::Copy | Op::Swap | Op::Enter | Op::PackBit(_) | Op::TestBit(_) | Op::Machine(..) => {
                unreachable!("the shader is portable")
            }
        }
        Ok(())
    }

    /// Sets each result in each running lane, from the lane and the result's position.
    pub(crate) fn define(
        &self,
        warp: &mut Warp,
        inst: &Inst,
        compute: impl Fn(&Warp, usize, usize) -> Option<u64>,
    ) {
        for (component, value) in self.function(warp).defs(inst).enumerate() {
            for lane in lanes(warp.active) {
                warp.write(value, lane, compute(warp, lane, component));
            }
        }
    }

    fn arith(
        &self,
        (op, mode): (Arith, FloatMode),
        generic: Type,
        args: &[Operand],
        warp: &Warp,
        lane: usize,
    ) -> Option<u64> {
        let read = |at: usize| args.get(at).map_or(Some(0), |arg| warp.read(arg.source, lane));
        match op {
            Arith::Select => read(if read(0)? != 0 { 1 } else { 2 }),
            Arith::And if generic == Type::Bool && [read(0), read(1)].contains(&Some(0)) => Some(0),
            Arith::Or if generic == Type::Bool && [read(0), read(1)].contains(&Some(1)) => Some(1),
            Arith::UDiv | Arith::URem | Arith::SDiv | Arith::SRem if read(1)? == 0 => None,
            _ if self.options.exact && op.is_approximate() => None,
            _ => Some(op.eval_in(mode, generic, [read(0)?, read(1)?, read(2)?])),
        }
    }

    fn jump(&self, warp: &mut Warp, target: Block, args: &[Operand]) {
        let params = &self.function(warp).blocks[target].params;
        let mut passed = Vec::with_capacity(args.len());
        for lane in lanes(warp.active) {
            passed.extend(args.iter().map(|arg| warp.read(arg.source, lane)));
            for (&param, bits) in params.iter().zip(passed.drain(..)) {
                warp.write(param, lane, bits);
            }
        }
        warp.send(&self.routines[warp.function].flow, warp.active, target);
    }

    fn return_results(&self, warp: &mut Warp, results: &[Operand]) {
        let (caller, block, next) = warp.points().nth(1).expect("a callee has a caller");
        let function = self.routines[caller].function;
        warp.hand_over(results, caller, function.defs(&function.blocks[block].insts[next - 1]));
    }

    fn record_outputs(&mut self, warp: &Warp, args: &[Operand]) -> Result<(), Stop> {
        for lane in lanes(warp.active & !warp.helpers) {
            let words = args.iter().map(|arg| Ok(need(warp, arg, lane, "output")? as u32));
            if let Some(output) = self.outputs.get_mut(warp.first_invocation + lane) {
                *output = Some(words.collect::<Result<_, Stop>>()?);
            }
        }
        Ok(())
    }
}

fn derivative(kind: Derivative, operand: &Operand, warp: &Warp, lane: usize) -> Option<u64> {
    let corner = lane & !3;
    let (from, step) = match kind {
        Derivative::CoarseX => (corner, 1),
        Derivative::CoarseY => (corner, 2),
        Derivative::FineX => (lane & !1, 1),
        Derivative::FineY => (lane & !2, 2),
        _ => unreachable!("{kind:?} has no meaning here"),
    };
    let read =
        |lane| warp.read(operand.source, lane).filter(|_| warp.active >> corner & 0xf == 0xf);
    Some(Arith::FSub.eval(Type::F32, [read(from + step)?, read(from)?, 0]))
}

fn shuffle(mode: Shuffle, args: &[Operand], warp: &Warp, lane: usize) -> Option<u64> {
    let operand = warp.read(args[1].source, lane)? as usize % LANES;
    let from = match mode {
        Shuffle::Index => operand,
        Shuffle::Up => lane.checked_sub(operand).unwrap_or(lane),
        Shuffle::Down if lane + operand < LANES => lane + operand,
        Shuffle::Down => lane,
        Shuffle::Xor => lane ^ operand,
        Shuffle::Quad => lane & !3 | operand & 3,
        _ => unreachable!("{mode:?} has no meaning here"),
    };
    warp.read_across(args[0].source, from)
}

fn vote(mode: Vote, ballot: u32, active: u32) -> u64 {
    match mode {
        Vote::All => (ballot == active).into(),
        Vote::Any => (ballot != 0).into(),
        Vote::Ballot => ballot.into(),
        _ => unreachable!("{mode:?} has no meaning here"),
    }
}
