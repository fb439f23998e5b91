//! Operations that only move whole bytes, as one `PRMT` or as a selector on their user.
//!
//! For each word that such operations made, [`Provenance`] knows where every byte came from. Any
//! number of masks, shifts and ors over at most two words is then one instruction, or none.

use arrayvec::ArrayVec;
use sassafras_ir::{Arith, IdVec, Narrow, Source, Type, Value};
use sassafras_isa::{Mods, Opcode};

use crate::legalize::In;
use crate::selector::{Selector, ZERO};

/// In a `PRMT` selector: the byte's top bit, eight times.
const SIGN: u32 = 8;
/// The selector of the lower halves of two words.
pub(super) const LOWER_HALVES: u32 = 0x5410;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Byte {
    Zero,
    /// A byte of a portable value's word.
    Of(Value, u8),
    /// The top bit of such a byte, eight times.
    Sign(Value, u8),
}

type Bytes = [Byte; 4];

impl Byte {
    fn sign(self) -> Self {
        if let Self::Of(value, at) = self { Self::Sign(value, at) } else { self }
    }

    fn holder(self) -> Option<Value> {
        match self {
            Self::Of(value, _) | Self::Sign(value, _) => Some(value),
            Self::Zero => None,
        }
    }
}

/// The bytes of the values about which more is known than that they are themselves.
pub(crate) struct Provenance {
    /// From 1.
    positions: IdVec<Value, u32>,
    known: Vec<Bytes>,
}

impl Provenance {
    pub fn new(values: usize) -> Self {
        Self { positions: IdVec::filled(values, 0), known: Vec::new() }
    }

    fn set(&mut self, value: Value, bytes: Bytes) {
        self.known.push(bytes);
        self.positions[value] = self.known.len() as u32;
    }

    pub fn note_narrow_load(&mut self, value: Value, narrow: Narrow) {
        self.set(value, extended(&own(value)[..narrow.bytes() as usize], narrow.is_signed()));
    }

    /// Notes that the `F16` is the upper half of `holder`'s word.
    pub fn note_upper_half(&mut self, value: Value, holder: Value) {
        self.set(value, extended(&own(holder)[2..], false));
    }

    fn get(&self, value: Value) -> Bytes {
        self.positions[value].checked_sub(1).map_or(own(value), |at| self.known[at as usize])
    }

    /// The value's bytes as its own, but for those that are known to be zero.
    fn opaque(&self, value: Value) -> Bytes {
        let (known, own) = (self.get(value), own(value));
        std::array::from_fn(|at| if known[at] == Byte::Zero { Byte::Zero } else { own[at] })
    }
}

fn own(value: Value) -> Bytes {
    [0, 1, 2, 3].map(|at| Byte::Of(value, at))
}

/// At least one byte, and then zeros or its sign.
fn extended(low: &[Byte], is_signed: bool) -> Bytes {
    let fill = if is_signed { low[low.len() - 1].sign() } else { Byte::Zero };
    std::array::from_fn(|at| low.get(at).copied().unwrap_or(fill))
}

/// A narrow number within a word.
pub(super) struct Part {
    pub word: Source,
    /// The byte at which it starts.
    pub start: u8,
    pub narrow: Narrow,
}

