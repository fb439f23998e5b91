//! How a value that has no register is got back: from its home, or by computing it again.

use sassafras_ir::{
    Constraint, Function, IdSet, IdVec, Inst, Op, Operand, Pos, Source, Type, Value,
};
use sassafras_sm::RegFile;

pub(super) struct Homes {
    file: RegFile,
    homes: IdVec<Value, Option<Value>>,
    /// The definitions of the values that can be made again anywhere, and where each value's is.
    recipes: Vec<Inst>,
    recipe_positions: IdVec<Value, Option<u32>>,
    must_stay: IdSet<Value>,
}

impl Homes {
    /// Homes for the values of `spilled`. Without `recomputes`, only an undefined value needs none.
    pub fn new(function: &Function, spilled: RegFile, recomputes: bool) -> Self {
        let file = match spilled {
            RegFile::UP => RegFile::P,
            RegFile::P | RegFile::UR | RegFile::B => RegFile::R,
            RegFile::R | RegFile::Mem => RegFile::Mem,
        };
        let mut recipes = Vec::new();
        let mut recipe_positions = IdVec::filled(function.values.len(), None);
        let mut must_stay = IdSet::default();
        for inst in function.blocks.values().flat_map(|block| &block.insts) {
            let is_recipe = match (inst.op, function.sources(inst)) {
                (Op::Copy, [Operand { source: Source::Undef(_), .. }]) => true,
                (Op::Copy, [from]) => {
                    recomputes && !matches!(from.source, Source::Value(_) | Source::Place(_))
                }
                _ => recomputes && inst.recomputable,
            };
            for (result, value) in
                function.results(inst).iter().filter_map(|result| Some((result, result.value()?)))
            {
                recipe_positions[value] = is_recipe.then_some(recipes.len() as u32);
                recipes.extend(is_recipe.then_some(*inst));
                if result.constraint == Constraint::Resident {
                    must_stay.insert(value);
                }
            }
        }
        let homes = IdVec::filled(function.values.len(), None);
        Self { file, homes, recipes, recipe_positions, must_stay }
    }

    fn recipe(&self, value: Value) -> Option<Inst> {
        self.recipe_positions[value].map(|at| self.recipes[at as usize])
    }

    /// The file that homes are in.
    pub fn file(&self) -> RegFile {
        self.file
    }

    pub fn can_leave(&self, value: Value) -> bool {
        !self.must_stay.contains(value)
    }

    pub fn is_recomputed(&self, value: Value) -> bool {
        self.recipe_positions[value].is_some()
    }

    /// The value's home, if anything has asked for it.
    pub fn existing(&self, value: Value) -> Option<Value> {
        self.homes[value]
    }

    pub fn home(&mut self, function: &mut Function, value: Value) -> Value {
        *self.homes[value].get_or_insert_with(|| function.values.push(Type::Reg(self.file)))
    }

    /// The constant that the value is a copy of.
    pub fn constant(&self, function: &Function, value: Value) -> Option<Source> {
        self.recipe(value)
            .filter(|recipe| recipe.op == Op::Copy)
            .map(|copy| function.sources(&copy)[0].source)
    }

    /// What a copy can read in the value's place: its constant, or else its home.
    pub fn stand_in(&mut self, function: &mut Function, value: Value) -> Source {
        self.constant(function, value).unwrap_or_else(|| self.home(function, value).into())
    }

    /// Appends what makes `to` equal `value`. That takes one register at a time.
    pub fn restore(
        &mut self,
        function: &mut Function,
        to: Value,
        value: Value,
        pos: Option<Pos>,
        out: &mut Vec<Inst>,
    ) {
        let Some(recipe) = self.recipe(value) else {
            let home = self.home(function, value);
            return out.push(function.copy(to, home, pos));
        };
        let (mut results, mut sources) =
            (function.results(&recipe).to_vec(), function.sources(&recipe).to_vec());
        results[0].source = to.into();
        if let Some(ingredient) = sources.iter().find_map(Operand::value) {
            let fresh = function.values.push(function.values[ingredient]);
            self.restore(function, fresh, ingredient, pos, out);
            sources
                .iter_mut()
                .filter(|source| source.value().is_some())
                .for_each(|source| source.source = fresh.into());
        }
        let mut again = function.inst(recipe.op, &results, &sources, pos);
        again.recomputable = recipe.recomputable;
        out.push(again);
    }
}
