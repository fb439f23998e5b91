//! The operations.

use arrayvec::ArrayVec;
use sassafras_isa::{Mods, Opcode};
use sassafras_sm::Sm;
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{Access, Arith, AtomicOp, Block, Image, Scope, Type};

/// What an instruction does, described as `results <- sources`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
pub enum Op {
    /// `x <- operands`, with no effect. [`crate::Inst::float`] says how strict a float operation is.
    Arith(Arith),
    /// `x <-`: the shader's parameter at this position. A block is read with [`crate::Space::Params`].
    Param(u16),
    /// `x <-`
    Builtin(Builtin),
    /// `components <-`: the shader's input at this position; interpolated in a fragment shader.
    Input(u8),
    /// `components <-`: a fragment's input, interpolated at the centroid.
    InputAtCentroid(u8),
    /// `components <- x, y`: a fragment's input, interpolated so many pixels from the centre. The
    /// `F32` offsets are clamped to -0.5 to 0.4375, and rounded down to sixteenths.
    InputAtOffset(u8),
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
    /// Samples, reads, writes or measures an image. [`Image`] lists the operands and the results.
    Image(Image),
    /// `difference <- x`, of `F32` across the quad. Undefined unless all four lanes are running.
    Derivative(Derivative),
    /// Makes the fragment a helper: it runs on, but has no outputs, and its stores and atomics to
    /// global memory and images do nothing. May have a guard.
    Demote,
    /// `truth <-`: whether the fragment is a helper by now.
    IsHelper,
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
        match self {
            Self::Barrier
            | Self::Fence(Scope::Subgroup)
            | Self::Shuffle(_)
            | Self::Vote(_)
            | Self::Derivative(_) => true,
            Self::Image(image) => image.uses_quad(),
            _ => false,
        }
    }

    /// Whether a portable operation must run even if nothing uses its results. Every call counts.
    pub const fn has_effects(self) -> bool {
        match self {
            Self::Load(access) => access.sharing.is_ordered(),
            Self::Image(image) => image.writes() || image.sharing.is_ordered(),
            Self::Shuffle(_) | Self::Vote(_) | Self::Derivative(_) | Self::IsHelper => false,
            _ => !self.may_speculate(),
        }
    }

    /// Whether a portable operation's results depend on something that an effect can change: memory
    /// that is not invariant, or being a helper.
    pub const fn reads_state(self) -> bool {
        match self {
            Self::Load(access) => !access.is_invariant(),
            Self::Image(image) => image.reads_storage(),
            Self::Atomic(..) | Self::Call(_) | Self::IsHelper => true,
            _ => false,
        }
    }

    /// Whether a portable operation may change what [`Self::reads_state`] is about, or let this thread
    /// see the changes of others.
    pub const fn changes_state(self) -> bool {
        match self {
            Self::Image(image) => image.writes(),
            Self::Store(_)
            | Self::Atomic(..)
            | Self::Barrier
            | Self::Fence(_)
            | Self::Demote
            | Self::Call(_) => true,
            _ => false,
        }
    }

    /// Whether two runs of a portable operation with the same operands give the same results, so that
    /// one which dominates the other can stand for both.
    pub const fn is_repeatable(self) -> bool {
        !self.has_effects() && !self.reads_state() && !self.involves_other_lanes()
    }

    /// Whether a portable operation is repeatable, and also harmless where the shader did not ask for it.
    pub const fn may_speculate(self) -> bool {
        matches!(
            self,
            Self::Arith(_)
                | Self::Param(_)
                | Self::Builtin(_)
                | Self::Input(_)
                | Self::InputAtCentroid(_)
                | Self::InputAtOffset(_)
        )
    }

    /// Whether a portable operation can have a guard.
    pub const fn takes_guard(self) -> bool {
        matches!(self, Self::Load(_) | Self::Store(_) | Self::Demote)
    }

    /// Whether a machine instruction reads its general registers some time after it is issued.
    pub fn reads_late(self, sm: Sm) -> bool {
        matches!(self, Self::Machine(opcode, mods) if sm.needs_scoreboard(opcode.pipe(mods, false)))
    }

    /// Where a load, a store or an atomic goes.
    pub const fn access(self) -> Option<Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(_, access) => Some(access),
            _ => None,
        }
    }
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
    /// The lane of this one's quad that the low 2 bits name.
    Quad,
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

/// Which two lanes of the quad a derivative subtracts: right minus left, or bottom minus top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum Derivative {
    /// Those of the top row.
    CoarseX,
    /// Those of the left column.
    CoarseY,
    /// Those of this lane's row.
    FineX,
    /// Those of this lane's column.
    FineY,
}

/// A component of a position or a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[warn(missing_docs)]
pub enum Axis {
    /// The first.
    X,
    /// The second.
    Y,
    /// The third.
    Z,
}

/// A value that the hardware gives each invocation.
///
/// What a driver supplies is a parameter instead: base vertex and instance, draw and view index, and
/// sample positions. Lane masks are [`Arith::BitMask`] of the lane's number.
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
    /// Includes the draw's base vertex.
    VertexIndex,
    /// Counts from 0 in each draw.
    InstanceIndex,
    /// The fragment's position in pixels, and its depth.
    FragCoord(Axis),
    /// 1 / w at the fragment.
    FragInverseW,
    /// Whether the fragment's primitive faces the front.
    FrontFacing,
    /// The sample that the fragment is shaded for.
    SampleId,
    /// The samples of the pixel that the primitive covers.
    SampleMask,
    /// The fragment's position in its point, along x or y.
    PointCoord(Axis),
    /// The fragment's layer.
    Layer,
    /// The fragment's viewport.
    ViewportIndex,
    /// The number of the fragment's primitive.
    PrimitiveId,
    /// One of the eight clip and cull distances at the fragment, interpolated with perspective.
    Distance(u8),
}

impl Builtin {
    /// The type of the value.
    pub const fn ty(self) -> Type {
        match self {
            Self::FragCoord(_) | Self::FragInverseW | Self::PointCoord(_) | Self::Distance(_) => {
                Type::F32
            }
            Self::FrontFacing => Type::Bool,
            _ => Type::U32,
        }
    }
}
