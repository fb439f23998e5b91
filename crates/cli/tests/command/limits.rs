//! Files that ask for too much. The system holds the command to 2 GB and 5 seconds of processor time.

use super::Folder;

#[track_caller]
fn assert_refused(folder: &Folder, line: &str, limit: &str) {
    let ended = folder.script(&format!("ulimit -v 1953125 -t 5; sassafras {line}"));
    assert!(matches!(ended.status, 1 | 2), "{line} ends with {}\n{}", ended.status, ended.err);
    assert!(ended.err.contains(limit), "{line} lacks {limit:?} in\n{}", ended.err);
}

#[track_caller]
fn assert_file_refused(name: &str, text: &str, limit: &str) {
    assert_refused(&Folder::new().with(name, text), &format!("compile {name}"), limit);
}

fn kernel(blocks: &str) -> String {
    format!(r#"Shader(version: 1, stage: Compute(32), params: [("x", Ptr)], blocks: [{blocks}])"#)
}

/// `text` for each number below `count`, with `#` for that number and `^` for the next.
fn each(count: usize, text: &str) -> String {
    let one = |at: usize| text.replace('#', &at.to_string()).replace('^', &(at + 1).to_string());
    (0..count).map(one).collect()
}

#[test]
fn endless_files() {
    let folder = Folder::new();
    for line in [
        "compile /dev/zero",
        "compile - < /dev/zero",
        "compile add.ron --layout /dev/zero",
        "disasm /dev/zero",
        "diff /dev/zero /dev/zero",
        "run add.ron --inputs /dev/zero",
        r#"run add.ron --arg n=1 --arg 'x=File(path: "/dev/zero")'"#,
    ] {
        assert_refused(&folder, line, "longer than the limit");
    }
}

#[test]
fn ron_that_is_deep_or_dense() {
    assert_file_refused("k.ron", &"[".repeat(1 << 20), "nested more than 48");
    assert_file_refused("k.ron", &format!("[{}]", "1,".repeat(10 << 20)), "10000000 items");
}

#[test]
fn ron_that_multiplies() {
    let doubling = format!(r#"(body: [("v0", LaneId), {}])"#, each(40, r#"("v^", ["v#", "v#"]),"#));
    let wide = each(4000, r#"(params: [("p#", U32, 4096)], end: Return),"#);
    for (blocks, limit) in [
        (r#"(body: [Repeat("i", 999999, [Store(At("x", "i"), 1)])])"#, "for a text this short"),
        (r#"(body: [Repeat("i", 99999, [Repeat("j", 99999, [])])])"#, "expand past"),
        (&doubling, "expand past"),
        (&wide, "expand past"),
        (
            r#"(body: [("v", Load(U64, At("x", 0))),
                Repeat("i", 20000, [Set("v", UDiv("v", Load(U64, At("x", "i"))))]), Store(At("x", 0), "v")])"#,
            "with its divisions expanded",
        ),
    ] {
        assert_file_refused("k.ron", &kernel(blocks), limit);
    }
    let padded = kernel(&doubling) + &" ".repeat(64 << 20);
    assert_file_refused("k.ron", &padded, "expand past");
}

#[test]
fn many_values_that_are_live_across_many_blocks() {
    let loads = each(4000, r#"Atomic(Add, At("x", #), 1),"#);
    let branches = each(
        4000,
        r#"(name: "b#", end: If(ULt(LaneId, "v[#]"), "c#", "b^")), (name: "c#", body: [Atomic(Or, At("x", 0), 1)]),"#,
    );
    let last = r#"(name: "b4000", body: [Repeat("i", 4000, [Atomic(Xor, At("x", "i"), "v[i]")])])"#;
    let text = kernel(&format!(r#"(body: [("v", [{loads}])]), {branches} {last}"#));
    assert_file_refused("k.ron", &text, "live across too many blocks");
}

#[test]
fn a_long_chain_that_is_entered_at_both_ends() {
    let steps = each(50_000, r#"(name: "b^", end: If("c", "b#", "a^")), (name: "a^"),"#);
    let entry = r#"(body: [("c", ULt(LaneId, 5))], end: If("c", "b0", "b50000")), (name: "b0")"#;
    assert_file_refused("k.ron", &kernel(&format!("{entry}, {steps}")), "more than 2000 deep");
}

#[test]
fn huge_arrays() {
    for space in ["shared", "local"] {
        let declared = format!(r#"{space}: [("a", U32, 1000000000)], params"#);
        assert_file_refused("k.ron", &kernel("()").replace("params", &declared), "past the limit");
    }
    let wgsl = "var<private> a: array<array<u32, 16384>, 16384>;
        @compute @workgroup_size(1) fn main(@builtin(local_invocation_index) i: u32) { a[i][i] = 1; }";
    assert_file_refused("k.wgsl", wgsl, "limit");
}

#[test]
fn text_that_overwhelms_naga() {
    let glsl = |declarations: &str, value: &str| {
        format!("#version 450\n{declarations}\nvoid main() {{ int x = {value}; }}")
    };
    let macros = format!("#define M0 1\n{}", each(40, "@define M^ (M# + M#)\n").replace('@', "#"));
    let deep = format!("{}1{}", "(".repeat(400_000), ")".repeat(400_000));
    assert_file_refused("k.comp", &glsl(&macros, "M40"), "naga is past its limits");
    assert_file_refused("k.comp", &glsl("", &deep), "naga is past its limits");
    assert_file_refused("k.wgsl", &" ".repeat(2 << 20), "longer than 1 MiB");
}

#[test]
fn runs_that_ask_for_too_much() {
    let folder = Folder::new();
    let half = "Random(type: U64, count: 20000000)";
    for data in ["Fill(type: U64, count: 99999999999)", &format!("Concat([{half}, {half}])")] {
        assert_refused(&folder, &format!("run add.ron --arg n=1 --arg 'x={data}'"), "256 MiB");
    }
}

#[test]
fn too_many_statistics() {
    let folder = Folder::new().with("a.json", r#"{"shader":""}"#.repeat(2 << 20));
    assert_refused(&folder, "diff a.json a.json", "more than 1048576 lines");
}
