//! Keeps pressure within each file's limit, by Braun and Hack's "Register Spilling and Live-Range
//! Splitting for SSA-Form Programs": where registers run out, the value whose next use is furthest
//! gives up its own.
//!
//! A value that is ever evicted gets a *home*: a value of a later file, or the constant that it was
//! made from. A reload is a copy from the home that defines the same value again, so no SSA repair
//! is needed, and plain liveness of the result shows the lower pressure. Files are spilled in the
//! order of [`RegFile::ALL`], because homes add pressure to the file that they are in.
//!
//! Uniform registers cannot be written under divergence. So a uniform value is never reloaded on a
//! forward edge and does not outlast the block that reloads it: wherever it crosses an edge it is in
//! the register that it was defined in. Instructions that run per lane read its home instead.

mod edges;
mod entry;
mod homes;
mod next_use;
mod resident;

use sassafras_ir::{
    Block, Constraint, Form, Function, IdVec, Inst, Op, Problem, Shader, Source, Value,
};
use sassafras_sm::RegFile;

use self::homes::Homes;
use self::next_use::NextUses;
use self::resident::Resident;
use crate::budget::needs_stack;
use crate::demand::Operands;
use crate::{Analyses, Budget};

/// Takes constrained IR to [`Form::Spilled`], and gives the analyses of the result.
pub fn spill(shader: &mut Shader, budget: &Budget) -> Result<Analyses, Problem> {
    let mut analyses = Analyses::new(&shader.function);
    for &file in RegFile::ALL {
        if analyses.pressure[file] > budget.limit(file, needs_stack(shader)) {
            Spiller::new(&mut shader.function, &analyses, budget, file).run()?;
            shader.resources.barriers_spilled |= file == RegFile::B;
            analyses = Analyses::with_flow(&shader.function, analyses.flow);
        }
    }
    shader.form = Form::Spilled;
    Ok(analyses)
}

/// Spills one file.
struct Spiller<'a> {
    function: &'a mut Function,
    analyses: &'a Analyses,
    budget: &'a Budget,
    file: RegFile,
    limit: usize,
    next_uses: NextUses,
    homes: Homes,
    resident: Resident,
    /// The values in registers at the start and at the end of each block, sorted.
    at_entry: IdVec<Block, Vec<Value>>,
    at_exit: IdVec<Block, Vec<Value>>,
    /// The uniform values that the current block has reloaded.
    reloaded: Vec<Value>,
}

impl<'a> Spiller<'a> {
    fn new(
        function: &'a mut Function,
        analyses: &'a Analyses,
        budget: &'a Budget,
        file: RegFile,
    ) -> Self {
        let no_values = IdVec::filled(function.blocks.len(), Vec::new());
        Self {
            limit: budget.limit(file, true) as usize,
            next_uses: NextUses::new(function, analyses, file),
            homes: Homes::new(function, file),
            resident: Resident::default(),
            at_entry: no_values.clone(),
            at_exit: no_values,
            reloaded: Vec::new(),
            function,
            analyses,
            budget,
            file,
        }
    }

    fn run(mut self) -> Result<(), Problem> {
        let order = self.analyses.flow.loops.order();
        let loop_pressure = entry::loop_pressure(self.analyses, self.file);
        for &block in order {
            self.next_uses.enter(self.function, self.analyses, block);
            self.at_entry[block] = self.choose_entry(block, &loop_pressure);
            self.resident.reset(&self.at_entry[block]);
            self.spill_block(block)?;
        }
        order.iter().for_each(|&block| self.couple_edge(block));
        self.homes.insert_stores(self.function, order);
        Ok(())
    }

    fn is_ours(&self, value: Value) -> bool {
        self.function.file(value) == self.file
    }

    /// The value of this file that an operand holds.
    fn value_at(&self, operand: usize) -> Option<Value> {
        self.function.operands[operand].value().filter(|&value| self.is_ours(value))
    }

