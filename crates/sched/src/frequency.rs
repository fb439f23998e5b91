//! How often each instruction of flat code is taken to run, going by its loops and calls alone.
//!
//! Loops are found in the control-flow graph, not in the order of the code, so no layout can hide or
//! feign one. Each target of a back edge in a depth-first walk heads a loop: the blocks below it in
//! the walk that reach it again.

use sassafras_ir::root;
use sassafras_isa::{Instruction, Opcode};

use crate::graph::{Graph, falls_through, paired_with};

/// How often a loop is taken to run each time that it is entered.
pub const LOOP_TRIPS: u64 = 8;

/// For each instruction: [`LOOP_TRIPS`] to the power of its loop depth, times the frequency of the
/// calls of its function. Both sides of a branch count in full, and code that nothing reaches is 0.
pub fn frequencies(code: &[Instruction]) -> Vec<u64> {
    let graph = Graph::new(code);
    let blocks = of_blocks(code, &graph).into_iter().enumerate();
    blocks.flat_map(|(block, often)| graph.instructions(block).map(move |_| often)).collect()
}

pub(crate) fn of_blocks(code: &[Instruction], graph: &Graph) -> Vec<u64> {
    let count = graph.block_count();
    let mut walk = Walk {
        code,
        graph,
        visits: vec![None; count],
        finished: Vec::with_capacity(count),
        edges: Vec::with_capacity(2 * count),
        calls: Vec::new(),
    };
    if count > 0 {
        walk.function(0);
    }
    let mut next = 0;
    while let Some(&(_, callee)) = walk.calls.get(next) {
        walk.function(callee);
        next += 1;
    }
    let (mut within, entries) = (walk.within_functions(), walk.visits);
    let function = |block: usize| entries[block].map_or(0, |visit| visit.function);
    // No function calls itself, so as many rounds as calls are nested settle every one.
    let mut called = vec![0_u64; count];
    for _ in 0..=walk.calls.len() {
        let mut sums: Vec<u64> = (0..count).map(|block| u64::from(block == 0)).collect();
        for &(site, callee) in &walk.calls {
            let often = within[site].saturating_mul(called[function(site)]);
            sums[callee] = sums[callee].saturating_add(often);
        }
        if std::mem::replace(&mut called, sums) == called || walk.calls.is_empty() {
            break;
        }
    }
    for (block, often) in within.iter_mut().enumerate() {
        *often = often.saturating_mul(called[function(block)]);
    }
    within
}

#[derive(Clone, Copy)]
struct Visit {
    /// The first block of the function.
    function: usize,
    /// The blocks below this one in the walk finish from here on, and this one at `last`.
    first: usize,
    last: usize,
}

struct Walk<'a> {
    code: &'a [Instruction],
    graph: &'a Graph,
    visits: Vec<Option<Visit>>,
    finished: Vec<usize>,
    /// As (target, source).
    edges: Vec<(usize, usize)>,
    /// As (calling block, callee's first block).
    calls: Vec<(usize, usize)>,
}

