#version 450
// Multiplies a buffer by a push constant. The workgroup's size is specialization constant 0.
layout(local_size_x_id = 0) in;
layout(set = 0, binding = 0) buffer Data { float values[]; };
layout(push_constant) uniform Push { float factor; };

void main() {
    values[gl_GlobalInvocationID.x] *= factor;
}
