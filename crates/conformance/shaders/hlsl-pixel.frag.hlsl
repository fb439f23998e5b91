//: glslang=-D,-e,main filter=linear ~=abs:0.008 $@0=0..1/0.0625
//= shade
[[vk::binding(0)]] Texture2D<float4> albedo;
[[vk::binding(1)]] SamplerState how;
float4 main(float4 position : SV_Position, float2 at : TEXCOORD0, bool front : SV_IsFrontFace) : SV_Target {
    float4 colour = albedo.Sample(how, at) + ddx(at.x);
    clip(position.x - 2);
    return front ? lerp(colour, position, 0.25) : 0;
}
