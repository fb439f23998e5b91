//! Pipeline caches, statistics, threads, and the settings that change what is compiled.

use std::collections::BTreeMap;
use std::{env, fs, ptr, thread};

use ash::khr::pipeline_executable_properties;
use ash::{Device, vk};

use crate::gpu::Gpu;
use crate::objects::{Buffer, Layout, STORAGE, binding, glsl};
use crate::{assert_says, in_process};

const STORE: &str = "layout(constant_id = 0) const uint VALUE = 1;
    layout(binding = 0) buffer B { uint words[]; };
    void main() { words[gl_WorkGroupID.x] = VALUE; }";

/// Holds 40 values at once.
const HUNGRY: &str = "#extension GL_EXT_control_flow_attributes : require
    layout(local_size_x = 32) in;
    layout(binding = 0) volatile buffer B { uint words[40][32]; };
    void main() {
        uint own[40], lane = gl_LocalInvocationIndex;
        [[unroll]] for (int i = 0; i < 40; i++) own[i] = words[i][lane];
        [[unroll]] for (int i = 0; i < 40; i++) words[i][lane] = own[39 - i];
    }";

/// The pipeline of [`STORE`], and what it writes to.
struct Store {
    gpu: Gpu,
    out: Buffer,
    layout: Layout,
    info: vk::ComputePipelineCreateInfo<'static>,
}

impl Store {
    fn new() -> Self {
        let gpu = Gpu::new();
        let out = gpu.buffer(&[0]);
        let layout = gpu.storage_layout(&[&out]);
        Self { info: gpu.pipeline_info(&layout, &glsl(STORE)), gpu, out, layout }
    }

    /// Makes the pipeline that stores `value`, runs it, and says whether it came from the cache.
    fn hits(&self, cache: vk::PipelineCache, value: u32) -> bool {
        let (pipeline, was_hit) = self.gpu.cached(cache, self.info, value);
        self.gpu.run(pipeline, &self.layout, &[]).unwrap();
        assert_eq!(self.out.read(), [value]);
        was_hit
    }
}

impl Gpu {
    fn cache(&self, data: &[u8]) -> vk::PipelineCache {
        let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
        self.own(unsafe { self.create_pipeline_cache(&info, None) }, Device::destroy_pipeline_cache)
    }

    fn data(&self, cache: vk::PipelineCache) -> Vec<u8> {
        unsafe { self.get_pipeline_cache_data(cache) }.unwrap()
    }

    /// A pipeline whose constant 0 is `value`, and whether it came from the cache.
    fn cached(
        &self,
        cache: vk::PipelineCache,
        info: vk::ComputePipelineCreateInfo,
        value: u32,
    ) -> (vk::Pipeline, bool) {
        let (entries, data) =
            ([vk::SpecializationMapEntry::default().size(4)], value.to_le_bytes());
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let mut feedback = vk::PipelineCreationFeedback::default();
        let mut wish = vk::PipelineCreationFeedbackCreateInfo::default()
            .pipeline_creation_feedback(&mut feedback);
        let info = info.stage(info.stage.specialization_info(&constants)).push_next(&mut wish);
        let pipeline = self.try_pipeline(cache, info).unwrap();
        (
            pipeline,
            feedback
                .flags
                .contains(vk::PipelineCreationFeedbackFlags::APPLICATION_PIPELINE_CACHE_HIT),
        )
    }
}

#[test]
fn a_cache_serves_another_device_and_can_be_merged() {
    let (first, second) = (Store::new(), Store::new());
    let cache = first.gpu.cache(&[]);
    assert_eq!([5, 6, 5].map(|value| first.hits(cache, value)), [false, false, true]);
    let [loaded, merged] = [first.gpu.data(cache), vec![]].map(|data| second.gpu.cache(&data));
    assert!(!second.hits(merged, 7));
    unsafe { second.gpu.merge_pipeline_caches(merged, &[loaded]) }.unwrap();
    assert_eq!([5, 6, 7, 8].map(|value| second.hits(merged, value)), [true, true, true, false]);
}

