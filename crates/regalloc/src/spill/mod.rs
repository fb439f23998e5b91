//! Keeps pressure within each file's limit, by Braun and Hack's "Register Spilling and Live-Range
//! Splitting for SSA-Form Programs": where registers run out, the value whose next use is furthest
//! gives up its own.
//!
//! A value that is ever reloaded gets a *home*, which is a value of a later file. A reload is a copy
//! from the home that defines the same value again, so no SSA repair is needed, and plain liveness of
//! the result shows the lower pressure. Files are spilled in the order of [`RegFile::ALL`], because homes
//! add pressure to the file that they are in.
//!
//! Uniform registers cannot be written under divergence. So a uniform value is never reloaded on a
//! forward edge and does not outlast the block that reloads it: wherever it crosses an edge it is in
//! the register that it was defined in. Instructions that run per lane read its home instead.

mod edges;
mod entry;
mod homes;
mod next_use;
mod pack;
mod resident;
mod stores;

use sassafras_ir::{
    Block, Constraint, Function, IdVec, Inst, Op, Pos, Problem, Source, Type, Value,
};
use sassafras_sm::RegFile;

use self::homes::Homes;
use self::next_use::NextUses;
use self::resident::{Held, Resident, Snapshot};
use self::stores::{Site, Stores};
use crate::budget::Registers;
use crate::demand::Operands;
use crate::insert::insert_all;
use crate::peak::spills_denied;
use crate::placement::Placement;
use crate::{Allocator, Analyses, Event, Tally, Techniques};

/// Spills one function, and gives the analyses of the result.
pub(crate) fn spill(
    function: &mut Function,
    mut analyses: Analyses,
    registers: &mut Registers,
    allocator: &mut Allocator,
) -> Result<Analyses, Problem> {
    let mut denial = None;
    for &file in RegFile::ALL {
        if analyses.pressure[file] <= registers.limit(file) {
            continue;
        }
        if file == RegFile::R && allocator.denies_spills {
            denial = Some(spills_denied(function, &analyses, registers));
        }
        registers.has_stack |= matches!(file, RegFile::R | RegFile::B);
        let first_home = function.values.len();
        Spiller::new(function, &analyses, registers, file, allocator).run()?;
        if file == RegFile::P {
            pack::pack_predicates(function, &analyses, first_home, &mut allocator.tally);
        }
        analyses = analyses.updated(function);
    }
    denial.filter(|_| analyses.pressure[RegFile::Mem] > 0).map_or(Ok(analyses), Err)
}

/// Spills one file.
struct Spiller<'a> {
    function: &'a mut Function,
    analyses: &'a Analyses,
    registers: &'a Registers,
    tally: &'a mut Tally,
    file: RegFile,
    limit: usize,
    placement: Option<Placement>,
    next_uses: NextUses,
    homes: Homes,
    stores: Stores,
    resident: Resident,
    at_entry: IdVec<Block, Snapshot>,
    at_exit: IdVec<Block, Snapshot>,
    /// The uniform values that the current block has reloaded.
    reloaded: Vec<Value>,
}

impl<'a> Spiller<'a> {
    fn new(
        function: &'a mut Function,
        analyses: &'a Analyses,
        registers: &'a Registers,
        file: RegFile,
        allocator: &'a mut Allocator,
    ) -> Self {
        let (limit, techniques, tally) =
            (registers.limit(file), allocator.techniques, &mut allocator.tally);
        let homes = Homes::new(function, file, techniques.contains(Techniques::MOVE_SETS));
        let is_placed = file == RegFile::R && techniques.contains(Techniques::PLACEMENT);
        let no_values = IdVec::filled(function.blocks.len(), Snapshot::default());
        Self {
            placement: is_placed.then(|| {
                Placement::new(function, analyses, limit, |value| homes.is_recomputed(value), tally)
            }),
            limit: limit as usize,
            next_uses: NextUses::new(function, analyses, file),
            stores: Stores::new(function),
            resident: Resident::default(),
            at_entry: no_values.clone(),
            at_exit: no_values,
            reloaded: Vec::new(),
            function,
            analyses,
            registers,
            tally,
            homes,
            file,
        }
    }

    fn run(mut self) -> Result<(), Problem> {
        let order = self.analyses.flow.loops.order();
        let loop_pressure = entry::loop_pressure(self.analyses, self.file);
        for &block in order {
            self.next_uses.enter(self.function, self.analyses, block, self.placement.as_ref());
            self.at_entry[block] = self.choose_entry(block, &loop_pressure);
            self.resident.reset(&self.at_entry[block]);
            self.spill_block(block)?;
        }
        order.iter().for_each(|&block| self.couple_edge(block));
        // A home in a register must stay in SSA form, since its own file is spilled later.
        self.stores.insert(
            self.function,
            self.analyses,
            &self.homes,
            self.placement.is_some(),
            self.tally,
        );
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
        let mut insts = std::mem::take(&mut self.function.blocks[block].insts);
        let (mut added, mut reloads) = (Vec::new(), Vec::new());
        // Arguments may stay where they are until the edge is coupled.
        for (step, inst) in insts.iter().enumerate().filter(|(_, it)| !matches!(it.op, Op::Jump(_)))
        {
            let before = Site::new(block, step + added.len());
            self.reload_sources(step, inst, before, &mut reloads)?;
            added.extend(reloads.drain(..).map(|reload| (step as u32, reload)));
            self.make_room_for_results(inst, before)?;
            self.define_results(step, inst, Site::new(block, step + added.len() + 1));
        }
        insert_all(&mut insts, &mut added);
        self.function.blocks[block].insts = insts;
        self.reloaded.drain(..).for_each(|value| self.resident.remove(value));
        self.at_exit[block] = self.resident.iter().collect();
        Ok(())
    }

