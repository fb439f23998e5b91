//! Loads, stores, atomics and fences.
//!
//! An access has one row for a plain address and more for those that name a uniform register.

use sassafras_sm::{Pipe, RegFile};

use super::*;
use crate::Mod::*;
use crate::field::{NAMES_UNIFORM, bits};
use crate::row::{Choice, Rule, entry, row};

const SIZES: &[Choice] = &[
    (&[], 4, ""), (&[U8], 0, ".U8"), (&[S8], 1, ".S8"), (&[U16], 2, ".U16"), (&[S16], 3, ".S16"),
    (&[B64], 5, ".64"), (&[B128], 6, ".128"), (&[B128, U], 7, ".U.128"),
];
pub const SIZE: Suffix = suffix(73, SIZES.split_at(7).0);
const OLD_LOAD_SIZE: Suffix = suffix(73, SIZES).on(BEFORE_AMPERE);
const SIZE_TO_64: Suffix = suffix(73, SIZES.split_at(6).0);
const SCALE: Suffix = suffix(78, &[(&[], 0, ""), (&[X4], 1, ""), (&[X8], 2, ""), (&[X16], 3, "")]).on(UNIFORM);
const WITH_UNIFORM: Suffix = fixed!(NAMES_UNIFORM, 1);
/// A 64-bit address, and the usual eviction priority.
const GLOBAL: Suffix = fixed!(72, 1 | 1 << 12, ".E");
/// The usual eviction priority.
const KEEP: Suffix = fixed!(84, 1);
const NO_FAULT_PREDICATE: Suffix = fixed!(81, 7);

// The strong orders come first, then the weak one, then the one for constant data.
const OLD_ORDERS: &[Choice] = &[
    (&[Strong, Cta], 8, ".STRONG.CTA"), (&[Strong, Gpu], 10, ".STRONG.GPU"),
    (&[Strong, Sys], 11, ".STRONG.SYS"), (&[], 7, ".SYS"), (&[Constant], 3, ".CONSTANT.SYS"),
];
const ORDERS: &[Choice] = &[
    (&[Strong, Cta], 5, ".STRONG.SM"), (&[Strong, Gpu], 7, ".STRONG.GPU"),
    (&[Strong, Sys], 10, ".STRONG.SYS"), (&[], 0, ""), (&[Constant], 4, ".CONSTANT"),
];

/// The first `count` orders: before SM80, and from it.
pub const fn orders(count: usize) -> [Suffix; 2] {
    [suffix(77, OLD_ORDERS.split_at(count).0).on(BEFORE_AMPERE), suffix(77, ORDERS.split_at(count).0).on(AMPERE)]
}

/// The suffixes of a global access, followed by its order.
macro_rules! global {
    ($orders:expr; $($suffix:expr),*) => { &[GLOBAL, $($suffix,)* orders($orders)[0], orders($orders)[1]] };
}
// How many of the orders each kind of access can have.
pub const ATOMIC: usize = 3;
pub const STORE: usize = 4;
const LOAD: usize = 5;

const DESCRIPTORS: Versions = with(Features::MEMORY_DESCRIPTORS);
/// The versions on which ptxas adds a uniform pair to a global address.
const BASES: Versions = UNIFORM.without(Features::MEMORY_DESCRIPTORS);
/// The uniform pair is a descriptor, and the address is a pair.
const DESCRIBED: Suffix = fixed!(76, 1 | 3 << 14);
/// The uniform pair is added to the address.
const BASED: Suffix = suffix(90, &[(&[Base], 3, ""), (&[Base, Narrow], 2, "")]);
const ATOMG_BASED: Suffix = suffix(70, &[(&[Base], 1 | 1 << 21, ""), (&[Base, Narrow], 1 << 21, "")]);

