//! Turns the cells of arrays into SSA values (Cytron, Ferrante, Rosen, Wegman and Zadeck,
//! "Efficiently Computing Static Single Assignment Form and the Control Dependence Graph").
//!
//! A cell gets a parameter at each block in the iterated dominance frontier of its stores. A walk
//! down the dominator tree then keeps each cell's current value. The sweep removes the parameters that
//! nothing reads.

use rustc_hash::FxHashMap;
use sassafras_ir::analysis::{Flow, Liveness};
use sassafras_ir::{
    Arith, Block, Function, IdVec, Inst, Lists, Op, Operand, Region, Source, Value,
};

use super::{Fate, Touch, local_access, variable_of};
use crate::graph::{Definitions, append_arith};
use crate::unit::Unit;

/// The new parameters and arguments that any function may get, and how many more for each operand
/// that it has. An array that would need more stays in memory, so growth is linear.
const ALLOWANCE: (usize, usize) = (200_000, 4);

pub(super) fn promote(
    region: &Region,
    function: &mut Function,
    flow: &Flow,
    definitions: &Definitions,
    touches: &[Option<Vec<Touch>>],
    fates: &mut [Fate],
) {
    if !fates.iter().any(|fate| matches!(fate, Fate::Promoted(_))) {
        return;
    }
    let allowance = ALLOWANCE.0 + ALLOWANCE.1 * function.operands.len();
    let frontiers = frontiers(flow, allowance);
    let mut placer = Placer {
        flow,
        frontiers,
        marks: IdVec::filled(function.blocks.len(), usize::MAX),
        allowance,
        params: Vec::new(),
    };
    // Promotion runs up to four times, and must not make the function one that is refused.
    let mut live_allowance = Liveness::limit(function) / 6;
    let (mut cells, mut units) = (FxHashMap::default(), Vec::new());
    for ((fate, touches), variable) in fates.iter_mut().zip(touches).zip(&region.variables) {
        let (Fate::Promoted(own), Some(touches)) = (&*fate, touches) else { continue };
        let numbered: FxHashMap<u32, usize> = own.keys().copied().zip(units.len()..).collect();
        let stores = touches.iter().filter(|touch| touch.stored.is_some());
        let stores = stores.flat_map(|it| it.choices(variable).map(|at| (numbered[&at], it.block)));
        if let Some(left) = live_allowance.checked_sub(own.len() * blocks_spanned(flow, touches))
            && placer.place(stores.collect()).is_some()
        {
            live_allowance = left;
            units.extend(own.values());
            cells.extend(numbered);
        } else {
            *fate = Fate::Stays;
        }
    }
    let params = Lists::group(function.blocks.len(), &placer.params);
    let current = units.iter().map(|unit: &Unit| Source::Undef(unit.ty)).collect();
    let accesses = accesses(region, function, flow, definitions, fates);
    let (loaded, undo) = (IdVec::filled(function.values.len(), None), Vec::new());
    Renamer { region, function, cells, units, params, current, loaded, undo, accesses }.run(flow);
}

/// How many blocks an array's cells may be live into: from its first access to its last, with the loops
/// around those.
fn blocks_spanned(flow: &Flow, touches: &[Touch]) -> usize {
    let loops = &flow.loops;
    let (Some(first), Some(last)) = (touches.first(), touches.last()) else { return 0 };
    let span = |block: Block| {
        let own = loops.position(block)..loops.position(block) + 1;
        loops.around(block).last().map_or(own, |id| loops.all()[id].span.clone())
    };
    (span(first.block).start + 1..span(last.block).end).len()
}

/// For each block, the joins that it reaches a predecessor of without dominating the join itself.
/// Deep nests of loops make them quadratic, so they are `None` past `limit`.
fn frontiers(flow: &Flow, limit: usize) -> Option<Lists<Block, Block>> {
    let mut pairs = Vec::new();
    let mut last_join = IdVec::filled(flow.cfg.block_count(), None);
    for &join in flow.loops.order() {
        for &from in flow.cfg.predecessors(join) {
            let mut block = Some(from);
            while let Some(at) = block.filter(|_| block != flow.dominators.parent(join))
                && last_join[at].replace(join) != Some(join)
            {
                pairs.push((at, join));
                block = flow.dominators.parent(at);
            }
        }
        if pairs.len() > limit {
            return None;
        }
    }
    Some(Lists::group(flow.cfg.block_count(), &pairs))
}

struct Placer<'a> {
    flow: &'a Flow,
    frontiers: Option<Lists<Block, Block>>,
    /// The cell that each block last got a parameter for.
    marks: IdVec<Block, usize>,
    allowance: usize,
    params: Vec<(Block, usize)>,
}

impl Placer<'_> {
    /// Adds the parameters for the cells of one array, given each cell with a block that stores it.
    /// Adds none if they are too many, and then no later array gets any.
    fn place(&mut self, mut stores: Vec<(usize, Block)>) -> Option<()> {
        stores.sort_unstable();
        stores.dedup();
        let (mut params, mut pending) = (Vec::new(), Vec::new());
        for (cell, block) in stores {
            pending.push(block);
            while let Some(block) = pending.pop() {
                for &join in &self.frontiers.as_ref()?[block] {
                    let is_new = std::mem::replace(&mut self.marks[join], cell) != cell;
                    let edges = if is_new { self.flow.cfg.predecessors(join).len() } else { 0 };
                    self.allowance = self.allowance.saturating_sub(1 + edges);
                    if self.allowance == 0 {
                        return None;
                    } else if is_new {
                        params.push((join, cell));
                        pending.push(join);
                    }
                }
            }
        }
        self.params.append(&mut params);
        Some(())
    }
}

