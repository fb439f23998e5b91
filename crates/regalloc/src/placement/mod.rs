//! Decides which general values cross each edge in a register, as LLVM's `SpillPlacement` does.
//!
//! Edges that must agree on where a value is form a *bundle*: all those into a join, or out of a
//! branch. For one web at a time, each bundle is a node of a [`Network`]. A block that uses the value,
//! and has room for it up to there, pulls its bundle toward a register by its frequency. One that has no
//! room pushes it away, and one that the value only passes through links its two bundles. The web then
//! takes its room, and the next is placed against what remains.
//!
//! The result is advice. The spiller follows it at joins and when it evicts, and keeps to the limit
//! whatever it says.

mod network;
mod pieces;

use std::ops::Range;

use sassafras_ir::{Block, BlockData, Function, Id, IdSet, IdVec, Lists, Value};
use sassafras_sm::RegFile;

use self::network::Network;
use self::pieces::{Kind, Piece, pieces};
use crate::room::Room;
use crate::webs::webs;
use crate::{Analyses, Event, Tally};

/// A bundle of more edges than this gets [`LARGE_BUNDLE_BIAS`] toward a spill: a register there
/// means a reload on every edge that lacks the value, which makes much code for little gain.
const LARGE_BUNDLE: usize = 100;
const LARGE_BUNDLE_BIAS: f64 = 1.0 / 16.0;
/// What a register is worth to a value that can be recomputed, beside one that must be loaded.
const RECOMPUTE_WEIGHT: f64 = 0.25;
/// What it costs, beside a reload, to enter a block in a register and lose it there: a store at most.
const EVICTION_WEIGHT: f64 = 0.5;

/// The values that are better not in a register at the start of a block.
pub(crate) struct Placement {
    /// Parallel to the liveness lists.
    spilled_live_ins: Vec<bool>,
    spilled_params: IdSet<Value>,
}

impl Placement {
    /// `is_recomputed` tells the values that need no slot.
    pub fn new(
        function: &Function,
        analyses: &Analyses,
        limit: u32,
        is_recomputed: impl Fn(Value) -> bool,
        tally: &mut Tally,
    ) -> Self {
        let webs = webs(function, analyses);
        let is_crowded = |block: Block| analyses.block_pressure[block][RegFile::R] > limit;
        let pieces = pieces(function, analyses, &webs);
        let mut placer = Placer {
            analyses,
            room: room_without(analyses, limit, pieces.iter().map(|(_, piece)| piece)),
            nodes: vec![None; 2 * function.blocks.len()],
            with_node: Vec::new(),
            bundles: bundles(function, analyses),
            network: Network::default(),
            limit,
        };
        let pieces = Lists::group(function.values.len(), &pieces);

        // First come the webs that save most for the room that they take where it is short.
        let weight = |web: Value| if is_recomputed(web) { RECOMPUTE_WEIGHT } else { 1.0 };
        let priority = |web: Value| {
            let frequency = |piece: &Piece| analyses.frequencies.of(piece.block);
            let saved: f64 = pieces[web]
                .iter()
                .filter(|piece| matches!(piece.kind, Kind::Head | Kind::FreshTail))
                .map(frequency)
                .sum();
            let crowded = pieces[web].iter().filter(|piece| is_crowded(piece.block));
            let taken: f64 =
                crowded.map(|piece| frequency(piece) * (piece.points().len() + 1) as f64).sum();
            (taken > 0.0).then(|| (weight(web) * saved / taken, web))
        };
        let mut order: Vec<(f64, Value)> = function.values.ids().filter_map(priority).collect();
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        tally.add(Event::Placement, order.len());

        let mut placement = Self {
            spilled_live_ins: vec![false; analyses.liveness.lists().total()],
            spilled_params: IdSet::default(),
        };
        order.into_iter().for_each(|(_, web)| placer.place(&pieces[web], &mut placement));
        placement
    }

    pub fn in_register(&self, arrival: Arrival) -> bool {
        !match arrival {
            Arrival::LiveIn(at) => self.spilled_live_ins[at as usize],
            Arrival::Param(param) => self.spilled_params.contains(param),
        }
    }

    fn spill(&mut self, arrival: Arrival) {
        match arrival {
            Arrival::LiveIn(at) => self.spilled_live_ins[at as usize] = true,
            Arrival::Param(param) => _ = self.spilled_params.insert(param),
        }
    }
}

/// How a value comes into a block.
#[derive(Clone, Copy)]
pub(crate) enum Arrival {
    /// With its index among all live-in values.
    LiveIn(u32),
    Param(Value),
}

