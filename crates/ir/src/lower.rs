//! Operations that the builder makes out of several others.

use arrayvec::ArrayVec;

use crate::Arith::*;
use crate::{Bits, Builder, Dim, Image, ImageArgs, ImageOp, Source, Type};

type Vector = ArrayVec<Source, 3>;

impl Builder {
    /// A float's bits: a `U64` for an `F64`, and else a `U32`. Any other value stays as it is.
    pub fn to_bits(&mut self, value: impl Into<Source>) -> Source {
        let value = value.into();
        match self.type_of(value) {
            Type::F16 => self.binary(PackHalves, value, Source::Const(Type::F16, Bits(0))).into(),
            Type::F32 => self.unary(FloatBits, value).into(),
            Type::F64 => self.unary(DoubleBits, value).into(),
            _ => value,
        }
    }

    /// The inverse of [`Self::to_bits`].
    pub fn with_bits(&mut self, ty: Type, bits: impl Into<Source>) -> Source {
        match ty {
            Type::F16 => self.unary(LowHalf, bits).into(),
            Type::F32 => self.unary(BitsToFloat, bits).into(),
            Type::F64 => self.unary(BitsToDouble, bits).into(),
            _ => bits.into(),
        }
    }

    /// A float as one of the float type `ty`.
    pub fn convert_float(&mut self, ty: Type, value: impl Into<Source>) -> Source {
        let value = value.into();
        match ty {
            _ if self.type_of(value) == ty => value,
            Type::F16 => self.unary(ToF16, value).into(),
            Type::F64 => self.unary(ToF64, value).into(),
            _ => self.unary(ToF32, value).into(),
        }
    }

    /// The level of detail that Vulkan's "Scale Factor Operation" gives, with no anisotropy.
    pub(crate) fn level_from_gradients(&mut self, image: Image, args: ImageArgs<Source>) -> Source {
        let query = Image::new(ImageOp::Size, image.dim, image.array);
        let size =
            self.image(query, Type::U32, ImageArgs { handle: args.handle, ..ImageArgs::default() });
        let (along_x, along_y) = args.lod.split_at(args.lod.len() / 2);
        let [x, y] = [along_x, along_y].map(|gradient| {
            let steps = match (image.dim, args.coordinates, gradient) {
                (Dim::Cube, &[x, y, z], &[dx, dy, dz]) => {
                    self.steps_on_face([x, y, z], [dx, dy, dz])
                }
                _ => gradient.iter().copied().take(3).collect(),
            };
            steps.into_iter().zip(&size).fold(0.0_f32.into(), |sum: Source, (step, &side)| {
                let side = self.unary(UToF, side);
                let texels = self.binary(FMul, step, side);
                self.ternary(FFma, texels, texels, sum).into()
            })
        });
        let longest_squared = self.binary(FMax, x, y);
        let twice = self.unary(Log2, longest_squared);
        let level = self.binary(FMul, twice, 0.5_f32);
        args.min_lod.iter().fold(level, |level, &least| self.binary(FMax, level, least)).into()
    }

    /// How the two coordinates on a cube's face change, up to their signs, as `direction` does by `change`.
    fn steps_on_face(&mut self, direction: [Source; 3], change: [Source; 3]) -> Vector {
        let [x, y, z] = direction.map(|along| self.unary(FAbs, along));
        let y_over_x = self.binary(FGe, y, x);
        let larger = self.binary(FMax, x, y);
        let z_is_major = self.binary(FGe, z, larger);
        let [[major, s, t], [d_major, ds, dt]] = [direction, change].map(|[x, y, z]| {
            let first = self.ternary(Select, y_over_x, y, x);
            let minor = self.ternary(Select, y_over_x, x, y);
            let major = self.ternary(Select, z_is_major, z, first);
            [major, minor, self.ternary(Select, z_is_major, first, z)]
        });
        // The face's coordinate is s / (2 major) + 1/2, and this is the quotient rule.
        let inverse = self.unary(Rcp, major);
        let half_inverse = self.binary(FMul, inverse, 0.5_f32);
        let growth = self.binary(FMul, d_major, inverse);
        let steps = [(s, ds), (t, dt)].map(|(along, step)| {
            let drift = self.binary(FMul, along, growth);
            let net = self.binary(FSub, step, drift);
            self.binary(FMul, net, half_inverse).into()
        });
        steps.into_iter().collect()
    }
}
