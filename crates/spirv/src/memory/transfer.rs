//! Moves a value between memory and scalars, in accesses as wide as its layout and alignment allow.

use arrayvec::ArrayVec;
use sassafras_ir::{Access, Bits, Narrow, Sharing, Source, Space, Type};

use super::access::Demands;
use super::{Address, align_log2, stricter};
use crate::emit::{calc, defined};
use crate::error::Result;
use crate::translator::Translator;
use crate::types::{Leaf, Scalar, TypeId};
use crate::values::{Val, Vector};

/// One access, of `leaves` neighbouring scalars that memory holds as `count` values of `ty`.
#[derive(Clone, Copy)]
struct Piece {
    leaves: usize,
    bytes: u32,
    ty: Type,
    count: usize,
    /// The values are words that the scalars are packed into, and not the scalars themselves.
    packed: bool,
}

impl Piece {
    /// The widest access that starts with the first leaf, at an address with this alignment.
    fn widest(leaves: &[Leaf], alignment: u32, space: Space) -> Self {
        let first = leaves[0];
        // The optimiser turns a local array back into scalars, which packing would hinder.
        let may_pack = !matches!(space, Space::Local | Space::Constant);
        let mut best = Self::of(&leaves[..1], first.scalar.bytes());
        let mut bytes = first.scalar.bytes();
        for (count, leaf) in (2..).zip(&leaves[1..]) {
            let has_one_width = (leaf.scalar.bytes() == 8) == (first.scalar.bytes() == 8);
            if leaf.offset != first.offset + bytes
                || !bytes.is_multiple_of(leaf.scalar.bytes())
                || !has_one_width
            {
                break;
            }
            bytes += leaf.scalar.bytes();
            if bytes > alignment {
                break;
            }
            let piece = Self::of(&leaves[..count], bytes);
            if (bytes.is_power_of_two() || bytes == 12) && (may_pack || !piece.packed) {
                best = piece;
            }
        }
        best
    }

    fn of(leaves: &[Leaf], bytes: u32) -> Self {
        let (first, count) = (leaves[0].scalar, leaves.len());
        let is_register = !matches!(first, Scalar::Bool | Scalar::Int(8 | 16));
        if is_register && count <= 4 && leaves.iter().all(|leaf| leaf.scalar == first) {
            return Self { leaves: count, bytes, ty: first.ir(), count, packed: false };
        }
        Self {
            leaves: count,
            bytes,
            ty: Type::U32,
            count: bytes.div_ceil(4) as usize,
            packed: true,
        }
    }

    fn narrow(self) -> Option<Narrow> {
        match self.bytes {
            1 => Some(Narrow::U8),
            2 if self.packed => Some(Narrow::U16),
            _ => None,
        }
    }
}

impl Demands {
    /// The alignment in bytes of what lies `offset` bytes past the address.
    fn alignment_at(self, access: Access, offset: u32) -> u32 {
        let proven = access.align_log2.min(align_log2(access.offset as u32 + offset));
        let promised = if self.alignment == 0 { 0 } else { align_log2(self.alignment | offset) };
        1 << proven.max(promised)
    }

    pub(super) fn apply_to(self, mut access: Access) -> Access {
        if self.alignment != 0 {
            access.align_log2 =
                access.align_log2.max(align_log2(self.alignment | access.offset as u32));
        }
        // Barriers and fences already order a workgroup's plain accesses to its own memory.
        let applies = access.space == Space::Global
            || access.space == Space::Shared && (self.atomic || self.sharing == Sharing::Volatile);
        if applies { access.with_sharing(stricter(access.sharing, self.sharing)) } else { access }
    }
}

