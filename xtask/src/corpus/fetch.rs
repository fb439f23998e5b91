//! Builds each source's folder of shaders from pinned packages.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tempfile::TempDir;
use xshell::{Shell, cmd};

use super::carve::carve;
use super::{files_in, ggml};
use crate::tools::debian::{self, Apt, LIBRARIES};
use crate::tools::{GLSLANG, build_once};

/// The shaders of one project.
pub struct Source {
    pub name: &'static str,
    /// How many it has.
    pub count: usize,
    /// The environment whose rules they follow.
    rules: &'static str,
    build: fn(&Debian, &Path) -> Result<()>,
}

pub const SOURCES: [Source; 7] = [
    Source { name: "ggml", count: 230, rules: "vulkan1.3", build: |_, out| ggml::build(out) },
    // naga puts layout decorations on workgroup variables, which Vulkan's rules forbid.
    Source { name: "vello", count: 23, rules: "spv1.6", build: vello },
    Source { name: "gtk4", count: 34, rules: "vulkan1.3", build: gtk4 },
    Source { name: "qtquick", count: 270, rules: "vulkan1.3", build: qtquick },
    Source { name: "vkbasalt", count: 13, rules: "vulkan1.3", build: vkbasalt },
    Source { name: "vkmark", count: 17, rules: "vulkan1.3", build: vkmark },
    Source { name: "warzone2100", count: 47, rules: "vulkan1.3", build: warzone2100 },
];

/// Makes a folder in `corpus` for each source that has none.
pub fn fetch(corpus: &Path) -> Result<()> {
    let debian = Debian::default();
    for source in &SOURCES {
        let built = build_once(&corpus.join(source.name), |out| {
            (source.build)(&debian, out)?;
            source.validate(out)
        });
        built.with_context(|| format!("cannot fetch the shaders of {}", source.name))?;
    }
    Ok(())
}

impl Source {
    fn validate(&self, folder: &Path) -> Result<()> {
        let (files, rules) = (files_in(folder)?, self.rules);
        ensure!(files.len() == self.count, "there are {}, not {}", files.len(), self.count);
        let validator = GLSLANG.path()?.with_file_name("spirv-val");
        files.par_iter().try_for_each(|file| {
            let shell = Shell::new()?;
            Ok(cmd!(shell, "{validator} --target-env {rules} {file}").quiet().run()?)
        })
    }
}

/// Debian's packages, unpacked in one temporary folder.
#[derive(Default)]
struct Debian(OnceCell<(Apt, TempDir)>);

impl Debian {
    fn apt(&self) -> Result<(&Apt, &Path)> {
        if self.0.get().is_none() {
            _ = self.0.set((Apt::new(&["trixie"])?, TempDir::new()?));
        }
        let (apt, root) = self.0.get().expect("it was just set");
        Ok((apt, root.path()))
    }

    /// The path of a package's file or folder.
    fn path(&self, package: &str, version: &str, path: &str) -> Result<PathBuf> {
        let (apt, root) = self.apt()?;
        apt.unpack(package, version, root)?;
        Ok(root.join(path))
    }

    fn library(&self, package: &str, version: &str, name: &str) -> Result<PathBuf> {
        Ok(self.path(package, version, LIBRARIES)?.join(name))
    }
}

fn vello(_: &Debian, out: &Path) -> Result<()> {
    let (shell, build) = (Shell::new()?, TempDir::new()?);
    let (manifest, build) = (crate::root().join("xtask/vello/Cargo.toml"), build.path());
    shell.change_dir(out);
    Ok(cmd!(shell, "cargo run --quiet --locked --manifest-path {manifest} --target-dir {build}")
        .run()?)
}

fn gtk4(debian: &Debian, out: &Path) -> Result<()> {
    let library = debian.library("libgtk-4-1", "4.18.6", "libgtk-4.so.1")?;
    let (apt, root) = debian.apt()?;
    apt.unpack_all("trixie", &["libglib2.0-bin"], root)?;
    let gresource = |verb: &str, resource: Option<&str>| {
        let mut command = debian::linker(root);
        command.arg(root.join("usr/bin/gresource")).arg(verb).arg(&library).args(resource);
        let output = command.output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(output.stdout)
    };
    for resource in String::from_utf8(gresource("list", None)?)?.lines() {
        if let Some((_, name)) = resource.rsplit_once("/gskgpu").filter(|it| it.1.ends_with(".spv"))
        {
            fs::write(out.join(name), gresource("extract", Some(resource))?)?;
        }
    }
    Ok(())
}

fn qtquick(debian: &Debian, out: &Path) -> Result<()> {
    carve(&debian.library("libqt6quick6", "6.8.2", "libQt6Quick.so.6")?, out)?;
    let (package, name) = ("libqt6quick3druntimerender6", "libQt6Quick3DRuntimeRender.so.6");
    carve(&debian.library(package, "6.8.2", name)?, out)
}

fn vkbasalt(debian: &Debian, out: &Path) -> Result<()> {
    carve(&debian.library("vkbasalt", "0.3.2.10", "vkbasalt/libvkbasalt.so")?, out)
}

fn vkmark(debian: &Debian, out: &Path) -> Result<()> {
    let shell = Shell::new()?;
    let files = files_in(&debian.path("vkmark", "2025.01", "usr/share/vkmark/shaders")?)?;
    Ok(files.iter().try_for_each(|file| shell.copy_file(file, out))?)
}

fn warzone2100(debian: &Debian, out: &Path) -> Result<()> {
    let data = debian.path("warzone2100-data", "4.5.5", "usr/share/games/warzone2100/base.wz")?;
    let mut zip = zip::ZipArchive::new(File::open(data)?)?;
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index)?;
        let path = entry.enclosed_name().unwrap_or_default();
        if path.starts_with("shaders/vk") && path.extension().is_some_and(|it| it == "spv") {
            let name = path.file_name().context("a shader has no name")?;
            io::copy(&mut entry, &mut File::create(out.join(name))?)?;
        }
    }
    Ok(())
}
