//! How to compile.

use sassafras_sm::Sm;

/// The settings of a compilation. The default is SM86, with nothing else set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(crate) sm: Sm,
    pub(crate) max_regs: Option<u32>,
    pub(crate) min_warps: Option<u32>,
    pub(crate) deny_spills: bool,
    pub(crate) check: bool,
    pub(crate) annotate: bool,
    pub(crate) skipped: Vec<String>,
}

impl Options {
    /// The default settings for an SM version.
    pub fn new(sm: Sm) -> Self {
        Self { sm, ..Self::default() }
    }

    /// Bounds the declared register count, the hardware's reserve included. Values that do not fit are
    /// spilled. With no bound of this kind, the compiler weighs occupancy against spill code itself.
    pub fn max_regs(self, count: impl Into<Option<u32>>) -> Self {
        Self { max_regs: count.into(), ..self }
    }

    /// Bounds the register count so that at least this many warps are resident on an SM.
    pub fn min_warps(self, count: impl Into<Option<u32>>) -> Self {
        Self { min_warps: count.into(), ..self }
    }

    /// Refuses a shader that would spill to memory. The error names the point of highest pressure and
    /// the values that are live there.
    pub fn deny_spills(self, deny_spills: bool) -> Self {
        Self { deny_spills, ..self }
    }

    /// Runs the verifier after every pass, the allocation checker and the hazard check. What they find
    /// is an error of kind [`Fault`](crate::ErrorKind::Fault).
    pub fn check(self, check: bool) -> Self {
        Self { check, ..self }
    }

    /// Adds comments to [`Compiled::listing`](crate::Compiled::listing): the source line that each run of
    /// instructions comes from, and the names of the values that they define. The code stays the same.
    pub fn annotate(self, annotate: bool) -> Self {
        Self { annotate, ..self }
    }

    /// Switches an optional pass off. Pass names may change between releases.
    pub fn skip_pass(mut self, name: impl Into<String>) -> Self {
        self.skipped.push(name.into());
        self
    }
}
