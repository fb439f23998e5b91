//! The rules of portable operations on memory and on images.

use std::iter::repeat_n;

use super::portable::{Checked, DATA_TYPES, InstCheck};
use crate::{
    Access, AtomicOp, Dim, Image, ImageOp, Lod, Offsets, Op, Operand, Problem, Sharing, Space, Type,
};

/// The widest load or store.
const MAX_ACCESS_BYTES: u32 = 16;

impl InstCheck<'_> {
    /// Gives the type of the components.
    pub fn verify_access(&self, access: Access, components: &[Operand]) -> Result<Type, Problem> {
        self.verify_space(access)?;
        self.verify_sharing(access)?;
        let Some(first) = components.first() else {
            return self.refuse("an access needs at least one value");
        };
        let (ty, count) =
            (self.one_of(self.function.type_of(first.source), DATA_TYPES)?, components.len());
        if access.narrow.is_some() && (ty, count) != (Type::U32, 1) {
            self.refuse("an access of one or two bytes takes one U32")
        } else if access.bytes(ty, count) > MAX_ACCESS_BYTES {
            self.refuse(format!("{count} values of {ty} are more than the 16 bytes of one access"))
        } else if count > 4 {
            self.refuse("an access takes at most four values")
        } else if access.align_log2 >= 32 {
            self.refuse("an alignment must be below 2^32")
        } else {
            Ok(ty)
        }
    }

    fn verify_space(&self, access: Access) -> Checked {
        let shader = self.shader;
        let region = shader.region(access.space);
        let is_declared = match access.space {
            Space::Uniform(index) => usize::from(index) < shader.uniforms.len(),
            Space::Params => !shader.params.is_empty(),
            _ => region.is_none_or(|region| region.bytes() > 0),
        };
        if !is_declared {
            self.refuse(format!("the shader declares no {:?} memory", access.space))
        } else if region
            .is_some_and(|region| usize::from(access.alias_set) > region.variables.len())
        {
            self.refuse(format!("{:?} memory has no variable {}", access.space, access.alias_set))
        } else {
            Ok(())
        }
    }

    fn verify_sharing(&self, access: Access) -> Checked {
        match (access.sharing, access.space) {
            (Sharing::ReadOnly, _) if !matches!(self.inst.op, Op::Load(_)) => {
                self.refuse("only a load can be `ReadOnly`")
            }
            (Sharing::Private, _)
            | (_, Space::Global)
            | (Sharing::Coherent | Sharing::Volatile, Space::Shared) => Ok(()),
            (sharing, space) => self.refuse(format!("{space:?} memory cannot be `{sharing:?}`")),
        }
    }

    pub fn verify_atomic(&self, op: AtomicOp, access: Access, ty: Type) -> Checked {
        if access.space == Space::Local {
            return self.refuse("an atomic needs global or shared memory");
        } else if access.narrow.is_some() {
            return self.refuse("an atomic takes 4 or 8 bytes");
        }
        let ty = self.one_of(
            ty,
            if op == AtomicOp::FAdd { &[Type::F32, Type::F64] } else { &[Type::U32, Type::U64] },
        )?;
        let operands = if op == AtomicOp::CompareExchange { 3 } else { 2 };
        self.expect([access.space.address_type(), ty, ty].into_iter().take(operands), ty, 1)?;
        self.verify_access(access, self.function.results(self.inst)).map(drop)
    }

    pub fn verify_image(&self, image: Image) -> Checked {
        if let Some(reason) = image.refusal() {
            return self.refuse(reason);
        }
        let function = self.function;
        let first = function.results(self.inst).first().or(function.args(self.inst).last());
        let ty = self.one_of(
            first.map_or(Type::U32, |first| function.type_of(first.source)),
            image.data_types(),
        )?;
        let operands =
            image.operand_shapes(ty).into_iter().flat_map(|(ty, count)| repeat_n(ty, count));
        self.expect(operands, ty, image.result_count())
    }
}

impl Image {
    /// The types that the results can have, or for a store the texel. The first is the usual one.
    pub const fn data_types(self) -> &'static [Type] {
        match self.op {
            _ if self.compare => &[Type::F32],
            ImageOp::QueryLod | ImageOp::Atomic(AtomicOp::FAdd) => &[Type::F32],
            ImageOp::Atomic(_) => &[Type::U32, Type::U64],
            ImageOp::Size | ImageOp::Levels | ImageOp::Samples => &[Type::U32],
            _ => &[Type::F32, Type::U32],
        }
    }

    /// Why no instruction can be this, if none can.
    pub fn refusal(self) -> Option<&'static str> {
        use ImageOp::*;
        let has_levels = !matches!(self.dim, Dim::Buffer | Dim::Multisampled);
        let is_gather = matches!(self.op, Gather(_));
        let takes_dim = match self.op {
            Sample | QueryLod | Levels => has_levels,
            Gather(_) => matches!(self.dim, Dim::D2 | Dim::Cube),
            Samples => self.dim == Dim::Multisampled,
            Size => true,
            Fetch | Load | Store | Atomic(_) => self.dim != Dim::Cube,
        };
        let takes_lod = match self.op {
            Sample => true,
            QueryLod => self.lod == Lod::Implicit,
            Fetch | Size if has_levels => matches!(self.lod, Lod::Zero | Lod::Explicit),
            _ => self.lod == Lod::Zero,
        };
        let takes_offsets = match self.offsets {
            Offsets::None => true,
            _ if matches!(self.dim, Dim::Cube | Dim::Buffer) => false,
            Offsets::One => is_gather || matches!(self.op, Sample | Fetch),
            Offsets::Four => is_gather,
        };
        let takes_sharing = match self.sharing {
            Sharing::Private => true,
            Sharing::ReadOnly => self.op == Load,
            _ => matches!(self.op, Load | Store),
        };
        let rules = [
            (takes_dim, "this cannot be done to an image of that shape"),
            (
                !self.array || !matches!(self.dim, Dim::D3 | Dim::Buffer),
                "an image of that shape has no layers",
            ),
            (takes_lod, "this cannot take its level in that way"),
            (
                !self.min_lod
                    || self.op == Sample && !matches!(self.lod, Lod::Zero | Lod::Explicit),
                "only a sample with a computed level takes a least level",
            ),
            (takes_offsets, "this cannot take such offsets"),
            (
                !self.compare || (is_gather || self.op == Sample) && self.dim != Dim::D3,
                "this cannot compare with a reference",
            ),
            (!matches!(self.op, Gather(4..)), "a texel has the channels 0 to 3"),
            (!self.compare || !matches!(self.op, Gather(1..)), "only channel 0 is compared"),
            (takes_sharing, "this cannot have that sharing"),
            (
                self.lod != Lod::Gradients || self.has_native_gradients(),
                "these gradients must be turned into a level",
            ),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map(|(_, reason)| reason)
    }
}
