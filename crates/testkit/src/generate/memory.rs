//! Loads, stores and atomics, in windows of memory where no other thread interferes.

use sassafras_ir::{
    Access, Arith, AtomicOp, Bits, Narrow, ParamType, Scope, Sharing, Source, Space, Type, Value,
    Variable,
};
use sassafras_workload::Arg;
use strum::VariantArray;

use super::Generator;

/// The size of a thread's own window in each space.
const OWN_BYTES: u32 = 32;
/// A thread's part of the output buffer: its window, then its checksum.
const OUTPUT_STRIDE: u32 = OWN_BYTES + 16;
const TABLE_BYTES: u32 = 512;

/// Offsets on both sides of the limits of the instructions' fields.
const FAR_OFFSETS: &[i32] = &[
    4,
    -4,
    -16,
    256,
    0x7ff0,
    0x7ffc,
    0x8000,
    -0x8000,
    -0x8004,
    0xfffc,
    0x1_0000,
    0x7f_fff0,
    0x7f_fffc,
    0x80_0000,
    -0x80_0000,
    -0x80_0004,
    0x100_0000,
    i32::MAX,
    i32::MIN,
];

/// Bytes whose every word is defined. The size is a power of two, and the base is aligned to 16.
#[derive(Clone, Copy)]
pub(super) struct Window {
    space: Space,
    base: Source,
    bytes: u32,
    /// All threads see the same bytes.
    is_common: bool,
}

#[derive(Clone, Default)]
pub(super) struct Windows {
    /// The first is the thread's part of the output buffer.
    all: Vec<Window>,
    /// The address of a cell of 8 bytes for each atomic operation and width.
    totals: Option<Source>,
    /// The address of thread 0's shared window.
    shared_start: Option<u32>,
}

/// What one access moves.
#[derive(Clone, Copy)]
struct Shape {
    ty: Type,
    count: u32,
    narrow: Option<Narrow>,
}

impl Windows {
    /// How many bytes of the output buffer each invocation has.
    pub const STRIDE: u32 = OUTPUT_STRIDE;

    /// The address of the invocation's part of the output buffer.
    pub fn output(&self) -> Source {
        self.all[0].base
    }
    /// The addresses, which are values of the current function.
    pub fn bases_mut(&mut self) -> impl Iterator<Item = &mut Source> {
        self.all.iter_mut().map(|window| &mut window.base).chain(&mut self.totals)
    }
}

impl Generator {
    pub(super) fn declare_memory(&mut self, invocation: Source, invocations: u32) {
        let contents = self.bytes(invocations * OUTPUT_STRIDE);
        let output = self.buffer("output", contents);
        let base = self.builder.ternary(Arith::Element, output, invocation, OUTPUT_STRIDE);
        self.add_window(Space::Global, base, false);
        if self.chance(60) {
            let contents = self.bytes(TABLE_BYTES);
            let input = self.buffer("input", contents);
            self.add_window(Space::Global, input, true);
        }
        if self.chance(50) {
            let cells = vec![0; AtomicOp::VARIANTS.len() * 16];
            self.windows.totals = Some(self.buffer("totals", cells));
        }
        if self.chance(30) {
            let words = self.words(TABLE_BYTES / 4);
            self.builder.shader.add_constants("first", &words[..3], None);
            let table = self.builder.shader.add_constants("table", &words, None);
            self.add_window(Space::Constant, table, true);
        }
        if self.is_rich && self.chance(40) {
            let contents = self.bytes(TABLE_BYTES);
            self.workload.args.push(Arg::Block(self.workload.blocks.len()));
            self.workload.blocks.push(contents);
            let block = self.builder.shader.add_param_block("root", TABLE_BYTES);
            self.add_window(Space::Params, block, true);
        }
        if !self.is_kernel && self.chance(25) {
            self.declare_uniform_blocks();
        }
        if self.chance(25) {
            self.builder.shader.local.add("unused", self.rng.u32(1..9) * 4, None);
            let array = self.builder.shader.local.add("array", OWN_BYTES, None);
            self.add_filled_window(Space::Local, array.into());
        }
        if let Some(threads) = self.builder.shader.stage.threads().filter(|_| self.chance(35)) {
            self.builder.shader.shared.add("unused", self.rng.u32(1..9) * 4, None);
            let start = self.builder.shader.shared.add("slots", threads * OWN_BYTES, None);
            self.windows.shared_start = Some(start);
            let base = self.shared_window_of(self.thread, start).base;
            self.add_filled_window(Space::Shared, base);
        }
    }

