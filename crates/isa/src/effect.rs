//! What an instruction does besides writing its results, and so what it may not be moved past.

use sassafras_sm::Pipe;

use crate::{Mod, Mods, Opcode};

/// Memory that a shader can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Buffers and storage images, which may be the same bytes.
    Global,
    Shared,
    Local,
    Attributes,
}

/// What orders an instruction among others, beyond its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Its results follow from its sources, from what never changes, and from which lanes run.
    None,
    Reads(Memory),
    /// It may read as well.
    Writes(Memory),
    /// Accesses to memory that other threads see stay on their side of it.
    Fence,
    /// Everything stays on its side of it.
    Boundary,
}

impl Opcode {
    /// An instruction of a unit that has effects is a boundary unless it is listed here.
    pub fn effect(self, mods: Mods) -> Effect {
        use Opcode::*;
        match self {
            Ldg if mods.has(Mod::Constant) => Effect::None,
            Ldg | Suld => Effect::Reads(Memory::Global),
            Lds => Effect::Reads(Memory::Shared),
            Ldl => Effect::Reads(Memory::Local),
            Stg | Atomg | AtomgCas | Red | Sust | Suatom | SuatomCas | Sured => {
                Effect::Writes(Memory::Global)
            }
            Sts | Atoms | AtomsCas => Effect::Writes(Memory::Shared),
            Stl => Effect::Writes(Memory::Local),
            Ast => Effect::Writes(Memory::Attributes),
            Bar | Membar | Errbar | Cgaerrbar | Cctl => Effect::Fence,
            Shfl | Ald | Ipa | Pixld => Effect::None,
            Nop | Cs2r => Effect::Boundary,
            _ => match self.entry().pipe {
                Pipe::Memory | Pipe::Shared | Pipe::Surface | Pipe::Control | Pipe::BarrierMove => {
                    Effect::Boundary
                }
                _ => Effect::None,
            },
        }
    }
}
