//! Execution modes and float controls.

use sassafras_ir::{self as ir, FloatMode, Modes};
use spirv::{Decoration, ExecutionMode, FPFastMathMode, FPRoundingMode};

use crate::Stage;
use crate::emit::width_index;
use crate::error::{Result, ensure, invalid, unsupported};
use crate::module::Inst;
use crate::translator::Translator;

/// What may not be assumed of floats that must keep their special values.
const SPECIAL_VALUES: FloatMode =
    FloatMode::ANY_ZERO.union(FloatMode::NO_NAN).union(FloatMode::NO_INF).union(FloatMode::REORDER);
/// What makes a result depend on the code around it.
pub const REWRITES: FloatMode = SPECIAL_VALUES.union(FloatMode::CONTRACT);

impl Translator<'_> {
    pub fn apply_modes(&mut self) -> Result<()> {
        let entry = &self.module.entry;
        let mut size = None;
        for inst in &entry.modes {
            self.apply_mode(inst, &mut size).map_err(|problem| inst.blame(problem))?;
        }
        if entry.stage == Stage::Compute {
            let workgroup = self.workgroup(size).map_err(|problem| entry.inst.blame(problem))?;
            self.shader().stage = ir::Stage::Compute { workgroup };
        }
        Ok(())
    }

    fn workgroup(&mut self, declared: Option<[u32; 3]>) -> Result<[u32; 3]> {
        let Some(id) = self.workgroup_size else {
            return declared.ok_or_else(|| invalid!("it has no workgroup size"));
        };
        let sizes = self.vector(id)?;
        let [x, y, z] = sizes[..] else {
            return Err(invalid!("the workgroup size is not three numbers"));
        };
        Ok([x, y, z].map(|size| size.constant().unwrap_or(0) as u32))
    }

    fn apply_mode(&mut self, inst: &Inst, size: &mut Option<[u32; 3]>) -> Result<()> {
        use ExecutionMode::*;
        let number = inst.word(1)?;
        let mode = ExecutionMode::from_u32(number)
            .ok_or_else(|| unsupported!("the execution mode {number} is not supported"))?;
        match mode {
            LocalSize => *size = Some([inst.word(2)?, inst.word(3)?, inst.word(4)?]),
            LocalSizeId => {
                let along = |index| {
                    self.constant(inst.word(index)?).map(|bits| bits.min(u32::MAX.into()) as u32)
                };
                *size = Some([along(2)?, along(3)?, along(4)?]);
            }
            EarlyFragmentTests => self.fragment_mode(Modes::EARLY_FRAGMENT_TESTS)?,
            PostDepthCoverage => self.fragment_mode(Modes::POST_DEPTH_COVERAGE)?,
            DepthGreater => self.fragment_mode(Modes::DEPTH_GREATER)?,
            DepthLess => self.fragment_mode(Modes::DEPTH_LESS)?,
            DepthUnchanged => self.fragment_mode(Modes::DEPTH_GREATER | Modes::DEPTH_LESS)?,
            DenormPreserve
            | DenormFlushToZero
            | SignedZeroInfNanPreserve
            | RoundingModeRTE
            | RoundingModeRTZ => self.float_control(mode, inst.word(2)?)?,
            FPFastMathDefault => {
                let bits = self.types.scalar(self.values.ty(inst.word(2)?)?)?.bits();
                let flags = self.constant(inst.word(3)?)? as u32;
                let mode = &mut self.float_modes[width_index(bits)];
                *mode = with_fast_math(*mode, flags);
            }
            // Lanes always reconverge as early as they can.
            OriginUpperLeft
            | DepthReplacing
            | MaximallyReconvergesKHR
            | SubgroupUniformControlFlowKHR => {}
            _ => return Err(unsupported!("the execution mode {mode:?} is not supported")),
        }
        Ok(())
    }

    fn fragment_mode(&mut self, mode: Modes) -> Result<()> {
        self.require_stage(Stage::Fragment)?;
        self.shader().modes |= mode;
        Ok(())
    }

    fn float_control(&mut self, control: ExecutionMode, bits: u32) -> Result<()> {
        ensure!(matches!(bits, 16 | 32 | 64), "a float cannot have {bits} bits");
        let mode = &mut self.float_modes[width_index(bits)];
        match control {
            ExecutionMode::DenormFlushToZero if bits != 32 => {
                return Err(unsupported!(
                    "DenormFlushToZero is not supported for {bits}-bit floats"
                ));
            }
            ExecutionMode::DenormFlushToZero => {
                *mode = (*mode - FloatMode::ANY_DENORMAL) | FloatMode::FLUSH
            }
            ExecutionMode::DenormPreserve => *mode -= FloatMode::ANY_DENORMAL,
            ExecutionMode::SignedZeroInfNanPreserve => *mode -= SPECIAL_VALUES,
            ExecutionMode::RoundingModeRTZ => *mode |= FloatMode::TOWARD_ZERO,
            _ => {}
        }
        Ok(())
    }

    /// Makes the arithmetic that follows as strict as the decorations of `id` ask.
    #[inline]
    pub fn set_float_modes(&mut self, id: u32) -> Result<()> {
        let modes = &mut self.emit.modes;
        *modes = self.float_modes;
        for annotation in self.module.annotations.own(id) {
            self.budget.note(1);
            match (annotation.kind, FPRoundingMode::from_u32(annotation.value)) {
                (Decoration::NoContraction, _) => *modes = modes.map(|mode| mode - REWRITES),
                (Decoration::FPFastMathMode, _) => {
                    *modes = modes.map(|mode| with_fast_math(mode, annotation.value));
                }
                (Decoration::FPRoundingMode, Some(FPRoundingMode::RTE)) => {
                    *modes = modes.map(|mode| mode - FloatMode::TOWARD_ZERO);
                }
                (Decoration::FPRoundingMode, Some(FPRoundingMode::RTZ)) => {
                    *modes = modes.map(|mode| mode | FloatMode::TOWARD_ZERO);
                }
                (Decoration::FPRoundingMode, _) => {
                    return Err(unsupported!("only the rounding modes RTE and RTZ are supported"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// `mode`, with just the freedoms that SPIR-V's flags give.
fn with_fast_math(mode: FloatMode, flags: u32) -> FloatMode {
    let flags = FPFastMathMode::from_bits_truncate(flags);
    let reorder = FPFastMathMode::ALLOW_RECIP
        | FPFastMathMode::ALLOW_REASSOC
        | FPFastMathMode::ALLOW_TRANSFORM;
    let freedoms = [
        (FPFastMathMode::NOT_NAN, FloatMode::NO_NAN),
        (FPFastMathMode::NOT_INF, FloatMode::NO_INF),
        (FPFastMathMode::NSZ, FloatMode::ANY_ZERO),
        (FPFastMathMode::ALLOW_CONTRACT, FloatMode::CONTRACT),
        (reorder, FloatMode::REORDER),
    ];
    let given = freedoms
        .into_iter()
        .filter(|&(needed, _)| flags.contains(needed) || flags.contains(FPFastMathMode::FAST));
    given.fold(mode - REWRITES, |mode, (_, freedom)| mode | freedom)
}
