//! What PTX cannot express, with operands placed and packed as in the code of Mesa 26.1.6's NAK for SM86.

use sassafras_isa::attribute::GENERIC;
use sassafras_isa::{Instruction, Mod, Opcode, encode_all, special};
use sassafras_sim::{FaultKind, Interpolation, Options, Program, Stage};
use sassafras_workload::{
    Compare, Format, Fragment, Outcome, Shape, Texture, Work, Workload, texture_handle,
};

use crate::assemble::*;

const HANDLE: u32 = texture_handle(0);
const WIDTH: u32 = 8;

/// An image whose every texel holds its own position among them all.
fn numbered(shape: Shape, layers: u32, levels: u32) -> Texture {
    let mut texture =
        Texture { layers, levels, ..Texture::new(shape, Format::R32f, [WIDTH, WIDTH, 1]) };
    let texels = texture.level_start(levels) / 4;
    texture.bytes = (0..texels).flat_map(|at| (at as f32).to_le_bytes()).collect();
    texture.sampler.compare = Compare::Less;
    texture
}

/// Runs `code` on a quad whose last lane is a helper, and outputs R0. R9 and R10 start as the centres
/// of the first texels, and `words` go to the other registers.
fn run(texture: Texture, words: &[(u8, u32)], code: &[Instruction]) -> Result<Outcome, FaultKind> {
    let mut quad = [[0.5, 0.5], [1.5, 0.5], [0.5, 1.5], [1.5, 1.5]].map(|[x, y]: [f32; 2]| {
        Fragment::new(
            [x, y, 0.0, 1.0],
            vec![[x, y, 0.0, 0.0].map(|it| (it / WIDTH as f32).to_bits())],
        )
    });
    quad[3].helper = true;
    let ipa = |to, address| {
        op(Opcode::Ipa, &[Mod::Pass], &[r(to), PT], &[imm(address), RZ.into()]).signals_write(0)
    };
    let mut all = vec![ipa(9, GENERIC), ipa(10, GENERIC + 4)];
    all.extend(words.iter().map(|&(to, word)| mov(r(to), imm(word)).waits(0)));
    all.extend(code.iter().map(|it| it.clone().waits(0).signals_write(0)));
    all.push(exit().waits(0));
    let (code, stage) = (
        encode_all(SM, &all).unwrap(),
        Stage::Fragment { inputs: vec![Interpolation::Linear], outputs: vec![0] },
    );
    let workload = Workload { textures: vec![texture], ..Workload::new(Work::Quads(vec![quad])) };
    let run =
        sassafras_sim::run(&Program::new(SM, &code, 24, stage), &workload, &Options::default());
    run.map(|run| run.outcome).map_err(|fault| fault.kind)
}

/// The outputs of the lanes that are no helpers.
fn outputs(outcome: Result<Outcome, FaultKind>) -> Vec<u32> {
    outcome.unwrap().outputs.into_iter().flatten().flatten().collect()
}

/// An instruction on the vectors at R8 and R12.
fn texture(opcode: Opcode, mods: &[Mod], mask: u32) -> Instruction {
    op(opcode, mods, &[r(0), RZ, PT], &[r(8).into(), r(12).into(), imm(mask), URZ.into()])
}

#[test]
fn a_bias_follows_the_handle_and_comes_before_the_offset() {
    let words = [(8, 1), (12, HANDLE), (13, 1f32.to_bits()), (14, 0x12)];
    let sample = texture(Opcode::Tex, &[Mod::Array, Mod::Lb, Mod::Aoffi], 1);
    // Level 1 starts at 128, and its second layer 16 further on.
    let expected = (128.0_f32 + 16.0 + 4.0 + 2.0).to_bits();
    assert_eq!(outputs(run(numbered(Shape::D2, 2, 3), &words, &[sample])), [expected; 3]);
}

#[test]
fn the_least_level_is_above_the_layer() {
    let words = [(8, (2 * 256) << 16 | 1), (12, HANDLE), (13, 1f32.to_bits())];
    let sample = texture(Opcode::Tex, &[Mod::Array, Mod::Lblc], 1);
    assert_eq!(outputs(run(numbered(Shape::D2, 2, 3), &words, &[sample])), [164f32.to_bits(); 3]);
}

