//! What a valid SPIR-V module asks of whoever runs it.
//!
//! This shares nothing with the front end, so lavapipe's inputs do not depend on what it judges.

mod interface;
mod memory;

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use ash::vk::DescriptorType;
pub use interface::{Slot, Word};
pub use memory::Leaf;
use spirv::{Decoration, Dim, ExecutionModel, Op, StorageClass};

use crate::number::Scalar;

const HEADER_WORDS: usize = 5;

pub struct Module {
    pub words: Vec<u32>,
    pub entry: String,
    pub stage: Stage,
    /// The variables that the entry point lists.
    listed: Vec<u32>,
    /// Where each type, constant and variable is defined.
    definitions: HashMap<u32, usize>,
    variables: Vec<u32>,
    names: HashMap<Target, String>,
    /// Each decoration's first operand, or 0.
    decorations: HashMap<(Target, Decoration), u32>,
    /// The variables that some instruction may write, alone and with each member that it reaches.
    written: HashSet<Target>,
    /// The bits of specialization constants, by their `SpecId`.
    pub specialization: Vec<(u32, u64)>,
}

/// An id, or one member of it.
type Target = (u32, Option<u32>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Compute,
    Vertex,
    Fragment,
}

/// The variables of one binding.
pub struct Resource {
    pub set: u32,
    pub binding: u32,
    pub name: String,
    pub kind: DescriptorType,
    /// `None` for an array of no fixed size.
    pub count: Option<u32>,
    /// The type of one descriptor of the first variable.
    pub ty: u32,
    pub image: Option<ImageType>,
}

#[derive(Clone, Copy)]
pub struct ImageType {
    pub texel: Scalar,
    pub dim: Dim,
    pub depth: bool,
    pub arrayed: bool,
    pub multisampled: bool,
    pub format: spirv::ImageFormat,
}

/// Where each instruction starts, with its opcode.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = (usize, Op)> {
    let next = |&at: &usize| Some(at + (*words.get(at)? as usize >> 16).max(1));
    let starts = std::iter::successors(Some(HEADER_WORDS), next);
    starts.filter_map(|at| Some((at, Op::from_u32(words.get(at)? & 0xffff)?)))
}

pub fn to_words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

