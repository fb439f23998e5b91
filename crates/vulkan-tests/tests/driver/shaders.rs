//! The shader features that the device reports, each through the whole driver.

use ash::vk;
use half::f16;

use crate::gpu::Gpu;
use crate::objects::{bytes_of, glsl};

fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

#[test]
fn zeroed_workgroup_memory_keeps_an_early_store() {
    const THREADS: u32 = 256;
    let gpu = Gpu::new();
    let out = gpu.buffer(&[0; THREADS as usize]);
    // Each thread stores to a word that another warp zeroes, and adds up those that none stores to.
    let source = "#extension GL_EXT_null_initializer : require
        layout(local_size_x = 256) in;
        layout(binding = 0) buffer B { uint words[]; };
        shared uint cells[2048] = {};
        void main() {
            uint i = gl_LocalInvocationIndex, sum = 0;
            cells[2047 - 8 * i] = i + 1;
            barrier();
            for (uint k = 0; k < 8; k++) sum += cells[8 * i + k];
            barrier();
            for (uint k = 0; k < 8; k++) cells[8 * i + k] = 1000;
            atomicAdd(words[i], sum);
        }";
    let layout = gpu.storage_layout(&[&out]);
    let pipeline = gpu.pipeline(&layout, source);
    gpu.execute(|commands| unsafe {
        gpu.bind(commands, pipeline, &layout, &[]);
        gpu.cmd_dispatch(commands, 10, 1, 1);
    });
    assert_eq!(out.read(), (0..THREADS).map(|i| 10 * (THREADS - i)).collect::<Vec<_>>());
}

#[test]
fn narrow_and_wide_types() {
    let gpu = Gpu::new();
    let (long, double) = (0x1234_5678_9abc_def0_u64, 1.0 / 3.0_f64);
    let small = u32::from(f16::from_f32(1.5).to_bits()) << 16 | 0xfffe;
    let data =
        gpu.buffer(&[&halves(long)[..], &halves(double.to_bits()), &[small, 0x0403_02c8]].concat());
    let source = "#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer B { uint64_t l; double d; int16_t s; float16_t h; uint8_t b[4]; };
        void main() { l *= l >> 7; d = d * d; s *= 3s; h *= h; b[2] = b[0] + b[0]; }";
    gpu.compute(source, &[&data]);
    let small = u32::from(f16::from_f32(2.25).to_bits()) << 16 | 0xfffa;
    let wide = [long.wrapping_mul(long >> 7), (double * double).to_bits()].map(halves);
    assert_eq!(data.read(), [wide[0], wide[1], [small, 0x0490_02c8]].concat());
}

#[test]
fn float_controls_set_rounding_and_denormals() {
    let gpu = Gpu::new();
    let run = |mode: u32, capability: u32, [a, b]: [f32; 2]| {
        let data = gpu.buffer(&[a, b].map(f32::to_bits));
        let source = format!(
            "#extension GL_EXT_spirv_intrinsics : require
            spirv_execution_mode(capabilities = [{capability}], {mode}, 32);
            layout(binding = 0) buffer B {{ float a, b; }};
            void main() {{ a *= b; }}"
        );
        gpu.compute(&source, &[&data]);
        data.floats()[0]
    };
    let (tiny, third) = ([f32::MIN_POSITIVE, 0.5], [5.0, 1.0 / 3.0]);
    // DenormPreserve, DenormFlushToZero, RoundingModeRTE and RoundingModeRTZ.
    let results = [
        run(4459, 4464, tiny),
        run(4460, 4465, tiny),
        run(4462, 4467, third),
        run(4463, 4468, third),
    ];
    let nearest = third[0] * third[1];
    assert_eq!(results, [tiny[0] * tiny[1], 0.0, nearest, nearest.next_down()]);
}

