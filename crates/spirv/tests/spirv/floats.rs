//! Floats, their controls, and GLSL.std.450 against Rust's own functions.

use sassafras_ir::{Arith, FloatMode, Op, Type, float};
use sassafras_spirv::Options;

use crate::assemble::assemble;
use crate::kernel::{Formula, input, kernel, output, product, run};
use crate::{insts, interpret, translate};

const TYPES: [(&str, Type); 3] = [("f16", Type::F16), ("f32", Type::F32), ("f64", Type::F64)];

fn encoded(ty: Type, numbers: impl IntoIterator<Item = f64>) -> Vec<u64> {
    numbers.into_iter().map(|number| float::encode(ty, number)).collect()
}

fn steps(first: f64, last: f64, count: u32) -> impl Iterator<Item = f64> {
    (0..=count).map(move |step| first + (last - first) * f64::from(step) / f64::from(count))
}

/// Asserts that each result is within `relative` of the exact one's size, plus `absolute`.
#[track_caller]
fn assert_close(
    text: &str,
    (name, ty): (&str, Type),
    cases: &[Vec<u64>],
    [relative, absolute]: [f64; 2],
    exact: impl Fn(&[f64]) -> f64,
) {
    let results = Formula::new(text, &vec![name; cases[0].len()], name).executed(&interpret, cases);
    for (case, result) in cases.iter().zip(results) {
        let operands: Vec<f64> = case.iter().map(|&bits| float::decode(ty, bits)).collect();
        let (found, exact) = (float::decode(ty, result), exact(&operands));
        assert!(
            (found - exact).abs() <= exact.abs() * relative + absolute,
            "`{text}` of {name} {operands:?} is {found}, not {exact}"
        );
    }
}

