//! Compiles each operation twice: for any processor, and for one with 256-bit vectors.
//!
//! An operation must be inlined, with all that it calls for each lane, to get the wider vectors.

use super::Step;
use crate::fault::Checked;
use crate::registers::Value;

/// Where an operation leaves its rows.
pub type Outputs = [Value; 4];

/// A part of an instruction's work, on all lanes.
pub trait Work: Fn(&mut Step, &Outputs) -> Checked + Send + Sync + 'static {}

impl<F: Fn(&mut Step, &Outputs) -> Checked + Send + Sync + 'static> Work for F {}

/// The copy of `work` that is fastest on this processor.
pub fn fastest(work: impl Work) -> Box<dyn Work> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[allow(unsafe_code)]
        // SAFETY: the processor has both features.
        return unsafe { with_wide_vectors(work) };
    }
    Box::new(work)
}

/// A closure has the features of the function that it is written in.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn with_wide_vectors(work: impl Work) -> Box<dyn Work> {
    Box::new(move |step: &mut Step, outputs: &Outputs| work(step, outputs))
}

/// Evaluates `$body` with `$name` as a constant if it is one of the `$common` values, so that the
/// closures in it are compiled for that value. `$name()` gives the value.
macro_rules! specialized {
    ($name:ident in [$($common:expr),*] => $body:expr) => {
        match $name {
            $(value if value == $common => {
                let $name = || $common;
                $body
            })*
            value => {
                let $name = move || value;
                $body
            }
        }
    };
}
pub(super) use specialized;
