//! Expressions of a given type.

use super::Generator;
use super::types::{BOOL, Base, FLOAT, Type, UINT};
use crate::number::Scalar;

/// In a pattern, `@` is an operand of the result's type, `T` that type, and `#` any `uint`.
#[rustfmt::skip]
const INTEGER: &[&str] = &[
    "T(@ + @)", "T(@ + @)", "T(@ - @)", "T(@ * @)", "T(@ * @ + @)", "T(@ & @)", "T(@ | @)", "T(@ ^ @)", "T(~@)",
    "T(-@)", "min(@, @)", "max(@, @)", "T(@ / T((@ & T(63)) + T(1)))", "T(@ / T(7))", "T(@ / T(8))",
    "T(T(@ & T(127)) % T((@ & T(31)) + T(1)))", "clamp(@, T(3), T(100))",
];
const UNSIGNED: &[&str] =
    &["T(@ / T(@ | T(1)))", "T(@ % T(@ | T(2)))", "T(@ % T(10))", "T(@ % T(16))"];
const SIGNED: &[&str] = &["abs(@)", "sign(@)", "T(@ / T(-3))"];
#[rustfmt::skip]
const WORD: &[&str] = &[
    "T(bitCount(@))", "T(findLSB(@))",
    // Lavapipe is off by one for a negative power of two that comes straight from a float, so nothing
    // comes straight here. A test of features states those results.
    "T(findMSB(@ ^ T(ID)))",
    "bitfieldReverse(@)", "bitfieldExtract(@, 8, 8)",
    "bitfieldExtract(@, int(# & 15u), int(# % 17u))", "bitfieldInsert(@, @, int(# & 15u), int(# % 17u))",
];
#[rustfmt::skip]
const FLOATING: &[&str] = &[
    "WRAP(T, @ + @)", "WRAP(T, @ - @)", "WRAP(T, @ * @)", "WRAP(T, @ * @ + @)", "WRAP(T, fma(@, @, -@))", "(-@)",
    "abs(@)", "sign(@)", "min(@, @)", "max(@, @)", "clamp(@, T(-3), T(5))", "clamp(@, T(0), T(1))", "step(@, @)",
    "floor(@ * T(0.25))", "ceil(@ * T(0.5))", "trunc(@ * T(0.75))",
    // Lavapipe rounds some f64 ties to odd, so there are none here. A test of features states them.
    "roundEven(@ * T(0.5) + T(0.25))", "floor(mix(@, @, T(0.25)))",
];
const LOGICAL: &[&str] = &["(@ && @)", "(@ || @)", "(@ ^^ @)", "(!@)", "(@ == @)"];
const COMPARISONS: [(&str, &str); 6] = [
    ("==", "equal"),
    ("!=", "notEqual"),
    ("<", "lessThan"),
    ("<=", "lessThanEqual"),
    (">", "greaterThan"),
    (">=", "greaterThanEqual"),
];

impl Generator {
    pub fn literal(&mut self, ty: &Type) -> String {
        let Type::Vector(base, 1) = *ty else { return self.construct(ty, &mut Self::literal) };
        match base {
            Base::Bool => self.rng.bool().to_string(),
            Base::Float(_) => format!("{ty}({})", self.rng.i32(-8..=8)),
            _ => {
                let bits = Scalar::Unsigned(base.bits())
                    .draw("any", 0, &mut self.rng)
                    .expect("it is a pattern");
                format!("{ty}({bits:#x}{})", if base.bits() == 64 { "ul" } else { "u" })
            }
        }
    }

    fn construct(&mut self, ty: &Type, part: &mut dyn FnMut(&mut Self, &Type) -> String) -> String {
        let types = match ty {
            Type::Vector(base, length) => vec![Type::Vector(*base, 1); *length],
            Type::Matrix(columns, rows) => vec![Type::Vector(FLOAT, *rows); *columns],
            Type::Array(element, length) => vec![(**element).clone(); *length],
            Type::Struct(index) => self.structs[*index].clone(),
        };
        format!("{ty}({})", types.iter().map(|ty| part(self, ty)).collect::<Vec<_>>().join(", "))
    }