    fn bytes(&mut self, count: u32) -> Vec<u8> {
        self.words(count / 4).into_iter().flat_map(u32::to_le_bytes).collect()
    }

    fn buffer(&mut self, name: &str, contents: Vec<u8>) -> Source {
        self.workload.args.push(Arg::Buffer(self.workload.buffers.len()));
        self.workload.buffers.push(contents);
        let (index, pointer) =
            (self.builder.shader.params.len(), self.builder.param(name, ParamType::Ptr));
        if self.is_rich && self.chance(60) {
            self.builder.shader.params[index].align_log2 = 4;
        }
        pointer.into()
    }

    fn declare_uniform_blocks(&mut self) {
        for block in 0..self.rng.u8(1..=2) {
            let name = format!("block{block}");
            self.builder.shader.uniforms.push(Variable {
                name,
                offset: 0,
                bytes: TABLE_BYTES,
                pos: None,
            });
            let contents = self.bytes(TABLE_BYTES);
            self.workload.uniforms.push(contents);
            self.add_window(Space::Uniform(block), 0u32, true);
        }
    }

    fn add_window(&mut self, space: Space, base: impl Into<Source>, is_common: bool) {
        let bytes = if is_common { TABLE_BYTES } else { OWN_BYTES };
        self.windows.all.push(Window { space, base: base.into(), bytes, is_common });
    }

    fn add_filled_window(&mut self, space: Space, base: Source) {
        self.add_window(space, base, false);
        for offset in (0..OWN_BYTES as i32).step_by(16) {
            let data = self.components(Type::U32, 4);
            self.builder.store(Access::new(space, offset), base, &data);
        }
    }

    fn shared_window_of(&mut self, thread: Source, start: u32) -> Window {
        let offset = self.builder.binary(Arith::IMul, thread, OWN_BYTES);
        let base = self.builder.binary(Arith::IAdd, offset, start).into();
        Window { space: Space::Shared, base, bytes: OWN_BYTES, is_common: false }
    }

    pub(super) fn store_checksum(&mut self, checksum: Source) {
        let access = Access::new(Space::Global, OWN_BYTES as i32);
        self.builder.store(access, self.windows.all[0].base, &[checksum]);
    }

    fn window(&mut self, fits: impl Fn(&Window) -> bool) -> Option<Window> {
        let all = &self.windows.all[usize::from(self.has_helpers)..];
        let windows: Vec<_> = all.iter().copied().filter(fits).collect();
        (!windows.is_empty()).then(|| self.one_of(&windows))
    }

    /// Some aligned place for `bytes` in the window, as an offset and an address.
    fn address(&mut self, window: Window, bytes: u32, uniform: bool) -> (Access, Source) {
        let Window { space, mut base, .. } = window;
        let (ty, alignment) = (space.address_type(), bytes.next_power_of_two());
        let mut place = (self.rng.u32(..window.bytes) & !(alignment - 1)) as i32;
        if self.chance(50) {
            // The index reaches over half of the window, and the constant part over the other half.
            let half = window.bytes / 2;
            place &= half as i32;
            let index = self.value(Type::U32, uniform);
            let index = self.builder.binary(Arith::And, index, half / alignment - 1);
            base = Source::Value(if ty == Type::U64 {
                self.builder.ternary(Arith::Element, base, index, alignment)
            } else {
                let scaled = self.builder.binary(Arith::Shl, index, alignment.ilog2());
                self.builder.binary(Arith::IAdd, base, scaled)
            });
        }
        let offset = if self.chance(25) { self.one_of(FAR_OFFSETS) } else { place };
        let rest = (i64::from(place) - i64::from(offset)) as u64 & ty.mask();
        if let Some(constant) = base.constant() {
            base = Source::Const(ty, Bits(constant.wrapping_add(rest) & ty.mask()));
        } else if rest != 0 {
            base = self.builder.binary(Arith::IAdd, base, Source::Const(ty, Bits(rest))).into();
        }
        (Access::new(space, offset), base)
    }

