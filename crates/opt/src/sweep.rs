//! Removes what nothing needs, in place and without changing an edge.
//!
//! First each block parameter that only ever gets one value is replaced by it. Then the *demand* for
//! each value, the bits of it that can reach an effect, spreads backward from the effects. A value
//! with no demand is dead, even if it feeds itself round a loop. A mask or an extension that changes
//! no demanded bit is replaced by its operand, which is how small integers lose theirs.

use sassafras_ir::Arith::*;
use sassafras_ir::analysis::Flow;
use sassafras_ir::{Arith, Block, Function, IdVec, Inst, Op, Operand, Source, Type, Value};

use crate::facts::{low_bits, smear};
use crate::graph::Site;

/// Nested loops can need a round for each level. What is left over goes in the next sweep.
const PARAMETER_ROUNDS: usize = 6;
const ALL: u64 = u64::MAX;

pub(crate) fn sweep(function: &mut Function, flow: &Flow) {
    let mut sweep = Sweep {
        function,
        flow,
        sites: IdVec::filled(function.values.len(), None),
        replacements: IdVec::filled(function.values.len(), None),
        demands: IdVec::filled(function.values.len(), 0),
        pending: Vec::new(),
    };
    sweep.replace_trivial_params();
    sweep.spread_demand();
    sweep.replace_idle_masks();
    let Sweep { mut replacements, demands, .. } = sweep;
    for block in function.blocks.ids() {
        if flow.cfg.is_reachable(block) {
            rewrite(function, block, &mut replacements, &demands);
        } else {
            let end = function.inst(Op::Jump(block), &[], &[], None);
            function.blocks[block] = Default::default();
            function.blocks[block].insts.push(end);
        }
    }
    for &block in &flow.loops.order()[1..] {
        function.blocks[block].params.retain(|&param| demands[param] != 0);
    }
}

type Replacements = IdVec<Value, Option<Source>>;

/// Follows replacements to their end, and shortens the way there.
fn resolve(replacements: &mut Replacements, source: Source) -> Source {
    let mut end = source;
    while let Some(next) = end.value().and_then(|value| replacements[value]) {
        end = next;
    }
    let mut at = source;
    while let Some(value) = at.value().filter(|_| at != end) {
        at = replacements[value].replace(end).expect("the way leads to its end");
    }
    end
}

struct Sweep<'a> {
    function: &'a Function,
    flow: &'a Flow,
    /// Where each value is defined, once the backward walk has passed it.
    sites: IdVec<Value, Option<Site>>,
    replacements: Replacements,
    demands: IdVec<Value, u64>,
    /// Values whose demand has grown after the walk passed them.
    pending: Vec<Value>,
}

