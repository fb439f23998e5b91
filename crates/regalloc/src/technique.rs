//! The techniques that can be switched off inside a step, and counts of what the allocator did.

use std::ops::{AddAssign, Index};

use strum::{EnumCount, IntoStaticStr, VariantArray};

bitflags::bitflags! {
    /// None is needed for correct code.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Techniques: u8 {
        /// Block frequencies decide where stores and reloads go.
        const PLACEMENT = 1;
        /// Values are recomputed in place of a reload, and chains of moves are cut short.
        const MOVE_SETS = 2;
        /// Values are placed with their phi partners and vector uses in mind.
        const COALESCING = 4;
        /// Slots whose lives do not overlap share memory.
        const SLOT_SHARING = 8;
    }
}

/// Something that the allocator did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// A value was moved into, or out of the way of, a vector or a fixed register.
    PinnedMove,
    /// A file was so full that results had to be laid over sources.
    TightPlan,
    CallClobber,
    /// A value gave up its register in a file other than the general one.
    SpillToRegister,
    SpillToMemory,
    /// A block parameter arrives in its home.
    SpilledParam,
    /// A parameter and its argument got the same slot.
    SlotCoalesced,
    /// The network placed a value.
    Placement,
    /// A store went to a colder block than its value's definition.
    StoreSunk,
    /// A reload was removed, or moved to a colder block.
    SecondChance,
    /// A slot got memory that another had before.
    SlotShared,
    Recompute,
    /// A chain of two moves became one.
    Shortcut,
    /// A parallel copy needed a place besides its own.
    Temporary,
    PackedPredicate,
    WideAccess,
    SharedSpills,
    BudgetLowered,
}

impl Event {
    pub const ALL: &'static [Self] = Self::VARIANTS;
}

/// How often each [`Event`] happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally([u64; Event::COUNT]);

impl Tally {
    pub(crate) fn add(&mut self, event: Event, count: usize) {
        self.0[event as usize] += count as u64;
    }
}

impl Index<Event> for Tally {
    type Output = u64;

    fn index(&self, event: Event) -> &u64 {
        &self.0[event as usize]
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other);
    }
}
