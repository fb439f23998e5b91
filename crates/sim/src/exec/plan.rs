//! Turns an instruction's definition into operations on rows, once for each instruction of a kernel.
//!
//! A definition reads its suffixes and operands here, and says what is to be computed from them.
//! Operations leave their rows in temporaries, and the results are copied to their registers last.
//! The modes differ only in the operations that follow poison, which fast mode leaves out, and in
//! that fast mode has the last operation write straight to the registers.

use std::ops::Range;

use sassafras_isa::{Instruction, Reg};
use sassafras_sm::Pipe;

use super::Step;
use super::guard::Guard;
use super::vector::{Outputs, Work, fastest};
use crate::fault::{Checked, fail};
use crate::paths::Flow;
use crate::registers::{Doubt, Layout, Value};
use crate::row::{Lanes, Row, each, mask};
use crate::timing::Footprint;
use crate::{Mode, Program};

/// What an operation's closures must be, to be kept in a kernel.
pub trait Shared: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Shared for T {}

pub struct Operation {
    work: Box<dyn Work>,
    outputs: Outputs,
}

/// An instruction that is ready to run.
pub struct Plan {
    /// Its part of its kernel's operations, which lie together for the sake of the processor's cache.
    operations: Range<u32>,
    guard: Option<Guard>,
    /// Whether lanes may go anywhere but to the next instruction, or stop waiting for each other.
    pub may_branch: bool,
    pub pipe: Pipe,
    pub least_stall: u8,
    pub instruction: Box<Instruction>,
    footprint: Option<Box<Footprint>>,
}

impl Plan {
    /// An instruction that hardware would refuse faults only if it runs.
    pub fn new(
        instruction: Box<Instruction>,
        program: &Program,
        mode: Mode,
        layout: &mut Layout,
        operations: &mut Vec<Operation>,
    ) -> Self {
        let (pipe, least_stall) = (instruction.pipe(), instruction.least_stall(program.sm));
        let first = operations.len() as u32;
        let mut planner = Planner {
            instruction: &instruction,
            pipe,
            program,
            is_strict: mode == Mode::Strict,
            layout,
            footprint: Footprint::default(),
            operations,
            temporaries: 0,
            last_outputs: 0,
            results: Vec::new(),
            may_branch: pipe == Pipe::Control,
        };
        let mut guard = None;
        match planner.guard().map(|found| guard = found).and_then(|()| planner.define()) {
            Ok(()) => planner.assign_results(),
            Err(problem) => {
                planner.act(move |step| fail(problem.kind, step.path, &problem.message))
            }
        }
        let Planner { footprint, may_branch, is_strict, .. } = planner;
        let (operations, footprint) =
            (first..operations.len() as u32, is_strict.then(|| footprint.into()));
        Self { operations, guard, may_branch, pipe, least_stall, instruction, footprint }
    }

    /// The registers that it touches. Fast mode does not keep them.
    pub fn footprint(&self) -> &Footprint {
        self.footprint.as_deref().unwrap_or(Footprint::NONE)
    }

    /// Returns whether the guard let any lane run.
    #[inline(always)]
    pub fn execute(&self, operations: &[Operation], step: &mut Step) -> Checked<bool> {
        (step.lanes, step.undecided) = (step.path, 0);
        if let Some(guard) = &self.guard {
            guard.apply(step)?;
            if step.lanes == 0 {
                return Ok(false);
            }
        }
        let own = &operations[self.operations.start as usize..self.operations.end as usize];
        for operation in own {
            (operation.work)(step, &operation.outputs)?;
        }
        Ok(true)
    }
}

/// A plan in the making.
pub struct Planner<'a> {
    pub instruction: &'a Instruction,
    pub pipe: Pipe,
    pub program: &'a Program<'a>,
    pub is_strict: bool,
    pub layout: &'a mut Layout,
    pub footprint: Footprint,
    /// The registers to write, with their new values.
    pub results: Vec<(Reg, Value)>,
    operations: &'a mut Vec<Operation>,
    temporaries: u32,
    /// How many outputs the last operation has.
    last_outputs: usize,
    may_branch: bool,
}

