// The approximate functions of GLSL.std.450, each within the bound of Vulkan's precision table.
// `T` is `float`. Where the table says "inherited", the bound is that of the formula that it names.
//: each=float
WORKGROUP INPUTS(T) RESULTS(T)
void main() {
    T a = as[ID], b = bs[ID];
//= sin $as=-3.1415..3.1415 ~=abs:4.88e-4
    put(sin(a)); put(sin(T(0.5)));
//= cos $as=-3.1415..3.1415 ~=abs:4.88e-4
    put(cos(a)); put(cos(T(0.5)));
//= tan $as=-1.2..1.2 ~=abs:5e-4+rel:1.5e-3
    put(tan(a));
//= asin $as=-1..1,-1..1,-1..1,1,-1,0,-0.01..0.01 ~=ulp:4096
    put(asin(a));
//= acos $as=-1..1,-1..1,-1..1,1,-1,0,0.99..1 ~=ulp:4096
    put(acos(a));
//= atan $as=-2..2,-100..100,-0.01..0.01,1,0,1e20 ~=ulp:4096
    put(atan(a));
//= atan2 $as=-9..9,-9..9,1,-0.001..0.001 $bs=-9..9,-9..9,-9..9,-9..9,0 ~=ulp:4096
    put(atan(a, b));
//= sinh $as=-8..8 ~=ulp:24+abs:5e-7
    put(sinh(a));
//= cosh $as=-8..8 ~=ulp:24
    put(cosh(a));
//= tanh $as=-4..4,-0.1..0.1,-200..200 ~=ulp:24+abs:5e-7
    put(tanh(a));
//= asinh $as=-4..4,0..1000 ~=ulp:8+abs:1e-5
    put(asinh(a));
//= acosh $as=1.1..4,1.1..1000,1 ~=ulp:8+abs:1e-6
    put(acosh(a));
//= atanh $as=-0.95..0.95 ~=ulp:8+abs:1e-6
    put(atanh(a));
//= exp $as=-8..8 ~=ulp:19
    put(exp(a)); put(exp2(a)); put(exp(T(1)));
//= large-exp $as=-80..80 ~=ulp:163
    put(exp(a)); put(exp2(a));
//= log $as=2..1000,0.001..0.5,1e20..1e30 ~=ulp:3
    put(log(a)); put(log2(a));
//= log-near-1 $as=0.5..2 ~=abs:4.77e-7
    put(log(a)); put(log2(a));
//= pow $as=0.1..8 $bs=-4..4 ~=ulp:64
    put(pow(a, b)); put(pow(a, T(2))); put(pow(T(2), b)); put(pow(a, T(0.5))); put(pow(T(0), a));
//= angles $as=-400..400 ~=ulp:2
    put(radians(a)); put(degrees(a));
//= half-circular each=float16_t $as=-1..1 $bs=0.5..2 ~=abs:0.0078+ulp:5
    put(sin(a)); put(cos(a)); put(tan(a)); put(asin(a)); put(acos(a)); put(atan(a)); put(atan(a, b)); put(radians(a)); put(degrees(a));
//= half-exponential each=float16_t $as=-0.9..0.9 $bs=1.5..4 ~=abs:0.0078+ulp:9
    put(exp(a)); put(exp2(a)); put(log(b)); put(log2(b)); put(pow(b, a));
    put(sinh(a)); put(cosh(a)); put(tanh(a)); put(asinh(a)); put(acosh(b)); put(atanh(a));
//=
}
