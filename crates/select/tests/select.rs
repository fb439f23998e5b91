//! What selection promises the allocator.

use sassafras_ir::{Block, Constraint, Function, Inst, Op, Operand, Shader, Type, ron, verify};
use sassafras_isa::Opcode;
use sassafras_select::{Abi, Target, expand, normalize, select};
use sassafras_sm::{RegFile, Sm};

fn selected(sm: Sm, functions: &str, blocks: &str) -> Shader {
    let text = format!(
        r#"Shader(version: 1, stage: Compute(64), params: [("n", U32), ("out", Ptr)],
            shared: [("sum", F32)], functions: [{functions}], blocks: [{blocks}])"#
    );
    let mut shader = ron::read(&text).unwrap();
    let target = Target { sm, abi: Abi::new(sm, &shader) };
    expand(&mut shader, sm).unwrap();
    normalize(&mut shader);
    select(&mut shader, &target, true).unwrap();
    verify(&shader).unwrap();
    shader
}

fn insts(function: &Function) -> impl Iterator<Item = &Inst> {
    function.blocks.values().flat_map(|block| &block.insts)
}

fn fixed_registers(operands: &[Operand]) -> Vec<Option<u8>> {
    let register = |operand: &Operand| {
        if let Constraint::Fixed(at) = operand.constraint { Some(at) } else { None }
    };
    operands.iter().map(register).collect()
}

#[test]
fn a_callee_keeps_the_convention() {
    let functions = r#"(name: "unused", blocks: [()]),
        (name: "f", params: [("wide", U64), ("flag", Bool)], results: [Bool, U64], blocks: [
            (body: [Store(At("out", 0), IAdd("n", WorkgroupId(X)))], end: If("flag", Return(true, "wide"), Return(false, 1))),
        ])"#;
    let blocks =
        r#"(body: [Call("f", 5, ULt(LaneId, "n"))], end: Return), (body: [Call("unused")])"#;
    for &sm in Sm::ALL {
        let shader = selected(sm, functions, blocks);
        let [callee] = &shader.callees[..] else { panic!("only `f` is called") };
        let (main, callee) = (&shader.function, &callee.function);
        let call = insts(main).find(|inst| inst.op == Op::Call(0)).unwrap();
        assert_eq!(fixed_registers(main.sources(call)), [2, 3, 4].map(Some));
        assert_eq!(fixed_registers(main.results(call)), [2, 3, 4].map(Some));

        let enter = &callee.blocks[Block::ENTRY].insts[0];
        assert_eq!(enter.op, Op::Enter);
        assert_eq!(fixed_registers(callee.results(enter)), [0, 2, 3, 4].map(Some));
        let mut ends = callee.blocks.values().map(|block| &block.insts[..]);
        let Some([meet, .., ret]) = ends.find(|insts| insts[insts.len() - 1].op == Op::Return)
        else {
            panic!("the lanes meet, and return")
        };
        assert!(matches!(meet.op, Op::Machine(Opcode::Bsync, _)));
        assert_eq!(fixed_registers(callee.sources(ret)), [Some(2), Some(3), Some(4), None, None]);
        assert_eq!(callee.sources(ret)[3].source, callee.results(enter)[0].source);
        assert!(!callee.values.values().any(|&ty| ty == Type::Reg(RegFile::UR)));

        let loads_descriptor = insts(main)
            .any(|inst| main.results(inst).iter().any(|result| result.source.place().is_some()));
        assert_eq!(loads_descriptor, sm.cuda().global_descriptor.is_some());
    }
}

#[test]
fn short_chains_from_one_thread_id_are_recomputable() {
    let blocks = r#"(body: [
        ("id", LocalId(X)), ("second", IMul("id", "id")), ("third", Xor("second", 9)), ("fourth", IMul("third", 7)),
        ("mixed", Xor("id", LaneId)), ("loaded", IAdd(Load(U32, At("out", 0)), 1)), ("float", FAdd(BitsToFloat("id"), 1.0)),
        Store(At("out", 0), ["fourth", "mixed", "loaded", FloatBits("float")]),
    ])"#;
    let function = selected(Sm::ALL[0], "", blocks).function;
    let marked =
        insts(&function).filter(|inst| inst.recomputable).flat_map(|inst| function.defs(inst));
    let names: Vec<_> = marked.filter_map(|value| function.value_names.get(value)).collect();
    assert_eq!(names, ["id", "second", "third"]);
}

#[test]
fn weights_stay_with_their_branch_when_a_block_is_split() {
    let blocks = r#"(body: [Atomic(FAdd, At("sum", 0), 1.0)], end: If(ULt("n", 3), "rare", Return, Weights(1, 50))),
        (name: "rare", body: [Store(At("out", 0), 1)])"#;
    let function = selected(Sm::ALL[0], "", blocks).function;
    let weighted: Vec<_> = function
        .blocks
        .ids()
        .filter(|&block| function.blocks[block].weights == Some([1, 50]))
        .collect();
    let [block] = weighted[..] else { panic!("one branch has weights") };
    assert_eq!(function.block_names.get(function.successors(block)[0]), Some("rare"));
}
