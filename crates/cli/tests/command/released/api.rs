//! Each release's Rust API, as code that must go on compiling. It has nothing to run.

#![allow(
    dead_code,
    clippy::extra_unused_lifetimes,
    clippy::needless_lifetimes,
    clippy::unused_unit
)]

/// Each function can be called with these arguments, and gives this result.
macro_rules! functions {
    ($($($path:ident)::+ ($($name:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        const _: () = {
            fn call<'a>($($name: $ty),*) -> $result {
                $($path)::+($($name),*)
            }
        };
    )*};
}

/// Each type has these traits.
macro_rules! traits {
    ($($ty:ty: $($($path:ident)::+ $(<$of:ty>)?),+;)*) => {$(
        const _: () = {
            fn has<'a>(it: $ty) {
                fn bounded<T: $($($path)::+ $(<$of>)? +)+>(_: T) {}
                bounded(it)
            }
        };
    )*};
}

/// Each enum has these variants, which have no fields.
macro_rules! variants {
    ($($ty:ty: $($variant:ident)+;)*) => {$(
        const _: &[$ty] = &[$(<$ty>::$variant),+];
    )*};
}

/// Each struct or variant has at least these fields.
macro_rules! readable {
    ($($($path:ident)::+ { $($field:ident: $ty:ty),* })*) => {$(
        #[allow(irrefutable_let_patterns)]
        const _: fn() = || {
            if let $($path)::+ { $($field,)* .. } = any() {
                $(let _: $ty = $field;)*
            }
        };
    )*};
}

/// Each variant has exactly these fields.
macro_rules! constructible {
    ($($($path:ident)::+ { $($field:ident: $ty:ty),* })*) => {$(
        const _: fn($($ty),*) = |$($field),*| _ = $($path)::+ { $($field),* };
    )*};
}

fn any<T>() -> T {
    unreachable!("these functions are only compiled")
}

mod v0_1 {
    use std::fmt::{Debug, Display};
    use std::hash::Hash;
    use std::ops::Range;
    use std::str::FromStr;
    use std::time::Duration;

    use sassafras::*;
    use serde::Serialize;

    use super::any;

    include!("../../../../../ci/released/0.1/api.rs");
}
