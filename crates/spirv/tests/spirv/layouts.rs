//! The default layout, a driver's layouts, and the other options.

use sassafras_ir::{Convention, ParamType};
use sassafras_spirv::{Descriptor, DriverValue, Layout, Location, Options, ResourceKind, Stage};
use sassafras_workload::{Arg, Work, Workload, buffer_address};

use crate::assemble::assemble;
use crate::kernel::{HEADER, WORDS, buffers, kernel, output, outputs, workload};
use crate::{bytes_of, interpret, interpret_with, translate};

/// A kernel that reads an array of buffers, a uniform buffer, push constants and the grid.
pub fn bound() -> String {
    let declarations = r#"%Word = TypeStruct u32; Decorate %Word Block; MemberDecorate %Word 0 Offset 4; %Words = TypeArray %Word #2;
        %many = Variable StorageBuffer*%Words StorageBuffer; Decorate %many DescriptorSet 1; Decorate %many Binding 7; Name %many "many";
        %one = Variable Uniform*%Word Uniform; Decorate %one DescriptorSet 1; Decorate %one Binding 3; Name %Word "Word";
        %unused = Variable Uniform*%Word Uniform; Decorate %unused DescriptorSet 0; Decorate %unused Binding 9;
        %Pair = TypeArray u32 #2; Decorate %Pair ArrayStride 4; %Push = TypeStruct %Pair; Decorate %Push Block; MemberDecorate %Push 0 Offset 4;
        %push = Variable PushConstant*%Push PushConstant;
        %group = Variable Input*u32x3 Input; Decorate %group BuiltIn WorkgroupId; %grid = Variable Input*u32x3 Input; Decorate %grid BuiltIn NumWorkgroups"#;
    let loads = [
        "StorageBuffer*u32 %many %t #0",
        "Uniform*u32 %one #0",
        "PushConstant*u32 %push #0 %t",
        "Input*u32 %group #1",
        "Input*u32 %grid #2",
    ];
    let results = loads
        .iter()
        .enumerate()
        .map(|(index, chain)| output(index, "u32", &format!("(Load u32 (AccessChain {chain}))")));
    kernel(2, declarations, &results.collect::<String>())
}

fn results(outcome: &sassafras_workload::Outcome) -> Vec<Vec<u64>> {
    outputs(outcome).chunks(WORDS).map(|own| own[..5].to_vec()).collect()
}

#[test]
fn the_default_layout_makes_parameters_in_the_order_of_bindings() {
    let module = assemble(&bound());
    let (shader, reflection) = translate(&module, &Options::new());
    let names: Vec<&str> = shader.params.iter().map(|param| &*param.name).collect();
    let buffers_named = ["set0_binding0", "set0_binding1", "Word", "many_0", "many_1"]
        .map(|name| [name.to_owned(), format!("{name}_size")]);
    assert_eq!(names, [&["push_constants".to_owned()], buffers_named.as_flattened()].concat());
    let resources: Vec<_> = reflection
        .resources
        .iter()
        .map(|one| (one.set, one.binding, one.kind, one.count, one.bytes, one.element_bytes))
        .collect();
    let (storage, uniform) = (ResourceKind::StorageBuffer, ResourceKind::UniformBuffer);
    assert_eq!(
        resources,
        [
            (0, 0, storage, Some(1), 0, 8),
            (0, 1, storage, Some(1), 0, 8),
            (1, 3, uniform, Some(1), 8, 0),
            (1, 7, storage, Some(2), 8, 0)
        ]
    );
    assert_eq!(
        reflection.layout.descriptor(1, 7),
        Some(Descriptor::Buffer {
            at: Location::Root { offset: 64 },
            stride: 16,
            dynamic_offset: None
        })
    );

    let mut workload = workload(
        [buffers(&[[0]], 2 * WORDS), [30, 40, 41].map(|word| bytes_of([0, word])).into()].concat(),
    );
    workload.args.insert(0, Arg::Block(0));
    workload.blocks.push(bytes_of([0, 50, 51]));
    assert_eq!(results(&interpret(&module, &workload)), [[40, 30, 50, 0, 1], [41, 30, 51, 0, 1]]);
}

#[test]
fn push_constants_that_are_plain_scalars_are_parameters_by_name() {
    let declarations = r#"%Push = TypeStruct i32 f64; Decorate %Push Block; MemberDecorate %Push 0 Offset 0; MemberDecorate %Push 1 Offset 8;
        MemberName %Push 1 "scale"; %push = Variable PushConstant*%Push PushConstant"#;
    let module = assemble(&kernel(
        1,
        declarations,
        "%all = Load %Push %push; Store (AccessChain StorageBuffer*u64 %outputs #0 #0) (Bitcast u64 (CompositeExtract f64 %all 1))",
    ));
    let (shader, _) = translate(&module, &Options::new());
    assert_eq!(
        [0, 1].map(|at| (&*shader.params[at].name, shader.params[at].ty)),
        [("push0", ParamType::I32), ("scale", ParamType::F64)]
    );
    let mut workload = workload(buffers(&[[0]], 1));
    workload.args.splice(..0, [Arg::Bits32(1), Arg::Bits64(77)]);
    assert_eq!(outputs(&interpret(&module, &workload)), [77]);
}