pub fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn string(words: &[u32]) -> String {
    to_bytes(words).iter().take_while(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect()
}

impl Module {
    /// Reads the entry point called `entry`, or else the first.
    pub fn new(words: Vec<u32>, entry: Option<&str>) -> Result<Self> {
        ensure!(words.first() == Some(&spirv::MAGIC_NUMBER), "this is not SPIR-V");
        let mut module = Self {
            words: Vec::new(),
            entry: String::new(),
            stage: Stage::Compute,
            listed: Vec::new(),
            definitions: HashMap::new(),
            variables: Vec::new(),
            names: HashMap::new(),
            decorations: HashMap::new(),
            written: HashSet::new(),
            specialization: Vec::new(),
        };
        module.words.clone_from(&words);
        for (at, op) in instructions(&words) {
            let operands = &words[at + 1..at + (words[at] as usize >> 16)];
            if op == Op::EntryPoint && module.entry.is_empty() {
                module.read_entry(operands, entry)?;
            }
            module.read(at, op, operands);
        }
        ensure!(!module.entry.is_empty(), "there is no such entry point");
        Ok(module)
    }

    fn read_entry(&mut self, operands: &[u32], wanted: Option<&str>) -> Result<()> {
        let name = string(&operands[2..]);
        if wanted.is_none_or(|wanted| wanted == name) {
            self.stage = match ExecutionModel::from_u32(operands[0]) {
                Some(ExecutionModel::GLCompute) => Stage::Compute,
                Some(ExecutionModel::Vertex) => Stage::Vertex,
                Some(ExecutionModel::Fragment) => Stage::Fragment,
                other => bail!("cannot run the stage {other:?}"),
            };
            self.listed = operands[3 + name.len() / 4..].to_vec();
            self.entry = name;
        }
        Ok(())
    }

    fn read(&mut self, at: usize, op: Op, operands: &[u32]) {
        let is_type = (Op::TypeVoid as u32..=Op::TypePointer as u32).contains(&(op as u32));
        match (op, operands) {
            (Op::Name, &[id, ref text @ ..]) => _ = self.names.insert((id, None), string(text)),
            (Op::MemberName, &[id, member, ref text @ ..]) => {
                self.names.insert((id, Some(member)), string(text));
            }
            (Op::Decorate, &[id, ref rest @ ..]) => self.decorate((id, None), rest),
            (Op::GroupDecorate, &[group, ref targets @ ..]) => {
                for ((from, decoration), operand) in self.decorations.clone() {
                    let copies = targets.iter().map(|&id| (((id, None), decoration), operand));
                    self.decorations.extend(copies.filter(|_| from == (group, None)));
                }
            }
            (Op::MemberDecorate, &[id, member, ref rest @ ..]) => {
                self.decorate((id, Some(member)), rest);
            }
            (Op::Constant | Op::SpecConstant | Op::Variable, &[_, id, ..]) => {
                self.definitions.insert(id, at);
                self.variables.extend((op == Op::Variable).then_some(id));
            }
            (Op::Store | Op::CopyMemory, &[id, ..]) => _ = self.written.insert((id, None)),
            (Op::AccessChain | Op::InBoundsAccessChain, &[_, _, id, index, ..]) => {
                self.written.extend([(id, None), (id, self.constant(index))]);
            }
            (_, &[id, ..]) if is_type => _ = self.definitions.insert(id, at),
            _ => {}
        }
    }

    fn decorate(&mut self, target: Target, operands: &[u32]) {
        if let Some(decoration) = Decoration::from_u32(operands[0]) {
            self.decorations.insert((target, decoration), operands.get(1).copied().unwrap_or(0));
        }
    }

    /// The opcode and operands of the instruction that defines a type, constant or variable.
    fn definition(&self, id: u32) -> (Op, &[u32]) {
        let Some(&at) = self.definitions.get(&id) else { return (Op::Nop, &[]) };
        let first = self.words[at];
        let op = Op::from_u32(first & 0xffff).unwrap_or(Op::Nop);
        (op, &self.words[at + 1..at + (first as usize >> 16)])
    }

    fn decoration(&self, target: Target, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(target, decoration)).copied()
    }

    fn name(&self, target: Target) -> Option<&str> {
        self.names.get(&target).map(String::as_str).filter(|name| !name.is_empty())
    }

    fn constant(&self, id: u32) -> Option<u32> {
        let spec_id = self.decoration((id, None), Decoration::SpecId);
        let given = self.specialization.iter().find(|it| Some(it.0) == spec_id);
        match self.definition(id) {
            (Op::Constant | Op::SpecConstant, &[_, _, bits, ..]) => {
                Some(given.map_or(bits, |it| it.1 as u32))
            }
            _ => None,
        }
    }

    /// The type of the specialization constant with this `SpecId`.
    pub fn specialization_type(&self, spec_id: u32) -> Scalar {
        let has_id = |id: &&u32| self.decoration((**id, None), Decoration::SpecId) == Some(spec_id);
        let ty = self.definitions.keys().find(has_id).map(|&id| self.definition(id).1[0]);
        // A boolean is 32 bits.
        ty.and_then(|ty| self.scalar(ty)).unwrap_or(Scalar::U32)
    }

    /// Each variable in a storage class, with the type that it points to.
    fn variables_in(&self, class: StorageClass) -> impl Iterator<Item = (u32, u32)> {
        let variables = self.variables.iter().map(|&id| (id, self.definition(id).1));
        let variables = variables.filter(move |(_, operands)| operands[2] == class as u32);
        variables.map(|(id, operands)| (id, self.definition(operands[0]).1[2]))
    }

    /// The type of the push constants.
    pub fn push_constants(&self) -> Option<u32> {
        self.variables_in(StorageClass::PushConstant).next().map(|(_, ty)| ty)
    }

    /// Every binding, in order.
    pub fn resources(&self) -> Result<Vec<Resource>> {
        let mut all: Vec<Resource> = Vec::new();
        for class in
            [StorageClass::UniformConstant, StorageClass::Uniform, StorageClass::StorageBuffer]
        {
            for (id, ty) in self.variables_in(class) {
                let new = self.resource(id, ty, class)?;
                match all.iter_mut().find(|it| (it.set, it.binding) == (new.set, new.binding)) {
                    None => all.push(new),
                    // A sampler and an image may share a combined binding.
                    Some(old) if old.kind != new.kind && class == StorageClass::UniformConstant => {
                        old.kind = DescriptorType::COMBINED_IMAGE_SAMPLER;
                        old.image = old.image.or(new.image);
                    }
                    Some(_) => {}
                }
            }
        }
        all.sort_by_key(|resource| (resource.set, resource.binding));
        Ok(all)
    }

    fn resource(&self, id: u32, outer: u32, class: StorageClass) -> Result<Resource> {
        let (ty, count) = match self.definition(outer) {
            (Op::TypeArray, &[_, element, length]) => (element, self.constant(length)),
            (Op::TypeRuntimeArray, &[_, element]) => (element, None),
            _ => (outer, Some(1)),
        };
        let (op, operands) = self.definition(ty);
        let image = self.definition(if op == Op::TypeSampledImage { operands[1] } else { ty });
        let is_old_style = self.decoration((ty, None), Decoration::BufferBlock).is_some();
        let (dim, is_storage) = match image {
            (Op::TypeImage, operands) => (Dim::from_u32(operands[2]), operands[6] == 2),
            _ => (None, class == StorageClass::StorageBuffer || is_old_style),
        };
        let kind = match (op, dim, is_storage) {
            (Op::TypeSampler, ..) => DescriptorType::SAMPLER,
            (Op::TypeStruct, _, true) => DescriptorType::STORAGE_BUFFER,
            (Op::TypeStruct, _, false) => DescriptorType::UNIFORM_BUFFER,
            (_, Some(Dim::DimBuffer), true) => DescriptorType::STORAGE_TEXEL_BUFFER,
            (_, Some(Dim::DimBuffer), false) => DescriptorType::UNIFORM_TEXEL_BUFFER,
            (_, Some(Dim::DimSubpassData), _) => DescriptorType::INPUT_ATTACHMENT,
            (Op::TypeSampledImage, ..) => DescriptorType::COMBINED_IMAGE_SAMPLER,
            (Op::TypeImage, _, true) => DescriptorType::STORAGE_IMAGE,
            (Op::TypeImage, _, false) => DescriptorType::SAMPLED_IMAGE,
            _ => bail!("a descriptor has the type {op:?}"),
        };
        Ok(Resource {
            set: self.decoration((id, None), Decoration::DescriptorSet).unwrap_or(0),
            binding: self.decoration((id, None), Decoration::Binding).context("no binding")?,
            name: self.name((id, None)).or(self.name((ty, None))).unwrap_or_default().into(),
            kind,
            count,
            ty,
            image: dim.and_then(|dim| self.image_type(dim, image.1)),
        })
    }

    fn image_type(&self, dim: Dim, operands: &[u32]) -> Option<ImageType> {
        Some(ImageType {
            texel: self.scalar(operands[1])?,
            dim,
            depth: operands[3] == 1,
            arrayed: operands[4] == 1,
            multisampled: operands[5] == 1,
            format: spirv::ImageFormat::from_u32(operands[7])?,
        })
    }

    fn scalar(&self, ty: u32) -> Option<Scalar> {
        match self.definition(ty) {
            (Op::TypeInt, &[_, bits, 0]) => Some(Scalar::Unsigned(bits)),
            (Op::TypeInt, &[_, bits, _]) => Some(Scalar::Signed(bits)),
            (Op::TypeFloat, &[_, bits, ..]) => Some(Scalar::Float(bits)),
            _ => None,
        }
    }
}
