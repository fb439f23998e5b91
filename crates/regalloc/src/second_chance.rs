//! Gives spilled values the registers that turned out to be free, after Subzero's second chance.
//!
//! Spilling has cut a value into pieces, each of which starts with a reload. With the real pressure
//! known, each piece tries to grow backward. Where it meets an earlier piece the two merge, and the
//! reload goes. Where it runs out of room, or would enter an earlier loop, it needs a reload there
//! instead. The change is made if the new reloads run less often than the old one. So pieces with several
//! uses in different blocks come to share one register, and reloads leave loops.
//!
//! Requires: pressure within `limit`. Ensures: the same.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use sassafras_ir::{Block, Function, IdSet, Lists, Op, Operand, Source, Value, vectors};
use sassafras_sm::RegFile;

use crate::constrain::must_die;
use crate::demand::is_pinned;
use crate::room::Room;
use crate::{Analyses, Event, Tally};

/// The most blocks that one piece grows over, which keeps the time linear.
const MAX_BLOCKS: usize = 64;
/// What a value costs at an instruction where it ends a vector source's death: a vector result can
/// then no longer take the vector's registers.
const VECTOR_SLACK: i32 = 4;
/// More than any file has: a result overwrites the value there, so it cannot be kept for the next
/// iteration.
const NO_ROOM: i32 = 1 << 16;

#[derive(Clone, Copy)]
struct Reload {
    value: Value,
    from: Source,
    block: Block,
    point: u32,
}

/// An instruction that has a value in a register, or that writes a slot.
#[derive(Clone, Copy)]
struct Touch {
    point: u32,
    /// The registers that it takes there to keep the value on.
    slack: i32,
}

/// How a piece would grow.
#[derive(Default)]
struct Growth {
    claims: Vec<(Block, Range<u32>, i32)>,
    /// The blocks that the value would newly be live out of.
    blocks: Vec<Block>,
    /// The blocks that need a reload, and whether at their end or else at their start.
    reloads: Vec<(Block, bool)>,
}

/// Returns whether anything changed.
pub(crate) fn run(
    function: &mut Function,
    analyses: &Analyses,
    limit: u32,
    tally: &mut Tally,
) -> bool {
    let mut reloads = reloads(function, analyses);
    let touches = touches(function, analyses, &reloads);
    reloads.sort_by(|a, b| {
        analyses.frequencies.of(b.block).total_cmp(&analyses.frequencies.of(a.block))
    });
    let room = analyses.room(limit, std::iter::repeat(0));
    let mut grower = Grower { function, analyses, touches, room, live_out: FxHashSet::default() };

    let mut removed = vec![false; analyses.profile.len()];
    let mut count = 0;
    let mut added: FxHashMap<(Block, bool), Vec<Reload>> = FxHashMap::default();
    for reload in reloads {
        let Some(growth) = grower.grow(&reload) else { continue };
        growth
            .claims
            .into_iter()
            .for_each(|(block, points, count)| grower.room.take(block, points, count));
        grower.live_out.extend(growth.blocks.into_iter().map(|block| (block, reload.value)));
        growth.reloads.into_iter().for_each(|site| added.entry(site).or_default().push(reload));
        removed[reload.point as usize] = true;
        count += 1;
    }
    tally.add(Event::SecondChance, count);

    for &block in analyses.flow.loops.order().iter().filter(|_| count > 0) {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        let mut is_removed = removed[analyses.points(block).start as usize + 1..].iter();
        insts.retain(|_| is_removed.next() == Some(&false));
        for at_end in [true, false] {
            let at = if at_end { insts.len() - 1 } else { 0 };
            let (pos, reloads) =
                (insts[at].pos, added.remove(&(block, at_end)).unwrap_or_default());
            insts.splice(
                at..at,
                reloads.iter().map(|reload| function.copy(reload.value, reload.from, pos)),
            );
        }
        function.blocks[block].insts = insts;
    }
    count > 0
}

fn reloads(function: &Function, analyses: &Analyses) -> Vec<Reload> {
    let (mut reloads, mut defined) = (Vec::new(), IdSet::default());
    let is_slot = |value: Value| function.file(value) == RegFile::Mem;
    for &block in analyses.flow.loops.order() {
        for (point, inst) in analyses.block_insts(function, block) {
            for value in function.defs(inst) {
                let is_redefined = !defined.insert(value);
                if let (Op::Copy, [from], RegFile::R) =
                    (inst.op, function.sources(inst), function.file(value))
                    && from.value().map_or(is_redefined, is_slot)
                {
                    reloads.push(Reload { value, from: from.source, block, point });
                }
            }
        }
    }
    reloads
}