    fn shape(&mut self) -> Shape {
        if self.is_rich && self.chance(30) {
            return Shape { ty: Type::U32, count: 1, narrow: Some(self.one_of(Narrow::VARIANTS)) };
        }
        let ty = self.data_type();
        Shape { ty, count: self.rng.u32(1..=(128 / ty.bits()).min(4)), narrow: None }
    }

    /// As [`Self::address`]. In a rich program the access also makes promises, which are true.
    fn place(&mut self, window: Window, shape: Shape, uniform: bool) -> (Access, Source) {
        let bytes = Access::from(window.space)
            .with_narrow(shape.narrow)
            .bytes(shape.ty, shape.count as usize);
        let (mut access, address) = self.address(window, bytes, uniform);
        if self.is_rich && self.chance(60) {
            let alignment = bytes.next_power_of_two() | access.offset as u32;
            access.align_log2 = alignment.trailing_zeros() as u8;
            // Each window is in the second variable of its space, or in a buffer of its own.
            access.alias_set =
                if window.space == Space::Global && window.is_common { 1 } else { 2 };
            access.sharing = match (window.space, self.rng.u32(..8)) {
                (Space::Global | Space::Shared, 0) => Sharing::Coherent,
                (Space::Global | Space::Shared, 1) => Sharing::Volatile,
                (Space::Global, _) if window.is_common => Sharing::ReadOnly,
                _ => Sharing::Private,
            };
        }
        (access.with_narrow(shape.narrow), address)
    }

    fn components(&mut self, ty: Type, count: u32) -> Vec<Source> {
        let mut components = Vec::new();
        for _ in 0..count {
            let repeats = !components.is_empty() && self.chance(25);
            let uniform = self.wants_uniform();
            let component =
                if repeats { self.one_of(&components) } else { self.operand(ty, uniform) };
            components.push(self.observable(component));
        }
        components
    }

    /// Keeps most components of a result, and leaves the others dead.
    pub(super) fn keep_some(&mut self, components: &[Value], uniform: bool) {
        for &component in components {
            if self.chance(80) {
                self.keep(component, uniform);
            }
        }
    }

    pub(super) fn load(&mut self) {
        if let Some(window) = self.window(|_| true) {
            self.load_from(window);
        }
    }

    fn load_from(&mut self, window: Window) {
        let shape @ Shape { ty, count, .. } = self.shape();
        let uniform = window.is_common && self.wants_uniform();
        let (access, address) = self.place(window, shape, uniform);
        let guard = self.chance(30).then(|| self.operand(Type::Bool, uniform));
        let keeps_nothing = guard.is_some() && self.chance(25);
        let kept = match guard {
            Some(_) if keeps_nothing => vec![Source::Undef(ty); count as usize],
            Some(_) => self.components(ty, count),
            None => Vec::new(),
        };
        let mut results = self.builder.load(access, ty, count as usize, address);
        if let Some(guard) = guard {
            self.builder.guard_last(guard, &kept);
            for result in results.iter_mut().filter(|_| keeps_nothing) {
                let otherwise = self.operand(ty, uniform);
                *result = self.builder.ternary(Arith::Select, guard, *result, otherwise);
            }
        }
        self.keep_some(&results, uniform);
    }

    pub(super) fn store(&mut self) {
        let Some(window) = self.window(|window| !window.is_common) else { return };
        let shape @ Shape { ty, count, .. } = self.shape();
        let uniform = self.wants_uniform();
        let (access, address) = self.place(window, shape, uniform);
        let data = self.components(ty, count);
        let guard = self.chance(30).then(|| self.operand(Type::Bool, uniform));
        self.builder.store(access, address, &data);
        if let Some(guard) = guard {
            self.builder.guard_last(guard, &[]);
        }
        if window.space != Space::Global && self.chance(50) {
            self.load_from(window);
        }
    }

