//! Gives the shared library the name under which it is installed.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libsassafras.so.0");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
