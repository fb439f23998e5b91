//! The texture unit against values worked out from the Vulkan specification.

use sassafras_workload::*;

/// An image whose texels hold their own position in it.
fn numbered(shape: Shape, size: [u32; 3], sampler: Sampler) -> Texture {
    let texture = Texture::new(shape, Format::R32f, size);
    let bytes = (0..texture.bytes.len() / 4).flat_map(|at| (at as f32).to_le_bytes()).collect();
    Texture { bytes, sampler, ..texture }
}

fn sampled(texture: &Texture) -> Sampled<'_> {
    Sampled { texture, sampler: &texture.sampler, texels: texture }
}

fn at(point: [f32; 3]) -> Lookup {
    Lookup { point, ..Lookup::default() }
}

fn red(texture: &Texture, lookup: Lookup) -> f32 {
    f32::from_bits(sampled(texture).sample(&lookup)[0])
}

#[test]
fn formats_convert_and_clamp() {
    let floats = |channels: [f32; 4]| channels.map(f32::to_bits);
    let cases: [(Format, Texel, &[u8], Texel); 6] = [
        (
            Format::Rgba8,
            floats([0.2, 2.0, -1.0, f32::NAN]),
            &[51, 255, 0, 0],
            floats([0.2, 1.0, 0.0, 0.0]),
        ),
        (
            Format::Rg8Snorm,
            floats([-3.0, 1.0, 9.0, 9.0]),
            &[0x81, 0x7f],
            floats([-1.0, 1.0, 0.0, 1.0]),
        ),
        (
            Format::Rg16i,
            [-5_i32 as u32, 70_000, 9, 9],
            &[0xfb, 0xff, 0xff, 0x7f],
            [-5_i32 as u32, 32_767, 0, 1],
        ),
        (Format::R16f, floats([-1.5; 4]), &[0, 0xbe], floats([-1.5, 0.0, 0.0, 1.0])),
        (Format::Rgb10A2ui, [1, 2, 3, 9], &[1, 8, 0x30, 0xc0], [1, 2, 3, 3]),
        (
            Format::Rgba8Srgb,
            floats([0.5, 0.0, 1.0, 0.2]),
            &[188, 0, 255, 51],
            floats([0.502_886_5, 0.0, 1.0, 0.2]),
        ),
    ];
    for (format, written, stored, read) in cases {
        let mut bytes = vec![0; format.bytes()];
        format.encode(written, &mut bytes);
        assert_eq!((&bytes[..], format.decode(stored)), (stored, read), "{format:?}");
    }
    assert_eq!(Format::R8Snorm.decode(&[0x80])[0], (-1.0_f32).to_bits());
}

#[test]
fn each_wrap_has_its_pattern() {
    for (wrap, expected) in [
        (Wrap::Repeat, [2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0]),
        (Wrap::Mirror, [2, 2, 1, 0, 0, 1, 2, 2, 1, 0, 0]),
        (Wrap::Clamp, [0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2]),
        (Wrap::Border, [9, 9, 9, 9, 0, 1, 2, 9, 9, 9, 9]),
        (Wrap::MirrorOnce, [2, 2, 1, 0, 0, 1, 2, 2, 2, 2, 2]),
    ] {
        let sampler =
            Sampler { border: [9_f32.to_bits(); 4], ..Sampler::new(Filter::Nearest, wrap) };
        let texture = numbered(Shape::D1, [3, 1, 1], sampler);
        let found = (-4..7).map(|x| red(&texture, at([(x as f32 + 0.5) / 3.0, 0.0, 0.0])) as u32);
        assert_eq!(found.collect::<Vec<_>>(), expected, "{wrap:?}");
    }
}

#[test]
fn filters_blend_gather_and_compare() {
    let linear = Sampler::new(Filter::Linear, Wrap::Clamp);
    assert_eq!(red(&numbered(Shape::D3, [2; 3], linear), at([0.5, 0.25, 0.625])), 3.5);
    let square = numbered(Shape::D2, [4, 4, 1], linear);
    let middle = at([0.5, 0.5, 0.0]);
    assert_eq!(red(&square, Lookup { offset: [1, -1, 0], ..middle }), 4.5);
    assert_eq!(sampled(&square).gather(&middle, 0).map(f32::from_bits), [9.0, 10.0, 6.0, 5.0]);
    assert_eq!(red(&square, Lookup { reference: Some(6.0), ..middle }), 0.75);
}

#[test]
fn levels_follow_gradients_and_bounds() {
    let levels = [vec![[0.0; 4]; 16], vec![[1.0; 4]; 4], vec![[2.0; 4]]];
    let sampler =
        Sampler { bias: 0.25, max_lod: 1.5, ..Sampler::new(Filter::Linear, Wrap::Repeat) };
    let texture = Texture::rgba([4, 4], &levels, sampler);
    assert_eq!(
        sampled(&texture).gradient_lod([0.0; 3], [[0.25, 0.0, 0.0], [1.5, 2.0, 0.0]]),
        10_f32.log2()
    );
    assert_eq!(sampled(&texture).query_lod(3.0), [1.5, 3.25]);
    let level = |lod, min_lod| red(&texture, Lookup { lod, min_lod, ..Lookup::default() });
    assert_eq!([level(0.5, None), level(-9.0, None), level(0.0, Some(1.0))], [0.75, 0.0, 1.0]);
}

#[test]
fn a_cube_has_six_faces_and_no_seams() {
    let cube = numbered(Shape::Cube, [2, 2, 1], Sampler::default());
    // The top right texel of each face.
    let corners = [[2, 1, -1], [-2, 1, 1], [1, 2, -1], [1, -2, 1], [1, 1, 2], [-1, 1, -2]];
    let found = corners.map(|direction| red(&cube, at(direction.map(|along| along as f32))));
    assert_eq!(found, [1.0, 5.0, 9.0, 13.0, 17.0, 21.0]);
    let cube = Texture { sampler: Sampler::new(Filter::Linear, Wrap::Border), ..cube };
    // Texel 0 of +X meets texel 1 of +Z along an edge, and both meet texel 3 of +Y at a corner.
    assert_eq!(red(&cube, at([1.0, 0.5, 1.0])), (0.0 + 17.0) / 2.0);
    assert!((red(&cube, at([1.0; 3])) - (0.0 + 17.0 + 11.0) / 3.0).abs() < 1e-5);
}

#[test]
fn texels_lie_by_level_layer_and_sample() {
    let plain = Texture::new(Shape::D2, Format::R8ui, [4, 2, 1]);
    let mut texture = Texture { layers: 3, levels: 2, samples: 2, ..plain }.zeroed();
    let place = At { position: [1, 0, 0], layer: 2, level: 1, sample: 1 };
    texture.store(place, [7; 4]);
    texture.store(At { layer: 3, ..place }, [8; 4]);
    assert_eq!(
        (texture.bytes.len(), texture.bytes[59], texture.bytes.iter().sum::<u8>()),
        (60, 7, 7)
    );
    assert_eq!(texture.fetch(At { level: 2, ..place }), [0, 0, 0, 1]);
}