impl Arrival {
    /// The block's live-in values, then its parameters.
    pub fn all<'a>(
        function: &'a Function,
        analyses: &'a Analyses,
        block: Block,
    ) -> impl Iterator<Item = (Value, Self)> {
        let live =
            analyses.liveness.live_in(block).iter().zip(analyses.liveness.lists().range(block));
        let params = function.blocks[block].params.iter().map(|&param| (param, Self::Param(param)));
        live.map(|(&value, at)| (value, Self::LiveIn(at as u32))).chain(params)
    }
}

/// The room that there would be if no value had a register over any of its pieces.
fn room_without<'a>(
    analyses: &Analyses,
    limit: u32,
    pieces: impl Iterator<Item = &'a Piece>,
) -> Room {
    let mut changes = vec![0; analyses.profile.len() + 1];
    for Range { start, end } in pieces.map(Piece::points) {
        changes[start as usize] += 1;
        changes[end as usize] -= 1;
    }
    let mut freed = 0;
    analyses.room(
        limit,
        changes.into_iter().map(|change| {
            freed += change;
            freed
        }),
    )
}

/// The edges into a join, or out of a branch.
#[derive(Clone, Copy)]
struct Bundle {
    index: u32,
    is_large: bool,
}

/// For each block: the bundles at its entry and its exit.
fn bundles(function: &Function, analyses: &Analyses) -> IdVec<Block, [Bundle; 2]> {
    let into = |block: Block| match analyses.flow.cfg.predecessors(block) {
        &[only] => Bundle { index: 2 * only.index() as u32 + 1, is_large: false },
        many => Bundle { index: 2 * block.index() as u32, is_large: many.len() > LARGE_BUNDLE },
    };
    let ends = |(block, data): (Block, &BlockData)| {
        let next = data.insts.last().and_then(|end| end.op.successors().first().copied());
        [block, next.unwrap_or(block)].map(into)
    };
    function.blocks.iter().map(ends).collect()
}

struct Placer<'a> {
    bundles: IdVec<Block, [Bundle; 2]>,
    analyses: &'a Analyses,
    limit: u32,
    /// Kept only for the blocks whose pressure is over the limit.
    room: Room,
    /// The current web's node for each bundle, and the bundles that have one.
    nodes: Vec<Option<usize>>,
    with_node: Vec<usize>,
    network: Network,
}

impl Placer<'_> {
    fn place(&mut self, pieces: &[Piece], placement: &mut Placement) {
        pieces.iter().for_each(|piece| self.add_piece(piece));
        self.network.solve();
        for piece in pieces {
            let [entry, exit] =
                self.ends(piece).map(|node| node.is_none_or(|node| self.network.in_register(node)));
            if let Some(arrival) = piece.arrival.filter(|_| !entry) {
                placement.spill(arrival);
            } else if exit
                && self.is_crowded(piece.block)
                && self.room.has(piece.block, piece.points(), 1)
            {
                self.room.take(piece.block, piece.points(), 1);
            }
        }
        self.with_node.drain(..).for_each(|bundle| self.nodes[bundle] = None);
        self.network.clear();
    }

    fn is_crowded(&self, block: Block) -> bool {
        self.analyses.block_pressure[block][RegFile::R] > self.limit
    }

    fn add_piece(&mut self, piece: &Piece) {
        let frequency = self.analyses.frequencies.of(piece.block);
        let points = piece.points();
        let [entry, exit] = self.ends(piece);
        if !self.is_crowded(piece.block) || self.room.has(piece.block, points.clone(), 1) {
            match (entry, exit) {
                (Some(entry), Some(exit)) => self.network.link(entry, exit, frequency),
                (Some(entry), None) => self.network.bias(entry, frequency),
                (None, Some(exit)) if piece.kind == Kind::FreshTail => {
                    self.network.bias(exit, frequency)
                }
                _ => {}
            }
            return;
        }
        for (node, point, weight) in
            [(entry, points.start, EVICTION_WEIGHT), (exit, points.end - 1, 1.0)]
        {
            match node {
                Some(node) if self.room.has(piece.block, point..point + 1, 1) => {
                    self.network.bias(node, -weight * frequency)
                }
                Some(node) => self.network.must_spill(node),
                None => {}
            }
        }
    }

    /// The nodes at the piece's start and end, where those are a block's.
    fn ends(&mut self, piece: &Piece) -> [Option<usize>; 2] {
        let [entry, exit] = self.bundles[piece.block];
        [
            piece.arrival.map(|_| self.node(entry)),
            (piece.kind != Kind::Head).then(|| self.node(exit)),
        ]
    }

    fn node(&mut self, Bundle { index, is_large }: Bundle) -> usize {
        *self.nodes[index as usize].get_or_insert_with(|| {
            self.with_node.push(index as usize);
            let node = self.network.add_node();
            self.network.bias(node, if is_large { -LARGE_BUNDLE_BIAS } else { 0.0 });
            node
        })
    }
}
