//! Errors, and the limits that cause some of them.

use sassafras_ir::Problem;

/// Boxed, so that the results of the many small steps stay small.
pub type Result<T> = std::result::Result<T, Box<Problem>>;

/// Ids in a module, which is SPIR-V's own limit.
pub const MAX_BOUND: u32 = 0x40_0000;
/// Bytes in a module.
pub const MAX_MODULE_BYTES: usize = 256 << 20;
/// Composite types inside each other.
pub const MAX_TYPE_DEPTH: u32 = 255;
/// Scalars in one value. A larger type can only be in memory.
pub const MAX_SCALARS: u32 = 1 << 16;
/// Instructions read and scalars made, counting those of a function once for each call.
pub const MAX_STEPS: usize = 16_000_000;

macro_rules! invalid {
    ($($message:tt)*) => {
        Box::new(sassafras_ir::Problem::invalid(None, format!($($message)*)))
    };
}

macro_rules! unsupported {
    ($($message:tt)*) => {
        Box::new(sassafras_ir::Problem::unsupported(None, format!($($message)*)))
    };
}

macro_rules! too_large {
    ($($message:tt)*) => {
        Box::new(sassafras_ir::Problem::limit(None, format!($($message)*)))
    };
}

/// Returns an error of an invalid module unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::error::invalid!($($message)*));
        }
    };
}

pub(crate) use {ensure, invalid, too_large, unsupported};

/// Counts work, so that no module takes more than a bounded time and space.
#[derive(Clone, Copy, Default)]
pub struct Budget(usize);

impl Budget {
    /// Counts steps that the next [`Self::spend`] answers for.
    pub fn note(&mut self, steps: usize) {
        self.0 = self.0.saturating_add(steps);
    }

    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.note(steps);
        if self.0 > MAX_STEPS {
            return Err(too_large!(
                "with its calls inlined, the shader has more than {MAX_STEPS} instructions and scalars"
            ));
        }
        Ok(())
    }
}
