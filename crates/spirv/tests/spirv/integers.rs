//! Integers of every width.

use crate::interpret;
use crate::kernel::{Formula, product, signed};

const WIDTHS: [u32; 4] = [8, 16, 32, 64];

fn edges(bits: u32) -> Vec<u64> {
    let ones = u64::MAX >> (64 - bits);
    vec![0, 1, 2, ones >> 1, ones / 2 + 1, ones - 6, ones, 0x9e37_79b9_7f4a_7c15 & ones]
}

#[test]
fn operations_on_two_integers_keep_to_their_width() {
    type Reference = fn([u128; 2], [i128; 2], u32) -> i128;
    let table: [(&str, Reference); 14] = [
        ("IAdd $r $0 $1", |_, [a, b], _| a + b),
        ("ISub $r $0 $1", |_, [a, b], _| a - b),
        ("IMul $r $0 $1", |_, [a, b], _| a * b),
        ("Not $r (SNegate $r (BitwiseXor $r $0 $1))", |_, [a, b], _| !-(a ^ b)),
        ("glsl.SMin $r $0 $1", |_, [a, b], _| a.min(b)),
        ("glsl.UMax $r $0 $1", |[a, b], _, _| a.max(b) as i128),
        ("glsl.SClamp $r $0 (glsl.SMin $r $1 1:$r) 1:$r", |_, [a, b], _| a.clamp(b.min(1), 1)),
        ("IMul $r (glsl.SAbs $r $0) (glsl.SSign $r $1)", |_, [a, b], _| a.abs() * b.signum()),
        ("Select $r (SLessThan bool $0 $1) 1:$r 0:$r", |_, [a, b], _| (a < b).into()),
        ("Select $r (UGreaterThan bool (IAdd $r $0 $1) $0) 1:$r 0:$r", |[a, b], _, bits| {
            (b > 0 && (a + b) >> bits == 0).into()
        }),
        ("CompositeExtract $r (IAddCarry %pair $0 $1) 1", |[a, b], _, bits| {
            ((a + b) >> bits) as i128
        }),
        ("CompositeExtract $r (ISubBorrow %pair $0 $1) 1", |[a, b], _, _| (a < b).into()),
        ("CompositeExtract $r (UMulExtended %pair $0 $1) 1", |[a, b], _, bits| {
            ((a * b) >> bits) as i128
        }),
        ("CompositeExtract $r (SMulExtended %pair $0 $1) 1", |_, [a, b], bits| (a * b) >> bits),
    ];
    for (bits, (text, reference)) in
        WIDTHS.into_iter().flat_map(|bits| table.map(|row| (bits, row)))
    {
        let (ty, edges) = (&*format!("u{bits}"), edges(bits));
        let declarations = &format!("%pair = TypeStruct {ty} {ty}");
        Formula { declarations, ..Formula::new(text, &[ty, ty], ty) }.assert(
            &interpret,
            &product(&[&edges, &edges]),
            |case| {
                reference(
                    [0, 1].map(|at| case[at].into()),
                    [0, 1].map(|at| signed(case[at], bits).into()),
                    bits,
                ) as u64
            },
        );
    }
}

#[test]
fn conversions_extend_and_cut() {
    for (from, to) in WIDTHS
        .into_iter()
        .flat_map(|from| WIDTHS.map(|to| (from, to)))
        .filter(|(from, to)| from != to)
    {
        let (operand, result, cases) =
            (&*format!("u{from}"), &format!("u{to}"), product(&[&edges(from)]));
        Formula::new("UConvert $r $0", &[operand], result)
            .assert(&interpret, &cases, |case| case[0]);
        Formula::new("SConvert $r $0", &[operand], result)
            .assert(&interpret, &cases, |case| signed(case[0], from) as u64);
        Formula::new("ConvertSToF $r $0", &[operand], "f64")
            .assert(&interpret, &cases, |case| (signed(case[0], from) as f64).to_bits());
    }
    let negative = [vec![(-3.9_f32).to_bits().into()]];
    Formula::new("UConvert $r (ConvertFToS i8 $0)", &["f32"], "u32").assert(
        &interpret,
        &negative,
        |_| 0xfd,
    );
}

