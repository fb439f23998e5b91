//! Puts variables into SSA form while they are translated.
//!
//! Each scalar of a variable is a *slot*. Only the values at the current point are kept, with a tree of
//! all writes so far. A node of that tree, a [`State`], stands for the values at some earlier point, and
//! undoing and redoing writes along the tree leads there. So an edge costs one number to remember, and a
//! join looks only at the slots that were written since its paths parted.
//!
//! A phi becomes a block parameter only if something reads it. That is known at the end, so the jumps
//! to joins are made then.

use std::ops::Range;

use sassafras_ir::{Block, Builder, Pos, Source, Type, Value};

use crate::error::Result;
use crate::limits::Budget;

/// What a slot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Held {
    Source(Source),
    Phi(u32),
}

/// The values of all slots at one point: how many writes the history had just after the last that led there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct State(u32);

#[derive(Clone, Copy)]
struct Slot {
    held: Held,
    ty: Type,
    /// Its function has not returned.
    live: bool,
    /// It is in [`Slots::touched`].
    touched: bool,
}

/// A write. `other` is the old value while the write is done, and the new one while it is undone.
struct Write {
    slot: u32,
    other: Held,
    before: State,
}

struct Phi {
    ty: Type,
    /// Set once something reads it.
    value: Option<Value>,
    /// One for each edge of its join, in [`Slots::args`].
    args: Range<u32>,
}

/// A block with phis, and the blocks that jump to it.
struct Join {
    block: Block,
    pos: Option<Pos>,
    phis: Range<usize>,
    /// In [`Slots::sources`]. A loop's back edge may never come.
    sources: Range<usize>,
}

#[derive(Default)]
pub struct Slots {
    slots: Vec<Slot>,
    /// The live slots, oldest first.
    live: Vec<u32>,
    history: Vec<Write>,
    state: State,
    phis: Vec<Phi>,
    args: Vec<Held>,
    joins: Vec<Join>,
    sources: Vec<Block>,
    /// The phis that are read, and whose arguments are yet to be.
    unresolved: Vec<u32>,
    touched: Vec<u32>,
    redo: Vec<State>,
    table: Vec<Held>,
}

impl Slots {
    /// Adds slots that start out with these values in every state, and gives the first.
    pub fn allocate(&mut self, initial: impl Iterator<Item = (Type, Source)>) -> u32 {
        let first = self.slots.len() as u32;
        let slot = |(ty, value)| Slot { held: Held::Source(value), ty, live: true, touched: false };
        self.slots.extend(initial.map(slot));
        self.live.extend(first..self.slots.len() as u32);
        first
    }

    pub fn live_count(&self) -> usize {
        self.live.len()
    }

    /// Ends the life of all but the `count` oldest live slots.
    pub fn keep_live(&mut self, count: usize) {
        self.live.drain(count..).for_each(|slot| self.slots[slot as usize].live = false);
    }

    pub fn ty(&self, slot: u32) -> Type {
        self.slots[slot as usize].ty
    }

    pub fn held(&self, slot: u32) -> Held {
        self.slots[slot as usize].held
    }

    pub fn read(&mut self, slot: u32, builder: &mut Builder) -> Source {
        self.resolve(self.held(slot), builder)
    }

    pub fn resolve(&mut self, held: Held, builder: &mut Builder) -> Source {
        match held {
            Held::Source(source) => source,
            Held::Phi(index) => {
                let phi = &mut self.phis[index as usize];
                Source::Value(*phi.value.get_or_insert_with(|| {
                    self.unresolved.push(index);
                    builder.shader.function.values.push(phi.ty)
                }))
            }
        }
    }

    pub fn write(&mut self, slot: u32, held: Held) {
        let other = std::mem::replace(&mut self.slots[slot as usize].held, held);
        if other != held {
            self.history.push(Write { slot, other, before: self.state });
            self.state = State(self.history.len() as u32);
        }
    }

    pub fn state(&self) -> State {
        self.state
    }

    pub fn switch_to(&mut self, target: State, budget: &mut Budget) -> Result<()> {
        self.travel::<false>(target, budget).map(|_| ())
    }

    /// Goes to `target`, and gives the last state that it has in common with the current one.
    fn travel<const TOUCH: bool>(&mut self, target: State, budget: &mut Budget) -> Result<State> {
        let (mut here, mut there, mut steps) = (self.state, target, 0);
        while here != there {
            if here > there {
                here = self.toggle::<TOUCH>(here);
            } else {
                self.redo.push(there);
                there = self.history[there.0 as usize - 1].before;
            }
            steps += 1;
        }
        while let Some(write) = self.redo.pop() {
            self.toggle::<TOUCH>(write);
        }
        self.state = target;
        budget.spend(steps / 8).map(|()| here)
    }

