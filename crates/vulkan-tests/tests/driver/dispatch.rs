//! Dispatches and transfers.

use ash::vk;

use crate::gpu::Gpu;
use crate::objects::{bytes_of, glsl};

/// Adds `value` to a word for each workgroup, from `first` on.
const ADD: &str = "
    layout(push_constant) uniform P { uint first; layout(offset = 252) uint value; };
    layout(binding = 0) buffer B { uint words[]; };
    void main() { words[first + gl_WorkGroupID.x] += value; }";

/// Writes the grid's size at the workgroup's place in a block of 4 by 4 by 4.
const GRID: &str = "
    layout(binding = 0) buffer B { uint words[4][4][4]; };
    void main() {
        uvec3 id = gl_WorkGroupID, size = gl_NumWorkGroups;
        words[id.z][id.y][id.x] = size.x * 100 + size.y * 10 + size.z;
    }";

fn grid(base: [u32; 3], size: [u32; 3]) -> Vec<u32> {
    let is_inside =
        |at: u32| (0..3).all(|axis| (at >> (2 * axis) & 3).wrapping_sub(base[axis]) < size[axis]);
    (0..64).map(|at| u32::from(is_inside(at)) * (size[0] * 100 + size[1] * 10 + size[2])).collect()
}

#[test]
fn a_dispatch_keeps_its_push_constants_through_later_pushes_and_fills() {
    let gpu = Gpu::new();
    let (out, other) = (gpu.buffer(&[0; 4]), gpu.buffer(&[0; 2]));
    let layout = gpu.storage_layout(&[&out]);
    let pipeline = gpu.pipeline(&layout, ADD);
    let recorded = gpu.record(|commands| unsafe {
        gpu.push(commands, &layout, 0, &[0; 64]);
        gpu.push(commands, &layout, 252, &[5]);
        gpu.bind(commands, pipeline, &layout, &[]);
        gpu.cmd_dispatch(commands, 1, 1, 1);
        gpu.push(commands, &layout, 0, &[1]);
        gpu.cmd_fill_buffer(commands, other.raw, 0, 8, 9);
        gpu.cmd_dispatch(commands, 1, 1, 1);
        gpu.push(commands, &layout, 0, &[2]);
        gpu.push(commands, &layout, 252, &[7]);
        gpu.cmd_dispatch(commands, 1, 1, 1);
        gpu.push(commands, &layout, 0, &[3]);
    });
    gpu.wait(gpu.submit(recorded)).unwrap();
    assert_eq!((out.read(), other.read()), (vec![5, 5, 7, 0], vec![9, 9]));
    gpu.wait(gpu.submit(recorded)).unwrap();
    assert_eq!(out.read(), [10, 10, 14, 0]);
}

#[test]
fn an_empty_grid_runs_nothing() {
    let gpu = Gpu::new();
    let (out, sizes) = (gpu.buffer(&[0; 64]), gpu.buffer(&[2, 0, 2]));
    let layout = gpu.storage_layout(&[&out]);
    let pipeline = gpu.pipeline(&layout, GRID);
    gpu.execute(|commands| unsafe {
        gpu.bind(commands, pipeline, &layout, &[]);
        for [x, y, z] in [[0, 1, 1], [1, 0, 1], [1, 1, 0]] {
            gpu.cmd_dispatch(commands, x, y, z);
        }
        gpu.cmd_dispatch_indirect(commands, sizes.raw, 0);
    });
    assert_eq!(out.read(), [0; 64]);
}

#[test]
fn the_second_warp_of_33_threads_has_one_lane() {
    let gpu = Gpu::new();
    let out = gpu.buffer(&[0; 4]);
    let source = "#extension GL_KHR_shader_subgroup_ballot : require
        layout(local_size_x = 33) in;
        layout(binding = 0) buffer B { uint threads, warps, ballots[2]; };
        void main() {
            atomicAdd(threads, 1);
            warps = gl_NumSubgroups;
            ballots[gl_SubgroupID] = subgroupBallot(true).x;
        }";
    gpu.compute(source, &[&out]);
    assert_eq!(out.read(), [33, 2, u32::MAX, 1]);
}

