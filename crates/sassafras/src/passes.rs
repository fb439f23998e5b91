//! The table of passes, and the one loop that runs, checks and shows them.

use std::time::{Duration, Instant};

use sassafras_ir::{self as ir, Form, Problem};
use sassafras_opt as opt;
use sassafras_regalloc::Techniques;
use sassafras_sched as sched;
use sassafras_select as select;

use self::Run::{Enable, Fit, Optimise, Rewrite, Switch};
use crate::job::Job;
use crate::{Compiled, Error, Options, Shader};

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
    /// Switches on a part of the passes that follow.
    Switch(fn(&mut Job)),
    /// Switches on a technique of the allocator.
    Enable(Techniques),
    /// Runs only if the optimiser has been switched on.
    Optimise(fn(&mut Job)),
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
    Pass::new("optimise", Switch(|job| job.optimises = true)).optional(),
    Pass::new("simplify", Optimise(|job| opt::simplify(&mut job.shader))).optional(),
    Pass::new("unroll", Optimise(|job| opt::unroll(&mut job.shader))).optional(),
    Pass::new("divide", Optimise(|job| job.share_divisions())).optional(),
    Pass::new("flatten", Optimise(|job| opt::flatten(&mut job.shader))).optional(),
    Pass::new("join", Optimise(|job| opt::join(&mut job.shader, job.room))).optional(),
    Pass::new("fuse", Optimise(|job| opt::fuse(&mut job.shader))).optional(),
    Pass::new("hoist", Optimise(|job| opt::hoist(&mut job.shader, job.room))).optional(),
    Pass::new("relieve", Optimise(|job| opt::relieve(&mut job.shader, job.room))).optional(),
    Pass::new("exits", Optimise(|job| opt::shorten_exits(&mut job.shader))).optional(),
    Pass::new("expand", Fit(|job| select::expand(&mut job.shader, job.target.sm))),
    Pass::new("normalize", Rewrite(|job| select::normalize(&mut job.shader))),
    Pass::new("breaks", Switch(|job| job.may_break = true)).optional(),
    Pass::new("select", Fit(|job| select::select(&mut job.shader, &job.target, job.may_break))),
    Pass::new("compact", Rewrite(|job| job.schedule(sched::compact))).optional(),
    Pass::new("placement", Enable(Techniques::PLACEMENT)).optional(),
    Pass::new("move-sets", Enable(Techniques::MOVE_SETS)).optional(),
    Pass::new("coalescing", Enable(Techniques::COALESCING)).optional(),
    Pass::new("slot-sharing", Enable(Techniques::SLOT_SHARING)).optional(),
    Pass::new("choose-budget", Rewrite(|job| job.choose_budget())).optional(),
    Pass::new("schedule", Rewrite(|job| job.schedule(sched::schedule))).optional(),
    Pass::new("constrain", Rewrite(|job| job.constrain())),
    Pass::new("spill", Fit(|job| job.allocator.spill(&mut job.shader))),
    Pass::new("second-chance", Rewrite(|job| job.allocator.second_chance(&mut job.shader)))
        .optional(),
    Pass::new("assign", Fit(|job| job.allocator.assign(&mut job.shader))),
    Pass::new("shared-spills", Rewrite(|job| job.allocator.spill_to_shared(&mut job.shader)))
        .optional(),
    Pass::new("wide-spills", Rewrite(|job| job.allocator.widen_spills(&mut job.shader))).optional(),
    Pass::new("slots", Rewrite(|job| job.allocator.place_slots(&mut job.shader)))
        .checked_by(|job| job.check_allocation()),
    Pass::new("emit", Fit(|job| job.emit())),
    Pass::new("balance", Rewrite(|job| sched::balance_pipes(&mut job.shader.code, job.target.sm)))
        .optional(),
    Pass::new("reschedule", Rewrite(|job| job.reschedule()))
        .checked_by(|job| job.check_moves())
        .optional(),
    Pass::new("timing", Rewrite(|job| sched::add_timing(&mut job.shader.code, job.timing)))
        .checked_by(|job| job.check_hazards()),
    Pass::new("reuse", Rewrite(|job| sched::set_reuse_flags(&mut job.shader.code)))
        .checked_by(|job| job.check_hazards())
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
    run_passes(PASSES, shader.ir().clone(), options, |pass, elapsed, shader| {
        observe(&Progress { pass, elapsed, shader })
    })
    .map_err(|error| error.in_sources(shader.ir()))
}

/// Runs the passes that follow instruction selection on a shader in that form. Not stable.
#[doc(hidden)]
pub fn compile_selected(
    shader: ir::Shader,
    options: &Options,
    mut observe: impl FnMut(&Progress),
) -> Result<Compiled, Error> {
    if shader.form != Form::Selected {
        return Err(Problem::invalid(shader.pos, "this is not a dump of selected code").into());
    }
    ir::verify(&shader)?;
    let select = passes().position(|pass| pass.name == "select").expect("`select` is a pass");
    run_passes(&PASSES[select + 1..], shader, options, |pass, elapsed, shader| {
        observe(&Progress { pass, elapsed, shader })
    })
}

/// As [`compile`], but `tamper` gets each pass's name and may change its result before that is
/// checked. This is how the checks themselves are tested. Not stable.
#[doc(hidden)]
pub fn compile_tampered(
    shader: &Shader,
    options: &Options,
    mut tamper: impl FnMut(&str, &mut ir::Shader),
) -> Result<Compiled, Error> {
    run_passes(PASSES, shader.ir().clone(), options, |pass, _, shader| tamper(pass.name, shader))
}

fn run_passes(
    table: &[Pass],
    shader: ir::Shader,
    options: &Options,
    mut after_pass: impl FnMut(PassInfo, Duration, &mut ir::Shader),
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
    let mut job = Job::new(shader, options)?;
    for pass in
        table.iter().filter(|pass| !options.skipped.iter().any(|name| name == pass.info.name))
    {
        let start = Instant::now();
        match pass.run {
            Optimise(_) if !job.optimises => continue,
            Rewrite(run) | Optimise(run) | Switch(run) => run(&mut job),
            Fit(run) => run(&mut job)?,
            Enable(techniques) => job.allocator.techniques |= techniques,
        }
        after_pass(pass.info, start.elapsed(), &mut job.shader);
        if options.check && !matches!(pass.run, Enable(_) | Switch(_)) {
            let finding = ir::verify(&job.shader).and_then(|()| (pass.check)(&job));
            finding
                .map_err(|problem| Error::fault(pass.info.name, problem.pos, problem.message))?;
        }
    }
    Compiled::new(job.shader, job.target, job.stats, job.allocator.tally, job.origins)
}
