use std::collections::BTreeSet;

use sassafras_workload::Outcome;

use super::{Sample, Tolerance, samples};

fn interpret(name: &str) -> (Sample, Outcome) {
    let sample = samples().into_iter().find(|sample| sample.name == name).unwrap();
    let outcome = sassafras_interp::run(&sample.shader, &sample.workload).unwrap();
    (sample, outcome)
}

fn buffer_as_hex(name: &str) -> String {
    let (_, outcome) = interpret(name);
    outcome.buffers.last().unwrap().iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn every_file_in_shaders_is_a_sample() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../shaders")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let shaders = paths.filter(|path| path.extension().is_some_and(|ending| ending == "ron"));
    let files: BTreeSet<_> = shaders.map(|path| path.file_stem().unwrap().to_owned()).collect();
    assert_eq!(files, samples().iter().map(|sample| sample.name.into()).collect());
}

#[test]
fn the_interpreter_agrees_with_every_reference() {
    for sample in samples() {
        let found = sassafras_interp::run(&sample.shader, &sample.workload).unwrap();
        assert_eq!(sample.compare(&found, &sample.expected()), Ok(()), "{}", sample.name);
    }
}

#[test]
fn only_samples_that_cannot_be_exact_have_a_tolerance() {
    let strict = sassafras_interp::Options { exact: true, ..Default::default() };
    for sample in samples() {
        let exact = sassafras_interp::run_with(&sample.shader, &sample.workload, strict);
        let name = sample.name;
        assert_eq!(
            exact.is_ok(),
            sample.tolerance == Tolerance::Exact,
            "{name}: {:?}",
            exact.err()
        );
    }
}

#[test]
fn a_run_that_does_nothing_or_is_slightly_off_is_caught() {
    for sample in samples() {
        let expected = sample.expected();
        let idle = Outcome {
            buffers: sample.workload.buffers.clone(),
            outputs: vec![None; expected.outputs.len()],
            ..expected.clone()
        };
        assert!(sample.compare(&idle, &expected).is_err(), "{}", sample.name);

        // Bit 14 is one or two thousandths of a float.
        let mut off = expected.clone();
        match off.buffers.last_mut() {
            Some(buffer) => buffer[1] ^= 0x40,
            None => off.outputs.iter_mut().flatten().next().unwrap()[0] ^= 0x4000,
        }
        assert!(sample.compare(&off, &expected).is_err(), "{}", sample.name);
    }
}

#[test]
fn the_fragment_sample_both_keeps_and_discards() {
    let (_, outcome) = interpret("pbr");
    assert!(outcome.outputs.iter().any(Option::is_some) && outcome.outputs.contains(&None));
}

#[test]
fn eight_queens_have_92_solutions() {
    assert_eq!(interpret("queens").1.buffers, [92u64.to_le_bytes()]);
}

#[test]
fn sha256_gives_the_digests_that_nist_publishes() {
    let published = concat!(
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1",
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    );
    assert_eq!(&buffer_as_hex("sha256")[..published.len()], published);
}

#[test]
fn keccak_gives_the_digests_that_nist_publishes() {
    let published = concat!(
        "a7ffc6f8bf1ed76651c14756a061d662f580ff4de43b49fa82d80a4b80f8434a",
        "79f38adec5c20307a98ef76e8324afbfd46cfd81b22e3973c65fa1bd9de31787",
    );
    assert_eq!(&buffer_as_hex("keccak")[..published.len()], published);
}

#[test]
fn chacha20_gives_the_ciphertext_of_rfc_8439() {
    let published = concat!(
        "6e2e359a2568f98041ba0728dd0d6981e97e7aec1d4360c20a27afccfd9fae0b",
        "f91b65c5524733ab8f593dabcd62b3571639d624e65152ab8f530c359f0861d8",
        "07ca0dbf500d6a6156a38e088a22b65e52bc514d16ccf806818ce91ab7793736",
        "5af90bbf74a35be6b40b8eedf2785e42874d",
    );
    assert_eq!(&buffer_as_hex("chacha20")[..published.len()], published);
}