    /// Undoes or redoes the write that led to `state`, and gives the state before it.
    fn toggle<const TOUCH: bool>(&mut self, state: State) -> State {
        let write = &mut self.history[state.0 as usize - 1];
        let slot = &mut self.slots[write.slot as usize];
        std::mem::swap(&mut slot.held, &mut write.other);
        if TOUCH && slot.live && !std::mem::replace(&mut slot.touched, true) {
            self.touched.push(write.slot);
        }
        write.before
    }

    /// Starts a join, to which [`Self::phi`] then adds. Gives its position.
    pub fn begin_join(
        &mut self,
        block: Block,
        from: impl Iterator<Item = Block>,
        pos: Option<Pos>,
    ) -> usize {
        let first = self.sources.len();
        self.sources.extend(from);
        let (phis, sources) = (self.phis.len()..self.phis.len(), first..self.sources.len());
        self.joins.push(Join { block, pos, phis, sources });
        self.joins.len() - 1
    }

    /// Starts the join of a loop's header. Its phis take two arguments, the second for the back edge.
    pub fn begin_loop(&mut self, header: Block, from: Block, pos: Option<Pos>) -> usize {
        let join = self.begin_join(header, [from, from].into_iter(), pos);
        self.joins[join].sources.end -= 1;
        join
    }

    /// Gives a loop its back edge, and gives the phis that now need their second argument.
    pub fn close_loop(&mut self, join: usize, latch: Block) -> Range<usize> {
        let join = &mut self.joins[join];
        self.sources[join.sources.end] = latch;
        join.sources.end += 1;
        join.phis.clone()
    }

    pub fn set_back_argument(&mut self, phi: usize, held: Held) {
        self.args[self.phis[phi].args.end as usize - 1] = held;
    }

    /// Adds a phi to the newest join.
    pub fn phi(&mut self, ty: Type, args: impl IntoIterator<Item = Held>) -> Held {
        let first = self.args.len() as u32;
        self.args.extend(args);
        self.phis.push(Phi { ty, value: None, args: first..self.args.len() as u32 });
        self.joins.last_mut().expect("a join has been begun").phis.end += 1;
        Held::Phi(self.phis.len() as u32 - 1)
    }

    /// The one value that all `args` are, or else a phi of them.
    pub fn merge(&mut self, ty: Type, mut args: impl Iterator<Item = Held> + Clone) -> Held {
        let all = args.clone();
        match args.next() {
            Some(first) if args.all(|other| other == first) => first,
            _ => self.phi(ty, all),
        }
    }

    /// Makes the current values those of the newest join, whose edges have these states.
    pub fn merge_states(
        &mut self,
        states: impl Iterator<Item = State> + Clone,
        budget: &mut Budget,
    ) -> Result<()> {
        let Some(mut common) = states.clone().next() else { return Ok(()) };
        self.switch_to(common, budget)?;
        for state in states.clone() {
            common = common.min(self.travel::<true>(state, budget)?);
        }
        let (mut touched, mut table) =
            (std::mem::take(&mut self.touched), std::mem::take(&mut self.table));
        if !touched.is_empty() {
            for state in states {
                budget.spend(touched.len())?;
                self.switch_to(state, budget)?;
                table.extend(touched.iter().map(|&slot| self.held(slot)));
            }
            self.switch_to(common, budget)?;
        }
        for (column, &slot) in touched.iter().enumerate() {
            self.slots[slot as usize].touched = false;
            let merged =
                self.merge(self.ty(slot), table[column..].iter().step_by(touched.len()).copied());
            self.write(slot, merged);
        }
        touched.clear();
        table.clear();
        (self.touched, self.table) = (touched, table);
        Ok(())
    }

    /// Gives each join its parameters, and ends each block that leads to one.
    pub fn finish(&mut self, builder: &mut Builder) {
        while let Some(phi) = self.unresolved.pop() {
            for arg in self.phis[phi as usize].args.clone() {
                self.args[arg as usize] =
                    Held::Source(self.resolve(self.args[arg as usize], builder));
            }
        }
        let (mut read, mut args) = (Vec::new(), Vec::new());
        for join in &self.joins {
            read.clear();
            read.extend(self.phis[join.phis.clone()].iter().filter(|phi| phi.value.is_some()));
            let params = read.iter().filter_map(|phi| phi.value);
            builder.shader.function.blocks[join.block].params.extend(params);
            builder.pos = join.pos;
            for (edge, &from) in self.sources[join.sources.clone()].iter().enumerate() {
                args.clear();
                args.extend(read.iter().map(|phi| {
                    match self.args[phi.args.start as usize + edge] {
                        Held::Source(source) => source,
                        Held::Phi(_) => {
                            unreachable!("the arguments of a phi that is read are resolved")
                        }
                    }
                }));
                builder.switch_to(from);
                builder.jump(join.block, &args);
            }
        }
    }
}
