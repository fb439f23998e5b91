//! Lays out an ELF file in ptxas's order: string and symbol tables, sections, section headers, and
//! program headers last.

use std::borrow::Cow;
use std::mem::offset_of;
use std::ops::Range;

use object::elf::{self, FileHeader64, ProgramHeader64};
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, SectionIndex, Sym, Writer};
use object::{Endianness, write::StringId};

pub const SYMBOL_TABLE: u32 = 3;
/// The index of the first of [`Container::sections`].
pub const FIRST_SECTION: u32 = 4;

#[derive(Default)]
pub struct Section<'a> {
    pub name: String,
    pub kind: u32,
    pub flags: u32,
    pub link: u32,
    pub info: u32,
    pub align: usize,
    pub entry_size: u64,
    pub data: Cow<'a, [u8]>,
    /// The size of a section that has no bytes in the file.
    pub zeroed: u64,
}

#[derive(Default)]
pub struct Symbol {
    pub name: String,
    pub info: u8,
    pub other: u8,
    pub section: Option<u32>,
    pub value: u64,
    pub size: u64,
}

pub enum Segment {
    /// The program headers themselves, as a segment of this type.
    Headers(u32),
    /// The sections with these indices.
    Sections(Range<u32>),
}

pub struct Container<'a> {
    pub header: FileHeader,
    pub version: u32,
    pub sections: Vec<Section<'a>>,
    /// Those from index 1 on. The last is the only global one.
    pub symbols: Vec<Symbol>,
    /// Each with its access flags.
    pub segments: Vec<(Segment, u32)>,
}

/// Where the layout pass put things.
struct Places {
    section_names: Vec<StringId>,
    symbol_names: Vec<StringId>,
    offsets: Vec<usize>,
    program_headers: Range<usize>,
}

impl Container<'_> {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
        let places = self.lay_out(&mut writer);
        writer.write_file_header(&self.header).expect("a vector can grow");
        writer.write_shstrtab();
        writer.write_strtab();
        self.write_symbols(&mut writer, &places);
        for (section, &offset) in self.sections.iter().zip(&places.offsets) {
            writer.pad_until(offset);
            writer.write(&section.data);
        }
        self.write_section_headers(&mut writer, &places);
        writer.write_align_program_headers();
        for (segment, flags) in &self.segments {
            writer.write_program_header(&self.program_header(segment, *flags, &places));
        }
        // The writer knows only ELF's own version, where cubins keep the toolkit's.
        let version = offset_of!(FileHeader64<Endianness>, e_version);
        bytes[version..][..4].copy_from_slice(&self.version.to_le_bytes());
        bytes
    }

    fn lay_out<'a>(&'a self, writer: &mut Writer<'a>) -> Places {
        writer.reserve_file_header();
        writer.reserve_shstrtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_symtab_section_index();
        let (mut section_names, mut symbol_names) = (Vec::new(), Vec::new());
        for section in &self.sections {
            writer.reserve_section_index();
            section_names.push(writer.add_section_name(section.name.as_bytes()));
        }
        for symbol in &self.symbols {
            writer.reserve_symbol_index(symbol.section.map(SectionIndex));
            symbol_names.push(writer.add_string(symbol.name.as_bytes()));
        }
        writer.reserve_shstrtab();
        writer.reserve_strtab();
        writer.reserve_symtab();
        let reserve = |section: &Section| {
            let align = if section.data.is_empty() { 1 } else { section.align };
            writer.reserve(section.data.len(), align)
        };
        let offsets = self.sections.iter().map(reserve).collect();
        writer.reserve_section_headers();
        writer.reserve_program_headers(self.segments.len() as u32);
        let end = writer.reserved_len();
        let start = end - self.segments.len() * size_of::<ProgramHeader64<Endianness>>();
        Places { section_names, symbol_names, offsets, program_headers: start..end }
    }

    fn write_symbols(&self, writer: &mut Writer, places: &Places) {
        writer.write_null_symbol();
        for (symbol, &name) in self.symbols.iter().zip(&places.symbol_names) {
            writer.write_symbol(&Sym {
                name: Some(name),
                section: symbol.section.map(SectionIndex),
                st_info: symbol.info,
                st_other: symbol.other,
                st_shndx: elf::SHN_UNDEF,
                st_value: symbol.value,
                st_size: symbol.size,
            });
        }
    }

    fn write_section_headers(&self, writer: &mut Writer, places: &Places) {
        writer.write_null_section_header();
        writer.write_shstrtab_section_header();
        writer.write_strtab_section_header();
        writer.write_symtab_section_header(self.symbols.len() as u32);
        for (index, section) in self.sections.iter().enumerate() {
            writer.write_section_header(&SectionHeader {
                name: Some(places.section_names[index]),
                sh_type: section.kind,
                sh_flags: section.flags.into(),
                sh_addr: 0,
                sh_offset: places.offsets[index] as u64,
                sh_size: section.data.len() as u64 + section.zeroed,
                sh_link: section.link,
                sh_info: section.info,
                sh_addralign: section.align as u64,
                sh_entsize: section.entry_size,
            });
        }
    }

    fn program_header(&self, segment: &Segment, flags: u32, places: &Places) -> ProgramHeader {
        let (kind, stored, zeroed) = match segment {
            Segment::Headers(kind) => (*kind, places.program_headers.clone(), 0),
            Segment::Sections(indices) => {
                let [first, last] =
                    [indices.start, indices.end - 1].map(|index| (index - FIRST_SECTION) as usize);
                let end = places.offsets[last] + self.sections[last].data.len();
                let zeroed = self.sections[first..=last].iter().map(|section| section.zeroed).sum();
                (elf::PT_LOAD, places.offsets[first]..end, zeroed)
            }
        };
        ProgramHeader {
            p_type: kind,
            p_flags: flags,
            p_offset: stored.start as u64,
            p_vaddr: 0,
            p_paddr: 0,
            p_filesz: stored.len() as u64,
            p_memsz: stored.len() as u64 + zeroed,
            p_align: 8,
        }
    }
}
