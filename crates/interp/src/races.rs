//! Finds accesses whose order is up to the GPU and matters.
//!
//! Two accesses are ordered if one thread makes both, or a barrier of their workgroup lies between
//! them. Unordered ones must both read, or both be the same commuting atomic with its result unused.

use rustc_hash::FxHashMap;
use sassafras_ir::{AtomicOp, Function, Shader, Space, Type};

use crate::Cause;
use crate::warp::Group;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Touch {
    Read,
    Write,
    Update(AtomicOp, Type),
}

/// Who made some accesses, and when the last was. `None` stands for more than one.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    group: Option<u64>,
    thread: Option<usize>,
    barriers: u64,
}

impl Stamp {
    pub fn new(group: Group, thread: usize) -> Self {
        Self { group: Some(group.number), thread: Some(thread), barriers: group.barriers }
    }

    /// An access that counts as lasting for the whole launch, so that any write races with it.
    pub fn throughout(self) -> Self {
        Self { group: None, thread: None, ..self }
    }

    fn precedes(self, now: Self) -> bool {
        self.group.is_some()
            && self.group == now.group
            && (self.thread == now.thread || self.barriers < now.barriers)
    }
}

/// The latest reads of each unit, or the latest changes to it. All earlier ones precede them.
type History = FxHashMap<u64, (Touch, Stamp)>;

/// For each space, reads and changes.
pub(crate) struct Races {
    global: [History; 2],
    shared: [History; 2],
    /// The bytes that are told apart: 4, unless the shader has a narrower access.
    unit: u32,
}

impl Races {
    pub fn new(shader: &Shader) -> Self {
        let is_narrow = |function: &Function| {
            let mut insts = function.blocks.values().flat_map(|block| &block.insts);
            function.values.values().any(|&ty| ty == Type::F16)
                || insts.any(|inst| {
                    inst.op.access().is_some_and(|access| access.narrow.is_some())
                        || function
                            .args(inst)
                            .iter()
                            .any(|arg| function.type_of(arg.source) == Type::F16)
                })
        };
        let unit = if shader.functions().any(is_narrow) { 1 } else { 4 };
        Self { global: Default::default(), shared: Default::default(), unit }
    }

    pub fn forget_shared(&mut self) {
        self.shared.iter_mut().for_each(History::clear);
    }

    pub fn note(
        &mut self,
        space: Space,
        address: u64,
        bytes: u32,
        touch: Touch,
        now: Stamp,
    ) -> Result<(), Cause> {
        let [reads, writes] = match space {
            Space::Global => &mut self.global,
            Space::Shared => &mut self.shared,
            _ => return Ok(()),
        };
        let (same, other) = if touch == Touch::Read { (reads, writes) } else { (writes, reads) };
        for word in (address..address + u64::from(bytes)).step_by(self.unit as usize) {
            let (earlier, stamp) = *same.entry(word).or_insert((touch, now));
            let clashes = !stamp.precedes(now) && (earlier != touch || touch == Touch::Write);
            if clashes || other.get(&word).is_some_and(|(_, stamp)| !stamp.precedes(now)) {
                return Err(Cause::Race(word));
            }
            let entry = if !stamp.precedes(now) {
                let group = now.group.filter(|_| stamp.group == now.group);
                (touch, Stamp { group, thread: None, ..now })
            } else if earlier != touch && (space == Space::Global || stamp.barriers == now.barriers)
            {
                // Mixed changes commute with no others until a barrier, which binds only one workgroup.
                (Touch::Write, now)
            } else {
                (touch, now)
            };
            same.insert(word, entry);
        }
        Ok(())
    }
}
