//! Scheduling after allocation, between branches and their targets.
//!
//! Allocation adds copies, spills and reloads just where they are needed, and short arms join their
//! blocks under a guard. This pass fills the stalls that those leave. It knows no addresses but those
//! of the stack, so other accesses keep their order.

use sassafras_isa::{Effect, Instruction, Memory, Opcode, Operand, Slot, special};
use sassafras_sm::Sm;

use crate::Context;
use crate::access::{Accesses, REGISTERS};
use crate::cycles::READ_LATENCY;
use crate::graph::Graph;
use crate::list::{Dag, LONGEST_RUN, Scheduler, Unlimited, reorder};

/// How far an instruction can go ahead of its turn.
const WINDOW: usize = 32;
/// How many stores a reload is moved past at most.
const MOST_STORES_PASSED: usize = 8;
const NONE: u32 = u32::MAX;

/// Runs on code that has no timing yet. Gives the place that each instruction had.
pub fn reschedule(code: &mut [Instruction], context: Context) -> Vec<u32> {
    let graph = Graph::new(code);
    let (mut builder, mut scheduler) = (Builder::new(context.sm), Scheduler::default());
    let (mut places, mut is_placed) = (Vec::with_capacity(code.len()), Vec::new());
    for end in 1..=code.len() {
        let start = places.len();
        let goes_on = end < code.len()
            && end - start < LONGEST_RUN
            && !graph.is_target(end)
            && effect(&code[end - 1]) != Effect::Boundary;
        if goes_on {
            continue;
        } else if end - start < 3 {
            places.extend(start as u32..end as u32);
            continue;
        }
        let run = &mut code[start..end];
        builder.build(run, start, &Accesses::new(run, context));
        let order = &scheduler.order(&builder.dag, context.sm, WINDOW, &mut Unlimited)[..run.len()];
        places.extend(order.iter().map(|node| start as u32 + node));
        reorder(run, order, &mut is_placed);
    }
    places
}

fn effect(instruction: &Instruction) -> Effect {
    match instruction.opcode {
        Opcode::Cs2r if instruction.sources[0].operand == Operand::Imm(special::ZERO) => {
            Effect::None
        }
        opcode => opcode.effect(instruction.mods),
    }
}

/// What has touched a register. Instructions are named by their place in the code, so that what earlier
/// runs have left needs no clearing.
#[derive(Clone, Copy)]
struct History {
    writer: u32,
    /// The head of a list in [`Builder::readers`], of the readers since.
    last_reader: u32,
}

struct Builder {
    sm: Sm,
    dag: Dag,
    start: usize,
    registers: [History; REGISTERS],
    /// Each with the one before it.
    readers: Vec<(u32, u32)>,
    /// The latest access to anything but local memory.
    last_access: Option<u32>,
    local_stores: Vec<u32>,
    local_loads: Vec<u32>,
}

impl Builder {
    fn new(sm: Sm) -> Self {
        Self {
            sm,
            dag: Dag::default(),
            start: 0,
            registers: [History { writer: NONE, last_reader: NONE }; REGISTERS],
            readers: Vec::new(),
            last_access: None,
            local_stores: Vec::new(),
            local_loads: Vec::new(),
        }
    }

    /// The node of an instruction, if it is in the current run.
    fn node(&self, at: u32) -> Option<u32> {
        at.checked_sub(self.start as u32).filter(|_| at != NONE)
    }

    /// The run is at `start` in the code.
    fn build(&mut self, run: &[Instruction], start: usize, accesses: &Accesses) {
        self.dag.clear();
        (self.start, self.last_access) = (start, None);
        self.local_stores.clear();
        self.local_loads.clear();
        for at in 0..run.len() {
            let node = self.dag.add_node(accesses.pipe(at));
            self.order_registers(accesses, node);
            self.order_memory(run, node);
        }
        // The last node stays last, which only a boundary has to.
        if effect(&run[run.len() - 1]) != Effect::Boundary {
            self.dag.add_node(sassafras_sm::Pipe::Control);
        }
        self.dag.finish();
    }

