//! The values of built-in inputs.

use sassafras_ir::{self as ir, Axis, Builtin, Modes, Source, Type, limits};
use spirv::BuiltIn;

use crate::emit::{ZERO, calc};
use crate::error::{Result, ensure, invalid, unsupported};
use crate::translator::Translator;
use crate::types::Scalar;
use crate::{DriverValue, Stage};

/// The lanes of a subgroup.
pub const LANES: u32 = 32;
const AXES: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];

impl Translator<'_> {
    /// Scalar `index` of a built-in that is declared with scalars of this type.
    pub(super) fn built_in(
        &mut self,
        built_in: BuiltIn,
        index: u32,
        scalar: Scalar,
    ) -> Result<Source> {
        let value = match self.common_built_in(built_in, index)? {
            Some(value) => Some(value),
            None if self.module.entry.stage == Stage::Compute => {
                self.compute_built_in(built_in, index)?
            }
            None if self.module.entry.stage == Stage::Vertex => self.vertex_built_in(built_in)?,
            None => self.fragment_built_in(built_in, index)?,
        };
        let stage = self.module.entry.stage;
        let value = value.ok_or_else(|| {
            unsupported!("the built-in input {built_in:?} is not supported in the stage {stage:?}")
        })?;
        Ok(match (scalar, self.emit.type_of(value)) {
            (Scalar::Int(_), Type::U32) => self.emit.resize(value, Scalar::Int(32), scalar, false),
            _ => self.emit.expect(value, scalar.ir()),
        })
    }

    pub fn system(&mut self, builtin: Builtin) -> Source {
        self.emit.builder.builtin(builtin).into()
    }

    fn common_built_in(&mut self, built_in: BuiltIn, index: u32) -> Result<Option<Source>> {
        use BuiltIn::*;
        Ok(Some(match built_in {
            SubgroupSize => LANES.into(),
            SubgroupLocalInvocationId => self.system(Builtin::LaneId),
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask
                if index > 0 =>
            {
                ZERO
            }
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
                let lane = self.system(Builtin::LaneId);
                match built_in {
                    SubgroupEqMask => calc!(self.emit, BitMask(lane, 1)),
                    SubgroupGeMask => calc!(self.emit, BitMask(lane, LANES)),
                    SubgroupGtMask => calc!(self.emit, BitMask(IAdd(lane, 1), LANES)),
                    SubgroupLeMask => calc!(self.emit, BitMask(0, IAdd(lane, 1))),
                    _ => calc!(self.emit, BitMask(0, lane)),
                }
            }
            ViewIndex => self.driver_word_or_zero(DriverValue::ViewIndex, 0)?,
            DeviceIndex => self.driver_word_or_zero(DriverValue::DeviceIndex, 0)?,
            _ => return Ok(None),
        }))
    }

    fn workgroup_extent(&mut self) -> [u32; 3] {
        match self.shader().stage {
            ir::Stage::Compute { workgroup } => workgroup,
            _ => [1; 3],
        }
    }

    fn local_id(&mut self, axis: usize) -> Source {
        if self.workgroup_extent()[axis] == 1 {
            ZERO
        } else {
            self.system(Builtin::LocalId(AXES[axis]))
        }
    }

    /// The thread's number in its workgroup.
    pub fn local_index(&mut self) -> Source {
        let ([width, height, _], [x, y, z]) =
            (self.workgroup_extent(), [0, 1, 2].map(|axis| self.local_id(axis)));
        calc!(self.emit, IAdd(IMul(IAdd(IMul(z, height), y), width), x))
    }

    fn compute_built_in(&mut self, built_in: BuiltIn, index: u32) -> Result<Option<Source>> {
        let axis = *AXES
            .get(index as usize)
            .ok_or_else(|| invalid!("{built_in:?} has too many components"))?;
        let (extent, threads) =
            (self.workgroup_extent()[index as usize], self.shader().stage.threads());
        Ok(Some(match built_in {
            BuiltIn::LocalInvocationId => self.local_id(index as usize),
            BuiltIn::LocalInvocationIndex => self.local_index(),
            BuiltIn::WorkgroupSize => extent.into(),
            BuiltIn::WorkgroupId => {
                let base = self.driver_word_or_zero(DriverValue::BaseWorkgroup, index)?;
                calc!(self.emit, IAdd({ self.system(Builtin::WorkgroupId(axis)) }, base))
            }
            BuiltIn::GlobalInvocationId => {
                let base = self.driver_word_or_zero(DriverValue::BaseWorkgroup, index)?;
                calc!(self.emit, IAdd({ self.system(Builtin::GlobalId(axis)) }, IMul(base, extent)))
            }
            BuiltIn::NumWorkgroups if self.options.layout.is_none() => {
                self.system(Builtin::WorkgroupCount(axis))
            }
            BuiltIn::NumWorkgroups => {
                self.needed_driver_word(DriverValue::WorkgroupCount, index.into(), Type::U32)?
            }
            BuiltIn::NumSubgroups => threads.unwrap_or(1).div_ceil(LANES).into(),
            BuiltIn::SubgroupId if threads <= Some(LANES) => ZERO,
            BuiltIn::SubgroupId => {
                calc!(self.emit, UShr({ self.local_index() }, { LANES.ilog2() }))
            }
            _ => return Ok(None),
        }))
    }

    fn vertex_built_in(&mut self, built_in: BuiltIn) -> Result<Option<Source>> {
        let mut driver = |value| self.needed_driver_word(value, ZERO, Type::U32);
        Ok(Some(match built_in {
            BuiltIn::BaseVertex => driver(DriverValue::BaseVertex)?,
            BuiltIn::BaseInstance => driver(DriverValue::BaseInstance)?,
            BuiltIn::DrawIndex => driver(DriverValue::DrawIndex)?,
            BuiltIn::InstanceIndex => {
                let base = driver(DriverValue::BaseInstance)?;
                calc!(self.emit, IAdd({ self.system(Builtin::InstanceIndex) }, base))
            }
            BuiltIn::VertexIndex => self.system(Builtin::VertexIndex),
            _ => return Ok(None),
        }))
    }

    fn fragment_built_in(&mut self, built_in: BuiltIn, index: u32) -> Result<Option<Source>> {
        let per_sample = self.shader().modes.contains(Modes::PER_SAMPLE);
        let builtin = match (built_in, index) {
            (BuiltIn::FragCoord, 0..3) => Builtin::FragCoord(AXES[index as usize]),
            (BuiltIn::FragCoord, 3) => Builtin::FragInverseW,
            (BuiltIn::PointCoord, 0..2) => Builtin::PointCoord(AXES[index as usize]),
            (BuiltIn::FrontFacing, 0) => Builtin::FrontFacing,
            (BuiltIn::SampleId, 0) => Builtin::SampleId,
            (BuiltIn::SampleMask, 0) if per_sample => {
                let [covered, own] =
                    [Builtin::SampleMask, Builtin::SampleId].map(|builtin| self.system(builtin));
                return Ok(Some(calc!(self.emit, And(covered, BitMask(own, 1)))));
            }
            (BuiltIn::SampleMask, 0) => Builtin::SampleMask,
            (BuiltIn::SampleMask, _) => return Ok(Some(ZERO)),
            (BuiltIn::Layer, 0) => Builtin::Layer,
            (BuiltIn::ViewportIndex, 0) => Builtin::ViewportIndex,
            (BuiltIn::PrimitiveId, 0) => Builtin::PrimitiveId,
            (BuiltIn::ClipDistance, _) => Builtin::Distance(distance(index)?),
            (BuiltIn::CullDistance, _) => {
                Builtin::Distance(distance(index + self.interface.first_cull_distance(true))?)
            }
            (BuiltIn::HelperInvocation, 0) => {
                return Ok(Some(self.emit.builder.is_helper().into()));
            }
            (BuiltIn::SamplePosition, 0..2) => {
                let sample = self.system(Builtin::SampleId);
                return self.sample_position(sample, index).map(Some);
            }
            _ => return Ok(None),
        };
        Ok(Some(self.system(builtin)))
    }
}

pub(super) fn distance(index: u32) -> Result<u8> {
    let limit = limits::MAX_DISTANCES;
    ensure!(index < limit.into(), "there are more than {limit} clip and cull distances");
    Ok(index as u8)
}
