//! The shader program header, which a driver puts just before the code of a graphics stage.
//!
//! It tells the pipeline which attributes the code reads and writes, so it is worked out from the code.
//! The layout is that of NVIDIA's "Shader Program Header Specification". Version 4, from SM75, has twelve
//! more words, as Mesa's NAK has them; none is used here.

use sassafras_ir::{Interpolation, OutputKind, Shader, Stage};
use sassafras_isa::{Instruction, Mod, Opcode, Operand, Slot, attribute};
use sassafras_sm::{Features, Sm};

use crate::{frame_bytes, input_address};

// The first bit of each field.
const TYPE: u32 = 0;
const VERSION: u32 = 5;
const STAGE: u32 = 10;
const SEPARATE_TARGETS: u32 = 14;
const KILLS: u32 = 15;
const STORES: u32 = 16;
const CODE_VERSION: u32 = 17;
const ACCESSES_MEMORY: u32 = 26;
const USES_F64: u32 = 27;
const LOCAL_BYTES: u32 = 32;
const FIRST_STORED: u32 = 140;
const LAST_STORED: u32 = 152;
/// A bit for each attribute word. A fragment's generic inputs have two, so its later ones move up.
const INPUTS: u32 = 160;
const INTERPOLATIONS: u32 = 192;
const LATER_FRAGMENT_INPUTS: u32 = 464;
const VERTEX_OUTPUTS: u32 = 400;
const TARGETS: u32 = 576;
const WRITES_SAMPLE_MASK: u32 = 608;
const WRITES_DEPTH: u32 = 609;

/// Attributes from here on have no bit.
const MAPPED_END: u32 = 0x300;

struct Header(Vec<u32>);

impl Header {
    /// No field crosses a word.
    fn set(&mut self, bit: u32, value: impl Into<u32>) {
        self.0[bit as usize / 32] |= value.into() << (bit % 32);
    }
}

/// The header of a shader in [`sassafras_ir::Form::Code`]. A compute shader has none.
pub fn program_header(shader: &Shader, sm: Sm) -> Option<Vec<u32>> {
    use Opcode::*;
    let (kind, stage): (u32, u32) = match shader.stage {
        Stage::Vertex => (1, 1),
        Stage::Fragment => (2, 5),
        _ => return None,
    };
    let (version, words): (u32, _) =
        if sm.has(Features::UNIFORM_DATAPATH) { (4, 32) } else { (3, 20) };
    let mut header = Header(vec![0; words]);
    let has = |opcodes: &[Opcode]| shader.code.iter().any(|it| opcodes.contains(&it.opcode));
    let stores = has(&[Stg, Atomg, AtomgCas, Red, Sust, Suatom, SuatomCas, Sured]);
    let converts_f64 =
        shader.code.iter().any(|it| it.mods.has(Mod::F64) || it.mods.has(Mod::FromF64));
    header.set(TYPE, kind);
    header.set(VERSION, version);
    header.set(STAGE, stage);
    header.set(CODE_VERSION, 1_u32);
    header.set(KILLS, has(&[Kill]));
    header.set(STORES, stores);
    header.set(ACCESSES_MEMORY, stores || has(&[Ldg, Suld]));
    header.set(USES_F64, converts_f64 || has(&[Dadd, Dmul, Dfma, Dsetp]));
    header.set(LOCAL_BYTES, frame_bytes(shader));
    if shader.stage == Stage::Vertex {
        map_vertex(&mut header, shader);
    } else {
        map_fragment(&mut header, shader);
    }
    Some(header.0)
}

/// The address of each attribute word that the instructions with `opcode` access.
fn attributes(shader: &Shader, opcode: Opcode) -> impl Iterator<Item = u32> {
    let words = move |instruction: &Instruction| {
        let Operand::Imm(first) = instruction.sources[0].operand else {
            unreachable!("an attribute's address is an immediate")
        };
        let count = instruction.width(if opcode == Opcode::Ast {
            Slot::Source(2)
        } else {
            Slot::Result(0)
        });
        (first..MAPPED_END).step_by(4).take(count.into())
    };
    shader.code.iter().filter(move |instruction| instruction.opcode == opcode).flat_map(words)
}

fn map_vertex(header: &mut Header, shader: &Shader) {
    attributes(shader, Opcode::Ald).for_each(|address| header.set(INPUTS + address / 4, true));
    let stored = || attributes(shader, Opcode::Ast).map(|address| address / 4);
    stored().for_each(|word| header.set(VERTEX_OUTPUTS + word, true));
    header.set(FIRST_STORED, stored().min().unwrap_or(0xff));
    header.set(LAST_STORED, stored().max().unwrap_or(0));
}

fn map_fragment(header: &mut Header, shader: &Shader) {
    // The hardware traps unless w is mapped.
    for address in attributes(shader, Opcode::Ipa).chain([attribute::POSITION + 12]) {
        match address {
            ..attribute::GENERIC => header.set(INPUTS + address / 4, true),
            attribute::DISTANCES.. => {
                header.set(LATER_FRAGMENT_INPUTS + (address - attribute::DISTANCES) / 4, true)
            }
            _ => header.set(
                INTERPOLATIONS + (address - attribute::GENERIC) / 2,
                interpolation(shader, address),
            ),
        }
    }
    header.set(SEPARATE_TARGETS, true);
    for output in &shader.outputs {
        match output.kind {
            OutputKind::Location(location) => header.set(
                TARGETS + u32::from(4 * location + output.component),
                !(!0_u32 << output.components),
            ),
            OutputKind::SampleMask => header.set(WRITES_SAMPLE_MASK, true),
            _ => header.set(WRITES_DEPTH, true),
        }
    }
}

fn interpolation(shader: &Shader, address: u32) -> u32 {
    let input = shader.inputs.iter().find(|input| {
        let first = input_address(input);
        (first..first + 4 * u32::from(input.components)).contains(&address)
    });
    match input.expect("the code reads only declared inputs").interpolation {
        Interpolation::Flat => 1,
        Interpolation::Perspective => 2,
        _ => 3,
    }
}
