//! Branches, loops and the jumps out of them.
//!
//! An edge to a join stays open, with its scope, until all are known. The join then takes a parameter
//! for each variable that differs between them, and keeps the values that all of them have.
//!
//! A construct that is entered converged may promise to stay so. Only converged jumps leave it then.

use sassafras_ir::{Arith, Block, Source, Stage, Type};

use super::values::Known;
use super::{Generator, Scope};

const MAX_DEPTH: u32 = 5;
const MAX_REPEATS: u32 = 40;
/// They have nothing to do with what a branch does, since no result may depend on them.
const WEIGHTS: &[u32] = &[0, 1, 1, 3, 10, 1000, u32::MAX];

/// The end of a block that has no terminator yet.
struct Edge {
    from: Block,
    /// The block whose branch leads to `from`, if `from` is an arm.
    branch: Option<Block>,
    scope: Scope,
}

/// A point that jumps can lead to.
pub(super) struct Frame {
    /// Whether it stands for the end of the function.
    returns: bool,
    /// Whether the workgroup is to stay converged up to the point.
    converged: bool,
    edges: Vec<Edge>,
}

/// A block that heads a cycle, with the variables that it takes after its counter.
struct Header {
    block: Block,
    carried: Vec<usize>,
}

impl Generator {
    pub(super) fn open_function(&mut self) {
        self.scope.converged = self.chance(65);
        if self.chance(10) {
            // Threads that end at once hold up no barrier.
            let stays = self.builder.binary(Arith::INe, self.thread, self.rng.u32(..40));
            let [_, leaving] = self.fork(stays.into());
            self.in_edge(leaving, |generator| generator.end_without_results());
            self.warps_are_full = false;
        }
        self.allow_returns();
    }

    pub(super) fn allow_returns(&mut self) {
        self.frames.push(Frame {
            returns: true,
            converged: self.scope.converged,
            edges: Vec::new(),
        });
    }

    fn end_without_results(&mut self) {
        match self.builder.shader.stage {
            _ if self.builder.shader.function.is_callee => self.return_results(),
            Stage::Fragment => self.builder.discard(),
            Stage::Vertex => self.return_results(),
            _ => self.builder.ret(&[]),
        }
    }

    /// A condition that is likely to differ between lanes.
    pub(super) fn condition(&mut self) -> Source {
        match self.rng.u32(..10) {
            0..3 => self.value(Type::Bool, false),
            3 => self.builder.binary(Arith::ULt, self.thread, self.rng.u32(..40)).into(),
            _ => {
                let word = self.value(Type::U32, false);
                let word = self.builder.binary(Arith::Xor, word, self.thread);
                self.convert(word.into(), Type::Bool)
            }
        }
    }

    fn agreed_word(&mut self) -> Source {
        let at = self.below(self.scope.agreed.len());
        self.scope.agreed[at]
    }

    fn agreed_condition(&mut self) -> Source {
        if self.chance(5) {
            return self.constant(Type::Bool);
        }
        let word = self.agreed_word();
        self.convert(word, Type::Bool)
    }

    /// A condition of any kind, and whether the workgroup is certain to agree on it.
    fn branch_condition(&mut self) -> (Source, bool) {
        match (self.wants_uniform(), self.chance(60)) {
            (true, true) => (self.agreed_condition(), true),
            (true, false) => (self.value(Type::Bool, true), false),
            (false, _) => (self.condition(), false),
        }
    }

    /// Branches, and goes on in the first arm. Gives the edges into both arms.
    fn fork(&mut self, condition: Source) -> [Edge; 2] {
        let branch = Some(self.builder.current_block());
        let [then, otherwise] = [(); 2].map(|()| self.builder.new_block());
        if self.chance(20) {
            let [then, otherwise] = [(); 2].map(|()| self.one_of(WEIGHTS));
            self.builder.set_weights(then, otherwise);
        }
        if self.chance(30) {
            let opposite = self.builder.unary(Arith::Not, condition);
            self.builder.branch(opposite, otherwise, then);
        } else {
            self.builder.branch(condition, then, otherwise);
        }
        self.builder.switch_to(then);
        [then, otherwise].map(|from| Edge { from, branch, scope: self.scope.clone() })
    }

