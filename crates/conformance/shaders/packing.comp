// The packing functions. No input is near a tie, since rounding there is left open.
WORKGROUP
//= pack $as=-1.25..1.25/0.0078125 $bs=-900..900/0.5
INPUTS(vec4) RESULTS(uint)
void main() {
    vec4 a = mix(as[ID], vec4(0.25), equal(abs(as[ID]), vec4(0.5)));
    put(packUnorm4x8(a)); put(packSnorm4x8(a)); put(packUnorm2x16(a.xy)); put(packSnorm2x16(a.zw)); put(packHalf2x16(bs[ID].xy));
}
//= unpack ~=ulp:3
INPUTS(uint) RESULTS(vec4)
void main() {
    uint a = as[ID];
    put(unpackUnorm4x8(a)); put(unpackSnorm4x8(a)); put(vec4(unpackUnorm2x16(a), unpackSnorm2x16(a)));
    put(unpackHalf2x16(a & 0xfbfffbffu | 0x04000400u).xyxy);
}
