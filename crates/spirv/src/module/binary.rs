//! The words of a module, read in place as instructions.

use sassafras_ir::Problem;
use spirv::{MAGIC_NUMBER, Op};

use crate::error::{Result, ensure, invalid, too_large, unsupported};
use crate::limits::{MAX_BOUND, MAX_MODULE_BYTES};

/// Where the first instruction is.
pub const HEADER_WORDS: u32 = 5;

/// A module's words in this machine's byte order, with a sound header.
pub struct Binary(Vec<u32>);

impl Binary {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        ensure!(crate::is_spirv(bytes), "this is not SPIR-V: it lacks the magic number");
        if bytes.len() > MAX_MODULE_BYTES {
            return Err(too_large!("the module is larger than {MAX_MODULE_BYTES} bytes"));
        }
        let (words, rest) = bytes.as_chunks::<4>();
        ensure!(rest.is_empty(), "the module's {} bytes are not whole words", bytes.len());
        let mut words: Vec<u32> = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
        if words[0] != MAGIC_NUMBER {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        let &[_, version, _, bound, _, ..] = &words[..] else {
            return Err(invalid!("the module ends inside its header"));
        };
        let [_, major, minor, _] = version.to_be_bytes();
        if major != 1 || minor > 6 {
            return Err(unsupported!("SPIR-V {major}.{minor} is not supported; 1.0 to 1.6 are"));
        } else if bound > MAX_BOUND {
            return Err(too_large!("the module has {bound} ids; the limit is {MAX_BOUND}"));
        }
        Ok(Self(words))
    }

    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }

    /// A table with an entry for each id.
    pub fn table<T: Copy + Default>(&self) -> Table<T> {
        let bound = self.0[3];
        Table { entries: vec![T::default(); bound.min(self.len()) as usize], bound }
    }

    /// The instruction that starts at word `at`.
    #[inline]
    pub fn inst(&self, at: u32) -> Result<Inst<'_>> {
        let first = self.0.get(at as usize).copied().unwrap_or(0);
        let words = self.0.get(at as usize + 1..at as usize + (first >> 16) as usize);
        match (Op::from_u32(first & 0xffff), words) {
            (Some(op), Some(words)) => Ok(Inst { op, at, words }),
            _ => Err(self.malformed(at)),
        }
    }

    #[cold]
    fn malformed(&self, at: u32) -> Box<Problem> {
        let Some(&first) = self.0.get(at as usize) else {
            return invalid!("the module ends inside a function, at word {at}");
        };
        match Op::from_u32(first & 0xffff) {
            None => invalid!("the opcode {} at word {at} is unknown", first & 0xffff),
            Some(op) if first >> 16 == 0 => invalid!("Op{op:?} at word {at}: its length is 0"),
            Some(op) => invalid!("Op{op:?} at word {at}: the module ends inside it"),
        }
    }
}

/// One instruction.
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    pub op: Op,
    /// Where its first word is.
    pub at: u32,
    /// The words after the first.
    pub words: &'a [u32],
}

impl<'a> Inst<'a> {
    /// Where the next instruction is.
    pub fn next(&self) -> u32 {
        self.at + 1 + self.words.len() as u32
    }

    pub fn word(&self, index: usize) -> Result<u32> {
        word(self.words, index)
    }

    /// The first `N` words.
    pub fn first<const N: usize>(&self) -> Result<[u32; N]> {
        first(self.words)
    }

    /// The words from `index` on.
    pub fn rest(&self, index: usize) -> &'a [u32] {
        self.words.get(index..).unwrap_or_default()
    }

    /// The string that starts at word `index`.
    pub fn string(&self, index: usize) -> String {
        let bytes = self.rest(index).iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        String::from_utf8(bytes)
            .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into())
    }

    /// Makes a problem name this instruction.
    #[cold]
    pub fn blame(&self, mut problem: Box<Problem>) -> Box<Problem> {
        let id = self.result().map(|id| format!(" %{id}")).unwrap_or_default();
        problem.message = format!("Op{:?}{id} at word {}: {}", self.op, self.at, problem.message);
        problem
    }

    /// The id that it defines, for a message.
    fn result(&self) -> Option<u32> {
        let name = format!("{:?}", self.op);
        const WITHOUT: [&str; 33] = [
            "Nop",
            "Source",
            "Name",
            "Member",
            "Line",
            "NoLine",
            "Extension",
            "Memory",
            "Entry",
            "Execution",
            "Capability",
            "TypeForward",
            "FunctionEnd",
            "Store",
            "CopyMemory",
            "Decorate",
            "GroupDecorate",
            "GroupMember",
            "ImageWrite",
            "Emit",
            "End",
            "Control",
            "AtomicStore",
            "LoopMerge",
            "Selection",
            "Branch",
            "Switch",
            "Kill",
            "Return",
            "Unreachable",
            "Terminate",
            "Demote",
            "Assume",
        ];
        let untyped = ["Type", "Label", "String", "ExtInstImport", "DecorationGroup"];
        if WITHOUT.iter().any(|start| name.starts_with(start)) {
            return None;
        }
        self.words.get(usize::from(!untyped.iter().any(|start| name.starts_with(start)))).copied()
    }
}

pub fn word(words: &[u32], index: usize) -> Result<u32> {
    words.get(index).copied().ok_or_else(too_short)
}

pub fn first<const N: usize>(words: &[u32]) -> Result<[u32; N]> {
    words.first_chunk().copied().ok_or_else(too_short)
}

#[cold]
fn too_short() -> Box<Problem> {
    invalid!("it has too few operands")
}

/// Something for each id. It grows as needed, so a large bound costs nothing by itself.
pub struct Table<T> {
    entries: Vec<T>,
    bound: u32,
}

impl<T: Copy + Default> Table<T> {
    pub fn get(&self, id: u32) -> T {
        self.entries.get(id as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub fn entry(&mut self, id: u32) -> Result<&mut T> {
        if id as usize >= self.entries.len() {
            self.grow(id)?;
        }
        Ok(&mut self.entries[id as usize])
    }

    #[cold]
    fn grow(&mut self, id: u32) -> Result<()> {
        ensure!(id < self.bound, "%{id} is not below the module's bound of {}", self.bound);
        self.entries.resize(id as usize + 1, T::default());
        Ok(())
    }
}
