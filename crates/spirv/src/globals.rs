//! Constants, their specialization, and the other instructions before the first function.

use sassafras_ir::{Bits, Source, Type, float};
use spirv::{BuiltIn, Decoration, Op};

use crate::error::{Result, ensure, invalid, unsupported};
use crate::module::Inst;
use crate::options::Specialization;
use crate::translator::Translator;
use crate::types::Scalar;
use crate::values::{Def, InstructionSet, Operation};

/// The most scalars of a null or undefined value that are spelled out at once.
const SMALL_BLANK: u32 = 16;

impl<'a> Translator<'a> {
    pub fn global(&mut self, inst: &Inst<'a>) -> Result<()> {
        match inst.op {
            Op::Line | Op::NoLine => self.line(inst),
            Op::Source | Op::SourceContinued => self.source(inst),
            Op::ExtInstImport => self.import(inst),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                let is_glsl =
                    matches!(self.values.def(inst.word(2)?), Def::Import(InstructionSet::Glsl));
                ensure!(!is_glsl, "it is outside any function");
                self.extended(inst)
            }
            Op::Variable => self.global_variable(inst),
            op if (Op::TypeVoid as u32..=Op::TypeForwardPointer as u32).contains(&(op as u32)) => {
                self.declare_type(inst)
            }
            op => {
                let [ty, id] = inst.first()?;
                let ty = self.values.ty(ty)?;
                ensure!(matches!(self.values.def(id), Def::None), "%{id} is defined twice");
                if self.module.annotations.value(id, Decoration::BuiltIn)
                    == Some(BuiltIn::WorkgroupSize as u32)
                {
                    self.workgroup_size = Some(id);
                }
                self.declare_constant(Operation { op, ty, id, args: inst.rest(2) })
            }
        }
    }

    fn import(&mut self, inst: &Inst) -> Result<()> {
        let set = match inst.string(1).as_str() {
            "GLSL.std.450" => InstructionSet::Glsl,
            "NonSemantic.Shader.DebugInfo.100" => InstructionSet::DebugInfo,
            "OpenCL.DebugInfo.100" | "DebugInfo" => InstructionSet::Ignored,
            name if name.starts_with("NonSemantic.") => InstructionSet::Ignored,
            name => {
                return Err(unsupported!(
                    "the instruction set `{}` is not supported",
                    name.escape_debug()
                ));
            }
        };
        self.values.set(inst.word(0)?, Def::Import(set))
    }

    fn declare_constant(&mut self, operation: Operation<'a>) -> Result<()> {
        match operation.op {
            Op::ConstantTrue | Op::ConstantFalse | Op::Constant => self.literal(operation, None),
            Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstant => self.literal(
                operation,
                self.module.annotations.value(operation.id, Decoration::SpecId),
            ),
            Op::ConstantNull | Op::Undef => self.declare_blank(operation),
            Op::ConstantComposite | Op::SpecConstantComposite => self.construct(operation),
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                self.replicate(operation)
            }
            Op::SpecConstantOp => {
                let number = operation.arg(0)?;
                let op = Op::from_u32(number).filter(|&op| is_constant_operation(op));
                let op =
                    op.ok_or_else(|| invalid!("the opcode {number} cannot make a constant"))?;
                self.operation(Operation { op, ..operation.skip(1) })
            }
            _ => Err(invalid!("it does not belong before the first function")),
        }
    }

    /// Translates `OpConstantNull` or `OpUndef`.
    pub fn declare_blank(&mut self, operation: Operation) -> Result<()> {
        let (ty, undefined) = (operation.ty, operation.op == Op::Undef);
        let def = if self.types[ty].scalars <= SMALL_BLANK {
            Def::Value(self.blank(ty, undefined)?)
        } else {
            Def::Blank { ty, undefined }
        };
        self.values.set(operation.id, def)
    }

    fn literal(&mut self, operation: Operation, spec_id: Option<u32>) -> Result<()> {
        let scalar = self.types.scalar(operation.ty)?;
        let mut bits = match (operation.op, scalar) {
            (Op::ConstantTrue | Op::SpecConstantTrue, Scalar::Bool) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse, Scalar::Bool) => 0,
            (Op::Constant | Op::SpecConstant, Scalar::Int(64) | Scalar::Float(64)) => {
                u64::from(operation.arg(0)?) | u64::from(operation.arg(1)?) << 32
            }
            (Op::Constant | Op::SpecConstant, Scalar::Int(_) | Scalar::Float(_)) => {
                u64::from(operation.arg(0)?) & scalar.mask()
            }
            _ => return Err(invalid!("it cannot be a {scalar}")),
        };
        if let Some(spec_id) = spec_id {
            match self.options.specialization.get(&spec_id) {
                Some(&Specialization::Bits(new)) if scalar == Scalar::Bool => {
                    bits = (new != 0).into()
                }
                Some(Specialization::Bits(new)) => bits = new & scalar.mask(),
                Some(Specialization::Text(text)) => {
                    bits = parse(text, scalar).ok_or_else(|| {
                        invalid!(
                            "specialization constant {spec_id} is a {scalar}, which `{}` is not",
                            text.escape_debug()
                        )
                    })?;
                }
                None => {}
            }
            self.reflection.specialization.push((spec_id, bits));
        }
        self.define(operation, &[Source::Const(scalar.ir(), Bits(bits))])
    }

    /// Refuses text for a constant that the module lacks, which is most likely a slip of the hand.
    pub fn check_specialization(&mut self) -> Result<()> {
        let known = &mut self.reflection.specialization;
        known.sort_by_key(|&(id, _)| id);
        known.dedup_by_key(|&mut (id, _)| id);
        for (id, value) in &self.options.specialization {
            let is_known = known.binary_search_by_key(id, |&(id, _)| id).is_ok();
            let may_be_unknown = matches!(value, Specialization::Bits(_));
            ensure!(is_known || may_be_unknown, "the module has no specialization constant {id}");
        }
        Ok(())
    }
}

/// The operations of `OpSpecConstantOp` in a shader.
fn is_constant_operation(op: Op) -> bool {
    let within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    within(Op::ConvertFToU, Op::QuantizeToF16)
        || within(Op::Bitcast, Op::FMod)
        || within(Op::LogicalEqual, Op::Not)
        || matches!(op, Op::VectorShuffle | Op::CompositeExtract | Op::CompositeInsert)
}

/// The bits of a scalar that is written as text.
fn parse(text: &str, scalar: Scalar) -> Option<u64> {
    match (scalar, text) {
        (Scalar::Bool, "true" | "1") => Some(1),
        (Scalar::Bool, "false" | "0") => Some(0),
        (Scalar::Bool, _) => None,
        (Scalar::Float(32), _) => {
            text.parse::<f32>().ok().map(|number| float::encode(Type::F32, number.into()))
        }
        (Scalar::Float(_), _) => text.parse().ok().map(|number| float::encode(scalar.ir(), number)),
        (Scalar::Int(bits), _) => {
            let number = match text.strip_prefix("0x") {
                Some(digits) => u64::from_str_radix(digits, 16).ok()?.into(),
                None => text.parse::<i128>().ok()?,
            };
            (-(1 << (bits - 1))..1 << bits)
                .contains(&number)
                .then_some(number as u64 & scalar.mask())
        }
    }
}
