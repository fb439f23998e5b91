//! The instructions that make a value from values.

mod composite;
mod dot;
mod float;
mod glsl;
mod image;
mod integer;
mod matrix;
mod scan;
mod subgroup;

use sassafras_ir::{Arith, Problem};
use spirv::Op;

use crate::Stage;
use crate::error::{Result, unsupported};
use crate::translator::Translator;
use crate::values::Operation;

#[cold]
pub fn unknown() -> Box<Problem> {
    unsupported!("the instruction is not supported here")
}

impl Translator<'_> {
    pub fn operation(&mut self, operation: Operation) -> Result<()> {
        use Op::*;
        let within =
            |first: Op, last: Op| (first as u32..=last as u32).contains(&(operation.op as u32));
        match operation.op {
            Load => self.load(operation),
            AccessChain | InBoundsAccessChain | PtrAccessChain => self.access_chain(operation),
            CompositeExtract => self.extract(operation),
            CompositeConstruct => self.construct(operation),
            CompositeConstructReplicateEXT => self.replicate(operation),
            CompositeInsert => self.insert(operation),
            VectorShuffle => self.shuffle_vectors(operation),
            VectorExtractDynamic | VectorInsertDynamic => self.index_vector(operation),
            CopyObject | CopyLogical | ExpectKHR => self.copy(operation),
            Undef => self.declare_blank(operation),
            Select => self.choose(operation),
            Bitcast => self.bitcast(operation),
            Any => self.reduce_vector(operation, Arith::Or),
            All => self.reduce_vector(operation, Arith::And),
            ArrayLength => self.array_length(operation),
            PtrEqual | PtrNotEqual | PtrDiff => self.compare_pointers(operation),
            ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | FConvert | QuantizeToF16 => {
                self.convert(operation)
            }
            FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | FmaKHR | VectorTimesScalar
            | MatrixTimesScalar | IsNan | IsInf => self.float_arithmetic(operation),
            Transpose | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix
            | OuterProduct | Dot => self.linear_algebra(operation),
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => {
                self.integer_dot(operation)
            }
            IsHelperInvocationEXT => {
                self.require_stage(Stage::Fragment)?;
                let truth = self.emit.builder.is_helper();
                self.define(operation, &[truth.into()])
            }
            AtomicLoad
            | AtomicExchange
            | AtomicCompareExchange
            | AtomicFAddEXT
            | AtomicFMinEXT
            | AtomicFMaxEXT => self.atomic(operation),
            _ if within(AtomicIIncrement, AtomicXor) => self.atomic(operation),
            _ if within(FOrdEqual, FUnordGreaterThanEqual) => self.compare_floats(operation),
            _ if within(DPdx, FwidthCoarse) => self.derivative(operation),
            _ if within(SampledImage, ImageQuerySamples) => self.image_operation(operation),
            ImageTexelPointer => self.texel_pointer(operation),
            _ if within(GroupNonUniformElect, GroupNonUniformQuadSwap) => self.subgroup(operation),
            _ if within(SubgroupBallotKHR, SubgroupReadInvocationKHR) => self.subgroup(operation),
            _ => self.integer_arithmetic(operation),
        }
    }
}
