//! The header that is checked in is the one that the source gives. `BLESS=1` rewrites it.

use std::path::Path;
use std::{env, fs};

#[test]
fn the_header_is_fresh() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let (bindings, path) = (builder.generate().unwrap(), folder.join("include/sassafras.h"));
    if env::var_os("BLESS").is_some() {
        bindings.write_to_file(&path);
    }
    let mut fresh = Vec::new();
    bindings.write(&mut fresh);
    pretty_assertions::assert_eq!(
        fs::read_to_string(path).unwrap(),
        str::from_utf8(&fresh).unwrap()
    );
}
