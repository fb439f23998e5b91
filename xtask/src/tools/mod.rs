//! Outside tools, at pinned versions, fetched from conda-forge or PyPI on first use.
//!
//! A tool appears under its final name only after its packages' checksums have matched and it has been
//! unpacked whole, so a file that exists can be trusted.

mod conda;
pub mod debian;
mod pins;
pub mod python;

use std::path::PathBuf;
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use conda::Bundle;
pub use conda::{Package, build_once};
pub use pins::{LLAMA_CPP, MODEL_CONVERTER};
use python::Wheels;
use sassafras_sm::Sm;
use tempfile::{NamedTempFile, TempDir};

/// A program or library.
#[derive(PartialEq, Eq)]
pub struct Tool {
    name: &'static str,
    origin: Origin,
}

#[derive(PartialEq, Eq)]
enum Origin {
    /// A program that needs nothing else of its package.
    Alone(Package),
    /// A file in this folder of a bundle.
    In(&'static str, Bundle),
    /// A Python package, which is a folder of this name.
    Python(Wheels),
    /// A file in this folder of Debian 12's packages, with all that they depend on.
    Debian(&'static str, &'static [&'static str]),
    /// A program that the system must have on its path.
    System,
}

pub const PTXAS: Tool = alone(
    "ptxas",
    "cuda-nvcc-tools-12.9.86-he02047a_2",
    "0e849be7b5e4832ca218ec2c48a9ba3a15a984f629e2e54f38a53f4f57220341",
);
pub const NVDISASM: Tool = alone(
    "nvdisasm",
    "cuda-nvdisasm-12.9.88-hffce074_1",
    "6851de88381f2ea0cbc5d18a91ae8a8ff6e682c6ee58c03c922902a0c25eb1a7",
);
pub const CUOBJDUMP: Tool = alone(
    "cuobjdump",
    "cuda-cuobjdump-12.9.82-hffce074_1",
    "113c354cb176eee131cc193507214a471bef73e000f5a143f7367c0e48d92959",
);
/// The programs of SPIRV-Tools lie beside it.
pub const GLSLANG: Tool = Tool { name: "glslang", origin: Origin::In("bin", pins::SHADER_TOOLS) };
/// The Vulkan loader lies beside it.
pub const LAVAPIPE: Tool =
    Tool { name: "libvulkan_lvp.so", origin: Origin::In("lib", pins::VULKAN) };
/// ncnn and numpy lie beside it.
pub const WGPU: Tool = Tool { name: "wgpu", origin: Origin::Python(pins::PYTHON_CLIENTS) };
/// The Vulkan loader and the validation layer are in the same bundle.
pub const VULKANINFO: Tool =
    Tool { name: "vulkaninfo", origin: Origin::In("bin", pins::VULKAN_TOOLS) };
/// ggml's libraries and headers are in the same bundle.
pub const LLAMA: Tool = Tool { name: "llama-simple", origin: Origin::In("bin", pins::LLAMA) };
/// ruff, clang-tidy and deno lie beside it.
pub const LINTERS: Tool = Tool { name: "mypy", origin: Origin::Python(pins::LINTERS) };
/// Debian keeps only its latest build, so this one is not pinned.
pub const CHROMIUM: Tool = Tool {
    name: "chromium-headless-shell",
    origin: Origin::Debian("usr/lib/chromium", &["chromium-headless-shell", "fonts-dejavu-core"]),
};
pub const CC: Tool = Tool { name: "cc", origin: Origin::System };
pub const CXX: Tool = Tool { name: "c++", origin: Origin::System };
pub const PKG_CONFIG: Tool = Tool { name: "pkg-config", origin: Origin::System };
pub const PYTHON: Tool = Tool { name: "python3", origin: Origin::System };
pub const VALGRIND: Tool = Tool { name: "valgrind", origin: Origin::System };
pub const ALL: &[Tool] = &[
    PTXAS, NVDISASM, CUOBJDUMP, GLSLANG, LAVAPIPE, VULKANINFO, LLAMA, WGPU, LINTERS, CHROMIUM, CC,
    CXX, PKG_CONFIG, PYTHON, VALGRIND,
];

const fn alone(name: &'static str, package: &'static str, sha256: &'static str) -> Tool {
    Tool { name, origin: Origin::Alone(Package(package, sha256)) }
}

/// Where the tools are kept.
pub fn folder() -> PathBuf {
    crate::root().join("target/tools")
}

/// Fetches every tool and prints its path.
pub fn run() -> Result<()> {
    for tool in ALL {
        println!("{}", tool.path()?.display());
    }
    Ok(())
}

/// Compiles PTX with ptxas, and gives the cubin.
pub fn ptxas(sm: Sm, ptx: &str, flags: &[&str]) -> Result<Vec<u8>> {
    let folder = TempDir::new()?;
    let cubin = folder.path().join("out.cubin");
    let output = cubin.to_str().context("the temporary folder's name is not UTF-8")?;
    let arch = format!("-arch=sm_{}", sm.number());
    PTXAS.run_on(ptx.as_bytes(), &[&[&arch, "-o", output], flags].concat())?;
    Ok(fs::read(cubin)?)
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Tool {
    /// Where the program is, after fetching it if need be.
    pub fn path(&self) -> Result<PathBuf> {
        self.fetch().with_context(|| format!("cannot fetch {self}"))
    }

    /// The folder that holds `bin` and `lib`, or Python's packages.
    pub fn home(&self) -> Result<PathBuf> {
        let levels = if matches!(self.origin, Origin::In(..)) { 2 } else { 1 };
        Ok(self.path()?.ancestors().nth(levels).context("the tool is in no folder")?.into())
    }

    /// Runs the program on a file that holds `input`, and gives what it prints.
    ///
    /// A warning is an error too.
    pub fn run_on(&self, input: &[u8], flags: &[&str]) -> Result<String> {
        let file = NamedTempFile::new()?;
        fs::write(&file, input)?;
        let output = Command::new(self.path()?).args(flags).arg(file.path()).output();
        let output = output.with_context(|| format!("cannot start {self}"))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let clean = output.status.success() && complaint.is_empty();
        ensure!(clean, "{self} ({}): {}", output.status, complaint.trim());
        Ok(String::from_utf8(output.stdout)?)
    }

    fn fetch(&self) -> Result<PathBuf> {
        let package = match &self.origin {
            Origin::In(inner, bundle) => return Ok(bundle.folder()?.join(inner).join(self.name)),
            Origin::Python(wheels) => return Ok(wheels.folder()?.join(self.name)),
            Origin::Debian(inner, packages) => {
                let root = folder().join(packages[0]);
                build_once(&root, |staging| {
                    debian::Apt::new(&["bookworm"])?.unpack_all("bookworm", packages, staging)
                })?;
                return Ok(root.join(inner).join(self.name));
            }
            Origin::System => return which::which(self.name).context("install it on the system"),
            Origin::Alone(package) => package,
        };
        let home = folder().join(package.0);
        build_once(&home, |staging| {
            let staged = staging.join(self.name);
            package.visit(|entry| {
                if *entry.path()? == PathBuf::from("bin").join(self.name) {
                    entry.unpack(&staged)?;
                }
                Ok(!staged.exists())
            })?;
            ensure!(staged.exists(), "the package has no bin/{self}");
            Ok(())
        })?;
        Ok(home.join(self.name))
    }
}
