//! `cache_seeds MODULES OUT`: for each compute shader in a folder, the entries of a pipeline cache.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use sassafras::{Options, Sm, spirv};
use sassafras_vulkan::cache::encode;
use sassafras_vulkan::executable::Request;

fn main() -> Result<()> {
    let folder = |at| env::args_os().nth(at).map(PathBuf::from).context("give two folders");
    let (modules, out) = (folder(1)?, folder(2)?);
    for (number, file) in fs::read_dir(modules)?.enumerate() {
        let request = Request {
            module: &fs::read(file?.path())?,
            reading: spirv::Options::new().stage(spirv::Stage::Compute),
            options: Options::new(Sm::ALL[0]),
            as_cubin: number.is_multiple_of(2),
            with_listing: number.is_multiple_of(7),
        };
        if let Ok(executable) = request.compile("main".into()) {
            fs::write(out.join(number.to_string()), encode(&[(&request.key(), &executable)]))?;
        }
    }
    Ok(())
}
