//! Proves that allocation kept every value. It shares no logic with the allocator.
//!
//! The allocated function is run on symbols: each place holds the set of the original function's
//! values that it is known to equal. Copies and swaps move sets, the original's instructions must
//! find their sources in the places that they name, and at a join a place keeps what it holds on every
//! edge. Copies of the original only give a value a second name. The method is that of regalloc2's
//! checker.
//!
//! Liveness of the original drops facts that nothing needs. An error there could only lose facts, and
//! so raise a false alarm, never hide a fault.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use sassafras_ir::analysis::{Flow, Liveness};
use sassafras_ir::{
    Block, Constraint, Function, IdVec, Inst, Op, Operand, Place, Problem, Shader, Source, Type,
    Value, vectors,
};
use sassafras_sm::RegFile;

use crate::Budget;

/// Checks `allocated` against the selected function that it was made from.
pub fn check(original: &Function, allocated: &Shader, budget: &Budget) -> Result<(), Problem> {
    let flow = Flow::new(original);
    let checker = Checker {
        original,
        allocated: &allocated.function,
        symbols: symbols(original, &flow),
        liveness: Liveness::new(original, &flow.cfg),
        budget,
        has_stack: allocated.local.bytes() > 0 || allocated.resources.slots > 0,
        slots: allocated.resources.slots,
    };
    let mut entries: IdVec<Block, Option<Facts>> = IdVec::filled(original.blocks.len(), None);
    entries[Block::ENTRY] = Some(Facts::default());
    // Facts only ever shrink, so a use that fails on the way would fail at the fixed point too.
    let mut pending = BTreeSet::from([0]);
    while let Some(position) = pending.pop_first() {
        let block = flow.loops.order()[position as usize];
        let mut state =
            State::new(entries[block].as_ref().expect("a pending block has been reached"));
        checker.run_block(block, &mut state)?;
        for next in original.successors(block) {
            let mut facts = checker.facts_on_edge(&state, block, next);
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

/// What a value is, once copies are seen through: another value, a constant, or undefined.
type Symbol = Source;

fn symbols(function: &Function, flow: &Flow) -> IdVec<Value, Symbol> {
    let mut symbols: IdVec<Value, Symbol> = function.values.ids().map(Source::Value).collect();
    for inst in flow.loops.order().iter().flat_map(|&block| &function.blocks[block].insts) {
        if let (Op::Copy, Some(copy)) = (inst.op, function.defs(inst).next()) {
            let source = function.sources(inst)[0].source;
            symbols[copy] = source.value().map_or(source, |value| symbols[value]);
        }
    }
    symbols
}

/// What is known at the start of a block.
#[derive(Clone, Default, PartialEq)]
struct Facts {
    holds: FxHashSet<(Place, Symbol)>,
    /// Parameters whose argument was undefined on every edge so far: any place will do for them.
    undefined: FxHashSet<Symbol>,
}

impl Facts {
    fn common(&self, other: &Self) -> Self {
        let mut holds = FxHashSet::default();
        for (one, two) in [(self, other), (other, self)] {
            holds.extend(
                one.holds
                    .iter()
                    .filter(|fact| two.holds.contains(fact) || two.undefined.contains(&fact.1)),
            );
        }
        Self { holds, undefined: self.undefined.intersection(&other.undefined).copied().collect() }
    }
}

/// What is known within a block.
struct State {
    /// Each place's symbols, as a range of `pool`.
    contents: FxHashMap<Place, Range<usize>>,
    pool: Vec<Symbol>,
    undefined: FxHashSet<Symbol>,
}

impl State {
    fn new(facts: &Facts) -> Self {
        let mut holds: Vec<_> = facts.holds.iter().copied().collect();
        holds.sort_unstable_by_key(|&(place, _)| place);
        let mut state = Self {
            contents: FxHashMap::default(),
            pool: Vec::new(),
            undefined: facts.undefined.clone(),
        };
        for group in holds.chunk_by(|a, b| a.0 == b.0) {
            state.write(group[0].0, group.iter().map(|&(_, symbol)| symbol));
        }
        state
    }

    fn write(&mut self, place: Place, symbols: impl IntoIterator<Item = Symbol>) {
        let start = self.pool.len();
        self.pool.extend(symbols);
        self.contents.insert(place, start..self.pool.len());
    }

    fn read(&self, place: Place) -> &[Symbol] {
        self.contents.get(&place).map_or(&[], |range| &self.pool[range.clone()])
    }

    fn is_undefined(&self, symbol: Symbol) -> bool {
        matches!(symbol, Source::Undef(_)) || self.undefined.contains(&symbol)
    }
}

struct Checker<'a> {
    original: &'a Function,
    allocated: &'a Function,
    symbols: IdVec<Value, Symbol>,
    liveness: Liveness,
    budget: &'a Budget,
    has_stack: bool,
    slots: u32,
}

type Checked = Result<(), String>;

impl Checker<'_> {
    fn symbol(&self, source: Source) -> Symbol {
        source.value().map_or(source, |value| self.symbols[value])
    }

    fn run_block(&self, block: Block, state: &mut State) -> Result<(), Problem> {
        let mut originals =
            self.original.blocks[block].insts.iter().filter(|inst| inst.op != Op::Copy);
        for (step, inst) in self.allocated.blocks[block].insts.iter().enumerate() {
            let mut named: &[Operand] = &[];
            let outcome = match inst.op {
                Op::Copy | Op::Swap => self.run_move(inst, state),
                _ => match originals.next() {
                    Some(original) if original.op == inst.op => {
                        named = self.original.results(original);
                        self.run_inst(original, inst, state)
                    }
                    _ => Err("this is not the original's next instruction".into()),
                },
            };
            let divergent = self.original.blocks[block].divergent;
            outcome.and_then(|()| self.check_writes(inst, named, divergent)).map_err(|fault| {
                let block = self.original.block_names.quote(block);
                Problem::invalid(
                    inst.pos,
                    format!("in block {block}, instruction {step} ({:?}): {fault}", inst.op),
                )
            })?;
        }
        match originals.next() {
            Some(lost) => Err(Problem::invalid(lost.pos, format!("{:?} is lost", lost.op))),
            None => Ok(()),
        }
    }

    /// A reserved register may only be written where the original's results, `named`, have it too.
    fn check_writes(&self, inst: &Inst, named: &[Operand], divergent: bool) -> Checked {
        for place in self.allocated.results(inst).iter().filter_map(|result| result.source.place())
        {
            let end =
                if place.file == RegFile::Mem { self.slots } else { self.budget.end(place.file) };
            let is_reserved =
                self.budget.is_reserved(place, self.has_stack) && !named.contains(&place.into());
            if place.index >= end || is_reserved {
                return Err(format!("{place} is reserved or past the budget"));
            } else if divergent && place.file.is_uniform() {
                return Err(format!("{place} is uniform, but is written under divergence"));
            }
        }
        Ok(())
    }

    fn run_move(&self, inst: &Inst, state: &mut State) -> Checked {
        let (results, sources) = (self.allocated.results(inst), self.allocated.sources(inst));
        let read = |source: &Operand| match source.source {
            Source::Place(from) => state.read(from).to_vec(),
            constant => vec![constant],
        };
        let moved: Vec<Vec<Symbol>> = sources.iter().map(read).collect();
        for (result, symbols) in results.iter().zip(moved) {
            let to = result.source.place().ok_or("a move has no destination")?;
            state.write(
                to,
                symbols
                    .into_iter()
                    .filter(|&symbol| can_hold(to.file, self.original.type_of(symbol))),
            );
        }
        Ok(())
    }

    fn run_inst(&self, original: &Inst, inst: &Inst, state: &mut State) -> Checked {
        if matches!(inst.op, Op::Jump(_)) {
            return Ok(());
        }
        let (results, sources) = (self.allocated.results(inst), self.allocated.sources(inst));
        let (wanted_results, wanted_sources) =
            (self.original.results(original), self.original.sources(original));
        self.check_shape(wanted_results, results, results)?;
        self.check_shape(wanted_sources, sources, results)?;
        for (wanted, source) in wanted_sources
            .iter()
            .zip(sources)
            .filter(|(wanted, source)| wanted.source != source.source)
        {
            let symbol = self.symbol(wanted.source);
            let place = source.source.place().ok_or("a source is not what the original has")?;
            if !state.is_undefined(symbol) && !state.read(place).contains(&symbol) {
                return Err(format!(
                    "{place} should hold {}, but holds {}",
                    self.describe(&[symbol]),
                    self.describe(state.read(place))
                ));
            }
        }
        for (at, (wanted, result)) in wanted_results.iter().zip(results).enumerate() {
            match result.source {
                Source::Place(place)
                    if results[..at].iter().any(|other| other.source == result.source) =>
                {
                    return Err(format!("two results are in {place}"));
                }
                Source::Place(place) => state.write(place, [wanted.source]),
                other if other == wanted.source => {}
                _ => return Err("a result is not what the original has".into()),
            }
        }
        Ok(())
    }

    /// Checks files, modifiers, alignment and constraints of `operands` against those `wanted`.
    fn check_shape(
        &self,
        wanted: &[Operand],
        operands: &[Operand],
        results: &[Operand],
    ) -> Checked {
        if wanted.len() != operands.len()
            || wanted.iter().zip(operands).any(|(a, b)| (a.sign, a.width) != (b.sign, b.width))
        {
            return Err("the operands' shape has changed".into());
        }
        for (at, vector) in vectors(wanted) {
            let (leader, placed) = (vector[0], &operands[at..at + vector.len()]);
            let needs_place = vector.len() > 1
                || leader.value().is_some()
                || matches!(leader.constraint, Constraint::Fixed(_) | Constraint::Tied(_));
            if !needs_place {
                continue;
            }
            let first = placed[0].source.place().ok_or("an operand has no place")?;
            let in_a_row = (first.index..)
                .zip(placed)
                .all(|(index, operand)| operand.source == Place { index, ..first }.into());
            if !in_a_row || !first.index.is_multiple_of(vector.len().next_power_of_two() as u32) {
                return Err(format!(
                    "the vector of {} at {first} is scattered or misaligned",
                    vector.len()
                ));
            }
            let file = vector
                .iter()
                .find_map(Operand::value)
                .map_or(first.file, |value| self.original.file(value));
            let general = if file.is_predicate() { RegFile::P } else { RegFile::R };
            let file_fits = first.file == file
                || leader.constraint == Constraint::AnyOrGeneral && first.file == general;
            let constraint_holds = match leader.constraint {
                Constraint::Fixed(index) => first.index == u32::from(index),
                Constraint::Tied(result) => results[usize::from(result)].source == first.into(),
                Constraint::Apart => !placed
                    .iter()
                    .any(|source| results.iter().any(|result| result.source == source.source)),
                _ => true,
            };
            if !file_fits || first.file == RegFile::Mem || !constraint_holds {
                return Err(format!(
                    "{first} is not a {} register that is {:?}",
                    file.prefix(),
                    leader.constraint
                ));
            }
        }
        Ok(())
    }

    /// What holds at the start of `next`, under the names that values have there.
    fn facts_on_edge(&self, state: &State, block: Block, next: Block) -> Facts {
        let mut names: FxHashMap<Symbol, Vec<Symbol>> = FxHashMap::default();
        for symbol in self.liveness.live_in(next).iter().map(|&value| self.symbols[value]) {
            names.insert(symbol, vec![symbol]);
        }
        let args = self.original.args(self.original.terminator(block));
        for (&param, arg) in self.original.blocks[next].params.iter().zip(args) {
            names.entry(self.symbol(arg.source)).or_default().push(param.into());
        }
        let mut facts = Facts::default();
        for (&place, range) in &state.contents {
            let renamed =
                state.pool[range.clone()].iter().filter_map(|symbol| names.get(symbol)).flatten();
            facts.holds.extend(renamed.map(|&name| (place, name)));
        }
        facts.undefined.extend(
            names
                .iter()
                .filter(|(symbol, _)| state.is_undefined(**symbol))
                .flat_map(|(_, names)| names),
        );
        facts.holds.retain(|(_, symbol)| !facts.undefined.contains(symbol));
        facts
    }

    fn describe(&self, symbols: &[Symbol]) -> String {
        let mut names: Vec<String> = symbols
            .iter()
            .map(|symbol| {
                symbol.value().map_or_else(
                    || format!("{symbol:?}"),
                    |value| self.original.value_names.quote(value),
                )
            })
            .collect();
        names.sort();
        if names.is_empty() { "nothing live".into() } else { names.join(" = ") }
    }
}

/// Whether a place of `file` keeps all of a value of type `ty`, for every lane.
fn can_hold(file: RegFile, ty: Type) -> bool {
    let is_uniform = !matches!(ty, Type::Reg(file) if !file.is_uniform());
    (ty.bits() == 1 || !file.is_predicate()) && (is_uniform || !file.is_uniform())
}
