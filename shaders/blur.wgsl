// A box filter. Samples beyond the ends repeat the first and the last.
override radius = 2;

@group(0) @binding(0) var<storage> source: array<f32>;
@group(0) @binding(1) var<storage, read_write> blurred: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let last = i32(arrayLength(&source)) - 1;
    let at = i32(id.x);
    if at > last {
        return;
    }
    var sum = 0.0;
    for (var step = -radius; step <= radius; step++) {
        sum += source[clamp(at + step, 0, last)];
    }
    blurred[at] = sum / f32(2 * radius + 1);
}
