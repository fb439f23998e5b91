//! Variables, pointers, buffers and atomics.

use sassafras_ir::{Op, Scope, Sharing, Space};
use sassafras_spirv::Options;
use sassafras_workload::buffer_address;

use crate::assemble::assemble;
use crate::kernel::{WORDS, buffers, input, kernel, output, outputs, run, workload};
use crate::{bytes_of, insts, interpret, interpret_with, translate, words_of};

/// Declares `%data`, a storage buffer whose block `%Data` is declared already.
const DATA: &str = "Decorate %Data Block; %data = Variable StorageBuffer*%Data StorageBuffer; Decorate %data DescriptorSet 0; Decorate %data Binding 2;";

fn member_offsets(ty: &str, offsets: &[u32]) -> String {
    offsets
        .iter()
        .enumerate()
        .map(|(index, offset)| format!("MemberDecorate {ty} {index} Offset {offset};"))
        .collect()
}

/// A kernel that copies a struct of every width of scalar from one element to the next.
pub fn copying() -> String {
    let declarations = format!(
        "%Mixed = TypeStruct u8 u8 f16 f32 f64 u8x4 f16x3 i16 u32x3 u64; {} %list = TypeRuntimeArray %Mixed; Decorate %list ArrayStride 64;
        %Data = TypeStruct %list; MemberDecorate %Data 0 Offset 0; {DATA}",
        member_offsets("%Mixed", &[0, 1, 2, 4, 8, 16, 24, 30, 32, 56])
    );
    let body = "%copy = Variable Function*%Mixed Function; CopyMemory %copy (AccessChain StorageBuffer*%Mixed %data #0 %t);
        Store (AccessChain StorageBuffer*%Mixed %data #0 #1) (Load %Mixed %copy);";
    let fields = [("u8", "1"), ("f16", "2"), ("u8", "5 3"), ("f16", "6 2"), ("i16", "7")];
    let results = fields.iter().enumerate().map(|(index, (ty, path))| {
        output(index, ty, &format!("(CompositeExtract {ty} (Load %Mixed %copy) {path})"))
    });
    kernel(1, &declarations, &(body.to_owned() + &results.collect::<String>()))
}

#[test]
fn a_struct_is_copied_in_wide_pieces_that_skip_its_padding() {
    let (module, data) = (assemble(&copying()), (0..64).chain([0xee; 64]).collect::<Vec<u8>>());
    let outcome = interpret(&module, &workload([buffers(&[[0]], WORDS), vec![data]].concat()));
    assert_eq!(outputs(&outcome)[..5], [1, 0x0302, 19, 0x1d1c, 0x1f1e]);
    let expected: Vec<u8> =
        (0..64).map(|at| if matches!(at, 20..24 | 44..56) { 0xee } else { at }).collect();
    assert_eq!(outcome.buffers[2][64..], expected);
    let (shader, _) = translate(&module, &Options::new());
    assert_eq!(insts(&shader).filter(|inst| matches!(inst.op, Op::Load(_))).count(), 6);
}

/// A kernel that indexes a table, a local array through a call, and a matrix.
pub fn indexing() -> (&'static str, String) {
    let declarations = "%Row = TypeArray u16 #3; %Rows = TypeArray %Row #2; %Matrix = TypeMatrix f32x2 2;
        %rows = ConstantComposite %Rows (ConstantComposite %Row 1:u16 2:u16 3:u16) (ConstantComposite %Row 4:u16 5:u16 6:u16);
        %bump = Function void 0 (TypeFunction void Function*%Rows u32); %p = FunctionParameter Function*%Rows; %i = FunctionParameter u32;
        %start = Label; Store (AccessChain Function*u16 %p #1 %i) 9:u16; Return; FunctionEnd";
    let body = [
        "%table = Variable Function*%Rows Function; %array = Variable Function*%Rows Function %rows; %m = Variable Function*%Matrix Function (ConstantNull %Matrix);",
        "%x = UMod u32 %t #3; %y = UDiv u32 %t #3; Store %table %rows; %bump void %array %x;",
        "Store (AccessChain Function*f32 %m %y (UMod u32 %t #2)) 1:f32;",
        &output(0, "u16", "(Load u16 (AccessChain Function*u16 %table %y %x))"),
        &output(1, "u16", "(Load u16 (AccessChain Function*u16 %array #1 #2))"),
        &output(
            2,
            "f32",
            "(VectorExtractDynamic f32 (Load f32x2 (AccessChain Function*f32x2 %m %y)) #1)",
        ),
        &output(3, "f32", "(CompositeExtract f32 (Load %Matrix %m) 1 0)"),
    ];
    (declarations, body.concat())
}

#[test]
fn a_variable_that_is_indexed_goes_to_a_table_or_to_local_memory() {
    let (declarations, body) = indexing();
    for (t, results) in (0..).zip(run(&interpret, declarations, &body, &[[0]; 6])) {
        let one_if = |holds: bool| u64::from(f32::from(u8::from(holds)).to_bits());
        assert_eq!(
            results[..4],
            [t + 1, if t % 3 == 2 { 9 } else { 6 }, one_if(t % 2 == 1), one_if(t == 4)],
            "thread {t}"
        );
    }
    let (shader, _) = translate(&assemble(&kernel(6, declarations, &body)), &Options::new());
    assert_eq!((shader.constants.bytes(), shader.local.bytes()), (12, 12));
}

/// A kernel that pushes onto a stack in a struct, through a call in a loop, and then copies the struct.
pub fn stacking() -> (&'static str, String) {
    let declarations = "%Items = TypeArray u32 #4; %Stack = TypeStruct u32 %Items; %State = TypeStruct f32x2 %Stack;
        %push = Function void 0 (TypeFunction void Function*%Stack); %p = FunctionParameter Function*%Stack; %start = Label;
        %top = AccessChain Function*u32 %p #0; %n = Load u32 %top; Store (AccessChain Function*u32 %p #1 %n) (IAdd u32 %n #50);
        Store %top (IAdd u32 %n #1); Return; FunctionEnd";
    let body = [
        "%state = Variable Function*%State Function; %copy = Variable Function*%State Function;",
        "Store %state (CompositeInsert %State 2:f32 (ConstantNull %State) 0 1); Branch %head;",
        "%head = Label; %push void (AccessChain Function*%Stack %state #1); %more = ULessThanEqual bool (Load u32 (AccessChain Function*u32 %state #1 #0)) %t;",
        "LoopMerge %merge %head 0; BranchConditional %more %head %merge; %merge = Label; CopyMemory %copy %state; %all = Load %State %copy;",
        &output(0, "f32", "(CompositeExtract f32 %all 0 1)"),
        &output(1, "u32", "(CompositeExtract u32 %all 1 0)"),
        &output(2, "u32", "(CompositeExtract u32 %all 1 1 2)"),
    ];
    (declarations, body.concat())
}

#[test]
fn only_the_arrays_of_an_indexed_struct_go_to_memory() {
    let (declarations, body) = stacking();
    for (t, results) in (0..).zip(run(&interpret, declarations, &body, &[[0]; 4])) {
        assert_eq!(results[..3], [2_f32.to_bits().into(), t + 1, if t >= 2 { 52 } else { 0 }]);
    }
    let (shader, _) = translate(&assemble(&kernel(4, declarations, &body)), &Options::new());
    assert_eq!(shader.local.bytes(), 16);
}

#[test]
fn robust_access_stays_inside_the_bound_range() {
    let declarations = format!(
        "%list = TypeRuntimeArray u32; Decorate %list ArrayStride 4; %Data = TypeStruct u32 %list; {} {DATA}",
        member_offsets("%Data", &[0, 4])
    );
    let body = [
        &format!("%at = AccessChain StorageBuffer*u32 %data #1 {};", input("u32", 0)),
        &output(0, "u32", "(Load u32 %at)"),
        "Store %at #70;",
        &output(1, "u32", "(AtomicIAdd u32 %at #1 #0 #7)"),
        &output(2, "u32", "(ArrayLength u32 %data 1)"),
    ];
    let indices = [0, 2, 3, 0x4000_0001, u32::MAX.into()].map(|index| [index]);
    let mut workload = workload([buffers(&indices, 5 * WORDS), vec![bytes_of(10..18)]].concat());
    // The range ends inside the fourth element, and the buffer goes on.
    workload.args[5] = sassafras_workload::Arg::Bits32(18);
    let module = assemble(&kernel(5, &declarations, &body.concat()));
    let outcome = interpret_with(&module, &Options::new().robust_buffer_access(true), &workload);
    let results: Vec<_> =
        outputs(&outcome).chunks(WORDS).map(|own| [own[0], own[1], own[2]]).collect();
    assert_eq!(results, [[11, 70, 3], [13, 70, 3], [0, 0, 3], [0, 0, 3], [0, 0, 3]]);
    assert_eq!(words_of(&outcome.buffers[2]), [10, 77, 12, 77, 14, 15, 16, 17]);
}

/// A kernel that follows a list by addresses, and chooses between pointers.
pub fn pointing() -> String {
    let declarations = format!(
        "TypeForwardPointer %Link PhysicalStorageBuffer; %Node = TypeStruct %Link u32; {} %Link = TypePointer PhysicalStorageBuffer %Node;
        Decorate %Link ArrayStride 16; Decorate StorageBuffer*u64 ArrayStride 8;",
        member_offsets("%Node", &[0, 8])
    );
    let body = [
        &format!("%first = ConvertUToPtr %Link {};", input("u64", 0)),
        "%second = Load %Link (AccessChain PhysicalStorageBuffer*%Link %first #0) 2 16;",
        &output(
            0,
            "u32",
            "(Load u32 (PtrAccessChain PhysicalStorageBuffer*u32 %second -1:i32 #1) 2 8)",
        ),
        "%a = AccessChain StorageBuffer*u64 %inputs #0 #2; %b = AccessChain StorageBuffer*u64 %inputs #0 (IAdd u32 %own #3);",
        "%chosen = Select StorageBuffer*u64 (IEqual bool %t #0) %a %b;",
        &output(1, "u64", "(Load u64 (PtrAccessChain StorageBuffer*u64 %chosen -1:i32))"),
        &output(2, "i32", "(PtrDiff i32 %chosen %a)"),
    ];
    kernel(2, &declarations, &body.concat())
}

#[test]
fn pointers_can_be_stored_chosen_and_moved() {
    let third = buffer_address(2) + 32;
    let nodes = bytes_of([third as u32, (third >> 32) as u32, 5, 0, 0, 0, 6, 0, 0, 0, 7, 0]);
    let mut workload =
        workload(buffers(&[[buffer_address(2), 11, 12], [buffer_address(2), 21, 22]], 2 * WORDS));
    workload.buffers.push(nodes);
    for robust in [false, true] {
        let results = outputs(&interpret_with(
            &assemble(&pointing()),
            &Options::new().robust_buffer_access(robust),
            &workload,
        ));
        assert_eq!([&results[..3], &results[WORDS..][..3]], [[6, 11, 0], [6, 22, 9]]);
    }
}

#[test]
fn shared_memory_that_starts_as_zero_is_cleared_before_any_thread_goes_on() {
    let declarations = "%Tile = TypeArray u32 #150; %tile = Variable Workgroup*%Tile Workgroup (ConstantNull %Tile)";
    let body = [
        "%old = AtomicIIncrement u32 (AccessChain Workgroup*u32 %tile #149) #2 #0; ControlBarrier #2 #2 #264;",
        &output(0, "u32", "(Load u32 (AccessChain Workgroup*u32 %tile #149))"),
        &output(1, "u32", "(Load u32 (AccessChain Workgroup*u32 %tile (IAdd u32 %t #70)))"),
    ];
    assert!(
        run(&interpret, declarations, &body.concat(), &[[0]; 70])
            .iter()
            .all(|results| results[..2] == [70, 0])
    );
}

#[test]
fn shared_blocks_lie_over_each_other() {
    let declarations = "%A = TypeStruct u64; %B = TypeStruct u16 u32; Decorate %A Block; Decorate %B Block; MemberDecorate %A 0 Offset 0;
        MemberDecorate %B 0 Offset 6; MemberDecorate %B 1 Offset 40; %a = Variable Workgroup*%A Workgroup; %b = Variable Workgroup*%B Workgroup";
    let body = format!(
        "Store (AccessChain Workgroup*u64 %a #0) {}; Store (AccessChain Workgroup*u32 %b #1) #1;",
        input("u64", 0)
    ) + &output(0, "u16", "(Load u16 (AccessChain Workgroup*u16 %b #0))");
    assert_eq!(run(&interpret, declarations, &body, &[[0x1234_5678_9abc_def0]])[0][0], 0x1234);
}

#[test]
fn atomics_take_their_operands_in_spirvs_order() {
    let operations = [
        "AtomicCompareExchange u64 %at #1 #0 #0 9:u64 5:u64",
        "AtomicCompareExchange u64 %at #1 #0 #0 1:u64 5:u64",
        "AtomicISub u64 %at #1 #0 11:u64",
        "AtomicSMax u64 %at #1 #0 3:u64",
        "AtomicIDecrement u64 %at #1 #0",
        "AtomicLoad u64 %at #1 #0",
    ];
    let results = operations
        .iter()
        .enumerate()
        .map(|(index, text)| output(index, "u64", &format!("({text})")));
    let body = format!(
        "%at = AccessChain StorageBuffer*u64 %inputs #0 #0; {}",
        results.collect::<String>()
    );
    assert_eq!(run(&interpret, "", &body, &[[5]])[0][..6], [5, 9, 9, -2_i64 as u64, 3, 2]);
}

#[test]
fn atomic_extremes_of_floats_ignore_nans() {
    let declarations = "%least = Variable Workgroup*f32 Workgroup (ConstantNull f32); %most = Variable Workgroup*f64 Workgroup (ConstantNull f64)";
    let body = [
        &format!(
            "%x = CopyObject f32 {}; %a = AtomicFMinEXT f32 %least #2 #0 %x;",
            input("f32", 0)
        ),
        "%b = AtomicFMaxEXT f64 %most #2 #0 (FConvert f64 %x); ControlBarrier #2 #2 #264;",
        &output(0, "f32", "(Load f32 %least)"),
        &output(1, "f32", "(FConvert f32 (Load f64 %most))"),
    ];
    let inputs = [2.0, -1.0, f32::NAN, -7.0, 5.0, 1.0].map(|x: f32| [x.to_bits().into()]);
    let results = run(&interpret, declarations, &body.concat(), &inputs)[0];
    assert_eq!([results[0], results[1]].map(|bits| f32::from_bits(bits as u32)), [-7.0, 5.0]);
}

#[test]
fn memory_semantics_and_decorations_order_accesses() {
    let effects = |declarations: &str, body: &str| -> Vec<String> {
        let module = assemble(&kernel(
            64,
            declarations,
            &format!("%at = AccessChain StorageBuffer*u64 %inputs #0 #0; {body}"),
        ));
        let describe = |op: Op| match op {
            Op::Fence(scope) => Some(format!("{scope:?}")),
            Op::Barrier | Op::Atomic(..) => Some(<&str>::from(op).into()),
            _ => op
                .access()
                .filter(|access| access.space == Space::Global)
                .map(|access| format!("{:?}", access.sharing)),
        };
        insts(&translate(&module, &Options::new()).0).filter_map(|inst| describe(inst.op)).collect()
    };
    let (device, load) = (&*format!("{:?}", Scope::Device), "%x = Load u64 %at");
    assert_eq!(effects("", "ControlBarrier #2 #1 #264"), ["Barrier"]);
    assert_eq!(effects("", "ControlBarrier #2 #1 #72"), [device, "Barrier", device]);
    assert_eq!(
        effects("", "ControlBarrier #3 #3 #264; MemoryBarrier #1 #264"),
        ["Subgroup", "Workgroup"]
    );
    assert_eq!(
        effects("", "AtomicStore %at #5 #68 1:u64; %x = AtomicLoad u64 %at #5 #66"),
        [device, "Coherent", "Coherent", device]
    );
    assert_eq!(effects("", "%x = AtomicOr u64 %at #1 #0 1:u64"), ["Atomic"]);
    assert_eq!(effects("", "%x = Load u64 %at 48 #5"), ["Coherent"]);
    let flag =
        "%Flag = TypeStruct u32; MemberDecorate %Flag 0 Offset 0; MemberDecorate %Flag 0 Coherent";
    let by_address = "%x = Load u32 (AccessChain PhysicalStorageBuffer*u32 (ConvertUToPtr PhysicalStorageBuffer*%Flag 64:u64) #0) 2 4";
    assert_eq!(effects(flag, by_address), ["Coherent"]);
    let chosen =
        "%x = Load u64 (Select StorageBuffer*u64 (IEqual bool %t #0) %at %keeps_inputs_bound)";
    assert_eq!(effects("Decorate %inputs Volatile", chosen), ["Volatile"]);
    for (declarations, sharing) in [
        ("", Sharing::Private),
        ("Decorate %inputs NonWritable", Sharing::ReadOnly),
        ("Decorate %inputs NonWritable; Decorate %inputs Aliased", Sharing::Private),
        ("MemberDecorate %Io 0 Coherent", Sharing::Coherent),
        (
            "%group = DecorationGroup; Decorate %group Volatile; GroupDecorate %group %inputs",
            Sharing::Volatile,
        ),
    ] {
        assert_eq!(effects(declarations, load), [format!("{sharing:?}")], "{declarations}");
    }
}
