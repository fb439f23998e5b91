// Subgroup operations. Lavapipe's subgroups have 8 lanes and ours 32, so each invocation also works the
// result out from the inputs by the specification's words, and stores 1 if the two agree. Lanes whose
// `cs` is odd sit out of the operations in `if (takes_part(LANE))`. `U` is the scalar type.
//: each=uint:uint !results=1 $results=1
WORKGROUP
layout(binding = 0, scalar) readonly buffer Inputs { T as[64]; uint cs[64]; };
layout(binding = 1) buffer Results { uint results[64], checks[64]; };
#define LANE gl_SubgroupInvocationID
#define SIZE gl_SubgroupSize
#define EACH_LANE for (uint lane = 0; lane < SIZE; lane++)
uint at(uint lane) { return gl_SubgroupID * SIZE + lane; }
T of(uint lane) { return as[at(lane)]; }
bool takes_part(uint lane) { return (cs[at(lane)] & 1) == 0; }
uint count = 0;
// A failure leaves the number of its check, from 2.
void expect(bool holds) { count++; if (!holds) results[at(LANE)] = count + 1; }
#define FOLD(result, start, operation, counts) { T sum = start; EACH_LANE if (counts) { T b = of(lane); sum = operation; } expect(result == sum); }
#define SCANS(name, start, operation) { T reduced = subgroup##name(a), inclusive = subgroupInclusive##name(a), exclusive = subgroupExclusive##name(a), clustered = subgroupClustered##name(a, 4); \
    FOLD(reduced, start, operation, counted(lane)) FOLD(inclusive, start, operation, counted(lane) && lane <= LANE) \
    FOLD(exclusive, start, operation, counted(lane) && lane < LANE) FOLD(clustered, start, operation, counted(lane) && lane / 4 == LANE / 4) }
