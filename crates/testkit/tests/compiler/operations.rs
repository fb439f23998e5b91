//! Every operation of every type, with its operands in every kind of place, and every kind of access.

use fastrand::Rng;
use sassafras::{Options, Shader, Sm, compile};
use sassafras_ir::Arith::*;
use sassafras_ir::{
    Access, Arith, AtomicOp, Axis, Bits, Builder, Builtin, FloatMode, Narrow, ParamType, Sharing,
    Slot, Source, Space, Stage, Type, float,
};
use sassafras_isa::{Mod, Opcode};
use sassafras_sim::Order;
use sassafras_workload::{Arg, Outcome, Work, Workload};
use strum::VariantArray;

use crate::harness::{every_sm, simulate_in};

const LANES: usize = 32;
/// Every input and every result has this much room, and a lane has this many of each.
const SLOT_BYTES: usize = 16;
const SLOTS: usize = 128;

/// A warp that reads numbers of its own, and stores results.
pub struct Probe {
    pub builder: Builder,
    pub random: Rng,
    workload: Workload,
    inputs: Source,
    outputs: Source,
    input_count: usize,
    results: Vec<Type>,
}

/// A number that is often at an edge of what its type holds.
fn number(ty: Type, random: &mut Rng) -> u64 {
    let (edge, any) = (random.bool(), random.u64(..) & ty.mask());
    if !ty.is_float() {
        let edges = [
            0,
            1,
            2,
            7,
            8,
            16,
            31,
            32,
            33,
            0x80,
            0xffff,
            0x0100_0001,
            ty.mask() >> 1,
            ty.mask() / 2 + 1,
            ty.mask(),
        ];
        return if edge { edges[random.usize(..edges.len())] & ty.mask() } else { any };
    }
    let edges =
        [0.0, 0.5, 1.0, 1.5, 2.5, 65520.0, 2_f64.powi(31), 2_f64.powi(64), f64::INFINITY, f64::NAN];
    let size = match random.u8(..8) {
        _ if edge => float::encode(ty, edges[random.usize(..edges.len())]),
        0 => random.u64(1..1024),
        1..4 => any,
        _ => float::encode(ty, random.f64() * 4.0),
    };
    size | any & float::sign_bit(ty)
}

impl Probe {
    pub fn new(seed: u64) -> Self {
        let mut builder = Builder::new("probe", Stage::Compute { workgroup: [LANES as u32, 1, 1] });
        let lane = builder.builtin(Builtin::LocalId(Axis::X));
        let [outputs, inputs] = ["outputs", "inputs"].map(|name| {
            let buffer = builder.param(name, ParamType::Ptr);
            builder.ternary(Index, buffer, lane, (SLOTS * SLOT_BYTES) as u32).into()
        });
        let workload = Workload {
            args: vec![Arg::Buffer(0), Arg::Buffer(1)],
            buffers: vec![vec![0; LANES * SLOTS * SLOT_BYTES]; 2],
            ..Workload::new(Work::Grid([1; 3]))
        };
        Self {
            builder,
            random: Rng::with_seed(seed),
            workload,
            inputs,
            outputs,
            input_count: 0,
            results: Vec::new(),
        }
    }

    fn slot(at: usize) -> Access {
        Access::new(Space::Global, (at * SLOT_BYTES) as i32)
    }

    /// A number of each lane's own. Every other `F16` is the upper half of a word.
    pub fn varying(&mut self, ty: Type) -> Source {
        if ty == Type::Bool {
            let word = self.varying(Type::U32);
            return self.builder.binary(ULt, word, 1000_u32).into();
        }
        let at = self.input_count;
        self.input_count += 1;
        let count = if ty == Type::F16 { 1 + at % 2 } else { 1 };
        for lane in self.workload.buffers[1].chunks_mut(SLOTS * SLOT_BYTES) {
            let bits = number(ty, &mut self.random) << (16 * (count - 1));
            lane[at * SLOT_BYTES..][..8].copy_from_slice(&bits.to_le_bytes());
        }
        self.builder.load(Self::slot(at), ty, count, self.inputs)[count - 1].into()
    }