const OPERATIONS: &[Choice] = &[
    (&[Add], 0, ".ADD"), (&[Min], 1, ".MIN"), (&[Max], 2, ".MAX"), (&[Inc], 3, ".INC"), (&[Dec], 4, ".DEC"),
    (&[And], 5, ".AND"), (&[Or], 6, ".OR"), (&[Xor], 7, ".XOR"), (&[Exch], 8, ".EXCH"),
];
pub const OPERATION: Suffix = suffix(87, OPERATIONS);
pub const REDUCTION: Suffix = suffix(87, OPERATIONS.split_at(8).0);
const OLD_TYPE: Suffix = suffix(73, &[
    (&[], 0, ""), (&[S32], 1, ".S32"), (&[U64], 2, ".64"), (&[F32], 3, ".F32.FTZ.RN"),
    (&[F16], 4, ".F16x2.RN"), (&[S64], 5, ".S64"), (&[F64], 6, ".F64.RN"),
]).on(BEFORE_HOPPER);
const TYPE: Suffix =
    suffix(73, &[(&[], 0, ""), (&[S32], 1, ".S32"), (&[U64], 2, ".64"), (&[S64], 3, ".S64")]).on(HOPPER);
const FLOAT_ADD: Suffix = suffix(73, &[
    (&[Add, F16], 0, ".ADD.F16x2.RN"), (&[Add, F32], 9, ".ADD.F32.FTZ.RN"), (&[Add, F64], 15, ".ADD.F64.RN"),
]);
const SHARED_TYPE: Suffix = suffix(73, &[(&[], 0, ""), (&[S32], 1, ".S32"), (&[U64], 2, ".64")]);
const SWAP_TYPE: Suffix = flag!(74, U64, ".64");
/// As [`DESCRIBED`], for a reduction: before SM100, and from it.
const RED_DESCRIBED: [Suffix; 2] =
    [fixed!(71, 1 | 3 << 19).on(BEFORE_BLACKWELL), fixed!(81, 1 | 3 << 9).on(BLACKWELL)];
const SPIN: Suffix = suffix(87, &[(&[Spin], 3, ".CAST.SPIN")]);

pub const TYPED_OPERATION: Rule = (has_typed_operation, "the operation does not exist for that type");

fn has_typed_operation(atomic: &Instruction) -> bool {
    let has = |suffix| atomic.mods.has(suffix);
    let operations: &[Mod] = match [F16, F32, F64, S32, S64, U64].into_iter().find(|&ty| has(ty)) {
        None => return true,
        Some(F16 | F32 | F64) => &[Add],
        Some(S32) => &[Add, Min, Max],
        Some(S64) => &[Min, Max],
        Some(_) if atomic.opcode == Opcode::Atoms => &[Exch],
        Some(_) => &[Add, Min, Max, And, Or, Xor, Exch],
    };
    operations.iter().copied().any(has)
}

const fn offset(len: u8) -> Field {
    field(S1, Kind::Imm { bits: bits(40, len), signed: true, unit: 1 }).hidden()
}

const fn uniform(at: u8) -> Field {
    register(2, at).file(RegFile::UR).hidden()
}

const fn constant(at: u8, len: u8) -> Field {
    field(S0, Kind::Bank(bits(at, len))).style(Style::Indexed)
}

const UNIFORM_DST: Field = DST.file(RegFile::UR);
const UNIFORM_INDEX: Field = register(1, 24).file(RegFile::UR).hidden();
const ADDRESS: Field = register(0, 24).style(Style::Address);
const POINTER: Field = register(0, 24).style(Style::GlobalAddress);
const OFFSET: Field = offset(24);
const NO_UNIFORM: Field = absent(2, Idle::Zero).file(RegFile::UR);
const DATA: Field = register(3, 32);
const DONE: Field = predicate_result(1, 81);
const EXPECTED: Field = register(2, 32);
const REPLACEMENT: Field = register(3, 64);

