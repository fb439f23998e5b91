//! ptxas's code for a few hundred operations, through our decoder, encoder and printer.
//!
//! nvdisasm hides some bits that hardware reads, so only ptxas's words can confirm all 128.

use std::collections::HashSet;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use sassafras_isa::{Opcode, decode_all, encode_all};
use sassafras_sm::{Features, Sm};
use strum::VariantArray;

use super::ptx::{self, Inputs};
use crate::nvdisasm::check_listing;
use crate::tools::ptxas;

/// Statements, each with the words that take the place of its `#`.
#[rustfmt::skip]
const STATEMENTS: &[(&str, &str)] = &[
    ("#.s32 r, a, b; #.u32 r, r, 77;", "add sub mul.lo mul.hi min max div rem shr"),
    ("#.s64 R, A, B; #.u64 R, R, -77;", "add sub mul.lo mul.hi min max div rem"),
    ("#.b32 r, a, b; #.b32 r, r, c;", "and or xor shl"),
    ("# r, a;", "neg.s32 abs.s32 not.b32 popc.b32 clz.b32 brev.b32 bfind.s32 cvt.s32.s8"),
    ("# r, a, b, c;", "mad.lo.s32 bfe.s32 bfe.u32 prmt.b32 shf.l.wrap.b32 fma.rn.f32 fma.rz.ftz.sat.f32"),
    ("# R, A, b; # R, R, 3; add.u64 R, R, B;", "shl.b64 shr.u64 shr.s64"),
    ("sad.# r, a, b, c; sad.# r, r, 77, a; sad.# r, r, b, 5;", "s32 u32"),
    ("mad.wide.# R, a, b, C;", "s32 u32"),
    ("add.s32 r, a, b; #.s32 r, r, c;", "min max"),
    ("setp.# p, a, b; selp.b32 r, b, c, p;", "lt.s32 ge.u32 eq.u32 ltu.f32 nan.f32 gt.ftz.f32"),
    ("setp.# p, A, B; selp.b64 R, A, -5, p;", "lt.s64 ne.u64 le.f64"),
    ("setp.lt.u32 p, a, b; setp.gt.s32 q, b, c; #.pred p, p, q; selp.b32 r, 1, 0, p;", "and xor"),
    ("#.f32 r, a, b; #.f32 r, r, 0f3fc00001;", "add sub mul.rm add.ftz mul.sat min max div.rn div.full"),
    ("#.f32 r, a;", "sqrt.rn sqrt.approx rsqrt.approx rcp.rn ex2.approx lg2.approx sin.approx cos.approx"),
    ("cvt.# r, a;", "rmi.f32.f32 rzi.f32.f32 rn.f32.s32 rz.f32.u32 rp.f32.u32 rzi.s32.f32 rni.u32.f32"),
    ("cvt.# R, a; cvt.rn.f32.u64 r, B;", "rzi.s64.f32 rzi.u64.f32 f64.f32"),
    ("bfe.u32 r, a, #; cvt.rn.f32.u32 r, r;", "8,8 16,16"),
    ("#.f64 R, A, B; #.f64 R, R, 0d4000000000000000; cvt.rn.f32.f64 r, R;", "add mul"),
    ("#.f64 R, A, B; div.rn.f64 R, R, C; sqrt.rn.f64 R, R;", "add.rz mul.rp min max"),
    ("cvt.# R, A;", "rmi.f64.f64 rzi.s64.f64 rzi.u64.f64 rn.f64.s64 rz.f64.u64"),
    ("#.f16x2 r, a, b; #.f16x2 r, r, c;", "add sub.ftz mul mul.sat"),
    ("mov.b32 {x, y}, a; fma.rn.f16 x, x, y, x; #.f16 y, y; mul.rn.f16 x, x, y; cvt.f32.f16 r, x;", "neg abs"),
    ("fma.rn.f16x2 t, a, b, c; setp.#.f16x2 p|q, t, b; selp.b32 r, a, c, p; @q set.#.f16x2.f16x2 r, a, c;", "lt neu"),
    ("cvt.# x, a; cvt.rn.f16.f64 y, A; mov.b32 r, {x, y};", "rn.f16.f32 rp.f16.f32 rn.f16.s32 rz.f16.u32 rzi.s16.f32"),
    ("mov.b32 {x, y}, a; cvt.rmi.f16.f16 x, x; cvt.rzi.s32.f16 r, x; cvt.#.f16 R, y;", "f64 rzi.u64"),
    ("dp4a.# r, a, b, c;", "u32.u32 s32.u32 u32.s32 s32.s32"),
    ("atom.global.add.# R, [A+16], B; atom.global.add.noftz.f16x2 r, [C], b; red.global.add.# [B], C;", "f64"),
    ("ld.global.# r, [A+16]; st.global.# [B+-32], r;", "u8 s16 u32"),
    ("ld.#.global.u64 R, [A]; st.#.global.u64 [B], R;", "relaxed.cta relaxed.gpu volatile"),
    ("ld.global.#.v4.u32 {r, t, u, a}, [A]; st.global.v4.u32 [B], {a, u, t, r};", "nc"),
    ("ld.shared.# r, [a+16]; bar.sync 0; st.shared.# [b], r;", "u8 u32"),
    ("mov.u32 t, frame; add.u32 u, t, a; st.local.# [u], B; add.u32 u, t, b; ld.local.# R, [u+8];", "u64"),
    ("mov.u32 t, table; mad.lo.u32 t, a, 8, t; ld.const.u32 r, [t+8]; ld.const.# R, [t+16];", "u64"),
    ("atom.global.# r, [A+16], b; red.global.# [B], c;", "add.u32 min.s32 max.u32 and.b32 xor.b32 add.f32"),
    ("atom.global.# R, [A+16], B; red.global.# [B], C;", "add.u64 min.s64 or.b64"),
    ("atom.shared.# r, [a+16], b; red.shared.# [c], b;", "add.u32 min.s32 or.b32 add.f32"),
    ("atom.#.exch.b32 r, [A], b; atom.#.cas.b32 r, [B], r, c; atom.#.cas.b64 R, [C], A, B;", "global shared"),
    ("atom.shared.# R, [a], B; red.shared.add.u32 [b], 1;", "add.u64 exch.b64"),
    ("st.global.u32 [A], a; fence.#; ld.global.u32 r, [B];", "acq_rel.cta acq_rel.gpu sc.sys"),
    ("mov.u32 t, %tid.x; shfl.sync.#.b32 r|p, t, b, c, -1; @p shfl.sync.#.b32 r, r, 1, 31, -1;", "idx up down bfly"),
    ("setp.lt.u32 p, a, b; vote.sync.ballot.b32 r, p, -1; vote.sync.#.pred q, p, -1; @q add.u32 r, r, c;", "any all"),
    ("mov.u32 r, %#; add.u32 r, r, a;", "laneid tid.z ctaid.x ctaid.z lanemask_lt"),
    ("again: div.u32 a, a, 3; setp.eq.u32 q, a, c; @q bra done; add.u32 r, r, a; setp.# p, a, b; @p bra again;
      done: shfl.sync.down.b32 r, r, 1, 31, -1;", "gt.u32"),
    ("setp.lt.u32 p, a, b; @p bra skip;
      again: div.u32 a, a, c; setp.eq.u32 q, a, c; @q bra done; setp.# p, a, b; @p bra again;
      div.u32 a, b, a; div.u32 a, c, a; skip: div.u32 r, b, a; done: st.global.u32 [A], r;", "gt.u32"),
    ("spin: atom.global.cas.b32 r, [A], 0, 1; setp.# p, r, 0; @p bra spin; setp.eq.u32 q, a, b; @q trap;", "ne.u32"),
    ("mov.u64 R, %#; match.any.sync.b32 r, a, -1;", "clock64"),
    ("# r, a, b;", "bmsk.clamp.b32 bmsk.wrap.b32 set.lt.f32.f32"),
    ("#.s32 r, a, b; #.s32 r, r, c;", "min max"),
    ("mov.u32 t, table; and.b32 u, a, #; add.u32 t, t, u; ld.const.u32 r, [t];
      mul.lo.u32 r, r, r; add.u32 r, r, b; xor.b32 r, r, c;", "60"),
];

/// Statements that only some versions have.
#[rustfmt::skip]
const LATER_STATEMENTS: &[(Features, (&str, &str))] = &[
    (Features::HALF_FUNCTIONS, ("#.approx.f32 r, a; #.approx.f16x2 r, r;", "tanh ex2")),
    (Features::AMPERE_ENCODING, ("#.f16x2 r, a, b; cvt.rz.f16x2.f32 r, r, c;", "min max.NaN")),
];

/// Tests of a word's bits, which ptxas does at once, and more live predicates than the file holds.
fn predicate_bodies() -> [String; 2] {
    let for_each = |count, statement: &str| -> String {
        (0..count).map(|at: u32| statement.replace('#', &at.to_string())).collect()
    };
    let bits = for_each(4, "and.b32 t, a, 1<<#; setp.ne.u32 p, t, 0; @p st.global.u32 [A+4*#], b;");
    let set = for_each(9, "setp.lt.u32 v#, a, 1#0;");
    let used = for_each(9, "@v# st.volatile.global.u32 [A+4*#], b;");
    let repeat = "add.u32 b, b, 1; setp.lt.u32 p, b, c; @p bra again;";
    [bits, format!(".reg .pred v<9>; {set} again: {used} {repeat}")]
}

/// The opcodes that no statement above makes ptxas emit, on any version.
#[rustfmt::skip]
const UNSEEN: &[Opcode] = {
    use Opcode::*;
    &[
        // `judge texture` has these.
        Tex, Tld, Tld4, Txd, Txq, Suld, Sust, Sured,
        // PTX cannot ask for these.
        Ald, Ast, Ipa, Pixld, Kill, Fswzadd, Tmml, Suatom, SuatomCas,
        // No short statement is known to ask for these, and the compiler emits none of them.
        Collective, Endcollective, Depbar,
    ]
};

/// The opcodes in ptxas's code for the versions that have been judged.
#[derive(Default)]
pub struct Seen(Mutex<HashSet<Opcode>>);

impl Seen {
    /// Once all versions are judged, fails unless [`UNSEEN`] lists exactly the opcodes that are missing.
    pub fn check_complete(self) -> Result<()> {
        let seen = self.0.into_inner()?;
        let (stale, missing): (Vec<Opcode>, Vec<Opcode>) = (Opcode::VARIANTS.iter())
            .filter(|opcode| seen.contains(opcode) == UNSEEN.contains(opcode))
            .partition(|opcode| seen.contains(opcode));
        ensure!(missing.is_empty(), "no statement makes ptxas emit {missing:?}");
        ensure!(stale.is_empty(), "ptxas emits {stale:?}, so `UNSEEN` must not list them");
        Ok(())
    }
}

pub fn judge(sm: Sm, seen: &Seen) -> Result<String> {
    let later = LATER_STATEMENTS.iter().filter(|(needs, _)| sm.has(*needs)).map(|(_, it)| it);
    let bodies: Vec<String> = (STATEMENTS.iter().chain(later))
        .flat_map(|(pattern, words)| words.split(' ').map(|word| pattern.replace('#', word)))
        .chain(predicate_bodies())
        .collect();
    let kernels = bodies.iter().enumerate().map(|(index, body)| {
        ptx::kernel(&format!("lanes{index}"), Inputs::PerLane, body)
            + &ptx::kernel(&format!("uniform{index}"), Inputs::Uniform, body)
    });
    let cubin = ptxas(sm, &ptx::module(sm, &kernels.collect::<String>()), &[])?;
    let kernels = sassafras_cubin::read(&cubin)?;
    ensure!(kernels.len() == 2 * bodies.len(), "only {} kernels were read", kernels.len());
    let (mut code, mut opcodes) = (Vec::new(), HashSet::new());
    for kernel in &kernels {
        let instructions = decode_all(sm, &kernel.code).context(kernel.name.clone())?;
        ensure!(encode_all(sm, &instructions)? == kernel.code, "{} encodes otherwise", kernel.name);
        opcodes.extend(instructions.iter().map(|instruction| instruction.opcode));
        code.extend_from_slice(&kernel.code);
    }
    let count = check_listing(sm, &code)?;
    seen.0.lock().expect("no judge panics while it holds the set").extend(&opcodes);
    Ok(format!("{count} of ptxas's words, with {} opcodes, decode and encode back", opcodes.len()))
}
