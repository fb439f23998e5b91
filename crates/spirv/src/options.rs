//! How to read a module.

use std::collections::BTreeMap;

use crate::Layout;

/// The settings for reading a SPIR-V module. The default reads its only entry point, with the
/// module's own constants, the default layout and no bounds checks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(crate) entry: Option<String>,
    pub(crate) stage: Option<Stage>,
    pub(crate) specialization: BTreeMap<u32, Specialization>,
    pub(crate) robust_buffer_access: bool,
    pub(crate) layout: Option<Layout>,
}

/// The stage of an entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// `GLCompute`.
    Compute,
    /// `Vertex`.
    Vertex,
    /// `Fragment`.
    Fragment,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Specialization {
    Bits(u64),
    Text(String),
}

impl Options {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Picks the entry point by its name. A module with only one needs none.
    pub fn entry(self, name: impl Into<String>) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    /// Picks the entry point by its stage, for entry points that share a name.
    pub fn stage(self, stage: Stage) -> Self {
        Self { stage: Some(stage), ..self }
    }

    /// Gives a specialization constant these bits, cut to its width. A boolean is true unless they
    /// are 0. As in Vulkan, an id that the module lacks is ignored. The last value for an id counts.
    pub fn specialize(mut self, id: u32, bits: u64) -> Self {
        self.specialization.insert(id, Specialization::Bits(bits));
        self
    }

    /// Gives a specialization constant a value that is read by the constant's type: `true`, `-7`,
    /// `0xff` or `1.5e3`. Text that does not fit the type, or an id that the module lacks, is an error.
    pub fn specialize_text(mut self, id: u32, text: impl Into<String>) -> Self {
        self.specialization.insert(id, Specialization::Text(text.into()));
        self
    }

    /// Checks each access to a uniform or storage buffer against the buffer's size. Outside it a
    /// load or an atomic gives 0, and nothing is written.
    pub fn robust_buffer_access(self, robust_buffer_access: bool) -> Self {
        Self { robust_buffer_access, ..self }
    }

    /// Says where descriptors, push constants and the driver's values are, in place of the default.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }
}
