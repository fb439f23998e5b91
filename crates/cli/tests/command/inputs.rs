//! `run`, and the inputs that it reads.

use super::Folder;

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

fn with_inputs(fields: &str) -> Folder {
    Folder::new().with("add.inputs", format!("Inputs(version: 1,\n{fields})"))
}

#[test]
fn flags_replace_the_file_and_both_devices_agree() {
    let folder = with_inputs(r#"args: {"n": 1, "x": Range(type: U32, count: 5, start: 10)}"#);
    assert_eq!(folder.output("run add.ron"), "x: 5 x U32\n  0: 11 12 13 14 14\n");
    for device in ["simulator", "interpreter"] {
        assert_eq!(
            folder.output(&format!(
                "run add.ron --device {device} --arg n=0x10 --grid 2 --save x=x.bin"
            )),
            ""
        );
        assert_eq!(words(&folder.read("x.bin")), [42, 43, 44, 45, 14]);
    }
}

#[test]
fn each_kind_of_data_has_its_bytes() {
    let folder = with_inputs(r#"grid: 0, args: {"n": 0}"#).with("two.bin", [7, 8]);
    let cases: [(&str, &[u8]); 9] = [
        ("I8([-1, 2])", &[255, 2]),
        ("F16([1, -2.0])", &[0, 0x3c, 0, 0xc0]),
        ("F64([0.5])", &0.5_f64.to_le_bytes()),
        ("Fill(type: U16, count: 2, value: 258)", &[2, 1, 2, 1]),
        ("Range(type: I16, count: 2, start: 1, step: -2)", &[1, 0, 255, 255]),
        // The first output of SplitMix64 from 0.
        ("Random(type: U64, count: 1)", &0xe220_a839_7b1d_cdaf_u64.to_le_bytes()),
        (r#"Hex("00ff 12")"#, &[0, 255, 0x12]),
        (r#"Text("é")"#, &[0xc3, 0xa9]),
        (r#"Concat([File(path: "two.bin"), U8([9])])"#, &[7, 8, 9]),
    ];
    for (data, bytes) in cases {
        folder.output(&format!("run add.ron --device interpreter --arg 'x={data}' --save x=x.bin"));
        assert_eq!(folder.read("x.bin"), bytes, "{data}");
    }
}

#[test]
fn a_file_from_another_editor_reads_the_same() {
    let text = "\u{feff}// Café\r\nInputs(\r\n\tversion: 1,\r\n\targs: {\"x\": U32([0, 1, 2, 3,],), \"n\": 1_000,},\r\n)\r\n\r\n";
    assert!(
        Folder::new()
            .with("add.inputs", text)
            .output("run add.ron")
            .contains("1000 1001 1002 1003")
    );
}

#[test]
fn mistakes_in_the_file_have_their_place() {
    for (fields, parts) in [
        (r#"args: {"n": 1, "xx": U32([1])}"#, ["add.inputs:2:22", "did you mean `x`?"]),
        (r#"args: {"n": -1, "x": U32([1])}"#, ["add.inputs:2:13", "-1 is out of range for U32"]),
        (r#"args: {"n": 1, "n": 2}"#, ["add.inputs:2:21", "given twice"]),
        (
            r#"args: {"n": 1, "x": Rang(type: U8, count: 1)}"#,
            ["add.inputs:2:21", "did you mean `Range`?"],
        ),
        (
            r#"args: {"n": 1, "x": U8([1, 2.5])}"#,
            ["add.inputs:2:21", "element 1: U8 takes whole numbers"],
        ),
        (
            r#"args: {"n": 1, "x": Fill(type: U64, count: 999999999999)}"#,
            ["add.inputs:2:21", "limit of 256 MiB"],
        ),
        (r#"args: {"n": 1, "x": Address("y")}"#, ["add.inputs:2:21", "unknown argument `y`"]),
        (r#"args: {"n": 1}"#, ["add.inputs", "`x` has no value"]),
        ("gird: 1", ["add.inputs:2:1", "did you mean `grid`?"]),
        ("vertices: 3", ["add.inputs:2:11", "only for a vertex shader"]),
    ] {
        with_inputs(fields).refuses("run add.ron", 1, &parts);
    }
    Folder::new().with("add.inputs", "Inputs(version: 2, new: 1)").refuses(
        "run add.ron",
        1,
        &["version 2"],
    );
}

#[test]
fn mistakes_in_flags_give_status_2() {
    let folder = with_inputs(r#"args: {"n": 1, "x": U32([0, 0, 0, 0])}"#);
    folder.refuses("run add.ron --arg n=1.5", 2, &["in `--arg n`", "whole numbers"]);
    folder.refuses("run add.ron --grid 1,1,70000", 2, &["at most"]);
    folder.refuses("run add.ron --print y", 2, &["unknown buffer or output `y`"]);
    folder.refuses("run add.ron --save x=add.inputs", 2, &["is an input"]);
}

#[test]
fn a_stray_access_names_its_line_and_saves_nothing() {
    let folder = with_inputs(r#"args: {"n": 1, "x": U32([0, 0, 0])}"#);
    for device in ["simulator", "interpreter"] {
        folder.refuses(
            &format!("run add.ron --device {device} --save x=x.bin"),
            1,
            &["add.ron:5:50"],
        );
    }
    assert_eq!(folder.names("."), ["add.inputs", "add.ron"]);
}

/// Finds a buffer, a texture and a sampler in a table, and writes what it samples to both kinds of memory.
const BINDLESS: &str = r#"Shader(version: 1, stage: Compute(1), params: [("table", Block, 16), ("image", Texture)], blocks: [(body: [
    ("handles", Load(U32x2, At("table", 1))),
    ("texel", Sample(Or("handles.x", "handles.y"), [0.5, 0.5], 0.0)),
    Store(Global(Load(U64, At("table", 0))), "texel.x"),
    ImageStore(texture: "image", shape: D1, coordinates: 1, value: "texel"),
])])"#;

#[test]
fn data_can_hold_addresses_and_handles() {
    let inputs = r#"Inputs(version: 1, args: {
        "table": Concat([Address("out"), Handle("ramp"), Handle("smooth")]),
        "out": F32([0]),
        "ramp": Texture(width: 2, format: R8, texels: U8([0, 255]), filter: Nearest),
        "smooth": Sampler(wrap: Clamp),
        "image": Texture(shape: D1, width: 3, format: R16f),
    })"#;
    let folder = Folder::new().with("k.ron", BINDLESS).with("k.inputs", inputs);
    for device in ["simulator", "interpreter"] {
        let summary = folder.output(&format!("run k.ron --device {device}"));
        assert_eq!(
            summary,
            "out: 1 x F32\n  0: 0.5\nimage: 3 x F16\n  0: 0.0 0.5 0.0\nunchanged: ramp\n"
        );
    }
    for (texture, cause) in [
        ("width: 0", "sides are 1 to"),
        ("width: 2, height: 2, shape: D1", "does not have all these sides"),
        ("width: 2, shape: Cube", "six square layers"),
        ("width: 2, levels: 3", "1 to 2 levels"),
        ("width: 16384, height: 16384, depth: 16384", "limit of 256 MiB"),
        ("width: 2, format: R8, texels: U8([1])", "take 2 bytes, not 1"),
        ("width: 2, format: Rgba9", "did you mean `Rgba8`?"),
    ] {
        folder.refuses(&format!("run k.ron --arg 'image=Texture({texture})'"), 2, &[cause]);
    }
}
