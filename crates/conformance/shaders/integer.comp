// Integer arithmetic at every width. `BITS` is the width.
//: each=int8_t:8,uint8_t:8,int16_t:16,uint16_t:16,int:32,uint:32,int64_t:64,uint64_t:64
WORKGROUP INPUTS(T) RESULTS(T)
#define BITS U
#define LEAST T(T(1) << (BITS - 1))
void main() {
    T a = as[ID], b = bs[ID], c = cs[ID];
//= arithmetic
    put(a + b); put(a - b); put(a * b); put(a * b + c); put(-a); put(a * T(3) - b * T(16)); put(a + b + c);
    put(a & b); put(a | b); put(a ^ b); put(~a); put((a & b) | (~a & c)); put(T(77) - a);
    put(min(a, b)); put(max(a, b)); put(clamp(a, min(b, c), max(b, c)));
//= comparisons
    put(T(a < b)); put(T(a <= b)); put(T(a > b)); put(T(a >= b)); put(T(a == (b & a))); put(T(a != (b | a)));
    put(T(T(5) < a)); put(T(T(a + b) < c)); put(T(T(a * b) >= c)); put(a < b ? c : a);
//= shifts
    uint by = ID % BITS;
    put(a << by); put(a >> by); put(T(a + b) >> by); put(T(a << by) >> 1); put(a << uint8_t(by)); put(a >> uint64_t(by));
    put(a << 0); put(a << 1); put(a << (BITS - 1)); put(a >> (BITS - 1)); put(a >> (BITS / 2)); put(a << (BITS / 2 + 1));
//= division
    T divisor = b == T(0) || (a == LEAST && b == T(-1)) ? T(3) : b;
    put(a / divisor); put(T(a + c | T(1)) / divisor); put(T(a & ~LEAST) % T(divisor & ~LEAST | T(1)));
//= by-constants
    put(a / T(1)); put(a / T(2)); put(a / T(3)); put(a / T(7)); put(a / T(64)); put(a / T(100)); put(a / T(-5));
    put(a / LEAST); put(a / ~LEAST); put(T(a & ~LEAST) % T(10)); put(T(a & ~LEAST) % T(32));
//= conversions
    T sum = a + b;
    put(T(int8_t(sum))); put(T(uint8_t(sum))); put(T(int16_t(sum))); put(T(uint16_t(sum)));
    put(T(int(sum) >> 3)); put(T(uint(sum) >> 3)); put(T(int64_t(sum) >> 33)); put(T(uint64_t(sum) >> 33));
    put(T(bool(sum))); put(T(float(a >> (BITS - 7)))); put(T(float16_t(a >> (BITS - 7)))); put(T(double(a >> (BITS / 2))));
//= signs each=int8_t:8,int16_t:16,int:32,int64_t:64
    put(abs(a)); put(sign(a)); put(abs(T(a - b))); put(sign(T(a * b)));
//= switch
    switch (int(a & T(7))) { case 0: put(b); break; case 3: case 5: put(c); break; default: put(a); }
//= planted each=int:32,uint8_t:8,uint64_t:64
    put(a + b);
//=
}
