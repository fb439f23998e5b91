// Workgroups: their built-ins, memory, barriers and atomics.
//= built-ins groups=2,3,2 len=360 spirv=3
layout(local_size_x = 5, local_size_y = 3, local_size_z = 2) in;
struct Ids { uvec3 local, group, global, count; uint index; };
layout(binding = 0) buffer All { Ids ids[]; };
void main() {
    uvec3 at = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize;
    ids[(at.z * size.y + at.y) * size.x + at.x] = Ids(gl_LocalInvocationID, gl_WorkGroupID, at, gl_NumWorkGroups, ID);
}
//= specialized-size each=3,6 spec=0:11,1:3 groups=2 len=66 spirv=6
layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(binding = 0) buffer All { uint words[]; };
const uint SIZE = gl_WorkGroupSize.x * gl_WorkGroupSize.y;
shared uint tile[SIZE];
void main() { uint at = gl_WorkGroupID.x * SIZE + ID; tile[ID] = words[at]; barrier(); words[at] = tile[(ID + T) % SIZE] + gl_LocalInvocationID.y; }
//= old-specialized-size spec=0:33 len=33 spirv=0
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer All { uint words[]; };
void main() { words[ID] += gl_WorkGroupSize.x; }
//= largest len=1024
layout(local_size_x = 1024) in;
layout(binding = 0) buffer All { uint words[]; };
shared uint tile[1024];
void main() {
    tile[ID] = words[ID];
    for (uint span = 512; span > 0; span /= 2) { barrier(); if (ID < span) tile[ID] += tile[ID + span]; }
    barrier();
    words[ID] += tile[0];
}
//= shared-types each=uint8_t,i16vec3,f16vec2,vec3,dvec2,mat3x2,uint64_t
WORKGROUP INPUTS(T) RESULTS(T)
struct Entry { bool on; T value; };
shared Entry entries[64];
shared T single;
void main() {
    entries[ID] = Entry(ID % 3 == 0, as[ID]);
    if (ID == 40) single = bs[ID];
    barrier();
    Entry entry = entries[63 - ID]; put(entry.on ? single : entry.value);
}
//= zeroed-shared groups=2 len=2
WORKGROUP RESULTS(uint)
shared uint counts[100] = {};
void main() { atomicAdd(counts[ID % 7 * 16], ID); barrier(); results[gl_WorkGroupID.x][ID] = counts[ID + 36] + 1; }
//= explicit-shared spirv=5
#extension GL_EXT_shared_memory_block : require
WORKGROUP INPUTS(uint) RESULTS(uint)
shared Words { uint words[64]; };
shared Bytes { uint8_t bytes[256]; };
void main() { words[ID] = as[ID]; barrier(); put(bytes[255 - 3 * ID]); }
//= buffer-barrier
WORKGROUP RESULTS(uint)
layout(binding = 0) coherent buffer Data { uint words[64]; };
void main() { words[ID] += ID; memoryBarrierBuffer(); groupMemoryBarrier(); memoryBarrier(); barrier(); put(words[63 - ID]); }
//= memory-model
#pragma use_vulkan_memory_model
WORKGROUP RESULTS(uint)
layout(binding = 0) workgroupcoherent buffer Data { uint words[64]; uint flags[64]; };
layout(binding = 2) volatile buffer Other { uint other[64]; };
shared uint tile[64];
void main() {
    words[ID] += ID; tile[ID] = other[ID] + other[ID];
    atomicStore(flags[ID], ID * 3, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease | gl_SemanticsMakeAvailable);
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer | gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
    put(atomicLoad(flags[63 - ID], gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsAcquire | gl_SemanticsMakeVisible));
    put(words[63 - ID]); put(atomicLoad(tile[63 - ID], gl_ScopeWorkgroup, 0, 0));
}
//= atomics each=int:stored,uint:stored,int64_t:stored,uint64_t:stored,int:tile,uint:tile,int64_t:tile,uint64_t:tile
WORKGROUP INPUTS(T) RESULTS(T)
layout(binding = 2) buffer Stored { T stored[64]; };
shared T tile[64];
void main() {
    T a = as[ID], b = bs[ID];
    U[ID] = cs[ID];
    put(atomicAdd(U[ID], a)); put(atomicMin(U[ID], b)); put(atomicMax(U[ID], a)); put(atomicXor(U[ID], b)); put(atomicAnd(U[ID], ~a));
    put(atomicOr(U[ID], b)); put(atomicExchange(U[ID], a)); put(atomicCompSwap(U[ID], a ^ T(ID & 1), b)); put(U[ID]);
    barrier();
    atomicAdd(U[ID % 3], a); atomicMin(U[3 + ID % 2], a); atomicMax(U[5], b); atomicXor(U[6], a); atomicAdd(U[7], T(1));
    barrier();
    put(U[ID]);
}
//= float-atomics each=stored,tile
WORKGROUP INPUTS(float) RESULTS(float)
layout(binding = 2) buffer Stored { float stored[64]; };
shared float tile[64];
void main() {
    T[ID] = cs[ID];
    put(atomicAdd(T[ID], as[ID])); put(atomicExchange(T[ID], bs[ID]));
    barrier();
    atomicAdd(T[ID % 3], as[ID]);
    barrier();
    put(T[ID]);
}
//= float-extremes each=stored,tile
#extension GL_EXT_shader_atomic_float2 : require
WORKGROUP INPUTS(float) RESULTS(float)
layout(binding = 2) buffer Stored { float stored[64]; };
shared float tile[64];
void main() {
    T[ID] = cs[ID];
    put(atomicMin(T[ID], bs[ID])); put(atomicMax(T[ID], as[ID]));
    barrier();
    atomicMin(T[3], as[ID]); atomicMax(T[4], bs[ID]);
    barrier();
    put(T[ID]);
}
//= tickets groups=3 $next=0 len=192
WORKGROUP
layout(binding = 0) buffer Queue { uint next, taken[]; };
void main() { taken[atomicAdd(next, 1)] = 77; }
