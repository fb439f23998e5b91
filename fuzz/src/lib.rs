//! What each reader must hold to on any bytes. `cargo xtask fuzz-readers` runs these under libFuzzer.
//!
//! A refusal is fine. A panic, a compiler fault, a hang or a huge allocation is a finding.

use ash::vk;
use sassafras::{ErrorKind, Options, Shader, Sm, compile};
use sassafras_device::{Code, Device};
use sassafras_isa::{decode_all, encode_all, listing};
use sassafras_vulkan::cache::Cache;

/// A longer shader is only read, or the fuzzer would spend its time in a few compilations.
const MAX_COMPILED_INSTRUCTIONS: usize = 2_000;

pub fn ron(bytes: &[u8]) {
    if let Some(shader) = str::from_utf8(bytes).ok().and_then(|text| Shader::from_ron(text).ok()) {
        use_shader(&shader, bytes.len());
    }
}

pub fn spirv(bytes: &[u8]) {
    let lot = bytes.len() / 4;
    let options = sassafras::spirv::Options::new().robust_buffer_access(lot.is_multiple_of(5));
    if let Ok(shader) = Shader::from_spirv(bytes, &options) {
        use_shader(&shader, lot);
    }
}

/// A shader that was accepted can be written and read back, and compiles without a fault. `lot` picks
/// the target.
fn use_shader(shader: &Shader, lot: usize) {
    let blocks = shader.ir().functions().flat_map(|function| function.blocks.values());
    if blocks.map(|block| block.insts.len()).sum::<usize>() > MAX_COMPILED_INSTRUCTIONS {
        return;
    }
    Shader::from_ron(&shader.to_ron()).expect("a written shader reads back");
    let options = Options::new(sm(lot)).max_regs(lot.is_multiple_of(7).then_some(24)).check(true);
    match compile(shader, &options) {
        Ok(compiled) => drop((compiled.interface(), compiled.cubin())),
        Err(error) => assert_ne!(error.kind(), ErrorKind::Fault, "{error}"),
    }
}

pub fn cubin(bytes: &[u8]) {
    for kernel in sassafras_cubin::read(bytes).unwrap_or_default() {
        list(kernel.sm, &kernel.code);
        _ = Device::simulator(kernel.sm).load_cubin(bytes);
    }
}

/// The first byte picks the SM version.
pub fn code(bytes: &[u8]) {
    if let Some((&lot, code)) = bytes.split_first() {
        let sm = sm(lot.into());
        list(sm, code);
        _ = Device::simulator(sm).load(&Code::new(code, 255, [32, 1, 1]));
    }
}

/// Code that decodes has a listing, and encodes to something that means the same.
fn list(sm: Sm, code: &[u8]) {
    let Ok(instructions) = decode_all(sm, code) else { return };
    let text = listing(sm, &instructions);
    let encoded = encode_all(sm, &instructions).expect("what was decoded can be encoded");
    assert_eq!(decode_all(sm, &encoded).as_ref(), Ok(&instructions), "{text}");
}

/// The bytes are tried as a cache's data, and then as its entries, behind a checksum that holds.
pub fn cache(bytes: &[u8]) {
    let (properties, device) = (vk::PhysicalDeviceProperties::default(), Device::simulator(sm(0)));
    let sealed = Cache::new(&properties, bytes).seal(bytes);
    let cache = Cache::new(&properties, &sealed);
    for executable in cache.entries().values() {
        _ = executable.load(&device);
    }
    let (data, is_whole) = cache.data(usize::MAX);
    assert!(is_whole);
    assert_eq!(Cache::new(&properties, &data).entries(), cache.entries());
}

fn sm(lot: usize) -> Sm {
    Sm::ALL[lot % Sm::ALL.len()]
}
