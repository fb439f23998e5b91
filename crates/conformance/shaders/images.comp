// Storage images and their atomics, and the ways to name images and samplers.
WORKGROUP
#define TEXEL ivec3(ID % 4, ID / 4 % 4, ID / 16)
//= shapes each=image2D:ivec2:8,image3D:ivec3:4,image2DArray:ivec3:4,imageCube:ivec3:4,imageCubeArray:ivec3:4,image1DArray:ivec2:16 size=16,8,4 layers=4
RESULTS(vec4)
layout(binding = 0, rgba32f) uniform T image;
void main() {
    U at = U(V == 4 ? TEXEL : ivec3(ID % V, ID / V, 0));
    vec4 old = imageLoad(image, at); put(old); imageStore(image, at, old.wzyx + ID); put(imageLoad(image, at).xxzz);
    put(vec4(imageSize(image).xy, imageSize(image)[imageSize(image).length() - 1], 1));
}
//= lines each=image1D,imageBuffer size=64,1
RESULTS(vec4)
layout(binding = 0, rgba32f) uniform T image;
void main() { vec4 old = imageLoad(image, int(ID)); put(old); imageStore(image, int(ID), old * imageSize(image)); }
//= float-formats each=rg32f,r32f,rgba16f,rg16f,r16f,rgba16,rgba8,rg8,r8,rgba16_snorm,rgba8_snorm ~=abs:1e-6 $as=-1.25..1.25/0.03125
INPUTS(vec4) RESULTS(vec4)
layout(binding = 2, T) uniform image2D image;
void main() { ivec2 at = ivec2(ID % 8, ID / 8); put(imageLoad(image, at)); imageStore(image, at, mix(as[ID], vec4(0.25), equal(abs(as[ID]), vec4(0.5)))); }
//= integer-formats each=rgba32ui:uimage2D:uvec4,rg32i:iimage2D:ivec4,rgba16i:iimage2D:ivec4,rgba16ui:uimage2D:uvec4,rgba8i:iimage2D:ivec4,r8ui:uimage2D:uvec4,r16i:iimage2D:ivec4
RESULTS(V)
layout(binding = 0, T) uniform U image;
void main() { ivec2 at = ivec2(ID % 8, ID / 8); V old = imageLoad(image, at); put(old); imageStore(image, at, old.xxyz >> 1); }
//= without-format format=rgba16f
#extension GL_EXT_shader_image_load_formatted : require
layout(binding = 0) readonly uniform image2D from;
layout(binding = 1) writeonly uniform image2D to;
void main() { ivec2 at = ivec2(ID % 8, ID / 8); imageStore(to, at, imageLoad(from, at.yx) * 2); }
//= outside
RESULTS(vec4)
layout(binding = 0, rgba32f) uniform image2D image;
void main() { ivec2 at = ivec2(ID % 8, ID / 8) * 2 - 3; put(imageLoad(image, at)); imageStore(image, at, vec4(ID)); }
//= samples each=image2DMS:ivec2,image2DMSArray:ivec3
RESULTS(vec4)
layout(binding = 0, rgba32f) coherent uniform T image;
void main() {
    U at = U(ivec3(TEXEL.xy, 1));
    put(imageLoad(image, at, TEXEL.z)); imageStore(image, at, TEXEL.z, vec4(ID, imageSamples(image), imageSize(image).xy));
    memoryBarrierImage(); barrier();
    put(imageLoad(image, at, 3 - TEXEL.z));
}
//= atomics each=uimage2D:uint:r32ui,iimage2D:int:r32i
INPUTS(U) RESULTS(U)
layout(binding = 2, V) uniform T image;
layout(binding = 3, V) uniform T crowded;
void main() {
    ivec2 at = ivec2(ID % 8, ID / 8); U a = as[ID], b = bs[ID];
    put(imageAtomicAdd(image, at, a)); put(imageAtomicMin(image, at, b)); put(imageAtomicMax(image, at, a)); put(imageAtomicXor(image, at, b));
    put(imageAtomicAnd(image, at, ~a)); put(imageAtomicOr(image, at, b)); put(imageAtomicExchange(image, at, a));
    put(imageAtomicCompSwap(image, at, a ^ U(ID & 1), b));
    imageAtomicAdd(crowded, ivec2(ID % 3, 0), a); imageAtomicMax(crowded, ivec2(1), b);
}
//= atomic-shapes each=uimage3D:ivec3,uimage2DArray:ivec3,uimageCube:ivec3,uimage1D:int,uimageBuffer:int,uimage1DArray:ivec2 layers=4
layout(binding = 0, r32ui) uniform T image;
void main() { imageAtomicAdd(image, U(TEXEL), ID); }
//= float-atomics
RESULTS(float)
layout(binding = 0, r32f) uniform image2D image;
void main() { ivec2 at = ivec2(ID % 8, ID / 8); put(imageAtomicExchange(image, at, float(ID))); put(imageAtomicAdd(image, at, 0.5)); }
//= separate filter.smoothly=linear wrap.smoothly=clamp compare.comparing=less compare.depths=less $as=-0.9921875..2/0.015625 ~=abs:0.008
INPUTS(vec3) RESULTS(vec4)
layout(binding = 2) uniform texture2D colours[2];
layout(binding = 3) uniform sampler smoothly;
layout(binding = 4) uniform sampler sharply[2];
layout(binding = 5) uniform samplerShadow comparing;
layout(binding = 6) uniform texture2D depths;
vec4 look(texture2D image, sampler how) { return textureLod(sampler2D(image, how), as[ID].xy, 0); }
void main() {
    put(look(colours[0], smoothly)); put(look(colours[1], smoothly)); put(look(colours[1], sharply[1]));
    put(texelFetch(colours[1], ivec2(ID % 8, ID / 8), 0) + textureSize(colours[0], 0).xyxy);
    put(vec4(textureLod(sampler2DShadow(depths, comparing), fract(as[ID]), 0)));
}
//= arrays each=3,40 descriptors.unsized=5 size=4,4 $as=0.0078125..1/0.015625
INPUTS(vec2) RESULTS(vec4)
layout(binding = 2) uniform sampler2D images[T];
layout(binding = 3, rgba32f) uniform image3D stores[2];
layout(set = 1, binding = 0) uniform texture2D unsized[];
layout(push_constant) uniform Push { uint which; };
void main() {
    put(textureLod(images[which % T], as[ID], 0)); put(textureLod(images[nonuniformEXT(ID % T)], as[ID], 0));
    put(texelFetch(unsized[nonuniformEXT(ID % 5)], TEXEL.xy, 0));
    imageStore(stores[nonuniformEXT(ID % 2)], TEXEL, imageLoad(stores[nonuniformEXT(1 - ID % 2)], TEXEL));
}
