//! Trigonometry, exponentials and logarithms of `F32`.
//!
//! Most are the formulas from which Vulkan has them inherit their precision. The inverse trigonometric
//! functions are odd minimax polynomials, far inside their bound of 4,096 units in the last place.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use sassafras_ir::Source;
use spirv::GlslStd450Op as Glsl;

use super::Step;
use crate::emit::{Emitter, calc};

/// The coefficients of x³, x⁵, ... for the arc sine up to 1/2. The relative error is under 2e-6.
const ARC_SINE: [f64; 3] = [0.166_801_261, 0.071_899_776_7, 0.064_107_377_7];
/// The same for the arc tangent up to 1, with under 6e-6.
const ARC_TANGENT: [f64; 5] =
    [-0.333_088_997, 0.196_183_062, -0.122_514_909, 0.058_770_122_1, -0.013_955_042_8];

/// How many operands an operation has, and its step.
pub fn step(op: Glsl) -> Option<(usize, Step)> {
    Some(match op {
        Glsl::Sin => (1, |emit, [x, ..]| calc!(emit, Sin(x))),
        Glsl::Cos => (1, |emit, [x, ..]| calc!(emit, Cos(x))),
        Glsl::Tan => (1, |emit, [x, ..]| calc!(emit, FDiv(Sin(x), Cos(x)))),
        Glsl::Asin => (1, |emit, [x, ..]| {
            let (is_far, angle) = reduced_arc_sine(emit, x);
            let angle = calc!(emit, Select(is_far, FFma(angle, { -2.0 }, FRAC_PI_2), angle));
            emit.with_sign(angle, x)
        }),
        Glsl::Acos => (1, |emit, [x, ..]| {
            let (is_far, angle) = reduced_arc_sine(emit, x);
            let angle = calc!(emit, Select(is_far, FMul(angle, 2.0), FSub(FRAC_PI_2, angle)));
            calc!(emit, Select(FLt(x, 0.0), FSub(PI, angle), angle))
        }),
        Glsl::Atan => (1, |emit, [x, ..]| {
            let size = calc!(emit, FAbs(x));
            let is_steep = calc!(emit, FGt(size, 1.0));
            let slope = calc!(emit, Select(is_steep, Rcp(size), size));
            let angle = arc_tangent(emit, slope, is_steep);
            emit.with_sign(angle, x)
        }),
        Glsl::Atan2 => (2, |emit, [y, x, ..]| arc_tangent2(emit, y, x)),
        Glsl::Sinh => (1, |emit, [x, ..]| {
            calc!(emit, FSub({ half_exp(emit, x, 1.0) }, { half_exp(emit, x, -1.0) }))
        }),
        Glsl::Cosh => (1, |emit, [x, ..]| {
            calc!(emit, FAdd({ half_exp(emit, x, 1.0) }, { half_exp(emit, x, -1.0) }))
        }),
        // With no positive exponent nothing overflows.
        Glsl::Tanh => (1, |emit, [x, ..]| {
            let small = calc!(emit, Exp2(FMul(FAbs(x), { -2.0 * LOG2_E })));
            let size = calc!(emit, FMul(FSub(1.0, small), Rcp(FAdd(small, 1.0))));
            emit.with_sign(size, x)
        }),
        Glsl::Asinh => (1, |emit, [x, ..]| {
            let size = calc!(emit, FAbs(FMul(Log2(FAdd(FAbs(x), Sqrt(FFma(x, x, 1.0)))), LN_2)));
            emit.with_sign(size, x)
        }),
        Glsl::Acosh => {
            (1, |emit, [x, ..]| calc!(emit, FMul(Log2(FAdd(x, Sqrt(FFma(x, x, { -1.0 })))), LN_2)))
        }
        Glsl::Atanh => (1, |emit, [x, ..]| {
            calc!(emit, FMul(Log2(FDiv(FAdd(x, 1.0), FSub(1.0, x))), { LN_2 / 2.0 }))
        }),
        Glsl::Pow => (2, |emit, [x, y, ..]| power(emit, x, y)),
        Glsl::Exp => (1, |emit, [x, ..]| calc!(emit, Exp2(FMul(x, LOG2_E)))),
        Glsl::Exp2 => (1, |emit, [x, ..]| calc!(emit, Exp2(x))),
        Glsl::Log => (1, |emit, [x, ..]| calc!(emit, FMul(Log2(x), LN_2))),
        Glsl::Log2 => (1, |emit, [x, ..]| calc!(emit, Log2(x))),
        _ => return None,
    })
}

