//! `cargo xtask clients`: programs that know nothing of sassafras, and the driver's own tests.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use super::{Driver, VALIDATION_LAYER, backend_ops, output_of, script};
use crate::tools::{VULKANINFO, WGPU};

#[derive(clap::Args)]
pub struct Args {
    /// With none, all of them.
    clients: Vec<Client>,
    /// Builds the driver with the dev profile, which has the compiler's assertions.
    #[arg(long)]
    dev: bool,
    /// Runs few of llama.cpp's cases.
    #[arg(long)]
    quick: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Client {
    /// The driver's own tests, under the validation layer.
    Tests,
    Vulkaninfo,
    Wgpu,
    Ncnn,
    /// llama.cpp's `test-backend-ops`.
    Ggml,
}

pub fn run(args: &Args) -> Result<()> {
    let driver = Driver::build(args.dev)?;
    let clients = if args.clients.is_empty() { Client::value_variants() } else { &args.clients };
    let mut failed = Vec::new();
    for client in clients {
        let (name, start) = (format!("{client:?}").to_lowercase(), Instant::now());
        match client.run(&driver, args.quick) {
            Ok(summary) => println!("{name}: {} ({:.1?})", summary.trim(), start.elapsed()),
            Err(error) => {
                eprintln!("{name} FAILED: {error:#}");
                failed.push(name);
            }
        }
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

impl Client {
    fn run(self, driver: &Driver, quick: bool) -> Result<String> {
        match self {
            Self::Tests => tests(driver),
            Self::Vulkaninfo => vulkaninfo(driver),
            Self::Wgpu => python(driver, "wgpu_compute.py"),
            Self::Ncnn => python(driver, "ncnn_network.py"),
            Self::Ggml => backend_ops::run(driver, quick),
        }
    }
}

fn tests(driver: &Driver) -> Result<String> {
    let arguments =
        "test --quiet -p xtask -p sassafras-vulkan-tests --features loader --test driver";
    let report =
        output_of(driver.command("cargo")?.current_dir(crate::root()).args(arguments.split(' ')))?;
    let counts =
        report.split_once("test result: ok. ").and_then(|(_, rest)| rest.split(';').next());
    ensure!(counts.is_some_and(|counts| counts != "0 passed"), "no test ran:\n{report}");
    Ok(counts.unwrap_or_default().into())
}

fn vulkaninfo(driver: &Driver) -> Result<String> {
    let mut command = driver.command(VULKANINFO.path()?)?;
    let report =
        output_of(command.env("VK_INSTANCE_LAYERS", VALIDATION_LAYER).arg("--show-formats"))?;
    let name =
        report.lines().find_map(|line| line.trim().strip_prefix("deviceName")?.split_once("= "));
    let name = name.map_or("", |(_, name)| name);
    ensure!(name.starts_with("sassafras"), "it shows the device {name:?}");
    ensure!(!report.contains("Validation Error"), "the validation layer objects:\n{report}");
    Ok(format!("{} lines on {name}", report.lines().count()))
}

/// The script checks its own results, and that the device is ours.
fn python(driver: &Driver, name: &str) -> Result<String> {
    output_of(
        driver.command("python3")?.arg("-B").arg(script(name)).env("PYTHONPATH", WGPU.home()?),
    )
}
