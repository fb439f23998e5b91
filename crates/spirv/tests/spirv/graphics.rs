//! Inputs, outputs and images.

use sassafras_ir::{
    Bits, Dim, ImageOp, Interpolation, Lod, Modes, Offsets, Op, OutputKind, Sampling, Type,
};
use sassafras_spirv::Options;
use sassafras_workload::{Arg, Fragment, Work, Workload};

use crate::assemble::assemble;
use crate::kernel::HEADER;
use crate::{insts, interpret, translate};

fn shader(stage: &str, declarations: &str, body: &str) -> String {
    format!(
        r#"{HEADER} EntryPoint {stage} %main "main"; {declarations}; %main = Function void 0 %action; %entry = Label; {body}; Return; FunctionEnd"#
    )
}

pub fn vertex() -> String {
    let declarations = "%Distances = TypeArray f32 #2; %PerVertex = TypeStruct f32x4 f32 %Distances %Distances;
        MemberDecorate %PerVertex 0 BuiltIn Position; MemberDecorate %PerVertex 1 BuiltIn PointSize;
        MemberDecorate %PerVertex 2 BuiltIn ClipDistance; MemberDecorate %PerVertex 3 BuiltIn CullDistance;
        %vertex = Variable Output*%PerVertex Output; %instance = Variable Input*u32 Input; Decorate %instance BuiltIn InstanceIndex;
        %wide = Variable Input*f64x3 Input; Decorate %wide Location 1; %short = Variable Input*i16 Input; Decorate %short Location 0; Decorate %short Component 3;
        %Block = TypeStruct f64 i16; MemberDecorate %Block 1 Location 7; MemberDecorate %Block 1 Component 2; %block = Variable Output*%Block Output; Decorate %block Location 4";
    let body = "Store (AccessChain Output*f32 %vertex #0 #3) (ConvertUToF f32 (Load u32 %instance));
        Store (AccessChain Output*f32 %vertex #2 #0) 2:f32; Store (AccessChain Output*f32 %vertex #3 #1) 3:f32;
        Store %block (CompositeConstruct %Block (Load f64 (AccessChain Input*f64 %wide #2)) (Load i16 %short))";
    shader("Vertex", declarations, body)
}

#[test]
fn a_vertex_returns_only_what_it_writes_with_wide_and_narrow_scalars_in_words() {
    let module = assemble(&vertex());
    let (shader, _) = translate(&module, &Options::new());
    let outputs: Vec<_> = shader
        .outputs
        .iter()
        .map(|output| (output.kind, output.component, output.components))
        .collect();
    use OutputKind::*;
    assert_eq!(
        outputs,
        [
            (Position, 0, 4),
            (ClipDistance(0), 0, 1),
            (CullDistance(3), 0, 1),
            (Location(4), 0, 2),
            (Location(7), 2, 1)
        ]
    );
    let vertices = vec![vec![[0, 0, 0, -5_i32 as u32], [0; 4], [11, 12, 0, 0]]];
    let workload = Workload {
        args: vec![Arg::Bits32(100)],
        ..Workload::new(Work::Vertices { first: 0, instance: 4, vertices })
    };
    let expected =
        [[0.0, 0.0, 0.0, 104.0, 2.0, 3.0].map(f32::to_bits).to_vec(), vec![11, 12, -5_i32 as u32]]
            .concat();
    assert_eq!(interpret(&module, &workload).outputs, [Some(expected)]);
}

pub fn fragment() -> String {
    let declarations = "%x = Variable Input*f32 Input; Decorate %x Location 0; Decorate %x NoPerspective; Decorate %x Centroid;
        %color = Variable Output*f32x2 Output; Decorate %color Location 0; Decorate %color Index 1; ExecutionMode %main EarlyFragmentTests";
    let body = "%value = Load f32 %x; %low = FOrdLessThan bool %value 2:f32; SelectionMerge %after 0; BranchConditional %low %demote %after;
        %demote = Label; DemoteToHelperInvocation; Branch %after; %after = Label;
        Store %color (CompositeConstruct f32x2 (Fwidth f32 %value) (glsl.InterpolateAtOffset f32 %x (CompositeConstruct f32x2 0.25:f32 0:f32)))";
    shader("Fragment", declarations, body)
}

#[test]
fn a_demoted_fragment_still_serves_its_quad() {
    let module = assemble(&fragment());
    let (shader, _) = translate(&module, &Options::new());
    assert_eq!(
        (shader.inputs[0].interpolation, shader.inputs[0].sampling),
        (Interpolation::Linear, Sampling::Centroid)
    );
    assert_eq!(
        (shader.outputs[0].kind, shader.modes),
        (OutputKind::Location(1), Modes::EARLY_FRAGMENT_TESTS)
    );
    let quad = [1.0_f32, 5.0, 3.0, 7.0]
        .map(|x| Fragment::new([0.5, 0.5, 0.0, 1.0], vec![[x.to_bits(), 0, 0, 0]]));
    let expected = [None, Some(6.0_f32), Some(4.0), Some(8.0)]
        .map(|moved| moved.map(|moved| vec![6.0_f32.to_bits(), moved.to_bits()]));
    assert_eq!(interpret(&module, &Workload::new(Work::Quads(vec![quad]))).outputs, expected);
}

#[test]
fn under_sample_shading_the_mask_has_only_the_fragments_sample() {
    let declarations = "%Mask = TypeArray u32 #1; %mask = Variable Input*%Mask Input; Decorate %mask BuiltIn SampleMask;
        %id = Variable Input*u32 Input; Decorate %id BuiltIn SampleId; %out = Variable Output*u32 Output; Decorate %out Location 0";
    let quad = [(); 4].map(|()| Fragment {
        sample_id: 2,
        sample_mask: 0b1110,
        ..Fragment::new([0.5, 0.5, 0.0, 1.0], Vec::new())
    });
    for (more, expected) in [("", 0b1110), ("%sample = Load u32 %id", 0b0100)] {
        let module = assemble(&shader(
            "Fragment",
            declarations,
            &format!("Store %out (Load u32 (AccessChain Input*u32 %mask #0)); {more}"),
        ));
        assert_eq!(
            interpret(&module, &Workload::new(Work::Quads(vec![quad.clone()]))).outputs[0],
            Some(vec![expected])
        );
    }
}

/// A fragment shader with the image `%image` of this type, the sampler `%sampler`, and both as `%both`.
pub fn sampling(ty: &str, operation: &str) -> String {
    let declarations = format!(
        "%Image = TypeImage {ty}; %Sampler = TypeSampler; %i = Variable UniformConstant*%Image UniformConstant; %s = Variable UniformConstant*%Sampler UniformConstant;
        Decorate %i DescriptorSet 0; Decorate %i Binding 0; Decorate %s DescriptorSet 0; Decorate %s Binding 1;
        %f = ConstantComposite f32x4 1:f32 2:f32 2.5:f32 4:f32; %n = ConstantComposite i32x3 1:i32 2:i32 3:i32; %o = ConstantComposite i32x2 -1:i32 7:i32"
    );
    let load = "%image = Load %Image %i; %both = SampledImage (TypeSampledImage %Image) %image (Load %Sampler %s)";
    shader("Fragment", &declarations, &format!("{load}; {operation}"))
}

#[test]
fn image_operands_reach_their_roles() {
    use {Dim::*, ImageOp::*};
    let minus_one = f64::from(u32::MAX);
    // After the handle: coordinates, layer, sample, level, least level, offsets, reference and data.
    let table: [(&str, &str, _, &[f64]); 8] = [
        (
            "f32 Dim2D 0 1 0 1 0",
            "%x = ImageSampleImplicitLod f32x4 %both %f 137 5:f32 %o 6:f32",
            (Sample, D2, true, Lod::Bias, Offsets::One),
            &[1.0, 2.0, 2.0, 5.0, 6.0, minus_one, 7.0],
        ),
        (
            "f32 Dim3D 0 0 0 1 0",
            "%x = ImageSampleProjExplicitLod f32x4 %both %f 2 0:f32",
            (Sample, D3, false, Lod::Zero, Offsets::None),
            &[0.25, 0.5, 0.625],
        ),
        (
            "f32 Dim1D 1 0 0 1 0",
            "%x = ImageSampleProjDrefExplicitLod f32 %both %f 3:f32 2 1:f32",
            (Sample, D1, false, Lod::Explicit, Offsets::None),
            &[0.5, 1.0, 1.5],
        ),
        (
            "u32 DimCube 0 1 0 1 0",
            "%x = ImageGather u32x4 %both %f #2",
            (Gather(2), Cube, true, Lod::Zero, Offsets::None),
            &[1.0, 2.0, 2.5, 4.0],
        ),
        (
            "f32 Dim2D 0 1 1 1 0",
            "%x = ImageFetch f32x4 %image %n 64 #5",
            (Fetch, Multisampled, true, Lod::Zero, Offsets::None),
            &[1.0, 2.0, 3.0, 5.0],
        ),
        (
            "f32 DimCube 0 0 0 2 Rg32f",
            "ImageWrite %image %n (VectorShuffle f32x2 %f %f 3 0)",
            (Store, D2, true, Lod::Zero, Offsets::None),
            &[1.0, 2.0, 3.0, 4.0, 1.0, 0.0, 0.0],
        ),
        (
            "f32 Dim2D 0 0 0 1 0",
            "%x = ImageQuerySizeLod u32x2 %image #3",
            (Size, D2, false, Lod::Explicit, Offsets::None),
            &[3.0],
        ),
        (
            "u32 DimBuffer 0 0 0 2 R32ui",
            "%x = AtomicCompareExchange u32 (ImageTexelPointer Image*u32 %i #8 #0) #1 #0 #0 #9 #5",
            (
                Atomic(sassafras_ir::AtomicOp::CompareExchange),
                Buffer,
                false,
                Lod::Zero,
                Offsets::None,
            ),
            &[8.0, 5.0, 9.0],
        ),
    ];
    for (ty, operation, shape, operands) in table {
        let (shader, _) = translate(&assemble(&sampling(ty, operation)), &Options::new());
        let found = insts(&shader).find_map(|inst| {
            if let Op::Image(image) = inst.op { Some((image, inst)) } else { None }
        });
        let (image, inst) = found.expect(operation);
        assert_eq!(
            (image.op, image.dim, image.array, image.lod, image.offsets),
            shape,
            "{operation}"
        );
        let number = |source: sassafras_ir::Source| match source {
            sassafras_ir::Source::Const(Type::U32, Bits(bits)) => bits as f64,
            _ => source.float_constant().expect(operation),
        };
        assert_eq!(
            shader.function.args(inst)[1..]
                .iter()
                .map(|arg| number(arg.source))
                .collect::<Vec<_>>(),
            operands,
            "{operation}"
        );
    }
}
