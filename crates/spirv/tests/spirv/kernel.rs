//! The frame of the kernels that tests write, and how to run one operation on many operands.
//!
//! In a kernel `%t` is the thread's number. Each thread has [`WORDS`] 64-bit inputs and as many outputs.

use sassafras_workload::{Arg, Outcome, Work, Workload};

use super::assemble::assemble;

pub const WORDS: usize = 8;

pub const HEADER: &str = r#"
    Capability Shader; Capability Int8; Capability Int16; Capability Int64; Capability Float16; Capability Float64;
    %glsl = ExtInstImport "GLSL.std.450"; MemoryModel Logical GLSL450;
    %action = TypeFunction void;
"#;

/// Runs a module on a workload.
pub type Runner<'a> = &'a dyn Fn(&[u8], &Workload) -> Outcome;

/// The text of a kernel with one workgroup. `body` may start with variables and must leave a block open.
/// Other functions go in `declarations`.
pub fn kernel(threads: usize, declarations: &str, body: &str) -> String {
    let (variables, body): (Vec<&str>, Vec<&str>) =
        body.split(';').partition(|part| part.contains("= Variable Function*"));
    let (variables, body) = (variables.join(";"), body.join(";"));
    format!(
        r#"{HEADER}
        EntryPoint GLCompute %main "main"; ExecutionMode %main LocalSize {threads} 1 1;
        %words = TypeRuntimeArray u64; Decorate %words ArrayStride 8;
        %Io = TypeStruct %words; Decorate %Io Block; MemberDecorate %Io 0 Offset 0;
        %outputs = Variable StorageBuffer*%Io StorageBuffer; Decorate %outputs DescriptorSet 0; Decorate %outputs Binding 0;
        %inputs = Variable StorageBuffer*%Io StorageBuffer; Decorate %inputs DescriptorSet 0; Decorate %inputs Binding 1;
        %index = Variable Input*u32 Input; Decorate %index BuiltIn LocalInvocationIndex;
        {declarations};
        %main = Function void 0 %action; %entry = Label; {variables};
        %t = Load u32 %index; %own = IMul u32 %t #{WORDS};
        %keeps_inputs_bound = AccessChain StorageBuffer*u64 %inputs #0 #0;
        {body}; Return; FunctionEnd"#
    )
}

/// An operand that is the low bits of one of the thread's inputs, as a scalar of the type `ty`.
pub fn input(ty: &str, index: usize) -> String {
    let word =
        format!("(Load u64 (AccessChain StorageBuffer*u64 %inputs #0 (IAdd u32 %own #{index})))");
    let bits = if ty.ends_with("64") { word } else { format!("(UConvert u{} {word})", &ty[1..]) };
    if ty.starts_with('u') { bits } else { format!("(Bitcast {ty} {bits})") }
}

/// A statement that makes the bits of a scalar of the type `ty` one of the thread's outputs.
pub fn output(index: usize, ty: &str, value: &str) -> String {
    let bits = match ty {
        "bool" => format!("(Select u64 {value} 1:u64 0:u64)"),
        _ if ty.starts_with('u') => value.into(),
        _ => format!("(Bitcast u{} {value})", &ty[1..]),
    };
    let word =
        if ty.ends_with("64") || ty == "bool" { bits } else { format!("(UConvert u64 {bits})") };
    format!("Store (AccessChain StorageBuffer*u64 %outputs #0 (IAdd u32 %own #{index})) {word};")
}

/// Passes buffers by the default layout: the address and the size of each.
pub fn workload(buffers: Vec<Vec<u8>>) -> Workload {
    let args = buffers
        .iter()
        .enumerate()
        .flat_map(|(index, bytes)| [Arg::Buffer(index), Arg::Bits32(bytes.len() as u32)]);
    Workload { args: args.collect(), buffers, ..Workload::new(Work::Grid([1; 3])) }
}

