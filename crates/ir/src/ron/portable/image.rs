//! Operations on images. All take the same fields, and refuse those that do not apply.

use arrayvec::ArrayVec;

use super::{Reader, Span};
use crate::ron::Parsed;
use crate::ron::node::Node;
use crate::ron::words::IMAGE_SHAPES;
use crate::{Dim, Image, ImageArgs, ImageOp, Lod, Offsets, Op, Problem, Source, Type};

pub(super) const IMAGE_OPERATIONS: [&str; 10] = [
    "Sample",
    "Gather",
    "Fetch",
    "ImageSize",
    "ImageLevels",
    "ImageSamples",
    "QueryLod",
    "ImageLoad",
    "ImageStore",
    "ImageAtomic",
];

/// The fields after `texture`: first those that are operands, then those that are words.
const FIELDS: [&str; 15] = [
    "coordinates",
    "level",
    "layer",
    "sample",
    "bias",
    "gradients",
    "min_level",
    "offset",
    "reference",
    "value",
    "shape",
    "type",
    "channel",
    "operation",
    "sharing",
];

/// What each role of [`ImageArgs`] is called in messages.
const ROLES: [&str; 9] = [
    "texture",
    "coordinates",
    "layer",
    "sample",
    "level",
    "min_level",
    "offset",
    "reference",
    "value",
];

impl<'a> Reader<'a, '_> {
    pub fn image(&mut self, node: Node<'a>) -> Parsed<()> {
        let ([texture], fields) = node.fields(["texture"], FIELDS)?;
        let [coordinates, level, layer, sample, bias, gradients, fields @ ..] = fields;
        let [min_level, offset, reference, data, shape, ty, channel, operation, sharing] = fields;
        let (dim, array) =
            shape.map_or(Ok((Dim::D2, false)), |shape| shape.choice("shape", IMAGE_SHAPES))?;
        let mut image = Image::new(read_op(node, channel, operation)?, dim, array);
        let mut levels = [(level, Lod::Explicit), (bias, Lod::Bias), (gradients, Lod::Gradients)]
            .into_iter()
            .filter_map(|(node, lod)| Some((node?, lod)));
        let (lod, kind) = levels.next().unzip();
        if let Some((second, _)) = levels.next() {
            return Err(second.refuse("only one of `level`, `bias` and `gradients` can be given"));
        }
        image.lod =
            kind.unwrap_or(if image.op == ImageOp::Sample { Lod::Implicit } else { image.lod });
        (image.min_lod, image.compare) = (min_level.is_some(), reference.is_some());
        image.sharing = sharing.map_or(Ok(image.sharing), |node| node.variant("sharing"))?;

        let nodes =
            [Some(texture), coordinates, layer, sample, lod, min_level, offset, reference, data];
        let (start, mut values) = (self.stack.len(), ArrayVec::<Span, 9>::new());
        for (at, node) in nodes.into_iter().enumerate() {
            values.push(match node {
                Some(node) if ROLES[at] == "level" && node.head() == "Base" && level.is_some() => {
                    image.lod = node.args([]).map(|[]| Lod::Zero)?;
                    0..0
                }
                Some(node) => self.value(node)?,
                None => 0..0,
            });
        }
        let [.., offsets, _, data] = &values[..] else { unreachable!("there are nine roles") };
        image.offsets = match offsets.len() {
            0 => Offsets::None,
            8 => Offsets::Four,
            _ => Offsets::One,
        };
        let usual = if image.op == ImageOp::Store
            || image.data_types().contains(&Type::U64) && !data.is_empty()
        {
            self.common_type(data.clone())
        } else {
            image.data_types()[0]
        };
        let ty = ty.map_or(Ok(usual), |ty| {
            ty.choice("type", &[("F32", Type::F32), ("U32", Type::U32), ("U64", Type::U64)])
        })?;
        self.check_image(node, image)?;
        for (((wanted, count), value), (role, given)) in
            image.operand_shapes(ty).into_iter().zip(&values).zip(ROLES.into_iter().zip(nodes))
        {
            match given {
                None if count > 0 => return Err(node.refuse(format!("`{role}` is missing"))),
                Some(given) if value.len() != count => {
                    return Err(wrong_count(given, role, wanted, count));
                }
                _ => self.pass(node, value, wanted, count)?,
            }
        }
        self.stack.truncate(start);
        self.emit_image(node, image, ty)
    }

    fn check_image(&self, node: Node, image: Image) -> Parsed<()> {
        // The builder turns gradients into a level where it must.
        let as_written = if image.lod == Lod::Gradients && image.op == ImageOp::Sample {
            image.with_lod(Lod::Bias)
        } else {
            image
        };
        as_written.refusal().map_or(Ok(()), |reason| Err(node.refuse(reason)))
    }

    fn emit_image(&mut self, node: Node<'a>, image: Image, ty: Type) -> Parsed<()> {
        if image.lod != Lod::Gradients || image.has_native_gradients() {
            return self.emit(node, Op::Image(image), ty, image.result_count());
        }
        self.begin_instruction(node)?;
        let before = self.builder.shader.function.operands.len();
        let args: ImageArgs<Source> = image.split(&self.args);
        for value in self.builder.image(image, ty, args) {
            self.push(node, value);
        }
        self.args.clear();
        self.spend(node, self.builder.shader.function.operands.len() - before)
    }
}

fn read_op(node: Node, channel: Option<Node>, operation: Option<Node>) -> Parsed<ImageOp> {
    let stray = channel
        .filter(|_| node.text() != "Gather")
        .or(operation.filter(|_| node.text() != "ImageAtomic"));
    if let Some(stray) = stray {
        return Err(stray.refuse(format!("`{}` does not take this", node.text())));
    }
    Ok(match node.text() {
        "Sample" => ImageOp::Sample,
        "Gather" => ImageOp::Gather(channel.map_or(Ok(0), Node::integer)?),
        "Fetch" => ImageOp::Fetch,
        "ImageSize" => ImageOp::Size,
        "ImageLevels" => ImageOp::Levels,
        "ImageSamples" => ImageOp::Samples,
        "QueryLod" => ImageOp::QueryLod,
        "ImageLoad" => ImageOp::Load,
        "ImageStore" => ImageOp::Store,
        _ => ImageOp::Atomic(
            operation
                .ok_or_else(|| node.refuse("`operation` is missing"))?
                .variant("atomic operation")?,
        ),
    })
}

fn wrong_count(node: Node, role: &str, ty: Type, count: usize) -> Problem {
    node.refuse(match count {
        0 => format!("this operation, on an image of this shape, takes no `{role}`"),
        _ => format!("here `{role}` must be {count} of {ty}"),
    })
}
