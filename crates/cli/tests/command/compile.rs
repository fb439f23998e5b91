//! `compile` and `disasm`: outputs, exit statuses and errors.

use serde_json::Value;

use super::{ADD, Folder};

/// Keeps 64 loaded words alive at once.
const CROWDED: &str = r#"Shader(version: 1, stage: Compute(32), params: [("x", Ptr)], blocks: [
    (body: [("v", [LOADS]), Barrier, Repeat("i", 16, [Store(At("x", LaneId, "i"), "v[60-4*i..64-4*i]")])]),
])"#;

pub fn with_crowded() -> Folder {
    let loads: Vec<_> =
        (0..16).map(|at| format!(r#"Load(U32x4, At("x", LaneId, {at}))"#)).collect();
    Folder::new().with("crowded.ron", CROWDED.replace("LOADS", &loads.join(", ")))
}

pub fn with_typo() -> Folder {
    Folder::new().with("typo.ron", ADD.replace("IAdd", "IAd"))
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn an_error_has_its_file_line_column_and_nearest_name() {
    let parts =
        ["unknown operation `IAd`", "typo.ron:5:45", "IAd(Load(U32", "did you mean `IAdd`?"];
    with_typo().refuses("compile typo.ron", 1, &parts);
}

#[test]
fn bad_files_give_status_1() {
    let folder = Folder::new()
        .with("empty.ron", "")
        .with("latin.ron", b"// caf\xe9")
        .with("a.hlsl", "#version 450");
    folder.refuses("compile absent.ron", 1, &["cannot read absent.ron"]);
    folder.refuses("compile empty.ron", 1, &["empty.ron", "the end of the file"]);
    folder.refuses("compile latin.ron", 1, &["not UTF-8", "latin.ron:1:7"]);
    Folder::new().with("cr.ron", format!("// Adds.\n{ADD}").replace('\n', "\r")).refuses(
        "compile cr.ron",
        1,
        &["LF or CRLF"],
    );
    Folder::new().with("wide.ron", b"\xff\xfeS\0h\0").refuses(
        "compile wide.ron",
        1,
        &["binary data", "UTF-16"],
    );
    folder.refuses("compile a.hlsl", 1, &["compile this language to SPIR-V first"]);
    folder.refuses("compile add.ron --robust", 1, &["add.ron", "are for SPIR-V"]);
    folder.refuses("compile add.ron -o absent/a.sass", 1, &["cannot write absent/a.sass"]);
    folder.refuses("disasm add.ron", 1, &["add.ron", "read as raw code"]);
}

#[test]
fn bad_arguments_give_status_2() {
    let folder = with_typo();
    folder.refuses("compile", 2, &["FILE"]);
    folder.refuses("compile add.ron --sm 85", 2, &["85"]);
    folder.refuses("compile add.ron --skip-pass select", 2, &["select"]);
    folder.refuses("compile add.ron --spec wide", 2, &["no `=`"]);
    folder.refuses("compile add.ron typo.ron --emit bin", 2, &["only one shader"]);
    folder.refuses("compile add.ron -o ./add.ron", 2, &["is an input"]);
    folder.refuses("compile add.ron --emit ron -o .", 2, &["is an input"]);
    assert_eq!(folder.read("add.ron"), ADD.as_bytes());
}

#[test]
fn stats_go_on_past_a_bad_file() {
    let ended =
        with_typo().run("compile add.ron typo.ron absent.ron add.ron --emit stats --sm sm_120");
    let lines = json_lines(&ended.out);
    assert_eq!((ended.status, lines.len()), (1, 4));
    for key in "instructions gprs warps_per_sm spill_stores spill_loads local_bytes copies cycles compile_us".split(' ') {
        assert!(lines[0][key].is_number() && lines[3][key].is_number(), "{key}");
    }
    assert_eq!((&lines[0]["shader"], &lines[0]["sm"]), (&"add.ron".into(), &120.into()));
    let error = "5:45: unknown operation `IAd`; did you mean `IAdd`?";
    assert_eq!(lines[1], serde_json::json!({"shader": "typo.ron", "error": error}));
}

#[test]
fn a_failure_leaves_no_part_of_an_output() {
    let folder = with_typo().with("old.sass", "old");
    assert_eq!(folder.run("compile add.ron typo.ron -o old.sass").status, 1);
    assert_eq!(folder.run("compile typo.ron --emit cubin -o new.cubin").status, 1);
    assert_eq!(folder.run("compile typo.ron add.ron --emit bin -o out/").status, 1);
    assert_eq!(folder.read("old.sass"), b"old");
    assert_eq!(folder.names("."), ["add.ron", "old.sass", "out", "typo.ron"]);
    assert_eq!(folder.names("out"), ["add.bin"]);
}

#[test]
fn every_output_is_of_the_same_code() {
    let folder = Folder::new();
    let listing = folder.output("compile add.ron --sm 90 --check");
    for kind in ["bin", "cubin", "ron", "interface"] {
        folder.output(&format!("compile add.ron --sm 90 --emit {kind} -o out/"));
    }
    assert!(
        listing.contains("STG")
            && folder.output("disasm out/add.bin --sm 90").starts_with(&listing)
    );
    assert!(folder.output("disasm out/add.cubin").contains(&listing));
    assert_eq!(folder.output("compile out/add.ron --sm 90"), listing);
    folder.refuses("disasm out/add.cubin --sm 86", 1, &["is for SM90"]);
    let interface: Value = serde_json::from_slice(&folder.read("out/add.json")).unwrap();
    assert_eq!(
        interface["gprs"],
        json_lines(&folder.output("compile add.ron --sm 90 --emit stats"))[0]["gprs"]
    );
}

#[test]
fn the_budget_follows_the_flags() {
    let folder = with_crowded();
    let stat = |flags: &str, key: &str| {
        let line = folder.output(&format!("compile crowded.ron --emit stats {flags}"));
        json_lines(&line)[0][key].as_u64().unwrap()
    };
    assert!(stat("--deny-spills", "gprs") > 64);
    assert!(stat("--max-regs 32", "gprs") <= 32 && stat("--max-regs 32", "spill_stores") > 0);
    assert!(stat("--sm 80 --min-warps 32", "warps_per_sm") >= 32);
    folder.refuses(
        "compile crowded.ron --max-regs 32 --deny-spills",
        1,
        &["crowded.ron:2:", "spill"],
    );
}
