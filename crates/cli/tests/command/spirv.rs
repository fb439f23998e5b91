//! SPIR-V as an input: its flags, layout files, and source lines.

use ::spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op,
    SourceLanguage, StorageClass,
};

use super::Folder;

const SOURCE: &str = "void main() {\n  data[id.x] = base + STEP;\n}";

fn text(string: &str) -> Vec<u32> {
    let mut bytes = string.as_bytes().to_vec();
    bytes.resize(bytes.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// [`SOURCE`] for two threads, under each of these names. `base` is a push constant, and `STEP` is
/// specialization constant 7, by default 1.
fn module(entries: &[&str]) -> Vec<u8> {
    let [
        main,
        file,
        void,
        signature,
        uint,
        uint3,
        array,
        buffer,
        push,
        step,
        zero,
        id,
        data,
        constants,
    ]: [u32; 14] = std::array::from_fn(|at| at as u32 + 1);
    let [
        id_pointer,
        buffer_pointer,
        push_pointer,
        element_pointer,
        base_pointer,
        label,
        ids,
        x,
        base_at,
        base,
        sum,
        at,
    ]: [u32; 12] = std::array::from_fn(|at| at as u32 + 20);
    let mut words = vec![0x0723_0203, 0x0001_0300, 0, 32, 0];
    let mut add = |op: Op, operands: &[u32], string: Option<&str>, more: &[u32]| {
        let all = [operands, &string.map_or(Vec::new(), text), more].concat();
        words.push((all.len() as u32 + 1) << 16 | op as u32);
        words.extend(all);
    };
    add(Op::Capability, &[Capability::Shader as u32], None, &[]);
    add(Op::MemoryModel, &[0, MemoryModel::GLSL450 as u32], None, &[]);
    for entry in entries {
        add(Op::EntryPoint, &[ExecutionModel::GLCompute as u32, main], Some(entry), &[id]);
    }
    add(Op::ExecutionMode, &[main, ExecutionMode::LocalSize as u32, 2, 1, 1], None, &[]);
    add(Op::String, &[file], Some("fill.comp"), &[]);
    add(Op::Source, &[SourceLanguage::GLSL as u32, 450, file], Some(SOURCE), &[]);
    add(Op::Name, &[data], Some("data"), &[]);
    add(Op::MemberName, &[push, 0], Some("base"), &[]);
    let [input, storage, pushed] =
        [StorageClass::Input, StorageClass::StorageBuffer, StorageClass::PushConstant]
            .map(|class| class as u32);
    let rest: &[(Op, &[u32])] = &[
        (Op::Decorate, &[id, Decoration::BuiltIn as u32, BuiltIn::GlobalInvocationId as u32]),
        (Op::Decorate, &[step, Decoration::SpecId as u32, 7]),
        (Op::Decorate, &[array, Decoration::ArrayStride as u32, 4]),
        (Op::Decorate, &[buffer, Decoration::Block as u32]),
        (Op::Decorate, &[push, Decoration::Block as u32]),
        (Op::Decorate, &[data, Decoration::DescriptorSet as u32, 0]),
        (Op::Decorate, &[data, Decoration::Binding as u32, 3]),
        (Op::MemberDecorate, &[buffer, 0, Decoration::Offset as u32, 0]),
        (Op::MemberDecorate, &[push, 0, Decoration::Offset as u32, 0]),
        (Op::TypeVoid, &[void]),
        (Op::TypeFunction, &[signature, void]),
        (Op::TypeInt, &[uint, 32, 0]),
        (Op::TypeVector, &[uint3, uint, 3]),
        (Op::TypeRuntimeArray, &[array, uint]),
        (Op::TypeStruct, &[buffer, array]),
        (Op::TypeStruct, &[push, uint]),
        (Op::TypePointer, &[id_pointer, input, uint3]),
        (Op::TypePointer, &[buffer_pointer, storage, buffer]),
        (Op::TypePointer, &[push_pointer, pushed, push]),
        (Op::TypePointer, &[element_pointer, storage, uint]),
        (Op::TypePointer, &[base_pointer, pushed, uint]),
        (Op::SpecConstant, &[uint, step, 1]),
        (Op::Constant, &[uint, zero, 0]),
        (Op::Variable, &[id_pointer, id, input]),
        (Op::Variable, &[buffer_pointer, data, storage]),
        (Op::Variable, &[push_pointer, constants, pushed]),
        (Op::Function, &[void, main, 0, signature]),
        (Op::Label, &[label]),
        (Op::Line, &[file, 2, 0]),
        (Op::Load, &[uint3, ids, id]),
        (Op::CompositeExtract, &[uint, x, ids, 0]),
        (Op::AccessChain, &[base_pointer, base_at, constants, zero]),
        (Op::Load, &[uint, base, base_at]),
        (Op::IAdd, &[uint, sum, base, step]),
        (Op::AccessChain, &[element_pointer, at, data, zero, x]),
        (Op::Store, &[at, sum]),
        (Op::Return, &[]),
        (Op::FunctionEnd, &[]),
    ];
    rest.iter().for_each(|&(op, operands)| add(op, operands, None, &[]));
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// The module's name does not say what it is.
fn folder() -> Folder {
    Folder::new().with("fill", module(&["main"]))
}

#[test]
fn a_module_runs_with_its_constants_and_its_bounds() {
    let (folder, run) = (folder(), "run fill --arg base=10 --arg data=U32([0,0,0])");
    assert_eq!(folder.output(run), "data: 3 x U32\n  0: 11 11  0\n");
    assert_eq!(
        folder.output(&format!("{run} --spec 7=0x20 --grid 2 --robust")),
        "data: 3 x U32\n  0: 42 42 42\n"
    );
    folder.refuses(&format!("{run} --spec 8=1"), 1, &["fill", "8"]);
    folder.refuses(&format!("{run} --spec 7=many"), 1, &["many"]);
}

#[test]
fn source_lines_reach_errors_and_listings() {
    let parts = ["fill.comp:2", "data[id.x] = base + STEP;", "in the module fill"];
    folder().refuses("run fill --arg base=0 --arg data=U32([0])", 1, &parts);
    assert!(folder().output("compile fill --annotate").contains("fill.comp:2"));
}

#[test]
fn one_of_several_entry_points_must_be_named() {
    let folder = Folder::new().with("two.spv", module(&["first", "second"]));
    folder.refuses("compile two.spv", 1, &["two.spv", "first", "second"]);
    folder.refuses("compile two.spv --entry first --stage vertex", 1, &["first"]);
    assert!(
        folder.output("compile two.spv --entry second --emit ron").contains(r#"name: "second""#)
    );
}

#[test]
fn its_ron_compiles_to_the_same_code() {
    let folder = folder();
    folder.output("compile fill --robust --emit ron -o fill.ron");
    assert_eq!(folder.output("compile fill.ron"), folder.output("compile fill --robust"));
}

#[test]
fn a_module_that_is_cut_short_is_refused() {
    let whole = module(&["main"]);
    for length in [3, 4, 19, 30, whole.len() / 8 * 4, whole.len() - 4] {
        Folder::new().with("cut.spv", &whole[..length]).refuses("compile cut.spv", 1, &["cut.spv"]);
    }
}

#[test]
fn a_layout_file_places_descriptors() {
    let layout = |bindings: &str| {
        folder().with(
            "at.ron",
            format!("Layout(version: 1, push_constants: Root(12),\nbindings: [{bindings}])"),
        )
    };
    let in_set = "Buffer(set: 0, binding: 3, at: Memory(pointer: 0, offset: 16))";
    let inputs = r#"Inputs(version: 1, args: {
        "root": Concat([Address("set"), U32([0, 5])]),
        "set": Concat([U64([0, 0]), Address("data"), U32([4, 0])]),
        "data": U32([0, 0]),
    })"#;
    let run = layout(in_set)
        .with("fill.inputs", inputs)
        .output("run fill --layout at.ron --robust --print data");
    assert_eq!(run, "data: 2 x U32\n  0: 6 0\n");
    let compile = "compile fill --layout at.ron";
    layout("").refuses(compile, 1, &["binding 3"]);
    layout(&in_set.replace("Memory", "Memry")).refuses(
        compile,
        1,
        &["at.ron:2:43", "did you mean `Memory`?"],
    );
    layout(&[in_set; 2].join(", ")).refuses(compile, 1, &["at.ron:2:76", "given twice"]);
}
