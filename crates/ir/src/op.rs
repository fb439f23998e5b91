//! The operations.

use arrayvec::ArrayVec;
use sassafras_isa::{Mods, Opcode};
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{Arith, Block, Type};

/// What an instruction does, described as `results <- sources`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
pub enum Op {
    /// `x <- operands`, with no effect.
    Arith(Arith),
    /// `x <-`: the shader's parameter at this position.
    Param(u16),
    /// `x <-`
    Builtin(Builtin),
    /// `components <-`: the shader's input at this position; interpolated in a fragment shader.
    Input(u8),
    /// `components <- address`: one to four neighbouring values of one type, at most 16 bytes. The
    /// address is aligned to their size, rounded up to a power of two. May have a guard.
    Load(Access),
    /// `<- address, components`, as for a load.
    Store(Access),
    /// `old <- address, operand`, or `old <- address, expected, new`. Global or shared memory.
    Atomic(AtomicOp, Access),
    /// The workgroup's threads wait for each other, and then see each other's earlier writes.
    Barrier,
    /// Orders this thread's accesses, as the threads of the scope see them.
    Fence(Scope),
    /// `x <- x, lane`: reads another lane's `x`. Only the low 5 bits of `lane` count.
    Shuffle(Shuffle),
    /// `x <- condition`, over the lanes that run together.
    Vote(Vote),
    /// `r, g, b, a <- texture, u, v`, and with [`Lod::Explicit`] the level.
    Sample(Lod),
    /// `results <- arguments`: runs the shader's callee at this position, out of line. In machine IR
    /// every operand is fixed, and spilling adds a dead result for each register that is clobbered.
    Call(u16),

    /// `<- arguments` for the block's parameters.
    Jump(Block),
    /// `<- condition`. The targets have no parameters.
    Branch { then: Block, otherwise: Block },
    /// `<- components` of every output, in the order of their declarations; in a callee, its results.
    Return,
    /// Ends a fragment with no outputs.
    Discard,

    /// `x <- source`, between any files. Machine IR only. Between registers and slots, both may be vectors.
    Copy,
    /// `a, b <- b, a`. Allocated IR only.
    Swap,
    /// `arguments <-`, each in its fixed register: how a callee starts in machine IR.
    Enter,
    /// `word <- word, predicate`: the word, to which the result is tied, with the predicate in this
    /// bit. The bit was clear. For bit 0 the predicate is the only source.
    PackBit(u8),
    /// `predicate <- word`: this bit of it.
    TestBit(u8),
    /// A machine instruction, with the slots that [`Opcode`] lists.
    Machine(Opcode, Mods),
}

impl Op {
    pub const fn is_terminator(self) -> bool {
        matches!(self, Self::Jump(_) | Self::Branch { .. } | Self::Return | Self::Discard)
    }

    pub fn successors(self) -> ArrayVec<Block, 2> {
        match self {
            Self::Jump(target) => [target].into_iter().collect(),
            Self::Branch { then, otherwise } => [then, otherwise].into(),
            _ => ArrayVec::new(),
        }
    }

    /// Makes every edge to `from` lead to `to`.
    pub fn redirect(&mut self, from: Block, to: Block) {
        let update = |target: &mut Block| *target = if *target == from { to } else { *target };
        match self {
            Self::Jump(target) => update(target),
            Self::Branch { then, otherwise } => [then, otherwise].into_iter().for_each(update),
            _ => {}
        }
    }

    /// Whether a portable operation's meaning depends on which lanes run together.
    pub const fn involves_other_lanes(self) -> bool {
        matches!(
            self,
            Self::Barrier | Self::Shuffle(_) | Self::Vote(_) | Self::Sample(Lod::Implicit)
        )
    }
}

/// Where a memory operation goes: to its address operand plus `offset` bytes, in `space`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    pub offset: i32,
}

impl From<Space> for Access {
    fn from(space: Space) -> Self {
        Self { space, offset: 0 }
    }
}

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Space {
    /// Buffers, by 64-bit address.
    Global,
    /// The workgroup's shared variables.
    Shared,
    /// The thread's own arrays.
    Local,
    /// The shader's constant tables. Read only.
    Constant,
    /// The uniform block at this position. Read only.
    Uniform(u8),
}

impl Space {
    /// The type of an address in the space.
    pub const fn address_type(self) -> Type {
        if matches!(self, Self::Global) { Type::U64 } else { Type::U32 }
    }

    /// Whether a shader can only read it.
    pub const fn is_read_only(self) -> bool {
        matches!(self, Self::Constant | Self::Uniform(_))
    }
}

/// How an atomic changes memory. All take integers, but for `FAdd`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum AtomicOp {
    Add,
    UMin,
    UMax,
    SMin,
    SMax,
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
    /// Denormals may be flushed to zero.
    FAdd,
}

impl AtomicOp {
    /// The operation that makes the new value from the old one and the operand, if any does.
    pub const fn arith(self) -> Option<Arith> {
        Some(match self {
            Self::Add => Arith::IAdd,
            Self::UMin => Arith::UMin,
            Self::UMax => Arith::UMax,
            Self::SMin => Arith::SMin,
            Self::SMax => Arith::SMax,
            Self::And => Arith::And,
            Self::Or => Arith::Or,
            Self::Xor => Arith::Xor,
            Self::FAdd => Arith::FAdd,
            Self::Exchange | Self::CompareExchange => return None,
        })
    }
}

/// The threads for which a fence orders memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum Scope {
    Workgroup,
    Device,
}

/// Which lane a shuffle reads. A lane that is not running gives an undefined value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum Shuffle {
    /// The given lane.
    Index,
    /// That many lanes below this one; this one if there is none.
    Up,
    /// That many lanes above this one; this one if there is none.
    Down,
    /// This lane's number with the given bits flipped.
    Xor,
}

/// What a vote gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum Vote {
    /// Whether the condition holds in every lane.
    All,
    /// Whether it holds in some lane.
    Any,
    /// A `U32` with a bit for each lane where it holds.
    Ballot,
}

/// Where a sample's mip level comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Lod {
    /// From how the coordinates change across the quad. Fragment shaders only.
    Implicit,
    /// From an `F32` operand.
    Explicit,
}

/// A component of a position or a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// A value that the system gives each invocation. All are `U32`, but for the fragment's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Builtin {
    /// The lane's number in its warp, 0 to 31.
    LaneId,
    /// The thread's position in its workgroup.
    LocalId(Axis),
    /// The workgroup's position in the grid.
    WorkgroupId(Axis),
    /// The thread's position in the grid.
    GlobalId(Axis),
    /// The size of the grid, in workgroups.
    WorkgroupCount(Axis),
    VertexIndex,
    InstanceIndex,
    /// The fragment's position in pixels, and its depth.
    FragCoord(Axis),
    /// 1 / w at the fragment.
    FragInverseW,
}

impl Builtin {
    /// The type of the value.
    pub const fn ty(self) -> Type {
        if matches!(self, Self::FragCoord(_) | Self::FragInverseW) { Type::F32 } else { Type::U32 }
    }
}