/// A set in memory, a constant bank, a dynamic offset, and values at the start of the root table.
pub fn driver_layout() -> Layout {
    let buffer = |at, dynamic_offset| Descriptor::Buffer { at, stride: 16, dynamic_offset };
    Layout::new()
        .with_driver_value(DriverValue::BaseWorkgroup, Location::Root { offset: 0 })
        .with_driver_value(DriverValue::WorkgroupCount, Location::Root { offset: 12 })
        .with_binding(0, 0, buffer(Location::Root { offset: 24 }, None))
        .with_binding(0, 1, buffer(Location::Root { offset: 24 }, None))
        .with_binding(
            1,
            7,
            buffer(
                Location::Memory { pointer: 40, offset: 8 },
                Some(Location::Root { offset: 48 }),
            ),
        )
        .with_binding(
            1,
            3,
            Descriptor::Inline { at: Location::Block { index: 1, offset: 16 }, bytes: 8 },
        )
        .with_push_constants(Location::Memory { pointer: 40, offset: 36 })
}

#[test]
fn a_drivers_layout_says_where_everything_is() {
    let address = |index| [buffer_address(index) as u32, (buffer_address(index) >> 32) as u32];
    let root = [&[0, 60, 0, 0, 0, 70][..], &address(0), &[128, 0], &address(1), &[0, 16]].concat();
    let set = [&[0, 0][..], &address(2), &[8, 0], &address(2), &[8, 0, 50, 51]].concat();
    let workload = Workload {
        args: vec![Arg::Block(0)],
        blocks: vec![bytes_of(root)],
        buffers: vec![vec![0; 128], bytes_of(set), bytes_of([0, 40, 0, 0, 0, 41])],
        uniforms: vec![vec![0; 4], bytes_of([0, 0, 0, 0, 0, 30])],
        ..Workload::new(Work::Grid([1; 3]))
    };
    let module = assemble(&bound());
    for robust in [false, true] {
        let options = Options::new().layout(driver_layout()).robust_buffer_access(robust);
        assert_eq!(translate(&module, &options).0.convention, Convention::Driver);
        assert_eq!(
            results(&interpret_with(&module, &options, &workload)),
            [[40, 30, 50, 60, 70], [41, 30, 51, 60, 70]]
        );
    }
}

#[test]
fn a_layout_that_does_not_fit_the_module_is_refused() {
    let at = Location::Root { offset: 4 };
    for (layout, reason) in [
        (Layout::new(), "the layout has no binding 1 in set 0"),
        (
            driver_layout().with_binding(1, 7, Descriptor::Handle { at, stride: 4 }),
            "binding 7 in set 1 is a StorageBuffer",
        ),
        (
            driver_layout().with_binding(
                1,
                7,
                Descriptor::Buffer { at, stride: 16, dynamic_offset: None },
            ),
            "not a multiple of 8",
        ),
        (
            driver_layout().with_push_constants(Location::Root { offset: 65532 }),
            "past the 65536 bytes",
        ),
        (
            driver_layout().with_push_constants(Location::Block { index: 200, offset: 0 }),
            "at most 12 uniform blocks",
        ),
    ] {
        let problem =
            sassafras_spirv::translate(&assemble(&bound()), &Options::new().layout(layout))
                .expect_err(reason);
        assert!(problem.message.contains(reason), "{problem}");
    }
}

#[test]
fn specialization_text_is_read_by_the_constants_type() {
    let declarations = "%a = SpecConstantFalse bool; %b = SpecConstant i16 1; %c = SpecConstant f32 0; %d = SpecConstant u64 0 0;
        Decorate %a SpecId 0; Decorate %b SpecId 1; Decorate %c SpecId 2; Decorate %d SpecId 3";
    let module = assemble(&kernel(1, declarations, ""));
    let options = Options::new()
        .specialize_text(0, "true")
        .specialize_text(1, "-2")
        .specialize_text(2, "1.5")
        .specialize(3, 1)
        .specialize_text(3, "0x100000000")
        .specialize(99, 1);
    assert_eq!(
        translate(&module, &options).1.specialization,
        [(0, 1), (1, 0xfffe), (2, 0x3fc0_0000), (3, 1 << 32)]
    );
    for (id, text, reason) in [
        (0, "2", "is a boolean"),
        (1, "65536", "is a 16-bit integer"),
        (2, "x", "is a 32-bit float"),
        (4, "1", "no specialization constant 4"),
    ] {
        let problem =
            sassafras_spirv::translate(&module, &Options::new().specialize_text(id, text))
                .expect_err(reason);
        assert!(problem.message.contains(reason), "{problem}");
    }
}

#[test]
fn an_entry_point_is_chosen_by_name_and_stage_in_either_byte_order() {
    let module = assemble(&format!(
        r#"{HEADER} EntryPoint Vertex %f "a"; EntryPoint Fragment %f "a"; EntryPoint Vertex %f "b"; EntryPoint Geometry %f "c";
        %f = Function void 0 %action; %start = Label; Return; FunctionEnd"#
    ));
    let swapped: Vec<u8> = module.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    for module in [module, swapped] {
        assert_eq!(translate(&module, &Options::new().entry("b")).0.name, "b");
        assert_eq!(
            translate(&module, &Options::new().entry("a").stage(Stage::Fragment)).0.stage,
            sassafras_ir::Stage::Fragment
        );
        for (name, reason) in [
            ("a", "several entry points; choose one of `a` (Vertex), `a` (Fragment)"),
            ("c", "the stage Geometry is not supported"),
            ("d", "no entry point `d`"),
        ] {
            let problem =
                sassafras_spirv::translate(&module, &Options::new().entry(name)).expect_err(reason);
            assert!(problem.to_string().contains(reason), "{problem}");
        }
    }
}
