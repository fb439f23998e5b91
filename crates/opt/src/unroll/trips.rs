//! Counts a loop's trips, by running the few instructions that one of its exits depends on.
//!
//! They run on [`Facts`], so a counter may take any steps, and start or end anywhere in a known range.

use sassafras_ir::analysis::Flow;
use sassafras_ir::{Arith, Block, Function, Inst, Loop, Op, Source, Type, Value};

use crate::emitter::ABSENT;
use crate::facts::Facts;
use crate::graph::{Definitions, next_value};

/// An exit that depends on more values is not counted.
const MAX_STEPS: usize = 32;
/// Counting stops after so many rounds in which the exit may or may not be taken.
const MAX_OPEN_ROUNDS: u32 = 16;

#[derive(Clone, Copy)]
enum Step {
    /// The same in every round.
    Outside,
    Unknown(Type),
    /// A parameter of the header, and the step that it takes its next value from.
    Param(Value, usize),
    Arith {
        op: Arith,
        generic: Type,
        result: Type,
        args: [usize; 3],
    },
}

/// A branch that every round reaches, and that can leave the loop.
pub(super) struct Counter {
    pub exit: Block,
    pub leaves_when: bool,
    /// Each comes after its operands.
    steps: Vec<(Source, Step)>,
    condition: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Trips {
    /// The most back edges that a lane takes.
    pub rounds: u32,
    /// No lane takes this exit sooner.
    pub is_exact: bool,
}

struct Slicer<'a> {
    function: &'a Function,
    flow: &'a Flow,
    definitions: &'a Definitions,
    id: Loop,
    steps: Vec<(Source, Step)>,
    fuel: usize,
}

impl Slicer<'_> {
    fn step(&mut self, source: Source) -> Option<usize> {
        if let Some(known) = self.steps.iter().position(|&(of, _)| of == source) {
            return Some(known);
        }
        self.fuel = self.fuel.checked_sub(1)?;
        let (function, loops) = (self.function, &self.flow.loops);
        let ty = function.type_of(source);
        let inside =
            source.value().filter(|&v| loops.contains(self.id, self.definitions.0[v].block));
        let step = match inside.map(|value| (value, self.definitions.inst(function, value))) {
            None => Step::Outside,
            Some((value, None))
                if self.definitions.0[value].block == loops.all()[self.id].header =>
            {
                Step::Param(value, 0)
            }
            Some((_, Some(inst @ &Inst { op: Op::Arith(op), .. })))
                if inst.float.demands().is_empty() && !op.is_approximate() =>
            {
                let operands = function.args(inst);
                let generic = function.type_of(operands[usize::from(op == Arith::Select)].source);
                let mut operand =
                    |at: usize| self.step(operands.get(at).map_or(ABSENT, |o| o.source));
                Step::Arith {
                    op,
                    generic,
                    result: ty,
                    args: [operand(0)?, operand(1)?, operand(2)?],
                }
            }
            _ => Step::Unknown(ty),
        };
        self.steps.push((source, step));
        Some(self.steps.len() - 1)
    }

    /// Adds what the parameters' next values depend on.
    fn close(&mut self) -> Option<()> {
        let mut at = 0;
        while let Some(&(_, step)) = self.steps.get(at) {
            if let Step::Param(param, _) = step {
                let index = self.definitions.0[param].index as usize;
                let unknown = Source::Undef(self.function.values[param]);
                let next = next_value(self.function, self.flow, self.id, index).unwrap_or(unknown);
                self.steps[at].1 = Step::Param(param, self.step(next)?);
            }
            at += 1;
        }
        Some(())
    }
}

impl Counter {
    pub fn new(
        function: &Function,
        flow: &Flow,
        definitions: &Definitions,
        id: Loop,
        (exit, leaves_when): (Block, bool),
    ) -> Option<Self> {
        let mut slicer =
            Slicer { function, flow, definitions, id, steps: Vec::new(), fuel: MAX_STEPS };
        let condition = slicer.step(function.args(function.terminator(exit))[0].source)?;
        slicer.close()?;
        Some(Self { exit, leaves_when, steps: slicer.steps, condition })
    }

    /// `facts` tells of the values from before the loop, and of the header's parameters on entry.
    pub fn count(&self, facts: impl Fn(Source) -> Facts, max_rounds: u32) -> Option<Trips> {
        let first = |&(source, step): &(Source, Step)| match step {
            Step::Outside | Step::Param(..) => facts(source),
            Step::Unknown(ty) | Step::Arith { result: ty, .. } => Facts::unknown(ty),
        };
        let mut now: Vec<Facts> = self.steps.iter().map(first).collect();
        let mut before = now.clone();
        let mut open_rounds = 0;
        for rounds in 0..=max_rounds {
            for (at, &(_, step)) in self.steps.iter().enumerate() {
                match step {
                    Step::Param(_, next) if rounds > 0 => now[at] = before[next],
                    Step::Arith { op, generic, result, args } => {
                        now[at] = Facts::of(op, generic, result, args.map(|arg| now[arg]));
                    }
                    _ => {}
                }
            }
            match now[self.condition].constant() {
                Some(truth) if (truth != 0) == self.leaves_when => {
                    return Some(Trips { rounds, is_exact: open_rounds == 0 });
                }
                Some(_) => {}
                None if open_rounds == MAX_OPEN_ROUNDS || rounds > 0 && now == before => {
                    return None;
                }
                None => open_rounds += 1,
            }
            before.copy_from_slice(&now);
        }
        None
    }
}
