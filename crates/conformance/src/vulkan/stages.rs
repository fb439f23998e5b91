//! GLSL for the stages that feed, or read back, the shader under test.

use spirv::BuiltIn;

use super::pipeline::PUSH_BYTES;
use crate::inputs::{Image, Triangle};
use crate::module::{Slot, Word};
use crate::number::Scalar;

/// Where in the push constants [`record_vertices`] finds the address to write to.
pub const RECORD_ADDRESS: u32 = PUSH_BYTES - 8;

const PRELUDE: &str = "#version 460
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Words { uint words[]; };
";

/// A word's type, and the functions from its bits and to them.
fn spelling(scalar: Scalar) -> [&'static str; 3] {
    match scalar {
        Scalar::Float(32) => ["float", "uintBitsToFloat", "floatBitsToUint"],
        Scalar::Signed(32) => ["int", "int", "uint"],
        _ => ["uint"; 3],
    }
}

/// Declares `vINDEX` in the place of a word that has a location.
fn declare(index: usize, word: &Word, storage: &str, suffix: &str) -> String {
    let Slot::Location(location, component) = word.slot else { return String::new() };
    let ty = spelling(word.scalar)[0];
    format!(
        "layout(location = {location}, component = {component}) {storage} {ty} v{index}{suffix};\n"
    )
}

/// A vertex shader that gives the triangle's corners.
pub fn corners(triangle: &Triangle) -> String {
    let pick =
        |ty: &str, texts: [String; 3]| format!("{ty}[]({})[gl_VertexIndex]", texts.join(", "));
    let positions =
        [(0, -1, -1), (1, 1, -1), (2, -1, 1)].map(|(index, x, y): (usize, i32, i32)| {
            let corner = &triangle.corners[index];
            format!("vec4({x}, {y}, {:?}, 1) * {:?}", corner.depth, corner.w)
        });
    let (mut head, mut body) =
        (PRELUDE.to_owned(), format!("gl_Position = {};\n", pick("vec4", positions)));
    for (index, word) in triangle.words.iter().enumerate() {
        let bits = triangle.corners.each_ref().map(|corner| format!("{}u", corner.values[index]));
        head += &declare(index, word, "out", "");
        body += &format!("v{index} = {}({});\n", spelling(word.scalar)[1], pick("uint", bits));
    }
    format!("{head}void main() {{\n{body}}}")
}

/// A geometry shader that writes the outputs of each point to memory.
pub fn record_vertices(words: &[Word]) -> String {
    let (mut head, mut body) = (PRELUDE.to_owned(), String::new());
    head += "layout(points) in; layout(points, max_vertices = 1) out;\n";
    head += &format!(
        "layout(push_constant) uniform P {{ layout(offset = {RECORD_ADDRESS}) Words to; }};\n"
    );
    for (index, word) in words.iter().enumerate() {
        head += &declare(index, word, "in", "[]");
        let value = match word.slot {
            Slot::Location(..) => format!("v{index}[0]"),
            Slot::BuiltIn(BuiltIn::PointSize, _) => "gl_in[0].gl_PointSize".into(),
            Slot::BuiltIn(built_in, element) => format!("gl_in[0].gl_{built_in:?}[{element}]"),
        };
        let (count, to_bits) = (words.len(), spelling(word.scalar)[2]);
        body += &format!("to.words[gl_PrimitiveIDIn * {count} + {index}] = {to_bits}({value});\n");
    }
    format!("{head}void main() {{\n{body}}}")
}

/// A compute shader that copies one texel's samples from memory into an image of 128-bit texels.
pub fn fill_samples(image: &Image) -> String {
    let [ty, from_bits, _] = spelling(image.format.scalar);
    let prefix = if ty == "float" { "" } else { &ty[..1] };
    let (array, place) = if image.arrayed { ("Array", "at") } else { ("", "at.xy") };
    let ([width, height, _], samples) = (image.size, image.samples);
    format!(
        "{PRELUDE}layout(push_constant) uniform P {{ Words from; }};
        layout(binding = 0) writeonly uniform {prefix}image2DMS{array} image;
        void main() {{
            ivec3 at = ivec3(gl_WorkGroupID);
            for (int s = 0; s < {samples}; s++) {{
                int first = (((at.z * {height} + at.y) * {width} + at.x) * {samples} + s) * 4;
                {prefix}vec4 texel;
                for (int c = 0; c < 4; c++) texel[c] = {from_bits}(from.words[first + c]);
                imageStore(image, {place}, s, texel);
            }}
        }}"
    )
}
