//! How many registers each point would need if nothing were spilled.

use rustc_hash::FxHashMap;
use sassafras_ir::analysis::{Flow, Liveness};
use sassafras_ir::{Block, Function, IdVec, Inst, Op, Value};
use sassafras_sm::{PerFile, RegFile};

/// Just before an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub block: Block,
    pub index: usize,
}

pub(crate) struct Pressure {
    liveness: Liveness,
    counts: IdVec<Block, Vec<PerFile<u32>>>,
    /// By where each instruction's operands end.
    points: FxHashMap<usize, Point>,
    /// Where in each value's life its file is fullest.
    worst: IdVec<Value, Option<(u32, Point)>>,
}

/// In a backward walk: the points from here on that are fuller than all before them, the nearest last.
#[derive(Default)]
struct Records(Vec<(usize, u32)>);

impl Records {
    fn add(&mut self, index: usize, count: u32) {
        while self.0.pop_if(|last| last.1 <= count).is_some() {}
        self.0.push((index, count));
    }

    fn highest_up_to(&self, last: usize) -> Option<(usize, u32)> {
        self.0.get(self.0.partition_point(|&(index, _)| index > last)).copied()
    }
}

impl Pressure {
    /// `clobbers` has the general registers that each callee may write.
    pub fn new(function: &Function, flow: &Flow, clobbers: &[u32]) -> Self {
        let mut pressure = Self {
            liveness: Liveness::new(function, &flow.cfg),
            counts: IdVec::filled(function.blocks.len(), Vec::new()),
            points: FxHashMap::default(),
            worst: IdVec::filled(function.values.len(), None),
        };
        flow.loops.order().iter().for_each(|&block| pressure.walk(function, block, clobbers));
        pressure
    }

    fn walk(&mut self, function: &Function, block: Block, clobbers: &[u32]) {
        let insts = &function.blocks[block].insts;
        // Each live value, with the last point of the block at which it is live.
        let mut live: FxHashMap<Value, usize> =
            self.liveness.live_out(function, block).map(|value| (value, insts.len())).collect();
        let (mut count, mut records) = (PerFile::<u32>::default(), PerFile::<Records>::default());
        live.keys().for_each(|&value| count[function.file(value)] += 1);
        let mut end_life = |value: Value, last: usize, records: &PerFile<Records>| {
            if let Some((index, most)) = records[function.file(value)].highest_up_to(last)
                && self.worst[value].is_none_or(|(known, _)| known < most)
            {
                self.worst[value] = Some((most, Point { block, index }));
            }
        };
        for (index, inst) in insts.iter().enumerate().rev() {
            for (value, last) in function.defs(inst).filter_map(|value| live.remove_entry(&value)) {
                count[function.file(value)] -= 1;
                end_life(value, last, &records);
            }
            let during_call = match inst.op {
                Op::Call(callee) => count[RegFile::R] + clobbers[usize::from(callee)],
                _ => 0,
            };
            for value in function.uses(inst) {
                live.entry(value).or_insert_with(|| {
                    count[function.file(value)] += 1;
                    index
                });
            }
            let mut needed = count;
            needed[RegFile::R] = during_call.max(count[RegFile::R]);
            RegFile::ALL.iter().for_each(|&file| records[file].add(index, needed[file]));
            self.counts[block].push(needed);
            if !inst.source_range().is_empty() {
                self.points.insert(inst.source_range().end, Point { block, index });
            }
        }
        live.into_iter().for_each(|(value, last)| end_life(value, last, &records));
        self.counts[block].reverse();
    }

    pub fn at(&self, point: Point) -> PerFile<u32> {
        self.counts[point.block][point.index]
    }

    /// The point before an instruction, if that was there before spilling and reads something.
    pub fn point_of(&self, inst: &Inst) -> Option<Point> {
        self.points
            .get(&inst.source_range().end)
            .copied()
            .filter(|_| !inst.source_range().is_empty())
    }

    pub fn worst_for(&self, value: Value) -> Option<(u32, Point)> {
        *self.worst.get(value)?
    }

    /// Each point, with the registers of `file` that it needs.
    pub fn of_file(&self, file: RegFile) -> impl Iterator<Item = (u32, Point)> {
        self.counts.iter().flat_map(move |(block, counts)| {
            counts
                .iter()
                .enumerate()
                .map(move |(index, count)| (count[file], Point { block, index }))
        })
    }

    /// In ascending order.
    pub fn live_at(&self, function: &Function, point: Point) -> Vec<Value> {
        let mut live: std::collections::BTreeSet<_> =
            self.liveness.live_out(function, point.block).collect();
        for inst in function.blocks[point.block].insts[point.index..].iter().rev() {
            function.defs(inst).for_each(|value| _ = live.remove(&value));
            live.extend(function.uses(inst));
        }
        live.into_iter().collect()
    }
}