impl Selector<'_> {
    /// With `deep`, in terms of the words that the source was made from.
    fn bytes(&self, source: Source, deep: bool) -> Option<Bytes> {
        match source.value() {
            _ if self.constant(source) == Some(0) => Some([Byte::Zero; 4]),
            Some(value) if deep => Some(self.provenance.get(value)),
            Some(value) => Some(self.provenance.opaque(value)),
            None => None,
        }
    }

    /// The bytes of `op`'s result, if it only moves those of its operands.
    fn moved(&self, op: Arith, args: &[Source], deep: [bool; 2]) -> Option<Bytes> {
        use Arith::*;
        let bytes = |at: usize| self.bytes(args[at], deep[at]);
        let in_bytes = |at: usize| {
            let bits = self.constant(args[at]).filter(|bits| bits % 8 == 0 && *bits < 32)?;
            Some(bits as usize / 8)
        };
        let each =
            |byte: &dyn Fn(usize) -> Option<Byte>| Some([byte(0)?, byte(1)?, byte(2)?, byte(3)?]);
        match op {
            And => {
                let (mask, a) = ((self.constant(args[1])? as u32).to_le_bytes(), bytes(0)?);
                let clears = |at: usize| mask[at] == 0 || a[at] == Byte::Zero;
                each(&|at| {
                    if clears(at) { Some(Byte::Zero) } else { (mask[at] == 0xff).then_some(a[at]) }
                })
            }
            Or => {
                let (a, b) = (bytes(0)?, bytes(1)?);
                each(&|at| {
                    if a[at] == Byte::Zero {
                        Some(b[at])
                    } else {
                        (b[at] == Byte::Zero).then_some(a[at])
                    }
                })
            }
            Shl => {
                let (count, a) = (in_bytes(1)?, bytes(0)?);
                each(&|at| Some(at.checked_sub(count).map_or(Byte::Zero, |from| a[from])))
            }
            UShr | SShr => {
                in_bytes(1).and_then(|count| Some(extended(&bytes(0)?[count..], op == SShr)))
            }
            UExtract | SExtract => {
                let (start, count) = (in_bytes(1)?, in_bytes(2).filter(|&count| count > 0)?);
                Some(extended(bytes(0)?.get(start..start + count)?, op == SExtract))
            }
            Permute => {
                let (selector, both) = (self.constant(args[2])? as u32, [bytes(0)?, bytes(1)?]);
                each(&|at| {
                    let nibble = selector >> (4 * at);
                    let byte = both.as_flattened()[nibble as usize % 8];
                    Some(if nibble & SIGN == 0 { byte } else { byte.sign() })
                })
            }
            PackHalves => {
                let (a, b) = (bytes(0)?, bytes(1)?);
                Some([a[0], a[1], b[0], b[1]])
            }
            LowHalf => bytes(0),
            HighHalf => Some(extended(&bytes(0)?[2..], false)),
            _ => None,
        }
    }

    /// Notes where the result's bytes come from, if `op` only moves some. Gives its word too, if
    /// looking through the operands is better than the operation's own rule.
    pub(super) fn move_bytes(
        &mut self,
        result: Value,
        op: Arith,
        args: &[Source],
    ) -> Option<Source> {
        if op.is_float() || !matches!(self.portable.values[result], Type::U32 | Type::F16) {
            return None;
        }
        let plain = self.moved(op, args, [false; 2])?;
        // To look through another block's arithmetic would keep its operands alive for nothing.
        let is_local = |at: usize| {
            args.get(at).is_some_and(|&arg| self.is_local(arg) || self.definition(arg).is_none())
        };
        let (first, second) =
            (is_local(0) || self.portable.values[result] == Type::F16, is_local(1));
        let mut choices = [[first, second], [false, second], [first, false]].into_iter();
        let best = choices.find_map(|deep| {
            let bytes = self.moved(op, args, deep)?;
            Some((bytes, self.permutation(bytes)?))
        });
        self.provenance.set(result, best.map_or(plain, |(bytes, _)| bytes));
        let (bytes, ([a, b], selector)) = best.filter(|_| op != Arith::LowHalf)?;
        match bytes[0].holder() {
            _ if bytes == [Byte::Zero; 4] => Some(ZERO),
            Some(holder) if self.is_itself(holder, bytes) => Some(self.word(holder.into())),
            _ => (bytes != plain && self.fit_together(&[a, b, selector.into()]))
                .then(|| self.permute(a, b, selector.into())),
        }
    }

    /// Whether `holder`'s word has these bytes already.
    fn is_itself(&self, holder: Value, bytes: Bytes) -> bool {
        let (known, own) = (self.provenance.get(holder), own(holder));
        let is_whole = self.portable.values[holder] != Type::F16;
        (0..4).all(|at| bytes[at] == own[at] || is_whole && bytes[at] == known[at])
    }

    /// The two words and the selector from which `PRMT` makes these bytes.
    fn permutation(&self, bytes: Bytes) -> Option<([Source; 2], u32)> {
        let mut holders = ArrayVec::<Value, 2>::new();
        for holder in bytes.into_iter().filter_map(Byte::holder) {
            if !holders.contains(&holder) {
                holders.try_push(holder).ok()?;
            }
        }
        let place = |value, at: u8| 4 * u32::from(holders[0] != value) + u32::from(at);
        let zero = || match holders[..] {
            [_, _] => holders.iter().find_map(|&value| {
                let is_whole = self.portable.values[value] != Type::F16;
                (is_whole && self.provenance.get(value)[3] == Byte::Zero).then(|| place(value, 3))
            }),
            _ => Some(4),
        };
        let mut selector = 0;
        for byte in bytes.into_iter().rev() {
            selector = selector << 4
                | match byte {
                    Byte::Zero => zero()?,
                    Byte::Of(value, at) => place(value, at),
                    Byte::Sign(value, at) => place(value, at) | SIGN,
                };
        }
        let word = |at: usize| holders.get(at).map_or(ZERO, |&value| self.word(value.into()));
        Some(([word(0), word(1)], selector))
    }

    pub(super) fn permute(&mut self, low: Source, high: Source, selector: Source) -> Source {
        self.emit_word(Opcode::Prmt, Mods::NONE, &[In::reg(low), In::wide(selector), In::reg(high)])
    }

    /// A word that has the source's lowest `count` bytes, and the byte at which they start there. That
    /// is a multiple of `count`.
    pub(super) fn low_bytes(&self, source: Source, count: u8) -> (Source, u8) {
        let known = self.bytes(source, true).unwrap_or([Byte::Zero; 4]);
        match known[0] {
            Byte::Of(holder, start)
                if start % count == 0
                    && (0..count)
                        .all(|at| known[usize::from(at)] == Byte::Of(holder, start + at)) =>
            {
                (self.word(holder.into()), start)
            }
            _ => (self.word(source), 0),
        }
    }

    /// The source as the extension of one or two bytes of a word, if it is known to be that.
    pub(super) fn part(&self, source: Source) -> Option<Part> {
        let known = self.bytes(source, true)?;
        let Byte::Of(holder, start) = known[0] else { return None };
        let narrow =
            [Narrow::U8, Narrow::S8, Narrow::U16, Narrow::S16].into_iter().find(|narrow| {
                let (start, count) = (usize::from(start), narrow.bytes() as usize);
                start % count == 0
                    && known == extended(&own(holder)[start..][..count], narrow.is_signed())
            })?;
        Some(Part { word: self.word(holder.into()), start, narrow })
    }

    /// The word's upper half, in the lower half of another.
    pub(super) fn upper_half(&mut self, word: Source) -> Source {
        match word.constant() {
            Some(bits) => (bits as u32 >> 16).into(),
            None => self.shift_right(word, 16_u32.into(), false),
        }
    }

    /// Two `F16` in one word.
    pub(super) fn pack_halves(&mut self, low: Source, high: Source) -> Source {
        if let (Some(low), Some(high)) = (self.constant(low), self.constant(high)) {
            return ((low | high << 16) as u32).into();
        } else if let Some(word) = self.narrow_and_pack(low, high) {
            return word;
        }
        match [low, high].map(|half| self.low_bytes(half, 2)) {
            [(a, 0), (b, 2)] if a == b => a,
            [(a, a_start), (b, b_start)] => {
                let selector =
                    LOWER_HALVES + 0x11 * u32::from(a_start) + 0x1100 * u32::from(b_start);
                self.permute(a, b, selector.into())
            }
        }
    }
}
