//! The geometric functions, each by the formula that defines it.

use sassafras_ir::Source;
use spirv::GlslStd450Op as Glsl;

use crate::emit::{Emitter, calc};
use crate::error::{Result, ensure};
use crate::translator::Translator;
use crate::values::{Operation, Vector};

impl Translator<'_> {
    pub(super) fn geometry(&mut self, op: Glsl, operation: Operation) -> Result<()> {
        let result: Vector = match op {
            Glsl::Length | Glsl::Normalize => {
                let ([x], emit) = (self.vectors(operation)?, &mut self.emit);
                if op == Glsl::Length { length(emit, &x) } else { normalize(emit, &x) }
            }
            Glsl::FaceForward => {
                let ([normal, incident, reference], emit) =
                    (self.vectors(operation)?, &mut self.emit);
                let faces = calc!(emit, FLt({ dot(emit, &reference, &incident) }, 0.0));
                normal.into_iter().map(|x| calc!(emit, Select(faces, x, FNeg(x)))).collect()
            }
            Glsl::Refract => {
                let ([incident, normal], ratio) =
                    (self.vectors(operation)?, self.scalar(operation.arg(2)?)?);
                refract(&mut self.emit, &incident, &normal, ratio)
            }
            _ => {
                let ([a, b], emit) = (self.vectors(operation)?, &mut self.emit);
                ensure!(op != Glsl::Cross || a.len() == 3, "it needs vectors of three components");
                of_two(emit, op, &a, &b)
            }
        };
        self.define(operation, &result)
    }
}

fn dot(emit: &mut Emitter, a: &[Source], b: &[Source]) -> Source {
    emit.dot(a.iter().copied().zip(b.iter().copied()))
}

fn length(emit: &mut Emitter, vector: &[Source]) -> Vector {
    let length = match *vector {
        [x] => calc!(emit, FAbs(x)),
        _ => calc!(emit, Sqrt({ dot(emit, vector, vector) })),
    };
    [length].into_iter().collect()
}

fn normalize(emit: &mut Emitter, vector: &[Source]) -> Vector {
    let scale = calc!(emit, Rsqrt({ dot(emit, vector, vector) }));
    vector.iter().map(|&x| calc!(emit, FMul(x, scale))).collect()
}

/// `Distance`, `Cross` or `Reflect`.
fn of_two(emit: &mut Emitter, op: Glsl, a: &[Source], b: &[Source]) -> Vector {
    let pairs = a.iter().copied().zip(b.iter().copied());
    match op {
        Glsl::Distance => {
            let difference: Vector = pairs.map(|(x, y)| calc!(emit, FSub(x, y))).collect();
            length(emit, &difference)
        }
        Glsl::Cross => {
            let component = |(i, j): (usize, usize)| {
                calc!(emit, FSub(FMul({ a[i] }, { b[j] }), FMul({ a[j] }, { b[i] })))
            };
            [(1, 2), (2, 0), (0, 1)].into_iter().map(component).collect()
        }
        _ => {
            let twice = calc!(emit, FMul({ dot(emit, a, b) }, 2.0));
            pairs
                .map(|(incident, normal)| calc!(emit, FSub(incident, FMul(twice, normal))))
                .collect()
        }
    }
}

fn refract(emit: &mut Emitter, incident: &[Source], normal: &[Source], ratio: Source) -> Vector {
    let ratio = emit.convert_float(ratio, emit.type_of(incident[0]));
    let cosine = dot(emit, normal, incident);
    let k = calc!(emit, FSub(1.0, FMul(FMul(ratio, ratio), FSub(1.0, FMul(cosine, cosine)))));
    let (is_reflected, bend) =
        (calc!(emit, FLt(k, 0.0)), calc!(emit, FAdd(FMul(ratio, cosine), Sqrt(k))));
    let component = |(&i, &n): (&Source, &Source)| {
        calc!(emit, Select(is_reflected, 0.0, FSub(FMul(ratio, i), FMul(bend, n))))
    };
    incident.iter().zip(normal).map(component).collect()
}
