//! The types of a generated program, and their names in GLSL.

use std::fmt;

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Bool,
    Signed(u32),
    Unsigned(u32),
    Float(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// With one component it is a scalar.
    Vector(Base, usize),
    /// Of `float`s: columns, then rows.
    Matrix(usize, usize),
    Array(Box<Type>, usize),
    /// Its position among the program's structs.
    Struct(usize),
}

pub const BOOL: Type = Type::Vector(Base::Bool, 1);
pub const UINT: Type = Type::Vector(Base::Unsigned(32), 1);
pub const FLOAT: Base = Base::Float(32);

impl Base {
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Signed(bits) | Self::Unsigned(bits) | Self::Float(bits) => bits,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Signed(_) | Self::Unsigned(_))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Vector(Base::Bool, 1) => write!(f, "bool"),
            Self::Vector(Base::Signed(bits), 1) => write!(f, "int{bits}_t"),
            Self::Vector(Base::Unsigned(bits), 1) => write!(f, "uint{bits}_t"),
            Self::Vector(Base::Float(bits), 1) => write!(f, "float{bits}_t"),
            Self::Vector(Base::Bool, length) => write!(f, "bvec{length}"),
            Self::Vector(Base::Signed(bits), length) => write!(f, "i{bits}vec{length}"),
            Self::Vector(Base::Unsigned(bits), length) => write!(f, "u{bits}vec{length}"),
            Self::Vector(Base::Float(bits), length) => write!(f, "f{bits}vec{length}"),
            Self::Matrix(columns, rows) => write!(f, "mat{columns}x{rows}"),
            Self::Struct(index) => write!(f, "S{index}"),
            // The outermost length comes first.
            Self::Array(element, length) => {
                let inner = element.to_string();
                let (name, lengths) = inner.split_at(inner.find('[').unwrap_or(inner.len()));
                write!(f, "{name}[{length}]{lengths}")
            }
        }
    }
}
