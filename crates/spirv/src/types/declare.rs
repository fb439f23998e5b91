//! Reads the declarations of types.

use sassafras_ir::Sharing;
use spirv::{Decoration, Dim, Op, StorageClass};

use super::{COUNTLESS, ImageUse, Kind, Member, NO_VALUE, Scalar, TypeData, TypeId, Types};
use crate::ImageInfo;
use crate::error::{Result, ensure, invalid, too_large, unsupported};
use crate::limits::{MAX_SCALARS, MAX_TYPE_DEPTH};
use crate::memory::stricter;
use crate::module::Inst;
use crate::translator::Translator;
use crate::values::Def;

const WORD: Scalar = Scalar::Int(32);
const ADDRESS: Scalar = Scalar::Int(64);

impl Translator<'_> {
    pub fn declare_type(&mut self, inst: &Inst) -> Result<()> {
        let id = inst.word(0)?;
        let before = self.types.leaves.len();
        let mut data = self.read_type(inst)?;
        self.budget.spend((self.types.leaves.len() - before) / 4)?;
        if data.depth > MAX_TYPE_DEPTH {
            return Err(too_large!("types nest more than {MAX_TYPE_DEPTH} deep"));
        }
        data.id = id;
        data.stride = self.module.annotations.value(id, Decoration::ArrayStride);
        match self.values.def(id) {
            Def::None => {
                self.types.all.push(data);
                self.values.set(id, Def::Type(TypeId(self.types.all.len() as u32 - 1)))
            }
            Def::Type(early) if completes(&self.types[early].kind, &data.kind) => {
                self.types.all[early.0 as usize] = data;
                Ok(())
            }
            _ => Err(invalid!("%{id} is defined twice")),
        }
    }

    fn read_type(&mut self, inst: &Inst) -> Result<TypeData> {
        let operand = |index| self.values.ty(inst.word(index)?);
        Ok(match inst.op {
            Op::TypeVoid | Op::TypeFunction => self.types.simple(Kind::Void, &[]),
            Op::TypeBool => self.types.simple(Kind::Scalar, &[Scalar::Bool]),
            Op::TypeInt => {
                let [_, bits, signed] = inst.first()?;
                ensure!(matches!(bits, 8 | 16 | 32 | 64), "an integer cannot have {bits} bits");
                let data = self.types.simple(Kind::Scalar, &[Scalar::Int(bits as u8)]);
                TypeData { signed: signed != 0, ..data }
            }
            Op::TypeFloat => {
                let bits = inst.word(1)?;
                ensure!(matches!(bits, 16 | 32 | 64), "a float cannot have {bits} bits");
                ensure!(inst.words.len() == 2, "it has an encoding, but no capability for one");
                self.types.simple(Kind::Scalar, &[Scalar::Float(bits as u8)])
            }
            Op::TypeVector | Op::TypeMatrix => {
                let (part, count) = (operand(1)?, inst.word(2)?);
                ensure!((2..=4).contains(&count), "it has {count} parts, and not 2 to 4");
                match (inst.op, &self.types[part].kind) {
                    (Op::TypeVector, Kind::Scalar) => self.types.vector(part, count),
                    (Op::TypeMatrix, Kind::Vector(..)) => {
                        self.types.repeated(Kind::Matrix(part, count), part, Some(count))
                    }
                    _ => return Err(invalid!("its parts cannot have the type %{}", inst.words[1])),
                }
            }
            Op::TypeArray => {
                let (element, count) = (operand(1)?, self.constant(inst.word(2)?)?);
                let count = u32::try_from(count).ok().filter(|&count| count > 0);
                ensure!(count.is_some(), "the length of an array is 1 to {}", u32::MAX);
                self.types.repeated(Kind::Array(element, count), element, count)
            }
            Op::TypeRuntimeArray => {
                let element = operand(1)?;
                self.types.repeated(Kind::Array(element, None), element, None)
            }
            Op::TypeStruct => self.read_struct(inst)?,
            Op::TypePointer => {
                operand(2)?;
                self.types.pointer(inst.word(1)?, inst.words[2])?
            }
            Op::TypeForwardPointer => self.types.pointer(inst.word(1)?, 0)?,
            Op::TypeSampler => self.types.simple(Kind::Sampler, &[WORD]),
            Op::TypeImage => self.read_image(inst)?,
            Op::TypeSampledImage => match self.types[operand(1)?].kind {
                Kind::Image(image, _) => self.types.simple(Kind::SampledImage(image), &[WORD]),
                _ => return Err(invalid!("%{} is not the type of an image", inst.words[1])),
            },
            _ => return Err(unsupported!("the type is not supported")),
        })
    }

    fn read_image(&mut self, inst: &Inst) -> Result<TypeData> {
        let [_, texel, dim, depth, arrayed, multisampled, sampled, format] = inst.first()?;
        match Dim::from_u32(dim) {
            Some(other @ (Dim::DimRect | Dim::DimTileImageDataEXT)) => {
                return Err(unsupported!("images of {other:?} are not supported"));
            }
            known => ensure!(known.is_some(), "{dim} is not a dimensionality"),
        }
        let texel = self.values.ty(texel)?;
        let image = ImageInfo {
            dim,
            arrayed: arrayed != 0,
            multisampled: multisampled != 0,
            depth: depth == 1,
            format,
            integer: matches!(self.types.scalar(texel)?, Scalar::Int(_)),
            signed: self.types[texel].signed,
        };
        let usage = if sampled == 2 { ImageUse::Storage } else { ImageUse::Sampled };
        Ok(self.types.simple(Kind::Image(image, usage), &[WORD]))
    }

    fn read_struct(&mut self, inst: &Inst) -> Result<TypeData> {
        let first = self.types.members.len();
        let mut data = self.types.simple(Kind::Struct(first..first + inst.rest(1).len()), &[]);
        for &id in inst.rest(1) {
            let ty = self.values.ty(id)?;
            let part = &self.types[ty];
            let natural_offset =
                data.bytes.checked_next_multiple_of(part.align).unwrap_or(u32::MAX);
            let (first_scalar, offset) = (data.scalars, None);
            data.scalars = match (data.scalars, part.scalars) {
                (NO_VALUE, _) | (_, NO_VALUE) => NO_VALUE,
                (before, more) => before.saturating_add(more).min(COUNTLESS),
            };
            data.bytes = natural_offset.saturating_add(part.bytes);
            data.align = data.align.max(part.align);
            data.depth = data.depth.max(part.depth + 1);
            if data.scalars <= MAX_SCALARS {
                self.types.copy_leaves(ty);
            }
            let (sharing, matrix_stride, row_major) = (Sharing::Private, 0, false);
            let member = Member {
                ty,
                first_scalar,
                sharing,
                natural_offset,
                offset,
                matrix_stride,
                row_major,
            };
            self.types.members.push(member);
        }
        data.bytes = data.bytes.checked_next_multiple_of(data.align).unwrap_or(u32::MAX);
        for annotation in self.module.annotations.of(inst.words[0]) {
            let Some(index) = annotation.member else { continue };
            let member = self.types.members[first..].get_mut(index as usize);
            let member = member.ok_or_else(|| invalid!("it has no member {index} to decorate"))?;
            match annotation.kind {
                Decoration::Offset => member.offset = Some(annotation.value),
                Decoration::MatrixStride => member.matrix_stride = annotation.value,
                Decoration::RowMajor => member.row_major = true,
                Decoration::Coherent => {
                    member.sharing = stricter(member.sharing, Sharing::Coherent)
                }
                Decoration::Volatile => member.sharing = Sharing::Volatile,
                _ => {}
            }
        }
        Ok(data)
    }
}

