//! The sections, symbols and segments of a file with one kernel.
//!
//! Sections are listed first, by role, so that each can name another's index as it is built.

use std::ops::Range;

use object::elf::{self, PF_R, PF_W, PF_X, SHF_ALLOC, SHF_INFO_LINK, SHF_WRITE};
use object::write::elf::FileHeader;
use sassafras_sm::CudaLayout;

use crate::attribute::{self as id, Records};
use crate::container::{Container, FIRST_SECTION, SYMBOL_TABLE, Section, Segment, Symbol};
use crate::dialect::{self, Dialect, INFO_SECTION, TOOLKIT_VERSION};
use crate::{Kernel, MAX_PARAM_BYTES};

/// A call graph with no calls: four empty lists.
const NO_CALLS: [i32; 8] = [0, -1, 0, -2, 0, -3, 0, -4];
/// The one relocation action that ptxas always declares before SM90.
const RELOCATION_ACTIONS: [u8; 16] = [0x73, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x11, 0x25, 0, 5, 0x36];
/// Marks a symbol as a kernel that the host can launch.
const ENTRY_POINT: u8 = 0x10;
/// Marks a symbol as an address in the system's share of shared memory.
const IN_RESERVED_SHARED: u8 = 0xa0;

/// The file for one kernel.
///
/// # Panics
///
/// If the name holds a zero byte, or the parameters take more than [`MAX_PARAM_BYTES`].
pub fn write(kernel: &Kernel) -> Vec<u8> {
    assert!(kernel.param_bytes() <= MAX_PARAM_BYTES, "the parameters do not fit a cubin");
    assert!(!kernel.name.contains('\0'), "a kernel's name cannot hold a zero byte");
    let plan = Plan::new(kernel);
    Container {
        header: plan.header(),
        version: if plan.dialect == Dialect::Blackwell { 1 } else { TOOLKIT_VERSION },
        sections: plan.parts.iter().map(|&part| plan.section(part)).collect(),
        symbols: plan.symbols(),
        segments: plan.segments(),
    }
    .to_bytes()
}

/// A section's role.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    ToolNote,
    VersionNote,
    Info,
    KernelInfo,
    Compatibility,
    CallGraph,
    RelocationActions,
    Bank(u8),
    Text,
    Shared,
    ReservedShared,
}

struct Plan<'a> {
    kernel: &'a Kernel,
    dialect: Dialect,
    parts: Vec<Part>,
    /// The sections that have a symbol, in the order of their symbols from index 1.
    named: Vec<Part>,
}

impl<'a> Plan<'a> {
    fn new(kernel: &'a Kernel) -> Self {
        use Part::*;
        let dialect = Dialect::of(kernel.sm);
        let mut parts = match dialect {
            Dialect::Volta => vec![Info, KernelInfo, CallGraph, RelocationActions],
            Dialect::Hopper => vec![Info, KernelInfo, CallGraph],
            Dialect::Blackwell => {
                vec![ToolNote, VersionNote, Info, KernelInfo, Compatibility, CallGraph]
            }
        };
        parts.extend(kernel.constants.keys().map(|&bank| Bank(bank)));
        parts.extend(match dialect {
            Dialect::Volta => [Bank(0), Text, Shared].iter(),
            _ => [Text, Shared, ReservedShared, Bank(0)].iter(),
        });
        parts.retain(|&part| part != Shared || kernel.shared_bytes > 0);
        let has_symbol =
            |part: &Part| matches!(part, Text | Shared | Bank(_) | CallGraph | RelocationActions);
        let named = parts.iter().copied().filter(has_symbol).collect();
        Self { kernel, dialect, parts, named }
    }

    fn index(&self, wanted: Part) -> u32 {
        let position = self.parts.iter().position(|&part| part == wanted);
        FIRST_SECTION + position.expect("the dialect has this section") as u32
    }

    fn section_symbol(&self, wanted: Part) -> u32 {
        1 + self.named.iter().position(|&part| part == wanted).expect("it has a symbol") as u32
    }

