//! The whole program, with the simulator as its device.

use std::fs;
use std::process::Command;

#[test]
fn each_planted_fault_is_told_apart_and_saved_and_the_run_goes_on() {
    let out = tempfile::tempdir().unwrap();
    let run = Command::new(env!("CARGO_BIN_EXE_sassafras-hw-test"))
        .args(["--device=sim", "--count=3", "--plant-faults", "--out"])
        .arg(out.path())
        .output()
        .unwrap();
    let report = String::from_utf8(run.stdout).unwrap();
    assert_eq!(run.status.code(), Some(1));

    let samples = sassafras_testkit::samples();
    let right = 4 * samples.iter().filter(|it| it.shader.stage.threads().is_some()).count() + 3;
    let failures =
        "1 wrong results, 1 refused by the driver, 1 faulted, 1 hung, 1 crashed its worker";
    assert_eq!(
        report.lines().last().unwrap(),
        format!("in all: {right} right, {failures}"),
        "{report}"
    );

    assert_eq!(fs::read_dir(&out).unwrap().count(), 5);
    let saved = |path| fs::read(out.path().join(path)).unwrap();
    assert_eq!(saved("planted-WrongResult/found-0.bin"), [0; 4]);
    assert!(saved("planted-OtherSm/verdict.txt").starts_with(b"refused"));
    assert!(saved("planted-NullPointer/kernel.cubin").starts_with(b"\x7fELF"));
    let shader = String::from_utf8(saved("planted-Crash/shader.ron")).unwrap();
    assert_eq!(sassafras::Shader::from_ron(&shader).unwrap().name(), "planted");
}