    fn here(&self) -> Edge {
        Edge { from: self.builder.current_block(), branch: None, scope: self.scope.clone() }
    }

    fn go_to(&mut self, edge: Edge) {
        self.builder.switch_to(edge.from);
        self.scope = edge.scope;
    }

    /// Adds to the end of an edge, and gives its new end. The current point stays as it is.
    fn in_edge(&mut self, edge: Edge, extend: impl FnOnce(&mut Self)) -> Edge {
        let (before, start, branch) = (self.here(), edge.from, edge.branch);
        self.go_to(edge);
        extend(self);
        let end = self.here();
        self.go_to(before);
        Edge { branch: branch.filter(|_| end.from == start), ..end }
    }

    /// Ends the edges in a new block, and goes on there.
    fn join(&mut self, edges: Vec<Edge>, converged: bool) -> Block {
        let block = self.builder.new_block();
        let mut scope = Scope { converged, ..edges[0].scope.clone() };
        for Edge { scope: other, .. } in &edges {
            let same = scope.pool.iter().zip(&other.pool).take_while(|(a, b)| a.source == b.source);
            scope.pool.truncate(same.count());
            scope.agreed.retain(|word| other.agreed.contains(word));
        }
        let mut passed = Vec::new();
        for (at, variable) in scope.variables.iter_mut().enumerate() {
            if edges.iter().any(|edge| edge.scope.variables[at].source != variable.source) {
                let ty = self.builder.type_of(variable.source);
                variable.source = self.builder.block_param(block, ty).into();
                passed.push(at);
            }
        }
        for edge in edges {
            let args: Vec<_> = passed.iter().map(|&at| edge.scope.variables[at].source).collect();
            self.builder.switch_to(edge.from);
            self.builder.jump(block, &args);
            // A critical edge, beside an arm that is left unreachable.
            let function = &mut self.builder.shader.function;
            let is_bare = args.is_empty() && function.blocks[edge.from].insts.len() == 1;
            if let Some(branch) = edge.branch.filter(|_| is_bare) {
                function.terminator_mut(branch).op.redirect(edge.from, block);
            }
        }
        self.builder.switch_to(block);
        self.scope = scope;
        block
    }

    pub(super) fn if_else(
        &mut self,
        condition: Source,
        is_agreed: bool,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let (header, converged) = (self.builder.current_block(), self.scope.converged);
        let declares_merge = self.loop_header != Some(header) && self.chance(50);
        self.scope.converged &= is_agreed;
        let [first, second] = self.fork(condition);
        let edges = vec![self.in_edge(first, then), self.in_edge(second, otherwise)];
        let merge = self.join(edges, converged);
        if declares_merge {
            self.builder.set_merge(header, merge, None);
        }
    }

    pub(super) fn branch_around(&mut self, then: impl FnOnce(&mut Self)) {
        let (condition, is_agreed) = self.branch_condition();
        self.if_else(condition, is_agreed, then, |_| {});
    }

    pub(super) fn conditional(&mut self) {
        if self.depth >= MAX_DEPTH {
            self.arithmetic();
        } else if self.chance(50) {
            self.branch_around(Self::body);
        } else {
            let (condition, is_agreed) = self.branch_condition();
            self.if_else(condition, is_agreed, Self::body, Self::body);
        }
    }

    /// A parameter that is undefined on one edge, and is read only in the lanes that took the other.
    pub(super) fn partly_undefined_join(&mut self) {
        let (condition, is_agreed) = self.branch_condition();
        self.scope.variables.push(Known::new(Source::Undef(Type::U32), false));
        let define = |generator: &mut Self| {
            let word = generator.builder.binary(Arith::IAdd, generator.thread, 1u32);
            generator.scope.variables.last_mut().into_iter().for_each(|v| v.source = word.into());
        };
        self.if_else(condition, is_agreed, define, |_| {});
        let partial = self.scope.variables.pop().expect("the variable that was added").source;
        let otherwise = self.operand(Type::U32, false);
        let whole = self.builder.ternary(Arith::Select, condition, partial, otherwise);
        self.keep(whole, false);
    }