/// For each block: each instruction that is to go, by its position, with its variable and components.
type Accesses = Lists<Block, (usize, usize, Touch)>;

fn accesses(
    region: &Region,
    function: &Function,
    flow: &Flow,
    definitions: &Definitions,
    fates: &[Fate],
) -> Accesses {
    let mut pairs = Vec::new();
    for &block in flow.loops.order() {
        for (index, inst) in function.blocks[block].insts.iter().enumerate() {
            let Some(access) = local_access(inst) else { continue };
            let variable = variable_of(region, access, function.args(inst)[0].source);
            if let Some(variable) = variable.filter(|&it| matches!(fates[it], Fate::Promoted(_))) {
                let touches = Touch::of(function, definitions, block, inst, access);
                pairs.extend(touches.map(|touch| (block, (index, variable, touch))));
            }
        }
    }
    Lists::group(function.blocks.len(), &pairs)
}

struct Renamer<'a> {
    region: &'a Region,
    function: &'a mut Function,
    /// Each cell's number, by its address.
    cells: FxHashMap<u32, usize>,
    units: Vec<Unit>,
    params: Lists<Block, usize>,
    accesses: Accesses,
    current: Vec<Source>,
    /// What stands for the result of each load that has gone.
    loaded: IdVec<Value, Option<Source>>,
    /// Each cell that was set on the way to the current block, with what it held before.
    undo: Vec<(usize, Source)>,
}

impl Renamer<'_> {
    fn run(mut self, flow: &Flow) {
        let parent = |&block: &Block| Some((flow.dominators.parent(block)?, block));
        let edges: Vec<_> = flow.loops.order().iter().filter_map(parent).collect();
        let children = Lists::group(self.function.blocks.len(), &edges);
        let mut pending = vec![(Block::ENTRY, 0)];
        while let Some((block, inherited)) = pending.pop() {
            for (cell, before) in self.undo.drain(inherited..).rev() {
                self.current[cell] = before;
            }
            self.rename(block);
            pending.extend(children[block].iter().map(|&child| (child, self.undo.len())));
        }
    }

    fn set(&mut self, cell: usize, value: Source) {
        self.undo.push((cell, std::mem::replace(&mut self.current[cell], value)));
    }

    fn rename(&mut self, block: Block) {
        for index in 0..self.params[block].len() {
            let cell = self.params[block][index];
            let param = self.function.values.push(self.units[cell].ty);
            self.function.blocks[block].params.push(param);
            self.set(cell, param.into());
        }
        let mut next = 0;
        for (index, inst) in
            std::mem::take(&mut self.function.blocks[block].insts).iter().enumerate()
        {
            for operand in &mut self.function.operands[inst.source_range()] {
                operand.source =
                    operand.value().and_then(|it| self.loaded[it]).unwrap_or(operand.source);
            }
            let first = next;
            while let Some(&(_, variable, touch)) =
                self.accesses[block].get(next).filter(|it| it.0 == index)
            {
                self.replace(inst, variable, touch, next - first);
                next += 1;
            }
            if next == first {
                let inst = self.with_cell_arguments(*inst);
                self.function.blocks[block].insts.push(inst);
            }
        }
    }

    fn with_cell_arguments(&mut self, inst: Inst) -> Inst {
        let cells = if let Op::Jump(target) = inst.op { &self.params[target] } else { &[][..] };
        if cells.is_empty() {
            return inst;
        }
        let added = cells.iter().map(|&cell| Operand::from(self.current[cell]));
        let args: Vec<Operand> = self.function.args(&inst).iter().copied().chain(added).collect();
        self.function.inst(inst.op, &[], &args, inst.pos)
    }

    /// Stands in for one component of an access.
    fn replace(&mut self, inst: &Inst, variable: usize, touch: Touch, component: usize) {
        let result = self.function.results(inst).get(component).and_then(Operand::value);
        let stored = self.function.args(inst).get(1 + component).map(|data| data.source);
        let base = self.function.args(inst)[0].source;
        let guard = self.function.guard(inst);
        let guard =
            guard.map(|(guard, kept)| (guard.source, kept.get(component).map(|it| it.source)));
        let emit = |function: &mut Function, op, args: [Source; 3]| {
            append_arith(function, touch.block, op, &args, inst.pos)
        };
        let choose = |function: &mut Function, condition: Option<Source>, then, otherwise| {
            condition.map_or(then, |it| emit(function, Arith::Select, [it, then, otherwise]))
        };
        let mut loaded = Source::Undef(touch.unit.ty);
        for address in touch.choices(&self.region.variables[variable]) {
            let cell = self.cells[&address];
            let (function, unit, held) =
                (&mut *self.function, self.units[cell], self.current[cell]);
            let distance = address.wrapping_sub(touch.address).into();
            let is_here =
                (touch.stride != 0).then(|| emit(function, Arith::IEq, [base, distance, base]));
            if let Some(data) = stored {
                // What is held keeps its upper bits: each load cuts them off.
                let holder = Unit { narrow: None, ..unit };
                let data =
                    holder.read_back(data, touch.unit.ty, |op, args| emit(function, op, args));
                let data = choose(function, is_here, data, held);
                let data = choose(function, guard.map(|(guard, _)| guard), data, held);
                self.set(cell, data);
            } else {
                let value =
                    touch.unit.read_back(held, unit.ty, |op, args| emit(function, op, args));
                let is_first = matches!(loaded, Source::Undef(_));
                loaded = choose(function, is_here.filter(|_| !is_first), value, loaded);
            }
        }
        if let Some(result) = result {
            if let Some((guard, Some(kept))) = guard {
                loaded = choose(self.function, Some(guard), loaded, kept);
            }
            self.loaded[result] = Some(loaded);
        }
    }
}
