#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sassafras_fuzz::cache(bytes));