impl Types {
    fn simple(&mut self, kind: Kind, leaves: &[Scalar]) -> TypeData {
        let first_leaf = self.leaves.len();
        self.leaves.extend_from_slice(leaves);
        TypeData {
            id: 0,
            kind,
            signed: false,
            scalars: leaves.len() as u32,
            stride: None,
            bytes: leaves.iter().map(|leaf| leaf.bytes()).sum(),
            align: leaves.first().map_or(1, |leaf| leaf.bytes()),
            first_leaf,
            depth: 0,
        }
    }

    fn copy_leaves(&mut self, ty: TypeId) {
        let TypeData { first_leaf, scalars, .. } = self[ty];
        self.leaves.extend_from_within(first_leaf..first_leaf + scalars as usize);
    }

    fn repeated(&mut self, kind: Kind, element: TypeId, count: Option<u32>) -> TypeData {
        let TypeData { scalars, bytes, align, depth, .. } = self[element];
        // An array of empty structs is no value, since its length would escape the limit on scalars.
        let scalars = match (count, scalars) {
            (None, _) | (_, 0 | NO_VALUE) => NO_VALUE,
            (Some(count), each) => count.saturating_mul(each).min(COUNTLESS),
        };
        let bytes = count.unwrap_or(0).saturating_mul(bytes);
        let data = TypeData { scalars, bytes, align, depth: depth + 1, ..self.simple(kind, &[]) };
        if scalars <= MAX_SCALARS {
            (0..count.unwrap_or(0)).for_each(|_| self.copy_leaves(element));
        }
        data
    }

    /// Two or four components are aligned for one access. Three are packed, to save memory.
    fn vector(&mut self, component: TypeId, count: u32) -> TypeData {
        let data = self.repeated(Kind::Vector(component, count), component, Some(count));
        let align = if count == 3 { data.align } else { data.bytes.min(16) };
        TypeData { align, signed: self[component].signed, ..data }
    }

    fn pointer(&mut self, class: u32, pointee: u32) -> Result<TypeData> {
        let class =
            StorageClass::from_u32(class).ok_or_else(|| invalid!("{class} is no storage class"))?;
        let kind = Kind::Pointer(class, pointee);
        Ok(match class {
            StorageClass::PhysicalStorageBuffer => self.simple(kind, &[ADDRESS]),
            // The buffer's address, the offset into it, and its size.
            StorageClass::StorageBuffer => self.simple(kind, &[ADDRESS, WORD, WORD]),
            StorageClass::Workgroup => self.simple(kind, &[WORD]),
            _ => TypeData { scalars: NO_VALUE, ..self.simple(kind, &[]) },
        })
    }
}

/// Whether `early` is the forward declaration of the pointer `late`.
fn completes(early: &Kind, late: &Kind) -> bool {
    matches!((early, late), (Kind::Pointer(forward, 0), Kind::Pointer(class, _)) if forward == class)
}
