//! The samples, as modules with the text of the shader and of its inputs.
//!
//! This folder is a crate since a package can include only its own files.

macro_rules! samples {
    ($($name:ident)*) => {$(
        pub mod $name {
            pub const RON: &str = include_str!(concat!(stringify!($name), ".ron"));
            pub const INPUTS: &str = include_str!(concat!(stringify!($name), ".inputs"));
        }
    )*};
}

samples! {
    attention chacha20 fft histogram keccak mandelbrot matmul nbody path_tracer pbr
    prefix_sum queens reduce saxpy sha256 skinning softmax
}
