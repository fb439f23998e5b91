//! The table of passes, and the one loop that runs, checks and shows them.

use std::time::{Duration, Instant};

use sassafras_ir::{self as ir, Function, Problem};
use sassafras_regalloc::{self as regalloc, Analyses, Budget};
use sassafras_sched as sched;
use sassafras_select::{self as select, Abi, Target};
use sassafras_sm::{MAX_GPRS, gpr_cap};

use self::Run::{Fit, Rewrite};
use crate::compiled::output_registers;
use crate::{Compiled, Error, Options, Shader, Stats};

struct Pass {
    info: PassInfo,
    run: Run,
    /// What `check` runs on the pass's result, after the verifier.
    check: fn(&Job) -> Result<(), Problem>,
}

#[derive(Clone, Copy)]
enum Run {
    Rewrite(fn(&mut Job)),
    /// A pass that can find that the shader does not fit the target.
    Fit(fn(&mut Job) -> Result<(), Problem>),
}

impl Pass {
    const fn new(name: &'static str, run: Run) -> Self {
        Self { info: PassInfo { name, optional: false }, run, check: |_| Ok(()) }
    }

    const fn optional(self) -> Self {
        Self { info: PassInfo { optional: true, ..self.info }, ..self }
    }

    const fn checked_by(self, check: fn(&Job) -> Result<(), Problem>) -> Self {
        Self { check, ..self }
    }
}

const PASSES: &[Pass] = &[
    Pass::new("expand", Rewrite(|job| select::expand(&mut job.shader, job.target.sm))),
    Pass::new("normalize", Rewrite(|job| select::normalize(&mut job.shader))),
    Pass::new("select", Fit(|job| select::select(&mut job.shader, &job.target))),
    Pass::new("constrain", Rewrite(Job::constrain)),
    Pass::new("spill", Fit(Job::spill)),
    Pass::new("assign", Fit(Job::assign)).checked_by(Job::check_allocation),
    Pass::new("emit", Fit(Job::emit)),
    Pass::new("timing", Rewrite(|job| sched::add_timing(&mut job.shader.code, job.timing)))
        .checked_by(Job::check_hazards),
    Pass::new("reuse", Rewrite(|job| sched::set_reuse_flags(&mut job.shader.code, job.target.sm)))
        .checked_by(Job::check_hazards)
        .optional(),
];

/// A pass of the pipeline. Passes may change between releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassInfo {
    /// The name that [`Options::skip_pass`] takes.
    pub name: &'static str,
    /// Whether the pass can be switched off.
    pub optional: bool,
}

/// The passes, in the order that they run.
pub fn passes() -> impl Iterator<Item = PassInfo> {
    PASSES.iter().map(|pass| pass.info)
}

/// The state of a compilation just after a pass.
#[derive(Debug)]
pub struct Progress<'a> {
    pass: PassInfo,
    elapsed: Duration,
    shader: &'a ir::Shader,
}

impl Progress<'_> {
    /// The name of the pass that has run.
    pub fn pass(&self) -> &'static str {
        self.pass.name
    }

    /// How long it took, without its checks.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The shader as RON. Once instructions are selected, the format may change between releases.
    pub fn to_ron(&self) -> String {
        ir::ron::write(self.shader)
    }

    /// Not stable.
    #[doc(hidden)]
    pub fn ir(&self) -> &ir::Shader {
        self.shader
    }
}

/// Compiles a shader to machine code.
pub fn compile(shader: &Shader, options: &Options) -> Result<Compiled, Error> {
    compile_observed(shader, options, |_| {})
}

/// As [`compile`], calling `observe` after each pass.
pub fn compile_observed(
    shader: &Shader,
    options: &Options,
    mut observe: impl FnMut(&Progress),
) -> Result<Compiled, Error> {
    let is_optional = |name: &String| passes().any(|pass| pass.optional && pass.name == name);
    if let Some(name) = options.skipped.iter().find(|name| !is_optional(name)) {
        let optional: Vec<_> =
            passes().filter(|pass| pass.optional).map(|pass| pass.name).collect();
        return Err(Error::options(format!(
            "`{}` is not a pass that can be skipped; those are: {}",
            name.escape_debug(),
            optional.join(", ")
        )));
    }
    let mut job = Job::new(shader.ir().clone(), options)?;
    for pass in
        PASSES.iter().filter(|pass| !options.skipped.iter().any(|name| name == pass.info.name))
    {
        let start = Instant::now();
        match pass.run {
            Rewrite(run) => run(&mut job),
            Fit(run) => run(&mut job)?,
        }
        observe(&Progress { pass: pass.info, elapsed: start.elapsed(), shader: &job.shader });
        if options.check {
            let finding = ir::verify(&job.shader).and_then(|()| (pass.check)(&job));
            finding
                .map_err(|problem| Error::fault(pass.info.name, problem.pos, problem.message))?;
        }
    }
    Compiled::new(job.shader, job.target, job.stats)
}

/// One shader on its way through the passes.
struct Job {
    shader: ir::Shader,
    target: Target,
    budget: Budget,
    timing: sched::Context,
    check: bool,
    /// Under `check`: the function as it was before allocation.
    selected: Function,
    /// From spilling on.
    analyses: Option<Analyses>,
    stats: Stats,
}

/// No instruction fits in fewer registers than this.
const MIN_BUDGET: u32 = 4;

impl Job {
    fn new(shader: ir::Shader, options: &Options) -> Result<Self, Error> {
        let (sm, abi) = (options.sm, Abi::new(options.sm, shader.stage));
        let max_regs = options.max_regs.unwrap_or(MAX_GPRS);
        if max_regs < MIN_BUDGET {
            return Err(Error::options(format!(
                "a budget of {max_regs} registers is below the least that a shader declares, {MIN_BUDGET}"
            )));
        }
        let budget = Budget {
            sm,
            gprs: max_regs.min(shader.stage.threads().map_or(MAX_GPRS, gpr_cap)),
            stack_pointer: abi.stack_top.map(|_| Abi::STACK_POINTER),
            reserved_uniforms: abi.reserved_uniforms,
        };
        Ok(Self {
            timing: sched::Context { sm, output_registers: output_registers(&shader) },
            shader,
            target: Target { sm, abi },
            budget,
            check: options.check,
            selected: Function::default(),
            analyses: None,
            stats: Stats::default(),
        })
    }

    fn constrain(&mut self) {
        if self.check {
            self.selected = self.shader.function.clone();
        }
        regalloc::constrain(&mut self.shader.function);
    }

    fn spill(&mut self) -> Result<(), Problem> {
        self.analyses = Some(regalloc::spill(&mut self.shader, &self.budget)?);
        Ok(())
    }

    fn assign(&mut self) -> Result<(), Problem> {
        regalloc::assign(
            &mut self.shader,
            &self.budget,
            self.analyses.as_ref().expect("spilling has run"),
        )
    }

    fn emit(&mut self) -> Result<(), Problem> {
        self.shader.functions().for_each(|function| self.stats.count_moves(function));
        select::emit(&mut self.shader, &self.target)
    }

    fn check_allocation(&self) -> Result<(), Problem> {
        regalloc::check(&self.selected, &self.shader, &self.budget)
    }

    fn check_hazards(&self) -> Result<(), Problem> {
        sched::check_hazards(&self.shader.code, self.timing)
            .map_err(|hazard| Problem::invalid(None, hazard.to_string()))
    }
}
