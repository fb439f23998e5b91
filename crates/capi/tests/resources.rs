//! What a SPIR-V module's bindings must hold.

// The test reads through the API's raw pointers.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::ptr;

use sassafras_capi::*;

/// Each instruction is its opcode and its operands.
#[rustfmt::skip]
const MODULE: &[&[u32]] = &[
    &[17, 1],                          // OpCapability Shader
    &[14, 0, 1],                       // OpMemoryModel Logical GLSL450
    &[15, 5, 1, 0x6d],                 // OpEntryPoint GLCompute %1 "m"
    &[16, 1, 17, 1, 1, 1],             // OpExecutionMode %1 LocalSize 1 1 1
    &[71, 8, 34, 2],                   // OpDecorate %8 DescriptorSet 2
    &[71, 8, 33, 7],                   // OpDecorate %8 Binding 7
    &[19, 2],                          // %2 = OpTypeVoid
    &[33, 3, 2],                       // %3 = OpTypeFunction %2
    &[21, 4, 32, 1],                   // %4 = OpTypeInt 32 1
    &[25, 5, 4, 1, 0, 1, 0, 2, 24],    // %5 = OpTypeImage %4 2D 0 1 0 2 R32i
    &[29, 6, 5],                       // %6 = OpTypeRuntimeArray %5
    &[32, 7, 0, 6],                    // %7 = OpTypePointer UniformConstant %6
    &[59, 7, 8, 0],                    // %8 = OpVariable %7 UniformConstant
    &[54, 2, 1, 0, 3],                 // %1 = OpFunction %2 None %3
    &[248, 9],                         // %9 = OpLabel
    &[83, 7, 10, 8],                   // %10 = OpCopyObject %7 %8
    &[253],                            // OpReturn
    &[56],                             // OpFunctionEnd
];

#[test]
fn an_array_of_images_has_its_type_and_no_count() {
    let mut words = vec![0x0723_0203, 0x0001_0300, 0, 11, 0];
    for inst in MODULE {
        words.push((inst.len() as u32) << 16 | inst[0]);
        words.extend(&inst[1..]);
    }
    // SAFETY: the words have that size.
    let result =
        unsafe { sassafras_compile_spirv(words.as_ptr().cast(), 4 * words.len(), ptr::null()) };
    let it = sassafras_result_resource(Some(&result), 0).unwrap();
    // SAFETY: the result is alive.
    assert_eq!(unsafe { CStr::from_ptr(it.name) }, c"set2_binding7");
    assert_eq!(
        [it.set, it.binding, it.kind, it.count],
        [2, 7, SASSAFRAS_RESOURCE_STORAGE_IMAGE, 0]
    );
    let flags = SASSAFRAS_IMAGE_ARRAYED | SASSAFRAS_IMAGE_INTEGER | SASSAFRAS_IMAGE_SIGNED;
    assert_eq!([it.image_dim, it.image_format, it.image_flags, it.bytes], [1, 24, flags, 0]);
    assert!(sassafras_result_resource(Some(&result), 1).is_none());
}