    pub fn expression(&mut self, ty: &Type, depth: u32) -> String {
        if depth == 0 || self.one_in(5) {
            let place = if self.one_in(6) { None } else { self.place(ty, false, depth) };
            return place.unwrap_or_else(|| self.literal(ty));
        }
        let callable = self.functions.iter().position(|it| it.result == *ty && it.calls_left > 0);
        match (self.rng.u32(..10), ty) {
            (0 | 1, _) if callable.is_some() => self.call(callable.unwrap_or_default(), depth - 1),
            // Before SPIR-V 1.4, glslang chooses between arrays with an invalid `OpSelect`.
            (2, _) if !matches!(ty, Type::Array(..)) => format!(
                "({} ? {})",
                self.expression(&BOOL, depth - 1),
                self.fill("@ : @", ty, depth)
            ),
            (3, Type::Vector(base, length)) => self.rearranged(*base, *length, depth),
            (4, Type::Vector(base, length)) => self.converted(*base, *length, depth),
            (_, Type::Vector(Base::Bool, length)) => self.boolean(*length, depth),
            (_, Type::Vector(base @ Base::Float(_), length)) => self.float(*base, *length, depth),
            (_, Type::Vector(base, length)) => self.integer(*base, *length, depth),
            (3..7, &Type::Matrix(columns, rows)) => self.matrix(columns, rows, depth),
            (3..7, _) => self.place(ty, false, depth).unwrap_or_else(|| self.literal(ty)),
            _ => self.construct(ty, &mut |it, ty| it.expression(ty, (depth - 1).min(1))),
        }
    }

    fn fill(&mut self, pattern: &str, ty: &Type, depth: u32) -> String {
        let mut text = String::new();
        for symbol in pattern.chars() {
            match symbol {
                '@' => text += &self.expression(ty, depth - 1),
                '#' => text += &self.expression(&UINT, depth - 1),
                'T' => text += &ty.to_string(),
                _ => text.push(symbol),
            }
        }
        text
    }

    pub fn call(&mut self, index: usize, depth: u32) -> String {
        self.functions[index].calls_left -= 1;
        let mut arguments = Vec::new();
        for (ty, is_inout) in self.functions[index].params.clone() {
            let argument = if is_inout {
                self.place(&ty, true, depth)
            } else {
                Some(self.expression(&ty, depth))
            };
            match argument {
                Some(argument) => arguments.push(argument),
                None => return self.literal(&self.functions[index].result.clone()),
            }
        }
        format!("f{index}({})", arguments.join(", "))
    }

    /// A swizzle, a vector of scalars, or a choice by component.
    fn rearranged(&mut self, base: Base, length: usize, depth: u32) -> String {
        let (ty, other) = (Type::Vector(base, length), self.rng.usize(2..5));
        match self.rng.u32(..3) {
            0 => {
                let swizzle: String =
                    (0..length).map(|_| self.pick(&['x', 'y', 'z', 'w'][..other])).collect();
                format!("{}.{swizzle}", self.expression(&Type::Vector(base, other), depth - 1))
            }
            1 => self.construct(&ty, &mut |it, ty| it.expression(ty, depth - 1)),
            _ => format!(
                "mix({}, {})",
                self.fill("@, @", &ty, depth),
                self.expression(&Type::Vector(Base::Bool, length), depth - 1)
            ),
        }
    }

    fn converted(&mut self, to: Base, length: usize, depth: u32) -> String {
        let from = self.base();
        let (ty, source) = (Type::Vector(to, length), Type::Vector(from, length));
        let pattern = match (from, to) {
            (Base::Float(_), Base::Unsigned(_)) => "abs(@)",
            (Base::Signed(_), Base::Float(_)) => "T(T(@ & T(15)) - T(8))",
            (Base::Unsigned(_), Base::Float(_)) => "T(@ & T(7))",
            _ => "@",
        };
        format!("{ty}({})", self.fill(pattern, &source, depth))
    }