    /// A number from a bank, or with `computed` from the uniform datapath.
    pub fn uniform(&mut self, ty: Type, computed: bool) -> Source {
        let (bits, name) = (number(ty, &mut self.random), format!("p{}", self.workload.args.len()));
        let is_wide = ty.words() == 2;
        self.workload.args.push(if is_wide { Arg::Bits64(bits) } else { Arg::Bits32(bits as u32) });
        let mut word =
            self.builder.param(&name, if is_wide { ParamType::U64 } else { ParamType::U32 });
        if computed {
            let zero = self.builder.builtin(Builtin::WorkgroupId(Axis::X));
            let zero = if is_wide { self.builder.unary(ZeroExtend, zero) } else { zero };
            word = self.builder.binary(Xor, word, zero);
        }
        match ty {
            Type::Bool => self.builder.binary(INe, word, 0_u32).into(),
            _ => self.builder.with_bits(ty, word),
        }
    }

    /// An operand from any kind of place, and for a float with any sign.
    pub fn operand(&mut self, ty: Type) -> Source {
        let source = match self.random.u8(..6) {
            0 => Source::Const(ty, Bits(number(ty, &mut self.random))),
            kind @ (1 | 2) => self.uniform(ty, kind == 2),
            _ => self.varying(ty),
        };
        let signs: &[Arith] =
            [&[][..], &[], &[FNeg], &[FAbs], &[FAbs, FNeg]][self.random.usize(..5)];
        let signs = signs.iter().filter(|_| ty.is_float());
        signs.fold(source, |source, &sign| self.builder.unary(sign, source).into())
    }

    pub fn keep(&mut self, value: impl Into<Source>) {
        let mut value = value.into();
        if self.builder.type_of(value) == Type::Bool {
            value = self.builder.ternary(Select, value, 3_u32, 5_u32).into();
        }
        self.builder.store(Self::slot(self.results.len()), self.outputs, &[value]);
        self.results.push(self.builder.type_of(value));
    }

    pub fn finish(mut self) -> Probed {
        self.builder.ret(&[]);
        let shader =
            Shader::from_ir(self.builder.finish()).unwrap_or_else(|error| panic!("{error}"));
        let expected = sassafras_interp::run(shader.ir(), &self.workload)
            .unwrap_or_else(|fault| panic!("{fault}"));
        Probed { shader, workload: self.workload, results: self.results, expected }
    }
}

pub struct Probed {
    shader: Shader,
    workload: Workload,
    results: Vec<Type>,
    expected: Outcome,
}

/// Whether two results are the same, or both NaN.
pub fn is_same(ty: Type, a: u64, b: u64) -> bool {
    a == b || ty.is_float() && [a, b].iter().all(|&bits| float::decode(ty, bits).is_nan())
}

impl Probed {
    /// Asserts `agree` of each result's type, the interpreter's bits and the simulator's.
    pub fn check(&self, sm: Sm, agree: impl Fn(Type, u64, u64) -> bool) -> sassafras::Compiled {
        let fail =
            |why: &dyn std::fmt::Display| -> ! { panic!("{sm}: {why}\n{}", self.shader.to_ron()) };
        let code = compile(&self.shader, &Options::new(sm).check(true))
            .unwrap_or_else(|error| fail(&error));
        let found = simulate_in(Order::TakenFirst, &code, &self.workload)
            .unwrap_or_else(|fault| fail(&format!("{fault}\n{}", code.listing())));
        for (at, &ty) in self.results.iter().enumerate() {
            for lane in 0..LANES {
                let start = (lane * SLOTS + at) * SLOT_BYTES;
                let [expected, found] = [&self.expected, &found].map(|outcome| {
                    u64::from_le_bytes(*outcome.buffers[0][start..].first_chunk().unwrap())
                });
                if !agree(ty, expected, found) {
                    fail(&format!(
                        "result {at} of lane {lane} is {found:#x}, not {expected:#x}\n{}",
                        code.listing()
                    ));
                }
            }
        }
        code
    }
}

fn operand_types(op: Arith, generic: Type) -> impl Iterator<Item = Type> {
    op.signature()
        .operands
        .iter()
        .map(move |slot| if let Slot::Exactly(ty) = *slot { ty } else { generic })
}

