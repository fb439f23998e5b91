use sassafras_isa::attribute::{GENERIC, POSITION, VERTEX_ID};
use sassafras_isa::{Instruction, Mod, Opcode, encode_all};
use sassafras_sim::{FaultKind, Interpolation, Options, Program, Stage};
use sassafras_workload::{
    Filter, Fragment, Sampler, Texture, Work, Workload, Wrap, texture_handle,
};

use crate::assemble::*;

type Outputs = Result<Vec<Option<Vec<u32>>>, FaultKind>;

fn outputs(stage: Stage, code: &[Instruction], workload: &Workload) -> Outputs {
    let code = encode_all(SM, code).unwrap();
    let run =
        sassafras_sim::run(&Program::new(SM, &code, 10, stage), workload, &Options::default());
    run.map(|run| run.outcome.outputs).map_err(|fault| fault.kind)
}

/// Runs `code` on a quad whose input is `step` times its pixel position. The texture has a level
/// of 2 by 2 texels, whose red is 1, 2, 3 and 4, and one of a single texel, whose red is 8.
fn shade(code: &[Instruction], interpolation: Interpolation, step: f32) -> Outputs {
    let fragment = |[x, y]: [f32; 2]| {
        Fragment::new([x, y, 0.0, 0.5], vec![[x * step, y * step, 0.0, 0.0].map(f32::to_bits)])
    };
    let quad = [[0.5, 0.5], [1.5, 0.5], [0.5, 1.5], [1.5, 1.5]].map(fragment);
    let level = |reds: &[f32]| reds.iter().map(|&red| [red, 0.0, 0.0, 1.0]).collect();
    let levels = [level(&[1.0, 2.0, 3.0, 4.0]), level(&[8.0])];
    let workload = Workload {
        textures: vec![Texture::rgba([2, 2], &levels, Sampler::new(Filter::Linear, Wrap::Repeat))],
        ..Workload::new(Work::Quads(vec![quad]))
    };
    outputs(Stage::Fragment { inputs: vec![interpolation], outputs: vec![0] }, code, &workload)
}

fn floats(values: [f32; 4]) -> Outputs {
    Ok(values.map(|value| Some(vec![value.to_bits()])).into())
}

fn ipa(to: u8, address: u32) -> Instruction {
    op(Opcode::Ipa, &[Mod::Pass], &[r(to), PT], &[imm(address), RZ.into()]).signals_write(0)
}

#[test]
fn every_vertex_output_must_be_stored() {
    let vertices = (0..40).map(|vertex| vec![[100 + vertex; 4]]).collect();
    let workload = Workload::new(Work::Vertices { first: 0, instance: 0, vertices });
    let ald =
        |to, address| op(Opcode::Ald, &[], &[r(to)], &[imm(address), RZ.into()]).signals_write(0);
    let ast = op(Opcode::Ast, &[Mod::B64], &[], &[imm(POSITION), RZ.into(), r(0).into()]);
    let code = [ald(0, GENERIC + 4), ald(1, VERTEX_ID), ast.waits(0), exit()];
    let run = |words| {
        outputs(Stage::Vertex { outputs: vec![(POSITION as u16, words)] }, &code, &workload)
    };
    assert_eq!(run(2), Ok((0..40).map(|vertex| Some(vec![100 + vertex, vertex])).collect()));
    assert_eq!(run(3), Err(FaultKind::Poison));
    assert_eq!(run(1), Err(FaultKind::Memory));
}

#[test]
fn a_perspective_input_comes_divided_by_w() {
    let code = [ipa(0, GENERIC), exit().waits(0)];
    assert_eq!(shade(&code, Interpolation::Linear, 2.0), floats([1.0, 3.0, 1.0, 3.0]));
    assert_eq!(shade(&code, Interpolation::Perspective, 2.0), floats([0.5, 1.5, 0.5, 1.5]));
    assert_eq!(shade(&code, Interpolation::Flat, 2.0), Err(FaultKind::Illegal));
}

#[test]
fn a_fragment_output_is_complete_at_exit_unless_it_is_dropped() {
    let linear = |code: &[Instruction]| shade(code, Interpolation::Linear, 1.0);
    assert_eq!(linear(&[ipa(0, GENERIC), exit()]), Err(FaultKind::Scoreboard));
    assert_eq!(linear(&[exit()]), Err(FaultKind::Poison));
    assert_eq!(linear(&[op(Opcode::Kill, &[], &[], &[]), exit()]), Ok(vec![None; 4]));
}

#[test]
fn the_level_of_a_sample_comes_from_the_quad() {
    let tex =
        op(Opcode::Tex, &[], &[r(0), RZ, PT], &[r(2).into(), r(4).into(), imm(1), URZ.into()]);
    let code = [
        ipa(2, GENERIC),
        ipa(3, GENERIC + 4),
        mov(r(4), imm(texture_handle(0))),
        tex.waits(0).signals_write(1),
        exit().waits(1),
    ];
    assert_eq!(shade(&code, Interpolation::Linear, 0.5), floats([1.0, 2.0, 3.0, 4.0]));
    assert_eq!(shade(&code, Interpolation::Linear, 1.0), floats([8.0; 4]));
}
