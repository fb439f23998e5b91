//! Our cubins against ptxas's.
//!
//! We read a kernel from ptxas's file and write it again. Both files are then described, by the `object`
//! crate and by cuobjdump, in terms that do not depend on indices and offsets, and must agree.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{SectionIndex, SymbolIndex};
use sassafras_cubin::{Kernel, attributes};
use sassafras_sm::Sm;

use super::ptx::{self, Inputs};
use crate::nvdisasm::instruction_lines;
use crate::tools::{CUOBJDUMP, NVDISASM, ptxas};

const EMPTY: &str = ".visible .entry k() { ret; }";
/// Uses shared, local and constant memory, a barrier and a shuffle.
const BUSY: &str = "
    mov.u32 t, table; add.u32 t, t, a; ld.const.u32 r, [t];
    mov.u32 t, tile; add.u32 u, t, b; st.shared.u32 [u], r; bar.sync 0; ld.shared.u32 r, [t];
    mov.u32 t, frame; add.u32 u, t, c; st.local.u32 [u], r; add.u32 u, t, a; ld.local.u32 r, [u];
    shfl.sync.down.b32 r, r, 1, 31, -1;";

/// Parts of names that only ptxas writes: debug frames, relocations, Mercury, and the PTX's array.
const ONLY_PTXAS: [&str; 4] = ["debug_frame", ".rela.", "merc", "table"];
/// An attribute that only ptxas writes: where it put its SM70 workaround, a shuffle that never runs.
const WORKAROUND_OFFSETS: u8 = 0x31;
/// Attributes whose first word is a symbol's index.
const NAME_A_SYMBOL: [u8; 4] = [0x0a, 0x11, 0x12, 0x2f];

pub fn judge(sm: Sm) -> Result<String> {
    let mut facts = 0;
    for source in [EMPTY.to_owned(), ptx::kernel("k", Inputs::PerLane, BUSY)] {
        let theirs = ptxas(sm, &ptx::module(sm, &source), &[])?;
        let kernel = sassafras_cubin::read(&theirs)?.pop().context("ptxas wrote no kernel")?;
        facts += compare(&kernel, &theirs)?;
    }
    Ok(format!("{facts} headers, sections, symbols, segments and attributes are as ptxas's"))
}

fn compare(kernel: &Kernel, theirs: &[u8]) -> Result<usize> {
    let ours = sassafras_cubin::write(kernel);
    check_readable(kernel, &ours)?;
    let usage = |file| CUOBJDUMP.run_on(file, &["-res-usage"]);
    let (our_usage, their_usage) = (usage(&ours)?, usage(theirs)?);
    ensure!(our_usage == their_usage, "cuobjdump reads {our_usage}\nand for ptxas {their_usage}");
    let (ours, theirs) = (describe(&ours)?, describe(theirs)?);
    let (extra, lacking): (Vec<_>, Vec<_>) =
        (ours.difference(&theirs).collect(), theirs.difference(&ours).collect());
    ensure!(ours == theirs, "only in our file: {extra:#?}\nonly in ptxas's: {lacking:#?}");
    Ok(ours.len())
}

/// Checks that NVIDIA's tools find the kernel, its register count and all its code in our file.
fn check_readable(kernel: &Kernel, file: &[u8]) -> Result<()> {
    let dump = CUOBJDUMP.run_on(file, &["-elf"])?;
    let registers = format!("register count: {}", kernel.gprs);
    ensure!(dump.contains(&registers), "cuobjdump does not show `{registers}`:\n{dump}");
    let listed = instruction_lines(&NVDISASM.run_on(file, &["-c"])?).len();
    let words = kernel.code.len() / sassafras_isa::INSTRUCTION_BYTES;
    ensure!(listed == words, "nvdisasm lists {listed} of {words} instructions");
    Ok(())
}

/// One line for each header, section, symbol, segment and attribute.
fn describe(file: &[u8]) -> Result<BTreeSet<String>> {
    let elf = Elf::parse(file)?;
    let header = elf.header;
    let mut facts = BTreeSet::from([format!(
        "header {:x?}",
        (&header.e_ident, header.e_type(LE), header.e_version(LE), header.e_flags(LE))
    )]);
    for (index, _) in elf.sections.enumerate() {
        facts.extend(elf.section(index)?);
    }
    for (index, symbol) in elf.symbols.enumerate() {
        let (name, place) = (elf.symbol_name(index.0 as u32)?, symbol.st_shndx(LE).into());
        let numbers =
            (symbol.st_info(), symbol.st_other(), symbol.st_value(LE), symbol.st_size(LE));
        if !name.is_empty() {
            facts.insert(format!("symbol {name} in `{}` {numbers:x?}", elf.section_name(place)?));
        }
    }
    for (position, segment) in header.program_headers(LE, file)?.iter().enumerate() {
        facts.insert(format!("segment {position} {}", elf.segment(segment)?));
    }
    facts.retain(|fact| !ONLY_PTXAS.iter().any(|part| fact.contains(part)));
    Ok(facts)
}