#[test]
fn each_gathered_texel_has_its_own_offset_before_the_reference() {
    let gather = |mods: &[Mod], channel: u32| {
        let words =
            [(8, 0), (12, HANDLE), (13, 0x0403_0201), (14, 0x3f06_0605), (15, 17.5_f32.to_bits())];
        let gather = texture(Opcode::Tld4, &[&[Mod::Array, Mod::Ptp], mods].concat(), 1 << channel);
        f32::from_bits(outputs(run(numbered(Shape::D2, 1, 1), &words, &[gather]))[0])
    };
    assert_eq!([0, 1, 2, 3].map(|channel| gather(&[], channel)), [17.0, 35.0, 53.0, 6.0]);
    assert_eq!([0, 1].map(|channel| gather(&[Mod::Dc], channel)), [0.0, 1.0]);
}

#[test]
fn a_level_query_gives_the_computed_level_first() {
    let level = |mask| {
        let mut texture_of_one_level = numbered(Shape::D2, 1, 1);
        texture_of_one_level.sampler.bias = -1.5;
        let query = texture(Opcode::Tmml, &[Mod::Array], mask);
        outputs(run(texture_of_one_level, &[(8, 0), (12, HANDLE)], &[query]))[0] as i16
    };
    assert_eq!([level(1), level(2)], [-384, 0]);
}

#[test]
fn a_sample_is_undefined_without_its_quad_or_with_a_long_direction() {
    let words = [(8, 0), (12, HANDLE), (0, 0)];
    let lane = op(Opcode::S2r, &[], &[r(1)], &[imm(special::LANE_ID)]);
    let sample_in = |lanes| {
        let sample = texture(Opcode::Tex, &[Mod::Array], 1).when(p(0));
        run(numbered(Shape::D2, 1, 1), &words, &[lane.clone(), below(p(0), r(1), lanes), sample])
            .err()
    };
    assert_eq!([sample_in(4), sample_in(3)], [None, Some(FaultKind::Poison)]);
    let towards = |x: f32, shape| {
        let sample = texture(Opcode::Tex, &[Mod::Cube, Mod::Lz], 1);
        run(numbered(shape, 6, 1), &[(8, x.to_bits()), (12, HANDLE)], &[sample]).err()
    };
    assert_eq!(
        [towards(-1.0, Shape::Cube), towards(2.0, Shape::Cube)],
        [None, Some(FaultKind::Poison)]
    );
    assert_eq!(towards(1.0, Shape::D2), Some(FaultKind::Memory));
}

#[test]
fn a_swap_takes_the_expected_value_first_and_helpers_leave_images_alone() {
    let lane = op(Opcode::S2r, &[], &[r(4)], &[imm(special::LANE_ID)]);
    let swap = op(
        Opcode::SuatomCas,
        &[Mod::Array, Mod::Strong, Mod::Gpu],
        &[r(0), PT],
        &[r(4).into(), r(1).into(), r(2).into()],
    );
    let texels = |expected: f32| {
        let words = [(1, HANDLE), (2, expected.to_bits()), (3, 0), (5, 0), (6, 1)];
        let outcome =
            run(numbered(Shape::D2, 2, 1), &words, &[lane.clone(), swap.clone()]).unwrap();
        let texels = outcome.textures[0].as_chunks().0[64..68].iter();
        texels.map(|&bytes| f32::from_le_bytes(bytes)).collect::<Vec<_>>()
    };
    assert_eq!(texels(65.0), [64.0, 0.0, 66.0, 67.0]);
    assert_eq!(texels(67.0), [64.0, 65.0, 66.0, 67.0]);
}

#[test]
fn an_offset_counts_in_4096ths_of_a_pixel() {
    let at = |address| {
        let ipa =
            op(Opcode::Ipa, &[Mod::Pass, Mod::Offset], &[r(0), PT], &[imm(address), r(1).into()]);
        f32::from_bits(outputs(run(numbered(Shape::D2, 1, 1), &[(1, 0xf800_0400)], &[ipa]))[0])
            * WIDTH as f32
    };
    assert_eq!([at(GENERIC), at(GENERIC + 4)], [0.75, 0.0]);
}

#[test]
fn a_killed_lane_goes_on_as_a_helper() {
    let code = [
        op(Opcode::S2r, &[], &[r(1)], &[imm(special::LANE_ID)]),
        below(p(0), r(1), 1),
        op(Opcode::Kill, &[], &[], &[]).when(p(0)),
        op(Opcode::S2r, &[], &[r(1)], &[imm(special::THREAD_KILL)]),
        below(p(0), r(1), 1),
        op(Opcode::Vote, &[Mod::Any], &[r(0), PT], &[not(p(0))]),
    ];
    assert_eq!(outputs(run(numbered(Shape::D2, 1, 1), &[], &code)), [0b1001; 2]);
}
