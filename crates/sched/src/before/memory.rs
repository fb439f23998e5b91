//! The order that accesses to memory must keep.
//!
//! The stores to one memory form a chain, and each follows all earlier loads from it. A load follows
//! only the latest store that it may overlap. A fence counts as a store to all of global and shared
//! memory.

use sassafras_ir::{Function, Inst, Op, Operand};
use sassafras_isa::{Effect, Memory, Mod, Opcode};

use crate::list::Dag;

/// How many stores a load is moved past at most.
const MOST_STORES_PASSED: usize = 16;

#[derive(Default)]
struct Chain {
    stores: Vec<(u32, Option<Inst>)>,
    loads_since: Vec<u32>,
}

#[derive(Default)]
pub(super) struct MemoryOrder {
    chains: [Chain; 4],
}

impl MemoryOrder {
    pub fn clear(&mut self) {
        for chain in &mut self.chains {
            chain.stores.clear();
            chain.loads_since.clear();
        }
    }

    /// Gives the newest node of `dag` its edges.
    pub fn add(&mut self, dag: &mut Dag, function: &Function, inst: &Inst, effect: Effect) {
        match effect {
            Effect::Reads(memory) => self.chains[memory as usize].load(dag, function, inst),
            Effect::Writes(memory) => self.chains[memory as usize].store(dag, Some(*inst)),
            Effect::Fence => {
                self.chains[Memory::Global as usize].store(dag, None);
                self.chains[Memory::Shared as usize].store(dag, None);
            }
            Effect::None | Effect::Boundary => {}
        }
    }
}

impl Chain {
    fn load(&mut self, dag: &mut Dag, function: &Function, load: &Inst) {
        let mut earlier = self.stores.iter().rev().enumerate();
        let in_the_way = earlier.find(|(passed, (_, store))| {
            *passed == MOST_STORES_PASSED || !store.is_some_and(|it| are_apart(function, load, &it))
        });
        in_the_way.into_iter().for_each(|(_, &(store, _))| dag.depend_on(store, 1));
        self.loads_since.push(dag.len() as u32 - 1);
    }

    fn store(&mut self, dag: &mut Dag, store: Option<Inst>) {
        let last = self.stores.last().map(|&(node, _)| node);
        self.loads_since.drain(..).chain(last).for_each(|node| dag.depend_on(node, 1));
        self.stores.push((dag.len() as u32 - 1, store));
    }
}

/// Whether one thread's two accesses touch no common byte. Without a fence between them, what another
/// thread's accesses touch does not matter.
fn are_apart(function: &Function, a: &Inst, b: &Inst) -> bool {
    a.alias_set != b.alias_set && a.alias_set != 0 && b.alias_set != 0
        || Span::of(function, a).zip(Span::of(function, b)).is_some_and(|(a, b)| a.is_beside(&b))
}

/// The bytes of a plain load or store, counted from what its registers add up to.
struct Span<'a> {
    base: &'a [Operand],
    uniform: &'a Operand,
    scale: [bool; 3],
    start: i64,
    end: i64,
}

impl<'a> Span<'a> {
    fn of(function: &'a Function, inst: &Inst) -> Option<Self> {
        use Opcode::*;
        let Op::Machine(opcode, mods) = inst.op else { return None };
        let args = function.args(inst);
        let (base, rest) = args.split_at_checked(args.first()?.width.into())?;
        let [offset, uniform, data @ ..] = rest else { return None };
        let words = match opcode {
            Ldg | Lds | Ldl => function.results(inst).len(),
            Stg | Sts | Stl => data.len(),
            _ => return None,
        };
        let start = i64::from(offset.source.constant()? as i32);
        let scale = [Mod::X4, Mod::X8, Mod::X16].map(|scale| mods.has(scale));
        Some(Self { base, uniform, scale, start, end: start + 4 * words as i64 })
    }

    fn is_beside(&self, other: &Self) -> bool {
        (self.base, self.uniform, self.scale) == (other.base, other.uniform, other.scale)
            && (self.end <= other.start || other.end <= self.start)
    }
}
