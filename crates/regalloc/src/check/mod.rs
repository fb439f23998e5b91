//! Proves that allocation kept every value. It shares no logic with the allocator.
//!
//! The allocated function is run on symbols: each place holds the set of the original function's
//! values that it is known to equal. Moves carry sets along, the original's instructions must find their
//! sources in the places that they name, and at a join a place keeps what it holds on every edge. A call
//! empties every place that its callee's code writes. The method is that of regalloc2's checker.
//!
//! Liveness of the original drops facts that nothing needs. An error there could only lose facts, and
//! so raise a false alarm, never hide a fault.

mod names;
mod shape;
mod state;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use sassafras_ir::analysis::{Flow, Liveness};
use sassafras_ir::{
    Block, Function, IdVec, Inst, Op, Operand, Place, Problem, Shader, Source, Type, vectors,
};
use sassafras_sm::RegFile;

use self::names::Names;
use self::shape::{check_shape, first_place};
use self::state::{Facts, State, Symbol};
use crate::Budget;

/// Checks `allocated` against the selected functions that it was made from, callees first.
pub fn check(originals: &[Function], allocated: &Shader, budget: &Budget) -> Result<(), Problem> {
    let mut clobbers: Vec<FxHashSet<Place>> = Vec::new();
    for (original, function) in originals.iter().zip(allocated.functions()) {
        let flow = Flow::new(original);
        let checker = Checker {
            original,
            allocated: function,
            names: Names::new(original, &flow),
            liveness: Liveness::new(original, &flow.cfg),
            clobbers: &clobbers,
            budget,
            has_stack: allocated.local.bytes() > 0 || allocated.resources.slots > 0,
            slots: allocated.resources.slots,
        };
        checker.run(&flow)?;
        let insts =
            function.blocks.values().filter(|_| function.is_callee).flat_map(|block| &block.insts);
        let written = insts.flat_map(|inst| checker.written_by(inst)).collect();
        clobbers.push(written);
    }
    Ok(())
}

struct Checker<'a> {
    original: &'a Function,
    allocated: &'a Function,
    names: Names,
    liveness: Liveness,
    /// All that each callee writes.
    clobbers: &'a [FxHashSet<Place>],
    budget: &'a Budget,
    has_stack: bool,
    slots: u32,
}

type Checked = Result<(), String>;

/// Whether the allocator is free to add, move and remove the instruction.
fn only_moves_values(inst: &Inst) -> bool {
    inst.recomputable || matches!(inst.op, Op::Copy | Op::Swap | Op::PackBit(_) | Op::TestBit(_))
}

