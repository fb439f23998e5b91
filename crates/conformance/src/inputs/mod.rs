//! Everything that one run of a shader reads, drawn at random by the types that the module declares.

mod draw;
mod image;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{Context, Result, ensure};
use ash::vk::DescriptorType;
pub use draw::{Corner, SIDE, Triangle, Vertices};
use fastrand::Rng;
pub use image::{Format, Image, Sampler};

use crate::directives::Directives;
use crate::module::{Leaf, Module, Resource, Stage};
use crate::number::Scalar;

/// What lies between the members of a buffer.
const PADDING: u8 = 0xa5;
/// Sums and products of a few such floats are exact.
const DEFAULT_FLOATS: &str = "-8..8/0.0625";

pub struct Inputs<'m> {
    pub bindings: Vec<Binding>,
    /// The first is the push constants.
    pub buffers: Vec<Buffer<'m>>,
    pub links: Vec<Link>,
    pub images: Vec<Image>,
    pub work: Work,
    /// The one view that a draw renders, if it uses multiview.
    pub view: Option<u32>,
}

pub struct Binding {
    pub resource: Resource,
    pub items: Vec<Item>,
}

/// What one descriptor refers to.
#[derive(Clone, Copy, Default)]
pub struct Item {
    pub buffer: Option<usize>,
    pub image: Option<usize>,
    pub sampler: Option<Sampler>,
}

pub struct Buffer<'m> {
    /// The variable's name and `#BINDING`, by which directives know it.
    pub names: [String; 2],
    pub leaves: Vec<Leaf<'m>>,
    pub bytes: Vec<u8>,
    /// How many of the bytes its descriptor covers.
    pub range: usize,
}

/// A place in one buffer that holds the address of another.
pub struct Link {
    pub from: usize,
    pub offset: usize,
    pub to: usize,
}

pub enum Work {
    Grid([u32; 3]),
    Vertices(Vertices),
    Triangle(Triangle),
}

/// What a run leaves behind.
pub struct Results {
    pub buffers: Vec<Vec<u8>>,
    pub images: Vec<Vec<u8>>,
    /// The output words of each vertex, or of each pixel row by row. `None` where nothing was drawn.
    pub outputs: Vec<Option<Vec<u32>>>,
}

/// Draws values as the directives say.
struct Source<'a> {
    directives: &'a Directives,
    rng: Rng,
    /// How many values each directive has given for the current buffer or image.
    counts: HashMap<String, usize>,
}

impl Source<'_> {
    /// The next value for the first of `names` that has a directive.
    fn next(&mut self, scalar: Scalar, names: &[&str], default: Option<&str>) -> Result<u64> {
        let (class, usual) =
            if scalar.is_float() { ("float", DEFAULT_FLOATS) } else { ("int", "any") };
        let found = self.directives.find("$", names).or(default.map(|pattern| ("", pattern)));
        let (name, pattern) =
            found.or_else(|| self.directives.find("$", &[class])).unwrap_or(("", usual));
        if !self.counts.contains_key(name) {
            self.counts.insert(name.into(), 0);
        }
        let count = self.counts.get_mut(name).expect("it was just added");
        *count += 1;
        scalar.draw(pattern, *count - 1, &mut self.rng).with_context(|| format!("in `${name}`"))
    }
}

impl<'m> Inputs<'m> {
    pub fn new(module: &'m Module, directives: &Directives) -> Result<Self> {
        let [seed] = directives.numbers("seed", &[], [0])?;
        let source = &mut Source { directives, rng: Rng::with_seed(seed), counts: HashMap::new() };
        let work = match module.stage {
            Stage::Compute => Work::Grid(directives.numbers("groups", &[], [1; 3])?),
            Stage::Vertex => Work::Vertices(Vertices::new(module, source)?),
            Stage::Fragment => Work::Triangle(Triangle::new(module, source)?),
        };
        let view = directives.get("view").map(str::parse).transpose()?;
        let (bindings, buffers, links, images) = Default::default();
        let mut inputs = Self { bindings, buffers, links, images, work, view };
        inputs.add_buffer(
            module,
            module.push_constants(),
            ["push".into(), String::new()],
            source,
        )?;
        for resource in module.resources()? {
            let [count] = directives.numbers(
                "descriptors",
                &[&resource.name],
                [resource.count.unwrap_or(4)],
            )?;
            let items = (0..count).map(|_| inputs.add_item(module, &resource, source));
            let items = items.collect::<Result<_>>()?;
            inputs.bindings.push(Binding { resource, items });
        }
        inputs.add_links(module, source)?;
        Ok(inputs)
    }