/// A few uses of `op`, in each mode that changes its result.
fn uses_of(op: Arith, generic: Type, seed: u64) -> Probed {
    let mut probe = Probe::new(seed);
    let modes = [FloatMode::empty(), FloatMode::FLUSH, FloatMode::TOWARD_ZERO];
    for (round, mode) in modes.into_iter().cycle().take(6).enumerate() {
        probe.builder.float = mode;
        let operand = |ty| if round < 2 { probe.varying(ty) } else { probe.operand(ty) };
        let mut args: Vec<Source> = operand_types(op, generic).map(operand).collect();
        // Keep away from what is unspecified.
        match op {
            UDiv | URem | SDiv | SRem => {
                args[1] = probe.builder.binary(Or, args[1], Source::Const(generic, Bits(1))).into()
            }
            Index => {
                args[1] = probe.builder.binary(SShr, args[1], 1_u32).into();
                args[2] = probe.builder.binary(UShr, args[2], 1_u32).into();
            }
            PackHalves | FloatBits | DoubleBits => args.iter_mut().for_each(|arg| {
                *arg = probe
                    .builder
                    .binary(FMax, *arg, Source::float(probe.builder.type_of(*arg), -1e4))
                    .into()
            }),
            _ => {}
        }
        let result = probe.builder.arith(op, &args);
        probe.keep(result);
    }
    probe.finish()
}

#[test]
fn every_exact_operation_gives_the_interpreter_s_bits() {
    for (seed, &op) in (0..).zip(Arith::VARIANTS).filter(|(_, op)| !op.is_approximate()) {
        let generic = op.signature().generic;
        for &ty in if generic.is_empty() { &[Type::U32] } else { generic } {
            for sm in every_sm() {
                uses_of(op, ty, 1000 * seed + u64::from(sm.number())).check(sm, is_same);
            }
        }
    }
}

#[test]
fn f64_quotients_and_roots_are_within_one_unit_over_the_whole_range() {
    for (seed, op) in (0..).zip([FDiv, Rcp, Sqrt, Rsqrt]) {
        for sm in every_sm() {
            let is_near = |ty, a: u64, b: u64| {
                let is_ordinary =
                    |bits| f64::from_bits(bits).is_finite() && f64::from_bits(bits) != 0.0;
                // The interpreter rounds an inverse root twice.
                is_same(ty, a, b) || a.abs_diff(b) <= 1 + u64::from(op == Rsqrt) && is_ordinary(a)
            };
            uses_of(op, Type::F64, 1000 * seed + u64::from(sm.number())).check(sm, is_near);
        }
    }
}

#[test]
fn f16_functions_are_within_one_unit() {
    for (seed, &op) in (0..).zip(Arith::VARIANTS).filter(|(_, op)| op.is_approximate()) {
        for sm in every_sm() {
            let mut probe = Probe::new(seed);
            for _ in 0..4 {
                // Vulkan bounds the sine only for small angles.
                let most =
                    Source::float(Type::F16, if matches!(op, Sin | Cos) { 1.5 } else { 6e4 });
                let args: Vec<Source> = operand_types(op, Type::F16)
                    .map(|ty| {
                        let any = probe.operand(ty);
                        let size = probe.builder.unary(FAbs, any);
                        probe.builder.binary(FMin, size, most).into()
                    })
                    .collect();
                let result = probe.builder.arith(op, &args);
                probe.keep(result);
            }
            probe.finish().check(sm, |ty, a, b| is_same(ty, a, b) || a.abs_diff(b) == 1);
        }
    }
}

/// Each shape that an access can have.
fn shapes() -> impl Iterator<Item = (Type, usize, Option<Narrow>)> {
    let narrow = Narrow::VARIANTS.iter().map(|&narrow| (Type::U32, 1, Some(narrow)));
    narrow
        .chain((1..=4).map(|count| (Type::F16, count, None)))
        .chain([(Type::F64, 1, None), (Type::F64, 2, None)])
}

/// The address of a lane's own 16 bytes in `space`.
fn own_place(probe: &mut Probe, space: Space) -> Source {
    let builder = &mut probe.builder;
    let lane = builder.builtin(Builtin::LaneId);
    match space {
        Space::Shared => _ = builder.shader.shared.add("tile", 16 * LANES as u32, None),
        Space::Local => _ = builder.shader.local.add("array", 16 * LANES as u32, None),
        _ => return builder.binary(IAdd, probe.inputs, ((SLOTS - 1) * SLOT_BYTES) as u64).into(),
    }
    builder.binary(Shl, lane, 4_u32).into()
}

