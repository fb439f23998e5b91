//! The mistakes that an allocator could make, as edits of allocated IR.

use std::ops::Range;

use fastrand::Rng;
use sassafras_ir::{Block, Function, Inst, Op, Operand, Place, Shader, Source, vectors};
use sassafras_sm::RegFile;
use strum::{Display, VariantArray};

/// A kind of fault.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    WrongSource,
    WrongResult,
    WrongSlot,
    /// A move or a recomputation has another constant.
    WrongConstant,
    WrongBit,
    DroppedMove,
    DroppedSpill,
    DroppedReload,
    /// A move, spill or reload runs again a little later.
    Duplicated,
    /// A move, spill or reload changes places with some of its neighbours.
    Reordered,
    SwapAsCopy,
}

impl Kind {
    pub const ALL: &'static [Self] = Self::VARIANTS;
}

/// How many instructions away a move may be put.
const REACH: usize = 6;

/// Plants one fault, and says what and where it is. Each kind that the shader has a place for is as
/// likely as any other, or the rare ones would never be tried.
pub(super) fn plant(shader: &mut Shader, rng: &mut Rng) -> Option<(Kind, String)> {
    let choices = Kind::ALL.iter().map(|&kind| (kind, sites(shader, kind)));
    let choices: Vec<_> = choices.filter(|(_, sites)| !sites.is_empty()).collect();
    let (kind, sites) = pick(rng, &choices)?;
    let &(index, block, at) = pick(rng, sites)?;
    let function = shader.functions_mut().nth(index)?;
    let op = function.blocks[block].insts[at].op;
    apply(*kind, function, block, at, rng)?;
    Some((*kind, format!("function {index}, {block:?}, instruction {at} ({op:?})")))
}

/// Draws 32 bits, so that a seed gives the same fault on every host.
fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> Option<&'a T> {
    items.get(rng.u32(..items.len().max(1) as u32) as usize)
}

fn sites(shader: &Shader, kind: Kind) -> Vec<(usize, Block, usize)> {
    let mut sites = Vec::new();
    for (index, function) in shader.functions().enumerate() {
        for block in function.blocks.ids() {
            let insts = function.blocks[block].insts.iter().enumerate();
            let fitting = insts.filter(|(_, inst)| applies(kind, function, inst));
            sites.extend(fitting.map(|(at, _)| (index, block, at)));
        }
    }
    sites
}

fn is_slot(operand: &Operand) -> bool {
    operand.source.place().is_some_and(|place| place.file == RegFile::Mem)
}

fn applies(kind: Kind, function: &Function, inst: &Inst) -> bool {
    let is_move = inst.recomputable
        || matches!(inst.op, Op::Copy | Op::Swap | Op::PackBit(_) | Op::TestBit(_));
    let is_spill = is_move && function.results(inst).iter().any(is_slot);
    let is_reload = is_move && function.sources(inst).iter().any(is_slot);
    match kind {
        Kind::WrongSource | Kind::WrongResult | Kind::WrongSlot => {
            !operands(kind, function, inst).is_empty()
        }
        Kind::WrongConstant => is_move && !operands(kind, function, inst).is_empty(),
        Kind::WrongBit => matches!(inst.op, Op::TestBit(_) | Op::PackBit(1..)),
        Kind::DroppedMove => is_move && !is_spill && !is_reload,
        Kind::DroppedSpill => is_spill,
        Kind::DroppedReload => is_reload,
        Kind::Duplicated | Kind::Reordered => is_move,
        Kind::SwapAsCopy => inst.op == Op::Swap,
    }
}

/// Where the scalars and vectors that `kind` can change lie in the function's operands.
fn operands(kind: Kind, function: &Function, inst: &Inst) -> Vec<Range<usize>> {
    let range = match kind {
        Kind::WrongResult => inst.result_range(),
        Kind::WrongSlot => inst.result_range().start..inst.source_range().end,
        _ => inst.source_range(),
    };
    let fits = |first: &Operand| match kind {
        Kind::WrongConstant => first.source.constant().is_some(),
        _ => first.source.place().is_some() && is_slot(first) == (kind == Kind::WrongSlot),
    };
    let fitting = vectors(&function.operands[range.clone()]).filter(|(_, it)| fits(&it[0]));
    fitting.map(|(at, vector)| range.start + at..range.start + at + vector.len()).collect()
}

fn apply(
    kind: Kind,
    function: &mut Function,
    block: Block,
    at: usize,
    rng: &mut Rng,
) -> Option<()> {
    let inst = function.blocks[block].insts[at];
    let operand = pick(rng, &operands(kind, function, &inst)).cloned();
    let terminator = function.blocks[block].insts.len() - 1;
    match kind {
        Kind::WrongSource | Kind::WrongResult | Kind::WrongSlot => {
            misplace(function, operand?, rng)?
        }
        Kind::WrongConstant => {
            if let Source::Const(_, bits) = &mut function.operands[operand?.start].source {
                bits.0 ^= 1;
            }
        }
        Kind::WrongBit => {
            if let Op::TestBit(bit) | Op::PackBit(bit) = &mut function.blocks[block].insts[at].op {
                *bit = (*bit + 31 + 2 * u8::from(rng.bool())) % 32;
            }
        }
        Kind::DroppedMove | Kind::DroppedSpill | Kind::DroppedReload => {
            function.blocks[block].insts.remove(at);
        }
        Kind::Duplicated => {
            let later: Vec<usize> = (at + 1..=terminator).take(REACH).collect();
            function.blocks[block].insts.insert(*pick(rng, &later)?, inst);
        }
        Kind::Reordered => {
            let near = at.saturating_sub(REACH)..terminator.min(at + REACH + 1);
            let to = *pick(rng, &near.filter(|&to| to != at).collect::<Vec<_>>())?;
            function.blocks[block].insts.remove(at);
            function.blocks[block].insts.insert(to, inst);
        }
        Kind::SwapAsCopy => {
            let (to, from) = (function.results(&inst)[0], function.sources(&inst)[0]);
            function.blocks[block].insts[at] = function.copy(to.source, from.source, inst.pos);
        }
    }
    Some(())
}

/// Moves a scalar or a vector to another aligned run of its file, among the places that are in use.
fn misplace(function: &mut Function, vector: Range<usize>, rng: &mut Rng) -> Option<()> {
    let Place { file, index: old } = function.operands[vector.start].source.place()?;
    let places = function.operands.iter().filter_map(|operand| operand.source.place());
    let last = places.filter(|place| place.file == file).max()?.index;
    let firsts = (0..=last + 1 - vector.len() as u32).step_by(vector.len().next_power_of_two());
    let first = *pick(rng, &firsts.filter(|&first| first != old).collect::<Vec<_>>())?;
    for (index, operand) in (first..).zip(&mut function.operands[vector]) {
        operand.source = Place { file, index }.into();
    }
    Some(())
}