#[test]
fn transcendental_functions_are_within_vulkans_precision() {
    // The range to try, and the absolute error that the function inherits where its result nears 0.
    type Row = (&'static str, fn(f64) -> f64, [f64; 2], f64);
    let table: [Row; 13] = [
        ("Tan", f64::tan, [-1.4, 1.4], 0.0),
        ("Asin", f64::asin, [-1.0, 1.0], 0.0),
        ("Asin", f64::asin, [-1e-3, 1e-3], 0.0),
        ("Acos", f64::acos, [-1.0, 1.0], 0.0),
        ("Atan", f64::atan, [-3.0, 3.0], 0.0),
        ("Atan", f64::atan, [0.0, 6e4], 0.0),
        ("Sinh", f64::sinh, [-11.0, 11.0], 3e-7),
        ("Cosh", f64::cosh, [-11.0, 11.0], 0.0),
        ("Tanh", f64::tanh, [-100.0, 100.0], 3e-7),
        ("Asinh", f64::asinh, [-300.0, 300.0], 3e-7),
        ("Acosh", f64::acosh, [1.0, 300.0], 3e-7),
        ("Atanh", f64::atanh, [-0.99, 0.99], 3e-7),
        ("Exp", f64::exp, [-9.0, 11.0], 0.0),
    ];
    for (ty, relative) in [(TYPES[0], 1e-3), (TYPES[1], 1e-5)] {
        for (name, exact, [first, last], absolute) in table {
            let cases = product(&[&encoded(ty.1, steps(first, last, 500))]);
            assert_close(&format!("glsl.{name} $r $0"), ty, &cases, [relative, absolute], |x| {
                exact(x[0])
            });
        }
        let sides = encoded(ty.1, steps(-4.0, 4.0, 15).chain([6e4, -6e4]));
        assert_close(
            "glsl.Atan2 $r $0 $1",
            ty,
            &product(&[&sides, &sides]),
            [relative, 1e-7],
            |x| x[0].atan2(x[1]),
        );
        let cases =
            product(&[&encoded(ty.1, steps(0.3, 9.0, 15)), &encoded(ty.1, steps(-3.0, 3.0, 15))]);
        assert_close("glsl.Log $r (glsl.Pow $r $0 $1)", ty, &cases, [relative, relative], |x| {
            x[0].ln() * x[1]
        });
    }
    for power in [0.5, 1.0, 2.0, 3.0, 4.0, 5.0] {
        let cases =
            product(&[&encoded(Type::F32, [0.0, 0.3, if power < 1.0 { 7.0 } else { -7.0 }])]);
        assert_close(&format!("glsl.Pow $r $0 {power}:$r"), TYPES[1], &cases, [2e-7, 0.0], |x| {
            x[0].powf(power)
        });
    }
    let extremes = encoded(Type::F32, [3e38, -3e38, 2e38, 1e-30]);
    assert_close(
        "glsl.Atan2 $r $0 $1",
        TYPES[1],
        &product(&[&extremes, &extremes]),
        [1e-5, 1e-37],
        |x| x[0].atan2(x[1]),
    );
}

#[test]
fn common_functions_follow_their_definitions_at_every_width() {
    type Row = (&'static str, fn(&[f64]) -> f64);
    let table: [Row; 11] = [
        ("FRem $r $0 $1", |x| x[0] % x[1]),
        ("FMod $r $0 $1", |x| x[0] - x[1] * (x[0] / x[1]).floor()),
        ("FMul $r (glsl.FSign $r $0) (glsl.Fract $r $2)", |x| {
            x[0].signum() * (x[2] - x[2].floor())
        }),
        ("glsl.FMix $r $0 $1 $2", |x| x[0] * (1.0 - x[2]) + x[1] * x[2]),
        ("glsl.Step $r $0 $1", |x| f64::from(u8::from(x[1] >= x[0]))),
        ("glsl.FClamp $r $0 0:$r 1:$r", |x| x[0].clamp(0.0, 1.0)),
        ("glsl.SmoothStep $r -1:$r 3:$r $0", |x| {
            Some(((x[0] + 1.0) / 4.0).clamp(0.0, 1.0)).map_or(0.0, |t| t * t * (3.0 - 2.0 * t))
        }),
        ("glsl.Distance $r (CompositeConstruct $rx2 $0 $1) (CompositeConstruct $rx2 $2 $2)", |x| {
            (x[0] - x[2]).hypot(x[1] - x[2])
        }),
        (
            "CompositeExtract $r (glsl.Cross $rx3 (CompositeConstruct $rx3 $0 $1 $2) (CompositeConstruct $rx3 1:$r 2:$r 3:$r)) 1",
            |x| x[2] - 3.0 * x[0],
        ),
        ("glsl.Reflect $r $0 (glsl.FaceForward $r $1 $2 $0)", |x| x[0] - 2.0 * x[1] * x[1] * x[0]),
        ("glsl.Refract $r -0.5:$r 1:$r (glsl.FAbs $r $0)", |x| {
            if x[0].abs() > 1.2 { 0.0 } else { -(1.0 - 0.75 * x[0] * x[0]).sqrt() }
        }),
    ];
    for (ty, error) in TYPES.into_iter().zip([4e-3, 1e-6, 1e-14]) {
        let numbers = encoded(ty.1, [-3.25, -0.5, 0.25, 1.0, 2.0]);
        for (text, exact) in table {
            assert_close(text, ty, &product(&[&numbers[..]; 3]), [error, error], exact);
        }
    }
}

#[test]
fn exponents_are_split_off_and_put_back_exactly() {
    for (name, ty) in TYPES {
        let declarations =
            &format!("%split = TypeStruct {name} i32; %parts = TypeStruct {name} {name}");
        let finite = [encoded(ty, [0.0, -0.0, 1.0, -0.75, 1000.5]), vec![1, 0x3ff]].concat();
        let power = |bits: u64| {
            Some(float::decode(ty, bits).abs())
                .filter(|&x| x > 0.0)
                .map_or(0, |x| x.log2().floor() as i32 + 1)
        };
        let scaled = |bits: u64, by: i32| {
            float::encode(
                ty,
                float::decode(ty, bits) * 2_f64.powi(by / 2) * 2_f64.powi(by - by / 2),
            )
        };
        let check = |text, result, cases: &[u64], expected: &dyn Fn(u64) -> u64| {
            Formula { declarations, ..Formula::new(text, &[name], result) }.assert(
                &interpret,
                &product(&[cases]),
                |case| expected(case[0]),
            );
        };
        check("CompositeExtract $r (glsl.FrexpStruct %split $0) 1", "i32", &finite, &|x| {
            power(x) as u64
        });
        check("CompositeExtract $r (glsl.FrexpStruct %split $0) 0", name, &finite, &|x| {
            scaled(x, -power(x))
        });
        let numbers = encoded(ty, [2.75, -2.75, -3.0, f64::INFINITY]);
        check("CompositeExtract $r (glsl.ModfStruct %parts $0) 0", name, &numbers, &|x| {
            let x = float::decode(ty, x);
            float::encode(ty, if x.is_finite() { x.fract().copysign(x) } else { 0.0 })
        });
        let cases = product(&[&finite[..5], &[0, 3, -13_i32 as u32 as u64, 128, 1024]]);
        Formula::new("glsl.Ldexp $r $0 $1", &[name, "i32"], name).assert(
            &interpret,
            &cases,
            |case| scaled(case[0], case[1] as i32),
        );
    }
}

#[test]
fn packing_rounds_clamps_and_comes_back() {
    let cases = product(&[&encoded(Type::F32, [-2.0, -1.0, -0.3, 0.0, 0.7, 1.0, 9.0])]);
    let number = |case: &[u64]| float::decode(Type::F32, case[0]);
    for (name, count, least, most) in [
        ("Unorm4x8", 4, 0.0, 255.0),
        ("Snorm4x8", 4, -1.0, 127.0),
        ("Unorm2x16", 2, 0.0, 65535.0),
        ("Snorm2x16", 2, -1.0, 32767.0),
    ] {
        let pack = format!(
            "glsl.Pack{name} u32 (CompositeInsert f32x{count} $0 (ConstantNull f32x{count}) 1)"
        );
        let rounded = |x: f64| (x.clamp(least, 1.0) as f32 * most as f32).round_ties_even();
        Formula::new(&pack, &["f32"], "u32").assert(&interpret, &cases, |case| {
            (rounded(number(case)) as i64 as u64 & (u64::from(u32::MAX) >> (32 - 32 / count)))
                << (32 / count)
        });
        let back = format!("CompositeExtract $r (glsl.Unpack{name} f32x{count} ({pack})) 1");
        assert_close(&back, TYPES[1], &cases, [2e-7, 0.0], |x| f64::from(rounded(x[0])) / most);
    }
    let halves = "glsl.PackHalf2x16 $r (CompositeConstruct f32x2 1:f32 $0)";
    Formula::new(halves, &["f32"], "u32")
        .assert(&interpret, &cases, |case| 0x3c00 | float::encode(Type::F16, number(case)) << 16);
    let quantized = [(1.0004, 1.0), (-3e-5, -0.0), (1e6, f64::INFINITY)]
        .map(|(x, y)| encoded(Type::F32, [x, y]));
    Formula::new("QuantizeToF16 $r $0", &["f32"], "f32")
        .assert(&interpret, &quantized, |case| case[1]);
}

#[test]
fn comparisons_tell_ordered_from_unordered() {
    let numbers = encoded(Type::F32, [1.0, 2.0, f64::NAN]);
    type Row = (&'static str, fn(&f32, &f32) -> bool);
    let table: [Row; 6] = [
        ("Equal", f32::eq),
        ("NotEqual", f32::ne),
        ("LessThan", f32::lt),
        ("LessThanEqual", f32::le),
        ("GreaterThan", f32::gt),
        ("GreaterThanEqual", f32::ge),
    ];
    for ((name, holds), kind) in table.into_iter().flat_map(|row| [(row, "Ord"), (row, "Unord")]) {
        Formula::new(&format!("F{kind}{name} $r $0 $1"), &["f32"; 2], "bool").assert(
            &interpret,
            &product(&[&numbers, &numbers]),
            |case| {
                let [x, y] = [0, 1].map(|at| f32::from_bits(case[at] as u32));
                if x.is_nan() || y.is_nan() { kind == "Unord" } else { holds(&x, &y) }.into()
            },
        );
    }
}

#[test]
fn a_matrix_times_its_inverse_is_the_identity() {
    let numbers = [2, 1, 0, 3, -1, 4, 2, 0, 5, 1, 3, -2, 0, 2, -3, 1];
    for (size, determinant) in [(2, 9.0), (3, 33.0), (4, -304.0)] {
        let column = |at: usize| {
            format!(
                "(CompositeConstruct f32x{size} {})",
                (0..size).map(|row| format!("{}:f32 ", numbers[4 * at + row])).collect::<String>()
            )
        };
        let mut body = format!(
            "%m = CompositeConstruct %Matrix {}; %one = MatrixTimesMatrix %Matrix %m (glsl.MatrixInverse %Matrix %m);
            %v = VectorTimesMatrix f32x{size} {} %one; %w = MatrixTimesVector f32x{size} (Transpose %Matrix %one) %v;",
            (0..size).map(column).collect::<String>(),
            column(3),
        );
        body += &output(4, "f32", "(glsl.Determinant f32 %m)");
        body.extend(
            (0..size).map(|row| output(row, "f32", &format!("(CompositeExtract f32 %w {row})"))),
        );
        let results =
            run(&interpret, &format!("%Matrix = TypeMatrix f32x{size} {size}"), &body, &[[0]])[0]
                .map(|bits| float::decode(Type::F32, bits));
        assert_eq!(results[4], determinant);
        assert!(
            (0..size).all(|row| (results[row] - f64::from(numbers[12 + row])).abs() < 1e-5),
            "{results:?}"
        );
    }
}

#[test]
fn float_controls_reach_the_instructions_of_their_width() {
    let mode_of = |declarations: &str, op: Arith| {
        let body = format!(
            "%sum = FAdd f32 {} 1:f32; %half = FConvert f16 %sum; {}",
            input("f32", 0),
            output(0, "f16", "%half")
        );
        let (shader, _) = translate(&assemble(&kernel(1, declarations, &body)), &Options::new());
        insts(&shader).find(|inst| inst.op == Op::Arith(op)).expect("the operation is there").float
    };
    assert_eq!(
        mode_of("ExecutionMode %main SignedZeroInfNanPreserve 64", Arith::FAdd),
        FloatMode::FAST
    );
    assert_eq!(mode_of("Decorate %sum NoContraction", Arith::FAdd), FloatMode::ANY_DENORMAL);
    assert_eq!(
        mode_of("ExecutionMode %main SignedZeroInfNanPreserve 32", Arith::FAdd),
        FloatMode::ANY_DENORMAL | FloatMode::CONTRACT
    );
    assert_eq!(
        mode_of("Decorate %sum FPFastMathMode 5", Arith::FAdd),
        FloatMode::ANY_DENORMAL | FloatMode::NO_NAN | FloatMode::ANY_ZERO
    );
    assert_eq!(
        mode_of("ExecutionMode %main DenormFlushToZero 32", Arith::FAdd).demands(),
        FloatMode::FLUSH
    );
    for (declarations, toward_zero) in [
        ("ExecutionMode %main RoundingModeRTZ 16", true),
        ("ExecutionMode %main RoundingModeRTZ 32", false),
        ("Decorate %half FPRoundingMode RTZ", true),
        ("ExecutionMode %main RoundingModeRTZ 16; Decorate %half FPRoundingMode RTE", false),
    ] {
        assert_eq!(
            mode_of(declarations, Arith::ToF16).contains(FloatMode::TOWARD_ZERO),
            toward_zero,
            "{declarations}"
        );
    }
}
