//! Kernels that are built by calls.

use sassafras::build::{Arith, AtomicOp, Axis, Kernel, Memory, Scope, Shuffle, Type, Vote};
use sassafras::device::{Device, Launch};
use sassafras::{ErrorKind, Options, Shader, Sm, compile};

/// The words of the launch's first buffer, which must be the same on every SM.
fn run(kernel: Kernel, launch: &Launch) -> Vec<u32> {
    let shader = Shader::from_ron(&kernel.finish().unwrap().to_ron()).unwrap();
    let mut results = Sm::ALL.iter().map(|&sm| {
        let cubin = compile(&shader, &Options::new(sm).check(true)).unwrap().cubin().unwrap();
        Device::simulator(sm).launch(&cubin, launch).unwrap().remove(0)
    });
    let first = results.next().unwrap();
    assert!(results.all(|other| other == first));
    first.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn a_loop_carries_its_parameters() {
    let mut kernel = Kernel::new("powers", [8, 1, 1]);
    let (out, base) = (kernel.pointer("out"), kernel.param("base", Type::F32));
    let (id, cell) = (kernel.global_id(Axis::X), kernel.local("cell", 4));
    let [head, body, done] = [(); 3].map(|()| kernel.block());
    let round = kernel.block_param(head, Type::U32);
    kernel.store(Memory::Local, cell, 1.0_f32);
    kernel.jump(head, &[0.into()]);

    kernel.switch_to(head);
    let power = kernel.load(Memory::Local, Type::F32, cell);
    let goes_on = kernel.binary(Arith::ULt, round, id);
    kernel.branch(goes_on, body, done);

    kernel.switch_to(done);
    let address = kernel.ternary(Arith::Element, out, id, 4);
    let whole = kernel.unary(Arith::FToU, power);
    kernel.store(Memory::Global, address, whole);
    kernel.exit();

    kernel.switch_to(body);
    let product = kernel.binary(Arith::FMul, power, base);
    kernel.store(Memory::Local, cell, product);
    let next = kernel.binary(Arith::ISub, round, -1);
    kernel.jump(head, &[next]);

    let launch = Launch::new([1, 1, 1]).buffer([0; 32]).f32(3.0);
    assert_eq!(run(kernel, &launch), [1, 3, 9, 27, 81, 243, 729, 2187]);
}

#[test]
fn threads_work_together() {
    let mut kernel = Kernel::new("together", [64, 1, 1]);
    let (out, tile) = (kernel.pointer("out"), kernel.shared("tile", 256));
    let (id, lane) = (kernel.local_id(Axis::X), kernel.lane_id());
    let mirrored = kernel.binary(Arith::Xor, id, 63);
    let [own, other] = [id, mirrored].map(|index| {
        let offset = kernel.binary(Arith::Shl, index, 2);
        kernel.binary(Arith::IAdd, tile, offset)
    });
    kernel.store(Memory::Shared, own, id);
    kernel.fence(Scope::Workgroup);
    kernel.barrier();
    let read = kernel.load(Memory::Shared, Type::U32, other);
    let is_low = kernel.binary(Arith::ULt, lane, 3);
    let terms = [
        kernel.shuffle(Shuffle::Index, read, 0),
        kernel.vote(Vote::Ballot, is_low),
        kernel.workgroup_id(Axis::X),
        kernel.workgroup_count(Axis::X),
    ];
    for (index, term) in (0..).zip(terms) {
        let address = kernel.ternary(Arith::Element, out, index, 4);
        kernel.atomic(AtomicOp::Add, Memory::Global, address, &[term]);
    }
    let sums = run(kernel, &Launch::new([2, 1, 1]).buffer([0; 16]));
    assert_eq!(sums, [2 * 32 * (63 + 31), 128 * 0b111, 64, 128 * 2]);
}

#[test]
fn a_mistake_is_reported_at_its_call() {
    let mut other = Kernel::new("other", [1, 1, 1]);
    let (value, block) = (other.lane_id(), other.block());
    type Mistake<'a> = &'a dyn Fn(&mut Kernel);
    let mistakes: [(u32, Mistake, &str); 7] = [
        (line!(), &|it| _ = it.binary(Arith::IAdd, 1, 2.0_f32), "F32"),
        (line!(), &|it| _ = it.unary(Arith::Select, true), "Select"),
        (line!(), &|it| _ = it.param("flag", Type::Bool), "cannot be Bool"),
        (line!(), &|it| it.store(Memory::Global, 4, 1), "U64"),
        (line!(), &|it| _ = it.atomic(AtomicOp::Add, Memory::Global, 0_u64, &[]), "operand"),
        (line!(), &|it| _ = it.unary(Arith::Not, value), "another kernel's"),
        (line!(), &|it| it.switch_to(block), "another kernel's"),
    ];
    for (line, make, cause) in mistakes {
        let mut kernel = Kernel::new("wrong", [1, 1, 1]);
        make(&mut kernel);
        let error = kernel.finish().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Invalid);
        assert!(error.to_string().starts_with(&format!("{}:{line}:", file!())), "{error}");
        assert!(error.message().contains(cause), "{error}");
    }
}
