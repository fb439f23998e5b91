//! Seeded random GLSL compute shaders whose every result is defined, bit for bit.
//!
//! Every variable starts with a value, indices are reduced to their range, divisors are positive, shifts
//! are masked and loops count. Every float is a whole number from -8 to 8, and each result is brought
//! back into that range, so no rounding, fusing or reordering can show. An invocation writes only its
//! own slots of memory, and reads a neighbour's only between barriers.

mod expression;
mod place;
mod statement;
mod types;

use fastrand::Rng;
use types::{BOOL, Base, Type, UINT};

use crate::cases::{Case, Source};

/// One whole warp and part of another.
const INVOCATIONS: usize = 40;

const HEADER: &str = "#version 460
#extension GL_EXT_control_flow_attributes : enable
#extension GL_EXT_scalar_block_layout : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#define ID gl_LocalInvocationIndex
#define WRAP(T, x) (fract((x) * T(0.0625)) * T(16) - T(8))
uint hash = ID;
";

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    writable: bool,
}

#[derive(Clone)]
struct Function {
    result: Type,
    /// Each with whether it is `inout`.
    params: Vec<(Type, bool)>,
    /// How many more calls of it the program may have. Each is inlined.
    calls_left: u32,
}

struct Generator {
    rng: Rng,
    text: String,
    /// The scalar types that this program favours.
    bases: Vec<Base>,
    structs: Vec<Vec<Type>>,
    functions: Vec<Function>,
    /// Those in scope.
    variables: Vec<Variable>,
    names: usize,
    /// Whether a buffer holds an aggregate with a `bool` in it.
    stores_booleans: bool,
}

pub fn case(seed: u64) -> Case {
    let Generator { text, stores_booleans, .. } = program(seed);
    // From SPIR-V 1.4, glslang copies such aggregates with an invalid `OpCopyLogical`.
    let version = if stores_booleans { "spirv=3" } else { "" };
    let directives = format!("seed={seed} $float=-8..8/1 plain {version}");
    Case {
        name: format!("generated/{seed}"),
        directives,
        source: Source::Text("comp".into(), text),
    }
}

fn program(seed: u64) -> Generator {
    let (bases, structs, functions, variables) = Default::default();
    let rng = Rng::with_seed(seed);
    let mut generator = Generator {
        rng,
        text: HEADER.into(),
        bases,
        structs,
        functions,
        variables,
        names: 0,
        stores_booleans: false,
    };
    generator.choose_types();
    generator.declare_memory();
    let private = generator.rng.usize(1..4);
    let private: Vec<_> = (0..private).map(|_| generator.declare_private()).collect();
    (0..generator.rng.usize(1..5)).for_each(|_| generator.function());
    generator.main(&private);
    generator
}

