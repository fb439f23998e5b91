//! What is refused, and how the error names its place.

use sassafras_ir::{Problem, ProblemKind};
use sassafras_spirv::Options;

use crate::assemble::assemble;
use crate::kernel::{input, kernel};
use crate::{bytes_of, insts, translate, words_of};

#[track_caller]
fn refusal(module: &[u8]) -> Problem {
    sassafras_spirv::translate(module, &Options::new())
        .map(drop)
        .expect_err("the module is refused")
}

#[track_caller]
fn assert_refused(kind: ProblemKind, cases: &[(&str, &str, &str, &str)]) {
    for (declarations, body, opcode, reason) in cases {
        let module = assemble(&kernel(1, declarations, body));
        let problem = refusal(&module);
        assert!(
            problem.kind == kind
                && problem.message.starts_with(opcode)
                && problem.message.contains(reason),
            "{problem:?}"
        );
        // The word that it names starts an instruction with the opcode that it names.
        let at: usize = problem
            .message
            .split([' ', ':'])
            .skip_while(|&part| part != "word")
            .nth(1)
            .expect("a word")
            .parse()
            .expect("a number");
        let found = spirv::Op::from_u32(words_of(&module)[at] & 0xffff).expect("an opcode");
        assert_eq!(format!("Op{found:?}"), *opcode);
    }
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    assert_refused(
        ProblemKind::Unsupported,
        &[
            ("Capability RayQueryKHR", "", "OpCapability", "the capability RayQueryKHR"),
            (
                "Capability CooperativeMatrixKHR",
                "",
                "OpCapability",
                "the capability CooperativeMatrixKHR",
            ),
            ("Capability SparseResidency", "", "OpCapability", "the capability SparseResidency"),
            (r#"%cl = ExtInstImport "OpenCL.std""#, "", "OpExtInstImport", "`OpenCL.std`"),
            (
                "ExecutionMode %main DenormFlushToZero 64",
                "",
                "OpExecutionMode",
                "DenormFlushToZero",
            ),
            (
                "%warp = Variable Input*u32 Input; Decorate %warp BuiltIn WarpIDNV",
                "%x = Load u32 %warp",
                "OpLoad",
                "WarpIDNV",
            ),
            ("", "EmitVertex", "OpEmitVertex", "not supported"),
        ],
    );
}

#[test]
fn an_invalid_instruction_is_named() {
    let recursive = "%f = Function void 0 %action; %start = Label; %f void; Return; FunctionEnd";
    let split = format!(
        "%w = CopyObject u32 {}; BranchConditional (IEqual bool %w #0) %a %b; %a = Label; %x = Not u32 %w; Branch %b; %b = Label;",
        input("u32", 0)
    );
    let unbound = "%loose = Variable StorageBuffer*%Io StorageBuffer";
    assert_refused(
        ProblemKind::Invalid,
        &[
            ("", "%x = FAdd f32 %t 1:f32", "OpFAdd", "is U32, where F32 belongs"),
            ("", "%x = IAdd u32 %t %later", "OpIAdd", "is not a value here"),
            ("", "%x = IAdd u32 %t", "OpIAdd", "too few operands"),
            ("", "%x = IAdd u64 %t %t", "OpIAdd", "do not make a value of the type"),
            (
                "",
                "%x = CompositeExtract u32 (ConstantNull u32x2) 2",
                "OpCompositeExtract",
                "has no part 2",
            ),
            (
                "",
                "%x = glsl.Cross f32x2 (ConstantNull f32x2) (ConstantNull f32x2)",
                "OpExtInst",
                "Cross: it needs vectors of three",
            ),
            ("", "Store %index #1", "OpStore", "writes to an input"),
            ("", "%x = DPdx f32 1:f32", "OpDPdx", "the stage Fragment"),
            (
                "",
                "Branch %a; %a = Label; Branch %a; %b = Label",
                "OpBranch",
                "not the one back edge of a loop",
            ),
            ("", "Branch %t; %a = Label", "OpBranch", "not a block of this function"),
            ("", "Branch %a; %a = Label; %x = Phi u32 #1 %a", "OpPhi", "no operand for the parent"),
            ("", "%a = Label", "OpLabel", "has no terminator"),
            ("", &format!("{split} %y = IMul u32 %x %x"), "OpIMul", "not on every path"),
            ("ExecutionMode %main EarlyFragmentTests", "", "OpExecutionMode", "the stage Fragment"),
            (recursive, "%f void", "OpFunctionCall", "recursive"),
            (unbound, "%x = ArrayLength u32 %loose 0", "OpVariable", "no DescriptorSet"),
            ("%Odd = TypeInt 24 0", "", "OpTypeInt", "24 bits"),
        ],
    );
}

#[test]
fn a_broken_header_or_a_cut_module_is_refused() {
    let words = words_of(&assemble(&kernel(1, "", "")));
    let changed =
        |at: usize, word: u32| bytes_of([&words[..at], &[word], &words[at + 1..]].concat());
    for (module, reason) in [
        (Vec::new(), "magic number"),
        (bytes_of(words.clone())[..41].to_vec(), "not whole words"),
        (bytes_of(words[..3].to_vec()), "ends inside its header"),
        (changed(1, 0x0001_0700), "SPIR-V 1.7 is not supported"),
        (changed(3, u32::MAX), "the limit is 4194304"),
        (changed(3, 2), "not below the module's bound"),
        (changed(5, 17), "OpCapability at word 5: its length is 0"),
        (changed(5, 0x1_fffe), "the opcode 65534 at word 5 is unknown"),
        (bytes_of(words[..words.len() - 1].to_vec()), "ends inside a function"),
    ] {
        assert!(refusal(&module).message.contains(reason), "{}", refusal(&module));
    }
}

#[test]
fn lines_and_names_reach_instructions_and_errors() {
    let declarations = r#"%file = String "a.comp"; Name %x "sum"; %debug = ExtInstImport "NonSemantic.Shader.DebugInfo.100""#;
    for line in [
        "Line %file 12 5",
        r#"%l = ExtInst void %debug 103 (ExtInst void %debug 35 %file (String "text")) #12 #12 #5 #5"#,
    ] {
        let (shader, _) = translate(
            &assemble(&kernel(2, declarations, &format!("{line}; %x = IAdd u32 %t #1; NoLine"))),
            &Options::new(),
        );
        let placed: Vec<_> = insts(&shader).filter_map(|inst| Some((inst, inst.pos?))).collect();
        let [(inst, pos)] = placed[..] else { panic!("{placed:?}") };
        assert_eq!(
            (&*shader.source(pos).expect("a file").path, pos.line.get(), pos.column),
            ("a.comp", 12, 5)
        );
        assert_eq!(
            shader
                .function
                .defs(inst)
                .map(|value| shader.function.value_names.get(value))
                .collect::<Vec<_>>(),
            [Some("sum")]
        );
        let problem =
            refusal(&assemble(&kernel(2, declarations, &format!("{line}; %x = FNegate f32 %t"))));
        assert!(problem.to_string().starts_with("a.comp:12:5: OpFNegate %"), "{problem}");
    }
}
