//! `sassafras disasm`.

use std::path::PathBuf;

use sassafras::Sm;
use sassafras_isa::{decode_all, listing};

use crate::failure::{Failure, printable};
use crate::files;

const MAX_FILE_BYTES: usize = 256 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// Raw machine code or a cubin; `-` is standard input
    file: PathBuf,
    /// The SM version of raw code, as 86, sm_86 or SM86; a cubin states its own [default: 86]
    #[arg(long, value_name = "N")]
    sm: Option<Sm>,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let bytes = files::read(&args.file, MAX_FILE_BYTES).map_err(Failure::input)?;
    let text = if sassafras_cubin::is_cubin(&bytes) {
        list_cubin(&bytes, args.sm)
    } else {
        let sm = args.sm.unwrap_or_default();
        let help = format!("the file is no cubin, so it was read as raw code for {sm}; see `--sm`");
        list_code(sm, &bytes).map_err(|failure| failure.with_help(Some(help)))
    };
    files::print(&text.map_err(|failure| failure.in_file(&args.file))?)
}

fn list_cubin(bytes: &[u8], asked: Option<Sm>) -> Result<String, Failure> {
    let kernels = sassafras_cubin::read(bytes).map_err(Failure::input)?;
    if kernels.is_empty() {
        return Err(Failure::input("the cubin has no kernel"));
    }
    let listings = kernels.iter().map(|kernel| {
        let (name, sm) = (printable(&kernel.name), kernel.sm);
        if let Some(asked) = asked.filter(|&asked| asked != sm) {
            return Err(Failure::input(format!("the cubin is for {sm}, not {asked}")));
        }
        Ok(format!("// {name}: {sm}, {} registers\n{}", kernel.gprs, list_code(sm, &kernel.code)?))
    });
    Ok(listings.collect::<Result<Vec<_>, _>>()?.join("\n"))
}

fn list_code(sm: Sm, code: &[u8]) -> Result<String, Failure> {
    if code.is_empty() {
        return Err(Failure::input("there are no instructions"));
    }
    Ok(listing(sm, &decode_all(sm, code).map_err(Failure::input)?))
}
