//! Compiled shaders on the simulator, as a driver runs them.

use sassafras::interface::Stage;
use sassafras::{Options, Shader, compile};
use sassafras_device::{
    Allocation, Channel, Code, Device, Dispatch, ErrorKind, Filter, Format, Image, Kernel, Sampler,
    Shape, Sm, Wrap,
};

/// The simulator with its checks, and without.
fn devices() -> [Device; 2] {
    [true, false].map(|checks| Device::simulator(Sm::Sm86).checks(checks))
}

/// A shader of 32 threads, in which `i` is the thread's number in the grid.
fn load(device: &Device, declarations: &str, body: &str) -> Kernel {
    let blocks = format!(r#"(body: [("i", GlobalId(X)), {body}], end: Return)"#);
    load_blocks(device, declarations, &blocks)
}

fn load_blocks(device: &Device, declarations: &str, blocks: &str) -> Kernel {
    let text = format!(
        "Shader(version: 1, name: \"k\", stage: Compute(workgroup: (32, 1, 1)), convention: Driver,
            {declarations}, blocks: [{blocks}])"
    );
    let compiled = compile(&Shader::from_ron(&text).unwrap(), &Options::new(device.sm())).unwrap();
    let interface = compiled.interface();
    let Stage::Compute { workgroup, shared_bytes, .. } = interface.stage else { unreachable!() };
    let code = Code::new(compiled.code(), interface.gprs, workgroup);
    device.load(&code.shared_bytes(shared_bytes).local_bytes(interface.local_bytes)).unwrap()
}

fn holding(device: &Device, bytes: &[u8]) -> Allocation {
    device.allocate(bytes.len()).inspect(|memory| memory.write(0, bytes).unwrap()).unwrap()
}