    fn order_registers(&mut self, accesses: &Accesses, node: u32) {
        let at = self.start as u32 + node;
        for read in accesses.reads(node as usize) {
            let History { writer, last_reader } = self.registers[read.number()];
            if let Some(writer) = self.node(writer) {
                self.dag.read_from(writer, read.file, read.is_guard, self.sm);
            }
            self.registers[read.number()].last_reader = self.readers.len() as u32;
            self.readers.push((at, last_reader));
        }
        let pipe = self.dag.pipes[node as usize];
        for write in accesses.writes(node as usize) {
            let History { writer, mut last_reader } = self.registers[write.number()];
            if let Some(writer) = self.node(writer).filter(|&writer| writer != node) {
                let first = self.dag.pipes[writer as usize];
                let latency = match self.sm.needs_scoreboard(first) {
                    true => self.sm.typical_latency(first),
                    false => self.sm.unguarded_write_after_write(write.file, first, pipe).into(),
                };
                self.dag.depend_on(writer, latency);
            }
            while let Some(&(reader, previous)) = self.readers.get(last_reader as usize)
                && let Some(reader) = self.node(reader)
            {
                let is_late = self.sm.needs_scoreboard(self.dag.pipes[reader as usize]);
                if reader != node {
                    self.dag.depend_on(
                        reader,
                        if is_late && !write.file.is_predicate() { READ_LATENCY } else { 1 },
                    );
                }
                last_reader = previous;
            }
            self.registers[write.number()] = History { writer: at, last_reader: NONE };
        }
    }

    fn order_memory(&mut self, run: &[Instruction], node: u32) {
        match effect(&run[node as usize]) {
            Effect::None | Effect::Boundary => {}
            Effect::Reads(Memory::Local) => {
                let mut earlier = self.local_stores.iter().rev().enumerate();
                let in_the_way = earlier.find(|&(passed, &store)| {
                    passed == MOST_STORES_PASSED
                        || !are_other_slots(run, store as usize, node as usize)
                });
                in_the_way.into_iter().for_each(|(_, &store)| self.dag.depend_on(store, 1));
                self.local_loads.push(node);
            }
            Effect::Writes(Memory::Local) => {
                let earlier = self.local_loads.drain(..).chain(self.local_stores.last().copied());
                earlier.for_each(|access| self.dag.depend_on(access, 1));
                self.local_stores.push(node);
            }
            _ => {
                self.last_access.replace(node).into_iter().for_each(|it| self.dag.depend_on(it, 1))
            }
        }
    }
}

/// Whether a local store and a later load have one base, which nothing between them writes, and touch
/// different words.
fn are_other_slots(run: &[Instruction], store: usize, load: usize) -> bool {
    const FURTHEST: usize = 2 * WINDOW;
    let (first, second) = (&run[store], &run[load]);
    let (Operand::Reg(base), Operand::Imm(written), Operand::Imm(read)) =
        (first.sources[0].operand, first.sources[1].operand, second.sources[1].operand)
    else {
        return false;
    };
    let end = |start: u32, words: u8| i64::from(start as i32) + 4 * i64::from(words);
    let writes_base = |it: &Instruction| {
        it.writes().any(|write| {
            write.reg.file == base.file && base.index.wrapping_sub(write.reg.index) < write.count
        })
    };
    first.sources[0] == second.sources[0]
        && [first, second]
            .iter()
            .all(|it| matches!(it.sources[2].operand, Operand::Reg(it) if it.is_zero()))
        && (end(written, first.width(Slot::Source(3))) <= end(read, 0)
            || end(read, second.width(Slot::Result(0))) <= end(written, 0))
        && load - store <= FURTHEST
        && !run[store..load].iter().any(writes_base)
}
