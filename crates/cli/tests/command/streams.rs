//! Pipes, terminals, and runs that are cut short.

use super::Folder;

/// Its listing is longer than a pipe holds.
const LONG: &str = r#"Shader(version: 1, stage: Compute(32), params: [("x", Ptr)],
    blocks: [(body: [Repeat("i", 4000, [Atomic(Add, At("x", "i"), "i")])])])"#;

#[test]
fn a_dash_is_standard_input_and_output() {
    let folder = Folder::new();
    let ended =
        folder.script("sassafras compile - --emit cubin -o - < add.ron | sassafras disasm -");
    assert!(ended.out.contains(&folder.output("compile add.ron")), "{}", ended.err);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new().with("long.ron", LONG);
    let print = "run add.ron --arg n=1 --arg 'x=Fill(type: U32, count: 999999)' --print x";
    for line in ["compile long.ron", "compile long.ron add.ron long.ron --sm all", print] {
        let ended = folder.script(&format!("set -o pipefail; sassafras {line} | head -c 1"));
        assert_eq!((ended.status, ended.out.len(), &*ended.err), (0, 1, ""), "{line}");
    }
}

#[test]
fn a_run_that_is_killed_while_it_writes_leaves_only_the_old_file() {
    let folder = Folder::new().with("long.ron", LONG).with("out/long.sass", "old");
    // The system ends a process that writes past this many KiB.
    let ended = folder.script("ulimit -c 0 -f 4; sassafras compile long.ron -o out/");
    assert_ne!(ended.status, 0);
    assert_eq!(folder.names("out"), ["long.sass"]);
    assert_eq!(folder.read("out/long.sass"), b"old");
}

#[test]
fn a_full_disk_is_an_error() {
    Folder::new().refuses("compile add.ron -o /dev/full", 1, &["cannot write /dev/full"]);
}

#[test]
fn only_a_terminal_gets_a_progress_bar() {
    let folder = Folder::new().with("long.ron", LONG);
    let line = "compile add.ron long.ron -o out/";
    let ended = folder.script(&format!(r#"TERM=xterm script -qec "'$0' {line}" /dev/null"#));
    assert!(ended.out.contains("1/2"), "{}{}", ended.out, ended.err);
    assert_eq!(folder.run(line).err, "");
}