impl<'a> Sweep<'a> {
    fn arguments(&self, block: Block, index: usize) -> impl Iterator<Item = Source> + use<'a> {
        let function = self.function;
        let jumps = self.flow.cfg.predecessors(block).iter().map(|&from| function.terminator(from));
        jumps.map(move |jump| function.args(jump)[index].source)
    }

    /// Sweeps alternate in direction: a join inside a loop must go before the loop's parameter, and
    /// that of an inner loop before the outer one's.
    fn replace_trivial_params(&mut self) {
        let mut blocks = self.flow.loops.order()[1..].to_vec();
        blocks.retain(|&block| !self.function.blocks[block].params.is_empty());
        for _ in 0..PARAMETER_ROUNDS {
            let mut changed = false;
            for &block in &blocks {
                for (index, &param) in self.function.blocks[block].params.iter().enumerate() {
                    if self.replacements[param].is_none() {
                        self.replacements[param] = self.only_value(block, index, param);
                        changed |= self.replacements[param].is_some();
                    }
                }
            }
            if !changed {
                break;
            }
            blocks.reverse();
        }
    }

    fn only_value(&mut self, block: Block, index: usize, param: Value) -> Option<Source> {
        let (mut only, mut is_ever_undefined) = (None, false);
        for arg in self.arguments(block, index) {
            match resolve(&mut self.replacements, arg) {
                Source::Undef(_) => is_ever_undefined = true,
                arg if arg == param.into() || *only.get_or_insert(arg) == arg => {}
                _ => return None,
            }
        }
        // A value that comes by only some edges need not be defined on the others.
        let only = only.unwrap_or(Source::Undef(self.function.values[param]));
        (!is_ever_undefined || only.value().is_none()).then_some(only)
    }

    #[inline]
    fn demand(&mut self, source: Source, bits: u64) {
        let Some(mut value) = source.value() else { return };
        if self.replacements[value].is_some() {
            let Source::Value(end) = resolve(&mut self.replacements, source) else { return };
            value = end;
        }
        // Even a value of which no bit is needed must be defined while something reads it.
        let bits = (bits & self.function.values[value].mask()).max(1);
        if bits & !self.demands[value] != 0 {
            self.demands[value] |= bits;
            if self.sites[value].is_some() {
                self.pending.push(value);
            }
        }
    }

    /// One backward walk meets nearly every value after all its uses. Loops leave the rest.
    fn spread_demand(&mut self) {
        let function = self.function;
        for &block in self.flow.loops.order().iter().rev() {
            let data = &function.blocks[block];
            for (index, inst) in data.insts.iter().enumerate().rev() {
                if inst.op.has_effects() && !matches!(inst.op, Op::Jump(_)) {
                    self.demand_sources(inst);
                }
                let site = Site { block, index: index as u32, is_param: false };
                function.defs(inst).for_each(|value| self.pass_on(value, site));
            }
            for (index, &param) in (0..).zip(&data.params) {
                self.pass_on(param, Site { block, index, is_param: true });
            }
        }
        while let Some(value) = self.pending.pop() {
            self.pass_on(value, self.sites[value].expect("the walk has passed it"));
        }
    }

    /// Hands a value's demand on to what it is made from.
    #[inline]
    fn pass_on(&mut self, value: Value, site: Site) {
        let (function, bits, index) = (self.function, self.demands[value], site.index as usize);
        self.sites[value] = Some(site);
        if bits == 0 {
            return;
        } else if site.is_param {
            return self.arguments(site.block, index).for_each(|arg| self.demand(arg, bits));
        }
        let inst = &function.blocks[site.block].insts[index];
        let Op::Arith(op) = inst.op else { return self.demand_sources(inst) };
        let args = function.args(inst);
        let demands = operand_demands(op, function.values[value], args, bits);
        args.iter().zip(demands).for_each(|(arg, bits)| self.demand(arg.source, bits));
    }

    fn demand_sources(&mut self, inst: &Inst) {
        let narrow = if let Op::Store(access) = inst.op { access.narrow } else { None };
        for (index, source) in self.function.sources(inst).iter().enumerate() {
            let stored = narrow.filter(|_| index == 1).map(|narrow| low_bits(8 * narrow.bytes()));
            self.demand(source.source, stored.unwrap_or(ALL));
        }
    }

    fn replace_idle_masks(&mut self) {
        let function = self.function;
        for inst in self.flow.loops.order().iter().flat_map(|&block| &function.blocks[block].insts)
        {
            let Op::Arith(op @ (And | Or | Xor | UExtract | SExtract)) = inst.op else { continue };
            let args = function.args(inst);
            let changed = match (
                op,
                args[1].source.constant(),
                args.last().and_then(|it| it.source.constant()),
            ) {
                (And, Some(mask), _) => !mask,
                (Or | Xor, Some(bits), _) => bits,
                (_, Some(0), Some(count)) => !low_bits(count.min(32) as u32),
                _ => continue,
            };
            for value in function.defs(inst) {
                if self.demands[value] != 0 && self.demands[value] & changed == 0 {
                    self.replacements[value] = Some(args[0].source);
                    self.demands[value] = 0;
                }
            }
        }
    }
}

/// The bits of each operand that the demanded `bits` of a result of type `ty` depend on.
fn operand_demands(op: Arith, ty: Type, args: &[Operand], bits: u64) -> [u64; 3] {
    let constant = |index: usize| args.get(index).and_then(|arg| arg.source.constant());
    let count_bits = u64::from(ty.bits() - 1);
    let count = constant(1).map(|count| count & count_bits);
    match (op, count) {
        (And, _) => [bits & constant(1).unwrap_or(ALL), bits, 0],
        (Or | Xor | Not, _) => [bits; 3],
        (Select, _) => [ALL, bits, bits],
        (IAdd | ISub | IMul | INeg, _) => [smear(bits); 3],
        (Shl, Some(count)) => [bits >> count, ALL, 0],
        (Shl, None) => [smear(bits), count_bits, 0],
        (UShr, Some(count)) => [bits << count, ALL, 0],
        (SShr, Some(count)) => [bits << count | 1 << count_bits, ALL, 0],
        (UShr | SShr | RotateLeft | RotateRight, None) => [ALL, count_bits, 0],
        (UExtract | SExtract, _) => match (constant(1), constant(2)) {
            (Some(offset @ 0..32), Some(count @ 0..32)) => {
                [low_bits(count as u32) << offset, ALL, ALL]
            }
            _ => [ALL; 3],
        },
        (LowHalf, _) => [0xffff; 3],
        _ => [ALL; 3],
    }
}

fn rewrite(
    function: &mut Function,
    block: Block,
    replacements: &mut Replacements,
    demands: &IdVec<Value, u64>,
) {
    let mut insts = std::mem::take(&mut function.blocks[block].insts);
    insts.retain(|inst| inst.op.has_effects() || function.defs(inst).any(|v| demands[v] != 0));
    for inst in &mut insts {
        if let Op::Jump(target) = inst.op
            && function.blocks[target].params.iter().any(|&param| demands[param] == 0)
        {
            let pairs = function.blocks[target].params.iter().zip(function.args(inst));
            let args: Vec<Operand> =
                pairs.filter(|&(&param, _)| demands[param] != 0).map(|(_, &arg)| arg).collect();
            *inst = function.inst(inst.op, &[], &args, inst.pos);
        }
        for operand in &mut function.operands[inst.source_range()] {
            if operand.value().is_some_and(|value| replacements[value].is_some()) {
                operand.source = resolve(replacements, operand.source);
            }
        }
    }
    function.blocks[block].insts = insts;
}
