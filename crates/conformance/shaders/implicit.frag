// Sampling with a level from the quad's derivatives. `at` moves by 2 texels a pixel, which is level 1.
//: size=32,32,8 levels=4 area=1,1,7,6 $shift=0.001953125..0.4/0.0078125
layout(binding = 0) uniform T image;
layout(push_constant) uniform Push { vec4 shift; };
RESULTS_AT(vec4, PIXEL)
void main() {
    vec4 at = vec4(gl_FragCoord.xy / 16, 0, 0) + shift;
    float bias = float(PIXEL / 16) - 1;
//= plain each=sampler1D:float,sampler2D:vec2,sampler3D:vec3,sampler2DArray:vec3,sampler1DArray:vec2,usampler2D:vec2 $image=0..99
    put(texture(image, U(at))); put(texture(image, U(at), bias)); put(texture(image, U(at * 2)).yxxy);
//= trilinear each=sampler2D filter=trilinear ~=abs:0.008
    put(texture(image, at.xy, 0.25)); put(texture(image, at.xy / 4));
//= offsets each=sampler2D:vec2:ivec2,sampler3D:vec3:ivec3,sampler2DArray:vec3:ivec2
    put(textureOffset(image, U(at), V(ivec3(-3, 5, 1)))); put(textureOffset(image, U(at), V(ivec3(2, -1, -1)), bias));
//= projected each=sampler2D
    put(textureProj(image, vec3(at.xy * 2, 2))); put(textureProjOffset(image, vec4(at.xy, 9, 0.5), ivec2(1, 2), bias));
//= cube each=samplerCube:vec3,samplerCubeArray:vec4
    put(texture(image, U(vec4(at.xy * 2 - 0.9, 1, PIXEL % 3)))); put(texture(image, U(vec4(at.x * 2 - 0.9, -1, at.y * 2 - 0.9, 1)), bias));
//= shadow each=sampler2DShadow:vec3,sampler1DArrayShadow:vec3,sampler1DShadow:vec3
    put(vec4(texture(image, at.xyz), texture(image, at.xyz, bias), 1, 1));
//= shadow-offset each=sampler2DShadow filter=linear ~=abs:0.008
    put(vec4(textureOffset(image, at.xyz, ivec2(2, -2)), textureOffset(image, at.xyz, ivec2(-1, 3), bias), textureProj(image, vec4(at.xyz * 2, 2)), 1));
//= shadow-array each=sampler2DArrayShadow
    put(vec4(texture(image, vec4(at.xy, PIXEL % 3, at.z)), textureOffset(image, vec4(at.xy, 1, at.w), ivec2(1, -4)), 1, 1));
//= shadow-cube each=samplerCubeShadow
    put(vec4(texture(image, vec4(at.xy * 2 - 0.9, 1, at.z)), texture(image, vec4(-1, at.xy * 2 - 0.9, at.w), bias), 1, 1));
//= shadow-cube-array each=samplerCubeArrayShadow
    put(vec4(texture(image, vec4(at.xy * 2 - 0.9, 1, PIXEL % 3), at.z), 1, 1, 1));
//= query-level each=sampler1D:float,sampler2D:vec2,sampler3D:vec3,sampler2DArray:vec2 filter=trilinear ~=abs:0.01
    put(vec4(textureQueryLod(image, U(at)), textureQueryLod(image, U(at * 16)))); put(textureQueryLod(image, U(at / 8)).xyxy);
//= after-demote each=sampler2D
    if (PIXEL % 3 == 0) demote;
    put(texture(image, at.xy + texture(image, shift.xy).xy / 4));
//=
}
