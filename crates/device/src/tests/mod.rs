use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use sassafras_cubin::{Kernel, Param};
use sassafras_isa::{Arg, Instruction, Mod, Opcode, Operand, Reg, encode_all};
use sassafras_sm::RegFile;

use super::*;

const SM: Sm = Sm::Sm90;

fn instruction(opcode: Opcode, results: &[Reg], sources: &[Arg]) -> Instruction {
    let mut instruction = Instruction::new(opcode);
    instruction.results.extend(results.iter().copied());
    instruction.sources.extend(sources.iter().copied());
    instruction.control.stall = 15;
    instruction
}

fn always() -> Arg {
    Reg::zero(RegFile::P).into()
}

/// A kernel that stores its first argument through its second, and then runs `last`.
fn cubin(last: Instruction) -> Vec<u8> {
    let [value, low, high] = [0, 2, 3].map(|index| Reg::new(RegFile::R, index));
    let param = |offset| Operand::Bank { bank: 0, offset: i32::from(SM.cuda().params) + offset };
    let mov = |to, offset| instruction(Opcode::Mov, &[to], &[param(offset).into()]);
    let access = [low.into(), Operand::Imm(0).into(), Reg::zero(RegFile::UR).into(), value.into()];
    let mut store = instruction(Opcode::Stg, &[], &access);
    store.mods = Mod::Strong | Mod::Gpu;
    let code = encode_all(SM, &[mov(value, 0), mov(low, 8), mov(high, 12), store, last]).unwrap();
    sassafras_cubin::write(&Kernel {
        name: "store".to_owned(),
        sm: SM,
        code,
        gprs: 8,
        workgroup: Some([4, 5, 6]),
        params: vec![Param { offset: 0, size: 4 }, Param { offset: 8, size: 8 }],
        ..Kernel::default()
    })
}

fn store() -> Vec<u8> {
    cubin(instruction(Opcode::Exit, &[], &[always()]))
}

fn launch(value: u32, bytes: usize) -> Launch {
    Launch::new([1, 2, 3]).u32(value).buffer(vec![9; bytes])
}

#[test]
fn the_simulator_runs_faults_hangs_and_refuses() {
    let device = Device::simulator(SM);
    assert_eq!(device.launch(&store(), &launch(7, 5)), Ok(vec![vec![7, 0, 0, 0, 9]]));
    assert_eq!(device.launch(&store(), &launch(7, 3)).unwrap_err().kind(), ErrorKind::Fault);
    let spin = cubin(instruction(Opcode::Bra, &[], &[Operand::Target(4).into(), always()]));
    assert_eq!(device.launch(&spin, &launch(7, 4)).unwrap_err().kind(), ErrorKind::Hang);
    let refusal = Device::simulator(Sm::Sm86).launch(&store(), &launch(7, 4)).unwrap_err();
    assert_eq!(refusal.to_string(), "the code was refused: it is for SM90, not SM86");
}

#[test]
fn a_launch_must_fit_its_kernel() {
    for (cubin, launch, problem) in [
        (b"not a cubin".to_vec(), launch(7, 4), "ELF"),
        (store(), launch(7, 4).u32(1), "takes 2 arguments, not 3"),
        (store(), Launch::new([1; 3]).u64(7).buffer([0; 4]), "argument 0 has 8 bytes, not 4"),
        (
            store(),
            Launch::new([1; 3]).bytes([0; 5]).buffer([0; 4]),
            "argument 0 has 5 bytes, not 4",
        ),
        (store(), launch(7, 4).kernel("load"), "no kernel \"load\""),
        (store(), launch(7, 4).workgroup([1; 3]), "workgroups of [4, 5, 6]"),
    ] {
        let error = Device::simulator(SM).launch(&cubin, &launch).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Invalid && error.to_string().contains(problem),
            "{error}"
        );
    }
}

#[test]
fn constants_must_fit_a_bank_of_their_own() {
    let exit = encode_all(SM, &[instruction(Opcode::Exit, &[], &[always()])]).unwrap();
    let load = |bank, words| {
        let code = Code::new(&exit, 8, [1; 3]).constants(bank, &vec![0; words]);
        Device::simulator(SM).load(&code).err().map(|error| error.kind())
    };
    let invalid = Some(ErrorKind::Invalid);
    assert_eq!([load(3, 1 << 14), load(3, 1 << 14 | 1), load(0, 1)], [None, invalid, invalid]);
}