#[test]
fn bits_are_counted_and_found() {
    for bits in WIDTHS {
        let (ty, cases) = (&*format!("u{bits}"), product(&[&edges(bits)]));
        let check = |text, expected: &dyn Fn(u64) -> u64| {
            Formula::new(text, &[ty], ty).assert(&interpret, &cases, |case| expected(case[0]))
        };
        let position = |number: u64| number.checked_ilog2().map_or(u64::MAX, u64::from);
        check("BitCount $r $0", &|x| x.count_ones().into());
        check("BitReverse $r $0", &|x| x.reverse_bits() >> (64 - bits));
        check("glsl.FindUMsb $r $0", &position);
        check("glsl.FindILsb $r $0", &|x| {
            if x == 0 { u64::MAX } else { x.trailing_zeros().into() }
        });
        check("glsl.FindSMsb $r $0", &|x| position(signed(x, bits).max(!signed(x, bits)) as u64));
    }
}

#[test]
fn bitcasts_put_the_first_component_lowest() {
    let cases = [vec![0x0123_4567_89ab_cdef], vec![0xfedc_3c00_7654_3210]];
    let check = |text, result, expected: fn(u64) -> u64| {
        Formula::new(text, &["u64"], result).assert(&interpret, &cases, |case| expected(case[0]))
    };
    check("CompositeExtract $r (Bitcast f16x4 $0) 3", "f16", |x| x >> 48);
    check(
        "CompositeExtract $r (Bitcast u8x4 (CompositeExtract f32 (Bitcast f32x2 $0) 1)) 2",
        "u8",
        |x| x >> 48,
    );
    check(
        "CompositeExtract $r (Bitcast u8x2 (CompositeExtract u16 (Bitcast u16x4 $0) 1)) 1",
        "u8",
        |x| x >> 24,
    );
    check(
        "Bitcast $r (Bitcast i16x4 (Bitcast f16x4 (Bitcast u32x2 (Bitcast f64 $0))))",
        "u64",
        |x| x,
    );
    check(
        "Bitcast $r (VectorShuffle u8x2 (Bitcast u8x4 (UConvert u32 $0)) (ConstantNull u8x2) 3 0)",
        "f16",
        |x| x >> 24 & 0xff | x << 8,
    );
}

#[test]
fn dot_products_extend_each_side_and_saturate() {
    let packed = [0, 0x0102_0304, 0x8080_8080, 0xffff_ffff, 0x7f80_01fe];
    for (name, signs) in
        [("UDot", [false, false]), ("SDot", [true, true]), ("SUDot", [true, false])]
    {
        let dot = |case: &[u64], bits: u32| -> i128 {
            let part = |side: usize, at: u32| {
                let field = case[side] >> at & ((1 << bits) - 1);
                if signs[side] { signed(field, bits).into() } else { i128::from(field) }
            };
            (0..32).step_by(bits as usize).map(|at| part(0, at) * part(1, at)).sum()
        };
        let cases = product(&[&packed, &packed]);
        for (operands, bits) in [
            ("$0 $1 0", 8),
            ("(Bitcast u8x4 $0) (Bitcast u8x4 $1)", 8),
            ("(Bitcast u16x2 $0) (Bitcast u16x2 $1)", 16),
        ] {
            for result in ["u16", "u32", "u64"] {
                Formula::new(&format!("{name} $r {operands}"), &["u32"; 2], result).assert(
                    &interpret,
                    &cases,
                    |case| dot(case, bits) as u64,
                );
            }
        }
        for bits in [32, 64] {
            let (ty, cases) = (&*format!("u{bits}"), product(&[&packed, &packed, &edges(bits)]));
            Formula::new(&format!("{name}AccSat $r $0 $1 $2 0"), &["u32", "u32", ty], ty).assert(
                &interpret,
                &cases,
                |case| {
                    let sum = match signs[0] {
                        true => (dot(case, 8) + i128::from(signed(case[2], bits)))
                            .clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1),
                        false => (dot(case, 8) + i128::from(case[2])).min((1 << bits) - 1),
                    };
                    sum as u64
                },
            );
        }
    }
}
