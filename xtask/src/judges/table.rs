//! Every row of the instruction table, with varied operands, against nvdisasm.

use anyhow::Result;
use sassafras_isa::{encode_all, examples};
use sassafras_sm::Sm;

use crate::nvdisasm::check_listing;

const PER_ROW: usize = 200;

pub fn judge(sm: Sm) -> Result<String> {
    let mut random = fastrand::Rng::with_seed(sm.number().into());
    let instructions = examples(sm, PER_ROW, &mut || random.u32(..));
    let count = check_listing(sm, &encode_all(sm, &instructions)?)?;
    Ok(format!("{count} instructions of {} rows print as in nvdisasm", count / PER_ROW))
}
