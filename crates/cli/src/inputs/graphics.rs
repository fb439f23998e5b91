//! Vertices and fragments. Their data lists whole vertices or pixels, row by row.

use sassafras_ir::Type;
use sassafras_workload::{Attributes, Fragment, Work};
use serde::Deserialize;

use super::bind::Binder;
use super::data::{Data, claim};
use super::{Element, InputError, MAX_INVOCATIONS, Text};

const DEFAULT_DEPTH: f32 = 0.5;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fragments {
    width: u32,
    height: u32,
    depth: Option<Data>,
    inverse_w: Option<Data>,
}

/// How many values some data must have.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    items: usize,
    image: Option<[u32; 2]>,
}

impl Extent {
    pub fn image(width: u32, height: u32) -> Self {
        Self { items: width as usize * height as usize, image: Some([width, height]) }
    }
}

impl Binder<'_> {
    pub fn vertices(&mut self, text: Text, instance: Option<Text>) -> Result<Work, InputError> {
        let extent = Extent { items: text.parse::<u32>()? as usize, image: None };
        let vertices = self.attributes(text, extent)?;
        Ok(Work::Vertices { first: 0, instance: instance.map_or(Ok(0), Text::parse)?, vertices })
    }

    pub fn fragments(&mut self, text: Text) -> Result<Work, InputError> {
        let Fragments { width, height, depth, inverse_w } = text.parse()?;
        if width % 2 != 0 || height % 2 != 0 {
            return Err(
                text.refuse("fragments run in blocks of 2 by 2, so both sides must be even")
            );
        }
        let extent = Extent::image(width, height);
        let mut inputs = self.attributes(text, extent)?;
        let mut channel = |data: Option<Data>, default| match data {
            Some(data) => self.floats(text, &data, extent, 1),
            None => Ok(vec![default; extent.items]),
        };
        let (depth, inverse_w) = (channel(depth, DEFAULT_DEPTH)?, channel(inverse_w, 1.0)?);
        let columns = width as usize / 2;
        let quads = (0..extent.items / 4).map(|quad| {
            std::array::from_fn(|corner| {
                let (x, y) = (quad % columns * 2 + corner % 2, quad / columns * 2 + corner / 2);
                let at = y * width as usize + x;
                let coord = [x as f32 + 0.5, y as f32 + 0.5, depth[at], inverse_w[at]];
                Fragment::new(coord, std::mem::take(&mut inputs[at]))
            })
        });
        Ok(Work::Quads(quads.collect()))
    }

    fn attributes(&mut self, size: Text, extent: Extent) -> Result<Vec<Attributes>, InputError> {
        if extent.items > MAX_INVOCATIONS as usize {
            return Err(size.refuse(format!("a run has at most {MAX_INVOCATIONS} of these")));
        }
        let inputs = &self.shader.inputs;
        let locations =
            inputs.iter().map(|input| usize::from(input.location) + 1).max().unwrap_or(0);
        claim(&mut self.room, extent.items * locations * 16).map_err(|why| size.refuse(why))?;
        let mut all = vec![vec![[0; 4]; locations]; extent.items];
        for input in inputs {
            let (text, data) = self.data(&input.name)?;
            let components = input.components.into();
            let words = self.words(text, &data, extent, input.ty, components)?;
            for (attributes, value) in all.iter_mut().zip(words.chunks(components)) {
                attributes[usize::from(input.location)][input.component.into()..][..components]
                    .copy_from_slice(value);
            }
        }
        Ok(all)
    }

    pub fn floats(
        &mut self,
        text: Text,
        data: &Data,
        extent: Extent,
        components: usize,
    ) -> Result<Vec<f32>, InputError> {
        let words = self.words(text, data, extent, Type::F32, components)?;
        Ok(words.into_iter().map(f32::from_bits).collect())
    }

    fn words(
        &mut self,
        text: Text,
        data: &Data,
        Extent { items, image }: Extent,
        ty: Type,
        components: usize,
    ) -> Result<Vec<u32>, InputError> {
        let (bytes, element) = self.bytes(text, data, image)?;
        if element.bytes() != 4 || (element == Element::F32) != (ty == Type::F32) {
            return Err(text.refuse(format!("this must be made of {ty}, not {element:?}")));
        }
        if bytes.len() != items * components * 4 {
            let (wanted, given) = (items * components, bytes.len() as f64 / 4.0);
            let message =
                format!("this needs {items} x {components} = {wanted} values, not {given}");
            return Err(text.refuse(message));
        }
        Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }
}
