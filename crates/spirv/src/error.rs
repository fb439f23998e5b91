//! Errors.

use sassafras_ir::Problem;

/// Boxed, so that the results of the many small steps stay small.
pub type Result<T> = std::result::Result<T, Box<Problem>>;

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
