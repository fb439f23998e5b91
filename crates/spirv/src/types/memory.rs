//! Where the parts of a type lie in memory.

use super::{Kind, Scalar, TypeId, Types};
use crate::error::{Result, ensure, invalid};
use crate::limits::Budget;

/// How a type is laid out at one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// As tightly as alignment allows. Decorations are ignored.
    Natural,
    /// By decorations. The fields come from the innermost struct member around the place.
    Declared { matrix_stride: u32, row_major: bool },
}

impl Packing {
    pub const DECLARED: Self = Self::Declared { matrix_stride: 0, row_major: false };
}

/// One scalar in memory.
#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub offset: u32,
    pub scalar: Scalar,
}

impl Types {
    /// The type, the offset and the packing of a struct's member.
    pub fn member_at(
        &self,
        ty: TypeId,
        packing: Packing,
        index: u32,
    ) -> Result<(TypeId, u32, Packing)> {
        let id = self[ty].id;
        let member = self.members(ty).get(index as usize);
        let member = member.ok_or_else(|| invalid!("the type %{id} has no member {index}"))?;
        if packing == Packing::Natural {
            return Ok((member.ty, member.natural_offset, packing));
        }
        let offset =
            member.offset.ok_or_else(|| invalid!("member {index} of %{id} has no Offset"))?;
        let (matrix_stride, row_major) = (member.matrix_stride, member.row_major);
        Ok((member.ty, offset, Packing::Declared { matrix_stride, row_major }))
    }

    /// Bytes from one element of a vector, a matrix or an array to the next.
    pub fn stride(&self, ty: TypeId, packing: Packing) -> Result<u32> {
        let data = &self[ty];
        let Some((element, _)) = self.elements(ty) else {
            return Err(invalid!("the type %{} has no elements", data.id));
        };
        let Packing::Declared { matrix_stride, row_major } = packing else {
            return Ok(self[element].bytes);
        };
        match data.kind {
            Kind::Vector(..) if row_major && matrix_stride > 0 => Ok(matrix_stride),
            Kind::Vector(..) => Ok(self[element].bytes),
            Kind::Matrix(..) => {
                ensure!(matrix_stride > 0, "a matrix of the type %{} has no MatrixStride", data.id);
                Ok(if row_major { self.scalar(element)?.bytes() } else { matrix_stride })
            }
            _ => data.stride.ok_or_else(|| invalid!("the type %{} has no ArrayStride", data.id)),
        }
    }

    /// Appends the scalars of a value at `offset`, in their order in the value.
    pub fn lay_out(
        &self,
        ty: TypeId,
        packing: Packing,
        offset: u32,
        out: &mut Vec<Leaf>,
        budget: &mut Budget,
    ) -> Result<()> {
        budget.spend(1)?;
        let leaves = self.leaves(ty)?;
        let plus = |more: u64| {
            let sum = u64::from(offset) + more;
            ensure!(sum < (1 << 30) - 16, "a part of %{} lies past 1 GiB", self[ty].id);
            Ok(sum as u32)
        };
        if let Some((element, count)) = self.elements(ty) {
            let stride = u64::from(self.stride(ty, packing)?);
            for index in 0..count.unwrap_or(0) {
                self.lay_out(element, packing, plus(u64::from(index) * stride)?, out, budget)?;
            }
        } else if let Kind::Struct(members) = &self[ty].kind {
            for index in 0..if leaves.is_empty() { 0 } else { members.len() } {
                let (member, start, packing) = self.member_at(ty, packing, index as u32)?;
                self.lay_out(member, packing, plus(start.into())?, out, budget)?;
            }
        } else {
            let mut offset = offset;
            for &scalar in leaves {
                out.push(Leaf { offset, scalar });
                offset += scalar.bytes();
            }
        }
        Ok(())
    }

    /// Where a type ends, without any runtime array, and that array's stride or 0.
    pub fn extent(&self, ty: TypeId, packing: Packing, budget: &mut Budget) -> Result<(u32, u32)> {
        budget.spend(1 + self.members(ty).len())?;
        let (start, last, packing) = if let Some((element, count)) = self.elements(ty) {
            let stride = self.stride(ty, packing)?;
            let Some(count) = count else { return Ok((0, stride)) };
            ((count - 1).saturating_mul(stride), element, packing)
        } else {
            let members = (0..).zip(self.members(ty));
            let Some((index, _)) = members.max_by_key(|(_, member)| member.offset) else {
                return Ok((self[ty].bytes, 0));
            };
            let (member, offset, packing) = self.member_at(ty, packing, index)?;
            (offset, member, packing)
        };
        let (end, stride) = self.extent(last, packing, budget)?;
        Ok((start.saturating_add(end), stride))
    }
}
