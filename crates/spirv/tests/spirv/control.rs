//! Control flow, variables in SSA form, and which lanes run together.

use fastrand::Rng;
use sassafras_ir::Hint;
use sassafras_spirv::Options;

use crate::assemble::assemble;
use crate::kernel::{input, kernel, output, run};
use crate::{insts, interpret, translate};

const VARIABLES: usize = 4;

/// A statement of a random program on private variables.
enum Statement {
    /// `to = 3 * from + other + 1`
    Set([usize; 3]),
    If(usize, [Vec<Self>; 2]),
    /// By the variable's value modulo the number of cases. Each case falls into the next.
    Switch(usize, Vec<Vec<Self>>),
    /// Up to three rounds.
    Loop(Vec<Self>),
    Call(Vec<Self>),
    Leave(Exit),
}

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Break,
    Continue,
    Return,
}

fn generate(rng: &mut Rng, depth: u32, exits: &[Exit]) -> Vec<Statement> {
    let with = |more: &[Exit]| [exits, more].concat();
    let mut statements: Vec<Statement> = (0..rng.usize(..4))
        .map(|_| match if depth == 0 { 0 } else { rng.u32(..8) } {
            0..3 => Statement::Set([(); 3].map(|()| rng.usize(..VARIABLES))),
            3 | 4 => Statement::If(
                rng.usize(..VARIABLES),
                [(); 2].map(|()| generate(rng, depth - 1, exits)),
            ),
            5 => Statement::Switch(
                rng.usize(..VARIABLES),
                (0..rng.usize(1..7))
                    .map(|_| generate(rng, depth / 2, &with(&[Exit::Break])))
                    .collect(),
            ),
            6 => Statement::Loop(generate(rng, depth - 1, &with(&[Exit::Break, Exit::Continue]))),
            _ => Statement::Call(generate(rng, depth - 1, &[Exit::Return])),
        })
        .collect();
    statements.extend(
        rng.choice(exits).filter(|_| rng.u32(..4) == 0).map(|&exit| Statement::Leave(exit)),
    );
    statements
}

fn execute(statements: &[Statement], values: &mut [u32; VARIABLES]) -> Result<(), Exit> {
    let unless = |result: Result<(), Exit>, caught: Exit| {
        if result == Err(caught) { Ok(()) } else { result }
    };
    statements.iter().try_for_each(|statement| match statement {
        &Statement::Set([to, from, other]) => {
            values[to] = values[from].wrapping_mul(3).wrapping_add(values[other]).wrapping_add(1);
            Ok(())
        }
        Statement::If(tested, arms) => execute(&arms[values[*tested] as usize & 1], values),
        Statement::Switch(tested, cases) => {
            let taken = &cases[values[*tested] as usize % cases.len()..];
            unless(taken.iter().try_for_each(|case| execute(case, values)), Exit::Break)
        }
        Statement::Loop(body) => unless(
            (0..3).try_for_each(|_| unless(execute(body, values), Exit::Continue)),
            Exit::Break,
        ),
        Statement::Call(body) => unless(execute(body, values), Exit::Return),
        &Statement::Leave(exit) => Err(exit),
    })
}

#[derive(Default)]
struct Printer {
    functions: String,
    count: usize,
}

impl Printer {
    /// `targets` are the labels that a break and a continue go to.
    fn print(&mut self, statements: &[Statement], targets: [&str; 2]) -> String {
        statements.iter().map(|statement| self.statement(statement, targets)).collect()
    }

