//! Textures and samplers.

use sassafras_workload::{
    Arg, Compare, Filter, Format, Number, SAMPLER_SHIFT, Sampler, Shape, Texture, Wrap,
    sampler_handle, texture_handle,
};
use serde::Deserialize;

use super::bind::Binder;
use super::data::{Data, claim};
use super::graphics::Extent;
use super::{Buffer, Element, InputError, Text};

const MAX_SIDE: u32 = 16384;
const MAX_BUFFER_TEXELS: u32 = 1 << 27;
const MAX_SAMPLES: u32 = 16;
/// As many as a handle can name.
const MAX_SAMPLERS: usize = (u32::MAX >> SAMPLER_SHIFT) as usize;

#[derive(Deserialize)]
#[serde(rename = "Texture", deny_unknown_fields)]
struct Image {
    width: u32,
    height: Option<u32>,
    depth: Option<u32>,
    shape: Option<Shape>,
    layers: Option<u32>,
    levels: Option<u32>,
    samples: Option<u32>,
    format: Option<Format>,
    texels: Option<Data>,
    mipmaps: Option<bool>,
    filter: Option<Filter>,
    wrap: Option<Wrap>,
    compare: Option<Compare>,
}

#[derive(Deserialize)]
#[serde(rename = "Sampler", deny_unknown_fields)]
struct SamplerText {
    filter: Option<Filter>,
    wrap: Option<Wrap>,
    compare: Option<Compare>,
}

impl From<SamplerText> for Sampler {
    fn from(SamplerText { filter, wrap, compare }: SamplerText) -> Self {
        let plain = Self::new(filter.unwrap_or(Filter::Linear), wrap.unwrap_or(Wrap::Repeat));
        Self { compare: compare.unwrap_or(plain.compare), ..plain }
    }
}

impl<'a> Binder<'a> {
    pub fn image_arg(&mut self, name: &'a str) -> Result<Arg, InputError> {
        let handle = self.handle(name)?;
        Ok(if handle >> SAMPLER_SHIFT == 0 {
            Arg::Texture(handle as usize - 1)
        } else {
            Arg::Bits32(handle)
        })
    }

    pub fn handle(&mut self, name: &'a str) -> Result<u32, InputError> {
        if let Some(&handle) = self.handles.get(name) {
            return Ok(handle);
        }
        let text = self.arg(name, "Texture(width: 1, height: 1, texels: F32([1, 1, 1, 1]))")?;
        let handle = if text.ron.trim_start().starts_with("Sampler") {
            let samplers = &mut self.bound.workload.samplers;
            if samplers.len() == MAX_SAMPLERS {
                return Err(text.refuse(format!("a run has at most {MAX_SAMPLERS} samplers")));
            }
            samplers.push(text.parse::<SamplerText>()?.into());
            sampler_handle(samplers.len() - 1)
        } else {
            let texture = self.texture(text, text.parse()?)?;
            self.bound
                .textures
                .push(Buffer { name: name.into(), element: element(texture.format) });
            self.bound.workload.textures.push(texture);
            texture_handle(self.bound.textures.len() - 1)
        };
        self.handles.insert(name, handle);
        Ok(handle)
    }

    fn texture(&mut self, text: Text, image: Image) -> Result<Texture, InputError> {
        let mut texture = image.without_texels().map_err(|why| text.refuse(why))?;
        let is_plain = image.format.is_none()
            && texture.shape == Shape::D2
            && [image.layers, image.levels, image.samples] == [None; 3];
        let size = texture.level_start(texture.levels);
        match &image.texels {
            Some(texels) if is_plain => return self.colours(text, texels, &texture, image.mipmaps != Some(false)),
            _ if image.mipmaps.is_some() => return Err(text.refuse("`mipmaps` is for the `texels` of a 2D texture with no `format`, `layers`, `levels` or `samples`")),
            Some(texels) => texture.bytes = self.bytes(text, texels, Some([texture.size[0], texture.size[1]]))?.0,
            None => {
                claim(&mut self.room, size).map_err(|why| text.refuse(why))?;
                texture = texture.zeroed();
            }
        }
        match texture.bytes.len() {
            given if given != size => {
                Err(text.refuse(format!("these texels take {size} bytes, not {given}")))
            }
            _ => Ok(texture),
        }
    }

