//! Reductions and scans over a subgroup.
//!
//! When all 32 lanes run, each step is one shuffle at a fixed distance. Otherwise the running lanes form a
//! list, each pointing to the one before it, and a scan jumps along those pointers, doubling them in
//! each round (Wyllie's list ranking). A reduction is then the scan's value in the last lane.

use sassafras_ir::{Arith, Bits, Shuffle, Source, Vote};
use spirv::{GroupOperation, Op};

use super::integer::Care;
use crate::emit::{Emitter, calc, defined};
use crate::error::{Result, invalid};
use crate::interface::LANES;
use crate::translator::Translator;
use crate::types::Scalar;
use crate::values::Operation;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// All lanes of a cluster of this size.
    Cluster(u32),
    Inclusive,
    Exclusive,
}

#[derive(Clone, Copy)]
struct Scan {
    op: Arith,
    scalar: Scalar,
    extent: Extent,
}

impl Translator<'_> {
    pub(super) fn scan(&mut self, operation: Operation) -> Result<()> {
        let extent = match GroupOperation::from_u32(operation.arg(0)?) {
            Some(GroupOperation::Reduce) => Extent::Cluster(LANES),
            Some(GroupOperation::ClusteredReduce) => {
                Extent::Cluster(self.cluster_size(Some(&operation.arg(2)?))?)
            }
            Some(GroupOperation::InclusiveScan) => Extent::Inclusive,
            Some(GroupOperation::ExclusiveScan) => Extent::Exclusive,
            _ => return Err(invalid!("it is neither a reduction nor a scan")),
        };
        let id = operation.arg(1)?;
        let scan = Scan { op: combiner(operation.op), scalar: self.scalar_type(id)?, extent };
        let values: Vec<Source> = self.vector(id)?.into_iter().map(defined).collect();
        // Each lane must add in the same order, or their sums differ.
        let results = self.emit.strictly(|emit| scan.run(emit, values));
        self.define(operation, &results)
    }
}

fn combiner(op: Op) -> Arith {
    match op {
        Op::GroupNonUniformIAdd => Arith::IAdd,
        Op::GroupNonUniformFAdd => Arith::FAdd,
        Op::GroupNonUniformIMul => Arith::IMul,
        Op::GroupNonUniformFMul => Arith::FMul,
        Op::GroupNonUniformSMin => Arith::SMin,
        Op::GroupNonUniformUMin => Arith::UMin,
        Op::GroupNonUniformFMin => Arith::FMin,
        Op::GroupNonUniformSMax => Arith::SMax,
        Op::GroupNonUniformUMax => Arith::UMax,
        Op::GroupNonUniformFMax => Arith::FMax,
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => Arith::And,
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => Arith::Or,
        _ => Arith::Xor,
    }
}

impl Scan {
    fn run(self, emit: &mut Emitter, values: Vec<Source>) -> Vec<Source> {
        if self.extent == Extent::Cluster(1) {
            return values;
        } else if self.scalar == Scalar::Bool {
            return values.into_iter().map(|truth| self.of_truths(emit, truth)).collect();
        }
        let active = emit.active_lanes();
        let is_whole = calc!(emit, IEq(active, { u32::MAX }));
        emit.either(is_whole, |emit, is_whole| match is_whole {
            true => values.iter().map(|&value| self.in_whole_warp(emit, value)).collect(),
            false => self.along_list(emit, active, &values),
        })
    }

    /// The value that changes nothing.
    fn identity(self) -> Source {
        let (ty, ones) = (self.scalar.ir(), self.scalar.mask());
        let bits = match self.op {
            Arith::FMul if ty.is_float() => return Source::float(ty, 1.0),
            Arith::FMin if ty.is_float() => return Source::float(ty, f64::INFINITY),
            Arith::FMax if ty.is_float() => return Source::float(ty, f64::NEG_INFINITY),
            Arith::IMul => 1,
            Arith::UMin | Arith::And => ones,
            Arith::SMin => ones >> 1,
            Arith::SMax => ones ^ ones >> 1,
            _ => 0,
        };
        Source::Const(ty, Bits(bits))
    }

