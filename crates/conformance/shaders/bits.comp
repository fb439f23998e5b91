// Operations on the bits of 32-bit integers.
WORKGROUP INPUTS(T) RESULTS(T)
//= counts each=int,uint,ivec3
void main() {
    T a = as[ID];
    put(T(bitCount(a))); put(T(findLSB(a))); put(T(findMSB(a))); put(bitfieldReverse(a));
    put(T(findMSB(a & T(1)))); put(T(findLSB(a << 31))); put(T(findMSB(a >> 31)));
}
//= negative-powers each=int $as=-8,-4,-2,-1 alone len=1 !results=2,1,0,-1
void main() {
    put(findMSB(int(float(as[ID]))));
}
//= fields each=int,uint,uvec2
void main() {
    T a = as[ID], b = bs[ID];
    for (int round = 0; round < 8; round++) {
        int count = int(ID + round * 7) % 33, offset = int(ID * 5 + round) % (33 - count);
        put(bitfieldExtract(a, offset, count)); put(bitfieldInsert(a, b, offset, count));
    }
    put(bitfieldExtract(a, 8, 8)); put(bitfieldExtract(a, 16, 16)); put(bitfieldExtract(a, 3, 29));
    put(bitfieldInsert(a, b, 8, 8)); put(bitfieldInsert(a, b, 31, 1));
}
//= carries each=uint,uvec2
void main() {
    T a = as[ID], b = bs[ID], high, low;
    put(uaddCarry(a, b, high)); put(high); put(usubBorrow(a, b, high)); put(high);
    umulExtended(a, b, high, low); put(high); put(low);
}
//= signed-product each=int,ivec4
void main() { T high, low; imulExtended(as[ID], bs[ID], high, low); put(high); put(low); }
//= bitcasts each=uint
void main() {
    uint a = as[ID], b = bs[ID];
    put(pack32(unpack8(a).wzyx)); put(pack32(unpack16(a).yx)); put(uint(pack32(unpack8(int(a)) + i8vec4(b))));
    put(uint(unpack8(int(a))[b & 3])); put(uint(pack16(unpack8(uint16_t(a)).yx)));
    uint64_t wide = pack64(u16vec4(unpack16(a), unpack16(b)).zxwy) + a;
    put(unpack32(wide).x); put(unpack32(wide).y); put(uint(unpack16(wide).w));
    put(packFloat2x16(unpackFloat2x16(a & 0x7bff7bffu).yx)); put(floatBitsToUint(uintBitsToFloat(a & 0x7f7fffffu | 0x800000u)));
    put(uint(float16BitsToInt16(int16BitsToFloat16(int16_t(a & 0xfbffu | 0x400u)))));
    put(unpackDouble2x32(packDouble2x32(uvec2(a, b & 0x7fefffffu | 0x100000u))).y);
}
