//! Descriptor sets of buffers.

use ash::Device;
use ash::vk::{self, DescriptorType as Type};

use crate::gpu::Gpu;
use crate::objects::{STORAGE, binding, write};

/// Gathers one word from each of four buffers.
const GATHER: &str = "#extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 4) in;
    layout(binding = 0) buffer Out { uint results[]; };
    layout(binding = 5) buffer In { uint word; } inputs[];
    void main() { uint i = gl_LocalInvocationIndex; results[i] = inputs[nonuniformEXT(i)].word; }";

/// Sixteen words, of which every fourth can start a descriptor's range.
fn counting() -> Vec<u32> {
    (0..16).collect()
}

#[test]
fn a_dynamic_range_gives_the_length_and_bounds_robust_access() {
    let gpu = Gpu::new();
    let (data, out) = (gpu.buffer(&counting()), gpu.buffer(&[!0; 3]));
    let layout =
        gpu.layout(&[&[binding(0, Type::STORAGE_BUFFER_DYNAMIC, 1), binding(1, STORAGE, 1)]]);
    gpu.update(&[
        write(layout.sets[0], 0, Type::STORAGE_BUFFER_DYNAMIC).buffer_info(&[data.part(16, 12)]),
        write(layout.sets[0], 1, STORAGE).buffer_info(&[out.whole()]),
    ]);
    let source = "layout(local_size_x = 32) in;
        layout(binding = 0) buffer Data { uint words[]; };
        layout(binding = 1) buffer Out { uint count, last, beyond; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            if (i == 2) { count = words.length(); last = words[i]; beyond = words[i + 1]; }
            words[i] = 100 + i;
        }";
    gpu.run(gpu.pipeline(&layout, source), &layout, &[16]).unwrap();
    assert_eq!(out.read(), [3, 10, 0]);
    assert_eq!(data.read(), [0, 1, 2, 3, 4, 5, 6, 7, 100, 101, 102, 11, 12, 13, 14, 15]);
}

#[test]
fn dynamic_offsets_follow_the_order_of_sets_bindings_and_elements() {
    let gpu = Gpu::new();
    let (data, out) = (gpu.buffer(&counting()), gpu.buffer(&[0; 4]));
    let (uniform, storage) = (Type::UNIFORM_BUFFER_DYNAMIC, Type::STORAGE_BUFFER_DYNAMIC);
    let first = [
        binding(7, uniform, 1),
        binding(3, STORAGE, 1),
        binding(1, storage, 2),
        binding(2, storage, 0),
    ];
    let layout = gpu.layout(&[&first, &[], &[binding(0, uniform, 1)]]);
    let word = data.part(0, 4);
    gpu.update(&[
        write(layout.sets[0], 1, storage).buffer_info(&[word; 2]),
        write(layout.sets[0], 3, STORAGE).buffer_info(&[out.whole()]),
        write(layout.sets[0], 7, uniform).buffer_info(&[word]),
        write(layout.sets[2], 0, uniform).buffer_info(&[word]),
    ]);
    let source = "layout(binding = 1) buffer A { uint word; } a[2];
        layout(binding = 3) buffer Out { uvec4 results; };
        layout(binding = 7) uniform B { uint b; };
        layout(set = 2, binding = 0) uniform C { uint c; };
        void main() { results = results * 100 + uvec4(a[0].word, a[1].word, b, c); }";
    let pipeline = gpu.pipeline(&layout, source);
    gpu.execute(|commands| unsafe {
        gpu.bind(commands, pipeline, &layout, &[16, 48, 32, 0]);
        gpu.cmd_dispatch(commands, 1, 1, 1);
        gpu.barrier(commands);
        gpu.cmd_bind_descriptor_sets(
            commands,
            vk::PipelineBindPoint::COMPUTE,
            layout.raw,
            2,
            &layout.sets[2..],
            &[16],
        );
        gpu.cmd_dispatch(commands, 1, 1, 1);
    });
    assert_eq!(out.read(), [404, 1212, 808, 4]);
}

