//! Puts a word into a register file, and remembers such work so that it can serve again.

use rustc_hash::FxHashMap;
use sassafras_ir::{Block, Op, Source, Type};
use sassafras_isa::{Mod, Mods, Opcode, Sign};
use sassafras_sm::RegFile;

use crate::legalize::{In, Out};
use crate::selector::{Selector, Words, ZERO};

/// A copy serves again within this many instructions of its last use. Longer, and it would hold a
/// register for little.
const REUSE_WINDOW: usize = 64;

/// What was made, and from what.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    Copy(Source, RegFile),
    /// Two neighbouring words of a bank, by the first.
    BankPair(Source),
    /// The stack pointer plus a word.
    InFrame(Source),
    /// A system register, by its selector.
    System(u32, RegFile),
    /// A fragment's w, at its centroid or not.
    W(bool),
    /// An angle, for its sine and its cosine.
    Turns(Source, Sign),
    Descriptor,
}

#[derive(Clone, Copy)]
struct Made {
    words: Words,
    block: Block,
    last_use: usize,
}

#[derive(Default)]
pub(crate) struct Materialized {
    recent: FxHashMap<Key, Made>,
    /// What the prologue has.
    hoisted: FxHashMap<Key, Source>,
}

impl Selector<'_> {
    /// A value of `file` that equals `source`. Only a uniform source may be asked for in a uniform file.
    pub fn in_file(&mut self, source: Source, file: RegFile) -> Source {
        let key = Key::Copy(source, file);
        match (source, self.file(source)) {
            (_, Some(own)) if own == file => source,
            (Source::Bank { .. }, _) if file == RegFile::UR => {
                self.hoist(key, |this| this.copy(source, file))
            }
            (_, Some(RegFile::R)) => {
                let op = Op::Machine(Opcode::R2ur, Mods::NONE);
                self.emit_on(true, op, &[Out::WORD], &[In::Raw(source)], None)[0]
            }
            (_, Some(RegFile::P)) => {
                let vote = Op::Machine(Opcode::Vote, Mod::Any.into());
                self.emit_on(true, vote, &[Out::Words(0), Out::Pred], &[In::Raw(source)], None)[0]
            }
            _ => self.reuse(key, |this| [this.copy(source, file), ZERO])[0],
        }
    }

    /// Two aligned words of a bank, from `low` on, in general registers.
    pub fn bank_pair(&mut self, low: Source) -> Words {
        self.reuse(Key::BankPair(low), |this| {
            let pair =
                this.emit(Opcode::Ldc, Mod::B64, &[Out::Words(2)], &[In::Raw(low), In::ZERO]);
            [pair[0], pair[1]]
        })
    }

    fn copy(&mut self, source: Source, file: RegFile) -> Source {
        let copy = self.out.values.push(Type::Reg(file));
        self.insts.push(self.out.copy(copy, source, self.pos));
        copy.into()
    }

    /// What `make` gives, or gave for `key` not long ago. A system register is slow to read, and the
    /// allocator can read it again, so it serves wherever it is available.
    pub fn reuse(&mut self, key: Key, make: impl FnOnce(&mut Self) -> Words) -> Words {
        let (block, now) = (self.block, self.insts.len());
        if let Some(made) = self.materialized.recent.get_mut(&key) {
            let serves = match key {
                Key::System(..) => self.flow.dominators.dominates(made.block, block),
                _ => made.block == block && now - made.last_use < REUSE_WINDOW,
            };
            if serves {
                made.last_use = now;
                return made.words;
            }
        }
        let words = make(self);
        self.materialized.recent.insert(key, Made { words, block, last_use: now });
        words
    }

    /// Has `make` emit into the prologue, where all lanes are together, once for each `key`. It must
    /// not [reuse](Self::reuse) anything.
    pub fn hoist(&mut self, key: Key, make: impl FnOnce(&mut Self) -> Source) -> Source {
        if let Some(&made) = self.materialized.hoisted.get(&key) {
            return made;
        }
        std::mem::swap(&mut self.insts, &mut self.prologue);
        let made = make(self);
        std::mem::swap(&mut self.insts, &mut self.prologue);
        self.materialized.hoisted.insert(key, made);
        made
    }
}
