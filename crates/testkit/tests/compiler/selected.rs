//! Kernels written as selected code, for what portable IR cannot say: which registers values are in.
//!
//! They are for SM75, whose global accesses name no descriptor. A kernel starts with the thread's number
//! in `r0` and the address of its results in `r1` and `r2`. `r3` is taken.

use sassafras::{Compiled, Error, Progress, Sm, compile_selected};

use crate::harness::{Ran, WORDS, as_written, budget, header, workload};

/// The budget, which leaves `R0` to `R17`.
pub const BUDGET: u32 = 20;
/// The parameter `n`.
pub const N: &str = r#""c[0][0x170]""#;
pub const OUT: &str = r#"["r1", "r2"]"#;

/// An instruction for `result = source + number`.
pub fn add(result: &str, source: &str, number: u32) -> String {
    format!(r#"([{result}, "PT", "PT"], "IADD3", [{source}, {number}, "RZ", "!PT", "!PT"])"#)
}

/// An instruction that stores `source` as the thread's result `index`.
pub fn put(index: u32, source: &str) -> String {
    format!(r#"([], "STG", [{OUT}, {}, "URZ", {source}])"#, 4 * index)
}

/// The operand for general value `number`.
pub fn r(number: u32) -> String {
    format!(r#""r{number}""#)
}

/// `blocks` start with one named `start`.
pub fn compile(blocks: &str, observe: impl FnMut(&Progress)) -> Result<Compiled, Error> {
    let text = format!(
        r#"Shader({}, unstable: (form: Selected), blocks: [
            (name: "entry", body: [
                (["r0"], "S2R", [0x21]),
                (["r3"], "MOV", [{}]),
                ([["r1", "r2"], "PT"], "IMAD.WIDE.U32", ["r0", "r3", "c[0][0x160]", "!PT"]),
            ], end: Jump("start")),
            {blocks}
        ])"#,
        header(32),
        WORDS * 4,
    );
    let shader = sassafras_ir::ron::read(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    compile_selected(shader, &as_written(budget(Sm::Sm75, BUDGET).check(true)), observe)
}

pub fn run(blocks: &str, n: u32) -> Ran {
    Ran::new(&workload(32, n), |observe| compile(blocks, observe))
}

/// The only block of a kernel.
pub fn straight(body: &[String]) -> String {
    format!(r#"(name: "start", body: [{}], end: Return)"#, body.join(",\n"))
}