    /// The kernel's own symbol, which comes last.
    fn kernel_symbol(&self) -> u32 {
        1 + (self.named.len() + self.reserve_symbols().len()) as u32
    }

    fn header(&self) -> FileHeader {
        let number = self.kernel.sm.number();
        let (os_abi, abi_version, e_flags) = match self.dialect {
            Dialect::Blackwell => (0x41, dialect::NEW_ABI, 0x0600_0002 | number << 8),
            _ => (0x33, 7, number << 16 | 0x500 | number),
        };
        let (e_type, e_machine) = (elf::ET_EXEC, dialect::MACHINE);
        FileHeader { os_abi, abi_version, e_type, e_machine, e_entry: 0, e_flags }
    }

    fn name(&self, part: Part) -> String {
        let kernel = &self.kernel.name;
        match part {
            Part::ToolNote => ".note.nv.tkinfo".into(),
            Part::VersionNote => ".note.nv.cuver".into(),
            Part::Info => ".nv.info".into(),
            Part::KernelInfo => format!(".nv.info.{kernel}"),
            Part::Compatibility => ".nv.compat".into(),
            Part::CallGraph => ".nv.callgraph".into(),
            Part::RelocationActions => ".nv.rel.action".into(),
            Part::Bank(bank @ CudaLayout::DATA_BANK) => format!(".nv.constant{bank}"),
            Part::Bank(bank) => format!(".nv.constant{bank}.{kernel}"),
            Part::Text => format!(".text.{kernel}"),
            Part::Shared => format!(".nv.shared.{kernel}"),
            Part::ReservedShared => ".nv.shared.reserved.0".into(),
        }
    }