/// Small whole powers are products, which are quicker, and on which shaders rely for a negative base.
fn power(emit: &mut Emitter, x: Source, y: Source) -> Source {
    match y.float_constant() {
        Some(0.5) => calc!(emit, Sqrt(x)),
        Some(whole @ (1.0 | 2.0 | 3.0 | 4.0 | 5.0)) => {
            let mut product = x;
            for bit in (0..(whole as u32).ilog2()).rev() {
                product = calc!(emit, FMul(product, product));
                if whole as u32 >> bit & 1 == 1 {
                    product = calc!(emit, FMul(product, x));
                }
            }
            product
        }
        _ => calc!(emit, Exp2(FMul(Log2(x), y))),
    }
}

/// Half of e to the power `sign` times x.
fn half_exp(emit: &mut Emitter, x: Source, sign: f64) -> Source {
    calc!(emit, Exp2(FFma(x, { sign * LOG2_E }, { -1.0 })))
}

/// x + c₀x³ + c₁x⁵ + ..., given x².
fn odd_polynomial(emit: &mut Emitter, x: Source, square: Source, coefficients: &[f64]) -> Source {
    let mut highest_first = coefficients.iter().rev();
    let first = Source::from(highest_first.next().copied().unwrap_or(0.0) as f32);
    let tail = highest_first.fold(first, |sum, &next| calc!(emit, FFma(sum, square, next)));
    calc!(emit, FFma(FMul(tail, square), x, x))
}

/// Whether |x| is over 1/2, and the arc sine of |x|; or if it is over, that of √((1 - |x|) / 2).
fn reduced_arc_sine(emit: &mut Emitter, x: Source) -> (Source, Source) {
    let size = calc!(emit, FAbs(x));
    let (is_far, rest) = (calc!(emit, FGt(size, 0.5)), calc!(emit, FFma(size, { -0.5 }, 0.5)));
    let reduced = calc!(emit, Select(is_far, Sqrt(rest), size));
    let square = calc!(emit, FMul(reduced, reduced));
    (is_far, odd_polynomial(emit, reduced, square, &ARC_SINE))
}

/// The angle of a slope from 0 to 1, which is measured from the y axis if it `is_steep`.
fn arc_tangent(emit: &mut Emitter, slope: Source, is_steep: Source) -> Source {
    let square = calc!(emit, FMul(slope, slope));
    let angle = odd_polynomial(emit, slope, square, &ARC_TANGENT);
    calc!(emit, Select(is_steep, FSub(FRAC_PI_2, angle), angle))
}

fn arc_tangent2(emit: &mut Emitter, y: Source, x: Source) -> Source {
    let (height, width) = (calc!(emit, FAbs(y)), calc!(emit, FAbs(x)));
    let (least, most) = (calc!(emit, FMin(height, width)), calc!(emit, FMax(height, width)));
    // Halving both twice keeps the divisor where division is accurate. Saturation makes 0 / 0 a 0.
    let slope = emit.strictly(|emit| {
        let scale = calc!(emit, Select(FGt(most, 1.0), { Source::from(0.25_f32) }, 1.0));
        calc!(emit, Saturate(FMul(FMul(least, scale), Rcp(FMul(most, scale)))))
    });
    let is_steep = calc!(emit, FGt(height, width));
    let angle = arc_tangent(emit, slope, is_steep);
    let angle = calc!(emit, Select(FLt(x, 0.0), FSub(PI, angle), angle));
    emit.with_sign(angle, y)
}
