//! `cargo xtask page`: the report of `--emit html`, used in headless Chromium as a person would.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sassafras::{Options, Shader};
use sassafras_explain::{Input, Report};
use xshell::{Cmd, Shell, cmd};

use crate::tools::{CHROMIUM, debian};

/// A name that would end the page's data, and then add an element, if it did not stay text.
const MARKUP: &str = "</script><img id=injected src=x><!--";

/// About 24,000 instructions, with more values live than fit.
const LARGE: &str = r#"Shader(version: 1, stage: Compute(32), params: [("x", Ptr)], blocks: [(body: [
    ("first", Load(U32, At("x", LaneId))),
    ("row", IMul("first", [3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31, 33])),
    ("v", ["row", Xor("row", 1), Xor("row", 2)]),
    Repeat("round", 150, [Repeat("k", 47, [Set("v[k]", Xor(IMul("v[k]", "v[k+1]"), "v[47-k]"))])]),
    Repeat("k", 48, [Store(At("x", LaneId, "k"), "v[k]")]),
])])"#;

pub fn run() -> Result<()> {
    let shell = Shell::new()?;
    let folder = shell.create_dir(crate::root().join("target/page"))?;
    let sample = shell.read_file(crate::root().join("shaders/path_tracer.ron"))?;
    let hostile = sample.replace("\"entry\"", &format!("{MARKUP:?}")) + "// " + MARKUP;
    let cases =
        [("path_tracer.ron", &*sample, 0), (MARKUP, &hostile, 0), ("large.ron", LARGE, 20_000)];
    for (number, (path, text, least_instructions)) in cases.into_iter().enumerate() {
        let (shader, options) = (Shader::from_ron(text)?, Options::default().max_regs(40));
        let instructions = sassafras::compile(&shader, &options)?.stats().instructions;
        ensure!(instructions >= least_instructions, "{path} has only {instructions} instructions");
        let html = Report::new(&shader, &options, Input { path, text: Some(text) })?.html();
        let [page, driven, picture] =
            ["html", "driven.html", "png"].map(|it| folder.join(format!("{number}.{it}")));
        shell.write_file(&page, &html)?;
        shell.write_file(
            &driven,
            format!("{html}<script type=module>{}</script>", include_str!("drive.js")),
        )?;

        let shown = browser(&shell, &folder)?.arg("--dump-dom").arg(driven).read()?;
        let verdict = shown.split("data-verdict=\"").nth(1).and_then(|rest| rest.split('"').next());
        ensure!(
            verdict == Some("works"),
            "{}: {}",
            page.display(),
            verdict.unwrap_or("the script did not run")
        );
        browser(&shell, &folder)?
            .arg(format!("--screenshot={}", picture.display()))
            .arg(&page)
            .run()?;
        println!("{instructions} instructions, {} KiB: {}", html.len() / 1024, picture.display());
    }
    Ok(())
}

/// Chromium with its own libraries and fonts, and none of its own traffic.
fn browser<'a>(shell: &'a Shell, folder: &Path) -> Result<Cmd<'a>> {
    let program = CHROMIUM.path()?;
    let root: PathBuf = program.ancestors().nth(4).context("Chromium is in no folder")?.into();
    let (fonts, cache) = (folder.join("fonts.conf"), folder.join("fonts"));
    shell.write_file(&fonts, format!(
        "<fontconfig><dir>{0}/usr/share/fonts</dir><include>{0}/etc/fonts/conf.d</include><cachedir>{1}</cachedir></fontconfig>",
        root.display(), cache.display()
    ))?;
    // libpulse would look for its own part only in the system's folder.
    let libraries = root.join(debian::LIBRARIES);
    let libraries = std::env::join_paths([libraries.join("pulseaudio"), libraries])?;
    // Chromium does not start as root with its sandbox.
    let as_root = (cmd!(shell, "id -u").read()? == "0").then_some("--no-sandbox");
    let command = cmd!(
        shell,
        "{program} {as_root...} --window-size=1500,900 --disable-gpu --disable-quic --no-first-run"
    )
    .args(["--disable-background-networking", "--disable-component-update", "--disable-sync"])
    .env("LD_LIBRARY_PATH", libraries)
    .env("FONTCONFIG_FILE", fonts);
    Ok(command.quiet().ignore_stderr())
}
