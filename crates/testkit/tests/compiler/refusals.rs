//! Shaders that cannot be compiled as asked. The advice in each error must be right.

use sassafras::{Error, ErrorKind, Options, Sm, compile};
use sassafras_sm::RegFile;

use crate::harness::{Kernel, budget, every_sm, load, store};

fn refusal(kernel: &Kernel, options: Options) -> Error {
    compile(&kernel.shader, &options.check(true).skip_pass("optimise"))
        .map(|code| code.listing())
        .unwrap_err()
}

/// The first number in the error's help.
fn advice(error: &Error) -> u32 {
    let mut words = error.help().unwrap_or_default().split(' ');
    words.find_map(|word| word.parse().ok()).unwrap_or_else(|| panic!("no advice in: {error}"))
}

fn crowded(threads: u32, declarations: &str, live: u32) -> Kernel {
    let blocks = format!("(body: [{}, {}])", load("wanted", live), store("wanted", live, 0));
    Kernel::declaring(threads, declarations, &blocks)
}

#[test]
fn denied_spills_name_the_live_values_and_the_least_budget() {
    for declarations in ["", r#"local: [("array", U32, 4)],"#] {
        let kernel = crowded(32, declarations, 30);
        for sm in every_sm() {
            let error = refusal(&kernel, budget(sm, 24).deny_spills(true));
            assert_eq!(error.kind(), ErrorKind::Limit);
            assert!(error.position().is_some() && error.message().contains("wanted"), "{error}");
            let least = advice(&error);
            let stats = *kernel.run(budget(sm, least).deny_spills(true)).compiled.stats();
            assert_eq!((stats.spill_stores, stats.spill_loads), (0, 0));
            assert_eq!(advice(&refusal(&kernel, budget(sm, least - 1).deny_spills(true))), least);
        }
    }
}

#[test]
fn a_budget_too_small_for_one_instruction_names_the_least_that_works() {
    for body in [
        r#"Store(At("out", 0), Load(U32x4, At("data", 0)))"#,
        r#"("v", Load(U64x2, At("data", 0))),
        Store(At("out", 1), Atomic(CompareExchange, At("out", 0), "v.x", "v.y"))"#,
        r#"("v", Load(U32x4, At("data", 0))),
        Store(At("out", 0), When(ULt("t", 9), Load(U32x4, At("data", 1)), "v"))"#,
    ] {
        let kernel = Kernel::straight(body);
        for sm in every_sm() {
            let error = refusal(&kernel, budget(sm, 4));
            assert!(error.kind() == ErrorKind::Limit && error.position().is_some(), "{error}");
            let least = advice(&error);
            for too_few in 5..least {
                assert_eq!(advice(&refusal(&kernel, budget(sm, too_few))), least, "{sm}: {body}");
            }
            assert_eq!(kernel.run(budget(sm, least)).compiled.stats().gprs, least);
        }
    }
}

#[test]
fn a_least_number_of_warps_is_met_by_spilling_or_refused() {
    let kernel = crowded(128, "", 90);
    for sm in every_sm() {
        let error = refusal(&kernel, Options::new(sm).min_warps(65));
        assert_eq!(error.kind(), ErrorKind::Limit);
        let most = advice(&error);
        assert_eq!(advice(&refusal(&kernel, Options::new(sm).min_warps(most + 1))), most);
        for warps in [8, 24, most] {
            let ran = kernel.run(Options::new(sm).min_warps(warps));
            assert!(ran.compiled.stats().warps_per_sm >= warps, "{sm}");
            ran.assert_arose(ran.spilled(RegFile::R) == (warps > 8));
        }
    }
}

#[test]
fn shared_memory_ends_where_the_sm_s_does() {
    let using = |words: u32| {
        let last = format!(r#"At("tile", "t", {})"#, words - 32);
        Kernel::declaring(
            32,
            &format!(r#"shared: [("tile", U32, {words})],"#),
            &format!(r#"(body: [Store({last}, "t"), Store(At("out", 0), Load(U32, {last}))])"#),
        )
    };
    // From the table of compute capabilities in NVIDIA's CUDA programming guide.
    let limits: [u32; Sm::ALL.len()] = [96, 64, 163, 99, 163, 99, 227, 227, 99];
    for (sm, kib) in every_sm().zip(limits) {
        using(kib * 256).run(Options::new(sm)).assert_results(|t| [t]);
        let error = refusal(&using(kib * 256 + 1), Options::new(sm));
        assert!(error.kind() == ErrorKind::Unsupported && error.position().is_some(), "{error}");
        assert!(error.message().contains(&(kib * 1024).to_string()), "{error}");
    }
    let too_much_for_a_cubin = compile(&using(48 * 256 + 1).shader, &Options::new(Sm::Sm90));
    assert_eq!(too_much_for_a_cubin.unwrap().cubin().unwrap_err().kind(), ErrorKind::Unsupported);
}