    fn combine(self, emit: &mut Emitter, earlier: Source, own: Source) -> Source {
        let care =
            if matches!(self.op, Arith::SMin | Arith::SMax) { Care::Signed } else { Care::Wrap };
        emit.integer(self.op, care, self.scalar, [earlier, own])
    }

    /// A bit for each lane whose value counts toward this lane's result.
    fn reach(self, emit: &mut Emitter, lane: Source) -> Source {
        match self.extent {
            Extent::Cluster(size) => calc!(emit, BitMask(And(lane, { LANES - size }), size)),
            Extent::Inclusive => calc!(emit, BitMask(0, IAdd(lane, 1))),
            Extent::Exclusive => calc!(emit, BitMask(0, lane)),
        }
    }

    fn of_truths(self, emit: &mut Emitter, truth: Source) -> Source {
        let lane = emit.lane();
        let counted = if self.op == Arith::And { calc!(emit, Not(truth)) } else { truth };
        let bits =
            calc!(emit, And({ emit.vote(Vote::Ballot, counted) }, { self.reach(emit, lane) }));
        match self.op {
            Arith::And => calc!(emit, IEq(bits, 0)),
            Arith::Or => calc!(emit, INe(bits, 0)),
            _ => calc!(emit, INe(And(BitCount(bits), 1), 0)),
        }
    }

    fn in_whole_warp(self, emit: &mut Emitter, mut value: Source) -> Source {
        if let Extent::Cluster(size) = self.extent {
            for distance in (0..size.ilog2()).map(|step| 1_u32 << step) {
                let other = emit.shuffle(Shuffle::Xor, value, distance.into());
                value = self.combine(emit, other, value);
            }
            return value;
        }
        let lane = emit.lane();
        for distance in (0..LANES.ilog2()).map(|step| 1_u32 << step) {
            let earlier = emit.shuffle(Shuffle::Up, value, distance.into());
            value = calc!(
                emit,
                Select(UGe(lane, distance), { self.combine(emit, earlier, value) }, value)
            );
        }
        if self.extent == Extent::Exclusive {
            let earlier = emit.shuffle(Shuffle::Up, value, 1_u32.into());
            value = calc!(emit, Select(UGe(lane, 1), earlier, { self.identity() }));
        }
        value
    }

    fn along_list(self, emit: &mut Emitter, active: Source, values: &[Source]) -> Vec<Source> {
        let lane = emit.lane();
        let peers = calc!(emit, And(active, { self.reach(emit, lane) }));
        // The first lane of a list points to itself, so that no shuffle reads a lane that is not running.
        let before = calc!(emit, And(peers, BitMask(0, lane)));
        let has_previous = calc!(emit, INe(before, 0));
        let previous = calc!(emit, Select(has_previous, HighestBit(before), lane));

        let (header, mut state) = emit.jump_to_new(&[values, &[previous]].concat());
        let link = state[values.len()];
        let has_link = calc!(emit, INe(link, lane));
        for value in &mut state[..values.len()] {
            let earlier = emit.shuffle(Shuffle::Index, *value, link);
            *value =
                calc!(emit, Select(has_link, { self.combine(emit, earlier, *value) }, { *value }));
        }
        let further = emit.shuffle(Shuffle::Index, link, link);
        let goes_on = calc!(emit, INe(further, link));
        state[values.len()] = calc!(emit, Select(goes_on, further, lane));
        let any_goes_on = emit.vote(Vote::Any, goes_on);
        let [again, done] = emit.fork(any_goes_on);
        emit.builder.switch_to(again);
        emit.builder.jump(header, &state);
        emit.builder.switch_to(done);

        let results = state[..values.len()].iter().map(|&inclusive| match self.extent {
            Extent::Inclusive => inclusive,
            Extent::Exclusive => {
                let earlier = emit.shuffle(Shuffle::Index, inclusive, previous);
                calc!(emit, Select(has_previous, earlier, { self.identity() }))
            }
            Extent::Cluster(_) => {
                let last = calc!(emit, HighestBit(peers));
                emit.shuffle(Shuffle::Index, inclusive, last)
            }
        });
        results.collect()
    }
}
