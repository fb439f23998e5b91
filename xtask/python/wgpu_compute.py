"""Runs WGSL compute shaders through wgpu, and compares their results with numpy's."""

import sys

import numpy as np
import wgpu
from numpy.typing import NDArray
from wgpu.utils.compute import compute_with_buffers

SQUARES = """
@group(0) @binding(0) var<storage, read> a: array<i32>;
@group(0) @binding(1) var<storage, read_write> b: array<i32>;

@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3u) {
    b[id.x] = a[id.x] * a[id.x] + 1;
}
"""

PRODUCT = """
@group(0) @binding(0) var<storage, read> a: array<array<f32, 32>>;
@group(0) @binding(1) var<storage, read> b: array<array<f32, 32>>;
@group(0) @binding(2) var<storage, read_write> c: array<array<f32, 32>>;
var<workgroup> left: array<array<f32, 8>, 8>;
var<workgroup> right: array<array<f32, 8>, 8>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) at: vec3u) {
    var sum = 0.0;
    for (var tile = 0u; tile < arrayLength(&b); tile += 8u) {
        left[at.y][at.x] = a[id.y][tile + at.x];
        right[at.y][at.x] = b[tile + at.y][id.x];
        workgroupBarrier();
        for (var k = 0u; k < 8u; k++) {
            sum += left[at.y][k] * right[k][at.x];
        }
        workgroupBarrier();
    }
    c[id.y][id.x] = sum;
}
"""

# WGSL has `counts` start as zeros, but wgpu's C library leaves that out of its SPIR-V.
HISTOGRAM = """
@group(0) @binding(0) var<storage, read> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> bins: array<atomic<u32>, 16>;
var<workgroup> counts: array<atomic<u32>, 16>;

@compute @workgroup_size(100)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) at: u32) {
    atomicStore(&counts[at % 16u], 0u);
    workgroupBarrier();
    atomicAdd(&counts[values[id.x]], 1u);
    workgroupBarrier();
    if at < 16u {
        atomicAdd(&bins[at], atomicLoad(&counts[at]));
    }
}
"""

FLIP = """
@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var flipped: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3u) {
    textureStore(flipped, textureDimensions(source) - 1u - id.xy, textureLoad(source, id.xy, 0));
}
"""


def flip(device: wgpu.GPUDevice, image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    height, width, _ = image.shape
    size, layout = (width, height, 1), {"bytes_per_row": 4 * width}
    source, flipped = (
        device.create_texture(size=size, format="rgba8unorm", usage=usage)
        for usage in ["TEXTURE_BINDING|COPY_DST", "STORAGE_BINDING|COPY_SRC"]
    )
    device.queue.write_texture({"texture": source}, image.data, layout, size)
    stage = {"module": device.create_shader_module(code=FLIP)}
    pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
    views = enumerate([source.create_view(), flipped.create_view()])
    entries = [{"binding": index, "resource": view} for index, view in views]
    group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    encoder = device.create_command_encoder()
    work = encoder.begin_compute_pass()
    work.set_pipeline(pipeline)
    work.set_bind_group(0, group)
    work.dispatch_workgroups(width, height)
    work.end()
    device.queue.submit([encoder.finish()])
    texels = device.queue.read_texture({"texture": flipped}, layout, size)
    return np.frombuffer(texels, np.uint8).reshape(image.shape)


def main() -> None:
    device = wgpu.utils.get_default_device()
    if "sassafras" not in device.adapter.info["device"]:
        sys.exit(f"wgpu chose {device.adapter.summary}")
    random = np.random.default_rng(1)

    out = compute_with_buffers({0: np.arange(6, dtype=np.int32)}, {1: (6, "i")}, SQUARES, n=6)
    np.testing.assert_array_equal(out[1], [1, 2, 5, 10, 17, 26])

    a, b = random.integers(-9, 9, (2, 32, 32)).astype(np.float32)
    out = compute_with_buffers({0: a, 1: b}, {2: (32, 32, "f")}, PRODUCT, n=(4, 4, 1))
    np.testing.assert_array_equal(out[2], a @ b)

    values = random.integers(0, 16, 1000, np.uint32)
    out = compute_with_buffers({0: values}, {1: (16, "I")}, HISTOGRAM, n=10)
    np.testing.assert_array_equal(out[1], np.bincount(values, minlength=16))

    image = random.integers(0, 256, (5, 7, 4), np.uint8)
    np.testing.assert_array_equal(flip(device, image), image[::-1, ::-1])
    print("squares, a matrix product, a histogram and a flipped texture are right")


if __name__ == "__main__":
    main()
