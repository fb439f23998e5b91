// Vertex shaders.
//= attributes
layout(location = 0) in vec4 position;
layout(location = 1) in ivec2 pair;
layout(location = 3) in mat3x2 matrix;
layout(location = 7) in uint list[2];
layout(location = 9, component = 2) in vec2 high;
layout(location = 9) in float low;
layout(location = 0) out vec3 product;
layout(location = 2) flat out ivec4 integers;
layout(location = 15, component = 1) out vec2 middle;
layout(location = 15, component = 3) out float last;
void main() {
    gl_Position = position.wzyx; product = high * matrix; integers = ivec4(pair, list[pair.x & 1], list[0]);
    middle = matrix[list[1] % 3]; last = low;
}
//= aggregates
struct Light { vec3 at; float powers[2]; };
layout(location = 0) in vec4 value;
layout(location = 0) out Block { Light light; mat2x3 frame; layout(location = 8) flat uint mode; } block;
layout(location = 10) out vec2 list[3];
void main() {
    gl_Position = value; block.light = Light(value.xyz, float[](value.w, 2)); block.frame = outerProduct(value.xyz, value.wx);
    block.mode = gl_VertexIndex;
    for (int i = 0; i < 3; i++) list[i] = value.xy * i;
    list[gl_VertexIndex % 3].y += gl_Position.z;
}
//= wide
layout(location = 0) in vec4 value;
layout(location = 0) flat out dvec3 doubles;
layout(location = 2) flat out uint64_t large;
void main() { gl_Position = value; doubles = dvec3(value.xyz) * 0.1lf; large = uint64_t(gl_VertexIndex) << 30; }
//= built-ins vertices=40,7,3
layout(location = 0) flat out ivec4 indices;
layout(location = 1) flat out int draw;
void main() { gl_Position = vec4(1); indices = ivec4(gl_VertexIndex, gl_InstanceIndex, gl_BaseVertex, gl_BaseInstance); draw = gl_DrawID; }
//= sizes-and-distances $value=1..8/0.25
layout(location = 0) in vec4 value;
out gl_PerVertex { invariant vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[3]; float gl_CullDistance[2]; };
void main() {
    gl_Position = value; gl_PointSize = value.x;
    for (int i = 0; i < 3; i++) gl_ClipDistance[i] = value[i] + i;
    gl_CullDistance[gl_VertexIndex & 1] = value.w; gl_CullDistance[~gl_VertexIndex & 1] = 2;
}
//= layer
#extension GL_ARB_shader_viewport_layer_array : require
layout(location = 0) in vec4 value;
void main() { gl_Layer = 0; gl_ViewportIndex = 0; gl_Position = value; }
//= multiview view=2
layout(binding = 0) uniform Views { mat4 views[3]; };
layout(location = 0) in vec4 position;
void main() { gl_Position = views[gl_ViewIndex] * position; }
//= skinning $bones=0..12 $weights=0..1/0.25 $position=-4..4/1 $at=0.0078125..1/0.015625 $palette=-2..2/0.25 len=12
layout(binding = 0) readonly buffer Palette { mat4 palette[]; };
layout(binding = 1) uniform sampler2D heights;
layout(binding = 2) buffer Log { uint visited[64]; };
layout(push_constant) uniform Push { vec4 shift; };
layout(location = 0) in vec4 position;
layout(location = 1) in uvec4 bones;
layout(location = 2) in vec4 weights;
layout(location = 3) in vec2 at;
void main() {
    gl_Position = shift + texture(heights, at); visited[gl_VertexIndex] = bones.x;
    for (int i = 0; i < 4; i++) { if (weights[i] == 0) return; gl_Position += weights[i] * (palette[bones[i]] * position); }
}
//= planted
layout(location = 0) in ivec4 value;
layout(location = 0) flat out ivec4 sum;
void main() { gl_Position = vec4(0); sum = value + gl_VertexIndex; }