const PLAIN_LOAD: &[Field] = &[DST, ADDRESS, OFFSET, NO_UNIFORM];
const UNIFORM_LOAD: &[Field] = &[DST, ADDRESS, OFFSET, uniform(32)];
const PLAIN_STORE: &[Field] = &[ADDRESS, OFFSET, NO_UNIFORM, DATA];
const UNIFORM_STORE: &[Field] = &[ADDRESS, OFFSET, uniform(64), DATA];
const GLOBAL_LOAD: &[Field] = &[DST, POINTER, OFFSET, uniform(32)];
const GLOBAL_STORE: &[Field] = &[POINTER, OFFSET, uniform(64), DATA];
const PLAIN_ATOMIC: &[Field] = &[DONE, DST, ADDRESS, OFFSET, NO_UNIFORM, DATA];
const GLOBAL_ATOMIC: &[Field] = &[
    DONE, DST, POINTER.nonzero(DESCRIPTORS.without(Features::HOPPER_ENCODING)),
    OFFSET.on(BEFORE_BLACKWELL), offset(23).on(BLACKWELL), uniform(64), DATA,
];
const SHARED_SWAP: &[Field] = &[DST, ADDRESS, OFFSET, EXPECTED, REPLACEMENT];

const LOCAL_USE: Suffix = suffix(84, &[(&[], 1, ""), (&[Lu], 3, ".LU")]);
const BROADCAST: Suffix = flag!(76, U, ".U").on(BEFORE_AMPERE);

fn pointer(access: &Instruction) -> u8 {
    pair_if(!access.mods.has(Narrow))
}

fn spin_result(swap: &Instruction) -> u8 {
    if swap.results[0].file.is_predicate() { 1 } else { sized(swap) }
}