    fn integer(&mut self, base: Base, length: usize, depth: u32) -> String {
        let (ty, bits) = (Type::Vector(base, length), base.bits());
        let amount = if self.one_in(2) {
            self.rng.u32(..bits).to_string()
        } else {
            format!("(# & {}u)", bits - 1)
        };
        let pattern = match (self.rng.u32(..10), base) {
            (0 | 1, _) => format!("T(@ {} {amount})", self.pick(&["<<", ">>"])),
            (2, Base::Signed(_)) => self.pick(SIGNED).into(),
            (2, _) => self.pick(UNSIGNED).into(),
            (3, _) if bits == 32 => self.pick(WORD).into(),
            (4, _) if bits > 8 && length == 1 => {
                let halves = self.expression(&Type::Vector(Base::Unsigned(bits / 2), 2), depth - 1);
                return format!("{ty}(pack{bits}({halves}))");
            }
            _ => self.pick(INTEGER).into(),
        };
        self.fill(&pattern, &ty, depth)
    }

    fn float(&mut self, base: Base, length: usize, depth: u32) -> String {
        let (ty, other) = (Type::Vector(base, length), self.rng.usize(2..5));
        let vector = |it: &mut Self| it.expression(&Type::Vector(base, other), depth - 1);
        let matrix =
            |it: &mut Self, columns, rows| it.expression(&Type::Matrix(columns, rows), depth - 1);
        let product = match (self.rng.u32(..8), length) {
            (0, 1) => format!("dot({}, {})", vector(self), vector(self)),
            (0, 2..) if base == FLOAT => {
                format!("{} * {}", matrix(self, other, length), vector(self))
            }
            (1, 2..) if base == FLOAT => {
                format!("{} * {}", vector(self), matrix(self, length, other))
            }
            (1, 1) if base == FLOAT => {
                format!("determinant({})", matrix(self, other.min(3), other.min(3)))
            }
            (2, 3) => self.fill("cross(@, @)", &ty, depth),
            _ => {
                let pattern = self.pick(FLOATING);
                return self.fill(pattern, &ty, depth);
            }
        };
        format!("WRAP({ty}, {product})")
    }

    /// These keep every element in range.
    fn matrix(&mut self, columns: usize, rows: usize, depth: u32) -> String {
        let mut operand = |ty: Type| self.expression(&ty, depth - 1);
        let signs = |it: &mut dyn FnMut(Type) -> String, length| {
            format!("sign({})", it(Type::Vector(FLOAT, length)))
        };
        match (columns + rows + depth as usize) % 3 {
            0 => format!("transpose({})", operand(Type::Matrix(rows, columns))),
            1 => format!(
                "outerProduct({}, {})",
                operand(Type::Vector(FLOAT, rows)),
                signs(&mut operand, columns)
            ),
            _ => format!("({} * mat{columns}(-1))", operand(Type::Matrix(columns, rows))),
        }
    }

    fn boolean(&mut self, length: usize, depth: u32) -> String {
        let ((operator, function), base) = (self.pick(&COMPARISONS), self.base());
        match (base, length, self.rng.u32(..8)) {
            (Base::Bool, 2.., _) => self.fill("not(@)", &Type::Vector(base, length), depth),
            (Base::Bool, 1, _) | (_, 1, 0) => {
                let pattern = self.pick(LOGICAL);
                self.fill(pattern, &BOOL, depth)
            }
            (_, 1, 1) => {
                let (pattern, ty) = (
                    self.pick(&["any(@)", "all(@)"]),
                    Type::Vector(Base::Bool, self.rng.usize(2..5)),
                );
                self.fill(pattern, &ty, depth)
            }
            (_, 1, 2) => self.fill("((@ & 3u) != 0u)", &UINT, depth),
            (_, 1, _) => self.fill(&format!("(@ {operator} @)"), &Type::Vector(base, 1), depth),
            _ => {
                let operands = self.fill("@, @", &Type::Vector(base, length), depth);
                format!("{function}({operands})")
            }
        }
    }
}
