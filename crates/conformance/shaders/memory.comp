// Buffers, their layouts and their descriptors.
WORKGROUP
//= layouts each=std140:row_major,std140:column_major,std430:row_major,std430:column_major,scalar:row_major,scalar:column_major
struct Inner { vec3 v; float f; mat2x3 m[2]; };
struct Outer { float head; Inner inner[2]; mat4x2 wide; uint list[3]; dvec3 d; };
layout(binding = 0, T, U) uniform From { Outer from[3]; };
layout(binding = 1, std430) buffer To { Outer copies[8]; vec4 picked[64]; };
layout(binding = 2, T, U) buffer Back { Outer back[8]; };
void main() {
    uint i = ID % 3, j = ID / 3 % 2, k = ID / 6 % 2;
    picked[ID] = vec4(from[i].inner[j].m[k][j] * from[i].wide[ID % 4][k], from[i].inner[k].m[j][k][i] + float(from[j].list[i] & 7));
    if (ID < 8) { copies[ID] = from[i]; back[ID].inner[j] = from[i].inner[k]; back[ID].wide[i] = from[j].inner[0].v.zx; back[ID].inner[1 - j].m[k][j][i] = 3; }
}
//= offsets
layout(binding = 0) buffer Data { layout(offset = 20) uint a[64]; layout(offset = 512, align = 64) uvec2 b; layout(offset = 70000) uint c[64]; };
void main() { c[ID] = a[ID] + b.y; }
//= narrow each=uint8_t,int8_t,u8vec3,i8vec4,uint16_t,i16vec2,u16vec3,float16_t,f16vec2,f16vec3,f16vec4,u64vec3
layout(binding = 0, scalar) buffer Data { uint8_t odd; T from[64], to[128]; };
layout(binding = 1) uniform Constants { T constants[4]; };
layout(push_constant) uniform Push { uint8_t skip; T pushed[3]; };
void main() { to[2 * ID + (odd & 1)] = from[63 - ID] + constants[ID % 4] - pushed[ID % 3] + pushed[1]; }
//= neighbours
layout(binding = 0) buffer Data { uint words[512]; uint8_t bytes[512]; uint16_t halves[256]; };
void main() {
    uint at = 8 * ID, a = words[at + 1], b = words[at + 2], c = words[at + 3], d = words[at];
    words[at + 4] = a + d; words[at + 6] = b; words[at + 5] = c; words[at + 1] = words[at + 6] + words[at + 7];
    bytes[at + 1] = bytes[at + 4]; bytes[at + 2] = bytes[at + 5]; bytes[at + 3] = bytes[at + 1] + bytes[at + 7];
    halves[4 * ID + 1] = halves[4 * ID + 2] + halves[4 * ID + 3]; halves[4 * ID + 2] = uint16_t(a);
}
//= aliases
layout(binding = 0) buffer Words { uint words[]; };
layout(binding = 0) buffer Bytes { u8vec4 bytes[]; };
void main() { uint old = words[ID]; memoryBarrierBuffer(); bytes[ID].y += uint8_t(3); memoryBarrierBuffer(); words[ID] += old; }
//= push-constants
struct Light { vec3 at; int mode; };
layout(push_constant, row_major) uniform Push { layout(offset = 16) mat3x2 m; Light lights[3]; uint64_t big; double d; bool on; };
RESULTS(vec3)
void main() { Light light = lights[ID % 3]; put(light.at); put(vec3(m * lights[1].at, light.mode & 15)); put(vec3(m[ID % 3][ID % 2], big >> 50, on ? d : 1)); }
//= length len=37 range.Data=212
layout(binding = 0) buffer Data { uint head; uvec2 tail[]; };
layout(set = 2, binding = 3) buffer Other { vec4 list[]; } other[2];
RESULTS(int)
void main() { put(tail.length()); put(other[1].list.length()); }
//= sets
layout(set = 3, binding = 7) uniform Far { uvec4 far; };
layout(set = 1, binding = 0) buffer Near { uint near[64]; };
layout(set = 0, binding = 30) uniform Middle { uvec4 middle[16]; };
void main() { near[ID] += far.z * middle[ID / 4][ID % 4]; }
//= descriptor-arrays each=3,40 len=4
layout(binding = 0) readonly buffer Stored { uint values[4]; } stored[T];
layout(binding = 2) uniform Constants { uvec4 value; } constants[3];
layout(push_constant) uniform Push { uint which; };
RESULTS(uint)
void main() {
    put(stored[2].values[ID % 4]); put(stored[which % T].values[1]); put(stored[nonuniformEXT(ID % T)].values[ID / 16]);
    put(constants[nonuniformEXT(ID % 3)].value.y + constants[which % 3].value.w);
}
//= unsized-descriptor-array descriptors.all=5
layout(binding = 0) buffer All { uint values[64]; } all[];
void main() { all[nonuniformEXT(ID % 5)].values[ID] += 7; atomicAdd(all[nonuniformEXT(ID % 3)].values[(ID + 1) % 64], 0); }
//= addresses
layout(buffer_reference, buffer_reference_align = 16) buffer Vectors { vec4 vectors[64]; };
layout(buffer_reference) buffer Node;
layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Node { uint counts[64]; Node next; Vectors payload; };
layout(push_constant) uniform Push { Node first; };
void main() { Node node = first; for (uint i = 0; i < ID % 3; i++) node = node.next; node.payload.vectors[ID] *= 2; atomicAdd(node.counts[ID % 7], ID); }
//= address-arithmetic address.base=Data len=256
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
layout(binding = 0) buffer Data { uint words[]; };
layout(push_constant) uniform Push { uint64_t base; };
void main() {
    Word first = Word(base), mine = first + ID, other = Word(uvec2(Word(base + 4 * 255)) ) - ID;
    Word chosen = (ID & 1) == 0 ? mine : other;
    chosen.value += uint(uint64_t(other) - uint64_t(mine));
}
//= robust-storage robust len=64 range.From=100 range.To=200 plain
layout(binding = 0) readonly buffer From { uint from[]; };
layout(binding = 2) buffer To { uint to[]; };
RESULTS(uint)
void main() { put(from[ID]); put(from[ID + 1000000]); put(from[int(ID) - 3]); put(from[30]); to[ID] = ID + 1; to[ID + 70] = 5; }
//= robust-vectors robust len=64 range.From=320 range.Constants=128 range.Counts=40 $counts=1..9 plain
layout(binding = 0) buffer From { uvec4 from[]; };
layout(binding = 2) uniform Constants { uvec4 constants[64]; };
layout(binding = 3) buffer Counts { uint counts[]; };
RESULTS(uvec4)
void main() { put(from[ID]); from[ID] = uvec4(ID); put(constants[ID]); atomicAdd(counts[ID], 3); }
//= specialization spec=0:32,1:5,2:1,3:2.5,4:-3,5:0x123456789,6:0.25,7:200
layout(constant_id = 1) const int COUNT = 2;
layout(constant_id = 2) const bool ON = false;
layout(constant_id = 3) const float SCALE = 1;
layout(constant_id = 4) const int16_t SMALL = int16_t(1);
layout(constant_id = 5) const uint64_t LARGE = 1;
layout(constant_id = 6) const double FINE = 1;
layout(constant_id = 7) const uint8_t BYTE = uint8_t(1);
layout(constant_id = 8) const uint KEPT = 11;
const int DERIVED = ON && COUNT > 3 ? (COUNT * 3 - 1) / 2 % 5 + (COUNT << 2 ^ ~COUNT & 3) : -COUNT;
const ivec3 BUILT = ivec3(COUNT, DERIVED, 4).zxy + ivec3(int(SMALL));
RESULTS(float)
shared float tile[COUNT * 64];
void main() {
    float list[DERIVED];
    for (int i = 0; i < DERIVED; i++) list[i] = SCALE * i;
    for (int i = 0; i < COUNT; i++) tile[i * 64 + ID] = list[(ID + i) % DERIVED];
    barrier();
    put(tile[COUNT * 64 - 1 - ID]); put(BUILT[ID % 3]); put(float(LARGE >> 20)); put(float(FINE)); put(uint(BYTE) + KEPT);
}