impl Translator<'_> {
    /// Visits each access that a value at the address takes, with the position of its first leaf.
    fn for_each_piece(
        &mut self,
        address: Address,
        ty: TypeId,
        demands: Demands,
        mut each: impl FnMut(&mut Self, Address, Piece, &[Leaf], usize),
    ) -> Result<()> {
        let mut leaves = std::mem::take(&mut self.variables.leaves);
        leaves.clear();
        self.types.lay_out(ty, address.packing, 0, &mut leaves, &mut self.budget)?;
        let (whole, mut first) = (demands.apply_to(address.access), 0);
        while let Some(leaf) = leaves.get(first) {
            let piece = Piece::widest(
                &leaves[first..],
                demands.alignment_at(whole, leaf.offset),
                whole.space,
            );
            let access =
                whole.with_offset(whole.offset + leaf.offset as i32).with_narrow(piece.narrow());
            each(
                self,
                Address { access, ..address },
                piece,
                &leaves[first..][..piece.leaves],
                first,
            );
            first += piece.leaves;
        }
        self.variables.leaves = leaves;
        Ok(())
    }

    /// The address operand for so many bytes, and whether they are inside their buffer.
    pub(super) fn locate(&mut self, address: Address, bytes: u32) -> (Source, Source) {
        let Some(dynamic) = address.checked else { return (address.base, true.into()) };
        let (base, size, last) =
            (address.base, address.size, address.access.offset as u32 + bytes - 1);
        let is_inside = calc!(self.emit, ULt(dynamic, ISub(UMax(size, last), last)));
        let operand = match address.access.space {
            Space::Global if dynamic.constant() == Some(0) => base,
            Space::Global => calc!(self.emit, Element(base, dynamic, 1)),
            _ => calc!(self.emit, IAdd(dynamic, base)),
        };
        (operand, is_inside)
    }

    /// Loads `count` values of `ty`, or zeros if they are out of bounds.
    pub(super) fn load_from(&mut self, address: Address, ty: Type, count: usize) -> Vector {
        let (operand, is_inside) = self.locate(address, address.access.bytes(ty, count));
        let zeros: Vector = (0..count).map(|_| Source::Const(ty, Bits(0))).collect();
        if is_inside.constant() == Some(0) {
            return zeros;
        } else if let Some(params) = self.as_params(address.access, operand, ty, count) {
            return params
                .into_iter()
                .map(|param| calc!(self.emit, Select(is_inside, param, 0)))
                .collect();
        }
        let values = self.emit.builder.load(address.access, ty, count, operand);
        if is_inside.constant().is_none() {
            self.emit.builder.guard_last(is_inside, &zeros);
        }
        values.into_iter().map(Source::from).collect()
    }

    /// Appends the scalars of the value at the address to the pool.
    pub(super) fn read_memory(
        &mut self,
        address: Address,
        ty: TypeId,
        demands: Demands,
    ) -> Result<()> {
        self.for_each_piece(address, ty, demands, |this, address, piece, leaves, _| {
            let values = this.load_from(address, piece.ty, piece.count);
            if !piece.packed || piece.leaves == 1 && piece.bytes < 4 {
                return this.values.scalars.extend(values);
            }
            for leaf in leaves {
                let offset = leaf.offset - leaves[0].offset;
                let word = values[offset as usize / 4];
                let scalar = if leaf.scalar.bytes() == 8 {
                    let bits = calc!(this.emit, Pack(word, { values[offset as usize / 4 + 1] }));
                    this.emit.with_bits(bits, leaf.scalar.ir())
                } else {
                    this.emit.field(word, offset % 4 * 8, leaf.scalar)
                };
                this.values.scalars.push(scalar);
            }
        })
    }

    pub(super) fn write_memory(
        &mut self,
        address: Address,
        ty: TypeId,
        value: Val,
        demands: Demands,
    ) -> Result<()> {
        self.for_each_piece(address, ty, demands, |this, mut address, piece, leaves, first| {
            let data: Vector = match piece.packed {
                true => this.pack(leaves, value, first),
                false => this.values[value][first..][..piece.leaves]
                    .iter()
                    .copied()
                    .map(defined)
                    .collect(),
            };
            let (operand, is_inside) = this.locate(address, piece.bytes);
            if address.access.sharing == Sharing::ReadOnly {
                address.access.sharing = Sharing::Private;
            }
            if is_inside.constant() != Some(0) {
                this.emit.builder.store(address.access, operand, &data);
            }
            if is_inside.constant().is_none() {
                this.emit.builder.guard_last(is_inside, &[]);
            }
        })
    }

    /// The words that hold these leaves, which are the value's scalars from `first` on.
    fn pack(&mut self, leaves: &[Leaf], value: Val, first: usize) -> Vector {
        let (mut words, mut fields) = (Vector::new(), ArrayVec::<(Source, Scalar), 4>::new());
        for (index, (leaf, &scalar)) in leaves.iter().zip(&self.values[value][first..]).enumerate()
        {
            if leaf.scalar.bytes() == 8 {
                let bits = self.emit.bits_of(scalar);
                words.extend([calc!(self.emit, Low(bits)), calc!(self.emit, High(bits))]);
                continue;
            }
            fields.push((scalar, leaf.scalar));
            if (leaf.offset - leaves[0].offset + leaf.scalar.bytes()).is_multiple_of(4)
                || index + 1 == leaves.len()
            {
                words.push(self.emit.join_fields(&fields.take()));
            }
        }
        words
    }
}