    fn statement(&mut self, statement: &Statement, targets: [&str; 2]) -> String {
        self.count += 1;
        let (n, read) = (self.count, |variable: usize| format!("(Load u32 %v{variable})"));
        let merge = &format!("%merge{n}");
        match statement {
            &Statement::Set([to, from, other]) => format!(
                "Store %v{to} (IAdd u32 (IMul u32 {} #3) (IAdd u32 {} #1));",
                read(from),
                read(other)
            ),
            Statement::If(tested, arms) => {
                let ([even, odd], tested) =
                    (arms.each_ref().map(|arm| self.print(arm, targets)), read(*tested));
                format!(
                    "%c{n} = IEqual bool (BitwiseAnd u32 {tested} #1) #0; SelectionMerge {merge} 0; BranchConditional %c{n} %even{n} %odd{n};
                    %even{n} = Label; {even} Branch {merge}; %odd{n} = Label; {odd} Branch {merge}; {merge} = Label;"
                )
            }
            Statement::Switch(tested, cases) => {
                let labels: String =
                    (0..cases.len()).map(|case| format!(" {case} %case{n}_{case}")).collect();
                let (tested, count) = (read(*tested), cases.len());
                let bodies: String = cases
                    .iter()
                    .enumerate()
                    .map(|(case, body)| {
                        let next = if case + 1 < count {
                            &format!("%case{n}_{}", case + 1)
                        } else {
                            merge
                        };
                        format!(
                            "%case{n}_{case} = Label; {} Branch {next};",
                            self.print(body, [merge, targets[1]])
                        )
                    })
                    .collect();
                format!(
                    "%c{n} = UMod u32 {tested} #{count}; SelectionMerge {merge} 0; Switch %c{n} {merge}{labels}; {bodies} {merge} = Label;"
                )
            }
            Statement::Loop(body) => {
                let body = self.print(body, [merge, &format!("%next{n}")]);
                format!(
                    "Branch %before{n}; %before{n} = Label; Branch %head{n};
                    %head{n} = Label; %i{n} = Phi u32 #0 %before{n} %j{n} %next{n}; LoopMerge {merge} %next{n} 0; Branch %body{n};
                    %body{n} = Label; {body} Branch %next{n};
                    %next{n} = Label; %j{n} = IAdd u32 %i{n} #1; BranchConditional (ULessThan bool %j{n} #3) %head{n} {merge}; {merge} = Label;"
                )
            }
            Statement::Call(body) => {
                let body = self.print(body, ["", ""]);
                self.functions += &format!(
                    "%f{n} = Function void 0 %action; %start{n} = Label; {body} Return; FunctionEnd;"
                );
                format!("%f{n} void;")
            }
            Statement::Leave(Exit::Return) => format!("Return; %dead{n} = Label;"),
            &Statement::Leave(exit) => format!(
                "Branch {}; %dead{n} = Label;",
                targets[usize::from(exit == Exit::Continue)]
            ),
        }
    }
}

/// The declarations and the body of a kernel that runs the program. Variable 0 starts as the constant 2.
fn print(program: &[Statement]) -> (String, String) {
    let mut printer = Printer::default();
    let mut body: String =
        (1..VARIABLES).map(|at| format!("Store %v{at} {};", input("u32", at))).collect();
    body += &printer.print(program, ["", ""]);
    body.extend((0..VARIABLES).map(|at| output(at, "u32", &format!("(Load u32 %v{at})"))));
    let variables: String =
        (0..VARIABLES).map(|at| format!("%v{at} = Variable Private*u32 Private #2;")).collect();
    (variables + &printer.functions, body)
}

/// A kernel with every kind of control flow.
pub fn sample(seed: u64) -> String {
    let (declarations, body) = print(&generate(&mut Rng::with_seed(seed), 3, &[]));
    kernel(4, &declarations, &body)
}

#[test]
fn random_structured_programs_leave_each_variable_as_plain_execution_does() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let program: Vec<Statement> = (0..2).flat_map(|_| generate(&mut rng, 5, &[])).collect();
        let inputs: Vec<[u64; VARIABLES]> =
            (0..16).map(|_| [2, rng.u64(..999), rng.u64(..999), rng.u64(..999)]).collect();
        let (declarations, body) = print(&program);
        for (inputs, results) in inputs.iter().zip(run(&interpret, &declarations, &body, &inputs)) {
            let mut values = inputs.map(|value| value as u32);
            assert!(execute(&program, &mut values).is_ok());
            assert_eq!(
                results[..VARIABLES],
                values.map(u64::from),
                "seed {seed}, inputs {inputs:?}"
            );
        }
    }
}

