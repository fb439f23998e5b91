// One shader in each version of SPIR-V. Those before 1.3 declare storage buffers in the old way.
WORKGROUP
struct Item { uvec2 key; float weights[3]; bool on; };
layout(binding = 0) uniform Constants { Item spare; };
layout(binding = 1) buffer Items { uint count; Item items[]; };
void main() {
//= 1.0 spirv=0
//= 1.1 spirv=1
//= 1.2 spirv=2
//= 1.3 spirv=3
//= 1.4 spirv=4
//= 1.5 spirv=5
//= 1.6 spirv=6
//=
    Item item = items[ID];
    item.weights[ID % 3] = items.length();
    items[ID] = item.key.x % 3 == 0 ? spare : item;
    atomicAdd(count, 1);
}
