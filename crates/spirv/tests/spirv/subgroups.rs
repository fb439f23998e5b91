//! Subgroup operations with 32 lanes, of which any may be running.

use crate::interpret;
use crate::kernel::{input, output, run, signed};

/// All lanes, one lane, two ends, and two patterns with gaps.
const MASKS: [u32; 5] = [u32::MAX, 1 << 13, 0x8000_0001, 0xfff7_fffe, 0x5a3c_0f92];

fn datum(lane: u32) -> u64 {
    u64::from(lane + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(17)
}

/// Asserts the outputs of the lanes of each mask, which alone run `body`. `%x` is the lane's datum.
#[track_caller]
fn assert_lanes(ty: &str, body: &str, expected: impl Fn(u32, &[u32]) -> Vec<u64>) {
    let declarations =
        "%below = Variable Input*u32x4 Input; Decorate %below BuiltIn SubgroupLtMask";
    let body = format!(
        "%x = CopyObject {ty} {}; %runs = INotEqual bool {} #0; SelectionMerge %after 0; BranchConditional %runs %inside %after;
        %inside = Label; {body}; Branch %after; %after = Label",
        input(ty, 0),
        input("u32", 1)
    );
    for mask in MASKS {
        let inputs: Vec<_> = (0..32).map(|lane| [datum(lane), (mask >> lane & 1).into()]).collect();
        let (results, active) = (
            run(&interpret, declarations, &body, &inputs),
            (0..32).filter(|lane| mask >> lane & 1 == 1),
        );
        let active: Vec<u32> = active.collect();
        for &lane in &active {
            let expected = expected(lane, &active);
            assert_eq!(
                results[lane as usize][..expected.len()],
                expected,
                "lane {lane} of {mask:#x} in {body}"
            );
        }
    }
}

/// The lanes that count toward a reduction, an inclusive scan, an exclusive one, and clusters of 4 and 1.
fn extents(lane: u32, active: &[u32]) -> [Vec<u32>; 5] {
    let tests: [&dyn Fn(u32) -> bool; 5] = [
        &|_| true,
        &|other| other <= lane,
        &|other| other < lane,
        &|other| other / 4 == lane / 4,
        &|other| other == lane,
    ];
    tests.map(|counts| active.iter().copied().filter(|&other| counts(other)).collect())
}

fn all_extents(name: &str, ty: &str, operand: &str) -> String {
    let forms = [
        "Reduce $",
        "InclusiveScan $",
        "ExclusiveScan $",
        "ClusteredReduce $ #4",
        "ClusteredReduce $ #1",
    ];
    let statement = |(index, form): (usize, &str)| {
        output(
            index,
            ty,
            &format!("(GroupNonUniform{name} {ty} #3 {})", form.replace('$', operand)),
        )
    };
    forms.into_iter().enumerate().map(statement).collect()
}

#[test]
fn integer_reductions_and_scans_count_only_the_running_lanes() {
    for bits in [8, 32, 64] {
        let (ty, ones) = (&format!("u{bits}"), u64::MAX >> (64 - bits));
        type Row<'a> = (&'a str, u64, &'a dyn Fn(u64, u64) -> u64);
        let table: [Row; 5] = [
            ("IAdd", 0, &u64::wrapping_add),
            ("IMul", 1, &u64::wrapping_mul),
            ("UMin", ones, &u64::min),
            ("SMax", ones / 2 + 1, &|a, b| signed(a, bits).max(signed(b, bits)) as u64),
            ("BitwiseXor", 0, &|a, b| a ^ b),
        ];
        for (name, identity, combine) in table {
            assert_lanes(ty, &all_extents(name, ty, "%x"), |lane, active| {
                extents(lane, active)
                    .map(|lanes| {
                        lanes.into_iter().map(|lane| datum(lane) & ones).fold(identity, combine)
                            & ones
                    })
                    .into()
            });
        }
    }
}

#[test]
fn float_and_boolean_scans_start_from_their_identities() {
    type Row<T> = (&'static str, T, fn(T, T) -> T);
    let floats: [Row<f32>; 2] = [("FAdd", 0.0, |a, b| a + b), ("FMin", f32::INFINITY, f32::min)];
    for (name, identity, combine) in floats {
        assert_lanes("u8", &all_extents(name, "f32", "(ConvertUToF f32 %x)"), |lane, active| {
            extents(lane, active)
                .map(|lanes| {
                    lanes
                        .into_iter()
                        .map(|lane| f32::from(datum(lane) as u8))
                        .fold(identity, combine)
                        .to_bits()
                        .into()
                })
                .into()
        });
    }
    let truths: [Row<bool>; 3] = [
        ("LogicalAnd", true, |a, b| a & b),
        ("LogicalOr", false, |a, b| a | b),
        ("LogicalXor", false, |a, b| a ^ b),
    ];
    for (name, identity, combine) in truths {
        assert_lanes(
            "u8",
            &all_extents(name, "bool", "(ULessThan bool %x 150:u8)"),
            |lane, active| {
                extents(lane, active)
                    .map(|lanes| {
                        lanes
                            .into_iter()
                            .map(|lane| (datum(lane) as u8) < 150)
                            .fold(identity, combine)
                            .into()
                    })
                    .into()
            },
        );
    }
}

#[test]
fn ballots_and_votes_see_the_running_lanes() {
    let results = [
        ("bool", "GroupNonUniformElect bool #3"),
        ("u32", "GroupNonUniformBroadcastFirst u32 #3 %x"),
        ("bool", "GroupNonUniformAllEqual bool #3 (UDiv u32 %t #16)"),
        ("u32", "GroupNonUniformBallotBitCount u32 #3 InclusiveScan %ballot"),
        ("u32", "GroupNonUniformBallotFindMSB u32 #3 %ballot"),
        ("u32", "GroupNonUniformBallotFindLSB u32 #3 %ballot"),
        ("bool", "GroupNonUniformBallotBitExtract bool #3 %ballot (BitwiseXor u32 %t #1)"),
        ("u32", "CompositeExtract u32 (BitwiseAnd u32x4 %ballot (Load u32x4 %below)) 0"),
    ];
    let body: String = results
        .iter()
        .enumerate()
        .map(|(index, (ty, text))| output(index, ty, &format!("({text})")))
        .collect();
    assert_lanes(
        "u32",
        &format!("%ballot = GroupNonUniformBallot u32x4 #3 true; {body}"),
        |lane, active| {
            let (first, last) = (active[0], active[active.len() - 1]);
            let below = || active.iter().filter(move |&&other| other < lane);
            let words = [
                (lane == first).into(),
                datum(first) as u32,
                (first / 16 == last / 16).into(),
                below().count() as u32 + 1,
                last,
                first,
                active.contains(&(lane ^ 1)).into(),
                below().map(|other| 1 << other).sum(),
            ];
            words.map(u64::from).into()
        },
    );
}

#[test]
fn shuffles_read_the_lane_that_they_name() {
    type Row = (&'static str, fn(u32) -> u32);
    let table: [Row; 7] = [
        ("Shuffle u64 #3 %x (ISub u32 #31 %t)", |lane| 31 - lane),
        ("ShuffleXor u64 #3 %x #5", |lane| lane ^ 5),
        ("Broadcast u64 #3 %x #9", |_| 9),
        ("QuadBroadcast u64 #3 %x #2", |lane| lane / 4 * 4 + 2),
        ("QuadSwap u64 #3 %x #1", |lane| lane ^ 2),
        ("RotateKHR u64 #3 %x #35", |lane| (lane + 3) % 32),
        ("RotateKHR u64 #3 %x #3 #8", |lane| lane / 8 * 8 + (lane + 3) % 8),
    ];
    let body: String = table
        .iter()
        .enumerate()
        .map(|(index, (text, _))| output(index, "u64", &format!("(GroupNonUniform{text})")))
        .collect();
    let inputs: Vec<_> = (0..32).map(|lane| [datum(lane)]).collect();
    for (lane, results) in (0..).zip(run(
        &interpret,
        "",
        &format!("%x = CopyObject u64 {}; {body}", input("u64", 0)),
        &inputs,
    )) {
        assert_eq!(
            results[..table.len()],
            table.map(|(_, source)| datum(source(lane))),
            "lane {lane}"
        );
    }
}
