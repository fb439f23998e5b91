//! `cargo xtask install`: installs sassafras as a user would, and uses it outside the checkout.
//!
//! The command is installed from a git repository, and again from what `cargo package` makes. Then a
//! new project runs the documentation's first example on those packages.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use sassafras::{Options, Shader, Sm, compile};
use tempfile::TempDir;
use xshell::{Shell, cmd};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const WGSL: &str = "@group(0) @binding(0) var<storage, read_write> x: array<u32>;
    @compute @workgroup_size(3) fn main(@builtin(local_invocation_index) i: u32) { x[i] *= 7; }";

#[derive(clap::Args)]
pub struct Args {
    /// Lets cargo build every package by itself too, which takes some minutes more.
    #[arg(long)]
    verify: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let (shell, scratch) = (Shell::new()?, TempDir::new()?);
    // Unoptimised builds that share their dependencies take a fraction of the time.
    shell.set_var("CARGO_TARGET_DIR", crate::root().join("target/install"));
    shell.set_var("CARGO_PROFILE_DEV_DEBUG", "false");
    shell.set_var("CARGO_INCREMENTAL", "0");
    shell.change_dir(scratch.path());
    let user = User { shell, home: scratch.path() };
    let repository = user.commit_working_tree()?;
    user.install("git", &["--git", &format!("file://{}", repository.display()), "sassafras-cli"])?;
    let packages = user.unpack_packages(&repository, args.verify)?;
    user.shell.remove_path(&repository)?;
    let command = packages.join(format!("sassafras-cli-{VERSION}"));
    user.install("package", &["--path", &command.to_string_lossy()])?;
    user.run_example(&packages.join(format!("sassafras-{VERSION}/examples/squares.rs")))
}

struct User<'a> {
    shell: Shell,
    home: &'a Path,
}

impl User<'_> {
    /// A repository of the files as they are now, committed or not.
    fn commit_working_tree(&self) -> Result<PathBuf> {
        let (shell, root, repository) = (&self.shell, crate::root(), self.home.join("repository"));
        cmd!(shell, "git init --quiet {repository}").quiet().run()?;
        let git = |words: &[&str]| {
            let author =
                ["-c", "user.name=xtask", "-c", "user.email=", "-c", "commit.gpgsign=false"];
            cmd!(shell, "git -C {repository} {author...} {words...}").quiet().run()
        };
        git(&["--work-tree", &root.to_string_lossy(), "add", "--all"])?;
        git(&["commit", "--quiet", "--no-verify", "--message", "The working tree"])?;
        git(&["reset", "--quiet", "--hard"])?;
        Ok(repository)
    }

    /// From now on, the packages stand in for those of a registry.
    fn unpack_packages(&self, repository: &Path, verify: bool) -> Result<PathBuf> {
        let (shell, manifest) = (&self.shell, repository.join("Cargo.toml"));
        let (built, packages) = (self.home.join("built"), self.home.join("packages"));
        let flags = ["--workspace", "--locked", "--quiet"]
            .into_iter()
            .chain((!verify).then_some("--no-verify"));
        cmd!(shell, "cargo package {flags...} --manifest-path {manifest} --target-dir {built}")
            .run()?;
        let mut patches = String::from("[patch.crates-io]\n");
        for file in shell.read_dir(built.join("package"))? {
            let name = file.file_name().and_then(|name| name.to_str()).unwrap_or_default();
            let Some(name) = name.strip_suffix(&format!("-{VERSION}.crate")) else { continue };
            tar::Archive::new(GzDecoder::new(File::open(&file)?)).unpack(&packages)?;
            patches += &format!("{name}.path = 'packages/{name}-{VERSION}'\n");
        }
        shell.write_file(".cargo/config.toml", patches)?;
        Ok(packages)
    }

    /// Installs the command, and has it compile, run and explain.
    fn install(&self, way: &str, source: &[&str]) -> Result<()> {
        let (shell, prefix) = (&self.shell, self.home.join(way));
        let flags = ["--quiet", "--debug", "--config", "profile.dev.opt-level=0"];
        cmd!(shell, "cargo install {source...} {flags...} --root {prefix}").run()?;
        let sassafras = prefix.join("bin/sassafras");

        let ron = shell.read_file(crate::root().join("shaders/saxpy.ron"))?;
        let expected = compile(&Shader::from_ron(&ron)?, &Options::new(Sm::Sm90))?.cubin()?;
        shell.write_file("saxpy.ron", ron)?;
        cmd!(shell, "{sassafras} compile saxpy.ron --sm 90 --emit cubin -o {way}.cubin")
            .quiet()
            .run()?;
        ensure!(shell.read_binary_file(format!("{way}.cubin"))? == expected, "the cubin differs");

        shell.write_file("times.wgsl", WGSL)?;
        let printed = cmd!(shell, "{sassafras} run times.wgsl --arg x=U32([2,3,4])").read()?;
        ensure!(printed.contains("14 21 28"), "the run printed {printed}");
        let page = cmd!(shell, "{sassafras} compile times.wgsl --emit html").read()?;
        ensure!(page.contains("x[i] *= 7"), "the page lacks the source");
        println!("the command from the {way} works");
        Ok(())
    }

    fn run_example(&self, example: &Path) -> Result<()> {
        let shell = &self.shell;
        let text = shell.read_file(example).context("the package lacks the example")?;
        ensure!(text.lines().count() < 30, "the first example has grown long");
        cmd!(shell, "cargo new --quiet --vcs none project").run()?;
        let manifest = shell.read_file("project/Cargo.toml")?;
        shell.write_file("project/Cargo.toml", format!("{manifest}sassafras = '{VERSION}'\n"))?;
        shell.write_file("project/src/main.rs", text)?;
        let listing = cmd!(shell, "cargo run --quiet --manifest-path project/Cargo.toml").read()?;
        ensure!(listing.contains("STG"), "the example printed {listing}");
        println!("a new project builds, compiles and runs a kernel");
        Ok(())
    }
}
