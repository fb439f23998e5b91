// Integer dot products. `T` and `U` are the operands' types.
WORKGROUP INPUTS(uvec4) RESULTS(V)
#define OPERATION(name, opcode, capability) spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6019, capability], id = opcode) V name
//= packed each=uint:uint:uint
#define FORMAT spirv_literal int format
OPERATION(sdot, 4450, 6018)(T a, U b, FORMAT);
OPERATION(udot, 4451, 6018)(T a, U b, FORMAT);
OPERATION(sudot, 4452, 6018)(T a, U b, FORMAT);
OPERATION(sdot_saturating, 4453, 6018)(T a, U b, V sum, FORMAT);
OPERATION(udot_saturating, 4454, 6018)(T a, U b, V sum, FORMAT);
OPERATION(sudot_saturating, 4455, 6018)(T a, U b, V sum, FORMAT);
void main() {
    uint a = as[ID].x, b = bs[ID].x, c = cs[ID].x;
    put(sdot(a, b, 0)); put(udot(a, b, 0)); put(sudot(a, b, 0)); put(sdot(a, b, 0) + c);
    put(sdot_saturating(a, b, c, 0)); put(udot_saturating(a, b, c, 0)); put(sudot_saturating(a, b, c, 0));
}
//= signed each=i8vec4:i8vec4:int,i16vec2:i16vec2:int64_t,i8vec3:i8vec3:int
OPERATION(sdot, 4450, 6016)(T a, U b);
OPERATION(sdot_saturating, 4453, 6016)(T a, U b, V sum);
void main() { T a = T(as[ID]), b = T(bs[ID]); put(sdot(a, b)); put(sdot_saturating(a, b, V(cs[ID].x))); }
//= unsigned each=u8vec4:u8vec4:uint,u16vec3:u16vec3:uint64_t
OPERATION(udot, 4451, 6016)(T a, U b);
OPERATION(udot_saturating, 4454, 6016)(T a, U b, V sum);
void main() { T a = T(as[ID]), b = T(bs[ID]); put(udot(a, b)); put(udot_saturating(a, b, V(int(cs[ID].x)))); }
//= mixed each=i8vec4:u8vec4:int,i8vec4:u8vec4:int16_t,ivec2:uvec2:int64_t
OPERATION(sudot, 4452, 6016)(T a, U b);
void main() { put(sudot(T(as[ID]), U(bs[ID]))); }
