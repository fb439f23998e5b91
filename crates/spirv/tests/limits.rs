//! Small modules that ask for much. Each is refused soon, in little memory, by a limit that it names.
//!
//! This is a program of its own, since it counts the whole process's memory.

#[path = "spirv/assemble.rs"]
mod assemble;
#[allow(dead_code, reason = "only the frame of a kernel is needed")]
#[path = "spirv/kernel.rs"]
mod kernel;

use std::alloc::System;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use nix::time::{ClockId, clock_gettime};
use peakmem_alloc::{PeakMemAlloc, PeakMemAllocTrait};
use sassafras_ir::ProblemKind;
use sassafras_spirv::{Options, translate};

use crate::assemble::assemble;
use crate::kernel::{HEADER, kernel};

#[global_allocator]
static ALLOCATOR: PeakMemAlloc<System> = PeakMemAlloc::new(System);

const STEPS: &str = "the limit of 16000000 steps";
const GROWTH: &str = "the shader grows past the limit of 5";
const SCALARS: &str = "the limit is 65536";

/// The largest value, and one of it.
const BIG: &str = "%Big = TypeArray u32 #65536; %null = ConstantNull %Big;";

#[track_caller]
fn assert_module_refused(module: &[u8], limit: &str) {
    static ALONE: Mutex<()> = Mutex::new(());
    let _alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
    let now = || Duration::from(clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).unwrap());
    ALLOCATOR.reset_peak_memory();
    let start = now();
    let problem = translate(module, &Options::new()).map(drop).expect_err("the module is refused");
    let (time, bytes) = (now() - start, ALLOCATOR.get_peak_memory());
    println!("{} bytes took {time:.2?} and {} MB: {problem}", module.len(), bytes / 1_000_000);
    assert!(problem.kind == ProblemKind::Limit && problem.message.contains(limit), "{problem}");
    assert!(time < Duration::from_secs(5) && bytes < 2_000_000_000);
}

#[track_caller]
fn assert_refused(declarations: &str, body: &str, limit: &str) {
    assert_module_refused(&assemble(&kernel(2, declarations, body)), limit);
}

/// `text` for each number below `count`, with `@` for that number and `^` for the next.
fn each(count: usize, text: &str) -> String {
    let one = |at: usize| text.replace('@', &at.to_string()).replace('^', &(at + 1).to_string());
    (0..count).map(one).collect()
}

/// Functions of which each calls the next twice, from `%f0` to one with this body.
fn doubling_calls(body: &str) -> String {
    let calls =
        "%f@ = Function void 0 %action; %s@ = Label; %f^ void; %f^ void; Return; FunctionEnd;";
    format!(
        "{} %f40 = Function void 0 %action; %s = Label; {body}; Return; FunctionEnd",
        each(40, calls)
    )
}

/// The body may read `%t`, and `%c`, which differs between threads.
#[track_caller]
fn assert_refused_when_doubled(declarations: &str, body: &str, limit: &str) {
    let declarations = format!("{declarations}; {}", doubling_calls(body));
    assert_refused(&declarations, "%c = IEqual bool %t #0; %f0 void", limit);
}

#[test]
fn a_bound_past_the_limit_is_refused_and_one_at_it_is_read() {
    let mut module = assemble(&kernel(1, "", ""));
    module[12..16].copy_from_slice(&0x40_0000_u32.to_le_bytes());
    translate(&module, &Options::new()).unwrap();
    module[12..16].copy_from_slice(&u32::MAX.to_le_bytes());
    assert_module_refused(&module, "the limit is 4194304");
}

#[test]
fn variables_of_billions_of_elements_are_refused() {
    for (class, limit) in
        [("Workgroup", "bytes of shared memory"), ("Private", "bytes of local memory")]
    {
        for length in ["#4000000000", "(SpecConstantOp u32 132 #60000 #60000)"] {
            let variable =
                format!("%Long = TypeArray u32 {length}; %v = Variable {class}*%Long {class}");
            assert_refused(&variable, &format!("%x = AccessChain {class}*u32 %v %t"), limit);
        }
    }
}

#[test]
fn types_that_nest_deeply_are_refused() {
    for wrap in ["%T^ = TypeArray %T@ #1;", "%T^ = TypeStruct %T@;"] {
        let types = format!("%T0 = TypeStruct u32; {}", each(300, wrap));
        assert_refused(&types, "", "types nest more than 255 deep");
    }
}

#[test]
fn values_of_types_that_double_are_refused() {
    for (wrap, depth) in [("%T^ = TypeArray %T@ #2;", 17), ("%T^ = TypeStruct %T@ %T@;", 100)] {
        let types = format!(
            "%T0 = TypeStruct u32; {} %p = Variable Workgroup*%T{depth} Workgroup;",
            each(depth, wrap)
        );
        let constants = "%k0 = SpecConstantComposite %T0 #1;".to_owned()
            + &each(depth, "%k^ = SpecConstantComposite %T^ %k@ %k@;");
        assert_refused(&format!("{types} {constants}"), "", SCALARS);
        let replicated = format!("%k = ConstantCompositeReplicateEXT %T{depth} #1");
        assert_refused(&format!("{types} {replicated}"), "", SCALARS);
        let part = format!("%x = CompositeExtract %T{} (ConstantNull %T{depth}) 0", depth - 1);
        assert_refused(&types, &part, SCALARS);
    }
}