bool everyone = true;
bool counted(uint lane) { return everyone || takes_part(lane); }
#define TWICE(checks) checks everyone = false; if (takes_part(LANE)) { checks }
void main() {
    T a = of(LANE);
//= built-ins
    expect(gl_NumSubgroups * SIZE == 64); expect(at(LANE) == ID);
    uint me = 1u << LANE, all = ~0u >> (32 - SIZE);
    expect(gl_SubgroupEqMask == uvec4(me, 0, 0, 0)); expect(gl_SubgroupLtMask == uvec4(me - 1, 0, 0, 0)); expect(gl_SubgroupLeMask == uvec4(2 * me - 1, 0, 0, 0));
    expect(gl_SubgroupGeMask == uvec4(all & ~(me - 1), 0, 0, 0)); expect(gl_SubgroupGtMask == uvec4(all & ~(2 * me - 1), 0, 0, 0));
//= sums each=uint:uint,int8_t:int8_t,uint16_t:uint16_t,int64_t:int64_t,ivec2:int,float:float,f16vec2:float16_t,double:double $float=-8..8/0.25
    TWICE(SCANS(Add, T(0), sum + b))
//= products each=int:int,uint8_t:uint8_t,uint64_t:uint64_t,float:float,float16_t:float16_t,double:double $float=1,-1,1,2,1,0.5,-1,1,1 $as=1,-1,3,1,-1,1,1,2,1,1,-1
    TWICE(SCANS(Mul, T(1), sum * b))
//= signed-extremes each=int8_t:8,int16_t:16,int:32,int64_t:64
    TWICE(SCANS(Min, ~T(T(1) << (U - 1)), min(sum, b)) SCANS(Max, T(T(1) << (U - 1)), max(sum, b)))
//= unsigned-extremes each=uint8_t,uint,uint64_t
    TWICE(SCANS(Min, ~T(0), min(sum, b)) SCANS(Max, T(0), max(sum, b)))
//= float-extremes each=float16_t,float,double
    T infinity = T(uintBitsToFloat(0x7f800000u));
    TWICE(SCANS(Min, infinity, min(sum, b)) SCANS(Max, -infinity, max(sum, b)))
//= bitwise each=uint,int16_t,uint64_t
    TWICE(SCANS(And, ~T(0), sum & b) SCANS(Or, T(0), sum | b) SCANS(Xor, T(0), sum ^ b))
//= logical each=bool $as=0..2
    TWICE(SCANS(And, true, sum && b) SCANS(Or, false, sum || b) SCANS(Xor, false, sum ^^ b))
//= large-clusters alone
    TWICE(FOLD(subgroupClusteredAdd(a, 1), 0, sum + b, lane == LANE) FOLD(subgroupClusteredAdd(a, 2), 0, sum + b, counted(lane) && lane / 2 == LANE / 2)
        FOLD(subgroupClusteredMax(a, 16), 0, max(sum, b), counted(lane) && lane / 16 == LANE / 16) FOLD(subgroupClusteredAdd(a, 32), 0, sum + b, counted(lane)))
    expect(SIZE == 32); expect(subgroupBroadcast(a, 31) == of(31)); expect(subgroupClusteredRotate(a, 5, 16) == of(LANE & 16 | (LANE + 5) & 15));
//= votes $as=0..40
    everyone = false;
    if (takes_part(LANE)) {
        bool all = true, any = false; uint first = SIZE;
        EACH_LANE if (counted(lane)) { all = all && of(lane) > 1; any = any || of(lane) < 2; first = min(first, lane); }
        expect(subgroupAll(a > 1) == all); expect(subgroupAny(a < 2) == any); expect(subgroupElect() == (LANE == first));
        expect(subgroupBroadcastFirst(a) == of(first)); expect(subgroupAllEqual(a > 1) == (all || subgroupAll(a < 2)));
    }
//= all-equal each=uint,float,dvec2,int8_t,uint64_t $as=1..9
    bool same = true;
    EACH_LANE same = same && of(lane) == a;
    expect(subgroupAllEqual(a) == same); expect(subgroupAllEqual(of(3)));
//= ballots
    if (takes_part(LANE)) {
        uint bits = 0;
        EACH_LANE if (takes_part(lane) && of(lane) % 3 != 0) bits |= 1u << lane;
        uvec4 ballot = subgroupBallot(a % 3 != 0), any = uvec4(of(0) | 4, 5, 6, 7);
        uint inside = any.x & ~0u >> (32 - SIZE);
        expect(ballot == uvec4(bits, 0, 0, 0)); expect(subgroupInverseBallot(ballot) == (a % 3 != 0));
        expect(subgroupBallotBitExtract(ballot, a % SIZE) == ((bits >> a % SIZE & 1) == 1));
        expect(subgroupBallotBitCount(any) == bitCount(inside)); expect(subgroupBallotFindLSB(any) == findLSB(inside)); expect(subgroupBallotFindMSB(any) == findMSB(inside));
        expect(subgroupBallotInclusiveBitCount(ballot) == bitCount(bits << (31 - LANE))); expect(subgroupBallotExclusiveBitCount(ballot) == bitCount(bits & (1u << LANE) - 1));
    }
//= shuffles each=uint,bool,int8_t,f16vec3,double,u64vec2 spirv=5
    uint any = cs[at(LANE)] % SIZE, same = cs[at(0)] % SIZE;
    expect(subgroupShuffle(a, any) == of(any)); expect(subgroupShuffleXor(a, 5) == of(LANE ^ 5)); expect(subgroupShuffleXor(a, same) == of(LANE ^ same));
    T up = subgroupShuffleUp(a, 3), down = subgroupShuffleDown(a, same);
    if (LANE >= 3) expect(up == of(LANE - 3));
    if (LANE + same < SIZE) expect(down == of(LANE + same));
    count = 5;
    expect(subgroupBroadcast(a, 6) == of(6)); expect(subgroupBroadcast(a, same) == of(same));
    expect(subgroupRotate(a, same) == of((LANE + same) % SIZE)); expect(subgroupClusteredRotate(a, 3, 4) == of(LANE & ~3 | (LANE + 3) & 3));
//= quads each=uint,vec2,int64_t spirv=5
    uint same = cs[at(0)] % 4;
    expect(subgroupQuadBroadcast(a, 2) == of(LANE & ~3 | 2)); expect(subgroupQuadSwapHorizontal(a) == of(LANE ^ 1));
    expect(subgroupQuadSwapVertical(a) == of(LANE ^ 2)); expect(subgroupQuadSwapDiagonal(a) == of(LANE ^ 3));
//= reconvergence $as=0..4 unoptimised
    uint inside = 0, leaving = 0;
    for (uint round = 0; ; round++) {
        if (round == a) { leaving = subgroupBallot(true).x; break; }
        if (!takes_part(LANE)) continue;
        inside = subgroupBallot(true).x;
    }
    expect(bitCount(subgroupBallot(true).x) == SIZE);
    FOLD(leaving, 0, sum | 1u << lane, of(lane) == a) FOLD(inside, 0, sum | 1u << lane, a > 0 && takes_part(LANE) && takes_part(lane) && of(lane) >= a)
//= waterfall $as=0..5 unoptimised
    uint peers;
    while (true) { if (subgroupBroadcastFirst(a) == a) { peers = subgroupAdd(1); break; } }
    FOLD(peers, 0, sum + 1, of(lane) == a)
//= barrier
    checks[at(LANE)] = a;
    subgroupMemoryBarrier(); subgroupBarrier();
    expect(checks[at(LANE ^ 7)] == of(LANE ^ 7));
    subgroupMemoryBarrier(); subgroupBarrier();
//=
    checks[at(LANE)] = count + 1;
}