#[test]
fn lanes_return_from_a_loop_round_by_round_and_meet_after_the_call() {
    // The loop is left only by returns, or also by a merge block that leads nowhere.
    for (test, merge) in [
        ("Branch %body", "Unreachable"),
        ("BranchConditional (ULessThan bool %i #9) %body %merge", "Unreachable"),
        ("BranchConditional (ULessThan bool %i #9) %body %merge", "ReturnValue #0"),
    ] {
        let declarations = format!(
            "%f = Function u32 0 (TypeFunction u32 u32); %rounds = FunctionParameter u32; %start = Label; Branch %head;
            %head = Label; %i = Phi u32 #0 %start %j %next; LoopMerge %merge %next 0; {test};
            %body = Label; %done = IEqual bool %i %rounds; SelectionMerge %stay 0; BranchConditional %done %leave %stay;
            %leave = Label; ReturnValue (CompositeExtract u32 (GroupNonUniformBallot u32x4 #3 true) 0);
            %stay = Label; Branch %next; %next = Label; %j = IAdd u32 %i #1; Branch %head;
            %merge = Label; {merge}; FunctionEnd"
        );
        let body = output(0, "u32", "(%f u32 (UMod u32 %t #4))")
            + &output(1, "u32", "(CompositeExtract u32 (GroupNonUniformBallot u32x4 #3 true) 0)");
        for (lane, results) in
            run(&interpret, &declarations, &body, &[[0]; 32]).into_iter().enumerate()
        {
            assert_eq!(
                results[..2],
                [0x1111_1111 << (lane % 4), u32::MAX.into()],
                "lane {lane} with `{test}` and `{merge}`"
            );
        }
    }
}

#[test]
fn a_switch_compares_all_64_bits() {
    let body = format!(
        "%x = CopyObject u64 {}; SelectionMerge %merge 0; Switch %x %merge 5 0 %low 5 1 %high;
        %low = Label; Branch %merge; %high = Label; Branch %merge;
        %merge = Label; %y = Phi u32 #7 %entry #8 %low #9 %high; {}",
        input("u64", 0),
        output(0, "u32", "%y")
    );
    let results = run(&interpret, "", &body, &[[5], [5 | 1 << 32], [5 | 2 << 32]]);
    assert_eq!(results.iter().map(|outputs| outputs[0]).collect::<Vec<_>>(), [8, 9, 7]);
}

#[test]
fn a_branch_that_specialization_decides_leaves_nothing_of_its_other_arm() {
    let declarations =
        "%n = SpecConstant u32 1; Decorate %n SpecId 3; %tile = Variable Workgroup*u32 Workgroup";
    let body = "%copy = Variable Function*u32 Function; Store %copy (IMul u32 %n #2);
        %big = UGreaterThan bool (Load u32 %copy) #4; SelectionMerge %merge 0; BranchConditional %big %then %merge;
        %then = Label; Store %tile %t; Branch %merge; %merge = Label";
    let module = assemble(&kernel(1, declarations, body));
    for (n, is_taken) in [(2, false), (3, true)] {
        let (shader, _) = translate(&module, &Options::new().specialize(3, n));
        assert!(insts(&shader).all(|inst| inst.op.successors().len() < 2));
        assert_eq!(shader.shared.bytes() > 0, is_taken);
    }
}

#[test]
fn loops_keep_their_hints_and_only_the_phis_that_are_read() {
    for (control, hint) in [(0, None), (1, Some(Hint::Unroll)), (2, Some(Hint::DontUnroll))] {
        let body = format!(
            "%i = Variable Function*u32 Function #0; %scratch = Variable Function*u32 Function; Branch %head;
            %head = Label; Store %scratch (Load u32 %i); Store %i (IAdd u32 (Load u32 %scratch) #1);
            %again = ULessThan bool (Load u32 %i) %t; LoopMerge %merge %head {control}; BranchConditional %again %head %merge; %merge = Label"
        );
        let (shader, _) = translate(&assemble(&kernel(1, "", &body)), &Options::new());
        let header =
            shader.function.blocks.values().find(|block| block.merge.is_some()).expect("a loop");
        assert_eq!((header.hint, header.params.len()), (hint, 1));
    }
}

#[test]
fn nesting_and_calls_thousands_deep_need_no_stack() {
    let depth = 3000;
    let calls: String = (0..depth)
        .map(|at| {
            format!(
                "%f{at} = Function void 0 %action; %s{at} = Label; %f{} void; Return; FunctionEnd;",
                at + 1
            )
        })
        .collect();
    let last = format!(
        "%f{depth} = Function void 0 %action; %s = Label; Store %sum (IAdd u32 (Load u32 %sum) #5); Return; FunctionEnd"
    );
    let opening: String = (0..depth).map(|at| format!("%c{at} = UGreaterThan bool %t #0; SelectionMerge %m{at} 0; BranchConditional %c{at} %a{at} %m{at}; %a{at} = Label;")).collect();
    let closing: String =
        (0..depth).rev().map(|at| format!("Branch %m{at}; %m{at} = Label;")).collect();
    let body = format!("{opening} %f0 void; {closing} {}", output(0, "u32", "(Load u32 %sum)"));
    let results = run(
        &interpret,
        &format!("%sum = Variable Private*u32 Private #1; {calls} {last}"),
        &body,
        &[[0]; 2],
    );
    assert_eq!([results[0][0], results[1][0]], [1, 6]);
}
