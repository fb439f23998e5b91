//! Seeded scalar programs in selected form, with nested loops and branches.
//!
//! A program assigns to a set of variables, which all live from its start to its end. Each loop or
//! branch works on a part of its parent's variables, so the others only pass through it. A variable is
//! a block parameter only where two of its values may meet.

use fastrand::Rng;
use sassafras_ir::{Block, Form, Function, Op, Operand, Shader, Stage, Type, Value};
use sassafras_isa::{Mods, Opcode};
use sassafras_sm::RegFile;

const MAX_DEPTH: u32 = 3;

struct Generator {
    rng: Rng,
    function: Function,
    block: Block,
    /// The value that each variable has now.
    variables: Vec<Value>,
}

/// The variables that a stretch of code may read, and those of them that it may write.
struct Scope {
    read: Vec<usize>,
    written: Vec<usize>,
    depth: u32,
}

pub fn generate(seed: u64) -> Shader {
    let (mut rng, mut function) = (Rng::with_seed(seed), Function::default());
    let (count, block) = (rng.usize(12..=96), function.new_block());
    let mut generator = Generator { rng, function, block, variables: Vec::new() };
    generator.variables = (0..count).map(|_| generator.compute(Opcode::Ldg, &[])).collect();
    let all: Vec<usize> = (0..count).collect();
    generator.sequence(&Scope { read: all.clone(), written: all, depth: 0 });
    for value in generator.variables.clone() {
        generator.append(Op::Machine(Opcode::Stg, Mods::NONE), &[], &[value]);
    }
    generator.append(Op::Return, &[], &[]);
    let shader = Shader::new("scalar", Stage::Compute { workgroup: [32, 1, 1] });
    Shader { form: Form::Selected, function: generator.function, ..shader }
}

impl Generator {
    fn sequence(&mut self, scope: &Scope) {
        let parts = if scope.depth == 0 { self.rng.u32(4..=8) } else { self.rng.u32(1..=3) };
        for _ in 0..parts {
            (0..self.rng.u32(1..=8)).for_each(|_| self.statement(scope));
            if self.rng.u32(0..MAX_DEPTH) >= scope.depth {
                let inner = self.narrowed(scope);
                if self.rng.bool() { self.repeat(&inner) } else { self.choose(&inner) }
            }
        }
    }

    fn narrowed(&mut self, scope: &Scope) -> Scope {
        let share = 0.4 + 0.6 * self.rng.f64();
        let mut part = |all: &[usize]| {
            self.rng
                .choose_multiple(all.iter().copied(), (all.len() as f64 * share).ceil() as usize)
        };
        let only_read: Vec<usize> =
            scope.read.iter().copied().filter(|it| !scope.written.contains(it)).collect();
        let (mut written, others) = (part(&scope.written), part(&only_read));
        let read = [&written[..], &others].concat();
        self.rng.shuffle(&mut written);
        written.truncate(self.rng.usize(written.len().div_ceil(2)..=written.len()));
        Scope { read, written, depth: scope.depth + 1 }
    }

    /// Mostly `x = f(x, expression)`. Now and then two variables trade values, as in a sliding window.
    fn statement(&mut self, scope: &Scope) {
        let target = self.pick(&scope.written);
        if self.rng.u32(0..16) == 0 {
            let other = self.pick(&scope.written);
            self.variables.swap(target, other);
        } else {
            let operand = self.expression(scope, 2);
            self.variables[target] = self.compute(Opcode::Fadd, &[self.variables[target], operand]);
        }
    }

    fn expression(&mut self, scope: &Scope, depth: u32) -> Value {
        if depth == 0 || self.rng.u32(0..3) == 0 {
            let variable = self.pick(&scope.read);
            return self.variables[variable];
        }
        let (opcode, count) = if self.rng.bool() { (Opcode::Fmul, 2) } else { (Opcode::Ffma, 3) };
        let operands: Vec<Value> = (0..count).map(|_| self.expression(scope, depth - 1)).collect();
        self.compute(opcode, &operands)
    }

    /// An `if`, with or without an `else`.
    fn choose(&mut self, scope: &Scope) {
        let (arms, before) = (self.branch(scope), self.variables.clone());
        let ends = arms.map(|arm| {
            (self.block, self.variables) = (arm, before.clone());
            if arm == arms[0] || self.rng.bool() {
                self.sequence(scope);
            }
            (self.block, self.variables.clone())
        });
        let differing: Vec<usize> =
            (0..before.len()).filter(|&at| ends[0].1[at] != ends[1].1[at]).collect();
        let join = self.function.new_block();
        for end in ends {
            (self.block, self.variables) = end;
            self.jump(join, &differing);
        }
        self.enter(join, &differing);
    }

    /// A loop that tests at its top or at its bottom. It writes every variable that it carries.
    fn repeat(&mut self, scope: &Scope) {
        let (header, tests_first) = (self.function.new_block(), self.rng.bool());
        self.jump(header, &scope.written);
        self.enter(header, &scope.written);
        if !tests_first {
            self.loop_body(scope);
        }
        let ([again, exit], at_exit) = (self.branch(scope), self.variables.clone());
        self.block = again;
        if tests_first {
            self.loop_body(scope);
        }
        self.jump(header, &scope.written);
        (self.block, self.variables) = (exit, at_exit);
    }

    fn loop_body(&mut self, scope: &Scope) {
        let before = self.variables.clone();
        self.sequence(scope);
        for &variable in &scope.written {
            if self.variables[variable] == before[variable] {
                let operand = self.expression(scope, 0);
                self.variables[variable] = self.compute(Opcode::Fadd, &[before[variable], operand]);
            }
        }
    }

    fn branch(&mut self, scope: &Scope) -> [Block; 2] {
        let sides = [(); 2].map(|()| self.expression(scope, 0));
        let condition = self.function.values.push(Type::Reg(RegFile::P));
        self.append(Op::Machine(Opcode::Fsetp, Mods::NONE), &[condition], &sides);
        let [then, otherwise] = [(); 2].map(|()| self.function.new_block());
        self.append(Op::Branch { then, otherwise }, &[], &[condition]);
        [then, otherwise]
    }

    fn jump(&mut self, target: Block, passed: &[usize]) {
        let args: Vec<Value> = passed.iter().map(|&variable| self.variables[variable]).collect();
        self.append(Op::Jump(target), &[], &args);
    }

    fn enter(&mut self, block: Block, passed: &[usize]) {
        self.block = block;
        for &variable in passed {
            self.variables[variable] = self.function.values.push(Type::Reg(RegFile::R));
            self.function.blocks[block].params.push(self.variables[variable]);
        }
    }

    fn pick(&mut self, variables: &[usize]) -> usize {
        variables[self.rng.usize(..variables.len())]
    }

    /// An allocator sees only operands, so the opcode is a mere label.
    fn compute(&mut self, opcode: Opcode, sources: &[Value]) -> Value {
        let result = self.function.values.push(Type::Reg(RegFile::R));
        self.append(Op::Machine(opcode, Mods::NONE), &[result], sources);
        result
    }

    fn append(&mut self, op: Op, results: &[Value], sources: &[Value]) {
        let operands = |values: &[Value]| Vec::from_iter(values.iter().copied().map(Operand::from));
        let inst = self.function.inst(op, &operands(results), &operands(sources), None);
        self.function.blocks[self.block].insts.push(inst);
    }
}
