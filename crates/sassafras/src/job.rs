//! One shader on its way through the passes, with what they hand to each other.

use sassafras_ir::{self as ir, Function, Problem};
use sassafras_regalloc::{self as regalloc, Allocator, Budget};
use sassafras_sched as sched;
use sassafras_select::{self as select, Abi, Target};
use sassafras_sm::{MAX_GPRS, gpr_cap};

use crate::compiled::{MIN_GPRS, output_registers};
use crate::{Error, Options, Stats};

pub(crate) struct Job<'a> {
    pub shader: ir::Shader,
    pub target: Target,
    pub optimises: bool,
    /// Whether an edge may leave a divergent construct early.
    pub may_break: bool,
    /// The registers that the optimiser may count on.
    pub room: sassafras_opt::Budget,
    pub allocator: Allocator,
    pub timing: sched::Context,
    pub stats: Stats,
    /// Under `annotate`: where each instruction of the code comes from.
    pub origins: Vec<select::Origin>,
    options: &'a Options,
    /// Under `check` and `annotate`: the functions as they were before allocation.
    selected: Vec<Function>,
    /// Under `check`: the code as it was emitted. Each instruction's place there is in `places`.
    unscheduled: Vec<sassafras_isa::Instruction>,
    places: Vec<u32>,
}

impl<'a> Job<'a> {
    pub fn new(shader: ir::Shader, options: &'a Options) -> Result<Self, Error> {
        let (sm, abi) = (options.sm, Abi::new(options.sm, &shader));
        let gprs = register_bound(&shader, options)?;
        let mut allocator = Allocator::new(Budget {
            sm,
            gprs,
            stack_pointer: abi.stack_top.map(|_| Abi::STACK_POINTER),
            reserved_uniforms: abi.reserved_uniforms,
        });
        allocator.denies_spills = options.deny_spills;
        Ok(Self {
            timing: sched::Context { sm, output_registers: output_registers(&shader) },
            shader,
            target: Target { sm, abi },
            optimises: false,
            may_break: false,
            room: sassafras_opt::Budget { sm, gprs },
            allocator,
            stats: Stats::default(),
            origins: Vec::new(),
            options,
            selected: Vec::new(),
            unscheduled: Vec::new(),
            places: Vec::new(),
        })
    }

    pub fn share_divisions(&mut self) {
        if select::expand_divisions(&mut self.shader, self.target.sm) {
            sassafras_opt::renumber(&mut self.shader);
        }
    }

    pub fn schedule(&mut self, pass: fn(&mut ir::Shader, sched::Budget)) {
        let Budget { sm, gprs, stack_pointer, reserved_uniforms } = self.allocator.budget;
        let budget = sched::Budget {
            sm,
            gprs,
            reserved: (stack_pointer.is_some() && regalloc::needs_stack(&self.shader)).into(),
            reserved_uniforms: reserved_uniforms.into(),
            threads: self.shader.stage.threads(),
            shared_bytes: self.shader.shared.bytes(),
        };
        pass(&mut self.shader, budget);
    }

    pub fn reschedule(&mut self) {
        if self.options.check {
            self.unscheduled = self.shader.code.clone();
        }
        self.places = sched::reschedule(&mut self.shader.code, self.timing);
        if !self.origins.is_empty() {
            let moved =
                self.places.iter().map(|&at| std::mem::take(&mut self.origins[at as usize]));
            self.origins = moved.collect();
        }
    }

    pub fn constrain(&mut self) {
        if self.options.check || self.options.annotate {
            self.selected = self.shader.functions().cloned().collect();
        }
        self.allocator.constrain(&mut self.shader);
    }

    pub fn choose_budget(&mut self) {
        if self.options.max_regs.is_none() && self.options.min_warps.is_none() {
            self.allocator.choose_budget(&self.shader);
        }
    }

    pub fn emit(&mut self) -> Result<(), Problem> {
        self.shader.functions().for_each(|function| self.stats.count_moves(function));
        let selected = self.options.annotate.then_some(&self.selected[..]);
        self.origins = select::emit(&mut self.shader, &self.target, selected)?;
        Ok(())
    }

    pub fn check_allocation(&self) -> Result<(), Problem> {
        regalloc::check(&self.selected, &self.shader, &self.allocator.budget)
    }

    pub fn check_moves(&self) -> Result<(), Problem> {
        sched::check_moves(&self.unscheduled, &self.shader.code, &self.places).map_err(|at| {
            Problem::invalid(
                None,
                format!("instruction {at} no longer sees what it saw in its old place"),
            )
        })
    }

    pub fn check_hazards(&self) -> Result<(), Problem> {
        sched::check_hazards(&self.shader.code, self.timing)
            .map_err(|hazard| Problem::invalid(None, hazard.to_string()))
    }
}

/// The most registers that the options allow, and that let a workgroup launch.
fn register_bound(shader: &ir::Shader, options: &Options) -> Result<u32, Error> {
    let max_regs = options.max_regs.unwrap_or(MAX_GPRS);
    if max_regs < MIN_GPRS {
        return Err(Error::options(format!(
            "a budget of {max_regs} registers is below the least that a shader declares, {MIN_GPRS}"
        )));
    }
    let bound = max_regs.min(shader.stage.threads().map_or(MAX_GPRS, gpr_cap));
    let Some(wanted) = options.min_warps else { return Ok(bound) };
    let warps =
        |gprs| options.sm.resident_warps(gprs, shader.stage.threads(), shader.shared.bytes());
    (MIN_GPRS..=bound).rfind(|&gprs| warps(gprs) >= wanted).ok_or_else(|| {
        let message = format!(
            "{} cannot keep {wanted} warps of this shader resident, whatever its registers",
            options.sm
        );
        Problem::limit(shader.pos, message)
            .with_help(format!("the most is {}", warps(MIN_GPRS)))
            .into()
    })
}
