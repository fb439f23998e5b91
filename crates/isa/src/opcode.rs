//! The instructions and their operand slots.

use strum::{EnumCount, EnumString, IntoStaticStr, VariantArray};

/// A machine operation. Each is described as `results <- sources [suffixes]`.
///
/// `d`, `a`, `b` and `c` are 32-bit registers, `p` and `q` predicates. One of `b` and `c` may be an
/// immediate, a constant-bank word or a uniform register. An unused result is the zero register, and
/// an unused carry is `!PT`. `offset` is a signed immediate. `ur` is `URZ` or a uniform register
/// that is added to the address. `desc` is `URZ` or the pair that holds a memory descriptor.
///
/// On the uniform datapath every register and predicate is uniform, unused ones and the guard too,
/// and no operand comes from a constant bank.
///
/// A shared address may be scaled by `X4`, `X8` or `X16` before anything is added to it. Under `Base`
/// a global access adds the pair in `desc` to its address, which is one unsigned word under `Narrow`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, EnumCount, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Opcode {
    /// `d <- b [B64]`
    Mov,
    /// `d <- low, high`: a pair from two immediates.
    Mov64,
    /// `d <- a, b, p [B64, Negative]`: `a` where `p` holds.
    Sel,
    /// `d <- a, b, p`
    Fsel,
    /// `d, carry0, carry1 <- a, b, c, carry0, carry1 [X, B64]`; `a` and `b` cannot both be negated.
    Iadd3,
    /// `d, carry <- a, b, carry [X, B64]`
    Iadd,
    /// `d <- a, b`
    Viadd,
    /// `d, carry <- a, b, c, carry [Wide | Hi, U32, X]`; `c` is a pair under `Wide` and `Hi`.
    Imad,
    /// `d, carry <- a, b, c, shift, carry [Hi, X, Sx32]`: `(a << shift) + b`. Under `Hi`, `c` is `a`'s
    /// high word, or `Sx32` makes that from `a`'s sign. Otherwise `c` is the zero register.
    Lea,
    /// `d <- b`
    Iabs,
    /// `d, p <- a, b, c [U32]`: `c` plus the distance between `a` and `b`.
    Vabsdiff,
    /// `d <- a, b, p [U32 | U64 | S64]`: the minimum where `p` holds.
    Imnmx,
    /// As [`Self::Imnmx`].
    Vimnmx,
    /// `d <- a, b, c, p [U32]`
    Vimnmx3,
    /// `d <- a, b, c, p [U32]`: the minimum or maximum of `a + b` and `c`.
    Viaddmnmx,
    /// `d <- a, b, c [SignedA, SignedB]`: `c` plus the products of the four bytes of `a` and `b`.
    /// `b` is no immediate, and `c` is a general register.
    Idp,
    /// `p, q <- a, b, combined, low [comparison, U32 | U64 | S64, And | Or | Xor, Ex]`; `low` is `PT`
    /// without `Ex`.
    Isetp,
    /// `d, p <- a, b, c, table, p`; the last is `!PT` when unused.
    Lop3,
    /// `p, q <- p, p, p, table of p, table of q`; the third source may be a uniform predicate.
    /// The last one, two or three may be general registers, whose sign bits are read.
    Plop3,
    /// `d <- a (low word), b (count), c (high word) [L | R, U32 | S32 | U64 | S64, W, Hi]`
    Shf,
    /// `d <- a, b (selector), c`
    Prmt,
    /// `d <- b`
    Popc,
    /// `d, p <- b [U32, Sh]`
    Flo,
    /// `d <- b`
    Brev,
    /// `d <- a (position), b (width) [W]`
    Bmsk,
    /// `d <- a, b (width) [U32, W]`
    Sgxt,
    /// `d <- a, mask [B1 | B2 | B3]`: `a`, with the predicates in `mask` put into one of its bytes.
    P2r,
    /// `<- a, mask [B1 | B2 | B3]`: the predicates in `mask` are set from one of `a`'s bytes.
    R2p,

    /// `d <- a, b [Rm | Rp | Rz, Ftz, Sat]`
    Fadd,
    /// `d <- a, b [Rm | Rp | Rz, Ftz, Sat, D2 | D4 | D8 | M2 | M4 | M8]`
    Fmul,
    /// `d <- a, b, c [Rm | Rp | Rz, Ftz, Sat]`
    Ffma,
    /// `d <- a, b, p [Ftz, Nan]`: the minimum where `p` holds.
    Fmnmx,
    /// `d <- a, b, c, p [Ftz, Nan]`
    Fmnmx3,
    /// `d <- a, b, combined [comparison, And | Or | Xor, Ftz]`: 1.0 or 0.0.
    Fset,
    /// `p <- a, b`: whether `a / b` needs the slow way.
    Fchk,
    /// `p, q <- a, b, combined [comparison, And | Or | Xor, Ftz]`
    Fsetp,
    /// `d <- a, b, operations [Ndv, Rm | Rp | Rz, Ftz]`: each lane of a quad adds in its own way. The
    /// first lane has the top two bits of `operations`: 0 is `a + b`, 1 `a - b`, 2 `b - a` and 3 `b`.
    Fswzadd,
    /// `d <- b [Cos | Sin | Ex2 | Lg2 | Rcp | Rsq | Sqrt | Tanh | Rcp64h | Rsq64h, F16, B2]`. `Rcp64h`
    /// and `Rsq64h` take and give the top word of an f64, with about 20 good bits.
    Mufu,
    /// `d <- b [Floor | Ceil | Trunc, Ftz, F16 | F64, B2]`. Here and in the conversions, an f16 source
    /// is no immediate, and is the upper half of its word under `B2`. An f16 result is the lower half.
    Frnd,
    /// `d <- b [integer type, Floor | Ceil | Trunc, Ftz, Ntz, F16 | F64, B2]`; the float type is `b`'s.
    /// Results saturate.
    F2i,
    /// `d <- b [integer type, B1 | B2 | B3, Rm | Rp | Rz, F16 | F64]`; the float type is `d`'s.
    I2f,
    /// `d <- b [U32, Rz]`
    I2fp,
    /// `d <- b [F16 | F32 | F64, FromF16 | FromF32 | FromF64, Rm | Rp | Rz, Ftz, B2]`
    F2f,
    /// `d <- a (upper half), b (lower half) [Rz]`: two f32 values, as two f16 values.
    F2fp,
    /// `d <- a, b [Ftz, Sat, F32]`. Every operand of f16 arithmetic is two values, and a source that is
    /// no immediate may have `Sign::LOW` or `Sign::HIGH`. `F32` gives the lower sum as an f32, and
    /// takes no immediate; from SM80 its `a` is `-RZ`.
    Hadd2,
    /// `d <- a, b [Ftz, Sat, F32]`; `F32` exists before SM90.
    Hmul2,
    /// `d <- a, b, c [Ftz, Sat, Mma]`
    Hfma2,
    /// `d <- a, b, p [Ftz, Nan]`: the minima where `p` holds.
    Hmnmx2,
    /// `d <- a, b, combined [comparison, And | Or | Xor, Ftz, Bf]`: each half is all ones, or 1.0 under
    /// `Bf`, where the comparison holds.
    Hset2,
    /// `p (lower halves), q (upper halves) <- a, b, combined [comparison, And | Or | Xor, Ftz]`
    Hsetp2,
    /// `d <- a, b [Rm | Rp | Rz]`. An f64 operand is a pair, or an immediate that holds its top half.
    Dadd,
    /// `d <- a, b [Rm | Rp | Rz]`
    Dmul,
    /// `d <- a, b, c [Rm | Rp | Rz]`
    Dfma,
    /// `p, q <- a, b, combined [comparison | Min | Max, And | Or | Xor]`. Under `Min` and `Max`, `p`
    /// says whether to choose `a`, and `q` whether both are NaN.
    Dsetp,

    /// `d <- selector`
    S2r,
    /// `d <- selector [B64]`
    Cs2r,
    /// `ur <- a`
    R2ur,
    /// `d, p <- p [All | Any | Eq]`: `d` is the ballot. The source and guard are never uniform.
    Vote,
    /// `d, p <- a, lane, clamp [Idx | Up | Down | Bfly]`; `lane` and `clamp` are registers or immediates.
    Shfl,
    /// `d <- a [Any]`: the lanes that hold the same value.
    Match,
    /// `ur <- a [And | Or | Xor | Add | Min | Max, S32]`
    Redux,
    /// `ur <- a [Min | Max, S32]`
    Credux,

    /// `d <- bank, index [size]`; `index` is a general register. The offset is below 0x8000.
    Ldc,
    /// `ur <- bank [size]`
    Uldc,
    /// `ur <- bank, index [size]`; `index` is a uniform register.
    UldcIndexed,
    /// `ur <- bank, index [size]`; `index` is a uniform register.
    Ldcu,
    /// `d <- address pair, offset, desc [size, U, Constant | Strong and a scope]`
    Ldg,
    /// `<- address pair, offset, desc, data [size, Strong and a scope]`
    Stg,
    /// `d <- address, offset, ur [size, U]`
    Lds,
    /// `<- address, offset, ur, data [size]`
    Sts,
    /// `d <- address, offset, ur [size, Lu]`
    Ldl,
    /// `<- address, offset, ur, data [size]`
    Stl,
    /// `d, p <- address pair, offset, desc, data [operation, S32 | U64 | S64 | F16 | F32 | F64,
    /// Strong and a scope]`. Floats are only added, and `F16` adds two. `offset` has 23 bits from
    /// SM100, and 24 before, as in every other access.
    Atomg,
    /// `d, p <- address pair, offset, expected, data [U64, Strong and a scope]`; before SM80,
    /// `expected` cannot be `RZ`.
    AtomgCas,
    /// `<- address pair, offset, desc, data`, with the suffixes of [`Self::Atomg`].
    Red,
    /// `d <- address, offset, ur, data [operation, S32 | U64]`; `U64` goes with `Exch` only, and
    /// there is no f32 form. `Popc` adds 1, and its `data` is `RZ`.
    Atoms,
    /// `d <- address, offset, expected, data [U64, Spin]`. Under `Spin`, `d` says whether the lane
    /// stored; from SM100 it is then a predicate.
    AtomsCas,
    /// `<- [Sc, Cta | Gpu | Sys]`. Beyond `Cta` a fence is `MEMBAR`, `ERRBAR`, `CGAERRBAR` where that
    /// exists, and `CCTL`.
    Membar,
    Errbar,
    Cgaerrbar,
    /// Invalidates the L1 cache.
    Cctl,

    /// `d <- address, vertex [B64 | B96 | B128]`: `address` is an immediate, aligned as `d` is, and
    /// `vertex` is `RZ` in a vertex shader. See [`attribute`](crate::attribute) for addresses.
    Ald,
    /// `<- address, vertex, data [B64 | B96 | B128]`
    Ast,
    /// `d, p <- address, offset [Pass | Constant, Centroid | Offset]`: `Constant` is flat. `Pass` is linear
    /// in screen space, so a perspective-correct value is that times the reciprocal of the position's
    /// w. `offset` is `RZ` without `Offset`; it holds x and, above it, y, as signed 16-bit counts of
    /// 1/4096 pixel from the centre. When each sample is shaded, `Centroid` is at the sample.
    Ipa,
    /// `d <- [Covmask | MyIndex]`: the pixel's covered samples, or the shaded sample's number.
    Pixld,
    /// `d (first two channels), d (the others), p <- a, b, channel mask, handle [shape, Lz | Lb | Ll | Lc |
    /// Lblc, Aoffi, Dc, Ndv, Nodep, Scr]`: a filtered sample. See [`image`](crate::image) for the
    /// shapes, the vectors `a` and `b`, and `handle`.
    ///
    /// The channels in the mask are packed, lowest first: two go to the first result and the rest to
    /// the second, which is `RZ` if there are none. Each result is a register or an aligned pair.
    Tex,
    /// One texel at integer coordinates, with the slots of [`Self::Tex`].
    /// `[shape, Lz | Ll, Aoffi, Ms, Cl, Nodep, Scr]`; no cube. `Cl` clamps the coordinates.
    Tld,
    /// One channel of the four texels that a linear sample would blend, with the slots of
    /// [`Self::Tex`]. `[shape, B1 | B2 | B3, Aoffi | Ptp, Dc, Nodep, Scr]`; 2D or cube. `B1` is green.
    Tld4,
    /// A sample with gradients, with the slots of [`Self::Tex`]. `[shape, Aoffi, Nodep]`; 1D or 2D.
    Txd,
    /// The level of a sample, with the slots of [`Self::Tex`]; `p` is `PT`. `[shape, Ndv, Nodep]`. Channel 0
    /// is the computed level, signed, and channel 1 the level accessed: 16-bit counts of 1/256.
    Tmml,
    /// A query, with the slots of [`Self::Tex`]; `p` is `PT` and `b` is `RZ`. `[Samples | Position, Nodep]`.
    /// With no suffix: the level's sides, then the layers if there are any, and in channel 3 the count
    /// of levels. `Samples` gives their count in channel 2. `Position` gives a sample's place in
    /// channel 0, as [`Self::Ipa`] takes an offset.
    Txq,
    /// `d, p <- coordinates, handle [shape, B64 | B128, Raw, Ba, Trap, Strong and a scope]`: one, two or four
    /// channels of a storage image's texel. `Raw` gives its bytes, and `Ba` counts x in bytes. The
    /// coordinates are integers, with the layer last. `handle` is a general register, up to SM89 a
    /// constant-bank word, or from SM90 a uniform pair. Outside the image, and without `Trap`, loads give
    /// zeros and stores do nothing.
    Suld,
    /// `<- coordinates, handle, data`, with the suffixes of [`Self::Suld`].
    Sust,
    /// `d, p <- coordinates, handle, data [shape, operation, S32 | U64 | S64 | F32, Ba, Trap, Strong and
    /// a scope]`
    Suatom,
    /// `d, p <- coordinates, handle, data [shape, U64, Ba, Trap, Strong and a scope]`: `data` is one
    /// vector of the expected value and then the new one.
    SuatomCas,
    /// `<- coordinates, handle, data`, with the suffixes of [`Self::Suatom`] but `Exch`.
    Sured,
    /// Drops the lanes' fragments.
    Kill,

    /// `<- target, p [U, Any, Div | Conv]`; `p` may be a uniform predicate. `Div` and `Conv` branch only
    /// if the warp is diverged, or is not. Under `U` no lane branches unless all do; with `Any` as
    /// well, all branch if one does.
    Bra,
    /// `<- target, p, ur [Div | Conv]`: as [`Self::Bra`], judged over the lanes in `ur`.
    BraMask,
    /// `<- target, p`: the caller has put the return offset in a pair.
    Call,
    /// `<- pair, base, p`: jumps to the target `base` plus the bytes in `pair`.
    Ret,
    /// `<- p`
    Exit,
    /// `barrier <- target, p [Reconvergent | Reliable]`: `target` is the instruction after the `BSYNC`.
    Bssy,
    /// `<- barrier, p [Reconvergent | Reliable]`
    Bsync,
    /// `<- barrier, p [Reliable]`: the lanes leave the barrier.
    Break,
    /// `d <- barrier [Clear]`; `barrier <- b`, a general register or an immediate; or
    /// `barrier <- barrier`, which needs `Clear`. `Clear` also empties the source.
    Bmov,
    /// `<- number [Sync]`
    Bar,
    /// `<- b (lanes), p`
    Warpsync,
    /// `<- a (lanes), target, p`: the lanes run together up to `ENDCOLLECTIVE`, just before `target`.
    Collective,
    /// `<- p`
    Endcollective,
    /// `<- p`
    Yield,
    /// `<- scoreboard, count, mask`: waits until at most `count` operations are pending on
    /// `scoreboard`, and none on those in `mask`.
    Depbar,
    /// Ends the kernel with an error.
    Trap,
    Nop,
}