#[test]
fn a_specialized_workgroup_size_and_shared_length_are_part_of_the_key() {
    let Store { gpu, out, layout, .. } = &Store::new();
    let source = "layout(local_size_x_id = 0) in;
        layout(binding = 0) buffer B { uint sum; };
        shared uint cells[gl_WorkGroupSize.x];
        void main() {
            cells[gl_LocalInvocationIndex] = gl_LocalInvocationIndex + 1;
            barrier();
            if (gl_LocalInvocationIndex == 0) {
                sum = 0;
                for (int i = 0; i < cells.length(); i++) sum += cells[i];
            }
        }";
    let (cache, info) = (gpu.cache(&[]), gpu.pipeline_info(layout, &glsl(source)));
    for (threads, expected) in [(8, false), (200, false), (8, true), (200, true)] {
        let (pipeline, was_hit) = gpu.cached(cache, info, threads);
        gpu.run(pipeline, layout, &[]).unwrap();
        assert_eq!((was_hit, out.read()[0]), (expected, threads * (threads + 1) / 2));
    }
}

#[test]
fn whatever_changes_the_code_misses_the_cache() {
    let Store { gpu, layout, info, .. } = &Store::new();
    let (cache, info) = (gpu.cache(&[]), *info);
    let moved = gpu.layout(&[&[binding(0, vk::DescriptorType::STORAGE_BUFFER_DYNAMIC, 1)]]);
    let longer = gpu.layout(&[&[binding(0, STORAGE, 1)], &[binding(0, STORAGE, 1)]]);
    let off = vk::PipelineRobustnessBufferBehaviorEXT::DISABLED;
    let mut unchecked =
        vk::PipelineRobustnessCreateInfoEXT::default().storage_buffers(off).uniform_buffers(off);
    let variants = [
        info,
        info.layout(moved.raw),
        info.layout(longer.raw),
        info.push_next(&mut unchecked),
        info.flags(vk::PipelineCreateFlags::DISPATCH_BASE),
        info.flags(vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR),
        gpu.pipeline_info(layout, &glsl(&STORE.replace("= VALUE", "= ~VALUE"))),
    ];
    for expected in [false, true] {
        assert_eq!(variants.map(|info| gpu.cached(cache, info, 1).1), [expected; 7]);
    }
}

#[test]
fn a_cache_from_other_settings_is_not_used() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("cache");
    let hits = |name, value| {
        let said = in_process(&[("CACHE_FILE", file.to_str().unwrap()), (name, value)], || {
            let (store, file) = (Store::new(), env::var("CACHE_FILE").unwrap());
            let cache = store.gpu.cache(&fs::read(&file).unwrap_or_default());
            eprintln!("hit: {}", store.hits(cache, 1));
            fs::write(file, store.gpu.data(cache)).unwrap();
        });
        said.contains("hit: true")
    };
    assert_eq!([(); 2].map(|()| hits("SASSAFRAS_SM", "")), [false, true]);
    assert!(
        !hits("SASSAFRAS_MAX_REGS", "24")
            && !hits("SASSAFRAS_DEVICE", "sim-cubin")
            && !hits("SASSAFRAS_SM", "70")
    );
}

#[test]
fn a_damaged_or_foreign_cache_is_empty() {
    let store = Store::new();
    let (gpu, cache) = (&store.gpu, store.gpu.cache(&[]));
    let empty = gpu.data(cache);
    store.hits(cache, 3);
    let data = gpu.data(cache);
    assert_eq!(gpu.data(gpu.cache(&data)), data);
    // Bytes 16 to 31 name the build.
    for at in 0..data.len() {
        let mut flipped = data.clone();
        flipped[at] ^= 1;
        assert!(
            [&flipped, &data[..at]].iter().all(|bad| gpu.data(gpu.cache(bad)) == empty),
            "byte {at}"
        );
    }
    assert!(!store.hits(gpu.cache(&[&data[..], &[0]].concat()), 3));
}

#[test]
fn cache_data_that_is_cut_short_is_still_valid() {
    let store = Store::new();
    let (gpu, cache) = (&store.gpu, store.gpu.cache(&[]));
    assert!(!store.hits(cache, 1) && !store.hits(cache, 2));
    let mut data = gpu.data(cache);
    let mut size = data.len() - 1;
    let status = unsafe {
        (gpu.fp_v1_0().get_pipeline_cache_data)(
            gpu.handle(),
            cache,
            &mut size,
            data.as_mut_ptr().cast(),
        )
    };
    assert_eq!(status, vk::Result::INCOMPLETE);
    let part = gpu.cache(&data[..size]);
    assert_ne!(store.hits(part, 1), store.hits(part, 2));
}

