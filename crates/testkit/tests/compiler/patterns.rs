//! Several portable operations as one instruction.

use sassafras::{Options, Sm};
use sassafras_ir::Arith::*;
use sassafras_ir::{FloatMode, Source, Type};
use sassafras_isa::Opcode;

use crate::harness::{Kernel, every_sm};
use crate::operations::{Probe, is_same};

/// A random tree of the operations that rules look through. Some of its nodes have two users.
struct Grower {
    probe: Probe,
    words: Vec<Source>,
}

impl Grower {
    fn any<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.probe.random.usize(..items.len())]
    }

    fn op(&mut self, op: sassafras_ir::Arith, args: &[Source]) -> Source {
        self.probe.builder.arith(op, args).into()
    }

    fn word(&mut self, depth: u32) -> Source {
        if depth == 0 {
            let fresh = self.words.len() < 4;
            self.words.extend(fresh.then(|| self.probe.operand(Type::U32)));
            return self.words[self.probe.random.usize(..self.words.len())];
        }
        let a = self.word(depth - 1);
        let [count, length] = [(); 2].map(|()| self.any(&[0_u32, 3, 8, 8, 16, 16, 24]).into());
        let mask = self.any(&[0xff_u32, 0xff00, 0xffff, 0xff00_ff00, 0xffff_0000, 0x0f0f]).into();
        let op = self.any(&[
            And, And, Or, Or, Or, Shl, Shl, UShr, SShr, UExtract, SExtract, Permute, PackHalves,
            IAdd, ISub, IMul, Select, SDot4,
        ]);
        let args = match op {
            And | IMul => vec![a, mask],
            Shl | UShr | SShr => vec![a, count],
            UExtract | SExtract => vec![a, count, length],
            Permute => vec![a, self.word(depth - 1), self.probe.random.u32(..).into()],
            SDot4 => vec![a, self.word(depth - 1), 0_u32.into()],
            Select => vec![self.truth(depth - 1), a, count],
            PackHalves => vec![self.half(a), self.half(mask)],
            _ => vec![a, self.word(depth - 1)],
        };
        let word = self.op(op, &args);
        self.words.extend(self.probe.random.bool().then_some(word));
        word
    }

    /// An `F16` that is no NaN which arithmetic made.
    fn half(&mut self, word: Source) -> Source {
        let other = self.word(0);
        let word = self.any(&[word, other]);
        match self.any(&[LowHalf, HighHalf, ToF16]) {
            ToF16 => {
                let single = self.op(SToF, &[word]);
                self.op(ToF16, &[single])
            }
            op => self.op(op, &[word]),
        }
    }

    fn truth(&mut self, depth: u32) -> Source {
        let op = self.any(
            &[And, Or, Xor, Not, INe, SLt, UGe, FLt, FNe, IsNan][if depth == 0 { 4 } else { 0 }..],
        );
        let ty = match op {
            FLt | FNe | IsNan => self.any(&[Type::F16, Type::F32, Type::F64]),
            _ => self.any(&[Type::U32, Type::U64]),
        };
        let args = match op {
            And | Or | Xor if self.probe.random.u8(..4) == 0 => {
                let [a, b] = [(); 2].map(|()| self.probe.varying(Type::F32));
                let tests = [[a, b], self.any(&[[a, b], [b, a]])].map(|operands| {
                    let comparison = self.any(&[FLt, FGe, FNe, FEq]);
                    self.op(comparison, &operands)
                });
                tests.to_vec()
            }
            And | Or | Xor => vec![self.truth(depth - 1), self.truth(depth - 1)],
            Not => vec![self.truth(depth - 1)],
            INe => vec![self.word(1), 0_u32.into()],
            IsNan => vec![self.probe.operand(ty)],
            _ => vec![self.probe.operand(ty), self.probe.operand(ty)],
        };
        self.op(op, &args)
    }

    fn float(&mut self) -> Source {
        let (ty, modes) =
            (self.any(&[Type::F16, Type::F32]), [FloatMode::empty(), FloatMode::FLUSH]);
        self.probe.builder.float = self.any(&modes);
        let args = [(); 3].map(|()| self.probe.operand(ty));
        self.probe.builder.float = self.any(&modes);
        let op = self.any(&[FAdd, FMul, FFma]);
        let inner = self.op(op, &args[..op.signature().operands.len()]);
        self.probe.builder.float = self.any(&modes);
        self.op(Saturate, &[inner])
    }
}

#[test]
fn random_trees_give_the_interpreter_s_bits() {
    for (seed, sm) in (0..240).zip(Sm::ALL.iter().cycle()) {
        let mut grower = Grower { probe: Probe::new(seed), words: Vec::new() };
        for _ in 0..3 {
            let (word, part, truth) = (grower.word(3), grower.word(2), grower.truth(2));
            let conversion = grower.any(&[UToF, SToF, UToF16, SToF64]);
            let half = grower.half(word);
            let [one, zero] = [1.0_f32, 0.0].map(Source::from);
            let choice = grower.any(&[[truth, one, zero], [truth, zero, one]]);
            let results = [
                word,
                grower.op(conversion, &[part]),
                grower.op(ToF32, &[half]),
                grower.op(Select, &choice),
                grower.float(),
            ];
            results.into_iter().for_each(|result| grower.probe.keep(result));
        }
        grower.probe.finish().check(*sm, is_same);
    }
}

