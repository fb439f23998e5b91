//! Gives slots their addresses, by a linear scan over their lives.
//!
//! The slots of a wide access are laid out as one aligned *group*. A group's memory is free for
//! another once the last of its slots is dead.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use sassafras_ir::analysis::{Flow, Liveness};
use sassafras_ir::{Function, IdVec, Value, vectors};

use super::{for_each_life, slot};
use crate::{Event, Tally, Techniques};

pub(super) struct Layout {
    /// In slots from the start of the frame's.
    pub addresses: IdVec<Value, Option<u32>>,
    pub end: u32,
}

/// A slot's group, by its first slot, and its place there.
#[derive(Clone, Copy)]
struct Member {
    leader: Value,
    lane: u32,
    width: u32,
}

impl Layout {
    /// The function's slots start at `start`.
    pub fn new(function: &Function, start: u32, techniques: Techniques, tally: &mut Tally) -> Self {
        let members = groups(function);
        let flow = Flow::new(function);
        let mut lives: IdVec<Value, Option<Range<u32>>> =
            IdVec::filled(function.values.len(), None);
        for_each_life(function, &flow, &Liveness::new(function, &flow.cfg), |value, stretch| {
            let life = lives[members[value].leader].get_or_insert(stretch.clone());
            *life = life.start.min(stretch.start)..life.end.max(stretch.end);
        });
        let mut order: Vec<(Value, Range<u32>)> =
            lives.iter().filter_map(|(leader, life)| Some((leader, life.clone()?))).collect();
        order.sort_by_key(|(_, life)| life.start);

        let mut frame = Frame { free: Default::default(), end: start };
        let mut live: BinaryHeap<Reverse<(u32, u32, u32)>> = BinaryHeap::new();
        let mut bases = IdVec::filled(function.values.len(), None);
        for (leader, life) in order {
            while let Some(&Reverse((_, base, width))) =
                live.peek().filter(|Reverse((end, ..))| *end <= life.start)
            {
                live.pop();
                frame.release(base, width);
            }
            let (width, end_before) = (members[leader].width, frame.end);
            let base = frame.take(width);
            tally.add(Event::SlotShared, usize::from(frame.end == end_before));
            bases[leader] = Some(base);
            if techniques.contains(Techniques::SLOT_SHARING) {
                live.push(Reverse((life.end, base, width)));
            }
        }
        Self {
            addresses: members
                .values()
                .map(|member| Some(bases[member.leader]? + member.lane))
                .collect(),
            end: frame.end,
        }
    }
}

/// Each slot belongs to the widest access that names it. Narrower ones lie aligned within that.
fn groups(function: &Function) -> IdVec<Value, Member> {
    let mut members: IdVec<Value, Member> =
        function.values.ids().map(|leader| Member { leader, lane: 0, width: 1 }).collect();
    for inst in function.blocks.values().flat_map(|block| &block.insts) {
        for (_, vector) in vectors(function.results(inst)).chain(vectors(function.sources(inst))) {
            let Some(leader) = slot(function, vector[0].source)
                .filter(|&first| members[first].width < vector.len() as u32)
            else {
                continue;
            };
            for (lane, value) in (0..).zip(vector.iter().filter_map(|component| component.value()))
            {
                members[value] = Member { leader, lane, width: vector.len() as u32 };
            }
        }
    }
    members
}

/// Free memory, as aligned blocks of 1, 2 and 4 slots.
struct Frame {
    free: [Vec<u32>; 3],
    end: u32,
}

impl Frame {
    fn release(&mut self, base: u32, width: u32) {
        self.free[width.ilog2() as usize].push(base);
    }

    fn take(&mut self, width: u32) -> u32 {
        let mut sizes = width.ilog2()..self.free.len() as u32;
        if let Some((base, size)) =
            sizes.find_map(|size| Some((self.free[size as usize].pop()?, size)))
        {
            (width.ilog2()..size).for_each(|half| self.release(base + (1 << half), 1 << half));
            return base;
        }
        let base = self.end.next_multiple_of(width);
        (self.end..base).for_each(|padding| self.release(padding, 1));
        self.end = base + width;
        base
    }
}