    /// Generates `inside`, from which jumps may lead to its end. Gives those and the edge that falls out.
    fn frame(&mut self, inside: impl FnOnce(&mut Self)) -> Vec<Edge> {
        self.frames.push(Frame {
            returns: false,
            converged: self.scope.converged,
            edges: Vec::new(),
        });
        inside(self);
        let mut edges = self.frames.pop().expect("the frame that was opened").edges;
        edges.push(self.here());
        edges
    }

    pub(super) fn labelled_block(&mut self) {
        if self.depth >= MAX_DEPTH {
            return self.arithmetic();
        }
        let converged = self.scope.converged;
        self.scope.converged &= self.chance(30);
        let edges = self.frame(|generator| {
            generator.early_exit();
            generator.body();
        });
        self.join(edges, converged);
    }

    /// A break, a continue or a return, under a condition and often after some work.
    pub(super) fn early_exit(&mut self) {
        let may_leave = |&at: &usize| self.scope.converged || !self.frames[at].converged;
        let targets: Vec<_> = (0..self.frames.len()).filter(may_leave).collect();
        let nearest = if self.chance(70) { targets.len().saturating_sub(2) } else { 0 };
        if targets.is_empty() || targets == [0] && self.frames[0].returns && self.chance(60) {
            return self.arithmetic();
        }
        let target = self.one_of(&targets[nearest..]);
        // Convergence here means that every frame promises it.
        let mut condition =
            if self.scope.converged { self.agreed_condition() } else { self.branch_condition().0 };
        if self.frames[target].returns {
            let also = self.agreed_condition();
            condition = self.builder.binary(Arith::And, condition, also).into();
        }
        let [leaving, staying] = self.fork(condition);
        self.go_to(staying);
        let edge = self.in_edge(leaving, |generator| generator.before_exit(target));
        if !self.frames[target].returns {
            self.frames[target].edges.push(edge);
        }
    }

    fn before_exit(&mut self, target: usize) {
        let mark = self.scope.pool.len();
        match self.rng.u32(..4) {
            0 if self.depth < MAX_DEPTH => self.body(),
            1 | 2 => self.vote(),
            _ => {}
        }
        self.mix_unread(mark);
        if self.frames[target].returns && self.chance(30) {
            self.end_without_results();
        } else if self.frames[target].returns {
            self.return_results();
        }
    }

    fn header(&mut self, carried: &[usize]) -> Header {
        let block = self.builder.new_block();
        self.builder.block_param(block, Type::U32);
        for &at in carried {
            self.builder.block_param(block, self.builder.type_of(self.scope.variables[at].source));
        }
        Header { block, carried: carried.to_vec() }
    }

    /// The variables that go round a cycle. The others start each iteration as they were before it.
    fn carried(&mut self) -> Vec<usize> {
        (0..self.scope.variables.len()).filter(|&at| at == 0 || self.chance(80)).collect()
    }

    fn jump_to(&mut self, header: &Header, counter: Source) {
        let variables = header.carried.iter().map(|&at| self.scope.variables[at].source);
        let args: Vec<_> = std::iter::once(counter).chain(variables).collect();
        self.builder.jump(header.block, &args);
    }

    /// Goes on in the header, and gives the counter and the counter's next value.
    fn enter(&mut self, header: &Header) -> [Source; 2] {
        self.builder.switch_to(header.block);
        self.loop_header = Some(header.block);
        let params = self.builder.shader.function.blocks[header.block].params.clone();
        for (&at, &param) in header.carried.iter().zip(&params[1..]) {
            self.scope.variables[at].source = param.into();
            if self.chance(30) {
                self.offer(param, self.scope.variables[at].uniform);
            }
        }
        self.offer(params[0], true);
        [params[0], self.builder.binary(Arith::IAdd, params[0], 1u32)].map(Source::from)
    }

    /// A trip count of 0 to 3, and whether the workgroup is certain to agree on it.
    fn trip_count(&mut self) -> (Source, bool) {
        let (word, is_agreed) = match self.rng.u32(..5) {
            0 => return (self.one_of(&[0u32, 1, 2, 3, 3]).into(), true),
            1 => (self.agreed_word(), true),
            2 => (self.value(Type::U32, false), false),
            _ => (self.thread, false),
        };
        let word = self.builder.binary(Arith::Xor, word, self.rng.u32(..4));
        (self.builder.binary(Arith::And, word, 3u32).into(), is_agreed)
    }