    fn restore(&mut self, to: Value, value: Value, pos: Option<Pos>, out: &mut Vec<Inst>) {
        self.tally.add(Event::Recompute, self.homes.is_recomputed(value).into());
        self.homes.restore(self.function, to, value, pos, out);
    }

    fn reload_sources(
        &mut self,
        step: usize,
        inst: &Inst,
        before: Site,
        out: &mut Vec<Inst>,
    ) -> Result<(), Problem> {
        for at in inst.source_range() {
            let Some(value) = self.value_at(at) else { continue };
            self.next_uses.pass(step, at, value);
            if self.resident.contains(value) {
                continue;
            }
            if let Some(stand_in) = self.stand_in(inst, at, value, out) {
                self.function.operands[at].source = stand_in;
            } else {
                self.restore(value, value, inst.pos, out);
                self.resident.insert(Held { value, is_dirty: false });
                self.reloaded.extend(self.file.is_uniform().then_some(value));
            }
        }
        while self.resident.len() > self.limit {
            let is_source = |value| self.function.uses(inst).any(|used| used == value);
            let Some(victim) = self.victim(|value| !is_source(value)) else {
                return Err(self.too_small(inst, self.resident.len()));
            };
            self.evict(victim, before);
        }
        Ok(())
    }

    /// What the instruction can read in place of a source that has no register, if anything.
    fn stand_in(
        &mut self,
        inst: &Inst,
        operand: usize,
        value: Value,
        out: &mut Vec<Inst>,
    ) -> Option<Source> {
        let constant = self.homes.constant(self.function, value);
        if inst.op == Op::Copy {
            let into = self.function.file(self.function.defs(inst).next()?);
            let is_direct =
                into == self.file || self.file != RegFile::R && into == self.homes.file();
            let has_copy = constant.is_some() || !self.homes.is_recomputed(value);
            return (is_direct && has_copy).then(|| self.homes.stand_in(self.function, value));
        }
        if !self.file.is_uniform()
            || self.function.operands[operand].constraint != Constraint::AnyOrGeneral
        {
            return None;
        }
        let Some(constant) = constant else {
            return Some(self.homes.home(self.function, value).into());
        };
        let general = self.function.values.push(Type::Reg(self.homes.file()));
        out.push(self.function.copy(general, constant, inst.pos));
        Some(general.into())
    }

    fn make_room_for_results(&mut self, inst: &Inst, before: Site) -> Result<(), Problem> {
        // From here on, a source that is not resident gives up its register once it has been read.
        let mut occupied = self.resident.len();
        for (position, at) in inst.source_range().enumerate() {
            if let Some(value) = self.value_at(at).filter(|_| self.analyses.dies(inst, position)) {
                self.resident.remove(value);
            }
        }
        while occupied + inst.result_range().len() > self.limit {
            let operands = Operands::new(self.function, inst, self.file);
            let leaves = |source: usize| {
                operands.sources[source].value().is_some_and(|value| !self.resident.contains(value))
            };
            let needed = occupied + operands.growth(leaves) as usize;
            if needed <= self.limit {
                break;
            }
            let victim = self.victim(|_| true).ok_or_else(|| self.too_small(inst, needed))?;
            self.evict(victim, before);
            occupied -= usize::from(!self.function.uses(inst).any(|used| used == victim.value));
        }
        Ok(())
    }

    fn define_results(&mut self, step: usize, inst: &Inst, after: Site) {
        for (position, at) in inst.result_range().enumerate() {
            if let Some(value) =
                self.value_at(at).filter(|_| !self.analyses.is_dead(inst, position))
            {
                self.next_uses.pass(step, at, value);
                self.resident.insert(Held { value, is_dirty: true });
                self.stores.defined(value, after);
            }
        }
    }

    /// The resident value that is cheapest to do without. One that needs no store counts as twice
    /// as far from its next use.
    fn victim(&self, is_candidate: impl Fn(Value) -> bool) -> Option<Held> {
        let distance = |held: &Held| {
            let needs_no_store = !held.is_dirty || self.homes.is_recomputed(held.value);
            self.next_uses.distance(held.value) << u8::from(needs_no_store)
        };
        let candidates = self
            .resident
            .iter()
            .filter(|held| self.homes.can_leave(held.value) && is_candidate(held.value));
        candidates.max_by_key(|held| (distance(held), held.value))
    }

    fn evict(&mut self, victim: Held, site: Site) {
        self.resident.remove(victim.value);
        self.tally.add(
            if self.file == RegFile::R { Event::SpillToMemory } else { Event::SpillToRegister },
            1,
        );
        if victim.is_dirty {
            self.stores.departed(victim.value, site);
        }
    }

    /// The error for an instruction that needs `needed` registers at least.
    fn too_small(&self, inst: &Inst, needed: usize) -> Problem {
        let operands = Operands::new(self.function, inst, self.file);
        let needed = needed.max(operands.least_registers() as usize);
        self.registers.too_small(self.file, (needed - self.limit) as u32, inst.pos)
    }
}