#[test]
fn templates_and_copies_fill_an_array() {
    let gpu = Gpu::new();
    let (data, out) = (gpu.buffer(&counting()), gpu.buffer(&[!0; 4]));
    let bindings = [binding(0, STORAGE, 1), binding(5, STORAGE, 4)];
    let (layout, other) = (gpu.layout(&[&bindings]), gpu.layout(&[&bindings]));
    let infos =
        [out.whole(), data.part(48, 4), data.part(0, 4), data.part(16, 4), data.part(32, 4)];
    let entry = |dst_binding, dst_array_element, descriptor_count, first| {
        vk::DescriptorUpdateTemplateEntry {
            dst_binding,
            dst_array_element,
            descriptor_count,
            descriptor_type: STORAGE,
            offset: first * size_of_val(&infos[0]),
            stride: 2 * size_of_val(&infos[0]),
        }
    };
    let entries = [entry(0, 0, 1, 0), entry(5, 0, 2, 1), entry(5, 2, 2, 2)];
    let info = vk::DescriptorUpdateTemplateCreateInfo::default()
        .descriptor_update_entries(&entries)
        .descriptor_set_layout(layout.set_layouts[0]);
    let copy =
        vk::CopyDescriptorSet::default().src_set(other.sets[0]).src_binding(5).src_array_element(3);
    let copy = copy.dst_set(layout.sets[0]).dst_binding(5).dst_array_element(1).descriptor_count(1);
    unsafe {
        let template = gpu.own(
            gpu.create_descriptor_update_template(&info, None),
            Device::destroy_descriptor_update_template,
        );
        for set in [layout.sets[0], other.sets[0]] {
            gpu.update_descriptor_set_with_template(set, template, infos.as_ptr().cast());
        }
        gpu.update_descriptor_sets(&[], &[copy]);
    }
    let pipeline = gpu.pipeline(&layout, GATHER);
    gpu.run(pipeline, &other, &[]).unwrap();
    assert_eq!(out.read(), [12, 4, 0, 8]);
    gpu.run(pipeline, &layout, &[]).unwrap();
    assert_eq!(out.read(), [12, 8, 0, 8]);
}

#[test]
fn an_array_of_variable_size_is_updated_after_binding() {
    use vk::DescriptorBindingFlags as Flags;
    let gpu = Gpu::new();
    let (data, out) = (gpu.buffer(&counting()), gpu.buffer(&[!0; 4]));
    let bindings = [binding(0, STORAGE, 1), binding(5, STORAGE, 100_000)];
    let flags = [
        Flags::empty(),
        Flags::VARIABLE_DESCRIPTOR_COUNT | Flags::UPDATE_AFTER_BIND | Flags::PARTIALLY_BOUND,
    ];
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let info =
        vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).push_next(&mut flags);
    let set_layouts = vec![
        gpu.set_layout(&info.flags(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL)),
    ];
    let mut counts =
        vk::DescriptorSetVariableDescriptorCountAllocateInfo::default().descriptor_counts(&[6]);
    let info =
        vk::DescriptorSetAllocateInfo::default().descriptor_pool(gpu.pool(1, &[(STORAGE, 7)]));
    let sets = unsafe {
        gpu.allocate_descriptor_sets(&info.set_layouts(&set_layouts).push_next(&mut counts))
    };
    let layout = gpu.layout_of(set_layouts, sets.unwrap());
    gpu.update(&[write(layout.sets[0], 0, STORAGE).buffer_info(&[out.whole()])]);
    let pipeline = gpu.pipeline(&layout, GATHER);
    let recorded = gpu.record(|commands| unsafe {
        gpu.bind(commands, pipeline, &layout, &[]);
        gpu.cmd_dispatch(commands, 1, 1, 1);
    });
    gpu.update(&[
        write(layout.sets[0], 5, STORAGE).buffer_info(&[32, 0, 48, 16].map(|at| data.part(at, 4)))
    ]);
    gpu.wait(gpu.submit(recorded)).unwrap();
    assert_eq!(out.read(), [8, 0, 12, 4]);
}

#[test]
fn a_full_pool_refuses_and_a_freed_set_makes_room() {
    let gpu = Gpu::new();
    let one = gpu.layout(&[&[binding(0, STORAGE, 10)]]).set_layouts;
    let (pool, two) = (gpu.pool(3, &[(STORAGE, 20)]), one.repeat(2));
    assert_eq!(gpu.sets(pool, &one.repeat(3)), Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY));
    let sets = gpu.sets(pool, &two).unwrap();
    assert_eq!(gpu.sets(pool, &one), Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY));
    unsafe { gpu.free_descriptor_sets(pool, &sets[..1]) }.unwrap();
    gpu.sets(pool, &one).unwrap();
    unsafe { gpu.reset_descriptor_pool(pool, Default::default()) }.unwrap();
    gpu.sets(pool, &two).unwrap();
}