    fn spill_block(&mut self, block: Block) -> Result<(), Problem> {
        let insts = std::mem::take(&mut self.function.blocks[block].insts);
        let mut out = Vec::with_capacity(insts.len());
        for inst in insts {
            // Arguments may stay where they are until the edge is coupled.
            if !matches!(inst.op, Op::Jump(_)) {
                self.reload_sources(&inst, &mut out)?;
                self.make_room_for_results(&inst)?;
            }
            out.push(inst);
        }
        self.function.blocks[block].insts = out;
        self.reloaded.drain(..).for_each(|value| self.resident.remove(value));
        self.at_exit[block] = self.resident.sorted();
        Ok(())
    }

    fn reload_sources(&mut self, inst: &Inst, out: &mut Vec<Inst>) -> Result<(), Problem> {
        for at in inst.source_range() {
            let Some(value) = self.value_at(at) else { continue };
            self.next_uses.pass(at, value);
            if self.resident.contains(value) {
                continue;
            }
            let home = self.homes.of(self.function, value);
            if self.can_read_home(inst, at) {
                self.function.operands[at].source = match home {
                    Source::Value(_) => home,
                    _ if inst.op == Op::Copy => home,
                    _ => self.homes.copy_to_home_file(self.function, home, inst.pos, out).into(),
                };
            } else {
                out.push(self.function.copy(value, home, inst.pos));
                self.resident.insert(value);
                self.reloaded.extend(self.file.is_uniform().then_some(value));
            }
        }
        while self.resident.len() > self.limit {
            let is_source = |value| self.function.uses(inst).any(|used| used == value);
            let Some(victim) = self.victim(|value| !is_source(value)) else {
                return Err(self.budget.too_small(
                    self.file,
                    (self.resident.len() - self.limit) as u32,
                    inst.pos,
                ));
            };
            self.resident.remove(victim);
        }
        Ok(())
    }

    /// Whether the instruction is as content with a source's home as with its register.
    fn can_read_home(&self, inst: &Inst, operand: usize) -> bool {
        if inst.op == Op::Copy {
            let into =
                |file| self.function.defs(inst).all(|value| self.function.file(value) == file);
            return into(self.file) || self.file != RegFile::R && into(self.homes.file());
        }
        self.file.is_uniform()
            && self.function.operands[operand].constraint == Constraint::AnyOrGeneral
    }

    fn make_room_for_results(&mut self, inst: &Inst) -> Result<(), Problem> {
        // From here on, a source that is not resident gives up its register once it has been read.
        let mut occupied = self.resident.len();
        for (position, at) in inst.source_range().enumerate() {
            if let Some(value) = self.value_at(at).filter(|_| self.analyses.dies(inst, position)) {
                self.resident.remove(value);
            }
        }
        if !inst.result_range().any(|at| self.value_at(at).is_some()) {
            return Ok(());
        }
        loop {
            let operands = Operands::new(self.function, inst, self.file);
            let leaves = |source: usize| {
                operands.sources[source].value().is_some_and(|value| !self.resident.contains(value))
            };
            let needed = occupied + operands.growth(leaves) as usize;
            if needed <= self.limit {
                break;
            }
            let Some(victim) = self.victim(|_| true) else {
                return Err(self.budget.too_small(
                    self.file,
                    (needed - self.limit) as u32,
                    inst.pos,
                ));
            };
            self.resident.remove(victim);
            occupied -= usize::from(!self.function.uses(inst).any(|used| used == victim));
        }
        for (position, at) in inst.result_range().enumerate() {
            if let Some(value) =
                self.value_at(at).filter(|_| !self.analyses.is_dead(inst, position))
            {
                self.next_uses.pass(at, value);
                self.resident.insert(value);
            }
        }
        Ok(())
    }

    /// The resident value that is cheapest to do without. One that needs no store counts as twice
    /// as far from its next use.
    fn victim(&self, is_candidate: impl Fn(Value) -> bool) -> Option<Value> {
        let candidates = self
            .resident
            .values()
            .filter(|&value| self.homes.can_leave(value) && is_candidate(value));
        candidates.max_by_key(|&value| {
            (self.next_uses.distance(value) << u8::from(self.homes.has_one(value)), value)
        })
    }
}
