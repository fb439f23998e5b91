//! Replaces a load by what was stored there, or by an earlier load.
//!
//! Each writable space has a *version*, which every write to it renews. A plain store's version
//! links to the one before, so a load can look back past the stores that miss it. It stops at one
//! that covers it, or else at the oldest version that still has its bytes. Two loads of one place
//! that stop at one version are equal. A barrier, a fence, an atomic, a call, a join of unequal versions
//! and the header of a loop that writes all start a version with no link.

use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use sassafras_ir::{Access, Arith, Op, Source, Space, Stage, Type, Value};

use crate::emitter::Emitter;
use crate::rules::constant;
use crate::unit::{Span, Unit};

/// How many stores a load looks back past.
const LOOK_BACK: usize = 24;

/// The versions of global, shared and local memory at some point. Images count as global.
pub(super) type Versions = [u32; 3];
/// Some of those three spaces, a bit each.
pub(super) type Spaces = u8;
pub(super) const ALL_SPACES: Spaces = 0b111;

fn slot(space: Space) -> usize {
    match space {
        Space::Shared => 1,
        Space::Local => 2,
        _ => 0,
    }
}

/// The spaces that may read differently after the operation.
pub(super) fn disturbed_by(op: Op) -> Spaces {
    const SEEN_BY_OTHERS: Spaces = 0b011;
    match op {
        Op::Call(_) => ALL_SPACES,
        Op::Store(access) | Op::Atomic(_, access) => 1 << slot(access.space),
        _ if op.changes_state() => SEEN_BY_OTHERS,
        _ => 0,
    }
}

struct Store {
    before: u32,
    span: Span,
    /// Empty if the store may not have happened.
    data: ArrayVec<Source, 4>,
}

pub(super) struct Memory {
    pub now: Versions,
    /// For each version, the store that made it. Version 0 is the function's start.
    stores: Vec<Option<Store>>,
    loaded: FxHashMap<(Space, u32, Source, i64, Unit), Value>,
    /// While loops are unrolled, forwarding in local arrays would be wasted: most leave memory next.
    ignores_local: bool,
}

/// A guard, and what the results keep where it is false.
pub(super) type Guard<'a> = Option<(Source, &'a [Source])>;

impl Memory {
    pub fn new(ignores_local: bool) -> Self {
        Self { now: [0; 3], stores: vec![None], loaded: FxHashMap::default(), ignores_local }
    }

    fn follows(&self, access: Access) -> bool {
        !(access.sharing.is_ordered() || self.ignores_local && access.space == Space::Local)
    }

    fn renew(&mut self, slot: usize, store: Option<Store>) {
        self.now[slot] = self.stores.len() as u32;
        self.stores.push(store);
    }

    pub fn disturb(&mut self, spaces: Spaces) {
        (0..3).filter(|slot| spaces >> slot & 1 == 1).for_each(|slot| self.renew(slot, None));
    }

    /// Notes a store that was emitted.
    pub fn store(&mut self, emit: &Emitter, access: Access, args: &[Source], is_guarded: bool) {
        let (slot, data) = (slot(access.space), &args[1..]);
        if !self.follows(access) {
            return self.renew(slot, None);
        }
        let bytes = access.bytes(emit.type_of(data[0]), data.len());
        // A helper fragment's stores to global memory do nothing.
        let may_be_dropped = emit.shader.stage == Stage::Fragment && access.space == Space::Global;
        let data = data.iter().copied().filter(|_| !is_guarded && !may_be_dropped).collect();
        let span = Span { access, base: args[0], bytes };
        let store = Store { before: self.now[slot], span, data };
        self.renew(slot, Some(store));
    }

    /// The results of a load of `count` units, which is emitted unless they are all known.
    pub fn load(
        &mut self,
        emit: &mut Emitter,
        (access, base): (Access, Source),
        (unit, count): (Unit, usize),
        guard: Guard,
    ) -> ArrayVec<Source, 4> {
        let part = |index: usize| {
            let offset = access.offset.wrapping_add((index as u32 * unit.bytes()) as i32);
            Span { access: access.with_offset(offset), base, bytes: unit.bytes() }
        };
        let is_plain = self.follows(access);
        let known: ArrayVec<Source, 4> = (0..count)
            .map_while(|index| is_plain.then(|| self.known(emit, part(index), unit))?)
            .collect();
        let mut facts = unit.facts();
        match guard {
            None if known.len() == count => return known,
            Some((guard, kept)) if known.len() == count => {
                let choose = |(value, &kept)| emit.arith(Arith::Select, [guard, value, kept]);
                return known.into_iter().zip(kept).map(choose).collect();
            }
            Some((_, kept)) => {
                facts = kept.iter().fold(facts, |all, &kept| all.or(emit.facts(kept)))
            }
            None => {}
        }
        let results: ArrayVec<Value, 4> =
            (0..count).map(|_| emit.new_value(unit.ty, facts)).collect();
        emit.append(Op::Load(access), &results, &[base]);
        if let Some((guard, kept)) = guard {
            emit.guard(guard, kept);
        } else if is_plain {
            for (index, &result) in results.iter().enumerate() {
                let (span, version) = (part(index), self.last_change(part(index)));
                self.loaded.insert((access.space, version, base, span.start(), unit), result);
            }
        }
        results.into_iter().map(Source::from).collect()
    }

    fn last_change(&self, span: Span) -> u32 {
        if span.access.is_invariant() {
            return 0;
        }
        let mut version = self.now[slot(span.access.space)];
        for _ in 0..LOOK_BACK {
            match &self.stores[version as usize] {
                Some(store) if !store.span.may_overlap(span) => version = store.before,
                _ => break,
            }
        }
        version
    }

    fn known(&self, emit: &mut Emitter, span: Span, unit: Unit) -> Option<Source> {
        if let (Space::Constant, Some(base)) = (span.access.space, span.base.constant()) {
            return table_entry(&emit.shader.constant_data, base as i64 + span.start(), unit);
        }
        let version = self.last_change(span);
        let key = (span.access.space, version, span.base, span.start(), unit);
        if let Some(&value) = self.loaded.get(&key).filter(|&&value| emit.is_available(value)) {
            return Some(value.into());
        }
        let store = self.stores[version as usize].as_ref()?;
        let ty = emit.type_of(*store.data.first()?);
        let (size, distance) = (unit.bytes(), span.start() - store.span.start());
        let is_match = store.span.base == span.base
            && store.span.access.bytes(ty, 1) == size
            && distance % i64::from(size) == 0;
        let index = usize::try_from(distance / i64::from(size)).ok().filter(|_| is_match)?;
        Some(unit.read_back(*store.data.get(index)?, ty, |op, args| emit.arith(op, args)))
    }
}

fn table_entry(words: &[u32], address: i64, unit: Unit) -> Option<Source> {
    let byte = |at: usize| Some(words.get(at / 4)?.to_le_bytes()[at % 4]);
    let start = usize::try_from(address).ok()?;
    let mut bytes = (start..start + unit.bytes() as usize).rev();
    let bits = bytes.try_fold(0_u64, |bits, at| Some(bits << 8 | u64::from(byte(at)?)))?;
    Some(match unit.narrow {
        Some(narrow) => constant(Type::U32, narrow.extend(bits as u32).into()),
        None => constant(unit.ty, bits),
    })
}
