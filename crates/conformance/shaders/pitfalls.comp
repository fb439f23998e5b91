// Signed division, carries, shifts and bit fields, both executed and folded.
// Each case has the values that the specification gives, whatever lavapipe says.
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { T zero, results[]; };
//: $zero=0
spirv_instruction(id = 138) T srem(T a, T b);
spirv_instruction(id = 139) T smod(T a, T b);
uint next = 0;
void put(T value) { results[next++] = value; }
void cases(T z) {
//= remainders each=int8_t:8,int16_t:16,int:32,int64_t:64 len=24 !results=-1,1,1,-1,-3,-1,2,-2,1,0,-3,0
    T least = T(T(1) << (U - 1)) + z;
    put(srem(T(-1) + z, T(2))); put(smod(T(-1) + z, T(2))); put(srem(T(7) + z, T(-2) + z)); put(smod(T(7) + z, T(-2) + z));
    put((T(-7) + z) / T(2)); put(srem(T(-7) + z, T(3))); put(smod(T(-7) + z, T(3) + z)); put(srem(least, T(3)));
    put(least / least); put(smod(least, T(4))); put((T(7) + z) / (T(-2) + z)); put(smod(T(-6) + z, T(3)));
//= division-by-zero each=int,uint,int64_t len=2 !results=7 unoptimised
    T nothing = T(0);
    put(zero == T(0) ? T(7) : T(5) / nothing + T(5) % nothing);
//= borrow each=uint64_t len=6 !results=0x400000005,0xffffffff,0x100000000
    put((0x500000005ul + z) - (0x100000000ul + z)); put((0x100000000ul + z) - (1ul + z)); put((0xfffffffful + z) + (1ul + z));
//= wide-shifts each=int64_t len=24 !results=0x8000000180000003,0xc000000180000000,0x8000000300000000,0x600000000,0x8000000000000000,0x8000000180000003,0xffffffff00000003,0xffffffff80000001,0xffffffffc0000000,-1,0x80000001,1
    T a = T(0x8000000180000003ul) + z;
    put(a << z); put(a << (z + 31)); put(a << (z + 32)); put(a << (z + 33)); put(a << (z + 63));
    put(a >> z); put(a >> (z + 31)); put(a >> (z + 32)); put(a >> (z + 33)); put(a >> (z + 63));
    put(T(uint64_t(a) >> (z + 32))); put(T(uint64_t(a) >> (z + 63)));
//= fields each=int,uint len=12 !results=0,0x87654321,0,0x87654321,0x12345678,0x87654321
    T a = T(0x87654321u) + z, b = T(0x12345678) + z; int none = int(z), all = none + 32;
    put(bitfieldExtract(a, 5, none)); put(bitfieldExtract(a, none, all)); put(bitfieldExtract(a, all, none));
    put(bitfieldInsert(a, b, 7, none)); put(bitfieldInsert(a, b, none, all)); put(bitfieldInsert(a, b, all, none));
//= narrow-overflow each=uint len=6 !results=1,1,64
    uint8_t most = uint8_t(255u + z);
    put(uint(most + uint8_t(1) == uint8_t(0))); put(uint(int8_t(127 + z) + int8_t(1) < int8_t(0))); put(uint((most + uint8_t(129)) / uint8_t(2)));
//=
}
void main() { cases(zero); cases(T(0)); }