pub const ENTRIES: &[Entry] = &[
    entry(Opcode::Ldc, Pipe::Constant, &[
        row("LDC", 0xb82, &[SIZE_TO_64], &[DST, constant(38, 16), register(1, 24).hidden()]),
    ]).widths(&[(D, sized)]),
    entry(Opcode::Uldc, Pipe::UniformConstant, &[
        row("ULDC", 0xab9, &[SIZE_TO_64], &[UNIFORM_DST, constant(38, 16).style(Style::Hex)])
            .uniform_guard().on(UNIFORM.without(Features::BLACKWELL_ENCODING)),
    ]).widths(&[(D, sized)]).uniform_pipe(Pipe::UniformConstant),
    entry(Opcode::UldcIndexed, Pipe::UniformConstant, &[
        row("ULDC", 0xabb, &[SIZE_TO_64, WITH_UNIFORM], &[UNIFORM_DST, constant(38, 16), UNIFORM_INDEX.nonzero(UNIFORM)])
            .uniform_guard().on(UNIFORM.without(Features::BLACKWELL_ENCODING)),
    ]).widths(&[(D, sized)]).uniform_pipe(Pipe::UniformConstant),
    entry(Opcode::Ldcu, Pipe::UniformLoad, &[
        row("LDCU", 0x7ac, &[SIZE, WITH_UNIFORM], &[UNIFORM_DST, constant(37, 17), UNIFORM_INDEX])
            .uniform_guard().on(BLACKWELL),
    ]).widths(&[(D, sized)]).uniform_pipe(Pipe::UniformLoad),

    entry(Opcode::Ldg, Pipe::Memory, &[
        row("LDG", 0x381, global![LOAD; OLD_LOAD_SIZE, SIZE.on(AMPERE), NO_FAULT_PREDICATE], PLAIN_LOAD),
        row("LDG", 0x981, global![LOAD; SIZE, NO_FAULT_PREDICATE, DESCRIBED], GLOBAL_LOAD).on(DESCRIPTORS),
        row("LDG", 0x981, global![LOAD; OLD_LOAD_SIZE, NO_FAULT_PREDICATE, BASED], GLOBAL_LOAD).on(BASES),
    ]).widths(&[(D, sized), (S0, pointer), (S2, pair)]),
    entry(Opcode::Stg, Pipe::Memory, &[
        row("STG", 0x386, global![STORE; SIZE], PLAIN_STORE),
        row("STG", 0x986, global![STORE; SIZE, DESCRIBED], GLOBAL_STORE).on(DESCRIPTORS),
        row("STG", 0x986, global![STORE; SIZE, BASED], GLOBAL_STORE).on(BASES),
    ]).widths(&[(S0, pointer), (S2, pair), (S3, sized)]),
    entry(Opcode::Lds, Pipe::Shared, &[
        row("LDS", 0x984, &[BROADCAST, SIZE, SCALE], PLAIN_LOAD),
        row("LDS", 0x984, &[BROADCAST, SIZE, SCALE, WITH_UNIFORM], UNIFORM_LOAD).on(UNIFORM),
    ]).widths(&[(D, sized)]),
    entry(Opcode::Sts, Pipe::Shared, &[
        row("STS", 0x388, &[SIZE, SCALE], PLAIN_STORE),
        row("STS", 0x988, &[SIZE, SCALE, WITH_UNIFORM], UNIFORM_STORE).on(UNIFORM),
    ]).widths(&[(S3, sized)]),
    entry(Opcode::Ldl, Pipe::Memory, &[
        row("LDL", 0x983, &[LOCAL_USE, SIZE], PLAIN_LOAD),
        row("LDL", 0x983, &[LOCAL_USE, SIZE, WITH_UNIFORM], UNIFORM_LOAD).on(UNIFORM),
    ]).widths(&[(D, sized)]),
    entry(Opcode::Stl, Pipe::Memory, &[
        row("STL", 0x387, &[KEEP, SIZE], PLAIN_STORE),
        row("STL", 0x987, &[KEEP, SIZE, WITH_UNIFORM], UNIFORM_STORE).on(UNIFORM),
    ]).widths(&[(S3, sized)]),

    entry(Opcode::Atomg, Pipe::Memory, &[
        row("ATOMG", 0x3a8, global![ATOMIC; OPERATION, OLD_TYPE, TYPE, fixed!(64, 0xff)], PLAIN_ATOMIC),
        row("ATOMG", 0x3a3, global![ATOMIC; FLOAT_ADD, fixed!(64, 0xff)], PLAIN_ATOMIC).on(HOPPER),
        row("ATOMG", 0x9a8, global![ATOMIC; OPERATION, OLD_TYPE, TYPE, WITH_UNIFORM,
            fixed!(70, 3).on(BEFORE_BLACKWELL), fixed!(63, 1 | 1 << 13).on(BLACKWELL)
        ], GLOBAL_ATOMIC).on(DESCRIPTORS),
        row("ATOMG", 0x9a3, global![ATOMIC; FLOAT_ADD, WITH_UNIFORM,
            fixed!(70, 3).on(BEFORE_BLACKWELL), fixed!(63, 1 | 1 << 27).on(BLACKWELL)
        ], GLOBAL_ATOMIC).on(HOPPER),
        row("ATOMG", 0x9a8, global![ATOMIC; OPERATION, OLD_TYPE, TYPE, ATOMG_BASED], GLOBAL_ATOMIC).on(BASES),
    ]).widths(&[(D, atomic_sized), (S0, pointer), (S2, pair), (S3, atomic_sized)]).rule(TYPED_OPERATION),
    entry(Opcode::AtomgCas, Pipe::Memory, &[
        row("ATOMG", 0x3a9, global![ATOMIC; fixed!(0, 0, ".CAS"), SWAP_TYPE],
            &[DONE, DST, ADDRESS, OFFSET, EXPECTED.nonzero(BEFORE_AMPERE), REPLACEMENT]),
    ]).widths(&[(D, sized), (S0, pair), (S2, sized), (S3, sized)]),
    entry(Opcode::Red, Pipe::Memory, &[
        row("RED", 0x98e, global![ATOMIC; REDUCTION, OLD_TYPE], PLAIN_STORE).on(BEFORE_HOPPER),
        row("REDG", 0x98e, global![ATOMIC; REDUCTION, TYPE], PLAIN_STORE).on(HOPPER),
        row("REDG", 0x9a6, global![ATOMIC; FLOAT_ADD], PLAIN_STORE).on(HOPPER),
        row("RED", 0x98e, global![ATOMIC; REDUCTION, OLD_TYPE, RED_DESCRIBED[0]], GLOBAL_STORE)
            .on(DESCRIPTORS.without(Features::HOPPER_ENCODING)),
        row("REDG", 0x98e, global![ATOMIC; REDUCTION, TYPE, RED_DESCRIBED[0], RED_DESCRIBED[1]], GLOBAL_STORE)
            .on(HOPPER),
        row("REDG", 0x9a6, global![ATOMIC; FLOAT_ADD, RED_DESCRIBED[0], RED_DESCRIBED[1]], GLOBAL_STORE)
            .on(HOPPER),
        row("RED", 0x98e, global![ATOMIC; REDUCTION, OLD_TYPE, BASED], GLOBAL_STORE)
            .on(BASES),
    ]).widths(&[(S0, pointer), (S2, pair), (S3, atomic_sized)]).rule(TYPED_OPERATION),
    entry(Opcode::Atoms, Pipe::Shared, &[
        row("ATOMS", 0x38c, &[OPERATION, SHARED_TYPE, SCALE, fixed!(64, 0xff).on(BEFORE_AMPERE)],
            &[DST, ADDRESS, OFFSET, NO_UNIFORM, DATA]),
        row("ATOMS", 0x98c, &[OPERATION, SHARED_TYPE, SCALE, WITH_UNIFORM],
            &[DST, ADDRESS, OFFSET, uniform(64), DATA]).on(UNIFORM),
        row("ATOMS", 0xf8c, &[
            suffix(87, &[(&[Popc], 0xa, ".POPC.INC.32")]), fixed!(87, 1).on(HOPPER), SCALE, WITH_UNIFORM,
        ], &[DST, ADDRESS, OFFSET, uniform(64), absent(3, Idle::Zero)]).on(AMPERE),
    ]).widths(&[(D, sized), (S3, sized)]).rule(TYPED_OPERATION),
    entry(Opcode::AtomsCas, Pipe::Shared, &[
        row("ATOMS.CAS", 0x38d, &[SWAP_TYPE, SCALE], SHARED_SWAP),
        row("ATOMS", 0x38d, &[SPIN, SWAP_TYPE, SCALE], SHARED_SWAP).on(BEFORE_BLACKWELL),
        row("ATOMS", 0x58d, &[SPIN, SWAP_TYPE, SCALE],
            &[predicate_result(0, 81), ADDRESS, OFFSET, EXPECTED, REPLACEMENT]).on(BLACKWELL),
    ]).widths(&[(D, spin_result), (S2, sized), (S3, sized)]),

    entry(Opcode::Membar, Pipe::Memory, &[
        row("MEMBAR", 0x992, &[
            suffix(79, &[(&[Sc], 0, ".SC"), (&[], 1, ".ALL")]),
            suffix(76, &[(&[Cta], 0, ".CTA"), (&[Gpu], 2, ".GPU"), (&[Sys], 3, ".SYS")]),
        ], &[]),
    ]).least_stall(&[(BEFORE_AMPERE, 5), (AMPERE, 6)]),
    // ptxas gives this a stall of 0, which drains the pipeline. The longest stall is the nearest.
    entry(Opcode::Errbar, Pipe::Control, &[row("ERRBAR", 0x9ab, &[], &[])]).least_stall(&[(Versions::ALL, 15)]),
    entry(Opcode::Cgaerrbar, Pipe::Control, &[row("CGAERRBAR", 0x5ab, &[], &[]).on(with(Features::CLUSTERS))])
        .least_stall(&[(Versions::ALL, 6)]),
    entry(Opcode::Cctl, Pipe::Memory, &[row("CCTL.IVALL", 0x98f, &[fixed!(24, 0xff), fixed!(87, 4)], &[])])
        .least_stall(&[(BEFORE_HOPPER, 5), (HOPPER, 4)]),
];
