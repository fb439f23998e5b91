//! The instructions and their operand slots.

use strum::{EnumCount, EnumString, IntoStaticStr, VariantArray};

/// A machine operation. Each is described as `results <- sources [suffixes]`.
///
/// `d`, `a`, `b` and `c` are 32-bit registers, `p` and `q` predicates. One of `b` and `c` may be an
/// immediate, a constant-bank word or a uniform register. An unused result is the zero register, and
/// an unused carry is `!PT`. `offset` is a signed immediate. `ur` is `URZ` or a uniform register
/// that is added to the address. `desc` is `URZ` or the pair that holds a memory descriptor.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, EnumCount, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Opcode {
    /// `d <- b`
    Mov,
    /// `d <- a, b, p`: `a` where `p` holds.
    Sel,
    /// `d <- a, b, p`
    Fsel,
    /// `d, carry0, carry1 <- a, b, c, carry0, carry1 [X]`
    Iadd3,
    /// `d, carry <- a, b, c, carry [Wide | Hi, U32, X]`
    Imad,
    /// `d, carry <- a, b, c, shift, carry [Hi, X]`: `(a << shift) + b`; `c` is `a`'s high word under `Hi`.
    Lea,
    /// `d <- b`
    Iabs,
    /// `d <- a, b, p [U32]`: the minimum where `p` holds.
    Imnmx,
    /// As [`Self::Imnmx`].
    Vimnmx,
    /// `p, q <- a, b, combined, low [comparison, U32, And | Or | Xor, Ex]`; `low` is `PT` without `Ex`.
    Isetp,
    /// `d, p <- a, b, c, table, p`; the last is `!PT` when unused.
    Lop3,
    /// `p, q <- p, p, p, table of p, table of q`; the third source may be a uniform predicate.
    Plop3,
    /// `d <- a (low word), b (count), c (high word) [L | R, U32 | S32 | U64 | S64, W, Hi]`
    Shf,
    /// `d <- a, b (selector), c`
    Prmt,
    /// `d <- b`
    Popc,
    /// `d, p <- b [U32]`
    Flo,
    /// `d <- b`
    Brev,

    /// `d <- a, b [Rm | Rp | Rz, Ftz, Sat]`
    Fadd,
    /// `d <- a, b [Rm | Rp | Rz, Ftz, Sat]`
    Fmul,
    /// `d <- a, b, c [Rm | Rp | Rz, Ftz, Sat]`
    Ffma,
    /// `d <- a, b, p [Ftz]`: the minimum where `p` holds.
    Fmnmx,
    /// `p, q <- a, b, combined [comparison, And | Or | Xor, Ftz]`
    Fsetp,
    /// `d <- b [Cos | Sin | Ex2 | Lg2 | Rcp | Rsq | Sqrt]`
    Mufu,
    /// `d <- b [Floor | Ceil | Trunc, Ftz]`
    Frnd,
    /// `d <- b [U32 | U64 | S64, Floor | Ceil | Trunc, Ftz, Ntz]`
    F2i,
    /// `d <- b [U32 | U64 | S64, Rm | Rp | Rz]`
    I2f,
    /// `d <- b [U32, Rz]`
    I2fp,

    /// `d <- selector`
    S2r,
    /// `ur <- a`
    R2ur,
    /// `d, p <- p [All | Any]`: `d` is the ballot.
    Vote,
    /// `d, p <- a, lane, clamp [Idx | Up | Down | Bfly]`; `lane` and `clamp` are registers or immediates.
    Shfl,

    /// `d <- bank, index [size]`; `index` is a general register.
    Ldc,
    /// `ur <- bank [size]`
    Uldc,
    /// `ur <- bank, index [size]`; `index` is a uniform register.
    Ldcu,
    /// `d <- address pair, offset, desc [size, Constant | Strong and a scope]`
    Ldg,
    /// `<- address pair, offset, desc, data [size, Strong and a scope]`
    Stg,
    /// `d <- address, offset, ur [size]`
    Lds,
    /// `<- address, offset, ur, data [size]`
    Sts,
    /// `d <- address, offset, ur [size]`
    Ldl,
    /// `<- address, offset, ur, data [size]`
    Stl,
    /// `d, p <- address pair, offset, desc, data [operation, S32 | U64 | S64 | F32, Strong and a scope]`
    Atomg,
    /// `d, p <- address pair, offset, expected, data [U64, Strong and a scope]`
    AtomgCas,
    /// `<- address pair, offset, desc, data`, with the suffixes of [`Self::Atomg`].
    Red,
    /// `d <- address, offset, ur, data [operation, S32 | U64]`
    Atoms,
    /// `d <- address, offset, expected, data [U64]`
    AtomsCas,
    /// `<- [Sc, Cta | Gpu | Sys]`
    Membar,

    /// `d <- address, vertex [B64 | B96 | B128]`: `address` is an immediate, `vertex` a register.
    Ald,
    /// `<- address, vertex, data [B64 | B96 | B128]`
    Ast,
    /// `d, p <- address [Pass | Constant]`
    Ipa,
    /// `d (first two channels), d (the others), p <- a, b, channel mask [Lz | Ll]`: a 2D sample with
    /// the texture's handle in a register.
    Tex,
    /// Drops the lanes' fragments.
    Kill,

    /// `<- target, p`
    Bra,
    /// `<- p`
    Exit,
    /// `barrier <- target, p`: `target` is the instruction after the `BSYNC`.
    Bssy,
    /// `<- barrier, p`
    Bsync,
    /// `<- barrier, p`: the lanes leave the barrier.
    Break,
    /// `d <- barrier [Clear]`, or `barrier <- b`
    Bmov,
    /// `<- number [Sync]`
    Bar,
    Nop,
}
