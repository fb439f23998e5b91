//: glslang=-D,-e,transform entry=transform
//= transform
cbuffer Camera { float4x4 view; };
struct Vertex { float4 position : SV_Position; float2 at : TEXCOORD0; nointerpolation uint id : TEXCOORD1; };
Vertex transform(float3 position : POSITION, float2 at : TEXCOORD0, uint id : SV_VertexID) {
    Vertex result = { mul(view, float4(position, 1)), frac(at), id * 3 };
    return result;
}