    fn section(&self, part: Part) -> Section<'a> {
        let kernel = self.kernel;
        let plain = |kind, data: Vec<u8>| Section {
            kind,
            align: 4,
            data: data.into(),
            ..Section::default()
        };
        let linked = |kind, data| Section { link: SYMBOL_TABLE, ..plain(kind, data) };
        let of_kernel = |section: Section<'a>| Section {
            flags: section.flags | SHF_INFO_LINK,
            info: self.index(Part::Text),
            ..section
        };
        let bank = |data| Section { flags: SHF_ALLOC, ..plain(elf::SHT_PROGBITS, data) };
        let zeroed = |bytes: u32, align| Section {
            flags: SHF_WRITE | SHF_ALLOC,
            zeroed: bytes.into(),
            align,
            ..plain(elf::SHT_NOBITS, Vec::new())
        };
        let section = match part {
            Part::ToolNote => {
                Section { flags: 0x200_0000, ..plain(elf::SHT_NOTE, self.tool_note()) }
            }
            Part::VersionNote => Section {
                flags: 0x100_0000 | SHF_INFO_LINK,
                link: self.index(Part::ToolNote),
                info: self.index(Part::Compatibility),
                ..plain(elf::SHT_NOTE, note(1000, &words([1 | kernel.sm.number() << 16, 1, 1])))
            },
            Part::Info => linked(INFO_SECTION, self.info()),
            Part::KernelInfo => of_kernel(linked(INFO_SECTION, self.kernel_info())),
            Part::Compatibility => plain(INFO_SECTION + 0x86, compatibility()),
            Part::CallGraph => Section {
                entry_size: 8,
                ..linked(INFO_SECTION + 1, words(NO_CALLS.map(i32::cast_unsigned)))
            },
            Part::RelocationActions => Section {
                entry_size: 8,
                align: 8,
                ..plain(INFO_SECTION + 0xb, RELOCATION_ACTIONS.into())
            },
            Part::Bank(0) => of_kernel(bank(vec![
                0;
                usize::from(kernel.sm.cuda().params)
                    + kernel.param_bytes() as usize
            ])),
            Part::Bank(number @ CudaLayout::DATA_BANK) => {
                Section { align: 16, ..bank(kernel.constants[&number].to_vec()) }
            }
            Part::Bank(number) => of_kernel(bank(kernel.constants[&number].to_vec())),
            Part::Text => self.text(),
            Part::Shared => {
                of_kernel(zeroed(kernel.sm.cuda().shared_base + kernel.shared_bytes, 16))
            }
            Part::ReservedShared => zeroed(self.reserved_shared_bytes(), 1),
        };
        Section { name: self.name(part), ..section }
    }

    fn text(&self) -> Section<'a> {
        let kernel = self.kernel;
        let barriers = if self.dialect < Dialect::Blackwell { kernel.barriers } else { 0 };
        let registers = if self.dialect < Dialect::Hopper { kernel.gprs } else { 0 };
        Section {
            kind: elf::SHT_PROGBITS,
            flags: SHF_ALLOC | elf::SHF_EXECINSTR | barriers << dialect::BARRIERS_SHIFT,
            link: SYMBOL_TABLE,
            info: self.kernel_symbol() | registers << dialect::REGISTERS_SHIFT,
            align: 128,
            data: kernel.code.as_slice().into(),
            ..Section::default()
        }
    }

    fn info(&self) -> Vec<u8> {
        let (symbol, mut records) = (self.kernel_symbol(), Records::default());
        records.words(id::REGISTERS, &[symbol, self.kernel.gprs]);
        records.words(id::FRAME_SIZE, &[symbol, self.kernel.local_bytes]);
        records.words(id::MIN_STACK_SIZE, &[symbol, self.kernel.local_bytes]);
        records.0
    }

    fn kernel_info(&self) -> Vec<u8> {
        let (kernel, mut records) = (self.kernel, Records::default());
        let fixes = kernel.sm.fixes();
        records.words(id::API_VERSION, &[TOOLKIT_VERSION]);
        if fixes.ampere_flag {
            records.flag(id::AMPERE_WORKAROUND);
        }
        for (ordinal, param) in kernel.params.iter().enumerate().rev() {
            let size = param.size << id::PARAM_SIZE_SHIFT | 0x1f000;
            records.words(id::PARAM, &[0, param.offset << 16 | ordinal as u32, size]);
        }
        if self.dialect >= Dialect::Hopper {
            records.half(id::SPARSE_MMA_MASK, 0);
        }
        records.half(id::MAX_REGISTERS, 0xff);
        if self.dialect == Dialect::Blackwell && kernel.barriers > 0 {
            records.byte(id::BARRIERS, kernel.barriers as u8);
        }
        // No register holds a shuffle's mask of lanes.
        records.words(id::SHUFFLE_MASKS, &vec![u32::MAX; kernel.shuffle_offsets.len()]);
        records.words(id::SHUFFLE_OFFSETS, &kernel.shuffle_offsets);
        if self.dialect == Dialect::Blackwell {
            records.byte(id::VIRTUAL_RESOURCES, 0);
        }
        records.words(id::EXIT_OFFSETS, &kernel.exit_offsets);
        records.words(id::REQUIRED_WORKGROUP, kernel.workgroup.as_slice().as_flattened());
        if !kernel.params.is_empty() {
            let place = kernel.param_bytes() << 16 | u32::from(kernel.sm.cuda().params);
            records.half(id::PARAM_BYTES, kernel.param_bytes() as u16);
            records.words(id::PARAM_BANK, &[self.section_symbol(Part::Bank(0)), place]);
        }
        records.words(id::WORKAROUNDS, fixes.mask.as_slice());
        records.0
    }

    /// The offsets of five strings, and the strings: object, tool, version, build and options.
    fn tool_note(&self) -> Vec<u8> {
        let options = format!("-arch sm_{} ", self.kernel.sm.number());
        let (mut offsets, mut strings) = (words([TOOLKIT_VERSION]), Vec::new());
        for text in ["", "sassafras", env!("CARGO_PKG_VERSION"), "", &options] {
            offsets.extend(words([strings.len() as u32]));
            strings.extend(text.bytes().chain([0]));
        }
        strings.resize(strings.len().next_multiple_of(4), 0);
        note(2000, &[offsets, strings].concat())
    }

    fn reserved_shared_bytes(&self) -> u32 {
        if self.dialect == Dialect::Blackwell { 0x40 } else { 0 }
    }

    /// The symbols through which the driver learns of the system's share of shared memory.
    fn reserve_symbols(&self) -> Vec<Symbol> {
        if self.dialect == Dialect::Volta {
            return Vec::new();
        }
        let weak = |name: &str, value: u32| Symbol {
            name: name.into(),
            info: elf::STB_WEAK << 4 | elf::STT_OBJECT,
            value: value.into(),
            size: 4,
            ..Symbol::default()
        };
        let alias = Symbol {
            info: elf::STB_WEAK << 4,
            other: IN_RESERVED_SHARED,
            section: Some(self.index(Part::ReservedShared)),
            size: 0,
            ..weak("__nv_reservedSMEM_offset_0_alias", self.reserved_shared_bytes())
        };
        let mut symbols =
            vec![weak(".nv.reservedSmem.offset0", self.reserved_shared_bytes()), alias];
        if self.dialect == Dialect::Blackwell && self.kernel.shared_bytes > 0 {
            symbols.push(weak(".nv.reservedSmem.cap", self.kernel.sm.cuda().shared_base));
        }
        symbols
    }

    fn symbols(&self) -> Vec<Symbol> {
        let of_section = |&part| Symbol {
            name: self.name(part),
            info: elf::STT_SECTION,
            section: Some(self.index(part)),
            ..Symbol::default()
        };
        let kernel = Symbol {
            name: self.kernel.name.clone(),
            info: elf::STB_GLOBAL << 4 | elf::STT_FUNC,
            other: ENTRY_POINT,
            section: Some(self.index(Part::Text)),
            value: 0,
            size: self.kernel.code.len() as u64,
        };
        self.named.iter().map(of_section).chain(self.reserve_symbols()).chain([kernel]).collect()
    }

    /// The indices of the sections that pass the test, which stand side by side.
    fn run(&self, test: impl Fn(Part) -> bool) -> Option<Range<u32>> {
        let mut passed = self.parts.iter().filter(|&&part| test(part));
        let start = self.index(*passed.next()?);
        Some(start..start + 1 + passed.count() as u32)
    }

    fn segments(&self) -> Vec<(Segment, u32)> {
        let load =
            |flags, test: fn(Part) -> bool| Some((Segment::Sections(self.run(test)?), flags));
        let headers = |kind, flags| Some((Segment::Headers(kind), flags));
        let shared = load(PF_R | PF_W, |part| matches!(part, Part::Shared | Part::ReservedShared));
        let segments = match self.dialect {
            Dialect::Volta => vec![
                headers(elf::PT_PHDR, PF_R | PF_X),
                load(PF_R | PF_X, |part| matches!(part, Part::Bank(_) | Part::Text)),
                shared,
                headers(elf::PT_LOAD, PF_R | PF_X),
            ],
            _ => vec![
                headers(elf::PT_PHDR, PF_R),
                headers(elf::PT_LOAD, PF_R),
                load(PF_R, |part| matches!(part, Part::Bank(1..))),
                load(PF_R | PF_X, |part| part == Part::Text),
                shared,
                load(PF_R, |part| part == Part::Bank(0)),
            ],
        };
        segments.into_iter().flatten().collect()
    }
}

fn words<const N: usize>(words: [u32; N]) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn note(kind: u32, description: &[u8]) -> Vec<u8> {
    const OWNER: &[u8] = b"NVIDIA Corp\0";
    [&words([OWNER.len() as u32, description.len() as u32, kind]), OWNER, description].concat()
}

/// What ptxas declares for a kernel that uses no tensor core or chip-specific instruction.
fn compatibility() -> Vec<u8> {
    let mut records = Records::default();
    for (id, value) in [(2, 1), (5, 5), (3, 0), (6, 1)] {
        records.byte(id, value);
    }
    records.0
}
