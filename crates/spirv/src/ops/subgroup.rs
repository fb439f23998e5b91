//! Votes, ballots and shuffles. A subgroup is a warp, so a ballot has its bits in its first word.

use sassafras_ir::{Builtin, Shuffle, Source, Type, Vote};
use spirv::{GroupOperation, Op};

use crate::emit::{Emitter, ZERO, calc, defined};
use crate::error::{Result, ensure, invalid};
use crate::interface::LANES;
use crate::translator::Translator;
use crate::values::Operation;

impl Emitter {
    pub fn lane(&mut self) -> Source {
        self.builder.builtin(Builtin::LaneId).into()
    }

    pub fn vote(&mut self, mode: Vote, condition: Source) -> Source {
        let condition = self.expect(condition, Type::Bool);
        self.builder.vote(mode, condition).into()
    }

    /// A bit for each lane that is running.
    pub fn active_lanes(&mut self) -> Source {
        self.vote(Vote::Ballot, true.into())
    }

    pub fn lowest_bit(&mut self, bits: Source) -> Source {
        calc!(self, HighestBit(And(bits, INeg(bits))))
    }

    pub fn shuffle(&mut self, mode: Shuffle, value: Source, lane: Source) -> Source {
        let value = defined(value);
        if value.constant().is_some() {
            return value;
        } else if self.type_of(value) != Type::Bool {
            return self.builder.shuffle(mode, value, lane).into();
        }
        let bits = self.bits_of(value);
        calc!(self, INe({ self.builder.shuffle(mode, bits, lane) }, 0))
    }

    fn first_lane(&mut self) -> Source {
        let active = self.active_lanes();
        self.lowest_bit(active)
    }
}

impl Translator<'_> {
    pub(super) fn subgroup(&mut self, mut operation: Operation) -> Result<()> {
        use Op::*;
        if (operation.op as u32) < SubgroupBallotKHR as u32
            || operation.op == GroupNonUniformRotateKHR
        {
            let scope = self.constant(operation.arg(0)?)?;
            ensure!(scope == spirv::Scope::Subgroup as u64, "its scope is not the subgroup");
            operation = operation.skip(1);
        }
        let result = match operation.op {
            GroupNonUniformElect => {
                calc!(self.emit, IEq({ self.emit.first_lane() }, { self.emit.lane() }))
            }
            GroupNonUniformAll | SubgroupAllKHR => {
                return self.map(operation, |emit, [x]| emit.vote(Vote::All, x));
            }
            GroupNonUniformAny | SubgroupAnyKHR => {
                return self.map(operation, |emit, [x]| emit.vote(Vote::Any, x));
            }
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => self.all_equal(operation.arg(0)?)?,
            GroupNonUniformBallot | SubgroupBallotKHR => {
                let condition = self.scalar(operation.arg(0)?)?;
                let bits = self.emit.vote(Vote::Ballot, condition);
                return self.define(operation, &[bits, ZERO, ZERO, ZERO]);
            }
            GroupNonUniformInverseBallot
            | GroupNonUniformBallotBitExtract
            | GroupNonUniformBallotFindLSB
            | GroupNonUniformBallotFindMSB
            | GroupNonUniformBallotBitCount => self.read_ballot(operation)?,
            op if (GroupNonUniformIAdd as u32..=GroupNonUniformLogicalXor as u32)
                .contains(&(op as u32)) =>
            {
                return self.scan(operation);
            }
            _ => {
                let (mode, lane) = self.source_lane(operation)?;
                return self.map(operation, |emit, [x]| emit.shuffle(mode, x, lane));
            }
        };
        self.define(operation, &[result])
    }

    fn all_equal(&mut self, id: u32) -> Result<Source> {
        let (vector, emit) = (self.vector(id)?, &mut self.emit);
        let lane = emit.first_lane();
        let is_same = vector.into_iter().fold(Source::from(true), |is_same, own| {
            let first = emit.shuffle(Shuffle::Index, own, lane);
            match emit.type_of(own) {
                Type::Bool => calc!(emit, And(is_same, Not(Xor(own, first)))),
                ty if ty.is_float() => calc!(emit, And(is_same, FEq(own, first))),
                _ => calc!(emit, And(is_same, IEq(own, first))),
            }
        });
        Ok(emit.vote(Vote::All, is_same))
    }

    fn read_ballot(&mut self, operation: Operation) -> Result<Source> {
        let counts = operation.op == Op::GroupNonUniformBallotBitCount;
        let bits = self.vector(operation.arg(counts.into())?)?[0];
        Ok(match operation.op {
            Op::GroupNonUniformInverseBallot => {
                calc!(self.emit, INe(And(UShr(bits, { self.emit.lane() }), 1), 0))
            }
            Op::GroupNonUniformBallotBitExtract => {
                calc!(self.emit, INe(And(UShr(bits, { self.word(operation.arg(1)?)? }), 1), 0))
            }
            Op::GroupNonUniformBallotFindLSB => self.emit.lowest_bit(bits),
            Op::GroupNonUniformBallotFindMSB => calc!(self.emit, HighestBit(bits)),
            _ => {
                let lanes = match GroupOperation::from_u32(operation.arg(0)?) {
                    Some(GroupOperation::Reduce) => LANES.into(),
                    Some(GroupOperation::InclusiveScan) => {
                        calc!(self.emit, IAdd({ self.emit.lane() }, 1))
                    }
                    Some(GroupOperation::ExclusiveScan) => self.emit.lane(),
                    _ => return Err(invalid!("it is neither a reduction nor a scan")),
                };
                calc!(self.emit, BitCount(And(bits, BitMask(0, lanes))))
            }
        })
    }

    /// The shuffle that moves a value as the operation does.
    fn source_lane(&mut self, operation: Operation) -> Result<(Shuffle, Source)> {
        use Op::*;
        if matches!(operation.op, GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR) {
            return Ok((Shuffle::Index, self.emit.first_lane()));
        }
        let operand = self.word(operation.arg(1)?)?;
        Ok(match operation.op {
            GroupNonUniformBroadcast | GroupNonUniformShuffle | SubgroupReadInvocationKHR => {
                (Shuffle::Index, operand)
            }
            GroupNonUniformShuffleXor => (Shuffle::Xor, operand),
            GroupNonUniformShuffleUp => (Shuffle::Up, operand),
            GroupNonUniformShuffleDown => (Shuffle::Down, operand),
            GroupNonUniformQuadBroadcast => (Shuffle::Quad, operand),
            GroupNonUniformQuadSwap => (Shuffle::Xor, calc!(self.emit, IAdd(operand, 1))),
            GroupNonUniformRotateKHR => {
                let (within, lane) =
                    (self.cluster_size(operation.args.get(2))? - 1, self.emit.lane());
                (
                    Shuffle::Index,
                    calc!(
                        self.emit,
                        Or(And(IAdd(lane, operand), within), And(lane, { !within % LANES }))
                    ),
                )
            }
            _ => return Err(super::unknown()),
        })
    }

    pub(super) fn cluster_size(&self, operand: Option<&u32>) -> Result<u32> {
        let size = operand.map_or(Ok(LANES.into()), |&id| self.constant(id))?;
        ensure!(size.is_power_of_two(), "the size of its cluster is not a power of two");
        Ok(size.min(LANES.into()) as u32)
    }
}