fn words(memory: &Allocation) -> Vec<u32> {
    let mut bytes = vec![0; memory.size()];
    memory.read(0, &mut bytes).unwrap();
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

fn params(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

#[test]
fn workgroups_on_many_threads_lose_no_atomic_and_no_neighbouring_byte() {
    const GROUPS: u32 = 3000;
    let body = r#"Atomic(Add, Global("sum"), "i"),
        ("place", IAdd(IMul(LocalId(X), 3000), WorkgroupId(X))),
        Store(Global(Element("bytes", "place", 1)), 7, U8)"#;
    for device in devices() {
        let kernel = load(&device, r#"params: [("sum", Ptr), ("bytes", Ptr)]"#, body);
        let [sum, bytes] = [4, 32 * GROUPS].map(|size| device.allocate(size as usize).unwrap());
        let params = params(&[sum.address(), bytes.address()]);
        let run = || device.dispatch(&kernel, &Dispatch::new([GROUPS, 1, 1]).params(&params));
        std::thread::scope(|scope| {
            [scope.spawn(run), scope.spawn(run)].map(|it| it.join().unwrap().unwrap())
        });
        assert_eq!(words(&sum), [(32 * GROUPS).wrapping_mul(32 * GROUPS - 1)]);
        assert!(words(&bytes).iter().all(|&word| word == 0x0707_0707));
    }
}

#[test]
fn the_lanes_of_one_load_may_go_to_several_allocations() {
    let body = r#"("from", Select(ULt("i", 5), "a", "b")),
        Store(At("a", "i"), IAdd(Load(U32, At("from", "i")), 1))"#;
    for device in devices() {
        let kernel = load(&device, r#"params: [("a", Ptr), ("b", Ptr)]"#, body);
        let [a, b] = [1, 2].map(|byte| holding(&device, &[byte; 128]));
        let params = params(&[a.address(), b.address()]);
        device.dispatch(&kernel, &Dispatch::new([1; 3]).params(&params)).unwrap();
        assert_eq!(words(&a), [&[0x0101_0102; 5][..], &[0x0202_0203; 27]].concat());
    }
}

#[test]
fn a_kernel_reaches_only_what_is_allocated() {
    for device in devices() {
        let kernel = load(&device, r#"params: [("out", Ptr)]"#, r#"Store(At("out", "i"), "i")"#);
        let run = |address: u64, groups| {
            device.dispatch(&kernel, &Dispatch::new([groups, 1, 1]).params(&address.to_le_bytes()))
        };
        let (memory, freed) =
            (device.allocate(4 * 70).unwrap(), device.allocate(512).unwrap().address());
        assert_eq!((memory.address() % 256, memory.as_ptr().addr() % 256), (0, 0));
        let host = memory.as_ptr().addr() as u64;
        for address in [0, host, freed, memory.address() - 4, memory.address() + 2, u64::MAX - 3] {
            assert_eq!(run(address, 1).unwrap_err().kind(), ErrorKind::Fault, "{address:#x}");
        }
        let message = run(memory.address(), 50_000).unwrap_err().to_string();
        assert!(
            message.contains("`STG") && message.ends_with("(2, 0, 0), warp 0, lane 6"),
            "{message}"
        );
        assert_eq!(run(memory.address(), 2), Ok(()));
        assert_eq!(words(&memory)[..64], Vec::from_iter(0..64));
    }
}

#[test]
fn a_hang_names_an_instruction_of_its_loop() {
    let blocks = r#"(end: Jump("spin")),
        (name: "spin", body: [("old", Atomic(Or, Global("flag"), 0))], end: If(IEq("old", 0), "spin", Return))"#;
    for device in devices() {
        let (kernel, flag) = (
            load_blocks(&device, r#"params: [("flag", Ptr)]"#, blocks),
            device.allocate(4).unwrap(),
        );
        let params = params(&[flag.address()]);
        let dispatch = Dispatch::new([9, 1, 1]).params(&params).step_limit(500);
        let error = device.dispatch(&kernel, &dispatch).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Hang);
        assert!(error.to_string().contains("after 500 instructions\n  at 0x"), "{error}");
        flag.write(0, &[1]).unwrap();
        assert_eq!(device.dispatch(&kernel, &dispatch), Ok(()));
    }
}

#[test]
fn a_uniform_block_is_read_from_its_allocation() {
    let declarations = r#"params: [("out", Ptr)], uniforms: [("table", U32, 32)]"#;
    for device in devices() {
        let kernel =
            load(&device, declarations, r#"Store(At("out", "i"), Load(U32, At("table", "i")))"#);
        let bytes: Vec<u8> = (0..40_u32).flat_map(u32::to_le_bytes).collect();
        let (table, out) = (holding(&device, &bytes), device.allocate(128).unwrap());
        let params = params(&[out.address()]);
        let run = |offset, bytes| {
            let dispatch =
                Dispatch::new([1; 3]).params(&params).bank(4, table.address() + offset, bytes);
            device.dispatch(&kernel, &dispatch).map_err(|error| error.kind())
        };
        assert_eq!(
            [run(32, 132), run(32, 64), run(32, 128)],
            [Err(ErrorKind::Invalid), Err(ErrorKind::Fault), Ok(())]
        );
        assert_eq!(words(&out), Vec::from_iter(8..40));
    }
}

#[test]
fn views_sample_and_store_the_texels_of_their_own_level_and_layer() {
    let body = r#"("texel", Sample(texture: "from", coordinates: [1.5, 0.5], level: Base)),
        ImageStore(texture: "to", coordinates: ["i", 1], value: "texel")"#;
    for device in devices() {
        let kernel = load(&device, r#"params: [("from", Texture), ("to", Texture)]"#, body);
        let image = Image::new(Shape::D2, Format::Rgba8, [4, 2, 1]).layers(3).levels(2);
        assert_eq!((image.bytes(), image.offset(0, 2), image.offset(1, 1)), (120, 64, 104));
        let memory = device.allocate(16 + image.bytes()).unwrap();
        memory.write(16 + image.offset(1, 1), &[10, 20, 30, 40, 30, 60, 90, 120]).unwrap();
        let view = image.view(memory.address() + 16);
        let swizzle = [Channel::B, Channel::G, Channel::R, Channel::One];
        let from =
            device.texture(&view.clone().levels(1..2).layers(1..2).swizzle(swizzle)).unwrap();
        let to = device.texture(&view.levels(0..1).layers(2..3)).unwrap();
        let sampler = Sampler::new().filters(Filter::Linear, Filter::Linear, Filter::Nearest);
        let sampler = device.sampler(&sampler.wrap([Wrap::Repeat; 3])).unwrap();

        let params = [from.bits() | sampler.bits(), to.bits()].map(u32::to_le_bytes);
        let dispatch = Dispatch::new([1; 3]).params(params.as_flattened());
        let mut expected = words(&memory);
        device.dispatch(&kernel, &dispatch).unwrap();
        expected[(16 + 64 + 16) / 4..][..4].fill(u32::from_le_bytes([60, 40, 20, 255]));
        assert_eq!(words(&memory), expected);
        drop(sampler);
        assert_eq!(device.dispatch(&kernel, &dispatch).unwrap_err().kind(), ErrorKind::Fault);
    }
}

#[test]
fn a_view_must_fit_its_image_and_its_allocation() {
    let device = Device::simulator(Sm::Sm86);
    let (image, memory) =
        (Image::new(Shape::D2, Format::R32f, [4, 4, 1]).layers(6), device.allocate(384).unwrap());
    let view = || image.view(memory.address());
    device.texture(&view().shape(Shape::Cube).format(Format::Rgba8)).unwrap();
    let huge = Image::new(Shape::D3, Format::Rgba32f, [u32::MAX; 3]).levels(32);
    assert_eq!(huge.offset(1, 0), usize::MAX);
    for (view, problem) in [
        (image.view(memory.address() + 4), "no allocation holds"),
        (huge.view(memory.address()), "no allocation holds"),
        (view().levels(0..2), "lacks levels"),
        (view().layers(3..3), "do not make"),
        (view().shape(Shape::Cube).layers(0..5), "do not make"),
        (view().format(Format::R8), "cannot be seen as"),
        (image.clone().levels(u32::MAX).view(memory.address()), "do not fit its shape"),
    ] {
        let error = device.texture(&view).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Invalid && error.to_string().contains(problem),
            "{error}"
        );
    }
}