#[test]
fn a_variable_of_doubling_structs_is_refused() {
    let types = each(100, "%T^ = TypeStruct %T@ %T@;");
    for innermost in ["%T0 = TypeStruct;", "%T0 = TypeStruct u32;"] {
        let variable = format!(
            "{innermost} {types} %Top = TypeStruct %T100 u32x2; %v = Variable Private*%Top Private"
        );
        assert_refused(&variable, "%x = AccessChain Private*u32 %v #1 %t", STEPS);
    }
}

#[test]
fn many_large_types_or_constants_are_refused() {
    assert_refused(&each(2000, "%T@ = TypeArray u32 #65536;"), "", STEPS);
    let inserts = each(300, "%k@ = SpecConstantOp %Big 82 #1 %null @;");
    assert_refused(&format!("{BIG} {inserts}"), "", STEPS);
}

#[test]
fn copies_of_large_types_are_refused() {
    let variables = |length| {
        format!(
            "%A = TypeArray u16 #{length}; %a = Variable Workgroup*%A Workgroup; %b = Variable Private*%A Private"
        )
    };
    assert_refused(&variables(65537), "CopyMemory %b %a", SCALARS);
    assert_refused(&variables(65536), &each(300, "CopyMemory %b %a;"), GROWTH);
}

#[test]
fn calls_that_double_are_refused_whatever_they_do() {
    assert_refused_when_doubled("", "", STEPS);
    assert_refused_when_doubled("", "%x = IMul u32 %t %t", GROWTH);
    assert_refused_when_doubled("", "ControlBarrier #2 #1 #72", GROWTH);
    let diamond =
        "SelectionMerge %m 0; BranchConditional %c %a %m; %a = Label; Branch %m; %m = Label";
    assert_refused_when_doubled("", diamond, GROWTH);
    assert_refused_when_doubled(BIG, "%v = Variable Function*%Big Function %null", STEPS);
}

#[test]
fn work_that_makes_no_instruction_is_counted_too() {
    let matrix = "%M = TypeMatrix f32x4 4; %one = ConstantCompositeReplicateEXT %M (ConstantCompositeReplicateEXT f32x4 1.5:f32)";
    assert_refused_when_doubled(matrix, "%x = glsl.MatrixInverse %M %one", STEPS);
    let chain = format!("%x = AccessChain UniformConstant*%T0 %v {}", "#0 ".repeat(250));
    let samplers = format!(
        "%T0 = TypeSampler; {} %v = Variable UniformConstant*%T250 UniformConstant; Decorate %v DescriptorSet 1; Decorate %v Binding 0",
        each(250, "%T^ = TypeArray %T@ #1;")
    );
    assert_refused_when_doubled(&samplers, &chain, STEPS);
    let text = format!(
        r#"%debug = ExtInstImport "NonSemantic.Shader.DebugInfo.100"; %text = String "{}""#,
        "x".repeat(100_000)
    );
    assert_refused_when_doubled(
        &text,
        "%x = ExtInst void %debug 35 %text %text; %y = ExtInst void %debug 102 %text",
        STEPS,
    );
}

#[test]
fn huge_switches_are_refused_when_calls_multiply_them() {
    let cases = each(15_000, "^0 %a ^1 %b ");
    for (selector, limit) in [("%t", "the shader grows past the limit of"), ("#2", STEPS)] {
        let body = format!(
            "SelectionMerge %m 0; Switch {selector} %m {cases}; %a = Label; Branch %m; %b = Label; Branch %m; %m = Label"
        );
        assert_refused_when_doubled("", &body, limit);
    }
}

/// Loops inside each other, around `innermost`.
fn nested_loops(depth: usize, innermost: &str) -> String {
    let open =
        each(depth, "Branch %h@; %h@ = Label; LoopMerge %m@ %n@ 0; Branch %b@; %b@ = Label;");
    let close = |at| {
        format!(
            "Branch %n{at}; %n{at} = Label; BranchConditional %c %h{at} %m{at}; %m{at} = Label;"
        )
    };
    let close: String = (0..depth).rev().map(close).collect();
    format!("%c = IEqual bool %t #0; {open} {innermost}; {close}")
}

#[test]
fn loops_that_nest_deeply_are_refused() {
    assert_refused("", &nested_loops(2001, ""), "loops nest more than 2000 deep");
}

#[test]
fn phis_for_large_variables_are_refused() {
    let variable = format!("{BIG} %v = Variable Private*%Big Private");
    let store = "Store (AccessChain Private*u32 %v #0) %t";
    assert_refused(&variable, &nested_loops(300, store), STEPS);
    // Nothing reads these phis until the shader is finished.
    let copy = format!("%old = Load %Big %v; {store}");
    assert_refused(&variable, &nested_loops(20, &copy), GROWTH);
}

#[test]
fn outputs_at_many_exits_are_refused() {
    let exit =
        "SelectionMerge %m 0; BranchConditional %c %a %m; %a = Label; Unreachable; %m = Label";
    let calls = each(
        16,
        "%f@ = Function void 0 %action; %s@ = Label; %f^ void; %f^ void; Return; FunctionEnd;",
    );
    let module = format!(
        r#"{HEADER} EntryPoint Vertex %main "main"; %Out = TypeArray f16x4 #32;
        %out = Variable Output*%Out Output; Decorate %out Location 0;
        %in = Variable Input*f16 Input; Decorate %in Location 0;
        {calls} %f16 = Function void 0 %action; %s = Label; {exit}; Return; FunctionEnd;
        %main = Function void 0 %action; %entry = Label; %x = Load f16 %in; %c = IsNan bool %x;
        Store %out (CompositeConstructReplicateEXT %Out (CompositeConstructReplicateEXT f16x4 %x));
        %f0 void; Return; FunctionEnd"#
    );
    assert_module_refused(&assemble(&module), GROWTH);
}