#[test]
fn each_pattern_is_as_short_as_it_can_be() {
    let count = |sm, value: &str| {
        let body = format!(
            r#"("v", Load(U32x4, At("data", 0))), ("f", BitsToFloat(And("v", 0x3fffffff))),
            Store(At("out", 1), "v"), Store(At("out", 2), "f"), Store(At("out", 0), {value})"#
        );
        let ran = Kernel::straight(&body).run(Options::new(sm));
        ran.code().iter().filter(|instruction| instruction.opcode != Opcode::Mov).count()
    };
    let patterns = [
        (r#"Or(And("v.x", 0xff), Shl(And(UShr("v.y", 16), 0xffff), 8))"#, 2),
        (r#"Or(And("v.x", 0xffff), Shl("v.y", 16))"#, 1),
        (r#"UToF(And(UShr("v.x", 8), 0xff))"#, 1),
        (r#"SToF(SShr(Shl("v.x", 8), 24))"#, 1),
        (r#"ToF32(HighHalf(And("v.x", 0x3fff3fff)))"#, 2),
        (r#"ISub("v.x", IMul("v.y", 12))"#, 1),
        (r#"IAdd("v.x", UShr("v.y", 5))"#, 1),
        (r#"Select(And(ULt("v.x", "v.y"), Not(FLt("f.x", "f.y"))), "v.z", "v.w")"#, 3),
        (r#"Select(INe(And("v.x", 5), 0), "v.z", "v.w")"#, 2),
        (r#"Select(FLt("f.x", "f.y"), 0.0, 1.0)"#, 1),
        (r#"Select(Or(FLt("f.x", "f.y"), FLt("f.y", "f.x")), "v.z", "v.w")"#, 2),
        (r#"Saturate(FFma(FNeg(FAbs("f.x")), "f.y", "f.z"))"#, 1),
    ];
    for sm in [Sm::Sm70, Sm::Sm86, Sm::Sm120] {
        let around = count(sm, r#""v.x""#);
        for (value, most) in patterns {
            assert!(count(sm, value) <= around + most, "{sm}: {value}");
        }
    }
}

#[test]
fn a_select_takes_in_the_signs_of_floats_that_are_no_nan() {
    for sm in every_sm() {
        let mut probe = Probe::new(sm.number().into());
        probe.builder.float = FloatMode::NO_NAN;
        for _ in 0..8 {
            let [a, b, condition] = [Type::F32, Type::F32, Type::Bool].map(|ty| probe.operand(ty));
            let choice = probe.builder.ternary(Select, condition, a, b);
            probe.keep(choice);
        }
        let code = probe.finish().check(sm, is_same);
        assert!(code.listing().contains("FSEL"), "{}", code.listing());
    }
}

#[test]
fn a_loop_with_its_test_at_the_top_takes_one_branch_a_round() {
    let mut kernel = Kernel::new(
        r#"(end: Jump("loop", 0)),
        (name: "loop", params: [("i", U32)], end: If(ULt("i", IAdd("t", "n")), "body", "done")),
        (name: "body", body: [Repeat("k", 4, [Atomic(Add, At("out", "k"), "i")])], end: Jump("loop", IAdd("i", 1))),
        (name: "done", body: [Store(At("out", 4), "i")])"#,
    );
    for sm in every_sm() {
        let ran = kernel.with_n(0).run(Options::new(sm));
        let from_body =
            ran.code().iter().skip_while(|instruction| instruction.opcode != Opcode::Red);
        let branches: Vec<_> =
            from_body.filter(|instruction| instruction.opcode == Opcode::Bra).collect();
        assert!(matches!(branches[..], [only] if !only.guard.reg.is_zero()), "{}", ran.listing());
    }
}

#[test]
fn short_arms_run_under_a_guard_with_no_barrier() {
    let kernel = Kernel::new(
        r#"(end: If(ULt("t", 9), "few", "many")),
        (name: "few", end: Jump("join", Atomic(Add, At("out", 1), "t"))),
        (name: "many", end: Jump("join", Atomic(Xor, At("data", 1), "t"))),
        (name: "join", params: [("x", U32)], body: [Store(At("out", 0), IAdd("x", Vote(Ballot, true)))])"#,
    );
    for sm in every_sm() {
        let ran = kernel.run(Options::new(sm));
        assert!(
            ![Opcode::Bra, Opcode::Bssy, Opcode::Bsync].iter().any(|&it| ran.has(it)),
            "{}",
            ran.listing()
        );
    }
}

#[test]
fn a_uniform_loop_branches_on_its_uniform_predicate_and_exits_after_it() {
    let mut kernel = Kernel::new(
        r#"(end: Jump("loop", 0)),
        (name: "loop", params: [("i", U32)], body: [Store(At("out", "i"), "t"), ("next", IAdd("i", 1))],
            end: If(ULt("next", "n"), Jump("loop", "next"), Return))"#,
    );
    for sm in every_sm().filter(|sm| sm.number() >= 80) {
        let ran = kernel.with_n(3).run(Options::new(sm));
        ran.assert_results(|t| [t, t, t, 0]);
        assert!(ran.all(Opcode::Exit).all(|exit| exit.guard.reg.is_zero()), "{}", ran.listing());
        assert!(!ran.has(Opcode::Plop3), "{}", ran.listing());
    }
}
