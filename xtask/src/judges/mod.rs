//! `cargo xtask judge`: our encodings and files, held against NVIDIA's tools.

#[cfg(test)]
mod attributes;
mod cubin;
#[cfg(test)]
mod dataflow;
mod ptx;
mod table;
mod texture;
mod words;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use sassafras_sm::Sm;

#[derive(clap::Args)]
pub struct Args {
    judge: Judge,
    /// The SM versions to check; all of them if left out.
    #[arg(long)]
    sm: Vec<Sm>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Judge {
    /// nvdisasm prints what we print, for every row of the instruction table.
    Table,
    /// Every word that ptxas writes for a few hundred operations decodes, and encodes back.
    Words,
    /// cuobjdump and nvdisasm read our cubins, and they match ptxas's.
    Cubin,
    /// Texture and surface operations give the same results in ptxas's code and ours.
    Texture,
}

pub fn run(args: &Args) -> Result<()> {
    let seen = words::Seen::default();
    let judge = |sm| match args.judge {
        Judge::Table => table::judge(sm),
        Judge::Words => words::judge(sm, &seen),
        Judge::Cubin => cubin::judge(sm),
        Judge::Texture => texture::judge(sm),
    };
    let versions = if args.sm.is_empty() { Sm::ALL } else { &args.sm };
    let verdicts: Vec<Result<String>> = versions.par_iter().map(|&sm| judge(sm)).collect();
    for (sm, verdict) in versions.iter().zip(&verdicts) {
        match verdict {
            Ok(summary) => println!("{sm:<6} {summary}"),
            Err(error) => println!("{sm:<6} FAILED: {error:#}"),
        }
    }
    let failures = verdicts.iter().filter(|verdict| verdict.is_err()).count();
    ensure!(failures == 0, "{failures} of {} SM versions failed", versions.len());
    match args.judge {
        Judge::Words if versions == Sm::ALL => seen.check_complete(),
        _ => Ok(()),
    }
}
