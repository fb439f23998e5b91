//! The traps in SPIR-V's arithmetic, control flow and layouts, compiled and simulated. Arithmetic is
//! checked with constant operands, with loaded ones, and with both.

#[path = "../../../spirv/tests/spirv/assemble.rs"]
mod assemble;
#[path = "../../../spirv/tests/spirv/kernel.rs"]
mod kernel;

use std::collections::BTreeSet;

use assemble::assemble;
use kernel::{
    Formula, WORDS, buffers, input, kernel, output, outputs, product, run, signed, workload,
};
use sassafras::{Compiled, Options, Shader, Sm, compile, compile_observed, spirv};
use sassafras_workload::{Outcome, Workload};

use crate::harness::{Ran, simulate_in};

fn read(module: &[u8], options: &spirv::Options) -> Shader {
    Shader::from_spirv(module, options).unwrap_or_else(|error| panic!("{error}"))
}

fn compiled(module: &[u8], options: &spirv::Options) -> Compiled {
    compile(&read(module, options), &Options::new(Sm::Sm86).check(true))
        .unwrap_or_else(|error| panic!("{error}"))
}

fn simulate(code: &Compiled, workload: &Workload) -> Outcome {
    simulate_in(sassafras_sim::Order::Seeded(1), code, workload)
        .unwrap_or_else(|fault| panic!("{fault}\n{}", code.listing()))
}

fn simulated(module: &[u8], workload: &Workload) -> Outcome {
    simulate(&compiled(module, &spirv::Options::new()), workload)
}

/// As [`Formula::assert`], and also with the first operand loaded and the others constant.
#[track_caller]
fn assert_formula(formula: Formula, cases: &[Vec<u64>], expected: impl Fn(&[u64]) -> u64) {
    formula.assert(&simulated, cases, &expected);
    let ones = u64::MAX >> (64 - formula.result[1..].parse::<u32>().expect("it is an integer"));
    let constants: BTreeSet<&[u64]> = cases.iter().map(|case| &case[1..]).collect();
    for constants in constants {
        let text = (1..).zip(constants).fold(formula.text.to_owned(), |text, (index, bits)| {
            text.replace(&format!("${index}"), &format!("{bits:#x}:{}", formula.operands[index]))
        });
        let own: Vec<_> = cases.iter().filter(|case| case[1..] == *constants).cloned().collect();
        let found = Formula { text: &text, ..formula }.executed(&simulated, &own);
        let wanted: Vec<_> = own.iter().map(|case| expected(case) & ones).collect();
        assert_eq!(found, wanted, "`{text}` of {own:#x?}");
    }
}

/// Asserts the first outputs of each of 32 threads, on the oldest and the newest SM and in every order of lanes.
#[track_caller]
fn assert_threads(declarations: &str, body: &str, expected: impl Fn(u32) -> Vec<u32>) {
    let shader = read(&assemble(&kernel(32, declarations, body)), &spirv::Options::new());
    let workload = workload(buffers(&[[0]], 32 * WORDS));
    for sm in [Sm::Sm70, Sm::Sm120] {
        let ran = Ran::new(&workload, |observe| {
            compile_observed(&shader, &Options::new(sm).check(true), observe)
        });
        for (t, results) in (0..).zip(outputs(&simulate(&ran.compiled, &workload)).chunks(WORDS)) {
            let expected: Vec<u64> = expected(t).into_iter().map(u64::from).collect();
            assert_eq!(results[..expected.len()], expected, "thread {t} of\n{}", ran.listing());
        }
    }
}

