use sassafras::build::{Arith, Axis, Kernel, Memory};
use sassafras::device::{Device, Launch};
use sassafras::{Options, Sm, compile};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // out[i] = i * i
    let mut kernel = Kernel::new("squares", [32, 1, 1]);
    let (out, i) = (kernel.pointer("out"), kernel.global_id(Axis::X));
    let address = kernel.ternary(Arith::Element, out, i, 4);
    let square = kernel.binary(Arith::IMul, i, i);
    kernel.store(Memory::Global, address, square);

    // `Device::gpu()` would run it on the hardware.
    let device = Device::simulator(Sm::Sm86);
    let compiled = compile(&kernel.finish()?, &Options::new(device.sm()).check(true))?;
    print!("{}", compiled.listing());

    let launch = Launch::new([2, 1, 1]).buffer([0; 4 * 64]);
    let buffers = device.launch(&compiled.cubin()?, &launch)?;
    assert_eq!(buffers[0][4 * 63..], u32::to_le_bytes(63 * 63));
    Ok(())
}
