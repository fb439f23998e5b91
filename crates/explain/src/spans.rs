//! Which value each register and slot holds, along the allocated code.
//!
//! An instruction from before assignment knows its values. A later copy passes on what its source
//! holds, and a block starts with what its first predecessor left.

use std::collections::{BTreeMap, BTreeSet};

use sassafras_ir::{Block, IdVec, Inst, Op, Place, Value};

use crate::stages::Stages;

/// A place holds a value from before the instruction `start` until `end` has read it. Instructions are
/// numbered through the function, in block order.
pub(crate) struct Span {
    pub place: Place,
    pub value: Option<Value>,
    pub start: usize,
    pub end: usize,
}

#[derive(Default)]
pub(crate) struct Spans {
    pub all: Vec<Span>,
    /// For each instruction: the spans of its results.
    pub results: Vec<std::ops::Range<usize>>,
}

/// The position in [`Spans::all`] of what each place holds.
type Held = BTreeMap<Place, usize>;

impl Spans {
    pub fn new(stages: &Stages) -> Self {
        let (function, live_in) = (&stages.allocated, live_places(stages));
        let mut spans = Self::default();
        let mut exits: IdVec<Block, Option<Held>> = IdVec::filled(function.blocks.len(), None);
        for &block in stages.flow.loops.order() {
            let mut predecessors = stages.flow.cfg.predecessors(block).iter();
            let mut held = match predecessors.find_map(|&from| Some((from, exits[from].as_ref()?)))
            {
                Some((from, left)) => spans.enter(stages, [from, block], left, &live_in[block]),
                None => Held::new(),
            };
            function.blocks[block]
                .insts
                .iter()
                .for_each(|inst| spans.step(stages, inst, &mut held));
            let successors = function.successors(block);
            held.retain(|place, _| successors.iter().any(|&next| live_in[next].contains(place)));
            held.values().for_each(|&span| spans.all[span].end = spans.results.len());
            exits[block] = Some(held);
        }
        spans
    }

    fn enter(
        &mut self,
        stages: &Stages,
        [from, block]: [Block; 2],
        left: &Held,
        live: &BTreeSet<Place>,
    ) -> Held {
        let jump = stages.spilled.terminator(from);
        let params = jump.source_range().zip(&stages.constrained.blocks[block].params);
        let passed: BTreeMap<Value, Value> =
            params.filter_map(|(arg, &param)| Some((stages.value_at(arg)?, param))).collect();
        let now = self.results.len();
        let kept = left.iter().filter(|(place, _)| live.contains(place));
        kept.map(|(&place, &span)| {
            let before = self.all[span].value;
            let value = before.and_then(|value| passed.get(&value).copied()).or(before);
            if self.all[span].end == now && value == before {
                return (place, span);
            }
            self.all.push(Span { place, value, start: now, end: now });
            (place, self.all.len() - 1)
        })
        .collect()
    }

    fn step(&mut self, stages: &Stages, inst: &Inst, held: &mut Held) {
        let (operands, next) = (&stages.allocated.operands, self.results.len() + 1);
        let mut read = Vec::new();
        for at in inst.source_range() {
            let span = operands[at].source.place().and_then(|place| held.get(&place));
            read.push(span.and_then(|&span| {
                let span = &mut self.all[span];
                (span.end, span.value) =
                    (next, stages.value_at(at).or(span.value).or(stages.owner_of_slot(at)));
                span.value
            }));
        }
        let first = self.all.len();
        for (position, at) in inst.result_range().enumerate() {
            let Some(place) = operands[at].source.place() else { continue };
            let is_move = matches!(inst.op, Op::Copy | Op::Swap);
            let value = stages.value_at(at).or_else(|| *read.get(position).filter(|_| is_move)?);
            held.insert(place, self.all.len());
            self.all.push(Span { place, value, start: next, end: next });
        }
        self.results.push(first..self.all.len());
    }
}

/// The places whose contents each block, or one after it, still reads.
fn live_places(stages: &Stages) -> IdVec<Block, BTreeSet<Place>> {
    let function = &stages.allocated;
    let mut live_in = IdVec::filled(function.blocks.len(), BTreeSet::new());
    let mut pending: Vec<Block> = stages.flow.loops.order().to_vec();
    let mut is_pending = IdVec::filled(function.blocks.len(), true);
    while let Some(block) = pending.pop() {
        is_pending[block] = false;
        let successors = function.successors(block).into_iter();
        let mut live: BTreeSet<Place> =
            successors.flat_map(|next| &live_in[next]).copied().collect();
        for inst in function.blocks[block].insts.iter().rev() {
            function
                .results(inst)
                .iter()
                .filter_map(|it| it.source.place())
                .for_each(|it| _ = live.remove(&it));
            live.extend(function.sources(inst).iter().filter_map(|it| it.source.place()));
        }
        if live.len() > live_in[block].len() {
            live_in[block] = live;
            let predecessors = stages.flow.cfg.predecessors(block).iter();
            pending.extend(
                predecessors.filter(|&&from| !std::mem::replace(&mut is_pending[from], true)),
            );
        }
    }
    live_in
}