#[test]
fn dot_products_subgroups_and_atomics() {
    let gpu = Gpu::new();
    let data = gpu.buffer(&[0, 0, 0x01ff_0280, 0, 0, 0, 0, 0]);
    let source = "#extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_integer_dot_product : require
        #extension GL_EXT_shader_atomic_float : require
        #extension GL_EXT_shader_atomic_int64 : require
        #extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_KHR_shader_subgroup_clustered : require
        #extension GL_KHR_shader_subgroup_quad : require
        #extension GL_KHR_shader_subgroup_rotate : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer B { uint64_t wide; int bytes; float real; uvec4 lanes; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            atomicAdd(wide, 0x80000001ul);
            atomicAdd(real, 0.25);
            uvec4 own = uvec4(subgroupInclusiveAdd(i), subgroupClusteredMax(i, 8), subgroupQuadSwapVertical(i), subgroupRotate(i, 30));
            if (i == 35) { lanes = own; bytes = dotPacked4x8EXT(bytes, bytes); }
        }";
    gpu.compute(source, &[&data]);
    assert_eq!(data.read(), [64, 32, 128 * 128 + 4 + 1 + 1, 16_f32.to_bits(), 134, 39, 33, 33]);
}

#[test]
fn device_addresses_lead_through_a_list() {
    let gpu = Gpu::new();
    let mut nodes = vec![gpu.buffer(&[0, 0, 1, 0])];
    for value in [20, 300] {
        let [low, high] = halves(gpu.address(&nodes[nodes.len() - 1]));
        nodes.push(gpu.buffer(&[low, high, value, 0]));
    }
    let source = "#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; uint value, sum; };
        layout(binding = 0) buffer B { Node first; };
        void main() {
            uint sum = 0;
            for (Node it = first; uvec2(it) != uvec2(0); it = it.next) it.sum = sum += it.value;
        }";
    gpu.compute(source, &[&gpu.buffer(&halves(gpu.address(&nodes[2])))]);
    assert_eq!(nodes.iter().map(|node| node.read()[3]).collect::<Vec<_>>(), [321, 320, 300]);
}

#[test]
fn specialization_sets_values_of_each_size_and_the_workgroup() {
    let gpu = Gpu::new();
    let out = gpu.buffer(&[0; 6]);
    let source = "#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const bool FLAG = false;
        layout(constant_id = 2) const int16_t SHORT = 1s;
        layout(constant_id = 3) const uint64_t LONG = 1ul;
        layout(constant_id = 4) const uint KEPT = 77;
        layout(binding = 0) buffer B { uint64_t l; uint threads, flag; int s; uint kept; };
        void main() { atomicAdd(threads, 1); l = LONG; flag = FLAG ? 5 : 6; s = SHORT; kept = KEPT; }";
    let data = bytes_of(&[70, 1, 0xfffd_0000, 8, 9]);
    let entries = [(0, 0, 4), (1, 4, 4), (2, 10, 2), (3, 12, 8), (99, 0, 4)];
    let entries = entries.map(|(constant_id, offset, size)| vk::SpecializationMapEntry {
        constant_id,
        offset,
        size,
    });
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
    let layout = gpu.storage_layout(&[&out]);
    let info = gpu.pipeline_info(&layout, &glsl(source));
    gpu.run(gpu.pipeline_of(info.stage(info.stage.specialization_info(&constants))), &layout, &[])
        .unwrap();
    assert_eq!(out.read(), [8, 9, 70, 5, -3_i32 as u32, 77]);
}

#[test]
fn the_largest_workgroup_has_all_shared_memory_a_table_and_a_private_array() {
    let gpu = Gpu::new();
    let limits = unsafe { gpu.instance.get_physical_device_properties(gpu.physical) }.limits;
    let (threads, words) =
        (limits.max_compute_work_group_invocations, limits.max_compute_shared_memory_size / 4);
    let out = gpu.buffer(&(0..threads).collect::<Vec<_>>());
    let source = format!(
        "layout(local_size_x = {threads}) in;
        layout(binding = 0) buffer B {{ uint words[]; }};
        shared uint cells[{words}];
        const uint PRIMES[8] = {{ 2, 3, 5, 7, 11, 13, 17, 19 }};
        void main() {{
            uint i = gl_LocalInvocationIndex, n = words[i], own[64];
            for (uint k = 0; k <= n % 64; k++) own[k] = k * PRIMES[n % 8];
            cells[{words} - 1 - i] = own[n % 64 / 2];
            barrier();
            words[i] = cells[{words} - {threads} + i];
        }}"
    );
    gpu.compute(&source, &[&out]);
    let expected =
        (0..threads).rev().map(|n| n % 64 / 2 * [2, 3, 5, 7, 11, 13, 17, 19][n as usize % 8]);
    assert_eq!(out.read(), expected.collect::<Vec<_>>());
}
