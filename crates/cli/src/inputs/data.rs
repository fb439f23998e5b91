//! The ways to describe a run of bytes.
//!
//! Ensures: a description gives the same bytes on every machine and in every release, and is refused
//! before it takes more room than is left.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::MAX_DATA_BYTES;
use super::element::{Element, Number};
use crate::files;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) enum Data {
    U8(Vec<Number>),
    I8(Vec<Number>),
    U16(Vec<Number>),
    I16(Vec<Number>),
    U32(Vec<Number>),
    I32(Vec<Number>),
    U64(Vec<Number>),
    I64(Vec<Number>),
    F16(Vec<Number>),
    F32(Vec<Number>),
    F64(Vec<Number>),
    Fill {
        r#type: Element,
        count: usize,
        value: Option<Number>,
    },
    Range {
        r#type: Element,
        count: usize,
        start: Option<Number>,
        step: Option<Number>,
    },
    Random {
        r#type: Element,
        count: usize,
        min: Option<Number>,
        max: Option<Number>,
        seed: Option<u64>,
    },
    /// Floats that change linearly across an image.
    Plane {
        origin: Vec<f32>,
        dx: Vec<f32>,
        dy: Vec<f32>,
    },
    Text(String),
    Hex(String),
    File {
        path: PathBuf,
        r#type: Option<Element>,
    },
    Concat(Vec<Data>),
    /// The address of the buffer that is given under this name.
    Address(String),
    /// The handle of the texture or sampler that is given under this name.
    Handle(String),
}

impl Data {
    /// The names that its addresses and handles stand for.
    pub fn links(&self) -> Vec<&str> {
        match self {
            Self::Address(name) | Self::Handle(name) => vec![name],
            Self::Concat(parts) => parts.iter().flat_map(Self::links).collect(),
            _ => Vec::new(),
        }
    }
}

/// Bytes that are still to be filled with an address or a handle.
pub(super) struct Link {
    pub offset: usize,
    pub name: String,
    pub is_address: bool,
}

/// Collects the bytes of one description.
pub(super) struct Sink<'a> {
    pub bytes: Vec<u8>,
    pub links: Vec<Link>,
    /// How many more bytes the run may have.
    pub room: &'a mut usize,
    pub folder: &'a Path,
    /// The width and height, if the data fills an image.
    pub image: Option<[u32; 2]>,
}

