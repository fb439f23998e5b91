//! The metadata of the graphics stages, against what the library gives.

// The tests read through the API's raw pointers.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::{ptr, slice};

use sassafras::{Options, Shader, compile};
use sassafras_capi::*;

const VERTEX: &str = r#"Shader(
    version: 1,
    stage: Vertex,
    inputs: [("at", F32x4), ("uv", F32x2)],
    outputs: [("clip", Position), ("flipped", F32x2)],
    blocks: [(end: Return("at", "uv.yx"))],
)"#;

const FRAGMENT: &str = r#"Shader(
    version: 1,
    stage: Fragment,
    inputs: [("tint", F32x4), (name: "fade", type: F32, location: 4)],
    outputs: [("colour", F32x4), ("depth", Depth)],
    blocks: [(end: Return(FMul("tint", "fade"), FragCoord(Z)))],
)"#;

#[test]
fn vertices_and_fragments_have_a_header_and_varyings() {
    let samples = [(VERTEX, SASSAFRAS_STAGE_VERTEX), (FRAGMENT, SASSAFRAS_STAGE_FRAGMENT)];
    for (text, stage) in samples {
        let shader = Shader::from_ron(text).unwrap();
        let expected = compile(&shader, &Options::default()).unwrap().interface();
        // SAFETY: the text has that length.
        let result =
            unsafe { sassafras_compile_ron(text.as_ptr().cast(), text.len(), ptr::null()) };
        let result = Some(&*result);
        let needs = sassafras_result_interface(result).unwrap();
        // SAFETY: the result is alive.
        let header = unsafe { slice::from_raw_parts(needs.header, needs.header_count) };
        assert_eq!((needs.stage, needs.gprs, header), (stage, expected.gprs, &expected.header[..]));

        let inputs: Vec<_> = (0..).map_while(|at| sassafras_result_input(result, at)).collect();
        assert!(!inputs.is_empty() && inputs.len() == expected.inputs.len());
        for (input, expected) in inputs.iter().zip(&expected.inputs) {
            // SAFETY: the result is alive.
            assert_eq!(unsafe { CStr::from_ptr(input.name) }.to_str(), Ok(&*expected.name));
            assert_eq!(input.index, expected.location.into());
            assert_eq!(input.components, expected.components.into());
        }
        let mut outputs = (0..).map_while(|at| sassafras_result_output(result, at));
        assert_eq!(outputs.clone().count(), expected.outputs.len());
        let has_position = outputs.any(|output| output.kind == SASSAFRAS_VARYING_POSITION);
        assert_eq!(has_position, stage == SASSAFRAS_STAGE_VERTEX);
    }
}
