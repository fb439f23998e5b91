//! Access chains, and pointers as values.

use sassafras_ir::{Access, Source, Space, Type};
use spirv::{Op, StorageClass};

use super::{Address, Pointer, Selection, Target, align_log2, stricter};
use crate::emit::{ZERO, calc, defined};
use crate::error::{Result, ensure, invalid, unsupported};
use crate::translator::Translator;
use crate::types::{Kind, Packing, Scalar, TypeId};
use crate::values::{Def, Operation, Val};

impl Translator<'_> {
    pub fn pointer_type(&self, ty: TypeId) -> Result<(StorageClass, TypeId)> {
        match self.types[ty].kind {
            Kind::Pointer(class, pointee) => Ok((class, self.values.ty(pointee)?)),
            _ => Err(invalid!("the type %{} is not a pointer", self.types[ty].id)),
        }
    }

    pub fn define_pointer(&mut self, id: u32, ty: TypeId, pointer: Pointer) -> Result<()> {
        self.budget.spend(1 + std::mem::take(&mut self.emit.unpaid))?;
        self.values.pointers.push(pointer);
        self.values.set(id, Def::Pointer(ty, self.values.pointers.len() as u32 - 1))
    }

    pub fn pointer(&mut self, id: u32) -> Result<Pointer> {
        self.typed_pointer(id).map(|(_, pointer)| pointer)
    }

    fn typed_pointer(&mut self, id: u32) -> Result<(TypeId, Pointer)> {
        match self.values.def(id) {
            Def::Pointer(ty, index) => Ok((ty, self.values.pointers[index as usize])),
            Def::Variable(at) => self.place_variable(at),
            Def::Value(value) => self.pointer_from(value).map(|pointer| (value.ty, pointer)),
            _ => Err(invalid!("%{id} is not a pointer here")),
        }
    }

    fn pointer_from(&mut self, value: Val) -> Result<Pointer> {
        let (class, pointee) = self.pointer_type(value.ty)?;
        let address = match (class, &self.values[value]) {
            (StorageClass::PhysicalStorageBuffer, &[base]) => {
                Address::new(Space::Global.into(), defined(base), Packing::DECLARED)
            }
            (StorageClass::StorageBuffer, &[base, offset, size]) => {
                let robust = self.options.robust_buffer_access;
                let access = Access::from(Space::Global).with_sharing(self.root.buffer_sharing);
                let address = Address::new(access, defined(base), Packing::DECLARED);
                Address { size, checked: robust.then_some(offset), ..address }
            }
            (_, scalars) => {
                self.require_stage(crate::Stage::Compute)?;
                let packing =
                    if self.has_shared_blocks() { Packing::DECLARED } else { Packing::Natural };
                Address::new(Space::Shared.into(), defined(scalars[0]), packing)
            }
        };
        Ok(Pointer { pointee, target: Target::Memory(address) })
    }

    /// The scalars that stand for a pointer.
    pub fn pointer_value(&mut self, id: u32) -> Result<Val> {
        let (ty, pointer) = self.typed_pointer(id)?;
        let count = self.types.leaves(ty)?.len();
        let Address { access, base, size, checked, .. } = self.address(pointer)?;
        let (start, offset) = (self.values.scalars.len(), access.offset);
        let scalars = match checked {
            Some(dynamic) => [base, calc!(self.emit, IAdd(dynamic, offset)), size],
            None => [calc!(self.emit, IAdd(base, offset)), ZERO, size],
        };
        self.values.scalars.extend_from_slice(&scalars[..count]);
        self.seal(start, ty)
    }

    /// Where a pointer into memory points.
    pub(super) fn address(&mut self, pointer: Pointer) -> Result<Address> {
        match pointer.target {
            Target::Memory(address) => Ok(address),
            Target::PushConstants => self.push_constants(),
            Target::Descriptor { resource, index }
                if self.types.elements(pointer.pointee).is_none() =>
            {
                self.buffer(resource, index)
            }
            _ => Err(unsupported!("the pointer is not to one buffer, or to shared memory")),
        }
    }

    pub fn access_chain(&mut self, operation: Operation) -> Result<()> {
        let (base_type, mut pointer) = self.typed_pointer(operation.arg(0)?)?;
        let mut indices = operation.skip(1).args;
        if operation.op == Op::PtrAccessChain {
            pointer = self.step_sideways(pointer, base_type, operation.arg(1)?)?;
            indices = &indices[1..];
        }
        self.budget.spend(indices.len())?;
        for &index in indices {
            pointer = self.step(pointer, index)?;
        }
        let (_, pointee) = self.pointer_type(operation.ty)?;
        if pointee != pointer.pointee {
            self.expect_alike(pointer.pointee, pointee)?;
        }
        self.define_pointer(operation.id, operation.ty, pointer)
    }

    /// The stride of the array that a pointer of this type points into.
    fn pointer_stride(&self, ty: TypeId, pointer: Pointer, packing: Packing) -> Result<u32> {
        match packing {
            Packing::Natural => Ok(self.types[pointer.pointee].bytes),
            Packing::Declared { .. } => self.types[ty]
                .stride
                .ok_or_else(|| invalid!("the pointer's type has no ArrayStride")),
        }
    }

    fn step_sideways(&mut self, pointer: Pointer, ty: TypeId, element: u32) -> Result<Pointer> {
        let index = self.index(element, None)?;
        if index.constant() == Some(0) {
            return Ok(pointer);
        }
        let address = self.address(pointer)?;
        let stride = self.pointer_stride(ty, pointer, address.packing)?;
        let address = match address.checked {
            // The step may be backward, so it must not be clamped.
            Some(dynamic) => {
                let index = self.emit.word(index);
                let checked = Some(calc!(self.emit, IAdd(IMul(index, stride), dynamic)));
                Address { checked, access: coarsened(address.access, stride), ..address }
            }
            None => self.advance(address, index, stride),
        };
        Ok(Pointer { target: Target::Memory(address), ..pointer })
    }

    /// An index as a `U32` or a `U64`. A constant past `count` has no defined result, and becomes 0.
    fn index(&mut self, id: u32, count: Option<u32>) -> Result<Source> {
        let (index, scalar) = (defined(self.scalar(id)?), self.scalar_type(id)?);
        ensure!(matches!(scalar, Scalar::Int(_)), "the index %{id} is not an integer");
        let ty = self.value(id)?.ty;
        let index = if self.types[ty].signed { self.emit.signed(index, scalar) } else { index };
        let is_outside =
            index.constant().zip(count).is_some_and(|(index, count)| index >= count.into());
        Ok(if is_outside { ZERO } else { index })
    }

    fn step(&mut self, pointer: Pointer, id: u32) -> Result<Pointer> {
        let Some((element, count)) = self.types.elements(pointer.pointee) else {
            return self.step_to_member(pointer, self.constant(id)?.min(u32::MAX.into()) as u32);
        };
        let target = match pointer.target {
            Target::Scalars(selection) => {
                let index = self.index(id, count)?;
                Target::Scalars(self.select(selection, index, self.types[element].scalars))
            }
            Target::Descriptor { resource, index: first } => {
                let (index, each) =
                    (self.index(id, count)?, self.descriptor_count(element).1.unwrap_or(0));
                let index = self.emit.word(index);
                Target::Descriptor {
                    resource,
                    index: calc!(self.emit, IAdd(IMul(index, each), first)),
                }
            }
            _ => {
                let address = self.address(pointer)?;
                // Shaders reach past an array of one element at the end of a buffer.
                let index =
                    self.index(id, count.filter(|_| address.access.space != Space::Global))?;
                let stride = self.types.stride(pointer.pointee, address.packing)?;
                Target::Memory(self.advance(address, index, stride))
            }
        };
        Ok(Pointer { pointee: element, target })
    }

    fn step_to_member(&mut self, pointer: Pointer, index: u32) -> Result<Pointer> {
        if let Target::Members(first) = pointer.target {
            self.types.part(pointer.pointee, index)?;
            return Ok(self.values.pointers[(first + index) as usize]);
        } else if let Target::Scalars(selection) = pointer.target {
            let (pointee, skipped) = self.types.part(pointer.pointee, index)?;
            let first = selection.first + skipped;
            return Ok(Pointer {
                pointee,
                target: Target::Scalars(Selection { first, ..selection }),
            });
        }
        let address = self.address(pointer)?;
        let (pointee, offset, packing) =
            self.types.member_at(pointer.pointee, address.packing, index)?;
        let mut address = self.advance(Address { packing, ..address }, 1_u32.into(), offset);
        if address.access.space == Space::Global {
            let member = self.types.members(pointer.pointee)[index as usize];
            address.access.sharing = stricter(address.access.sharing, member.sharing);
        }
        Ok(Pointer { pointee, target: Target::Memory(address) })
    }

    /// Moves `index` times `stride` scalars on.
    fn select(&mut self, selection: Selection, index: Source, stride: u32) -> Selection {
        let index = self.emit.word(index);
        if let Some(index) = index.constant() {
            return Selection { first: selection.first + index as u32 * stride, ..selection };
        }
        let index = match selection.index {
            None => (index, stride),
            Some((outer, step)) if stride > 0 && step % stride == 0 => {
                (calc!(self.emit, IAdd(IMul(outer, { step / stride }), index)), stride)
            }
            Some((outer, step)) => {
                (calc!(self.emit, IAdd(IMul(outer, step), IMul(index, stride))), 1)
            }
        };
        Selection { index: Some(index), ..selection }
    }

    /// Moves `index` times `stride` bytes on. Constants stay apart, in the access's offset.
    pub(super) fn advance(&mut self, address: Address, index: Source, stride: u32) -> Address {
        let Address { access, base, .. } = address;
        let constant = index.constant().and_then(|index| {
            let bytes = i32::try_from(index.checked_mul(stride.into())?).ok()?;
            access.offset.checked_add(bytes).filter(|&offset| offset < MAX_OFFSET)
        });
        if let Some(offset) = constant {
            return Address { access: access.with_offset(offset), ..address };
        }
        let (emit, access) = (&mut self.emit, coarsened(access, stride));
        if let Some(dynamic) = address.checked {
            let index = emit.word(index);
            let bytes = calc!(emit, IMul(UMin(index, { u32::MAX / stride.max(1) }), stride));
            return Address { access, checked: Some(calc!(emit, IAdd(bytes, dynamic))), ..address };
        }
        let base = match (access.space, emit.type_of(index)) {
            (Space::Global, Type::U64) => calc!(emit, IAdd(base, IMul(index, stride))),
            (Space::Global, _) if stride > i32::MAX as u32 => {
                calc!(emit, Element(base, index, stride))
            }
            (Space::Global, _) => calc!(emit, Index(base, index, stride)),
            _ => {
                let index = emit.word(index);
                calc!(emit, IAdd(IMul(index, stride), base))
            }
        };
        Address { access, base, ..address }
    }

    pub fn array_length(&mut self, operation: Operation) -> Result<()> {
        let [block, member] = operation.first()?;
        let pointer = self.pointer(block)?;
        let address = self.address(pointer)?;
        let (array, offset, packing) =
            self.types.member_at(pointer.pointee, address.packing, member)?;
        let stride = self.types.stride(array, packing)?.max(1);
        let length = calc!(self.emit, UDiv(ISub(UMax({ address.size }, offset), offset), stride));
        self.define(operation, &[length])
    }

    /// Translates `OpPtrEqual`, `OpPtrNotEqual` or `OpPtrDiff`.
    pub fn compare_pointers(&mut self, operation: Operation) -> Result<()> {
        let [first, second] = self.vectors(operation)?;
        let [a, b] = [first, second].map(|scalars| match scalars[..] {
            [base, offset, _] => calc!(self.emit, Element(base, offset, 1)),
            _ => scalars[0],
        });
        let result = match operation.op {
            Op::PtrEqual => calc!(self.emit, IEq(a, b)),
            Op::PtrNotEqual => calc!(self.emit, INe(a, b)),
            _ => {
                let (ty, pointer) = self.typed_pointer(operation.arg(0)?)?;
                let packing = self.address(pointer)?.packing;
                let stride = self.pointer_stride(ty, pointer, packing)?.max(1);
                let elements = calc!(self.emit, SDiv(ISub(a, b), stride));
                let from = Scalar::Int(self.emit.type_of(elements).bits() as u8);
                self.emit.resize(elements, from, self.types.scalar(operation.ty)?, true)
            }
        };
        self.define(operation, &[result])
    }
}

/// Larger constants go into the address, which leaves room to add the offsets within one value.
const MAX_OFFSET: i32 = 1 << 30;

/// The access after some multiple of `stride` has been added to its address.
fn coarsened(access: Access, stride: u32) -> Access {
    access.with_align_log2(access.align_log2.min(align_log2(stride)))
}
