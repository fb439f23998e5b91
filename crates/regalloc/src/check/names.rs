//! Which of the original's values are the same thing under different names.

use rustc_hash::FxHashMap;
use sassafras_ir::analysis::Flow;
use sassafras_ir::{Function, IdVec, Inst, Op, Source, Value};

/// A recomputable instruction without its result: the operation, and each other operand with its sign.
type Recipe = (Op, Vec<(Source, u8)>);

pub(super) struct Names {
    roots: IdVec<Value, Source>,
    recipes: FxHashMap<Recipe, Source>,
}

impl Names {
    pub fn new(function: &Function, flow: &Flow) -> Self {
        let mut names = Self {
            roots: function.values.ids().map(Source::Value).collect(),
            recipes: FxHashMap::default(),
        };
        for inst in flow.loops.order().iter().flat_map(|&block| &function.blocks[block].insts) {
            let Some(value) = function.defs(inst).next() else { continue };
            if inst.op == Op::Copy {
                names.roots[value] = names.root(function.sources(inst)[0].source);
            } else if inst.recomputable {
                let recipe = recipe(function, inst, |source| names.root(source));
                names.roots[value] = *names.recipes.entry(recipe).or_insert(value.into());
            }
        }
        names
    }

    /// The first value, or the constant, that `source` is known to equal.
    pub fn root(&self, source: Source) -> Source {
        source.value().map_or(source, |value| self.roots[value])
    }

    /// What a recomputable instruction gives, if each of its sources holds what `meaning` says.
    pub fn result_of(
        &self,
        function: &Function,
        inst: &Inst,
        meaning: impl Fn(Source) -> Source,
    ) -> Option<Source> {
        self.recipes.get(&recipe(function, inst, meaning)).copied()
    }
}

fn recipe(function: &Function, inst: &Inst, meaning: impl Fn(Source) -> Source) -> Recipe {
    let idle_results = function.results(inst)[1..].iter().map(|result| (result.source, 0));
    (
        inst.op,
        function
            .sources(inst)
            .iter()
            .map(|source| (meaning(source.source), source.sign.bits()))
            .chain(idle_results)
            .collect(),
    )
}