/// The crate promises that any thread may use any of these.
const _: fn() = || {
    fn shared<T: Send + Sync>() {}
    shared::<(Device, Allocation, crate::Kernel, Handle, Error)>();
    shared::<(Code, Dispatch, Launch, Image, View, Sampler)>();
};

#[test]
fn a_missing_driver_is_unavailable() {
    let library = tempfile::tempdir().unwrap().path().join("absent");
    assert_eq!(Gpu::open(library.as_ref()).err().unwrap().kind(), ErrorKind::Unavailable);
}

/// Builds the stand-in for libcuda in `folder`.
fn mock(folder: &Path) -> PathBuf {
    let library = folder.join(libloading::library_filename("mock"));
    let status = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2024", "--crate-type=cdylib", "--allow=unused_unsafe", "-o"])
        .arg(&library)
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/src/tests/mock_libcuda.rs"))
        .status();
    assert!(status.unwrap().success());
    library
}

#[test]
fn memory_and_kernels_last_from_one_dispatch_to_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let gpu = Device::open(mock(folder.path()).as_ref()).unwrap();
    for device in [&gpu, &Device::simulator(SM), &Device::simulator(SM).checks(false)] {
        let (memory, kernel) = (device.allocate(13).unwrap(), device.load_cubin(&store()).unwrap());
        memory.write(9, &[1, 2, 3]).unwrap();
        let params =
            |value: u64, offset| [value, memory.address() + offset, 0].map(u64::to_le_bytes);
        let run = |params: &[u8]| {
            device.timed_dispatch(&kernel, &Dispatch::new([1, 2, 3]).params(params))
        };
        run(params(5, 0).as_flattened()).unwrap();
        let time = run(params(6, 4).as_flattened()).unwrap();
        assert!(device.is_simulator() || time == Duration::from_millis(250));
        let mut bytes = [9; 13];
        memory.read(0, &mut bytes).unwrap();
        assert_eq!(bytes, [5, 0, 0, 0, 6, 0, 0, 0, 0, 1, 2, 3, 0]);
        assert_eq!(run(&[0; 15]).unwrap_err().kind(), ErrorKind::Invalid);
        assert_eq!(memory.read(1, &mut bytes).unwrap_err().kind(), ErrorKind::Invalid);
        assert_eq!(memory.write(usize::MAX, &[0]).unwrap_err().kind(), ErrorKind::Invalid);
        assert_eq!(device.allocate(usize::MAX).unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
    assert_eq!(gpu.allocate(1 << 21).unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert_eq!(gpu.load(&Code::new(&[], 8, [1; 3])).unwrap_err().kind(), ErrorKind::Refused);
    assert_eq!(gpu.sampler(&Sampler::new()).unwrap_err().kind(), ErrorKind::Unavailable);
    let foreign = Device::simulator(SM).load_cubin(&store()).unwrap();
    let refusal = gpu.dispatch(&foreign, &Dispatch::new([1; 3]).params(&[0; 16])).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Invalid);
}

#[test]
fn the_driver_path_tells_refusals_faults_and_hangs_apart() {
    let folder = tempfile::tempdir().unwrap();
    let library = mock(folder.path());

    // The mock keeps its state for each thread. A good launch follows the one under test.
    let outcomes = |value| {
        let run = || {
            let device = Device::open(library.as_ref()).unwrap();
            assert_eq!(device.sm(), SM);
            [value, 7]
                .map(|value| device.launch(&store(), &launch(value, 5).timeout(Duration::ZERO)))
        };
        thread::scope(|scope| scope.spawn(run).join().unwrap())
    };
    let kinds = |value| outcomes(value).map(|outcome| outcome.err().map(|error| error.kind()));
    assert_eq!(outcomes(8), [Ok(vec![vec![8, 0, 0, 0, 9]]), Ok(vec![vec![7, 0, 0, 0, 9]])]);
    assert_eq!(kinds(0xbad0), [Some(ErrorKind::Refused), None]);
    assert_eq!(kinds(0xbad1), [Some(ErrorKind::Fault), Some(ErrorKind::Unavailable)]);
    assert_eq!(kinds(0xbad2), [Some(ErrorKind::Hang), Some(ErrorKind::Unavailable)]);
    let [fault, _] = outcomes(0xbad1);
    let message = "the kernel faulted: cuStreamQuery returned CUDA_ERROR_ILLEGAL_ADDRESS";
    assert_eq!(fault.unwrap_err().to_string(), message);
}
