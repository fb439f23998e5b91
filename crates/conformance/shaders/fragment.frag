// Fragment shaders: inputs, outputs, derivatives and helper lanes. `area` leaves helpers in some quads.
//= interpolation w=1,2,0.5 ~=abs:2e-5
layout(location = 0) in vec4 smoothly;
layout(location = 1) noperspective in vec3 straight;
layout(location = 2) flat in vec2 level;
layout(location = 3) flat in ivec2 pair;
layout(location = 4, component = 2) centroid in vec2 central;
layout(location = 0) out vec4 colour;
layout(location = 1) out vec3 second;
layout(location = 2) out vec4 third;
layout(location = 4) out ivec2 integers;
layout(location = 5) out vec4 coord;
void main() { colour = smoothly; second = straight; third = vec4(level, central); integers = pair; coord = gl_FragCoord; }
//= aggregates
struct Light { vec3 at; float powers[2]; };
layout(location = 0) in Block { Light light; mat2 frame; flat uint mode; } block;
layout(location = 8) in vec2 list[3];
layout(location = 11) flat in dvec3 doubles;
layout(location = 0) out vec2 colours[2];
layout(location = 2, component = 1) out vec3 rest;
layout(location = 2) out float first;
void main() {
    colours[PIXEL & 1] = list[PIXEL % 3]; colours[~PIXEL & 1] = block.frame[block.mode & 1];
    rest = block.light.at + colours[0].x; first = block.light.powers[PIXEL / 8 & 1] + float(doubles.z - doubles.x);
}
//= facing each=0,1
layout(location = 0) out ivec4 colour;
void main() { colour = ivec4(gl_FrontFacing, gl_PrimitiveID, gl_Layer + T, gl_SampleMaskIn[0]); }
//= facing-away back
layout(location = 0) out int colour;
void main() { colour = gl_FrontFacing ? 3 : 5; }
//= multiview view=1
layout(location = 0) out int colour;
void main() { colour = gl_ViewIndex; }
//= depth $value=0..1/0.0625
layout(location = 0) in float value;
layout(location = 0) out float colour;
layout(depth_any) out float gl_FragDepth;
void main() { gl_FragDepth = abs(value) * 0.25 + 0.125; colour = gl_FragCoord.z; }
//= sample-mask
layout(location = 0) out uint colour;
void main() { colour = PIXEL + 1; gl_SampleMask[0] = int(PIXEL % 3); }
//= derivatives area=1,1,6,5
layout(location = 0) in vec2 value;
layout(location = 0) out vec4 fine;
layout(location = 1) out vec4 plain;
layout(location = 2) out vec4 coarse;
void main() {
    float curved = gl_FragCoord.x * gl_FragCoord.y * gl_FragCoord.y + value.x;
    fine = vec4(dFdxFine(curved), dFdyFine(curved), fwidthFine(curved), dFdyFine(dFdxFine(curved)));
    plain = vec4(dFdx(value), dFdy(value.y), fwidth(value.x)); coarse = vec4(dFdxCoarse(value.x), dFdyCoarse(value), fwidthCoarse(value.y));
}
//= discard each=3,6 spirv=3 area=1,0,7,7
layout(location = 0) out uint colour;
RESULTS_AT(uint, PIXEL)
void leave(uint round) { if (PIXEL % T == round) discard; }
void main() { for (uint round = 0; round < 2; round++) { put(round + 1); leave(round); } put(9); colour = PIXEL; }
//= terminate spirv=6
#extension GL_EXT_terminate_invocation : require
layout(location = 0) out uint colour;
RESULTS_AT(uint, PIXEL)
void main() { put(1); if (PIXEL % 3 == 1) terminateInvocation; put(2); colour = PIXEL; }
//= demote area=1,1,6,7
layout(location = 0) out vec3 colour;
RESULTS_AT(uint, PIXEL)
layout(binding = 0) buffer Count { uint count; };
layout(binding = 2, r32ui) uniform uimage2D marks;
void main() {
    put(1);
    if (PIXEL % 3 == 1) demote;
    put(2); atomicAdd(count, 1); imageStore(marks, ivec2(gl_FragCoord), uvec4(PIXEL));
    float helper = float(helperInvocationEXT());
    colour = vec3(dFdxFine(helper), dFdyFine(helper), dFdxFine(gl_FragCoord.x * gl_FragCoord.x));
}
//= helpers area=1,1,5,5 spirv=5
layout(location = 0) out vec4 colour;
layout(binding = 0) buffer Count { uint count; float values[64]; };
layout(binding = 1, r32ui) uniform uimage2D marks;
void main() {
    atomicAdd(count, 1); imageAtomicAdd(marks, ivec2(gl_FragCoord), 1);
    float helper = float(gl_HelperInvocation), loaded = values[PIXEL], own[3] = float[](1, 2, 3);
    own[PIXEL % 3] = loaded;
    colour = vec4(dFdxFine(helper), dFdyFine(helper), dFdxFine(loaded), dFdyFine(own[PIXEL / 2 % 3]));
}
//= quads area=1,1,6,6
layout(location = 0) out uvec4 colour;
void main() { colour = uvec4(subgroupQuadSwapHorizontal(PIXEL), subgroupQuadSwapVertical(PIXEL), subgroupQuadSwapDiagonal(PIXEL), subgroupQuadBroadcast(PIXEL, 1)); }
//= early-tests
layout(early_fragment_tests) in;
RESULTS_AT(uint, PIXEL)
void main() { put(PIXEL + 1); }
//= at-offset w=1,2,0.5 ~=abs:1e-4
layout(location = 0) in vec2 smoothly;
layout(location = 1) noperspective in vec2 straight[2];
layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 second;
void main() {
    vec2 offset = vec2(PIXEL % 16, PIXEL / 4) / 16 - 0.5;
    colour = vec4(interpolateAtOffset(smoothly, offset), interpolateAtOffset(straight[1], offset));
    second = vec4(interpolateAtCentroid(smoothly), interpolateAtOffset(smoothly.y, vec2(0.25, -0.125)), interpolateAtOffset(straight[PIXEL & 1], offset).x);
}
//= at-sample samples=4 ~=abs:1e-5
layout(location = 0) in vec4 value;
RESULTS_AT(vec4, PIXEL)
void main() { put(interpolateAtSample(value, int(PIXEL % 4))); put(interpolateAtSample(value, 2)); put(vec4(gl_SampleMaskIn[0])); }
//= per-sample samples=4 ~=abs:1e-5
layout(location = 0) sample in vec4 value;
RESULTS_AT(vec4, PIXEL)
void main() { row = 3 * gl_SampleID; put(value); put(vec4(gl_SamplePosition, gl_SampleMaskIn[0], 1)); put(gl_FragCoord); }
//= input-attachments
layout(input_attachment_index = 0, binding = 0) uniform subpassInput albedo;
layout(input_attachment_index = 1, binding = 1) uniform usubpassInput material;
layout(location = 0) out vec4 colour;
layout(location = 1) out uvec2 kind;
void main() { colour = subpassLoad(albedo); kind = subpassLoad(material).zx; }
//= multisampled-input-attachment samples=4
layout(input_attachment_index = 0, binding = 0) uniform subpassInputMS albedo;
RESULTS_AT(vec4, PIXEL)
void main() { put(subpassLoad(albedo, int(PIXEL % 4))); }
//= planted
layout(location = 0) out uint colour;
void main() { colour = PIXEL; }
