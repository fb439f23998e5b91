//! Register allocation, and the checker that proves each result.
//!
//! Internal to sassafras.
//!
//! The steps of an [`Allocator`] run in the order of its methods: constrain, spill, assign, and place
//! the slots. Spilling brings pressure under each file's limit, so assignment cannot fail for lack of
//! registers. The allocator sees operands and their constraints, never what an instruction does.

mod assign;
mod barriers;
mod budget;
mod calls;
mod check;
mod constrain;
mod demand;
mod insert;
mod least_budget;
mod occupancy;
mod peak;
mod placement;
mod pressure;
mod room;
mod second_chance;
mod slots;
mod spill;
mod technique;
mod webs;

use sassafras_ir::{Form, Function, Problem, Shader};
use sassafras_sm::RegFile;

use self::barriers::BarrierShare;
use self::budget::Registers;
pub use self::budget::{Budget, needs_stack};
pub use self::check::check;
use self::pressure::Analyses;
pub use self::technique::{Event, Tally, Techniques};

/// One shader's allocation, from step to step.
pub struct Allocator {
    pub budget: Budget,
    pub techniques: Techniques,
    /// Refuse a shader that needs spill slots.
    pub denies_spills: bool,
    pub tally: Tally,
    /// For each function, from spilling up to assignment.
    analyses: Vec<Analyses>,
}

impl Allocator {
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            techniques: Techniques::empty(),
            denies_spills: false,
            tally: Tally::default(),
            analyses: Vec::new(),
        }
    }

    /// Lowers the budget to the next occupancy step, if the spill code for that is worth it.
    pub fn choose_budget(&mut self, shader: &Shader) {
        // What a call costs in registers is not known until its callee has been spilled.
        if shader.callees.is_empty()
            && !self.denies_spills
            && let Some(budget) = occupancy::better_budget(shader, self)
        {
            self.budget = budget;
            self.tally.add(Event::BudgetLowered, 1);
        }
    }

    /// Makes the copies that let every operand constraint hold.
    pub fn constrain(&mut self, shader: &mut Shader) {
        shader.functions_mut().for_each(constrain::constrain);
    }

    /// Takes constrained IR to [`Form::Spilled`]. Callees go first, so that each call clobbers only
    /// the registers that its callee needs.
    pub fn spill(&mut self, shader: &mut Shader) -> Result<(), Problem> {
        if self.budget.gprs < least_budget::ALWAYS_ENOUGH {
            least_budget::require(shader, self)?;
        }
        self.spill_functions(shader)
    }

    fn spill_functions(&mut self, shader: &mut Shader) -> Result<(), Problem> {
        let shares = BarrierShare::all(shader);
        let mut footprints = Vec::new();
        let (has_stack, threads, shared_bytes) =
            (needs_stack(shader), shader.stage.threads(), shader.shared.bytes());
        let mut barriers_spilled = false;
        for (function, share) in shader.functions_mut().zip(shares) {
            let mut registers =
                Registers::for_spilling(&self.budget, function, share, &footprints, has_stack);
            calls::add_clobbers(function, &footprints, &registers, &mut self.tally);
            let analyses = Analyses::new(function);
            barriers_spilled |= analyses.pressure[RegFile::B] > registers.limit(RegFile::B);
            let analyses = spill::spill(function, analyses, &mut registers, self)?;
            function.footprint = registers.footprint(function, &analyses, threads, shared_bytes);
            footprints.push(function.footprint);
            self.analyses.push(analyses);
        }
        shader.resources.barriers_spilled = barriers_spilled;
        shader.form = Form::Spilled;
        Ok(())
    }

    /// Keeps spilled values in the registers that turned out to be free.
    pub fn second_chance(&mut self, shader: &mut Shader) {
        for (function, mut analyses, registers) in self.take_spilled(shader) {
            let limit = registers.limit(RegFile::R);
            if analyses.pressure[RegFile::Mem] > 0
                && second_chance::run(function, &analyses, limit, &mut self.tally)
            {
                analyses = analyses.updated(function);
            }
            self.analyses.push(analyses);
        }
    }

    /// Takes spilled IR to [`Form::Assigned`].
    pub fn assign(&mut self, shader: &mut Shader) -> Result<(), Problem> {
        for (function, analyses, registers) in self.take_spilled(shader) {
            assign::assign(function, &analyses, &registers, self.techniques, &mut self.tally)?;
        }
        shader.form = Form::Assigned;
        Ok(())
    }

    /// Moves the slots to shared memory, if that costs no occupancy.
    pub fn spill_to_shared(&mut self, shader: &mut Shader) {
        slots::move_to_shared(shader, &self.budget, self.techniques, &mut self.tally);
    }

    /// Joins the spills and the reloads of neighbouring registers.
    pub fn widen_spills(&mut self, shader: &mut Shader) {
        if shader.resources.shared_slots.is_none() {
            shader.functions_mut().for_each(|function| slots::widen(function, &mut self.tally));
        }
    }

    /// Takes assigned IR to [`Form::Allocated`].
    pub fn place_slots(&mut self, shader: &mut Shader) {
        slots::place(shader, self.techniques, &mut self.tally);
        shader.form = Form::Allocated;
    }

    /// Each spilled function, with its analyses and the registers that it may have.
    fn take_spilled<'a>(
        &mut self,
        shader: &'a mut Shader,
    ) -> impl Iterator<Item = (&'a mut Function, Analyses, Registers)> + use<'a> {
        let footprints: Vec<_> = shader.functions().map(|function| function.footprint).collect();
        let (budget, has_stack) = (self.budget, needs_stack(shader));
        let analyses = std::mem::take(&mut self.analyses);
        assert_eq!(analyses.len(), footprints.len(), "each function has been spilled");
        shader.functions_mut().zip(analyses).map(move |(function, analyses)| {
            let has_stack = has_stack || analyses.pressure[RegFile::Mem] > 0;
            let registers = Registers::for_assignment(&budget, function, &footprints, has_stack);
            (function, analyses, registers)
        })
    }
}