impl Sink<'_> {
    /// Appends `data`, and gives the type in which it is shown.
    pub fn add(&mut self, data: &Data) -> Result<Element, String> {
        let zero = Number::Integer(0);
        match data {
            Data::U8(numbers) => self.list(Element::U8, numbers),
            Data::I8(numbers) => self.list(Element::I8, numbers),
            Data::U16(numbers) => self.list(Element::U16, numbers),
            Data::I16(numbers) => self.list(Element::I16, numbers),
            Data::U32(numbers) => self.list(Element::U32, numbers),
            Data::I32(numbers) => self.list(Element::I32, numbers),
            Data::U64(numbers) => self.list(Element::U64, numbers),
            Data::I64(numbers) => self.list(Element::I64, numbers),
            Data::F16(numbers) => self.list(Element::F16, numbers),
            Data::F32(numbers) => self.list(Element::F32, numbers),
            Data::F64(numbers) => self.list(Element::F64, numbers),
            Data::Address(name) => self.link(name, Element::U64),
            Data::Handle(name) => self.link(name, Element::U32),
            &Data::Fill { r#type, count, value } => {
                self.generate(r#type, count, |_| value.unwrap_or(zero))
            }
            &Data::Range { r#type, count, start, step } => {
                let (start, step) = (start.unwrap_or(zero), step.unwrap_or(Number::Integer(1)));
                self.generate(r#type, count, |at| match (start, step) {
                    (Number::Integer(start), Number::Integer(step)) => {
                        Number::Integer(start + step * at as i128)
                    }
                    _ => Number::Float(start.float() + step.float() * at as f64),
                })
            }
            &Data::Random { r#type, count, min, max, seed } => {
                self.random(r#type, count, [min, max], seed.unwrap_or(0))
            }
            Data::Plane { origin, dx, dy } => self.plane(origin, dx, dy),
            Data::Text(text) => self.raw(text.as_bytes(), Element::U8),
            Data::Hex(digits) => {
                let digits: String = digits.split_whitespace().collect();
                let bytes = hex::decode(digits).map_err(|error| format!("bad `Hex`: {error}"))?;
                self.raw(&bytes, Element::U8)
            }
            Data::File { path, r#type } => {
                let bytes = files::read(&self.folder.join(path), *self.room)?;
                self.raw(&bytes, r#type.unwrap_or(Element::U8))
            }
            Data::Concat(parts) => {
                let types =
                    parts.iter().map(|part| self.add(part)).collect::<Result<Vec<_>, _>>()?;
                Ok(types.first().copied().unwrap_or(Element::U8))
            }
        }
    }

    fn link(&mut self, name: &str, element: Element) -> Result<Element, String> {
        let (offset, is_address) = (self.bytes.len(), element == Element::U64);
        self.links.push(Link { offset, name: name.into(), is_address });
        self.list(element, &[Number::Integer(0)])
    }

    fn raw(&mut self, bytes: &[u8], element: Element) -> Result<Element, String> {
        claim(self.room, bytes.len())?;
        self.bytes.extend_from_slice(bytes);
        Ok(element)
    }

    fn list(&mut self, element: Element, numbers: &[Number]) -> Result<Element, String> {
        self.generate(element, numbers.len(), |at| numbers[at])
    }

    fn generate(
        &mut self,
        element: Element,
        count: usize,
        number: impl Fn(usize) -> Number,
    ) -> Result<Element, String> {
        claim(self.room, count.saturating_mul(element.bytes()))?;
        self.bytes.reserve(count * element.bytes());
        for at in 0..count {
            let bits = element.bits(number(at)).map_err(|why| format!("element {at}: {why}"))?;
            self.bytes.extend_from_slice(&bits.to_le_bytes()[..element.bytes()]);
        }
        Ok(element)
    }

    fn random(
        &mut self,
        element: Element,
        count: usize,
        [min, max]: [Option<Number>; 2],
        seed: u64,
    ) -> Result<Element, String> {
        let empty = || Err("`min` must not be more than `max`".into());
        if element.float().is_some() {
            let (min, max) = (min.map_or(0.0, Number::float), max.map_or(1.0, Number::float));
            let fraction = |at| (split_mix(seed, at) >> 40) as f64 / f64::from(1 << 24);
            let number = |at| Number::Float(min + (max - min) * fraction(at));
            return if min <= max { self.generate(element, count, number) } else { empty() };
        }
        let (lowest, highest) = element.range().into_inner();
        let min = min.map_or(Ok(lowest), |min| element.integer(min))?;
        let max = max.map_or(Ok(highest), |max| element.integer(max))?;
        let scaled = |at| (u128::from(split_mix(seed, at)) * (max - min + 1) as u128) >> 64;
        let number = |at| Number::Integer(min + scaled(at) as i128);
        if min <= max { self.generate(element, count, number) } else { empty() }
    }

    fn plane(&mut self, origin: &[f32], dx: &[f32], dy: &[f32]) -> Result<Element, String> {
        let [width, height] = self.image.ok_or("`Plane` is only for fragments and textures")?;
        let (width, components) = (width as usize, origin.len());
        if dx.len() != components || dy.len() != components {
            return Err("`origin`, `dx` and `dy` must be equally long".into());
        }
        self.generate(Element::F32, width * height as usize * components, |at| {
            let (pixel, c) = (at / components, at % components);
            let (x, y) = ((pixel % width) as f32, (pixel / width) as f32);
            Number::Float((origin[c] + dx[c] * x + dy[c] * y).into())
        })
    }
}

pub(super) fn claim(room: &mut usize, bytes: usize) -> Result<(), String> {
    let past = || format!("the run's data is past the limit of {} MiB", MAX_DATA_BYTES >> 20);
    *room = room.checked_sub(bytes).ok_or_else(past)?;
    Ok(())
}

/// Output `index` of SplitMix64. Files depend on these numbers, and no library promises to keep its own.
fn split_mix(seed: u64, index: usize) -> u64 {
    let mut z = seed.wrapping_add((index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}