/// The touches of the values and the slots that `reloads` name, in order.
fn touches(function: &Function, analyses: &Analyses, reloads: &[Reload]) -> Lists<Value, Touch> {
    let mut named = IdSet::default();
    for reload in reloads {
        reload.from.value().into_iter().chain([reload.value]).for_each(|it| _ = named.insert(it));
    }
    let mut touches = Vec::new();
    let mut note = |value, point, slack| {
        touches.extend(named.contains(value).then_some((value, Touch { point, slack })))
    };
    for &block in analyses.flow.loops.order() {
        let entry = analyses.points(block).start;
        function.blocks[block].params.iter().for_each(|&param| note(param, entry, 1));
        for (point, inst) in analyses.block_insts(function, block) {
            let has_vector_result = function.results(inst).iter().any(is_pinned);
            for (_, vector) in vectors(function.sources(inst)) {
                let slack = match vector[0] {
                    leader if must_die(function, inst, leader.constraint) => NO_ROOM,
                    leader if has_vector_result && is_pinned(&leader) => VECTOR_SLACK,
                    _ => 1,
                };
                let values = vector.iter().filter_map(Operand::value);
                let in_registers = values.filter(|&value| function.file(value) != RegFile::Mem);
                in_registers.for_each(|value| note(value, point, slack));
            }
            function.defs(inst).for_each(|value| note(value, point, 0));
        }
    }
    Lists::group(function.values.len(), &touches)
}

struct Grower<'a> {
    function: &'a Function,
    analyses: &'a Analyses,
    touches: Lists<Value, Touch>,
    room: Room,
    /// What earlier growth has made live out of a block.
    live_out: FxHashSet<(Block, Value)>,
}

impl Grower<'_> {
    fn grow(&self, reload: &Reload) -> Option<Growth> {
        let flow = &self.analyses.flow;
        let mut growth = Growth::default();
        let mut entered = Vec::new();
        self.claim(reload, reload.block, reload.point, &mut growth, &mut entered)?;
        while let Some(block) = entered.pop() {
            for &from in flow.cfg.predecessors(block) {
                if growth.blocks.len() >= MAX_BLOCKS {
                    return None;
                } else if growth.blocks.contains(&from)
                    || self.live_out.contains(&(from, reload.value))
                {
                    continue;
                }
                let end = self.analyses.points(from).end;
                let is_hotter = flow.loops.depth(from) > flow.loops.depth(block);
                if is_hotter || self.claim(reload, from, end, &mut growth, &mut entered).is_none() {
                    if self.function.successors(from).len() > 1 {
                        growth.reloads.push((block, false));
                        continue;
                    }
                    self.room.has(from, end - 1..end, 1).then_some(())?;
                    growth.claims.push((from, end - 1..end, 1));
                    growth.reloads.push((from, true));
                }
                growth.blocks.push(from);
            }
        }
        let frequency = |block| self.analyses.frequencies.of(block);
        let cost: f64 = growth.reloads.iter().map(|&(block, _)| frequency(block)).sum();
        (cost < frequency(reload.block)).then_some(growth)
    }

    /// Claims the block from the value's last touch before `end`, or else from its entry, which is
    /// then added to `entered`. Fails if there is no room, or the slot is only written on the way.
    fn claim(
        &self,
        reload: &Reload,
        block: Block,
        end: u32,
        growth: &mut Growth,
        entered: &mut Vec<Block>,
    ) -> Option<()> {
        let start = self.analyses.points(block).start;
        let last_touch = |value: Value| {
            let touches = &self.touches[value];
            let before = &touches[..touches.partition_point(|touch| touch.point < end)];
            let last = before.last().filter(|touch| touch.point >= start)?;
            let slack = before
                .iter()
                .rev()
                .take_while(|touch| touch.point == last.point)
                .map(|touch| touch.slack)
                .max()?;
            Some(Touch { slack, ..*last })
        };
        let touch = last_touch(reload.value);
        let written = reload.from.value().and_then(last_touch);
        let between = touch.map_or(start, |touch| touch.point + 1)..end;
        let claims = touch
            .map(|touch| (touch.point..touch.point + 1, touch.slack))
            .into_iter()
            .chain([(between, 1)]);
        let is_stale =
            written.is_some_and(|written| touch.is_none_or(|touch| touch.point < written.point));
        if is_stale
            || touch.is_none() && block == Block::ENTRY
            || !claims.clone().all(|(points, count)| self.room.has(block, points, count))
        {
            return None;
        }
        growth.claims.extend(claims.map(|(points, count)| (block, points, count)));
        entered.extend(touch.is_none().then_some(block));
        Some(())
    }
}
