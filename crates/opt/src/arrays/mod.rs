//! Takes local arrays out of memory.
//!
//! An array is looked at if only the main function uses it. Its *cells* are the pieces that accesses
//! with a constant address touch. In the order of preference:
//!
//! - One that nothing loads loses its stores.
//! - One whose addresses are all constant becomes an SSA value for each cell.
//! - One that only ever holds constants becomes a constant table.
//! - A small one becomes SSA values too, and each dynamic access selects among them.
//!
//! The arrays that are left move together in the frame.

mod promote;
mod tables;

use std::collections::BTreeMap;

use sassafras_ir::analysis::Flow;
use sassafras_ir::{
    Access, Arith, Block, Function, Inst, Op, Region, Shader, Source, Space, Variable,
};

use crate::graph::Definitions;
use crate::unit::{Unit, components};

/// A larger array would only be spilled again.
pub(crate) const MAX_PROMOTED_BYTES: u32 = 2048;
/// The most cells that one component of a dynamic access selects among.
const MAX_CHOICES: usize = 8;
/// The selects that an array's dynamic accesses may need, for each access that it has.
const SELECTS_PER_ACCESS: usize = 2;

/// The position of the variable that a local access stays within, if that is known.
pub(crate) fn variable_of(region: &Region, access: Access, address: Source) -> Option<usize> {
    usize::from(access.alias_set)
        .checked_sub(1)
        .or_else(|| region.find((address.constant()? as u32).wrapping_add_signed(access.offset)))
}

fn local_access(inst: &Inst) -> Option<Access> {
    inst.op.access().filter(|access| access.space == Space::Local)
}

/// One component of an access.
#[derive(Clone, Copy)]
struct Touch {
    block: Block,
    unit: Unit,
    /// Its address is this plus a multiple of `stride`, which is 0 for a constant one.
    address: u32,
    stride: u32,
    /// What a store writes.
    stored: Option<Source>,
}

impl Touch {
    fn of(
        function: &Function,
        definitions: &Definitions,
        block: Block,
        inst: &Inst,
        access: Access,
    ) -> impl Iterator<Item = Self> {
        let (base, unit) = (function.args(inst)[0].source, Unit::of(function, inst, access));
        let start = (base.constant().unwrap_or(0) as u32).wrapping_add_signed(access.offset);
        let stride = base.constant().map_or_else(|| stride_of(function, definitions, base), |_| 0);
        (0..).zip(components(function, inst)).map(move |(index, component)| Self {
            block,
            unit,
            address: start.wrapping_add(index * unit.bytes()),
            stride,
            stored: matches!(inst.op, Op::Store(_)).then_some(component.source),
        })
    }

    /// The addresses in `variable` that it can have.
    fn choices(self, variable: &Variable) -> impl Iterator<Item = u32> + use<> {
        let (start, end) = (variable.offset, variable.offset + variable.bytes);
        let size = self.unit.bytes();
        let (first, last, step) = match self.stride {
            0 => (self.address, self.address, size),
            stride if stride <= size => (start, end, size),
            stride => (start + self.address.wrapping_sub(start) % stride, end, stride),
        };
        let is_inside =
            move |&address: &u32| address >= start && address.saturating_add(size) <= end;
        (first..=last).step_by(step as usize).filter(is_inside)
    }
}

/// A power of two that a dynamic address is a multiple of.
fn stride_of(function: &Function, definitions: &Definitions, address: Source) -> u32 {
    let inst = address.value().and_then(|value| definitions.inst(function, value));
    let operation =
        inst.and_then(|inst| Some((inst.op, function.args(inst).get(1)?.source.constant()?)));
    match operation {
        Some((Op::Arith(Arith::Shl), count)) => 1 << (count % 32).min(16),
        Some((Op::Arith(Arith::IMul), factor)) => 1 << factor.trailing_zeros().min(16),
        _ => 1,
    }
}

/// An array's cells, by address, each as its first access has it.
type Cells = BTreeMap<u32, Unit>;

#[derive(Clone)]
enum Fate {
    Stays,
    /// Nothing loads it.
    Vanishes,
    Promoted(Cells),
    /// It is the constant variable at this position.
    Table(usize),
}

/// Gives whether anything changed. `may_select` says that no more addresses will become constant.
/// The function, which was taken out of `shader`, must be canonical.
pub(crate) fn split(
    shader: &mut Shader,
    function: &mut Function,
    flow: &Flow,
    may_select: bool,
) -> bool {
    let definitions = Definitions::new(function, flow);
    let Some(touches) = survey(shader, function, flow, &definitions) else { return false };
    let mut fates = Vec::new();
    for (variable, touches) in shader.local.variables.clone().iter().zip(&touches) {
        fates.push(
            touches.as_ref().map_or(Fate::Stays, |it| fate(shader, variable, it, may_select)),
        );
    }
    promote::promote(&shader.local, function, flow, &definitions, &touches, &mut fates);
    if fates.iter().all(|fate| matches!(fate, Fate::Stays)) {
        return false;
    }
    relocate(shader, function, &fates);
    true
}

