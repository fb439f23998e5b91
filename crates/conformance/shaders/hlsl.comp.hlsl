// HLSL through glslang, whose modules are shaped like DXC's.
//: glslang=-D,-e,main,--hlsl-offsets
//= structured
struct Particle { float3 position; uint flags; float2x3 frame; };
[[vk::binding(0)]] StructuredBuffer<Particle> from;
[[vk::binding(1)]] RWStructuredBuffer<Particle> to;
[[vk::binding(2)]] cbuffer Constants { row_major float3x3 turn; float4 weights[2]; int mode; };
groupshared uint tile[64];
[numthreads(8, 8, 1)]
void main(uint index : SV_GroupIndex, uint3 id : SV_DispatchThreadID) {
    Particle it = from[index];
    tile[index] = it.flags;
    GroupMemoryBarrierWithGroupSync();
    it.position = mul(turn, it.position) + it.frame[id.x & 1] * saturate(weights[id.y & 1].xyz);
    [unroll] for (int i = 0; i < 3; i++) it.flags += countbits(tile[(index + i) % 64]) + firstbithigh(mode);
    to[63 - index] = it;
}
//= byte-address
[[vk::binding(0)]] RWByteAddressBuffer bytes;
[[vk::binding(1)]] RWTexture2D<float4> image;
[[vk::binding(2)]] Texture2D<float4> source;
[[vk::binding(3)]] SamplerState how;
[numthreads(16, 1, 1)]
void main(uint index : SV_GroupIndex) {
    uint3 words = bytes.Load3(16 * index);
    uint old;
    bytes.InterlockedAdd(16 * index + 12, words.x, old);
    bytes.Store2(16 * index, uint2(old ^ words.y, reversebits(words.z)));
    uint2 at = uint2(index % 8, index / 8);
    image[at] = source.SampleLevel(how, (at + 0.5) / 8, 0) + source.Load(int3(at.yx, 0));
}
