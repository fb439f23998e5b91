//! The same shader gives the same bytes, whatever its names and whichever process compiles it.

use std::process::Command;

use sassafras::{Options, Shader, compile};
use sassafras_ir::{self as ir, Id, Names};
use sassafras_testkit::fuzz::Case;
use sassafras_testkit::generate;
use sha2::{Digest, Sha256};

/// A digest of the code for many random programs, each changed by `edit`.
fn digest(edit: impl Fn(&mut ir::Shader)) -> String {
    let (mut hasher, mut spills) = (Sha256::new(), 0);
    for case in (0..60).map(Case::new) {
        let (mut shader, _) = generate(case.seed);
        edit(&mut shader);
        let options = Options::new(case.sm).max_regs(case.max_regs);
        let compiled = compile(&Shader::from_ir(shader).unwrap(), &options).unwrap();
        hasher.update(compiled.code());
        spills += compiled.stats().spill_stores;
    }
    assert!(spills > 0, "the programs must reach the spiller");
    format!("{:x}", hasher.finalize())
}

/// Names that sort the other way round from their ids.
fn descending<I: Id>(count: usize) -> Names<I> {
    let mut names = Names::default();
    (0..count).for_each(|at| names.set(I::from_index(at), &format!("ñ{:08}", count - at)));
    names
}

#[test]
fn names_do_not_reach_the_code() {
    let renamed = digest(|shader| {
        shader.name = "another".into();
        for function in shader.functions_mut() {
            function.value_names = descending(function.values.len());
            function.block_names = descending(function.blocks.len());
        }
    });
    assert_eq!(renamed, digest(|_| {}));
    // For the test below.
    println!("{renamed}");
}

#[test]
fn another_process_makes_the_same_code() {
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", "stability::names_do_not_reach_the_code", "--nocapture"]);
    let printed = String::from_utf8(child.output().unwrap().stdout).unwrap();
    assert!(printed.contains(&digest(|_| {})), "{printed}");
}
