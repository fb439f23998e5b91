//! Two settings of the linker that the driver relies on.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // The pipeline cache tells builds apart by their id.
        println!("cargo::rustc-link-arg-cdylib=-Wl,--build-id=sha1");
        // The loader closes the library with its last instance, and the simulator's threads outlive that.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
