// Float controls and NoContraction. `U` is the width of `T`.
WORKGROUP INPUTS(T) RESULTS(T)
#define MODE(mode, capability) spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [capability], mode, U);
#define DENORMS_KEPT MODE(4459, 4464)
#define DENORMS_FLUSHED MODE(4460, 4465)
#define SPECIALS_KEPT MODE(4461, 4466)
#define ROUND_TO_EVEN MODE(4462, 4467)
#define ROUND_TO_ZERO MODE(4463, 4468)
#define OPERANDS T a = as[ID], b = bs[ID], c = cs[ID];
//= specials each=float16_t:16,float:32,double:64 $float=any ~=strict
SPECIALS_KEPT
void main() {
    OPERANDS
    put(a + T(0)); put(a - T(0)); put(T(0) - a); put(a * T(0)); put(-(a - b)); put(a * T(1)); put(abs(a));
    put(T(!(a < b))); put(T(!(a >= b))); put(T(a == a)); put(T(a != b)); put(T(isnan(a))); put(T(isinf(a)));
    put(a < b ? a : b); put(floor(a)); put(ceil(a)); put(trunc(a));
}
//= zero-plus-zero each=float:32 $as=-0 ~=strict !results=0 len=2 plain
SPECIALS_KEPT
void main() { put(as[ID] + 0.0); put(0.0 - abs(as[ID])); }
//= infinity-minus-itself each=float16_t:16,float:32,double:64 $as=inf alone unoptimised len=1 !results=1
// Lavapipe folds this to 0.
SPECIALS_KEPT
void main() { OPERANDS put(T(isnan(a - a))); }
//= nan-aware each=float:32,double:64 $float=any
SPECIALS_KEPT
spirv_instruction(set = "GLSL.std.450", id = 79) T nmin(T a, T b);
spirv_instruction(set = "GLSL.std.450", id = 80) T nmax(T a, T b);
spirv_instruction(set = "GLSL.std.450", id = 81) T nclamp(T a, T low, T high);
void main() { OPERANDS put(nmin(a, b)); put(nmax(a, b)); put(nclamp(a, T(-1), T(2))); put(nclamp(a, T(0), T(1))); }
//= unordered each=float:32,float16_t:16,double:64 $float=any
SPECIALS_KEPT
#define COMPARISON(name, opcode) spirv_instruction(id = opcode) bool name(T a, T b);
COMPARISON(equ, 181) COMPARISON(ne, 182) COMPARISON(ltu, 185) COMPARISON(gtu, 187) COMPARISON(leu, 189) COMPARISON(geu, 191)
void main() { OPERANDS put(T(equ(a, b))); put(T(ne(a, b))); put(T(ltu(a, b))); put(T(gtu(a, b))); put(T(leu(a, b))); put(T(geu(a, b))); }
//= no-contraction each=float16_t:16,float:32,double:64 $float=-9..9 ~=strict
ROUND_TO_EVEN
void main() { OPERANDS precise T sum = a * b + c, error = (a + b) - a, scaled = a * T(3) * T(5); put(sum); put(error); put(scaled); }
//= denormals-kept each=float:32 $as=0x00000003 $bs=2 ~=strict alone len=3 !results=0x00000006 plain
DENORMS_KEPT
void main() { OPERANDS put(a + a); put(a * b); put(max(a * b, a)); }
//= half-denormals-kept each=float16_t:16 $as=0x0003 $bs=2 ~=strict alone len=3 !results=0x0006 plain
DENORMS_KEPT
void main() { OPERANDS put(a + a); put(a * b); put(T(float(a) * 2.0)); }
//= denormals-flushed each=float:32 $as=0x00400000 $bs=1e10 ~=strict alone unoptimised len=4 !results=0 plain
DENORMS_FLUSHED
void main() { OPERANDS put(a * b); put(a + a); put(a * 1.0); put(a + 0.0); }
//= round-to-zero each=float:32 $as=1 $bs=1e-7 $cs=0x3f7fffff ~=strict alone unoptimised len=3 !results=1
ROUND_TO_ZERO
void main() { OPERANDS put(a + b); put(float(double(a) + double(b))); put(float(0x1000001 + int(a) - 1) / 16777216.0); }
//= half-round-to-zero each=float16_t:16 $as=1 ~=strict alone unoptimised len=1 !results=1
ROUND_TO_ZERO
void main() { put(T(float(as[ID]) + 0.0009)); }
//= quantize each=float:32 $as=-900..900/0.5,1e9,-1e9,1e-9
spirv_instruction(id = 116) float quantize(float a);
void main() { put(quantize(as[ID])); }
//= float-remainder each=float:32 $as=-40..40/0.125 $bs=0.5,-2,4,1,-8
spirv_instruction(id = 140) float remainder(float a, float b);
void main() { put(remainder(as[ID], bs[ID])); }
//= structs each=float:32 $as=-900..900
struct Parts { float fraction; float whole; };
struct Scaled { float fraction; int exponent; };
spirv_instruction(set = "GLSL.std.450", id = 36) Parts split(float a);
spirv_instruction(set = "GLSL.std.450", id = 35) float split_to(float a, spirv_by_reference float whole);
spirv_instruction(set = "GLSL.std.450", id = 51) float scale_to(float a, spirv_by_reference int exponent);
void main() {
    Parts parts = split(as[ID]); put(parts.fraction); put(parts.whole);
    float whole; put(split_to(as[ID], whole)); put(whole);
    int exponent; put(scale_to(as[ID], exponent)); put(float(exponent));
}