impl Planner<'_> {
    /// Adds an operation, which must [`Step::store`] `M` rows in its outputs.
    pub fn operation<const M: usize>(&mut self, work: impl Work) -> [Value; M] {
        let outputs = self.push(fastest(work), M);
        std::array::from_fn(|at| outputs[at])
    }

    fn push(&mut self, work: Box<dyn Work>, count: usize) -> Outputs {
        let mut outputs = Outputs::default();
        for output in &mut outputs[..count] {
            *output = Value::temporary(self.temporaries);
            self.temporaries += 1;
        }
        self.operations.push(Operation { work, outputs });
        self.last_outputs = count;
        outputs
    }

    /// Rows that depend on more than each lane's own operands.
    pub fn compute<const M: usize>(
        &mut self,
        rows: impl Fn(&mut Step) -> Checked<[Row; M]> + Shared,
    ) -> [Value; M] {
        let tracked = mask(self.is_strict);
        self.operation(
            #[inline(always)]
            move |step: &mut Step, outputs: &Outputs| {
                let mut rows = rows(step)?;
                rows.iter_mut().for_each(|row| row.poison &= tracked);
                step.store(outputs, &rows);
                Ok(())
            },
        )
    }

    /// `operation` of each lane's inputs. The results are poison where any input is.
    pub fn map_many<const N: usize, const M: usize>(
        &mut self,
        inputs: [Value; N],
        operation: impl Fn([u32; N]) -> [u32; M] + Shared,
    ) -> [Value; M] {
        let known = inputs.map(|input| self.layout.bits_of(input));
        if known.iter().all(Option::is_some) {
            return operation(known.map(Option::unwrap_or_default)).map(|it| self.constant(it));
        }
        self.operation(
            #[inline(always)]
            move |step: &mut Step, outputs: &Outputs| {
                let mut rows = [&Row::ZERO; N];
                for (row, &input) in rows.iter_mut().zip(&inputs) {
                    *row = &step[input];
                }
                let results = Row::map(rows, &operation);
                step.store(outputs, &results);
                Ok(())
            },
        )
    }

    /// As [`Self::map_many`], with one result.
    pub fn map<const N: usize>(
        &mut self,
        inputs: [Value; N],
        operation: impl Fn([u32; N]) -> u32 + Shared,
    ) -> Value {
        let [result] = self.map_many(
            inputs,
            #[inline(always)]
            move |words| [operation(words)],
        );
        result
    }

    pub fn constant(&mut self, bits: u32) -> Value {
        self.layout.constant(bits)
    }

    /// Adds work that gives no row.
    pub fn act(&mut self, work: impl Fn(&mut Step) -> Checked + Shared) {
        let [] = self.operation(
            #[inline(always)]
            move |step: &mut Step, _: &Outputs| work(step),
        );
    }

    /// Adds work that only strict mode does.
    pub fn check(&mut self, work: impl Fn(&mut Step) -> Checked + Shared) {
        if self.is_strict {
            self.push(Box::new(move |step: &mut Step, _: &Outputs| work(step)), 0);
        }
    }

    /// Lets strict mode look again at a result of [`Self::map`] that is poison in a lane that runs.
    pub fn refine(&mut self, result: Value, work: impl Fn(&mut Step) + Shared) {
        self.check(move |step| {
            if step[result].poison & step.lanes != 0 {
                work(step);
            }
            Ok(())
        });
    }

    /// Sends some lanes elsewhere. The others go to the next instruction.
    pub fn branch(&mut self, flow: impl Fn(&mut Step) -> Checked<(Lanes, Flow)> + Shared) {
        self.may_branch = true;
        self.act(
            #[inline(always)]
            move |step| flow(step).map(|flow| step.flow = flow),
        );
    }

    fn assign_results(&mut self) {
        let mut results = std::mem::take(&mut self.results);
        let targets: Vec<_> = results.iter().map(|&(reg, _)| self.layout.register(reg)).collect();
        for (at, (_, value)) in results.iter_mut().enumerate() {
            if targets[..at].contains(value) {
                *value = self.map([*value], |[bits]| bits);
            }
        }
        if !self.is_strict {
            self.write_in_place(&mut results, &targets);
        }
        for (reg, value) in results {
            let (target, is_uniform) = (self.layout.register(reg), reg.file.is_uniform());
            if self.is_strict {
                self.act(
                    #[inline(always)]
                    move |step| {
                        step.assign_strictly(target, is_uniform, value);
                        Ok(())
                    },
                );
                continue;
            }
            self.act(
                #[inline(always)]
                move |step| {
                    let (row, lanes) = (step[value], step.writers_of(is_uniform));
                    step[target].merge(&row, lanes);
                    Ok(())
                },
            );
        }
    }

    /// Has the last operation write what it can of `results`, and drops those.
    fn write_in_place(&mut self, results: &mut Vec<(Reg, Value)>, targets: &[Value]) {
        let Some(last) = self.operations.last_mut() else { return };
        let values: Vec<_> = results.iter().map(|&(_, value)| value).collect();
        let guard = self.instruction.guard.reg;
        results.retain(|&(reg, value)| {
            let target = self.layout.register(reg);
            let is_alone = |all: &[Value], one| all.iter().filter(|&&it| it == one).count() == 1;
            let is_safe = is_alone(&values, value)
                && is_alone(targets, target)
                && !values.contains(&target)
                && (!reg.file.is_uniform() || guard.is_zero() || guard.file.is_uniform());
            let mut outputs = last.outputs[..self.last_outputs].iter_mut();
            outputs.find(|output| is_safe && **output == value).map(|it| *it = target).is_none()
        });
    }
}

impl Step<'_> {
    /// Leaves an operation's rows in its outputs. A register takes only the lanes that run.
    #[inline(always)]
    pub fn store<const M: usize>(&mut self, outputs: &Outputs, rows: &[Row; M]) {
        self.threads.registers.store(&outputs[..M], rows, self.lanes);
    }

    /// The lanes that see a write to a register.
    #[inline(always)]
    fn writers_of(&self, is_uniform: bool) -> Lanes {
        if is_uniform { self.path } else { self.lanes }
    }

    /// Copies a result to its register, with all that is known of its poison.
    #[inline(always)]
    fn assign_strictly(&mut self, target: Value, is_uniform: bool, value: Value) {
        let (row, lanes) = (self[value], self.writers_of(is_uniform));
        let registers = &mut self.threads.registers;
        if row.poison & self.lanes | self.undecided == 0 {
            return registers.write(target, is_uniform, &row, lanes);
        }
        let mut doubts = registers.doubts(value);
        // Under an undefined guard, only the bits that the write would not change stay defined.
        for lane in each(self.undecided) {
            let changed = registers[target].values[lane] ^ row.values[lane];
            let bits = doubts[lane].bits | changed | registers.doubt(target, lane).bits;
            doubts[lane] = Doubt { bits, name: 0 };
        }
        registers.write(target, is_uniform, &row.poisoned_in(row.poison | self.undecided), lanes);
        registers.set_doubts(target, &doubts, self.lanes);
    }
}
