//! WGSL and GLSL as inputs.

use super::Folder;

const WGSL: &str = "// größe
@id(3) override step = 1u;
@group(0) @binding(0) var<storage, read_write> data: array<u32>;

@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) 線: u32) {
    data[線] = data[線] / 線 + step;
}
";

const GLSL: &str = "#version 450
#define TWICE(x) \\
    (2 * (x))
layout(local_size_x = 4) in;
layout(constant_id = 3) const uint step = 1;
layout(binding = 0) buffer Data { uint words[]; } data;

void main() {
    // größe
    data.words[gl_LocalInvocationIndex] = TWICE(data.words[gl_LocalInvocationIndex]) + step;
}
";

const STAGES: &str = "
@vertex fn corner(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4(at, 0, 1); }
@fragment fn paint() -> @location(0) vec4f { return vec4(0.25); }";

fn with_both() -> Folder {
    Folder::new().with("k.wgsl", WGSL).with("k.comp", GLSL)
}

#[test]
fn both_run_with_their_constants() {
    let folder = with_both();
    // In WGSL, a division by zero gives the dividend.
    for (flags, words) in [
        ("k.wgsl", "13 13 7 5"),
        ("k.wgsl --spec step=0x10", "28 28 22 20"),
        ("k.wgsl --spec 3=0 --robust --sm 120", "12 12 6 4"),
        ("k.comp", "25 25 25 25"),
        ("k.comp --spec 3=6", "30 30 30 30"),
    ] {
        let printed = folder.output(&format!("run {flags} --check --arg data=U32([12,12,12,12])"));
        let row = printed.lines().nth(1).unwrap().split_whitespace().skip(1);
        assert_eq!(row.collect::<Vec<_>>().join(" "), words, "{flags}");
    }
    folder.refuses("compile k.wgsl --spec stpe=1", 1, &["unknown constant `stpe`", "`step`"]);
    folder.refuses("compile k.wgsl --spec step=-1", 1, &["bad value"]);
    folder.refuses("compile k.wgsl --spec step=two", 2, &["no number"]);
}

#[test]
fn how_a_file_was_saved_does_not_change_the_code() {
    for (name, text) in [("k.wgsl", WGSL), ("k.comp", GLSL)] {
        let saved =
            format!("\u{feff}{}", text.trim_end().replace("    ", "\t").replace('\n', "\r\n"));
        let odd_name = format!("mes écrans/{}", name.to_uppercase());
        let folder = with_both().with(&odd_name, saved);
        let clean = folder.output(&format!("compile {name}"));
        assert_eq!(folder.output(&format!("compile '{odd_name}'")), clean);
    }
}

#[test]
fn a_mistake_has_its_line_and_column() {
    let folder = Folder::new()
        .with("name.wgsl", WGSL.replace("+ step", "+ stop"))
        .with("rule.wgsl", WGSL.replace("storage, read_write", "uniform"))
        .with("name.comp", GLSL.replace("+ step", "+ stop"));
    folder.refuses("compile name.wgsl", 1, &["name.wgsl:7:29", "`stop`"]);
    folder.refuses("compile rule.wgsl", 1, &["rule.wgsl:3:"]);
    folder.refuses("compile name.comp", 1, &["name.comp:10:", "stop", "glslang"]);
}

#[test]
fn reports_show_the_source() {
    let folder = with_both();
    assert!(folder.output("compile k.wgsl --annotate").contains("k.wgsl:7"));
    assert!(folder.output("compile k.comp --emit html").contains("TWICE(data.words"));
    folder.refuses("run k.wgsl --arg data=U32([1])", 1, &["k.wgsl:7", "+ step;"]);
}

#[test]
fn an_entry_point_is_chosen_by_name_or_stage() {
    let folder = Folder::new().with("k.wgsl", STAGES).with("none.wgsl", "");
    folder.refuses("compile k.wgsl", 1, &["several entry points", "`corner`, `paint`"]);
    folder.refuses("compile k.wgsl --entry pant", 1, &["did you mean `paint`"]);
    folder.refuses("compile none.wgsl", 1, &["no entry point"]);
    assert!(folder.output("compile k.wgsl --stage vertex").contains("AST"));
    assert!(folder.output("run k.wgsl --entry paint --fragments 2,2").contains("0.25"));
}

#[test]
fn the_name_or_a_flag_gives_the_language_and_the_stage() {
    let names = ["k.glsl", "k.comp.glsl", "glsl.txt"];
    let folder = names.iter().fold(with_both(), |it, name| it.with(name, GLSL)).with("wgsl", WGSL);
    let code = folder.output("compile k.comp");
    for flags in
        ["k.glsl --stage compute", "k.comp.glsl", "glsl.txt --language glsl --stage compute"]
    {
        assert_eq!(folder.output(&format!("compile {flags}")), code);
    }
    folder.refuses("compile k.glsl", 1, &["`--stage`"]);
    folder.refuses("compile glsl.txt", 1, &["`--language glsl`"]);
    folder.refuses("compile wgsl", 1, &["`--language wgsl`"]);
    // A `.glsl` with no stage is a header.
    folder.output("compile . -o out/");
    assert_eq!(folder.names("out"), ["add.sass", "k.comp.glsl.sass", "k.comp.sass", "k.wgsl.sass"]);
}