    fn add_item(
        &mut self,
        module: &'m Module,
        resource: &Resource,
        source: &mut Source,
    ) -> Result<Item> {
        let set = if resource.set == 0 { String::new() } else { format!("{}.", resource.set) };
        let names = [resource.name.clone(), format!("#{set}{}", resource.binding)];
        let mut item = Item::default();
        if let Some(ty) = resource.image {
            item.image = Some(self.images.len());
            self.images.push(Image::new(ty, resource.kind, &names, source)?);
        }
        match resource.kind {
            DescriptorType::UNIFORM_BUFFER | DescriptorType::STORAGE_BUFFER => {
                item.buffer = Some(self.add_buffer(module, Some(resource.ty), names, source)?);
            }
            DescriptorType::SAMPLER | DescriptorType::COMBINED_IMAGE_SAMPLER => {
                item.sampler = Some(Sampler::new(resource.image, &names, source.directives)?);
            }
            _ => {}
        }
        Ok(item)
    }

    fn add_buffer(
        &mut self,
        module: &'m Module,
        ty: Option<u32>,
        names: [String; 2],
        source: &mut Source,
    ) -> Result<usize> {
        let known_as = [names[0].as_str(), &names[1]];
        let [length] = source.directives.numbers("len", &known_as, [64])?;
        let (leaves, size) = ty.map(|ty| module.leaves(ty, length)).unwrap_or_default();
        // Lavapipe checks the bounds of a uniform buffer in whole words.
        let size = size.next_multiple_of(4);
        let [range] = source.directives.numbers("range", &known_as, [size])?;
        ensure!(range <= size, "the range of {} is past its {size} bytes", names[0]);
        let mut bytes = vec![PADDING; size.next_multiple_of(16)];
        source.counts.clear();
        for leaf in &leaves {
            let bits = source.next(leaf.scalar, &[leaf.name, known_as[0], known_as[1]], None)?;
            leaf.scalar.write(&mut bytes[leaf.offset..], bits);
        }
        self.buffers.push(Buffer { names, leaves, bytes, range });
        Ok(self.buffers.len() - 1)
    }

    /// Points each pointer at a buffer of its type, and each `address.MEMBER=NAME` at that buffer.
    fn add_links(&mut self, module: &'m Module, source: &mut Source) -> Result<()> {
        let (mut by_type, mut from) = (HashMap::new(), 0);
        while from < self.buffers.len() {
            for leaf in self.buffers[from].leaves.clone() {
                let to = if let Some((_, name)) = source.directives.find("address.", &[leaf.name]) {
                    let named =
                        self.buffers.iter().position(|it| it.names.iter().any(|it| it == name));
                    named.with_context(|| format!("no buffer is called {name}"))?
                } else if let Some(ty) = leaf.pointee {
                    if let Entry::Vacant(new) = by_type.entry(ty) {
                        let names = [format!("*{}", leaf.name), String::new()];
                        new.insert(self.add_buffer(module, Some(ty), names, source)?);
                    }
                    by_type[&ty]
                } else {
                    continue;
                };
                self.links.push(Link { from, offset: leaf.offset, to });
            }
            from += 1;
        }
        Ok(())
    }

    /// The bytes of each buffer, for a runner that has them at these addresses.
    pub fn linked(&self, address: impl Fn(usize) -> u64) -> Vec<Vec<u8>> {
        let mut all: Vec<_> = self.buffers.iter().map(|buffer| buffer.bytes.clone()).collect();
        for link in &self.links {
            Scalar::Unsigned(64).write(&mut all[link.from][link.offset..], address(link.to));
        }
        all
    }

    /// Puts back what [`Self::linked`] replaced, since addresses differ between runners.
    pub fn unlink(&self, buffers: &mut [Vec<u8>]) {
        for &Link { from, offset, .. } in &self.links {
            buffers[from][offset..][..8].copy_from_slice(&self.buffers[from].bytes[offset..][..8]);
        }
    }
}
