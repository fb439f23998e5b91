//! The file tests, in `crates/opt/cases/`.
//!
//! Each `name.ron` is optimised and compared with `name.out`, which `BLESS=1` rewrites. Both are run.
//! A comment `// count: N WORD` says how often the result has that word, so that blessing cannot lose
//! what a case is about.

use std::path::Path;
use std::{env, fs};

use pretty_assertions::assert_eq;
use sassafras_ir::ron;
use sassafras_testkit::exact_outcome;
use sassafras_workload::{Arg, Work, Workload};

use crate::optimised;

/// Every case takes the number 10, a buffer to read and a buffer to write.
pub fn workload() -> Workload {
    let data = (0..1024_u32).flat_map(|word| (word % 7).to_le_bytes()).collect();
    Workload {
        args: vec![Arg::Bits32(10), Arg::Buffer(0), Arg::Buffer(1)],
        buffers: vec![data, vec![0; 1024]],
        ..Workload::new(Work::Grid([1; 3]))
    }
}

fn check(path: &Path) {
    let (name, source) = (path.display(), fs::read_to_string(path).unwrap());
    let before = ron::read(&source).unwrap_or_else(|problem| panic!("{name}: {problem:?}"));
    let text = ron::write(&optimised(&before, |_| true).unwrap());
    if env::var_os("BLESS").is_some() {
        fs::write(path.with_extension("out"), &text).unwrap();
    }
    assert_eq!(fs::read_to_string(path.with_extension("out")).unwrap(), text, "{name}");

    let run =
        |shader| exact_outcome(shader, &workload()).unwrap_or_else(|it| panic!("{name}: {it}"));
    let after = ron::read(&text).unwrap();
    assert!(run(&before) == run(&after), "{name} computes something else");
    for line in source.lines().filter_map(|line| line.strip_prefix("// count: ")) {
        let (count, word) = line.split_once(' ').unwrap();
        let found = text.split(|letter: char| !letter.is_alphanumeric()).filter(|&it| it == word);
        assert_eq!(found.count().to_string(), count, "{name}: {word}");
    }
}

#[test]
fn every_case_gives_its_file_and_computes_the_same() {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("cases")).unwrap();
    let mut cases: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    cases.retain(|path| path.extension().is_some_and(|extension| extension == "ron"));
    assert!(!cases.is_empty());
    cases.iter().for_each(|path| check(path));
}