impl Checker<'_> {
    fn run(&self, flow: &Flow) -> Result<(), Problem> {
        let mut entries: IdVec<Block, Option<Facts>> =
            IdVec::filled(self.original.blocks.len(), None);
        entries[Block::ENTRY] = Some(Facts::default());
        // Facts only ever shrink, so a use that fails on the way would fail at the fixed point too.
        let mut pending = BTreeSet::from([0]);
        while let Some(position) = pending.pop_first() {
            let block = flow.loops.order()[position as usize];
            let mut state =
                State::new(entries[block].as_ref().expect("a pending block has been reached"));
            self.run_block(block, &mut state)?;
            for next in self.original.successors(block) {
                let mut facts = self.facts_on_edge(&state, block, next);
                if let Some(known) = &entries[next] {
                    facts = facts.common(known);
                }
                if entries[next].as_ref() != Some(&facts) {
                    entries[next] = Some(facts);
                    pending.insert(flow.loops.position(next));
                }
            }
        }
        Ok(())
    }

    fn run_block(&self, block: Block, state: &mut State) -> Result<(), Problem> {
        let data = &self.original.blocks[block];
        let mut originals = data.insts.iter().filter(|inst| !only_moves_values(inst));
        for (step, inst) in self.allocated.blocks[block].insts.iter().enumerate() {
            let original = if only_moves_values(inst) { None } else { originals.next() };
            let outcome = match original {
                Some(original) if original.op == inst.op => self.run_inst(original, inst, state),
                _ if inst.recomputable => self.run_recomputation(inst, state),
                _ if only_moves_values(inst) => self.run_move(inst, state),
                _ => Err("this is not the original's next instruction".into()),
            };
            let named = original.map_or(&[][..], |original| self.original.results(original));
            outcome.and_then(|()| self.check_writes(inst, named, data.divergent)).map_err(
                |fault| {
                    let block = self.original.block_names.quote(block);
                    Problem::invalid(
                        inst.pos,
                        format!("in block {block}, instruction {step} ({:?}): {fault}", inst.op),
                    )
                },
            )?;
        }
        originals.next().map_or(Ok(()), |lost| {
            Err(Problem::invalid(lost.pos, format!("{:?} is lost", lost.op)))
        })
    }

    /// A call writes all that its callee does, from the arguments on.
    fn written_by(&self, inst: &Inst) -> impl Iterator<Item = Place> {
        let callee = if let Op::Call(callee) = inst.op {
            Some(&self.clobbers[usize::from(callee)])
        } else {
            None
        };
        let results =
            self.allocated.results(inst).iter().filter_map(|result| result.source.place());
        results.chain(callee.into_iter().flatten().copied())
    }

    /// A reserved register may only be written where the original's results, `named`, have it too.
    fn check_writes(&self, inst: &Inst, named: &[Operand], divergent: bool) -> Checked {
        for place in self.written_by(inst) {
            let end =
                if place.file == RegFile::Mem { self.slots } else { self.budget.end(place.file) };
            let is_reserved =
                self.budget.reserved(place.file, self.has_stack).contains(&place.index);
            if place.index >= end || is_reserved && !named.contains(&place.into()) {
                return Err(format!("{place} is reserved or past the budget"));
            } else if divergent && place.file.is_uniform() {
                return Err(format!("{place} is uniform, but is written under divergence"));
            }
        }
        Ok(())
    }

    fn run_move(&self, inst: &Inst, state: &mut State) -> Checked {
        let (results, sources) = (self.allocated.results(inst), self.allocated.sources(inst));
        for (_, vector) in
            vectors(results).chain(vectors(sources)).filter(|(_, vector)| vector.len() > 1)
        {
            first_place(vector)?;
        }
        let read = |source: &Operand| {
            source
                .source
                .place()
                .map_or(vec![Symbol::Whole(source.source)], |from| state.read(from).to_vec())
        };
        let mut moved: Vec<Vec<Symbol>> = sources.iter().map(read).collect();
        match inst.op {
            Op::PackBit(bit) => {
                let predicates =
                    moved.pop().unwrap_or_default().into_iter().filter_map(Symbol::source);
                let mut word = moved.pop().unwrap_or(vec![Symbol::ClearFrom(0)]);
                if !word.contains(&Symbol::ClearFrom(bit))
                    || bit > 0 && results[0].source != sources[0].source
                {
                    return Err("the bit is not known to be clear in the result's register".into());
                }
                word.retain(|symbol| matches!(symbol, Symbol::Bit(..)));
                word.extend(
                    predicates
                        .map(|predicate| Symbol::Bit(predicate, bit))
                        .chain([Symbol::ClearFrom(bit + 1)]),
                );
                moved = vec![word];
            }
            Op::TestBit(bit) => {
                let tested = moved[0]
                    .iter()
                    .filter(|symbol| matches!(symbol, Symbol::Bit(_, own) if *own == bit));
                moved =
                    vec![tested.filter_map(|symbol| symbol.source().map(Symbol::Whole)).collect()];
            }
            _ => {}
        }
        for (result, symbols) in results.iter().zip(moved) {
            let to = result.source.place().ok_or("a move has no destination")?;
            state.write(to, symbols.into_iter().filter(|&symbol| self.can_hold(to.file, symbol)));
        }
        Ok(())
    }

    /// Whether a place of `file` keeps all of the symbol, for every lane.
    fn can_hold(&self, file: RegFile, symbol: Symbol) -> bool {
        let Symbol::Whole(source) = symbol else {
            return matches!(file, RegFile::R | RegFile::Mem);
        };
        let ty = self.original.type_of(source);
        let is_uniform =
            source.value().is_none() || matches!(ty, Type::Reg(file) if file.is_uniform());
        (ty.bits() == 1 || !file.is_predicate()) && (is_uniform || !file.is_uniform())
    }

    fn run_recomputation(&self, inst: &Inst, state: &mut State) -> Checked {
        let to = self.allocated.results(inst)[0]
            .source
            .place()
            .filter(|to| to.file == RegFile::R)
            .ok_or("the result is no general register")?;
        let register = self.allocated.sources(inst).iter().find_map(|source| source.source.place());
        let result_if = |held: Source| {
            self.names.result_of(self.allocated, inst, |source| {
                if source.place() == register && register.is_some() { held } else { source }
            })
        };
        let results: Vec<Source> = match register {
            Some(from) if from.file == RegFile::R => {
                let wholes =
                    state.read(from).iter().filter(|symbol| matches!(symbol, Symbol::Whole(_)));
                wholes.filter_map(|symbol| result_if(symbol.source()?)).collect()
            }
            _ => self.names.result_of(self.allocated, inst, |source| source).into_iter().collect(),
        };
        state.write(to, results.into_iter().map(Symbol::Whole));
        Ok(())
    }

    fn run_inst(&self, original: &Inst, inst: &Inst, state: &mut State) -> Checked {
        if matches!(inst.op, Op::Jump(_)) {
            return Ok(());
        }
        let (wanted_results, wanted_sources) =
            (self.original.results(original), self.original.sources(original));
        let (mut results, sources) = (self.allocated.results(inst), self.allocated.sources(inst));
        if let Op::Call(_) = inst.op {
            results = results.get(..wanted_results.len()).unwrap_or(results);
        }
        check_shape(self.original, wanted_results, results, results)?;
        check_shape(self.original, wanted_sources, sources, results)?;
        for (wanted, source) in wanted_sources.iter().zip(sources) {
            let Some(place) = source.source.place().filter(|_| wanted.source != source.source)
            else {
                continue;
            };
            let root = self.names.root(wanted.source);
            if !state.is_undefined(root) && !state.read(place).contains(&Symbol::Whole(root)) {
                let (wanted, found) =
                    (self.describe(&[Symbol::Whole(root)]), self.describe(state.read(place)));
                return Err(format!("{place} should hold {wanted}, but holds {found}"));
            }
        }
        self.written_by(inst).for_each(|place| state.write(place, []));
        for (at, (wanted, result)) in wanted_results.iter().zip(results).enumerate() {
            let Some(place) = result.source.place() else { continue };
            if results[..at].iter().any(|other| other.source == result.source) {
                return Err(format!("two results are in {place}"));
            }
            state.write(place, [Symbol::Whole(wanted.source)]);
        }
        Ok(())
    }

    /// What holds at the start of `next`, under the names that values have there.
    fn facts_on_edge(&self, state: &State, block: Block, next: Block) -> Facts {
        let mut names: FxHashMap<Source, Vec<Source>> = FxHashMap::default();
        for root in self.liveness.live_in(next).iter().map(|&value| self.names.root(value.into())) {
            names.insert(root, vec![root]);
        }
        let args = self.original.args(self.original.terminator(block));
        for (&param, arg) in self.original.blocks[next].params.iter().zip(args) {
            names.entry(self.names.root(arg.source)).or_default().push(param.into());
        }
        let mut facts = Facts::default();
        facts.undefined.extend(
            names
                .iter()
                .filter(|(root, _)| state.is_undefined(**root))
                .flat_map(|(_, names)| names),
        );
        for (place, symbol) in state.all() {
            let renamed =
                symbol.source().and_then(|source| names.get(&source)).into_iter().flatten();
            facts.holds.extend(
                renamed
                    .filter(|name| !facts.undefined.contains(name))
                    .map(|&name| (place, symbol.renamed(name))),
            );
        }
        facts
    }

    fn describe(&self, symbols: &[Symbol]) -> String {
        let name = |symbol: &Symbol| match *symbol {
            Symbol::Whole(Source::Value(value)) => self.original.value_names.quote(value),
            other => format!("{other:?}"),
        };
        let mut names: Vec<String> = symbols.iter().map(name).collect();
        names.sort();
        if names.is_empty() { "nothing live".into() } else { names.join(" = ") }
    }
}
