//! Many shaders and SM versions in one command.

use super::compile::{json_lines, with_typo};
use super::{ADD, Folder};

#[test]
fn a_folder_stands_for_its_shaders_in_a_stable_order() {
    let folder = Folder::new()
        .with("my shaders/b.ron", ADD)
        .with("my shaders/a/deep.RON", ADD)
        .with("my shaders/.hidden/c.ron", "")
        .with("my shaders/notes.txt", "");
    let lines = json_lines(&folder.output("compile 'my shaders' --emit stats"));
    let names: Vec<_> = lines.iter().map(|line| line["shader"].as_str().unwrap()).collect();
    assert_eq!(names, ["my shaders/a/deep.RON", "my shaders/b.ron"]);
    folder.output("compile 'my shaders' -o out/");
    assert_eq!(
        [folder.names("out"), folder.names("out/a")],
        [&["a", "b.sass"][..], &["deep.sass"]]
    );
    Folder::new().with("none/a.txt", "").refuses("compile none", 1, &["no shaders in none"]);
}

#[test]
fn inputs_with_one_name_keep_their_own_outputs() {
    let folder = Folder::new().with("a/k.ron", ADD).with("b/k.ron", ADD.replace("IAdd", "IMul"));
    folder.output("compile a/k.ron b/k.ron add.ron ./add.ron -o out/");
    assert_eq!(folder.names("out"), ["a", "add.ron-2.sass", "add.ron.sass", "b"]);
    for input in ["a/k.ron", "b/k.ron"] {
        let alone = folder.output(&format!("compile {input}"));
        assert_eq!(folder.read(&format!("out/{input}.sass")), alone.as_bytes());
    }
}

#[test]
fn each_version_gets_its_output() {
    let folder = with_typo();
    folder.output("compile add.ron --sm 90,sm_75 --sm 90 --emit cubin -o out/");
    assert_eq!(folder.names("out"), ["add.sm75.cubin", "add.sm90.cubin"]);
    assert!(folder.output("compile add.ron --sm 70,120").contains("// add.ron, SM120\n"));
    folder.refuses("compile add.ron --sm all --emit bin -o add.bin", 2, &["for one SM"]);

    let ended = folder.run("compile typo.ron add.ron --sm all --emit stats");
    let lines = json_lines(&ended.out);
    assert_eq!((ended.status, ended.err.matches("error:").count()), (1, 1));
    assert_eq!((lines.len(), &lines[1]["sm"]), (1 + sassafras::Sm::ALL.len(), &70.into()));
}

#[test]
fn a_failure_on_one_version_names_it() {
    let large = ADD.replace("params:", r#"shared: [("tile", U32, 20000)], params:"#);
    let ended = Folder::new().with("k.ron", large).run("compile k.ron --sm 75,80 --emit stats");
    let lines = json_lines(&ended.out);
    assert!(lines[0]["sm"] == 75 && lines[0]["error"].is_string() && lines[1]["error"].is_null());
    assert!(ended.err.contains("when compiling for SM75"), "{}", ended.err);
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Folder::new().output(&format!("completions {shell}")).contains("max-regs"));
    }
}
