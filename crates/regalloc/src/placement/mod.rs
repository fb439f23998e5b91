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

use rustc_hash::FxHashSet;
use sassafras_ir::{Block, Function, Id, Lists, Value};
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
#[derive(Default)]
pub(crate) struct Placement {
    spilled: FxHashSet<(Block, Value)>,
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
        let pieces: Vec<_> = pieces(function, analyses)
            .into_iter()
            .map(|piece| (webs[piece.value], piece))
            .collect();
        let mut placer = Placer {
            analyses,
            room: room_without(analyses, limit, pieces.iter().map(|(_, piece)| piece)),
            nodes: vec![None; 2 * function.blocks.len()],
            bundles: Vec::new(),
            network: Network::default(),
            function,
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

        let mut placement = Self::default();
        order.into_iter().for_each(|(_, web)| placer.place(&pieces[web], &mut placement));
        placement
    }

    /// For a value that is live into the block, or is its parameter.
    pub fn in_register(&self, block: Block, value: Value) -> bool {
        !self.spilled.contains(&(block, value))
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
    Room::new(analyses.profile.iter().zip(changes).map(|(&needed, change)| {
        freed += change;
        limit as i32 - needed as i32 + freed
    }))
}

struct Placer<'a> {
    function: &'a Function,
    analyses: &'a Analyses,
    limit: u32,
    /// Kept only for the blocks whose pressure is over the limit.
    room: Room,
    /// The current web's node for each bundle, and the bundles that have one.
    nodes: Vec<Option<usize>>,
    bundles: Vec<usize>,
    network: Network,
}

impl Placer<'_> {
    fn place(&mut self, pieces: &[Piece], placement: &mut Placement) {
        pieces.iter().for_each(|piece| self.add_piece(piece));
        self.network.solve();
        for piece in pieces {
            let [entry, exit] =
                self.ends(piece).map(|node| node.is_none_or(|node| self.network.in_register(node)));
            if !entry {
                placement.spilled.insert((piece.block, piece.value));
            } else if exit && self.is_crowded(piece.block) && self.room.has(piece.points(), 1) {
                self.room.take(piece.points(), 1);
            }
        }
        self.bundles.drain(..).for_each(|bundle| self.nodes[bundle] = None);
        self.network.clear();
    }

    fn is_crowded(&self, block: Block) -> bool {
        self.analyses.block_pressure[block][RegFile::R] > self.limit
    }

    fn add_piece(&mut self, piece: &Piece) {
        let frequency = self.analyses.frequencies.of(piece.block);
        let points = piece.points();
        let [entry, exit] = self.ends(piece);
        if !self.is_crowded(piece.block) || self.room.has(points.clone(), 1) {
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
                Some(node) if self.room.has(point..point + 1, 1) => {
                    self.network.bias(node, -weight * frequency)
                }
                Some(node) => self.network.must_spill(node),
                None => {}
            }
        }
    }

    /// The nodes at the piece's start and end, where those are a block's.
    fn ends(&mut self, piece: &Piece) -> [Option<usize>; 2] {
        let (block, cfg) = (piece.block, &self.analyses.flow.cfg);
        let into = |block: Block| match cfg.predecessors(block) {
            &[only] => (2 * only.index() + 1, 1),
            many => (2 * block.index(), many.len()),
        };
        let entry = matches!(piece.kind, Kind::Through | Kind::Head).then(|| into(block));
        let exit = (piece.kind != Kind::Head).then(|| into(self.function.successors(block)[0]));
        [entry, exit].map(|end| end.map(|(bundle, edges)| self.node(bundle, edges)))
    }

    fn node(&mut self, bundle: usize, edges: usize) -> usize {
        *self.nodes[bundle].get_or_insert_with(|| {
            self.bundles.push(bundle);
            let node = self.network.add_node();
            self.network.bias(node, if edges > LARGE_BUNDLE { -LARGE_BUNDLE_BIAS } else { 0.0 });
            node
        })
    }
}
