//! The PTX for each pure operation.

use sassafras_ir::{Arith, Type};

/// The statements that compute `result`, without the last semicolon.
pub(super) fn print(op: Arith, generic: Type, result: &str, args: &[String]) -> Option<String> {
    let mut text = template(op, generic)?.replace("; ", ";\n    ");
    text = text
        .replace('N', &generic.bits().to_string())
        .replace('M', &(generic.bits() - 1).to_string());
    text = text.replace("#d", result);
    for (hole, arg) in ["#a", "#b", "#c"].into_iter().zip(args) {
        text = text.replace(hole, arg);
    }
    Some(text)
}

/// `#d` is the result and `#a` to `#c` are the operands. `N` is the generic width, and `M` one less.
/// An explicit rounding mode keeps ptxas from fusing a multiplication with an addition.
fn template(op: Arith, generic: Type) -> Option<&'static str> {
    use Arith::*;
    Some(match (op, generic) {
        (IAdd, _) => "add.uN #d, #a, #b",
        (ISub, _) => "sub.uN #d, #a, #b",
        (IMul, _) => "mul.lo.uN #d, #a, #b",
        (UMulHigh, _) => "mul.hi.uN #d, #a, #b",
        (SMulHigh, _) => "mul.hi.sN #d, #a, #b",
        (UDiv, _) => "div.uN #d, #a, #b",
        (URem, _) => "rem.uN #d, #a, #b",
        (SDiv, _) => "div.sN #d, #a, #b",
        (SRem, _) => "rem.sN #d, #a, #b",
        (INeg, _) => "neg.sN #d, #a",
        (IAbs, _) => "abs.sN #d, #a",
        (UMin, _) => "min.uN #d, #a, #b",
        (UMax, _) => "max.uN #d, #a, #b",
        (SMin, _) => "min.sN #d, #a, #b",
        (SMax, _) => "max.sN #d, #a, #b",
        // ptxas makes shorter code of this than of `mad.wide`.
        (Element, _) => "mul.wide.u32 %td0, #b, #c; add.s64 #d, #a, %td0",

        (Index, _) => "mul.wide.s32 %td0, #b, #c; add.s64 #d, #a, %td0",

        (And, Type::Bool) => "and.pred #d, #a, #b",
        (Or, Type::Bool) => "or.pred #d, #a, #b",
        (Xor, Type::Bool) => "xor.pred #d, #a, #b",
        (Not, Type::Bool) => "not.pred #d, #a",
        (And, _) => "and.bN #d, #a, #b",
        (Or, _) => "or.bN #d, #a, #b",
        (Xor, _) => "xor.bN #d, #a, #b",
        (Not, _) => "not.bN #d, #a",
        (Shl, _) => "and.b32 %tr0, #b, M; shl.bN #d, #a, %tr0",
        (UShr, _) => "and.b32 %tr0, #b, M; shr.uN #d, #a, %tr0",
        (SShr, _) => "and.b32 %tr0, #b, M; shr.sN #d, #a, %tr0",
        (RotateLeft, Type::U32) => "shf.l.wrap.b32 #d, #a, #a, #b",
        (RotateRight, Type::U32) => "shf.r.wrap.b32 #d, #a, #a, #b",
        (RotateLeft, _) => {
            "and.b32 %tr0, #b, 63; sub.u32 %tr1, 64, %tr0; \
            shl.b64 %td0, #a, %tr0; shr.u64 %td1, #a, %tr1; or.b64 #d, %td0, %td1"
        }
        (RotateRight, _) => {
            "and.b32 %tr0, #b, 63; sub.u32 %tr1, 64, %tr0; \
            shr.u64 %td0, #a, %tr0; shl.b64 %td1, #a, %tr1; or.b64 #d, %td0, %td1"
        }
        (BitCount, _) => "popc.bN #d, #a",
        (BitReverse, _) => "brev.bN #d, #a",
        (HighestBit, _) => "bfind.uN #d, #a",

        (BitMask, _) => "bmsk.clamp.b32 #d, #a, #b",
        // ptxas 12.9 gives `szext` a wrong bank when its width is a parameter.
        (UExtract, _) => {
            "shr.u32 %tr0, #a, #b; min.u32 %tr1, #c, 32; szext.clamp.u32 #d, %tr0, %tr1"
        }
        (SExtract, _) => {
            "shr.u32 %tr0, #a, #b; min.u32 %tr1, #c, 32; szext.clamp.s32 #d, %tr0, %tr1"
        }
        (Permute, _) => "prmt.b32 #d, #a, #b, #c",
        (UDot4, _) => "dp4a.u32.u32 #d, #a, #b, #c",
        (SDot4, _) => "dp4a.s32.s32 #d, #a, #b, #c",
        (SUDot4, _) => "dp4a.s32.u32 #d, #a, #b, #c",

        (IEq, _) => "setp.eq.uN #d, #a, #b",
        (INe, _) => "setp.ne.uN #d, #a, #b",
        (ULt, _) => "setp.lt.uN #d, #a, #b",
        (ULe, _) => "setp.le.uN #d, #a, #b",
        (UGt, _) => "setp.gt.uN #d, #a, #b",
        (UGe, _) => "setp.ge.uN #d, #a, #b",
        (SLt, _) => "setp.lt.sN #d, #a, #b",
        (SLe, _) => "setp.le.sN #d, #a, #b",
        (SGt, _) => "setp.gt.sN #d, #a, #b",
        (SGe, _) => "setp.ge.sN #d, #a, #b",

        (FAdd, _) => "add.rn.fN #d, #a, #b",
        (FSub, _) => "sub.rn.fN #d, #a, #b",
        (FMul, _) => "mul.rn.fN #d, #a, #b",
        (FFma, _) => "fma.rn.fN #d, #a, #b, #c",
        (FNeg, _) => "neg.fN #d, #a",
        (FAbs, _) => "abs.fN #d, #a",
        // Before SM80 there is no minimum of halves.
        (FMin, Type::F16) => {
            "cvt.f32.f16 %tr0, #a; cvt.f32.f16 %tr1, #b; min.f32 %tr0, %tr0, %tr1; cvt.rn.f16.f32 #d, %tr0"
        }
        (FMax, Type::F16) => {
            "cvt.f32.f16 %tr0, #a; cvt.f32.f16 %tr1, #b; max.f32 %tr0, %tr0, %tr1; cvt.rn.f16.f32 #d, %tr0"
        }
        (FMin, _) => "min.fN #d, #a, #b",
        (FMax, _) => "max.fN #d, #a, #b",
        (Saturate, _) => "cvt.sat.fN.fN #d, #a",
        (Floor, _) => "cvt.rmi.fN.fN #d, #a",
        (Ceil, _) => "cvt.rpi.fN.fN #d, #a",
        (Trunc, _) => "cvt.rzi.fN.fN #d, #a",
        (RoundEven, _) => "cvt.rni.fN.fN #d, #a",

        (FDiv, Type::F32) => "div.approx.ftz.f32 #d, #a, #b",
        (Rcp, Type::F32) => "rcp.approx.ftz.f32 #d, #a",
        (Sqrt, Type::F32) => "sqrt.approx.ftz.f32 #d, #a",
        (Rsqrt, Type::F32) => "rsqrt.approx.ftz.f32 #d, #a",
        (Exp2, Type::F32) => "ex2.approx.ftz.f32 #d, #a",
        (Log2, Type::F32) => "lg2.approx.ftz.f32 #d, #a",
        (Sin, Type::F32) => "sin.approx.ftz.f32 #d, #a",
        (Cos, Type::F32) => "cos.approx.ftz.f32 #d, #a",

        (FEq, _) => "setp.eq.fN #d, #a, #b",
        (FNe, _) => "setp.neu.fN #d, #a, #b",
        (FLt, _) => "setp.lt.fN #d, #a, #b",
        (FLe, _) => "setp.le.fN #d, #a, #b",
        (FGt, _) => "setp.gt.fN #d, #a, #b",
        (FGe, _) => "setp.ge.fN #d, #a, #b",
        (IsNan, _) => "setp.nan.fN #d, #a, #a",

        (Select, Type::Bool) => "mov.pred #d, #c; @#a mov.pred #d, #b",
        (Select, Type::F32 | Type::F64) => "selp.fN #d, #b, #c, #a",
        (Select, _) => "selp.bN #d, #b, #c, #a",

        (UToF, _) => "cvt.rn.f32.uN #d, #a",
        (SToF, _) => "cvt.rn.f32.sN #d, #a",
        (UToF16, _) => "cvt.rn.f16.uN #d, #a",
        (SToF16, _) => "cvt.rn.f16.sN #d, #a",
        (UToF64, _) => "cvt.rn.f64.uN #d, #a",
        (SToF64, _) => "cvt.rn.f64.sN #d, #a",
        (ToF16, _) => "cvt.rn.f16.fN #d, #a",
        (ToF32, Type::F16) => "cvt.f32.f16 #d, #a",
        (ToF32, _) => "cvt.rn.f32.f64 #d, #a",
        (ToF64, _) => "cvt.f64.fN #d, #a",
        (FToU, _) => "cvt.rzi.u32.fN #d, #a",
        (FToS, _) => "cvt.rzi.s32.fN #d, #a",
        (FToU64, _) => "cvt.rzi.u64.fN #d, #a",
        (FToS64, _) => "cvt.rzi.s64.fN #d, #a",
        (ZeroExtend, _) => "cvt.u64.u32 #d, #a",
        (SignExtend, _) => "mov.b32 %tr0, #a; cvt.s64.s32 #d, %tr0",
        (Low, _) => "mov.b64 %td0, #a; mov.b64 {#d, %tr0}, %td0",
        (High, _) => "mov.b64 %td0, #a; mov.b64 {%tr0, #d}, %td0",
        (Pack, _) => "mov.b64 #d, {#a, #b}",
        (FloatBits, _) => "mov.f32 #d, #a",
        (BitsToFloat, _) => "mov.b32 #d, #a",
        (DoubleBits, _) => "mov.f64 #d, #a",
        (BitsToDouble, _) => "mov.b64 #d, #a",
        (PackHalves, _) => "mov.b32 #d, {#a, #b}",
        (LowHalf, _) => "mov.b32 %tr0, #a; mov.b32 {#d, %th0}, %tr0",
        (HighHalf, _) => "mov.b32 %tr0, #a; mov.b32 {%th0, #d}, %tr0",
        _ => return None,
    })
}
