//! The allocator's file tests, in `crates/regalloc/cases/`.
//!
//! Each `name.ron` is compiled with checks on and run against the interpreter, and its listing is
//! compared with `name.sass`. `BLESS=1` rewrites the listings. Comments in the file set the rest:
//!
//! | comment | meaning |
//! | --- | --- |
//! | `// budget: N` | the register budget |
//! | `// without: PASS...` | passes to skip |
//! | `// fires: EVENT...` | what the allocator must have done |
//! | `// beats: PASS` | skipping this pass too must run more instructions, or take more memory |

use std::path::Path;
use std::{env, fs};

use pretty_assertions::assert_eq;
use sassafras::{Compiled, Options, Shader, compile};
use sassafras_regalloc::Event;
use sassafras_testkit::{exact_outcome, simulate};
use sassafras_workload::{Arg, Work, Workload};

/// Every case has a trip count and a buffer as its parameters.
fn workload() -> Workload {
    let data = (0..1024_u16).flat_map(|word| f32::from(word % 7).to_le_bytes()).collect();
    Workload {
        args: vec![Arg::Bits32(10), Arg::Buffer(0)],
        buffers: vec![data],
        ..Workload::new(Work::Grid([1; 3]))
    }
}

/// The code, and what it costs: instructions run, then local memory, then shared memory.
fn run(shader: &Shader, options: &Options) -> (Compiled, (u64, u32, u32)) {
    let compiled = compile(shader, options).unwrap();
    let run = simulate(&compiled, &workload(), &Default::default()).unwrap();
    assert!(
        run.outcome == exact_outcome(shader.ir(), &workload()).unwrap(),
        "{} computes wrongly",
        shader.name()
    );
    let executed = run.counts.by_opcode().map(|(_, count)| count).sum();
    let cost = (executed, compiled.stats().local_bytes, compiled.stats().shared_bytes);
    (compiled, cost)
}

fn check(path: &Path) {
    let text = fs::read_to_string(path).unwrap();
    let words = |key: &'static str| {
        text.lines().filter_map(move |line| line.strip_prefix(key)).flat_map(str::split_whitespace)
    };
    let budget = words("// budget:").next().map(|count| count.parse().unwrap());
    // The allocator gets the case as it is written.
    let skipped =
        words("// without:").chain(["optimise", "compact", "schedule", "balance", "reschedule"]);
    let options = skipped.fold(Options::default().check(true).max_regs(budget), Options::skip_pass);
    let shader = Shader::from_ron(&text).unwrap();
    let (compiled, cost) = run(&shader, &options);

    let listing = path.with_extension("sass");
    if env::var_os("BLESS").is_some() {
        fs::write(&listing, compiled.listing()).unwrap();
    }
    assert_eq!(fs::read_to_string(&listing).unwrap(), compiled.listing(), "{}", listing.display());
    for name in words("// fires:") {
        let event = Event::ALL.iter().find(|&&event| <&str>::from(event) == name).unwrap();
        assert!(compiled.tally()[*event] > 0, "{}: no {name}", path.display());
    }
    for pass in words("// beats:") {
        let (_, without) = run(&shader, &options.clone().skip_pass(pass));
        assert!(
            cost < without,
            "{}: {cost:?} with {pass}, and {without:?} without",
            path.display()
        );
    }
}

fn check_folder(name: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../regalloc/cases").join(name);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "ron")).collect();
    assert!(!cases.is_empty());
    cases.iter().for_each(|path| check(path));
}

#[test]
fn pinning() {
    check_folder("pinning");
}

#[test]
fn pressure() {
    check_folder("pressure");
}

#[test]
fn placement() {
    check_folder("placement");
}

#[test]
fn second_chance() {
    check_folder("second-chance");
}

#[test]
fn move_sets() {
    check_folder("move-sets");
}

#[test]
fn coalescing() {
    check_folder("coalescing");
}

#[test]
fn cheapest_place() {
    check_folder("cheapest-place");
}