type Header = FileHeader64<LE>;

struct Elf<'a> {
    file: &'a [u8],
    header: &'a Header,
    sections: object::read::elf::SectionTable<'a, Header>,
    symbols: object::read::elf::SymbolTable<'a, Header>,
}

impl<'a> Elf<'a> {
    fn parse(file: &'a [u8]) -> Result<Self> {
        let header = Header::parse(file)?;
        let sections = header.sections(LE, file)?;
        Ok(Self { file, header, symbols: sections.symbols(LE, file, elf::SHT_SYMTAB)?, sections })
    }

    fn section_name(&self, index: u32) -> Result<&'a str> {
        let section = self.sections.iter().nth(index as usize).context("no such section")?;
        Ok(str::from_utf8(self.sections.section_name(LE, section)?)?)
    }

    fn symbol_name(&self, index: u32) -> Result<&'a str> {
        let Some(symbol) = self.symbols.symbol(SymbolIndex(index as usize)).ok() else {
            return Ok("");
        };
        Ok(str::from_utf8(self.symbols.symbol_name(LE, symbol)?)?)
    }

    fn section(&self, index: SectionIndex) -> Result<Vec<String>> {
        let Ok(section) = self.sections.section(index) else { return Ok(Vec::new()) };
        let (name, info) = (self.section_name(index.0 as u32)?, section.sh_info(LE));
        let info = match section.sh_type(LE) {
            _ if name.starts_with(".text") => {
                format!("{} {}", info >> 24, self.symbol_name(info & 0xff_ffff)?)
            }
            elf::SHT_SYMTAB => self.symbol_name(info)?.to_owned(),
            _ => self.section_name(info)?.to_owned(),
        };
        let link = self.section_name(section.sh_link(LE))?;
        let numbers = (
            section.sh_type(LE),
            section.sh_flags(LE),
            section.sh_addralign(LE),
            section.sh_entsize(LE),
        );
        let mut facts = vec![format!("section {name} {numbers:x?} link `{link}` info `{info}`")];
        let data = section.data(LE, self.file)?;
        if name.starts_with(".nv.info") {
            for mut attribute in
                attributes(data)?.into_iter().filter(|it| it.id != WORKAROUND_OFFSETS)
            {
                let symbol = if NAME_A_SYMBOL.contains(&attribute.id) {
                    attribute.words.remove(0)
                } else {
                    0
                };
                facts.push(format!("{name} has {} {attribute:x?}", self.symbol_name(symbol)?));
            }
        } else if !name.ends_with("tab") && !name.ends_with("tkinfo") {
            facts.push(format!("{name} has {} bytes: {data:x?}", section.sh_size(LE)));
        }
        Ok(facts)
    }

    /// A segment's type, access and zeroed bytes, and the sections that it stores.
    fn segment(&self, segment: &elf::ProgramHeader64<LE>) -> Result<String> {
        let (start, size) = segment.file_range(LE);
        let mut stored = Vec::new();
        for (index, section) in self.sections.enumerate() {
            let name = self.section_name(index.0 as u32)?;
            let inside = |(at, len)| len > 0 && start <= at && at + len <= start + size;
            if section.file_range(LE).is_some_and(inside) && !name.contains("merc") {
                stored.push(name);
            }
        }
        let is_headers = start == self.header.e_phoff(LE);
        let numbers = (
            segment.p_type(LE),
            segment.p_flags(LE),
            segment.p_memsz(LE) - size,
            segment.p_align(LE),
        );
        Ok(format!("{numbers:x?} {stored:?} {is_headers}"))
    }
}

#[cfg(test)]
mod tests {
    use sassafras_cubin::{Param, write};

    use super::*;

    #[test]
    fn a_description_shows_every_property_of_the_kernel() {
        let changes: [fn(&mut Kernel); 10] = [
            |kernel| kernel.name.push('2'),
            |kernel| kernel.code[5] = 1,
            |kernel| kernel.gprs += 1,
            |kernel| kernel.shared_bytes = 4,
            |kernel| kernel.local_bytes = 4,
            |kernel| kernel.barriers = 1,
            |kernel| kernel.workgroup = Some([1; 3]),
            |kernel| kernel.params.push(Param { offset: 0, size: 4 }),
            |kernel| kernel.exit_offsets.push(0),
            |kernel| kernel.shuffle_offsets.push(0),
        ];
        for &sm in Sm::ALL {
            let base =
                Kernel { name: "k".into(), sm, code: vec![0; 128], gprs: 8, ..Kernel::default() };
            for (index, change) in changes.iter().enumerate() {
                let mut changed = base.clone();
                change(&mut changed);
                let [before, after] = [&base, &changed].map(|it| describe(&write(it)).unwrap());
                assert_ne!(before, after, "change {index} on {sm}");
            }
        }
    }
}
