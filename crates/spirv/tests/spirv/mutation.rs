//! Damaged modules end in an error, or in a verified shader: never in a panic.

use fastrand::Rng;
use sassafras_spirv::Options;

use crate::assemble::assemble;
use crate::kernel::{input, kernel};
use crate::{bytes_of, control, graphics, layouts, memory, words_of};

fn arithmetic() -> String {
    let body = format!(
        "%x = CopyObject f32 {}; %v = CompositeConstruct f32x3 %x %x 1:f32; %m = OuterProduct %Matrix %v (glsl.Normalize f32x3 %v);
        %y = glsl.Atan2 f32 (glsl.Determinant f32 (glsl.MatrixInverse %Matrix %m)) (CompositeExtract f32 (glsl.FrexpStruct %Split %x) 0);
        %n = GroupNonUniformUMax u32 #3 ExclusiveScan (glsl.PackSnorm2x16 u32 (VectorShuffle f32x2 %v %v 0 5));
        %k = BitFieldInsert u32 %n (SDotAccSat u32 %n %t %n 0) #3 (GroupNonUniformShuffleXor u32 #3 %n %size);
        %h = Select f16x2 (IEqual bool %k #0) (Bitcast f16x2 %k) (ConstantNull f16x2); Store %tile (Bitcast u32 %h); ControlBarrier #2 #2 #264",
        input("f32", 0)
    );
    let declarations = "%Matrix = TypeMatrix f32x3 3; %Split = TypeStruct f32 i32; %tile = Variable Workgroup*u32 Workgroup (ConstantNull u32);
        %size = SpecConstantOp u32 128 (SpecConstant u32 1) #2";
    kernel(32, declarations, &body)
}

fn seeds() -> Vec<(Vec<u32>, Options)> {
    let [indexing, stacking] = [memory::indexing(), memory::stacking()]
        .map(|(declarations, body)| kernel(4, declarations, &body));
    let images = "%a = ImageSampleDrefExplicitLod f32 %both %f 1:f32 12 (VectorShuffle f32x2 %f %f 0 1) (ConstantNull f32x2) %o;
        %b = ImageFetch f32x4 %image %n 2 #1; %c = ImageQuerySizeLod u32x3 %image #1; ImageWrite %image %n %b";
    let texts = [
        arithmetic(),
        indexing,
        stacking,
        memory::copying(),
        memory::pointing(),
        layouts::bound(),
        graphics::vertex(),
        graphics::fragment(),
        graphics::sampling("f32 Dim2D 0 1 0 1 0", images),
        control::sample(3),
        control::sample(8),
    ];
    let mut seeds: Vec<_> =
        texts.iter().map(|text| (words_of(&assemble(text)), Options::new())).collect();
    seeds.push((
        words_of(&assemble(&layouts::bound())),
        Options::new().layout(layouts::driver_layout()).robust_buffer_access(true),
    ));
    seeds
}

/// Where each instruction starts.
fn starts(words: &[u32]) -> Vec<usize> {
    std::iter::successors(Some(5), |&at| {
        Some(at + (words[at] >> 16) as usize).filter(|&next| next < words.len())
    })
    .collect()
}

fn mutate(rng: &mut Rng, words: &mut [u32], starts: &[usize]) {
    let (at, bound) = (rng.usize(..words.len()), words[3].max(1));
    let [start, other] = [(); 2].map(|()| starts[rng.usize(..starts.len())]);
    match rng.u32(..16) {
        0 => words[at] = rng.u32(..),
        1 => words[at] ^= 1 << rng.u32(..32),
        2 => words[at] = [0, 1, 2, 3, 4, 8, 64, u32::MAX, i32::MAX as u32][rng.usize(..9)],
        3 | 4 => words[start] = words[start] & !0xffff | rng.u32(..400),
        5 => words[start] = words[start] & !0xffff | words[other] & 0xffff,
        6 | 7 => words[at] = words[at].wrapping_add_signed(rng.i32(-3..4)),
        // Drops an instruction's last operand.
        8 if words[start] >> 16 > 1 && start + (words[start] >> 16) as usize <= words.len() => {
            words[start] -= 1 << 16;
            let last = start + (words[start] >> 16) as usize;
            words[last] = 1 << 16;
        }
        _ => words[at] = if starts.contains(&at) { words[at] } else { rng.u32(..bound) },
    }
}

#[test]
fn no_cut_of_a_module_is_taken_for_a_whole_one() {
    for (words, options) in seeds() {
        crate::translate(&bytes_of(words.clone()), &options);
        for length in (0..words.len()).step_by(3) {
            assert!(
                sassafras_spirv::translate(&bytes_of(words[..length].to_vec()), &options).is_err(),
                "{length} words"
            );
        }
    }
}

#[test]
fn changed_words_never_cause_a_panic() {
    let rounds = std::env::var("MUTATIONS").map_or(1500, |count| count.parse().expect("a number"));
    let (mut refused, mut translated) = (0, 0);
    for (number, (seed, options)) in (0..).zip(seeds()) {
        let starts = starts(&seed);
        for round in 0..rounds {
            let (mut rng, mut words) = (Rng::with_seed(number << 32 | round), seed.clone());
            (0..rng.u32(1..4)).for_each(|_| mutate(&mut rng, &mut words, &starts));
            let outcome =
                std::panic::catch_unwind(|| sassafras_spirv::translate(&bytes_of(words), &options));
            match outcome.unwrap_or_else(|_| panic!("module {number}, round {round}")) {
                Ok((shader, _)) => {
                    assert_eq!(
                        sassafras_ir::verify(&shader),
                        Ok(()),
                        "module {number}, round {round}"
                    );
                    translated += 1;
                }
                Err(problem) => {
                    let is_placed = [" at word ", "module", "SPIR-V"]
                        .iter()
                        .any(|place| problem.message.contains(place));
                    assert!(is_placed, "module {number}, round {round}: {problem}");
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > rounds && translated > rounds, "{refused} refused, {translated} translated");
}
