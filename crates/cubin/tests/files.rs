//! Files read back as they were written, and damaged ones are refused.

use pretty_assertions::assert_eq;
use sassafras_cubin::{Kernel, Param, ReadError, read, write};
use sassafras_sm::Sm;

fn full(sm: Sm) -> Kernel {
    Kernel {
        name: "blur".into(),
        sm,
        code: (0..=255).collect(),
        gprs: 37,
        shared_bytes: 516,
        local_bytes: 48,
        barriers: 1,
        workgroup: Some([32, 4, 2]),
        params: vec![Param { offset: 0, size: 4 }, Param { offset: 8, size: 8 }],
        constants: [(2, [9; 8].into()), (3, [1, 2, 3, 4].into())].into(),
        exit_offsets: vec![0x40, 0xe0],
        shuffle_offsets: vec![0x20],
    }
}

#[test]
fn kernels_read_back_on_every_sm() {
    for &sm in Sm::ALL {
        let bare =
            Kernel { name: "k".into(), sm, code: vec![7; 128], gprs: 4, ..Kernel::default() };
        for kernel in [full(sm), bare] {
            assert_eq!(read(&write(&kernel)), Ok(vec![kernel]));
        }
    }
}

#[test]
fn a_list_too_long_for_one_attribute_is_kept_whole() {
    let kernel = Kernel { exit_offsets: (0..40_000).collect(), ..full(Sm::Sm90) };
    assert!(read(&write(&kernel)) == Ok(vec![kernel]));
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let mut file = write(&full(Sm::Sm86));
    file[48] = 52;
    assert_eq!(read(&file), Err(ReadError::Version(52)));
    file[18] = 62;
    assert_eq!(read(&file), Err(ReadError::Machine(62)));
    assert!(matches!(read(b"Shader()"), Err(ReadError::Elf(_))));
}

#[test]
fn damage_never_panics() {
    for sm in [Sm::Sm70, Sm::Sm90, Sm::Sm120] {
        let file = write(&full(sm));
        let mut refused = 0;
        for at in 0..file.len() {
            for value in [0, 0x7f, 0xff] {
                let mut damaged = file.clone();
                damaged[at] = value;
                refused += usize::from(read(&damaged).is_err());
            }
        }
        assert!(refused > 100, "only {refused} damaged files were refused on {sm}");
        // The section headers start in the second half, and nothing can be read without them.
        assert!((0..file.len() / 2).all(|length| read(&file[..length]).is_err()));
    }
}