/// The buffers of a kernel whose threads have these inputs, and room for `outputs` words.
pub fn buffers<I: AsRef<[u64]>>(inputs: &[I], outputs: usize) -> Vec<Vec<u8>> {
    let padded =
        inputs.iter().flat_map(|own| own.as_ref().iter().copied().chain([0; WORDS]).take(WORDS));
    vec![vec![0; 8 * outputs], padded.flat_map(u64::to_le_bytes).collect()]
}

pub fn outputs(outcome: &Outcome) -> Vec<u64> {
    outcome.buffers[0].as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()
}

/// Each thread's outputs, when the threads have these inputs.
pub fn run<I: AsRef<[u64]>>(
    runner: Runner,
    declarations: &str,
    body: &str,
    inputs: &[I],
) -> Vec<[u64; WORDS]> {
    let module = assemble(&kernel(inputs.len(), declarations, body));
    outputs(&runner(&module, &workload(buffers(inputs, WORDS * inputs.len()))))
        .as_chunks()
        .0
        .to_vec()
}

/// One expression on scalars, in which `$0`, `$1`, ... are the operands and `$r` is the result's type.
pub struct Formula<'a> {
    pub declarations: &'a str,
    pub text: &'a str,
    pub operands: &'a [&'a str],
    pub result: &'a str,
}

impl<'a> Formula<'a> {
    pub fn new(text: &'a str, operands: &'a [&'a str], result: &'a str) -> Self {
        Self { declarations: "", text, operands, result }
    }

    fn with(&self, operand: impl Fn(usize, &str) -> String) -> String {
        let text = format!("({})", self.text.replace("$r", self.result));
        self.operands
            .iter()
            .enumerate()
            .fold(text, |text, (index, ty)| text.replace(&format!("${index}"), &operand(index, ty)))
    }

    /// The result's bits for each case, worked out at run time.
    pub fn executed(&self, runner: Runner, cases: &[Vec<u64>]) -> Vec<u64> {
        let body = output(0, self.result, &self.with(|index, ty| input(ty, index)));
        run(runner, self.declarations, &body, cases).into_iter().map(|outputs| outputs[0]).collect()
    }

    /// The same, with the operands as constants.
    pub fn folded(&self, runner: Runner, cases: &[Vec<u64>]) -> Vec<u64> {
        let statements = cases.iter().enumerate().map(|(number, case)| {
            output(number, self.result, &self.with(|index, ty| format!("{:#x}:{ty}", case[index])))
        });
        let module = assemble(&kernel(1, self.declarations, &statements.collect::<String>()));
        outputs(&runner(&module, &workload(buffers(&[[0]], cases.len()))))
    }

    /// Asserts that each case gives the bits that `expected` does, both executed and folded.
    #[track_caller]
    pub fn assert(&self, runner: Runner, cases: &[Vec<u64>], expected: impl Fn(&[u64]) -> u64) {
        let mask = self.result[1..].parse().map_or(1, |bits: u32| u64::MAX >> (64 - bits));
        for (how, results) in
            [("executed", self.executed(runner, cases)), ("folded", self.folded(runner, cases))]
        {
            assert_eq!(results.len(), cases.len());
            for (case, result) in cases.iter().zip(results) {
                let (text, types, wanted) = (self.text, self.operands, expected(case) & mask);
                assert!(
                    result == wanted,
                    "`{text}` of {types:?} {case:#x?}, {how}, is {result:#x}, not {wanted:#x}"
                );
            }
        }
    }
}

/// Every way to take one item from each list.
pub fn product(lists: &[&[u64]]) -> Vec<Vec<u64>> {
    lists.iter().fold(vec![Vec::new()], |starts, list| {
        starts
            .iter()
            .flat_map(|start| list.iter().map(move |&item| [&start[..], &[item]].concat()))
            .collect()
    })
}

/// The low `bits` of a number, as a signed one.
pub fn signed(number: u64, bits: u32) -> i64 {
    (number << (64 - bits)) as i64 >> (64 - bits)
}
