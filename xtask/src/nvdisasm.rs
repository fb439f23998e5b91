//! Compares our reading of machine code with nvdisasm's.

use anyhow::{Result, bail, ensure};
use sassafras_isa::{decode_all, listing};
use sassafras_sm::Sm;

use crate::tools::NVDISASM;

/// How many differing lines an error shows.
const SHOWN: usize = 10;

/// Checks that we decode `code` and print it as nvdisasm does, and says how many instructions it has.
///
/// nvdisasm takes 0.3 s to start, so join programs end to end and make one call.
pub fn check_listing(sm: Sm, code: &[u8]) -> Result<usize> {
    let ours = listing(sm, &decode_all(sm, code)?);
    compare(&ours, &NVDISASM.run_on(code, &["-b", &sm.to_string()])?)
}

/// The lines that start with an address, with each run of spaces made one.
pub fn instruction_lines(listing: &str) -> Vec<String> {
    let lines = listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| line.starts_with("/*")).map(|line| line.replace(" ;", ";")).collect()
}

fn compare(ours: &str, theirs: &str) -> Result<usize> {
    let (ours, theirs) = (instruction_lines(ours), instruction_lines(theirs));
    ensure!(!ours.is_empty(), "there are no instructions to compare");
    ensure!(ours.len() == theirs.len(), "nvdisasm lists {} of {}", theirs.len(), ours.len());
    let differing: Vec<String> = (ours.iter().zip(&theirs))
        .filter(|(ours, theirs)| ours != theirs || theirs.contains('?'))
        .map(|(ours, theirs)| format!("\n      ours: {ours}\n  nvdisasm: {theirs}"))
        .collect();
    if !differing.is_empty() {
        let shown = differing[..differing.len().min(SHOWN)].concat();
        bail!("{} of {} instructions differ:{shown}", differing.len(), ours.len());
    }
    Ok(ours.len())
}

#[cfg(test)]
mod tests {
    use super::compare;

    const OURS: &str = "/*0000*/   @P0 MOV R1, R2 ;\n/*0010*/       NOP ;\n";

    #[test]
    fn only_spacing_may_differ() {
        let theirs = "\t.headerflags\n  /*0000*/ @P0 MOV R1, R2 ;\n  /*0010*/  NOP;\n";
        assert_eq!(compare(OURS, theirs).unwrap(), 2);
        assert!(compare(OURS, &theirs.replace("R2", "R3")).is_err());
    }

    #[test]
    fn a_short_or_empty_or_puzzled_listing_fails() {
        assert!(compare(OURS, "/*0000*/ @P0 MOV R1, R2 ;").is_err());
        assert!(compare("", "").is_err());
        assert!(compare("/*0000*/ LDG.???7 ;", "/*0000*/ LDG.???7 ;").is_err());
    }
}
