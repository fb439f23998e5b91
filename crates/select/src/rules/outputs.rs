//! What a vertex or a fragment gives back, and the fragments that give nothing.

use sassafras_ir::{Inst, Op, Operand, Source, Stage};
use sassafras_isa::{Mods, Opcode, special};

use super::inputs::attribute_runs;
use super::memory::{Data, size};
use crate::legalize::{Guarded, In};
use crate::selector::Selector;
use crate::{fragment_output_registers, vertex_output_address};

impl Selector<'_> {
    /// Stores a vertex's outputs. Gives a fragment's, which the exit reads from fixed registers.
    pub fn write_outputs(&mut self, components: &[Operand]) -> Vec<Operand> {
        let words: Vec<Source> =
            components.iter().map(|component| self.word(component.source)).collect();
        let outputs = &self.shader.outputs;
        if self.shader.stage == Stage::Fragment {
            let registers = fragment_output_registers(outputs).flatten();
            return words
                .into_iter()
                .zip(registers)
                .map(|(word, at)| self.fixed(word, at))
                .collect();
        }
        let numbers = outputs.iter().flat_map(|output| {
            (vertex_output_address(output) / 4..).take(output.components.into())
        });
        let mut placed: Vec<(u32, Source)> = numbers.zip(words).collect();
        placed.sort_unstable_by_key(|&(number, _)| number);
        for neighbours in placed.chunk_by(|(before, _), (after, _)| before + 1 == *after) {
            let first = neighbours[0].0;
            let mut words = neighbours.iter().map(|&(_, word)| word);
            for run in attribute_runs(first..first + neighbours.len() as u32) {
                let data: Data = words.by_ref().take(run.len()).collect();
                let ins = [In::imm(4 * run.start), In::ZERO, In::Vector(&data)];
                self.emit(Opcode::Ast, size(data.len()), &[], &ins);
            }
        }
        Vec::new()
    }

    /// A killed lane runs on as a helper, and the hardware drops its stores and atomics.
    pub fn demote(&mut self, inst: &Inst) {
        let guarded = self.guard(inst).map(|predicate| Guarded { predicate, kept: &[] });
        self.emit_on(false, Op::Machine(Opcode::Kill, Mods::NONE), &[], &[], guarded);
    }

    pub fn is_helper(&mut self, inst: &Inst) {
        let word = self.emit_word(Opcode::S2r, Mods::NONE, &[In::imm(special::THREAD_KILL)]);
        let truth = self.is_nonzero(word);
        self.define_results(inst, [truth]);
    }
}