    /// Generates a cycle, unless the point is too deep or comes too often.
    fn cycle(&mut self, generate: impl FnOnce(&mut Self)) {
        if self.depth >= MAX_DEPTH || self.repeats * 3 > MAX_REPEATS {
            return self.assignment();
        }
        self.repeats *= 3;
        generate(self);
        self.repeats /= 3;
    }

    pub(super) fn counted_loop(&mut self) {
        self.cycle(|generator| {
            let converged = generator.scope.converged;
            let (trips, is_agreed) = generator.trip_count();
            generator.scope.converged &= is_agreed && generator.chance(60);
            let carried = generator.carried();
            let header = generator.header(&carried);
            generator.jump_to(&header, 0u32.into());
            let mut latch = None;
            let exits = generator.frame(|generator| latch = generator.iterate(&header, trips));
            let merge = generator.join(exits, converged);
            if generator.chance(50) {
                generator.builder.set_merge(header.block, merge, latch);
            }
        });
    }

    /// A loop from its header on. It goes on at the loop's own exit, and gives its continue point.
    fn iterate(&mut self, header: &Header, trips: Source) -> Option<Block> {
        let [counter, next] = self.enter(header);
        if self.scope.converged {
            self.scope.agreed.push(counter);
        }
        let exit = self.chance(55).then(|| self.test(counter, trips));
        let continues = self.frame(|generator| {
            generator.body();
            if generator.chance(40) {
                generator.early_exit();
                generator.body();
            }
        });
        let repeat = |generator: &mut Self| {
            if generator.chance(60) {
                generator.rotate_variables();
            }
            generator.jump_to(header, next);
        };
        match exit {
            Some(exit) if self.chance(30) => {
                continues.into_iter().for_each(|edge| _ = self.in_edge(edge, repeat));
                self.go_to(exit);
                None
            }
            _ => {
                let latch = self.join(continues, self.scope.converged);
                let mark = self.scope.pool.len();
                if self.chance(20) {
                    self.vote();
                }
                self.mix_unread(mark);
                let exit = exit.unwrap_or_else(|| self.test(next, trips));
                repeat(self);
                self.go_to(exit);
                Some(latch)
            }
        }
    }

    /// Goes on where the count is below the limit, and gives the other edge.
    fn test(&mut self, count: Source, limit: Source) -> Edge {
        let goes_on = self.builder.binary(Arith::ULt, count, limit);
        let [_, exit] = self.fork(goes_on.into());
        exit
    }

    /// Two or three blocks that lead to each other, two of which can be entered from outside.
    pub(super) fn irreducible_cycle(&mut self) {
        self.cycle(|generator| {
            let (converged, was_irreducible) =
                (generator.scope.converged, generator.in_irreducible);
            let (trips, carried) = (generator.trip_count().0, generator.carried());
            let headers: Vec<_> =
                (0..generator.rng.u32(2..=3)).map(|_| generator.header(&carried)).collect();
            (generator.scope.converged, generator.in_irreducible) = (false, true);
            let outside = generator.scope.clone();
            generator.jump_to_either([&headers[0], &headers[1]], 0u32.into());
            let mut exits = Vec::new();
            for (at, header) in headers.iter().enumerate() {
                generator.scope = outside.clone();
                let [_, next] = generator.enter(header);
                generator.body();
                exits.push(generator.test(next, trips));
                generator.rotate_variables();
                let following = &headers[(at + 1) % headers.len()];
                if generator.chance(30) {
                    let any = &headers[generator.below(headers.len())];
                    generator.jump_to_either([following, any], next);
                } else {
                    generator.jump_to(following, next);
                }
            }
            generator.in_irreducible = was_irreducible;
            generator.join(exits, converged);
        });
    }

    fn jump_to_either(&mut self, headers: [&Header; 2], counter: Source) {
        let (condition, _) = self.branch_condition();
        for (edge, header) in self.fork(condition).into_iter().zip(headers) {
            self.in_edge(edge, |generator| generator.jump_to(header, counter));
        }
    }
}