#[test]
fn many_threads_make_pipelines_through_one_cache() {
    let Store { gpu, out, layout, info } = &Store::new();
    let (cache, info) = (gpu.cache(&[]), *info);
    let values = |thread: u32| (0..20).map(move |index| thread * 7 + index);
    let pipelines: Vec<Vec<_>> = thread::scope(|scope| {
        let make = |thread| {
            scope.spawn(move || {
                values(thread).map(|it| (it, gpu.cached(cache, info, it).0)).collect()
            })
        };
        let threads: Vec<_> = (0..8).map(make).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    for (value, pipeline) in pipelines.concat() {
        gpu.run(pipeline, layout, &[]).unwrap();
        assert_eq!(out.read(), [value]);
    }
}

#[test]
fn statistics_agree_with_the_listing() {
    use vk::PipelineCreateFlags as Flags;
    let Store { gpu, info, .. } = &Store::new();
    let pipeline = gpu.pipeline_of(
        info.flags(Flags::CAPTURE_STATISTICS_KHR | Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR),
    );
    let extension = pipeline_executable_properties::Device::new(&gpu.instance, gpu);
    let executable = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
    unsafe {
        let stages = extension
            .get_pipeline_executable_properties(&vk::PipelineInfoKHR::default().pipeline(pipeline));
        assert_eq!(stages.unwrap().iter().map(|it| it.subgroup_size).collect::<Vec<_>>(), [32]);
        let statistics = extension.get_pipeline_executable_statistics(&executable).unwrap();
        let statistics: BTreeMap<_, _> =
            statistics.iter().map(|it| (it.name_as_c_str().unwrap(), it.value.u64)).collect();
        let mut form =
            extension.get_pipeline_executable_internal_representations(&executable).unwrap()[0];
        let mut text = vec![1_u8; form.data_size];
        form.p_data = text.as_mut_ptr().cast();
        let mut fetch = |size| {
            form.data_size = size;
            (extension.fp().get_pipeline_executable_internal_representations_khr)(
                gpu.handle(),
                &executable,
                &mut 1,
                ptr::from_mut(&mut form),
            )
        };
        assert_eq!((fetch(4), &text[..5]), (vk::Result::INCOMPLETE, &b"/*0\0\x01"[..]));
        assert_eq!((fetch(text.len()), text.pop()), (vk::Result::SUCCESS, Some(0)));
        let text = String::from_utf8(text).unwrap();
        assert_says(&text, &["STG", "EXIT"]);
        assert_eq!(
            text.lines().filter(|line| line.starts_with("/*")).count() as u64,
            statistics[c"Instruction count"]
        );
    }
}

#[test]
fn settings_choose_the_sm_the_budget_and_a_dump() {
    for (sm, device) in [("70", "sim"), ("90", "sim-cubin"), ("120", "sim")] {
        let folder = tempfile::tempdir().unwrap();
        let variables = [
            ("SASSAFRAS_SM", sm),
            ("SASSAFRAS_DEVICE", device),
            ("SASSAFRAS_MAX_REGS", "32"),
            ("SASSAFRAS_TIMING", "1"),
            ("SASSAFRAS_CHECK", "1"),
            ("SASSAFRAS_DUMP", folder.path().to_str().unwrap()),
        ];
        let said = in_process(&variables, || {
            let gpu = Gpu::new();
            let data = gpu.buffer(&(0..40 * 32).collect::<Vec<_>>());
            gpu.compute(HUNGRY, &[&data]);
            assert!(
                data.read().into_iter().eq((0..40).rev().flat_map(|row| 32 * row..32 * row + 32))
            );
            eprintln!(
                "{:?}",
                unsafe { gpu.instance.get_physical_device_properties(gpu.physical) }
                    .device_name_as_c_str()
            );
        });
        assert_says(&said, &[&format!("sassafras SM{sm} simulator")]);
        let file = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        let read = |extension| fs::read(file.with_extension(extension)).unwrap();
        let figures: serde_json::Value = serde_json::from_slice(&read("json")).unwrap();
        assert!(figures["Number of GPRs"] == 32 && figures["Spills to memory"] != 0, "{figures}");
        assert_says(&String::from_utf8(read("sass")).unwrap(), &["LDG"]);
        assert!(read("spv").starts_with(&0x0723_0203_u32.to_le_bytes()));
    }
}
