//! `docs/command.md` has every flag, and its examples are right.

use super::{Folder, repository};

fn manual() -> String {
    std::fs::read_to_string(repository().join("docs/command.md")).unwrap()
}

/// The text of the first example that starts like this, after the language's name.
fn example(start: &str) -> String {
    let manual = manual();
    let mut examples =
        manual.split("```").skip(1).step_by(2).filter_map(|block| Some(block.split_once('\n')?.1));
    examples.find(|text| text.starts_with(start)).unwrap().into()
}

fn with_saxpy() -> Folder {
    Folder::new().with("saxpy.ron", std::fs::read(repository().join("shaders/saxpy.ron")).unwrap())
}

#[test]
fn every_flag_is_described() {
    let (manual, folder) = (manual(), Folder::new());
    for command in ["compile", "run", "disasm", "explain", "diff"] {
        let help = folder.output(&format!("{command} --help"));
        let flags = help.split_whitespace().filter(|word| word.starts_with("--"));
        let missing: Vec<_> = flags.filter(|flag| !manual.contains(&format!("`{flag}"))).collect();
        assert_eq!(missing, [""; 0], "{command}");
    }
}

#[test]
fn the_runs_print_what_is_shown() {
    for shader in ["saxpy.ron", "blur.wgsl"] {
        let session = example(&format!("$ sassafras run shaders/{shader}"));
        let (line, shown) = session.split_once('\n').unwrap();
        let path = format!("'{}'", repository().join("shaders").join(shader).display());
        let line = line.replace("$ sassafras ", "").replace(&format!("shaders/{shader}"), &path);
        assert_eq!(Folder::new().output(&line), shown);
    }
}

#[test]
fn the_files_are_read() {
    let folder = with_saxpy()
        .with("saxpy.inputs", example("Inputs("))
        .with("layout.ron", example("Layout("));
    assert!(folder.output("run saxpy.ron").starts_with("y: 200 x F32"));
    // A layout is read before any shader.
    folder.refuses("compile add.ron --layout layout.ron", 1, &["are for SPIR-V"]);
}
