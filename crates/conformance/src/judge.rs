//! Judges one case: lavapipe runs it, and so does our code, before and after `spirv-opt -O`.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use spirv::Op;

use crate::cases::{Case, Source};
use crate::compare::Comparison;
use crate::directives::Directives;
use crate::failures::catch_panic;
use crate::inputs::{Inputs, Results};
use crate::module::{Module, instructions, to_bytes};
use crate::ours::{Ours, Setting};
use crate::toolchain::Toolchain;
use crate::vulkan::Driver;

pub struct Judge {
    pub toolchain: Toolchain,
    pub loader: PathBuf,
    /// Where the files of a failed case go.
    pub evidence: PathBuf,
}

/// What lavapipe's results are held against.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Sassafras,
    /// Our compiler, given a module in which integer additions subtract.
    Planted,
    /// Lavapipe after `spirv-opt -O`, which vets the case itself.
    Lavapipe,
}

thread_local! {
    static DRIVER: OnceCell<Driver> = const { OnceCell::new() };
}

/// One case, with its inputs drawn.
struct Trial<'a> {
    judge: &'a Judge,
    case: &'a Case,
    module: &'a Module,
    comparison: Comparison<'a>,
}

impl Judge {
    /// Gives the bytes that were compared. `settings` has those for the plain and the optimised module.
    pub fn check(
        &self,
        case: &Case,
        subject: Subject,
        settings: &[Vec<Setting>; 2],
    ) -> Result<usize> {
        let directives = &Directives::new(&case.directives);
        let module = &read(
            case.spirv(&self.toolchain, directives).inspect_err(|_| self.keep(case, "", &[]))?,
            directives,
        )?;
        let (inputs, outputs) = (&Inputs::new(module, directives)?, &module.compared_outputs());
        let trial = Trial {
            judge: self,
            case,
            module,
            comparison: Comparison { inputs, outputs, directives },
        };
        let bytes =
            trial.run(subject, settings).inspect_err(|_| self.keep(case, ".spv", &module.words))?;
        let mut unused = directives.unused();
        unused.retain(|key| {
            key.starts_with(['!', '~']) && bytes > 0 && !matches!(case.source, Source::File(_))
        });
        ensure!(unused.is_empty(), "no result is called {unused:?}");
        Ok(bytes)
    }

    /// Saves a case's source and one form of its module, for whoever looks into its failure.
    fn keep(&self, case: &Case, suffix: &str, words: &[u32]) {
        let save = |suffix: &str, bytes: &[u8]| {
            let file = self.evidence.join(case.name.replace('/', "-") + suffix);
            if let Err(error) =
                fs::create_dir_all(&self.evidence).and_then(|()| fs::write(&file, bytes))
            {
                eprintln!("warning: cannot write {}: {error}", file.display());
            }
        };
        if let Source::Text(stage, text) = &case.source {
            save(&format!(".{stage}"), text.as_bytes());
        }
        if !words.is_empty() {
            save(suffix, &to_bytes(words));
        }
    }
}

pub fn read(words: Vec<u32>, directives: &Directives) -> Result<Module> {
    let mut module = Module::new(words, directives.get("entry"))?;
    for pair in directives.get("spec").into_iter().flat_map(|all| all.split(',')) {
        let (id, value) = pair.split_once(':').context("write `spec=ID:VALUE,...`")?;
        let bits = module.specialization_type(id.parse()?).parse(value)?;
        module.specialization.push((id.parse()?, bits));
    }
    Ok(module)
}

fn with_driver<T>(loader: &Path, work: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
    DRIVER.with(|driver| {
        if driver.get().is_none() {
            _ = driver.set(Driver::open(loader)?);
        }
        work(driver.get().expect("it was just set"))
    })
}

impl Trial<'_> {
    fn run(&self, subject: Subject, [before, after]: &[Vec<Setting>; 2]) -> Result<usize> {
        let directives = self.comparison.directives;
        // Such a case asks more than lavapipe has, and `!` directives give all its results.
        let theirs = if directives.has("alone") { None } else { Some(self.lavapipe(self.module)?) };
        if let Some(theirs) = &theirs {
            self.comparison.check(theirs, theirs).context("the case is at fault")?;
        }
        let mut bytes = 0;
        if subject != Subject::Lavapipe {
            for setting in before {
                let planted = (subject == Subject::Planted).then(|| plant(&self.module.words));
                let words = planted.as_ref().unwrap_or(&self.module.words);
                bytes += self.ours(words, setting, theirs.as_ref())?;
            }
        }
        if after.is_empty() || directives.has("unoptimised") {
            return Ok(bytes);
        }
        let optimised = &read(self.judge.toolchain.optimise(&self.module.words)?, directives)?;
        if subject == Subject::Lavapipe {
            return theirs.map_or(Ok(0), |theirs| {
                self.comparison.check(&self.lavapipe(optimised)?, &theirs)
            });
        }
        for setting in after {
            // The two forms mean the same, so lavapipe needs the second only if that is in doubt.
            let compared =
                self.ours(&optimised.words, setting, theirs.as_ref()).or_else(
                    |error| match theirs {
                        Some(_) => {
                            self.ours(&optimised.words, setting, Some(&self.lavapipe(optimised)?))
                        }
                        None => Err(error),
                    },
                );
            let keep = |_: &_| self.judge.keep(self.case, ".opt.spv", &optimised.words);
            bytes += compared.inspect_err(keep).context("after spirv-opt")?;
        }
        Ok(bytes)
    }

    fn lavapipe(&self, module: &Module) -> Result<Results> {
        let Judge { toolchain, loader, .. } = self.judge;
        with_driver(loader, |driver| {
            driver.run(&self.case.name, toolchain, module, self.comparison.inputs)
        })
        .context("lavapipe")
    }

    fn ours(&self, words: &[u32], setting: &Setting, theirs: Option<&Results>) -> Result<usize> {
        let Comparison { inputs, directives, .. } = self.comparison;
        let read = catch_panic(|| {
            Ours::new(words, self.module, inputs, directives.has("robust"), setting)
        });
        let ours = read.map_err(|error| anyhow!("the front end: {error:#}\n  with {setting}"))?;
        let verdict = |run: &dyn Fn() -> Result<Results>| {
            let results = catch_panic(run)?;
            self.comparison.check(&results, theirs.unwrap_or(&results))
        };
        verdict(&|| ours.simulate(None)).map_err(|error| {
            let blame = match verdict(&|| ours.interpret()) {
                Err(error) => format!("the front end's IR is wrong on the interpreter: {error:#}"),
                Ok(_) => {
                    let mut optional = sassafras::passes().filter(|pass| pass.optional);
                    let cure =
                        optional.find(|pass| verdict(&|| ours.simulate(Some(pass.name))).is_ok());
                    let hint = cure.map(|pass| format!(" unless `{}` is skipped", pass.name));
                    format!(
                        "the front end's IR is right, but the back end fails{}: {error:#}",
                        hint.unwrap_or_default()
                    )
                }
            };
            anyhow!("{blame}\n  with {setting}")
        })
    }
}

fn plant(words: &[u32]) -> Vec<u32> {
    let mut planted = words.to_vec();
    for (at, _) in instructions(words).filter(|&(_, op)| op == Op::IAdd) {
        planted[at] = words[at] & !0xffff | Op::ISub as u32;
    }
    planted
}