impl Generator {
    fn line(&mut self, text: impl AsRef<str>) {
        self.text.extend([text.as_ref(), "\n"]);
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    fn new_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn add_variable(&mut self, name: &str, ty: &Type, writable: bool) {
        self.variables.push(Variable { name: name.into(), ty: ty.clone(), writable });
    }

    /// A few scalar types that meet often serve better than all of them at once.
    fn choose_types(&mut self) {
        self.bases = vec![Base::Unsigned(32), Base::Signed(32), Base::Float(32), Base::Bool];
        for _ in 0..self.rng.usize(..5) {
            let bits = self.pick(&[8, 16, 32, 64]);
            let base =
                self.pick(&[Base::Signed(bits), Base::Unsigned(bits), Base::Float(bits.max(16))]);
            self.bases.push(base);
        }
        for _ in 0..self.rng.usize(1..3) {
            let members = (0..self.rng.usize(2..4)).map(|_| self.any_type(1)).collect();
            self.add_struct(members);
        }
    }

    fn add_struct(&mut self, members: Vec<Type>) -> Type {
        let fields: String =
            members.iter().enumerate().map(|(at, ty)| format!(" {ty} m{at};")).collect();
        let ty = Type::Struct(self.structs.len());
        self.line(format!("struct {ty} {{{fields} }};"));
        self.structs.push(members);
        ty
    }

    fn base(&mut self) -> Base {
        self.bases[self.rng.usize(..self.bases.len())]
    }

    fn any_type(&mut self, depth: u32) -> Type {
        match self.rng.u32(..if depth == 0 { 12 } else { 18 }) {
            0..8 => Type::Vector(self.base(), 1),
            8..12 => Type::Vector(self.base(), self.rng.usize(2..5)),
            12 => Type::Matrix(self.rng.usize(2..4), self.rng.usize(2..5)),
            13 | 14 if depth > 1 && !self.structs.is_empty() => {
                Type::Struct(self.rng.usize(..self.structs.len()))
            }
            _ => Type::Array(self.any_type(depth - 1).into(), self.rng.usize(2..5)),
        }
    }

    fn declare_memory(&mut self) {
        let [slot, constant, tile] = [2, 2, 1].map(|depth| self.any_type(depth));
        let (order, packing) =
            (self.pick(&["row_major", "column_major"]), self.pick(&["std140", "std430", "scalar"]));
        self.stores_booleans = [&slot, &constant].iter().any(|ty| self.contains(ty, &BOOL));
        let [first, second] = [0; 2].map(|_| Type::Vector(self.base(), 1));
        self.line(format!("layout(local_size_x = {INVOCATIONS}) in;"));
        self.line(format!("layout(push_constant) uniform Push {{ uint count; {first} knob; }};"));
        self.line(format!(
            "layout(binding = 0, {order}) uniform Constants {{ {constant} constant; }};"
        ));
        let slots = [("noise", UINT), ("other", second), ("slots", slot)];
        let arrays: String =
            slots.iter().map(|(name, ty)| format!(" {ty} {name}[{INVOCATIONS}];")).collect();
        self.line(format!("layout(binding = 1, {packing}, {order}) buffer Slots {{{arrays} }};"));
        self.line(format!(
            "layout(binding = 2) buffer Sums {{ uint total, hashes[{INVOCATIONS}]; }};"
        ));
        self.line(format!("shared {tile} tile[{INVOCATIONS}];"));
        for (name, ty) in
            [("ID", UINT), ("hash", UINT), ("count", UINT), ("knob", first), ("constant", constant)]
        {
            self.add_variable(name, &ty, false);
        }
        slots.iter().for_each(|(name, ty)| self.add_variable(&format!("{name}[ID]"), ty, true));
        let start = self.literal(&tile);
        self.line(format!("void clear_tile() {{ tile[ID] = {start}; }}"));
        self.add_variable("tile[ID]", &tile, true);
    }

    fn declare_private(&mut self) -> Variable {
        let (name, ty, writable) = (self.new_name(), self.any_type(2), !self.one_in(4));
        let (qualifier, value) = (if writable { "" } else { "const " }, self.literal(&ty));
        self.line(format!("{qualifier}{ty} {name} = {value};"));
        self.add_variable(&name, &ty, writable);
        Variable { name, ty, writable }
    }

    fn function(&mut self) {
        let (result, outer) = (self.any_type(2), self.variables.len());
        let params: Vec<_> =
            (0..self.rng.usize(..4)).map(|_| (self.any_type(2), self.one_in(3))).collect();
        let mut declared = Vec::new();
        for (ty, is_inout) in &params {
            let name = self.new_name();
            declared.push(format!("{}{ty} {name}", if *is_inout { "inout " } else { "" }));
            self.add_variable(&name, ty, true);
        }
        self.line(format!("{result} f{}({}) {{", self.functions.len(), declared.join(", ")));
        self.body(Some(&result));
        self.line("}");
        self.variables.truncate(outer);
        self.functions.push(Function { result, params, calls_left: 2 });
    }

    fn main(&mut self, private: &[Variable]) {
        self.line("void main() {\nclear_tile();");
        self.body(None);
        if self.one_in(2) {
            let tile = self
                .variables
                .iter()
                .find(|it| it.name == "tile[ID]")
                .expect("it is global")
                .ty
                .clone();
            let step = self.rng.usize(1..INVOCATIONS);
            self.line(format!(
                "barrier();\n{tile} passed = tile[(ID + {step}) % {INVOCATIONS}];\nbarrier();"
            ));
            self.line("tile[ID] = passed;");
            self.observe("passed", &tile);
        }
        for index in 0..self.functions.len() {
            if self.functions[index].calls_left == 2 {
                let (name, result, call) =
                    (self.new_name(), self.functions[index].result.clone(), self.call(index, 1));
                self.line(format!("{result} {name} = {call};"));
                self.observe(&name, &result);
            }
        }
        private.iter().for_each(|variable| self.observe(&variable.name, &variable.ty));
        self.line("hashes[ID] = hash;\n}");
    }
}

#[cfg(test)]
mod tests {
    use super::program;

    #[test]
    fn a_seed_gives_one_program_and_a_few_seeds_reach_every_construct() {
        assert_eq!(program(7).text, program(7).text);
        let all: String = (0..60).map(|seed| program(seed).text).collect();
        let constructs = "switch default: continue; do while [[unroll]] inout return struct mat \
            int8_t uint16_t int64_t float16_t float64_t barrier atomicAdd bitfieldInsert";
        constructs.split_whitespace().for_each(|word| assert!(all.contains(word), "{word}"));
    }
}
