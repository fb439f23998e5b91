// Floating-point operations that are exact, or correctly rounded, at every width.
//: each=float16_t,float,double
WORKGROUP INPUTS(T) RESULTS(T)
void main() {
    T a = as[ID], b = bs[ID], c = cs[ID];
//= rounded $float=-40..40
    put(a + b); put(a - b); put(a * b); put(-a); put(a * T(0.1)); put(T(1) - a); put(-a - abs(b)); put(a * T(2));
//= products $float=-4..4/0.25
    put(a * b + c); put(fma(a, b, c)); put(c - a * b); put(mix(a, b, c)); put(mix(a, b, a < c));
//= division $float=-40..40 ~=ulp:3
    put(a / b); put(T(1) / a); put(a / T(3)); put(a / T(8));
//= remainder $as=-40..40/0.125 $bs=0.5,-2,4,1,-8
    put(mod(a, b)); put(mod(a, T(2)));
//= rounding $as=-9..9/0.25,-1000..1000 $bs=-9..9
    put(floor(a)); put(ceil(a)); put(trunc(a)); put(roundEven(b)); put(round(b * T(0.999))); put(fract(floor(a * T(4)) / T(4)));
    T whole; put(modf(a, whole)); put(whole);
//= ties $as=-7.5,-0.5,2.5,3.5 alone len=1 !results=-8,0,2,4
    // Lavapipe rounds a double's ties the wrong way.
    put(roundEven(a));
//= order
    put(abs(a)); put(sign(floor(a))); put(min(a, b)); put(max(a, b)); put(clamp(a, min(b, c), max(b, c)));
    put(clamp(a, T(0), T(1))); put(step(floor(a), floor(b))); put(max(-a, abs(b)));
//= comparisons $float=-2..2/0.5
    put(T(a < b)); put(T(a <= b)); put(T(a > b)); put(T(a >= b)); put(T(a == b)); put(T(a != b)); put(T(bool(a)));
//= exponents $as=-900..900 $bs=-6..6/1
    int exponent; put(frexp(a, exponent)); put(T(exponent)); put(ldexp(a, int(b)));
//= to-integers $float=-120..120
    put(T(int8_t(a))); put(T(uint8_t(abs(a)))); put(T(int16_t(a))); put(T(uint16_t(abs(a))));
    put(T(int(a))); put(T(uint(abs(a)))); put(T(int64_t(a))); put(T(uint64_t(abs(a))));
//= widths $float=-900..900 ~=rel:0.001
    put(T(float16_t(a))); put(T(float(a))); put(T(double(a)));
//= sqrt $as=0.001..900 ~=ulp:4
    put(sqrt(a)); put(inversesqrt(a));
//= smoothstep $as=-4..0 $bs=1..4 $cs=-5..5 ~=ulp:8+abs:1e-6 each=float,double
    put(smoothstep(a, b, c)); put(smoothstep(T(0), T(1), c));
//= half-smoothstep $as=-4..0 $bs=1..4 $cs=-5..5 ~=abs:0.004 each=float16_t
    put(smoothstep(a, b, c));
//= large-conversions $float=-2e9..2e9 each=float,double
    put(T(int(a) >> 8)); put(T(uint(abs(a) * T(2)) >> 8)); put(T(int64_t(a * T(4294967296.0)) >> 40)); put(T(uint64_t(abs(a) * T(8589934592.0)) >> 40));
    put(T(int(a) & 0xfff)); put(T(uint64_t(abs(a) * T(4096)) & 0xfffff));
//= from-large-integers $float=-2e9..2e9 ~=ulp:1 each=float,double
    put(T(int(a) ^ 0x555)); put(T(uint(int(a)))); put(T(int64_t(a) * 0x7654321)); put(T(uint64_t(int64_t(a))));
//=
}
