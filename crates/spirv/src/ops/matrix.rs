//! Products of vectors and matrices, determinants and inverses. A matrix's scalars lie column by column.

use arrayvec::ArrayVec;
use sassafras_ir::Source;
use spirv::Op;

use crate::emit::{Emitter, calc};
use crate::error::{Result, ensure};
use crate::translator::Translator;
use crate::values::Operation;

#[derive(Clone)]
struct Matrix {
    columns: usize,
    rows: usize,
    scalars: ArrayVec<Source, 16>,
}

impl Matrix {
    fn at(&self, column: usize, row: usize) -> Source {
        self.scalars[column * self.rows + row]
    }

    fn from_fn(columns: usize, rows: usize, mut each: impl FnMut(usize, usize) -> Source) -> Self {
        Self {
            columns,
            rows,
            scalars: (0..columns * rows).map(|at| each(at / rows, at % rows)).collect(),
        }
    }

    fn transposed(&self) -> Self {
        Self::from_fn(self.rows, self.columns, |column, row| self.at(row, column))
    }

    /// The determinant of what is left in these columns and rows, expanded along the first row.
    fn determinant(&self, emit: &mut Emitter, columns: &[usize], rows: &[usize]) -> Source {
        let mut sum = self.at(columns[0], rows[0]);
        for (index, &column) in columns.iter().enumerate().filter(|_| columns.len() > 1) {
            let minor = self.determinant(emit, &without(columns, column), &rows[1..]);
            let term = calc!(emit, FMul({ self.at(column, rows[0]) }, minor));
            sum = match index {
                0 => term,
                2 => calc!(emit, FAdd(sum, term)),
                _ => calc!(emit, FSub(sum, term)),
            };
        }
        sum
    }

    fn cofactor(&self, emit: &mut Emitter, column: usize, row: usize) -> Source {
        let all = &[0, 1, 2, 3][..self.rows];
        let mut rows = without(all, row);
        // A rotation of three rows keeps the sign, and makes all 2 by 2 minors come from two pairs of rows.
        if self.rows == 4 && row >= 2 {
            rows.rotate_right(1);
        }
        let minor = self.determinant(emit, &without(all, column), &rows);
        if (column + row).is_multiple_of(2) { minor } else { calc!(emit, FNeg(minor)) }
    }
}

fn without(all: &[usize], gone: usize) -> ArrayVec<usize, 4> {
    all.iter().copied().filter(|&index| index != gone).collect()
}

impl Emitter {
    /// The sum of the products of at least one pair.
    pub fn dot(&mut self, pairs: impl IntoIterator<Item = (Source, Source)>) -> Source {
        let mut sum = None;
        for (x, y) in pairs {
            let product = calc!(self, FMul(x, y));
            sum = Some(sum.map_or(product, |sum: Source| calc!(self, FAdd(product, sum))));
        }
        sum.expect("a vector has a component")
    }
}

impl Translator<'_> {
    /// A matrix, or a vector as one column.
    fn matrix(&mut self, id: u32) -> Result<Matrix> {
        let value = self.value(id)?;
        let (columns, rows) = match self.types.shape(value.ty) {
            Some(shape) => shape,
            None => (1, self.vector(id)?.len()),
        };
        Ok(Matrix { columns, rows, scalars: self.values[value].iter().copied().collect() })
    }

    pub(super) fn linear_algebra(&mut self, operation: Operation) -> Result<()> {
        let first = self.matrix(operation.arg(0)?)?;
        if operation.op == Op::Transpose {
            return self.define(operation, &first.transposed().scalars);
        }
        let second = self.matrix(operation.arg(1)?)?;
        let (left, right) = match operation.op {
            Op::Dot | Op::VectorTimesMatrix => (first.transposed(), second),
            Op::OuterProduct => (first, second.transposed()),
            _ => (first, second),
        };
        ensure!(left.columns == right.rows, "the sizes of its operands do not match");
        let product = Matrix::from_fn(right.columns, left.rows, |column, row| {
            self.emit
                .dot((0..left.columns).map(|step| (left.at(step, row), right.at(column, step))))
        });
        self.define(operation, &product.scalars)
    }

    fn square_matrix(&mut self, id: u32) -> Result<Matrix> {
        let matrix = self.matrix(id)?;
        ensure!(matrix.columns == matrix.rows && matrix.rows > 1, "%{id} is not a square matrix");
        Ok(matrix)
    }

    pub(super) fn determinant(&mut self, operation: Operation) -> Result<()> {
        let matrix = self.square_matrix(operation.arg(0)?)?;
        let all = &[0, 1, 2, 3][..matrix.rows];
        let determinant = matrix.determinant(&mut self.emit, all, all);
        self.define(operation, &[determinant])
    }

    pub(super) fn inverse(&mut self, operation: Operation) -> Result<()> {
        let (matrix, emit) = (self.square_matrix(operation.arg(0)?)?, &mut self.emit);
        let size = matrix.rows;
        let cofactors =
            Matrix::from_fn(size, size, |column, row| matrix.cofactor(emit, column, row));
        let determinant =
            emit.dot((0..size).map(|column| (matrix.at(column, 0), cofactors.at(column, 0))));
        let scale = calc!(emit, Rcp(determinant));
        let inverse = Matrix::from_fn(size, size, |column, row| {
            calc!(emit, FMul({ cofactors.at(row, column) }, scale))
        });
        self.define(operation, &inverse.scalars)
    }
}