    /// Stores a vector with a hole, reads the rest back, and then fills the hole.
    pub(super) fn partly_undefined_vector(&mut self) {
        let hidden = |window: &Window| matches!(window.space, Space::Local | Space::Shared);
        let Some(Window { space, base, .. }) = self.window(hidden) else { return self.store() };
        let count = self.rng.u32(2..=4);
        let mut data = self.components(Type::U32, count);
        let hole = self.below(data.len());
        let filling = std::mem::replace(&mut data[hole], Source::Undef(Type::U32));
        self.builder.store(space, base, &data);
        let mut results = self.builder.load(space, Type::U32, data.len(), base);
        results.remove(hole);
        self.keep_some(&results, false);
        self.builder.store(Access::new(space, hole as i32 * 4), base, &[filling]);
    }

    pub(super) fn small_integer(&mut self, ty: Type) -> Source {
        let word = self.value(Type::U32, false);
        let word = self.builder.binary(Arith::And, word, 15u32);
        self.builder.unary(if ty == Type::F64 { Arith::UToF64 } else { Arith::UToF }, word).into()
    }

    fn atomic_operand(&mut self, op: AtomicOp) -> Source {
        if op == AtomicOp::FAdd {
            let ty = if self.is_rich && self.chance(40) { Type::F64 } else { Type::F32 };
            return self.small_integer(ty);
        }
        let (ty, uniform) = (self.one_of(&[Type::U32, Type::U64]), self.wants_uniform());
        self.operand(ty, uniform)
    }

    /// Any atomic, on memory that only this thread uses, so that its result is certain.
    pub(super) fn own_atomic(&mut self) {
        let fits = |window: &Window| !window.is_common && window.space != Space::Local;
        let Some(window) = self.window(fits) else { return };
        let op = self.one_of(AtomicOp::VARIANTS);
        let mut operands = vec![self.atomic_operand(op)];
        let ty = self.builder.type_of(operands[0]);
        let (access, address) = self.address(window, ty.bits() / 8, false);
        if op == AtomicOp::FAdd {
            let start = self.small_integer(ty);
            self.builder.store(access, address, &[start]);
        } else if op == AtomicOp::CompareExchange {
            let (actual, matches) =
                (self.builder.load(access, ty, 1, address)[0], self.condition());
            let expected = self.builder.ternary(Arith::Select, matches, actual, operands[0]);
            operands.insert(0, expected.into());
        }
        let old = self.builder.atomic(op, access, address, &operands);
        let new = self.builder.load(access, ty, 1, address)[0];
        self.keep_some(&[old, new], false);
    }

    fn commuting_atomic(&mut self) -> (usize, AtomicOp) {
        let index = self.below(AtomicOp::VARIANTS.len());
        let op = AtomicOp::VARIANTS[index];
        if op.arith().is_some() { (index, op) } else { self.commuting_atomic() }
    }

    /// An atomic of all threads on one cell, whose final value does not depend on their order.
    pub(super) fn contended_atomic(&mut self) {
        let Some(totals) = self.windows.totals else { return self.own_atomic() };
        let (index, op) = self.commuting_atomic();
        let operand = self.atomic_operand(op);
        let cell = 2 * index as i32 + i32::from(self.builder.type_of(operand).bits() == 64);
        self.builder.atomic(op, Access::new(Space::Global, cell * 8), totals, &[operand]);
    }

    pub(super) fn fence(&mut self) {
        let scope =
            self.one_of(&Scope::VARIANTS[usize::from(!self.is_rich || self.in_irreducible)..]);
        self.builder.fence(scope);
    }

    /// Reads another thread's shared window between barriers, at times after all have changed it.
    pub(super) fn share_with_workgroup(&mut self) {
        let threads = self.builder.shader.stage.threads().filter(|_| self.scope.converged);
        let Some((threads, start)) = threads.zip(self.windows.shared_start) else {
            return self.load();
        };
        let other = self.value(Type::U32, false);
        let other = self.builder.binary(Arith::And, other, (1u32 << threads.ilog2()) - 1);
        let window = self.shared_window_of(other.into(), start);
        self.builder.barrier();
        let (_, op) = self.commuting_atomic();
        if op != AtomicOp::FAdd && self.chance(50) {
            let operand = self.atomic_operand(op);
            let (access, address) = self.address(window, 8, false);
            self.builder.atomic(op, access, address, &[operand]);
            self.builder.barrier();
        }
        self.load_from(window);
        self.builder.barrier();
    }
}