    /// A 2D texture from the colours of level 0.
    fn colours(
        &mut self,
        text: Text,
        texels: &Data,
        like: &Texture,
        has_mipmaps: bool,
    ) -> Result<Texture, InputError> {
        let [width, height, _] = like.size;
        let floats = self.floats(text, texels, Extent::image(width, height), 4)?;
        let mut levels = vec![floats.as_chunks().0.to_vec()];
        let mut sides = [width as usize, height as usize];
        while has_mipmaps && sides != [1, 1] {
            levels.push(halve(&levels[levels.len() - 1], &mut sides));
        }
        Ok(Texture::rgba([width, height], &levels, like.sampler))
    }
}

impl Image {
    fn without_texels(&self) -> Result<Texture, String> {
        let Self { filter, wrap, compare, .. } = *self;
        let shape = self.shape.unwrap_or(if self.depth.is_some() { Shape::D3 } else { Shape::D2 });
        let plain = Texture::new(shape, self.format.unwrap_or(Format::Rgba32f), [1; 3]);
        let texture = Texture {
            size: [self.width, self.height.unwrap_or(1), self.depth.unwrap_or(1)],
            layers: self.layers.unwrap_or(plain.layers),
            levels: self.levels.unwrap_or(1),
            samples: self.samples.unwrap_or(1),
            sampler: SamplerText { filter, wrap, compare }.into(),
            ..plain
        };
        let Texture { size, layers, levels, samples, .. } = texture;
        let longest = if shape == Shape::Buffer { MAX_BUFFER_TEXELS } else { MAX_SIDE };
        let most_levels = size.into_iter().max().and_then(u32::checked_ilog2).unwrap_or(0) + 1;
        let rules = [
            (
                size.iter().all(|side| (1..=longest).contains(side)),
                format!("a texture's sides are 1 to {longest}"),
            ),
            (
                size[shape.axes()..].iter().all(|&side| side == 1),
                format!("a {shape:?} texture does not have all these sides"),
            ),
            ((1..=MAX_SIDE).contains(&layers), format!("a texture has 1 to {MAX_SIDE} layers")),
            (
                (1..=most_levels).contains(&levels),
                format!("a texture of this size has 1 to {most_levels} levels"),
            ),
            (
                (1..=MAX_SAMPLES).contains(&samples),
                format!("a texel has 1 to {MAX_SAMPLES} samples"),
            ),
            (
                shape != Shape::Cube || size[0] == size[1] && layers.is_multiple_of(6),
                "a cube has six square layers".into(),
            ),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(texture), |(_, why)| Err(why))
    }
}

/// The type in which texels are shown: that of a channel, or a word if they share one.
fn element(format: Format) -> Element {
    match (format.bits()[0], format.number()) {
        (8, Number::Sint | Number::Snorm) => Element::I8,
        (8, _) => Element::U8,
        (16, Number::Sint | Number::Snorm) => Element::I16,
        (16, Number::Float) => Element::F16,
        (16, _) => Element::U16,
        (_, Number::Sint) => Element::I32,
        (_, Number::Float) => Element::F32,
        _ => Element::U32,
    }
}

/// The next mip level, by the mean of 2 by 2 texels. `sides` become those of the new level.
fn halve(texels: &[[f32; 4]], sides: &mut [usize; 2]) -> Vec<[f32; 4]> {
    let [width, height] = *sides;
    *sides = sides.map(|side| (side / 2).max(1));
    let mean = |at: usize| {
        let (x, y) = (at % sides[0] * 2, at / sides[0] * 2);
        let corners = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)]
            .map(|(x, y)| texels[y.min(height - 1) * width + x.min(width - 1)]);
        std::array::from_fn(|channel| corners.iter().map(|texel| texel[channel]).sum::<f32>() / 4.0)
    };
    (0..sides[0] * sides[1]).map(mean).collect()
}
