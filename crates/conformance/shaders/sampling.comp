// Sampled images of every kind, with explicit levels. `T` is the sampler and `U` its coordinate. No
// coordinate is on a texel's edge, and a layer is from -1 to 4, so that it is clamped at times.
//: size=16,8,4 levels=3 $as=-0.9921875..2/0.015625 $bs=0..2.9/0.25 $cs=-0.875..4/0.25 len=12
WORKGROUP INPUTS(vec4) RESULTS(vec4)
layout(binding = 2) uniform T image;
#define LAYERED(axes) mix(as[ID], cs[ID], equal(ivec4(0, 1, 2, 3), ivec4(axes)))
#define LEVEL floor(bs[ID].x)
// A direction that is near no cube's edge.
#define DIRECTION (as[ID].xyz - 0.5) * vec3(1, 1.03, 0.97)
void main() {
//= nearest each=sampler1D:float:1,sampler2D:vec2:2,sampler3D:vec3:3,sampler1DArray:vec2:1,sampler2DArray:vec3:2,isampler2D:vec2:2,usampler3D:vec3:3 $image=0..99
    U at = U(LAYERED(V));
    put(textureLod(image, at, LEVEL)); put(textureLod(image, at, 0)); put(texture(image, at)); put(textureLod(image, at, 9).yyww);
//= linear each=sampler1D:float:1,sampler2D:vec2:2,sampler3D:vec3:3,sampler2DArray:vec3:2 filter=trilinear ~=abs:0.008
    U at = U(LAYERED(V));
    put(textureLod(image, at, bs[ID].x)); put(textureLod(image, at, 0));
//= clamped each=sampler2D filter=linear wrap=clamp ~=abs:0.008
    put(textureLod(image, as[ID].xy, LEVEL));
//= mirrored each=sampler2D filter=linear wrap=mirror ~=abs:0.008
    put(textureLod(image, as[ID].xy, LEVEL));
//= bordered each=sampler2D filter=linear wrap=border ~=abs:0.008
    put(textureLod(image, as[ID].xy * 0.5 + 0.25, LEVEL));
//= formats each=sampler2D format=rgba8 ~=abs:1e-6
    put(textureLod(image, as[ID].xy, LEVEL));
//= cube each=samplerCube:vec3,samplerCubeArray:vec4 size=8 filter=linear ~=abs:0.008
    put(textureLod(image, U(vec4(DIRECTION, cs[ID].w)), LEVEL));
//= offsets each=sampler1D:float:int,sampler2D:vec2:ivec2,sampler3D:vec3:ivec3,sampler2DArray:vec3:ivec2,sampler1DArray:vec2:int $as=0.0078125..0.49/0.015625,0.5078125..1/0.015625
    put(textureLodOffset(image, U(as[ID]), LEVEL, V(ivec3(-8, 7, 1)))); put(textureLodOffset(image, U(as[ID]), 0, V(ivec3(3, -2, -1))));
//= projected each=sampler1D:vec2,sampler2D:vec3,sampler2D:vec4,sampler3D:vec4
    U at = U(as[ID] * 4); at[at.length() - 1] = 4;
    put(textureProjLod(image, at, LEVEL));
//= gradients each=sampler1D:float:float,sampler2D:vec2:vec2,sampler3D:vec3:vec3,sampler2DArray:vec3:vec2,sampler1DArray:vec2:float $as=0.0078125..0.49/0.015625,0.5078125..1/0.015625
    vec3 step = exp2(LEVEL) / vec3(16, 8, 4), small = vec3(0.001);
    put(textureGrad(image, U(as[ID]), V(step * vec3(1, 0, 0)), V(small))); put(textureGrad(image, U(as[ID]), V(small), V(step * vec3(-1, 0, 0))));
    put(textureGrad(image, U(as[ID]), V(step * vec3(0, 1, 0)), V(small))); put(textureGrad(image, U(as[ID]), V(small), V(step * vec3(0, 0, 1))));
//= gradients-offset each=sampler2D:vec2:vec2,sampler2DArray:vec3:vec2,sampler3D:vec3:vec3 $as=0.0078125..0.49/0.015625
    const ivec3 OFFSET = ivec3(2, -3, 1);
    #define OFFSET_vec2 OFFSET.xy
    #define OFFSET_vec3 OFFSET
    #define JOIN(a, b) a##b
    #define OFFSET_OF(type) JOIN(OFFSET_, type)
    put(textureGradOffset(image, U(as[ID]), V(vec3(0, exp2(LEVEL) / 8, 0)), V(0.001), OFFSET_OF(V)));
//= cube-gradients each=samplerCube:vec3,samplerCubeArray:vec4 size=8 $as=-0.9921875..1/0.015625
    put(textureGrad(image, U(vec4(as[ID].xy, 1, cs[ID].w)), vec3(exp2(LEVEL) / 4, 0, 0), vec3(0, 0.001, 0)));
    put(textureGrad(image, U(vec4(-2, as[ID].xy * 2, cs[ID].w)), vec3(0), vec3(0, 0, exp2(LEVEL) / 2)));
//= shadow each=sampler1DShadow:vec3,sampler2DShadow:vec3,sampler1DArrayShadow:vec3 $as=0.0078125..1/0.015625 plain
    put(vec4(textureLod(image, U(as[ID]), LEVEL), textureLod(image, U(as[ID]), 0), texture(image, U(bs[ID] / 4 + 0.0078125)), 1));
//= shadow-filtered each=sampler2DShadow compare=greater-equal filter=linear $as=0.0078125..1/0.015625 ~=abs:0.008
    put(vec4(textureLodOffset(image, as[ID].xyz, LEVEL, ivec2(1, -2)), textureProjLod(image, vec4(as[ID].xyz * 2, 2), 0),
        textureGrad(image, as[ID].xyz, vec2(exp2(LEVEL) / 16, 0), vec2(0)), textureGradOffset(image, as[ID].xyz, vec2(0), vec2(0, 0.25), ivec2(-1, 2))));
//= shadow-array each=sampler2DArrayShadow $as=0.0078125..1/0.015625
    vec4 at = LAYERED(2);
    put(vec4(texture(image, at), textureGrad(image, at, vec2(exp2(LEVEL) / 16, 0), vec2(0)), textureGradOffset(image, at, vec2(0), vec2(0), ivec2(3, 1)), 1));
//= shadow-cube each=samplerCubeShadow size=8
    put(vec4(texture(image, vec4(DIRECTION, fract(as[ID].w))), 1, 1, 1));
//= shadow-cube-array each=samplerCubeArrayShadow size=8
    put(vec4(texture(image, vec4(DIRECTION, cs[ID].w), fract(as[ID].w)), 1, 1, 1));
//= fetch each=sampler1D:int:int,sampler2D:ivec2:ivec2,sampler3D:ivec3:ivec3,sampler1DArray:ivec2:int,isampler2DArray:ivec3:ivec2 size=16,16,16 $as=0..3/1 $image=0..99
    U at = U(as[ID]);
    put(texelFetch(image, at, int(LEVEL))); put(texelFetch(image, at, 0)); put(texelFetchOffset(image, at, int(LEVEL), V(ivec3(1, 0, 1))));
//= fetch-buffer each=samplerBuffer,usamplerBuffer $image=0..99
    put(texelFetch(image, int(ID * 7 % 128))); put(vec4(textureSize(image)));
//= fetch-samples each=sampler2DMS:ivec2,usampler2DMSArray:ivec3 $as=0..3/1 $image=0..99
    put(texelFetch(image, U(as[ID]), int(ID % 4))); put(texelFetch(image, U(1), 2));
    U size = textureSize(image); put(vec4(size.xy, size[size.length() - 1], textureSamples(image)));
//= gather each=sampler2D:vec2,sampler2DArray:vec3,usampler2D:vec2 $image=0..99
    U at = U(LAYERED(2));
    put(textureGather(image, at)); put(textureGather(image, at, 1)); put(textureGather(image, at, 3).wwxx);
    put(textureGatherOffset(image, at, ivec2(-8, 7), 2)); put(textureGatherOffset(image, at, ivec2(ID % 16, ID / 4) - 8));
    put(textureGatherOffsets(image, at, ivec2[](ivec2(1, 2), ivec2(-3, 0), ivec2(0, -7), ivec2(5, 5)), 1));
//= gather-shadow each=sampler2DShadow:vec2,sampler2DArrayShadow:vec3
    U at = U(LAYERED(2)); float reference = fract(as[ID].w);
    put(textureGather(image, at, reference)); put(textureGatherOffset(image, at, reference, ivec2(ID % 16, ID / 4) - 8));
    put(textureGatherOffsets(image, at, reference, ivec2[](ivec2(1, 2), ivec2(-3, 0), ivec2(0, -7), ivec2(5, 5))));
//= gather-cube each=samplerCube:vec3,samplerCubeArray:vec4 size=8 $as=-0.7421875..0.75/0.015625
    put(textureGather(image, U(vec4(as[ID].x, -1, as[ID].y, cs[ID].w)), 2));
//= sizes each=sampler1D:int:float,sampler2D:ivec2:vec2,sampler3D:ivec3:vec3,samplerCube:ivec2:vec2,sampler1DArray:ivec2:vec2,sampler2DArray:ivec3:vec3,samplerCubeArray:ivec3:vec3,sampler2DShadow:ivec2:vec2
    put(vec4(textureSize(image, int(LEVEL)).x)); put(vec4(dot(V(textureSize(image, int(LEVEL))), V(vec3(1, 100, 10000))))); put(vec4(textureQueryLevels(image)));
//=
}
