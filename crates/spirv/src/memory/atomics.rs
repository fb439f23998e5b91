//! Atomics, barriers, and the fences that their memory semantics ask for.

use sassafras_ir::{
    self as ir, Arith, AtomicOp, Bits, ImageOp, Scope, Sharing, Source, Space, Type,
};
use spirv::{MemorySemantics as Semantics, Op};

use super::access::Demands;
use super::{Pointer, Target};
use crate::Stage;
use crate::emit::{calc, defined};
use crate::error::{Result, ensure, invalid, unsupported};
use crate::module::Inst;
use crate::translator::Translator;
use crate::types::Scalar;
use crate::values::{Operation, Vector};

const ATOMIC: Demands = Demands { alignment: 0, sharing: Sharing::Coherent, atomic: true };

/// The fences before and after an operation.
#[derive(Clone, Copy)]
struct Ordering {
    release: Option<Scope>,
    acquire: Option<Scope>,
}

impl Translator<'_> {
    fn scope(&self, id: u32) -> Result<Option<Scope>> {
        let is_compute = self.module.entry.stage == Stage::Compute;
        match spirv::Scope::from_u32(self.constant(id)? as u32) {
            Some(spirv::Scope::Invocation) => Ok(None),
            Some(spirv::Scope::Subgroup) => Ok(Some(Scope::Subgroup)),
            Some(spirv::Scope::Workgroup) => {
                Ok(Some(if is_compute { Scope::Workgroup } else { Scope::Subgroup }))
            }
            Some(_) => Ok(Some(Scope::Device)),
            None => Err(invalid!("%{id} is not a scope")),
        }
    }

    fn ordering(&self, scope: u32, semantics: u32) -> Result<Ordering> {
        let semantics = Semantics::from_bits_truncate(self.constant(semantics)? as u32);
        let global =
            Semantics::UNIFORM_MEMORY | Semantics::IMAGE_MEMORY | Semantics::CROSS_WORKGROUP_MEMORY;
        let scope = match self.scope(scope)? {
            scope if semantics.intersects(global) => scope,
            _ if !semantics.contains(Semantics::WORKGROUP_MEMORY) => None,
            Some(Scope::Device) => Some(Scope::Workgroup),
            scope => scope,
        };
        let both = Semantics::ACQUIRE_RELEASE | Semantics::SEQUENTIALLY_CONSISTENT;
        let if_any = |one: Semantics| scope.filter(|_| semantics.intersects(one | both));
        Ok(Ordering { release: if_any(Semantics::RELEASE), acquire: if_any(Semantics::ACQUIRE) })
    }

    fn fence(&mut self, scope: Option<Scope>) {
        scope.into_iter().for_each(|scope| self.emit.builder.fence(scope));
    }

    /// Translates `OpControlBarrier` or `OpMemoryBarrier`.
    pub fn barrier(&mut self, inst: &Inst) -> Result<()> {
        self.bare_instructions += 1;
        if inst.op == Op::MemoryBarrier {
            let Ordering { release, acquire } = self.ordering(inst.word(0)?, inst.word(1)?)?;
            self.fence(release.or(acquire));
            return Ok(());
        }
        let [execution, scope, semantics] = inst.first()?;
        let (execution, ordering) = (self.scope(execution)?, self.ordering(scope, semantics)?);
        ensure!(
            execution != Some(Scope::Device),
            "a barrier cannot wait for more than a workgroup"
        );
        // The barrier itself orders memory for those that it waits for.
        let wider = |fence: Option<Scope>| {
            fence.filter(|&fence| fence != Scope::Subgroup && Some(fence) != execution)
        };
        self.fence(wider(ordering.release));
        match execution {
            Some(Scope::Workgroup) => self.emit.builder.barrier(),
            scope => self.fence(scope),
        }
        self.fence(wider(ordering.acquire));
        Ok(())
    }

    pub fn atomic_store(&mut self, inst: &Inst) -> Result<()> {
        let [pointer, scope, semantics, value] = inst.first()?;
        let (pointer, value) = (self.pointer(pointer)?, self.value(value)?);
        self.fence(self.ordering(scope, semantics)?.release);
        match (pointer.target, &self.values[value]) {
            (Target::Texel(_), &[new]) => {
                self.modify(pointer, AtomicOp::Exchange, &[new]).map(drop)
            }
            _ => self.store_value(pointer, value, ATOMIC),
        }
    }

    pub fn atomic(&mut self, operation: Operation) -> Result<()> {
        let [pointer, scope, semantics] = operation.first()?;
        let (pointer, ordering) = (self.pointer(pointer)?, self.ordering(scope, semantics)?);
        if operation.op == Op::AtomicLoad && !matches!(pointer.target, Target::Texel(_)) {
            let value = self.load_value(pointer, ATOMIC)?;
            self.fence(ordering.acquire);
            return self.alias(operation, value);
        }
        let ty = self.types.scalar(pointer.pointee)?.ir();
        let mut operand = |index| self.typed(operation.arg(index)?, ty);
        let (op, operands): (AtomicOp, &[Source]) = match operation.op {
            Op::AtomicLoad => (AtomicOp::Or, &[Source::Const(ty, Bits(0))]),
            Op::AtomicIIncrement => (AtomicOp::Add, &[Source::Const(ty, Bits(1))]),
            Op::AtomicIDecrement => (AtomicOp::Add, &[Source::Const(ty, Bits(ty.mask()))]),
            Op::AtomicCompareExchange => (AtomicOp::CompareExchange, &[operand(5)?, operand(4)?]),
            Op::AtomicISub => {
                let amount = operand(3)?;
                (AtomicOp::Add, &[calc!(self.emit, INeg(amount))])
            }
            op => (plain_atomic(op), &[operand(3)?]),
        };
        self.fence(ordering.release);
        let old = match operation.op {
            Op::AtomicFMinEXT => self.modify_by_exchanges(pointer, Arith::FMin, operands[0])?,
            Op::AtomicFMaxEXT => self.modify_by_exchanges(pointer, Arith::FMax, operands[0])?,
            _ => self.modify(pointer, op, operands)?,
        };
        self.fence(ordering.acquire);
        self.define(operation, &[old])
    }

    /// Guesses the old value, and tries to put the new one in its place until the guess is right.
    fn modify_by_exchanges(
        &mut self,
        pointer: Pointer,
        op: Arith,
        operand: Source,
    ) -> Result<Source> {
        let (header, guess) = self.emit.jump_to_new(&[operand]);
        let new = self.emit.strictly(|emit| emit.arith(op, [guess[0], operand]));
        let old = self.modify(pointer, AtomicOp::CompareExchange, &[guess[0], new])?;
        let [guessed, found] = [guess[0], old].map(|value| self.emit.bits_of(value));
        let mut is_done = calc!(self.emit, IEq(guessed, found));
        if self.module.entry.stage == Stage::Fragment {
            // A helper's exchange does nothing, so it might never succeed.
            is_done = calc!(self.emit, Or({ self.emit.builder.is_helper() }, is_done));
        }
        let [done, again] = self.emit.fork(is_done);
        self.emit.builder.switch_to(again);
        self.emit.builder.jump(header, &[old]);
        self.emit.builder.switch_to(done);
        Ok(old)
    }

    /// Gives the old value.
    fn modify(&mut self, pointer: Pointer, op: AtomicOp, operands: &[Source]) -> Result<Source> {
        let scalar = self.types.scalar(pointer.pointee)?;
        if !matches!(scalar, Scalar::Int(32 | 64) | Scalar::Float(32 | 64)) {
            return Err(unsupported!("an atomic on a {scalar} is not supported"));
        }
        let is_float = scalar.ir().is_float();
        ensure!(is_float || op != AtomicOp::FAdd, "it needs a float");
        let operands = operands.iter().map(|&operand| match op {
            AtomicOp::FAdd => defined(operand),
            _ => self.emit.bits_of(operand),
        });
        let operands: Vector = operands.collect();
        let ty = self.emit.type_of(operands[0]);
        let old = match pointer.target {
            Target::Texel(texel) => self.modify_texel(texel, op, ty, &operands)?,
            _ => self.modify_memory(pointer, op, ty, &operands)?,
        };
        Ok(if op == AtomicOp::FAdd { old } else { self.emit.with_bits(old, scalar.ir()) })
    }

    fn modify_memory(
        &mut self,
        pointer: Pointer,
        op: AtomicOp,
        ty: Type,
        operands: &[Source],
    ) -> Result<Source> {
        let address = self.address(pointer)?;
        ensure!(
            matches!(address.access.space, Space::Global | Space::Shared),
            "it needs a buffer or shared memory"
        );
        let (operand, is_inside) = self.locate(address, ty.bits() / 8);
        let access = address.access.with_sharing(Sharing::Private);
        let arm = |emit: &mut crate::emit::Emitter, is_inside| match is_inside {
            true => vec![emit.builder.atomic(op, access, operand, operands).into()],
            false => vec![Source::Const(ty, Bits(0))],
        };
        Ok(match is_inside.constant() {
            Some(truth) => arm(&mut self.emit, truth != 0)[0],
            None => self.emit.either(is_inside, arm)[0],
        })
    }

    fn modify_texel(
        &mut self,
        texel: u32,
        op: AtomicOp,
        ty: Type,
        operands: &[Source],
    ) -> Result<Source> {
        let mut texel = self.variables.texels[texel as usize].clone();
        texel.image.op = ImageOp::Atomic(op);
        let args = ir::ImageArgs { data: operands, ..texel.args() };
        Ok(self.emit_image(texel.image, ty, args)?[0])
    }
}

fn plain_atomic(op: Op) -> AtomicOp {
    match op {
        Op::AtomicIAdd => AtomicOp::Add,
        Op::AtomicSMin => AtomicOp::SMin,
        Op::AtomicUMin => AtomicOp::UMin,
        Op::AtomicSMax => AtomicOp::SMax,
        Op::AtomicUMax => AtomicOp::UMax,
        Op::AtomicAnd => AtomicOp::And,
        Op::AtomicOr => AtomicOp::Or,
        Op::AtomicXor => AtomicOp::Xor,
        Op::AtomicFAddEXT => AtomicOp::FAdd,
        _ => AtomicOp::Exchange,
    }
}
