// Matrices. `T` is a matrix, `U` its column and `V` its row.
WORKGROUP INPUTS(T) RESULTS(T)
//: len=16 $float=-4..4/0.5
void main() {
    T a = as[ID], b = bs[ID];
//= products each=mat2:vec2:vec2,mat3x4:vec4:vec3,mat4x2:vec2:vec4,dmat2x3:dvec3:dvec2,f16mat3x2:f16vec2:f16vec3
    U column = b[0]; V row = transpose(b)[1];
    put(a + b); put(a - b); put(-a); put(a * b[1][1]); put(matrixCompMult(a, b)); put(outerProduct(a * row, column * a));
    put(a * (transpose(b) * cs[ID])); put(T(column.x)); put(a == b ? a : b);
//= indexing each=mat3:vec3:vec3,mat2x4:vec4:vec2
    a[ID % 2] = b[ID / 2 % 2]; put(a); a[ID / 4 % 2][ID % 3] = b[1][ID / 8 % 3]; put(a); put(T(mat2(b)));
//= determinant each=mat2,mat3,mat4,dmat3
    put(T(determinant(a)));
//= inverse each=mat2,mat3,mat4,dmat4 ~=abs:1e-7+ulp:8
    put(inverse(a + T(20)));
//=
}
