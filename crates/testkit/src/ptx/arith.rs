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

        (FAdd, _) => "add.rn.f32 #d, #a, #b",
        (FSub, _) => "sub.rn.f32 #d, #a, #b",
        (FMul, _) => "mul.rn.f32 #d, #a, #b",
        (FFma, _) => "fma.rn.f32 #d, #a, #b, #c",
        (FNeg, _) => "neg.f32 #d, #a",
        (FAbs, _) => "abs.f32 #d, #a",
        (FMin, _) => "min.f32 #d, #a, #b",
        (FMax, _) => "max.f32 #d, #a, #b",
        (Saturate, _) => "cvt.sat.f32.f32 #d, #a",
        (Floor, _) => "cvt.rmi.f32.f32 #d, #a",
        (Ceil, _) => "cvt.rpi.f32.f32 #d, #a",
        (Trunc, _) => "cvt.rzi.f32.f32 #d, #a",
        (RoundEven, _) => "cvt.rni.f32.f32 #d, #a",

        (FDiv, _) => "div.approx.ftz.f32 #d, #a, #b",
        (Rcp, _) => "rcp.approx.ftz.f32 #d, #a",
        (Sqrt, _) => "sqrt.approx.ftz.f32 #d, #a",
        (Rsqrt, _) => "rsqrt.approx.ftz.f32 #d, #a",
        (Exp2, _) => "ex2.approx.ftz.f32 #d, #a",
        (Log2, _) => "lg2.approx.ftz.f32 #d, #a",
        (Sin, _) => "sin.approx.ftz.f32 #d, #a",
        (Cos, _) => "cos.approx.ftz.f32 #d, #a",

        (FEq, _) => "setp.eq.f32 #d, #a, #b",
        (FNe, _) => "setp.neu.f32 #d, #a, #b",
        (FLt, _) => "setp.lt.f32 #d, #a, #b",
        (FLe, _) => "setp.le.f32 #d, #a, #b",
        (FGt, _) => "setp.gt.f32 #d, #a, #b",
        (FGe, _) => "setp.ge.f32 #d, #a, #b",
        (IsNan, _) => "setp.nan.f32 #d, #a, #a",

        (Select, Type::Bool) => "mov.pred #d, #c; @#a mov.pred #d, #b",
        (Select, Type::F32) => "selp.f32 #d, #b, #c, #a",
        (Select, _) => "selp.bN #d, #b, #c, #a",

        (UToF, _) => "cvt.rn.f32.uN #d, #a",
        (SToF, _) => "cvt.rn.f32.sN #d, #a",
        (FToU, _) => "cvt.rzi.u32.f32 #d, #a",
        (FToS, _) => "cvt.rzi.s32.f32 #d, #a",
        (FToU64, _) => "cvt.rzi.u64.f32 #d, #a",
        (FToS64, _) => "cvt.rzi.s64.f32 #d, #a",
        (ZeroExtend, _) => "cvt.u64.u32 #d, #a",
        (SignExtend, _) => "mov.b32 %tr0, #a; cvt.s64.s32 #d, %tr0",
        (Low, _) => "mov.b64 %td0, #a; mov.b64 {#d, %tr0}, %td0",
        (High, _) => "mov.b64 %td0, #a; mov.b64 {%tr0, #d}, %td0",
        (Pack, _) => "mov.b64 #d, {#a, #b}",
        (FloatBits, _) => "mov.f32 #d, #a",
        (BitsToFloat, _) => "mov.b32 #d, #a",
        _ => return None,
    })
}
