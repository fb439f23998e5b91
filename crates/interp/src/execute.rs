//! Runs a warp's instructions, but for memory accesses.

use std::array;

use sassafras_ir::{Arith, Block, Builtin, Inst, Lod, Op, Operand, Shuffle, Stage, Type, Vote};
use sassafras_workload::{Arg, Attributes, Texture, Work, buffer_address, texture_handle};

use crate::fault::Stop;
use crate::warp::{LANES, Warp, lanes};
use crate::{Cause, Fault, Run, texture};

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
        self.group.steps += 1;
        if self.group.steps > self.options.step_limit {
            return Err((warp.first_lane(), Cause::Hang(self.options.step_limit)));
        }
        let function = self.function(warp);
        let args = function.args(inst);
        match inst.op {
            Op::Arith(op) => {
                let types = args.iter().map(|arg| function.type_of(arg.source));
                let generic = op.signature().generic_type(types);
                self.define(warp, inst, |warp, lane, _| self.arith(op, generic, args, warp, lane));
            }
            Op::Param(index) => self.define(warp, inst, |_, _, _| Some(self.param(index))),
            Op::Builtin(builtin) => {
                self.define(warp, inst, |warp, lane, _| self.builtin(builtin, warp, lane));
            }
            Op::Input(index) => {
                let location = usize::from(self.shader.inputs[usize::from(index)].location);
                self.define(warp, inst, |warp, lane, component| {
                    Some(self.attributes(warp.first_invocation + lane)?[location][component].into())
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
            Op::Image(image) => self.sample(warp, inst, image.lod)?,
            Op::InputAtCentroid(_)
            | Op::InputAtOffset(_)
            | Op::Derivative(_)
            | Op::Demote
            | Op::IsHelper => return Err((warp.first_lane(), Cause::Undefined("operation"))),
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
    fn define(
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
        op: Arith,
        generic: Type,
        args: &[Operand],
        warp: &Warp,
        lane: usize,
    ) -> Option<u64> {
        let read = |at: usize| args.get(at).map_or(Some(0), |arg| warp.read(arg.source, lane));
        match op {
            Arith::Select => read(if read(0)? != 0 { 1 } else { 2 }),
            Arith::UDiv | Arith::URem | Arith::SDiv | Arith::SRem if read(1)? == 0 => None,
            _ if self.options.exact && op.is_approximate() => None,
            _ => Some(op.eval(generic, [read(0)?, read(1)?, read(2)?])),
        }
    }

    fn param(&self, index: u16) -> u64 {
        match self.workload.args[usize::from(index)] {
            Arg::Bits32(bits) => bits.into(),
            Arg::Bits64(bits) => bits,
            Arg::Buffer(buffer) => buffer_address(buffer),
            Arg::Texture(texture) => texture_handle(texture).into(),
        }
    }

    fn attributes(&self, invocation: usize) -> Option<&Attributes> {
        match &self.workload.work {
            Work::Grid(_) => None,
            Work::Vertices { vertices, .. } => Some(&vertices[invocation]),
            Work::Quads(quads) => Some(&quads[invocation / 4][invocation % 4].inputs),
        }
    }

    fn builtin(&self, builtin: Builtin, warp: &Warp, lane: usize) -> Option<u64> {
        let invocation = warp.first_invocation + lane;
        let number = invocation as u32;
        let size =
            if let Stage::Compute { workgroup } = self.shader.stage { workgroup } else { [1; 3] };
        let local = [number % size[0], number / size[0] % size[1], number / size[0] / size[1]];
        let word = match (builtin, &self.workload.work) {
            (Builtin::LaneId, _) => lane as u32,
            (Builtin::LocalId(axis), _) => local[axis as usize],
            (Builtin::WorkgroupId(axis), _) => self.group.id?[axis as usize],
            (Builtin::GlobalId(axis), _) => {
                let axis = axis as usize;
                self.group.id?[axis].wrapping_mul(size[axis]).wrapping_add(local[axis])
            }
            (Builtin::WorkgroupCount(axis), Work::Grid(grid)) => grid[axis as usize],
            (Builtin::VertexIndex, _) => number,
            (Builtin::InstanceIndex, Work::Vertices { instance, .. }) => *instance,
            (Builtin::FragCoord(axis), Work::Quads(quads)) => {
                quads[invocation / 4][invocation % 4].coord[axis as usize].to_bits()
            }
            (Builtin::FragInverseW, Work::Quads(quads)) => {
                quads[invocation / 4][invocation % 4].coord[3].to_bits()
            }
            _ => unreachable!("the verifier admits {builtin:?} only in its own stage"),
        };
        Some(word.into())
    }

    fn sample(&self, warp: &mut Warp, inst: &Inst, lod: Lod) -> Result<(), Stop> {
        let args = self.function(warp).args(inst);
        let mut colours = [None; LANES];
        for lane in lanes(warp.active) {
            let handle = need(warp, &args[0], lane, "texture")? as u32;
            let mut textures = self.workload.textures.iter().enumerate();
            let (_, texture) = textures
                .find(|&(index, _)| texture_handle(index) == handle)
                .ok_or((lane, Cause::NoTexture(handle)))?;
            let is_exact_enough = !(self.options.exact && texture.linear);
            colours[lane] = colour(texture, lod, args, warp, lane).filter(|_| is_exact_enough);
        }
        self.define(warp, inst, |_, lane, channel| Some(colours[lane]?[channel].to_bits().into()));
        Ok(())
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
        for lane in lanes(warp.active) {
            let words = args.iter().map(|arg| Ok(need(warp, arg, lane, "output")? as u32));
            if let Some(output) = self.outputs.get_mut(warp.first_invocation + lane) {
                *output = Some(words.collect::<Result<_, Stop>>()?);
            }
        }
        Ok(())
    }
}

/// What `operand` is in another lane, which must be running.
fn read_across(warp: &Warp, operand: &Operand, lane: usize) -> Option<u64> {
    warp.read(operand.source, lane).filter(|_| warp.active >> lane & 1 == 1)
}

fn shuffle(mode: Shuffle, args: &[Operand], warp: &Warp, lane: usize) -> Option<u64> {
    let operand = warp.read(args[1].source, lane)? as usize % LANES;
    let from = match mode {
        Shuffle::Index => operand,
        Shuffle::Up => lane.checked_sub(operand).unwrap_or(lane),
        Shuffle::Down if lane + operand < LANES => lane + operand,
        Shuffle::Down => lane,
        Shuffle::Xor => lane ^ operand,
        _ => unreachable!("{mode:?} has no meaning here"),
    };
    read_across(warp, &args[0], from)
}

fn vote(mode: Vote, ballot: u32, active: u32) -> u64 {
    match mode {
        Vote::All => (ballot == active).into(),
        Vote::Any => (ballot != 0).into(),
        Vote::Ballot => ballot.into(),
        _ => unreachable!("{mode:?} has no meaning here"),
    }
}

fn colour(
    texture: &Texture,
    lod: Lod,
    args: &[Operand],
    warp: &Warp,
    lane: usize,
) -> Option<[f32; 4]> {
    let number = |at: usize, lane| {
        Some(f32::from_bits(read_across(warp, &args[at], lane)? as u32)).filter(|x| !x.is_nan())
    };
    let point = |lane| {
        Some([number(1, lane)?, number(2, lane)?]).filter(|p| p.iter().all(|x| x.is_finite()))
    };
    let level = if lod == Lod::Explicit {
        number(3, lane)?.into()
    } else {
        let [corner, right, below, last] = array::from_fn(|at| point(lane & !3 | at));
        last.and(Some(texture::implicit_level(texture, corner?, [right?, below?])))?
    };
    Some(texture::sample(texture, point(lane)?, level))
}
