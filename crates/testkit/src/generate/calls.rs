//! Functions, and calls of them.
//!
//! A function is written at its first call, and may rely on what holds there: that the workgroup is
//! converged, or that lane operations are allowed. Later calls are made only where that holds too.

use std::mem::{replace, take};

use sassafras_ir::limits::MAX_CALL_WORDS;
use sassafras_ir::{Block, Function, Source, Type};

use super::{Generator, Scope};

const MAX_NESTING: usize = 3;
/// The most statements that one more call of a function may make a thread run.
const MAX_WORK: u32 = 300;

/// A finished function, with what its callers must know.
#[derive(Clone)]
struct Callable {
    position: u16,
    /// The type of each parameter, and whether the function reads it.
    params: Vec<(Type, bool)>,
    needs_convergence: bool,
    may_involve_lanes: bool,
    /// How many statements it runs, at most.
    work: u32,
}

#[derive(Default)]
pub(super) struct Calls {
    finished: Vec<Callable>,
    /// The result types of each function that is being written, innermost last.
    pub open: Vec<Vec<Type>>,
    /// How many statements a thread runs in what has been written, at most.
    pub work: u32,
}

impl Generator {
    pub(super) fn call(&mut self) {
        if self.chance(25) { self.under_pressure(Self::plain_call) } else { self.plain_call() }
    }

    fn plain_call(&mut self) {
        let fits = |callable: &&Callable| {
            (self.scope.converged || !callable.needs_convergence)
                && !(self.in_irreducible && callable.may_involve_lanes)
                && self.repeats * callable.work <= MAX_WORK
        };
        let known: Vec<Callable> = self.calls.finished.iter().filter(fits).cloned().collect();
        let may_write = self.fuel > 0 && self.calls.open.len() < MAX_NESTING;
        let callable = if may_write && (known.is_empty() || self.chance(35)) {
            self.function()
        } else if known.is_empty() {
            return self.arithmetic();
        } else {
            let callable = known[self.below(known.len())].clone();
            self.calls.work += self.repeats * callable.work;
            callable
        };
        // Now and then a function is left that nothing calls.
        if self.chance(97) {
            let args: Vec<_> =
                callable.params.iter().map(|&(ty, is_read)| self.argument(ty, is_read)).collect();
            let results = self.builder.call(callable.position, &args);
            self.keep_some(&results, false);
        }
    }

    fn argument(&mut self, ty: Type, is_read: bool) -> Source {
        let uniform = self.wants_uniform();
        if is_read || self.chance(50) { self.operand(ty, uniform) } else { Source::Undef(ty) }
    }

    /// Types that fit a call's registers, and often fill them.
    fn signature(&mut self) -> Vec<Type> {
        let mut room = self.one_of(&[0, 1, 2, 3, 4, 7, MAX_CALL_WORDS, MAX_CALL_WORDS]);
        let mut types = Vec::new();
        while room > 0 {
            let ty = Some(self.any_type()).filter(|ty| ty.words() <= room).unwrap_or(Type::U32);
            room -= ty.words();
            types.push(ty);
        }
        types
    }

    fn function(&mut self) -> Callable {
        let params: Vec<_> = self.signature().into_iter().map(|ty| (ty, self.chance(90))).collect();
        let mut results = self.signature();
        // The first result takes the checksum.
        results.iter_mut().take(1).for_each(|first| *first = Type::U32);
        let (converged, work_before) = (self.scope.converged && self.chance(50), self.calls.work);

        let (caller, salt) = (self.builder.shader.function.clone(), self.scope.agreed[0]);
        let outer = (
            replace(&mut self.scope, Scope { converged, ..Scope::default() }),
            take(&mut self.frames),
            // A chain of calls shares the 16 convergence barriers, so deeper functions nest less.
            replace(&mut self.depth, 1 + self.calls.open.len() as u32),
            take(&mut self.loop_header),
        );
        let outer_interface = (self.thread, self.texture, self.windows.clone());
        self.builder.begin_callee();
        self.calls.open.push(results.clone());
        self.import_interface(&caller, salt);
        self.function_body(&params);
        self.calls.open.pop();
        (self.scope, self.frames, self.depth, self.loop_header) = outer;
        (self.thread, self.texture, self.windows) = outer_interface;

        let callable = Callable {
            position: self.builder.end_callee(format!("f{}", self.calls.finished.len()), results),
            params,
            needs_convergence: converged,
            may_involve_lanes: !self.in_irreducible,
            work: 1 + (self.calls.work - work_before) / self.repeats,
        };
        self.calls.finished.push(callable.clone());
        callable
    }

    fn function_body(&mut self, params: &[(Type, bool)]) {
        for &(ty, is_read) in params {
            let param = self.builder.block_param(Block::ENTRY, ty);
            if is_read {
                self.keep(param, false);
            }
        }
        self.declare_variables();
        self.allow_returns();
        for _ in 0..self.rng.u32(..10).min(self.fuel) {
            self.statement();
        }
        self.mix_unread(0);
        self.return_results();
    }

    /// Works out again, from the shader's parameters and built-ins, what every statement may need.
    fn import_interface(&mut self, caller: &Function, salt: Source) {
        let salt = self.import(caller, salt);
        self.scope.agreed.push(salt);
        self.offer(salt, true);
        self.thread = self.import(caller, self.thread);
        self.offer(self.thread, false);
        self.texture = self.texture.map(|texture| self.import(caller, texture));
        let mut windows = take(&mut self.windows);
        windows.bases_mut().for_each(|base| *base = self.import(caller, *base));
        self.windows = windows;
    }

    /// Repeats the instructions of the caller's entry block that make `source`.
    fn import(&mut self, caller: &Function, source: Source) -> Source {
        let Some(value) = source.value() else { return source };
        let mut insts = caller.blocks[Block::ENTRY].insts.iter();
        let inst = insts
            .find(|inst| caller.defs(inst).eq([value]))
            .expect("the entry block makes the interface");
        let args: Vec<_> =
            caller.args(inst).iter().map(|arg| self.import(caller, arg.source)).collect();
        self.builder.emit(inst.op, caller.values[value], 1, &args)[0].into()
    }
}