impl Walk<'_> {
    fn function(&mut self, function: usize) {
        let mut stack = vec![(function, false)];
        while let Some((block, is_done)) = stack.pop() {
            let now = self.finished.len();
            match &mut self.visits[block] {
                Some(visit) if is_done => {
                    visit.last = now;
                    self.finished.push(block);
                }
                Some(_) => {}
                unseen @ None => {
                    *unseen = Some(Visit { function, first: now, last: now });
                    stack.push((block, true));
                    self.leave(block, |next| stack.push((next, false)));
                }
            }
        }
    }

    /// Follows the edges that stay in the block's function. A call comes back, and a return ends it.
    fn leave(&mut self, block: usize, mut follow: impl FnMut(usize)) {
        let successors = self.graph.successors(self.code, block);
        let mut edge = |next| {
            self.edges.push((next, block));
            follow(next)
        };
        let after = Some(block + 1).filter(|&next| next < self.graph.block_count());
        let last = &self.code[self.graph.instructions(block).end - 1];
        match last.opcode {
            Opcode::Call => {
                self.calls.extend(successors.last().map(|callee| (block, callee)));
                after.into_iter().for_each(edge)
            }
            Opcode::Ret => after.filter(|_| falls_through(last)).into_iter().for_each(edge),
            _ => successors.for_each(&mut edge),
        }
    }

    /// How often each block runs for each run of its function.
    ///
    /// Inner loops come first. One that has been found is passed in a step, from its header to the blocks
    /// that lead into it, so the time does not grow with the depth.
    fn within_functions(&mut self) -> Vec<u64> {
        self.edges.sort_unstable();
        let count = self.visits.len();
        // For a header: the blocks outside its loop that lead into it.
        let mut entries: Vec<Option<Vec<usize>>> = vec![None; count];
        // The header of the nearest loop around a block, but for the one that it heads.
        let mut around = vec![None; count];
        let mut links: Vec<usize> = (0..count).collect();
        for &header in &self.finished {
            let [first, last] = self.visits[header].map_or([0; 2], |it| [it.first, it.last]);
            let is_below = |block: usize| {
                self.visits[block].is_some_and(|visit| (first..=last).contains(&visit.last))
            };
            if !paired_with(&self.edges, header).any(is_below) {
                continue;
            }
            let mut pending: Vec<usize> = paired_with(&self.edges, header).collect();
            let mut outside = Vec::new();
            while let Some(block) = pending.pop() {
                let outermost = root(&mut links, block);
                if !is_below(block) {
                    outside.push(block);
                } else if outermost != header {
                    (links[outermost], around[outermost]) = (header, Some(header));
                    match &mut entries[outermost] {
                        Some(entries) => pending.append(entries),
                        None => pending.extend(paired_with(&self.edges, outermost)),
                    }
                }
            }
            entries[header] = Some(outside);
        }
        let mut often = vec![0_u64; count];
        for &block in self.finished.iter().rev() {
            let trips = if entries[block].is_some() { LOOP_TRIPS } else { 1 };
            often[block] = around[block].map_or(1, |header| often[header]).saturating_mul(trips);
        }
        often
    }
}

#[cfg(test)]
mod tests {
    use sassafras_isa::{Guard, Operand, Reg};
    use sassafras_sm::RegFile;

    use super::*;

    /// The definition, loop by loop. Each instruction is a block that goes on to the next, and to its
    /// target.
    fn by_definition(targets: &[usize]) -> Vec<u64> {
        let successors =
            |at: usize| [targets[at], at + 1].into_iter().filter(|&it| it < targets.len());
        let mut paths = vec![Vec::new(); targets.len()];
        let mut path = vec![0];
        while let Some(&at) = path.last() {
            paths[at].clone_from(&path);
            match successors(at).find(|&next| paths[next].is_empty()) {
                Some(next) => path.push(next),
                None => _ = path.pop(),
            }
        }
        let mut often = vec![1; targets.len()];
        for header in 0..targets.len() {
            let mut members = Vec::new();
            while let Some(at) = (0..targets.len()).find(|at| {
                let leads_back = successors(*at).any(|it| it == header || members.contains(&it));
                leads_back && paths[*at].contains(&header) && !members.contains(at)
            }) {
                members.push(at);
                often[at] *= LOOP_TRIPS;
            }
        }
        often
    }

    #[test]
    fn random_branches_give_the_frequencies_of_the_definition() {
        let branch = |&target: &usize| {
            let guard = Guard { reg: Reg::new(RegFile::P, 0), negated: false };
            let sources = [Operand::Target(target as u32).into()].into_iter().collect();
            Instruction { guard, sources, ..Instruction::new(Opcode::Bra) }
        };
        let mut random = fastrand::Rng::with_seed(1);
        for count in (1..16).cycle().take(3000) {
            let targets: Vec<usize> = (0..count).map(|_| random.usize(..count)).collect();
            let code: Vec<Instruction> = targets.iter().map(branch).collect();
            assert_eq!(frequencies(&code), by_definition(&targets), "{targets:?}");
        }
    }
}
