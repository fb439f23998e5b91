#version 460
#extension GL_EXT_buffer_reference2 : enable
#extension GL_EXT_buffer_reference_uvec2 : enable
#extension GL_EXT_control_flow_attributes : enable
#extension GL_EXT_demote_to_helper_invocation : enable
#extension GL_EXT_multiview : enable
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_EXT_null_initializer : enable
#extension GL_EXT_samplerless_texture_functions : enable
#extension GL_EXT_scalar_block_layout : enable
#extension GL_EXT_shader_atomic_float : enable
#extension GL_EXT_shader_atomic_int64 : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_shader_subgroup_extended_types_float16 : enable
#extension GL_EXT_shader_subgroup_extended_types_int8 : enable
#extension GL_EXT_shader_subgroup_extended_types_int16 : enable
#extension GL_EXT_shader_subgroup_extended_types_int64 : enable
#extension GL_EXT_spirv_intrinsics : enable
#extension GL_KHR_memory_scope_semantics : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_clustered : enable
#extension GL_KHR_shader_subgroup_quad : enable
#extension GL_KHR_shader_subgroup_rotate : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_shuffle_relative : enable
#extension GL_KHR_shader_subgroup_vote : enable

// Most tests have 64 invocations: one workgroup, or the pixels of the render target.
#define WORKGROUP layout(local_size_x = 64) in;
#define ID gl_LocalInvocationIndex
#define PIXEL (uint(gl_FragCoord.y) * 8 + uint(gl_FragCoord.x))

// Three random values for each invocation.
#define INPUTS(type) layout(binding = 0, scalar) readonly buffer Inputs { type as[64], bs[64], cs[64]; };

// Each call of `put` fills the next row of 64 results.
#define RESULTS_AT(type, column) \
    layout(binding = 1, scalar) buffer Results { type results[][64]; }; \
    uint row = 0; \
    void put(type value) { results[row++][column] = value; }
#define RESULTS(type) RESULTS_AT(type, ID)