/// For each variable, its accesses, or `None` if a callee has some. `None` altogether if some access
/// could go to any variable.
fn survey(
    shader: &Shader,
    function: &Function,
    flow: &Flow,
    definitions: &Definitions,
) -> Option<Vec<Option<Vec<Touch>>>> {
    let mut touches = vec![Some(Vec::new()); shader.local.variables.len()];
    for callee in shader.callees.iter().map(|callee| &callee.function) {
        for inst in callee.blocks.values().flat_map(|block| &block.insts) {
            let Some(access) = local_access(inst) else { continue };
            touches[variable_of(&shader.local, access, callee.args(inst)[0].source)?] = None;
        }
    }
    for &block in flow.loops.order() {
        for inst in &function.blocks[block].insts {
            let Some(access) = local_access(inst) else { continue };
            let variable = variable_of(&shader.local, access, function.args(inst)[0].source)?;
            if let Some(touches) = &mut touches[variable] {
                touches.extend(Touch::of(function, definitions, block, inst, access));
            }
        }
    }
    Some(touches)
}

fn fate(shader: &mut Shader, variable: &Variable, touches: &[Touch], may_select: bool) -> Fate {
    let dynamic = || touches.iter().filter(|touch| touch.stride != 0);
    let choices = |touch: &Touch| touch.choices(variable).take(MAX_CHOICES + 1).count();
    let promoted = || cells(variable, touches).map_or(Fate::Stays, Fate::Promoted);
    if touches.iter().all(|touch| touch.stored.is_some()) {
        Fate::Vanishes
    } else if dynamic().next().is_none() {
        promoted()
    } else if let Some(table) = tables::as_table(shader, variable, touches) {
        Fate::Table(table)
    } else if may_select
        && dynamic().all(|touch| choices(touch) <= MAX_CHOICES)
        && dynamic().map(choices).sum::<usize>() <= SELECTS_PER_ACCESS * touches.len()
    {
        promoted()
    } else {
        Fate::Stays
    }
}

/// `None` if two accesses overlap in part, or the cells are too many.
fn cells(variable: &Variable, touches: &[Touch]) -> Option<Cells> {
    let mut cells = Cells::new();
    for touch in touches {
        for address in touch.choices(variable) {
            if cells.entry(address).or_insert(touch.unit).bytes() != touch.unit.bytes() {
                return None;
            }
        }
    }
    let mut neighbours = cells.iter().zip(cells.keys().skip(1));
    let bytes: u32 = cells.values().map(|unit| unit.bytes()).sum();
    (bytes <= MAX_PROMOTED_BYTES
        && neighbours.all(|((&at, unit), &next)| at + unit.bytes() <= next))
    .then_some(cells)
}

/// Packs the arrays that stay, and points the accesses that are left at their new places.
fn relocate(shader: &mut Shader, main: &mut Function, fates: &[Fate]) {
    let old = std::mem::take(&mut shader.local);
    let mut places = Vec::new();
    for (variable, fate) in old.variables.iter().zip(fates) {
        places.push(match *fate {
            Fate::Stays => {
                let address = shader.local.add(variable.name.clone(), variable.bytes, variable.pos);
                Some((Space::Local, shader.local.variables.len(), address))
            }
            Fate::Table(table) => {
                Some((Space::Constant, table + 1, shader.constants.variables[table].offset))
            }
            Fate::Vanishes | Fate::Promoted(_) => None,
        });
    }
    for function in shader.callees.iter_mut().map(|callee| &mut callee.function).chain([main]) {
        for block in function.blocks.ids() {
            let mut insts = std::mem::take(&mut function.blocks[block].insts);
            insts.retain_mut(|inst| {
                let Some(mut access) = local_access(inst) else { return true };
                let variable = variable_of(&old, access, function.args(inst)[0].source);
                // The survey has placed every access that can be reached.
                let place = variable.and_then(|variable| Some((variable, places[variable]?)));
                let Some((variable, (space, set, address))) = place else { return false };
                let distance = address.wrapping_sub(old.variables[variable].offset);
                access.offset = access.offset.wrapping_add(distance as i32);
                (access.space, access.alias_set) = (space, u16::try_from(set).unwrap_or(0));
                let is_load = matches!(inst.op, Op::Load(_));
                inst.op = if is_load { Op::Load(access) } else { Op::Store(access) };
                is_load || space == Space::Local
            });
            function.blocks[block].insts = insts;
        }
    }
}
