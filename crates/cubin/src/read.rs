//! The kernels in a cubin, ours or ptxas's.
//!
//! One walk over the sections files each under the text section that it belongs to. No bytes are
//! copied twice, so a damaged file cannot take more memory than a few times its size.

use std::collections::BTreeMap;
use std::sync::Arc;

use object::LittleEndian;
use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable};
use sassafras_sm::Sm;

use crate::attribute::{self as id, Attribute, attributes};
use crate::dialect::{self, INFO_SECTION};
use crate::{Kernel, Param};

const LE: LittleEndian = LittleEndian;
/// Constant banks are numbered below this.
const BANKS: u8 = 32;

/// Why a file cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("not a readable 64-bit ELF file: {0}")]
    Elf(#[from] object::read::Error),
    #[error("an ELF file for machine {0}, not a cubin")]
    Machine(u16),
    #[error("a cubin for SM{0}, which is not supported")]
    Version(u32),
    #[error("a damaged cubin: {0}")]
    Damaged(&'static str),
}

/// Whether the bytes start as a cubin does.
pub fn is_cubin(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG)
}

/// The kernels in a file, in the order of their text sections.
pub fn read(bytes: &[u8]) -> Result<Vec<Kernel>, ReadError> {
    let header = FileHeader64::<LittleEndian>::parse(bytes)?;
    if header.e_machine(header.endian()?) != dialect::MACHINE {
        return Err(ReadError::Machine(header.e_machine(LE)));
    }
    let shift = if header.e_ident.abi_version >= dialect::NEW_ABI { 8 } else { 0 };
    let number = header.e_flags(LE) >> shift & 0xff;
    let sm = Sm::from_number(number).ok_or(ReadError::Version(number))?;
    let mut module = Module { sm, ..Module::default() };
    let sections = sections(&header.sections(LE, bytes)?, bytes)?;
    for (index, section) in (0..).zip(&sections) {
        module.add_kernel(index, section);
    }
    for section in &sections {
        module.add_details(section)?;
    }
    module.finish()
}

struct Section<'a> {
    header: &'a SectionHeader64<LittleEndian>,
    name: &'a str,
    data: &'a [u8],
}

fn sections<'a>(
    table: &SectionTable<'a, FileHeader64<LittleEndian>>,
    bytes: &'a [u8],
) -> Result<Vec<Section<'a>>, ReadError> {
    // Mercury's sections may share their bytes with others; those that we read may not.
    let mut allowance = 2 * bytes.len();
    let mut all = Vec::new();
    for header in table.iter() {
        let (name, data) = (table.section_name(LE, header)?, header.data(LE, bytes)?);
        let left = allowance.checked_sub(name.len() + data.len());
        allowance = left.ok_or(ReadError::Damaged("its sections overlap"))?;
        let name = str::from_utf8(name).map_err(|_| ReadError::Damaged("a name is not UTF-8"))?;
        all.push(Section { header, name, data });
    }
    Ok(all)
}

#[derive(Default)]
struct Module {
    sm: Sm,
    /// By the index of their text section.
    kernels: BTreeMap<u32, Kernel>,
    /// The text section of each kernel's symbol.
    text_of_symbol: BTreeMap<u32, u32>,
    shared_banks: BTreeMap<u8, Arc<[u8]>>,
}

impl Module {
    fn add_kernel(&mut self, index: u32, section: &Section) {
        let Some(name) = section.name.strip_prefix(".text.") else { return };
        let (info, flags) = (section.header.sh_info(LE), section.header.sh_flags(LE));
        let kernel = Kernel {
            name: name.to_owned(),
            sm: self.sm,
            code: section.data.to_vec(),
            barriers: (flags >> dialect::BARRIERS_SHIFT) as u32 & 0x1f,
            ..Kernel::default()
        };
        self.kernels.insert(index, kernel);
        self.text_of_symbol.insert(info % (1 << dialect::REGISTERS_SHIFT), index);
    }

    fn add_details(&mut self, section: &Section) -> Result<(), ReadError> {
        let is_info = section.header.sh_type(LE) == INFO_SECTION;
        let bank = section.name.strip_prefix(".nv.constant").and_then(|rest| {
            rest.split('.').next()?.parse::<u8>().ok().filter(|bank| (1..BANKS).contains(bank))
        });
        match (self.kernels.get_mut(&section.header.sh_info(LE)), bank) {
            (Some(kernel), Some(bank)) => drop(kernel.constants.insert(bank, section.data.into())),
            (None, Some(bank)) => drop(self.shared_banks.insert(bank, section.data.into())),
            (Some(kernel), None) if is_info => describe(kernel, attributes(section.data)?)?,
            (None, None) if is_info => self.add_resources(&attributes(section.data)?),
            (Some(kernel), None) if section.name.starts_with(".nv.shared.") => {
                let size = u32::try_from(section.header.sh_size(LE))
                    .map_err(|_| ReadError::Damaged("its shared memory is too large"))?;
                kernel.shared_bytes = size.saturating_sub(self.sm.cuda().shared_base);
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes the attributes that name their kernel by its symbol.
    fn add_resources(&mut self, attributes: &[Attribute]) {
        for attribute in attributes {
            let [symbol, value] = attribute.words[..] else { continue };
            let text = self.text_of_symbol.get(&symbol);
            match (attribute.id, text.and_then(|text| self.kernels.get_mut(text))) {
                (id::REGISTERS, Some(kernel)) => kernel.gprs = value,
                (id::FRAME_SIZE | id::MIN_STACK_SIZE, Some(kernel)) => {
                    kernel.local_bytes = kernel.local_bytes.max(value);
                }
                _ => {}
            }
        }
    }

    fn finish(self) -> Result<Vec<Kernel>, ReadError> {
        let complete = |mut kernel: Kernel| {
            kernel.constants.extend(self.shared_banks.clone());
            match kernel.gprs {
                1..=255 => Ok(kernel),
                _ => Err(ReadError::Damaged("a kernel has no valid register count")),
            }
        };
        self.kernels.into_values().map(complete).collect()
    }
}

fn describe(kernel: &mut Kernel, attributes: Vec<Attribute>) -> Result<(), ReadError> {
    let mut params = BTreeMap::new();
    for attribute in attributes {
        match (attribute.id, attribute.words.as_slice()) {
            (id::PARAM, &[_, place, size]) => {
                let param = Param { offset: place >> 16, size: size >> id::PARAM_SIZE_SHIFT };
                params.insert(place & 0xffff, param);
            }
            (id::REQUIRED_WORKGROUP, &[x, y, z]) => kernel.workgroup = Some([x, y, z]),
            (id::BARRIERS, &[count]) => kernel.barriers = count,
            (id::EXIT_OFFSETS, offsets) => kernel.exit_offsets.extend(offsets),
            (id::SHUFFLE_OFFSETS, offsets) => kernel.shuffle_offsets.extend(offsets),
            _ => {}
        }
    }
    if !params.keys().copied().eq(0..params.len() as u32) {
        return Err(ReadError::Damaged("a parameter is missing"));
    }
    kernel.params = params.into_values().collect();
    Ok(())
}
