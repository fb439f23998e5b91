//! The file that `--layout` names. `docs/command.md` describes the format.

use std::collections::HashSet;
use std::path::Path;

use ron::value::RawValue;
use sassafras::spirv;
use serde::Deserialize;

use crate::failure::Failure;
use crate::inputs::{InputError, MAX_FILE_BYTES, Text};
use crate::source::Source;

/// The newest version of the format.
const VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(rename = "Layout", deny_unknown_fields)]
struct File<'a> {
    #[serde(rename = "version")]
    _version: u32,
    push_constants: Option<Location>,
    #[serde(default, borrow)]
    bindings: Vec<&'a RawValue>,
    base_vertex: Option<Location>,
    base_instance: Option<Location>,
    draw_index: Option<Location>,
    view_index: Option<Location>,
    device_index: Option<Location>,
    base_workgroup: Option<Location>,
    workgroup_count: Option<Location>,
    sample_positions: Option<Location>,
}

/// What a file of any version has.
#[derive(Deserialize)]
#[serde(rename = "Layout")]
struct Header {
    version: u32,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
enum Location {
    Root(u32),
    Memory { pointer: u32, offset: u32 },
    Block { index: u8, offset: u32 },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
enum Binding {
    Buffer {
        set: u32,
        binding: u32,
        at: Location,
        stride: Option<u32>,
        dynamic_offset: Option<Location>,
    },
    Inline {
        set: u32,
        binding: u32,
        at: Location,
        bytes: u32,
    },
    Handle {
        set: u32,
        binding: u32,
        at: Location,
        stride: Option<u32>,
    },
}

impl From<Location> for spirv::Location {
    fn from(location: Location) -> Self {
        match location {
            Location::Root(offset) => Self::Root { offset },
            Location::Memory { pointer, offset } => Self::Memory { pointer, offset },
            Location::Block { index, offset } => Self::Block { index, offset },
        }
    }
}

impl Binding {
    fn into_parts(self) -> (u32, u32, spirv::Descriptor) {
        use spirv::Descriptor::{Buffer, Handle, Inline};
        match self {
            Self::Buffer { set, binding, at, stride, dynamic_offset } => {
                let dynamic_offset = dynamic_offset.map(Into::into);
                (
                    set,
                    binding,
                    Buffer { at: at.into(), stride: stride.unwrap_or(16), dynamic_offset },
                )
            }
            Self::Inline { set, binding, at, bytes } => {
                (set, binding, Inline { at: at.into(), bytes })
            }
            Self::Handle { set, binding, at, stride } => {
                (set, binding, Handle { at: at.into(), stride: stride.unwrap_or(4) })
            }
        }
    }
}

pub fn read(path: &Path) -> Result<spirv::Layout, Failure> {
    let source = Source::read(path, MAX_FILE_BYTES)?;
    parse(Text::file(source.text()?, path)).map_err(|error| source.problem(error.problem))
}

fn parse(whole: Text) -> Result<spirv::Layout, InputError> {
    use spirv::DriverValue::*;
    whole.check_version("layout", whole.parse().ok().map(|Header { version }| version), VERSION)?;
    let file: File = whole.parse()?;
    let mut layout = file
        .push_constants
        .map(Into::into)
        .into_iter()
        .fold(spirv::Layout::new(), spirv::Layout::with_push_constants);
    let values = [
        (BaseVertex, file.base_vertex),
        (BaseInstance, file.base_instance),
        (DrawIndex, file.draw_index),
        (ViewIndex, file.view_index),
        (DeviceIndex, file.device_index),
        (BaseWorkgroup, file.base_workgroup),
        (WorkgroupCount, file.workgroup_count),
        (SamplePositions, file.sample_positions),
    ];
    for (value, at) in values {
        layout =
            at.into_iter().fold(layout, |layout, at| layout.with_driver_value(value, at.into()));
    }
    let (mut bindings, mut taken) = (Vec::new(), HashSet::new());
    for text in file.bindings.into_iter().map(|raw| whole.part(raw)) {
        let (set, binding, descriptor) = text.parse::<Binding>()?.into_parts();
        if !taken.insert((set, binding)) {
            return Err(text.refuse(format!("binding {binding} of set {set} is given twice")));
        }
        bindings.push((set, binding, descriptor));
    }
    // In order, each is added at the end.
    bindings.sort_unstable_by_key(|&(set, binding, _)| (set, binding));
    Ok(bindings.into_iter().fold(layout, |layout, (set, binding, descriptor)| {
        layout.with_binding(set, binding, descriptor)
    }))
}