#[test]
fn an_indirect_grid_is_read_when_the_dispatch_runs() {
    let gpu = Gpu::new();
    let (out, sizes) = (gpu.buffer(&[0; 64]), gpu.buffer(&[1; 4]));
    let layout = gpu.storage_layout(&[&out]);
    let pipeline = gpu.pipeline(&layout, GRID);
    gpu.execute(|commands| unsafe {
        gpu.cmd_update_buffer(commands, sizes.raw, 4, &bytes_of(&[4, 2, 3]));
        gpu.barrier(commands);
        gpu.bind(commands, pipeline, &layout, &[]);
        gpu.cmd_dispatch_indirect(commands, sizes.raw, 4);
    });
    assert_eq!(out.read(), grid([0; 3], [4, 2, 3]));
}

#[test]
fn a_base_moves_the_ids_and_not_the_count() {
    let gpu = Gpu::new();
    let out = gpu.buffer(&[0; 64]);
    let layout = gpu.storage_layout(&[&out]);
    let info =
        gpu.pipeline_info(&layout, &glsl(GRID)).flags(vk::PipelineCreateFlags::DISPATCH_BASE);
    let pipeline = gpu.pipeline_of(info);
    gpu.execute(|commands| unsafe {
        gpu.bind(commands, pipeline, &layout, &[]);
        gpu.cmd_dispatch_base(commands, 1, 2, 3, 3, 2, 1);
    });
    assert_eq!(out.read(), grid([1, 2, 3], [3, 2, 1]));
}

#[test]
fn a_secondary_buffer_runs_in_its_place() {
    let gpu = Gpu::new();
    let (out, copy) = (gpu.buffer(&[0; 3]), gpu.buffer(&[0; 3]));
    let layout = gpu.storage_layout(&[&out]);
    let pipeline = gpu.pipeline(&layout, ADD);
    let secondary = gpu.record_at(vk::CommandBufferLevel::SECONDARY, |commands| unsafe {
        gpu.bind(commands, pipeline, &layout, &[]);
        gpu.push(commands, &layout, 0, &[1; 64]);
        gpu.cmd_dispatch(commands, 2, 1, 1);
    });
    gpu.execute(|commands| unsafe {
        gpu.cmd_fill_buffer(commands, out.raw, 0, 12, 10);
        gpu.barrier(commands);
        gpu.cmd_execute_commands(commands, &[secondary]);
        gpu.cmd_copy_buffer(commands, out.raw, copy.raw, &[vk::BufferCopy::default().size(12)]);
    });
    assert_eq!(copy.read(), [10, 11, 11]);
}

#[test]
fn filling_the_whole_of_10_bytes_writes_8() {
    let gpu = Gpu::new();
    let buffer = gpu.buffer_of(10, &[!0; 4]);
    gpu.execute(|commands| unsafe {
        gpu.cmd_fill_buffer(commands, buffer.raw, 0, vk::WHOLE_SIZE, 7)
    });
    assert_eq!(buffer.read(), [7, 7, !0, !0]);
}

#[test]
fn long_copies_and_fills_reach_exactly_their_bytes() {
    const WORDS: usize = 50_000;
    let gpu = Gpu::new();
    let words: Vec<_> = (0..WORDS as u32).map(|it| it.wrapping_mul(0x9e37_79b9)).collect();
    let (from, to) = (gpu.buffer(&words), gpu.buffer(&vec![0; WORDS]));
    let regions = [(1, 6, 130_001), (0, 0, 3)];
    let copies = regions.map(|(src_offset, dst_offset, size)| vk::BufferCopy {
        src_offset,
        dst_offset,
        size,
    });
    gpu.execute(|commands| unsafe {
        gpu.cmd_copy_buffer(commands, from.raw, to.raw, &copies);
        gpu.cmd_fill_buffer(commands, to.raw, 131_000, 66_000, 0x0403_0201);
    });
    let (source, mut expected) = (bytes_of(&words), vec![0; 4 * WORDS]);
    expected[6..130_007].copy_from_slice(&source[1..130_002]);
    expected[..3].copy_from_slice(&source[..3]);
    expected[131_000..197_000].copy_from_slice(&[1, 2, 3, 4].repeat(16_500));
    assert!(bytes_of(&to.read()) == expected);
}