#[test]
fn narrow_and_float_accesses_move_just_their_bytes() {
    for (seed, space) in (0..).zip([Space::Global, Space::Shared, Space::Local]) {
        let mut probe = Probe::new(seed);
        let place = own_place(&mut probe, space);
        let background = [(); 4].map(|()| probe.varying(Type::U32));
        for (ty, count, narrow) in shapes() {
            let access = Access::new(space, narrow.map_or(0, |narrow| 3 * narrow.bytes() as i32))
                .with_narrow(narrow);
            let [data, kept] =
                [(); 2].map(|()| (0..count).map(|_| probe.varying(ty)).collect::<Vec<_>>());
            let guard = probe.varying(Type::Bool);
            probe.builder.store(space, place, &background);
            probe.builder.store(access, place, &data);
            probe.builder.guard_last(guard, &[]);
            let all = probe.builder.load(space, Type::U64, 2, place);
            let back = probe.builder.load(access, ty, count, place);
            let guarded = probe.builder.load(access, ty, count, place);
            probe.builder.guard_last(guard, &kept);
            all.into_iter().chain(back).chain(guarded).for_each(|value| probe.keep(value));
        }
        let probed = probe.finish();
        every_sm().for_each(|sm| _ = probed.check(sm, |_, a, b| a == b));
    }
}

#[test]
fn a_block_of_parameters_is_read_at_fixed_and_varying_places() {
    for convention in sassafras_ir::Convention::VARIANTS {
        let mut probe = Probe::new(0);
        probe.builder.shader.convention = *convention;
        let start = probe.builder.shader.add_param_block("block", 16 * LANES as u32);
        probe.workload.args.push(Arg::Block(0));
        probe.workload.blocks.push((0..16 * LANES).map(|_| probe.random.u8(..)).collect());
        let lane = probe.builder.builtin(Builtin::LaneId);
        let own: Source = probe.builder.binary(Shl, lane, 4_u32).into();
        for ((ty, count, narrow), place) in
            shapes().flat_map(|shape| [(shape, own), (shape, 32_u32.into())])
        {
            let offset = start + narrow.map_or(0, |narrow| 3 * narrow.bytes());
            let access = Access::new(Space::Params, offset as i32).with_narrow(narrow);
            probe
                .builder
                .load(access, ty, count, place)
                .into_iter()
                .for_each(|value| probe.keep(value));
        }
        let probed = probe.finish();
        every_sm().for_each(|sm| _ = probed.check(sm, |_, a, b| a == b));
    }
}

#[test]
fn f64_is_added_atomically() {
    for space in [Space::Global, Space::Shared] {
        let mut probe = Probe::new(0);
        let place = own_place(&mut probe, space);
        let lane = probe.builder.builtin(Builtin::LaneId);
        let addend = probe.builder.unary(UToF64, lane);
        probe.builder.store(space, place, &[0.1.into()]);
        let old = probe.builder.atomic(AtomicOp::FAdd, space, place, &[addend.into()]);
        let new = probe.builder.load(space, Type::F64, 1, place)[0];
        [old, new].into_iter().for_each(|value| probe.keep(value));
        let probed = probe.finish();
        every_sm().for_each(|sm| _ = probed.check(sm, |_, a, b| a == b));
    }
}

#[test]
fn sharing_sets_a_load_s_order_and_keeps_one_that_nothing_uses() {
    for (sharing, suffix) in [
        (Sharing::ReadOnly, None),
        (Sharing::Coherent, Some(Mod::Gpu)),
        (Sharing::Volatile, Some(Mod::Sys)),
    ] {
        let mut probe = Probe::new(0);
        probe.builder.load(Probe::slot(0).with_sharing(sharing), Type::U32, 1, probe.inputs);
        let used =
            probe.builder.load(Probe::slot(1).with_sharing(sharing), Type::U32, 1, probe.inputs)[0];
        probe.keep(used);
        let probed = probe.finish();
        for sm in every_sm() {
            let code = probed.check(sm, is_same);
            let loads: Vec<_> =
                code.launch().shader.code.iter().filter(|it| it.opcode == Opcode::Ldg).collect();
            assert_eq!(loads.len(), 1 + usize::from(suffix.is_some()));
            assert!(loads.iter().all(|load| load.mods.has(suffix.unwrap_or(Mod::Constant))));
        }
    }
}