#[test]
fn a_remainder_has_the_dividends_sign_and_a_modulus_the_divisors() {
    type Row = (&'static str, fn(i128, i128) -> i128);
    let table: [Row; 3] =
        [("SDiv", |a, b| a / b), ("SRem", |a, b| a % b), ("SMod", |a, b| (a % b + b) % b)];
    for (bits, (name, reference)) in
        [8, 32, 64].into_iter().flat_map(|bits| table.map(|row| (bits, row)))
    {
        let (ty, ones) = (&*format!("u{bits}"), u64::MAX >> (64 - bits));
        let (least, exact) =
            (ones / 2 + 1, |a, b| reference(signed(a, bits).into(), signed(b, bits).into()) as u64);
        let (dividends, divisors) =
            ([0, 7, ones, ones - 13, least, least - 1], [1, 2, 7, ones - 1, ones - 6, least]);
        assert_formula(
            Formula::new(&format!("{name} $r $0 $1"), &[ty, ty], ty),
            &product(&[&dividends, &divisors]),
            |case| exact(case[0], case[1]),
        );
    }
}

#[test]
fn a_constant_division_by_zero_compiles_and_harms_nothing_else() {
    let divisions = [
        "UDiv u32 #1 #0",
        "SDiv u32 #1 #0",
        "SRem u32 #1 #0",
        "SMod u32 %t #0",
        "SDiv u32 %t #0",
        "UMod u32 %t #0",
        "SDiv u32 0x80000000:u32 -1:u32",
    ];
    let undefined = divisions.map(|division| {
        format!("Store (AccessChain StorageBuffer*u64 %inputs #0 #0) (UConvert u64 ({division}));")
    });
    assert_threads("", &(undefined.concat() + &output(0, "u32", "%t")), |t| vec![t]);
}

#[test]
fn carries_and_shifts_cross_the_words_of_64_bits() {
    let wide = [0, 1, 5 << 32, u32::MAX.into(), 0x8123_4567_89ab_cdef];
    assert_formula(
        Formula::new("ISub $r $0 $1", &["u64"; 2], "u64"),
        &product(&[&wide, &wide]),
        |case| case[0].wrapping_sub(case[1]),
    );
    type Row = (&'static str, fn(u64, u64) -> u64);
    let table: [Row; 3] = [
        ("ShiftLeftLogical", |x, by| x << by),
        ("ShiftRightLogical", |x, by| x >> by),
        ("ShiftRightArithmetic", |x, by| (x as i64 >> by) as u64),
    ];
    for (name, reference) in table {
        let cases = product(&[&wide[2..], &[0, 31, 32, 33, 63]]);
        assert_formula(
            Formula::new(&format!("{name} $r $0 $1"), &["u64", "u32"], "u64"),
            &cases,
            |case| reference(case[0], case[1]),
        );
    }
}

#[test]
fn a_bit_field_may_be_empty_or_the_whole_word() {
    for bits in [32, 64] {
        let (ty, ones) = (&*format!("u{bits}"), u64::MAX >> (64 - bits));
        let fields = [[0, 0], [bits, 0], [9, 0], [0, bits], [bits - 1, 1], [4, 12]];
        let cases = fields.map(|[offset, count]| vec![0x89ab_cdef_8765_c321 & ones, offset, count]);
        let field = |case: &[u64]| ((1_u128 << case[2]) - 1) << case[1];
        let extracted = |case: &[u64]| ((u128::from(case[0]) & field(case)) >> case[1]) as u64;
        let check = |text, expected: &dyn Fn(&[u64]) -> u64| {
            assert_formula(Formula::new(text, &[ty, "u32", "u32"], ty), &cases, expected)
        };
        check("BitFieldUExtract $r $0 $1 $2", &extracted);
        check("BitFieldSExtract $r $0 $1 $2", &|case| {
            if case[2] == 0 { 0 } else { signed(extracted(case), case[2] as u32) as u64 }
        });
        check("BitFieldInsert $r $0 (Not $r $0) $1 $2", &|case| {
            (u128::from(case[0]) & !field(case) | u128::from(!case[0]) << case[1] & field(case))
                as u64
        });
    }
}

#[test]
fn a_byte_wraps_before_it_is_compared() {
    let cases = product(&[&[0, 127, 255]]);
    Formula::new("IEqual $r (IAdd u8 $0 1:u8) 0:u8", &["u8"], "bool").assert(
        &simulated,
        &cases,
        |case| (case[0] == 255).into(),
    );
    Formula::new("SLessThan $r (IAdd u8 $0 1:u8) 0:u8", &["u8"], "bool").assert(
        &simulated,
        &cases,
        |case| (case[0] == 127).into(),
    );
}

#[test]
fn floats_take_no_shortcut_that_the_module_forbids() {
    let check = |declarations, text, result, operand: f32, expected: u32| {
        let formula = Formula { declarations, ..Formula::new(text, &["f32"], result) };
        formula.assert(&simulated, &[vec![operand.to_bits().into()]], |_| expected.into());
    };
    let special = "ExecutionMode %main SignedZeroInfNanPreserve 32";
    check(special, "FAdd $r $0 0:f32", "f32", -0.0, 0);
    check(special, "FSub $r 0:f32 $0", "f32", 0.0, 0);
    check(special, "IsNan $r (FMul f32 $0 0:f32)", "bool", f32::INFINITY, 1);
    check(special, "LogicalNot $r (FOrdLessThan bool $0 1:f32)", "bool", f32::NAN, 1);
    let (flush, denormal) = ("ExecutionMode %main DenormFlushToZero 32", f32::from_bits(0x1234));
    for text in ["FMul $r $0 1:f32", "FAdd $r $0 -0:f32", "FNegate $r (FNegate $r $0)"] {
        check(flush, text, "f32", denormal, 0);
        check("ExecutionMode %main DenormPreserve 32", text, "f32", denormal, 0x1234);
    }
}

#[test]
fn no_contraction_keeps_a_product_rounded() {
    // The square is 1 + 2^-11 + 2^-24, whose last term only a fused operation keeps.
    let x = 1.0 + 2_f32.powi(-12);
    for operand in [input("f32", 0), format!("{x}:f32")] {
        let body = format!(
            "%x = CopyObject f32 {operand}; %square = FMul f32 %x %x; %rest = FSub f32 %square 1:f32; {}",
            output(0, "f32", "%rest")
        );
        for decorated in ["%square", "%rest"] {
            let results = run(
                &simulated,
                &format!("Decorate {decorated} NoContraction"),
                &body,
                &[[x.to_bits().into()]],
            );
            assert_eq!(f32::from_bits(results[0][0] as u32), 2_f32.powi(-11));
        }
    }
}

#[test]
fn a_case_falls_into_the_next_with_its_own_values() {
    for (selector, taken) in [("(UMod u32 %t #4)", None), ("#1", Some(1))] {
        let body = format!(
            "%k = CopyObject u32 {selector}; SelectionMerge %merge 0; Switch %k %other 0 %first 1 %first 2 %second;
            %first = Label; %more = IAdd u32 %t #100; Branch %second;
            %second = Label; %fell = Phi bool false %entry true %first; %x = Phi u32 %t %entry %more %first; Branch %merge;
            %other = Label; Branch %merge;
            %merge = Label; %flag = Phi bool %fell %second true %other; %y = Phi u32 %x %second #7 %other; {} {} {}",
            output(0, "bool", "%flag"),
            output(1, "u32", "%y"),
            output(2, "u32", "(CompositeExtract u32 (GroupNonUniformBallot u32x4 #3 true) 0)"),
        );
        assert_threads("", &body, |t| match taken.unwrap_or(t % 4) {
            0 | 1 => vec![1, t + 100, u32::MAX],
            2 => vec![0, t, u32::MAX],
            _ => vec![1, 7, u32::MAX],
        });
    }
}

#[test]
fn a_loop_that_is_its_own_continue_block_swaps_its_phis() {
    for (limit, rounds) in [("(UMod u32 %t #4)", None), ("#3", Some(3))] {
        let body = format!(
            "%n = CopyObject u32 {limit}; Branch %head;
            %head = Label; %a = Phi u32 %t %entry %b %head; %b = Phi u32 #99 %entry %a %head; %i = Phi u32 #0 %entry %j %head;
            %j = IAdd u32 %i #1; %again = ULessThan bool %i %n; LoopMerge %merge %head 0; BranchConditional %again %head %merge;
            %merge = Label; {} {}",
            output(0, "u32", "%a"),
            output(1, "u32", "%i"),
        );
        assert_threads("", &body, |t| {
            Some(rounds.unwrap_or(t % 4))
                .map_or(Vec::new(), |n| vec![if n % 2 == 0 { t } else { 99 }, n])
        });
    }
}

#[test]
fn a_return_from_nested_loops_gives_its_own_value_and_rejoins_the_others() {
    let declarations = "%steps = Variable Private*u32 Private #0;
        %factor = Function u32 0 (TypeFunction u32 u32); %n = FunctionParameter u32; %start = Label; Branch %outer;
        %outer = Label; %i = Phi u32 #2 %start %i1 %next; %more = ULessThan bool %i #6; LoopMerge %none %next 0; BranchConditional %more %inner %none;
        %inner = Label; %j = Phi u32 #2 %outer %j1 %step; LoopMerge %done %step 0; Branch %test;
        %test = Label; Store %steps (IAdd u32 (Load u32 %steps) #1); %hit = IEqual bool (IMul u32 %i %j) %n; SelectionMerge %miss 0; BranchConditional %hit %found %miss;
        %found = Label; ReturnValue (IAdd u32 (IMul u32 %i #10) %j); %miss = Label; Branch %step;
        %step = Label; %j1 = IAdd u32 %j #1; BranchConditional (ULessThan bool %j1 #6) %inner %done;
        %done = Label; Branch %next; %next = Label; %i1 = IAdd u32 %i #1; Branch %outer;
        %none = Label; ReturnValue #0; FunctionEnd";
    for (argument, fixed) in [("%t", None), ("#15", Some(15))] {
        let results = [
            &format!("(%factor u32 {argument})"),
            "(Load u32 %steps)",
            "(CompositeExtract u32 (GroupNonUniformBallot u32x4 #3 true) 0)",
        ];
        let body: String = results
            .iter()
            .enumerate()
            .map(|(index, result)| output(index, "u32", result))
            .collect();
        assert_threads(declarations, &body, |t| {
            let mut pairs = (1..).zip((2..6).flat_map(|i| (2..6).map(move |j| (i, j))));
            let (steps, (i, j)) =
                pairs.find(|(_, (i, j))| i * j == fixed.unwrap_or(t)).unwrap_or((16, (0, 0)));
            vec![10 * i + j, steps, u32::MAX]
        });
    }
}

#[test]
fn offsets_strides_and_row_major_matrices_are_obeyed() {
    let declarations = "%Matrix = TypeMatrix f32x3 2; %Pair = TypeArray %Matrix #2; Decorate %Pair ArrayStride 112; %Data = TypeStruct %Pair %Matrix;
        Decorate %Data Block; MemberDecorate %Data 0 Offset 80; MemberDecorate %Data 0 RowMajor; MemberDecorate %Data 0 MatrixStride 32;
        MemberDecorate %Data 1 Offset 16; MemberDecorate %Data 1 ColMajor; MemberDecorate %Data 1 MatrixStride 32;
        %data = Variable StorageBuffer*%Data StorageBuffer; Decorate %data DescriptorSet 0; Decorate %data Binding 2";
    let results = [
        "(Load f32 (AccessChain StorageBuffer*f32 %data #0 #1 %column %row))",
        "(CompositeExtract f32 (Load f32x3 (AccessChain StorageBuffer*f32x3 %data #0 %column %column)) 2)",
        "(CompositeExtract f32 (Load %Data %data) 0 1 1 2)",
        "(Load f32 (AccessChain StorageBuffer*f32 %data #1 %column %row))",
    ];
    let body: String =
        results.iter().enumerate().map(|(index, result)| output(index, "f32", result)).collect();
    // Each word holds its own offset.
    let data = (0..80_u32).flat_map(|word| (4 * word).to_le_bytes()).collect();
    let module = assemble(&kernel(
        6,
        declarations,
        &format!("%column = UDiv u32 %t #3; %row = UMod u32 %t #3; {body}"),
    ));
    let outcome = simulated(&module, &workload([buffers(&[[0]], 6 * WORDS), vec![data]].concat()));
    for (t, results) in (0..).zip(outputs(&outcome).chunks(WORDS)) {
        let row_major =
            |element: u64, column: u64, row: u64| 80 + 112 * element + 32 * row + 4 * column;
        let (column, row) = (t / 3, t % 3);
        assert_eq!(
            results[..4],
            [
                row_major(1, column, row),
                row_major(column, column, 2),
                row_major(1, 1, 2),
                16 + 32 * column + 4 * row
            ]
        );
    }
}

#[test]
fn a_specialized_workgroup_size_reaches_the_register_cap_and_the_shared_size() {
    let declarations = "%width = SpecConstant u32 1; Decorate %width SpecId 0; %size = SpecConstantComposite u32x3 %width #1 #1; Decorate %size BuiltIn WorkgroupSize;
        %Tile = TypeArray u32 (SpecConstantOp u32 132 %width #3); %tile = Variable Workgroup*%Tile Workgroup";
    // A hundred values live across the barrier, and are added up after it.
    let loads: String = (0..100).map(|at| format!("%v{at} = UConvert u32 (Load u64 (AccessChain StorageBuffer*u64 %inputs #0 (IAdd u32 %t #{at})));")).collect();
    let sums: String = (0..100)
        .map(|at| format!("%s{} = BitwiseXor u32 (IMul u32 %s{at} #3) %v{at};", at + 1))
        .collect();
    let body = format!(
        "{loads} Store (AccessChain Workgroup*u32 %tile (IMul u32 %t #3)) %t; ControlBarrier #2 #2 #264;
        %s0 = Load u32 (AccessChain Workgroup*u32 %tile (IMul u32 (ISub u32 (ISub u32 %width #1) %t) #3)); {sums} {}",
        output(0, "u32", "%s100")
    );
    let module = assemble(&kernel(1, declarations, &body));
    let [narrow, wide] =
        [32, 1024].map(|width| compiled(&module, &spirv::Options::new().specialize(0, width)));
    assert!(
        narrow.stats().gprs > 100 && wide.stats().gprs <= 64,
        "{:?}\n{:?}",
        narrow.stats(),
        wide.stats()
    );
    assert!(narrow.stats().shared_bytes == 12 * 32 && wide.stats().shared_bytes >= 12 * 1024);
    let inputs = (0..1124_u64).flat_map(u64::to_le_bytes).collect();
    let results = outputs(&simulate(&wide, &workload(vec![vec![0; 1024 * WORDS * 8], inputs])));
    for (t, results) in (0_u32..).zip(results.chunks(WORDS)) {
        assert_eq!(
            results[0],
            u64::from((t..t + 100).fold(1023 - t, |sum, value| sum.wrapping_mul(3) ^ value))
        );
    }
}
