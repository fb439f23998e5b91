// Vectors of three components, whose scalars are `U`, and the geometric functions.
//: each=f16vec3:float16_t,vec3:float,dvec3:double
WORKGROUP INPUTS(T) RESULTS(T)
void main() {
    T a = as[ID], b = bs[ID], c = cs[ID];
//= exact $float=-4..4/0.5
    put(a * b + c); put(a * c.x); put(T(dot(a, b), dot(a.xy, c.yz), dot(a.xyzx, b.zzyy))); put(cross(a, b));
    put(reflect(a, sign(b))); put(faceforward(a, b, c)); put(mix(a, b, lessThan(a, c))); put(min(a, b).zxy);
    put(T(any(greaterThan(a, b)), all(notEqual(a, c)), a == b.zyx)); put(T(not(equal(a, b))));
//= components
    a[ID % 3] = b[(ID / 3) % 3]; put(a); c.zx = b.xy; put(c); put(T(a.z, b.yx));
//= lengths $float=-8..8 ~=ulp:8
    put(T(length(a), distance(a, b), length(a.x))); put(normalize(a)); put(T(normalize(b.xy), distance(a.x, c.x)));
//= refract $float=-8..8 ~=abs:1e-4 each=vec3:float,dvec3:double
    put(refract(normalize(a), normalize(b), U(0.7))); put(refract(normalize(a), normalize(c), U(3)));
//=
}
